"""The stock to write, given the file's figure and what the web shop has sold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from shopsync.imports.ledger import ARCHIVED, Ledger, recall
from shopsync.store.dialect import exact, id_list
from shopsync.wordpress import php
from shopsync.wordpress.products import YES
from shopsync.writer.batch import Batch
from shopsync.writer.changes import STOCK_UNDONE
from shopsync.writer.posts import Post
from shopsync.writer.sql import chunks, slots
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
        if not self._total:
            return 0
        if post.parent:
            return self._total[post.parent.id, post.id]
        sharing = [part.id for part in post.variations if part.meta.get("_manage_stock") not in YES]
        return sum(self._total[post.id, variation] for variation in (0, *sharing))


def _shared_stock(family: Collection[Post], figure: int, ledger_key: str) -> float | None:
    """Translations sell from one shelf. All follow the one that has fallen lowest, and get back what one got back."""
    stocks = {post: stock for post in family if (stock := stock_of(post)) is not None}
    if len(set(stocks.values())) < 2:
        return None
    ledgers = {post: recall(post.stored_meta.get(ledger_key), Ledger) for post in stocks}
    moves = [(figure - ledger.short, stocks[post]) for post, ledger in ledgers.items() if ledger.stock == figure]
    return min(map(min, moves)) + max(0, *(now - written for written, now in moves)) if len(moves) > 1 else None


def stock_to_write(
    post: Post, figure: int, ledger: Ledger, unbooked: int, translations: Collection[Post] = (), ledger_key: str = ""
) -> int:
    """A figure that has not changed knows nothing of the sales since, so it can't raise the stock.

    Only what was taken off for orders before it comes back, once they count as booked.
    """
    current = stock_of(post) if figure == ledger.stock and not post.meta.get(STOCK_UNDONE) else None
    if translations and current is not None:
        shared = _shared_stock((post, *translations), figure, ledger_key)
        current = current if shared is None else shared
    post.put(STOCK_UNDONE, None)
    if post.head.stored_meta.get(ARCHIVED):  # WooCommerce gives nothing back to it when an order is cancelled
        ledger.unbooked = max(ledger.unbooked, unbooked)
    released = max(ledger.unbooked - unbooked, 0)
    ledger.stock, ledger.unbooked = figure, unbooked if current is None else ledger.unbooked - released
    stock = figure - unbooked if current is None else min(int(current) + released, figure - unbooked)
    ledger.short = figure - stock if translations else 0
    return stock
