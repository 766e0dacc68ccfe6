"""Hides the differences between SQLite and MariaDB or MySQL that matter when writing to a site."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import error_code, plain_rows

# These codes mean a lock that is taken, a deadlock, or a row that another has inserted or changed meanwhile.
_CONFLICTS = (1205, 3572, 1213, 1062, 1020)
# These codes mean that the user has no right to the database, the table, or a column.
_DENIALS = (1044, 1142, 1143)
_NO_SUCH_TABLE = 1146


class ColumnFacts(NamedTuple):
    """What the writer must know of a column: whether an INSERT must fill it, and whether it auto-increments."""

    needs_value: bool
    auto_increments: bool
    character_set: str | None


class TableFacts(NamedTuple):
    """A table's storage engine and its columns."""

    engine: str
    columns: dict[str, ColumnFacts]


def is_conflict(error: DBAPIError) -> bool:
    """Tells whether the statement clashed with another transaction, so that trying again may work."""
    return error_code(error) in _CONFLICTS


def is_denied(error: DBAPIError) -> bool:
    return error_code(error) in _DENIALS


def is_missing_table(error: DBAPIError) -> bool:
    code = error_code(error)
    return code == _NO_SUCH_TABLE or str(code).startswith("no such table")


def placeholders(connection: AsyncConnection, sql: str) -> str:
    """Rewrites each `?` in a statement as the driver's own placeholder."""
    return sql if connection.dialect.name == "sqlite" else sql.replace("?", "%s")


def lock_clause(connection: AsyncConnection) -> str:
    """Returns the end of a SELECT that locks its rows without waiting. On SQLite the whole file is locked already."""
    return "" if connection.dialect.name == "sqlite" else " FOR UPDATE NOWAIT"


def by_primary_key(connection: AsyncConnection) -> str:
    """Returns the index hint that keeps a locking read from going through another index, and locking all of that."""
    return "" if connection.dialect.name == "sqlite" else " FORCE INDEX (PRIMARY)"


def or_update(connection: AsyncConnection, key: str, *columns: str) -> str:
    """Returns the clause that makes an INSERT update `columns` instead, if a row with the same `key` exists."""
    if connection.dialect.name == "sqlite":
        return f" ON CONFLICT ({key}) DO UPDATE SET " + ", ".join(f"`{one}` = excluded.`{one}`" for one in columns)
    return " ON DUPLICATE KEY UPDATE " + ", ".join(f"`{one}` = VALUES(`{one}`)" for one in columns)


def concatenated(connection: AsyncConnection, first: str, second: str) -> str:
    """Returns SQL that concatenates two text expressions."""
    return f"{first} || {second}" if connection.dialect.name == "sqlite" else f"CONCAT({first}, {second})"


async def never_waits(connection: AsyncConnection) -> bool:
    """Tells whether every statement, even an INSERT, fails at once when it needs a locked row."""
    if connection.dialect.name == "sqlite":
        return True
    return not (await plain_rows(connection, "SELECT @@innodb_lock_wait_timeout", {}))[0][0]


async def describe_tables(connection: AsyncConnection, names: Collection[str]) -> dict[str, TableFacts]:
    """Describes those of the named tables that exist. The names go into the SQL unescaped, so must be plain words."""
    listed = ",".join(f"'{name}'" for name in names)
    if connection.dialect.name == "sqlite":
        sql = (
            "SELECT t.name, 'InnoDB', c.name, c.\"notnull\" AND c.dflt_value IS NULL, c.pk, NULL"
            f" FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.name IN ({listed})"
        )
    else:
        here = f"TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN ({listed})"
        sql = (
            "SELECT t.TABLE_NAME, COALESCE(ENGINE, 'a view'), COLUMN_NAME,"
            " IS_NULLABLE = 'NO' AND COLUMN_DEFAULT IS NULL AND EXTRA = '',"
            " EXTRA = 'auto_increment', CHARACTER_SET_NAME"
            f" FROM (SELECT * FROM information_schema.COLUMNS WHERE {here}) c"
            f" JOIN (SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE {here}) t USING (TABLE_NAME)"
        )
    columns: defaultdict[tuple[str, str], dict[str, ColumnFacts]] = defaultdict(dict)
    for table, engine, column, needs_value, auto_increments, character_set in await plain_rows(connection, sql, {}):
        columns[table, engine][column] = ColumnFacts(bool(needs_value), bool(auto_increments), character_set)
    return {table: TableFacts(engine, found) for (table, engine), found in columns.items()}
