"""XLSX workbooks. A sheet is read whole, so its size is checked first."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, islice
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from shopsync.imports.faults import BadFileError, quoted
from shopsync.imports.reading.headers import TOP_ROWS, below, find_header, without_padding
from shopsync.imports.reading.records import Record, Sheet, without_noise

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 30_000_000
# A cell with no content ends in "/>", and takes no room.
_FILLED_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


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
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise BadFileError(f"unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB: save it as CSV")
        for name in archive.namelist():
            width = height = 0
            with archive.open(name) as member:
                while block := member.read(2**20):
                    if b"<!ENTITY" in block:
                        raise BadFileError("declares XML entities, which are never expanded")
                    if "sheet" in name and (cells := _FILLED_CELL.findall(block)):
                        width = max(width, *map(_column_number, {column for column, _ in cells}))
                        height = max(height, int(cells[-1][1][:12]))
            if width * height > MAX_CELLS:
                raise BadFileError(f"has a sheet that spans more than {MAX_CELLS:,} cells: is one astray, far down?")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _find_sheet(workbook: CalamineWorkbook, needed: Sequence[str], sheet_name: str | None) -> Sheet:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == sheet_name if sheet_name else sheet.visible == SheetVisibleEnum.Visible)
    ]
    found, faults = {}, []
    for name in names:
        try:
            found[name] = _read_sheet(workbook, name, needed)
        except BadFileError as fault:
            faults.append(fault)
    if len(found) > 1:
        raise BadFileError(f"has the columns on the sheets {', '.join(map(quoted, found))}: name one in `sheet`")
    if not found:
        raise faults[0] if faults else BadFileError(f"has no sheet {quoted(sheet_name or '')}")
    return found.popitem()[1]


def _read_sheet(workbook: CalamineWorkbook, name: str, needed: Sequence[str]) -> Sheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows: Iterable[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    records = (Record(line, [_text(cell) for cell in cells]) for line, cells in enumerate(rows, 1))
    top = list(islice((record for record in records if any(record.cells)), TOP_ROWS))
    place = find_header([record.cells for record in top], needed)
    header = without_padding(top[place].cells)
    return Sheet(header, below(header, chain(top[place + 1 :], records)))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    if isinstance(cell, bool):
        return str(int(cell))
    if isinstance(cell, float | int):
        return without_noise(cell)
    return cell.isoformat() if isinstance(cell, date) else str(cell)
