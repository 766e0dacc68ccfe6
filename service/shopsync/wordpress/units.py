"""Reads a site's currency, tax basis and units of weight and length, and converts measures between units."""

from collections.abc import Mapping
from decimal import Context, Decimal
from functools import lru_cache
from typing import NamedTuple, Self

from msgspec import Struct

from shopsync.wordpress import php

CURRENCY, TAXES, PRICES_INCLUDE_TAX = "woocommerce_currency", "woocommerce_calc_taxes", "woocommerce_prices_include_tax"
WEIGHT_UNIT, DIMENSION_UNIT = "woocommerce_weight_unit", "woocommerce_dimension_unit"
UNIT_OPTIONS = (CURRENCY, TAXES, PRICES_INCLUDE_TAX, WEIGHT_UNIT, DIMENSION_UNIT)
PRICE_DIGITS = "woocommerce_price_num_decimals"

GRAMS = {"g": "1", "kg": "1000", "oz": "28.349523125", "lbs": "453.59237"}
MILLIMETRES = {"mm": "1", "cm": "10", "m": "1000", "in": "25.4", "yd": "914.4"}
_METRIC = frozenset(("g", "kg", "mm", "cm", "m"))
_SIX_DIGITS = Context(prec=6)


def price_digits(options: Mapping[str, str]) -> int:
    """Returns the number of decimals that a site's prices have."""
    return abs(php.intval(options.get(PRICE_DIGITS, "2")))


class Units(NamedTuple):
    """A site's currency, tax settings and units of weight and length. None or "" means that a value is unknown.

    A product's record has fields with the same names.
    """

    currency: str | None = None
    taxes_enabled: bool | None = None
    prices_include_tax: bool | None = None
    weight_unit: str | None = None
    dimension_unit: str | None = None

    @classmethod
    def from_options(cls, options: Mapping[str, str]) -> Self:
        """Reads a site's options, with WooCommerce's fallbacks for missing units. The currency has no fallback."""
        taxes_enabled = options.get(TAXES) == "yes"
        return cls(
            options.get(CURRENCY, ""),
            taxes_enabled,
            taxes_enabled and options.get(PRICES_INCLUDE_TAX) == "yes",
            (options.get(WEIGHT_UNIT) or "kg").lower(),
            (options.get(DIMENSION_UNIT) or "cm").lower(),
        )

    @classmethod
    def of(cls, record: object) -> Self:
        """Returns the units that a product's record gives."""
        return cls(*[getattr(record, name) for name in cls._fields])

    @property
    def adds_tax(self) -> bool:
        """Whether the customer pays tax on top of the stored prices."""
        return bool(self.taxes_enabled and not self.prices_include_tax)


class PriceBasis(Struct, frozen=True):
    """What the prices on a site or a marketplace mean: their currency, and whether tax comes on top.

    A field is None if its value is unknown, as for marketplace prices that are calculated from costs.
    """

    currency: str | None = None
    adds_tax: bool | None = None

    @classmethod
    def of(cls, units: Units) -> Self:
        return cls(units.currency, units.adds_tax)


# This stands for a source that was asked for its settings and did not tell them.
UNKNOWN_UNITS = Units(currency="")


def is_convertible(unit: str, other: str) -> bool:
    return unit == other or any(unit in sizes and other in sizes for sizes in (GRAMS, MILLIMETRES))


@lru_cache(maxsize=8192)
def converted(amount: str, unit: str, wanted_unit: str) -> str:
    """Converts a measure into another unit. The two units must pass `is_convertible`.

    Between metric units the result is exact: 1234.5678 g is 1.2345678 kg. Otherwise it is rounded to six significant
    digits: 1 lbs is 0.453592 kg.
    """
    if unit == wanted_unit:
        return amount
    sizes = GRAMS if unit in GRAMS else MILLIMETRES
    exact = Decimal(amount) * Decimal(sizes[unit]) / Decimal(sizes[wanted_unit])
    return f"{exact.normalize(None if {unit, wanted_unit} <= _METRIC else _SIX_DIGITS):f}"
