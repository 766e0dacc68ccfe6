"""Tracks revisits: notes that a record must be written to a mirror again, though it has not changed.

A *watch* is a revisit that falls due when a post that the record links to appears, goes or moves. The *gate* holds
risky changes for a person's approval. A record is *set aside* when its write has failed and will be retried.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import among, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import revisits

# The `awaited_id` of a record that waits at the gate.
GATE = 0
# The `awaited_id` of a record whose content names a term or an attribute that the mirror lacks.
NEW_TERMS = -1


class Revisit(NamedTuple):
    """A note that a record must be written again, either at a set time or when something that it awaits arrives.

    The record may have been set aside after a failure, be held or approved at the gate, or point at an image or a post
    that the mirror lacks.
    """

    record_id: int
    # The shop's ID of the image or record that is awaited, or else `GATE` or `NEW_TERMS`.
    awaited_id: int | None = None
    due_at: float | None = None
    # Why the record is set aside. With no `due_at`, it is why some of the record's numbers are refused, and the record
    # is written again when either site's settings change.
    reason: str | None = None
    # The post that a held record would overwrite. It is kept here in case the record is removed meanwhile.
    # For a watch, a checksum of the post that the awaited record had when this one was written: see `watches`.
    post_id: int | None = None


class Revisits:
    """Reads and writes one mirror's revisits in shopsync's database."""

    def __init__(self, store: Store, mirror: str, collections: Collection[str]) -> None:
        self._store = store
        self._mirror = mirror
        self._ours = (revisits.c.destination == mirror) & revisits.c.collection.in_(collections)

    async def replace(
        self, connection: AsyncConnection, collection: str, ids: Iterable[int], new: Iterable[Revisit]
    ) -> None:
        """Deletes the revisits of the records in `ids`, and adds the `new` ones."""
        theirs = self._ours, revisits.c.collection == collection, among(revisits.c.record_id, ids)
        await connection.execute(revisits.delete().where(*theirs))
        await put_rows(connection, revisits, [(None, self._mirror, collection, *revisit) for revisit in new])

    async def of_records(self, collection: str, ids: Collection[int]) -> list[Revisit]:
        query = select(*(revisits.c[name] for name in Revisit._fields))
        query = query.where(self._ours, revisits.c.collection == collection, among(revisits.c.record_id, ids))
        return [Revisit(*row) for row in await self._store.rows(query)]

    async def announce(self, connection: AsyncConnection, arrived: Collection[int]) -> None:
        """Marks as due the revisits that await these images or records. Watches are left for `wake`."""
        if arrived:
            awaiting = revisits.update().where(self._ours, among(revisits.c.awaited_id, arrived))
            await connection.execute(awaiting.where(revisits.c.post_id.is_(None)).values(due_at=time.time()))

    async def watches_on(self, ids: Collection[int]) -> list[tuple[int, int]]:
        """Returns the watches on these records, as pairs of a record's ID and the checksum that its post had then."""
        query = select(revisits.c.awaited_id, revisits.c.post_id).distinct()
        query = query.where(self._ours, among(revisits.c.awaited_id, ids), revisits.c.post_id.is_not(None))
        return [(row.awaited_id, row.post_id) for row in await self._store.rows(query)] if ids else []

    async def wake(self, watches: Collection[tuple[int, int]]) -> None:
        """Makes these watches due. They are given as the pairs that `watches_on` returns."""
        if not watches:
            return
        async with self._store.write() as connection:
            for awaited_id, noted in watches:
                these = revisits.c.awaited_id == awaited_id, revisits.c.post_id == noted
                await connection.execute(revisits.update().where(self._ours, *these).values(due_at=time.time()))

    async def held_posts(self, collection: str, ids: Collection[int]) -> dict[int, int]:
        """Returns the posts that these records would overwrite if the gate let them through, by record ID."""
        query = select(revisits.c.record_id, revisits.c.post_id).where(self._ours, revisits.c.collection == collection)
        query = query.where(among(revisits.c.record_id, ids), revisits.c.awaited_id == GATE)
        query = query.where(revisits.c.post_id.is_not(None))
        return {row.record_id: row.post_id for row in await self._store.rows(query)} if ids else {}

    async def exist(self) -> bool:
        return bool(await self._store.rows(select(revisits.c.id).where(self._ours).limit(1)))

    async def due(self, limit: int) -> dict[str, set[int]]:
        """Returns the record IDs of up to `limit` due revisits, by collection, choosing those that fell due first."""
        query = select(revisits.c.collection, revisits.c.record_id).where(self._ours, revisits.c.due_at <= time.time())
        found = defaultdict(set)
        for collection, record_id in await self._store.rows(query.order_by(revisits.c.due_at).limit(limit)):
            found[collection].add(record_id)
        return found

    async def hasten(self) -> None:
        """Marks the records that wait for a retry, or at the gate, as due now."""
        async with self._store.write() as connection:
            is_stopped = revisits.c.due_at.is_not(None) | (revisits.c.awaited_id == GATE)
            await connection.execute(revisits.update().where(self._ours, is_stopped).values(due_at=time.time()))

    async def describe(self, collection: str, record_id: int) -> list[str]:
        """Says in words why a record is held, is set aside or has had prices or measures refused."""
        query = select(revisits).where(self._ours, revisits.c.collection == collection)
        rows = await self._store.rows(query.where(revisits.c.record_id == record_id))
        held = ["held for approval"] if any(row.awaited_id == GATE for row in rows) else []
        return held + [f"set aside: {row.reason}" if row.due_at else row.reason for row in rows if row.reason]

    async def refusals(self) -> dict[str, int]:
        """Returns how many records have had prices or measures refused, by cause."""
        is_refusal = revisits.c.reason.is_not(None) & revisits.c.due_at.is_(None)
        query = select(revisits.c.reason, func.count()).where(self._ours, is_refusal).group_by(revisits.c.reason)
        return {row[0]: row[1] for row in await self._store.rows(query)}

    async def warnings(self) -> list[str]:
        """Returns messages on the first five records that are set aside, and a count of the rest."""
        set_aside = self._ours & revisits.c.reason.is_not(None) & revisits.c.due_at.is_not(None)
        ((count,),) = await self._store.rows(select(func.count()).where(set_aside))
        first = await self._store.rows(select(revisits).where(set_aside).order_by(revisits.c.record_id).limit(5))
        lines = [f"{row.collection} {row.record_id} is set aside: {row.reason}" for row in first]
        return [*lines, f"{count - len(first)} more records are set aside"] if count > len(first) else lines
