"""Reads orders from the shop's database, whether WooCommerce keeps them as posts or in its HPOS tables."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy.exc import DBAPIError

from shopsync.core.errors import UnavailableError
from shopsync.stock.book import REDUCED, RESTOCKED, OrderLine, OrderNote, OrderSelection, WebOrder, seconds_or
from shopsync.store.dialect import exact
from shopsync.store.site_dialect import is_denied, is_missing_table
from shopsync.wordpress.sql import Row, SiteReader, slots

NOTES_TABLE = "comments"
_ITEM_TABLES = ("woocommerce_order_items", "woocommerce_order_itemmeta")
_ITEM_KEYS = ("_product_id", "_variation_id", "_qty", REDUCED, RESTOCKED)
_USES_HPOS = "woocommerce_custom_orders_table_enabled"
# Each table has an order's type, status, creation and last change in these columns.
ORDER_COLUMNS = {
    "wc_orders": ("type", "status", "date_created_gmt", "date_updated_gmt"),
    "posts": ("post_type", "post_status", "post_date_gmt", "post_modified_gmt"),
}
# A change within the same second as a read leaves the order's date as it was read.
_SETTLED_SECONDS = 60


class OrdersDeniedError(UnavailableError):
    """The database user may not read these tables of orders. The message is for an import."""

    def __init__(self, tables: str) -> None:
        super().__init__(
            f"the shop's orders can't be read, and the import would put sold units back on sale: grant its"
            f" database user SELECT on {tables}; shopsync's doctor gives the statement"
        )
        self.tables = tables


async def order_tables(sql: SiteReader) -> list[str]:
    """Returns the names of this shop's table of orders, and of the two tables of order lines."""
    uses_hpos = (await sql.options([_USES_HPOS])).get(_USES_HPOS) == "yes"
    return ["wc_orders" if uses_hpos else "posts", *_ITEM_TABLES]


class DatabaseOrders:
    """Reads the shop's orders with SQL. It is an `OrderReader`.

    It reads an order's lines again only if the order may have changed.
    """

    def __init__(self, selection: OrderSelection) -> None:
        self._selection = selection
        self._table = ""
        # These orders need not be read again while their rows in the list of orders, the keys here, stay the same.
        self._known: dict[Row, WebOrder] = {}

    async def orders(self, sql: SiteReader) -> dict[int, WebOrder]:
        listed, now = await self._list(sql), time.time()
        orders = {row: self._known[row] for row in listed if row in self._known}
        unread = [row for row in listed if row not in orders]
        lines = await read_lines(sql, [row[0] for row in unread])
        for row in unread:
            order_id, status, created, modified = row
            orders[row] = WebOrder.of(order_id, status.removeprefix("wc-"), created, modified, lines[order_id])
        self._known = {row: order for row, order in orders.items() if order.modified_at < now - _SETTLED_SECONDS}
        return {order.id: order for order in orders.values()}

    async def _list(self, sql: SiteReader) -> list[Row]:
        self._table = table = self._table or (await order_tables(sql))[0]
        kind, status, created, modified = ORDER_COLUMNS[table]
        since = f"{datetime.fromtimestamp(self._selection.created_since, UTC):%Y-%m-%d %H:%M:%S}"
        query = (
            f"SELECT id, {status}, CAST({created} AS CHAR), CAST({modified} AS CHAR) FROM {{{table}}}"
            f" WHERE ({created} >= ? OR {created} IS NULL OR {created} < '1970-01-01') AND {kind} IN"
        )
        if self._selection.statuses is None:
            return await read_order_table(sql, [table], query, ["shop_order"], since)
        statuses = [f"wc-{one}" for one in self._selection.statuses]
        return await read_order_table(sql, [table], f"{query} ('shop_order') AND {status} IN", statuses, since)

    async def notes(self, sql: SiteReader, order_ids: Collection[int]) -> dict[int, list[OrderNote]]:
        query = (
            "SELECT comment_ID, comment_post_ID, CAST(comment_date_gmt AS CHAR), comment_content FROM {comments}"
            f" WHERE {exact(sql.connection, 'comment_type')} = 'order_note' AND comment_post_ID IN"
        )
        notes = defaultdict(list)
        for _, order_id, written, text in sorted(await read_order_table(sql, [NOTES_TABLE], query, order_ids)):
            notes[order_id].append(OrderNote(seconds_or(time.time(), written), text))
        return dict(notes)


async def read_lines(sql: SiteReader, order_ids: list[int]) -> defaultdict[int, list[OrderLine]]:
    query = (
        "SELECT i.order_id, i.order_item_id, i.order_item_name, m.meta_key, m.meta_value"
        " FROM {woocommerce_order_items} i JOIN {woocommerce_order_itemmeta} m ON m.order_item_id = i.order_item_id"
        f" WHERE i.order_item_type = 'line_item' AND {exact(sql.connection, 'm.meta_key')} IN {slots(_ITEM_KEYS)}"
        " AND i.order_id IN"
    )
    items: defaultdict[tuple[int, int, str], dict[str, str]] = defaultdict(dict)
    for order_id, item_id, name, key, value in await read_order_table(sql, _ITEM_TABLES, query, order_ids, *_ITEM_KEYS):
        items[order_id, item_id, name][key] = value
    lines = defaultdict(list)
    for (order_id, item_id, name), meta in sorted(items.items()):
        lines[order_id].append(OrderLine.of(name, meta, item_id))
    return lines


async def read_order_table(
    sql: SiteReader, tables: Iterable[str], query: str, wanted: Iterable[Any], *values: Any
) -> list[Row]:
    """Runs a query on the order tables. The query ends in `IN`, and the `wanted` values are appended to it.

    If the tables are missing, the shop has no orders and the result is empty. If access is denied, it raises
    `OrdersDeniedError`.
    """
    try:
        return await sql.rows_among(query, wanted, *values)
    except DBAPIError as error:
        if is_missing_table(error):
            return []
        if is_denied(error):
            raise OrdersDeniedError(" and ".join(sql.prefix + table for table in tables)) from None
        raise
