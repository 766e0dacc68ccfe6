"""Applies changes to a site in short transactions, and gives way whenever the site itself wants the same rows."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import RejectedValueError, UnavailableError, UnreadableError
from shopsync.core.logs import log_failure
from shopsync.core.tasks import in_background
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Limits, site_limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.settings import guards
from shopsync.settings.sections import Sync
from shopsync.store.store import Store
from shopsync.writer import journal
from shopsync.writer.applying import apply_changes
from shopsync.writer.batch import Batch
from shopsync.writer.caches import drop_caches
from shopsync.writer.changes import Fate, PostChange, WriteResult
from shopsync.writer.counts import links_to_recount
from shopsync.writer.follow_ups import FollowUp, FollowUpKind, FollowUpQueue
from shopsync.writer.gating import Gating, Screened, screen, sizes_of
from shopsync.writer.global_attributes import users_of_edited_attributes
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.lookups import LookupRows
from shopsync.writer.option_slugs import follow_new_slugs
from shopsync.writer.posts import SitePost
from shopsync.writer.rules import apply_rules
from shopsync.writer.sales import schedule_sales
from shopsync.writer.saving import create_posts, save_posts
from shopsync.writer.sql import ConflictError
from shopsync.writer.target import Target
from shopsync.writer.ties import changes_only_its_tie, tie_loose_posts
from shopsync.writer.uniqueness import assign_slugs, check_identifiers

Item = TypeVar("Item")
# A plan changes a batch's posts in memory, and returns the post that each item meant.
Plan = Callable[[Batch, Sequence[Item]], Awaitable[list[SitePost | None]]]
# A guard runs in the store while the site is locked, just before the commit. It raises to call the write off.
Guard = Callable[[AsyncConnection], Awaitable[None]]

# A transaction takes at most BATCH_SIZE items, and locks the rows of at most _LOCKED_AT_ONCE products or other posts.
BATCH_SIZE = 1000
_LOCKED_AT_ONCE = 500
_CONFLICTS_BEFORE_HALVING = 3
_PATIENCE_SECONDS = 3
_BUSY_IN_A_ROW = 3
_JUDGEMENTS = 3
_SENDING_SECONDS = 0.001
# One post's values can raise these errors. A site's meta may hold anything where a number or a date belongs.
_ITEM_FAULTS = (RejectedValueError, UnreadableError, ArithmeticError, ValueError)


class _LeftOutError(Exception):
    """The batch must be tried again without some of its items. `results` has theirs, by position in the batch."""

    def __init__(self, results: dict[int, WriteResult]) -> None:
        self.results = results


class _TooManyLocksError(Exception):
    """The batch would lock too many products, and must be tried again in smaller pieces."""


@dataclass
class WriteTask(Generic[Item]):
    """What all the batches of one call of the writer share."""

    plan: Plan[Item]
    lease: Lease
    is_dry: bool
    guard: Guard | None
    gating: Gating[Item]


class Writer:
    """Writes changes to one site in batches, each of them screened by the gate and noted in the journal."""

    def __init__(self, store: Store, name: str, target: Target, *, is_the_source: bool = False) -> None:
        self.name = name
        self._is_the_source = is_the_source
        self.target = target
        self.follow_ups = FollowUpQueue(store, target.address)
        # This is set while the database runs a batch's longest statement: see `meanwhile`.
        self._lull = asyncio.Event()
        self._store = store
        self._batch_size = BATCH_SIZE
        self._gtins = KnownGtins()
        # This gate is for callers that bring none of their own.
        self.gate = self.gate_for(f"site:{name}", name, site_limits(guards.Guard(), Sync().removal_cap_percent))

    def gate_for(self, name: str, label: str, limits: Limits) -> Gate:
        """Returns a gate, with its own name and limits, for one job that writes to this site."""
        return Gate(self._store, name, label, limits, target=self.target.address)

    async def prepare_target(self, lease: Lease, *, with_products: bool) -> None:
        """Prepares the target for a run that is about to read it directly. Only the REST writer has anything to do."""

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

        With `gating`, suspect items come back waiting. The caller has them judged, and then brings them again. Without
        it, the items of this one call are judged here, and those that are held come back waiting.
        """
        task = WriteTask(plan, lease, lease.is_dry, guard, gating or Gating(Screening(self.gate, lease)))
        results, screening = await self._in_batches(task, items), task.gating.screening
        if gating or not screening.is_touched:
            return results
        # A product may have changed by the second try, and show a harm that has yet to be judged.
        for _ in range(_JUDGEMENTS):
            held = await screening.judge(sizes_of(screening, await self.count_products()))
            passed = [at for at, one in enumerate(results) if one.fate is Fate.WAITING and not one.harms & held]
            if not passed:
                break
            for position, result in zip(
                passed, await self._in_batches(task, [items[at] for at in passed]), strict=True
            ):
                results[position] = result
        await screening.close()
        return results

    async def propose(
        self, plan: Plan[Item], items: Sequence[Item], lease: Lease, gating: Gating[Item]
    ) -> list[WriteResult]:
        """Shows the items to the gate, and writes nothing."""
        return await self._in_batches(WriteTask(plan, lease, True, None, gating), items)

    async def count_products(self) -> int:
        """Counts the site's published products and variations."""
        published = "post_type IN ('product', 'product_variation') AND post_status = 'publish'"
        async with self.target.reading() as sql:
            return int((await sql.rows(f"SELECT COUNT(*) FROM {{posts}} WHERE {published}"))[0][0])

    async def meanwhile(self, writing: Coroutine[Any, Any, None], other: Callable[[], Awaitable[Item]]) -> Item:
        """Runs `writing` and `other`, and returns the result of `other` when both are done.

        `other` starts while the database is busy with the write's longest statement, or else after the write.
        """
        async with in_background(writing) as (written,), in_background(self._lull.wait()) as (lull,):
            await asyncio.wait((written, lull), return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait((written,), timeout=_SENDING_SECONDS)
            result = await other()
            await written
            return result

    async def _in_batches(self, task: WriteTask[Item], items: Sequence[Item]) -> list[WriteResult]:
        """Takes the items through in batches. A batch that fails is halved until the item at fault stands alone."""
        results: dict[int, WriteResult] = {}
        waiting = deque([list(range(len(items)))] if items else [])
        busy_in_a_row = 0
        while waiting:
            positions = waiting.popleft()
            if len(positions) > self._batch_size:
                positions, rest = positions[: self._batch_size], positions[self._batch_size :]
                waiting.appendleft(rest)
            try:
                results |= zip(
                    positions, await self._persist(task, [items[position] for position in positions]), strict=True
                )
                busy_in_a_row = 0
            except _TooManyLocksError:
                waiting.appendleft(positions)
            except _LeftOutError as left_out:
                results |= {positions[at]: result for at, result in left_out.results.items()}
                if rest := [position for position in positions if position not in results]:
                    waiting.appendleft(rest)
            except (*_ITEM_FAULTS, ConflictError) as error:
                if len(positions) > 1:
                    waiting.extendleft((positions[len(positions) // 2 :], positions[: len(positions) // 2]))
                elif not isinstance(error, ConflictError):
                    results[positions[0]] = WriteResult(Fate.REFUSED, reason=_reason_for(error))
                elif (busy_in_a_row := busy_in_a_row + 1) < _BUSY_IN_A_ROW:
                    results[positions[0]] = WriteResult(Fate.BUSY, reason="something else keeps its rows locked")
                else:
                    raise UnavailableError(f"something else keeps the tables of {self.target.what} locked") from None
        return [results[position] for position in range(len(items))]

    async def _persist(self, task: WriteTask[Item], items: list[Item]) -> list[WriteResult]:
        """Writes one batch in a transaction, and tries again after a conflict.

        Several items get a few tries before the caller halves them. A single item is tried for a few seconds.
        """
        schema = await self.target.check()
        deadline, conflicts = time.monotonic() + _PATIENCE_SECONDS, 0
        while True:
            try:
                async with self.target.transaction(is_dry=task.is_dry) as sql:
                    # A product that sells faster than it can be read and written is locked before it is read.
                    locks_stock = conflicts > 0 and schema.never_waits and len(items) <= _LOCKED_AT_ONCE
                    batch = await Batch.begin(sql, schema, self.target.source_key_index, locks_stock=locks_stock)
                    with closing(batch):
                        return await self._attempt(task, batch, items)
            except ConflictError:
                conflicts += 1
                if conflicts >= _CONFLICTS_BEFORE_HALVING if len(items) > 1 else time.monotonic() > deadline:
                    raise
                await asyncio.sleep(random.uniform(0.001, 0.01))

    async def _work_out(self, task: WriteTask[Item], batch: Batch, items: list[Item]) -> list[SitePost | None]:
        """Applies the plan and WooCommerce's rules in memory, and returns each item's post.

        Raises if any is refused.
        """
        targets = await task.plan(batch, items)
        await apply_rules(batch)
        tie_loose_posts(batch.all_posts)
        await check_identifiers(batch, self._gtins)
        if batch.refusals:
            refused = {at: batch.refusals.get(post.head) for at, post in enumerate(targets) if post}
            raise _LeftOutError(
                {at: WriteResult(Fate.REFUSED, reason=reason) for at, reason in refused.items() if reason}
            )
        return targets

    async def _screen(
        self, task: WriteTask[Item], batch: Batch, items: list[Item], targets: list[SitePost | None]
    ) -> Screened:
        """Shows the batch to the gate. Raises if the batch must be redone without the items that wait."""
        screened = await screen(batch, task.gating, items, targets)
        if screened.waiting and screened.may_leave_traces and not task.is_dry:
            raise _LeftOutError(screened.waiting)
        return screened

    async def _attempt(self, task: WriteTask[Item], batch: Batch, items: list[Item]) -> list[WriteResult]:
        """Makes one try at a batch, inside its transaction: works it out, screens it, and writes it and its journal."""
        targets = await self._work_out(task, batch, items)
        screened = await self._screen(task, batch, items, targets)
        await assign_slugs(batch)

        changed, terms = [post for post in batch.all_posts if post.differs], batch.terms.changed
        await create_posts(batch, self.target.settings.author_id)
        await (lookups := LookupRows(batch)).compare(changed)
        locked = 0 if task.is_dry else len({post.head for post in (*changed, *lookups.wrong) if not post.head.is_new})
        if len(items) >= _LOCKED_AT_ONCE:  # The next batch is likely to lock as much as this one.
            self._batch_size = BATCH_SIZE if locked * BATCH_SIZE <= len(items) * _LOCKED_AT_ONCE else _LOCKED_AT_ONCE
        if locked > _LOCKED_AT_ONCE and len(items) > _LOCKED_AT_ONCE:
            raise _TooManyLocksError
        revisions = {
            post: journal.revision_of_post(post, batch.source_meta_keys, details_new=batch.details_new_posts)
            for post in changed
        }
        noted = [*map(journal.revision_of_term, terms), *revisions.values()]

        # From here to the commit, a shopper's checkout may have to wait for our locks.
        await save_posts(batch, changed, self._lull, lookups.wrong)
        await batch.terms.save()
        rewritten = await follow_new_slugs(batch)
        relinked = await batch.translations.link_posts()
        await batch.translations.save()
        await lookups.save()
        touched = lookups.wrong.union(filterfalse(changes_only_its_tie, changed), relinked)
        touched |= users_of_edited_attributes(batch)
        if touched or terms or batch.translations.stale_terms:
            follow_ups = [] if task.is_dry else await self._prepare_follow_ups(batch, touched, rewritten)
            await self._commit_to_store(task, noted, follow_ups, screened, changed)
        await batch.source_key_index.announce(
            batch.sql, changed, batch.source_meta_keys | batch.variation_source_meta_keys
        )

        return screened.with_waiting(results_of(targets, touched, revisions, relinked))

    async def _prepare_follow_ups(self, batch: Batch, touched: set[SitePost], rewritten: set[int]) -> list[FollowUp]:
        """Schedules sales and drops caches on the site, and returns the follow-ups that the write leaves.

        `rewritten` has the IDs of the posts whose rows were changed without loading them.
        """
        terms = batch.terms.changed
        follow_ups = [
            FollowUp(FollowUpKind.SALE, ids, moment) for moment, ids in (await schedule_sales(batch, touched)).items()
        ]
        if links := links_to_recount(touched, terms) | await batch.terms.former_parents():
            follow_ups.append(FollowUp(FollowUpKind.RECOUNT, links))
        if self._is_the_source and (products := {post.head.id for post in touched if post.is_merchandise}):
            follow_ups.append(FollowUp(FollowUpKind.ANNOUNCE, products))
        stale = await drop_caches(batch, touched, terms)
        stale.posts |= rewritten
        return (
            [*follow_ups, *(FollowUp(FollowUpKind.PURGE, piece) for piece in stale.pieces())]
            if self.target.plugin
            else follow_ups
        )

    async def _commit_to_store(
        self,
        task: WriteTask[Item],
        revisions: list[journal.Revision],
        follow_ups: list[FollowUp],
        screened: Screened,
        posts: Collection[SitePost],
    ) -> None:
        """Checks the lease, and commits the batch's journal, gate notes and follow-ups to the store.

        This is the fence: the lease is checked while the site is locked, so no later holder can have written there.
        """
        if task.is_dry and not task.lease.is_dry:
            return  # The batch was only proposed, and the gate keeps the differences of what waits.
        async with self._store.write() as connection:
            await task.lease.check(connection)
            if task.guard:
                await task.guard(connection)
            if revisions:
                where = self.name, self.target.address
                await journal.note(connection, task.lease.run_id, *where, revisions, is_written=not task.is_dry)
            if not task.is_dry:
                await screened.note_written(connection, posts)
            await self.follow_ups.add(connection, follow_ups)
        if task.is_dry:
            task.lease.progress.add_differences(
                difference for revision in revisions for difference in revision.differences()
            )


def _reason_for(error: Exception) -> str:
    """Returns the reason to report for an item that raised. An unexpected error is logged too."""
    if isinstance(error, RejectedValueError | UnreadableError):
        return str(error)
    log_failure("record.crashed", error)
    return "one of its stored numbers or dates is not valid"


def results_of(
    targets: list[SitePost | None],
    touched: set[SitePost],
    revisions: dict[SitePost, journal.Revision],
    relinked: set[SitePost],
) -> list[WriteResult]:
    """Returns the result for each item's post. A change to a product or any of its variations counts for them all."""
    heads = {post.head for post in touched}
    edited = (post for post, revision in revisions.items() if not all(one.is_bookkeeping for one in revision.edits))
    overwritten = {post.head for post in edited} | relinked
    return [_result(post, heads, overwritten) for post in targets]


def _result(post: SitePost | None, touched: set[SitePost], overwritten: set[SitePost]) -> WriteResult:
    if not post:
        return WriteResult(Fate.ABSENT)
    fate = Fate.CREATED if post.is_new else Fate.CHANGED if post.head in touched else Fate.UNCHANGED
    return WriteResult(fate, post.id, overwrites=post.head in overwritten)
