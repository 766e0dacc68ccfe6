"""Opens a file with the reader that suits its content, whatever its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.layout import Columns
from shopsync.features.imports.read.delimited import read_csv
from shopsync.features.imports.read.headers import NoColumnError
from shopsync.features.imports.read.records import Sheet
from shopsync.features.imports.read.replies import read_reply
from shopsync.features.imports.read.text import encoding_of, open_text
from shopsync.settings.imports import Import

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "is an .xls workbook, or one with a password: save it as .xlsx or CSV",
    b"\x1f\x8b": "is compressed with gzip: unpack it",
    b"%PDF": "is a PDF",
}
_ADVICE_ON_EXPORTS = (
    "With no `match` it must be WooCommerce's export with English headings:"
    " choose English under Users, Profile, Language, and export it again"
)


@contextmanager
def open_sheet(file: IO[bytes], settings: Import, layout: Columns) -> Iterator[Sheet]:
    """Opens an import's file as a sheet, whether it is CSV, XLSX, XML or an ERP's JSON."""
    try:
        with _opened(file, settings, layout) as sheet:
            yield sheet
    except NoColumnError as error:
        if settings.match or settings.terms:
            raise
        raise BadFileError(f"{error}. {_ADVICE_ON_EXPORTS}") from None


@contextmanager
def _opened(file: IO[bytes], settings: Import, layout: Columns) -> Iterator[Sheet]:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    for signature, fault in _FOREIGN.items():
        if start.startswith(signature):
            raise BadFileError(fault)
    if settings.query:
        yield read_reply(file, settings.query.rows, settings.query.count, layout.columns, layout.expected)
        return
    if start.startswith(b"PK\x03\x04") and not settings.item:
        from shopsync.features.imports.read.workbook import read_workbook  # slow to import

        yield read_workbook(file, layout.needed, settings.sheet)
        return
    encoding = encoding_of(file, settings.encoding)
    with open_text(file, encoding) as stream:
        if settings.item:
            from shopsync.features.imports.read.markup import read_xml  # slow to import

            sheet = read_xml(stream, settings.item, layout.columns, layout.expected)
        elif start.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith((b"<?xml", b"<!doc", b"<html")):
            raise BadFileError("is XML or a web page, where a table was expected: for XML, set `item`")
        else:
            sheet = read_csv(stream, layout.needed)
        sheet.encoding = encoding if settings.encoding else None
        yield sheet
