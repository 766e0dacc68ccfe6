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

_MAX_DEPTH = 100
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.IfExp),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.And, ast.Or, ast.Not, ast.USub),
    *(ast.Eq, ast.NotEq, ast.In, ast.NotIn, *ARITHMETIC, *COMPARISONS),
)
_FUNCTIONS = Functions(NumberParser(None, "")).signatures
_GIVE_TEXT = ("upper", "lower", "title", "capitalize", "text", "join")
# These may as well cut out a number as a piece of a code, so a `+` of nothing but them and columns is refused.
_GIVE_A_PIECE = ("left", "right", "part", "before", "after", "trim", "replace", "extract", "substitute")
_SINGLE_QUOTED, _DOUBLE_QUOTED = r"'(?:[^'\\]|\\.)*'", r'"(?:[^"\\]|\\.)*"'
_QUOTE = f"{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}"
_COLUMN_OR_QUOTE = re.compile(rf"{COLUMN.pattern}|(\br)?({_QUOTE})")
_LONE_MEMBER_OR_QUOTE = re.compile(rf"\bin\s*\(\s*({_QUOTE}|-?[\d.]+)\s*\)|{_QUOTE}")
# Any other backslash stands for itself, so that a pattern's `\d`, `\b` and `\1` need no doubling.
_ESCAPE = re.compile(r"""\\([\\'"nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})""")


class Join(ast.expr):
    """A run of `+` that joins texts. It is blank if all the sides at the positions in `needed` are."""

    def __init__(self, sides: list[ast.expr], needed: list[int]) -> None:
        self.sides, self.needed = sides, needed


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
        source = f"({_COLUMN_OR_QUOTE.sub(as_python, text).strip()}\n)"
        tree = ast.parse(_LONE_MEMBER_OR_QUOTE.sub(_as_list, source), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise SettingsError("is not a formula such as {Net} * 1.23") from None
    _check(tree, set(names.values()), 0)
    return _Rewriter().visit(tree), names


def _as_list(token: re.Match[str]) -> str:
    """Makes `in ('old')` a list of one. Python would drop the brackets, and find a blank or "ol" in that text."""
    return f"in [{token[1]}]" if token[1] else token[0]


def _check(node: ast.AST, columns: set[str], depth: int) -> None:
    if isinstance(node, ast.Tuple | ast.List):
        raise SettingsError("a list in brackets can only follow `in`; and a decimal point is a dot, as in 1.23")
    if isinstance(node, ast.Constant) and not isinstance(node.value, str | int | float):
        raise SettingsError(f"formulas have no {node.value!r}: a blank is ''")
    if not isinstance(node, _SYNTAX):
        raise SettingsError(f"formulas have no {type(node).__name__}")
    if depth > _MAX_DEPTH:
        raise SettingsError(f"has more than {_MAX_DEPTH} operations within each other")
    if isinstance(node, ast.Name) and node.id not in columns:
        raise SettingsError(f"{node.id} is unknown: a column goes in braces, and text in quotes")
    if column := COLUMN.search(_quoted_text(node)):
        raise SettingsError(f"{column[0]} is inside quotes: write a column outside them, as in 'A-' + {column[0]}")
    for child in _check_call(node) if isinstance(node, ast.Call) else _parts_of(node):
        _check(child, columns, depth + 1)


def _parts_of(node: ast.AST) -> list[ast.AST]:
    """Lists a node's children, with the members of a list that follows `in` in place of that list."""
    parts = list(ast.iter_child_nodes(node))
    match node:
        case ast.Compare(ops=[*_, ast.In() | ast.NotIn()], comparators=[*_, ast.Tuple() | ast.List() as members]):
            return [*parts[:-1], *members.elts]
    return parts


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
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, Join) or _function_of(node) in _GIVE_TEXT


def _function_of(node: ast.expr) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def _sum_of(sides: list[ast.expr]) -> ast.expr:
    """Adds the sides of a run of `+` that has no text in it. Raises SettingsError if it could as well be a join."""
    pieces = [name for name in map(_function_of, sides) if name in _GIVE_A_PIECE]
    if pieces and len(pieces) + sum(isinstance(side, ast.Name) for side in sides) == len(sides):
        raise SettingsError(f"a + of {pieces[0]}(…) could add or join: put it in number(…) or in text(…)")
    total = sides[0]
    for side in sides[1:]:
        total = ast.BinOp(total, ast.Add(), side)
    return total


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
            return _sum_of(sides)
        if any(isinstance(side, ast.IfExp) for side in sides):  # the user has seen to blanks
            return Join(sides, [])
        return Join(sides, [position for position, side in enumerate(sides) if not isinstance(side, ast.Constant)])
