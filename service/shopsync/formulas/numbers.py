"""Parses numbers as people write them, such as `1 234,50 zł`. A number that remains ambiguous is refused."""

import re
import unicodedata
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import TypeVar

from shopsync.core.display import quoted
from shopsync.formulas.cells import BadRowError, ExactAmount, ExactNumber, without_noise
from shopsync.formulas.currencies import currencies_of

Value = TypeVar("Value")

_CACHED_NUMBERS = 16384
_LONGEST_NUMBER = 64
# This is a word or sign beside a number, which may be a currency.
_WORD = r"[^\s\d.,'’+−-]{1,4}\.?"
# An apostrophe before the sign is how WooCommerce and spreadsheets keep -1 from being taken for a formula.
_NUMBER = re.compile(
    rf"(?:'(?=[-+]))?(?:({_WORD})\s*)?([-+−]?)(?:({_WORD})\s*)?([0-9.,][0-9.,'’\s]{{0,30}}?)(?:[.,][-–])?\s*({_WORD})?"
)
_FORMS = {
    mark: re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{other}'’\s][0-9]{{3}})+)(?:[{mark}]([0-9]+))?")
    for mark, other in (".,", ",.")
}
# Most numbers are as plain as `12`, `12,50` or `12.50 EUR`. Three decimals could be thousands, and are not plain.
_COMMON = re.compile(
    r"(?P<number>(?:0|[1-9][0-9]{0,11})(?:(?P<mark>[.,])(?:[0-9]{1,2}|[0-9]{4,8}))?)(?: (?P<code>[A-Z]{3}))?"
)
_NOT_A_DIGIT = re.compile("[^0-9]")
# Raised digits are refused, or 12⁹⁹ would be read as 1299.
_RAISED_DIGIT = re.compile("[¹²³⁰⁴-⁹]")
_MAX_DIGITS = 12
_MAX_DECIMALS = 8
_SCIENTIFIC = re.compile(r"-?[0-9]([.,][0-9]{1,15})?[eE][-+]?0?[0-9]")


@lru_cache(maxsize=_CACHED_NUMBERS)
def _readings(text: str) -> tuple[dict[str, str], list[str]]:
    """Parses a number with each decimal mark that fits: `1,234` gives 1234 for the mark ".", and 1.234 for ",".

    Also gives the words or signs that stand beside the number.
    """
    readings, words, is_too_large = {}, [], False
    if _SCIENTIFIC.fullmatch(text):
        return dict.fromkeys(_FORMS, f"{Decimal(text.replace(',', '.')):f}"), []
    if not _RAISED_DIGIT.search(text) and (number := _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))):
        sign = "-" if number[2] in ("-", "−") else ""
        words = [word for word in number.group(1, 3, 5) if word]
        for mark, form in _FORMS.items():
            if parts := form.fullmatch(number[4]):
                whole = _NOT_A_DIGIT.sub("", parts[1]).lstrip("0") or "0"
                plain = f"{sign}{whole}.{parts[2]}" if parts[2] else sign + whole
                is_too_large |= len(whole) > _MAX_DIGITS
                if len(whole) <= _MAX_DIGITS:
                    readings[mark] = without_noise(float(plain)) if len(parts[2] or "") > _MAX_DECIMALS else plain
    if is_too_large and not readings:
        raise _too_large(text)
    return readings, words


def _too_large(text: str) -> BadRowError:
    return BadRowError(f"{quoted(text)} is too large: a number may have {_MAX_DIGITS} digits before its decimals")


class NumberParser:
    """Parses the numbers of one file, and learns its decimal mark from them, to tell what `1,234` means."""

    def __init__(self, configured_mark: str | None, currency: str) -> None:
        self.currency = currency
        self._configured = configured_mark
        self._marks_seen: set[str] = set()
        self._clear_caches: list[Callable[[], None]] = []

    def cached(self, convert: Callable[[str], Value]) -> Callable[[str], Value]:
        """Caches a function that parses numbers, until a new decimal mark is seen. That may change what `1,234` is."""
        remembering = lru_cache(maxsize=_CACHED_NUMBERS, typed=True)(convert)
        self._clear_caches.append(remembering.cache_clear)
        return remembering

    def _note_mark(self, mark: str | None) -> None:
        if mark and mark not in self._marks_seen:
            self._marks_seen.add(mark)
            for clear in self._clear_caches:
                clear()

    def plain(self, text: str, currency: str = "") -> str:
        """Converts a number to plain text with the decimals that it was given: `-1 234,50` becomes `-1234.50`.

        If the number has a currency's sign or code, that must mean `currency`, or by default the shop's.
        """
        if type(text) is ExactNumber:
            if len(text.partition(".")[0].removeprefix("-")) > _MAX_DIGITS:
                raise _too_large(text)
            return text
        common = _COMMON.fullmatch(text)
        if common and common["code"] in (None, currency or self.currency):
            self._note_mark(common["mark"])
            return common["number"].replace(",", ".")
        readings, words = _readings(text) if len(text) <= _LONGEST_NUMBER else ({}, [])
        if not (readings and all(map(currencies_of, words))):
            raise BadRowError(f"{quoted(text)} is not a number")
        if any((currency or self.currency) not in currencies_of(word) for word in words):
            wanted = currency or "the shop's currency"
            raise BadRowError(f"{quoted(text)} is not in {wanted}")
        if type(text) is ExactAmount and "." in readings:
            return readings["."]
        if len(readings) == 1:
            ((mark, value),) = readings.items()
            if mark in text:
                self._note_mark(mark)
            return value
        if readings["."] == readings[","]:
            return readings["."]
        return readings[self._decimal_mark_for(text, "." if "." in readings["."] else ",", readings)]

    def is_foreign(self, word: str) -> bool:
        """Whether a word is the sign or code of a currency other than the shop's."""
        return bool(meanings := currencies_of(word)) and self.currency not in meanings

    def decimal(self, text: str) -> Decimal:
        return Decimal(self.plain(text))

    def _decimal_mark_for(self, text: str, own_mark: str, readings: dict[str, str]) -> str:
        """Chooses an ambiguous number's decimal mark from the settings or the file's other numbers, or else raises."""
        seen = self._marks_seen
        if self._configured and (own_mark == self._configured or own_mark not in seen):
            return self._configured
        if len(seen) == 1:
            return min(seen)
        advice = "the file has both decimal marks" if self._configured else "set decimal_mark"
        raise BadRowError(f"{quoted(text)} could be {readings['.']} or {readings[',']}: {advice}")


def rounded(number: Decimal, digits: int) -> Decimal:
    """Rounds to `digits` decimals, with halves away from zero: to 2 decimals, 2.345 becomes 2.35."""
    return number.quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP)
