"""Puts weights and lengths into the units that the channels take."""

from decimal import ROUND_UP, Decimal, InvalidOperation

from shopsync.wordpress.units import GRAMS, MILLIMETRES, converted

_LENGTH_UNITS = {"mm": "cm", "cm": "cm", "m": "cm", "in": "in", "yd": "in"}
_HEAVIEST_GRAMS = 900_000


def weight(amount: str, unit: str | None) -> str:
    """Returns a weight such as "1.5 kg", or "" if there is none that the channels would take."""
    if unit not in GRAMS or not 0 < (number := _number(amount)) * Decimal(GRAMS[unit]) <= _HEAVIEST_GRAMS:
        return ""
    return f"{_rounded(number, 3)} {'lb' if unit == 'lbs' else unit}"


def length(amount: str, unit: str | None) -> tuple[Decimal, str]:
    """Returns a length in centimetres or inches, with that unit. It is 0 if there is none."""
    if unit not in MILLIMETRES or not 0 < _number(amount) < 10**9:
        return Decimal(0), ""
    wanted = _LENGTH_UNITS[unit]
    return Decimal(_rounded(Decimal(converted(amount, unit, wanted)), 2)), wanted


def _number(amount: str) -> Decimal:
    try:
        number = Decimal(amount)
    except InvalidOperation:
        return Decimal(0)
    return number if number.is_finite() else Decimal(0)


def _rounded(number: Decimal, decimals: int) -> str:
    return f"{number.quantize(Decimal(1).scaleb(-decimals), ROUND_UP).normalize():f}"
