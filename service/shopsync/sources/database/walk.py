"""Walks a shop's database by ID, reading either all records or only those whose checksums have changed.

The work is done in steps, each of at most `sync.pages_per_step` pages. A range is a span of IDs that one worker reads.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from itertools import islice, pairwise, starmap

from more_itertools import constrained_batches

from shopsync.catalogue.readings import MAX_ID, KnownRecord, ReadingBatch
from shopsync.core.tasks import read_ahead
from shopsync.runs.run import Progress
from shopsync.settings import Settings
from shopsync.sources.database.ranges import IdRange, RangeClaim
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.walk import WalkStep

# More ranges share the work more evenly, but reading ahead starts anew in each.
_WANTED_RANGES = 8
_FEWEST_PAGES_A_RANGE = 2
# From this many posts on, a second core pays for the start of a second process.
_MIN_POSTS_FOR_HELPER = 20_000


class DatabaseWalk:
    """Walks a collection in the shop's database, in order of ID, or range by range if several processes may share it.

    With `trust_checksums` it reads only the records whose checksums have changed, and otherwise all of them. The
    position that it saves is the last ID read, or the list of unread ranges.
    """

    def __init__(
        self,
        settings: Settings,
        source: DatabaseSource,
        ask_for_helper: Callable[[str], Awaitable[None]],
        *,
        trust_checksums: bool,
    ) -> None:
        self._ask_for_helper = ask_for_helper
        self._sync = settings.sync
        self._ids_a_step = settings.sync.page_size * settings.sync.pages_per_step
        self._has_workers = bool(settings.redis_url)
        # This many pages are read at once. One connection stays free for webhooks. And by default two pages at once
        # keep us busy: a third only slows the checkout.
        self._width = max(settings.required_shop.connections - 2, 1)
        self._source = source
        self._trust_checksums = trust_checksums

    async def advance(self, step: WalkStep) -> bool:
        if step.is_split:
            await self._ask_for_helper_if_large(step)  # much may turn out to have changed, or the run was resumed
            claim = RangeClaim(step.store, step.lease)
            if taken := await claim.take_or_wait():
                await self.read_range(step, claim, taken)
            return bool(taken)
        if not (after := step.position(int) or 0):
            step.expect(count := await self._source.count(step.collection))
            await self._ask_for_helper_if_large(step)
            if ranges := await self._split(step.collection, count):
                await step.save(ranges)
                return True
        return await self._read_pages(step, IdRange(after, MAX_ID), step.save)

    async def read_range(self, step: WalkStep, claim: RangeClaim, taken: IdRange) -> None:
        """Reads up to one step's pages of the range `taken`, then releases `claim` so that any worker can go on."""

        async def save(after: int) -> None:
            # Other workers add to the run's progress too, so we hand in only what is new.
            news, step.progress = step.progress, Progress()
            await claim.advance(IdRange(after, taken.through), news)

        step.progress, has_more = Progress(), True
        try:
            if not await self._read_pages(step, taken, save):
                await save(taken.through)
                has_more = False
        finally:
            if has_more:
                await claim.give_back()

    async def _ask_for_helper_if_large(self, step: WalkStep) -> None:
        """Asks for a helper process if a command waits for the scan, and many records are still to be read.

        Comparing checksums does not count, since that is mostly the database's work. A worker's own scan gets no
        helper, since webhooks would then wait for the store and for a core.
        """
        if not step.lease.trigger.is_attended:
            return
        left: float = step.progress.total - step.progress.done
        if self._trust_checksums:
            counts = step.progress.counts.get(step.collection)
            left = left * counts.read / counts.checked if counts and counts.checked else left - step.size_before
        if left >= _MIN_POSTS_FOR_HELPER:
            await self._ask_for_helper(step.lease.job)

    async def _split(self, collection: str, count: int) -> list[IdRange]:
        """Splits all IDs into ranges with equal numbers of posts. Returns [] if no other process is likely to join.

        That is so with too few posts for two ranges or, where there is no Redis, too few for a helper process.
        """
        size = max(min(count // _WANTED_RANGES + 1, self._ids_a_step), self._sync.page_size * _FEWEST_PAGES_A_RANGE)
        if count <= size or not (self._has_workers or count >= _MIN_POSTS_FOR_HELPER):
            return []
        return list(starmap(IdRange, pairwise([0, *await self._source.range_ends(collection, size), MAX_ID])))

    async def _read_pages(self, step: WalkStep, within: IdRange, save: Callable[[int], Awaitable[None]]) -> bool:
        """Reads up to one step's pages, calling `save` with each page's last ID. Returns whether more may follow."""
        name, after, most = step.collection, within.after, self._ids_a_step
        noted = await step.catalogue.version(name)
        # Stored records that the shop no longer lists are read by ID too, since only such a read marks one absent.
        listed, known = await asyncio.gather(
            self._source.list_after(name, after, most, within.through),
            step.catalogue.known_after(name, after, most, within.through),
        )
        ids = sorted(listed.keys() | known.keys())
        # Pages go by weight, in which variations count, so that memory does not depend on the kind of product.
        pages = constrained_batches(ids, self._sync.page_size, get_len=lambda id_: listed.get(id_, 1), strict=False)

        async def read(page: Sequence[int]) -> tuple[Sequence[int], ReadingBatch]:
            await step.precedence.begin_bulk_task()
            records = [known[record_id] for record_id in page if record_id in known]
            same = await self._source.unchanged(name, _comparable(records)) if self._trust_checksums else set()
            wanted = [record_id for record_id in page if record_id not in same]
            return page, ReadingBatch(noted, await self._source.read(name, wanted) if wanted else [], sorted(same))

        async with aclosing(read_ahead(read, islice(pages, self._sync.pages_per_step), self._width)) as batches:
            async for page, batch in batches:
                await step.commit(batch, len(page))
                if (after := page[-1]) < within.through:
                    await save(after)
        return bool(ids) and after < within.through and (len(ids) >= most or after < ids[-1])


def _comparable(records: list[KnownRecord]) -> list[KnownRecord]:
    """Returns the records that can be checked by checksum alone: those that have a checksum and have not expired."""
    now = time.time()
    return [record for record in records if record.checksum is not None and (record.expires_at or now) >= now]
