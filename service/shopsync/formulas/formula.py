"""Evaluates formulas over a row's cells, in decimal arithmetic.

A formula's tree is turned once into nested functions, one for each operation. Nothing of it is run as Python code, so a
formula can do only what this module and `functions` provide.
"""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from shopsync.formulas.cells import VALUE_SEPARATOR, BadRowError, as_text, is_blank, is_list
from shopsync.formulas.functions import Functions, concatenated
from shopsync.formulas.numbers import NumberParser
from shopsync.formulas.syntax import ARITHMETIC, COMPARISONS, Join, parse

# This gives the value of a formula, or of a part of it, for a row.
Evaluator = Callable[[Any], Any]


class Formula:
    """A parsed formula, such as `{Net} * 1.23`. A slip in it raises SettingsError."""

    def __init__(self, text: str) -> None:
        self._tree, names = parse(text)
        self.columns, self._names = list(names), list(names.values())

    def evaluator(self, numbers: NumberParser, readers: Sequence[Callable[[Any], str]] | None = None) -> Evaluator:
        """Makes the function that evaluates the formula for a row.

        `readers` give a row's cell for each of `columns`. Without them, a row is those cells in that order.

        Arithmetic on a blank gives a blank, and a blank is neither more nor less than any number. The function raises
        BadRowError for one row, and TooSlowError once its patterns have used up their time.
        """
        if readers is None:
            readers = [operator.itemgetter(position) for position in range(len(self.columns))]
        work_out = _Builder(Functions(numbers), dict(zip(self._names, readers, strict=True))).build(self._tree)

        def evaluate(row: Any) -> Any:
            try:
                return work_out(row)
            except ZeroDivisionError:
                raise BadRowError("its formula divides by zero") from None
            except (ArithmeticError, LookupError, TypeError, ValueError):
                raise BadRowError("its formula can't be worked out for these values") from None

        return evaluate


class _Builder:
    """Makes the evaluator for each part of a tree that `parse` has checked."""

    def __init__(self, functions: Functions, columns: Mapping[str, Evaluator]) -> None:
        self._functions = functions.by_name
        self._operators = _operators(functions)
        self._columns = columns

    def build(self, node: ast.expr) -> Evaluator:
        match node:
            case ast.Constant(value=value):
                return lambda row: value
            case ast.Name(id=name):
                return self._columns[name]
            case ast.Tuple(elts=members) | ast.List(elts=members):
                return self._applied(lambda *values: values, members)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._applied(self._functions[name], arguments)
            case ast.UnaryOp(op=sign, operand=operand):
                return self._applied(self._operators[type(sign)], [operand])
            case ast.BinOp(left=left, op=sign, right=right):
                return self._applied(self._operators[type(sign)], [left, right])
            case ast.Compare(left=first, ops=signs, comparators=others):
                pairs = zip(signs, [first, *others], others, strict=False)  # `a < b < c` is `a < b and b < c`
                return _all_of([self._applied(self._operators[type(sign)], sides) for sign, *sides in pairs])
            case ast.BoolOp(op=word, values=sides):
                combine = _all_of if isinstance(word, ast.And) else _any_of
                return combine(list(map(self.build, sides)))
            case ast.IfExp():
                test, then, otherwise = map(self.build, (node.test, node.body, node.orelse))
                return lambda row: then(row) if test(row) else otherwise(row)
            case Join():
                return self._applied(_joiner(node.needed), node.sides)
        raise AssertionError(f"a checked formula has no {type(node).__name__}")

    def _applied(self, function: Callable[..., Any], arguments: Sequence[ast.expr]) -> Evaluator:
        """Makes the evaluator of a call. The usual numbers of arguments are spelt out, which halves its time."""
        match list(map(self.build, arguments)):
            case [only]:
                return lambda row: function(only(row))
            case [first, second]:
                return lambda row: function(first(row), second(row))
            case [first, second, third]:
                return lambda row: function(first(row), second(row), third(row))
            case several:
                return lambda row: function(*[argument(row) for argument in several])


def _all_of(sides: Sequence[Evaluator]) -> Evaluator:
    """Makes an `and`, which gives its first side that is false or blank, or else its last."""
    if len(sides) == 1:
        return sides[0]
    left, right = _all_of(sides[: len(sides) // 2]), _all_of(sides[len(sides) // 2 :])
    return lambda row: left(row) and right(row)


def _any_of(sides: Sequence[Evaluator]) -> Evaluator:
    """Makes an `or`, which gives its first side that is neither false nor blank, or else its last."""
    if len(sides) == 1:
        return sides[0]
    left, right = _any_of(sides[: len(sides) // 2]), _any_of(sides[len(sides) // 2 :])
    return lambda row: left(row) or right(row)


def _joiner(needed: Sequence[int]) -> Callable[..., str]:
    """Makes a `+` of texts. As with a template, it is blank if all the `needed` sides are, so no SKU is a lone dash."""

    def join(*sides: Any) -> str:
        for position in needed:
            if not is_blank(sides[position]):
                return concatenated(*sides)
        return "" if needed else concatenated(*sides)

    return join


def _operators(functions: Functions) -> dict[type, Callable[..., Any]]:
    number = functions.number

    def of_two_numbers(function: Callable[[Decimal, Decimal], Any], of_blank: object) -> Callable[[Any, Any], Any]:
        return lambda one, other: of_blank if is_blank(one) or is_blank(other) else function(number(one), number(other))

    are_equal_numbers = of_two_numbers(operator.eq, False)

    def equals(one: Any, other: Any) -> Any:
        return one == other if isinstance(one, str) and isinstance(other, str) else are_equal_numbers(one, other)

    def is_in(part: Any, whole: Any) -> bool:
        if isinstance(whole, str):
            return as_text(part) in (whole.split(VALUE_SEPARATOR) if is_list(whole) else whole)
        return any(equals(part, member) for member in whole)

    return {
        **{node: of_two_numbers(function, "") for node, function in ARITHMETIC.items()},
        **{node: of_two_numbers(function, False) for node, function in COMPARISONS.items()},
        ast.USub: functions.of_numbers(operator.neg),
        ast.Not: operator.not_,
        ast.Eq: equals,
        ast.NotEq: lambda one, other: not equals(one, other),
        ast.In: is_in,
        ast.NotIn: lambda part, whole: not is_in(part, whole),
    }
