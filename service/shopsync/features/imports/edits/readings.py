"""Tells an edited cell from one that a spreadsheet has only spelt in another way, by the cell's digest alone."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from shopsync.features.imports.edits.saved_dates import dates_in
from shopsync.features.imports.edits.spoiling import PADDED
from shopsync.features.imports.faults import BadRowError
from shopsync.formulas.numbers import NumberParser
from shopsync.sheets.cells import DIGESTS, CellType, without_guard

_LONGEST_PADDED_CODE = 20
_MARKS = (".", ",")
_MONTH_NAME = re.compile("[A-Za-z]{3}")


class CellReadings:
    """Compares one file's cells with their digests, and learns from them how that file writes numbers and dates."""

    def __init__(self, numbers: NumberParser) -> None:
        self._numbers = numbers
        self._by_mark = [NumberParser(mark, "") for mark in _MARKS]
        # This has True if a date has shown that the month comes first, and False if one has shown that the day does.
        self._month_first: set[bool] = set()
        self.has_decimal_commas = False

    def is_as_exported(self, cell: str, cell_type: CellType | None, exported: int) -> bool:
        """Whether a tidy cell says what it did when it had the digest `exported`. A formula's has no type."""
        if cell_type is None:
            return any(self.is_as_exported(cell, one, exported) for one in (CellType.TEXT, CellType.NUMBER))
        digest = DIGESTS[cell_type]
        if cell_type is CellType.NUMBER:
            return any(digest(number) == exported for number in (*self._numbers_in(without_guard(cell)), cell))
        if digest(cell) == exported:
            return True
        if cell_type is CellType.DATE:
            fitting = [order for order, date in dates_in(cell).items() if digest(date) == exported]
            if len(fitting) == 1 and not _MONTH_NAME.search(cell):
                self._month_first.update(fitting)
            return bool(fitting)
        return any(digest(text) == exported for text in _texts_behind(cell))

    def _numbers_in(self, cell: str) -> list[str]:
        """Returns the numbers that a cell may mean: both of `1,234`, unless the file has shown its decimal mark."""
        self.has_decimal_commas |= "," in cell[-3:]
        with suppress(BadRowError):
            return [self._numbers.plain(cell)]
        with suppress(BadRowError):
            return [parser.plain(cell) for parser in self._by_mark]
        return []

    def as_iso_date(self, cell: str) -> str:
        """Rewrites an edited date in ISO's form, if it or the file's other dates tell its day from its month."""
        dates = dates_in(cell)
        if len(set(dates.values())) > 1 and len(self._month_first) == 1:
            return dates[min(self._month_first)]
        return dates.popitem()[1] if len(set(dates.values())) == 1 else cell


def _texts_behind(cell: str) -> Iterator[str]:
    """Yields the texts that a spreadsheet would save as this cell, such as 0123 for 123."""
    yield (text := without_guard(cell))
    yield from (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    if (digits := text.removesuffix(".0")).isdecimal() and not PADDED.match(digits):
        yield from (digits.zfill(length) for length in range(len(digits), _LONGEST_PADDED_CODE + 1))
