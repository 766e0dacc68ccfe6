"""Evaluates formulas over a row's cells, in decimal arithmetic. simpleeval runs only the operations listed here."""

import ast
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from shopsync.formulas.cells import VALUE_SEPARATOR, BadRowError, as_text, is_list
from shopsync.formulas.functions import Functions, concatenated
from shopsync.formulas.numbers import NumberParser
from shopsync.formulas.syntax import ARITHMETIC, COMPARISONS, JOIN, parse


class Formula:
    """A parsed formula, such as `{Net} * 1.23`. A slip in it raises SettingsError."""

    def __init__(self, text: str) -> None:
        self._tree, names = parse(text)
        self.columns, self._names = list(names), list(names.values())

    def evaluator(self, numbers: NumberParser) -> Callable[[Sequence[str]], Any]:
        """Makes the function that evaluates the formula, given a row's cells in the order of `columns`.

        Arithmetic on a blank gives a blank, and a blank is neither more nor less than any number. The function raises
        BadRowError for one row, and TooSlowError once its patterns have used up their time.
        """
        functions = Functions(numbers)
        sandbox = SimpleEval(_operators(functions), functions.by_name | {JOIN: _join})
        sandbox.nodes[ast.Tuple] = sandbox.nodes[ast.List] = lambda node: [sandbox.eval("", one) for one in node.elts]

        def evaluate(cells: Sequence[str]) -> Any:
            sandbox.names = dict(zip(self._names, cells, strict=True))
            try:
                result = sandbox.eval("", self._tree)
            except ZeroDivisionError:
                raise BadRowError("its formula divides by zero") from None
            except (ArithmeticError, LookupError, TypeError, ValueError, InvalidExpression):
                raise BadRowError("its formula can't be worked out for these values") from None
            if not isinstance(result, str | bool | Decimal):
                raise BadRowError("its formula gives neither a number nor a text")
            return result

        return evaluate


def _join(parts: list[Any], needed: Sequence[int]) -> str:
    """Joins texts. As with a template, the result is blank if all the `needed` parts are, so no SKU is a lone dash."""
    return "" if needed and all(parts[position] == "" for position in needed) else concatenated(*parts)


def _operators(functions: Functions) -> dict[type, Callable[..., Any]]:
    number, of_numbers = functions.number, functions.of_numbers

    def equals(one: Any, other: Any) -> bool:
        are_texts = isinstance(one, str) and isinstance(other, str)
        return bool(one == other if are_texts or "" in (one, other) else number(one) == number(other))

    def is_in(part: Any, whole: Any) -> bool:
        if isinstance(whole, str):
            return as_text(part) in (whole.split(VALUE_SEPARATOR) if is_list(whole) else whole)
        return any(equals(part, member) for member in whole)

    return {
        **{node: of_numbers(function) for node, function in ARITHMETIC.items()},
        **{node: of_numbers(function, False) for node, function in COMPARISONS.items()},
        ast.USub: of_numbers(operator.neg),
        ast.Not: operator.not_,
        ast.Eq: equals,
        ast.NotEq: lambda one, other: not equals(one, other),
        ast.In: is_in,
        ast.NotIn: lambda part, whole: not is_in(part, whole),
    }
