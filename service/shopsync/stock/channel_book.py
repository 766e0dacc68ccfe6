"""Keeps the sales of mirrors and marketplaces current in memory during an import, as `OrderBook` does web orders.

A *channel* is a mirror or a marketplace. To *book* a sale is to take its units off the shop's stock. Only what a post's
stock includes counts here, since the rest will still be booked after the import has written that stock.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator

from shopsync.stock.book import COMPLETED, OrderSelection, SoldLine
from shopsync.stock.ledger import SalesLedger, included_units
from shopsync.stock.movements import Movement
from shopsync.stock.sales import Booking, Sale, Sales
from shopsync.wordpress.clues import clues_of, is_another_record
from shopsync.wordpress.quantities import Quantity
from shopsync.writer.posts import SitePost


class OpenSales:
    """The channels' sales that a source such as a till does not know of yet, chosen as web orders are."""

    def __init__(self, sales: Sales, selection: OrderSelection) -> None:
        self._sales = sales
        self._selection = selection
        # Each sale is listed under its product and under its variation, with whether it is open.
        self._by_post: defaultdict[int, list[tuple[Sale, bool]]] = defaultdict(list)
        self._completed: defaultdict[int, list[Sale]] = defaultdict(list)

    async def refresh(self, product_ids: Collection[int] | None = None) -> None:
        """Reads the sales of these products, or of all. Call it after reading their stock, so that none is missed."""
        # A sale that is cancelled between these two reads is in both, and one that is placed is not booked yet.
        since, statuses = self._selection.created_since, self._selection.statuses or ()
        recent = await self._sales.placed_since(since, {*statuses, COMPLETED}, product_ids)
        found = {(sale.channel, sale.line): (sale, True) for sale in recent if sale.status in statuses}
        # Only the ledger may know that a cancelled sale was booked, if the booking's process was killed just then.
        if unsettled := {task.item for task in await self._sales.to_book.find()}:
            wanted = unsettled if product_ids is None else unsettled.intersection(product_ids)
            for sale in await self._sales.placed_since(0, None, wanted):
                found.setdefault((sale.channel, sale.line), (sale, False))
        self._by_post.clear()
        for sale, is_open in found.values():
            for post_id in {sale.product_id, sale.post_id}:
                self._by_post[post_id].append((sale, is_open))
        self._completed.clear()
        for sale in recent:
            if sale.status not in statuses:
                for post_id in {sale.product_id, sale.post_id}:
                    self._completed[post_id].append(sale)

    @property
    def post_ids(self) -> Collection[int]:
        """The products and variations that have such sales."""
        return self._by_post.keys()

    @property
    def completed_ids(self) -> Collection[int]:
        """The products and variations that are in completed orders of the same age."""
        return self._completed.keys()

    def completed(self, post: SitePost, own_stock: Container[int]) -> list[SoldLine]:
        """Returns the post's lines in those orders, as far as they are booked."""
        sales = (sale for sale in self._completed.get(post.id, ()) if _draws_on(post, sale, own_stock))
        return [SoldLine(sale.placed_at, included_units(post, sale)) for sale in sales]

    def units_of(self, post: SitePost, own_stock: Container[int]) -> Quantity:
        """Returns how many units must come off a source's figure for this post.

        `own_stock` has the IDs of the variations that manage their own stock. Any other draws on its product's.

        An open order counts as far as it is booked. A closed one counts with what it has yet to give back: if a
        cancellation of 2 waits to be booked, a figure of 10 gives 8, and the booking then makes that 10.
        """
        units: Quantity = 0
        for sale, is_open in self._by_post.get(post.id, ()):
            if _draws_on(post, sale, own_stock):
                included = included_units(post, sale)
                units += included if is_open else max(included - sale.units, 0)
        return units


def _draws_on(post: SitePost, sale: Sale, own_stock: Container[int]) -> bool:
    return (sale.post_id == post.id or sale.post_id not in own_stock) and not _is_of_a_lost_product(sale, post)


def _is_of_a_lost_product(sale: Sale, post: SitePost) -> bool:
    """Whether a sale is of an earlier product with the same ID, which the shop lost when it was restored."""
    product, columns = post.head, post.head.stored_columns
    clues = clues_of(product.created_gmt, columns["post_title"], columns["post_name"], product.stored_meta.get("_sku"))
    return is_another_record(sale.clues, clues) and sale.line not in SalesLedger.of(post).lines


class BookingHistory:
    """The bookings since a moment, which tell how the channels have moved each post's stock."""

    def __init__(self, sales: Sales, since: float) -> None:
        self._sales = sales
        self._since = since
        self._by_post: defaultdict[int, list[Booking]] = defaultdict(list)

    async def refresh(self, post_ids: Collection[int] | None = None) -> None:
        """Reads the bookings of these posts, or of all. Call it after reading their stock."""
        self._by_post.clear()
        for booking in await self._sales.bookings_since(self._since, post_ids):
            self._by_post[booking.post_id].append(booking)

    @property
    def post_ids(self) -> Collection[int]:
        return self._by_post.keys()

    def sold(self, post: SitePost) -> Quantity:
        """Returns how many units the bookings have taken off the post's stock, as the post was loaded."""
        return -sum(booking.change for booking in self._included(SalesLedger.of(post)))

    async def movements(
        self, ledgers: Collection[SalesLedger], open_orders: OrderSelection
    ) -> list[tuple[Movement, int]]:
        """Returns the movements that the stocks with these ledgers include, each with its post's ID."""
        still_open = {(sale.channel, sale.order_id) for sale in await self._sales.placed_since(*open_orders)}
        return [
            (Movement(one.booked_at, 0, one.change, one.before, (one.channel, one.order_id) in still_open), one.post_id)
            for ledger in ledgers
            for one in self._included(ledger)
        ]

    def _included(self, ledger: SalesLedger) -> Iterator[Booking]:
        return (booking for booking in self._by_post.get(ledger.post_id, ()) if booking.number <= ledger.number)
