"""Copies images to the mirror in the background, so that no record waits for a download.

To *withdraw* an image is to take its attachment out of the site's API and delete its files.
"""

import asyncio
import math
import time
from collections.abc import Collection, Mapping

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import exists, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError, UnreadableError, describe
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop
from shopsync.features.mirrors.replaced_images import ReplacedImages
from shopsync.features.mirrors.revisits import Revisits
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.lease import Lease
from shopsync.settings.sections import WriteOptions
from shopsync.store.dialect import among
from shopsync.store.findings import Finding, Kind, destination_subject, replace_findings
from shopsync.store.store import Store
from shopsync.store.tables import due_work, revisits
from shopsync.wordpress.records import Image
from shopsync.writer.changes import PostChange, SourceKey, WriteResult
from shopsync.writer.media.attachments import Attachments, ShopAddresses, file_name
from shopsync.writer.media.files import FILE_KEY
from shopsync.writer.media.library import Caption, WithdrawalError
from shopsync.writer.planner import BATCH_SIZE
from shopsync.writer.writer import Writer

_DOWNLOADS_AT_ONCE = 64
# While downloads go on, this is how often they start a search for images whose records left while they were fetched.
_SEARCH_SECONDS = 10
_RETRY_SECONDS = 300
_BACKOFF = Backoff(5, 3600)


class MirrorImages:
    """Downloads one mirror's images, makes attachments of them, and withdraws those that nothing shows any more.

    Downloads are queued in shopsync's database, so they survive a restart. An entry's `item` is the shop's ID of the
    image, and its `details` is the URL.
    """

    def __init__(
        self,
        store: Store,
        writer: Writer,
        options: WriteOptions,
        source_meta_key: str,
        waits: Revisits,
        shop: ShopAddresses,
    ) -> None:
        self._store = store
        self._name, self._media = writer.name, writer.media
        self._source_meta_key = source_meta_key
        self._revisits = waits
        self.replaced = ReplacedImages(store, writer)
        self._queue = WorkQueue(store, f"downloads:{writer.name}")
        # An image is fetched only while some record still waits for it.
        self._is_awaited = exists().where(
            revisits.c.destination == writer.name, revisits.c.awaited_id == due_work.c.item
        )
        self._attachments = Attachments(writer.media, options, shop)
        self._tasks: dict[Work, asyncio.Task[PostChange]] = {}
        # Whether a write may have left an image that nothing shows.
        self.may_be_unused = False
        # When the first image arrived that no search for unused images has followed yet.
        self._arrived_at: float | None = None
        # When to try again to withdraw images, after the site has refused.
        self._retry_at = math.inf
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
        """Whether images are copied at all, which needs a way to store files on the mirror."""
        return not self._media.obstacle

    def _source_key(self, image_id: int, url: str) -> SourceKey:
        """Returns what identifies an image's attachment on the mirror: the shop's ID and the file's name.

        An image that is edited in the shop gets a new file name, and so a new attachment. A new host name changes
        nothing.
        """
        return self._media.source_key(self._source_meta_key, f"{image_id} {file_name(url)[-150:]}")

    async def write_captions(self, images: Collection[Image], lease: Lease) -> list[WriteResult]:
        """Updates the names and alt texts of these images' attachments, which also reveals those that were deleted.

        An empty name overwrites nothing, since one record may omit an image's name while another has it.
        """
        captions = [Caption(self._source_key(image.id, image.src), image.name, image.alt) for image in images]
        return await self._media.write_captions(captions, lease)

    async def attached(self, urls: Mapping[int, str]) -> dict[int, int]:
        """Maps the shop's ID of each image in `urls` to its attachment ID on the mirror, if it has one.

        A withdrawn attachment is left out, since its image has to be fetched again.
        """
        values = {id_: self._source_key(id_, url).value for id_, url in urls.items()}
        found = await self._media.public_ones(self._source_meta_key, values.values())
        return {id_: found[value] for id_, value in values.items() if value in found}

    async def withdraw_unused(self, lease: Lease) -> None:
        """Withdraws the images that no public post or term shows. It is safe to repeat after a crash."""
        self.may_be_unused, self._retry_at = False, math.inf
        try:
            for ids in chunked(await self.unused(), BATCH_SIZE):
                lease.progress.of("images").removed += await self._media.withdraw(ids, lease)
                await self.replaced.forget(ids)
                log.info("image.withdrawn", post_ids=ids)
        except WithdrawalError as error:
            await self._report(error)
        else:
            await self.remove_withdrawn_files(lease)

    async def attachment_ids(self) -> BitMap64:
        """Returns the IDs of the attachments that shopsync has made on the mirror."""
        return BitMap64((await self._media.by_source(self._source_meta_key)).values())

    async def unused(self) -> BitMap64:
        """Returns the IDs of our attachments that are public, though no public post or term shows them."""
        if not (ours := await self._media.by_source(self._source_meta_key)):
            return BitMap64()
        # Through REST an attachment exists before its download is noted as done, which a killed process never does.
        queued = await self._queue.due(self._is_awaited, limit=_DOWNLOADS_AT_ONCE * 4)
        queued += await self._queue.find(self._is_awaited, due_work.c.attempts > 0)
        uploaded = BitMap64(ours.get(self._source_key(row.item, row.details).value, 0) for row in queued)
        # An image that has just arrived is not shown until its record has been written again.
        rows = await self._store.rows(select(revisits.c.awaited_id).where(revisits.c.due_at.is_not(None)).distinct())
        awaited = {str(row.awaited_id) for row in rows}
        settled = BitMap64(own for value, own in ours.items() if value.partition(" ")[0] not in awaited)
        return await self._media.unshown_among(settled - uploaded - await self.replaced.kept())

    async def remove_withdrawn_files(self, lease: Lease) -> None:
        """Deletes the files that withdrawn images still have, and tells `/status` if it can't."""

        def note_removal(files: list[str]) -> None:
            if self._tasks:
                self._removed_meanwhile.update(files)

        try:
            await self._media.finish_withdrawals(self._source_meta_key, lease, note_removal)
        except UnavailableError as error:
            await self._report(error)
        else:
            await self._report(None)

    async def _report(self, error: UnavailableError | None) -> None:
        """Tells `/status` why images can't be withdrawn, or that they can again."""
        name, findings = self._name, []
        self._retry_at = time.monotonic() + _RETRY_SECONDS if isinstance(error, WithdrawalError) else math.inf
        if error:
            message = f"{name}: the files of withdrawn images are still public: {error}"
            findings.append(Finding(Kind.MIRROR, message, "problem", "images"))
        await replace_findings(self._store, destination_subject(name), f"mirror:{name}:images", findings)

    async def request(self, connection: AsyncConnection, urls: Mapping[int, str]) -> None:
        """Queues downloads of these images, given as URLs by the shop's IDs, unless they are queued already."""
        if urls:
            queued = await self._queue.find(among(due_work.c.item, urls), connection=connection)
            await self._queue.finish((one for one in queued if one.details != urls[one.item]), connection)
            now, known = time.time(), {(one.item, one.details) for one in queued}
            new = [Work(item=id_, details=url, due_at=now) for id_, url in urls.items() if (id_, url) not in known]
            await self._queue.add(connection, new)

    async def has_work(self) -> bool:
        self.may_be_unused |= time.monotonic() > self._retry_at
        return self.may_be_unused or bool(await self._due(1))

    async def hasten(self) -> None:
        """Retries the failed downloads now, without waiting for their back-off."""
        await self._queue.hasten()

    async def failing(self, limit: int) -> list[Work]:
        """Returns the downloads whose last attempt failed."""
        return await self._queue.find(due_work.c.attempts > 0, limit=limit, order=due_work.c.item)

    async def warnings(self) -> list[str]:
        """Returns a message for each of up to five reasons why downloads are failing."""
        query = self._queue.select(due_work.c.reason, func.count(), func.min(due_work.c.item))
        query = query.where(due_work.c.attempts > 0, self._is_awaited).group_by(due_work.c.reason)
        failing = await self._store.rows(query.limit(5))
        return [
            f"image {first}{f' and {count - 1} more' if count > 1 else ''} will be tried again: {reason}"
            for reason, count, first in failing
        ]

    async def step(self, lease: Lease) -> bool:
        """Attaches the finished downloads and starts more. Returns whether any download had ended."""
        if ended := {row: self._tasks.pop(row) for row, task in list(self._tasks.items()) if task.done()}:
            await self._attach(ended, lease)
        if self._arrived_at and (not self._tasks or time.monotonic() > self._arrived_at + _SEARCH_SECONDS):
            self.may_be_unused, self._arrived_at = True, None
        if not self._tasks:
            self._removed_meanwhile.clear()
        if len(self._tasks) <= _DOWNLOADS_AT_ONCE // 2:
            busy = {row.item for row in self._tasks}
            if due := [row for row in await self._due(_DOWNLOADS_AT_ONCE) if row.item not in busy]:
                await self._start(due)
        return bool(ended)

    async def _due(self, limit: int) -> list[Work]:
        return await self._queue.due(self._is_awaited, limit=limit) if self.are_copied else []

    async def _start(self, due: list[Work]) -> None:
        sizes = await self._media.sizes()
        for row in due:
            source_key = self._source_key(row.item, row.details)
            self._tasks[row] = asyncio.create_task(self._attachments.bring(row.details, source_key, sizes))

    async def _attach(self, ended: dict[Work, asyncio.Task[PostChange]], lease: Lease) -> None:
        """Writes finished downloads as attachments, and queues the records that await them and any retries."""
        failures = {row: error for row, task in ended.items() if (error := task.exception())}
        files = {row: task.result().meta.get(FILE_KEY) for row, task in ended.items() if row not in failures}
        # A download whose file was removed meanwhile stays due, and is fetched once more.
        arrived = [row for row, file in files.items() if file not in self._removed_meanwhile]
        self._removed_meanwhile.difference_update(files.values())
        results = await self._media.attach([ended[row].result() for row in arrived], lease)
        failures |= {row: UnreadableError(one.reason) for row, one in zip(arrived, results, strict=True) if one.reason}
        attached = [row.item for row in arrived if row not in failures]
        async with self._store.write() as connection:
            await self._queue.finish((row for row in arrived if row not in failures), connection)
            await self._revisits.announce(connection, attached)
            for row, error in failures.items():
                await self._queue.postpone(row, error, _BACKOFF, connection)
        for row, error in failures.items():
            log_failure("image.failed", error, ids=[row.item])
            lease.progress.skip("images", row.item, describe(error))
        if attached:
            self._arrived_at = self._arrived_at or time.monotonic()
            lease.progress.of("images").created += len(attached)
            log.info("image.mirrored", ids=attached, post_ids=[one.post_id for one in results if not one.reason])
