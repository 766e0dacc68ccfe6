"""Defines the types that a scan and its walk share.

A scan is a run that brings every collection up to date with the source, in short steps. Its walk goes through one
collection, and stores a reading (what the source says about one ID) for each record that it reads.
"""

from typing import Any, Protocol, TypeVar

import msgspec

from shopsync.catalogue.edit import EditOutcome
from shopsync.catalogue.readings import ReadingBatch
from shopsync.runs.lease import Lease
from shopsync.sources.refresh import Refresher

Position = TypeVar("Position")


class ScanCheckpoint(msgspec.Struct):
    """A scan's saved state: how far it has got, and each collection's size and version at the scan's start."""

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
        self.precedence = refresher.precedence
        self._refresher = refresher
        self.lease = lease
        self._checkpoint = checkpoint
        self.progress = lease.progress
        self.collection = checkpoint.unfinished[0]
        self.size_before = checkpoint.sizes_before[self.collection]
        self.version_before = checkpoint.versions_before[self.collection]

    @property
    def is_split(self) -> bool:
        """Whether the collection is split into ID ranges for several workers. The saved position then lists them."""
        return isinstance(self._checkpoint.position, list)

    def position(self, kind: type[Position]) -> Position | None:
        """Returns the walk's saved position as a `kind`, or None at the start of the collection."""
        return None if self._checkpoint.position is None else msgspec.convert(self._checkpoint.position, kind)

    def note_source_filled(self, is_filled: bool) -> None:
        """Notes whether the source, another shopsync, has finished its first read.

        If it has not, the scan does not mark this collection as verified.
        """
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
        """Stores a batch of readings, updates the run's counts, and advances the run's progress by `checked` records.

        With `read_again`, a record that someone else has stored since the batch was read is read and stored again.
        Returns the IDs of the records, grouped by what happened to them.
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
        """Saves the walk's position, then pauses so that others who are waiting can write to shopsync's database."""
        self._checkpoint.position = msgspec.to_builtins(position)
        await self.lease.save(self._checkpoint)
        await self.store.yield_to_other_writers()


class CollectionWalk(Protocol):
    """A strategy for going through one collection in one kind of source, such as the shop's database."""

    async def advance(self, step: WalkStep) -> bool:
        """Processes one step's pages and saves the position. Returns whether the collection may have more pages."""
