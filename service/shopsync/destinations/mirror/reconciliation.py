"""Compares every record with its post, and every post of ours with the catalogue."""

from collections.abc import Awaitable, Callable, Mapping

import msgspec
from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.catalogue.readings import MAX_ID, State
from shopsync.chunks import chunks
from shopsync.destinations.mirror.copier import Copier, Manner
from shopsync.destinations.mirror.loading import IS_HIDDEN
from shopsync.logs import log
from shopsync.runs.cap import Cap
from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import collections, records
from shopsync.writer.changes import Fate
from shopsync.writer.writer import Writer

_PAGE_SIZE = 5000


class _Place(msgspec.Struct):
    done: list[str] = []
    after: int = 0
    has_created: bool = False
    is_second_pass: bool = False


def absence_subject(mirror: str, collection: str) -> str:
    return f"absent:{mirror}:{collection}"


class Reconciliation:
    def __init__(
        self,
        store: Store,
        writer: Writer,
        copiers: Mapping[str, Copier],
        manner_of: Callable[[str, Lease], Awaitable[Manner | None]],
        cap_percent: float,
    ) -> None:
        self._store = store
        self._writer = writer
        self._copiers = copiers
        self._manner_of = manner_of
        self._cap_percent = cap_percent

    async def step(self, lease: Lease) -> bool:
        place = msgspec.convert(lease.place or {}, _Place)
        collection = next((name for name in self._copiers if name not in place.done), None)
        if collection is None:
            # Records that point at a post that had to be made anew still have its old ID.
            if repeats := place.has_created and not place.is_second_pass and not lease.is_dry:
                await lease.save(_Place(is_second_pass=True))
            return repeats
        manner = await self._manner_of(collection, lease)
        query = select(records.c.id).where(records.c.collection == collection, records.c.fingerprint.is_not(None))
        page = await self._store.rows(query.where(records.c.id > place.after).order_by(records.c.id).limit(_PAGE_SIZE))
        if manner and page:
            ids = [row.id for row in page if lease.includes(row.id)]
            results = await self._copiers[collection].copy(ids, lease, manner._replace(is_repair=True))
            place.has_created |= any(result.fate is Fate.CREATED for result in results.values())
            place.after = page[-1].id
            lease.progress.advance(collection, 0 if place.is_second_pass else len(ids))
        else:
            if manner and not place.is_second_pass:
                await self.withdraw_strays(collection, lease, manner)
            place.done, place.after = [*place.done, collection], 0
        await lease.save(place)
        return True

    async def withdraw_strays(self, collection: str, lease: Lease, manner: Manner) -> None:
        published, manner = await self._published(collection), manner._replace(is_repair=True)
        hidden: list[int] = []
        absent: list[int] = []
        for ids in chunks(filter(lease.includes, published), _PAGE_SIZE):
            query = select(records.c.id, records.c.state, records.c.change_number, IS_HIDDEN.label("is_hidden"))
            rows = await self._store.rows(query.where(records.c.collection == collection, among(records.c.id, ids)))
            hidden += (row.id for row in rows if row.is_hidden)
            absent += set(ids) - {row.id for row in rows if row.change_number or row.state != State.ABSENT.value}
        await self._copiers[collection].copy(hidden, lease, manner)
        if await self._may_remove(collection, sorted(absent), len(published), lease):
            await self._copiers[collection].copy(absent, lease, manner)

    async def _published(self, collection: str) -> BitMap64:
        target, key = self._writer.target, self._copiers[collection].mark_key
        async with target.transaction(is_dry=True) as sql:
            marked = await target.marks.of(sql, key, afresh=True)
            query = "SELECT ID FROM {posts} WHERE post_type = ? AND post_status = 'publish'"
            live = await sql.ids(query, self._copiers[collection].post_type)
        named = (int(value) for value, post_id in marked.pairs() if post_id in live and value and value.isdecimal())
        return BitMap64(record_id for record_id in named if record_id <= MAX_ID)

    async def _may_remove(self, collection: str, absent: list[int], size: int, lease: Lease) -> bool:
        async with self._store.write() as connection:
            await lease.check(connection)
            head = (await connection.execute(select(collections).where(collections.c.name == collection))).one()
            cap = Cap(connection, absence_subject(self._writer.name, collection))
            if absent and head.verified_at is None:
                return False
            refusal = None
            if absent:
                allowance = await cap.allowance(size)
                refusal = allowance.refusal(len(absent), self._cap_percent)
                refusal = refusal or (None if head.size else "the catalogue has none at all")
            if refusal:
                reason = f"{collection} on {self._writer.target.what}: {refusal}"
                lease.progress.of(collection).held += len(absent)
                log.warning("record.held", collection=collection, ids=absent, reason=reason)
                if not lease.is_dry:
                    await cap.hold(lease.run_id, absent, allowance, reason)
            elif not lease.is_dry:
                await cap.lift_hold(
                    RunState.CANCELLED, f"superseded by run {lease.run_id}, which found nothing to hold"
                )
                if absent:
                    await cap.spend(len(absent), allowance)
        return not refusal
