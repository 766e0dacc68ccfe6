"""Reads and writes one channel's (marketplace's) listings in shopsync's database.

A listing's *ref* is its ID on the channel. A set of its fields is an `int`: a bit mask.
"""

import time
from collections.abc import AsyncIterator, Collection, Container, Iterable, Mapping, Sequence

import msgspec
from more_itertools import chunked
from sqlalchemy import Executable, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.marketplaces.listing import QUANTITY, ListingState, in_words
from shopsync.features.marketplaces.sales import SaleRecorder
from shopsync.features.marketplaces.unbooked import UnbookedSales
from shopsync.runs.lease import Lease
from shopsync.store.dialect import copy_mark, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import listings

LONGEST_KEY = 191
AT_ONCE = 5000
# This is added to the urgency of a listing whose calls fail, so that it is sent after all the others.
_FAILING_PENALTY = 10
_decode = msgspec.msgpack.Decoder(ListingState).decode
_encode = msgspec.msgpack.Encoder().encode

# Listings' states by their `ref`.
StatesByRef = dict[str, ListingState]


async def _pages(store: Store, name: str) -> AsyncIterator[list[ListingState]]:
    query = select(listings.c.standing).where(listings.c.destination == name).order_by(listings.c.ref).limit(AT_ONCE)
    last = ""
    while page := [_decode(row[0]) for row in await store.rows(query.where(listings.c.ref > last))]:
        last = page[-1].ref
        yield page


async def count_on_sale(store: Store, name: str) -> int:
    """Returns how many of a channel's listings are on sale and were kept current, or were about to be ended."""
    count = 0
    async for page in _pages(store, name):
        count += sum(one.accepted.on_sale for one in page if one.post_id or one.waiting_since)
    return count


class StoredListings:
    """The stored states of one channel's listings. Only the worker that runs the channel's job may write them.

    `carried` is the set of fields that the channel takes. There is a `recorder` if the channel's sales are booked.
    """

    def __init__(
        self, store: Store, name: str, carried: int, unbooked: UnbookedSales, recorder: SaleRecorder | None
    ) -> None:
        self._unbooked = unbooked
        self._recorder = recorder
        self._store = store
        self._name = name
        self._carried = carried
        self._ours = listings.c.destination == name
        self._select = select(listings.c.standing).where(self._ours)

    async def pages(self) -> AsyncIterator[list[ListingState]]:
        async for page in _pages(self._store, self._name):
            yield self._with_setting(page)

    async def matching(
        self, *, product_ids: Iterable[int] = (), skus: Iterable[str] = (), refs: Iterable[str] = ()
    ) -> StatesByRef:
        """Returns the listings that have any of these product IDs, SKUs or refs."""
        by_ref: StatesByRef = {}
        searches: dict[str, Iterable[int | str]] = {"product_id": product_ids, "sku": skus, "ref": refs}
        for column, values in searches.items():
            for some in chunked(filter(None, values), AT_ONCE):
                by_ref |= {one.ref: one for one in await self._load(self._select.where(listings.c[column].in_(some)))}
        return by_ref

    async def waiting(self, fields: int, limit: int) -> list[ListingState]:
        """Returns the listings that have any of these fields yet to be sent, the most urgent first."""
        query = self._select.where(listings.c.urgency >= 0, listings.c.pending.bitwise_and(fields) > 0)
        query = query.order_by(listings.c.urgency, listings.c.waiting_since)
        return await self._load(query.limit(limit))

    async def refused(self) -> list[ListingState]:
        """Returns the listings that have a value that the channel has rejected."""
        return await self._load(self._select.where(listings.c.is_refused))

    async def describe(self, product_id: int, held: Container[int], reasons: Mapping[int, str]) -> str:
        """Says in words what the channel last accepted for a product and its variations.

        `reasons` says, by post ID, what keeps a post off sale.
        """
        lines = []
        for one in (await self.matching(product_ids=[product_id])).values():
            accepted, count = one.accepted, one.accepted.quantity if one.remaining is None else one.remaining
            state = f"on sale at {accepted.price or 'a price not known'}" if accepted.on_sale else "off sale"
            state += f" ({reasons[one.post_id]})" if not accepted.on_sale and one.post_id in reasons else ""
            state += f", quantity {count}" if accepted.on_sale and count is not None else ""
            state += f", yet to be sent: {in_words(bits)}" if (bits := one.pending(self._carried)) else ""
            state += ", and a change is held for approval" if one.post_id in held else ""
            lines.append(f"listing {one.ref} {state}" + (f", rejected: {one.fault}" if one.refused else ""))
        why_none = f" ({reasons[product_id]})" if product_id in reasons else ""
        return "; ".join(lines) or f"has no listing for it{why_none}"

    async def backlog(self) -> tuple[int, float | None]:
        """Returns how many listings wait to be sent, and since when the oldest has waited."""
        query = select(func.count(), func.min(listings.c.waiting_since)).where(self._ours, listings.c.urgency >= 0)
        ((count, since),) = await self._store.rows(query)
        return count, since

    async def store_mark(self) -> str:
        """Returns a text that changes when the store is restored from a backup."""
        async with self._store.read() as connection:
            return await copy_mark(connection, listings)

    async def distrust_counts(self, lease: Lease) -> None:
        """Has each listing's next count taken as it is. A fall until then is reported, and not booked."""
        async for page in self.pages():
            booking = [state for state in page if state.books_sales]
            for state in booking:
                state.books_sales = False
            await self.save(lease, booking)

    async def _load(self, query: Executable) -> list[ListingState]:
        return self._with_setting([_decode(row[0]) for row in await self._store.rows(query)])

    def _with_setting(self, states: list[ListingState]) -> list[ListingState]:
        """Returns these listings, none of which books sales if `book_sales` has been switched off."""
        if not self._recorder:
            for state in states:
                state.books_sales = False
        return states

    async def save(self, lease: Lease, changed: Collection[ListingState], gone: Collection[str] = ()) -> None:
        """Stores the changed listings, and deletes those whose refs are in `gone`.

        The deletions commit with the last of the changes, so that a listing with a new ID is never lost.
        """
        pieces = list(chunked(changed, AT_ONCE)) or [[]] * bool(gone)
        for piece in pieces:
            async with lease.fenced() as connection:
                await self._put(connection, piece)
                if piece is pieces[-1]:
                    for refs in chunked(gone, AT_ONCE):
                        await connection.execute(listings.delete().where(self._ours, listings.c.ref.in_(refs)))
            await self._store.yield_to_other_writers()

    async def _put(self, connection: AsyncConnection, states: Sequence[ListingState]) -> None:
        if self._recorder:
            await self._recorder.record(connection, states)
        await self._unbooked.record(connection, states)
        now, rows = time.time(), []
        for one in states:
            if not one.unsure & QUANTITY:
                one.unanswered_counts = ()
            if pending := one.pending(self._carried):
                one.waiting_since = one.waiting_since or now
            else:
                one.waiting_since, one.batch_limit, one.forced, one.is_failing = None, 0, 0, False
            searched = one.ref, one.accepted.sku[:LONGEST_KEY], one.product_id, pending
            urgency = one.urgency + _FAILING_PENALTY * one.is_failing if pending else None
            rows.append((self._name, *searched, urgency, one.waiting_since, bool(one.refused), _encode(one)))
        await put_rows(connection, listings, rows, replace=True)
