"""Reads an XLS workbook, of Excel 2003 or older. xlrd loads all its texts and a whole sheet, so its size is limited."""

import mmap
import pickle
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import SEEK_END, StringIO
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

import xlrd
from more_itertools import chunked
from xlrd.compdoc import SIGNATURE, CompDoc

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import FileRecord
from shopsync.features.imports.read.signatures import HAS_A_PASSWORD
from shopsync.features.imports.read.workbooks.tabs import (
    MAX_UNPACKED_BYTES,
    UNPACKS_TO_TOO_MUCH,
    Rows,
    Tab,
    check_tab_count,
    date_text,
    number_text,
)

MAX_BYTES = 128 * 2**20
_ROWS_AT_ONCE = 500
_NOT_WHOLE = "is cut short or damaged: it is not a whole .xls workbook"
# Other files come in the same container as a workbook. These are the names of their contents.
_OTHER_DOCUMENTS = {
    "EncryptedPackage": HAS_A_PASSWORD,
    "WordDocument": "is a Word document",
    "PowerPoint Document": "is a PowerPoint presentation",
    "__properties_version1.0": "is an Outlook message: save its attachment",
}


@contextmanager
def xls_tabs(file: IO[bytes]) -> Iterator[list[Tab]]:
    """Copies each sheet's rows to a temporary file, so that xlrd's memory is free again before they are mapped."""
    if file.seek(0, SEEK_END) > MAX_BYTES:
        raise BadFileError(f"is an .xls workbook of more than {MAX_BYTES // 2**20} MiB: save it as .xlsx or CSV")
    with TemporaryFile() as spool:
        try:
            with _mapped(file) as content:
                tabs = _copy_tabs(content, spool)
        except (BadFileError, OSError):
            raise
        except Exception as error:  # xlrd meets damage with errors of any kind
            raise BadFileError(HAS_A_PASSWORD if "encrypted" in str(error) else _NOT_WHOLE) from None
        yield tabs


@contextmanager
def _mapped(file: IO[bytes]) -> Iterator[mmap.mmap]:
    """Maps a copy of a file into memory, since the file itself may not be on a disk."""
    with TemporaryFile() as copy:
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.flush()
        with mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield content


def _copy_tabs(content: mmap.mmap, spool: IO[bytes]) -> list[Tab]:
    if content[: len(SIGNATURE)] == SIGNATURE:
        _refuse_other_documents(content)
    tabs = []
    with xlrd.open_workbook(file_contents=content, logfile=StringIO(), on_demand=True, ragged_rows=True) as book:
        check_tab_count(book.nsheets)
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            tabs.append(Tab(sheet.name, not sheet.visibility, partial(_rows, spool, spool.tell(), book.datemode)))
            _copy_rows(sheet, spool)
            book.unload_sheet(index)
            del sheet
    return tabs


def _refuse_other_documents(content: mmap.mmap) -> None:
    container = CompDoc(content, logfile=StringIO())
    for index in container.dirlist[0].children:
        if fault := _OTHER_DOCUMENTS.get(container.dirlist[index].name):
            raise BadFileError(fault)


def _copy_rows(sheet: Any, spool: IO[bytes]) -> None:
    """Writes a sheet's rows in batches, and then an empty one. A text that cells share is written once in a batch."""
    rows = ((index + 1, sheet.row_types(index), sheet.row_values(index)) for index in range(sheet.nrows))
    for batch in chain(chunked(rows, _ROWS_AT_ONCE), [[]]):
        pickle.dump(batch, spool)
        if spool.tell() > MAX_UNPACKED_BYTES:
            raise BadFileError(UNPACKS_TO_TOO_MUCH)


def _rows(spool: IO[bytes], start: int, date_mode: int) -> Rows:
    """Reads back the rows that were written from `start` on. Only one sheet may be read at a time."""
    converters: dict[int, Callable[[Any], str]] = {
        xlrd.XL_CELL_TEXT: lambda text: text.replace("\r\n", "\n"),
        xlrd.XL_CELL_NUMBER: number_text,
        xlrd.XL_CELL_DATE: partial(date_text, counts_from_1904=bool(date_mode)),
        xlrd.XL_CELL_ERROR: lambda code: xlrd.error_text_from_code.get(code, "#VALUE!"),
    }
    spool.seek(start)
    while batch := pickle.load(spool):
        for line, kinds, values in batch:
            yield FileRecord(
                line, [converters.get(kind, str)(value) for kind, value in zip(kinds, values, strict=True)]
            )
