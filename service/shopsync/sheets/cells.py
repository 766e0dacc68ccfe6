"""Writes values as the text of a sheet's cells, and digests that text so that an edit can be told later."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import lru_cache
from zlib import crc32

# Excel cuts a longer text.
LONGEST_CELL = 32_767
DAY_START, DAY_END = "00:00:00", "23:59:59"

# XML can't hold these, and spreadsheets drop them.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = r"['\s]*[-=+@]"
_MONTH = "(?:jan|feb|mar|apr|may|ju[nl]|aug|sept?|oct|nov|dec)(?:r?uary|ch|il|[ey]|ust|[eo]m?ber)?"
# Besides a formula, this is what a spreadsheet takes for a number, an amount, a date, a time or a truth value. A small
# whole number is left out, since it comes back as it was.
_CONVERTED = re.compile(
    rf"""{_FORMULA}
    | (?!(?:0|[1-9]\d{{0,10}})$)'*(?:
        [\W\d]*\d[\W\d]*(?:e[-+]?\d+|t\d[\d:.]*z?|[ap]m|zł|kč|kr|ft|lei)?
        | [\W\d]*{_MONTH}(?:[\W\d]*\d)
        | \d\d?\W?{_MONTH}
        | true | false
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_CONVERTED = 60
_starts_like_a_formula = re.compile(_FORMULA).match
_BETWEEN_MEMBERS = re.compile(r"(?<!\\),")
_BETWEEN_ATTRIBUTES = re.compile(r"(?<!\\)\|")
_AFTER_LABEL = re.compile(r"(?<!\\):")
_ESCAPED = re.compile(r"\\([|:])")


class CellType(Enum):
    """What a column's cells hold."""

    TEXT = auto()
    NUMBER = auto()
    # As in 2027-10-31, or 2027-10-31 18:00:00.
    DATE = auto()
    SWITCH = auto()
    # Members with commas between, in an order that has no meaning.
    SET = auto()
    # The same, in an order that has one.
    LIST = auto()
    # As in `Colour: Red, Blue | Size: M`.
    ATTRIBUTES = auto()


def tidy(text: str) -> str:
    """Returns a text as a spreadsheet can keep it: with plain line breaks, no control characters and no padding."""
    if not text.isprintable():
        text = _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    return text.strip()


def is_formula(text: str) -> bool:
    """Whether a spreadsheet that opens a CSV file might run this text."""
    return bool(_starts_like_a_formula(text))


def with_formula_guard(text: str) -> str:
    """Puts an apostrophe before a text that a spreadsheet might run."""
    return f"'{text}" if is_formula(text) else text


def is_converted(text: str) -> bool:
    """Whether a spreadsheet that opens a CSV file might run this text or change it, as it does 0123, 1-12 and 2E5."""
    return is_formula(text) if len(text) > _LONGEST_CONVERTED else bool(_CONVERTED.match(text))


def with_guard(text: str) -> str:
    """Puts an apostrophe before a text that a spreadsheet might run or change."""
    return f"'{text}" if is_converted(text) else text


def without_guard(cell: str) -> str:
    """Takes off the apostrophe that `with_guard` has put."""
    return cell[1:] if cell[:1] == "'" and (is_converted(cell[1:]) or cell[1:].isdecimal()) else cell


def date_cell(local_time: str | None, usual_time: str) -> str:
    """Writes an ISO time as a cell. The time of day is left out if it is the usual one for a sale's start or end."""
    return local_time.replace("T", " ").removesuffix(f" {usual_time}") if local_time else ""


def list_cell(members: Iterable[str]) -> str:
    return ", ".join([member.replace(",", "\\,") for member in members])


def members_of(cell: str) -> list[str]:
    members = (member.strip().replace("\\,", ",") for member in _BETWEEN_MEMBERS.split(cell))
    return [member for member in members if member]


def attributes_cell(attributes: Iterable[tuple[str, Iterable[str]]]) -> str:
    """Writes attributes, each given as its label and its options."""
    parts = [label.replace(":", "\\:") + ": " + list_cell(options) for label, options in attributes]
    return " | ".join([part.replace("|", "\\|") for part in parts])


def attributes_of(cell: str) -> list[tuple[str, list[str]]]:
    """Reads what `attributes_cell` writes. A part with no colon is a label with no options."""
    parts = (_AFTER_LABEL.split(part, maxsplit=1) for part in _BETWEEN_ATTRIBUTES.split(cell) if part.strip())
    return [
        (_ESCAPED.sub(r"\1", label).strip(), members_of(_ESCAPED.sub(r"\1", "".join(options))))
        for label, *options in parts
    ]


def digest_of_text(text: str) -> int:
    return crc32(text.encode())


def _digest_of_number(text: str) -> int:
    """A spreadsheet saves 12.50 as 12.5, and keeps 15 digits."""
    try:
        return digest_of_text(f"{float(text):.15g}")
    except ValueError:
        return digest_of_text(text)


def _digest_of_date(text: str) -> int:
    """A spreadsheet drops the seconds, and may show midnight."""
    return digest_of_text(text[: len("2027-10-31 18:00")].removesuffix(" 00:00"))


@lru_cache(maxsize=4096)
def _digest_of_set(text: str) -> int:
    return digest_of_text("\n".join(sorted(members_of(text))))


@lru_cache(maxsize=4096)
def _digest_of_attributes(text: str) -> int:
    lines = ("\t".join((label, *sorted(options))) for label, options in attributes_of(text))
    return digest_of_text("\n".join(sorted(lines)))


# Each gives the same number for two tidy cells that say the same, and 0 for a blank. Files that people have kept hold
# these numbers, so they must never be worked out in another way.
DIGESTS: dict[CellType, Callable[[str], int]] = {
    CellType.TEXT: digest_of_text,
    CellType.NUMBER: _digest_of_number,
    CellType.DATE: _digest_of_date,
    CellType.SWITCH: digest_of_text,
    CellType.SET: _digest_of_set,
    CellType.LIST: digest_of_text,
    CellType.ATTRIBUTES: _digest_of_attributes,
}
