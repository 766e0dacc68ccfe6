"""Finds the units that a file names, in a column's heading or after a number, and converts between them."""

import re
from decimal import Decimal

from shopsync.core.display import quoted
from shopsync.formulas.cells import BadRowError, ExactAmount, ExactNumber
from shopsync.formulas.currencies import last_word
from shopsync.wordpress.units import GRAMS, MILLIMETRES, converted, is_convertible

_OTHER_SPELLINGS = {
    "mg": "milligram milligrams мг",
    "g": "gr grm gram grams gramm gramme grammes г гр γρ",
    "dag": "dkg",
    "kg": "kgs kgr kgm kilo kilos kilogram kilograms kilogramm кг κιλά",
    "t": "tonne tonnes",
    "oz": "ounce ounces",
    "lbs": "lb pound pounds",
    "mm": "millimetre millimetres millimeter millimeters мм",
    "cm": "centimetre centimetres centimeter centimeters см εκ",
    "dm": "дм",
    "m": "metre metres meter meters м",
    "in": 'inch inches " ″ ”',
    "ft": "foot feet",
    "yd": "yard yards",
}
_SPELLINGS = {word: unit for unit, words in _OTHER_SPELLINGS.items() for word in (unit, *words.split())}
# No shop is in these units, so each is given as a multiple of one that WooCommerce has.
_MULTIPLES = {"mg": ("0.001", "g"), "dag": ("10", "g"), "t": ("1000", "kg"), "dm": ("10", "cm"), "ft": ("12", "in")}
_WORDS_FOR_PIECES = "pc pcs piece pieces unit units ea each szt st stk stück ks db buc uds pz шт τεμ"
_PIECES = frozenset(_WORDS_FOR_PIECES.split())
_NUMBER_AND_WORD = re.compile(r'(.*\d)\s{0,3}([^\W\d_]{1,11}|["″”])\.?')


def unit_named(word: str) -> str | None:
    return _SPELLINGS.get(word.lower().removesuffix("."))


def unit_in(heading: str | None, field: str) -> str | None:
    """The unit at the end of a heading such as `Weight (g)`, or None if it has no unit that suits this field."""
    unit = unit_named(last_word(heading)) or ""
    base = _MULTIPLES[unit][1] if unit in _MULTIPLES else unit
    return unit if base in (GRAMS if field == "weight" else MILLIMETRES) else None


def _number_and_word(cell: str) -> tuple[str, str]:
    if not (found := _NUMBER_AND_WORD.fullmatch(cell)):
        return cell, ""
    return ExactNumber(found[1]) if type(cell) is ExactAmount else found[1], found[2]


def number_and_unit(cell: str) -> tuple[str, str | None]:
    """Splits a cell such as `250 g` into its number and unit. With no known unit, it gives the whole cell and None."""
    number, word = _number_and_word(cell)
    return (number, unit) if (unit := unit_named(word)) else (cell, None)


def without_pieces(cell: str) -> str:
    """Drops the word from a count such as `12 pcs`. Any other word, such as `boxes`, stays, and makes it no number."""
    number, word = _number_and_word(cell)
    return number if word.lower() in _PIECES else cell


def in_unit(amount: str, unit: str, wanted_unit: str) -> str:
    """Converts a measure. Raises BadRowError if one unit is not of the other's kind."""
    if unit == wanted_unit:
        return amount
    size, base = _MULTIPLES.get(unit, ("1", unit))
    wanted_size, wanted_base = _MULTIPLES.get(wanted_unit, ("1", wanted_unit))
    if not is_convertible(base, wanted_base):
        raise BadRowError(f"{quoted(unit)} can't be converted to {quoted(wanted_unit)}")
    if size != wanted_size:
        amount = f"{(Decimal(amount) * Decimal(size) / Decimal(wanted_size)).normalize():f}"
    return converted(amount, base, wanted_base)
