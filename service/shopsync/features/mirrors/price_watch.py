"""Keeps a mirror's prices following what no record tells: exchange rates, tax rates, costs and advertised minimums.

The last two are the *private inputs*. When any of these changes, the products are queued to have their prices written.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from msgspec import Struct
from pyroaring import BitMap64
from sqlalchemy import func, select

from shopsync.catalogue.push import Backlog
from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.loading import newest_product
from shopsync.features.mirrors.price_sources import PriceSources
from shopsync.framework.parts import Parts
from shopsync.pricing.private_inputs import GROUPS
from shopsync.pricing.record_pricer import RecordPricer
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import due_work, records
from shopsync.wordpress.units import Units
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.target import Target

# After a look at the private inputs, the next waits this many times as long as it took, so that the shop stays healthy.
_PAUSE_FACTOR = 30


class _Seen(Struct, frozen=True):
    """What the mirror's prices were made from, or are queued to be made from."""

    # The pricer's signature, and a checksum of each group's private inputs.
    signature: str = ""
    checksums: list[int] = []
    # The moments of the last save and the last outage that are accounted for.
    saved_at: float = 0
    outage_at: float = 0


class _Moment(Struct, frozen=True):
    """When something last happened."""

    at: float = 0


class PriceWatch:
    """Gives one mirror's current pricer, and queues the products whose prices may have changed."""

    def __init__(self, store: Store, name: str, collection: str, sources: PriceSources) -> None:
        """`collection` is the one that has the mirror's products."""
        self.sources = sources
        self.queue = WorkQueue(store, f"mirror-prices:{name}")
        self._store, self._name, self.collection = store, name, collection
        self._seen = SavedState(store, f"mirror_price_basis:{name}", _Seen())
        self._saved = SavedState(store, f"mirror_price_saves:{name}", _Moment())
        self._outage = SavedState(store, f"mirror_price_outage:{name}", _Moment())
        # The pricers by the units that records state, and the saved signature that they are no older than.
        self._pricers: dict[Units, RecordPricer] = {}
        self._pricers_since = ""
        self._lock = asyncio.Lock()
        self._next_checksums = 0.0
        sources.rates.ask_before_fetching(self._note_currencies)

    @classmethod
    def of_mirror(cls, parts: Parts, name: str, target: Target) -> Self:
        settings = parts.settings
        sources = PriceSources(
            settings, name, target, parts.tables if settings.shop else None, parts.rates, parts.store
        )
        return cls(parts.store, name, settings.product_collections_on(settings.mirrors[name])[0], sources)

    async def pricers(self, units: Iterable[Units]) -> dict[Units, RecordPricer]:
        """Returns a pricer for each of these units. They are kept until this process or another sees a change."""
        if (signature := (await self._seen.load()).signature) != self._pricers_since:
            self._pricers, self._pricers_since = {}, signature
        pricers = self._pricers
        for one in set(units) - pricers.keys():
            pricers[one] = await self.sources.pricer(one)
        return pricers

    async def note_saved(self) -> None:
        """Notes that products were saved in the shop, perhaps with other private inputs."""
        async with self._store.write() as connection:
            await self._saved.put(connection, _Moment(time.time()))

    async def version(self) -> str:
        """Returns a text that changes whenever a look queues products. It is empty before the first look."""
        seen = await self._seen.load()
        return seen.signature and f"{seen.signature} {hash(tuple(seen.checksums))}"

    async def note_written(self, ids: Iterable[int], version: str) -> None:
        """Makes sure that prices which were just written, from inputs that were read at this version, get replaced.

        An empty version means that no look vouches for them, as when the shop did not answer. The next look then queues
        every product. Otherwise these are queued if a look has found news meanwhile, as it may beside a reconciliation.
        """
        if not version:
            async with self._store.write() as connection:
                await self._outage.put(connection, _Moment(time.time()))
        elif version != await self.version():
            await self.queue.put(Work(item=id_) for id_ in ids)

    async def look(self, *, is_thorough: bool = False) -> None:
        """Queues the products whose prices may be out of date. If a site does not answer, that is left for later.

        The private inputs are read if the look `is_thorough`, and otherwise only after products were saved.
        """
        async with self._lock:
            with suppress(UnavailableError):
                seen = await self._seen.load()
                now, outdated = await self._compare(seen, is_thorough=is_thorough)
                if now == seen:
                    return
                async with self._store.write() as connection:
                    if outdated and now.signature != seen.signature:
                        await self.queue.clear(connection=connection)
                    await self.queue.add(connection, (Work(item=id_) for id_ in outdated))
                    await self._seen.put(connection, now)

    async def outdated(self) -> BitMap64:
        """Returns the products that are queued, or that a thorough look would queue. It saves nothing."""
        queued = BitMap64(one.item for one in await self.queue.find())
        with suppress(UnavailableError):
            queued |= (await self._compare(await self._seen.load(), is_thorough=True))[1]
        return queued

    async def backlog(self) -> Backlog:
        ((count, oldest),) = await self._store.rows(self.queue.select(func.count(), func.min(due_work.c.added_at)))
        return Backlog(count, round(time.time() - oldest, 1) if count else 0)

    async def _compare(self, seen: _Seen, *, is_thorough: bool) -> tuple[_Seen, BitMap64]:
        """Returns what prices are to be made from now, and the products for which that differs from `seen`."""
        if not (pricer := await self._renewed_pricer()):
            return seen, BitMap64()
        saved_at, outage_at = (await self._saved.load()).at, (await self._outage.load()).at
        has_news = (saved_at, outage_at) != (seen.saved_at, seen.outage_at)
        now = _Seen(pricer.signature, seen.checksums, seen.saved_at, seen.outage_at)
        if is_thorough or not seen.checksums or (has_news and time.monotonic() > self._next_checksums):
            started = time.monotonic()
            now = _Seen(pricer.signature, await self.sources.private_inputs.checksums(), saved_at, outage_at)
            self._next_checksums = time.monotonic() + (time.monotonic() - started) * _PAUSE_FACTOR
        if (now.signature, now.outage_at) != (seen.signature, seen.outage_at):
            # At the first look every product is yet to be written, unless some were written before it.
            groups = set(range(GROUPS)) if seen.signature or now.outage_at else set()
        else:
            groups = {group for group in range(GROUPS) if now.checksums[group] != seen.checksums[group]}
        return now, await self._products_in(groups)

    async def _renewed_pricer(self) -> RecordPricer | None:
        """Makes the pricer for the newest record anew. It is None while the catalogue has no products."""
        self._pricers = {}
        if not (product := await newest_product(self._store, self.collection)):
            return None
        pricer = (await self.pricers([units := Units.of(product)]))[units]
        await self.sources.rates.note_use(self._name, pricer.currencies)
        return pricer

    async def _note_currencies(self) -> None:
        with suppress(UnavailableError, UnsafeSiteError):
            await self._renewed_pricer()

    async def _products_in(self, groups: set[int]) -> BitMap64:
        if not groups:
            return BitMap64()
        is_public = records.c.collection == self.collection, records.c.fingerprint.is_not(None)
        rows = await self._store.rows(select(records.c.id).where(*is_public, (records.c.id % GROUPS).in_(groups)))
        return BitMap64(row.id for row in rows)
