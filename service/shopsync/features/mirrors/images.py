"""Copies images to the mirror in the background, so that no record waits for a download."""

import asyncio
import time
from collections.abc import Collection, Mapping

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import Exists, exists, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError, UnreadableError, describe
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop
from shopsync.features.mirrors import unused_images
from shopsync.features.mirrors.revisits import Revisits
from shopsync.runs.lease import Lease
from shopsync.store.dialect import AnyRow, among, put_rows
from shopsync.store.findings import Finding, replace_findings
from shopsync.store.store import Store
from shopsync.store.tables import downloads, revisits
from shopsync.wordpress.records import Image
from shopsync.writer.changes import Fate, PostChange, SourceKey
from shopsync.writer.media.attachments import Attachments, ShopAddresses, file_name
from shopsync.writer.media.files import BACKUPS_KEY, FILE_KEY, SIZES_KEY
from shopsync.writer.writer import BATCH_SIZE, Writer

_DOWNLOADS_AT_ONCE = 64
_BACKOFF = Backoff(5, 3600)


class MirrorImages:
    """Downloads one mirror's images, makes attachments of them, and withdraws those that nothing shows any more.

    Requested downloads are rows in the store, so they outlast the process.
    """

    def __init__(
        self, store: Store, writer: Writer, source_meta_key: str, waits: Revisits, shop: ShopAddresses
    ) -> None:
        self._store = store
        self._writer = writer
        self._source_meta_key = source_meta_key
        self._revisits = waits
        self._ours = downloads.c.destination == writer.name
        self._attachments = Attachments(writer.target, shop)
        self._tasks: dict[AnyRow, asyncio.Task[PostChange]] = {}
        # Whether a write may have left an image that nothing shows.
        self.may_be_unused = False
        # Files that were removed while downloads were under way. One of those may have written the same file.
        self._removed_meanwhile: set[str] = set()

    async def aclose(self) -> None:
        await stop(*self._tasks.values())
        await self._attachments.aclose()

    @property
    def pending(self) -> list[asyncio.Task[PostChange]]:
        """The downloads that have been started and not yet attached."""
        return list(self._tasks.values())

    @property
    def are_copied(self) -> bool:
        """Whether images are copied at all, which takes a way to store files on the mirror."""
        return self._attachments.has_uploads_folder

    def _source_key(self, image_id: int, url: str) -> SourceKey:
        """Returns the source key of an image's attachment: the shop's ID and the file's name.

        Editing an image gives its file a new name, and so a new key. Moving the shop does not.
        """
        return SourceKey(self._source_meta_key, f"{image_id} {file_name(url)[-150:]}")

    def captions(self, images: Collection[Image]) -> list[PostChange]:
        """Returns the changes that update the names and alt texts of these images' attachments.

        Writing them also reveals attachments that were deleted. An empty name overwrites nothing, since one record may
        keep back a name that another gives for the same image.
        """
        return [
            PostChange(
                source_key=self._source_key(image.id, image.src),
                values={"name": image.name} if image.name else {},
                meta={"_wp_attachment_image_alt": image.alt or None},
            )
            for image in images
        ]

    async def attached(self, urls: Mapping[int, str]) -> dict[int, int]:
        """Returns the mirror's attachment IDs for these images, by the shop's IDs.

        A withdrawn attachment is left out, since its image has to be fetched again.
        """
        posts_by_source_id = await self._writer.target.post_ids_by_source(self._source_meta_key) if urls else {}
        found = {
            id_: own for id_, url in urls.items() if (own := posts_by_source_id.get(self._source_key(id_, url).value))
        }
        if not found:
            return {}
        async with self._writer.target.reading() as sql:
            withdrawn = await unused_images.withdrawn_among(sql, found.values())
        return {id_: own for id_, own in found.items() if own not in withdrawn}

    async def withdraw_unused(self, lease: Lease) -> None:
        """Takes the images that nothing public shows off the site. Each step can be repeated after a crash."""
        self.may_be_unused = False
        target = self._writer.target
        if not (posts_by_source_id := await target.post_ids_by_source(self._source_meta_key)):
            return
        # An image that has just arrived is not shown until its record has been written again.
        rows = await self._store.rows(select(revisits.c.awaited_id).where(revisits.c.due_at.is_not(None)).distinct())
        awaited = {str(row.awaited_id) for row in rows}
        ours = BitMap64(posts_by_source_id.values())
        arrived = BitMap64(own for value, own in posts_by_source_id.items() if value.partition(" ")[0] in awaited)
        async with target.reading() as sql:
            unused = await unused_images.unused_among(sql, ours - arrived)
        for ids in chunked(unused, BATCH_SIZE):
            hiding = [PostChange(id=id_, values={"status": unused_images.WITHDRAWN_STATUS}) for id_ in ids]
            results = await self._writer.write(hiding, lease)
            lease.progress.of("images").removed += sum(result.fate is Fate.CHANGED for result in results)
            log.info("image.withdrawn", post_ids=ids)
        findings = []
        try:
            await self._remove_files(ours, lease)
        except UnavailableError as error:
            message = f"{self._writer.name}: the files of withdrawn images are still public: {error}"
            findings.append(Finding(message, is_problem=True))
        await replace_findings(self._store, f"mirror:{self._writer.name}:images", findings)

    async def _remove_files(self, ours: BitMap64, lease: Lease) -> None:
        """Deletes the files of our withdrawn attachments, and then the meta that names those files."""
        async with self._writer.target.reading() as sql:
            withdrawn = await unused_images.withdrawn_with_files(sql, ours)
        if withdrawn and not self.are_copied:
            raise UnavailableError("set uploads_dir, uploads_sftp or uploads_ftp again")
        for ids in chunked(withdrawn, BATCH_SIZE):
            async with self._writer.target.reading() as sql:
                files = await unused_images.files_of_their_own(sql, ids)
            if self._tasks:
                self._removed_meanwhile.update(files)
            await self._attachments.remove_files(files)
            no_files = dict.fromkeys((FILE_KEY, SIZES_KEY, BACKUPS_KEY))
            await self._writer.write([PostChange(id=id_, meta=no_files) for id_ in ids], lease)

    async def request(self, connection: AsyncConnection, urls: Mapping[int, str]) -> None:
        """Queues downloads of these images, given as URLs by the shop's IDs, unless they are queued already."""
        if urls:
            query = select(downloads.c.image_id, downloads.c.url).where(self._ours, among(downloads.c.image_id, urls))
            known = {tuple(row) for row in await connection.execute(query)}
            rows = [(self._writer.name, *image, time.time(), 0, None) for image in urls.items() if image not in known]
            await put_rows(connection, downloads, rows, replace=True)

    async def has_work(self) -> bool:
        return self.may_be_unused or bool(await self._due(1))

    async def hasten(self) -> None:
        """Makes all queued downloads due at once, including those that wait for a retry."""
        async with self._store.write() as connection:
            await connection.execute(downloads.update().where(self._ours).values(due_at=time.time()))

    async def warnings(self) -> list[str]:
        """Returns a message for each of up to five reasons why downloads are failing."""
        query = select(downloads.c.reason, func.count(), func.min(downloads.c.image_id)).group_by(downloads.c.reason)
        failing = await self._store.rows(query.where(self._ours, downloads.c.failures > 0, _is_awaited()).limit(5))
        return [
            f"image {first}{f' and {count - 1} more' if count > 1 else ''} will be tried again: {reason}"
            for reason, count, first in failing
        ]

    async def step(self, lease: Lease) -> bool:
        """Attaches the finished downloads and starts more. Returns whether any download had ended."""
        if ended := {row: self._tasks.pop(row) for row, task in list(self._tasks.items()) if task.done()}:
            await self._attach(ended, lease)
        if not self._tasks:
            self._removed_meanwhile.clear()
        if len(self._tasks) <= _DOWNLOADS_AT_ONCE // 2:
            busy = {row.image_id for row in self._tasks}
            if due := [row for row in await self._due(_DOWNLOADS_AT_ONCE) if row.image_id not in busy]:
                await self._start(due)
        return bool(ended)

    async def _due(self, limit: int) -> list[AnyRow]:
        query = select(downloads).where(self._ours, downloads.c.due_at <= time.time(), _is_awaited())
        return list(await self._store.rows(query.order_by(downloads.c.due_at).limit(limit))) if self.are_copied else []

    async def _start(self, due: list[AnyRow]) -> None:
        library = await self._attachments.library()
        for row in due:
            source_key = self._source_key(row.image_id, row.url)
            self._tasks[row] = asyncio.create_task(self._attachments.bring(row.url, source_key, library))

    async def _attach(self, ended: dict[AnyRow, asyncio.Task[PostChange]], lease: Lease) -> None:
        """Writes the attachments of finished downloads, wakes the records that await them, and queues retries."""
        failures = {row: error for row, task in ended.items() if (error := task.exception())}
        files = {row: task.result().meta[FILE_KEY] for row, task in ended.items() if row not in failures}
        # A download whose file was removed meanwhile stays due, and is fetched once more.
        arrived = [row for row, file in files.items() if file not in self._removed_meanwhile]
        self._removed_meanwhile.difference_update(files.values())
        results = await self._writer.write([ended[row].result() for row in arrived], lease)
        failures |= {row: UnreadableError(one.reason) for row, one in zip(arrived, results, strict=True) if one.reason}
        attached = [row.image_id for row in arrived if row not in failures]
        async with self._store.write() as connection:
            await connection.execute(downloads.delete().where(self._ours, among(downloads.c.image_id, attached)))
            await self._revisits.announce(connection, attached)
            for row, error in failures.items():
                wait = _BACKOFF.after(row.failures + 1)
                retry = {"due_at": time.time() + wait, "failures": row.failures + 1, "reason": describe(error)}
                await connection.execute(
                    downloads.update().where(self._ours, downloads.c.image_id == row.image_id), retry
                )
        for row, error in failures.items():
            log_failure("image.failed", error, ids=[row.image_id])
            lease.progress.skip("images", row.image_id, describe(error))
        if attached:
            self.may_be_unused = True  # its record may have left while it was fetched
            lease.progress.of("images").created += len(attached)
            log.info("image.mirrored", ids=attached, post_ids=[one.post_id for one in results if not one.reason])


def _is_awaited() -> Exists:
    """Returns the SQL condition that some record still waits for a download."""
    return exists().where(
        revisits.c.destination == downloads.c.destination, revisits.c.awaited_id == downloads.c.image_id
    )
