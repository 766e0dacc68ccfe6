"""Parses amounts as shops store them, and gives currencies' decimals and exchange rates."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from iso4217 import Currency

from shopsync.core.errors import UnavailableError
from shopsync.pricing.pipeline import NoPriceError

# A comma before exactly three digits may separate thousands, so it is refused unless only a zero stands before it.
_AMOUNT = re.compile(r"\d{1,12}(\.\d*)?|\.\d+|\d{1,12},(\d{1,2}|\d{4,})|0,\d+", re.ASCII)
_USUAL_DIGITS = 2


def stored_amount(stored: str | None, what: str) -> Decimal:
    """Parses an amount from a meta value. A blank is 0. `what` names the amount in any error."""
    if not (text := (stored or "").strip()):
        return Decimal(0)
    if not _AMOUNT.fullmatch(text):
        raise NoPriceError(f"its {what} is not a plain number, such as 1234.50")
    return Decimal(text.replace(",", "."))


def digits_of(currency: str) -> int:
    """Returns the number of decimals that ISO 4217 gives a currency, or 2 if it gives none."""
    try:
        digits = Currency(currency).exponent
    except ValueError:  # WooCommerce also offers withdrawn ones
        return _USUAL_DIGITS
    return _USUAL_DIGITS if digits is None else int(digits)


class Money(NamedTuple):
    """The shop's currency and a table of exchange rates, for converting and rounding prices."""

    shop_currency: str
    shop_digits: int
    # For each currency, an amount of the same worth, such as EUR 1 and PLN 4.30.
    rates: Mapping[str, Decimal]

    def digits(self, currency: str | None) -> int:
        """Returns how many decimals a price has. None means the shop's currency, for which the shop may set fewer."""
        return digits_of(currency) if currency else min(self.shop_digits, digits_of(self.shop_currency))

    def rate(self, source: str | None, target: str | None) -> Decimal:
        """Returns the factor that converts an amount from `source` to `target`. None means the shop's currency."""
        source, target = source or self.shop_currency, target or self.shop_currency
        if source == target:
            return Decimal(1)
        if lacking := [currency for currency in (source, target) if currency not in self.rates]:
            raise UnavailableError(f"there is no exchange rate for {lacking[0]}: see [rates], and the job rates")
        return self.rates[target] / self.rates[source]
