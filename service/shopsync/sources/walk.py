"""Defines what a scan and a walk share: the walk's protocol, one step of it, and the scan's checkpoint."""

from typing import Any, Protocol, TypeVar

import msgspec

from shopsync.catalogue.edit import EditOutcome
from shopsync.catalogue.readings import ReadingBatch
from shopsync.runs.lease import Lease
from shopsync.sources.refresh import Refresher

Position = TypeVar("Position")


class ScanCheckpoint(msgspec.Struct):
    """How far a scan has got, and each collection's size and version when it began. It is the run's checkpoint."""

    # This is a digest of the settings that the scan began under. If they change, it starts again.
    inputs: str
    began_at: float
    sizes_before: dict[str, int]
    versions_before: dict[str, int]
    unfinished: list[str]
    # This is how far the walk of the first unfinished collection has got, in that walk's own terms.
    position: Any = None
    # These collections were walked to the end of a source that is itself still filling, and so are not verified.
    partial: set[str] = set()


class WalkStep:
    """One step of a scan in one collection. A walk uses it to store readings, report progress and save its position."""

    def __init__(self, refresher: Refresher, lease: Lease, checkpoint: ScanCheckpoint) -> None:
        self.store = refresher.store
        self.catalogue = refresher.catalogue
        self._refresher = refresher
        self.lease = lease
        self._checkpoint = checkpoint
        self.progress = lease.progress
        self.collection = checkpoint.unfinished[0]
        self.version_before = checkpoint.versions_before[self.collection]

    @property
    def is_split(self) -> bool:
        """Whether the collection has been split into ranges for several workers. The position is then their list."""
        return isinstance(self._checkpoint.position, list)

    def position(self, kind: type[Position]) -> Position | None:
        """Returns the walk's saved position as a `kind`, or None at the start of the collection."""
        return None if self._checkpoint.position is None else msgspec.convert(self._checkpoint.position, kind)

    def note_source_filled(self, is_filled: bool) -> None:
        """Notes whether the upstream has read all of its own source. If not, the collection won't count as verified."""
        if not is_filled:
            self._checkpoint.partial.add(self.collection)

    def remark(self, note: str) -> None:
        """Adds a note about this collection to the run's report, unless it is there already."""
        if (line := f"{self.collection}: {note}") not in self.progress.notes:
            self.progress.notes.append(line)

    def expect(self, count: int) -> None:
        """Tells the run's progress that `count` more records are to come."""
        self.progress.total = self.progress.done + count

    async def commit(self, batch: ReadingBatch, checked: int, *, read_again: bool = True) -> EditOutcome:
        """Stores a batch of readings, and adds to the run's counts. `checked` is how far it advances the progress.

        With `read_again`, a record that another read overtook is read again.
        """
        name, lease = self.collection, self.lease
        store = self._refresher.commit if read_again else self._refresher.commit_once
        outcome = await store(name, batch, f"run {lease.run_id}", lease)
        progress, counts = self.progress, self.progress.of(name)
        progress.advance(name, checked)
        counts.read += len(batch.readings)
        counts.changed += len(outcome.changed)
        counts.removed += outcome.removed_count
        for reason, ids in outcome.unreadable.items():
            for record_id in ids:
                progress.skip(name, record_id, reason)
        return outcome

    async def save(self, position: Any) -> None:
        """Saves the walk's position in the run's checkpoint, and lets the store's other writers go first."""
        self._checkpoint.position = msgspec.to_builtins(position)
        await self.lease.save(self._checkpoint)
        await self.store.yield_to_other_writers()


class CollectionWalk(Protocol):
    """The way in which a scan gets through one collection of one kind of source."""

    async def advance(self, step: WalkStep) -> bool:
        """Handles a step's worth of pages, saving its position. Returns whether the collection may have more."""
