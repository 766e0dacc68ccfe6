"""Renders the status as Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shopsync.framework.health import Status
from shopsync.runs.run import RunState

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def render_metrics(status: Status) -> bytes:
    """Render the status in Prometheus's text format."""
    return generate_latest(_Gauges(status))


def _gauge(name: str, meaning: str, labels: str, values: Mapping[str, float | None]) -> Metric:
    """Build a gauge with a sample for each value that is not None.

    `labels` has the labels' names with spaces between, and each key of `values` has their values in the same way.
    """
    gauge = GaugeMetricFamily(f"shopsync_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        if value is not None:
            gauge.add_metric(key.split(), float(value))
    return gauge


class _Gauges(Collector):
    """A Prometheus collector that turns one status into gauges."""

    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        yield _gauge("healthy", "1 if there is no problem.", "", {"": status.healthy})
        yield _gauge("store_up", "1 if the store answers.", "", {"": status.store == "ok"})
        is_redis_up = None if status.redis == "unused" else status.redis == "ok"
        yield _gauge("redis_up", "1 if Redis answers.", "", {"": is_redis_up})
        yield _gauge("workers", "Workers that are alive.", "", {"": status.workers})
        concerns = Counter(f"{one.subject} {one.general_kind} {one.level}" for one in status.concerns)
        yield _gauge("concerns", "Problems, alerts and warnings that stand.", "subject kind level", concerns)
        lags = {card.subject: card.lag_seconds for card in status.cards}
        yield _gauge("lag_seconds", "The lag that the dashboard shows.", "subject", lags)
        sizes = {name: one.size for name, one in status.collections.items()}
        yield _gauge("records", "Records on the feed.", "collection", sizes)
        hints = {name: one.waiting_hints for name, one in status.collections.items()}
        yield _gauge("waiting_webhooks", "IDs that wait to be read.", "collection", hints)
        changes = {name: one.waiting for name, one in status.destinations.items()}
        yield _gauge("waiting_changes", "Changes that wait to be sent.", "destination", changes)

        # Jobs are labelled `name`, because Prometheus uses the label `job` itself.
        jobs = status.jobs.items()
        yield _gauge("job_paused", "1 if the job is paused.", "name", {name: bool(job.paused_at) for name, job in jobs})
        running = {name: job.state == "running" for name, job in jobs}
        yield _gauge("job_running", "1 if a run is under way.", "name", running)
        last_runs = {name: job.last_run for name, job in jobs if job.last_run}
        failed = {name: run.state == RunState.FAILED for name, run in last_runs.items()}
        yield _gauge("job_failed", "1 if the job's last run failed.", "name", failed)
        finished = {name: run.finished_at.timestamp() for name, run in last_runs.items() if run.finished_at}
        yield _gauge("job_finished_timestamp_seconds", "When the job's last run ended.", "name", finished)

        erps = status.erps.items()
        yield _gauge("erp_calls", "Calls made today.", "erp", {name: erp.calls_today for name, erp in erps})
        yield _gauge("erp_quota", "Calls allowed a day.", "erp", {name: erp.daily_calls for name, erp in erps})
