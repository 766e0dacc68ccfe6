"""Finds the removals that wait behind other changes, so that a slow mirror can hide those posts first."""

from sqlalchemy import select

from shopsync.catalogue.push import Push
from shopsync.store.store import Store
from shopsync.store.tables import entries


class EarlyRemovals:
    """Looks ahead of one push's cursors. The push still meets each removal in its turn, and finds nothing to do."""

    def __init__(self, store: Store, push: Push) -> None:
        self._store = store
        self._push = push
        # This has, by collection, the change number of the last removal that has been written early.
        self._done: dict[str, int] = {}

    async def waiting(self, collection: str) -> dict[int, int]:
        """Returns the change number of each removal that is new, by its record's ID."""
        after = max(self._done.get(collection, 0), await self._push.position(collection))
        query = select(entries.c.record_id, entries.c.change_number).where(entries.c.collection == collection)
        rows = await self._store.rows(query.where(entries.c.change_number > after, entries.c.is_removal))
        return {row.record_id: row.change_number for row in rows}

    def note_written(self, collection: str, removals: dict[int, int]) -> None:
        self._done[collection] = max(removals.values())
