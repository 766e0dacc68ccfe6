"""Collects the events of one transaction in the binary log, and decodes their rows once it has ended.

Decoding is slow, so it waits until the transaction is known to be neither huge nor shopsync's own.
"""

from collections.abc import Iterator
from typing import Any

from pymysqlreplication.row_event import DeleteRowsEvent

from shopsync.features.binlog.changes import POST_TABLES, Changes, Row, RowFilter
from shopsync.features.binlog.server import TableLayout
from shopsync.writer.source_keys import is_signed_by

# A transaction with more rows or bytes than this in the tables that are followed is left to a scan.
MOST_ROWS, MOST_BYTES = 5000, 8 * 2**20
_TOO_LARGE = f"a transaction changed over {MOST_ROWS:,} rows or {MOST_BYTES // 2**20} MiB"
# Every byte is a character in this encoding, so that no text can fail to decode.
_ANY_BYTES = "iso-8859-1"

# This is one of mysql-replication's events, with some rows of one table.
RowsEvent = Any


class _IncompleteRowsError(Exception):
    """An event's rows lack some columns, or don't match the table as it is now."""


class Transaction:
    """The changes to the shop's tables in one transaction, not yet decoded."""

    def __init__(self, installation: str) -> None:
        self._installation = installation
        # This is MySQL's global transaction ID, if it has given one.
        self.gtid = ""
        self._events: list[tuple[TableLayout, RowsEvent]] = []
        self._bytes = 0
        self._is_own = False
        self.scan_reason = ""

    @property
    def has_rows(self) -> bool:
        return bool(self._bytes)

    @property
    def _is_too_large(self) -> bool:
        return self._bytes > MOST_BYTES or len(self._events) > MOST_ROWS

    def add(self, table: TableLayout, event: RowsEvent, packet: bytes) -> None:
        self._bytes += len(packet)
        if not self._is_too_large:
            self._events.append((table, event))
        if table.name == "options" and self._installation.encode() in packet:
            # Signing updates just one row. A restore may bring a signature back too, but by inserting it among others.
            (before, after), *others = _rows(table, event)
            if before and after and not others and before["option_value"] != after["option_value"]:
                self._is_own = is_signed_by(self._installation, after["option_name"], after["option_value"])

    def changes(self, row_filter: RowFilter) -> Changes:
        """Decodes the rows. shopsync's own writes to posts are left out, since the writer announces those itself."""
        if self._is_too_large and not self._is_own:
            return Changes(scan_reason=_TOO_LARGE)
        changes, count = Changes(scan_reason=self.scan_reason), 0
        for table, event in self._events:
            if self._is_own and table.name in POST_TABLES:
                continue
            try:
                for before, after in _rows(table, event):
                    row_filter.note(changes, table.name, before, after)
                    count += 1
            except _IncompleteRowsError:
                changes.scan_reason = f"the log has incomplete rows of {table.name}"
            if count > MOST_ROWS:
                return Changes(scan_reason=_TOO_LARGE)
        return changes


def _rows(table: TableLayout, event: RowsEvent) -> Iterator[tuple[Row | None, Row | None]]:
    """Yields each of an event's rows as it was before and after. One of the two is None for a new or deleted row."""
    every_column = 2 ** len(table.columns) - 1
    bitmaps = event.columns_present_bitmap, getattr(event, "columns_present_bitmap2", event.columns_present_bitmap)
    is_whole = all(int.from_bytes(bitmap, "little") & every_column == every_column for bitmap in bitmaps)
    if not is_whole or len(event.columns) != len(table.columns):
        raise _IncompleteRowsError
    for column, name in zip(event.columns, table.columns, strict=True):
        column.name, column.character_set_name = name, _ANY_BYTES
    for row in event.rows:
        if "values" not in row:
            yield row["before_values"], row["after_values"]
        elif isinstance(event, DeleteRowsEvent):
            yield row["values"], None
        else:
            yield None, row["values"]
