"""Keeps track of the calls of a worker whose run another worker has taken over.

The channel knows nothing of leases, so such a call may arrive after the new worker's newer call, and undo it.
"""

from contextlib import suppress

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.lease import Lease
from shopsync.settings.values import short_digest
from shopsync.store.store import Store


class LateCalls:
    """Passes the fields of late calls on to the run's present holder, which sends them again.

    The former holder may no longer write the listings, so it leaves a note in a queue.
    """

    def __init__(self, store: Store, identity: str, listings: StoredListings) -> None:
        self._queue = late_call_queue(store, identity)
        self._listings = listings
        # These notes wait here while the store is down, until the job is next asked whether it has work.
        self._unsaved: list[Work] = []

    async def note(self, fields_by_ref: dict[str, int]) -> None:
        """Notes the fields of a call that may arrive late. The note is saved now or, if the store is down, later."""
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
