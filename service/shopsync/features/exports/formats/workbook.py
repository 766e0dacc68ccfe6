"""The format `xlsx`.

The libraries for it want a whole sheet's cells at each write, and take several times as long. Here a row is finished
XML that needs neither its number nor a table of shared strings, so only the rows that change are made again.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from functools import partial
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from shopsync.core.errors import UsageError
from shopsync.features.exports.format import Totals
from shopsync.features.exports.formats.columns import Column
from shopsync.features.exports.formats.table import Speller, TableFormat, is_plain_number
from shopsync.sheets.cells import LONGEST_CELL, CellType, is_converted

_MOST_ROWS = 1_048_576
_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
# Excel reads `_x0041_` as the letter A, unless the underscore is itself written in that way.
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_CODES = ("sku", "gtin", "parent")
_WIDTHS = {CellType.NUMBER: 10, CellType.SWITCH: 10, CellType.DATE: 16, CellType.SET: 28, CellType.ATTRIBUTES: 28}
_USUAL_WIDTH, _NAME_WIDTH = 18, 40

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"


class _Style(IntEnum):
    """A position among the `cellXfs` of `_STYLES`."""

    PLAIN = 0
    CODE = 1
    # It stays text even when someone edits it.
    QUOTED = 2
    HEADING = 3
    DAY = 4
    MOMENT = 5
    CENTS = 6
    STAMP = 7


_STYLES = f"""<styleSheet {_MAIN}>
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm"/></numFmts>
<fonts count="3"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font>
<font><sz val="11"/><color rgb="FF999999"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="8"><xf numFmtId="0" fontId="0" xfId="0"/>
<xf numFmtId="49" fontId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="0" fontId="0" xfId="0" quotePrefix="1"/>
<xf numFmtId="0" fontId="1" xfId="0" applyFont="1"/>
<xf numFmtId="164" fontId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="165" fontId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="2" fontId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="0" fontId="2" xfId="0" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""
_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_TYPES}-officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPES}-officedocument.spreadsheetml.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_TYPES}-officedocument.spreadsheetml.styles+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATIONS}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
<Relationship Id="rId1" Type="{_RELATIONS}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_RELATIONS}/styles" Target="styles.xml"/></Relationships>""",
    "xl/styles.xml": _STYLES,
}
_WORKBOOK = f"""<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>
<sheets><sheet name="Products" sheetId="1" r:id="rId1"/></sheets><definedNames>
<definedName name="_xlnm._FilterDatabase" localSheetId="0" hidden="1">Products!$A$1:${{column}}${{row}}</definedName>
</definedNames></workbook>"""
_FROZEN_HEADER = """<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<sheetFormatPr defaultRowHeight="15" customHeight="1"/>"""


class WorkbookFormat(TableFormat):
    """A table as an Excel workbook of one sheet, with a filter over all its columns."""

    extension, media_type = "xlsx", f"{_TYPES}-officedocument.spreadsheetml.sheet"
    is_packed = True

    def fitted(self, text: str) -> str:
        if 2 * len(text) <= LONGEST_CELL:
            return text
        # Excel counts a character such as an emoji as two.
        return text.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore").rstrip()

    def speller(self, column: Column, cell_type: CellType) -> Speller:
        if column.stamped.field in _CODES:
            return partial(_text_cell, style=_Style.CODE)
        return {CellType.NUMBER: _number_cell, CellType.DATE: _date_cell}.get(cell_type, _plain_cell)

    def row(self, cells: Sequence[str], stamp: str) -> bytes:
        return f"<row>{''.join(cells)}{stamp and _text_cell(stamp, _Style.STAMP)}</row>\n".encode()

    def head(self, width: int) -> bytes:
        headings = [_text_cell(column.stamped.heading, _Style.HEADING) for column in self.columns]
        return self.row(headings, self.stamp_heading())

    def pack(self, content: Iterator[bytes], file: IO[bytes], totals: Totals) -> None:
        if totals.items >= _MOST_ROWS:
            raise UsageError(f"a workbook holds {_MOST_ROWS - 1:,} rows, and this export has {totals.items:,}: use csv")
        last_column, last_row = _letters(len(self.columns) + self.has_stamps), totals.items + 1
        area = f"A1:{last_column}{last_row}"
        parts = _FIXED_PARTS | {"xl/workbook.xml": _WORKBOOK.format(column=last_column, row=last_row)}
        # A part that is opened by its name has a fixed date, so the same rows give the same bytes.
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, xml in parts.items():
                with archive.open(name, "w") as part:
                    part.write(f"{_XML}{xml}".encode())
            with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
                start = f'{_XML}<worksheet {_MAIN}><dimension ref="{area}"/>{_FROZEN_HEADER}'
                sheet.write(f"{start}<cols>{''.join(self._widths())}</cols><sheetData>".encode())
                for chunk in content:
                    sheet.write(chunk)
                sheet.write(f'</sheetData><autoFilter ref="{area}"/></worksheet>'.encode())

    def _widths(self) -> Iterator[str]:
        """Yields each column's width and style. A barcode that is typed into a new row stays text by that style."""
        for number, column in enumerate(self.columns, 1):
            field = column.stamped.field
            width = _NAME_WIDTH if field == "name" else _WIDTHS.get(column.type or CellType.TEXT, _USUAL_WIDTH)
            width = max(width, len(column.stamped.heading) + 3)
            style = _Style.CODE if field in _CODES else _Style.PLAIN
            yield f'<col min="{number}" max="{number}" width="{width}" style="{style}" customWidth="1"/>'


def _number_cell(text: str) -> str:
    if not is_plain_number(text):
        return _plain_cell(text)
    return f'<c s="{_Style.CENTS if text[-3:-2] == "." else _Style.PLAIN}"><v>{text}</v></c>'


def _date_cell(text: str) -> str:
    if not text or (moment := datetime.fromisoformat(text)).year <= 1900:  # Excel counts no earlier day rightly.
        return _plain_cell(text)
    return (
        f'<c s="{_Style.MOMENT if " " in text else _Style.DAY}"><v>{(moment - _DAY_ZERO) / timedelta(days=1)}</v></c>'
    )


def _plain_cell(text: str) -> str:
    return _text_cell(text, _Style.QUOTED if is_converted(text) else _Style.PLAIN)


def _text_cell(text: str, style: _Style) -> str:
    if not text:
        return f'<c s="{style}"/>'
    if "_x" in text:
        text = _LIKE_AN_ESCAPE.sub("_x005F_", text)
    return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is></c>'


def _letters(number: int) -> str:
    """Returns a column's name: 1 is A, and 27 is AA."""
    before, last = divmod(number - 1, 26)
    return (_letters(before) if before else "") + chr(ord("A") + last)
