"""Turns the items of XML or JSON into records, with a cell for each path.

A node is an XML element or a JSON value. A path leads from a node to others, by steps.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, Protocol

from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.read.records import AlignedCell, FileRecord
from shopsync.formulas.cells import MAX_ROW_LENGTH

Node = Any
# As a path, this stands for the node itself.
ITSELF = "."
# The item's own cells are repeated in each nested row. This limits what one item may come to.
MAX_NESTED_LENGTH = 32 * MAX_ROW_LENGTH
_PREFIX = re.compile(r"^[\w.-]+:(?!:)")


class Syntax(Protocol):
    """How one format's paths are followed."""

    separator: str

    def cell_reader(self, paths: Sequence[str]) -> Callable[[Node], dict[int, str]]:
        """Makes the function that gives the text of each path that a node has, by the path's position."""

    def node_finder(self, path: str) -> Callable[[Node], list[Node]]:
        """Makes the function that lists the nodes at a path."""

    def line_of(self, node: Node) -> int | None:
        """The line on which a node starts, if the format keeps it."""


class ItemColumns(NamedTuple):
    """The paths to read from each item."""

    paths: Sequence[str]
    # Each node at this path is a row of its own. The paths that begin with it read only that node.
    nested: str | None = None
    # Each of these groups of paths is read as lists of one length. See `AlignedCell`.
    aligned: Sequence[Sequence[str]] = ()


def item_records(
    items: Iterable[tuple[int, Node | BadRowError]], syntax: Syntax, columns: ItemColumns, unseen: set[str]
) -> Generator[FileRecord, None, None]:
    """Yields the records of items, each given with its line. The paths that an item has are removed from `unseen`."""
    reader, width = ItemReader(syntax, columns), len(columns.paths)
    for line, item in items:
        try:
            if isinstance(item, BadRowError):
                raise item
            for own_line, found in reader.rows(item):
                if unseen:
                    unseen.difference_update([columns.paths[cell] for cell in found])
                yield FileRecord(own_line or line, [found.get(cell, "") for cell in range(width)])
        except BadRowError as error:
            yield FileRecord(line, [""] * width, str(error))


class ItemReader:
    """Reads an item as one row, or as one for each of its nested nodes."""

    def __init__(self, syntax: Syntax, columns: ItemColumns) -> None:
        self._syntax = syntax
        start = _steps(columns.nested, syntax) if columns.nested else []
        own, nested = {}, {}
        for cell, path in enumerate(columns.paths):
            steps = _steps(path, syntax)
            if start and _shared_steps([start, steps]) == len(start):
                nested[cell] = steps[len(start) :]
            else:
                own[cell] = steps
        groups = [[columns.paths.index(path) for path in group] for group in columns.aligned]
        self._own, self._nested = _NodeReader(syntax, own, groups), _NodeReader(syntax, nested, groups)
        self._find_nested = syntax.node_finder(columns.nested) if columns.nested else None

    def rows(self, item: Node) -> Iterator[tuple[int | None, dict[int, str]]]:
        """Yields each row's cells by their position, with the row's line if it has one of its own."""
        own = self._own.cells(item)
        nodes = self._find_nested(item) if self._find_nested else []
        if not nodes:
            yield None, own
        elif len(nodes) * sum(map(len, own.values())) > MAX_NESTED_LENGTH:
            raise BadFileError(f"has an item whose nested rows come to more than {MAX_NESTED_LENGTH:,} characters")
        for node in nodes:
            yield self._syntax.line_of(node), own | self._nested.cells(node)


class _NodeReader:
    """Reads some of a row's cells from one node. `paths` has the steps of each cell, by its position in the row."""

    def __init__(self, syntax: Syntax, paths: dict[int, list[str]], groups: list[list[int]]) -> None:
        self._lists = []
        for group in groups:
            by_first_step = defaultdict[str, dict[int, list[str]]](dict)
            for cell in group:
                if cell in paths:
                    by_first_step[_compared(_path(paths[cell][:1], syntax))][cell] = paths[cell]
            self._lists += [_AlignedLists(syntax, related) for related in by_first_step.values()]
        aligned = {cell for group in groups for cell in group}
        self._cells = [cell for cell in paths if cell not in aligned]
        self._read = syntax.cell_reader([_path(paths[cell], syntax) for cell in self._cells])
        self._is_whole_row = self._cells == list(range(len(self._cells)))

    def cells(self, node: Node) -> dict[int, str]:
        found = self._read(node)
        if not self._is_whole_row:
            found = {self._cells[position]: text for position, text in found.items()}
        for lists in self._lists:
            found.update(lists.cells(node))
        return found


class _AlignedLists:
    """Reads paths that begin alike, such as `param/@name` and `param`, with a member for each node where they part."""

    def __init__(self, syntax: Syntax, paths: dict[int, list[str]]) -> None:
        all_steps = list(paths.values())
        shared = all_steps[0][: _shared_steps(all_steps)]
        if shared and (shared[-1].startswith("@") or shared[-1].endswith(")")):  # a value, and no node
            shared.pop()
        self._cells = list(paths)
        self._find = syntax.node_finder(_path(shared, syntax))
        self._read = syntax.cell_reader([_path(steps[len(shared) :], syntax) for steps in all_steps])

    def cells(self, node: Node) -> Iterator[tuple[int, str]]:
        if members := [self._read(member) for member in self._find(node)]:
            for position, cell in enumerate(self._cells):
                yield cell, AlignedCell.of([member.get(position, "") for member in members])


def _steps(path: str, syntax: Syntax) -> list[str]:
    """Splits a path at its separators, other than those in a condition."""
    return [] if path == ITSELF else re.split(rf"{re.escape(syntax.separator)}(?![^\[]*\])", path)


def _path(steps: list[str], syntax: Syntax) -> str:
    return syntax.separator.join(steps) or ITSELF


def _compared(step: str) -> str:
    return _PREFIX.sub("", step).casefold()


def _shared_steps(paths: list[list[str]]) -> int:
    """Counts the first steps that all the paths have in common."""
    alike = (len(set(map(_compared, steps))) == 1 for steps in zip(*paths, strict=False))
    return len(list(takewhile(bool, alike)))
