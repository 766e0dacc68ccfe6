"""The job that books sales: it takes what mirrors and marketplaces have sold off the shop's stock, exactly once.

Each post's ledger in the shop says what is booked, and the store follows it. So the job may be killed at any instant.
"""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field

import msgspec

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.sales.concerns import Decision, SalesKind, describe_sales
from shopsync.features.sales.lost_bookings import reopen_lost_sales
from shopsync.features.sales.overselling import describe_overselling, shortage
from shopsync.features.sales.overwritten import OverwrittenSales
from shopsync.features.sales.plan import Account, BookingPlan
from shopsync.framework.parts import Parts
from shopsync.runs.due_work import Work
from shopsync.runs.gate.limits import Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.stock.by_hand import HandBookings
from shopsync.stock.ledger import SalesLedger, take_from_ledgers
from shopsync.stock.posts import counted_stock, product_id_of
from shopsync.stock.sales import BOOKING, RECENT_SECONDS, Sale, Sales
from shopsync.stock.shop_stock import holder_of, ledgers_for
from shopsync.store.dialect import among
from shopsync.store.findings import SALES, Finding, Level, replace_findings
from shopsync.store.tables import due_work
from shopsync.wordpress.rest.api import RefusedError
from shopsync.wordpress.rows import PostRow
from shopsync.writer.changes import Fate
from shopsync.writer.gating import Gating
from shopsync.writer.schema import UnsafeSiteError

_PRODUCTS_A_STEP = 500
_BACKOFF = Backoff(1, 120)
# After a booking has left few units, the shop's own checkout may still take more than there are. These looks find that:
# the first comes after 5 seconds, and the last after an unpaid order's hour.
_WATCH, _LOOKS, _FEW_UNITS = Backoff(5, 3600, growth=4), 6, 10
_OVERSOLD_SECONDS = 300
_NO_WAY_TO_THE_SHOP = "this hub follows another, and can't write to the shop"
# These are the database server's codes for a lack of privileges, and for a server that only reads.
_DENIED = re.compile(r"\((1044|1045|1142|1143|1290|1792|1836), ")
_SAVED_FIELDS = ("base", "booked", "needs_decision", "shop_stock", "shop_stock_at")


@dataclass
class _Round:
    """One look at some products, and what has come of it so far."""

    product_ids: Collection[int]
    # These were taken from the queue before anything was read, so a sale that comes meanwhile has a task of its own.
    tasks: list[Work]
    # These are the unsettled sales as the store has them, and as they are now.
    stored: list[Sale] = field(default_factory=list)
    sales: list[Sale] = field(default_factory=list)
    # The shop has turned out to lack these sales' bookings.
    lost: list[Sale] = field(default_factory=list)
    posts: dict[int, PostRow] = field(default_factory=dict)
    accounts: dict[int, Account] = field(default_factory=dict)
    # By product, this says why its sales could not be booked.
    obstacles: dict[int, str] = field(default_factory=dict)
    booked: set[int] = field(default_factory=set)
    oversold: set[int] = field(default_factory=set)
    running_low: set[int] = field(default_factory=set)

    def add(self, sales: Iterable[Sale]) -> None:
        """Adds sales as the store has them, each in place of any that was read earlier for its line."""
        if added := list(sales):
            latest = {(sale.channel, sale.line): sale for sale in (*self.stored, *added)}
            self.stored = list(latest.values())
            self.sales = list(map(copy, self.stored))

    def block(self, accounts: Iterable[Account], reason: str) -> None:
        self.obstacles |= {product_id_of(account.post): reason for account in accounts}


class Booker:
    """Does the steps of the job `booking`."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._store = parts, parts.store
        self._shop = parts.shop if parts.settings.shop else None
        self._shop_stock = parts.shop_stock
        self._channels, self._mirrors = parts.settings.selling_channels, parts.settings.sharing_mirrors
        self._sales = Sales(parts.store)
        self._queue = self._sales.to_book

    async def step(self, lease: Lease) -> bool:
        """Books the sales of some products, or carries out the decision that the run starts from."""
        if lease.checkpoint:
            decision = msgspec.convert(lease.checkpoint, Decision)
            covered = filter(decision.covers, await self._sales.waiting())
            await self._look_at({sale.product_id for sale in covered}, lease, decision)
            await lease.save(None)
            return True
        due = await self._queue.due(limit=_PRODUCTS_A_STEP)
        await self._look_at({task.item for task in due}, lease, None)
        if self._shop:
            # This brings the new stock to the feed, and so to the other mirrors.
            await self._shop.upkeep.step(lease, is_busy=True)
        if len(due) == _PRODUCTS_A_STEP:
            return True
        if self._shop and lease.trigger.is_attended:
            await self._shop.upkeep.finish(lease)
        return False

    async def _look_at(self, product_ids: Collection[int], lease: Lease, decision: Decision | None) -> None:
        if not product_ids:
            return
        work = _Round(product_ids, await self._queue.find(among(due_work.c.item, product_ids)))
        work.add(sale for sale in await self._sales.waiting(product_ids) if sale.channel in self._channels)
        try:
            work.posts = await self._shop_stock.read(product_ids)
        except UnavailableError as error:
            if decision:
                raise
            work.obstacles = dict.fromkeys(product_ids, str(error))
        else:
            if self._shop:
                work.lost = await reopen_lost_sales(self._sales, work.posts, lease)
                work.add(sale for sale in work.lost if sale.channel in self._channels)
            await self._add_unnoted_bookings(work)
            await self._open_accounts(work, lease)
            if decision:
                _carry_out(decision, work.sales)
            await self._settle(work, lease)
            await self._report_overselling(work)
        await self._save(work, lease)
        # A process that is killed after this has not died at this run.
        lease.progress.advance(SALES, len(product_ids))
        await lease.save(lease.checkpoint)

    async def _add_unnoted_bookings(self, work: _Round) -> None:
        """Adds the sales that only seem settled: a killed run has booked them, and they were cancelled since."""
        entries = [pair for post in work.posts.values() for pair in SalesLedger.of(post).lines.items()]
        bookings = {(line, entry.booked) for line, entry in entries}
        known = {(sale.channel, sale.line) for sale in work.sales}
        for sale in await self._sales.of_lines(self._channels, {line for line, _ in entries}):
            is_unnoted = (sale.line, sale.booked) not in bookings and sale.booked is not None
            if is_unnoted and (sale.channel, sale.line) not in known and sale.product_id in work.product_ids:
                work.add([sale])

    async def _open_accounts(self, work: _Round, lease: Lease) -> None:
        """Sorts the sales by the posts that hold their stock, and corrects them by those posts' ledgers."""
        noted, dropped = await self._sales.last_numbers(work.posts), []
        for sale in work.sales:
            if holder := holder_of(work.posts, sale):
                ledgers = ledgers_for(work.posts, holder, sale)
                if not (sale.booked or sale.base) and noted.get(holder.id, 0) < ledgers[0].number:
                    sale.booked = None  # The store has missed bookings, as when it was restored from a backup.
                take_from_ledgers(sale, ledgers, self._channels)
                work.accounts.setdefault(holder.id, Account(holder)).sales.append(sale)
            elif self._shop:
                dropped += [copy(sale)] if sale.waiting and sale.booked is not None else []
                _take_as_booked(sale)
            else:  # A follower's catalogue also lacks what is only hidden.
                sale.booked = sale.booked or 0
                work.obstacles[sale.product_id] = _NO_WAY_TO_THE_SHOP
        if dropped:
            message = f"not booked, as the shop no longer has the product: {describe_sales(dropped)}"
            await self._tell(SalesKind.DROPPED, message, "alert", lease)

    async def _tell(self, kind: SalesKind, message: str, level: Level, lease: Lease) -> None:
        """Puts a message into the run, and for a day into the status."""
        lease.progress.notes.append(message)
        finding = Finding(kind, message, level, str(lease.run_id))
        await replace_findings(self._store, SALES, f"{kind}:{lease.run_id}", [finding])

    async def _settle(self, work: _Round, lease: Lease) -> None:
        """Books what can be booked. Wherever sales have had to wait, it first looks for a booking by hand."""
        accounts = list(work.accounts.values())
        waited = [one for one in accounts if any(sale.shop_stock_at or sale.needs_decision for sale in one.waiting)]
        await self._find_hand_bookings(work, waited, lease, is_locked_out=False, is_final=False)
        refused = await self._book(work, [account for account in accounts if account.bookable], lease)
        await self._find_hand_bookings(work, refused, lease, is_locked_out=True)
        undecided = [one for one in accounts if one not in refused and len(one.bookable) < len(one.waiting)]
        await self._find_hand_bookings(work, undecided, lease, is_locked_out=False)

    async def _book(self, work: _Round, accounts: list[Account], lease: Lease) -> list[Account]:
        """Books the sales of these accounts. Returns them if shopsync may not write to the shop at all."""
        if not (self._shop and accounts):
            work.block(accounts, _NO_WAY_TO_THE_SHOP)
            return accounts
        writer, plan = self._shop.writer, BookingPlan(self._sales, self._channels)
        # What is sold is gone, however many products that sells out.
        screening, overwritten = Screening(writer.gate_for(BOOKING, BOOKING, Limits({})), lease), None
        try:
            await self._shop.check()
            if self._shop.may_overwrite_sales:
                overwritten = OverwrittenSales(self._shop, self._shop_stock, work.posts)
                plan.after_reading = overwritten.note_orders
            results = await writer.carry_out(plan, accounts, lease, plan.note_bookings, gating=Gating(screening))
        except (UnavailableError, UnsafeSiteError) as error:
            log.warning("sale.unbooked", ids=[account.post.id for account in accounts], reason=str(error))
            work.block(accounts, str(error))
            return accounts if _is_lockout(error) else []
        for account, result in zip(accounts, results, strict=True):
            if result.fate in (Fate.CHANGED, Fate.UNCHANGED):
                log.info("sale.booked", ids=[account.post.id], sales=describe_sales(account.bookable))
                lease.progress.of(SALES).changed += len(account.bookable)
                plan.pass_outcome_to(account)
                work.booked.add(product_id_of(account.post))
                if (stock := counted_stock(account.post)) is not None and stock <= _FEW_UNITS:
                    work.running_low.add(product_id_of(account.post))
            else:
                work.block([account], result.reason or "the product has just been deleted")
        if overwritten:
            booked = [one.post for one, result in zip(accounts, results, strict=True) if result.fate is Fate.CHANGED]
            try:
                await overwritten.correct(booked, lease, Gating(screening))
            except UnavailableError as error:
                log.warning("stock.unread", ids=[post.id for post in booked], reason=str(error))
        return []

    async def _find_hand_bookings(
        self, work: _Round, accounts: list[Account], lease: Lease, *, is_locked_out: bool, is_final: bool = True
    ) -> None:
        """Takes off these accounts' sales what a person has booked.

        Unless this is the round's final look, an account that shows no booking keeps its note of the stock.
        """
        if not accounts:
            return
        by_hand, found = HandBookings(self._store, work.posts, await self._shop_stock.own_orders()), list[Sale]()
        for account in accounts:
            if units := await by_hand.find(account.post, account.waiting, is_locked_out=is_locked_out):
                found += (copy(sale) for sale, _ in units)
            if units or is_final:
                await by_hand.note(account.post, account.waiting, units)
        if found:
            message = (
                f"taken as booked by hand, since the shop's stock has moved to match: {describe_sales(found)}."
                " If it moved for another reason, such as a write-off, book these sales in the shop now"
            )
            await self._tell(SalesKind.BY_HAND, message, "alert", lease)

    async def _report_overselling(self, work: _Round) -> None:
        """Saves an alert for each product that has sold more than there was, and ends those of the others."""
        unbooked = {id_: sum(sale.waiting for sale in one.bookable) for id_, one in work.accounts.items()}
        short = {post.id: units for post in work.posts.values() if (units := shortage(post, unbooked.get(post.id, 0)))}
        were_oversold = {task.item for task in work.tasks if task.kind == SalesKind.OVERSOLD}
        product_ids = {product_id_of(work.posts[post_id]) for post_id in short}
        own_orders = await self._shop_stock.own_orders() if short else None
        for product_id in product_ids | were_oversold:
            recent = await self._sales.placed_since(time.time() - RECENT_SECONDS, product_ids=[product_id])
            findings = [
                Finding(SalesKind.OVERSOLD, message, "alert", str(post_id))
                for post_id, units in short.items()
                if product_id_of(post := work.posts[post_id]) == product_id
                and (message := describe_overselling(work.posts, post, units, recent, own_orders))
            ]
            await replace_findings(self._store, SALES, f"oversold:{product_id}", findings)
            work.oversold.update([product_id] if findings else [])

    async def _save(self, work: _Round, lease: Lease) -> None:
        """Saves the sales, replaces the round's tasks, and has the mirrors take their figures anew."""
        pairs = list(zip(work.stored, work.sales, strict=True))
        moved = {(new.channel, new.product_id) for old, new in pairs if old.waiting != new.waiting or not new.waiting}
        moved |= {(sale.channel, sale.product_id) for sale in work.lost}
        # The other mirrors would learn of a booking from the catalogue too, but later.
        moved |= {(mirror, product_id) for mirror in self._mirrors for product_id in work.booked}
        mirrors = {channel for channel, _ in moved}.intersection(self._mirrors)
        async with lease.fenced() as connection:
            await self._sales.update(connection, [new for old, new in pairs if old != new], *_SAVED_FIELDS)
            await self._queue.finish(work.tasks, connection)
            await self._queue.add(connection, _next_tasks(work))
            for mirror in sorted(mirrors):
                checks = [Work(item=product_id) for channel, product_id in sorted(moved) if channel == mirror]
                await self._sales.stock_checks(mirror).add(connection, checks)
        for mirror in mirrors:
            self._parts.wake(f"push:{mirror}")
        await self._parts.note_sold(work.booked)


def _is_lockout(error: Exception) -> bool:
    """Whether an error says that shopsync may not write to the shop. Only then do people book sales by hand.

    A busy shop's stock moves between any two reads, and that must not be taken for a booking.
    """
    if isinstance(error, RefusedError):
        return error.status in (401, 403)
    return isinstance(error, UnsafeSiteError) or bool(_DENIED.search(str(error)))


def _take_as_booked(sale: Sale) -> None:
    sale.booked, sale.base = sale.booked or 0, sale.base + sale.waiting


def _carry_out(decision: Decision, sales: Iterable[Sale]) -> None:
    for sale in sales:
        # The person knows what the shop's stock includes, so no earlier fall of it counts as a booking any more.
        sale.shop_stock, sale.shop_stock_at = None, 0
        if decision.covers(sale):
            sale.needs_decision = False
            if decision.verdict == "booked":
                _take_as_booked(sale)


def _next_tasks(work: _Round) -> Iterator[Work]:
    """Yields a task for each product that must be looked at again."""
    now, earlier = time.time(), {(task.item, task.kind): task for task in work.tasks}
    undecided = {sale.product_id for sale in work.sales if sale.waiting and sale.needs_decision}
    bookable = {sale.product_id for sale in work.sales if sale.waiting and not sale.needs_decision}
    for product_id in sorted(work.product_ids):
        reason = work.obstacles.get(product_id)
        if product_id in bookable or (reason and not work.posts and product_id not in undecided):
            last = earlier.get((product_id, SalesKind.UNBOOKED), Work())
            due_at = now + _BACKOFF.after(last.attempts + 1)
            yield Work(SalesKind.UNBOOKED, reason, due_at, product_id, last.attempts + 1)
        elif product_id in undecided:
            yield Work(SalesKind.UNDECIDED, None, now + RECENT_SECONDS, product_id)
        watch = earlier.get((product_id, SalesKind.WATCHED))
        if product_id in work.oversold or (not work.posts and (product_id, SalesKind.OVERSOLD) in earlier):
            yield Work(SalesKind.OVERSOLD, None, now + _OVERSOLD_SECONDS, product_id)
        elif product_id in work.running_low:
            yield Work(SalesKind.WATCHED, None, now + _WATCH.after(1), product_id, 1)
        elif watch and watch.due_at > now:
            yield watch
        elif watch and watch.attempts < _LOOKS:
            yield Work(SalesKind.WATCHED, None, now + _WATCH.after(watch.attempts + 1), product_id, watch.attempts + 1)
