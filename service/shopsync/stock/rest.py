"""Reads orders through the shop's REST API."""

import time
from collections.abc import AsyncIterator, Collection
from typing import Any

from more_itertools import chunked

from shopsync.stock.book import REDUCED, RESTOCKED, OrderLine, OrderNote, OrderSelection, WebOrder, seconds_or
from shopsync.stock.changed_orders import KeyedOrder
from shopsync.stock.sales import FOLLOWED_SECONDS
from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi, gmt
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.rest import listing

ORDERS = "wc/v3/orders"
_FIELDS = ("id", "status", "date_created_gmt", "date_modified_gmt", "line_items")
# An order may be saved with an earlier time than another that was listed before it.
_OVERLAP_SECONDS = 300
# Each order's notes take a request of their own.
_MOST_ORDERS_WITH_NOTES = 200


class RestOrders:
    """Reads the shop's orders through the REST API. It is an `OrderReader`.

    After the first read, it asks only for orders that have changed.
    """

    def __init__(self, api: ShopApi, selection: OrderSelection) -> None:
        self._api = api
        self._selection = selection
        self._orders: dict[int, WebOrder] = {}
        # This is the time of the latest change to any order that has been listed, by the shop's clock.
        self._last_change = 0.0

    async def orders(self, sql: SiteReader) -> dict[int, WebOrder]:
        since, statuses = self._selection
        query: dict[str, Any] = {"status": sorted(statuses or ["any"]), "after": gmt(since), "dates_are_gmt": "true"}
        if self._last_change:
            # Every status is asked for, since an order may have left those that are wanted.
            query |= {"status": "any", "modified_after": gmt(self._last_change - _OVERLAP_SECONDS)}
        else:
            self._orders = {}
        for reply in await listing.everything(self._api, ORDERS, _FIELDS, **query):
            self._orders[reply["id"]] = _order(reply)
            changed_at = seconds_or(0, reply.get("date_modified_gmt"))
            self._last_change = max(self._last_change, min(changed_at, time.time()))
        return {order.id: order for order in self._orders.values() if self._selection.includes(order)}

    async def notes(self, sql: SiteReader, order_ids: Collection[int]) -> dict[int, list[OrderNote]]:
        notes = {}
        for order_id in sorted(order_ids)[-_MOST_ORDERS_WITH_NOTES:]:
            try:
                replies = await self._api.unpaged(f"{ORDERS}/{order_id}/notes")
            except RefusedError as error:
                if error.status != 404:  # the order may have been deleted since it was listed
                    raise
                continue
            notes[order_id] = [
                OrderNote(seconds_or(time.time(), reply["date_created_gmt"]), reply["note"])
                for reply in sorted(replies, key=lambda reply: reply["id"])
            ]
        return notes


class OrdersThroughRest:
    """Reads orders through a site's API. It is a `ChangedOrders`."""

    def __init__(self, api: ShopApi) -> None:
        self._api = api

    def since(self, moment: float) -> AsyncIterator[list[KeyedOrder]]:
        return self._read(modified_after=gmt(moment - 1)) if moment > 1 else self._read()

    async def with_ids(self, ids: Collection[int]) -> AsyncIterator[list[KeyedOrder]]:
        for some in chunked(sorted(ids), PAGE_SIZE):
            async for page in self._read(include=some):
                yield page

    async def _read(self, **query: Any) -> AsyncIterator[list[KeyedOrder]]:
        query |= {"status": "any", "after": gmt(time.time() - FOLLOWED_SECONDS), "dates_are_gmt": "true"}
        async for page in listing.pages(self._api, ORDERS, (*_FIELDS, "order_key"), **query):
            yield [KeyedOrder.of(_order(reply), reply.get("order_key")) for reply in page]


def _order(reply: Json) -> WebOrder:
    lines = []
    for item in reply["line_items"]:
        meta = {row["key"]: row["value"] for row in item["meta_data"] if row["key"] in (REDUCED, RESTOCKED)}
        meta |= {"_product_id": item["product_id"], "_variation_id": item["variation_id"], "_qty": item["quantity"]}
        lines.append(OrderLine.of(item.get("name", ""), meta, item.get("id", 0)))
    return WebOrder.of(
        reply["id"], reply["status"], reply.get("date_created_gmt"), reply.get("date_modified_gmt"), lines
    )
