"""Walks a shop's database by ID, reading what its checksums say has changed, or everything."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import aclosing
from itertools import islice

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.readings import KnownRecord, ReadingBatch
from shopsync.core.tasks import read_ahead
from shopsync.settings import Settings
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.walk import WalkStep

_Read = tuple[list[int], ReadingBatch]


class DatabaseWalk:
    """Walks a collection in the shop's database, in order of ID.

    With `trust_checksums` it reads only the records whose checksums have changed, and otherwise all of them.
    """

    def __init__(
        self, settings: Settings, catalogue: Catalogue, source: DatabaseSource, *, trust_checksums: bool
    ) -> None:
        self._sync = settings.sync
        # This many pages are read at once. One connection stays free for webhooks. And by default two pages at once
        # keep us busy: a third only slows the checkout.
        self._width = max(settings.required_shop.connections - 2, 1)
        self._catalogue = catalogue
        self._source = source
        self._trust_checksums = trust_checksums

    async def advance(self, step: WalkStep) -> bool:
        name, after = step.collection, step.position(int) or 0
        if not after:
            step.expect(await self._source.count(name))
        most = self._sync.page_size * self._sync.pages_per_step
        noted = await self._catalogue.version(name)
        # What we know and the shop no longer lists is read by ID too: only that makes it absent.
        listed, known = await asyncio.gather(
            self._source.list_after(name, after, most), self._catalogue.known_after(name, after, most)
        )
        ids = sorted(listed.keys() | known.keys())
        pages = list(islice(_pages(ids, listed, self._sync.page_size), self._sync.pages_per_step))

        async def read(page: list[int]) -> _Read:
            records = [known[record_id] for record_id in page if record_id in known]
            same = await self._source.unchanged(name, _comparable(records)) if self._trust_checksums else set()
            wanted = [record_id for record_id in page if record_id not in same]
            return page, ReadingBatch(noted, await self._source.read(name, wanted) if wanted else [], sorted(same))

        async with aclosing(read_ahead(read, pages, self._width)) as batches:
            async for page, batch in batches:
                await step.commit(batch, len(page))
                await step.save(after := page[-1])
        return bool(ids) and (len(ids) >= most or after < ids[-1])


def _pages(ids: list[int], weights: dict[int, int], size: int) -> Iterator[list[int]]:
    """Splits IDs into pages whose weights add up to `size` or just over. An ID with no weight counts as 1.

    Variations count towards the weights, so that memory does not depend on the kind of product.
    """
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


def _comparable(records: list[KnownRecord]) -> list[KnownRecord]:
    """Returns the records that a checksum can vouch for: those that have one, and have not expired."""
    now = time.time()
    return [record for record in records if record.checksum is not None and (record.expires_at or now) >= now]
