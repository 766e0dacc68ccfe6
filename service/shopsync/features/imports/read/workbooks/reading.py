"""Reads one or several tabs of a workbook as one sheet."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from io import SEEK_END
from itertools import islice
from typing import IO, NamedTuple

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, listed
from shopsync.features.imports.map.layout import Columns
from shopsync.features.imports.read.headers import (
    REASON_HEADING,
    TOP_ROWS,
    NoTableError,
    count_headings,
    find_header,
    lettered_header,
    records_below,
    without_padding,
)
from shopsync.features.imports.read.records import (
    LINES_OF_A_SHEET,
    MAX_COLUMNS,
    SHEET_COLUMN,
    FileRecord,
    Format,
    Sheet,
    folded,
)
from shopsync.features.imports.read.workbooks.ods import ods_tabs
from shopsync.features.imports.read.workbooks.tabs import Rows, Tab
from shopsync.features.imports.read.workbooks.xls import xls_tabs
from shopsync.features.imports.read.workbooks.xlsx import xlsx_tabs
from shopsync.formulas.cells import MAX_ROW_LENGTH
from shopsync.settings.imports import Import

# As the import's `sheet`, this stands for every visible one that has the columns.
EVERY_SHEET = "*"
# Cells can share a text, so a small file can hold a vast table. One may have this many characters and cells for each
# byte of its file, within these bounds. Real data has about 5.
_GROWTH = 40
_LEAST_ALLOWED, _MOST_ALLOWED = 96 * 2**20, 2**30


class _Table(NamedTuple):
    """A tab that has the needed columns."""

    tab: Tab
    # Its place in the workbook, from 1.
    number: int
    header: list[str]
    header_line: int
    has_rows: bool


# This takes a tab and its place in the workbook, and raises NoTableError if the tab lacks the needed columns.
_TableFinder = Callable[[Tab, int], _Table]


@contextmanager
def read_workbook(file: IO[bytes], format: Format, layout: Columns, settings: Import) -> Iterator[Sheet]:
    """Opens the sheets that the import names, or else the only visible one that has the needed columns."""
    allowed = min(max(file.seek(0, SEEK_END) * _GROWTH, _LEAST_ALLOWED), _MOST_ALLOWED)
    needed = [column for column in layout.needed if folded(column) != SHEET_COLUMN]
    names, table_on = settings.sheet, partial(_table_on, needed=needed, has_header=settings.has_header)
    with _open_tabs(file, format, settings) as tabs:
        tabs = _Allowance(allowed).limit(tabs)
        if names and EVERY_SHEET not in names:
            tables = _named_tables(tabs, names, table_on)
        else:
            tables = _visible_tables(tabs, table_on)
        if not (needed or names):
            tables = _likeliest(tables)
        elif len(tables) > 1 and not names:
            raise BadFileError(
                f"has the columns on the sheets {_listed([table.tab for table in tables])}:"
                f' name one in `sheet`, or several, or "{EVERY_SHEET}" for all'
            )
        sheet = _joined(tables, names_sheet=len(tables) > 1 or SHEET_COLUMN in map(folded, layout.columns))
        with closing(sheet.records):
            yield sheet


def _open_tabs(file: IO[bytes], format: Format, settings: Import) -> AbstractContextManager[list[Tab]]:
    if format == "xls":
        return xls_tabs(file, settings.encoding[0] if len(settings.encoding) == 1 else "utf-8")
    return xlsx_tabs(file) if format == "xlsx" else ods_tabs(file)


class _Allowance:
    """Counts the characters and cells that are read from a workbook, and refuses it past a limit."""

    def __init__(self, allowed: int) -> None:
        self._allowed = self._left = allowed

    def limit(self, tabs: list[Tab]) -> list[Tab]:
        return [tab._replace(rows=partial(self._counted, tab)) for tab in tabs]

    def _counted(self, tab: Tab) -> Rows:
        with closing(tab.rows()) as rows:
            for record in rows:
                length = sum(map(len, record.cells))
                if length > MAX_ROW_LENGTH:
                    raise BadFileError(f"has a row of more than {MAX_ROW_LENGTH:,} characters: row {record.line}")
                self._left -= length + len(record.cells)
                if self._left < 0:
                    raise BadFileError(
                        f"holds too much text for its size, over {self._allowed:,} characters and cells:"
                        " is a long one copied down a column? If it is right, save it as CSV"
                    )
                if length:
                    yield record


def _table_on(tab: Tab, number: int, *, needed: Sequence[str], has_header: bool) -> _Table:
    with closing(tab.rows()) as rows:
        top = list(islice(rows, TOP_ROWS))
    if not (has_header or any(REASON_HEADING in record.cells for record in top[:1])):
        width = max((len(record.cells) for record in top), default=0)
        return _Table(tab, number, lettered_header(width, needed), 0, has_rows=True)
    position = find_header([record.cells for record in top], needed)
    return _Table(tab, number, without_padding(top[position].cells), top[position].line, position + 1 < len(top))


def _named_tables(tabs: list[Tab], names: list[str], table_on: _TableFinder) -> list[_Table]:
    """Returns the tables on the named tabs, each of which must exist and have the needed columns."""
    # A name that is spelled exactly wins.
    numbers = {folded(tab.name): number for number, tab in enumerate(tabs, 1)}
    numbers |= {tab.name: number for number, tab in enumerate(tabs, 1)}
    tables = {}
    for name in names:
        if not (number := numbers.get(name) or numbers.get(folded(name))):
            raise BadFileError(f"has no sheet {quoted(name)}; it has {_listed(tabs)}")
        try:
            tables[number] = table_on(tabs[number - 1], number)
        except NoTableError as error:
            raise BadFileError(f"has a sheet {quoted(name)} that {error}") from None
    return list(tables.values())


def _visible_tables(tabs: list[Tab], table_on: _TableFinder) -> list[_Table]:
    """Returns the tables on the visible tabs that have the needed columns. If none has, it says what one lacks."""
    tables, faults = [], []
    for number, tab in enumerate(tabs, 1):
        if tab.is_visible:
            try:
                tables.append(table_on(tab, number))
            except NoTableError as fault:
                faults.append(fault.with_traceback(None))  # which would keep the tab's first rows in memory
    if not tables:
        raise min(faults, key=lambda fault: fault.lacking or math.inf, default=BadFileError("has no visible sheet"))
    return tables


def _likeliest(tables: list[_Table]) -> list[_Table]:
    """Where no column is known yet, returns the widest table, and any others that have most of its headings."""
    widest = max(tables, key=lambda table: (table.has_rows, count_headings(table.header)))
    headings = set(map(folded, widest.header))
    return [table for table in tables if 3 * len(headings.intersection(map(folded, table.header))) > 2 * len(headings)]


def _joined(tables: list[_Table], *, names_sheet: bool) -> Sheet:
    """Makes one sheet of tables whose columns may differ, or stand in another order."""
    headings: dict[tuple[str, int], str] = {}
    for table in tables:
        for key, heading in zip(_column_keys(table.header), table.header, strict=True):
            headings.setdefault(key, heading)
    if len(headings) > MAX_COLUMNS:
        raise BadFileError(f"has more than {MAX_COLUMNS} columns")

    def records() -> Rows:
        for table in tables:
            own = {key: position for position, key in enumerate(_column_keys(table.header))}
            positions = [own.get(key) for key in headings]
            first_line = table.number * LINES_OF_A_SHEET if len(tables) > 1 else 0
            for line, cells, fault in _records_of(table):
                ordered = ["" if position is None else cells[position] for position in positions]
                yield FileRecord(first_line + line, [*ordered, table.tab.name], fault)

    tabs = {table.number: table.tab.name for table in tables}
    if not names_sheet:
        return Sheet(tables[0].header, _records_of(tables[0]), tabs=tabs)
    return Sheet([*headings.values(), SHEET_COLUMN], records(), tabs=tabs)


def _records_of(table: _Table) -> Rows:
    with closing(table.tab.rows()) as rows:
        yield from records_below(table.header, (record for record in rows if record.line > table.header_line))


def _column_keys(header: list[str]) -> Iterator[tuple[str, int]]:
    """Yields each heading in the form that is compared, with the number of times that it has stood so far."""
    seen = Counter[str]()
    for heading in map(folded, header):
        seen[heading] += 1
        yield heading, seen[heading]


def _listed(tabs: list[Tab]) -> str:
    return listed([tab.name for tab in tabs])
