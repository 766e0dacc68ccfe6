"""The format `csv`."""

from collections.abc import Sequence
from functools import cached_property

from shopsync.features.exports.formats.columns import Column
from shopsync.features.exports.formats.table import Speller, TableFormat, is_plain_number
from shopsync.sheets.cells import CellType, with_formula_guard, with_guard

# This tells a spreadsheet that the file is UTF-8.
BYTE_ORDER_MARK = "\ufeff"


def in_quotes(text: str) -> str:
    """Quotes a cell. Every text is quoted, since a spreadsheet may split at other signs than the file's delimiter."""
    return '"' + text.replace('"', '""') + '"' if text else ""


def _defused(text: str) -> str:
    return in_quotes(with_formula_guard(text))


def _guarded(text: str) -> str:
    return in_quotes(with_guard(text))


class CsvFormat(TableFormat):
    """A table as delimited text. An apostrophe goes before a text that a spreadsheet would not leave as it is."""

    extension, media_type = "csv", "text/csv; charset=utf-8"

    @cached_property
    def _delimiter(self) -> str:
        return self.export.delimiter or (";" if self.export.decimal_mark == "," else ",")

    def speller(self, column: Column, cell_type: CellType) -> Speller:
        if cell_type is CellType.NUMBER:
            return self._number
        return _guarded if self.export.editable and cell_type is not CellType.DATE else _defused

    def _number(self, text: str) -> str:
        if not is_plain_number(text):
            return _defused(text)
        number = text.replace(".", self.export.decimal_mark)
        return in_quotes(number) if self._delimiter in number else number

    def row(self, cells: Sequence[str], stamp: str) -> bytes:
        line = self._delimiter.join((*cells, stamp) if stamp else cells)
        return (line or '""').encode() + b"\r\n"

    def head(self, width: int) -> bytes:
        headings = [self.speller(column, CellType.TEXT)(column.stamped.heading) for column in self.columns]
        # A program that knows of no byte order mark would take quotes after it for a part of the heading.
        if headings[0][1:-1].isidentifier():
            headings[0] = headings[0][1:-1]
        start = BYTE_ORDER_MARK if self.export.editable else ""
        return start.encode() + self.row(headings, in_quotes(self.stamp_heading()))
