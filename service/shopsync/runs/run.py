"""A run, which is one execution of a job, as it is stored and shown: its state, its counts and its report."""

import operator
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, astuple, replace
from sqlalchemy import ColumnElement

from shopsync.core.advice import Advice
from shopsync.core.errors import UsageError
from shopsync.core.wording import noun
from shopsync.store.dialect import AnyRow
from shopsync.store.tables import runs

# The name of the job that undoes another run.
UNDO = "undo"
# The name of the job that makes dry runs of uploaded files.
PREVIEW = "preview"
MAX_LISTED_SKIPS = 100
# The message of an approved run whose changes a later run writes. The later run's ID is appended.
WRITTEN_AS = "approved, and written as run"
# This starts the message of a held run that has ended because a later run has looked again.
SUPERSEDED = "superseded"
MAX_LISTED_DIFFERENCES = 100
_LISTED_VALUE_LENGTH = 200
_DRY_RUN_SUFFIX = ":dry-run"


class Trigger(StrEnum):
    """What started a run. It is stored and shown as the run's `started_by`."""

    SCHEDULE = "schedule"
    # The job's last run failed, and its wait is over.
    RETRY = "retry"
    # The job said that it has work.
    CHANGE = "change"
    COMMAND = "command"
    DASHBOARD = "dashboard"
    API = "api"
    APPROVAL = "approval"
    # The upstream's feed must be listed from its start.
    UPSTREAM = "upstream"
    # A gate wants the whole source scanned before it judges.
    GATE = "gate"
    # The waiting webhooks were dropped, and this scan finds their changes.
    CLEARING = "clearing"
    # The shop's binary log has a gap, or a change that is too wide for hints.
    BINLOG = "binlog"
    # The command `reconcile` has left work for a mirror's push.
    RECONCILE = "reconcile"
    WEBHOOK = "webhook"
    # This stands for any other stored text. Such a run does all that a scheduled one does.
    OTHER = "other"

    @classmethod
    def _missing_(cls, value: object) -> "Trigger":
        return cls.OTHER

    @property
    def is_partial(self) -> bool:
        """Whether the run may look only at what has changed. If not, it must look at everything."""
        return self is Trigger.CHANGE

    @property
    def is_attended(self) -> bool:
        """Whether a person is waiting at a terminal for the run. Such a run fails on any fault, so that it is seen."""
        return self is Trigger.COMMAND

    @property
    def is_retry(self) -> bool:
        """Whether the run only repeats a failed one. Such a run makes no early call to an API that has a quota."""
        return self is Trigger.RETRY


class RunState(StrEnum):
    """Where a run stands. A held run has ended with changes that wait for approval."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    HELD = "held"
    CANCELLED = "cancelled"

    @property
    def is_active(self) -> bool:
        return self in (RunState.QUEUED, RunState.RUNNING)


def in_state(*states: RunState) -> ColumnElement[bool]:
    """Return the condition on the runs table that a run is in one of these states."""
    return runs.c.state.in_([state.value for state in states])


# These are conditions on the runs table: the run got to its end without failing; a person rejected what it held; it
# is a dry run.
WENT_THROUGH = in_state(RunState.DONE, RunState.HELD)
WAS_REJECTED = in_state(RunState.CANCELLED, RunState.FAILED) & runs.c.rejected_gates.is_not(None)
IS_DRY = runs.c.job.endswith(_DRY_RUN_SUFFIX)


def ending(state: RunState, message: str | None) -> dict[str, Any]:
    """Return the columns to set on a run's row to end it now."""
    return {"state": state.value, "message": message, "finished_at": time.time()}


def dry_run_name(job: str) -> str:
    """Return the name under which this job's dry runs are stored, such as "incremental:dry-run"."""
    return job + _DRY_RUN_SUFFIX


class Counts(Struct):
    """How many records of one collection a run has dealt with, by what it did."""

    checked: int = 0
    read: int = 0
    created: int = 0
    changed: int = 0
    removed: int = 0
    skipped: int = 0
    held: int = 0
    # These are a marketplace's listings, which are kept and can return to sale.
    taken_off_sale: int = 0


class Skip(Struct):
    """A record that a run left out, and why."""

    collection: str
    id: int
    reason: str


class Difference(Struct):
    """A change to one field of a post or term on a site."""

    type: str
    # This is None for something that a dry run would create.
    id: int | None
    title: str
    field: str
    before: str | int | None
    after: str | int | None

    def abridged(self) -> "Difference":
        """Return a copy with long values cut short, for listing."""
        before, after = (abridged(one) if isinstance(one, str) else one for one in (self.before, self.after))
        return replace(self, before=before, after=after)


def abridged(text: str) -> str:
    return f"{text:.{_LISTED_VALUE_LENGTH}}…" if len(text) > _LISTED_VALUE_LENGTH else text


class RowCounts(Struct):
    """What became of an imported file's rows. `archived` and `held` also count products that the file lacks."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    archived: int = 0
    restored: int = 0
    rejected: int = 0
    # These rows were left out by the filter, or matched nothing in an import that creates nothing.
    ignored: int = 0
    held: int = 0
    warnings: int = 0


def counts_in_words(counts: Counts | RowCounts, number_format: str = "") -> str:
    """Return the counts that are not zero, such as "2 changed, 1 taken off sale"."""
    counted = ((name.replace("_", " "), number) for name, number in asdict(counts).items() if number)
    return ", ".join(f"{number:{number_format}} {noun(number, name)}" for name, number in counted)


class Remark(Struct):
    """An entry in an import's report: what happened to one row or product, and why."""

    # The row's line in the file, or None for a product that the file lacks.
    line: int | None
    outcome: Literal["rejected", "warning", "archived", "restored", "held", "ignored"]
    gtin: str
    sku: str
    product_id: int | None
    reason: str


class ImportProgress(Struct):
    """The file that an import's run is working on, and what has become of its rows."""

    file: str
    # This is None in a dry run of a file that is not kept.
    file_id: int | None
    rows: RowCounts = field(default_factory=RowCounts)
    # Only the first rejections and warnings are listed here.
    remarks: list[Remark] = field(default_factory=list)
    # What a text file was read as, if the import names any encoding.
    encoding: str | None = None


class Progress(Struct):
    """How far a run has got, and what it has done so far."""

    done: int = 0
    total: int = 0
    counts: dict[str, Counts] = field(default_factory=dict)
    skips: list[Skip] = field(default_factory=list)
    # The first 100 changes that a dry or held run would make.
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    imported: ImportProgress | None = None
    # What to do about the run's failure. Its message ends with the command.
    advice: Advice | None = None
    # The first 100 changes that the dry run which a person applied did not show.
    surprises: list[Difference] = field(default_factory=list)

    def add_differences(self, differences: Iterable[Difference]) -> None:
        """Add field changes to the run's report, which lists only the first 100."""
        room = MAX_LISTED_DIFFERENCES - len(self.differences)
        self.differences += [one.abridged() for one in islice(differences, room)]

    def of(self, collection: str) -> Counts:
        """Return the collection's counts, to be changed in place."""
        return self.counts.setdefault(collection, Counts())

    def add(self, other: "Progress") -> None:
        """Add what another worker has done for the same scan: its counts and its skipped records."""
        self.done += other.done
        self.total = max(self.total, self.done)
        self.skips = (self.skips + other.skips)[:MAX_LISTED_SKIPS]
        for collection, counts in other.counts.items():
            self.counts[collection] = Counts(*map(operator.add, astuple(self.of(collection)), astuple(counts)))

    def with_writes_of(self, later: "Progress") -> "Progress":
        """Return this progress of a checkpoint, with the counts of what the run has written since.

        A resumed run checks the records after its checkpoint again, but finds nothing left to write there. So it must
        keep the counts of its writes, and not those of its checks and skips.
        """
        counts = {
            name: replace(
                self.counts.get(name, Counts()),
                created=one.created,
                changed=one.changed,
                removed=one.removed,
                taken_off_sale=one.taken_off_sale,
            )
            for name, one in later.counts.items()
        }
        return replace(self, total=later.total, counts=counts, imported=later.imported)

    def advance(self, collection: str, checked: int) -> None:
        """Count `checked` more records of the collection as done."""
        self.done += checked
        self.total = max(self.total, self.done)
        self.of(collection).checked += checked

    def skip(self, collection: str, record_id: int, reason: str) -> None:
        """Count a record as skipped, and list it with its reason if the list has room."""
        self.of(collection).skipped += 1
        if len(self.skips) < MAX_LISTED_SKIPS:
            self.skips.append(Skip(collection, record_id, reason))


class Run(Struct):
    """One execution of a job: waiting, under way or ended."""

    id: int
    job: str
    state: RunState
    started_by: str
    message: str | None
    progress: Progress
    created_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def is_dry(self) -> bool:
        return self.job.endswith(_DRY_RUN_SUFFIX)

    def nothing_held_error(self) -> UsageError:
        """Build the error for an attempt to approve this run when none of its changes wait for approval."""
        detail = f" ({self.message})" if self.message else ""
        return UsageError(f"run {self.id} holds nothing: it is {self.state}{detail}")

    @classmethod
    def from_row(cls, row: AnyRow) -> "Run":
        progress = msgspec.convert(row.progress, Progress)
        times = map(as_time, (row.created_at, row.started_at, row.finished_at))
        return cls(row.id, row.job, RunState(row.state), row.started_by, row.message, progress, *times)


def as_time(seconds: float | None) -> datetime | None:
    """Convert a stored Unix time to a UTC datetime, rounded to milliseconds."""
    return None if seconds is None else datetime.fromtimestamp(round(seconds, 3), UTC)
