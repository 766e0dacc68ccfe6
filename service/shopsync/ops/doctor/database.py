"""What a database server says of itself, and of what our user may do there."""

import os
import shlex
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.ops.doctor.check import Fix, Sheet, by_sign
from shopsync.ops.doctor.clock import check_clock
from shopsync.ops.doctor.folders import user
from shopsync.store.dialect import is_sqlite, plain_rows
from shopsync.store.site_dialect import error_code, is_denied
from shopsync.writer.sql import SiteSql

WRITING = ("SELECT", "INSERT", "UPDATE", "DELETE")
# For the rights to a whole database.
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
# No such column or table; or the server is read-only, which is reported by itself.
_LET_THROUGH = (1054, 1146, 1290)

Connect = Callable[[], AbstractAsyncContextManager[AsyncConnection]]


class Database:
    """`connect` is the product's own way in, so that its options and limits are tried too."""

    def __init__(self, key: str, url: URL, connect: Connect) -> None:
        self.key = key
        self._url = url
        self._connect = connect
        self._name = f"`{(url.database or '').replace('`', '``')}`"
        self._account = ""

    @classmethod
    def of_site(cls, key: str, url: URL, reading: Callable[[], AbstractAsyncContextManager[SiteSql]]) -> "Database":
        @asynccontextmanager
        async def connect() -> AsyncIterator[AsyncConnection]:
            async with reading() as sql:
                yield sql.connection

        return cls(key, url, connect)

    async def _row(self, sql: str) -> Sequence[Any]:
        async with self._connect() as connection:
            return (await plain_rows(connection, sql, {}))[0]

    async def check_connection(self, sheet: Sheet, step: str, privileges: str) -> None:
        """A vital step, which the other methods rely on."""
        with sheet.step(step, self._connection_fix(privileges), is_vital=True):
            if is_sqlite(self._url):
                await self.tables()
                sheet.ok(f"{self._url.database} is a SQLite database")
                return
            version, account = await self._row("SELECT VERSION(), CURRENT_USER()")
            self._account = "@".join("'" + part.replace("'", "''") + "'" for part in account.rsplit("@", 1))
            server = f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}"
            sheet.ok(f"signed in to {self._url.database} on {server} as {self._account}")

    def _connection_fix(self, privileges: str) -> Fix:
        key, name = self.key, self._url.username
        if is_sqlite(self._url):
            return f"check that {self._url.database} is a SQLite file that this user may open; or restore a backup"
        grant = f"GRANT {privileges} ON {self._name}.* TO '{name}'@'HOST';"
        sign_in = f"correct the user and password in {key} (percent-encoded), and check that it may sign in from here"
        unlock = f"ALTER USER '{name}'@'HOST' ACCOUNT UNLOCK;"

        def fix(message: str) -> str:
            fixes = {
                **dict.fromkeys(("(1045,", "(1698,"), sign_in),
                "(1044,": f"correct the database's name in {key}, or run: {grant}",
                "(1049,": f"correct the database's name in {key}"
                + (f", or run: CREATE DATABASE {self._name};" if privileges == "ALL" else ""),
                "(1130,": f"create the user {name} for this machine's address",
                **dict.fromkeys(("(4151,", "(3118,"), f"run: {unlock}"),
                **dict.fromkeys(("(1040,", "(1203,", "(1226,"), "raise the server's or the user's connection limit"),
                "(3159,": f"add ?ssl=true to {key}",
                "WRONG_VERSION_NUMBER": f"switch TLS on in the server, or take ssl and ssl_ca out of {key}",
                "CERTIFICATE_VERIFY_FAILED": f"name the server's authority with ?ssl_ca=FILE in {key}",
            }
            chosen = by_sign(fixes, f"check the host and port in {key}, that the server runs, and any firewall between")
            # The server names the address that it sees us at.
            host = message.partition(f"'{name}'@'")[2].partition("'")[0]
            return chosen(message).replace("'HOST'", f"'{host or 'HOST'}'")

        return fix

    async def check_clock(self, sheet: Sheet) -> None:
        async def read() -> float:
            return float((await self._row("SELECT UNIX_TIMESTAMP()"))[0])

        if not is_sqlite(self._url):
            await check_clock(sheet, read)

    async def tables(self) -> set[str]:
        """Those that the user has any right to."""
        async with self._connect() as connection:
            return await connection.run_sync(
                lambda one: {*(of := inspect(one)).get_table_names(), *of.get_view_names()}
            )

    async def folds_names(self) -> bool:
        return is_sqlite(self._url) or bool((await self._row("SELECT @@lower_case_table_names"))[0])

    async def is_read_only(self) -> bool:
        return not is_sqlite(self._url) and (await self._row("SELECT @@read_only"))[0] not in (0, "OFF")

    async def lacking(self, privileges: Iterable[str], tables: Sequence[str]) -> dict[str, list[str]]:
        """The tables on which each privilege is denied, for those that are."""
        if is_sqlite(self._url):
            file = Path(self._url.database or "")
            may_write = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
            return {} if may_write else {name: list(tables) for name in privileges if name != "SELECT"}
        lacking: dict[str, list[str]] = {}
        async with self._connect() as connection:
            for name in privileges:
                for table in tables:
                    if await _is_denied(connection, _PROBES[name].format(table=f"`{table}`")):
                        lacking.setdefault(name, []).append(table)
        return lacking

    def denial(self, lacking: Mapping[str, list[str]], tables: Sequence[str]) -> str:
        denied = sorted({table for some in lacking.values() for table in some})
        where = f" on {', '.join(denied)}" if len(denied) < len(tables) else ""
        return f"{self._account or 'this user'} lacks {', '.join(lacking)}{where}"

    def grant(self, lacking: Mapping[str, list[str]], tables: Sequence[str]) -> str:
        """Table by table where that is how its rights have been given, so as to open no more than is needed."""
        if is_sqlite(self._url):
            return f"chown {user()} {shlex.quote(self._url.database or '')}, and let that user write to its folder"
        if all(len(some) == len(tables) for some in lacking.values()):
            return self.grant_on_all(", ".join(lacking))
        by_table = {table: [name for name, some in lacking.items() if table in some] for table in tables}
        return " ".join(
            f"GRANT {', '.join(names)} ON {self._name}.`{table}` TO {self._account};"
            for table, names in by_table.items()
            if names
        )

    def grant_on_all(self, privileges: str) -> str:
        return f"GRANT {privileges} ON {self._name}.* TO {self._account};"


async def _is_denied(connection: AsyncConnection, probe: str) -> bool:
    try:
        await connection.exec_driver_sql(probe)
    except DBAPIError as error:
        if is_denied(error):
            return True
        if error_code(error) not in _LET_THROUGH:
            raise
    return False
