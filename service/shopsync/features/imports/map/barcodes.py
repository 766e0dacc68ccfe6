"""Tells GTINs apart from the other codes that point-of-sale systems store in a barcode column."""

import re

from shopsync.core.display import quoted
from shopsync.core.gtins import has_right_check_digit
from shopsync.features.imports.faults import BadRowError

_BETWEEN_CODES = re.compile(r"[,;|/\x1f\n]|(?<=\d{8})\s+(?=\d{8})")
_DECORATION = re.compile(r"""[\s'"=-]|\.0+$""")
_GROUPED = re.compile(r"\d{1,3}([.,]\d{3}){2,4}")
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?E\+?([01]\d)", re.IGNORECASE)
_DIGITS = re.compile("[0-9]{7,14}")


def plausible_gtins(text: str) -> list[str]:
    """Lists the codes in a cell that could be GTINs, putting those with a valid check digit first."""
    if len(text) == 13 and text.isdigit() and text.isascii() and text[0] != "0":
        return [text] if text.strip(text[0]) else []
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "").replace(".", "")
    elif (scientific := _SCIENTIFIC.fullmatch(text)) and len(scientific[2] or "") == int(scientific[3]):
        text = scientific[1] + (scientific[2] or "")
    elif scientific:
        raise BadRowError(f"a spreadsheet has rounded the barcode to {quoted(text)}: format its column as text")
    codes = (_DECORATION.sub("", code) for code in _BETWEEN_CODES.split(text))
    # A short code stays short however many zeros pad it.
    codes = (code for code in codes if _DIGITS.fullmatch(code) and code.strip(code[0]) and int(code) >= 10**5)
    found = [_zero_padded(code) for code in codes if len(code.lstrip("0")) > 7 or has_right_check_digit(code)]
    return sorted(dict.fromkeys(found), key=lambda code: not has_right_check_digit(code))


def _zero_padded(code: str) -> str:
    """Pads a code to 8 or 12 digits, to restore the leading zeros that a spreadsheet took away."""
    return code.zfill(8 if len(code) <= 8 else 12)


def gtin_number(stored: str) -> int:
    """A GTIN as a number, so that leading zeros and dashes do not matter. Any other text gives 0."""
    digits = stored if stored.isdigit() else _DECORATION.sub("", stored)
    return int(digits) if digits.isdigit() and digits.isascii() and len(digits) <= 20 else 0
