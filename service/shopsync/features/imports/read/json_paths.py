"""Finds the values at paths in a JSON item, such as `price.amount`, `images.0.src` or `prices[type='retail'].net`.

A key matches in any case, and may itself hold dots. A list gives the values of all its members.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.read.items import ITSELF
from shopsync.features.imports.read.json_text import MAX_DEPTH, TOO_DEEP
from shopsync.features.imports.read.records import MAX_COLUMNS
from shopsync.formulas.cells import VALUE_SEPARATOR, ExactNumber, without_noise

# As a step, this stands for every member of an object. The next may then be KEY, for the member's key.
EVERY_KEY, KEY = "*", "@key"
_POSITION = re.compile(r"(?:\.(\d{1,9})|\[(\d{1,9})\])(?=$|[.\[])")
_CONDITION = re.compile(r"""\[@?([^\]=]+?) *= *(['"])(.*?)\2\]""")
HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")

# The values that have been found, by the position of their path.
_Found = defaultdict[int, list[Any]]


class Keyed(NamedTuple):
    """A member of an object with its key, as `*` finds it."""

    key: str
    value: Any


class JsonSyntax:
    """Follows paths in decoded JSON. See `Syntax`."""

    separator = "."

    def cell_reader(self, paths: Sequence[str]) -> Callable[[Any], dict[int, str]]:
        tree = _tree_of(paths)

        def read(node: Any) -> dict[int, str]:
            cells = {}
            if type(node) is dict:  # most paths are just a key, and one that is spelled exactly wins
                cells = {cell: as_cell(node[path]) for cell, path in enumerate(paths) if path in node}
            if len(cells) < len(paths):
                cells = {cell: as_cell(values) for cell, values in tree.search(node).items()} | cells
            text = "".join(cells.values())
            if not text.isascii() and HALF_A_CHARACTER.search(text):
                raise BadRowError("a character in it is cut")
            return cells

        return read

    def node_finder(self, path: str) -> Callable[[Any], list[Any]]:
        if path == ITSELF:
            return lambda node: [node]
        tree = _tree_of([path, f"{path}.{KEY}"])

        def find(node: Any) -> list[Any]:
            found = tree.search(node)
            if path.endswith(EVERY_KEY):
                return list(map(Keyed, found[1], found[0]))
            return [member for value in found[0] for member in members_in(value) if member is not None]

        return find

    def line_of(self, node: Any) -> None:
        return None


def members_in(value: Any) -> list[Any]:
    """A list's members. Any other value counts as a list of one."""
    return value if isinstance(value, list) else [value]


def _tree_of(paths: Sequence[str]) -> "_Branch":
    return _Branch({cell: "" if path == ITSELF else f".{path.casefold()}" for cell, path in enumerate(paths)})


class _Branch:
    """A node in the tree of wanted paths. It grows as keys are met, since only they show where a path's steps end."""

    def __init__(self, rests: dict[int, str]) -> None:
        """`rests` has what is left of each path, by the path's position: nothing, or a dot or a bracket and more."""
        self._cells = [cell for cell, rest in rests.items() if not rest]
        self._key_cells = [cell for cell, rest in rests.items() if rest == f".{KEY}"]
        self._rests = {cell: rest for cell, rest in rests.items() if rest}
        self._for_key = lru_cache(MAX_COLUMNS)(self._after_key)
        self._for_every_key = self._after_key(EVERY_KEY)
        self._positions: list[tuple[int, _Branch]] = []
        self._conditions: list[tuple[_Branch, str, _Branch]] = []
        for cell, rest in self._rests.items():
            if position := _POSITION.match(rest):
                self._positions.append((int(position[1] or position[2]), _Branch({cell: rest[position.end() :]})))
            elif condition := _CONDITION.match(rest):
                onward = _Branch({cell: rest[condition.end() :]})
                self._conditions.append((_tree_of([condition[1]]), condition[3], onward))

    def search(self, node: Any) -> _Found:
        found = _Found(list)
        key, value = node if type(node) is Keyed else (None, node)
        self._visit(value, found, 0, key)
        return found

    def _after_key(self, key: str) -> "_Branch | None":
        step = f".{key.casefold()}"
        rests = {cell: rest.removeprefix(step) for cell, rest in self._rests.items() if rest.startswith(step)}
        rests = {cell: rest for cell, rest in rests.items() if rest[:1] in ("", ".", "[")}
        return _Branch(rests) if rests else None

    def _visit(self, value: Any, found: _Found, depth: int, key: str | None = None) -> None:
        for cell in self._cells:
            found[cell].append(value)
        if key is not None:
            for cell in self._key_cells:
                found[cell].append(key)
        if self._rests:
            self._enter(value, found, depth + 1)

    def _enter(self, value: Any, found: _Found, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BadFileError(TOO_DEEP)
        if isinstance(value, list):
            for index, branch in self._positions:
                if index < len(value):
                    branch._visit(value[index], found, depth)
            for member in value:
                self._enter(member, found, depth + 1)
            if not value:  # the item has the list, so its paths are not misspelt
                found.update({cell: [] for cell in self._rests if cell not in found})
        elif isinstance(value, dict):
            for test, wanted, branch in self._conditions:
                if as_cell(test.search(value)[0]).casefold() == wanted:
                    branch._visit(value, found, depth)
            for key, member in value.items():
                if key != EVERY_KEY and (onward := self._for_key(key)):
                    onward._visit(member, found, depth)
                if self._for_every_key:
                    self._for_every_key._visit(member, found, depth, key)


def as_cell(value: Any, depth: int = 0) -> str:
    """Writes a value as a cell's text. True and false are 1 and 0; null and an object are blank."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n") if "\r" in value else value
    if isinstance(value, float):
        return without_noise(value)
    if isinstance(value, int):
        return ExactNumber(int(value))
    if not isinstance(value, list):
        return ""
    if depth > MAX_DEPTH:
        raise BadFileError(TOO_DEEP)
    texts = [text for member in value if (text := as_cell(member, depth + 1))]
    # Joining would make plain text of an exact number.
    return texts[0] if len(texts) == 1 else VALUE_SEPARATOR.join(texts)
