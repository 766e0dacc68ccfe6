"""Asks the shop's database server about its binary log: how it is set up, what it holds, and what has committed."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import UnavailableError
from shopsync.features.binlog.position import LostPositionError, Position
from shopsync.settings import Shop
from shopsync.store.dialect import error_code, plain_rows
from shopsync.store.shop_pool import ShopPool

# The values that the server's variables must have. Each server lacks one of the last two.
NEEDED_SETTINGS = {
    "log_bin": "ON",
    "binlog_format": "ROW",
    "binlog_row_image": "FULL",
    "log_bin_compress": "OFF",
    "binlog_transaction_compression": "OFF",
}
_OTHER_VARIABLES = ("version", "gtid_mode", "read_only", "log_slave_updates", "log_replica_updates")
# With more than this left to read, a scan is quicker.
MOST_BYTES_BEHIND = 256 * 2**20
_SYNTAX_ERROR, _LACKS_PRIVILEGE = 1064, 1227


class MissingPrivilegeError(UnavailableError):
    """The database user may not see the binary log."""

    def __init__(self, privilege: str) -> None:
        super().__init__(f"the database user lacks the privilege {privilege}")


class ServerSettings(NamedTuple):
    """The server's global variables that bear on its binary log."""

    variables: dict[str, str]

    @property
    def is_mariadb(self) -> bool:
        return "MariaDB" in self.variables["version"]

    @property
    def monitor_privilege(self) -> str:
        """The name of the privilege to list the log's files, as this server shows it among a user's grants."""
        return "BINLOG MONITOR" if self.is_mariadb else "REPLICATION CLIENT"

    @property
    def wrong(self) -> dict[str, str]:
        """The values of the variables that differ from `NEEDED_SETTINGS`."""
        found = {name: self.variables.get(name, needed) for name, needed in NEEDED_SETTINGS.items()}
        return {name: value for name, value in found.items() if value != NEEDED_SETTINGS[name]}

    @property
    def fault(self) -> str:
        """Why the log can't be followed with these settings, or "" if it can."""
        return "; ".join(f"{name} is {value}, not {NEEDED_SETTINGS[name]}" for name, value in self.wrong.items())


class LogFiles(NamedTuple):
    """The files that the log has now, each with its size in bytes, the oldest first."""

    sizes: dict[str, int]
    end: Position
    # Whether `binlog_do_db` or `binlog_ignore_db` keeps the shop's database out of the log.
    leaves_shop_out: bool

    def check_reaches(self, position: Position) -> None:
        """Raises LostPositionError if the log can't be read on from `position`, or if that would take too long."""
        if position.file not in self.sizes:
            raise LostPositionError(f"the server no longer has {position.file}")
        if position.offset > self.sizes[position.file]:
            raise LostPositionError(f"{position.file} is shorter than it was")
        sizes = list(self.sizes.values())[list(self.sizes).index(position.file) :]
        if sum(sizes) - position.offset > MOST_BYTES_BEHIND:
            raise LostPositionError(f"over {MOST_BYTES_BEHIND // 2**20} MiB of it were unread")


class TableLayout(NamedTuple):
    """One of the shop's tables: its name without the prefix, and the names of its columns, which the log lacks."""

    name: str
    columns: list[str]


class ShopLayout(NamedTuple):
    """The shop's database and tables, under the names that they have in the log. A missing table has no columns."""

    database: str
    tables: dict[str, TableLayout]


class LogServer:
    """Queries the shop's database server, on the same connections as other reads of the shop."""

    def __init__(self, shop: Shop) -> None:
        self.pool = ShopPool.of(shop)
        self._prefix = shop.table_prefix

    async def aclose(self) -> None:
        await self.pool.aclose()

    async def settings(self) -> ServerSettings:
        names = ",".join(f"'{name}'" for name in (*NEEDED_SETTINGS, *_OTHER_VARIABLES))
        async with self.pool.reading() as connection:
            rows = await plain_rows(connection, f"SHOW GLOBAL VARIABLES WHERE Variable_name IN ({names})", {})
        return ServerSettings(dict(rows))

    async def files(self, settings: ServerSettings) -> LogFiles:
        async with self.pool.reading() as connection:
            try:
                file, offset, only, ignored, *_ = await _status(connection)
                sizes = {name: size for name, size, *_ in await plain_rows(connection, "SHOW BINARY LOGS", {})}
            except DBAPIError as error:
                if error_code(error) == _LACKS_PRIVILEGE:
                    raise MissingPrivilegeError(settings.monitor_privilege) from None
                raise
            ((database,),) = await plain_rows(connection, "SELECT DATABASE()", {})
        is_logged = database in only.split(",") if only else database not in ignored.split(",")
        return LogFiles(sizes, Position(file, int(offset)), not is_logged)

    async def layout(self, tables: Collection[str]) -> ShopLayout:
        """Describes these tables, which are named without the prefix."""
        async with self.pool.reading() as connection:
            ((database, folds_case),) = await plain_rows(connection, "SELECT DATABASE(), @@lower_case_table_names", {})
            prefix = self._prefix.lower() if folds_case == 1 else self._prefix
            listed = ",".join(f"'{prefix}{table}'" for table in tables)
            query = (
                "SELECT TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS"
                f" WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN ({listed}) ORDER BY ORDINAL_POSITION"
            )
            columns = defaultdict(list)
            for table, column in await plain_rows(connection, query, {}):
                columns[table].append(column)
        return ShopLayout(database, {prefix + table: TableLayout(table, columns[prefix + table]) for table in tables})

    async def is_visible(self, end: Position, gtid: str) -> bool | None:
        """Tells whether readers can see a transaction yet. A server logs it first, and only then commits it.

        MariaDB tells by the position of the transaction's `end`, and MySQL by its `gtid` (global transaction ID).
        The answer is None on MySQL if it has no such ID.
        """
        async with self.pool.reading() as connection:
            if gtid:
                query = "SELECT GTID_SUBSET(:gtid, @@global.gtid_executed)"
                return bool((await plain_rows(connection, query, {"gtid": gtid}))[0][0])
            query = "SHOW STATUS WHERE Variable_name IN ('Binlog_snapshot_file', 'Binlog_snapshot_position')"
            if not (found := dict(await plain_rows(connection, query, {}))):
                return None
        return not end.is_beyond(Position(found["Binlog_snapshot_file"], int(found["Binlog_snapshot_position"])))


async def _status(connection: AsyncConnection) -> tuple[str, ...]:
    """Returns the log's last file, its length, and the only databases that are logged and those that are not."""
    try:
        rows = await plain_rows(connection, "SHOW MASTER STATUS", {})
    except DBAPIError as error:
        if error_code(error) != _SYNTAX_ERROR:
            raise
        rows = await plain_rows(connection, "SHOW BINARY LOG STATUS", {})  # its name since MySQL 8.4
    if not rows:
        raise UnavailableError("log_bin is OFF, not ON")
    return rows[0]
