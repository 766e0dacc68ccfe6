"""Keeps the amounts of money in products' custom fields from reaching a mirror in the wrong currency or tax basis.

A number's *path* is its field's name and its subfields', as in `tiers.price`. The mapping's `money_fields` says by path
which numbers are money, and those are converted. A field with a number that only looks like money is left out.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# The last few are "price" in other languages.
_MONEY_NAME = re.compile(
    r"price|pricing|cost|deposit|surcharge|wholesale|msrp|preis|prijs|precio|prezzo"
    r"|(?<![a-z])(fees?|rrp|srp|mrp|uvp|pvp|cena|ceny|prix|pris|preco|pret|hinta|fiyat)(?![a-z])"
)
_NUMBER = re.compile(r"\d+([.,]\d+)*")
_WITH_CENTS = re.compile(r"\d+[.,]\d\d")


def _numbers_in(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yields the path and text of each number in a field's value, except 0, which is the same in any currency."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _numbers_in(member, _below(path, name))
    elif isinstance(value, list):
        for member in value:
            yield from _numbers_in(member, path)
    elif _NUMBER.fullmatch(text := str(value).strip()) and text.strip("0.,"):
        yield path, text


def _below(path: str, name: str) -> str:
    """Returns a member's path. The number of a row is no part of it."""
    return path if str(name).isdecimal() else f"{path}.{name}"


class MoneyFields:
    """Finds and converts the money in custom fields. `declared` says, by path, whether numbers are money."""

    def __init__(self, declared: Mapping[str, bool]) -> None:
        self._declared = declared

    def _is_money(self, path: str) -> bool | None:
        """Returns what the mapping says of this path or else of the nearest above it, or None if it says nothing."""
        while path and path not in self._declared:
            path = path.rpartition(".")[0]
        return self._declared.get(path)

    def doubtful_path(self, name: str, value: Any) -> str | None:
        """Returns the path of a number in a field that looks like money, and of which the mapping says nothing."""
        for path, text in _numbers_in(value, name):
            if self._is_money(path) is None and (_MONEY_NAME.search(path.lower()) or _WITH_CENTS.fullmatch(text)):
                return path
        return None

    def may_hold_money(self, name: str, value: Any) -> bool:
        is_declared = any(self._is_money(path) for path, _ in _numbers_in(value, name))
        return is_declared or bool(self.doubtful_path(name, value))

    def converted(self, path: str, value: Any, convert: Callable[[str], str]) -> Any:
        """Returns a field's value with each amount of money replaced by what `convert` gives for it."""
        if isinstance(value, dict):
            return {name: self.converted(_below(path, name), member, convert) for name, member in value.items()}
        if isinstance(value, list):
            return [self.converted(path, member, convert) for member in value]
        is_amount = self._is_money(path) and any(_numbers_in(value, path))
        return convert(str(value)) if is_amount else value
