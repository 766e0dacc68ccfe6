"""The planner, which does the part of a write that is the same whether the site is written by SQL or through REST.

It loads a batch of posts, and applies to them in memory a plan (the job's function that edits posts) and WooCommerce's
rules. It shows the result to the gate, which makes harmful bulk changes wait, and notes the difference in the journal,
for undo. A sink then writes the difference to the site.

An item is one unit of the job's input. The journal is in the store, shopsync's own database, as are follow-ups: the
work that a write leaves for later.
"""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import RejectedValueError, UnavailableError, UnreadableError
from shopsync.core.logs import log_failure
from shopsync.runs.gate.leaps import Leap
from shopsync.runs.gate.prices import HistoryRow, save_history
from shopsync.runs.lease import Lease
from shopsync.store.store import Store
from shopsync.writer import journal
from shopsync.writer.announcements import announcements
from shopsync.writer.batch import Batch
from shopsync.writer.changes import Fate, WriteResult
from shopsync.writer.follow_ups import FollowUp, FollowUpQueue
from shopsync.writer.gating import Gating, Screened, screen
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.journal import Revision
from shopsync.writer.posts import SitePost
from shopsync.writer.rules import apply_rules
from shopsync.writer.sql import ConflictError
from shopsync.writer.target import Target
from shopsync.writer.ties import tie_loose_posts
from shopsync.writer.uniqueness import check_identifiers

Item = TypeVar("Item")
# A plan changes a batch's posts in memory, and returns the post that each item meant.
Plan = Callable[[Batch, Sequence[Item]], Awaitable[list[SitePost | None]]]
# A guard runs in the store while the site is locked, just before the commit. It raises to call the write off.
Guard = Callable[[AsyncConnection], Awaitable[None]]

# A batch has at most this many items.
BATCH_SIZE = 1000
_BUSY_IN_A_ROW = 3
# One post's values can raise these errors. A site's meta may hold anything where a number or a date belongs.
_ITEM_FAULTS = (RejectedValueError, UnreadableError, ArithmeticError, ValueError)


class RedoBatchError(Exception):
    """Asks for the batch to be retried without some items. `settled` has their results, by position in the batch."""

    def __init__(self, settled: dict[int, WriteResult]) -> None:
        self.settled = settled


@dataclass
class Draft:
    """One batch that has been worked out in memory and shown to the gate. The items that must wait are reverted."""

    batch: Batch
    # This has the post that each item meant.
    targets: list[SitePost | None]
    screened: Screened
    is_dry: bool

    def revisions(self, posts: Iterable[SitePost]) -> dict[SitePost, Revision]:
        """Returns what differs about each of these posts, in the journal's form."""
        keys, details_new = self.batch.source_meta_keys, self.is_dry and self.batch.details_new_posts
        return {post: journal.revision_of_post(post, keys, details_new=details_new) for post in posts}

    def term_revisions(self) -> list[Revision]:
        return [journal.revision_of_term(term) for term in self.batch.terms.changed]

    def results(
        self, touched: Iterable[SitePost], revisions: dict[SitePost, Revision], relinked: set[SitePost]
    ) -> list[WriteResult]:
        """Returns the result for each item. A product and its variations count as changed if any of them is.

        `touched` has the posts that the sink changes, and `relinked` those whose translations it changes.
        """
        heads = {post.head for post in touched}
        edited = (post for post, one in revisions.items() if not all(edit.is_bookkeeping for edit in one.edits))
        overwritten = {post.head for post in edited} | relinked

        def result(post: SitePost | None) -> WriteResult:
            if not post:
                return WriteResult(Fate.ABSENT)
            fate = Fate.CREATED if post.is_new else Fate.CHANGED if post.head in heads else Fate.UNCHANGED
            return WriteResult(fate, post.id, overwrites=post.head in overwritten)

        return [self.screened.waiting.get(at) or result(post) for at, post in enumerate(self.targets)]


class StoreEntry(NamedTuple):
    """What the store keeps of one batch: its journal, the gate's price history, and the news for the catalogue."""

    revisions: list[Revision]
    past_prices: list[HistoryRow]
    announcements: list[FollowUp]
    leaps: Sequence[Leap] = ()


@dataclass
class SiteLog:
    """Where the store records writes to one site: the site's name in the journal, and its queue of follow-ups."""

    store: Store
    name: str
    follow_ups: FollowUpQueue
    # This is set if the catalogue is read from this site, and so must be told of the products that are written.
    is_the_source: bool


@dataclass
class Planner(Generic[Item]):
    """Works out the batches of one call of the writer, as the sink asks for them."""

    target: Target
    log: SiteLog
    plan: Plan[Item]
    lease: Lease
    gating: Gating[Item]
    guard: Guard | None
    # This is set in a dry run, and for items that are only proposed to the gate.
    is_dry: bool

    async def in_batches(
        self,
        items: Sequence[Item],
        handle: Callable[[list[Item]], Awaitable[list[WriteResult]]],
        size: Callable[[], int] = lambda: BATCH_SIZE,
    ) -> list[WriteResult]:
        """Gives the items to `handle` in batches of at most `size()`, and returns the results in the items' order.

        A batch that fails is halved to isolate the item at fault.
        """
        results: dict[int, WriteResult] = {}
        waiting = deque([list(range(len(items)))] if items else [])
        busy_in_a_row = 0
        while waiting:
            positions = waiting.popleft()
            if len(positions) > size():
                positions, rest = positions[: size()], positions[size() :]
                waiting.appendleft(rest)
            try:
                results |= zip(positions, await handle([items[position] for position in positions]), strict=True)
                busy_in_a_row = 0
            except RedoBatchError as redo:
                results |= {positions[at]: result for at, result in redo.settled.items()}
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

    @asynccontextmanager
    async def draft(
        self,
        items: list[Item],
        gtins: KnownGtins,
        *,
        is_dry: bool,
        locks_stock: bool = False,
        check_loaded: Callable[[Batch], None] = lambda batch: None,
    ) -> AsyncIterator[Draft]:
        """Works one batch out in memory, inside a transaction on the site that commits when the block ends.

        Use it inside `in_batches`, which redoes the batch if an item is refused or waits. With `is_dry`, the
        transaction writes nothing. With `locks_stock`, stock is locked as it is read, if the server can fail on a lock
        without waiting. `check_loaded` may raise to stop the batch before the gate sees it.
        """
        schema = await self.target.check()
        async with self.target.transaction(is_dry=is_dry) as sql:
            batch = await Batch.begin(sql, schema, self.target.source_key_index)
            batch.is_dry = self.is_dry
            batch.posts.locks_stock = locks_stock and schema.never_waits
            with closing(batch):
                targets = await self._apply(batch, items, gtins)
                check_loaded(batch)
                screened = await screen(batch, self.gating, items, targets)
                if screened.waiting and screened.may_leave_traces and not self.is_dry:
                    raise RedoBatchError(screened.waiting)
                yield Draft(batch, targets, screened, self.is_dry)

    async def _apply(self, batch: Batch, items: list[Item], gtins: KnownGtins) -> list[SitePost | None]:
        """Applies the plan and WooCommerce's rules in memory, and returns each item's post. Raises on a refusal."""
        targets = await self.plan(batch, items)
        await apply_rules(batch)
        tie_loose_posts(batch.all_posts)
        await check_identifiers(batch, gtins)
        if batch.refusals:
            refused = {at: why for at, post in enumerate(targets) if post and (why := batch.refusals.get(post.head))}
            if not refused:  # The post is no item's own, so only halving the batch tells which item touches it.
                raise RejectedValueError(next(iter(batch.refusals.values())))
            raise RedoBatchError({at: WriteResult(Fate.REFUSED, reason=why) for at, why in refused.items()})
        return targets

    async def commit(
        self,
        draft: Draft,
        revisions: list[Revision],
        written: Collection[SitePost] = (),
        touched: Iterable[SitePost] = (),
        follow_ups: Iterable[FollowUp] = (),
    ) -> None:
        """Commits a batch's journal and follow-ups to the store. It does `entry_for` and `record` in one."""
        await self.record(self.entry_for(draft, revisions, written, touched), follow_ups)

    def entry_for(
        self, draft: Draft, revisions: list[Revision], written: Collection[SitePost], touched: Iterable[SitePost]
    ) -> StoreEntry:
        """Works out what the store must keep of a batch, and writes nothing.

        The gate is to know the prices of the `written` posts. If shopsync's catalogue is read from this site, it is to
        hear of the `touched` products.
        """
        if self.is_dry:
            return StoreEntry(revisions, [], [])
        news = []
        if self.log.is_the_source:
            news = announcements(self.lease.job, touched, edits_terms=bool(draft.batch.terms.changed))
        return StoreEntry(revisions, draft.screened.history_after(written), news, draft.screened.leaps_among(written))

    async def record(self, entry: StoreEntry, follow_ups: Iterable[FollowUp]) -> None:
        """Checks that this worker still owns the run, and commits a batch's entry and follow-ups to the store.

        On a site written by SQL, the check happens while the site is locked, so a worker that has taken the run over
        can't have written there yet.
        """
        if self.is_dry and not self.lease.is_dry:
            return  # The batch was only proposed, and the gate keeps the differences of what waits.
        log, revisions = self.log, entry.revisions
        async with log.store.write() as connection:
            await self.lease.check(connection)
            if self.guard:
                await self.guard(connection)
            if revisions:
                where = log.name, self.target.address
                await journal.note(connection, self.lease.run_id, *where, revisions, is_written=not self.is_dry)
            if not self.is_dry:
                await save_history(connection, entry.past_prices)
                await self.gating.screening.report_leaps(connection, entry.leaps)
                await log.follow_ups.add(connection, [*follow_ups, *entry.announcements])
        if self.is_dry:
            self.lease.progress.add_differences(one for revision in revisions for one in revision.differences())


def _reason_for(error: Exception) -> str:
    """Returns the reason to report for an item that raised. An unexpected error is logged too."""
    if isinstance(error, RejectedValueError | UnreadableError):
        return str(error)
    log_failure("record.crashed", error)
    return "one of its stored numbers or dates is not valid"
