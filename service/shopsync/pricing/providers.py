"""Fetches a table of exchange rates, and refuses one that is broken."""

from contextlib import aclosing
from datetime import date
from decimal import Decimal

import msgspec
from lxml import etree
from msgspec import Struct

from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import HttpClient, Reply
from shopsync.settings.pricing import LARGEST_AMOUNT, Rates

_URLS = {
    "ecb": "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-daily.xml",
    "frankfurter": "https://api.frankfurter.dev/v1/latest",
}
_NAMES = {"ecb": "the ECB", "frankfurter": "Frankfurter"}
_CUBE = "{http://www.ecb.int/vocabulary/2002-08-01/eurofxref}Cube"
_MAX_BYTES = 2**20
_MOST_CURRENCIES = 500


class RateTable(Struct):
    """One provider's exchange rates for one day."""

    provider: str
    date: date
    # For each currency, an amount of the same worth, such as EUR 1 and PLN 4.30.
    rates: dict[str, Decimal]


class _FrankfurterReply(Struct):
    """The JSON that Frankfurter's API answers with."""

    base: str
    date: date
    rates: dict[str, Decimal]
    amount: Decimal = Decimal(1)


def _from_frankfurter(body: bytes) -> tuple[date, list[tuple[str, Decimal]]]:
    reply = msgspec.json.decode(body, type=_FrankfurterReply)
    return reply.date, [(reply.base, reply.amount), *reply.rates.items()]


def _from_ecb(body: bytes) -> tuple[date, list[tuple[str, Decimal]]]:
    root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
    day = max((cube for cube in root.iter(_CUBE) if cube.get("time")), key=lambda cube: cube.get("time", ""))
    rates = [(cube.get("currency", ""), Decimal(cube.get("rate", ""))) for cube in day.iterchildren(_CUBE)]
    return date.fromisoformat(day.get("time", "")), [("EUR", Decimal(1)), *rates]


async def fetch_table(settings: Rates) -> RateTable:
    url, name = settings.url or _URLS[settings.provider], _NAMES[settings.provider]

    def accept(reply: Reply) -> RateTable:
        if reply.status != 200:
            raise UnavailableError(f"{name} answered {reply.status}")
        try:
            day, rates = (_from_ecb if settings.provider == "ecb" else _from_frankfurter)(reply.body)
        except (ValueError, ArithmeticError, msgspec.DecodeError, etree.XMLSyntaxError):
            raise UnavailableError(f"{name} sent something that is not a table of rates") from None
        if not 1 < len(rates) <= _MOST_CURRENCIES or any(len(currency) != 3 for currency, _ in rates):
            raise UnavailableError(f"{name} sent a table with no proper list of currencies")
        table = dict(rates)
        for currency, rate in rates:
            if not (rate.is_finite() and 1 / LARGEST_AMOUNT < rate < LARGEST_AMOUNT) or table[currency] != rate:
                raise UnavailableError(f"{name} sent a table with no usable rate for {currency!r}")
        return RateTable(settings.provider, day, table)

    async with aclosing(HttpClient(name, url, connections=1, max_bytes=_MAX_BYTES)) as http:
        return await http.send(lambda: http.build_request("GET", url), accept)
