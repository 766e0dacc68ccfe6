"""Recognises sales that a person has booked on the shop while shopsync could not, so that they are not taken twice.

A waiting sale notes the shop's stock at some moment. If the stock has since fallen by more than the shop's own orders
and shopsync's bookings explain, and the rest fits waiting sales exactly, then those are taken as booked by hand. Any
other fall, such as a write-off, books nothing.
"""

import time
from collections.abc import Sequence
from itertools import accumulate

from sqlalchemy import select

from shopsync.stock.book import OrderBook, OrderLine, WebOrder
from shopsync.stock.ledger import SalesLedger
from shopsync.stock.posts import counted_stock, order_lines_of
from shopsync.stock.sales import BOOKING, Sale, Sales
from shopsync.stock.shop_stock import DAY, OWN_ORDERS_SECONDS
from shopsync.store.store import Store
from shopsync.store.tables import journal, runs
from shopsync.wordpress.quantities import Quantity, tidy_quantity
from shopsync.wordpress.rows import PostRow
from shopsync.writer.conventions import ledger_key
from shopsync.writer.shop import NAME as SHOP

# The noted moment moves on after this long, as the shop's orders are read only so far back.
_LONGEST_SECONDS = 7 * DAY
# WooCommerce saves an order and moves its stock in separate statements, which are at most this far apart.
_CHECKOUT_SECONDS = 5

Found = list[tuple[Sale, Quantity]]


class HandBookings:
    """Compares the shop's stock, as just read, with what waiting sales have noted."""

    def __init__(self, store: Store, posts: dict[int, PostRow], own_orders: OrderBook | None) -> None:
        self._store = store
        self._posts = posts
        self._own_orders = own_orders

    async def find(self, post: PostRow, waiting: Sequence[Sale], *, is_locked_out: bool) -> Found:
        """Returns those of a post's waiting sales that have been booked by hand, each with those units.

        `is_locked_out` says that shopsync can't write to the shop now, so that a booking by hand is to be expected.
        """
        if not self._own_orders:  # Any fall may be the shop's own sale.
            return []
        if (stock := counted_stock(post)) is None or not waiting or (noted := _first_noted(waiting)).shop_stock is None:
            return []
        fall = tidy_quantity(noted.shop_stock - stock)
        if not noted.shop_stock_at:  # This is the first look, and the note is the figure that the mirror had.
            is_telling = is_locked_out and await self._has_been_still(post, noted.placed_at - DAY)
            return _exact_fit(waiting, fall) if is_telling else []
        if not await self._is_comparable(post, noted.shop_stock_at):
            return []
        fall = tidy_quantity(fall - await self._explained_fall(post, noted.shop_stock_at))
        return _exact_fit(waiting, fall)

    async def note(self, post: PostRow, waiting: Sequence[Sale], found: Found) -> None:
        """Takes what was found as booked, and notes the post's present stock on its waiting sales, in memory."""
        if (stock := counted_stock(post)) is None or not waiting:
            return
        for sale, units in found:
            sale.base = tidy_quantity(sale.base + units)
        noted = _first_noted(waiting)
        is_comparable = await self._is_comparable(post, noted.shop_stock_at)
        stock_then, moment = noted.shop_stock, noted.shop_stock_at if is_comparable else time.time()
        if found or not is_comparable or not self._has_orders_since(post, time.time() - _CHECKOUT_SECONDS):
            stock_then = tidy_quantity(stock + await self._explained_fall(post, moment))
        for sale in waiting:
            sale.shop_stock, sale.shop_stock_at = stock_then, moment

    async def _is_comparable(self, post: PostRow, moment: float) -> bool:
        return time.time() < moment + _LONGEST_SECONDS and not await self._was_imported(post, moment)

    def _lines(self, post: PostRow) -> list[tuple[WebOrder, OrderLine]]:
        return order_lines_of(self._own_orders, self._posts, post)

    def _has_orders_since(self, post: PostRow, moment: float) -> bool:
        return any(order.modified_at >= moment for order, _ in self._lines(post))

    async def _explained_fall(self, post: PostRow, moment: float) -> Quantity:
        """Returns the units that shopsync has booked since a moment, plus those of the shop's own recent orders.

        Orders from before the moment count too, since they may yet be paid or cancelled.
        """
        oldest = moment + _LONGEST_SECONDS - OWN_ORDERS_SECONDS
        sold = sum(order.sold(line) for order, line in self._lines(post) if order.created_at >= oldest)
        return sold + await self._booked_since(post, moment)

    async def _booked_since(self, post: PostRow, moment: float) -> Quantity:
        number, bookings = SalesLedger.of(post).number, await Sales(self._store).bookings_since(moment, [post.id])
        return -sum(booking.change for booking in bookings if booking.number <= number)

    async def _has_been_still(self, post: PostRow, moment: float) -> bool:
        """Whether no order of the shop, booking or import has moved a post's stock since a moment."""
        has_moved = self._has_orders_since(post, moment) or await self._booked_since(post, moment)
        return not (has_moved or await self._was_imported(post, moment))

    async def _was_imported(self, post: PostRow, moment: float) -> bool:
        """Whether an import may have set the post's stock since then, which would look like a person's doing."""
        if not any(key.startswith(ledger_key("")) for key in post.meta):
            return False
        query = select(journal.c.id).join_from(journal, runs, runs.c.id == journal.c.run_id).limit(1)
        is_write = journal.c.site == SHOP, journal.c.is_written, journal.c.noted_at >= moment, runs.c.job != BOOKING
        return bool(await self._store.rows(query.where(*is_write)))


def _first_noted(waiting: Sequence[Sale]) -> Sale:
    return min(waiting, key=lambda sale: (not sale.shop_stock_at, sale.shop_stock_at, sale.placed_at))


def _exact_fit(waiting: Sequence[Sale], fall: Quantity) -> Found:
    """Returns the oldest sales whose units add up to the fall, or else the one sale that has just so many."""
    if not fall:
        return []
    totals = list(accumulate(sale.waiting for sale in waiting))
    if fall in totals:
        fitting = waiting[: len(totals) - totals[::-1].index(fall)]
    else:
        fitting = [sale for sale in waiting if sale.waiting == fall][:1]
    return [(sale, sale.waiting) for sale in fitting]
