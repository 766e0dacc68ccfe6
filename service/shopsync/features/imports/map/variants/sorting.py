"""Brings together the records of each group, wherever they are in the file. They wait on disk meanwhile."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.layout import Cells, sku_code
from shopsync.features.imports.read.records import line_name

MAX_GROUP_ROWS = 5000
_MAX_GROUP_BYTES = 32 * 2**20

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE records (number INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE keys (number INTEGER PRIMARY KEY, sku TEXT, own_group TEXT);
CREATE TABLE members (sku TEXT PRIMARY KEY, listed_by TEXT) WITHOUT ROWID;
"""
# A group stands where its first record does. Records that are in no group come together only if they share a SKU.
_ORDER = """
CREATE INDEX by_sku ON keys (sku);
CREATE INDEX by_group ON keys (own_group);
CREATE TABLE sorted AS
SELECT MIN(number) OVER (PARTITION BY COALESCE(own_group, listed_by, CAST(NULLIF(sku, '') AS BLOB), number)) AS first,
number
FROM keys LEFT JOIN members USING (sku) ORDER BY first, number;
"""
_READ = "SELECT first, data FROM sorted CROSS JOIN records USING (number) ORDER BY sorted.rowid"


# These are the options that a product's own row lists for each of its variants, by the variant's SKU in lower case.
Members = dict[str, dict[str, str]]


class SortedRecord(NamedTuple):
    """A record of the file, with the group that it names, if any, and the variants that it lists."""

    line: int
    cells: Cells
    fault: str
    group: str
    members: Members


class RecordGroups:
    """A temporary database that takes a file's records in any order, and gives them back group by group."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a file that is deleted when it is closed
        self._database.executescript(_SCHEMA)
        self.close = self._database.close

    def add(self, record: SortedRecord, sku: str) -> None:
        """Adds a record to its group, or with none to that of the first record that has `sku` among its members."""
        execute, key = self._database.execute, sku_code(record.group) or None
        number = execute("INSERT INTO records (data) VALUES (?)", [pickle.dumps(tuple(record))]).lastrowid
        execute("INSERT INTO keys VALUES (?, ?, ?)", (number, sku_code(sku), key))
        if record.members:
            # Another row with the product's own SKU belongs to its group too.
            listed = ((member, key) for member in (key, *record.members))
            self._database.executemany("INSERT OR IGNORE INTO members VALUES (?, ?)", listed)

    def has_sku(self, sku: str) -> bool:
        """Whether any record has this SKU. Call it only while iterating."""
        return bool(self._database.execute("SELECT 1 FROM keys WHERE sku = ?", [sku_code(sku)]).fetchone())

    def has_group(self, group: str) -> bool:
        """Whether any record is in this group. Call it only while iterating."""
        return bool(self._database.execute("SELECT 1 FROM keys WHERE own_group = ?", [sku_code(group)]).fetchone())

    def __iter__(self) -> Iterator[tuple[str, list[SortedRecord]]]:
        """Yields each group's ID, which is blank for a record in none, and its records in the file's order."""
        self._database.executescript(_ORDER)
        for _, rows in groupby(self._database.execute(_READ), itemgetter(0)):
            group, records, size = "", list[SortedRecord](), 0
            for _, data in rows:
                records.append(record := SortedRecord(*pickle.loads(data)))
                group, size = group or record.group, size + len(data)
                if len(records) > MAX_GROUP_ROWS or size > _MAX_GROUP_BYTES:
                    raise BadFileError(
                        f"has more than {MAX_GROUP_ROWS:,} rows or {_MAX_GROUP_BYTES // 2**20} MiB in the group that"
                        f" starts on {line_name(records[0].line)}: is variants.group the right column?"
                    )
            yield group, records
