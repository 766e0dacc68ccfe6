"""Works out the stock to write, from the file's figure and what the shop, its mirrors and marketplaces have sold.

An order is booked once the file's source, such as a point-of-sale system (a till), has subtracted it from its own
figure. Unbooked orders are subtracted here: if the file says 10 and such orders have 2 units, the stock is 8. A ledger
is what the import remembers of one product, such as the last figure.
"""

import time
from collections.abc import Collection, Iterable
from itertools import chain

from shopsync.features.imports.apply.ledger import ARCHIVED, Ledger
from shopsync.features.imports.map.own_export import OwnExport
from shopsync.stock.book import OrderBook, OrderLine, WebOrder
from shopsync.stock.channel_book import OpenSales
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity, read_quantity, tidy_quantity
from shopsync.writer.batch import Batch
from shopsync.writer.changes import STOCK_UNDONE
from shopsync.writer.conventions import from_meta
from shopsync.writer.mirrored_stock import stock_of
from shopsync.writer.posts import SitePost

# WooCommerce saves an order before it moves the stock, and through REST the stock is read before the orders. So a stock
# that was just read may not include an order that is younger than this.
_RECENT_SECONDS = 60


class WebSales:
    """The orders that one file's stock figures do not include: the web shop's, and its mirrors' and marketplaces'."""

    def __init__(
        self,
        open_orders: OrderBook | None = None,
        open_sales: OpenSales | None = None,
        own_export: OwnExport | None = None,
    ) -> None:
        self.own_export = own_export
        self._book = own_export.book if own_export else open_orders
        self._open_sales = open_sales

    async def refresh(self, batch: Batch) -> None:
        """Reads the latest orders. Call it in each batch that writes stock, after the stock is read."""
        if self.own_export and not self.own_export.edited:
            return
        if self._book:
            batch.newly_ordered = await self._book.refresh(batch.sql)
        if self._open_sales:
            await self._open_sales.refresh({post.head.id for post in batch.posts.by_id.values()})
        if self.own_export:
            await self.own_export.bookings.refresh(batch.posts.by_id.keys())

    def has_orders(self, post: SitePost) -> bool:
        """Whether a known order has a line for the post or for its product."""
        return any(post.id in ids or post.head.id in ids for ids in self._ordered)

    @property
    def ordered_ids(self) -> Iterable[int]:
        """The products and variations that the known orders have lines for."""
        return chain.from_iterable(self._ordered)

    @property
    def _ordered(self) -> list[Collection[int]]:
        return [one.post_ids for one in (self._book, self._open_sales) if one]

    def unbooked(self, post: SitePost) -> Quantity:
        """Returns a post's units in open orders. A web order counts even if WooCommerce has not reduced the stock."""
        units = sum(line.kept for _, line in self._lines_of(post))
        if self._open_sales and post.id in self._open_sales.post_ids and not post.is_new:
            units += self._open_sales.units_of(post, _with_own_stock(post))
        return units

    def just_ordered(self, post: SitePost) -> Quantity:
        """Returns a post's units in those open web orders that WooCommerce may still be taking off its stock."""
        since = time.time() - _RECENT_SECONDS
        return sum(line.kept for order, line in self._lines_of(post) if order.modified_at > since)

    def sold(self, post: SitePost) -> Quantity:
        """Returns how many units of a post have been sold in the time that the shop's own export is traced through."""
        assert self.own_export
        return sum(order.sold(line) for order, line in self._lines_of(post)) + self.own_export.bookings.sold(post)

    def _lines_of(self, post: SitePost) -> Iterable[tuple[WebOrder, OrderLine]]:
        """Returns the web orders' lines that draw on a post's stock, including those of variations that share it."""
        if self._book and post.id in self._book.post_ids and not post.is_new:
            return self._book.lines_of(post.id, _with_own_stock(post))
        return ()


def _with_own_stock(product: SitePost) -> set[int]:
    """Returns the IDs of the product's variations that manage their own stock."""
    return {part.id for part in product.variations if part.meta.get("_manage_stock") in YES}


class StockCalculator:
    """Works out the stock of each post in one batch.

    A product's translations share one stock: the figure, less unbooked orders, adjusted by each translation's own sales
    and returns. If the figure is 10, and the English product has sold 2 and the Polish one 1, both get 7.

    A ledger's `short` is how far its product is below the figure for any reason but its own sales: here 1 for the
    English product, and 2 for the Polish. So no sale counts twice, even if the two products are in different batches.
    """

    def __init__(self, batch: Batch, sales: WebSales, ledger_key: str) -> None:
        self._now = int(batch.now.timestamp())
        self._sales = sales
        self._ledger_key = ledger_key
        # What each translation that this batch has handled has gained or lost by itself.
        self._moved: dict[SitePost, Quantity] = {}

    def to_write(
        self, post: SitePost, given: float | Quantity, ledger: Ledger, translations: Collection[SitePost]
    ) -> Quantity | None:
        """Returns the stock to write for the file's figure, or None to leave it as it is. Updates the ledger."""
        figure, last_figure = read_quantity(given) or 0, ledger.stock
        stock: Quantity | None
        if self._sales.own_export:
            stock = self._from_own_export(self._sales.own_export, post, figure, ledger)
        elif not ledger.is_exact and last_figure == int(figure) and figure != int(figure):
            # It may be the last figure again, with its fraction. Treating it as new would undo the sales since.
            stock = self._from_source(post, int(figure), ledger, translations) + figure - int(figure)
            ledger.stock = figure
        else:
            stock = self._from_source(post, figure, ledger, translations)
        ledger.is_exact |= figure != last_figure
        post.put(STOCK_UNDONE, None)
        return stock

    def _from_own_export(self, export: OwnExport, post: SitePost, cell: Quantity, ledger: Ledger) -> Quantity | None:
        """Works out the stock from a cell of the shop's own export. A cell that was not edited changes nothing.

        An edited cell is treated as the stock at the time of the export. If it was changed to 20, and 3 have been sold
        since the export, the stock is 17. Importing that file again never raises the stock.
        """
        is_taken = _has_taken(post, ledger, cell) and ledger.own_export_at >= int(export.earliest)
        if not (is_taken and ledger.own_export_at):
            ledger.stock, ledger.own_export_at = cell, self._now
            ledger.unbooked = ledger.maybe_booked = ledger.short = 0
        if post.is_new:
            return cell
        if post.id not in export.edited:
            return None
        stock = cell - max(self._sales.sold(post) - export.edited[post.id], 0)
        current = stock_of(post)
        return min(stock, current) if is_taken and current is not None else stock

    def _from_source(
        self, post: SitePost, figure: Quantity, ledger: Ledger, translations: Collection[SitePost]
    ) -> Quantity:
        """Works out the stock from the figure of a till, an ERP or any other source outside the shop.

        An unchanged figure never raises the stock. If the file says 5 and the shop sells 2, another 5 leaves 3.

        The exception is an order that the source booked while it was still open, so that it was subtracted twice. A
        till books an open order of 2 and goes from 10 to 8, which gives a stock of 6. Once the order is closed, another
        file that says 8 gives a stock of 8.
        """
        unbooked = sum(map(self._sales.unbooked, (post, *translations)))
        ledgers = {twin: from_meta(twin.stored_meta.get(self._ledger_key), Ledger) for twin in translations}
        ledgers[post] = ledger
        stocks = {
            one: stock
            for one, own_ledger in ledgers.items()
            if _has_taken(one, own_ledger, figure) and (stock := stock_of(one)) is not None
        }
        moved = {one: self._moved.get(one, stock - figure + ledgers[one].short) for one, stock in stocks.items()}
        taken = min((ledgers[one].unbooked for one in stocks), default=unbooked)
        # Stocks that agree are the shared stock already, as where a plugin lowers them all for one sale.
        shared = min(stocks.values()) if len(set(stocks.values())) == 1 else figure - taken + sum(moved.values())
        if stocks:
            maybe_booked = min(ledgers[one].maybe_booked for one in stocks)
        else:
            maybe_booked = _maybe_booked(post, figure, ledger, unbooked)
        if post.head.stored_meta.get(ARCHIVED):  # WooCommerce gives nothing back to it when an order is cancelled
            taken = maybe_booked = max(taken, unbooked)
        closed = max(taken - unbooked, 0)
        released = closed if closed <= maybe_booked else 0
        stock = min(shared + released, figure - unbooked)
        if stock < shared:  # An order that is being placed must not be taken off by both WooCommerce and us.
            stock = min(shared, stock + sum(map(self._sales.just_ordered, (post, *translations))))

        ledger.stock, ledger.own_export_at = figure, 0
        ledger.unbooked, ledger.maybe_booked = tidy_quantity(taken - released), tidy_quantity(maybe_booked - released)
        ledger.short = tidy_quantity(ledger.unbooked - sum(moved.values()) + moved.get(post, 0)) if translations else 0
        self._moved[post] = stock - figure + ledger.short
        return stock


def has_broken_stock(post: SitePost) -> bool:
    """Whether a post manages its stock, but has a stored quantity that is not a number."""
    return post.meta.get("_manage_stock") in YES and bool(post.meta.get("_stock")) and stock_of(post) is None


def _has_taken(post: SitePost, ledger: Ledger, figure: Quantity) -> bool:
    """Whether an earlier file gave the product this same stock figure, and that import has not been undone."""
    return ledger.stock == figure and not post.stored_meta.get(STOCK_UNDONE)


def _maybe_booked(post: SitePost, figure: Quantity, ledger: Ledger, unbooked: Quantity) -> Quantity:
    """How many units of the open orders the source may already have subtracted: at most the fall in its figure.

    With an open order of 4, a till that goes from 5 to 4 has booked at most 1 unit. One that goes to 1 may have booked
    all 4.
    """
    if ledger.stock is not None and not ledger.own_export_at:
        closed_since = max(ledger.unbooked - unbooked, 0)
        fall = max(ledger.stock - figure, ledger.maybe_booked) - closed_since
    elif (stock := stock_of(post)) is not None:
        fall = stock + unbooked - figure
    else:
        fall = unbooked
    return max(min(fall, unbooked), 0)
