"""The stock to write, given the file's figure and what the web shop has sold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from shopsync.chunks import chunks
from shopsync.imports.ledger import ARCHIVED, Ledger, recall
from shopsync.store.dialect import exact, id_list
from shopsync.wordpress import php
from shopsync.wordpress.products import YES
from shopsync.writer.batch import Batch
from shopsync.writer.changes import STOCK_UNDONE
from shopsync.writer.posts import Post
from shopsync.writer.sql import slots
from shopsync.writer.values import stock_of

_ITEM_KEYS = ("_product_id", "_variation_id", "_qty", "_restock_refunded_items")
_ORDERS_AT_ONCE = 500


class UnbookedOrders:
    """For one file. The orders are listed in each batch, after its stock is read, so that none slips between."""

    def __init__(self, statuses: Sequence[str]) -> None:
        self._statuses = [f"wc-{status.removeprefix('wc-')}" for status in statuses]
        # Quantities by product and variation.
        self._of_order: dict[int, Counter[tuple[int, int]]] = {}
        self._total: Counter[tuple[int, int]] = Counter()

    async def refresh(self, batch: Batch) -> None:
        if not self._statuses:
            return
        is_hpos = batch.options.get("woocommerce_custom_orders_table_enabled") == "yes"
        table, prefix = ("{wc_orders}", "") if is_hpos else ("{posts}", "post_")
        query = f"SELECT id FROM {table} WHERE {prefix}type = 'shop_order' AND {prefix}status IN"
        orders = {row[0] for row in await batch.sql.rows_among(query, self._statuses)}
        for order in self._of_order.keys() - orders:
            self._total.subtract(self._of_order.pop(order))
        for some in chunks(orders - self._of_order.keys(), _ORDERS_AT_ONCE):
            await self._read_items(batch, some)

    async def _read_items(self, batch: Batch, orders: list[int]) -> None:
        rows = await batch.sql.rows(
            "SELECT i.order_id, i.order_item_id, m.meta_key, m.meta_value FROM {woocommerce_order_items} i"
            " JOIN {woocommerce_order_itemmeta} m ON m.order_item_id = i.order_item_id"
            f" WHERE i.order_id IN {id_list(orders)} AND i.order_item_type = 'line_item'"
            f" AND {exact(batch.sql.connection, 'm.meta_key')} IN {slots(_ITEM_KEYS)}",
            *_ITEM_KEYS,
        )
        items: defaultdict[tuple[int, int], dict[str, int]] = defaultdict(dict)
        for order, item, key, value in rows:
            items[order, item][key] = php.intval(value)
        for (order, _), meta in items.items():
            product, variation, quantity, returned = (meta.get(key, 0) for key in _ITEM_KEYS)
            self._of_order.setdefault(order, Counter())[product, variation] += max(quantity - returned, 0)
            self._total[product, variation] += max(quantity - returned, 0)

    def of(self, post: Post) -> int:
        # A new post's ID is 0 as yet, like that in an order's line with no product.
        if not self._total or post.is_new:
            return 0
        if post.parent:
            return self._total[post.parent.id, post.id]
        sharing = [part.id for part in post.variations if part.meta.get("_manage_stock") not in YES]
        return sum(self._total[post.id, variation] for variation in (0, *sharing))


class Stocks:
    """For one batch.

    Translations sell from one shelf: the figure, less what was taken off for orders, plus what each has gained or lost
    by itself. A ledger's `short` is the rest of its product's distance from the figure. So writing the shelf to one
    translation leaves that sum as it is, wherever the batch ends.
    """

    def __init__(self, unbooked: UnbookedOrders, ledger_key: str) -> None:
        self._unbooked = unbooked
        self._ledger_key = ledger_key
        # The own gain or loss of each translation that has had its turn.
        self._moved: dict[Post, float] = {}

    def to_write(self, post: Post, figure: int, ledger: Ledger, translations: Collection[Post]) -> int:
        """A figure that has not changed knows nothing of the sales since, so it can't raise the stock.

        Only what was taken off for orders before it comes back, once they count as booked.
        """
        unbooked = sum(map(self._unbooked.of, (post, *translations)))
        ledgers = {twin: recall(twin.stored_meta.get(self._ledger_key), Ledger) for twin in translations}
        ledgers[post] = ledger
        stocks = {
            one: stock
            for one, its in ledgers.items()
            if its.stock == figure and not one.stored_meta.get(STOCK_UNDONE) and (stock := stock_of(one)) is not None
        }
        moved = {one: self._moved.get(one, stock - figure + ledgers[one].short) for one, stock in stocks.items()}
        taken = min((ledgers[one].unbooked for one in stocks), default=unbooked)
        # Stocks that agree are the shelf already, as where a plugin lowers them all for one sale.
        shelf = min(stocks.values()) if len(set(stocks.values())) == 1 else figure - taken + sum(moved.values())
        if post.head.stored_meta.get(ARCHIVED):  # WooCommerce gives nothing back to it when an order is cancelled
            taken = max(taken, unbooked)
        released = max(taken - unbooked, 0)
        stock = min(int(shelf) + released, figure - unbooked)

        post.put(STOCK_UNDONE, None)
        ledger.stock, ledger.unbooked = figure, taken - released
        ledger.short = ledger.unbooked - int(sum(moved.values()) - moved.get(post, 0)) if translations else 0
        self._moved[post] = stock - figure + ledger.short
        return stock
