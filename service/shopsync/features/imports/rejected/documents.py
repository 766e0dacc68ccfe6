"""Copies an XML or JSON file with only its rejected items, and notes the reason in each.

`reasons` has those by the item's number in the file, from 0. With `keeps_all`, the other items are copied too.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

import msgspec
from lxml import etree

from shopsync.features.imports.read.headers import REASON_HEADING
from shopsync.features.imports.read.json_items import path_to_items, rest_of_path
from shopsync.features.imports.read.json_text import TOO_LONG, JsonText
from shopsync.features.imports.read.xml_items import xml_items
from shopsync.sheets.cells import tidy

# An item waits in a temporary file. This instruction stands in its place, with its offset and length there.
_PLACE = "shopsync-item"
_PLACES = re.compile(rf"<\?{_PLACE} (\d+) (\d+)\?>")


def write_xml(stream: TextIO, item: str, reasons: Mapping[int, str], into: TextIO, *, keeps_all: bool) -> None:
    with TemporaryFile() as waiting:
        root = None
        for number, element in enumerate(xml_items(stream, item, keeps_context=True)):
            root = element.getroottree().getroot()
            if reason := reasons.get(number):
                # A comment may not have two hyphens in a row.
                element.insert(0, etree.Comment(f" {REASON_HEADING}: {re.sub('-(?=-)', '- ', tidy(reason))} "))
            holds_another = next(element.iter(etree.PI), None) is not None
            if reason or keeps_all or holds_another:
                offset, text = waiting.tell(), etree.tostring(element, encoding="utf-8", with_tail=False)
                element.addprevious(etree.PI(_PLACE, f"{offset} {waiting.write(text)}"))
        into.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        if root is not None:
            _write_with_items(etree.tostring(root, encoding="unicode"), waiting, into)


def _write_with_items(text: str, waiting: IO[bytes], into: TextIO) -> None:
    written = 0
    for place in _PLACES.finditer(text):
        into.write(f"{text[written : place.start()]}\n")
        waiting.seek(int(place[1]))
        _write_with_items(waiting.read(int(place[2])).decode(), waiting, into)
        written = place.end()
    into.write(text[written:])


def write_json(stream: TextIO, item: str, reasons: Mapping[int, str], into: TextIO, *, keeps_all: bool) -> None:
    text = JsonText(stream)
    copier = _JsonCopier(text, reasons, keeps_all=keeps_all)
    while text.peek():
        into.writelines(copier.pieces(path_to_items(item)))


def write_reply(
    rows: Sequence[msgspec.Raw], rows_at: str, reasons: Mapping[int, str], into: TextIO, *, keeps_all: bool
) -> None:
    """Writes the rows of an ERP's reply at their dotted path. Its count is left out, since that would be wrong."""
    keys = list(filter(None, rows_at.split(".")))
    into.write("".join(f"{{{json.dumps(key)}: " for key in keys) + "[\n")
    kept = (number for number in range(len(rows)) if keeps_all or number in reasons)
    for position, number in enumerate(kept):
        row = json.loads(bytes(rows[number]).decode(errors="replace"))
        into.write("," * bool(position) + _item_text(row, reasons.get(number)))
    into.write("]" + "}" * len(keys))


def _item_text(item: Any, reason: str | None) -> str:
    if isinstance(item, dict):
        item.pop(REASON_HEADING, None)  # It is from an earlier download.
        item = {REASON_HEADING: reason, **item} if reason else item
    return _json(item, indent=2) + "\n"


def _json(value: Any, indent: int | None = None) -> str:
    """Writes JSON. Half a character can't be written in UTF-8, and so stays an escape."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace").decode()


class _JsonCopier:
    """Steps through JSON as `json_items` does, and gives it back as text."""

    def __init__(self, text: JsonText, reasons: Mapping[int, str], *, keeps_all: bool) -> None:
        self._text, self._reasons, self._keeps_all = text, reasons, keeps_all
        self._numbers = count()

    def pieces(self, path: str | None, *, is_keyed: bool = False) -> Iterator[str]:
        """Yields the value here, or nothing for an item that is left out. `path` is None off the way to the items."""
        opening = self._text.peek()
        if path == "" and opening != "[":
            if (item := self._text.value()) is not None or is_keyed:
                reason = self._reasons.get(next(self._numbers))
                if reason or self._keeps_all:
                    yield _item_text(item, reason)
        elif (path is None or opening not in ("[", "{")) and (value := self._text.short_value()) is not TOO_LONG:
            yield _json(value)
        else:
            yield from self._members(opening, path, is_keyed=is_keyed)

    def _members(self, opening: str, path: str | None, *, is_keyed: bool) -> Iterator[str]:
        yield f"{opening}\n"
        comma = ""
        for name in self._text.members():
            rest, is_any_key = rest_of_path(path, name) if path and opening == "{" else (path, False)
            pieces = self.pieces(rest, is_keyed=is_keyed or is_any_key)
            if first := next(pieces, None):
                yield comma + (f"{_json(name)}: " if opening == "{" else "") + first
                yield from pieces
                comma = ","
        yield "]\n" if opening == "[" else "}\n"
