"""Recognises an exchange rate that is upside down, as `{ EUR = 4.25, PLN = 1 }` is.

A site's first prices have no earlier ones to be judged by, so nothing else would catch that mistake.
"""

from decimal import Decimal

# Roughly what one euro buys. No price is made from these, and a rate may drift far from them without being doubted.
_PER_EURO = {
    "EUR": 1,
    "GBP": 0.86,
    "CHF": 0.95,
    "USD": 1.1,
    "CAD": 1.5,
    "SGD": 1.5,
    "AUD": 1.7,
    "NZD": 1.9,
    "BGN": 2,
    "ILS": 3.9,
    "AED": 4.1,
    "SAR": 4.2,
    "PLN": 4.3,
    "MYR": 4.9,
    "RON": 5,
    "BRL": 6,
    "DKK": 7.5,
    "CNY": 8,
    "HKD": 8.8,
    "SEK": 11,
    "NOK": 11.5,
    "ZAR": 20,
    "MXN": 21,
    "CZK": 25,
    "TWD": 35,
    "THB": 38,
    "TRY": 50,
    "UAH": 48,
    "PHP": 65,
    "INR": 100,
    "RSD": 117,
    "ISK": 145,
    "JPY": 170,
    "HUF": 390,
    "CLP": 1050,
    "KRW": 1600,
    "COP": 4500,
    "IDR": 18_500,
    "VND": 29_000,
}
_FAR, _NEAR = 1.7, 1.4


def is_upside_down(source: str, target: str, rate: Decimal, *, is_typed: bool = False) -> bool:
    """Whether a rate from `source` to `target` is far from the usual one, while its inverse is near that.

    A rate that a person has typed need not be far. It is enough that it makes the wrong one of the two currencies worth
    more, as 0.92 dollars to the euro does.
    """
    if source not in _PER_EURO or target not in _PER_EURO or not rate:
        return False
    usual = _PER_EURO[target] / _PER_EURO[source]
    is_reversed = is_typed and (float(rate) - 1) * (usual - 1) < 0
    return (is_reversed or not _is_within(float(rate) / usual, _FAR)) and _is_within(float(rate) * usual, _NEAR)


def _is_within(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor
