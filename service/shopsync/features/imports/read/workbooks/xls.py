"""Reads an XLS workbook, of Excel 2003 or older, with xlrd.

xlrd loads a whole sheet. Each is loaded in turn and copied to a temporary file, so that its memory is free again before
any row is mapped.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from io import SEEK_END, StringIO
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

import xlrd
from more_itertools import chunked
from xlrd.biffh import XL_CONTINUE, XL_WORKBOOK_GLOBALS

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import FileRecord
from shopsync.features.imports.read.signatures import HAS_A_PASSWORD
from shopsync.features.imports.read.workbooks.shared_strings import SharedStrings
from shopsync.features.imports.read.workbooks.tabs import (
    MAX_UNPACKED_BYTES,
    UNPACKS_TO_TOO_MUCH,
    Rows,
    Tab,
    check_tab_count,
    date_text,
    number_text,
    padded_text,
    zeros_in,
)
from shopsync.features.imports.read.workbooks.xls_container import FileBytes, copy_records
from shopsync.features.imports.read.workbooks.xls_strings import strings_in

MAX_BYTES = 256 * 2**20
_EXCEL_97 = 80
# The kinds of cell above this are not xlrd's own.
_PADDED = 100
_ROWS_AT_ONCE = 500
_NOT_WHOLE = "is cut short or damaged: it is not a whole .xls workbook"


@contextmanager
def xls_tabs(file: IO[bytes], encoding: str) -> Iterator[list[Tab]]:
    """`encoding` is for a workbook from before Excel 97 that does not state its own."""
    if file.seek(0, SEEK_END) > MAX_BYTES:
        raise BadFileError(f"is an .xls workbook of more than {MAX_BYTES // 2**20} MiB: save it as .xlsx or CSV")
    with TemporaryFile() as spool, closing(SharedStrings()) as strings:
        try:
            with TemporaryFile() as records:
                copy_records(file, records)
                tabs = _copy_tabs(_open_book(FileBytes(records), strings, encoding), strings, spool)
        except (BadFileError, OSError):
            raise
        except UnicodeError:
            raise BadFileError(f"is an .xls workbook whose text is not {encoding}: name its `encoding`") from None
        except Exception as error:  # xlrd meets damage with errors of any kind
            raise BadFileError(HAS_A_PASSWORD if "encrypted" in str(error) else _NOT_WHOLE) from None
        yield tabs


class _Book(xlrd.Book):  # type: ignore[misc]
    """A workbook whose shared texts go into `strings`. A cell that has one holds its number instead."""

    def __init__(self, strings: SharedStrings) -> None:
        super().__init__()
        self._strings = strings

    def handle_sst(self, data: bytes) -> None:
        continued = iter(lambda: self.get_record_parts_conditional(XL_CONTINUE), (None, 0, b""))
        for text in strings_in(chain([data], (more for _, _, more in continued))):
            self._strings.append(text.replace("\r\n", "\n"))
        self._strings.finish()
        self._sharedstrings = range(len(self._strings))


def _open_book(records: FileBytes, strings: SharedStrings, encoding: str) -> Any:
    """Does what `xlrd.open_workbook` does, but with a `_Book`. Workbooks before Excel 97 have no shared texts."""
    options = {"file_contents": records, "logfile": StringIO(), "on_demand": True, "ragged_rows": True}
    book = _Book(strings)
    book.biff2_8_load(**options)
    book.biff_version = book.getbof(XL_WORKBOOK_GLOBALS)
    if book.biff_version != _EXCEL_97:
        book = xlrd.open_workbook_xls(**options)
        return book if book.codepage else xlrd.open_workbook_xls(**options, encoding_override=encoding)
    book.parse_globals()
    book._sheet_list = [None] * len(book.sheet_names())
    return book


def _copy_tabs(book: Any, strings: SharedStrings, spool: IO[bytes]) -> list[Tab]:
    """Writes each sheet's rows to `spool` in batches. An empty batch ends a sheet."""
    check_tab_count(len(book.sheet_names()))
    converters: dict[int, Callable[[Any], str]] = {
        xlrd.XL_CELL_TEXT: lambda text: strings.text_at(text) if isinstance(text, int) else text,
        xlrd.XL_CELL_NUMBER: number_text,
        xlrd.XL_CELL_DATE: partial(date_text, counts_from_1904=bool(book.datemode)),
        xlrd.XL_CELL_ERROR: lambda code: xlrd.error_text_from_code.get(code, "#VALUE!"),
    }
    # xlrd keeps no cell's format, but takes a number's kind from it. So each width of zeros gets a kind of its own.
    for style in book.xf_list:
        number_format = book.format_map.get(style.format_key)
        if number_format and (digits := zeros_in(number_format.format_str or "")):
            book._xf_index_to_xl_type_map[style.xf_index] = _PADDED + digits
            converters[_PADDED + digits] = partial(padded_text, digits)
    tabs = []
    for index, name in enumerate(book.sheet_names()):
        sheet = book.sheet_by_index(index)
        tabs.append(Tab(name, not sheet.visibility, partial(_rows, spool, spool.tell(), converters)))
        for rows in [*chunked(range(sheet.nrows), _ROWS_AT_ONCE), []]:
            pickle.dump([(row + 1, sheet.row_types(row), sheet.row_values(row)) for row in rows], spool)
        if spool.tell() > MAX_UNPACKED_BYTES:
            raise BadFileError(UNPACKS_TO_TOO_MUCH)
        book.unload_sheet(index)
        vars(sheet).clear()  # it refers to itself, and would stay in memory while the next is loaded
    return tabs


def _rows(spool: IO[bytes], start: int, converters: dict[int, Callable[[Any], str]]) -> Rows:
    """Reads back the rows that were written from `start` on. Only one sheet may be read at a time."""
    spool.seek(start)
    while batch := pickle.load(spool):
        for line, kinds, values in batch:
            cells = [converters.get(kind, str)(value) for kind, value in zip(kinds, values, strict=True)]
            yield FileRecord(line, cells)
