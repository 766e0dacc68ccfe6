"""A walk over every collection by ID: the incremental run, and the reconciliation."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import aclosing
from itertools import islice

import msgspec

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.edit import Outcome
from shopsync.catalogue.readings import Batch, Known
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.sources.database import DatabaseSource
from shopsync.store.findings import replace_findings
from shopsync.store.store import Store
from shopsync.sync.refresh import Refresher
from shopsync.sync.removals import Removals
from shopsync.tasks import stop

_Read = tuple[list[int], Batch]


class _Place(msgspec.Struct):
    sizes_before: dict[str, int]
    versions_before: dict[str, int]
    unfinished: list[str]
    after: int = 0


class Scan:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        catalogue: Catalogue,
        source: DatabaseSource,
        refresher: Refresher,
        removals: Removals,
    ) -> None:
        self._settings = settings
        self._store = store
        self._catalogue = catalogue
        self._source = source
        self._refresher = refresher
        self._removals = removals

    async def step(self, lease: Lease, *, trust_checksums: bool) -> bool:
        place = msgspec.convert(lease.place, _Place) if lease.place else await self._begin(lease)
        if not place.unfinished:
            await self._conclude(lease, place)
            return False
        name = place.unfinished[0]
        # A run can outlive the settings it began with.
        if name not in self._settings.collections or not await self._walk(name, lease, place, trust_checksums):
            place.unfinished.pop(0)
            place.after = 0
            await lease.save(place)
        return True

    async def _begin(self, lease: Lease) -> _Place:
        collections, sizes = self._settings.collections, await self._catalogue.sizes()
        lease.progress.total = sum([await self._source.count(collection) for collection in collections.values()])
        versions = {name: await self._catalogue.version(name) for name in collections}
        return _Place({name: sizes[name] for name in collections}, versions, list(collections))

    async def _walk(self, name: str, lease: Lease, place: _Place, trust_checksums: bool) -> bool:
        """Take the next pages of one collection, and say whether it may have more."""
        sync, collection = self._settings.sync, self._settings.collection(name)
        most = sync.page_size * sync.pages_per_step
        noted = await self._catalogue.version(name)
        # What we know and the shop no longer lists is read by ID too: only that makes it absent.
        listed, known = await asyncio.gather(
            self._source.list_after(collection, place.after, most),
            self._catalogue.known_after(name, place.after, most),
        )
        ids = sorted(listed.keys() | known.keys())
        pages = list(islice(_pages(ids, listed, sync.page_size), sync.pages_per_step))

        async def read(page: list[int]) -> _Read:
            records = [known[record_id] for record_id in page if record_id in known]
            same = await self._source.unchanged(collection, _comparable(records)) if trust_checksums else set()
            wanted = [record_id for record_id in page if record_id not in same]
            readings = await self._source.read(collection, wanted) if wanted else []
            return page, Batch(noted, readings, sorted(same))

        width = self._settings.shop.connections - 1  # one stays free for webhooks
        async with aclosing(_read_ahead(read, pages, width)) as batches:
            async for page, batch in batches:
                outcome = Outcome()
                await self._refresher.commit(name, batch, f"run {lease.run_id}", lease, outcome)
                _count(lease, name, len(page), len(batch.readings), outcome)
                lease.progress.done += sum(record_id in listed for record_id in page)
                place.after = page[-1]
                await lease.save(place)
                await self._store.yield_to_other_writers()
        return bool(ids) and (len(ids) >= most or place.after < ids[-1])

    async def _conclude(self, lease: Lease, place: _Place) -> None:
        for name, size_before in place.sizes_before.items():
            if name in self._settings.collections:
                await self._removals.settle_after_scan(name, size_before, lease)
                found = await self._source.diagnose(self._settings.collection(name))
                await replace_findings(self._store, f"source:{name}", found)
                await self._catalogue.mark_verified(name, lease.started_at, place.versions_before[name])
        lease.progress.total = lease.progress.done


def _pages(ids: list[int], weights: dict[int, int], size: int) -> Iterator[list[int]]:
    """Variations count towards a page's size, so that memory does not depend on the kind of product."""
    page: list[int] = []
    weight = 0
    for record_id in ids:
        page.append(record_id)
        weight += weights.get(record_id, 1)
        if weight >= size:
            yield page
            page, weight = [], 0
    if page:
        yield page


def _comparable(records: list[Known]) -> list[Known]:
    now = time.time()
    return [record for record in records if record.checksum is not None and (record.expires_at or now) >= now]


async def _read_ahead(
    read: Callable[[list[int]], Coroutine[None, None, _Read]], pages: list[list[int]], width: int
) -> AsyncGenerator[_Read, None]:
    """Yield in order, with the next pages already being read."""
    remaining = iter(pages)
    under_way = deque(asyncio.create_task(read(page)) for page in islice(remaining, width))
    try:
        while under_way:
            result = await under_way[0]
            under_way.popleft()
            under_way.extend(asyncio.create_task(read(page)) for page in islice(remaining, 1))
            yield result
    finally:
        await stop(*under_way)


def _count(lease: Lease, collection: str, checked: int, read: int, outcome: Outcome) -> None:
    counts = lease.progress.of(collection)
    counts.checked += checked
    counts.read += read
    counts.changed += len(outcome.changed)
    counts.removed += outcome.removed_count
    for reason, ids in outcome.unreadable.items():
        for record_id in ids:
            lease.progress.skip(collection, record_id, reason)
