"""Works out what each column of a sample holds. Its heading suggests a meaning, and its values must bear that out."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shopsync.core.gtins import has_right_check_digit
from shopsync.features.imports.draft.headings import guesses_for
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.formulas.cells import VALUE_SEPARATOR, BadRowError

# This share of a column's values must suit a meaning. The rest may be a supplier's slips.
MOST = 0.8
_AMOUNT = re.compile(r"[^\d\s]{0,4}\s*-?\d[\d.,'’\s]*([eE][-+]\d+|\D{0,10})")
_QUANTITY = re.compile(r"'?[-<>]?\s*\d[\d.,\s]*\+?")
_NUMBER = re.compile(r"\d[\d.,]*")
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_IMAGE_ADDRESS = re.compile(r"https?://\S+\.(jpe?g|png|webp|gif|avif)\b", re.IGNORECASE)
_PLAIN_CODE = re.compile(r"(?=.*\d)[\w/-]{1,100}")
_LONGEST_CODE = 100
_LONGEST_NAME = 1000


Table = dict[str, Any]


class Column(NamedTuple):
    """A column of a sample: its heading or path, and its cell in each row."""

    heading: str
    cells: Sequence[str]

    @property
    def values(self) -> list[str]:
        """The cells that are not blank."""
        return [cell for cell in self.cells if cell]

    @property
    def in_braces(self) -> str:
        """The column as a template or formula names it."""
        return f"{{{self.heading}}}"

    def is_within(self, path: str | None) -> bool:
        """Whether this is a path of XML or JSON that leads through another."""
        return bool(path) and self.heading.startswith((f"{path}.", f"{path}/"))

    @property
    def repeats(self) -> bool:
        """Whether many of its values stand in several rows."""
        return len(set(self.values)) < MOST * len(self.values)

    @property
    def is_filled(self) -> bool:
        return len(self.values) >= MOST * len(self.cells)

    @property
    def has_lists(self) -> bool:
        """Whether an item of XML or JSON has this path several times."""
        return any(VALUE_SEPARATOR in cell for cell in self.cells)

    def mostly(self, test: Callable[[str], object], share: float = MOST) -> bool:
        """Whether the column has values, and most pass a test. Of a list, the first member is tested."""
        passed = [value for value in self.values if test(value.partition(VALUE_SEPARATOR)[0])]
        return bool(passed) and len(passed) >= share * len(self.values)


def _is_barcode(text: str) -> bool:
    try:
        return bool(plausible_gtins(text))
    except BadRowError:  # a spreadsheet has rounded it
        return False


def has_rounded_barcodes(column: Column) -> bool:
    """Whether a spreadsheet has turned some of a column's barcodes into numbers such as `7.83E+11`."""
    return any("E+" in value for value in column.values)


def _is_certain_barcode(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) in (12, 13, 14) and has_right_check_digit(text)


def _is_code(text: str) -> bool:
    return len(text) <= _LONGEST_CODE and text.count(" ") < 4 and not _ADDRESS.match(text)


def _is_wording(text: str) -> bool:
    return any(map(str.isalpha, text)) and not _ADDRESS.match(text) and not text.startswith(("[", "{"))


def _is_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and _is_wording(text)


_TESTS: dict[str, Callable[[str], object]] = {
    "gtin": _is_barcode,
    "stock": _QUANTITY.fullmatch,
    "images": _ADDRESS.search,
    "name": _is_name,
    **dict.fromkeys(("sku", "parent", "attribute", "availability", "currency", "status"), _is_code),
    **dict.fromkeys(("price", "net_price", "old_price", "recommended_price", "sale_price", "cost"), _AMOUNT.fullmatch),
    **dict.fromkeys(("weight", "length", "width", "height"), _AMOUNT.fullmatch),
}
# The values alone give these away, whatever the heading.
_TELLTALES: dict[str, Callable[[str], object]] = {"gtin": _is_certain_barcode, "images": _IMAGE_ADDRESS.search}


def _can_mean(column: Column, meaning: str) -> bool:
    # A till keeps its own short codes among the barcodes.
    return column.mostly(_TESTS.get(meaning, _is_wording), 0.5 if meaning == "gtin" else MOST)


class Meanings:
    """A sample's columns, sorted under the meanings of `headings.toml`. A column has at most one meaning."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        ranked = []
        for position, column in enumerate(columns):
            guesses = sorted(guesses_for(column.heading))
            if any(guess.meaning == "images" for guess in guesses):  # `Image width` is not the product's width
                guesses = [guess for guess in guesses if guess.meaning == "images"]
            if guess := next((guess for guess in guesses if _can_mean(column, guess.meaning)), None):
                ranked.append((guess, position))
        self._found = defaultdict[str, list[Column]](list)
        for guess, position in sorted(ranked):
            self._found[guess.meaning].append(columns[position])
        for meaning, test in _TELLTALES.items():
            self._found[meaning] = self._found[meaning] or [column for column in self.unknown() if column.mostly(test)]

    def all(self, meaning: str) -> list[Column]:
        """The columns with a meaning, the likeliest first."""
        return self._found[meaning]

    def best(self, meaning: str) -> Column | None:
        return next(iter(self._found[meaning]), None)

    def unknown(self) -> list[Column]:
        """The columns that have no meaning."""
        taken = {column.heading for some in self._found.values() for column in some}
        return [column for column in self.columns if column.heading not in taken]


def seem_to_be_data(columns: Sequence[Column]) -> bool:
    """Whether a table's headings are really its first row: none is known, and one is a value like those below it."""
    if any(guess.other_words == 0 for column in columns for guess in guesses_for(column.heading)):
        return False
    tests = (_NUMBER.fullmatch, _ADDRESS.match)
    return any(test(column.heading) and column.mostly(test) for column in columns for test in tests)


def likely_code(columns: Sequence[Column]) -> Column | None:
    """The first column that could tell products apart. Row numbers can't, since they shift from file to file."""
    for column in columns:
        if column.is_filled and column.mostly(_PLAIN_CODE.fullmatch) and not (column.repeats or _counts_rows(column)):
            return column
    return None


def _counts_rows(column: Column) -> bool:
    numbers = [str(number) for number in range(len(column.cells) + 1)]
    return column.values in (numbers[1:], numbers[:-1])


def likely_name(columns: Sequence[Column]) -> Column | None:
    """The column with the most different values that could be names."""
    worded = [column for column in columns if column.is_filled and column.mostly(_is_name)]
    return max(worded, key=lambda column: len(set(column.values)), default=None)
