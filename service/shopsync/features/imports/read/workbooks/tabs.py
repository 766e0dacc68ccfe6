"""What the reader of each workbook format gives, and the conversions that they share."""

from collections.abc import Callable, Generator
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import FileRecord
from shopsync.formulas.cells import without_noise

MAX_TABS = 1000
MAX_UNPACKED_BYTES = 2**30
UNPACKS_TO_TOO_MUCH = f"unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB: save it as CSV"
# No spreadsheet program has more columns, or more rows.
LAST_COLUMN, LAST_ROW = 2**14, 2**24
DAMAGED = "is a damaged workbook"
_SECONDS_OF_A_DAY = 86_400

_MOST_ZEROS = 30

Rows = Generator[FileRecord, None, None]


class Tab(NamedTuple):
    """One sheet of a workbook."""

    name: str
    is_visible: bool
    # Reads its rows from the top. Empty ones may be left out.
    rows: Callable[[], Rows]


def check_tab_count(count: int) -> None:
    if count > MAX_TABS:
        raise BadFileError(f"has more than {MAX_TABS:,} sheets")


@lru_cache(maxsize=2**12)
def number_text(stored: str | float) -> str:
    return without_noise(float(stored))


def zeros_in(format_code: str) -> int:
    """Returns how many digits a format such as `00000` pads a number to, as is done for codes. Any other gives 0."""
    return len(format_code) if 1 < len(format_code) <= _MOST_ZEROS and not format_code.strip("0") else 0


def padded_text(digits: int, stored: str | float) -> str:
    """Writes a whole number with zeros before it, so that a code which is shown as 00123 is not read as 123."""
    text = number_text(stored)
    return text.zfill(digits) if text.isdecimal() else text


def date_text(days: float, *, counts_from_1904: bool) -> str:
    """Writes Excel's count of days as an ISO date, with any time. Less than one day is a time alone."""
    start = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30)  # noqa: DTZ001 (it has no zone)
    try:
        moment = start + timedelta(seconds=round(days * _SECONDS_OF_A_DAY))
    except (OverflowError, ValueError):  # such as a barcode in a column of dates
        return without_noise(days)
    if 0 <= days < 1:
        return moment.time().isoformat()
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat()
