"""Reads a site's orders by their IDs or by their last change. `rest` has the reader for a site's API."""

import time
import zlib
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from more_itertools import chunked

from shopsync.core.errors import UnavailableError
from shopsync.stock import database
from shopsync.stock.book import WebOrder
from shopsync.stock.sales import FOLLOWED_SECONDS
from shopsync.store.dialect import id_list
from shopsync.wordpress.sql import SiteReader

_ORDERS_AT_ONCE = 1000
_KEYS = {
    "wc_orders": "SELECT order_id, order_key FROM {wc_order_operational_data} WHERE order_id IN",
    "posts": "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = '_order_key' AND post_id IN",
}


class KeyedOrder(NamedTuple):
    """An order, with a key that tells it from another with its ID, as on a site that was restored from a backup."""

    order: WebOrder
    key: str

    @classmethod
    def of(cls, order: WebOrder, order_key: str | None) -> "KeyedOrder":
        """WooCommerce's `order_key` opens the customer's page of the order, so only a checksum of it is kept."""
        return cls(order, f"{zlib.crc32(order_key.encode()):x}" if order_key else "")


class ChangedOrders(Protocol):
    """Reads the orders that were placed in the last `FOLLOWED_SECONDS`, a page at a time."""

    def since(self, moment: float) -> AsyncIterator[list[KeyedOrder]]:
        """Yields those that were saved at or after a moment, by the site's clock."""

    def with_ids(self, ids: Collection[int]) -> AsyncIterator[list[KeyedOrder]]: ...


class OrdersInDatabase:
    """Reads orders from a site's tables. It is a `ChangedOrders`."""

    def __init__(self, reading: Callable[[], AbstractAsyncContextManager[SiteReader]], what: str) -> None:
        """`reading` opens the site's tables, and `what` names the site in an error."""
        self._reading, self._what = reading, what

    def since(self, moment: float) -> AsyncIterator[list[KeyedOrder]]:
        return self._read(moment, "")

    def with_ids(self, ids: Collection[int]) -> AsyncIterator[list[KeyedOrder]]:
        return self._read(0, f"AND id IN {id_list(ids)}")

    async def _read(self, changed_since: float, condition: str) -> AsyncIterator[list[KeyedOrder]]:
        try:
            async with self._reading() as sql:
                table = (await database.order_tables(sql))[0]
                kind, status, created, modified = database.ORDER_COLUMNS[table]
                query = (
                    f"SELECT id, {status}, CAST({created} AS CHAR), CAST({modified} AS CHAR) FROM {{{table}}}"
                    f" WHERE {modified} >= ? AND {created} >= ? {condition} AND {kind} IN"
                )
                moments = map(_sql_time, (changed_since, time.time() - FOLLOWED_SECONDS))
                listed = await database.read_order_table(sql, [table], query, ["shop_order"], *moments)
            for rows in chunked(listed, _ORDERS_AT_ONCE):
                ids, key_table = (
                    [row[0] for row in rows],
                    "postmeta" if table == "posts" else "wc_order_operational_data",
                )
                async with self._reading() as sql:
                    lines = await database.read_lines(sql, ids)
                    keys = dict(await database.read_order_table(sql, [key_table], _KEYS[table], ids))
                yield [
                    KeyedOrder.of(WebOrder.of(id_, state.removeprefix("wc-"), placed, saved, lines[id_]), keys.get(id_))
                    for id_, state, placed, saved in rows
                ]
        except database.OrdersDeniedError as denial:
            raise UnavailableError(
                f"the orders of {self._what} can't be read: grant its database user SELECT on {denial.tables}"
            ) from None


def _sql_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(max(moment, 0), UTC):%Y-%m-%d %H:%M:%S}"
