"""Reads an OpenDocument spreadsheet a row at a time.

All its sheets are in one XML file. That is unpacked, and searched for where each begins, so that one can be read
without parsing those before it.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, RawIOBase
from tempfile import TemporaryFile
from typing import IO, Any

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import FileRecord
from shopsync.features.imports.read.signatures import HAS_A_PASSWORD
from shopsync.features.imports.read.workbooks.parts import BLOCK, Parts, open_parts, part_elements
from shopsync.features.imports.read.workbooks.tabs import (
    DAMAGED,
    LAST_COLUMN,
    LAST_ROW,
    Rows,
    Tab,
    check_tab_count,
    number_text,
)
from shopsync.features.imports.read.xml_items import Element

# A row may say that it stands for many. This limits the copies, in one sheet, of rows that are not empty.
MAX_REPEATED_ROWS = 10_000
_MOST_SPACES = 100
_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_TYPE, _VALUE, _REPEATS = f"{_OFFICE}value-type", f"{_OFFICE}value", f"{_TABLE}number-columns-repeated"
_PARAGRAPH, _SPACES = f"{_TEXT}p", f"{_TEXT}s"
_BREAKS = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_TABLE_START = re.compile(rb"<table:table\s")
_TABLE_START_LENGTH = len("<table:table ")
_OWN_ERROR = re.compile(r"Err:\d{3}")


@contextmanager
def ods_tabs(file: IO[bytes]) -> Iterator[list[Tab]]:
    with open_parts(file) as parts, TemporaryFile() as content:
        starts = _unpack(parts, content)
        if not starts:
            _refuse_if_encrypted(parts)
        yield [_tab(partial(_Excerpt, content, starts[0], start)) for start in starts]


def _unpack(parts: Parts, content: IO[bytes]) -> list[int]:
    """Unpacks the XML of the sheets into `content`. Returns the position at which each sheet begins."""
    starts: list[int] = []
    overlap = b""
    with parts.open("content.xml") as part:
        while block := part.read(BLOCK):
            text, position = overlap + block, content.tell() - len(overlap)
            starts += [position + found.start() for found in _TABLE_START.finditer(text)]
            check_tab_count(len(starts))
            overlap = text[1 - _TABLE_START_LENGTH :]
            content.write(block)
    content.flush()
    return starts


def _refuse_if_encrypted(parts: Parts) -> None:
    for _ in parts.elements("META-INF/manifest.xml", ["encryption-data"]):
        raise BadFileError(HAS_A_PASSWORD)


class _Excerpt(RawIOBase):
    """The unpacked XML without the sheets before one. It skips from `first`, where the sheets begin, to `start`."""

    def __init__(self, content: IO[bytes], first: int, start: int) -> None:
        self._content = content
        self._first, self._start = first, start
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._position == self._first:
            self._position = self._start
        size = min(len(buffer), self._first - self._position) if self._position < self._first else len(buffer)
        block = os.pread(self._content.fileno(), size, self._position)
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)


def _tab(open_excerpt: Callable[[], _Excerpt]) -> Tab:
    """Reads a sheet's name, and whether its style hides it."""
    hidden_styles = set()
    for tag, element in part_elements(BufferedReader(open_excerpt()), ["style", "table-row", "table"]):
        if tag != "style":
            table = next(element.iterancestors(f"{_TABLE}table"), element)
            is_visible = table.get(f"{_TABLE}style-name") not in hidden_styles
            return Tab(table.get(f"{_TABLE}name", ""), is_visible, partial(_rows, open_excerpt))
        if any(properties.get(f"{_TABLE}display") == "false" for properties in element):
            hidden_styles.add(element.get(f"{_STYLE}name"))
    raise BadFileError(DAMAGED)


def _rows(open_excerpt: Callable[[], _Excerpt]) -> Rows:
    line, copies = 1, 0
    for tag, row in part_elements(BufferedReader(open_excerpt()), ["table-row", "style"], until="table"):
        if tag == "style":  # asked for only so that it is freed
            continue
        try:
            times, cells = _count(row.get(f"{_TABLE}number-rows-repeated")), _cells(row)
            if cells and line > LAST_ROW:
                raise ValueError(line)
        except ValueError:
            raise BadFileError(f"{DAMAGED}: row {line} can't be read") from None
        if cells:
            copies += times - 1
            if copies > MAX_REPEATED_ROWS:
                raise BadFileError(f"repeats rows more than {MAX_REPEATED_ROWS:,} times, by row {line}")
            yield from (FileRecord(line + copy, cells) for copy in range(times))
        line += times


def _count(stated: str | None) -> int:
    count = int(stated or 1)
    if count < 1:
        raise ValueError(count)
    return count


def _cells(row: Element) -> list[str]:
    """A row's cells, up to its last that is not empty."""
    cells: list[str] = []
    blanks = 0
    for cell in row:
        text, repeats = _value_of(cell), cell.get(_REPEATS)
        if not text:
            blanks += _count(repeats)
        elif not (blanks or repeats):
            cells.append(text)
        elif len(cells) + blanks + _count(repeats) <= LAST_COLUMN:
            cells += [""] * blanks + [text] * _count(repeats)
            blanks = 0
        else:
            raise ValueError(repeats)
    return cells


def _value_of(cell: Element) -> str:
    kind = cell.get(_TYPE)
    if kind in ("float", "currency", "percentage") and (stored := cell.get(_VALUE)):
        # A code may be a number whose format puts zeros before it.
        number, shown = number_text(stored), (cell[-1].text or "") if len(cell) else ""
        return shown if shown[:1] == "0" and shown.lstrip("0") == number else number
    if kind == "boolean":
        return "1" if cell.get(f"{_OFFICE}boolean-value") == "true" else "0"
    if kind == "date":
        return str(cell.get(f"{_OFFICE}date-value", "")).removesuffix("T00:00:00")
    if len(cell) == 1 and not len(only := cell[0]):
        text = only.text or ""
    else:  # a comment on the cell is a child too
        text = "\n".join(_text_in(child) for child in cell if child.tag == _PARAGRAPH)
    if text.startswith("Err:") and _OWN_ERROR.fullmatch(text):
        return "#VALUE!"  # as Excel calls it, and the mapping knows it
    return text or cell.get(f"{_OFFICE}string-value", "")


def _text_in(element: Element) -> str:
    """The text of a paragraph, or of a link or a span within one."""
    pieces = [element.text or ""]
    for child in element:
        if child.tag == _SPACES:
            pieces.append(" " * min(_count(child.get(f"{_TEXT}c")), _MOST_SPACES))
        else:
            pieces.append(_BREAKS.get(child.tag) or _text_in(child))
        pieces.append(child.tail or "")
    return "".join(pieces)
