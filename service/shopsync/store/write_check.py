"""Finds out whether the store (shopsync's database) can be written. A full or read-only store still answers reads."""

import asyncio
import os
import shutil
import socket
import time
from contextlib import suppress
from tempfile import TemporaryFile

from msgspec import Struct
from sqlalchemy import text

from shopsync.core.tasks import stop
from shopsync.store.dialect import migration_lock, shrink
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store, UnwritableError
from shopsync.store.tables import room_trial

# The filler is more than a new table's file has to spare, and random, so that no compression makes it fit.
_FILLER = os.urandom(2**18)


class _LastCheck(Struct):
    """The saved result of the last write check. Saving it is itself the check's first write."""

    checked_at: float = 0
    # This is set from when some process is refused a write until a trial shows that the store can grow again.
    needs_trial: bool = False


def try_folder(folder: str | os.PathLike[str] | None) -> None:
    """Raises OSError unless a file can be written in the folder. None means the temporary folder."""
    with TemporaryFile(dir=folder) as file:
        file.write(_FILLER)


class WriteCheck:
    """Tests that the store can be written, by writing to it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last = SavedState(store, "write check", _LastCheck())
        self._under_way: asyncio.Task[None] | None = None

    async def aclose(self) -> None:
        if self._under_way:
            await stop(self._under_way)

    async def run(self) -> None:
        """Raises UnavailableError unless the store takes writes.

        Concurrent callers share one check, since a full server may never answer.
        """
        if not self._under_way or self._under_way.done():
            self._under_way = asyncio.create_task(self._check())
            # Every caller may have given up by the time that it fails.
            self._under_way.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._under_way)

    async def _check(self) -> None:
        """Writes one row.

        After a refused write it also makes the store grow, since a full disk may still fit one row.
        """
        await self._check_disk()
        needs_trial = self._store.was_refused or (await self._last.load()).needs_trial
        try:
            await self._save(needs_trial=needs_trial)
        except UnwritableError:
            await self._store.reconnect()
            raise
        if needs_trial:
            await self._grow()
            self._store.was_refused = False
            await self._save(needs_trial=False)

    async def _check_disk(self) -> None:
        """Raises UnwritableError if the store's disk is local and full.

        A full disk on another machine is noticed only when a write fails.
        """
        if folder := self._store.folder:
            try:
                await asyncio.to_thread(try_folder, folder)
            except OSError as error:
                raise UnwritableError(error.strerror) from None
            return
        ((host, servers_folder),) = await self._store.rows(text("SELECT @@hostname, @@datadir"))
        with suppress(OSError):  # its folder may be closed to us
            if host == socket.gethostname() and shutil.disk_usage(servers_folder).free < len(_FILLER):
                raise UnwritableError("no space is left for the database server")

    async def _save(self, *, needs_trial: bool) -> None:
        async with self._store.write() as connection:
            await self._last.put(connection, _LastCheck(time.time(), needs_trial))

    async def _grow(self) -> None:
        """Makes the store take new disk space, by shrinking the `room_trial` table and filling it again."""
        async with self._store.write() as connection, migration_lock(connection):
            await connection.execute(room_trial.delete())
            await shrink(connection, room_trial)
            await connection.execute(room_trial.insert(), {"id": 1, "filler": _FILLER})
