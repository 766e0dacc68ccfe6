"""The drill's own way into a database, which waits out the restarts that it causes."""

import asyncio
import sqlite3
import time
from contextlib import closing

import asyncmy
from asyncmy.errors import InterfaceError, OperationalError

LONGEST_OUTAGE_SECONDS = 120


class Database:
    def __init__(self, port, name):
        self._address = {"host": "127.0.0.1", "port": port, "user": "root", "database": name}

    async def transact(self, work):
        """Commits `work(sql)` as one snapshot. A commit's answer can be lost, so the work must bear repeating."""
        deadline = time.monotonic() + LONGEST_OUTAGE_SECONDS
        while True:
            try:
                return await self._attempt(work)
            except (OperationalError, InterfaceError, OSError, RuntimeError):  # the last, if it hangs up at once
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.1)

    async def commit(self, statements, seconds_open=0):
        async def run(sql):
            for statement in statements:
                await sql(statement)
            await asyncio.sleep(seconds_open)

        await self.transact(run)

    async def rows(self, query):
        return await self.transact(lambda sql: sql(query))

    async def _attempt(self, work):
        connection = await asyncmy.connect(**self._address, charset="utf8mb4", sql_mode="")

        async def sql(statement, *values):
            async with connection.cursor() as cursor:
                await cursor.execute(statement, values or None)
                return await cursor.fetchall()

        try:
            result = await work(sql)
            await connection.commit()
            await connection.ensure_closed()
            return result
        finally:
            connection.close()


class SqliteFile:
    def __init__(self, path):
        self._address = f"file:{path}?mode=ro"

    async def rows(self, query):
        """It gives none while the file can't be read, as when the process that is recovering it has been paused."""
        try:
            return await asyncio.to_thread(self._read, query)
        except sqlite3.OperationalError:
            return []

    def _read(self, query):
        with closing(sqlite3.connect(self._address, uri=True, timeout=0.1)) as connection:
            return connection.execute(query).fetchall()
