"""Runs SQL statements on one site, within one transaction. In a dry run, those that write do nothing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import Connection
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import fetch_rows, id_list, insert_rows
from shopsync.store.site_dialect import lock_clause, or_update, placeholders

Row = Any  # A row is a tuple, whose length depends on the query.

_VALUES_A_STATEMENT = _ROWS_A_PAGE = 5000
# This is kept small, since a CASE is searched from its start for each row.
_CASES_A_STATEMENT = 400


class ConflictError(Exception):
    """Someone else has locked or changed the same rows. The transaction must be rolled back and tried again."""


def slots(values: Collection[Any]) -> str:
    """Returns the placeholders for an IN list, such as `(?,?)`, or `(NULL)` for no values."""
    return f"({','.join('?' * len(values)) or 'NULL'})"


class SiteSql:
    """A connection to a site's database. Statements take values as `?`, and name tables as `{posts}`."""

    def __init__(self, connection: AsyncConnection, prefix: str, *, is_dry: bool) -> None:
        self.connection = connection
        self.prefix = prefix
        self.is_dry = is_dry
        self._dry_run_ids = count(-1, -1)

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

    async def rows_among(self, sql: str, wanted: Iterable[Any], *values: Any) -> list[Row]:
        """Runs a query that ends in `IN` for all of `wanted`, in chunks. `values` fill its earlier placeholders."""
        found = []
        for some in chunked(wanted, _VALUES_A_STATEMENT):
            found += await self.rows(f"{sql} {slots(some)}", *values, *some)
        return found

    async def locked_rows(self, sql: str, *values: Any) -> list[Row]:
        """Runs a query and locks its rows, unless this is a dry run."""
        return await self.rows(sql if self.is_dry else sql + lock_clause(self.connection), *values)

    async def execute(self, sql: str, *values: Any) -> None:
        if not self.is_dry:
            await self.connection.exec_driver_sql(self._statement(sql), values)

    async def execute_among(self, sql: str, wanted: Iterable[Any], *values: Any) -> None:
        """Runs a statement that ends in `IN` for all of `wanted`, in chunks. `values` fill its earlier placeholders."""
        for some in chunked(wanted, _VALUES_A_STATEMENT):
            await self.execute(f"{sql} {slots(some)}", *values, *some)

    async def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        if rows and not self.is_dry:
            await insert_rows(self.connection, self.prefix + table, columns, rows, "INSERT")

    async def create(self, table: str, key: str, columns: Sequence[str], rows: Sequence[Row], tag: str) -> list[int]:
        """Inserts rows and returns their IDs, which need not be consecutive. A dry run makes up negative IDs.

        `key` is the ID's column. `tag` is a column whose values tell our new rows from those that others insert
        meanwhile.
        """
        if self.is_dry or not rows:
            return [next(self._dry_run_ids) for _ in rows]
        ((highest,),) = await self.rows(f"SELECT COALESCE(MAX({key}), 0) FROM {{{table}}}")
        await self.insert(table, columns, rows)
        ids = defaultdict(list)
        for new_id, value in await self.rows(
            f"SELECT {key}, {tag} FROM {{{table}}} WHERE {key} > {highest} ORDER BY 1 DESC"
        ):
            ids[value].append(new_id)
        tag_index = columns.index(tag)
        created = [ids[row[tag_index]].pop() for row in rows]
        if any(ids[row[tag_index]] for row in rows):
            raise ConflictError
        return created

    async def update(self, table: str, key: str, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Updates many rows in few statements. `changes` has the new values by row ID, and then by column."""
        for ids in chunked(changes, _CASES_A_STATEMENT):
            by_column: defaultdict[str, dict[int, Any]] = defaultdict(dict)
            for row_id in ids:
                for column, value in changes[row_id].items():
                    by_column[column][row_id] = value
            whens = {name: " ".join(f"WHEN {id_:d} THEN ?" for id_ in rows) for name, rows in by_column.items()}
            cases = ", ".join(f"`{name}` = CASE {key} {when} ELSE `{name}` END" for name, when in whens.items())
            values = [value for values in by_column.values() for value in values.values()]
            await self.execute(f"UPDATE {{{table}}} SET {cases} WHERE {key} IN {id_list(ids)}", *values)

    async def overwrite(self, table: str, key: str, column: str, rows: Sequence[Row]) -> None:
        """Sets one column from pairs of ID and value, twice as fast as `update`.

        Use it only for rows that are locked: it is an upsert, so a row that has been deleted would come back.
        """
        if rows and not self.is_dry:
            ending = or_update(self.connection, key, column)
            await insert_rows(self.connection, self.prefix + table, (key, column), rows, "INSERT", ending)

    async def delete_pairs(self, table: str, first: str, second: str, pairs: Iterable[tuple[int, int]]) -> None:
        """Deletes the rows whose columns `first` and `second` hold any of these pairs."""
        for some in chunked(pairs, _CASES_A_STATEMENT):
            each = " OR ".join(f"({first} = {one:d} AND {second} = {other:d})" for one, other in some)
            await self.execute(f"DELETE FROM {{{table}}} WHERE {each}")

    def _statement(self, sql: str) -> str:
        return placeholders(self.connection, sql.format_map(self))
