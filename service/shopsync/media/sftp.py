"""An uploads folder on another machine."""

import asyncio
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import asyncssh

from shopsync.errors import UnavailableError
from shopsync.media.uploads import FILE_MODE, FOLDER_MODE, partial_name
from shopsync.settings.sites import Sftp

_DEADLINE_SECONDS = 120


class SftpUploads:
    def __init__(self, settings: Sftp) -> None:
        self._settings = settings
        self._url = urlsplit(settings.url)
        self._folder = PurePosixPath(unquote(self._url.path))
        self._session: tuple[asyncssh.SSHClientConnection, asyncssh.SFTPClient] | None = None
        self._turn = asyncio.Lock()

    async def aclose(self) -> None:
        if self._session:
            self._session[0].abort()
            self._session = None

    async def put(self, files: Mapping[str, bytes]) -> None:
        async with self._turn:
            try:
                async with asyncio.timeout(_DEADLINE_SECONDS):
                    await self._put(await self._client(), files)
            except (asyncssh.Error, OSError, ValueError) as error:
                await self.aclose()
                advice = "; check host_key" if isinstance(error, asyncssh.HostKeyNotVerifiable) else ""
                raise UnavailableError(f"SFTP to {self._url.hostname}: {str(error) or 'no answer'}{advice}") from None

    async def _client(self) -> asyncssh.SFTPClient:
        if not self._session or self._session[0].is_closed():
            settings = self._settings
            options: dict[str, Any] = {"config": None, "agent_path": None, "client_keys": None}
            if settings.key_file:
                options["client_keys"] = [settings.key_file]
            if settings.password:
                options["password"] = options["passphrase"] = settings.password.get_secret_value()
            if settings.host_key:
                options["known_hosts"] = ([asyncssh.import_public_key(settings.host_key)], [], [])
            user = unquote(self._url.username or "")
            connection = await asyncssh.connect(
                self._url.hostname or "", self._url.port or 22, username=user, **options
            )
            try:
                self._session = connection, await connection.start_sftp_client()
            except BaseException:
                connection.abort()
                raise
        return self._session[1]

    async def _put(self, client: asyncssh.SFTPClient, files: Mapping[str, bytes]) -> None:
        for folder in sorted({folder for path in files for folder in PurePosixPath(path).parents[:-1]}):
            if not await client.isdir(self._folder / folder):
                await client.mkdir(self._folder / folder)
                await client.chmod(self._folder / folder, FOLDER_MODE)
        for path, data in files.items():
            file = self._folder / path
            # Its name holds a digest of its content, and SFTP's own rename replaces nothing.
            if not await client.exists(file):
                partial = file.with_name(partial_name(file.name))
                async with client.open(partial, "wb") as remote:
                    await remote.write(data)
                await client.chmod(partial, FILE_MODE)
                await client.rename(partial, file)
