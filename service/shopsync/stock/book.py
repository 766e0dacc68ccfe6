"""Defines the shop's orders and their lines, and `OrderBook`, which keeps them current in memory during an import."""

import time
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from shopsync.wordpress import php
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.wordpress.sql import SiteReader

REDUCED, RESTOCKED = "_reduced_stock", "_restock_refunded_items"
COMPLETED = "completed"
# WooCommerce takes an order's units off the stock when it reaches one of these.
_SOLD_STATUSES = ("processing", "on-hold", COMPLETED)


class OrderLine(NamedTuple):
    """One product in an order, with the units that were ordered and taken off the stock."""

    name: str
    product_id: int
    variation_id: int
    quantity: Quantity
    # Refunds have put so many units back in stock.
    restocked: Quantity
    # WooCommerce has taken so many units off the stock and not given them back. It is None if that is not recorded.
    reduced: Quantity | None
    id: int = 0

    @classmethod
    def of(cls, name: str, meta: Mapping[str, Any], line_id: int = 0) -> "OrderLine":
        """Builds a line from its name and its meta rows."""
        product, variation = (php.intval(meta.get(key)) for key in ("_product_id", "_variation_id"))
        units = {key: read_quantity(meta[key]) or 0 for key in ("_qty", RESTOCKED, REDUCED) if key in meta}
        ordered, restocked = units.get("_qty", 0), units.get(RESTOCKED, 0)
        return cls(name, product, variation, ordered, restocked, units.get(REDUCED), line_id)

    @property
    def kept(self) -> Quantity:
        """The units that were ordered and have not been restocked."""
        return max(self.quantity - self.restocked, 0)


class WebOrder(NamedTuple):
    """An order in the web shop, with only what matters for stock."""

    id: int
    # The status has no `wc-` prefix.
    status: str
    # These times are in Unix seconds.
    created_at: float
    modified_at: float
    lines: list[OrderLine]

    @classmethod
    def of(
        cls, order_id: int, status: str, created: str | None, modified: str | None, lines: list[OrderLine]
    ) -> "WebOrder":
        """Builds an order, parsing its dates as UTC. An order with no date of creation counts as created now."""
        created_at = seconds_or(time.time(), created)
        return cls(order_id, status, created_at, max(seconds_or(0, modified), created_at), lines)

    def sold(self, line: OrderLine) -> Quantity:
        """Returns how many of the line's units have been taken off the stock and not given back.

        That is the line's `_reduced_stock` meta, if it has any. Otherwise it is the units ordered less those restocked
        while the order is processing, on hold or completed, and 0 in any other status.
        """
        if line.reduced is not None:
            return line.reduced
        return line.kept if self.status in _SOLD_STATUSES else 0


class SoldLine(NamedTuple):
    """The units of one order line, of the shop or a mirror, and when they were sold."""

    # The time is in Unix seconds.
    at: float
    units: Quantity


class OrderNote(NamedTuple):
    """A note on an order. WooCommerce writes one whenever the order changes a product's stock."""

    written_at: float
    text: str


class OrderSelection(NamedTuple):
    """Chooses the orders to read, by their age and status."""

    created_since: float
    # The statuses have no `wc-` prefix. None selects them all.
    statuses: Collection[str] | None = None

    def includes(self, order: WebOrder) -> bool:
        return order.created_at >= self.created_since and (self.statuses is None or order.status in self.statuses)


class OrderReader(Protocol):
    """Reads the orders of one `OrderSelection`. Each later read fetches only what has changed."""

    async def orders(self, sql: SiteReader) -> Mapping[int, WebOrder]: ...

    async def notes(self, sql: SiteReader, order_ids: Collection[int]) -> Mapping[int, list[OrderNote]]:
        """Returns each order's notes, oldest first. An order whose notes were not read is left out."""


def seconds_or(fallback: float, gmt: str | None) -> float:
    """Converts a date in UTC to Unix seconds. A missing date, or WordPress's zero date, gives the fallback."""
    try:
        return datetime.fromisoformat(gmt or "").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return fallback


class OrderBook:
    """A selection of orders in memory, in which a product's order lines can be looked up."""

    def __init__(self, reader: OrderReader) -> None:
        self.reader = reader
        self.orders: Mapping[int, WebOrder] = {}
        # Each line is listed under its product, and under its variation.
        self._lines: defaultdict[int, list[tuple[WebOrder, OrderLine]]] = defaultdict(list)

    async def refresh(self, sql: SiteReader) -> set[int]:
        """Brings the orders up to date, and returns the products in those that have changed.

        Call it after reading the stock, so that every sale in that stock is known.
        """
        orders = await self.reader.orders(sql)
        if orders == self.orders:
            return set()
        both = (*self.orders.values(), *orders.values())
        changed = [order for order in both if self.orders.get(order.id) != orders.get(order.id)]
        self.orders = orders
        self._lines.clear()
        for order in orders.values():
            for line in order.lines:
                for post_id in {line.product_id, line.variation_id} - {0}:
                    self._lines[post_id].append((order, line))
        return {line.product_id for order in changed for line in order.lines}

    @property
    def post_ids(self) -> Collection[int]:
        """The products and variations that the orders have lines for."""
        return self._lines.keys()

    def lines_of(self, post_id: int, own_stock: Container[int]) -> Iterator[tuple[WebOrder, OrderLine]]:
        """Yields the order lines that draw on this post's stock, each with its order.

        `own_stock` has the IDs of the variations that manage their own stock. Any other draws on its product's.
        """
        for order, line in self._lines.get(post_id, ()):
            if line.variation_id == post_id or line.variation_id not in own_stock:
                yield order, line
