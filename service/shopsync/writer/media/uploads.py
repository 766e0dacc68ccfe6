"""Writes to a site's uploads folder. A file appears there whole or not at all."""

import asyncio
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Protocol

from shopsync.core.errors import UnavailableError
from shopsync.settings.sites import WritableSite

# The web server runs as another user.
FILE_MODE, FOLDER_MODE = 0o644, 0o755


class Uploads(Protocol):
    """A site's uploads folder, whether it is local or reached through SFTP or FTP."""

    async def put(self, files: Mapping[str, bytes]) -> None:
        """Stores files, which are given by their paths within the folder."""

    async def remove(self, paths: Iterable[str]) -> None: ...

    async def aclose(self) -> None: ...


def partial_name(name: str) -> str:
    """Returns a file's temporary name during its upload. The name has no leading dot, which many FTP servers forbid."""
    return f"{name}.{secrets.token_hex(4)}.part"


def folders_of(paths: Iterable[str]) -> list[PurePosixPath]:
    """Lists the folders that these files need, parents first.

    The uploads folder itself is never among them: if that is missing, a mount or the settings are wrong.
    """
    return sorted({folder for path in paths for folder in PurePosixPath(path).parents[:-1]})


class LocalUploads:
    """An uploads folder in the local file system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def aclose(self) -> None:
        pass

    async def put(self, files: Mapping[str, bytes]) -> None:
        try:
            await asyncio.to_thread(self._put, files)
        except OSError as error:
            raise UnavailableError(f"uploads_dir {self._folder}: {error.strerror}") from None

    async def remove(self, paths: Iterable[str]) -> None:
        try:
            for path in paths:
                (self._folder / path).unlink(missing_ok=True)
        except OSError as error:
            raise UnavailableError(f"uploads_dir {self._folder}: {error.strerror}") from None

    def _put(self, files: Mapping[str, bytes]) -> None:
        for folder in folders_of(files):
            if not (self._folder / folder).is_dir():
                (self._folder / folder).mkdir(exist_ok=True)
                (self._folder / folder).chmod(FOLDER_MODE)
        for path, data in files.items():
            file = self._folder / path
            partial = file.with_name(partial_name(file.name))
            try:
                partial.write_bytes(data)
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
