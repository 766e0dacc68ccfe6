"""Runs the statements that lock and write one site's rows. In a dry run, they lock and write nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, Literal

from more_itertools import chunked
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import id_list, insert_rows
from shopsync.store.site_dialect import lock_clause, or_update
from shopsync.wordpress.sql import VALUES_A_STATEMENT, Row, SiteReader, slots

# This is kept small, since a CASE is searched from its start for each row.
_CASES_A_STATEMENT = 400


class ConflictError(Exception):
    """Someone else has locked or changed the same rows. The transaction must be rolled back and tried again."""


class SiteSql(SiteReader):
    """A connection to a site's database that can also lock and write, within one transaction."""

    def __init__(self, connection: AsyncConnection, prefix: str, *, is_dry: bool) -> None:
        super().__init__(connection, prefix)
        self.is_dry = is_dry
        self._dry_run_ids = count(-1, -1)

    async def locked_rows(self, sql: str, *values: Any) -> list[Row]:
        """Runs a query and locks its rows, unless this is a dry run."""
        return await self.rows(sql if self.is_dry else sql + lock_clause(self.connection), *values)

    async def term_meta(self, key: str, column: Literal["term_id", "meta_value"], among: Iterable[Any]) -> list[Row]:
        """Returns the term ID and value of each row with this meta key whose `column` is among those given."""
        query = f"SELECT term_id, meta_value FROM {{termmeta}} WHERE meta_key = ? AND {column} IN"
        return await self.rows_among(query, among, key)

    async def execute(self, sql: str, *values: Any) -> None:
        if not self.is_dry:
            await self.connection.exec_driver_sql(self._statement(sql), values)

    async def execute_among(self, sql: str, wanted: Iterable[Any], *values: Any) -> None:
        """Runs a statement that ends in `IN` for all of `wanted`, in chunks. `values` fill its earlier placeholders."""
        for some in chunked(wanted, VALUES_A_STATEMENT):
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
        newer = f"SELECT {key}, {tag} FROM {{{table}}} WHERE {key} > {highest} ORDER BY 1 DESC"
        for new_id, value in await self.rows(newer):
            ids[value].append(new_id)
        tag_index = columns.index(tag)
        created = [ids[row[tag_index]].pop() for row in rows]
        if any(ids[row[tag_index]] for row in rows):
            raise ConflictError
        return created

    async def create_terms(self, terms: Sequence[Row]) -> list[tuple[int, int]]:
        """Inserts terms from their name, slug, taxonomy, description, parent and count.

        Returns the term ID and the term_taxonomy_id of each.
        """
        ids = await self.create("terms", "term_id", ("name", "slug"), [term[:2] for term in terms], "slug")
        columns = ("term_id", "taxonomy", "description", "parent", "count")
        rows = [(term_id, *term[2:]) for term_id, term in zip(ids, terms, strict=True)]
        links = await self.create("term_taxonomy", "term_taxonomy_id", columns, rows, "term_id")
        return list(zip(ids, links, strict=True))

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
        """Sets one column from pairs of ID and value, as `overwrite_columns` does."""
        await self.overwrite_columns(table, key, [column], rows)

    async def overwrite_columns(self, table: str, key: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """Sets these columns from rows that each have an ID and then the values, twice as fast as `update`.

        It is an upsert, so a row that has been deleted would come back. Lock the rows first.
        """
        if rows and not self.is_dry:
            ending = or_update(self.connection, key, *columns)
            await insert_rows(self.connection, self.prefix + table, (key, *columns), rows, "INSERT", ending)

    async def delete_pairs(self, table: str, first: str, second: str, pairs: Iterable[tuple[int, int]]) -> None:
        """Deletes the rows whose columns `first` and `second` hold any of these pairs."""
        for some in chunked(pairs, _CASES_A_STATEMENT):
            each = " OR ".join(f"({first} = {one:d} AND {second} = {other:d})" for one, other in some)
            await self.execute(f"DELETE FROM {{{table}}} WHERE {each}")
