"""The kinds of text that a cell can hold, and the error for a row whose cells can't be used."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from shopsync.core.errors import ShopsyncError

MAX_ROW_LENGTH = 4 * 2**20
# This joins the members of a list, such as the values of a path that an item has more than once. XML itself can't hold
# the character.
VALUE_SEPARATOR = "\x1f"
_NO_DIGITS = re.compile(r"[^\d.,]+")


class BadRowError(ShopsyncError):
    """One row can't be used. It is rejected with this message, and the other rows are still taken."""

    code = "bad_row"


class ExactNumber(str):
    """A cell that the file stored as a number, not as text, so its point is certainly a decimal point."""


class ExactAmount(str):
    """An `ExactNumber` that has been joined to its unit or currency, as in `1.125 kg`."""


class Members(str):
    """A list that a formula has made. The class tells a list of one from a plain text."""


def without_noise(number: float) -> str:
    """Writes a float with the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 gives 0.3."""
    return ExactNumber(f"{Decimal(f'{number:.15g}'):f}") if math.isfinite(number) else "#NUM!"


def as_text(value: object) -> str:
    """Converts a formula's result or a setting's value to a cell's text. True is 1, and a number stays exact."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(int(value))
    return ExactNumber(f"{Decimal(str(value)):f}")


def is_blank(value: object) -> bool:
    return isinstance(value, str) and not value


def is_list(value: object) -> bool:
    return isinstance(value, str) and (type(value) is Members or VALUE_SEPARATOR in value)


def as_list(members: Sequence[str]) -> Members:
    return Members(joined(members, VALUE_SEPARATOR))


def check_length(length: int) -> None:
    """Refuses to make a text that would be this long."""
    if length > MAX_ROW_LENGTH:
        raise BadRowError(f"it is longer than {MAX_ROW_LENGTH:,} characters")


def joined(parts: Sequence[str], separator: str = "") -> str:
    """Joins texts, within the limit on length. An exact number that only gains a word stays exact."""
    check_length(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    text = separator.join(parts)
    if parts and type(parts[0]) is ExactNumber and _NO_DIGITS.fullmatch(text, len(parts[0])):
        return ExactAmount(text)
    return text
