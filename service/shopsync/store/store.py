"""Connects to the store, the database in which shopsync keeps its own state."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Executable, Table, bindparam, make_url, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import UnavailableError
from shopsync.settings import Settings
from shopsync.store.dialect import (
    AnyRow,
    direct_engine,
    insert_if_missing,
    is_sqlite,
    is_unwritable,
    reporting_outage,
    store_engines,
    store_transaction,
)

_NAME = "the store"
_SQLITE_WRITE_GAP = 0.003

# A function that runs a query with these values, and returns its rows.
RunQuery = Callable[[Executable, Mapping[str, Any]], Awaitable[Sequence[AnyRow]]]


class UnwritableError(UnavailableError):
    """The store is full or read-only."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"{_NAME} can't be written, as when its disk is full or read-only: {cause}")


class Store:
    """shopsync's own database, in SQLite, MariaDB or MySQL. It turns the driver's errors into shopsync's."""

    def __init__(self, url: URL) -> None:
        self._url = url
        self._reader, self._writer = store_engines(url)
        self._direct = direct_engine(url) if is_sqlite(url) else None
        # This is the folder of a SQLite store's file. It is None for a store on a server.
        self.folder = Path(url.database or "").parent if is_sqlite(url) else None
        # This is set when a write raises UnwritableError, and cleared by the write check.
        self.was_refused = False

    async def rows(self, query: Executable, values: Mapping[str, Any] | None = None) -> Sequence[AnyRow]:
        async with self.read() as connection:
            return await _rows(connection, query, values)

    @asynccontextmanager
    async def quick_reads(self) -> AsyncIterator[RunQuery]:
        """Lends a function for queries that fetch a few hundred rows at most, by an index.

        SQLite runs them in the event loop's thread, since handing each row over from another costs as much again.
        """
        if self._direct:
            yield self._rows_directly
        else:
            async with self.read() as connection:
                yield partial(_rows, connection)

    async def _rows_directly(self, query: Executable, values: Mapping[str, Any]) -> Sequence[AnyRow]:
        assert self._direct
        await asyncio.sleep(0)  # or a caller's loop would keep all other tasks waiting
        try:
            with self._direct.connect() as connection:
                return connection.execute(query, values).all()
        except DBAPIError:  # the usual way waits for a lock, and reports any other fault
            return await self.rows(query, values)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncConnection]:
        """Lends a connection for reading. It has no transaction, so each statement sees the latest data."""
        with self._reporting():
            async with self._reader.connect() as connection:
                yield connection

    @asynccontextmanager
    async def write(self) -> AsyncIterator[AsyncConnection]:
        """Opens a transaction that commits when the block ends. Never nest two: SQLite has a single writer."""
        with self._reporting():
            async with store_transaction(self._writer) as connection:
                yield connection

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        with reporting_outage(_NAME):
            try:
                yield
            except DBAPIError as error:
                if not is_unwritable(error, self._url):
                    raise
                self.was_refused = True
                raise UnwritableError(error.orig) from None

    async def reconnect(self) -> None:
        """Closes the writing connections, since a connection that found SQLite's file read-only stays read-only."""
        await self._writer.dispose()

    async def add_if_missing(self, table: Table, **values: Any) -> None:
        """Inserts a row in a transaction of its own, unless one with the same primary key exists."""
        # Looking first spares each start a wait for the row's lock.
        if not await self.rows(_select_key(table), values):
            async with self.write() as connection:
                await connection.execute(insert_if_missing(table), values)

    async def yield_to_other_writers(self) -> None:
        """Pauses briefly on SQLite, so that other processes get a turn to write. SQLite does not queue its writers."""
        if is_sqlite(self._url):
            await asyncio.sleep(_SQLITE_WRITE_GAP)

    async def aclose(self) -> None:
        if self._direct:
            self._direct.dispose()
        await self._reader.dispose()
        await self._writer.dispose()


@cache
def _select_key(table: Table) -> Executable:
    """Returns a query for one row's primary key, which takes that key's values by the names of its columns."""
    return select(*table.primary_key).where(*(column == bindparam(column.name) for column in table.primary_key))


async def _rows(connection: AsyncConnection, query: Executable, values: Mapping[str, Any] | None) -> Sequence[AnyRow]:
    return (await connection.execute(query, values)).all()


def store_url(settings: Settings) -> URL:
    """Returns the `store_url` setting, or else the URL of a SQLite file in `data_dir`, creating that folder."""
    if settings.store_url:
        return make_url(settings.store_url.get_secret_value())
    with reporting_outage("data_dir"):
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(settings.data_dir / "store.db"))
