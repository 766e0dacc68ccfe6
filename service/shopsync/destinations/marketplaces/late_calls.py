"""Calls of a run that was taken over. No fence reaches the channel, so they may arrive after its successor's."""

from contextlib import suppress

from sqlalchemy import select

from shopsync.destinations.marketplaces.book import Listings
from shopsync.errors import UnavailableError
from shopsync.runs.lease import Lease
from shopsync.settings.values import signature_of
from shopsync.store.store import Store
from shopsync.store.tables import chores

_KIND = "late call"


class LateCalls:
    """The former holder may not write the listings, so it leaves a chore for the present one."""

    def __init__(self, store: Store, identity: str, listings: Listings) -> None:
        self._store = store
        self._site = signature_of(identity)
        self._listings = listings
        self._noted = select(chores.c.id, chores.c.work).where(chores.c.site == self._site)
        # Kept while the store is down, until the job is next asked whether it has work.
        self._unsaved: list[dict[str, int]] = []

    async def note(self, fields_by_ref: dict[str, int]) -> None:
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
        await self.save()
        for chore_id, work in await self._store.rows(self._noted):
            book = await self._listings.matching((), (), work)
            for ref, standing in book.items():
                standing.unsure |= work[ref]
            await self._listings.save(lease, list(book.values()))
            async with self._store.write() as connection:
                await connection.execute(chores.delete().where(chores.c.id == chore_id))
