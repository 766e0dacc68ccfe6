"""Keeps a site's images in its tables and its uploads folder."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from more_itertools import chunked
from pyroaring import BitMap64

from shopsync.core.errors import UnavailableError
from shopsync.runs.lease import Lease
from shopsync.store.dialect import id_list
from shopsync.store.store import Store
from shopsync.wordpress import php
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.writer.caches import StaleCaches
from shopsync.writer.changes import Fate, PostChange, SourceKey, WriteResult
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.journal import Revision
from shopsync.writer.media import mentions, shown
from shopsync.writer.media.files import BACKUPS_KEY, FILE_KEY, SIZES_KEY, all_files, main_files
from shopsync.writer.media.library import ALT_KEY, ATTACHMENT, BeforeRemoval, Caption, ImageFiles, dimensions_of
from shopsync.writer.media.sizes import SIZE_OPTIONS, ResizeRule, site_sizes
from shopsync.writer.media.uploads import open_uploads
from shopsync.writer.planner import BATCH_SIZE
from shopsync.writer.sql import SiteSql
from shopsync.writer.ties import copies_on
from shopsync.writer.writer import Writer

if TYPE_CHECKING:
    from shopsync.writer.media.pictures import Picture

# WooCommerce's importer and WordPress's own sideloading note an image's address under these meta keys.
_ADDRESS_KEYS = ("_wc_attachment_source", "_source_url")
_ATTACHMENT_META = (
    "SELECT meta_value, post_id FROM {postmeta} JOIN {posts} ON ID = post_id"
    " WHERE meta_key = ? AND post_type = 'attachment' AND meta_value <> ''"
)


class SqlLibrary:
    """The images of a site whose database is written. It is a `MediaLibrary`, which describes the methods.

    A withdrawn attachment stays as a private post, and gets its files back when the same picture is stored again.
    """

    sees_all_uses = True

    def __init__(self, store: Store, writer: Writer) -> None:
        self._store = store
        self._writer = writer
        self._target = writer.target
        self._uploads = open_uploads(self._target.settings)
        self._uploads_url = ""
        self.obstacle = "" if self._uploads else "set uploads_dir, uploads_sftp or uploads_ftp"

    async def aclose(self) -> None:
        if self._uploads:
            await self._uploads.aclose()

    def source_key(self, meta_key: str, value: str) -> SourceKey:
        return SourceKey(meta_key, value)

    async def by_source(self, meta_key: str, *, afresh: bool = False) -> Mapping[str, int]:
        if not afresh:
            return await self._target.post_ids_by_source(meta_key)
        async with self._target.reading() as sql:
            rows, copies = await sql.rows(_ATTACHMENT_META, meta_key), await copies_on(sql)
        return {value: post_id for value, post_id in sorted(rows, reverse=True) if post_id not in copies}

    async def public_ones(self, meta_key: str, values: Collection[str]) -> dict[str, int]:
        ours = await self.by_source(meta_key) if values else {}
        if not (found := {value: post_id for value in values if (post_id := ours.get(value))}):
            return {}
        async with self._target.reading() as sql:
            withdrawn = await shown.withdrawn_among(sql, found.values())
        return {value: post_id for value, post_id in found.items() if post_id not in withdrawn}

    async def addresses(self) -> list[tuple[str, int]]:
        async with self._target.reading() as sql:
            folder = await _uploads_url(sql)
            found = [(f"{folder}/{file}", post_id) for file, post_id in await sql.rows(_ATTACHMENT_META, FILE_KEY)]
            for key in _ADDRESS_KEYS:
                found += ((url, post_id) for url, post_id in await sql.rows(_ATTACHMENT_META, key))
        return found

    async def files_of(self, ids: Collection[int]) -> dict[int, ImageFiles]:
        if not ids:
            return {}
        async with self._target.reading() as sql:
            uploads_url, files = await _uploads_url(sql), await main_files(sql, ids)
            query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND post_id IN"
            metadata = dict(await sql.rows_among(query, files, SIZES_KEY))
        found = {}
        for post_id, file in files.items():
            folder = f"{uploads_url}/{PurePosixPath(file).parent}"
            sizes = map(php.as_array, php.as_array(php.stored_array(metadata.get(post_id)).get("sizes")).values())
            urls = {dimensions_of(size): f"{folder}/{size.get('file')}" for size in sizes}
            found[post_id] = ImageFiles(f"{uploads_url}/{file}", urls)
        return found

    async def sizes(self) -> Mapping[str, ResizeRule]:
        schema = await self._target.check()
        async with self._target.reading() as sql:
            options = await sql.options((*OPTIONS, *SIZE_OPTIONS))
        self._uploads_url = Site(options, {}).uploads_url
        return site_sizes(options, has_woocommerce=schema.has_woocommerce)

    async def store(self, picture: "Picture", title: str, source_key: SourceKey) -> PostChange:
        assert self._uploads
        await self._uploads.put(picture.files)
        guid = f"{self._uploads_url}/{picture.path}"
        return PostChange(
            source_key=source_key,
            post_type=ATTACHMENT,
            values={"name": title, "status": "inherit", "mime_type": picture.mime_type, "guid": guid},
            meta={FILE_KEY: picture.path, SIZES_KEY: picture.metadata},
        )

    async def attach(self, stored: Sequence[PostChange], lease: Lease) -> list[WriteResult]:
        return await self._writer.write(stored, lease)

    async def write_captions(self, captions: Sequence[Caption], lease: Lease) -> list[WriteResult]:
        changes = [
            PostChange(source_key=source_key, values={"name": title} if title else {}, meta={ALT_KEY: alt or None})
            for source_key, title, alt in captions
        ]
        return await self._writer.write(changes, lease)

    async def write_alt_texts(self, texts: Mapping[int, str], lease: Lease) -> list[WriteResult]:
        async with self._target.reading() as sql:
            query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND post_id IN"
            stored = dict(await sql.rows_among(query, texts, ALT_KEY))
        ids = [image_id for image_id, text in texts.items() if text != (stored.get(image_id) or "")]
        results = await self._writer.write(
            [PostChange(id=one, meta={ALT_KEY: texts[one] or None}) for one in ids], lease
        )
        return [result._replace(post_id=image_id) for image_id, result in zip(ids, results, strict=True)]

    async def undo(self, revisions: list[Revision], lease: Lease) -> list[Revision]:
        return revisions

    async def unshown_among(self, ids: BitMap64) -> BitMap64:
        async with self._target.reading() as sql:
            return await shown.unshown_among(sql, ids)

    async def withdraw(self, ids: Sequence[int], lease: Lease) -> int:
        hiding = [PostChange(id=post_id, values={"status": shown.WITHDRAWN_STATUS}) for post_id in ids]
        return sum(result.fate is Fate.CHANGED for result in await self._writer.write(hiding, lease))

    async def finish_withdrawals(self, meta_key: str, lease: Lease, before_removal: BeforeRemoval) -> None:
        if not (ours := BitMap64((await self.by_source(meta_key)).values())):
            return
        async with self._target.reading() as sql:
            withdrawn = await shown.withdrawn_with_files(sql, ours)
        if withdrawn and self.obstacle:
            raise UnavailableError(f"{self.obstacle} again")
        for ids in chunked(withdrawn, BATCH_SIZE):
            async with self._target.reading() as sql:
                files = await shown.files_of_their_own(sql, ids)
            before_removal(files)
            await self._remove_files(files)
            no_files = dict.fromkeys((FILE_KEY, SIZES_KEY, BACKUPS_KEY))
            await self._writer.write([PostChange(id=post_id, meta=no_files) for post_id in ids], lease)

    async def unmentioned_among(self, ids: Collection[int]) -> set[int]:
        async with self._target.reading() as sql:
            return await mentions.unmentioned_among(sql, ids)

    async def delete(self, ids: Collection[int], lease: Lease) -> None:
        async with self._target.transaction() as sql:
            # Staff may have picked one during the search.
            if not (ids := set(ids) - await mentions.picked(sql)):
                return
            files = await all_files(sql, ids)
            await sql.execute(f"DELETE FROM {{postmeta}} WHERE post_id IN {id_list(ids)}")
            await sql.execute(f"DELETE FROM {{posts}} WHERE ID IN {id_list(ids)} AND post_type = 'attachment'")
            async with self._store.write() as connection:
                await lease.check(connection)
                purges = StaleCaches(posts=set(ids)).pieces() if self._target.plugin else []
                await self._writer.follow_ups.add(connection, [FollowUp(FollowUpKind.PURGE, one) for one in purges])
        await self._remove_files(files)

    async def _remove_files(self, paths: list[str]) -> None:
        if self._uploads and paths:
            await self._uploads.remove(paths)


async def _uploads_url(sql: SiteSql) -> str:
    return Site(await sql.options(OPTIONS), {}).uploads_url
