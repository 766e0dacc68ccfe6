"""Keeps track of calls made by a run that was then taken over.

No fence reaches the channel, so such a call may arrive after a newer one from the successor, and undo it.
"""

from contextlib import suppress

from sqlalchemy import select

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.runs.lease import Lease
from shopsync.settings.values import short_digest
from shopsync.store.store import Store
from shopsync.store.tables import chores

_KIND = "late call"


class LateCalls:
    """Passes the fields of late calls on to the run's present holder, which sends them again.

    The former holder may no longer write the listings, so it leaves a row in the `chores` table.
    """

    def __init__(self, store: Store, identity: str, listings: StoredListings) -> None:
        self._store = store
        self._site = short_digest(identity)
        self._listings = listings
        self._noted = select(chores.c.id, chores.c.work).where(chores.c.site == self._site)
        # These notes wait here while the store is down, until the job is next asked whether it has work.
        self._unsaved: list[dict[str, int]] = []

    async def note(self, fields_by_ref: dict[str, int]) -> None:
        """Notes the fields of a call that may arrive late. The note is saved now or, if the store is down, later."""
        self._unsaved.append(fields_by_ref)
        with suppress(UnavailableError):
            await self.save()

    async def save(self) -> None:
        if self._unsaved:
            rows = [{"site": self._site, "kind": _KIND, "due_at": 0, "work": work} for work in self._unsaved]
            async with self._store.write() as connection:
                await connection.execute(chores.insert(), rows)
            self._unsaved.clear()

    async def exist(self) -> bool:
        return bool(await self._store.rows(self._noted.limit(1)))

    async def mark_unsure(self, lease: Lease) -> None:
        """Flags the noted fields as unsure, so that they are sent again, and deletes the notes."""
        await self.save()
        for row_id, work in await self._store.rows(self._noted):
            by_ref = await self._listings.matching((), (), work)
            for ref, state in by_ref.items():
                state.unsure |= work[ref]
            await self._listings.save(lease, list(by_ref.values()))
            async with self._store.write() as connection:
                await connection.execute(chores.delete().where(chores.c.id == row_id))
