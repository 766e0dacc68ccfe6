"""Chooses the rows and the format of a download of rejected rows.

A table of any format is written as CSV. XML and JSON keep their format, and all that stands around their items.
"""

import csv
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import IO, TextIO

from shopsync.features.imports.apply.tree import TreeLayout
from shopsync.features.imports.map.known import import_for, layout_of
from shopsync.features.imports.map.layout import Columns
from shopsync.features.imports.read.formats import ITEM_FORMATS, find_item, opened, sheet_of, text_of
from shopsync.features.imports.read.headers import REASON_HEADING
from shopsync.features.imports.read.json_items import json_items
from shopsync.features.imports.read.json_paths import JsonSyntax
from shopsync.features.imports.read.records import Sheet
from shopsync.features.imports.read.replies import decoded_rows, parse_reply
from shopsync.features.imports.read.samples import WantedColumns
from shopsync.features.imports.read.xml_items import xml_items
from shopsync.features.imports.read.xml_paths import XmlSyntax, looks_outside
from shopsync.features.imports.rejected.documents import write_json, write_reply, write_xml
from shopsync.features.imports.rejected.reasons import Rejections
from shopsync.runs.run import Remark
from shopsync.settings.imports import Import
from shopsync.sheets.cells import with_guard


def write_rejected_rows(file: IO[bytes], settings: Import, remarks: Iterable[Remark], into: TextIO) -> str:
    """Copies the rows of a file that these remarks reject, each with its reason. Returns the format. It blocks.

    All rows are copied if a part of the file would mean something else: if the import acts on what a file lacks, or
    builds products from several rows.
    """
    into.write("\ufeff")  # The byte order mark says that the file is UTF-8, whatever encoding the import names.
    settings = import_for(file, settings)
    keeps_all = settings.lists_everything or bool(settings.variants or settings.warehouses)
    layout = _columns_of(settings)
    rejections = Rejections(remarks, settings, layout)
    if query := settings.query:
        file.seek(0)
        rows = parse_reply(file.read(), query.rows, query.count).rows
        reasons = rejections.by_item(decoded_rows(rows), JsonSyntax())
        write_reply(rows, query.rows, reasons, into, keeps_all=keeps_all)
        return "json"
    with opened(file, settings) as unpacked:
        if unpacked.format not in ITEM_FORMATS:
            with sheet_of(unpacked, settings, layout) as sheet, closing(sheet.records):
                _write_table(sheet, rejections, into, keeps_all=keeps_all)
            return "csv"
        with text_of(unpacked, settings) as (stream, _):
            item = settings.item or find_item(stream, unpacked.format, layout.needed)
            if unpacked.format == "json":
                reasons, write = rejections.by_item(json_items(stream, item), JsonSyntax()), write_json
            else:
                elements = xml_items(stream, item, keeps_context=any(map(looks_outside, layout.columns)))
                reasons, write = rejections.by_item(((one.sourceline, one) for one in elements), XmlSyntax()), write_xml
            stream.seek(0)
            write(stream, item, reasons, into, keeps_all=keeps_all)
        return unpacked.format


def _columns_of(settings: Import) -> Columns:
    if settings.terms:
        return TreeLayout(settings, settings.terms)
    return layout_of(settings) if settings.match else WantedColumns()


def _write_table(sheet: Sheet, rejections: Rejections, into: TextIO, *, keeps_all: bool) -> None:
    # A file that was downloaded here has the column of reasons already.
    own = [position for position, heading in enumerate(sheet.header) if heading != REASON_HEADING]
    writer = csv.writer(into, quoting=csv.QUOTE_ALL)

    def write(cells: Sequence[str], reason: str) -> None:
        beyond = cells[len(sheet.header) :]
        writer.writerow(map(with_guard, [*(cells[position] for position in own), reason, *beyond]))

    write(sheet.header, REASON_HEADING)
    for line, cells, _ in sheet.records:
        if (reason := rejections.of_line(line, sheet.tabs)) or keeps_all:
            write(cells, reason)
