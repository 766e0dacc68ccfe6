"""Reads JSON and JSON lines as a sheet, an item at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.read.items import ITSELF, ItemColumns, item_records
from shopsync.features.imports.read.json_paths import EVERY_KEY, JsonSyntax, Keyed
from shopsync.features.imports.read.json_text import JsonText
from shopsync.features.imports.read.records import Sheet
from shopsync.formulas.cells import MAX_ROW_LENGTH


def read_json(stream: TextIO, item: str, columns: ItemColumns, expected: Sequence[str]) -> Sheet:
    """Opens JSON as a sheet, with a row for each member of the list at `item`, and a column for each path."""
    # Like a CSV, JSON lines can be cut between two rows and still be valid.
    shows_its_end = not _has_lines(stream, item)
    unseen = set(expected)
    records = item_records(json_items(stream, item), JsonSyntax(), columns, unseen)
    return Sheet(list(columns.paths), records, shows_its_end=shows_its_end, unseen=unseen, item=item)


def _has_lines(stream: TextIO, item: str) -> bool:
    """Whether a file is JSON lines: its items stand in no list, or a second value follows on its first line's."""
    first, second = stream.readline(MAX_ROW_LENGTH).strip(), stream.readline(MAX_ROW_LENGTH).strip()
    stream.seek(0)
    has_bare_items = item == ITSELF and JsonText(stream).peek() != "["
    stream.seek(0)
    return has_bare_items or (first.endswith(("}", "]")) and second.startswith(("{", "[")))


def json_items(stream: TextIO, item: str) -> Iterator[tuple[int, Any]]:
    """Yields each member of the list at the dotted path `item`, with its line. It reads on to the file's end."""
    text = JsonText(stream)
    while text.peek():
        yield from _items_at(text, path_to_items(item))


def path_to_items(item: str) -> str:
    """Returns the steps from a file's top to its items, each after a dot."""
    return "" if item == ITSELF else f".{item.casefold()}"


def rest_of_path(path: str, name: str) -> tuple[str | None, bool]:
    """Returns the steps that remain inside an object's member, or None, and whether a `*` stood for its name."""
    for step in (EVERY_KEY, name.casefold()):
        if f"{path}.".startswith(f".{step}."):
            return path.removeprefix(f".{step}"), step == EVERY_KEY
    return None, False


def _items_at(text: JsonText, path: str, key: str | None = None) -> Iterator[tuple[int, Any]]:
    """Yields the items within the value here. `key` is the last one that a `*` in the path stood for."""
    opening = text.peek()
    if opening == "[":
        for _ in text.members():
            yield from _items_at(text, path, key)
    elif not path:
        line, value = text.line, text.value()
        if key is not None:
            yield line, Keyed(key, value)
        elif value is not None:
            yield line, value if isinstance(value, dict) else BadRowError("it is not a JSON object")
    elif opening == "{":
        for name in text.members():
            rest, is_any_key = rest_of_path(path, name)
            if rest is None:
                text.skip()
            else:
                yield from _items_at(text, rest, name if is_any_key else key)
    else:
        text.skip()
