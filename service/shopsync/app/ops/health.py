"""The types that `/status` serves."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct, field

from shopsync.catalogue.push import Backlog
from shopsync.runs.run import Counts, Run, RunState

SERVICE, SOURCE = "service", "source"
Level = Literal["problem", "alert", "warning"]


class Concern(Struct):
    """A problem, alert or warning in the status, with what it is about. Only a problem makes the status unhealthy."""

    # `service`, `source`, `destination:NAME`, `import:NAME`, `images`, `reprice` or `rates`.
    subject: str
    # The subject and kind identify a concern: they stay the same for as long as its cause does.
    kind: str
    # An alert is a warning that people are told of, as they are of a problem.
    level: Level
    message: str
    run_id: int | None = None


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


class Status(Struct):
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
    erps: dict[str, ErpStatus] = field(default_factory=dict)
    rates: RatesStatus | None = None
    repricing: RepricingStatus | None = None
    jobs: dict[str, JobStatus] = field(default_factory=dict)

    def note(self, concern: Concern) -> None:
        """Add a concern, and list its message under the problems or the warnings."""
        self.concerns.append(concern)
        (self.problems if concern.level == "problem" else self.warnings).append(concern.message)


def subject_of(name: str) -> str:
    """Return the subject that a job's or a finding's name belongs to: "push:blog" gives "destination:blog"."""
    kind, own = (*name.split(":"), "")[:2]
    if kind in ("push", "mirror") or (kind == "reconcile" and own) or (kind == "purge" and own != "the shop"):
        return f"destination:{own}"
    if kind in ("incremental", "sweep", "reconcile", "source", "follow", "webhook"):
        return SOURCE
    return f"import:{own}" if kind == "import" else kind if kind in ("images", "reprice", "rates") else SERVICE
