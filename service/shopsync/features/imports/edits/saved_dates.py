"""Reads the dates that spreadsheets save, in the forms of their locales."""

import re
from contextlib import suppress
from datetime import datetime

from shopsync.features.imports.read.workbooks.tabs import date_text

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-./ ]) ?(\d\d?|[a-z]{3,9})[-./, ] ?(\d{1,4})\.?"
    r"(?:,?[ t]+(\d\d?)[:.](\d\d)(?:[:.](\d\d))? ?([ap]m)?)?"
)
# A date whose cell has lost its format shows as a count of days. These are from 1982 to 2091.
_DAY_COUNT = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")


def dates_in(cell: str) -> dict[bool, str]:
    """Returns the dates that a cell may mean, in ISO's form, by whether the month is taken to come before the day."""
    if _DAY_COUNT.fullmatch(cell):
        cell = date_text(float(cell.replace(",", ".")), counts_from_1904=False)
    if not (found := _DATE.fullmatch(cell.lower())):
        return {}
    first, separator, second, third, *clock, half_of_day = found.groups()
    hour, minute, seconds = (int(part or 0) for part in clock)
    if half_of_day:
        hour = hour % 12 + 12 * (half_of_day == "pm")
    if len(first) == 4 and first.isdecimal():
        meanings = dict.fromkeys((False, True), (first, second, third))
    else:
        meanings = {False: (third, second, first)} | ({} if separator == "." else {True: (third, first, second)})
    dates = {}
    for is_month_first, (year, month, day) in meanings.items():
        with suppress(ValueError):
            month_number = int(month) if month.isdecimal() else MONTHS.index(month[:3]) + 1
            whole_year = 2000 + int(year) if len(year) == 2 else int(year)
            dates[is_month_first] = str(datetime(whole_year, month_number, int(day), hour, minute, seconds))  # noqa: DTZ001
    return dates
