"""Writes the rows that an import rejected as a file of their own, for a person to mend and upload."""

import csv
import re
from collections.abc import Mapping
from typing import IO, TextIO

from shopsync.core.errors import UsageError
from shopsync.features.imports.map.known import import_for, layout_of
from shopsync.features.imports.read.delimited import read_csv
from shopsync.features.imports.read.formats import opened, text_of
from shopsync.features.imports.report import as_text
from shopsync.settings.imports import Import

_REASON = "Why it was rejected"
_SIGNED_NUMBER = re.compile(r"[+-][0-9., ]*")


def write_rejected_rows(file: IO[bytes], settings: Import, reasons: Mapping[int, str], into: TextIO) -> None:
    """Copies the rows of a CSV file that have a reason, by line, and adds that as a last cell. It blocks.

    All rows are copied if a part of the file would mean something else: if the import archives what a file lacks, or
    builds products from several rows.
    """
    settings = import_for(file, settings)
    keeps_all = "missing" in settings.archive or bool(settings.variants)
    with opened(file, settings) as unpacked:
        if unpacked.format != "csv":
            raise UsageError("only a CSV file's rows can be downloaded: mend this file by the lines in the report")
        with text_of(unpacked, settings) as (stream, _):
            needed = layout_of(settings).needed if settings.match else ()
            sheet = read_csv(stream, needed, has_header=settings.has_header)
            # A file that was downloaded here has the column already.
            header = sheet.header[:-1] if sheet.header[-1:] == [_REASON] else sheet.header
            into.write("\ufeff")  # The byte order mark says that the file is UTF-8.
            writer = csv.writer(into, quoting=csv.QUOTE_ALL)
            if settings.has_header:
                writer.writerow([*map(_as_cell, header), _REASON])
            for line, cells, _ in sheet.records:
                if keeps_all or line in reasons:
                    own = [*cells[: len(header)], *[""] * (len(header) - len(cells))]
                    writer.writerow(map(_as_cell, [*own, reasons.get(line, ""), *cells[len(sheet.header) :]]))


def _as_cell(text: str) -> str:
    return text if _SIGNED_NUMBER.fullmatch(text) else as_text(text)
