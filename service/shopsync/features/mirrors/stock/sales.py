"""Turns a mirror's orders into sales in the store, which the job `booking` takes off the shop's stock.

A notice or the poll only names orders. The job `sales:NAME` reads them, so no older read can overwrite a newer one. A
line has sold what WooCommerce says it has taken off the stock, whatever the order's status.
"""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.stock.origins import Origin, Origins
from shopsync.features.mirrors.stock.sharing import SharingRecord, Start
from shopsync.framework.parts import Parts
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.lease import Lease
from shopsync.settings.sites import MirrorSettings
from shopsync.stock.book import WebOrder
from shopsync.stock.changed_orders import ChangedOrders, KeyedOrder, OrdersInDatabase
from shopsync.stock.sales import BOOKING, Sale, Sales
from shopsync.store.saved_state import SavedState
from shopsync.writer.target import Target

# These are the default times between two polls, by SQL and through REST.
_POLL_SECONDS, _REST_POLL_SECONDS = 0.5, 15
# A poll takes at most this share of the time, however slow the mirror is.
_POLLING_SHARE = 0.2
# WooCommerce dates an order before it moves the stock and notes that on the lines, so recent orders are read again.
_OVERLAP_SECONDS = 60
_WHOLE_READ_SECONDS = 20 * 3600
_QUIET_OUTAGE_SECONDS = 60
_RETRY_SECONDS = 5
_DELETION_SECONDS = 1
_ORDERS_A_STEP = 1000
_UNPLACED = ("checkout-draft", "auto-draft")


class _Reading(Struct, frozen=True):
    """How far a mirror's orders have been read."""

    # This is the latest change of an order that has been seen, by the mirror's clock.
    last_change: float = 0
    read_whole_at: float = 0
    # This says why they can't be read, and since when.
    fault: str = ""
    failed_at: float = 0


def open_orders(mirror: MirrorSettings, target: Target) -> ChangedOrders:
    if mirror.database_url:
        return OrdersInDatabase(target.reading, target.what)
    from shopsync.stock.rest import OrdersThroughRest  # slow to import
    from shopsync.writer.rest.shadow import Shadow

    assert isinstance(target, Shadow)
    return OrdersThroughRest(target.api)


def _was_own_stock(order: WebOrder, origin: Origin, start: Start) -> bool:
    """Whether an order was placed while its post had a stock of its own, so that it took none of the shop's units.

    An adopted post has such orders. They name no post of the shop until it is adopted, and are read again after that.
    """
    if not origin.noted:
        return start.follows(order)
    # Times are in whole seconds, so only the start can place an order of the very second in which the sharing began.
    return order.created_at < origin.noted.own_until or bool(origin.noted.own_until and start.follows(order))


class MirrorSales:
    """Reads one mirror's orders: the first time, in its job `sales:NAME`, and by its poll."""

    def __init__(self, parts: Parts, name: str, target: Target, collection: MirroredCollection) -> None:
        mirror = parts.settings.mirrors[name]
        self.job_name = f"sales:{name}"
        self.record = SharingRecord(parts.store, name, mirror, target)
        self.poll_seconds = mirror.sales_poll_seconds or (_POLL_SECONDS if mirror.database_url else _REST_POLL_SECONDS)
        self._parts, self._name = parts, name
        self._orders, self._origins = open_orders(mirror, target), Origins(target, collection)
        self._sales = Sales(parts.store)
        # A task's item is the mirror's ID of an order to read.
        self._queue = WorkQueue(parts.store, f"orders:{name}")
        self._reading = SavedState(parts.store, f"orders:{name}:{target.address}", _Reading())
        self._polled: dict[int, KeyedOrder] = {}
        self._next_poll, self._last_news = 0.0, time.monotonic()

    async def start(self, lease: Lease) -> None:
        """Begins the sharing, unless the store knows that it has begun. Orders that exist by then are not booked.

        If only the site knows, the store was lost, and the shop's ledgers will say what is booked.
        """
        if start := await self.record.in_store():
            if not lease.trigger.is_partial:  # The site may have been restored from a backup.
                await self.record.save(start)
            return
        if lease.trigger.is_partial and (await self._reading.load()).fault:
            return
        start, origins, counted_at = await self.record.on_site(), await self._origins.with_sales(), time.time()
        try:
            orders = [one async for page in self._orders.since(0) for one in page]
        except UnavailableError as error:
            await self._note_fault(error)
            return
        is_new, start = (
            not start,
            start or Start.after(one.order for one in orders if one.order.created_at <= counted_at),
        )
        earlier = list(self._earlier_sales(origins, start, is_new=is_new))
        await self._save([*await self._sales_in(orders, start), *earlier], lease)
        await self._sales.stock_checks(self._name).put(Work(item=sale.product_id) for sale in earlier)
        await self._note_read([one.order for one in orders], is_whole=True)
        await self.record.save(start)

    def _earlier_sales(self, origins: list[Origin], start: Start, *, is_new: bool) -> Iterator[Sale]:
        """Yields what each post had sold before the start. Only a person knows whether the shop's stock includes it."""
        for one in origins:
            if not one.noted or one.stock is None:
                continue
            if (units := one.noted.unsold - one.stock if is_new else one.noted.earlier) > 0:
                line, placed_at = f"earlier:{start.id}:{one.post_id}", max(time.time(), start.last_order_time + 1)
                sale = Sale(self._name, line, "", one.product_id, one.post_id, units, placed_at, clues=one.clues)
                yield replace(sale, booked=None, needs_decision=True)

    async def request(self, order_ids: Collection[int]) -> None:
        if order_ids:
            await self._queue.put(Work(item=order_id) for order_id in sorted(order_ids))
            self._parts.wake(self.job_name)

    async def has_work(self) -> bool:
        return await self._queue.has_due()

    async def is_up_to_date(self) -> bool:
        """Whether the orders can be read, and none is known to wait for that."""
        return not ((await self._reading.load()).fault or await self._queue.count())

    async def fault(self) -> str:
        """Returns why the orders can't be read, or "" if they can or it has lasted only a moment."""
        reading = await self._reading.load()
        is_recent = time.time() < reading.failed_at + _QUIET_OUTAGE_SECONDS
        return "" if is_recent and await self.record.in_store() else reading.fault

    async def poll(self) -> bool:
        """Requests the orders that have changed since the last poll, if one is due. Every worker does this."""
        if (began := time.monotonic()) < self._next_poll:
            return False
        if await self.record.in_store():
            last_change = (await self._reading.load()).last_change
            is_settled = self._next_poll > self._last_news + _OVERLAP_SECONDS + self.poll_seconds
            since = last_change + 1 if is_settled else last_change - _OVERLAP_SECONDS
            try:
                found = {one.order.id: one async for page in self._orders.since(since) for one in page}
            except UnavailableError as error:
                self._last_news = began
                await self._note_fault(error)
            else:
                if news := [order_id for order_id, one in found.items() if one != self._polled.get(order_id)]:
                    await self.request(news)
                    self._last_news = began
                self._polled = found
                await self._note_read([one.order for one in found.values()])
        self._next_poll = began + max(self.poll_seconds, (time.monotonic() - began) / _POLLING_SHARE)
        return False

    async def step(self, lease: Lease) -> bool:
        """Reads some requested orders. Unless a change has started the run, it first reads all that have changed."""
        due = await self._queue.due(limit=_ORDERS_A_STEP)
        try:
            if await self.record.in_store():
                if not (lease.trigger.is_partial or lease.checkpoint):
                    await self._catch_up(lease)
                    await lease.save("caught up")
                if due:
                    await self._read({task.item for task in due}, lease)
        except UnavailableError as error:
            # A failed run would be retried ever more rarely, while the mirror goes on selling.
            await self._note_fault(error)
            await self._queue.release(due, _RETRY_SECONDS)
            if lease.trigger.is_attended:
                raise
            return False
        await self._queue.finish(due)
        if due:
            lease.progress.advance("orders", len(due))
            await lease.save(lease.checkpoint)
        return len(due) == _ORDERS_A_STEP

    async def _catch_up(self, lease: Lease) -> None:
        """Reads the orders that have changed, or once a day all of them: not every edit moves an order's date."""
        reading, orders = await self._reading.load(), []
        is_whole = time.time() > reading.read_whole_at + _WHOLE_READ_SECONDS
        async for page in self._orders.since(0 if is_whole else reading.last_change - _OVERLAP_SECONDS):
            await self._record(page, lease)
            orders += [max((one.order for one in page), key=lambda order: order.modified_at)] if page else []
        await self._note_read(orders, is_whole=is_whole)

    async def _read(self, order_ids: Collection[int], lease: Lease, *, is_second_look: bool = False) -> None:
        async for page in self._orders.with_ids(order_ids):
            await self._record(page, lease, is_second_look=is_second_look)

    async def _record(self, orders: list[KeyedOrder], lease: Lease, *, is_second_look: bool = False) -> None:
        """Saves the orders' lines. One that staff have taken out of an order has given its units back.

        An order that is being deleted loses its lines too, and gives nothing back. So that takes a second look.
        """
        known = await self._sales.of_orders(self._name, [str(one.order.id) for one in orders])
        sales = await self._sales_in(orders, None, known)
        present = {sale.line for sale in sales}
        read = {self._prefix(one) for one in orders if one.order.status != "trash"}
        removed = [
            one for one in known if one.units and one.line not in present and one.line.rpartition(":")[0] in read
        ]
        await self._save([*sales, *(replace(sale, units=0) for sale in removed if is_second_look)], lease)
        if removed and not is_second_look:
            await asyncio.sleep(_DELETION_SECONDS)
            await self._read({int(sale.order_id) for sale in removed}, lease, is_second_look=True)

    def _prefix(self, one: KeyedOrder) -> str:
        """Returns what the names of an order's lines begin with."""
        return f"{one.order.id}:{one.key or f'{self._name}@{one.order.created_at:.0f}'}"

    async def _sales_in(self, orders: list[KeyedOrder], start: Start | None, known: Sequence[Sale] = ()) -> list[Sale]:
        """Returns a sale for each line of a mirrored product. `start` is given if the store knows none of them."""
        by_line, sales = {sale.line: sale for sale in known}, []
        placed = [one for one in orders if one.order.status not in _UNPLACED]
        lines = {f"{self._prefix(one)}:{line.id}": (one.order, line) for one in placed for line in one.order.lines}
        new = (line for name, (_, line) in lines.items() if name not in by_line)
        origins = await self._origins.of({line.variation_id or line.product_id for line in new} - {0})
        began = start or await self.record.in_store() or Start()
        for name, (order, line) in lines.items():
            units, status = max(line.reduced or 0, 0), order.status[:32]
            if name in by_line:
                sales.append(replace(by_line[name], units=units, status=status))
            elif origin := origins.get(line.variation_id or line.product_id):
                if units and _was_own_stock(order, origin, began):
                    continue
                posts = origin.product_id, origin.post_id
                sale = Sale(self._name, name, str(order.id), *posts, units, order.created_at, status, origin.clues)
                if start:
                    was_by_hand = origin.noted and order.created_at <= origin.noted.by_hand_until
                    sale.base, sale.booked = units if start.follows(order) or was_by_hand else 0, None
                elif origin.noted:
                    sale.shop_stock = origin.noted.figure
                sales.append(sale)
        return sales

    async def _save(self, sales: list[Sale], lease: Lease) -> None:
        async with lease.fenced() as connection:
            product_ids = await self._sales.record(connection, sales)
        if product_ids:
            self._parts.wake(BOOKING)

    async def _note_read(self, orders: list[WebOrder], *, is_whole: bool = False) -> None:
        reading, now = await self._reading.load(), time.time()
        last_change = min(max([reading.last_change, *(order.modified_at for order in orders)]), now)
        if (new := _Reading(last_change, now if is_whole else reading.read_whole_at)) != reading:
            await self._reading.move(reading, new)

    async def _note_fault(self, error: UnavailableError) -> None:
        reading = await self._reading.load()
        if reading.fault != str(error):
            await self._reading.move(
                reading, replace(reading, fault=str(error), failed_at=reading.failed_at or time.time())
            )
