"""Arranges the status into the dashboard's panels: one for the source, each import, each destination and so on."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from shopsync.app.ops.health import SERVICE, SOURCE, Concern, JobStatus, Status, subject_of
from shopsync.app.runtime.service import Service


@dataclass
class Panel:
    """One box of the dashboard's overview: the facts, jobs and concerns of one subject."""

    subject: str
    title: str
    kind: str
    facts: list[str]
    # The caption that says what `lag_seconds` measures for this subject.
    lag_name: str = ""
    lag_seconds: float | None = None
    # The first job is the subject's main one.
    jobs: dict[str, JobStatus] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)

    @property
    def has_problem(self) -> bool:
        return any(one.level == "problem" for one in self.concerns)

    @property
    def state(self) -> str:
        """The word or two that sum the panel up: the most urgent state that applies, or "in step"."""
        jobs = self.jobs.values()
        states = {
            "held": any(one.kind.startswith("held") and one.level == "problem" for one in self.concerns),
            "problem": self.has_problem,
            "paused": any(job.paused_at for job in jobs),
            "have a look": any(one.level == "alert" for one in self.concerns),
            "running": any(job.state == "running" for job in jobs),
            "queued": any(job.state == "queued" for job in jobs),
            "no file yet": self.kind == "Import" and self.lag_seconds is None,
            "not run yet": self.subject != SERVICE and not any(job.last_run for job in jobs),
        }
        return next((name for name, applies in states.items() if applies), "in step")


def panels(service: Service, status: Status) -> list[Panel]:
    """Return the overview's panels, each with the jobs and concerns of its subject."""
    found = list(_bare_panels(service, status))
    for panel in found:
        panel.jobs = {name: job for name, job in status.jobs.items() if subject_of(name) == panel.subject}
        panel.concerns = [one for one in status.concerns if one.subject == panel.subject]
    return found


def _bare_panels(service: Service, status: Status) -> Iterator[Panel]:
    """Yield the panels in the order shown, without their jobs and concerns."""
    settings, collections = service.settings, status.collections
    if status.store == "ok":
        kind = "another shopsync" if settings.upstream else "REST API" if "sweep" in status.jobs else "database"
        facts = [f"{one.size:,} {name}" for name, one in collections.items()]
        facts += [
            f"{count:,} webhooks waiting" for count in [sum(c.waiting_hints for c in collections.values())] if count
        ]
        lags = [one.lag_seconds for one in collections.values() if one.lag_seconds is not None]
        yield Panel(SOURCE, "Shop", f"Source: {kind}", facts, "Since the last scan", max(lags, default=None))
    for name, one in status.imports.items():
        age = time.time() - one.exported_at.timestamp() if one.exported_at else None
        yield Panel(f"import:{name}", name, "Import", [one.last_file or "no file yet"], "Age of the last file", age)
    if "images" in status.jobs:
        yield _job_panel(status, "images", "Images", "Folders by SKU", [])
    if (rates := status.rates) and "rates" in status.jobs:
        table = f"the table of {rates.date}" if rates.date else "no table yet"
        yield _job_panel(status, "rates", "Exchange rates", rates.provider, [table])
    if status.repricing:
        yield _job_panel(status, "reprice", "Repricing", "Prices", [])
    for name, backlog in status.destinations.items():
        kind = (
            "Mirror" if name in settings.mirrors else "Marketplace" if name in settings.marketplaces else "Subscriber"
        )
        facts = [f"{backlog.waiting:,} changes waiting" if backlog.waiting else "nothing waiting"]
        yield Panel(f"destination:{name}", name, kind, facts, "Longest wait", backlog.lag_seconds)
    facts = [f"store {status.store}", f"workers: {status.workers}"]
    facts += [f"Redis {status.redis}"] if status.redis != "unused" else []
    facts += [f"ERP {name}: {erp.calls_today} calls today" for name, erp in status.erps.items()]
    yield Panel(SERVICE, "shopsync", "Service", facts)


def _job_panel(status: Status, job: str, title: str, kind: str, facts: list[str]) -> Panel:
    """Build the panel of a subject that is a single job. Its lag is the time since that job's last run."""
    last = status.jobs[job].last_run
    age = time.time() - last.finished_at.timestamp() if last and last.finished_at else None
    return Panel(job, title, kind, facts, "Since the last run", age)
