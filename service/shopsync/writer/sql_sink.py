"""Writes changes to a site's tables in short transactions, which roll back if the site needs the same rows.

The planner works each batch out in memory, and the result is called a draft. The journal records the changes for undo,
and follow-ups are the work that a write leaves for later.
"""

import asyncio
import random
import time
from collections.abc import Collection, Sequence
from functools import partial
from itertools import filterfalse

from shopsync.core.tasks import while_waiting
from shopsync.runs.lease import Lease
from shopsync.store.installation import installation_id
from shopsync.store.store import Store
from shopsync.writer.aspects import STOCK
from shopsync.writer.batch import Batch
from shopsync.writer.caches import drop_caches
from shopsync.writer.changes import WriteResult
from shopsync.writer.counts import links_to_recount
from shopsync.writer.erasing import delete_unpublished
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.global_attributes import users_of_edited_attributes
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.lookups import LookupRows
from shopsync.writer.media.sql_library import SqlLibrary
from shopsync.writer.option_slugs import follow_new_slugs
from shopsync.writer.planner import BATCH_SIZE, Draft, Item, Planner, RedoBatchError, StoreEntry
from shopsync.writer.posts import SitePost
from shopsync.writer.sales import changes_sale, sale_follow_ups, schedule_sales
from shopsync.writer.saving import create_posts, save_posts
from shopsync.writer.sink import NoteErasure
from shopsync.writer.sql import ConflictError
from shopsync.writer.target import Target
from shopsync.writer.ties import changes_only_its_tie
from shopsync.writer.uniqueness import assign_slugs
from shopsync.writer.writer import Writer

# A transaction locks the rows of at most this many products or other posts, unless it leaves their stock alone.
_LOCKED_AT_ONCE = 500
_CONFLICTS_BEFORE_HALVING = 3
_PATIENCE_SECONDS = 3


class SqlSink:
    """Writes changes to a site's database. It is a `Sink`. Each batch is worked out and written in one transaction."""

    turns_sales = True

    def __init__(self, target: Target, signer: Store | None = None) -> None:
        """With `signer`, writes to products are marked in the binary log as those of that store's installation."""
        self.target = target
        self._signer = signer
        self._batch_size = BATCH_SIZE
        self._gtins = KnownGtins()

    async def prepare(self, lease: Lease, **needs: object) -> None:
        """Does nothing, since the site's own tables are always up to date."""

    def open_library(self, store: Store, writer: Writer) -> SqlLibrary:
        return SqlLibrary(store, writer)

    async def warnings(self) -> list[str]:
        return []

    def is_same_value(self, name: str, stored: object, written: object) -> bool:
        """Compares exactly, except that a missing value equals an empty one, as WooCommerce deletes empty rows."""
        return str("" if stored is None else stored) == str("" if written is None else written)

    async def write(self, planner: Planner[Item], items: Sequence[Item]) -> list[WriteResult]:
        return await planner.in_batches(items, partial(self._write_batch, planner), lambda: self._batch_size)

    async def erase(self, post_ids: Collection[int], lease: Lease, note: NoteErasure) -> set[int]:
        async with self.target.transaction() as sql:
            if erased := await delete_unpublished(sql, post_ids):
                await note(erased)
                await self.target.source_key_index.forget(sql)
        return erased

    async def _write_batch(self, planner: Planner[Item], items: list[Item]) -> list[WriteResult]:
        """Writes one batch, trying again after a conflict, and returns each item's result.

        Several items get a few tries before the planner halves them. A single item is tried for a few seconds.
        """
        deadline, conflicts = time.monotonic() + _PATIENCE_SECONDS, 0
        while True:
            # A product that sells faster than it can be read and written is locked before it is read.
            locks_stock = conflicts > 0 and len(items) <= _LOCKED_AT_ONCE
            try:
                async with planner.draft(items, self._gtins, is_dry=planner.is_dry, locks_stock=locks_stock) as draft:
                    return await self._save(planner, draft)
            except ConflictError:
                conflicts += 1
                if conflicts >= _CONFLICTS_BEFORE_HALVING if len(items) > 1 else time.monotonic() > deadline:
                    raise
                await asyncio.sleep(random.uniform(0.001, 0.01))

    async def _save(self, planner: Planner[Item], draft: Draft) -> list[WriteResult]:
        """Writes a batch that was worked out in memory, has its undo journal committed, and returns its results."""
        batch = draft.batch
        await assign_slugs(batch)
        changed = [post for post in batch.all_posts if post.differs]
        await create_posts(batch, self.target.settings.author_id)
        await (lookups := LookupRows(batch)).compare(changed)
        with_stock = [post for post in (*changed, *lookups.wrong) if post.footprint.has(STOCK)]
        locked = {post.head for post in with_stock if not post.head.is_new}
        self._limit_locks(len(draft.targets), 0 if planner.is_dry else len(locked))
        term_revisions = draft.term_revisions()

        # From here to the commit, a shopper's checkout may have to wait for our locks.
        await save_posts(batch, changed, self.target.lull, lookups.wrong)
        await batch.terms.save()
        rewritten = await follow_new_slugs(batch)
        relinked = await batch.translations.link_posts()
        await batch.translations.save()
        touched = lookups.wrong.union(filterfalse(changes_only_its_tie, changed), relinked)
        touched |= users_of_edited_attributes(batch)

        def sum_up() -> tuple[StoreEntry, list[WriteResult]]:
            revisions = draft.revisions(changed)
            entry = planner.entry_for(draft, [*term_revisions, *revisions.values()], changed, touched)
            return entry, draft.results(touched, revisions, relinked)

        await lookups.lock()
        # The lookup table has many indexes, so the server takes about as long over it as we do over this.
        entry, results = await while_waiting(lookups.save(), sum_up)
        if touched or term_revisions or batch.translations.stale_terms:
            follow_ups = [] if planner.is_dry else await self._prepare_follow_ups(batch, touched, rewritten)
            await planner.record(entry, follow_ups)
        keys = batch.source_meta_keys | batch.variation_source_meta_keys
        await batch.source_key_index.announce(batch.sql, changed, keys)
        if self._signer and not planner.is_dry and any(post.is_merchandise for post in touched):
            await batch.source_key_index.sign(batch.sql, await installation_id(self._signer))
        return results

    def _limit_locks(self, items: int, locked: int) -> None:
        """Sizes the next batch by how many posts this batch locks. Raises if this batch must be split and redone."""
        if items >= _LOCKED_AT_ONCE:
            self._batch_size = BATCH_SIZE if locked * BATCH_SIZE <= items * _LOCKED_AT_ONCE else _LOCKED_AT_ONCE
        if locked > _LOCKED_AT_ONCE and items > _LOCKED_AT_ONCE:
            raise RedoBatchError({})

    async def _prepare_follow_ups(self, batch: Batch, touched: set[SitePost], rewritten: set[int]) -> list[FollowUp]:
        """Schedules sales and drops caches on the site, and returns the follow-ups that the write leaves.

        `rewritten` has the IDs of the posts whose rows were changed without loading them.
        """
        terms, new_sales = batch.terms.changed, list(filter(changes_sale, touched))
        await schedule_sales(batch, new_sales)
        follow_ups = sale_follow_ups(batch, new_sales)
        if links := links_to_recount(touched, terms) | await batch.terms.former_parents():
            follow_ups.append(FollowUp(FollowUpKind.RECOUNT, links))
        stale = await drop_caches(batch, touched, terms)
        stale.posts |= rewritten
        if self.target.plugin:
            follow_ups += (FollowUp(FollowUpKind.PURGE, piece) for piece in stale.pieces())
        return follow_ups
