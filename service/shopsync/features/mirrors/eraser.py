"""Deletes from a mirror the posts of records that were deleted for good on the shop, and their images.

It acts only on collections with `erase = true`, and only on posts that have been unpublished already. So the caps on
removals have had their say.
"""

from collections.abc import Collection, Mapping

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.catalogue.edit import select_missing
from shopsync.catalogue.readings import ERASED, MAX_ID, ReadingState
from shopsync.core.logs import log
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.runs.lease import Lease
from shopsync.store.dialect import among
from shopsync.store.tables import collections, records
from shopsync.writer.erasing import ErasedPost
from shopsync.writer.media.shown import orphans_among
from shopsync.writer.planner import BATCH_SIZE


class Eraser:
    """Erases one mirror's posts whose records are gone for good. Each of its methods is safe to repeat."""

    def __init__(self, parts: MirrorParts) -> None:
        self._parts = parts
        self._store, self._target = parts.store, parts.target
        self._collections = {one.name: one for one in parts.collections if parts.settings.collections[one.name].erase}

    async def erase_among(self, name: str, removed: Collection[int], lease: Lease) -> None:
        """Erases the posts of those records that are gone for good, among some that have just been removed."""
        if removed and (collection := self._collections.get(name)):
            erased = await self._erased_among(name, removed)
            if erased and await self._erase(collection, erased, lease):
                await self._erase_images(lease)

    async def sweep(self, name: str, lease: Lease) -> None:
        """Erases all that is due in a collection, such as what a hold kept or what was deleted before a new store."""
        if not (collection := self._collections.get(name)):
            return
        drafts = await self._unpublished(collection, await self._posts_by_record(collection))
        erased = await self._erased_among(name, drafts) | await self._unknown_and_deleted(collection, drafts)
        await self._erase(collection, set(filter(lease.includes, erased)), lease)
        await self._erase_images(lease)

    async def _erased_among(self, name: str, ids: Collection[int]) -> set[int]:
        """Returns the IDs of those records that the catalogue has as deleted for good.

        While removals are held there are none, since a shop that has lost its public records has lost its hidden ones
        too, and no cap counts those.
        """
        if not ids or await self._store.rows(select_missing(name).limit(1)):
            return set()
        query = select(records.c.id).where(records.c.collection == name, records.c.reason == ERASED)
        query = query.where(records.c.fingerprint.is_(None))
        found = [await self._store.rows(query.where(among(records.c.id, some))) for some in chunked(ids, BATCH_SIZE)]
        return {row.id for rows in found for row in rows}

    async def _unknown_and_deleted(self, collection: MirroredCollection, drafts: Mapping[int, int]) -> set[int]:
        """Returns the IDs of the drafts' records that the catalogue has never heard of, and that the shop lacks too.

        If such a record still has a published post, the mirror's own cap is holding it, and there are none.
        """
        name = collection.name
        (head,) = await self._store.rows(select(collections).where(collections.c.name == name))
        if not (drafts and self._parts.settings.shop and head.verified_at and head.size):
            return set()
        known = BitMap64(row.id for row in await self._store.rows(select(records.c.id).filter_by(collection=name)))
        unknown = [id_ for id_ in await self._posts_by_record(collection) if id_ not in known]
        if not unknown or not drafts.keys() >= set(unknown) or await self._store.rows(select_missing(name).limit(1)):
            return set()
        readings = [await self._parts.source.read(name, some) for some in chunked(unknown, BATCH_SIZE)]
        return {one.id for some in readings for one in some if one.state == ReadingState.ABSENT}

    async def _posts_by_record(self, collection: MirroredCollection) -> dict[int, int]:
        posts = await self._target.post_ids_by_source(collection.source_meta_key)
        return {int(value): post_id for value, post_id in posts.items() if value.isdecimal() and int(value) <= MAX_ID}

    async def _unpublished(self, collection: MirroredCollection, posts: Mapping[int, int]) -> dict[int, int]:
        """Returns those entries of a map from record ID to post ID whose posts are not published."""
        query = "SELECT ID FROM {posts} WHERE post_type = ? AND post_status <> 'publish'"
        async with self._target.reading() as sql:
            unpublished = await sql.ids(query, collection.post_type)
        return {record_id: post_id for record_id, post_id in posts.items() if post_id in unpublished}

    async def _erase(self, collection: MirroredCollection, record_ids: set[int], lease: Lease) -> bool:
        """Erases these records' unpublished posts, and returns whether there were any. A dry run only notes them."""
        name, posts = collection.name, await self._posts_by_record(collection)
        posts = {id_: posts[id_] for id_ in sorted(record_ids) if id_ in posts}
        if not posts:
            return False
        if lease.is_dry:
            notes = (f"{name} {id_} would be erased, since it was deleted for good" for id_ in posts)
            lease.progress.notes += [note for note in notes if note not in lease.progress.notes]
            return False
        for some in chunked((await self._unpublished(collection, posts)).items(), BATCH_SIZE):
            erased = await self._parts.writer.erase([ErasedPost(post_id, name, id_) for id_, post_id in some], lease)
            ids, post_ids = [one.shop_id for one in erased], [one.post_id for one in erased]
            log.info("record.erased", collection=name, ids=ids, post_ids=post_ids)
        return True

    async def _erase_images(self, lease: Lease) -> None:
        """Erases the withdrawn attachments that no post names any more. Their titles may be people's names."""
        images = self._parts.images
        if lease.is_dry or not (ours := await images.attachment_ids()):
            return
        await images.withdraw_unused(lease)
        async with self._target.reading() as sql:
            orphans = await orphans_among(sql, ours)
        for ids in chunked(orphans, BATCH_SIZE):
            await self._parts.writer.erase([ErasedPost(post_id) for post_id in ids], lease)
            log.info("image.erased", post_ids=ids)
