"""Finds the units and currencies that a file names, in a column's heading or after a number."""

import re

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError
from shopsync.wordpress.units import GRAMS, MILLIMETRES, converted, is_convertible

_OTHER_SPELLINGS = {
    "g": "gr gram grams gramme grammes г гр γρ",
    "kg": "kgs kgr kilo kilos kilogram kilograms кг κιλά",
    "oz": "ounce ounces",
    "lbs": "lb pound pounds",
    "mm": "millimetre millimetres millimeter millimeters мм",
    "cm": "centimetre centimetres centimeter centimeters см εκ",
    "m": "metre metres meter meters м",
    "in": "inch inches",
    "yd": "yard yards",
}
_SPELLINGS = {word: unit for unit, words in _OTHER_SPELLINGS.items() for word in (unit, *words.split())}
# This finds the unit in `Weight (g)`, `Waga [kg]` and `length_mm`.
_LAST_WORD = re.compile(r".*[\s_(\[]([^\s_()\[\]]+)\s*[)\]]?\s*", re.DOTALL)
_NUMBER_AND_WORD = re.compile(r"(.*\d)\s?([^\W\d_]{1,11})\.?")


def last_word(heading: str | None) -> str:
    return found[1] if (found := _LAST_WORD.fullmatch(heading or "")) else ""


def unit_in(heading: str | None, field: str) -> str | None:
    """The unit at the end of a heading such as `Weight (g)`, or None if it has no unit that suits this field."""
    unit = _SPELLINGS.get(last_word(heading).lower().removesuffix("."))
    return unit if unit in (GRAMS if field == "weight" else MILLIMETRES) else None


def number_and_unit(cell: str) -> tuple[str, str | None]:
    """Splits a cell such as `250 g` into its number and unit. With no known unit, it gives the whole cell and None."""
    found = _NUMBER_AND_WORD.fullmatch(cell)
    if found and (unit := _SPELLINGS.get(found[2].lower())):
        return found[1], unit
    return cell, None


def in_shops_unit(amount: str, unit: str, shops_unit: str) -> str:
    if not is_convertible(unit, shops_unit):
        raise BadRowError(f"{quoted(unit)} can't be converted to the shop's {quoted(shops_unit)}")
    return converted(amount, unit, shops_unit)
