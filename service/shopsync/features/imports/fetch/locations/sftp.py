"""Lists, downloads and uploads files in a folder on an SFTP server."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote

import asyncssh

from shopsync.features.imports.fetch.locations.folder import BLOCK, DEADLINE_SECONDS, Folder, ListedFile, check_size
from shopsync.network.ssh import open_sftp, reporting_sftp_failure
from shopsync.settings.import_files import FileLocation
from shopsync.writer.media.sftp import put_once


class _SftpFolder:
    """A `Folder` that is reached through an open SFTP session."""

    def __init__(self, client: asyncssh.SFTPClient, folder: PurePosixPath) -> None:
        self._client = client
        self._folder = folder

    async def files(self) -> list[ListedFile]:
        return [
            ListedFile.of(os.fsencode(entry.filename), entry.attrs.size or 0, entry.attrs.mtime or 0)
            # Asked for by bytes, names come as bytes.
            async for entry in self._client.scandir(bytes(self._folder))
            if stat.S_ISREG(entry.attrs.permissions or stat.S_IFREG)
        ]

    async def get(self, file: ListedFile, into: IO[bytes], max_bytes: int) -> None:
        async with self._client.open(bytes(self._folder) + b"/" + file.raw_name, "rb") as remote:
            while isinstance(block := await remote.read(BLOCK), bytes) and block:
                into.write(block)
                check_size(into.tell(), max_bytes)

    async def put(self, file: IO[bytes], name: str) -> None:
        await put_once(self._client, self._folder / name, iter(lambda: file.read(BLOCK), b""))


@asynccontextmanager
async def sftp_folder(location: FileLocation) -> AsyncIterator[Folder]:
    with reporting_sftp_failure(url := location.parts):
        async with asyncio.timeout(DEADLINE_SECONDS):
            connection, client = await open_sftp(url, location)
            try:
                yield _SftpFolder(client, PurePosixPath(unquote(url.path) or "."))
            finally:
                connection.abort()
