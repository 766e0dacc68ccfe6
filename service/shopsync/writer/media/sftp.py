"""Writes to an uploads folder on another machine, through SFTP."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

import asyncssh

from shopsync.core.errors import UnavailableError
from shopsync.network.ssh import SftpSession, open_sftp, reporting_sftp_failure
from shopsync.settings.sections import Sftp
from shopsync.writer.media.uploads import FILE_MODE, FOLDER_MODE, chunks_of, folders_of, partial_name

_DEADLINE_SECONDS = 120


class SftpUploads:
    """A site's uploads folder, reached through one SFTP session that is opened when it is needed."""

    def __init__(self, settings: Sftp, deadline_seconds: float = _DEADLINE_SECONDS) -> None:
        self._deadline_seconds = deadline_seconds
        self._settings = settings
        self._url = urlsplit(settings.url)
        self._folder = PurePosixPath(unquote(self._url.path))
        self._session: SftpSession | None = None
        self._session_lock = asyncio.Lock()

    async def aclose(self) -> None:
        if self._session:
            self._session[0].abort()
            self._session = None

    async def put(self, files: Mapping[str, bytes]) -> None:
        async with self._client() as client:
            for folder in folders_of(files):
                if not await client.isdir(self._folder / folder):
                    await client.mkdir(self._folder / folder)
                    await client.chmod(self._folder / folder, FOLDER_MODE)
            for path, data in files.items():
                await put_once(client, self._folder / path, [data], FILE_MODE)

    async def replace(self, name: str, content: IO[bytes], *, in_place: bool = False) -> None:
        file, blocks = self._folder / name, chunks_of(content)
        async with self._client() as client:
            if in_place:
                await _write(client, file, blocks)
                return
            partial = file.with_name(partial_name(name))
            try:
                await _write(client, partial, blocks)
                with suppress(asyncssh.SFTPError):  # some servers have no modes
                    await client.chmod(partial, FILE_MODE)
                await _rename_over(client, partial, file)
            except asyncssh.SFTPError:
                with suppress(asyncssh.SFTPError):
                    await client.remove(partial)
                raise

    async def remove(self, paths: Iterable[str]) -> None:
        async with self._client() as client:
            for path in paths:
                with suppress(asyncssh.SFTPNoSuchFile):
                    await client.remove(self._folder / path)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[asyncssh.SFTPClient]:
        async with self._session_lock:
            try:
                with reporting_sftp_failure(self._url):
                    async with asyncio.timeout(self._deadline_seconds):
                        if not self._session or self._session[0].is_closed():
                            self._session = await open_sftp(self._url, self._settings)
                        yield self._session[1]
            except UnavailableError:
                await self.aclose()
                raise


async def put_once(client: asyncssh.SFTPClient, file: PurePosixPath, blocks: Iterable[bytes], mode: int = 0) -> None:
    """Uploads a file under a temporary name and then renames it. Does nothing if `file` exists already.

    Use it only where the name holds a digest of the content, since an existing file is never replaced.
    """
    if not await client.exists(file):
        await _write(client, partial := file.with_name(partial_name(file.name)), blocks)
        if mode:
            await client.chmod(partial, mode)
        await client.rename(partial, file)


async def _write(client: asyncssh.SFTPClient, file: PurePosixPath, blocks: Iterable[bytes]) -> None:
    async with client.open(file, "wb") as remote:
        for block in blocks:
            await remote.write(block)


async def _rename_over(client: asyncssh.SFTPClient, old: PurePosixPath, new: PurePosixPath) -> None:
    """Renames a file. One that has the new name is deleted first only if the server can't replace it in one step."""
    try:
        await client.posix_rename(old, new)
    except asyncssh.SFTPOpUnsupported:
        with suppress(asyncssh.SFTPNoSuchFile):
            await client.remove(new)
        await client.rename(old, new)
