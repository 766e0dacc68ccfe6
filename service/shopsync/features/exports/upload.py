"""The job that puts a copy of an export's file into a folder: on this machine, or by FTP or SFTP."""

import asyncio
import tempfile
import time
from contextlib import aclosing, closing

from msgspec import Struct

from shopsync.core.wording import duration
from shopsync.features.exports.download import open_download
from shopsync.features.exports.exporter import Exporter
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings.exports import Upload
from shopsync.store.dialect import reporting_outage
from shopsync.store.findings import Kind
from shopsync.store.saved_state import SavedState
from shopsync.writer.media.uploads import LocalUploads, Uploads

_DEADLINE_SECONDS = 3600
# An upload is late this long after its scheduled time.
_PATIENCE_SECONDS = 15 * 60


class _LastUpload(Struct, frozen=True):
    """When the file was last uploaded, its settings, and its edition's last removal and tag."""

    uploaded_at: float = 0
    settings: str = ""
    last_removal: int = 0
    tag: str = ""


class Uploader:
    """Uploads one export's file when it changes, and at each scheduled time, as its reader may have taken it away."""

    def __init__(self, parts: Parts, name: str, exporter: Exporter) -> None:
        upload = parts.settings.exports[name].upload
        assert upload
        self._settings, self._name, self._upload, self._stored = parts.settings, name, upload, exporter.stored
        self._last = SavedState(parts.store, f"upload:{name}", _LastUpload())

    async def has_work(self) -> bool:
        """Whether the copy is out of date. Other settings, or an item that has left, don't wait for the pause."""
        if not (edition := (await self._stored.state.load()).edition):
            return False
        last = await self._last.load()
        if edition.basis.settings != last.settings or edition.last_removal != last.last_removal:
            return True
        return edition.tag != last.tag and abs(time.time() - last.uploaded_at) >= self._upload.pause_minutes * 60

    async def step(self, lease: Lease) -> bool:
        if not (await self._stored.state.load()).edition:
            lease.progress.notes.append("it waits until the file has been made")
            return False
        with closing(await open_download(self._settings, self._name, self._stored)) as download:
            edition = download.edition
            name = self._upload.file_name or f"{self._name}.{edition.extension}"
            chunks = download.gzip_chunks() if name.endswith(".gz") else download.chunks()
            with reporting_outage("the temporary folder"), tempfile.TemporaryFile() as content:
                await asyncio.to_thread(content.writelines, chunks)
                await lease.renew()
                async with aclosing(_open_folder(self._upload)) as folder:
                    await folder.replace(name, content, in_place=self._upload.in_place)
        async with lease.fenced() as connection:
            uploaded = _LastUpload(time.time(), edition.basis.settings, edition.last_removal, edition.tag)
            await self._last.put(connection, uploaded)
        lease.progress.notes.append(f"{name} is uploaded, with {edition.contents.included:,} items")
        return False

    async def inspect(self, sheet: StatusSheet, job: Job) -> None:
        uploaded_at = (await self._last.load()).uploaded_at
        if not uploaded_at:
            sheet.problem(Kind.LAG, f"the export {self._name} has not been uploaded yet", "upload")
            return
        age = duration(sheet.now - uploaded_at)
        sheet.card.facts.append(f"uploaded {age} ago")
        if sheet.now > job.next_due(uploaded_at) + _PATIENCE_SECONDS:
            sheet.problem(Kind.LAG, f"the export {self._name} was last uploaded {age} ago", "upload")


def _open_folder(upload: Upload) -> Uploads:
    if upload.sftp:
        from shopsync.writer.media.sftp import SftpUploads  # slow to import

        return SftpUploads(upload.sftp, _DEADLINE_SECONDS)
    if upload.ftp:
        from shopsync.writer.media.ftp import FtpUploads

        return FtpUploads(upload.ftp, _DEADLINE_SECONDS)
    assert upload.folder
    return LocalUploads(upload.folder, "upload.folder")
