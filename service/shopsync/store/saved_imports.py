"""Keeps the imports that were saved on the dashboard in the store (shopsync's database), where all processes find them.

Each save gives an import a new version. A save or a deletion names the version that it replaces, so that nobody
overwrites a change that they have not seen.
"""

import time
from typing import Any, NamedTuple

import msgspec
from pydantic import SecretStr
from sqlalchemy import select

from shopsync.core.errors import SettingsError
from shopsync.store.dialect import insert_if_missing
from shopsync.store.source_secrets import SourceCipher, without_encrypted
from shopsync.store.store import Store
from shopsync.store.tables import saved_imports

_OLDEST_FIRST = select(saved_imports).order_by(saved_imports.c.created_at, saved_imports.c.name)
_VERSIONS = select(saved_imports.c.name, saved_imports.c.version)


class SavedImport(NamedTuple):
    """An import that was saved on the dashboard. `settings` is its `[imports.NAME]` table, as JSON."""

    name: str
    version: str
    settings: bytes
    # This says why its source's secrets can't be read, if they can't. `settings` then lacks them.
    fault: str = ""

    @property
    def table(self) -> dict[str, Any]:
        return msgspec.json.decode(self.settings, type=dict[str, Any])


class SavedImports:
    """Reads, saves and deletes the saved imports. It does not check their settings."""

    def __init__(self, store: Store, admin_token: SecretStr) -> None:
        self._store = store
        self._cipher = SourceCipher(admin_token)

    async def all(self) -> dict[str, SavedImport]:
        """Returns the saved imports by name, the oldest first."""
        rows = await self._store.rows(_OLDEST_FIRST)
        return {row.name: self._decrypted(SavedImport(row.name, row.version, row.settings)) for row in rows}

    def _decrypted(self, stored: SavedImport) -> SavedImport:
        table, fault = stored.table, ""
        if source := table.get("source"):
            try:
                table["source"] = self._cipher.decrypt(source)
            except SettingsError as error:
                table["source"], fault = without_encrypted(source), str(error)
        return stored._replace(settings=msgspec.json.encode(table), fault=fault)

    async def versions(self) -> dict[str, str]:
        """Returns each saved import's version, by its name. This is cheap enough to ask every second."""
        return {row.name: row.version for row in await self._store.rows(_VERSIONS)}

    async def save(self, name: str, table: dict[str, Any], version: str, *, replaces: str | None) -> bool:
        """Saves an import in place of the version `replaces`, or as a new one if that is None.

        Returns False, and changes nothing, if the name has any other version by now.
        """
        if source := table.get("source"):
            table = table | {"source": self._cipher.encrypt(source)}
        values = {"version": version, "settings": msgspec.json.encode(table)}
        async with self._store.write() as connection:
            if replaces is None:
                row = values | {"name": name, "created_at": time.time()}
                result = await connection.execute(insert_if_missing(saved_imports), row)
            else:
                is_unchanged = saved_imports.c.name == name, saved_imports.c.version == replaces
                result = await connection.execute(saved_imports.update().where(*is_unchanged), values)
            return bool(result.rowcount)

    async def delete(self, name: str, version: str) -> bool:
        """Deletes an import, and returns True, if it still has this version."""
        is_unchanged = saved_imports.c.name == name, saved_imports.c.version == version
        async with self._store.write() as connection:
            return bool((await connection.execute(saved_imports.delete().where(*is_unchanged))).rowcount)
