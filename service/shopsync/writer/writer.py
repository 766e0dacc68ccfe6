"""The writer, through which every job changes a site.

The planner works each batch out in memory, the gate makes harmful bulk changes wait, the journal records the rest for
undo, and a sink saves them by SQL or through REST. A plan is the job's function that edits posts for its items.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

from pyroaring import BitMap64

from shopsync.core.tasks import in_background
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Limits, site_limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.settings import guards
from shopsync.settings.sections import Sync
from shopsync.store.store import Store
from shopsync.writer.announcements import Announcement
from shopsync.writer.applying import apply_changes
from shopsync.writer.caches import StaleCaches
from shopsync.writer.changes import Fate, PostChange, WriteResult
from shopsync.writer.erasing import ErasedPost
from shopsync.writer.follow_ups import FollowUp, FollowUpKind, FollowUpQueue
from shopsync.writer.gating import Gating, sizes_of
from shopsync.writer.journal import Revision
from shopsync.writer.media.shown import products_showing
from shopsync.writer.planner import Guard, Item, Plan, Planner, SiteLog, StoreEntry
from shopsync.writer.sink import Sink

_JUDGEMENTS = 3
_SENDING_SECONDS = 0.001


class Writer:
    """Writes changes to one site in batches, each of them screened by the gate and noted in the journal."""

    def __init__(self, store: Store, name: str, sink: Sink, *, is_the_source: bool = False) -> None:
        """With `is_the_source`, shopsync's catalogue is read from this site, and is notified of written products."""
        self.name = name
        self.sink = sink
        self.target = sink.target
        self.follow_ups = FollowUpQueue(store, self.target.address)
        self._store = store
        self._log = SiteLog(store, name, self.follow_ups, is_the_source)
        # This gate is for callers that bring none of their own.
        self.gate = self.gate_for(f"site:{name}", name, site_limits(guards.Guard(), Sync().removal_cap_percent))
        self.media = sink.open_library(store, self)

    def gate_for(self, name: str, label: str, limits: Limits) -> Gate:
        """Returns a gate, with its own name and limits, for one job that writes to this site."""
        return Gate(self._store, name, label, limits, target=self.target.address)

    async def write(
        self,
        changes: Sequence[PostChange],
        lease: Lease,
        guard: Guard | None = None,
        *,
        gating: Gating[PostChange] | None = None,
    ) -> list[WriteResult]:
        """Writes changes, and returns a result for each. See `carry_out` for how they pass the gate."""
        return await self.carry_out(apply_changes, changes, lease, guard, gating=gating)

    async def carry_out(
        self,
        plan: Plan[Item],
        items: Sequence[Item],
        lease: Lease,
        guard: Guard | None = None,
        *,
        gating: Gating[Item] | None = None,
    ) -> list[WriteResult]:
        """Applies `plan` to the items in batches, writes what the gate clears, and returns a result for each item.

        With `gating`, each item that may do harm gets the result WAITING. The caller must ask the gate to judge those
        items, and then pass them in again. Without `gating`, this call asks the gate itself, and only the items that
        need a person's approval get WAITING.
        """
        own_gating = gating or Gating(Screening(self.gate, lease))
        planner = Planner(self.target, self._log, plan, lease, own_gating, guard, lease.is_dry)
        results, screening = await self.sink.write(planner, items), own_gating.screening
        if gating or not screening.is_touched:
            return results
        # A product may have changed by the second try, and show a harm that has yet to be judged.
        for _ in range(_JUDGEMENTS):
            held = await screening.judge(sizes_of(screening, await self.count_products()))
            passed = [at for at, one in enumerate(results) if one.fate is Fate.WAITING and not one.harms & held]
            if not passed:
                break
            for at, result in zip(passed, await self.sink.write(planner, [items[at] for at in passed]), strict=True):
                results[at] = result
        await screening.close()
        return results

    async def propose(
        self, plan: Plan[Item], items: Sequence[Item], lease: Lease, gating: Gating[Item]
    ) -> list[WriteResult]:
        """Shows the items to the gate, and writes nothing."""
        return await self.sink.write(Planner(self.target, self._log, plan, lease, gating, None, is_dry=True), items)

    async def note(self, revisions: list[Revision], lease: Lease) -> None:
        """Puts changes that no sink makes into the journal, or into a dry run's differences."""
        if revisions:
            gating = Gating[PostChange](Screening(self.gate, lease))
            planner = Planner(self.target, self._log, apply_changes, lease, gating, None, lease.is_dry)
            await planner.record(StoreEntry(revisions, [], []), [])

    async def announce_alt_texts(self, image_ids: BitMap64, lease: Lease) -> None:
        """Tells the catalogue of the products that show these images, whose alt texts have changed.

        It reads all products' image IDs, so call it once for a whole run.
        """
        if not image_ids or not self._log.is_the_source or lease.is_dry:
            return
        async with self.target.reading() as sql:
            product_ids = await products_showing(sql, image_ids)
        if product_ids:
            async with self._store.write() as connection:
                await lease.check(connection)
                news = FollowUp(FollowUpKind.ANNOUNCE, Announcement(lease.job, product_ids))
                await self.follow_ups.add(connection, [news])

    async def erase(self, posts: Sequence[ErasedPost], lease: Lease) -> list[ErasedPost]:
        """Deletes for good those of the posts that are not published, and returns them. This can't be undone."""

        async def note(ids: set[int]) -> None:
            stale = StaleCaches(posts=ids, erased={one for one in posts if one.post_id in ids and one.collection})
            purges = stale.pieces() if self.target.plugin else []
            async with self._store.write() as connection:
                await lease.check(connection)
                await self.follow_ups.add(connection, [FollowUp(FollowUpKind.PURGE, piece) for piece in purges])

        erased = await self.sink.erase([one.post_id for one in posts], lease, note)
        return [one for one in posts if one.post_id in erased]

    async def count_products(self) -> int:
        """Counts the site's published products and variations."""
        published = "post_type IN ('product', 'product_variation') AND post_status = 'publish'"
        async with self.target.reading() as sql:
            return int((await sql.rows(f"SELECT COUNT(*) FROM {{posts}} WHERE {published}"))[0][0])

    async def meanwhile(self, writing: Coroutine[Any, Any, None], other: Callable[[], Awaitable[Item]]) -> Item:
        """Runs `writing` and `other`, and returns the result of `other` when both are done.

        `other` starts while the database is busy with the write's longest statement, or else after the write.
        """
        async with in_background(writing) as (written,), in_background(self.target.lull.wait()) as (lull,):
            await asyncio.wait((written, lull), return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait((written,), timeout=_SENDING_SECONDS)
            result = await other()
            await written
            return result
