"""Evaluates formulas over a row's cells, in decimal arithmetic. simpleeval runs only the operations listed here."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.numbers import NumberParser, rounded
from shopsync.features.imports.read.records import VALUE_SEPARATOR, ExactNumber

COLUMN = re.compile(r"\{([^{}]+)\}")

_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_COMPARISONS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_NUMBER_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "number": lambda number: number,
    "round": lambda number, digits=0: rounded(number, int(digits)),
    "floor": lambda number: number.to_integral_value(ROUND_FLOOR),
    "ceil": lambda number: number.to_integral_value(ROUND_CEILING),
    "abs": abs,
    "min": min,
    "max": max,
}
_TEXT_FUNCTIONS: dict[str, Callable[..., object]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "capitalize": str.capitalize,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "remove": lambda text, part: text.replace(part, ""),
}
_SYNTAX = (
    *(ast.Expression, ast.Constant, ast.Name, ast.Load, ast.Call, ast.IfExp, ast.Tuple, ast.List),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.And, ast.Or, ast.Not, ast.USub),
    *(ast.Eq, ast.NotEq, ast.In, ast.NotIn, *_ARITHMETIC, *_COMPARISONS),
)


def as_text(value: object) -> str:
    """Converts a formula's result or a setting's value to a cell's text. True is 1, and a number stays exact."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(int(value))
    return ExactNumber(f"{Decimal(str(value)):f}")


class Formula:
    """A parsed formula, such as `{Net} * 1.23`. An operation that this module does not list raises SettingsError."""

    def __init__(self, text: str) -> None:
        self.columns = list(dict.fromkeys(name.strip() for name in COLUMN.findall(text)))
        self._names = [f"cell{position}" for position in range(len(self.columns))]
        source = COLUMN.sub(lambda column: self._names[self.columns.index(column[1].strip())], text)
        try:
            self._tree = ast.parse(f"({source.strip()}\n)", mode="eval")
        except (SyntaxError, ValueError, RecursionError):
            raise SettingsError("is not a formula such as {Net} * 1.23") from None
        for node in ast.walk(self._tree):
            if not isinstance(node, _SYNTAX):
                raise SettingsError(f"formulas have no {type(node).__name__}")
            if isinstance(node, ast.Name) and node.id not in (*self._names, *_NUMBER_FUNCTIONS, *_TEXT_FUNCTIONS):
                raise SettingsError(f"{node.id} is no function; a column goes in braces, and text in quotes")
            if isinstance(node, ast.Constant) and type(node.value) in (int, float):
                node.value = Decimal(str(node.value))  # type: ignore[assignment]

    def evaluator(self, numbers: NumberParser) -> Callable[[Sequence[str]], Any]:
        """Makes the function that evaluates the formula, given a row's cells in the order of `columns`.

        Arithmetic on a blank gives a blank, and a blank is neither more nor less than any number.
        """

        def number(value: Any) -> Decimal:
            return numbers.decimal(value) if isinstance(value, str) else Decimal(value)

        def of_numbers(function: Callable[..., Any], of_blank: object = "") -> Callable[..., Any]:
            return lambda *values: of_blank if "" in values else function(*map(number, values))

        def of_text(function: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *values: function(*map(as_text, values))

        def equals(one: Any, other: Any) -> bool:
            are_texts = isinstance(one, str) and isinstance(other, str)
            return bool(one == other if are_texts or "" in (one, other) else number(one) == number(other))

        def is_in(part: Any, whole: Any) -> bool:
            if isinstance(whole, str):
                return as_text(part) in (whole.split(VALUE_SEPARATOR) if VALUE_SEPARATOR in whole else whole)
            return any(equals(part, member) for member in whole)

        operators: dict[type, Callable[..., Any]] = {
            **{node: of_numbers(function) for node, function in _ARITHMETIC.items()},
            **{node: of_numbers(function, False) for node, function in _COMPARISONS.items()},
            ast.USub: of_numbers(operator.neg),
            ast.Not: operator.not_,
            ast.Eq: equals,
            ast.NotEq: lambda one, other: not equals(one, other),
            ast.In: is_in,
            ast.NotIn: lambda part, whole: not is_in(part, whole),
        }
        functions = {name: of_numbers(function) for name, function in _NUMBER_FUNCTIONS.items()}
        functions |= {name: of_text(function) for name, function in _TEXT_FUNCTIONS.items()}
        sandbox = SimpleEval(operators, functions)
        sandbox.nodes[ast.Tuple] = sandbox.nodes[ast.List] = lambda node: [sandbox.eval("", one) for one in node.elts]

        def evaluate(cells: Sequence[str]) -> Any:
            sandbox.names = dict(zip(self._names, cells, strict=True))
            try:
                result = sandbox.eval("", self._tree.body)
            except ZeroDivisionError:
                raise BadRowError("its formula divides by zero") from None
            except (ArithmeticError, TypeError, ValueError, InvalidExpression):
                raise BadRowError("its formula can't be worked out for these values") from None
            if not isinstance(result, str | bool | Decimal):
                raise BadRowError("its formula gives neither a number nor a text")
            return result

        return evaluate
