"""Checks the store (shopsync's own database) without creating or migrating it, as an older release may be using it."""

import asyncio
import shlex
import shutil
from collections.abc import Iterator
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.database import ANY_TABLE, WRITING, Database
from shopsync.framework.doctor.folders import is_usable, user
from shopsync.framework.doctor.stores import store_file, stored_format
from shopsync.settings import Settings
from shopsync.store.dialect import is_sqlite
from shopsync.store.migrate import VERSION_TABLE, newest_format
from shopsync.store.store import Store, store_url
from shopsync.store.tables import metadata

_MIGRATING = ("CREATE", "ALTER", "INDEX")
# Below each least value, nothing works. Below the usual one, large records or busy moments fail.
_LEAST_PACKET_BYTES, _USUAL_PACKET_BYTES = 2**20, 16 * 2**20
_LEAST_CONNECTIONS, _USUAL_CONNECTIONS = 5, 30
_LOW_BYTES = 512 * 2**20


def checks(settings: Settings) -> Iterator[Check]:
    yield Check("store", partial(_check, settings))


async def _check(settings: Settings, sheet: ResultSheet) -> None:
    if (file := store_file(settings)) and not await _check_folder(sheet, file, is_data_dir=not settings.store_url):
        return
    with sheet.step("connection", "correct ssl_ca in store_url", is_vital=True):
        store = Store(url := store_url(settings))
    async with aclosing(store):
        database = Database("store_url", url, store.read)
        await database.check_connection(sheet, "connection", "ALL")
        is_current = False
        with sheet.step("format", database.grant_on_all("ALL")):
            tables = await database.tables()
            found, newest = await stored_format(store) if VERSION_TABLE in tables else "", newest_format()
            is_current = found >= newest
            if found > newest:
                fix = "upgrade this shopsync, or restore a backup from before the other one ran"
                sheet.fail(f"it has format {found}, from a newer shopsync; this one knows {newest}", fix)
            elif VERSION_TABLE not in tables and (taken := sorted(tables & metadata.tables.keys())):
                fix = "give the store a database of its own, in store_url"
                sheet.fail(f"another program's tables have names that the store needs: {', '.join(taken)}", fix)
            elif is_current:
                sheet.ok(f"it has the current format, {found}")
            else:
                sheet.ok(f"the next start will {f'migrate it from format {found}' if found else 'create its tables'}")
        with sheet.step("privileges"):
            await _check_privileges(sheet, database, is_current=is_current)
        if not is_sqlite(url):
            await _check_limits(sheet, database)
        await database.check_clock(sheet)


async def _check_limits(sheet: ResultSheet, database: Database) -> None:
    with sheet.step("limits"):
        packet_bytes, connections = await database.limits()
        if packet_bytes < _USUAL_PACKET_BYTES:
            say = sheet.fail if packet_bytes < _LEAST_PACKET_BYTES else sheet.warn
            message = f"max_allowed_packet is {packet_bytes // 1024} KiB, so nothing over half of that can be stored"
            fix = f"run: SET GLOBAL max_allowed_packet = {_USUAL_PACKET_BYTES}; and put it in the server's settings"
            say(message, fix)
        if 0 < connections < _USUAL_CONNECTIONS:
            say = sheet.fail if connections < _LEAST_CONNECTIONS else sheet.warn
            fix = f"raise max_user_connections to {_USUAL_CONNECTIONS} for each shopsync process"
            say(f"its user may have only {connections} connections at once", fix)


async def _check_folder(sheet: ResultSheet, file: Path, *, is_data_dir: bool) -> bool:
    """Check the folder of a SQLite store. Return whether the folder is writable and the store's file exists."""
    key = "data_dir" if is_data_dir else "store_url"
    with sheet.step("data_dir" if is_data_dir else "folder", is_vital=True):
        # A start makes data_dir, but not the folder of a store_url.
        folder = await asyncio.to_thread(_nearest_existing, file.parent) if is_data_dir else file.parent
        # Rights to a folder above it would be far more than is needed.
        make = f"move data_dir, or run: install -d -m 700 -o {user()} {shlex.quote(str(file.parent))}"
        if not await is_usable(sheet, key, folder, is_written=True, fix=make if folder != file.parent else None):
            return False
        exists = file.exists()
        if (free := shutil.disk_usage(folder).free) < _LOW_BYTES:
            sheet.warn(f"{folder} has only {free // 2**20} MiB free", f"make room, or move {key}")
        else:
            sheet.ok(f"{file.parent} can be written" + ("" if exists else "; the first start will create the store"))
        return exists
    return False


def _nearest_existing(folder: Path) -> Path:
    """Return the folder if it exists, or else its nearest ancestor that does."""
    for one in (folder, *folder.parents):
        with suppress(OSError):
            if one.exists():
                return one
    return folder


async def _check_privileges(sheet: ResultSheet, database: Database, *, is_current: bool) -> None:
    if not await database.takes_writes(sheet):
        return
    tables = list(metadata.tables) if is_current else [ANY_TABLE]
    lacking, for_migrating = await database.lacking(WRITING, tables), await database.lacking(_MIGRATING, [ANY_TABLE])
    if lacking and is_current:
        sheet.fail(database.denial(lacking, tables), database.grant(lacking, tables))
    elif lacking := lacking | for_migrating:
        message, fix = database.denial(lacking, [ANY_TABLE]), database.grant(lacking, [ANY_TABLE])
        if is_current:
            sheet.warn(f"{message}, which the next upgrade may need", fix)
        else:
            sheet.fail(f"{message}, so it can't set up its tables", fix)
    else:
        sheet.ok("it may read, write and migrate")
