"""Parses a formula into a tree of Python's, and refuses whatever is not part of the language."""

import ast
import inspect
import operator
import re
from decimal import Decimal

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError
from shopsync.formulas.currencies import currencies_of
from shopsync.formulas.functions import Functions
from shopsync.formulas.numbers import NumberParser
from shopsync.formulas.patterns import GROUP, PATTERN_FUNCTIONS, compiled
from shopsync.formulas.template import COLUMN
from shopsync.formulas.units import unit_named

ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
COMPARISONS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
# A `+` of texts becomes a call of this function. No formula can name it.
JOIN = "+"

_MAX_DEPTH = 100
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.IfExp, ast.Tuple, ast.List),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.And, ast.Or, ast.Not, ast.USub),
    *(ast.Eq, ast.NotEq, ast.In, ast.NotIn, *ARITHMETIC, *COMPARISONS),
)
_FUNCTIONS = Functions(NumberParser(None, "")).signatures
# Others, such as `remove`, often give a number's digits, which a `+` then adds.
_GIVE_TEXT = ("upper", "lower", "title", "capitalize", "text", "join", JOIN)
_COLUMN_OR_QUOTE = re.compile(rf"""{COLUMN.pattern}|(\br)?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
# Any other backslash stands for itself, so that a pattern's `\d`, `\b` and `\1` need no doubling.
_ESCAPE = re.compile(r"""\\([\\'"nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})""")


def parse(text: str) -> tuple[ast.expr, dict[str, str]]:
    """Gives a formula's tree, and the name in that tree of each column. Raises SettingsError for any slip."""
    names: dict[str, str] = {}

    def as_python(token: re.Match[str]) -> str:
        column, is_raw, quote = token.groups()
        if column:
            return names.setdefault(column.strip(), f"cell{len(names)}")
        inner = quote[1:-1]
        return repr(inner if is_raw else _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), inner))

    try:
        tree = ast.parse(f"({_COLUMN_OR_QUOTE.sub(as_python, text).strip()}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise SettingsError("is not a formula such as {Net} * 1.23") from None
    _check(tree, set(names.values()), 0)
    return _Rewriter().visit(tree), names


def _check(node: ast.AST, columns: set[str], depth: int) -> None:
    if not isinstance(node, _SYNTAX):
        raise SettingsError(f"formulas have no {type(node).__name__}")
    if depth > _MAX_DEPTH:
        raise SettingsError(f"has more than {_MAX_DEPTH} operations within each other")
    if isinstance(node, ast.Name) and node.id not in columns:
        raise SettingsError(f"{node.id} is unknown: a column goes in braces, and text in quotes")
    if column := COLUMN.search(_quoted_text(node)):
        raise SettingsError(f"{column[0]} is inside quotes: write a column outside them, as in 'A-' + {column[0]}")
    for child in _check_call(node) if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        _check(child, columns, depth + 1)


def _check_call(call: ast.Call) -> list[ast.AST]:
    """Checks a call's function and the number of its arguments. Returns the parts that are still to be checked."""
    if isinstance(call.func, ast.Attribute):
        return [call.func]
    name, arguments = ast.unparse(call.func), call.args
    if name not in _FUNCTIONS:
        raise SettingsError(f"{name} is no function; there are {', '.join(sorted(_FUNCTIONS))}")
    try:
        inspect.signature(_FUNCTIONS[name]).bind(*arguments)
    except TypeError:
        raise SettingsError(f"{name} does not take {len(arguments)} values") from None
    second = _quoted_text(arguments[1]) if len(arguments) > 1 else ""
    if name == "measure" and not unit_named(second):
        raise SettingsError("measure takes a unit in quotes, as in measure({Weight}, 'kg')")
    if name == "amount" and second.upper() not in currencies_of(second):
        raise SettingsError("amount takes a currency's code in quotes, as in amount({Price}, 'EUR')")
    if name not in PATTERN_FUNCTIONS:
        return [*arguments, *call.keywords]
    if not second:
        raise SettingsError(f"{name} takes its pattern in quotes")
    groups = compiled(second).groups
    if name == "substitute" and any(int(group) > groups for group in GROUP.findall(_quoted_text(arguments[2]))):
        raise SettingsError(f"the pattern {quoted(second)} has only {groups} groups")
    return [arguments[0], *arguments[2:], *call.keywords]


def _quoted_text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_text(node: ast.expr) -> bool:
    """Whether a side of a `+` is plainly text. This is never left to the cells, or `12` and `34` could give either."""
    if isinstance(node, ast.IfExp):
        # A blank is a missing number as much as it is a text.
        branches = (node.body, node.orelse)
        return any(
            _quoted_text(branch) if isinstance(branch, ast.Constant) else _is_text(branch) for branch in branches
        )
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in _GIVE_TEXT
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _sides(node: ast.BinOp) -> list[ast.expr]:
    """Lists the sides of a run of `+`, such as `a + b + c`. What is in brackets is one side."""
    left = node.left
    starts_together = (left.lineno, left.col_offset) == (node.lineno, node.col_offset)
    if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Add) and starts_together:
        return [*_sides(left), node.right]
    return [left, node.right]


class _Rewriter(ast.NodeTransformer):
    """Makes each number a decimal, and each run of `+` that has text in it one join."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if type(node.value) in (int, float):
            node.value = Decimal(str(node.value))  # type: ignore[assignment]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not isinstance(node.op, ast.Add):
            return self.generic_visit(node)
        sides = [self.visit(side) for side in _sides(node)]
        if not any(map(_is_text, sides)):
            total: ast.expr = sides[0]
            for side in sides[1:]:
                total = ast.BinOp(total, ast.Add(), side)
            return total
        # A condition means that the user has seen to blanks.
        has_condition = any(isinstance(side, ast.IfExp) for side in sides)
        needed = [position for position, side in enumerate(sides) if not isinstance(side, ast.Constant)]
        positions = ast.Constant(() if has_condition else tuple(needed))  # type: ignore[arg-type]
        return ast.Call(ast.Name(JOIN), [ast.List(sides), positions], [])
