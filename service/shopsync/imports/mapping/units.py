"""WooCommerce's units of weight and length."""

from decimal import Context, Decimal

from shopsync.imports.faults import BadRowError, quoted

_GRAMS = {"g": "1", "kg": "1000", "oz": "28.349523125", "lbs": "453.59237"}
_MILLIMETRES = {"mm": "1", "cm": "10", "m": "1000", "in": "25.4", "yd": "914.4"}
_SIX_DIGITS = Context(prec=6)


def converted(amount: str, unit: str, shops_unit: str) -> str:
    for sizes in (_GRAMS, _MILLIMETRES):
        if unit in sizes and shops_unit in sizes:
            exact = Decimal(amount) * Decimal(sizes[unit]) / Decimal(sizes[shops_unit])
            return f"{exact.normalize(_SIX_DIGITS):f}"
    raise BadRowError(f"{quoted(unit)} can't be converted to the shop's {quoted(shops_unit)}")
