from typing import Any, Protocol, TypeVar

import msgspec

from shopsync.catalogue.edit import Outcome
from shopsync.catalogue.readings import Batch
from shopsync.runs.lease import Lease
from shopsync.store.store import Store
from shopsync.sync.refresh import Refresher

Position = TypeVar("Position")


class Place(msgspec.Struct):
    """Where a run stands."""

    # Of the settings that it was reached under.
    inputs: str
    began_at: float
    sizes_before: dict[str, int]
    versions_before: dict[str, int]
    unfinished: list[str]
    # Within the first unfinished collection, in its walk's own terms.
    position: Any = None
    # Walked to the end of a source that is itself still filling.
    partial: set[str] = set()


class Visit:
    """One step of a run in one collection."""

    def __init__(self, store: Store, refresher: Refresher, lease: Lease, place: Place) -> None:
        self._store = store
        self._refresher = refresher
        self._lease = lease
        self._place = place
        self.collection = place.unfinished[0]
        self.version_before = place.versions_before[self.collection]

    def position(self, kind: type[Position]) -> Position | None:
        return None if self._place.position is None else msgspec.convert(self._place.position, kind)

    def note_source_filled(self, is_filled: bool) -> None:
        if not is_filled:
            self._place.partial.add(self.collection)

    def remark(self, note: str) -> None:
        if (line := f"{self.collection}: {note}") not in self._lease.progress.notes:
            self._lease.progress.notes.append(line)

    def expect(self, count: int) -> None:
        self._lease.progress.total = self._lease.progress.done + count

    async def commit(self, batch: Batch, checked: int, *, read_again: bool = True) -> Outcome:
        name, lease = self.collection, self._lease
        store = self._refresher.commit if read_again else self._refresher.commit_once
        outcome = await store(name, batch, f"run {lease.run_id}", lease)
        progress, counts = lease.progress, lease.progress.of(name)
        progress.advance(name, checked)
        counts.read += len(batch.readings)
        counts.changed += len(outcome.changed)
        counts.removed += outcome.removed_count
        for reason, ids in outcome.unreadable.items():
            for record_id in ids:
                progress.skip(name, record_id, reason)
        return outcome

    async def save(self, position: Any) -> None:
        self._place.position = msgspec.to_builtins(position)
        await self._lease.save(self._place)
        await self._store.yield_to_other_writers()


class Walk(Protocol):
    async def advance(self, visit: Visit) -> bool:
        """Take a step's worth of pages, and say whether the collection may have more."""
