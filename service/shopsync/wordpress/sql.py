"""Runs queries on one site's tables, within one transaction."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import Connection
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import fetch_rows
from shopsync.store.site_dialect import placeholders

Row = Any  # A row is a tuple, whose length depends on the query.

VALUES_A_STATEMENT = _ROWS_A_PAGE = 5000


def slots(values: Collection[Any]) -> str:
    """Returns the placeholders for an IN list, such as `(?,?)`, or `(NULL)` for no values."""
    return f"({','.join('?' * len(values)) or 'NULL'})"


class SiteReader:
    """A connection that reads a site's database. Queries take values as `?`, and name tables as `{posts}`."""

    def __init__(self, connection: AsyncConnection, prefix: str) -> None:
        self.connection = connection
        self.prefix = prefix

    def __getitem__(self, table: str) -> str:
        return f"`{self.prefix}{table}`"

    async def rows(self, sql: str, *values: Any) -> list[Row]:
        return await fetch_rows(self.connection, self._statement(sql), values)

    async def stream(self, take: Callable[[Sequence[Row]], object], sql: str, *values: Any) -> None:
        """Runs a query whose result is too large to hold, and hands its rows to `take` a page at a time."""

        def read(connection: Connection) -> None:
            result = connection.exec_driver_sql(self._statement(sql), values, {"stream_results": True})
            try:
                for page in result.partitions(_ROWS_A_PAGE):
                    take(page)
            except BaseException:
                connection.invalidate()  # Closing the result would read on to its end, even from a dead connection.
                raise

        await self.connection.run_sync(read)

    async def ids(self, sql: str, *values: Any) -> BitMap64:
        """Runs a query that selects only an ID, and returns the IDs as a bitmap."""
        found = BitMap64()
        await self.stream(lambda rows: found.update([row[0] for row in rows]), sql, *values)
        return found

    async def rows_among(
        self, sql: str, wanted: Iterable[Any], *values: Any, at_once: int = VALUES_A_STATEMENT
    ) -> list[Row]:
        """Runs a query that ends in `IN` for all of `wanted`, in chunks. `values` fill its earlier placeholders."""
        found = []
        for some in chunked(wanted, at_once):
            found += await self.rows(f"{sql} {slots(some)}", *values, *some)
        return found

    async def options(self, names: Iterable[str]) -> dict[str, str]:
        """Returns the values of those of the named options that the site has."""
        return dict(
            await self.rows_among("SELECT option_name, option_value FROM {options} WHERE option_name IN", names)
        )

    def _statement(self, sql: str) -> str:
        return placeholders(self.connection, sql.format_map(self))
