"""Tells which currencies a sign or a code can mean."""

import re

from iso4217 import Currency

# Shops and feeds still use some codes that ISO 4217 has withdrawn.
_CODES = frozenset({str(currency.code) for currency in Currency} | {"BGN", "HRK", "BYR", "ANG"})
_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP"
_CODES_BY_SIGN = {
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY CNY",
    "円": "JPY",
    "元": "CNY TWD",
    "₩": "KRW",
    "₹": "INR",
    "₪": "ILS",
    "₴": "UAH",
    "грн": "UAH",
    "₽": "RUB",
    "руб": "RUB",
    "rur": "RUB",
    "₸": "KZT",
    "₺": "TRY",
    "tl": "TRY",
    "zł": "PLN",
    "zl": "PLN",
    "kč": "CZK",
    "ft": "HUF",
    "lei": "RON",
    "лв": "BGN",
    "kr": "SEK NOK DKK ISK",
    "$": _DOLLARS,
    "us$": "USD",
    "a$": "AUD",
    "au$": "AUD",
    "c$": "CAD",
    "ca$": "CAD",
    "nz$": "NZD",
    "s$": "SGD",
    "hk$": "HKD",
    "r$": "BRL",
    "฿": "THB",
    "₫": "VND",
    "₱": "PHP",
    "euro": "EUR",
}
_MEANINGS = {code.lower(): [code] for code in _CODES} | {sign: codes.split() for sign, codes in _CODES_BY_SIGN.items()}
# Many codes are also words or the trade's abbreviations, such as ALL, TOP and MOP. So without brackets around it, the
# last word of a heading counts only if it is a sign or one of these.
_COMMON_CODES = f"{_DOLLARS} EUR GBP CHF JPY CNY PLN CZK HUF RON BGN SEK NOK DKK ISK UAH RUB TRY INR BRL ZAR AED KRW"
_HEADING_WORDS = frozenset((*_COMMON_CODES.lower().split(), *_CODES_BY_SIGN)) - {"ft", "tl"}
# This finds the unit in `Weight (g)`, `Waga [kg]` and `length_mm`.
_LAST_WORD = re.compile(r".*[\s_(\[]([^\s_()\[\]]+)\s*[)\]]?\s*", re.DOTALL)


def currencies_of(word: str) -> list[str]:
    """Lists the ISO codes that a sign or code can mean: several for `$`, and none for a word that is no currency."""
    return _MEANINGS.get(word.lower().removesuffix("."), [])


def last_word(heading: str | None) -> str:
    return found[1] if (found := _LAST_WORD.fullmatch(heading or "")) else ""


def currency_in(heading: str | None) -> str:
    """The sign or code that a heading such as `Price (EUR)` or `price_usd` ends in, or a blank."""
    word = last_word(heading)
    is_bracketed_code = word in _CODES and (heading or "").rstrip().endswith((")", "]"))
    return word if is_bracketed_code or word == "Ft" or word.lower().removesuffix(".") in _HEADING_WORDS else ""
