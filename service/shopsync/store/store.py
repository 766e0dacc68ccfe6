from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import URL, Executable, Table, make_url
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.settings import Settings
from shopsync.store.dialect import AnyRow, let_other_writers_in, reporting_outage, store_engines

_NAME = "the store"


class Store:
    def __init__(self, url: URL) -> None:
        self._url = url
        self._reader, self._writer = store_engines(url)

    async def rows(self, query: Executable, values: Mapping[str, Any] | None = None) -> Sequence[AnyRow]:
        async with self.read() as connection:
            return (await connection.execute(query, values)).all()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncConnection]:
        with reporting_outage(_NAME):
            async with self._reader.connect() as connection:
                yield connection

    @asynccontextmanager
    async def write(self) -> AsyncIterator[AsyncConnection]:
        """A transaction, committed on leaving. Never open one inside another: SQLite has a single writer."""
        with reporting_outage(_NAME):
            async with self._writer.begin() as connection:
                yield connection

    async def add_if_missing(self, table: Table, **values: Any) -> None:
        ignore = table.insert().prefix_with("IGNORE", dialect="mysql").prefix_with("OR IGNORE", dialect="sqlite")
        key = [column == values[column.name] for column in table.primary_key]
        # Looking first spares each start a wait for the row's lock.
        if not await self.rows(table.select().where(*key)):
            async with self.write() as connection:
                await connection.execute(ignore.values(values))

    async def yield_to_other_writers(self) -> None:
        await let_other_writers_in(self._url)

    async def aclose(self) -> None:
        await self._reader.dispose()
        await self._writer.dispose()


def store_url(settings: Settings) -> URL:
    if settings.store_url:
        return make_url(settings.store_url.get_secret_value())
    with reporting_outage("data_dir"):
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(settings.data_dir / "store.db"))
