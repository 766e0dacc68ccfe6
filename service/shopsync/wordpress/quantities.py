"""Reads quantities of stock. A shop that sells by weight or length has fractions, so they are exact decimals."""

import re
from decimal import Decimal

Quantity = int | Decimal

# WooCommerce rounds a quantity to six decimals.
_FINEST = Decimal("1e-6")
# Anything smaller fits in 64 bits.
_TOO_LARGE = 10**18
# As in PHP, whatever follows the number is ignored: `1,5` is 1, and `5 pcs` is 5.
_LEADING_NUMBER = re.compile(r"\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,6})?)", re.ASCII)


def read_quantity(value: object) -> Quantity | None:
    """Parses a quantity from stored text or a JSON number. Returns None for a value such as "", NAN or 1e999.

    It is rounded to six decimals: "0.1234567" is 0.123457, and "2.50 kg" is 2.5.
    """
    text = str(value)
    if len(text) < 19 and text.isdecimal():
        return int(text)
    found = _LEADING_NUMBER.match(text)
    if not found or (number := Decimal(found[1])).copy_abs() >= _TOO_LARGE:
        return None
    return tidy_quantity(number.quantize(_FINEST))


def tidy_quantity(quantity: Quantity) -> Quantity:
    """Returns a quantity in the form that is stored: 5.0 becomes the integer 5, and 2.50 becomes 2.5."""
    if isinstance(quantity, int):
        return quantity
    return int(quantity) if quantity == int(quantity) else quantity.normalize()


def plain_quantity(value: object) -> int | float:
    """Parses a quantity into an int or a float, for JSON. An invalid value gives 0, as it does in WooCommerce.

    A float keeps only 15 digits exactly, so pass the result through `read_quantity` before doing sums with it.
    """
    quantity = read_quantity(value) or 0
    return quantity if isinstance(quantity, int) else float(quantity)
