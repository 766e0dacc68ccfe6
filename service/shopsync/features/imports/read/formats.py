"""Opens a file with the reader that suits its content, whatever its name."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, NamedTuple, TextIO

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, faults_of
from shopsync.features.imports.map.layout import Columns
from shopsync.features.imports.read.archives import gunzip, unzip, workbook_format
from shopsync.features.imports.read.delimited import read_csv
from shopsync.features.imports.read.headers import NoTableError
from shopsync.features.imports.read.items import ItemColumns
from shopsync.features.imports.read.json_items import read_json
from shopsync.features.imports.read.json_outline import find_json_item
from shopsync.features.imports.read.records import Format, Sheet
from shopsync.features.imports.read.replies import read_reply
from shopsync.features.imports.read.signatures import Kind, kind_of_file
from shopsync.features.imports.read.text import declared_encodings, encoding_of, open_text
from shopsync.settings.imports import Import

MAX_ARCHIVES = 2
WORKBOOKS = ("xlsx", "xls", "ods")
ITEM_FORMATS = ("xml", "json")
_ADVICE_ON_EXPORTS = (
    "With no `match` it must have a known layout: Shopify's or Magento's product CSV, a Google Merchant feed, YML, or"
    " WooCommerce's export. If that is in a language that is not known, add its `headings`, or choose English under"
    " Users, Profile, Language, and export it again"
)


class OpenFile(NamedTuple):
    """An import's file, taken out of any archive."""

    file: IO[bytes]
    format: Format
    # Its name in the zip that it came in, if any.
    member: str | None


@contextmanager
def open_sheet(
    file: IO[bytes], settings: Import, layout: Columns, aligned: Sequence[Sequence[str]] = ()
) -> Iterator[Sheet]:
    """Opens an import's file as a sheet, whatever its format. The file stays open afterwards.

    `aligned` has groups of the layout's columns that XML or JSON should give as lists of one length.
    """
    if query := settings.query:
        file.seek(0)
        columns = ItemColumns(layout.columns, settings.nested, aligned)
        yield read_reply(file, query.rows, query.count, columns, layout.expected)
        return
    with opened(file, settings) as unpacked:
        try:
            with sheet_of(unpacked, settings, layout, aligned) as sheet:
                yield sheet
        except NoTableError as error:
            if not error.lacking or settings.match or settings.terms:
                raise
            raise BadFileError(f"{error}. {_ADVICE_ON_EXPORTS}") from None


def side_list(file: IO[bytes], settings: Import, name: str, paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yields the cells of another list in an import's XML or JSON, such as its categories. `name` is like `item`."""
    with opened(file, settings) as unpacked:
        if unpacked.format not in ITEM_FORMATS:
            return
        with text_of(unpacked, settings) as (stream, _):
            if unpacked.format == "json":
                sheet = read_json(stream, name, ItemColumns(paths), ())
            else:
                from shopsync.features.imports.read.xml_sheet import read_xml  # slow to import

                sheet = read_xml(stream, name, ItemColumns(paths), (), settings.item or find_item(stream, "xml", ()))
            yield from (record.cells for record in sheet.records if not record.fault)


@contextmanager
def opened(file: IO[bytes], settings: Import) -> Iterator[OpenFile]:
    """Unpacks a file if it is packed, and tells its format. A fault in a zip's member names that member."""
    member = None
    with ExitStack() as stack:
        for _ in range(MAX_ARCHIVES + 1):
            kind: Kind | Format = kind_of_file(file)
            if kind == "zip":
                kind = workbook_format(file) or kind
            if kind != "zip" and kind != "gzip":
                yield OpenFile(file, kind, member)
                return
            unpacked = stack.enter_context(TemporaryFile())
            if kind == "gzip":
                gunzip(file, unpacked, settings.max_bytes)
            else:
                name = unzip(file, None if member else settings.member, unpacked, settings.max_bytes)
                stack.enter_context(faults_of(f"holds {quoted(name)}, which"))
                member = member or name
            file = unpacked
        raise BadFileError(f"is packed more than {MAX_ARCHIVES} times over")


@contextmanager
def sheet_of(
    unpacked: OpenFile, settings: Import, layout: Columns, aligned: Sequence[Sequence[str]] = ()
) -> Iterator[Sheet]:
    """Opens an unpacked file with the reader of its format."""
    if settings.item and unpacked.format not in ITEM_FORMATS:
        raise BadFileError("is not XML or JSON, which `item` is for")
    if unpacked.format in WORKBOOKS:
        from shopsync.features.imports.read.workbooks.reading import read_workbook  # slow to import

        with read_workbook(unpacked.file, unpacked.format, layout, settings) as sheet:
            sheet.format = unpacked.format
            yield sheet
        return
    with text_of(unpacked, settings) as (stream, encoding):
        if unpacked.format == "csv":
            sheet = read_csv(stream, layout.needed, has_header=settings.has_header)
        else:
            item = settings.item or find_item(stream, unpacked.format, layout.needed)
            columns = ItemColumns(layout.columns, settings.nested, aligned)
            sheet = _read_items(stream, unpacked.format, item, columns, layout.expected)
        sheet.format, sheet.encoding = unpacked.format, encoding if settings.encoding else None
        yield sheet


@contextmanager
def text_of(unpacked: OpenFile, settings: Import) -> Iterator[tuple[TextIO, str]]:
    """Opens a file as text, and gives its encoding. An XML declaration counts only if the import names none."""
    encoding = encoding_of(unpacked.file, settings.encoding or declared_encodings(unpacked.file))
    unpacked.file.seek(0)
    with open_text(unpacked.file, encoding) as stream:
        yield stream, encoding


def find_item(stream: TextIO, format: Format, needed: Sequence[str]) -> str:
    """Finds the element or list that holds the rows of an XML or JSON file, and rewinds the text."""
    if format == "json":
        item = find_json_item(stream, needed)
    else:
        from shopsync.features.imports.read.xml_outline import find_xml_item  # slow to import

        item = find_xml_item(stream, needed)
    stream.seek(0)
    return item


def _read_items(stream: TextIO, format: Format, item: str, columns: ItemColumns, expected: Sequence[str]) -> Sheet:
    if format == "json":
        return read_json(stream, item, columns, expected)
    from shopsync.features.imports.read.xml_sheet import read_xml  # slow to import

    return read_xml(stream, item, columns, expected)
