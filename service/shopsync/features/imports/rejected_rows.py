"""Writes the rows that an import rejected as a file of their own, for a person to mend and upload."""

import csv
import re
from collections.abc import Mapping
from typing import IO, TextIO

from shopsync.core.errors import UsageError
from shopsync.features.imports.map.known import import_for, layout_of
from shopsync.features.imports.read.delimited import REASON_HEADING, read_csv
from shopsync.features.imports.read.formats import opened, text_of
from shopsync.settings.imports import Import
from shopsync.sheets.cells import with_formula_guard

_SIGNED_NUMBER = re.compile(r"[+-][0-9., ]*")


def write_rejected_rows(file: IO[bytes], settings: Import, reasons: Mapping[int, str], into: TextIO) -> None:
    """Copies the rows of a CSV file that have a reason, by line, and adds that as a last cell. It blocks.

    All rows are copied if a part of the file would mean something else: if the import acts on what a file lacks, or
    builds products from several rows.
    """
    settings = import_for(file, settings)
    keeps_all = settings.lists_everything or bool(settings.variants or settings.warehouses)
    with opened(file, settings) as unpacked:
        if unpacked.format != "csv" or not settings.has_header:
            raise UsageError("only a CSV file's rows under a header can be downloaded: mend this file by the report")
        with text_of(unpacked, settings) as (stream, _):
            needed = layout_of(settings).needed if settings.match else ()
            sheet = read_csv(stream, needed)
            # A file that was downloaded here has the column already.
            header = sheet.header[:-1] if sheet.header[-1:] == [REASON_HEADING] else sheet.header
            into.write("\ufeff")  # The byte order mark says that the file is UTF-8.
            writer = csv.writer(into, quoting=csv.QUOTE_ALL)
            writer.writerow([*map(_as_cell, header), REASON_HEADING])
            for line, cells, _ in sheet.records:
                if keeps_all or line in reasons:
                    own = [*cells[: len(header)], *[""] * (len(header) - len(cells))]
                    writer.writerow(map(_as_cell, [*own, reasons.get(line, ""), *cells[len(sheet.header) :]]))


def _as_cell(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run. The CSV reader takes it off again."""
    return text if _SIGNED_NUMBER.fullmatch(text) else with_formula_guard(text)
