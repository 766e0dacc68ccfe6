"""Runs the statements on a test's SQLite store or shadow in the event loop's own thread, on a plain engine.

The way through greenlets, the pool and aiosqlite's thread costs several times what a statement does.
The commands that tests start in processes of their own take that way.
"""

import asyncio
import sqlite3
import time
from contextlib import asynccontextmanager
from itertools import islice

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext import asyncio as real

_SECONDS_BETWEEN_TRIES = 0.005


class _Cursor(sqlite3.Cursor):
    """Fetches all rows at once, as the async driver does. Rows left unread would keep an old snapshot open."""

    def execute(self, *arguments):
        super().execute(*arguments)
        self._rows = iter(super().fetchall())

    def fetchone(self):
        return next(self._rows, None)

    def fetchmany(self, size=1):
        return list(islice(self._rows, size))

    def fetchall(self):
        return list(self._rows)


class _DriverConnection(sqlite3.Connection):
    def cursor(self):
        return super().cursor(_Cursor)


def _awaitable(name):
    async def method(self, *arguments, **options):
        await asyncio.sleep(0)  # other tasks get their turn, as they would while the thread worked
        return getattr(self._connection, name)(*arguments, **options)

    return method


class _Connection:
    """Stands in for an `AsyncConnection`."""

    execute, exec_driver_sql, scalar, scalars = map(_awaitable, ("execute", "exec_driver_sql", "scalar", "scalars"))
    commit, rollback = map(_awaitable, ("commit", "rollback"))

    def __init__(self, connection):
        self._connection = connection
        self.dialect, self.engine, self.info = connection.dialect, connection.engine, connection.info

    @property
    def invalidated(self):
        return self._connection.invalidated

    async def run_sync(self, function, *arguments, **options):
        return function(self._connection, *arguments, **options)


class _Engine:
    """Stands in for an `AsyncEngine`, and lends no more connections at a time than its pool would."""

    def __init__(self, url, *, connect_args, pool_size, max_overflow, **options):
        self._lock_seconds = connect_args["timeout"]
        self._turns = asyncio.Semaphore(pool_size + max_overflow)
        self._idle = []
        connect_args = connect_args | {"factory": _DriverConnection}
        url = url.set(drivername="sqlite")
        self.sync_engine = create_engine(url, connect_args=connect_args, poolclass=NullPool, **options)

    @asynccontextmanager
    async def connect(self):
        async with self._turns:
            idle = self._idle
            connection = idle.pop() if idle else self.sync_engine.connect()
            try:
                yield _Connection(connection)
            finally:
                if idle is self._idle and not connection.invalidated:
                    connection.rollback()
                    idle.append(connection)
                else:
                    connection.close()

    @asynccontextmanager
    async def begin(self):
        async with self.connect() as lent:
            with await self._take_write_lock(lent._connection):
                yield lent

    async def _take_write_lock(self, connection):
        """Begins a transaction. SQLite must not wait for the lock itself, since a task of this loop may hold it."""
        connection.connection.driver_connection.execute("PRAGMA busy_timeout = 0")
        deadline = time.monotonic() + self._lock_seconds
        while True:
            try:
                return connection.begin()
            except OperationalError as error:
                if not error.orig.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    async def dispose(self):
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def create_async_engine(url, **options):
    """In place of SQLAlchemy's. A site that is kept in SQLite gets a real async engine."""
    make = _Engine if url.database.endswith(("/store.db", "/shadow.db")) else real.create_async_engine
    return make(url, **options)
