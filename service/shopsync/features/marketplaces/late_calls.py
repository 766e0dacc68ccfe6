"""Keeps track of late calls: those that a worker made to a marketplace as it was losing its run to another worker.

A late call may arrive after a newer call by the new worker and undo it, so its fields have to be sent again.
"""

from contextlib import suppress

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.lease import Lease
from shopsync.settings.values import short_digest
from shopsync.store.store import Store


class LateCalls:
    """Tells the worker that now has the run which fields of which listings were in late calls.

    The former worker may no longer write the stored listings, so it leaves a note in a queue.
    """

    def __init__(self, store: Store, identity: str, listings: StoredListings) -> None:
        self._queue = late_call_queue(store, identity)
        self._listings = listings
        # These notes wait here while the store is down, until the job is next asked whether it has work.
        self._unsaved: list[Work] = []

    async def note(self, fields_by_ref: dict[str, int]) -> None:
        """Notes the fields of a call that may arrive late. If shopsync's database is down, the note is saved later."""
        self._unsaved.append(Work("late call", fields_by_ref))
        with suppress(UnavailableError):
            await self.save()

    async def save(self) -> None:
        if self._unsaved:
            await self._queue.put(self._unsaved)
            self._unsaved.clear()

    async def exist(self) -> bool:
        return await self._queue.has_due()

    async def mark_unsure(self, lease: Lease) -> None:
        """Flags the noted fields as unsure, so that they are sent again, and deletes the notes."""
        await self.save()
        for note in await self._queue.find():
            by_ref = await self._listings.matching(refs=note.details)
            for ref, state in by_ref.items():
                state.unsure |= note.details[ref]
            await self._listings.save(lease, list(by_ref.values()))
            await self._queue.finish([note])


def late_call_queue(store: Store, identity: str) -> WorkQueue:
    return WorkQueue(store, f"late-calls:{short_digest(identity)}")
