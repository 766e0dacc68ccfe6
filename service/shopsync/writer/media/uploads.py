"""Writes to a site's uploads folder. A file appears there whole or not at all."""

import asyncio
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Protocol

from shopsync.core.errors import UnavailableError
from shopsync.settings.sites import WritableSite

# The web server runs as another user.
FILE_MODE, FOLDER_MODE = 0o644, 0o755
_CHUNK_BYTES = 2**20


class Uploads(Protocol):
    """A site's uploads folder, whether it is local or reached through SFTP or FTP."""

    async def put(self, files: Mapping[str, bytes]) -> None:
        """Stores files, which are given by their paths within the folder."""

    async def replace(self, name: str, content: IO[bytes], *, in_place: bool = False) -> None:
        """Stores a file instead of any with that name. With `in_place`, a server gets it under no other name first."""

    async def remove(self, paths: Iterable[str]) -> None: ...

    async def aclose(self) -> None: ...


def partial_name(name: str) -> str:
    """Returns a file's temporary name during its upload. The name has no leading dot, which many FTP servers forbid."""
    return f"{name}.{secrets.token_hex(4)}.part"


def chunks_of(content: IO[bytes]) -> Iterator[bytes]:
    """Yields an open file's bytes, from its start."""
    content.seek(0)
    while chunk := content.read(_CHUNK_BYTES):
        yield chunk


def folders_of(paths: Iterable[str]) -> list[PurePosixPath]:
    """Lists the folders that these files need, parents first.

    The uploads folder itself is never among them: if that is missing, a mount or the settings are wrong.
    """
    return sorted({folder for path in paths for folder in PurePosixPath(path).parents[:-1]})


class LocalUploads:
    """An uploads folder in the local file system."""

    def __init__(self, folder: Path, key: str = "uploads_dir") -> None:
        """`key` is the setting that names the folder."""
        self._folder, self._key = folder, key

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(f"{self._key} {self._folder}: {error.strerror}") from None

    async def aclose(self) -> None:
        pass

    async def put(self, files: Mapping[str, bytes]) -> None:
        with self._reporting_failure():
            await asyncio.to_thread(self._put, files)

    async def replace(self, name: str, content: IO[bytes], *, in_place: bool = False) -> None:
        with self._reporting_failure():
            await asyncio.to_thread(write_whole, self._folder / name, chunks_of(content))

    async def remove(self, paths: Iterable[str]) -> None:
        with self._reporting_failure():
            for path in paths:
                (self._folder / path).unlink(missing_ok=True)

    def _put(self, files: Mapping[str, bytes]) -> None:
        for folder in folders_of(files):
            if not (self._folder / folder).is_dir():
                (self._folder / folder).mkdir(exist_ok=True)
                (self._folder / folder).chmod(FOLDER_MODE)
        for path, data in files.items():
            write_whole(self._folder / path, [data])


def write_whole(file: Path, chunks: Iterable[bytes]) -> None:
    """Writes a local file under a temporary name, and then renames it."""
    partial = file.with_name(partial_name(file.name))
    try:
        with partial.open("wb") as opened:
            opened.writelines(chunks)
        partial.chmod(FILE_MODE)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def open_uploads(site: WritableSite) -> Uploads | None:
    """Opens the uploads folder that a site's settings name, or returns None if they name none."""
    if site.uploads_sftp:
        from shopsync.writer.media.sftp import SftpUploads  # slow to import

        return SftpUploads(site.uploads_sftp)
    if site.uploads_ftp:
        from shopsync.writer.media.ftp import FtpUploads  # it imports this module

        return FtpUploads(site.uploads_ftp)
    return LocalUploads(site.uploads_dir) if site.uploads_dir else None
