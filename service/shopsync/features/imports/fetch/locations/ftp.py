"""Lists, downloads and uploads files in a folder on an FTP server, with or without TLS."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import IO

from shopsync.features.imports.fetch.locations.folder import (
    DEADLINE_SECONDS,
    Folder,
    ListedFile,
    WithheldError,
    check_size,
)
from shopsync.network.ftp.connection import LockedFileError
from shopsync.network.ftp.listing import list_files
from shopsync.network.ftp.session import FtpSession
from shopsync.settings.import_files import FileLocation
from shopsync.writer.media.uploads import partial_name


class _FtpFolder:
    """A `Folder` that is reached through an open FTP session."""

    def __init__(self, session: FtpSession) -> None:
        self._session = session

    async def files(self) -> list[ListedFile]:
        files = await self._session.run(list_files)
        return [ListedFile.of(file.name, file.size, file.modified) for file in files]

    async def get(self, file: ListedFile, into: IO[bytes], max_bytes: int) -> None:
        def write(block: bytes) -> None:
            into.write(block)
            check_size(into.tell(), max_bytes)

        try:
            await self._session.run(lambda connection: connection.download(file.raw_name, write))
        except LockedFileError:
            raise WithheldError from None

    async def put(self, file: IO[bytes], name: str) -> None:
        partial = partial_name(name)
        await self._session.run(lambda connection: connection.upload_once(name.encode(), partial.encode(), file))


@asynccontextmanager
async def ftp_folder(location: FileLocation) -> AsyncIterator[Folder]:
    with closing(FtpSession(location.parts, location.password, DEADLINE_SECONDS)) as session:
        await session.check()
        yield _FtpFolder(session)
