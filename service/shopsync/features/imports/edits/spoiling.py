"""Tells a cell that a spreadsheet has spoilt from one that a person has edited, given its original text."""

import re
from decimal import Decimal

from shopsync.features.imports.edits.saved_dates import MONTHS
from shopsync.sheets.cells import LONGEST_CELL, CellType, is_converted, is_formula, tidy

_DIGITS_KEPT = 15
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,15})?E[-+]0?\d\d?", re.IGNORECASE)
_NUMBER_IN_A_CODE = re.compile(r"\+?\d{0,30}[.,]?\d{1,30}(?:E[-+]?0?\d\d?)?", re.IGNORECASE)
_LIKE_A_DATE = re.compile(r"\d+\W+\d+\W+\d+(?:[ T].*)?|\d+\W+[^\W\d]{3,4}\W*\d*|[^\W\d]{3,4}\W+\d+")
_LIKE_A_VALUE = re.compile(r"[\W\d]+(?:[AP]M|zł|Kč|kr|Ft|lei)?")
_FORMULA_ERROR = re.compile(r"#\w+[?!]|Err:\d+")
_TRUTH_VALUES = {"true": "1", "false": "0"}
# Only a person puts a zero in front of a number.
PADDED = re.compile(r"0\d+$")
_NO_DIGIT = re.compile(r"\D")
_LOST_LETTER = re.compile(r"[^\x00-\x7f]|\?")


def is_rounded(cell: str) -> bool:
    """Whether a cell is written as a spreadsheet writes a long number, such as 5.90123E+12 or 1.2345E+019."""
    return bool(_SCIENTIFIC.fullmatch(cell))


def is_same_text(cell: str, original: str) -> bool:
    """Whether a spreadsheet would save the original text as this cell. LibreOffice may drop a text's tabs."""
    return cell == original.replace("\t", "") or _is_same_number(cell, original)


def _is_same_number(cell: str, original: str) -> bool:
    """Whether a cell is what is left of a text, such as a barcode, that a spreadsheet has taken for a number."""
    if not (_NUMBER_IN_A_CODE.fullmatch(cell) and _NUMBER_IN_A_CODE.fullmatch(original)):
        return False
    saved, whole = (Decimal(text.replace(",", ".")) for text in (cell, original))
    if is_rounded(cell):
        digits = len(saved.as_tuple().digits)
    elif cell[_DIGITS_KEPT:] and not cell[_DIGITS_KEPT:].strip("0"):
        digits = _DIGITS_KEPT
    else:
        return saved == whole and not PADDED.match(cell)
    return abs(saved - whole) < Decimal(10) ** (whole.adjusted() + 1 - digits)


def how_spoilt(cell: str, original: str, cell_type: CellType) -> str:
    """Says how a spreadsheet seems to have made this cell out of the original, or returns "" if a person did."""
    # WooCommerce's format takes two characters for a line break.
    if any(_is_cut_short(cell.replace("\n", spelt), original.replace("\n", spelt)) for spelt in ("\n", "\\n")):
        return "a spreadsheet has cut it short"
    if not original.isascii() and _has_lost_letters(cell, original):
        return "it has lost letters: save the file as CSV UTF-8, or as a workbook"
    if cell_type is CellType.NUMBER and original[-4:-3] == "." and cell == original.replace(".", "").lstrip("0"):
        return "a spreadsheet seems to have taken its decimal point for a thousands' mark"
    if cell_type is CellType.DATE or not is_converted(original):
        return ""
    if _is_made_a_date(cell, original):
        return "a spreadsheet has taken it for a date"
    if cell_type is not CellType.NUMBER and _is_made_a_value(cell, original):
        return "a spreadsheet has taken it for a number or a formula"
    return ""


def _is_cut_short(cell: str, original: str) -> bool:
    return len(original) > LONGEST_CELL and LONGEST_CELL - 1000 < len(cell) <= LONGEST_CELL


def _is_made_a_value(cell: str, original: str) -> bool:
    """Whether a cell is the value that a spreadsheet sees in a text, as 18 in `18+`, 0.1 in `10%` and 2 in `=1+1`."""
    if original.lower() in _TRUTH_VALUES:
        return cell.upper() in (original.upper(), _TRUTH_VALUES[original.lower()])
    if is_formula(original):
        return bool(_LIKE_A_VALUE.fullmatch(cell) or _FORMULA_ERROR.fullmatch(cell))
    saved, given = (_NO_DIGIT.sub("", text).strip("0") for text in (cell, original))
    return saved == given and bool(_LIKE_A_VALUE.fullmatch(cell)) and not PADDED.match(cell)


def _has_lost_letters(cell: str, original: str) -> bool:
    """Whether a cell is the original as saved in an encoding that lacks its letters, or as opened in a wrong one."""
    has_stand_ins = cell.count("?") > original.count("?") or "\ufffd" in cell
    if has_stand_ins and len(cell) == len(original):  # Excel also puts l for ł, and the like
        return all(new == old or not old.isascii() for new, old in zip(cell, original, strict=True))
    if _LOST_LETTER.sub("", cell) != _LOST_LETTER.sub("", original):
        return False
    # Read a byte at a time, each letter outside ASCII becomes two or more.
    return has_stand_ins or len(cell) == len(tidy(original.encode().decode("latin-1").replace("\xa0", "_")))


def _is_made_a_date(cell: str, original: str) -> bool:
    """Whether a cell is a date that has the original's numbers, as 02-Jan and 2027-01-02 have those of 1-2."""
    if not _LIKE_A_DATE.fullmatch(cell):
        return False
    given, saved = (_parts_of_a_date(text) for text in (original, cell))
    has_foreign_month = cell.upper() != cell.lower() and len(saved) == len(re.findall(r"\d+", cell))
    return len(given - saved) <= has_foreign_month and len(given) <= len(saved) + has_foreign_month


def _parts_of_a_date(text: str) -> set[int]:
    months = {number for number, name in enumerate(MONTHS, 1) if name in text.lower()}
    return months | {int(digits[-2:]) for digits in re.findall(r"\d+", text)}
