"""Defines what imports need of a folder, and opens one on this computer or on an SFTP or FTP server."""

import asyncio
import os
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from shopsync.core.display import readable_name
from shopsync.core.errors import UnavailableError
from shopsync.features.imports.faults import BadFileError
from shopsync.network.public_hosts import require_public
from shopsync.settings.import_files import FileLocation, FileSource
from shopsync.writer.media.uploads import partial_name

DEADLINE_SECONDS = 1800
BLOCK = 2**20


class ListedFile(NamedTuple):
    """A file in a folder. The folder knows it by `raw_name`, which need not be UTF-8."""

    name: str
    raw_name: bytes
    size: int
    modified: float
    # The file has surely not been written to for this long. It is 0 on a server, since only our own clock can tell.
    at_rest_seconds: float

    @classmethod
    def of(cls, raw_name: bytes, size: int, modified: float, at_rest_seconds: float = 0) -> "ListedFile":
        return cls(readable_name(raw_name), raw_name, size, modified, at_rest_seconds)


class WithheldError(Exception):
    """The server does not start to send a file. Some servers behave so while the file is still being uploaded."""


class Folder(Protocol):
    """A local or remote folder whose files can be listed, downloaded and uploaded."""

    async def files(self) -> list[ListedFile]: ...

    async def get(self, file: ListedFile, into: IO[bytes], max_bytes: int) -> None: ...

    async def put(self, file: IO[bytes], name: str) -> None:
        """Uploads a file, which appears under its name whole or not at all."""


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise BadFileError(f"is larger than max_bytes, {max_bytes:,}")


class LocalFolder:
    """A `Folder` in the local file system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def files(self) -> list[ListedFile]:
        with self._reporting_failure():
            return await asyncio.to_thread(self._files)

    def _files(self) -> list[ListedFile]:
        found = []
        with os.scandir(self._folder) as entries:
            for entry in entries:
                try:
                    facts = entry.stat()
                except FileNotFoundError:  # renamed meanwhile, as a finished upload is
                    continue
                if entry.is_file():
                    at_rest_seconds = time.time() - facts.st_ctime
                    found.append(ListedFile.of(os.fsencode(entry.name), facts.st_size, facts.st_mtime, at_rest_seconds))
        return found

    async def get(self, file: ListedFile, into: IO[bytes], max_bytes: int) -> None:
        with self._reporting_failure(), (self._folder / os.fsdecode(file.raw_name)).open("rb") as content:
            await asyncio.to_thread(shutil.copyfileobj, content, into)
        check_size(into.tell(), max_bytes)

    async def put(self, file: IO[bytes], name: str) -> None:
        partial = self._folder / partial_name(name)
        with self._reporting_failure():
            with partial.open("wb") as copy:
                await asyncio.to_thread(shutil.copyfileobj, file, copy)
            partial.replace(self._folder / name)

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            path = readable_name(os.fsencode(error.filename or self._folder))
            raise UnavailableError(f"{path}: {error.strerror}") from None


def open_folder(location: FileLocation) -> AbstractAsyncContextManager[Folder]:
    """Opens the folder at a location. The SFTP and FTP clients are slow to import, so they load only if needed."""
    if location.folder:
        return nullcontext(LocalFolder(location.folder))
    if location.scheme == "sftp":
        from shopsync.features.imports.fetch.locations.sftp import sftp_folder

        return sftp_folder(location)
    from shopsync.features.imports.fetch.locations.ftp import ftp_folder

    return ftp_folder(location)


@asynccontextmanager
async def open_source_folder(source: FileSource) -> AsyncIterator[Folder]:
    """Opens the folder of an import's source, if the import may reach its host."""
    if source.url and source.public_hosts_only:
        await require_public(source.parts.hostname or "")
    async with open_folder(source) as folder:
        yield folder
