"""Keeps, in the store, what each channel has sold and what has been booked on the shop.

A *channel* is a mirror or a marketplace. To *book* a sale is to take its units off the shop's stock.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from more_itertools import chunked
from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import bindparam, case, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.dialect import among, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import bookings, sales
from shopsync.wordpress.quantities import Quantity, tidy_quantity

# This is the name of the job that books sales, and of its queue. A task's item is the ID of a product in the shop.
BOOKING = "booking"
# This is likewise the job that passes a product's sales on to its translations.
TRANSLATIONS = "translations"
# An order is followed for this long after it was placed.
FOLLOWED_SECONDS = 180 * 86400
RECENT_SECONDS = 86400
_MILLION = 10**6
_LARGEST_STORED = 10**18
_KEYS_A_QUERY = 500
_QUANTITIES = ("units", "base", "booked", "shop_stock", "change", "before")
IS_WAITING = sales.c.booked.is_(None) | (sales.c.units != sales.c.base + sales.c.booked)


class Sale(Struct):
    """One line of a channel's order, and how much of it the shop's stock includes."""

    channel: str
    # This identifies the line for good, among those of all channels.
    line: str
    order_id: str
    # These are the shop's IDs. The post is a variation, or else the product itself.
    product_id: int
    post_id: int
    # So many units have left the stock and not come back. A cancelled line has none.
    units: Quantity
    placed_at: float
    status: str = ""
    # These tell the product from a later one with the same ID: see `wordpress.clues`.
    clues: str = ""
    # These units need no booking: they were sold before the stock was shared, or a person has booked them.
    base: Quantity = 0
    # shopsync has booked these. It is None until the shop's ledger has been asked, if the store may have been lost.
    booked: Quantity | None = 0
    # A person must say whether this is to be booked. The shop has lost its booking or, if it has no order, it stands
    # for all that a mirror sold before the stock was shared.
    needs_decision: bool = False
    # This is the shop's stock as it was last seen while the sale waited, and when. It reveals a booking by hand.
    # With no time, it is the figure that the mirror had from the shop.
    shop_stock: Quantity | None = None
    shop_stock_at: float = 0

    @property
    def waiting(self) -> Quantity:
        """The units that the shop's stock does not include yet. They are negative after a cancellation or refund."""
        return tidy_quantity(self.units - self.base - (self.booked or 0))


class Booking(Struct):
    """One move of the shop's stock. The stock includes it if the post's ledger has reached its number."""

    # This is the post that holds the stock: a product, or a variation that counts its own.
    post_id: int
    number: int
    product_id: int
    channel: str
    order_id: str
    # The change is negative for a sale.
    change: Quantity
    before: Quantity
    booked_at: float


class HandTotal(NamedTuple):
    """The units of one post that people have booked for a channel, and when the last of those orders was placed."""

    product_id: int
    post_id: int
    units: Quantity
    until: int


class Sales:
    """Reads and writes the store's sales and bookings."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.to_book = WorkQueue(store, BOOKING)

    def stock_checks(self, mirror: str) -> WorkQueue:
        """Returns the queue of the products whose stock a mirror must take from the shop itself, by the shop's IDs."""
        return WorkQueue(self._store, f"stock:{mirror}")

    async def record(self, connection: AsyncConnection, seen: Iterable[Sale]) -> set[int]:
        """Saves lines as they are now. Queues the products whose units have changed for booking, and returns their IDs.

        Of a line that is known already, only the units and the status are taken.
        """
        by_channel = defaultdict[str, dict[str, Sale]](dict)
        for sale in seen:
            by_channel[sale.channel][sale.line] = sale
        new, changed, products = [], [], set()
        for channel, lines in by_channel.items():
            for some in chunked(lines, _KEYS_A_QUERY):
                query = select(sales).where(sales.c.channel == channel, sales.c.line.in_(some))
                known = {row.line: Sale(**_read(row)) for row in await connection.execute(query)}
                for sale in map(lines.__getitem__, some):
                    if not (old := known.get(sale.line)):
                        new.append(sale)
                        if sale.waiting or sale.booked is None:
                            products.add(sale.product_id)
                    elif (old.units, old.status) != (sale.units, sale.status):
                        changed.append(sale)
                        if old.units != sale.units:
                            products.add(old.product_id)
        await put_rows(connection, sales, list(map(_stored_row, new)))
        await self.update(connection, changed, "units", "status")
        await self.to_book.add(connection, (Work(item=product_id) for product_id in sorted(products)))
        return products

    async def update(self, connection: AsyncConnection, changed: Sequence[Sale], *fields: str) -> None:
        """Saves these fields of sales that the store has. Other jobs may be writing the other fields."""
        if changed:
            this_one = sales.c.channel == bindparam("of_channel"), sales.c.line == bindparam("of_line")
            rows = [
                {"of_channel": sale.channel, "of_line": sale.line}
                | {name: _stored(name, getattr(sale, name)) for name in fields}
                for sale in sorted(changed, key=lambda sale: (sale.channel, sale.line))
            ]
            await connection.execute(sales.update().where(*this_one), rows)

    async def waiting(self, product_ids: Collection[int] | None = None, channel: str | None = None) -> list[Sale]:
        """Returns the sales that are not known to be booked in full, oldest first."""
        if product_ids is None:  # Each such product is in the queue, which is far shorter than the table.
            product_ids = {task.item for task in await self.to_book.find()}
        where = [IS_WAITING, *([sales.c.channel == channel] if channel else [])]
        return await self._sales(among(sales.c.product_id, product_ids), *where) if product_ids else []

    async def of_orders(self, channel: str, order_ids: Iterable[str]) -> list[Sale]:
        found = []
        for some in chunked(order_ids, _KEYS_A_QUERY):
            found += await self._sales(sales.c.channel == channel, sales.c.order_id.in_(some))
        return found

    async def of_lines(self, channels: Collection[str], lines: Iterable[str]) -> list[Sale]:
        found = []
        for some in chunked(lines, _KEYS_A_QUERY):
            found += await self._sales(sales.c.channel.in_(channels), sales.c.line.in_(some))
        return found

    async def placed_since(
        self, moment: float, statuses: Collection[str] | None = None, product_ids: Collection[int] | None = None
    ) -> list[Sale]:
        """Returns the lines of every channel's orders since a moment, oldest first."""
        where: list[Any] = [sales.c.placed_at >= moment, ~sales.c.needs_decision]
        if statuses is not None:
            where.append(sales.c.status.in_(statuses))
        if product_ids is not None:
            where.append(among(sales.c.product_id, product_ids))
        return await self._sales(*where)

    async def _sales(self, *where: Any) -> list[Sale]:
        found = [Sale(**_read(row)) for row in await self._store.rows(select(sales).where(*where))]
        return sorted(found, key=lambda sale: (sale.placed_at, len(sale.order_id), sale.line))

    async def note_bookings(self, connection: AsyncConnection, made: Sequence[Booking]) -> None:
        """Saves bookings that are about to be committed on the shop, in place of any from a write that failed."""
        first_numbers: dict[int, int] = {}
        for booking in made:
            first_numbers.setdefault(booking.post_id, booking.number)
        await self.forget_bookings(connection, first_numbers)
        await put_rows(connection, bookings, list(map(_stored_row, made)))

    async def forget_bookings(self, connection: AsyncConnection, first_numbers: Mapping[int, int]) -> None:
        """Deletes each of these posts' bookings from the given number on."""
        for post_id, number in sorted(first_numbers.items()):
            await connection.execute(
                bookings.delete().where(bookings.c.post_id == post_id, bookings.c.number >= number)
            )

    async def bookings_since(self, moment: float, post_ids: Collection[int] | None = None) -> list[Booking]:
        """Returns the bookings since a moment, those of each post in the order that they were made."""
        query = select(bookings).where(bookings.c.booked_at >= moment).order_by(bookings.c.post_id, bookings.c.number)
        if post_ids is not None:
            query = query.where(among(bookings.c.post_id, post_ids))
        return [Booking(**_read(row)) for row in await self._store.rows(query)]

    async def latest_bookings(self, count: int, *, skip: int) -> list[Booking]:
        """Returns so many bookings, newest first, after skipping the very newest."""
        query = select(bookings).order_by(bookings.c.booked_at.desc(), bookings.c.post_id, bookings.c.number.desc())
        return [Booking(**_read(row)) for row in await self._store.rows(query.limit(count).offset(skip))]

    async def last_numbers(self, post_ids: Collection[int]) -> dict[int, int]:
        """Returns the number of each post's last booking that the store knows of."""
        query = select(bookings.c.post_id, func.max(bookings.c.number)).group_by(bookings.c.post_id)
        rows = await self._store.rows(query.where(among(bookings.c.post_id, post_ids))) if post_ids else []
        return {row[0]: row[1] for row in rows}

    async def booked_by_hand(self, channel: str, product_ids: Collection[int], since: float) -> list[HandTotal]:
        """Returns a total for each post of these products that the channel has ever sold. Most totals are 0.

        Only the orders that were placed after `since` count towards a total.
        """
        counts = (sales.c.placed_at > since) & (sales.c.base != 0)
        units = func.sum(case((counts, sales.c.base), else_=0))
        until = func.max(case((counts, sales.c.placed_at), else_=0))
        posts = sales.c.product_id, sales.c.post_id
        query = select(*posts, units, until).where(sales.c.channel == channel, among(sales.c.product_id, product_ids))
        rows = await self._store.rows(query.group_by(*posts))
        return [HandTotal(row[0], row[1], tidy_quantity(Decimal(row[2]) / _MILLION), int(row[3])) for row in rows]

    async def sold_down(self, post_ids: Collection[int]) -> dict[int, Quantity]:
        """Returns the stock that each post's last booking left, for those that have had one in the last day."""
        recent = await self.bookings_since(time.time() - RECENT_SECONDS, post_ids) if post_ids else []
        return {booking.post_id: tidy_quantity(booking.before + booking.change) for booking in recent}


def _stored(name: str, value: Any) -> Any:
    """Returns a field's value as it is stored. Quantities are whole millionths, so that SQL adds them exactly."""
    if name not in _QUANTITIES or value is None:
        return value
    return max(-_LARGEST_STORED, min(int(value * _MILLION), _LARGEST_STORED))


def _stored_row(one: Sale | Booking) -> tuple[Any, ...]:
    return tuple(map(_stored, one.__struct_fields__, astuple(one)))


def _read(row: Any) -> dict[str, Any]:
    values = dict(row._mapping)
    for name in _QUANTITIES:
        if values.get(name) is not None:
            values[name] = tidy_quantity(Decimal(values[name]) / _MILLION)
    return values
