"""The functions that a formula may call, and the conversions of their arguments."""

from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

from shopsync.formulas.cells import (
    VALUE_SEPARATOR,
    BadRowError,
    Members,
    as_list,
    as_text,
    check_length,
    is_blank,
    is_list,
    joined,
)
from shopsync.formulas.numbers import NumberParser, rounded
from shopsync.formulas.patterns import PATTERN_FUNCTIONS, TimeBudget
from shopsync.formulas.units import in_unit, number_and_unit, unit_named

Function = Callable[..., Any]


def _members(values: Iterable[Any]) -> list[Any]:
    """Lists the values, with each list's members in its place."""
    return [member for value in values for member in (value.split(VALUE_SEPARATOR) if is_list(value) else [value])]


def _filled(values: Iterable[Any]) -> list[Any]:
    return [member for member in _members(values) if not is_blank(member)]


def _first(value: Any, *more: Any) -> Any:
    """The first value, or member of a list, that is not blank."""
    for one in (value, *more):
        if not isinstance(one, str):
            return one
        if VALUE_SEPARATOR in one or type(one) is Members:
            one = one.lstrip(VALUE_SEPARATOR).partition(VALUE_SEPARATOR)[0]
        if one:
            return one
    return ""


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        return text
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _part(text: str, separator: str, position: str) -> str:
    """One part of a text, counting from 1, or back from -1. It is blank if there is no such part."""
    parts, number = text.split(separator), int(position)
    return parts[number - (number > 0)].strip() if 0 < abs(number) <= len(parts) else ""


def _split(text: str, separator: str) -> Members:
    parts = text.replace(separator, VALUE_SEPARATOR).split(VALUE_SEPARATOR) if separator else [text]
    return as_list([part.strip() for part in parts])


def _round(number: Decimal, digits: Decimal | int = 0) -> Decimal:
    return rounded(number, int(digits))


def _right(text: str, count: str) -> str:
    return text[-int(count) :] if int(count) else ""


_OF_NUMBERS: dict[str, Function] = {
    "number": lambda number: number,
    "round": _round,
    "floor": lambda number: number.to_integral_value(ROUND_FLOOR),
    "ceil": lambda number: number.to_integral_value(ROUND_CEILING),
    "abs": lambda number: number.copy_abs(),
}
# Given a list, each of these changes every member.
_OF_EACH_TEXT: dict[str, Function] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "capitalize": str.capitalize,
    "text": lambda text: text,
    "trim": lambda text, characters=None: text.strip(characters),
    "remove": lambda text, part: text.replace(part, ""),
    "replace": _replace,
    "left": lambda text, count: text[: int(count)],
    "right": _right,
    "part": _part,
    "before": lambda text, separator: text.partition(separator)[0].strip(),
    "after": lambda text, separator: text.partition(separator)[2].strip(),
}
_OF_TEXTS: dict[str, Function] = {
    "starts_with": lambda text, part: text.startswith(part),
    "ends_with": lambda text, part: text.endswith(part),
    "contains": lambda text, part: part in text,
    "length": lambda text: Decimal(len(text)),
    "split": _split,
    "join": lambda separator, text, *more: joined(_filled((text, *more)), separator),
}
_OF_ANYTHING: dict[str, Function] = {
    "first": _first,
    "count": lambda value, *more: Decimal(len(_filled((value, *more)))),
}


def _of_texts(function: Function) -> Function:
    return lambda *values: function(*map(as_text, values))


def _of_each_text(function: Function) -> Function:
    def call(value: Any, *arguments: Any) -> Any:
        text, others = as_text(value), arguments and tuple(map(as_text, arguments))
        if not is_list(text):
            return function(text, *others)
        members, length = [], 0
        for member in text.split(VALUE_SEPARATOR):
            members.append(member and function(member, *others))
            check_length(length := length + len(members[-1]))
        return as_list(members)

    return call


def concatenated(*values: Any) -> str:
    """Joins the sides of a `+`. If some are lists it gives a list, with one join for each of their members."""
    parts = list(map(as_text, values))
    if not any(map(is_list, parts)):
        return joined(parts)
    lists = {position: part.split(VALUE_SEPARATOR) for position, part in enumerate(parts) if is_list(part)}
    if len(set(map(len, lists.values()))) > 1:
        raise BadRowError("its formula joins lists of different lengths")
    results, length = [], 0
    for members in zip(*lists.values(), strict=True):
        for position, member in zip(lists, members, strict=True):
            parts[position] = member
        results.append(joined(parts) if any(members) else "")
        check_length(length := length + len(results[-1]))
    return as_list(results)


class Functions:
    """The functions of one formula for one file, whose way of writing numbers they follow."""

    def __init__(self, numbers: NumberParser) -> None:
        self._numbers = numbers
        self._known_number = numbers.cached(numbers.decimal)
        budget = TimeBudget()
        patterns = {name: budget.limited(function) for name, function in PATTERN_FUNCTIONS.items()}
        of_each_text = _OF_EACH_TEXT | {name: patterns.pop(name) for name in ("extract", "substitute")}
        of_texts = _OF_TEXTS | patterns | {"measure": self._measure, "amount": self._amount}
        of_lists = {"min": self._min, "max": self._max, "sum": self._sum}
        # These are the functions as they were written, which show how many arguments each takes.
        self.signatures = _OF_NUMBERS | of_each_text | of_texts | _OF_ANYTHING | of_lists | PATTERN_FUNCTIONS
        self.by_name = {
            **{name: self.of_numbers(function) for name, function in _OF_NUMBERS.items()},
            **{name: _of_each_text(function) for name, function in of_each_text.items()},
            **{name: _of_texts(function) for name, function in of_texts.items()},
            **_OF_ANYTHING,
            **of_lists,
        }

    def number(self, value: Any) -> Decimal:
        return self._known_number(value) if isinstance(value, str) else Decimal(value)

    def of_numbers(self, function: Function) -> Function:
        """Wraps a function so that it takes cells as numbers, and gives a blank if one of them is blank."""
        number = self.number
        return lambda *values: "" if any(map(is_blank, values)) else function(*map(number, values))

    def _min(self, value: Any, *more: Any) -> Any:
        return self.of_numbers(lambda *numbers: min(numbers))(*_members((value, *more)))

    def _max(self, value: Any, *more: Any) -> Any:
        return self.of_numbers(lambda *numbers: max(numbers))(*_members((value, *more)))

    def _sum(self, value: Any, *more: Any) -> Any:
        filled = _filled((value, *more))
        return sum(map(self.number, filled)) if filled else ""

    def _measure(self, text: str, unit: str) -> Decimal | str:
        """Reads a weight or length, such as `450 g`, as a number of `unit`. A bare number is in that unit already."""
        if not text:
            return ""
        number, own_unit = number_and_unit(text)
        wanted = unit_named(unit) or unit
        return Decimal(in_unit(self._numbers.plain(number), own_unit or wanted, wanted))

    def _amount(self, text: str, currency: str) -> Decimal | str:
        """Reads an amount that is in `currency`, which need not be the shop's."""
        return text and Decimal(self._numbers.plain(text, currency.upper()))
