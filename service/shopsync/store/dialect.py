"""Creates database engines, and hides the differences between SQLite and MariaDB or MySQL.

The store is shopsync's own database. The shop, and any other site, has a WordPress database.
"""

import hashlib
import re
import sqlite3
import zlib
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from functools import cache, partial
from itertools import chain
from operator import index
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from more_itertools import chunked
from sqlalchemy import (
    URL,
    BigInteger,
    ColumnClause,
    Engine,
    Insert,
    Integer,
    LargeBinary,
    Row,
    Table,
    TextClause,
    create_engine,
    event,
    text,
)
from sqlalchemy.dialects import mysql
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from shopsync.core.errors import RejectedValueError, UnavailableError
from shopsync.store.charsets import is_converted, note_table_charsets, refuse_garbled
from shopsync.store.sessions import READS_A_SNAPSHOT, STATEMENT_SECONDS, Isolation, server_engine

AnyRow = Row[*tuple[Any, ...]]
SerialId = BigInteger().with_variant(Integer(), "sqlite")
LongBytes = LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
TABLE_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}

# This is the writer's lock timeout on MariaDB. MySQL allows no less than 1.
_LOCK_WAIT_SECONDS = 0
# These codes mean a value too large for a packet or column, or text that a collation or character set can't take.
_VALUE_ERRORS = (1153, 1301, 2020, 1264, 1265, 1406, 1267, 1270, 1271, 1292, 1300, 1366, 3988)
# These codes mean a full disk or table, a file that can't be made or written, or a read-only server or table.
_UNWRITABLE_ERRORS = (3, 1004, 1005, 1021, 1026, 1030, 1036, 1114, 1290, 1792, 1836, 1874, 3989)
_SQLITE_UNWRITABLE_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)
# Past the dive limit the server trusts averages: as most posts have parent 0, it would scan them all to find a
# page's variations.
_TRUST_THE_INDEX = "SET SESSION eq_range_index_dive_limit = 0"
_NAMED_VALUE = re.compile(r":(\w+)")
_SQLITE_ROWS_A_STATEMENT = 1000


def is_sqlite(url: URL) -> bool:
    return url.get_backend_name() == "sqlite"


def store_engines(url: URL) -> tuple[AsyncEngine, AsyncEngine]:
    """Returns the store's two engines: one for single reads, which skip BEGIN and ROLLBACK, and one for writes."""
    if not is_sqlite(url):
        return (
            _mysql_engine(url, "READ COMMITTED", isolation_level="AUTOCOMMIT", skip_autocommit_rollback=True),
            _mysql_engine(url, "READ COMMITTED"),
        )
    pragmas = ["page_size=16384", "journal_mode=WAL", "synchronous=FULL", "journal_size_limit=67108864"]
    # With the default 2 MiB, a batch of scattered rows is written out to the log again and again before its commit.
    pragmas.append("cache_size=-8192")
    return (
        # Each connection is a thread, and more of them only fight over the GIL.
        _sqlite_engine(url, ["query_only=ON"], None, skip_autocommit_rollback=True, pool_size=2, max_overflow=0),
        # There is one connection, so that this process's writers queue in order instead of polling the file lock.
        _sqlite_engine(url, pragmas, "BEGIN IMMEDIATE", pool_size=1, max_overflow=0),
    )


def direct_engine(url: URL) -> Engine:
    """Returns an engine that reads a SQLite store in the caller's own thread, and never waits for a lock."""
    return create_engine(
        _existing_file(url, "rw"),
        connect_args={"timeout": 0},
        isolation_level="AUTOCOMMIT",
        skip_autocommit_rollback=True,
        hide_parameters=True,
    )


def shop_engine(url: URL, table_prefix: str | None = None) -> AsyncEngine:
    """Returns an engine with one connection that reads the shop. Each transaction is one snapshot, and can't write.

    To read text from the shop's tables, give their prefix, so that their character sets are checked.
    """
    if is_sqlite(url):
        engine = _sqlite_engine(_existing_file(url, "ro"), [], "BEGIN", pool_size=1, max_overflow=0)
        event.listen(engine.sync_engine, "connect", _add_mysql_functions)
        return engine
    engine = _mysql_engine(url, "REPEATABLE READ", prepares=False, pool_size=1, max_overflow=0)
    _on_connect(engine, ["SET SESSION TRANSACTION READ ONLY", _TRUST_THE_INDEX])
    if table_prefix is not None:
        event.listen(engine.sync_engine, "connect", partial(note_table_charsets, table_prefix))
    return engine


def site_engine(url: URL) -> AsyncEngine:
    """Returns the engine for writing to a site.

    A statement that needs a locked row fails at once on MariaDB, and after one second on MySQL.
    """
    if is_sqlite(url):
        return _sqlite_engine(_existing_file(url, "rw"), [], "BEGIN IMMEDIATE", pool_size=1, max_overflow=0)
    engine = _mysql_engine(url, "READ COMMITTED", pool_size=2)
    # Only MariaDB runs the comment.
    lock_wait = f"SET SESSION innodb_lock_wait_timeout = 1 /*M! , innodb_lock_wait_timeout = {_LOCK_WAIT_SECONDS} */"
    _on_connect(engine, [lock_wait, _TRUST_THE_INDEX])
    return engine


def _existing_file(url: URL, mode: str) -> URL:
    """Returns a SQLite address that opens the file in this mode, and never creates it."""
    return url.set(database=f"file:{quote(url.database or '')}", query={"mode": mode, "uri": "true"})


def _mysql_engine(url: URL, isolation: Isolation, *, prepares: bool = True, **options: Any) -> AsyncEngine:
    with reporting_outage("the certificate named by ssl_ca"):
        return server_engine(url, isolation, prepares=prepares, **options)


def _sqlite_engine(url: URL, pragmas: list[str], begin: str | None, **options: Any) -> AsyncEngine:
    engine = create_async_engine(
        url.set(drivername="sqlite+aiosqlite"),
        connect_args={"timeout": 30},
        isolation_level="AUTOCOMMIT",  # stops the driver's own, deferred, BEGIN
        hide_parameters=True,
        **options,
    )
    _on_connect(engine, [f"PRAGMA {pragma}" for pragma in pragmas])
    if begin:
        event.listen(engine.sync_engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _on_connect(engine: AsyncEngine, statements: list[str]) -> None:
    def prepare(connection: Any, _: object) -> None:
        with closing(connection.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)

    event.listen(engine.sync_engine, "connect", prepare)


def _add_mysql_functions(connection: Any, _: object) -> None:
    """Gives a SQLite connection the MySQL functions that the checksums use."""
    connection.create_function("CRC32", 1, lambda value: zlib.crc32(str(value).encode()))
    connection.create_function("CONCAT_WS", -1, lambda glue, *parts: glue.join(str(p) for p in parts if p is not None))


def exact(connection: AsyncConnection, column: str) -> str:
    """Returns SQL for a text column that compares byte by byte, and that the server can't look up by its index."""
    if connection.dialect.name == "sqlite":
        return f"+{column}"
    if is_converted(connection):
        column = f"CAST({column} AS CHAR)"  # in the connection's character set, as our values are
    return f"CAST({column} AS BINARY)"


def id_list(ids: Iterable[int]) -> str:
    """Returns SQL for a list of IDs, such as `(1,2,3)`. Binding thousands of them costs more than the query does."""
    return f"({msgspec.json.encode(list(map(index, ids)))[1:-1].decode() or 'NULL'})"


def one_of(ids: Collection[int]) -> str:
    """Returns SQL that tests a column for these IDs: `BETWEEN 4 AND 6` if they have no gap, or else `IN (4,7)`.

    A range costs the server less than a list. Use it only in a read that locks nothing.
    """
    if (distinct := set(ids)) and (last := max(distinct)) - (first := min(distinct)) < len(distinct):
        return f"BETWEEN {first:d} AND {last:d}"
    return f"IN {id_list(ids)}"


def among(column: ColumnClause[int], ids: Iterable[int]) -> TextClause:
    """Returns the condition that a column is one of these IDs, which are written out and not bound."""
    return text(f"{column} IN {id_list(ids)}")


@cache
def insert_if_missing(table: Table) -> Insert:
    return table.insert().prefix_with("IGNORE", dialect="mysql").prefix_with("OR IGNORE", dialect="sqlite")


async def put_rows(
    connection: AsyncConnection, table: Table, rows: Sequence[tuple[Any, ...]], *, replace: bool = False
) -> None:
    """Inserts whole rows, whose values are in the order of the table's columns."""
    await insert_rows(connection, table.name, table.columns.keys(), rows, "REPLACE" if replace else "INSERT")


async def insert_rows(
    connection: AsyncConnection,
    table: str,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    verb: str,
    ending: str = "",
) -> None:
    """Inserts rows in the way that is fastest for the database.

    `verb` starts the statement, as INSERT or REPLACE does, and `ending` follows the values.
    """
    start = f"{verb} INTO `{table}` (`{'`,`'.join(columns)}`) VALUES "
    if connection.dialect.name == "sqlite":
        # A statement takes many rows, since executemany gives up the GIL for each, and waits 5 ms to get it back.
        slots = f"({','.join('?' * len(columns))})"
        for some in chunked(rows, _SQLITE_ROWS_A_STATEMENT):
            await connection.exec_driver_sql(
                start + ",".join([slots] * len(some)) + ending, tuple(chain.from_iterable(some))
            )
    elif rows:
        await connection.exec_driver_sql(f"{start}({','.join(['%s'] * len(columns))}){ending}", list(rows))


async def plain_rows(connection: AsyncConnection, sql: str, values: dict[str, Any]) -> Sequence[tuple[Any, ...]]:
    """Runs a query without SQLAlchemy's compiler, and returns plain tuples.

    That saves time on long statements with long results. Values are named `:like_this`, and the text must hold no
    percent sign.
    """
    if connection.dialect.name != "sqlite":
        sql = _NAMED_VALUE.sub(r"%(\1)s", sql)
    return await fetch_rows(connection, sql, values)


async def fetch_rows(connection: AsyncConnection, sql: str, values: Any) -> list[Any]:
    """Runs a query in the driver's own syntax, and returns tuples. Raises CharsetError if they look garbled."""
    with closing(await connection.exec_driver_sql(sql, values)) as result:
        rows = list(result.cursor.fetchall())
    refuse_garbled(connection, rows)
    return rows


@asynccontextmanager
async def store_transaction(engine: AsyncEngine) -> AsyncIterator[AsyncConnection]:
    """Opens a transaction that commits when the block ends. Each read in it sees all that others have committed."""
    async with engine.begin() as connection:
        if connection.info.get(READS_A_SNAPSHOT):
            # Writers then go one at a time, as they do on SQLite, so that no one's snapshot gets out of date.
            async with _named_lock(connection, "shopsync-writer", "another process keeps the store locked"):
                yield connection
        else:
            yield connection


@asynccontextmanager
async def migration_lock(connection: AsyncConnection) -> AsyncIterator[None]:
    """Lets one process at a time change the store's tables."""
    if connection.dialect.name == "sqlite":
        yield  # the transaction is the lock
        return
    async with _named_lock(connection, "shopsync", "another process is still migrating the store"):
        yield


@asynccontextmanager
async def _named_lock(connection: AsyncConnection, purpose: str, if_taken: str) -> AsyncIterator[None]:
    """Holds a named lock on the server, and ends the connection's transaction before releasing it.

    If the wait for the lock times out, this raises UnavailableError with the message `if_taken`.
    """
    # A name holds for the whole server, and may have 64 characters at most.
    database = connection.dialect.default_schema_name
    name = hashlib.md5(f"{purpose}.{database}".encode(), usedforsecurity=False).hexdigest()
    if not await connection.scalar(text(f"SELECT GET_LOCK('{name}', {STATEMENT_SECONDS - 10})")):
        raise UnavailableError(if_taken)
    try:
        yield
        await connection.exec_driver_sql("COMMIT")
        await connection.exec_driver_sql(f"DO RELEASE_LOCK('{name}')")
    except BaseException:
        await connection.invalidate()  # closing the connection rolls back, then frees the lock
        raise


async def shrink(connection: AsyncConnection, table: Table) -> None:
    """Frees the disk space of a table's deleted rows.

    It does nothing on SQLite, whose tables share one file.
    """
    if not is_sqlite(connection.engine.url):
        await connection.execute(text(f"ALTER TABLE {table.name} FORCE"))


async def copy_mark(connection: AsyncConnection, table: Table) -> str:
    """Returns a text that changes when a table is loaded from a backup. A migration may change it too."""
    # SQLite gives a database a new schema version when it is restored, and a dump creates its tables anew.
    query = "PRAGMA schema_version"
    if connection.dialect.name != "sqlite":
        query = (
            "SELECT UNIX_TIMESTAMP(CREATE_TIME) FROM information_schema.TABLES"
            f" WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '{table.name}'"
        )
    return str((await connection.exec_driver_sql(query)).scalar())


def error_code(error: DBAPIError) -> object:
    """Returns the server's number for the error, or SQLite's message."""
    return error.orig.args[0] if error.orig and error.orig.args else None


def is_unwritable(error: DBAPIError, url: URL) -> bool:
    """Tells whether the error means that the database is there, but full or read-only."""
    if isinstance(error.orig, sqlite3.Error):
        # The low byte is the kind of error, and the rest its details.
        kind = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        if kind == sqlite3.SQLITE_CANTOPEN:  # even reading makes files beside it
            return Path(url.database or "").is_file()
        return kind in _SQLITE_UNWRITABLE_ERRORS
    return error_code(error) in _UNWRITABLE_ERRORS


@contextmanager
def reporting_outage(what: str) -> Iterator[None]:
    """Turns a driver's or the system's error into UnavailableError, or into RejectedValueError if a value is at fault.

    The message starts with `what`, keeps the server's words, and leaves out the statement.
    """
    try:
        yield
    except DBAPIError as error:
        kind = RejectedValueError if error_code(error) in _VALUE_ERRORS else UnavailableError
        raise kind(f"{what}: {error.orig}") from None
    except PoolTimeoutError:
        raise UnavailableError(f"{what}: every connection is busy") from None
    except OSError as error:
        raise UnavailableError(f"{what}: {error or type(error).__name__}") from None
