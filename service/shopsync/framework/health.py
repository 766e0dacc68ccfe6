"""The types that `/status` and `/set-aside` serve, and the dashboard's cards."""

from datetime import date, datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from shopsync.catalogue.push import Backlog
from shopsync.core.advice import Link
from shopsync.runs.run import Counts, Run, RunState
from shopsync.store.findings import SERVICE, Concern, Kind


class HeldRun(Struct):
    """A run whose changes wait for approval: why, how many items it holds, and the first of their IDs."""

    id: int
    reason: str
    count: int
    first_ids: list[int]


class LastRun(Struct):
    """A job's last ended run, with its counts for one collection."""

    id: int
    state: RunState
    finished_at: datetime | None
    counts: Counts


class CollectionStatus(Struct):
    """How large a collection is, and how up to date."""

    size: int
    # How long ago the last complete scan began: no change older than this can have been missed.
    lag_seconds: float | None
    last_runs: dict[str, LastRun]
    held_runs: list[HeldRun]
    last_webhook_at: datetime | None
    waiting_hints: int
    unreadable: int


class DestinationStatus(Backlog):
    """What waits to be sent to a subscriber, mirror or marketplace, and what is held for it."""

    held_runs: list[HeldRun] = field(default_factory=list)


class ImportStatus(Struct):
    """An import's last file, and what the import holds."""

    last_file: str | None
    exported_at: datetime | None
    held_runs: list[HeldRun]


class ExportStatus(DestinationStatus, kw_only=True):
    """What an export's file has, and the changes that it lacks."""

    items: int
    left_out: int
    # When the file last changed. It is None until the file is first made.
    modified_at: datetime | None


class ErpStatus(Struct):
    """How many calls were made to an ERP today, and how many a day are allowed."""

    calls_today: int
    daily_calls: int | None


class RatesStatus(Struct):
    """The table of exchange rates in force, and any new one that is held."""

    provider: str
    # The date of the table in force.
    date: date | None
    held_runs: list[HeldRun]


class RepricingStatus(Struct):
    """The runs of repricing that wait for approval."""

    held_runs: list[HeldRun]


class JobStatus(Struct):
    """What a job is doing now, how its last run ended, and when it is next due."""

    state: Literal["idle", "queued", "running"]
    next_due_at: datetime | None
    active_run: Run | None
    last_run: Run | None
    paused_at: datetime | None = None
    # Whether it starts as soon as there is work, without waiting for `next_due_at`.
    runs_when_needed: bool = False


class Card(Struct):
    """One box of the dashboard's overview: the facts, jobs and problems of one feature, or of the service itself."""

    subject: str
    title: str
    caption: str
    # Short phrases, such as "70 products".
    facts: list[str] = field(default_factory=list)
    # The figure that the card's chart and the metrics follow, and what it is called.
    lag_seconds: float | None = None
    lag_name: str = "Since the last run"
    # The state to show in place of "in step" and "not run yet".
    idle_state: str = ""
    links: list[Link] = field(default_factory=list)
    resync_question: str = ""
    # The file that the question names, if any.
    resync_file_id: int | None = None
    # The first job is the subject's main one.
    jobs: dict[str, JobStatus] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)

    @property
    def is_of_service(self) -> bool:
        return self.subject == SERVICE

    @property
    def has_problem(self) -> bool:
        return any(one.level == "problem" for one in self.concerns)

    @property
    def state(self) -> str:
        """The card's state in a word or two, such as "held": the most urgent one that applies, or else "in step"."""
        jobs = self.jobs.values()
        states = {
            "held": any(one.general_kind == Kind.HELD and one.level == "problem" for one in self.concerns),
            "problem": self.has_problem,
            "paused": any(job.paused_at for job in jobs),
            "have a look": any(one.level == "alert" for one in self.concerns),
            "running": any(job.state == "running" for job in jobs),
            "queued": any(job.state == "queued" for job in jobs),
            self.idle_state: bool(self.idle_state),
            "not run yet": bool(jobs) and not self.is_of_service and not any(job.last_run for job in jobs),
        }
        return next((name for name, applies in states.items() if applies), "in step")


class Status(Struct, dict=True):
    """The state of the whole service. It is healthy if it has no problems."""

    healthy: bool = False
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The problems and warnings again, with what each is about.
    concerns: list[Concern] = field(default_factory=list)
    store: Literal["ok", "down"] = "ok"
    redis: Literal["ok", "down", "unused"] = "unused"
    workers: int = 0
    collections: dict[str, CollectionStatus] = field(default_factory=dict)
    destinations: dict[str, DestinationStatus] = field(default_factory=dict)
    imports: dict[str, ImportStatus] = field(default_factory=dict)
    exports: dict[str, ExportStatus] = field(default_factory=dict)
    erps: dict[str, ErpStatus] = field(default_factory=dict)
    rates: RatesStatus | None = None
    repricing: RepricingStatus | None = None
    jobs: dict[str, JobStatus] = field(default_factory=dict)

    @cached_property
    def cards(self) -> list[Card]:
        """The dashboard's cards, in order. They are not part of the JSON."""
        return []

    @property
    def prominent(self) -> list[Concern]:
        """The concerns at the top of the dashboard. A run that failed for a listed cause is left out."""
        causes = {one.advice for one in self.concerns if one.advice and not one.run_id}
        return [one for one in self.concerns if one.is_prominent and not (one.run_id and one.advice in causes)]

    def note(self, concern: Concern) -> None:
        """Add a problem, alert or warning to `concerns`, and its message to `problems` or else to `warnings`."""
        self.concerns.append(concern)
        (self.problems if concern.level == "problem" else self.warnings).append(concern.message)


class SetAside(Struct):
    """A record, row, image or listing that a job has left out, and why."""

    # The job to retry.
    job: str
    what: str
    # The record's ID, if it is known.
    id: int | None
    reason: str
    # For an import: the name and ID of the file that a retry takes.
    file: str | None = None
    file_id: int | None = None
