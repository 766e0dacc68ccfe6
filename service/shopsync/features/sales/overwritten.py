"""Takes off the shop's own sales that a booking has overwritten.

Through REST without the plugin, WooCommerce reads a stock and writes it back with no lock. So, as an import does, the
booking reads the shop's orders again after its write, and corrects the stock.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.sales.plan import Account
from shopsync.runs.lease import Lease
from shopsync.stock.book import OrderSelection
from shopsync.stock.ledger import SalesLedger
from shopsync.stock.orders import open_order_book
from shopsync.stock.posts import counted_stock, order_lines_of, product_id_of
from shopsync.stock.shop_stock import ShopStock
from shopsync.wordpress.quantities import Quantity, tidy_quantity
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.aspects import STOCK, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.conventions import as_meta
from shopsync.writer.gating import Gating
from shopsync.writer.mirrored_stock import put_stock, stock_of
from shopsync.writer.posts import SitePost
from shopsync.writer.shop import WritableShop

# An order takes its stock when it is paid, and by default WooCommerce waits an hour for that.
_CHECKOUT_SECONDS = 2 * 3600


class Correction(NamedTuple):
    """Units to take off one post's stock."""

    post_id: int
    units: Quantity
    # This is the post's ledger's count of corrections before this one, so that a repeated request changes nothing.
    follows: int


class OverwrittenSales:
    """Compares the stocks that one round of bookings has left with the shop's own orders."""

    def __init__(self, shop: WritableShop, shop_stock: ShopStock, posts: dict[int, PostRow]) -> None:
        self._shop, self._shop_stock, self._posts = shop, shop_stock, posts
        self._orders = open_order_book(shop, OrderSelection(time.time() - _CHECKOUT_SECONDS))
        # By post ID, these are the units that the orders had taken when the stock was read for the write.
        self._taken_before: dict[int, Quantity] = {}

    async def note_orders(self, sql: SiteReader, accounts: Sequence[Account]) -> None:
        """Notes what the orders have taken so far. Call it after reading the stock, so that none counts twice."""
        try:
            await self._orders.refresh(sql)
        except UnavailableError as error:  # The booking matters more than its check.
            log.info("orders.unread", reason=str(error))
            for account in accounts:
                self._taken_before.pop(account.post.id, None)
        else:
            self._taken_before |= {account.post.id: self._taken(account.post) for account in accounts}

    async def correct(self, booked: list[PostRow], lease: Lease, gating: Gating[Correction]) -> None:
        """Corrects the stocks of these posts, each of which has the stock that its booking should have left.

        Say that a booking should have left 19, and the shop has sold 2 meanwhile. If the stock is 19, it becomes 17.
        """
        async with self._shop.target.reading() as sql:
            await self._orders.refresh(sql)
        noted = (post for post in booked if post.id in self._taken_before)
        sold_since = {post.id: self._taken(post) - self._taken_before[post.id] for post in noted}
        if not (ordered := [post for post in booked if sold_since.get(post.id, 0) > 0]):
            return
        current, corrections = await self._shop_stock.read(set(map(product_id_of, ordered))), []
        for post in ordered:
            left, now = counted_stock(post), current.get(post.id)
            if left is None or not now or (stock := counted_stock(now)) is None:
                continue
            if (units := min(stock - left, 0) + sold_since[post.id]) > 0:
                corrections.append(Correction(post.id, units, SalesLedger.of(now).corrections))
        await self._shop.writer.carry_out(_take_off, corrections, lease, gating=gating)

    def _taken(self, post: PostRow) -> Quantity:
        return sum(line.reduced or 0 for _, line in order_lines_of(self._orders, self._posts, post))


async def _take_off(batch: Batch, corrections: Sequence[Correction]) -> list[SitePost | None]:
    """The writer's plan for corrections."""
    declare(batch, [STOCK])
    await batch.posts.load([one.post_id for one in corrections])
    posts = [batch.posts.by_id.get(one.post_id) for one in corrections]
    for correction, post in zip(corrections, posts, strict=True):
        if post and (ledger := SalesLedger.of(post)).corrections == correction.follows:
            ledger.corrections += 1
            post.meta[SALES_LEDGER] = as_meta(ledger)
            put_stock(post, tidy_quantity((stock_of(post) or 0) - correction.units))
            post.is_named = post.is_restocked = True
    return posts
