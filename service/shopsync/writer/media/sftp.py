"""Writes to an uploads folder on another machine, through SFTP."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import asyncssh

from shopsync.core.errors import UnavailableError
from shopsync.network.ssh import SftpSession, open_sftp, reporting_sftp_failure
from shopsync.settings.sections import Sftp
from shopsync.writer.media.uploads import FILE_MODE, FOLDER_MODE, folders_of, partial_name

_DEADLINE_SECONDS = 120


class SftpUploads:
    """A site's uploads folder, reached through one SFTP session that is opened when it is needed."""

    def __init__(self, settings: Sftp) -> None:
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
                    async with asyncio.timeout(_DEADLINE_SECONDS):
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
        async with client.open(partial := file.with_name(partial_name(file.name)), "wb") as remote:
            for block in blocks:
                await remote.write(block)
        if mode:
            await client.chmod(partial, mode)
        await client.rename(partial, file)
