"""Tells how many units of a product the shop, its mirrors and its marketplaces have sold, as one import needs it."""

import time
from collections.abc import Collection, Iterable
from itertools import chain

from shopsync.features.imports.map.own_export import OwnExport
from shopsync.stock.book import OrderBook, OrderLine, SoldLine, WebOrder
from shopsync.stock.channel_book import OpenSales
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.target import Target

# WooCommerce saves an order before it moves the stock, and through REST the stock is read before the orders. So a stock
# that was just read may not include an order that is younger than this.
_RECENT_SECONDS = 60


class WebSales:
    """The orders that one file's stock figures do not include: the web shop's, and its mirrors' and marketplaces'."""

    def __init__(
        self,
        open_orders: OrderBook | None = None,
        open_sales: OpenSales | None = None,
        completed_orders: OrderBook | None = None,
        own_export: OwnExport | None = None,
    ) -> None:
        self.own_export = own_export
        self._book = own_export.book if own_export else open_orders
        self._completed = completed_orders
        self._open_sales = open_sales
        # These products have had orders placed or changed since `look_again` was last called.
        self._newly_ordered: set[int] = set()
        # WooCommerce is known to have taken these order lines off the stock.
        self._taken_lines: set[int] = set()

    async def refresh(self, batch: Batch) -> None:
        """Reads the latest orders. Call it in each batch that writes stock, after the stock is read."""
        if self.own_export and not self.own_export.edited:
            return
        if self._book:
            batch.newly_ordered = await self._refresh_orders(self._book, batch.sql)
            self._newly_ordered |= batch.newly_ordered
        if self._open_sales:
            await self._open_sales.refresh({post.head.id for post in batch.posts.by_id.values()})
        if self.own_export:
            await self.own_export.bookings.refresh(batch.posts.by_id.keys())

    async def _refresh_orders(self, book: OrderBook, sql: SiteReader) -> set[int]:
        """Brings the web orders up to date, and returns the products in the open ones that have changed."""
        were_open = set(book.orders)
        changed = await book.refresh(sql)
        # The completed orders are too many to read for each batch. They matter only once an open one has closed.
        if self._completed and were_open - book.orders.keys():
            await self._completed.refresh(sql)
        return changed

    async def look_again(self, target: Target) -> set[int]:
        """Returns the products whose orders have changed since the last call. Call it between batches."""
        if not self._book or self.own_export:
            return set()
        async with target.reading() as sql:
            changed = await self._refresh_orders(self._book, sql)
        product_ids, self._newly_ordered = self._newly_ordered | changed, set()
        lines = (line for post_id in product_ids for _, line in self._book.lines_of(post_id, ()))
        self._taken_lines.update(line.id for line in lines if line.reduced)
        return product_ids

    def has_orders(self, post: SitePost) -> bool:
        """Whether an open order has a line for the post or for its product."""
        return any(post.id in ids or post.head.id in ids for ids in self._ordered)

    @property
    def ordered_ids(self) -> Iterable[int]:
        """The products and variations that the open orders have lines for."""
        return chain.from_iterable(self._ordered)

    @property
    def _ordered(self) -> list[Collection[int]]:
        return [one.post_ids for one in (self._book, self._open_sales) if one]

    def unbooked(self, post: SitePost) -> Quantity:
        """Returns a post's units in open orders. A web order counts even if WooCommerce has not reduced the stock."""
        units = sum(line.kept for _, line in _lines_of(self._book, post))
        if self._open_sales and post.id in self._open_sales.post_ids and not post.is_new:
            units += self._open_sales.units_of(post, _with_own_stock(post))
        return units

    def completed(self, post: SitePost) -> list[SoldLine]:
        """Returns a post's lines in the recent orders that are completed."""
        still_open = self._book.orders if self._book else {}  # An order may be completed between the two reads.
        lines = [
            SoldLine(order.modified_at, line.kept)
            for order, line in _lines_of(self._completed, post)
            if order.id not in still_open
        ]
        if self._open_sales and post.id in self._open_sales.completed_ids and not post.is_new:
            lines += self._open_sales.completed(post, _with_own_stock(post))
        return lines

    def ordered(self, post: SitePost) -> Quantity:
        """Returns a post's units in the recent orders, open or completed."""
        return self.unbooked(post) + sum(line.units for line in self.completed(post))

    def just_ordered(self, post: SitePost) -> Quantity:
        """Returns a post's units in those open web orders that WooCommerce may still be taking off its stock."""
        since = time.time() - _RECENT_SECONDS
        recent = (line for order, line in _lines_of(self._book, post) if order.modified_at > since)
        return sum(line.kept for line in recent if line.id not in self._taken_lines)

    def sold(self, post: SitePost) -> Quantity:
        """Returns how many units of a post have been sold in the time that the shop's own export is traced through."""
        assert self.own_export
        on_the_web = sum(order.sold(line) for order, line in _lines_of(self._book, post))
        return on_the_web + self.own_export.bookings.sold(post)


def _lines_of(book: OrderBook | None, post: SitePost) -> Iterable[tuple[WebOrder, OrderLine]]:
    """Returns a book's order lines that draw on a post's stock, including those of variations that share it."""
    if book and post.id in book.post_ids and not post.is_new:
        return book.lines_of(post.id, _with_own_stock(post))
    return ()


def _with_own_stock(product: SitePost) -> set[int]:
    """Returns the IDs of the product's variations that manage their own stock."""
    return {part.id for part in product.variations if part.meta.get("_manage_stock") in YES}
