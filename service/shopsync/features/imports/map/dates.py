"""Converts a sale's start and end dates, written in the file's time zone, to Unix times."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta, tzinfo
from functools import lru_cache

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError

_DATE = re.compile(r"(\d{1,4})([-./])(\d{1,2})\2(\d{1,4})\.?")
_TIME_OF_DAY = re.compile(r",?[ T]+(\d{1,2}):(\d\d)(?::(\d\d))?\s?([ap]m)?$", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"%([dm])(.)%[dm]")
_DAY_END = re.compile(r"[ T]+24:00(:00)?$")
# XML's own dates may have an offset and no time, which Python would take for the time.
_BEFORE_A_BARE_OFFSET = re.compile(r"(?<=^\d{4}-\d\d-\d\d)(?=[-+Z])")
# What databases, spreadsheets and programming languages put for no date.
_BLANK_YEARS = (1, 100, 1000, 1601, 1753, 1800, 1899, 1900, 1901, 1904, 1969, 1970, 9999)


@lru_cache(maxsize=4096)
def sale_timestamp(text: str, zone: tzinfo, date_format: str | None, *, is_end: bool) -> int | None:
    """Parses a sale's start or end as Unix seconds. A placeholder for no date, such as 0000-00-00, gives None.

    An end with no time of day, or at midnight, includes that whole day: 2027-10-31 ends at 23:59:59 on that day.
    """
    if not text.strip("0-./: T"):
        return None  # how tills say "always"
    is_day_end = _DAY_END.search(text)
    local = _parsed(text[: is_day_end.start()] if is_day_end else text, date_format)
    if local.year in _BLANK_YEARS:
        return None
    if local.year < 1970:
        raise BadRowError(f"{quoted(text)} is before 1970: is its year mistyped?")
    if is_day_end and not is_end:
        local += timedelta(days=1)
    zone = local.tzinfo or zone
    if is_end and local.time() == time():
        # The end is counted back from the next day, since this one may have 23 or 25 hours.
        return int((local + timedelta(days=1)).replace(tzinfo=zone).timestamp()) - 1
    # When the clocks go back and an hour comes twice, the sale gets both.
    return int(local.replace(tzinfo=zone, fold=int(is_end)).timestamp())


def _parsed(text: str, date_format: str | None) -> datetime:
    """Parses a date by `date_format`, as ISO, or in a common form. An ambiguous one, like 03/04/2027, is refused."""
    with suppress(ValueError):
        if date_format:
            return datetime.strptime(text, date_format)  # noqa: DTZ007
    with suppress(ValueError):
        return datetime.fromisoformat(_BEFORE_A_BARE_OFFSET.sub("T00:00", text))
    with suppress(ValueError):
        if found := _TIME_OF_DAY.search(text):
            return datetime.combine(_day(text[: found.start()], date_format), _time_of_day(found))
        return _day(text, date_format)
    if date_format:
        raise BadRowError(
            f"{quoted(text)} is not a date such as 2027-10-31, nor fits date_format = {quoted(date_format)}"
        )
    raise BadRowError(f"{quoted(text)} is not a date such as 2027-10-31: set date_format")


def _day(text: str, date_format: str | None) -> datetime:
    """Parses a date that has no time, or raises ValueError. So a `date_format` holds with a time and without."""
    with suppress(ValueError):
        if date_format:
            return datetime.strptime(text, date_format)  # noqa: DTZ007
    found = _DATE.fullmatch(text)
    if not found or 4 not in (len(found[1]), len(found[4])):
        raise ValueError
    first, second, third = int(found[1]), int(found[3]), int(found[4])
    if len(found[1]) == 4:
        return datetime(first, second, third)  # noqa: DTZ001
    is_month_first = _stated_month_first(found[2], date_format)
    if is_month_first is None:
        if first != second and max(first, second) <= 12:
            raise BadRowError(f'{quoted(text)} could have its day or its month first: set date_format = "%d/%m/%Y"')
        is_month_first = found[2] != "." and second > 12
    day, month = (second, first) if is_month_first else (first, second)
    return datetime(third, month, day)  # noqa: DTZ001


def _stated_month_first(separator: str, date_format: str | None) -> bool | None:
    """Whether a date has its month first, going by its separator and `date_format`. None if they leave it in doubt.

    Those who write dates with dots put the day first, so such a date is in doubt beside a format such as %m/%d/%y.
    """
    has_dots = separator == "."
    if not (order := _DAY_AND_MONTH.match(date_format or "")):
        return False if has_dots else None
    if order[1] == "d":
        return False
    return None if has_dots and order[2] != "." else True


def _time_of_day(found: re.Match[str]) -> time:
    hour, half = int(found[1]), (found[4] or "").lower()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return time(hour, int(found[2]), int(found[3] or 0))
