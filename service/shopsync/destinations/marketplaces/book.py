"""The store's rows for one channel's listings. Only the holder of its lease writes them."""

import time
from collections.abc import AsyncIterator, Collection, Container, Iterable, Sequence

import msgspec
from sqlalchemy import ColumnElement, Executable, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.chunks import chunks
from shopsync.destinations.marketplaces.listing import Standing, names_of
from shopsync.runs.lease import Lease
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import listings

LONGEST_KEY = 191
AT_ONCE = 5000
_LAST = 10
_decode = msgspec.msgpack.Decoder(Standing).decode
_encode = msgspec.msgpack.Encoder().encode

Book = dict[str, Standing]


class Listings:
    def __init__(self, store: Store, name: str, carried: int) -> None:
        self._store = store
        self._name = name
        self._carried = carried
        self._ours = listings.c.destination == name
        self._select = select(listings.c.standing).where(self._ours)

    async def pages(self) -> AsyncIterator[list[Standing]]:
        query, last = self._select.order_by(listings.c.ref).limit(AT_ONCE), ""
        while page := await self._load(query.where(listings.c.ref > last)):
            last = next(reversed(page))
            yield list(page.values())

    async def matching(self, product_ids: Iterable[int], skus: Iterable[str], refs: Iterable[str]) -> Book:
        book: Book = {}
        searches: dict[str, Iterable[int | str]] = {"product_id": product_ids, "sku": skus, "ref": refs}
        for column, values in searches.items():
            for some in chunks(filter(None, values), AT_ONCE):
                book |= await self._load(self._select.where(listings.c[column].in_(some)))
        return book

    async def waiting(self, fields: int, limit: int) -> list[Standing]:
        """The most urgent first."""
        query = self._select.where(self._awaiting(fields)).order_by(listings.c.urgency, listings.c.waiting_since)
        return list((await self._load(query.limit(limit))).values())

    async def refused(self) -> list[Standing]:
        return list((await self._load(self._select.where(listings.c.is_refused))).values())

    async def describe(self, product_id: int, held: Container[int]) -> str:
        """What the channel last accepted of a product and its variations."""
        lines = []
        for one in (await self.matching([product_id], (), ())).values():
            accepted, count = one.accepted, one.accepted.quantity if one.remaining is None else one.remaining
            state = f"on sale at {accepted.price or 'a price not known'}" if accepted.on_sale else "off sale"
            state += f", quantity {count}" if accepted.on_sale and count is not None else ""
            state += f", yet to be sent: {' '.join(names_of(bits))}" if (bits := one.pending(self._carried)) else ""
            state += ", and a change is held for approval" if one.post_id in held else ""
            lines.append(f"listing {one.ref} {state}" + (f", rejected: {one.fault}" if one.refused else ""))
        return "; ".join(lines) or "has no listing for it"

    async def backlog(self) -> tuple[int, float | None]:
        """How many wait, and since when."""
        query = select(func.count(), func.min(listings.c.waiting_since)).where(self._ours, listings.c.urgency >= 0)
        ((count, since),) = await self._store.rows(query)
        return count, since

    def _awaiting(self, fields: int) -> ColumnElement[bool]:
        return (listings.c.urgency >= 0) & (listings.c.pending.bitwise_and(fields) > 0)

    async def _load(self, query: Executable) -> Book:
        return {one.ref: one for row in await self._store.rows(query) for one in (_decode(row[0]),)}

    async def save(self, lease: Lease, changed: Collection[Standing], gone: Collection[str] = ()) -> None:
        """What is gone goes with the last of the changed, so that a listing that has a new ID is never lost."""
        pieces = list(chunks(changed, AT_ONCE)) or [[]] * bool(gone)
        for piece in pieces:
            async with self._store.write() as connection:
                await lease.check(connection)
                await self._put(connection, piece)
                for refs in chunks(gone if piece is pieces[-1] else (), AT_ONCE):
                    await connection.execute(listings.delete().where(self._ours, listings.c.ref.in_(refs)))
            await self._store.yield_to_other_writers()

    async def _put(self, connection: AsyncConnection, standings: Sequence[Standing]) -> None:
        now, rows = time.time(), []
        for one in standings:
            if pending := one.pending(self._carried):
                one.waiting_since = one.waiting_since or now
            else:
                one.waiting_since, one.batch_limit, one.forced, one.is_failing = None, 0, 0, False
            searched = one.ref, one.accepted.sku[:LONGEST_KEY], one.product_id, pending
            ordered = one.urgency + _LAST * one.is_failing if pending else None, one.waiting_since, bool(one.refused)
            rows.append((self._name, *searched, *ordered, _encode(one)))
        await put_rows(connection, listings, rows, replace=True)
