"""Keeps setups in the store (shopsync's database), so that any process can show one or make its dry run.

A setup is an import that someone is setting up or editing on the dashboard, with a file to try it on. It has no effect
until it is saved.
"""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from pydantic import SecretStr
from sqlalchemy import select

from shopsync.core.errors import NotFoundError, SettingsError
from shopsync.features.imports.fetch.kept import KeptFile, KeptFiles
from shopsync.settings.imports import Import
from shopsync.settings.saved import PUBLIC_HOSTS_ONLY
from shopsync.settings.values import short_digest
from shopsync.store.dialect import put_rows
from shopsync.store.source_secrets import SourceCipher
from shopsync.store.store import Store
from shopsync.store.tables import import_file_parts, import_files, import_setups

Table = dict[str, Any]
# A setup's file was uploaded, or fetched from its address, or is the last one that the edited import took.
FileOrigin = Literal["upload", "address", "last"]

_KEPT_SECONDS = 86400
_MOST_SETUPS = 20
_LONGEST_NAME_BYTES = 200


class Edited(Struct):
    """The saved import that a setup edits, and its version when the editing began."""

    name: str
    version: str


class FileOutline(Struct):
    """What a look at the start of a setup's file has found."""

    format: str = ""
    is_in_zip: bool = False
    # Each column's heading, with the first of its values.
    examples: dict[str, str] = {}
    sheets: list[str] = []
    # The encodings that the file may be in, each with some of its words as they then read.
    encodings: dict[str, str] = {}
    notes: list[str] = []
    # Why the file can't be read, if it can't.
    fault: str = ""


class Setup(Struct):
    """One setup. It may hold a password, so it is never shown or logged whole."""

    id: str = field(default_factory=lambda: secrets.token_hex(16))
    edits: Edited | None = None
    name: str = ""
    source: Table | None = None
    # This is set once anyone has worked on it from another machine than the server.
    is_remote: bool = False
    # The settings that were suggested or had been saved, the form's values, and the settings that these make of them.
    base: Table = {}
    choices: dict[str, str] = {}
    chosen: Table = {}
    # Why the form's values make no settings, if they do not.
    fault: str = ""
    file_id: int = 0
    file_name: str = ""
    file_origin: FileOrigin = "upload"
    outline: FileOutline = field(default_factory=FileOutline)
    # The shop's options, such as its currency. They are read once, and not for each preview.
    shop_options: dict[str, str] = {}
    # The last dry run, and the `digest` that it was made for.
    dry_run_id: int = 0
    dry_run_digest: str = ""

    @property
    def table(self) -> Table:
        """The import's `[imports.NAME]` table."""
        table = self.chosen | ({"source": self.source} if self.source else {})
        return table | self.host_limit

    @property
    def host_limit(self) -> Table:
        """The key that keeps the import off the server's own network, unless it is set up at the server."""
        return {PUBLIC_HOSTS_ONLY: True} if self.is_remote else {}

    @property
    def digest(self) -> str:
        """A digest of all that a dry run depends on."""
        return short_digest(msgspec.json.encode([self.name, self.chosen, self.file_id]).decode())


class Setups:
    """Loads, stores and deletes setups and their files."""

    def __init__(self, store: Store, admin_token: SecretStr) -> None:
        self._store = store
        self._cipher = SourceCipher(admin_token)

    async def get(self, setup_id: str) -> Setup:
        for row in await self._store.rows(select(import_setups.c.state).where(import_setups.c.id == setup_id)):
            setup = msgspec.json.decode(row.state, type=Setup)
            with suppress(SettingsError):  # it was begun under another admin token
                return replace(setup, source=setup.source and self._cipher.decrypt(setup.source))
        raise NotFoundError("This setup has been saved, discarded, or left for over a day. Start again under Imports.")

    async def put(self, setup: Setup) -> None:
        state = msgspec.json.encode(replace(setup, source=setup.source and self._cipher.encrypt(setup.source)))
        async with self._store.write() as connection:
            await put_rows(connection, import_setups, [(setup.id, state, time.time())], replace=True)

    async def delete(self, setup_id: str) -> None:
        await self._delete_files(setup_id)
        async with self._store.write() as connection:
            await connection.execute(import_setups.delete().where(import_setups.c.id == setup_id))

    async def prune(self) -> None:
        """Deletes the setups that have been left for a day, and all but the latest twenty."""
        latest_first = select(import_setups.c.id, import_setups.c.changed_at).order_by(
            import_setups.c.changed_at.desc()
        )
        for position, row in enumerate(await self._store.rows(latest_first)):
            if position >= _MOST_SETUPS or row.changed_at < time.time() - _KEPT_SECONDS:
                await self.delete(row.id)

    async def put_with_file(self, setup: Setup, file: IO[bytes], origin: FileOrigin) -> None:
        """Stores a setup, with this file in place of any other."""
        kept = await self._files(setup.id).add(file, setup.file_name, None)
        setup.file_id, setup.file_name, setup.file_origin = kept.id, kept.name, origin
        await self.put(setup)
        await self._delete_files(setup.id, before=kept.id)
        await self.prune()

    async def kept_file(self, setup: Setup) -> KeptFile:
        return await self._files(setup.id).get(setup.file_id)

    @asynccontextmanager
    async def file_of(self, setup: Setup) -> AsyncIterator[Path]:
        """Lends a temporary copy of the setup's file, under its own name as far as a file system allows."""
        name = setup.file_name.replace("/", "_").lstrip(".").encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
        with TemporaryDirectory(prefix="shopsync-") as folder:
            with (path := Path(folder, name or "file")).open("wb") as file:
                await self._files(setup.id).copy(await self.kept_file(setup), file)
            yield path

    def _files(self, setup_id: str) -> KeptFiles:
        return KeptFiles(self._store, _owner_of_files(setup_id), Import())

    async def _delete_files(self, setup_id: str, before: float = float("inf")) -> None:
        """Deletes the setup's files, or only those with an ID below `before`."""
        its_files = select(import_files.c.id).where(import_files.c.import_name == _owner_of_files(setup_id))
        ids = [row.id for row in await self._store.rows(its_files) if row.id < before]
        async with self._store.write() as connection:
            await connection.execute(import_files.delete().where(import_files.c.id.in_(ids)))
            await connection.execute(import_file_parts.delete().where(import_file_parts.c.file_id.in_(ids)))


def _owner_of_files(setup_id: str) -> str:
    """Returns what stands for the import's name among the kept files. No import's name has a colon."""
    return f"setup:{setup_id}"
