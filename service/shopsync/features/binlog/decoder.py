"""Turns the binary log's events into transactions, and keeps track of the position and of what has changed."""

import re
import struct
import uuid
from types import SimpleNamespace
from typing import Any, NamedTuple

from pymysql.protocol import MysqlPacket
from pymysqlreplication.constants import BINLOG
from pymysqlreplication.packet import BinLogPacketWrapper
from pymysqlreplication.row_event import DeleteRowsEvent, TableMapEvent, UpdateRowsEvent, WriteRowsEvent

from shopsync.features.binlog.changes import Changes, RowFilter
from shopsync.features.binlog.position import LostPositionError, Position
from shopsync.features.binlog.server import ShopLayout
from shopsync.features.binlog.transaction import Transaction

# A packet begins with a status byte, the event's time, type, server and size, the offset of its end, and flags.
_HEADER = struct.Struct("<xIBIIIxx")
_DECODED = frozenset([TableMapEvent, WriteRowsEvent, UpdateRowsEvent, DeleteRowsEvent])
_ROW_EVENTS = {
    BINLOG.TABLE_MAP_EVENT,
    *(BINLOG.WRITE_ROWS_EVENT_V1, BINLOG.UPDATE_ROWS_EVENT_V1, BINLOG.DELETE_ROWS_EVENT_V1),
    *(BINLOG.WRITE_ROWS_EVENT_V2, BINLOG.UPDATE_ROWS_EVENT_V2, BINLOG.DELETE_ROWS_EVENT_V2),
}
_TAGGED_GTID_EVENT = 42
_BEGINNINGS = {BINLOG.GTID_LOG_EVENT, BINLOG.ANONYMOUS_GTID_LOG_EVENT, _TAGGED_GTID_EVENT, BINLOG.MARIADB_GTID_EVENT}
_ENDINGS = {BINLOG.XID_EVENT, BINLOG.XA_PREPARE_EVENT}
# These may change any table: LOAD DATA as a statement, and MySQL's and MariaDB's compressed events.
_OPAQUE_EVENTS = {BINLOG.EXECUTE_LOAD_QUERY_EVENT, 40, *range(165, 172)}
_CHECKSUM_BYTES = 4
# In a file's first event, the versions of the format and the server come before the time of the server's start.
_VERSIONS_BYTES = 52
# A statement's event begins with this header, which has the length of the session's variables that follow.
_STATEMENT_HEADER = struct.Struct("<11xH")
_DROPS_A_DATABASE = re.compile(rb"\bDROP\s+(DATABASE|SCHEMA)\b", re.IGNORECASE).search


class Batch(NamedTuple):
    """The changes in a stretch of the log."""

    changes: Changes
    # Where the stretch ends.
    position: Position
    # The end and the global transaction ID (on MySQL) of the last transaction among `changes`.
    last_commit: tuple[Position, str]


class LogDecoder:
    """Is given the events from one position on, and gathers their changes until those are taken."""

    def __init__(
        self, start: Position, layout: ShopLayout, row_filter: RowFilter, installation: str, *, is_mariadb: bool
    ) -> None:
        self.position = self._next_file = start
        self.layout = layout
        self._row_filter = row_filter
        self._installation = installation
        self._transaction = Transaction(installation)
        self._changes, self._last_commit = Changes(), (start, "")
        self._has_checksums = False
        # The library keeps the tables that it has met here, by their numbers in the log.
        self._table_map: dict[int, Any] = {}
        # This stands for the connection on which the library would look up column names. It is asked only these two.
        self._server = SimpleNamespace(charset="utf8mb4", _get_dbms=lambda: "mariadb" if is_mariadb else "mysql")
        self._names_a_table = re.compile(rb"\b(%b)\b" % "|".join(layout.tables).encode(), re.IGNORECASE).search
        self._names_database = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(layout.database.encode())).search
        # Whether the server has begun to send the file, and it is the same file as before.
        self.is_open = False

    def take(self) -> Batch:
        """Returns the changes since the last call."""
        changes, self._changes = self._changes, Changes()
        return Batch(changes, self.position, self._last_commit)

    def read(self, packet: bytes) -> bool:
        """Handles one event, and returns whether it has added to the changes."""
        logged_at, kind, server_id, _, end = _HEADER.unpack_from(packet)
        if kind in _ROW_EVENTS:
            self._read_rows(packet)
        elif kind in _ENDINGS:
            return self._end_transaction(end)
        elif kind == BINLOG.QUERY_EVENT:
            return self._read_statement(self._body(packet)) and self._end_transaction(end)
        elif kind in _BEGINNINGS:
            has_changes = self._end_transaction(0)
            if kind == BINLOG.GTID_LOG_EVENT:
                source, number = struct.unpack_from("<x16sQ", packet, _HEADER.size)
                self._transaction.gtid = f"{uuid.UUID(bytes=source)}:{number}"
            return has_changes
        elif kind in _OPAQUE_EVENTS:
            self._transaction.scan_reason = "the log has an event that can't be decoded"
            return self._end_transaction(0)
        elif kind == BINLOG.ROTATE_EVENT:
            body = self._body(packet)
            self._next_file = Position(body[8:].decode(), int.from_bytes(body[:8], "little"))
        elif kind == BINLOG.FORMAT_DESCRIPTION_EVENT:
            return self._open_file(packet, f"{logged_at} {server_id}")
        return False

    def _body(self, packet: bytes) -> bytes:
        return packet[_HEADER.size : -_CHECKSUM_BYTES if self._has_checksums else None]

    def _open_file(self, packet: bytes, origin: str) -> bool:
        """Handles a file's first event, which the server also sends before it goes on from the middle of a file."""
        if not self.position.origin:
            self._transaction.scan_reason = "the changes before this point of the log are unknown"
        elif self._next_file.file == self.position.file:
            if origin != self.position.origin:
                raise LostPositionError(f"{self.position.file} is another file than it was")
        elif struct.unpack_from("<I", packet, _HEADER.size + _VERSIONS_BYTES)[0]:
            # While it was down, its files may have been restored, or it may have run without its log.
            self._transaction.scan_reason = "the server was restarted"
        self.position, self.is_open = Position(self._next_file.file, self._next_file.offset, origin), True
        self._has_checksums = bool(packet[-_CHECKSUM_BYTES - 1])
        self._table_map = {}  # a restarted server numbers its tables anew
        return self._end_transaction(0)

    def _read_rows(self, packet: bytes) -> None:
        """Keeps an event if it has rows of the shop's tables. The library drops any other after a look at its start."""
        try:
            wrapper = BinLogPacketWrapper(
                MysqlPacket(packet, "utf8"),
                self._table_map,
                self._server,
                mysql_version=(0, 0, 0),
                use_checksum=self._has_checksums,
                allowed_events=_DECODED,
                only_tables=self.layout.tables,
                ignored_tables=None,
                only_schemas=[self.layout.database],
                ignored_schemas=None,
                freeze_schema=True,  # an altered table gets a new number
                ignore_decode_errors=False,
                verify_checksum=False,
                optional_meta_data=False,
                enable_logging=False,
            )
            # The two refer to each other, which would keep every packet in memory until the next garbage collection.
            event, wrapper.event = wrapper.event, None
            if event and not isinstance(event, TableMapEvent):
                self._transaction.add(self.layout.tables[event.table], event, packet)
        except Exception as error:
            self._transaction.scan_reason = _undecodable(error)

    def _read_statement(self, body: bytes) -> bool:
        """Asks for a scan if a statement, such as TRUNCATE, may concern the shop. Says whether it ends a transaction.

        It is decoded here, since the library fails on a session variable that is new to it.
        """
        (variables_length,) = _STATEMENT_HEADER.unpack_from(body)
        default_database, _, statement = body[_STATEMENT_HEADER.size + variables_length :].partition(b"\0")
        is_in_database = default_database == self.layout.database.encode() or self._names_database(statement)
        if is_in_database and (self._names_a_table(statement) or _DROPS_A_DATABASE(statement)):
            self._transaction.scan_reason = "the log has a statement about the shop's tables, and not its rows"
        return statement in (b"COMMIT", b"ROLLBACK") or not (statement == b"BEGIN" or self._transaction.has_rows)

    def _end_transaction(self, end: int) -> bool:
        """Adds the transaction's changes, and returns whether it had any. `end` is the offset after it, if known."""
        transaction, self._transaction = self._transaction, Transaction(self._installation)
        if end:
            self.position = Position(self.position.file, end, self.position.origin)
        if not (transaction.has_rows or transaction.scan_reason):
            return False
        try:
            changes = transaction.changes(self._row_filter)
        except Exception as error:
            changes = Changes(scan_reason=_undecodable(error))
        if changes:
            self._changes.add(changes)
            self._last_commit = self.position, transaction.gtid
        return bool(changes)


def _undecodable(error: Exception) -> str:
    """Returns the reason for a scan after a failure to decode. It leaves out the text, which may quote a row."""
    return f"the log has rows that can't be decoded ({type(error).__name__})"
