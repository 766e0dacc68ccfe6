"""Refuses a workbook that would take too much memory, before it is read.

calamine, the XLSX library, loads a whole sheet. It allocates a slot for each cell of the rectangle that the sheet
spans, and copies a shared string for each cell that shows it. So a small file can take gigabytes. This module estimates
the memory by searching the workbook's XML.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from shopsync.features.imports.faults import BadFileError

MAX_UNPACKED_BYTES = 512 * 2**20
# A workbook may take this many times its file's size, within these bounds. One with real data takes about 10 times.
_GROWTH = 40
_LEAST_ALLOWED, _MOST_ALLOWED = 96 * 2**20, 768 * 2**20
_BYTES_OF_A_SLOT, _BYTES_OF_A_CELL, _BYTES_OF_A_STRING = 32, 56, 24
_BLOCK, _LONGEST_PIECE = 2**20, 16 * 2**20
_MAX_STRINGS = 10**8

_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_CELL_REFERENCE = re.compile(rb"""r=["']([A-Za-z]++)(\d{1,12})\d*+["'][^<>]*+(?<!/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\sr=["'](\d{1,12}))?""")
_SHARED_CELL = re.compile(rb"""t=["']s["'](?:[^<>]*+>\s*+<(?:\w+:)?v>(\d{1,12})<)?""")
_CELL_WITH_ITS_OWN_TEXT = re.compile(rb"""t=["'](?:str|inlineStr|d)["']|is>""")
# Shorter texts are within the cost of their cell.
_LONG_TEXT = re.compile(rb">[^<>]{16,}+")
_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_STATED_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,30})""")


def check_size(archive: ZipFile, file_size: int) -> None:
    """Raises BadFileError if reading the workbook would take more memory than its file's size warrants."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise BadFileError(f"unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB: save it as CSV")
    estimate = _Estimate(min(max(file_size * _GROWTH, _LEAST_ALLOWED), _MOST_ALLOWED))
    # The shared strings come first, since the sheets refer to them.
    for member in sorted(archive.infolist(), key=lambda member: not _has_strings(member.filename)):
        with archive.open(member) as part:
            if _has_strings(member.filename):
                estimate.add_strings(part)
            elif _is_sheet(member.filename, part):
                estimate.add_sheet(part)


def _has_strings(name: str) -> bool:
    return name.lower().endswith("sharedstrings.xml")


def _is_sheet(name: str, part: IO[bytes]) -> bool:
    start = part.read(_BLOCK)
    part.seek(0)
    _refuse_entities(start)
    return b"sheetData" in start or bool(re.search(r"sheet[^/]*\.xml$", name))


def _refuse_entities(text: bytes) -> None:
    if b"<!ENTITY" in text:
        raise BadFileError("declares XML entities, which are never expanded")


class _Estimate:
    """Adds up the memory that a workbook's parts will take, and raises BadFileError once that is over the limit."""

    def __init__(self, allowed: int) -> None:
        self._allowed = allowed
        self._string_sizes = array("L")
        self._of_strings = self._longest_string = 0
        self._of_largest_sheet = 0

    def add_strings(self, part: IO[bytes]) -> None:
        for piece in _pieces(part, b"si>"):
            start, *strings = _STRING.split(piece)
            if any(int(count) > _MAX_STRINGS for count in _STATED_COUNT.findall(start)):
                raise BadFileError("is not a whole .xlsx workbook")
            if self._string_sizes:  # the last piece may have ended at the start of a string
                self._string_sizes[-1] += len(start)
            self._string_sizes.extend(map(len, strings))
            self._of_strings += len(piece) + len(strings) * _BYTES_OF_A_STRING
            self._check(0, "it has too much text: save it as CSV")
        self._longest_string = max(self._string_sizes, default=0)

    def add_sheet(self, part: IO[bytes]) -> None:
        width = height = row_number = cells = texts = 0
        for piece in _pieces(part, b"row>"):
            filled, references = piece.count(b"</c>") + piece.count(b":c>"), _CELL_REFERENCE.findall(piece)
            for stated in _ROW.findall(piece):
                row_number = int(stated) if stated else row_number + 1
            last_column = max(map(_column_number, {column for column, _ in references}), default=0)
            height = max(height, *map(int, {row for _, row in references}), 0)
            if filled > len(references):  # a cell that does not state its position follows the one before it
                last_column += max(len(_CELL.findall(row)) for row in piece.split(b"row>"))
                height = max(height, row_number)
            width, cells = max(width, last_column), cells + filled
            texts += sum(self._size_of(index) * times for index, times in Counter(_SHARED_CELL.findall(piece)).items())
            if _CELL_WITH_ITS_OWN_TEXT.search(piece):
                texts += sum(map(len, _LONG_TEXT.findall(piece)))
            of_cells = width * height * _BYTES_OF_A_SLOT + cells * _BYTES_OF_A_CELL
            self._check(of_cells + texts, _cause(width * height, cells, is_mostly_text=texts > of_cells))
        self._of_largest_sheet = max(self._of_largest_sheet, width * height * _BYTES_OF_A_SLOT + texts)

    def _size_of(self, index: bytes) -> int:
        """The length of a shared string. If the index is not known, the longest string is assumed."""
        is_known = index and int(index) < len(self._string_sizes)
        return self._string_sizes[int(index)] if is_known else self._longest_string

    def _check(self, of_this_sheet: int, cause: str) -> None:
        """Raises if the total is over the limit. Two sheets count, since one stays in memory while another is read."""
        if self._of_strings + self._of_largest_sheet + of_this_sheet > self._allowed:
            raise BadFileError(f"would take more than {self._allowed // 2**20} MiB to read, since {cause}")


def _cause(slots: int, cells: int, *, is_mostly_text: bool) -> str:
    """Describes the likely reason why a sheet is too large, with advice."""
    if is_mostly_text:
        return "its cells hold too much text: is a long one copied down a column? If it is right, save it as CSV"
    if slots > 10 * cells:
        return f"a sheet spans {slots:,} cells: is one astray, far down? If not, save it as CSV"
    return "it has too many cells: save it as CSV"


def _pieces(part: IO[bytes], boundary: bytes) -> Iterator[bytes]:
    """Yields an XML file's bytes in pieces that end at `boundary`, so that no row or string is split between two."""
    rest = b""
    while block := part.read(_BLOCK):
        _refuse_entities(text := rest + block)
        piece, found, rest = text.rpartition(boundary)
        if len(rest) > _LONGEST_PIECE:
            raise BadFileError(f"has a row or a text of more than {_LONGEST_PIECE // 2**20} MiB")
        yield piece + found
    yield rest


def _column_number(letters: bytes) -> int:
    """Converts a column's letters to its number: A is 1, and AA is 27."""
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters[:8].upper())))
