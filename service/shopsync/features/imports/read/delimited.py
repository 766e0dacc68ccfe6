"""Reads CSV, with any of the usual separators."""

import csv
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from statistics import median_high
from typing import TextIO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.headers import (
    REASON_HEADING,
    TOP_ROWS,
    count_headings,
    find_header,
    lettered_header,
    records_below,
    without_padding,
)
from shopsync.features.imports.read.records import FileRecord, Sheet
from shopsync.formulas.cells import MAX_ROW_LENGTH

_SEPARATORS = ";,\t|"

csv.field_size_limit(MAX_ROW_LENGTH)


class _Lines:
    """Feeds lines to the CSV reader, and remembers the lines of the current record.

    After an unmatched quote those lines can be read again, so that only the row with the quote is rejected.
    """

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.again: deque[str] = deque()
        self.taken: list[str] = []
        self.length = 0
        self.have_run_out = False

    def __iter__(self) -> Iterator[str]:
        self.have_run_out = False
        while line := self.again.popleft() if self.again else next(self._lines, ""):
            self.taken.append(line)
            self.length += len(line)
            if self.length > MAX_ROW_LENGTH:
                raise BadFileError(f"has a row of more than {MAX_ROW_LENGTH:,} characters, or a quote that never ends")
            yield line
        self.have_run_out = True


def read_csv(stream: TextIO, needed: Sequence[str], *, has_header: bool = True) -> Sheet:
    """Opens CSV text as a sheet."""
    lines = iter(partial(stream.readline, MAX_ROW_LENGTH + 1), "")
    top = list(islice(_Lines(lines), TOP_ROWS))
    has_header |= any(REASON_HEADING in line for line in top[:1])
    line, separator, header = _header_in(top, needed) if has_header else _made_header(top, needed)

    def records() -> Generator[FileRecord, None, None]:
        found = _records(_Lines(chain(top[line:], lines)), line + 1, separator, sheet)
        yield from records_below(header, _noting_breaks(found, len(header)))

    sheet = Sheet(header, records(), shows_its_end=False)
    return sheet


def _header_in(top: list[str], needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """Returns the header's line, separator and cells. The separator is the one that yields the needed columns."""
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
        candidates += [(reader.line_num, separator, cells) for cells in reader]
    if not needed:
        likeliest = max(_SEPARATORS, key=lambda one: _table_size([cells for _, of, cells in candidates if of == one]))
        candidates = [candidate for candidate in candidates if candidate[1] == likeliest]
    candidates.sort(key=lambda candidate: (candidate[0], -len(candidate[2])))
    line, separator, header = candidates[find_header([cells for _, _, cells in candidates], needed)]
    return line, separator, without_padding(header)


def _made_header(top: list[str], needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """Returns the same for a file that has no header. The separator is the one that gives most rows the most cells."""

    def usual_width(separator: str) -> int:
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        return median_high([len(cells) for cells in rows if cells] or [0])

    separator = max(_SEPARATORS, key=usual_width)
    return 0, separator, lettered_header(usual_width(separator), needed)


def _table_size(rows: list[list[str]]) -> int:
    """Counts the cells of the table that these rows make under their likeliest header, less its first column."""
    if not any(map(count_headings, rows)):
        return 0
    header = rows[find_header(rows, ())]
    return (count_headings(header) - 1) * sum(len(cells) == len(header) for cells in rows)


def _records(lines: _Lines, number: int, separator: str, sheet: Sheet) -> Iterator[FileRecord]:
    """Yields the records from line `number` on. A misplaced quote gives a record a fault; a truncated file raises."""
    width = narrowest = len(sheet.header)
    while True:
        try:
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                if len(lines.taken) > 1 and _swallows_rows(cells, lines.taken, separator, width):
                    raise csv.Error
                if not lines.taken[-1].endswith("\n"):
                    sheet.ends_in_mid_line = True
                    if len(cells) < width and narrowest == width and "".join(cells).strip("\x1a "):
                        raise BadFileError(f"is cut short: line {number} has {len(cells)} of {width} cells and no end")
                    sheet.ends_in_mid_cell = not lines.taken[-1].endswith('"')
                elif 1 < len(cells) < narrowest:
                    narrowest = len(cells)
                yield FileRecord(number, cells)
                number += len(lines.taken)
                lines.taken, lines.length = [], 0
            return
        except csv.Error:
            if lines.have_run_out and not _has_whole_rows(lines.taken[1:], separator, width):
                raise BadFileError(f"is cut short: a quote on line {number} never ends") from None
            first, *rest = lines.taken
            yield FileRecord(number, first.rstrip("\n").split(separator), "a quote in it is not doubled, or never ends")
            number += 1
            lines.again.extendleft(reversed(rest))
            lines.taken, lines.length = [], 0


def _noting_breaks(records: Iterator[FileRecord], width: int) -> Iterator[FileRecord]:
    """Gives a fault to both halves of a row that an unquoted line break has split.

    The halves appear as two short rows, after full ones, whose cells together make one full row.
    """
    held, has_whole_rows = None, False
    for record in records:
        if held and len(record.cells) < width and len(held.cells) + len(record.cells) == width + 1:
            yield from (part._replace(fault="a line break in it is not quoted") for part in (held, record))
            held = None
            continue
        if held:
            yield held
            yield from chain([record], records)  # so this file leaves off empty cells
            return
        if has_whole_rows and 1 < len(record.cells) < width:
            held = record
        else:
            has_whole_rows |= len(record.cells) >= width
            yield record
    yield from filter(None, [held])


def _swallows_rows(cells: list[str], lines: list[str], separator: str, width: int) -> bool:
    """Whether a record of several lines is really several rows, which two misplaced quotes have joined."""
    swallowed = sum(cell.count(separator) for cell in cells if "\n" in cell)
    are_rows = width > 3 and all(line.count(separator) == width - 1 for line in lines)
    return are_rows and swallowed == (len(lines) - 1) * (width - 1)


def _has_whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether these lines are complete rows. If so, the open quote before them is a typo, and the file is whole."""
    rest = "".join(lines)
    if not rest.endswith("\n") or '"' in rest.replace('""', ""):
        return False
    return width > 1 and all(line.count(separator) >= width - 1 or line.isspace() for line in lines)
