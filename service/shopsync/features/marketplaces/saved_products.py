"""Queues the products that were saved in the shop, for one marketplace. The feed does not show a new cost."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.due_work import Work, WorkQueue
from shopsync.settings.values import short_digest
from shopsync.store.store import Store
from shopsync.store.tables import due_work

_NOTES_AT_ONCE = 200


class Saved(NamedTuple):
    """The IDs that are queued, or None if they are too many to list, and the newest of the notes that have them."""

    ids: set[int] | None
    notes: list[Work]


class SavedProducts(WorkQueue):
    """One marketplace's queue of notes, each with the IDs of some saved products in its `details`."""

    def __init__(self, store: Store, identity: str) -> None:
        super().__init__(store, f"saved-products:{short_digest(identity)}")

    async def note(self, ids: Collection[int]) -> None:
        async with self._store.write() as connection:
            await self.add_note(connection, ids)

    async def add_note(self, connection: AsyncConnection, ids: Collection[int]) -> None:
        await self.add(connection, [Work(details=sorted(ids))])

    async def waiting(self) -> Saved:
        notes = await self.due(limit=_NOTES_AT_ONCE, newest_first=True)
        ids = {id_ for note in notes for id_ in note.details}
        return Saved(ids if len(notes) < _NOTES_AT_ONCE else None, notes)

    async def forget(self, saved: Saved) -> None:
        """Deletes the notes that `saved` was made from, once their products have been dealt with."""
        if saved.ids is None:
            await self.clear(due_work.c.id < saved.notes[-1].id)
        await self.finish(saved.notes)
