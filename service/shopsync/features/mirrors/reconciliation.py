"""Repairs a mirror by comparing it with the catalogue, shopsync's copy of the shop's public posts (records)."""

from collections.abc import Awaitable, Callable, Mapping

import msgspec
from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.catalogue.readings import MAX_ID, ReadingState
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.loading import IS_HIDDEN
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.work import WriteMode
from shopsync.runs.lease import Lease
from shopsync.store.dialect import among
from shopsync.store.tables import collections, records
from shopsync.writer.changes import Fate

_PAGE_SIZE = 5000
_REPAIR = WriteMode(is_repair=True)


class _Checkpoint(msgspec.Struct):
    """How far a reconciliation has got: the collections that are done, and the last record ID in the current one."""

    done: list[str] = []
    after: int = 0
    has_created: bool = False
    is_second_pass: bool = False


class Reconciliation:
    """The daily job that rewrites each post that differs from its record, and unpublishes those with no record."""

    def __init__(
        self, parts: MirrorParts, copiers: Mapping[str, Copier], can_write: Callable[[str, Lease], Awaitable[bool]]
    ) -> None:
        self._store, self._target = parts.store, parts.target
        self._copiers = copiers
        self._can_write = can_write

    async def step(self, lease: Lease) -> bool:
        """Repairs one page of records, or finishes a collection. Returns whether more remains."""
        checkpoint = msgspec.convert(lease.checkpoint or {}, _Checkpoint)
        collection = next((name for name in self._copiers if name not in checkpoint.done), None)
        if collection is None:
            # Records that point at a post that had to be made anew still have its old ID.
            if repeats := checkpoint.has_created and not checkpoint.is_second_pass and not lease.is_dry:
                await lease.save(_Checkpoint(is_second_pass=True))
            return repeats
        copier, can_write = self._copiers[collection], await self._can_write(collection, lease)
        query = select(records.c.id).where(records.c.collection == collection, records.c.fingerprint.is_not(None))
        query = query.where(records.c.id > checkpoint.after).order_by(records.c.id)
        page = await self._store.rows(query.limit(_PAGE_SIZE))
        if can_write and page:
            ids = [row.id for row in page if lease.includes(row.id)]
            results = await copier.copy(ids, lease, _REPAIR)
            checkpoint.has_created |= any(result.fate is Fate.CREATED for result in results.values())
            checkpoint.after = page[-1].id
            lease.progress.advance(collection, 0 if checkpoint.is_second_pass else len(ids))
        else:
            if can_write and not checkpoint.is_second_pass:
                await self.withdraw_strays(collection, lease)
            while can_write and await copier.gates.needs_settling(lease):
                await copier.copy(await copier.gates.settle(lease), lease, _REPAIR)
            checkpoint.done, checkpoint.after = [*checkpoint.done, collection], 0
        await lease.save(checkpoint)
        return True

    async def withdraw_strays(self, collection: str, lease: Lease) -> None:
        """Unpublishes the posts that shopsync wrote for records that are not public.

        If the catalogue knows that a record is hidden or removed, its post is unpublished at once. Posts whose records
        it does not know are held for a person's approval if there are too many.
        """
        copier = self._copiers[collection]
        published = await self._published(copier.collection)
        hidden: list[int] = []
        absent: list[int] = []
        for ids in chunked(filter(lease.includes, published), _PAGE_SIZE):
            query = select(records.c.id, records.c.state, records.c.change_number, IS_HIDDEN.label("is_hidden"))
            rows = await self._store.rows(query.where(records.c.collection == collection, among(records.c.id, ids)))
            hidden += (row.id for row in rows if row.is_hidden)
            absent += set(ids) - {row.id for row in rows if row.change_number or row.state != ReadingState.ABSENT.value}
        await copier.copy(hidden, lease, _REPAIR)
        (head,) = await self._store.rows(select(collections).where(collections.c.name == collection))
        if head.verified_at is not None:  # before the first full read, an absent record may just be unread
            objection = "" if head.size else "the catalogue has none at all"
            leaving = await copier.gates.strays_that_may_go(sorted(absent), len(published), objection, lease)
            await copier.copy(leaving, lease, _REPAIR)

    async def _published(self, collection: MirroredCollection) -> BitMap64:
        """Returns the IDs of the records that have a published post, read afresh from the mirror."""
        async with self._target.transaction(is_dry=True) as sql:
            posts = await self._target.source_key_index.of(sql, collection.source_meta_key, afresh=True)
            query = "SELECT ID FROM {posts} WHERE post_type = ? AND post_status = 'publish'"
            live = await sql.ids(query, collection.post_type)
        named = (int(value) for value, post_id in posts.pairs() if post_id in live and value and value.isdecimal())
        return BitMap64(record_id for record_id in named if record_id <= MAX_ID)
