"""Does a site's follow-ups, the work that writes leave for later.

That is starting and ending sales, recounting terms, purging caches, and telling shopsync's catalogue of changes.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

import msgspec

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError, describe
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop
from shopsync.runs.due_work import Work
from shopsync.runs.lease import Lease
from shopsync.store.findings import SERVICE, Finding, Kind, destination_subject, replace_findings
from shopsync.store.store import Store
from shopsync.writer.announcements import Announcement
from shopsync.writer.batch import Batch
from shopsync.writer.caches import POSTS_A_PURGE, StaleCaches, drop_counts
from shopsync.writer.changes import Fate
from shopsync.writer.counts import recount
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.sales import coming_sale_boundaries, reprice
from shopsync.writer.sql import ConflictError
from shopsync.writer.writer import Writer

# This tells the catalogue and the features of products that were written.
Announce = Callable[[list[Announcement]], Awaitable[None]]

_RECOUNT_SECONDS = 30
_PURGE_BACKOFF = Backoff(1, 60)


class Upkeep:
    """Processes one site's queue of follow-ups.

    A follow-up is stored before its write commits. So this class reads a follow-up first, and then takes the site's
    lock. Once it has the lock, the follow-up's write has committed, or never will.
    """

    def __init__(self, store: Store, writer: Writer, announce: Announce | None = None) -> None:
        self._announce = announce
        self._store = store
        self._writer = writer
        self._target = writer.target
        self._queue = writer.follow_ups
        self._purge: asyncio.Task[None] | None = None
        self._purge_failures = 0
        self.trouble: list[Finding] = []
        self._purge_after = self._recount_after = 0.0

    async def aclose(self) -> None:
        if self._purge:
            await stop(self._purge)

    @property
    def pending(self) -> list[asyncio.Task[None]]:
        """The purge that is running in the background, if there is one."""
        return [self._purge] if self._purge and not self._purge.done() else []

    async def has_work(self) -> bool:
        return await self._queue.has_due()

    async def hasten(self) -> None:
        """Retries the failed purges now, without waiting for their back-off."""
        self._purge_after = 0
        await self._queue.set_due(FollowUpKind.PURGE, 0)

    async def step(self, lease: Lease, *, is_busy: bool = False) -> bool:
        """Does one round of the due follow-ups, and returns whether anything was started.

        `is_busy` says that the caller has more to write. Recounts are then spaced out.
        """
        kinds = await self._queue.due_kinds()
        if not kinds:
            return False
        await self._target.check()
        if FollowUpKind.FIND_SALES in kinds:
            await self._find_sales()
        if FollowUpKind.SALE in kinds:
            await self._start_and_end_sales(lease)
        if FollowUpKind.ANNOUNCE in kinds:
            await self._announce_changes()
        # A purge runs in the background, since a slow site must not delay the next write.
        if starts_purge := FollowUpKind.PURGE in kinds and not self.pending:
            await self._start_purge()
        if FollowUpKind.RECOUNT in kinds and not (is_busy and time.monotonic() < self._recount_after):
            await self._recount()
        self._recount_after = self._recount_after or time.monotonic() + _RECOUNT_SECONDS
        return starts_purge or kinds != {FollowUpKind.PURGE}

    async def finish(self, lease: Lease) -> None:
        """Does follow-ups until none is due and no purge is running."""
        while await self.step(lease) or self.pending:
            await asyncio.gather(*self.pending)

    async def redo_sales(self) -> None:
        """Queues a search for the sales that started or ended early. Call it after the clock has gone back."""
        if self._writer.sink.turns_sales:
            await self._queue.put([FollowUp(FollowUpKind.FIND_SALES, [])])

    async def _find_sales(self) -> None:
        """Queues two follow-ups for each future start or end of a sale.

        One is due at that time. The other is due now, in case a wrong clock has started or ended the sale early.
        """
        due = await self._queue.newest_due(FollowUpKind.FIND_SALES)
        async with self._target.reading() as sql:
            boundaries = await coming_sale_boundaries(sql)
        later = [FollowUp(FollowUpKind.SALE, ids, moment) for moment, ids in boundaries.items()]
        at_once = [FollowUp(FollowUpKind.SALE, ids) for ids in boundaries.values()]
        await self._queue.put(later + at_once)
        await self._queue.finish(due)

    async def _start_and_end_sales(self, lease: Lease) -> None:
        due = await self._queue.newest_due(FollowUpKind.SALE)
        ids = sorted({post_id for follow_up in due for post_id in follow_up.details})
        results = await self._writer.carry_out(reprice, ids, lease)
        log.info("sale.turned", site=self._writer.name, post_ids=ids)
        if busy := [post_id for post_id, result in zip(ids, results, strict=True) if result.fate is Fate.BUSY]:
            await self._queue.put([FollowUp(FollowUpKind.SALE, busy, time.time() + 1)])
        await self._queue.finish(due)

    async def _announce_changes(self) -> None:
        """Tells the catalogue which products were written. It first takes the site's lock, to wait for their commit."""
        due = await self._queue.newest_due(FollowUpKind.ANNOUNCE)
        async with self._target.transaction():
            written = [msgspec.convert(follow_up.details, Announcement) for follow_up in due]
        if self._announce:
            await self._announce(written)
        await self._queue.finish(due)

    async def _recount(self) -> None:
        due = await self._queue.newest_due(FollowUpKind.RECOUNT)
        schema = await self._target.check()
        try:
            async with self._target.transaction() as sql:
                batch = await Batch.begin(sql, schema, self._target.source_key_index)
                recounted = await recount(batch, {link for follow_up in due for link in follow_up.details})
                stale = await drop_counts(batch, recounted)
                if stale and self._target.plugin:
                    await self._queue.put([FollowUp(FollowUpKind.PURGE, stale)])
        except ConflictError:
            await self._queue.set_due(FollowUpKind.RECOUNT, time.time() + 1)
            return
        await self._queue.finish(due)
        self._recount_after = 0

    async def _start_purge(self) -> None:
        """Merges due purges into one call to the plugin, and starts it in the background."""
        # A wait that is longer than the limit was set before the clock went back, so it is ignored.
        if 0 < self._purge_after - time.time() <= _PURGE_BACKOFF.longest:
            await self._queue.set_due(FollowUpKind.PURGE, self._purge_after)
            return
        stale, taken = StaleCaches(), []
        # After a failure, purges go one at a time, since an older one may be the cause of the failure.
        for follow_up in await self._queue.newest_due(FollowUpKind.PURGE, 1 if self._purge_failures else 50):
            if len(stale.posts) < POSTS_A_PURGE:
                stale.add(msgspec.convert(follow_up.details, StaleCaches))
                taken.append(follow_up)
        async with self._target.transaction():
            self._purge = asyncio.create_task(self._call_plugin(stale, taken))

    async def _call_plugin(self, stale: StaleCaches, follow_ups: list[Work]) -> None:
        """Makes one purge call.

        A failure is reported in `/status`, and doubles the pause before the next call, up to a limit.
        """
        name = self._writer.name
        subject = SERVICE if self._announce else destination_subject(name)  # only the shop announces its changes
        try:
            if self._target.plugin:
                await self._target.plugin.purge(stale)
        except Exception as error:
            log_failure("purge.failed", error, site=name, post_ids=sorted(stale.posts))
            self._purge_failures += 1
            self._purge_after = time.time() + _PURGE_BACKOFF.after(self._purge_failures)
            self.trouble = [Finding(Kind.PURGE, f"old pages may be cached: {describe(error)}", "problem")]
        else:
            self._purge_failures, self.trouble = 0, []
        try:
            await replace_findings(self._store, subject, f"purge:{name}", self.trouble)
            if self.trouble:
                await self._queue.set_due(FollowUpKind.PURGE, self._purge_after)
            else:
                await self._queue.finish(follow_ups)
        except UnavailableError as error:  # The follow-ups stay in the queue, and are done again.
            log_failure("purge.unrecorded", error)
