"""Converts a cell's text to the value that each kind of field takes. Only a description may become markup."""

import dataclasses
import html
import re
import unicodedata
from collections.abc import Callable
from datetime import tzinfo
from decimal import Decimal
from functools import partial
from typing import Any

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.features.imports.map.dates import sale_timestamp
from shopsync.formulas.cells import ExactNumber
from shopsync.formulas.currencies import currency_in
from shopsync.formulas.numbers import NumberParser, rounded
from shopsync.formulas.units import in_unit, number_and_unit, unit_in, without_pieces
from shopsync.settings.fields import CHOICES, LOW_STOCK, SHIPPING_CLASS, FieldKind, ValueSpec, kind_of
from shopsync.wordpress.inert import without_shortcodes
from shopsync.wordpress.quantities import plain_quantity

MAX_LEVELS = 10
LONGEST_TERM = 200
LONGEST_CODE = 100
_LONGEST_NAME = 1000
_LONGEST_LOCAL_OPTION = 10_000
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_WEB_ADDRESS = re.compile(r"""https?://[^\s<>"][^<>"\n]*""", re.IGNORECASE)
_WITHOUT_LEVELS = ("taxonomy:product_tag", SHIPPING_CLASS)
_ZERO_DECIMALS = re.compile(r"(?<=^[01])[.,]0+$")
_SWITCH = {
    **dict.fromkeys(("1", "yes", "y", "true", "tak", "t", "ja", "x", "on", "да", "oui"), True),
    **dict.fromkeys(("0", "no", "n", "false", "nie", "f", "nein", "off", "нет", "non"), False),
}


@dataclasses.dataclass(frozen=True)
class Notation:
    """How one file writes numbers and dates, with the shop's decimals and units to convert them to."""

    numbers: NumberParser
    zone: tzinfo
    date_format: str | None
    # The shop's number of decimals, for prices that come with none of their own.
    price_digits: int
    # The shop's units, to which measures are converted.
    weight_unit: str = "kg"
    length_unit: str = "cm"
    # A layout adds here what the run should tell of how it reads the file, such as a column that it leaves out.
    notes: list[str] = dataclasses.field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def unit_of(self, field: str) -> str:
        return self.weight_unit if field == "weight" else self.length_unit

    def sale_time(self, text: str, *, is_end: bool) -> int | None:
        return sale_timestamp(text, self.zone, self.date_format, is_end=is_end)


def converter(field: str, spec: ValueSpec, notation: Notation) -> Callable[[str], Any]:
    """Chooses the function that converts a field's text, which is never blank. For a list, it converts one member."""
    kind, numbers = kind_of(field), notation.numbers
    if kind is FieldKind.MEASURE:
        return partial(_measure, numbers, spec, spec.unit or unit_in(spec.column, field), notation.unit_of(field))
    if kind is FieldKind.PRICE and numbers.is_foreign(currency := currency_in(spec.column)):
        return partial(_foreign_price, currency)
    if field == LOW_STOCK:
        return partial(_low_stock, numbers)
    if kind is FieldKind.META and spec.is_number:
        return partial(_amount, numbers, spec, None)
    if kind is FieldKind.TERMS and spec.by_code:
        return lambda text: [line_of_text(text, LONGEST_TERM)]
    converters: dict[FieldKind, Callable[[str], Any]] = {
        FieldKind.TEXT: line_of_text,
        FieldKind.CODE: code,
        FieldKind.LINKS: code,
        FieldKind.BARCODE: lambda text: next(iter(plausible_gtins(text)), None),
        FieldKind.HTML: clean,  # sanitised when it is applied, unless the product has it already
        FieldKind.ADDRESS: web_address,
        FieldKind.IMAGES: web_address,
        FieldKind.PRICE: partial(_amount, numbers, spec, notation.price_digits),
        FieldKind.START: partial(notation.sale_time, is_end=False),
        FieldKind.END: partial(notation.sale_time, is_end=True),
        FieldKind.COUNT: lambda text: int(numbers.plain(text).partition(".")[0]),
        FieldKind.QUANTITY: lambda text: plain_quantity(numbers.plain(without_pieces(text))),
        FieldKind.SWITCH: _switch,
        FieldKind.CHOICE: partial(_choice, field),
        FieldKind.META: clean,
        FieldKind.TERMS: partial(_term_path, "" if field in _WITHOUT_LEVELS else spec.levels),
        FieldKind.ATTRIBUTE: local_option if spec.local else term_name,
        FieldKind.DEFAULT_OPTION: term_name,
        FieldKind.ALT_TEXTS: lambda text: without_shortcodes(line_of_text(text)),
    }
    return converters[kind]


def clean(text: str) -> str:
    """Removes control characters from a text, and normalises its Unicode."""
    return unicodedata.normalize("NFC", text if text.isprintable() else _CONTROL.sub("", text))


def line_of_text(text: str, longest: int = _LONGEST_NAME) -> str:
    """Makes a text one line, with `<` and `>` escaped, since WordPress prints names without escaping them."""
    line = " ".join(clean(text).split()).replace("<", "&lt;").replace(">", "&gt;")
    if len(line) > longest:
        raise BadRowError(f"it is longer than {longest} characters")
    return line


def term_name(text: str, longest: int = LONGEST_TERM) -> str:
    """Makes a text fit to name a term: one line, not empty, with no shortcode that would run."""
    if not (name := line_of_text(text, longest)):
        raise BadRowError(f"{quoted(text)} is no name")
    return line_of_text(without_shortcodes(name), longest) if "[" in name else name


def local_option(text: str) -> str:
    """Makes a text fit to be an option of a product's own attribute. That is no term, so it may be a paragraph long."""
    return term_name(text, _LONGEST_LOCAL_OPTION)


def code(text: str) -> str:
    """Checks and tidies a code, such as a SKU. Raises BadRowError if it contains `<` or `>`, or is too long."""
    if "<" in text or ">" in text or len(text) > LONGEST_CODE:
        raise BadRowError(f"{quoted(text)} has < or >, or more than {LONGEST_CODE} characters")
    return " ".join(clean(text).split())


def web_address(text: str) -> str:
    if not _WEB_ADDRESS.fullmatch(text):
        raise BadRowError(f"{quoted(text)} is not an http or https address")
    return clean(text)


def _amount(numbers: NumberParser, spec: ValueSpec, price_digits: int | None, text: str) -> str:
    """Converts a price or other amount to plain decimal text, rounded to the field's `digits` if it has any.

    Without `digits`, a price from a formula is rounded to `price_digits`, the shop's number of decimals: with 2,
    12.2877 becomes 12.29. `price_digits` is None for an amount that is not a price, and only such an amount may be
    negative.
    """
    plain = numbers.plain(text)
    if plain[0] == "-" and price_digits is not None:
        raise BadRowError(f"{quoted(text)} is negative")
    digits = spec.digits
    if digits is None and price_digits is not None and type(text) is ExactNumber:
        digits = price_digits if spec.formula else min(max(price_digits, len(plain.partition(".")[2])), 8)
    return str(plain) if digits is None else f"{rounded(Decimal(plain), digits):f}"


def _measure(numbers: NumberParser, spec: ValueSpec, columns_unit: str | None, shops_unit: str, text: str) -> str:
    """Converts a weight or length to the shop's unit, from the cell's own unit or else the column's."""
    number, cells_unit = number_and_unit(text)
    amount = numbers.plain(number)
    if amount[0] == "-":
        raise BadRowError(f"{quoted(text)} is negative")
    amount = in_unit(str(amount), cells_unit or columns_unit or shops_unit, shops_unit)
    return amount if spec.digits is None else f"{rounded(Decimal(amount), spec.digits):f}"


def _low_stock(numbers: NumberParser, text: str) -> str:
    """Converts the stock at which WooCommerce is to warn. It keeps only whole units."""
    amount = numbers.decimal(without_pieces(text))
    if amount < 0:
        raise BadRowError(f"{quoted(text)} is negative")
    return str(int(amount))


def _foreign_price(currency: str, text: str) -> str:
    """Refuses each price in a column whose heading names another currency than the shop's."""
    raise BadRowError(f"its heading says {currency}, which is not the shop's currency: convert it with a formula")


def _switch(text: str) -> bool:
    if (found := _SWITCH.get(_ZERO_DECIMALS.sub("", text).casefold())) is None:
        raise BadRowError(f"{quoted(text)} is neither yes nor no")
    return found


def _choice(field: str, text: str) -> str:
    if text.casefold() not in CHOICES[field]:
        raise BadRowError(f"{quoted(text)} is not one of {', '.join(CHOICES[field])}")
    return text.casefold()


def _term_path(levels: str, text: str) -> list[str]:
    """Splits a text such as `Tools > Saws` into the names of its terms, at the separator `levels`."""
    names = [name for name in (html.unescape(text).split(levels) if levels else [text]) if name.strip()]
    if not 0 < len(names) <= MAX_LEVELS:
        raise BadRowError(f"{quoted(text)} has no name, or more than {MAX_LEVELS} levels")
    return list(map(term_name, names))
