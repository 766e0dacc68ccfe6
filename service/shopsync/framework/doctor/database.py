"""Asks a database server about its settings and about our database user's privileges, for `shopsync doctor`."""

import os
import shlex
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.framework.doctor.check import Fix, ResultSheet
from shopsync.framework.doctor.clock import check_clock
from shopsync.framework.doctor.connection_fixes import connection_fix, password_fix
from shopsync.framework.doctor.folders import user
from shopsync.store.dialect import error_code, is_sqlite, plain_rows, shop_engine
from shopsync.store.sign_in import may_give_password
from shopsync.store.site_dialect import is_denied
from shopsync.wordpress.sql import SiteReader

WRITING = ("SELECT", "INSERT", "UPDATE", "DELETE")
# Probing a table that does not exist tests the rights to the whole database.
ANY_TABLE = "shopsync_no_such_table"

# The server judges the user's rights before it finds that the column or table is not there. So none of these can be
# carried out, and the answer allows for roles, wildcards and grants on single tables, as reading SHOW GRANTS would not.
_PROBES = {
    "SELECT": "SELECT 1 FROM {table} LIMIT 0",
    "INSERT": "EXPLAIN INSERT INTO {table} (shopsync_no_such_column) VALUES (1)",
    "UPDATE": "EXPLAIN UPDATE {table} SET shopsync_no_such_column = 1",
    "DELETE": "EXPLAIN DELETE FROM {table} WHERE 0",
    "CREATE": f"CREATE TABLE {ANY_TABLE}_2 LIKE {ANY_TABLE}",
    "ALTER": f"ALTER TABLE {ANY_TABLE} ADD shopsync_no_such_column INT",
    "INDEX": f"CREATE INDEX shopsync_no_such_index ON {ANY_TABLE} (shopsync_no_such_column)",
}
# These errors show that a probe was not denied: no such column, no such table, or a read-only server, which is
# reported separately.
_ALLOWED_ERRORS = (1054, 1146, 1290)
# Each of these makes a server read-only, and has the statement or setting that undoes it.
_READ_ONLY_SWITCHES = {
    "read_only": "run: SET GLOBAL read_only = 0;",
    "transaction_read_only": "run: SET GLOBAL transaction_read_only = 0;",
    "tx_read_only": "run: SET GLOBAL tx_read_only = 0;",
    "innodb_read_only": "start the server without innodb_read_only",
}

Connect = Callable[[], AbstractAsyncContextManager[AsyncConnection]]


class Database:
    """A database that the doctor checks: shopsync's own, the shop's or a mirror's.

    `key` names the setting that has the database's URL. `connect` opens a connection just as shopsync normally does, so
    that the usual options and limits are tested too.
    """

    def __init__(self, key: str, url: URL, connect: Connect) -> None:
        self.key = key
        self._url = url
        self.connect = connect
        self._name = f"`{(url.database or '').replace('`', '``')}`"
        # The user and host as a GRANT names them, once `check_connection` has signed in.
        self.account = ""
        self._is_mysql = False
        self._version = ""

    @classmethod
    def of_site(cls, key: str, url: URL, reading: Callable[[], AbstractAsyncContextManager[SiteReader]]) -> "Database":
        """Build a `Database` for a WordPress site. It connects through `reading`, the site's own way to connect."""

        @asynccontextmanager
        async def connect() -> AsyncIterator[AsyncConnection]:
            async with reading() as sql:
                yield sql.connection

        return cls(key, url, connect)

    async def _row(self, sql: str) -> Sequence[Any]:
        async with self.connect() as connection:
            return (await plain_rows(connection, sql, {}))[0]

    async def check_connection(self, sheet: ResultSheet, step: str, privileges: str) -> None:
        """Sign in, and end the check if that fails. Also test that signing in will work after the server restarts.

        Call this first: it records the account and server version, which the other methods need. `privileges` are those
        that the advice after a failure says to grant.
        """
        with sheet.step(step, self._connection_fix(privileges), is_vital=True):
            if is_sqlite(self._url):
                await self.tables()
                sheet.ok(f"{self._url.database} is a SQLite database")
                return
            version, account = await self._row("SELECT VERSION(), CURRENT_USER()")
            self.account = "@".join("'" + part.replace("'", "''") + "'" for part in account.rsplit("@", 1))
            self._is_mysql, self._version = "MariaDB" not in version, version.partition("-")[0]
            server = f"{'MySQL' if self._is_mysql else 'MariaDB'} {self._version}"
            sheet.ok(f"signed in to {self._url.database} on {server} as {self.account}")
        with sheet.step(f"{step} after a restart"):
            if await self._relies_on_remembered_password():
                message = "it can sign in only while the server remembers the password, which a restart makes it forget"
                sheet.fail(message, password_fix(self.key))

    def _connection_fix(self, privileges: str) -> Fix:
        if is_sqlite(self._url):
            return f"check that {self._url.database} is a SQLite file that this user may open; or restore a backup"
        return connection_fix(self.key, self._url, self._name, privileges)

    async def _relies_on_remembered_password(self) -> bool:
        """Say whether signing in works only while MySQL has the password in its cache.

        After a restart, caching_sha2_password asks for the password itself. We send that only over a safe connection.
        """
        if not (self._is_mysql and self._url.password) or may_give_password(self._url):
            return False
        if "caching_sha2_password" not in (await self._row("SHOW CREATE USER CURRENT_USER()"))[0]:
            return False
        return self._url.query.get("ssl") == "false" or not await _works_with_tls(self._url)

    async def check_clock(self, sheet: ResultSheet) -> None:
        async def read() -> float:
            return float((await self._row("SELECT UNIX_TIMESTAMP()"))[0])

        if not is_sqlite(self._url):
            await check_clock(sheet, read)

    async def tables(self) -> set[str]:
        """Return the names of the tables and views that the user has any right to."""
        async with self.connect() as connection:
            return await connection.run_sync(
                lambda one: {*(of := inspect(one)).get_table_names(), *of.get_view_names()}
            )

    async def folds_names(self) -> bool:
        """Say whether the database ignores case in the names of tables."""
        return is_sqlite(self._url) or bool((await self._row("SELECT @@lower_case_table_names"))[0])

    async def takes_writes(self, sheet: ResultSheet) -> bool:
        """Say whether the server is writable and new enough to write to. If not, fail the step with the reason."""
        if is_sqlite(self._url):
            return True
        if self._is_mysql and self._version.startswith("5."):
            sheet.fail(f"MySQL {self._version} is too old to be written to", "upgrade it to 8.0 or later")
        elif remedy := await self._read_only_remedy():
            sheet.fail("the server is read-only", f"point {self.key} at the primary, or {remedy}")
        else:
            return True
        return False

    async def _read_only_remedy(self) -> str | None:
        """Return advice on how to make a read-only server writable, or None if it is not read-only."""
        names = ",".join(f"'{name}'" for name in _READ_ONLY_SWITCHES)
        async with self.connect() as connection:
            switches = dict(await plain_rows(connection, f"SHOW VARIABLES WHERE Variable_name IN ({names})", {}))
        for name, remedy in _READ_ONLY_SWITCHES.items():
            if switches.get(name, "OFF") != "OFF":
                return remedy
        if (
            self._is_mysql
            and "READ ONLY = 1" in (await self._row(f"SHOW CREATE DATABASE {self._name}".replace("%", "%%")))[1]
        ):
            return f"run: ALTER DATABASE {self._name} READ ONLY = 0;"
        return None

    async def limits(self) -> tuple[int, int]:
        """Return the most bytes allowed in a statement, and the most connections for this account (0 for no limit)."""
        packet_bytes, connections = await self._row("SELECT @@max_allowed_packet, @@max_user_connections")
        return packet_bytes, connections

    async def lacking(self, privileges: Iterable[str], tables: Sequence[str]) -> dict[str, list[str]]:
        """Return the privileges that the user lacks, each with the tables on which it is denied."""
        if is_sqlite(self._url):
            file = Path(self._url.database or "")
            may_write = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
            return {} if may_write else {name: list(tables) for name in privileges if name != "SELECT"}
        lacking: dict[str, list[str]] = {}
        async with self.connect() as connection:
            for name in privileges:
                for table in tables:
                    if await _is_denied(connection, _PROBES[name].format(table=f"`{table}`")):
                        lacking.setdefault(name, []).append(table)
        return lacking

    def denial(self, lacking: Mapping[str, list[str]], tables: Sequence[str]) -> str:
        """Describe the privileges that the user lacks, naming the affected tables unless that is all of `tables`."""
        denied = sorted({table for some in lacking.values() for table in some})
        where = f" on {', '.join(denied)}" if len(denied) < len(tables) else ""
        return f"{self.account or 'this user'} lacks {', '.join(lacking)}{where}"

    def grant(self, lacking: Mapping[str, list[str]], tables: Sequence[str]) -> str:
        """Return the GRANT statements, or for SQLite the advice, that would give the user what it lacks.

        If a privilege is missing on only some tables, each table gets its own GRANT, so that no more is granted than
        needed.
        """
        if is_sqlite(self._url):
            return f"chown {user()} {shlex.quote(self._url.database or '')}, and let that user write to its folder"
        if all(len(some) == len(tables) for some in lacking.values()):
            return self.grant_on_all(", ".join(lacking))
        by_table = {table: [name for name, some in lacking.items() if table in some] for table in tables}
        return " ".join(
            f"GRANT {', '.join(names)} ON {self._name}.`{table}` TO {self.account};"
            for table, names in by_table.items()
            if names
        )

    def grant_on_all(self, privileges: str) -> str:
        return f"GRANT {privileges} ON {self._name}.* TO {self.account};"


async def _works_with_tls(url: URL) -> bool:
    """Say whether a connection with TLS succeeds. shopsync falls back on TLS when the server asks for the password."""
    engine = shop_engine(url.update_query_dict({"ssl": "true"}))
    try:
        async with engine.connect():
            return True
    except DBAPIError:
        return False
    finally:
        await engine.dispose()


async def _is_denied(connection: AsyncConnection, probe: str) -> bool:
    try:
        await connection.exec_driver_sql(probe)
    except DBAPIError as error:
        if is_denied(error):
            return True
        if error_code(error) not in _ALLOWED_ERRORS:
            raise
    return False
