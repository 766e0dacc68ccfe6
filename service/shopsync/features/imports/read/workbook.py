"""Reads XLSX workbooks. A sheet is read whole, so its size is checked first."""

import zipfile
import zlib
from collections.abc import Iterable, Sequence
from datetime import date
from io import SEEK_END
from itertools import chain, islice
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.headers import TOP_ROWS, find_header, records_below, without_padding
from shopsync.features.imports.read.records import FileRecord, Sheet
from shopsync.features.imports.read.workbook_size import check_size
from shopsync.formulas.cells import without_noise


def read_workbook(file: IO[bytes], needed: Sequence[str], sheet_name: str | None) -> Sheet:
    try:
        _check_size(file)
        file.seek(0)
        return _find_sheet(CalamineWorkbook.from_filelike(file), needed, sheet_name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError):
        raise BadFileError("is not a whole .xlsx workbook") from None


def _check_size(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadFileError("is a zip file, but no .xlsx workbook: unpack it, or save it as .xlsx or CSV")
        check_size(archive, file.seek(0, SEEK_END))


def _find_sheet(workbook: CalamineWorkbook, needed: Sequence[str], sheet_name: str | None) -> Sheet:
    """Reads the named sheet, or else the only visible one that has the needed columns."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == sheet_name if sheet_name else sheet.visible == SheetVisibleEnum.Visible)
    ]
    found: dict[str, Sheet] = {}
    faults = []
    for name in names:
        try:
            found[name] = _read_sheet(workbook, name, needed)
        except BadFileError as fault:
            faults.append(fault.with_traceback(None))  # which would keep the sheet in memory
        if len(found) > 1:
            raise BadFileError(f"has the columns on the sheets {', '.join(map(quoted, found))}: name one in `sheet`")
    if not found:
        raise faults[0] if faults else BadFileError(f"has no sheet {quoted(sheet_name or '')}")
    return found.popitem()[1]


def _read_sheet(workbook: CalamineWorkbook, name: str, needed: Sequence[str]) -> Sheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows: Iterable[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    records = (FileRecord(line, [_text(cell) for cell in cells]) for line, cells in enumerate(rows, 1))
    top = list(islice((record for record in records if any(record.cells)), TOP_ROWS))
    position = find_header([record.cells for record in top], needed)
    header = without_padding(top[position].cells)
    return Sheet(header, records_below(header, chain(top[position + 1 :], records)))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if isinstance(cell, bool):
        return str(int(cell))
    if isinstance(cell, float | int):
        return without_noise(cell)
    return cell.isoformat() if isinstance(cell, date) else str(cell)
