"""Keeps copies of an import's files in the store (shopsync's database), so that any worker can resume the import."""

import asyncio
import gzip
import hashlib
import re
import time
from datetime import UTC, datetime
from io import SEEK_END, BufferedReader
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, cast

from sqlalchemy import select

from shopsync.core.advice import Advice, Link
from shopsync.core.display import readable_name
from shopsync.core.errors import NotFoundError
from shopsync.features.imports.fetch.locations.folder import open_folder
from shopsync.runs.deaths import SET_ASIDE
from shopsync.settings.imports import Import
from shopsync.store.clock import trusted_time
from shopsync.store.dialect import among
from shopsync.store.packets import longest_value
from shopsync.store.store import Store
from shopsync.store.tables import import_file_parts, import_files

_PART_BYTES = 2 * 2**20
# A file that has not been read yet has a run waiting for it, unless it is older than this.
_WAITING_SECONDS = 86400
_BAD_FILES_KEPT = 5
_UNREAD_FILES_KEPT = 50
_SET_ASIDE_FAULT = f"it is {SET_ASIDE}"
_UNSAFE_IN_A_NAME = re.compile(r"[^\w.-]+")


class KeptFile(NamedTuple):
    """A row of `import_files`: the description of one kept file, without its content."""

    id: int
    import_name: str
    name: str
    digest: str | None
    size: int
    exported_at: float
    kept_at: float
    rows: int | None
    fault: str | None
    is_uploaded: bool

    @property
    def is_dated(self) -> bool:
        """Whether the export time is known.

        For an unknown time, as for an upload with no date in its name, `exported_at` equals `kept_at`.
        """
        return self.exported_at != self.kept_at

    @property
    def is_set_aside(self) -> bool:
        """Whether this file is skipped because importing it crashed workers. Only a person can have it tried again."""
        return self.fault == _SET_ASIDE_FAULT


def digest_of(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


class KeptFiles:
    """Adds, reads, uploads and prunes the kept files of one import."""

    def __init__(self, store: Store, name: str, settings: Import) -> None:
        self._store = store
        self._name = name
        self._settings = settings
        self.max_bytes = settings.max_bytes
        self._ours = select(import_files).where(import_files.c.import_name == name).order_by(import_files.c.id.desc())

    async def all(self) -> list[KeptFile]:
        """Returns the files that are stored whole, the latest first."""
        return [KeptFile(*row) for row in await self._store.rows(self._ours) if row.digest]

    async def get(self, file_id: int) -> KeptFile:
        for row in await self._store.rows(self._ours.where(import_files.c.id == file_id)):
            if row.digest:
                return KeptFile(*row)
        advice = Advice(f"files {self._name}", "lists them", link=Link("Kept files", f"/admin/imports/{self._name}"))
        raise NotFoundError(f"{self._name} keeps no file {file_id}", advice=advice)

    async def add(self, file: IO[bytes], name: str, exported_at: float | None, *, is_arrival: bool = True) -> KeptFile:
        """Copies a file into the store, unless the latest kept file has the same content.

        In that case the latest file is returned, with the new name and times. If `is_arrival` is false, as for an
        upload, and an import has already read the latest file, that file keeps its old name and times.
        """
        digest, size = await asyncio.to_thread(digest_of, file), file.seek(0, SEEK_END)
        name = readable_name(name.encode(errors="surrogateescape"))[-255:]
        now = time.time()
        facts = {"name": name, "kept_at": now, "exported_at": now if exported_at is None else exported_at}
        for latest in await self._store.rows(self._ours.limit(1)):
            if latest.digest == digest:
                if is_arrival or not latest.rows:
                    await self.update(latest.id, **facts)
                return await self.get(latest.id)
        async with self._store.write() as connection:
            row = {"import_name": self._name, "size": size, "is_uploaded": False, **facts}
            file_id = int((await connection.execute(import_files.insert(), row)).lastrowid)
            part_bytes = min(_PART_BYTES, longest_value(connection))
        file.seek(0)
        for part, data in enumerate(iter(lambda: file.read(part_bytes), b"")):
            packed = await asyncio.to_thread(gzip.compress, data, 1)
            async with self._store.write() as connection:
                await connection.execute(import_file_parts.insert(), {"file_id": file_id, "part": part, "data": packed})
        await self.update(file_id, digest=digest)
        return await self.get(file_id)

    async def update(self, file_id: int, **values: Any) -> None:
        async with self._store.write() as connection:
            await connection.execute(import_files.update().where(import_files.c.id == file_id), values)

    async def set_aside(self, file_id: int) -> KeptFile:
        await self.update(file_id, fault=_SET_ASIDE_FAULT)
        return await self.get(file_id)

    async def latest_if_set_aside(self) -> KeptFile | None:
        return next((kept for kept in (await self.all())[:1] if kept.is_set_aside), None)

    async def copy(self, kept: KeptFile, into: IO[bytes], *, unpacked: bool = True) -> None:
        """Writes a kept file's content to `into`. With `unpacked` false, it is written as gzip."""
        parts = select(import_file_parts.c.data).where(import_file_parts.c.file_id == kept.id)
        part = copied = 0
        while copied < kept.size:
            if not (rows := await self._store.rows(parts.where(import_file_parts.c.part == part))):
                raise NotFoundError(f"file {kept.id} is no longer kept")
            into.write(await asyncio.to_thread(gzip.decompress, rows[0].data) if unpacked else rows[0].data)
            copied += int.from_bytes(rows[0].data[-4:], "little")  # gzip ends with the unpacked length
            part += 1

    async def upload(self) -> None:
        """Sends each valid file that is not yet uploaded to `upload_to`, oldest first."""
        unsent = [kept for kept in await self.all() if kept.rows and not kept.is_uploaded]
        if not (unsent and self._settings.upload_to):
            return
        async with open_folder(self._settings.upload_to) as folder:
            for kept in reversed(unsent):
                with TemporaryFile() as file:
                    await self.copy(kept, file, unpacked=False)
                    file.seek(0)
                    await folder.put(file, _archived_name(kept))
                await self.update(kept.id, is_uploaded=True)

    async def prune(self, in_use: set[int]) -> None:
        """Deletes the files that exceed the limits on age or number, except those whose IDs are in `in_use`."""
        settings, now = self._settings, await trusted_time(self._store)
        files = [KeptFile(*row) for row in await self._store.rows(self._ours)]
        valid, bad = [one for one in files if one.rows], [one for one in files if one.fault and not one.rows]
        unwanted = [one for one in valid[settings.keep_files :] if one.is_uploaded or not settings.upload_to]
        unwanted += bad[_BAD_FILES_KEPT:]
        unwanted += [one for one in valid + bad if one.kept_at < now - settings.keep_days * 86400]
        unread = [one for one in files if not (one.rows or one.fault)]
        unwanted += [one for one in unread if one.kept_at < now - _WAITING_SECONDS] + unread[_UNREAD_FILES_KEPT:]
        if ids := {one.id for one in unwanted} - in_use:
            async with self._store.write() as connection:
                await connection.execute(import_files.delete().where(among(import_files.c.id, ids)))
                await connection.execute(import_file_parts.delete().where(among(import_file_parts.c.file_id, ids)))


def _archived_name(kept: KeptFile) -> str:
    """Returns the name that a kept file gets at `upload_to`."""
    exported = f"{datetime.fromtimestamp(kept.exported_at, UTC):%Y%m%dT%H%M%SZ}"
    return f"{kept.import_name}-{exported}-{(kept.digest or '')[:12]}-{_UNSAFE_IN_A_NAME.sub('_', kept.name)[-60:]}.gz"
