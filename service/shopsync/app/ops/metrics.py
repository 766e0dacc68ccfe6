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
        jobs, cards = status.jobs.items(), status.cards
        concerns = Counter(f"{one.subject} {one.general_kind} {one.level}" for one in status.concerns)
        last_runs = {name: job.last_run for name, job in jobs if job.last_run}
        # Jobs are labelled `name`, because Prometheus uses the label `job` itself.
        gauges: list[tuple[str, str, str, Mapping[str, float | None]]] = [
            ("healthy", "1 if there is no problem.", "", {"": status.healthy}),
            ("store_up", "1 if the store answers.", "", {"": status.store == "ok"}),
            ("redis_up", "1 if Redis answers.", "", {"": None if status.redis == "unused" else status.redis == "ok"}),
            ("workers", "Workers that are alive.", "", {"": status.workers}),
            ("concerns", "Problems, alerts and warnings that stand.", "subject kind level", concerns),
            ("lag_seconds", "The lag that the dashboard shows.", "subject", {c.subject: c.lag_seconds for c in cards}),
            ("records", "Records on the feed.", "collection", {n: c.size for n, c in status.collections.items()}),
            (
                "waiting_webhooks",
                "IDs that wait to be read.",
                "collection",
                {name: one.waiting_hints for name, one in status.collections.items()},
            ),
            (
                "waiting_changes",
                "Changes that wait to be sent.",
                "destination",
                {name: one.waiting for name, one in status.destinations.items()},
            ),
            ("job_paused", "1 if the job is paused.", "name", {name: bool(job.paused_at) for name, job in jobs}),
            ("job_running", "1 if a run is under way.", "name", {name: job.state == "running" for name, job in jobs}),
            (
                "job_failed",
                "1 if the job's last run failed.",
                "name",
                {name: run.state == RunState.FAILED for name, run in last_runs.items()},
            ),
            (
                "job_finished_timestamp_seconds",
                "When the job's last run ended.",
                "name",
                {name: run.finished_at.timestamp() for name, run in last_runs.items() if run.finished_at},
            ),
            ("erp_calls", "Calls made today.", "erp", {name: erp.calls_today for name, erp in status.erps.items()}),
            ("erp_quota", "Calls allowed a day.", "erp", {name: erp.daily_calls for name, erp in status.erps.items()}),
        ]
        return (_gauge(*gauge) for gauge in gauges)
