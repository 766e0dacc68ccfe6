"""Detects a truncated file by comparing it with the last whole file of the same import.

Nothing in a CSV shows where it should end. Cut between two rows, it is a valid, shorter file. Cut inside its last cell,
it has a valid, wrong value, such as 1 for 1299.00. A row's codes are its GTINs, SKU and ID.
"""

import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import Mapper
from shopsync.features.imports.read.records import FileRecord, Sheet
from shopsync.runs.gate.limits import HANDFUL
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import import_outlines

_MAY_BE_CUT = "its last cell may be cut short, since the file ends without a line break. If it is whole, add one"
_DECIMALS = re.compile(r"[.,](\d+)$")
# Fewer rows than this may all have as many decimals by chance.
_ROWS_TO_SHOW_A_FORMAT = 5
# Fewer rows than this may leave the end of a file by chance, on a day when other rows come and go too.
_ROWS_TO_SHOW_A_LOST_END = 5


class Outline(msgspec.Struct):
    """A summary of an import's last whole file, which the next file is compared with."""

    rows: int = 0
    # This holds a four-byte checksum of each row's codes, but only if a row's absence would change the shop.
    codes: bytes = b""
    # These describe the last row that was accepted as whole: the checksum of its codes, and its last cell.
    last_codes: int = 0
    last_cell: str = ""


async def load_outline(store: Store, name: str) -> Outline:
    for row in await store.rows(select(import_outlines.c.outline).where(import_outlines.c.import_name == name)):
        return msgspec.msgpack.decode(row.outline, type=Outline)
    return Outline()


async def save_outline(connection: AsyncConnection, name: str, outline: Outline) -> None:
    await put_rows(connection, import_outlines, [(name, msgspec.msgpack.encode(outline))], replace=True)


class CutCheck:
    """Looks for signs that one file was cut short, while its rows are being read."""

    def __init__(self, earlier: Outline, *, lists_everything: bool, expects_line_end: bool, had_line_end: bool) -> None:
        """Starts from what is known of the import's earlier files.

        `lists_everything` means that a missing row changes the shop, as by archiving its product. `expects_line_end`
        means that the previous file ended with a line break, and `had_line_end` that the last whole file did.
        """
        self._earlier = earlier
        self._lists_everything = lists_everything
        self._expects_line_end = expects_line_end
        self.had_line_end = had_line_end
        self._codes = array("I")
        self._has_end_mark = True
        # These are the counts of decimals seen in the last column. A single count shows a fixed format.
        self._decimals: set[int] = set()
        self.outline = Outline(last_codes=earlier.last_codes, last_cell=earlier.last_cell)
        self.ends_in_mid_line = self.has_doubted_last_row = False

    def watch(self, sheet: Sheet, records: Iterable[FileRecord], mapper: Mapper) -> Iterator[FileRecord]:
        """Yields the records unchanged, except that the last one gets a fault if it may be truncated."""
        self._has_end_mark, last = sheet.shows_its_end, None
        for record in records:
            if last:
                if len(self._decimals) < 2 and last.cells and last.cells[-1]:
                    self._decimals.add(_decimals_of(last.cells[-1]))
                yield last
            if self._lists_everything and not sheet.shows_its_end:
                self._codes.append(_codes_of(record, mapper))
            self.outline.rows += 1
            last = record
        self.outline.codes, self.ends_in_mid_line = self._codes.tobytes(), sheet.ends_in_mid_line
        if last:
            yield last if sheet.shows_its_end else self._checked_last_row(last, sheet, _codes_of(last, mapper))

    def _checked_last_row(self, last: FileRecord, sheet: Sheet, codes: int) -> FileRecord:
        """Returns the last record, with a fault if its last cell may be cut. A whole record is noted in the outline."""
        cell = last.cells[-1] if last.cells else ""
        before = self._earlier.last_cell if codes == self._earlier.last_codes else ""
        if sheet.ends_in_mid_cell and (self._expects_line_end or self._looks_cut(cell, before)):
            self.has_doubted_last_row = True
            return last._replace(fault=last.fault or _MAY_BE_CUT)
        self.outline.last_codes, self.outline.last_cell = codes, cell[:200]
        return last

    def _looks_cut(self, cell: str, before: str) -> bool:
        """Tells whether the file's last cell seems to have lost its end.

        `before` is the same row's last cell in the previous file. A cell of 12 looks cut if `before` is 1299.00, or if
        the file has more than five rows and all the others end in two decimals.
        """
        has_a_format = len(self._decimals) == 1 and self.outline.rows > _ROWS_TO_SHOW_A_FORMAT
        if has_a_format and (cell or self.had_line_end) and _decimals_of(cell) < min(self._decimals):
            return True
        if not before.startswith(cell) or cell == before:
            return False
        # Where files never end their line, a stock may well go from 12 to 1, and a spreadsheet saves 12.50 as 12.5.
        lost = before.removeprefix(cell)
        return self.had_line_end or bool(cell and _decimals_of(before) and lost.strip("0.,"))

    def reason(self, cap_percent: float | None) -> str:
        """Says why the file seems to be cut between two rows, or returns "" if it does not.

        With `cap_percent`, a file also seems cut if it has lost more than that share of the previous file's rows, and
        at least ten rows. At 20, a file of 790 rows after one of 1,000 seems cut, and one of 800 does not.
        """
        rows, before = self.outline.rows, self._earlier.rows
        if not self._lists_everything or rows >= before:
            return ""
        if not self._has_end_mark and self._earlier.codes.startswith(self.outline.codes):
            return f"the file may be cut short: it has only the first {rows} of the last one's {before} rows"
        if not self._has_end_mark and self._lacks_the_end():
            return f"the file may be cut short: it has {rows} rows, and lacks the end of the last one's {before}"
        if cap_percent is not None and before - rows > max(HANDFUL, before * cap_percent / 100):
            return f"the file may be cut short: it has {rows} rows, and the last one had {before}"
        return ""

    def _lacks_the_end(self) -> bool:
        """Tells whether the last five rows of the previous file are all missing from this file.

        A product may have several rows, so each code's rows are counted.
        """
        earlier = array("I", self._earlier.codes)
        end = Counter(earlier[-_ROWS_TO_SHOW_A_LOST_END:])
        if end.total() < _ROWS_TO_SHOW_A_LOST_END:
            return False
        return all(earlier.count(codes) - self._codes.count(codes) >= times for codes, times in end.items())


def _decimals_of(cell: str) -> int:
    return len(found[1]) if (found := _DECIMALS.search(cell[-20:].rstrip())) else 0


def _codes_of(record: FileRecord, mapper: Mapper) -> int:
    """Returns a checksum of the row's GTINs, SKU and ID, or 0 if the row can't be read."""
    with suppress(BadRowError):
        if not record.fault:
            identity = mapper.identify(record.cells)
            return zlib.crc32(f"{identity.gtins} {identity.sku} {identity.file_id}".encode())
    return 0
