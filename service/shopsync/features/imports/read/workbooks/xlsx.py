"""Reads an XLSX workbook a row at a time.

The libraries for it either load a whole sheet, which takes hundreds of megabytes, or are several times slower.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import product
from string import ascii_uppercase, digits
from typing import IO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import UNCALCULATED, FileRecord
from shopsync.features.imports.read.workbooks.parts import Parts, open_parts
from shopsync.features.imports.read.workbooks.shared_strings import SharedStrings
from shopsync.features.imports.read.workbooks.tabs import (
    DAMAGED,
    LAST_COLUMN,
    LAST_ROW,
    Rows,
    Tab,
    check_tab_count,
    date_text,
    number_text,
    padded_text,
    zeros_in,
)
from shopsync.features.imports.read.xml_items import Element, local_name

_MAX_STYLES = 2**17
_COLUMN_NAMES = ("".join(letters) for length in (1, 2, 3) for letters in product(ascii_uppercase, repeat=length))
_COLUMNS = dict(zip(_COLUMN_NAMES, range(LAST_COLUMN), strict=False))
# The numbers of Excel's own formats for dates and times, with the East Asian ones.
_DATE_FORMATS = {str(number) for number in (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59))}
_DURATION_FORMAT = "46"
_DURATION = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
# In a format, these are shown as they are, or set a colour or a locale. So their letters are no parts of a date.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_DATE_LETTER = re.compile("[dmyhs]", re.IGNORECASE)
# Excel writes a control character so, as in `_x000D_`.
_ESCAPE = re.compile("_x(00[0-9A-Fa-f]{2})_")

# Turns the value that a cell stores into its text.
Converter = Callable[[str], str]


@contextmanager
def xlsx_tabs(file: IO[bytes]) -> Iterator[list[Tab]]:
    with open_parts(file) as parts, closing(SharedStrings()) as strings:
        yield _Workbook(parts, strings).tabs


class _Workbook:
    """An open workbook: its tabs, and the texts and styles that their cells refer to."""

    def __init__(self, parts: Parts, strings: SharedStrings) -> None:
        self._parts = parts
        self._strings = strings
        self._counts_from_1904 = False
        # By a cell's `t`, for all but numbers; and by its `s`, for numbers that are shown as dates or times.
        self._by_type: dict[str, Converter] = {"s": strings.text_at, "b": _truth, "str": _unescaped, "e": str, "d": str}
        self._by_style: dict[str, Converter] = {}
        self.tabs: list[Tab] = []
        self._list_tabs(self._load_related())

    def _load_related(self) -> dict[str, str]:
        """Loads the texts and styles. Returns the name of each worksheet's part, by its ID."""
        worksheets, others = {}, {}
        for _, link in self._parts.elements("xl/_rels/workbook.xml.rels", ["Relationship"]):
            name = posixpath.normpath(posixpath.join("/xl", link.get("Target", ""))).lstrip("/")
            kind = link.get("Type", "").rpartition("/")[2]
            if kind == "worksheet":
                worksheets[link.get("Id")] = name
                check_tab_count(len(worksheets))
            elif kind in ("styles", "sharedStrings"):
                others[kind] = name
        if "styles" in others:
            self._load_styles(others["styles"])
        if "sharedStrings" in others:
            for _, string in self._parts.elements(others["sharedStrings"], ["si"]):
                self._strings.append(_text_in(string))
            self._strings.finish()
        return worksheets

    def _list_tabs(self, worksheets: dict[str, str]) -> None:
        for tag, element in self._parts.elements("xl/workbook.xml", ["sheet", "workbookPr"], until="sheets"):
            attributes = {local_name(name): value for name, value in element.items()}
            if tag == "workbookPr":
                self._counts_from_1904 = attributes.get("date1904") in ("1", "true")
            elif part := worksheets.pop(attributes.get("id", ""), None):
                is_visible = attributes.get("state", "visible") == "visible"
                self.tabs.append(Tab(attributes.get("name", ""), is_visible, partial(self._rows, part)))

    def _load_styles(self, part: str) -> None:
        own_formats: dict[str, Converter] = {}
        usual_formats = dict.fromkeys(_DATE_FORMATS, self._date) | {_DURATION_FORMAT: _duration}
        count = 0
        for tag, element in self._parts.elements(part, ["numFmt", "cellXfs/xf", "xf"], until="cellXfs"):
            number = element.get("numFmtId")
            if tag == "numFmt":
                own_formats[number] = self._converter_of(element.get("formatCode", ""))
            elif tag == "cellXfs/xf":
                self._by_style[str(count)] = own_formats.get(number) or usual_formats.get(number, number_text)
                count += 1
            if count + len(own_formats) > _MAX_STYLES:
                raise BadFileError(f"{DAMAGED}: it has more than {_MAX_STYLES:,} styles")

    def _converter_of(self, format_code: str) -> Converter:
        if digits := zeros_in(format_code):
            return partial(padded_text, digits)
        if _DURATION.search(format_code):
            return _duration
        shown = _LITERALS.sub("", format_code[:255]).partition(";")[0]
        # Digits with letters are a number with a unit that is not quoted, such as `0.0 m`. Seconds may have `.00`.
        has_digits = re.search("[0#]", re.sub(r"s\.0+", "s", shown))
        return self._date if _DATE_LETTER.search(shown) and not has_digits else number_text

    def _date(self, stored: str) -> str:
        return date_text(float(stored), counts_from_1904=self._counts_from_1904)

    def _rows(self, part: str) -> Rows:
        line = 0
        for _, row in self._parts.elements(part, ["row"], until="sheetData"):
            try:
                line = int(row.get("r") or line + 1)
                if not 0 < line <= LAST_ROW:
                    raise ValueError(line)
                cells = self._cells(row)
            except (ValueError, LookupError, OverflowError):
                raise BadFileError(f"{DAMAGED}: row {line} can't be read") from None
            yield FileRecord(line, cells)

    def _cells(self, row: Element) -> list[str]:
        namespace = row.tag.removesuffix("row")
        value_tag, inline_tag, formula_tag = f"{namespace}v", f"{namespace}is", f"{namespace}f"
        cells: list[str] = []
        column = -1
        for cell in row:
            place = cell.get(b"r")  # lxml is faster with bytes
            column = _COLUMNS[place.rstrip(digits)] if place else column + 1
            if not len(cell):
                continue
            value = cell[-1]  # a formula comes before its value
            if value.tag == value_tag:
                convert = self._by_type.get(cell.get(b"t")) or self._by_style.get(cell.get(b"s"), number_text)
                text = convert(stored) if (stored := value.text) else ""
            else:
                text = _text_in(value) if value.tag == inline_tag else ""
            # A formula that has given an empty text has the type `str`.
            if not text and cell[0].tag == formula_tag and cell.get(b"t") != "str":
                text = UNCALCULATED
            if column == len(cells):
                cells.append(text)
            else:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        return cells


def _text_in(string: Element) -> str:
    """The text of a shared or inline string. It may be in runs of several fonts. A phonetic guide is left out."""
    if len(string) == 1 and not len(only := string[0]):
        return _unescaped(only.text or "")
    runs = string.iterchildren("{*}t", "{*}r")
    return _unescaped("".join(piece.text or "" for run in runs for piece in run.iter("{*}t")))


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace("\r\n", "\n")


def _truth(stored: str) -> str:
    return "0" if stored in ("0", "false") else "1"


def _duration(stored: str) -> str:
    return str(timedelta(seconds=round(timedelta(days=float(stored)).total_seconds())))
