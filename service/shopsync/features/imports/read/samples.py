"""Lists the columns of a file in any format, with its first rows, before there is a mapping for it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, NamedTuple, TextIO

from more_itertools import unique_everseen

from shopsync.features.imports.read.formats import ITEM_FORMATS, find_item, opened, sheet_of, text_of
from shopsync.features.imports.read.item_choice import SAMPLED_ITEMS
from shopsync.features.imports.read.json_columns import json_paths_in
from shopsync.features.imports.read.json_items import json_items
from shopsync.features.imports.read.records import MAX_COLUMNS, FileRecord, Format, checked_records
from shopsync.formulas.cells import MAX_ROW_LENGTH
from shopsync.settings.imports import Import


class FileSample(NamedTuple):
    """What a file holds, and the values for the settings that say how it is read."""

    format: Format
    # A table's headings, or the paths that the first items of XML or JSON have.
    columns: list[str]
    rows: list[list[str]]
    item: str | None
    # The sheets of a workbook that the rows come from.
    sheets: list[str]
    member: str | None
    encoding: str | None


@dataclass
class WantedColumns:
    """The columns to read, where no layout names them. By default a file need have none."""

    columns: list[str] = field(default_factory=list)
    needed: list[str] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)


def sample_file(file: IO[bytes], settings: Import, rows: int = 20) -> FileSample:
    """Reads a file's columns and first rows. Only the settings for reading count, such as `item` and `encoding`.

    It blocks, and raises BadFileError for a file that can't be read. A fault further into the file does not show.
    """
    wanted = WantedColumns()
    with opened(file, settings) as unpacked:
        if unpacked.format in ITEM_FORMATS:
            with text_of(unpacked, settings) as (stream, _):
                item = settings.item or find_item(stream, unpacked.format, ())
                wanted.columns = list(islice(unique_everseen(_paths(stream, unpacked.format, item)), MAX_COLUMNS))
            settings = settings.model_copy(update={"item": item})
        with sheet_of(unpacked, settings, wanted) as sheet, closing(sheet.records):
            cells = list(islice(_whole_rows(checked_records(sheet), len(sheet.header)), rows))
    sheets = list(sheet.tabs.values())
    return FileSample(sheet.format, sheet.header, cells, sheet.item, sheets, unpacked.member, sheet.encoding)


def _paths(stream: TextIO, format: Format, item: str) -> Iterator[str]:
    if format == "json":
        items = islice(json_items(stream, item), SAMPLED_ITEMS)
        return chain.from_iterable(json_paths_in(one) for _, one in items)
    from shopsync.features.imports.read.xml_columns import xml_paths_in
    from shopsync.features.imports.read.xml_items import xml_items  # slow to import

    return xml_paths_in(islice(xml_items(stream, item), SAMPLED_ITEMS))


def _whole_rows(records: Iterable[FileRecord], width: int) -> Iterator[list[str]]:
    """Yields the cells of the records that have no fault, until they come to as much text as one row may have."""
    length = 0
    for record in records:
        if not record.fault:
            yield list(record.cells[:width])
        length += sum(map(len, record.cells))
        if length > MAX_ROW_LENGTH:
            return
