"""Writes to an uploads folder on an FTP server."""

from collections.abc import Iterable, Mapping
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import urlsplit

from shopsync.network.ftp.connection import FtpConnection
from shopsync.network.ftp.session import FtpSession
from shopsync.settings.sections import Ftp
from shopsync.writer.media.uploads import FILE_MODE, FOLDER_MODE, folders_of, partial_name

# The time allowed for one image, in all its sizes.
_DEADLINE_SECONDS = 120


class FtpUploads:
    """A site's uploads folder, reached through one FTP session."""

    def __init__(self, settings: Ftp, deadline_seconds: float = _DEADLINE_SECONDS) -> None:
        self._session = FtpSession(urlsplit(settings.url), settings.password, deadline_seconds)

    async def aclose(self) -> None:
        self._session.close()

    async def put(self, files: Mapping[str, bytes]) -> None:
        await self._session.run(partial(_put, files))

    async def replace(self, name: str, content: IO[bytes], *, in_place: bool = False) -> None:
        unfinished = name if in_place else partial_name(name)
        await self._session.run(lambda ftp: ftp.upload(name.encode(), unfinished.encode(), content, FILE_MODE))

    async def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            await self._session.run(partial(FtpConnection.remove, path=path.encode()))


def _put(files: Mapping[str, bytes], connection: FtpConnection) -> None:
    for folder in folders_of(files):
        connection.make_folder(str(folder).encode(), FOLDER_MODE)
    for path, data in files.items():
        file = PurePosixPath(path)
        unfinished = file.with_name(partial_name(file.name))
        connection.upload_once(path.encode(), str(unfinished).encode(), BytesIO(data), FILE_MODE)
