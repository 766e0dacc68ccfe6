"""Works out how much tax a site charges at its own address, for each tax class.

That is the tax which WooCommerce takes a price to include. A *tax factor* is a gross price divided by its net price:
1.23 for a rate of 23%.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, Self

from sqlalchemy.exc import DBAPIError

from shopsync.core.errors import UnreadableError
from shopsync.store.site_dialect import is_denied, is_missing_table
from shopsync.wordpress import php
from shopsync.wordpress.quantities import read_quantity
from shopsync.wordpress.sql import SiteReader

# The factors by the slug of the tax class, which is empty for the standard class. A class with no rate is left out.
TaxFactors = dict[str, Decimal]

_COUNTRY, _POSTCODE, _CITY = "woocommerce_default_country", "woocommerce_store_postcode", "woocommerce_store_city"


class StoreAddress(NamedTuple):
    """The address in WooCommerce's general settings, in capitals."""

    country: str
    state: str
    postcode: str
    city: str

    @classmethod
    def from_options(cls, options: Mapping[str, str]) -> Self:
        country, _, state = options.get(_COUNTRY, "US:CA").upper().partition(":")
        return cls(country, state, _plain(options.get(_POSTCODE, "")), options.get(_CITY, "").upper())


class TaxRate(NamedTuple):
    """One row of a site's tables of tax rates. A place that is left empty means anywhere."""

    id: int
    tax_class: str
    percent: str
    priority: int
    is_compound: bool
    country: str
    state: str
    postcodes: Sequence[str]
    cities: Sequence[str]

    @property
    def share(self) -> Decimal:
        """The rate as a fraction, such as 0.23."""
        return Decimal(read_quantity(self.percent) or 0) / 100

    def applies_at(self, address: StoreAddress) -> bool:
        return (
            self.country.upper() in ("", address.country)
            and self.state.upper() in ("", address.state)
            and (not self.postcodes or any(_covers(one, address.postcode) for one in self.postcodes))
            and (not self.cities or address.city in map(str.upper, self.cities))
        )


def rates_at(address: StoreAddress, rates: Iterable[TaxRate]) -> list[TaxRate]:
    """Returns the rates that are charged at an address, with the compound ones last.

    As in WooCommerce, that is the most specific rate of each class and priority.
    """

    def specific_first(rate: TaxRate) -> tuple[bool, bool, int, int]:
        return not rate.country, not rate.state, -len(rate.postcodes) - len(rate.cities), rate.id

    chosen: dict[tuple[str, int], TaxRate] = {}
    for rate in sorted((one for one in rates if one.applies_at(address)), key=specific_first):
        chosen.setdefault((rate.tax_class, rate.priority), rate)
    return sorted(chosen.values(), key=lambda one: one.is_compound)


def factors_at(address: StoreAddress, rates: Iterable[TaxRate]) -> TaxFactors:
    """Returns the tax factors at an address.

    Plain rates add up, and a compound one is charged on top of them: 5% with a compound 10% gives 1.155.
    """
    factors: TaxFactors = {}
    for rate in rates_at(address, rates):
        so_far = factors.get(rate.tax_class, Decimal(1))
        factors[rate.tax_class] = so_far * (1 + rate.share) if rate.is_compound else so_far + rate.share
    return factors


async def read_tax_factors(sql: SiteReader, what: str) -> TaxFactors:
    """Reads a site's tax factors from its database. `what` names the site in the error if they can't be read."""
    return factors_at(*await read_tax_rates(sql, what))


async def read_tax_rates(sql: SiteReader, what: str) -> tuple[StoreAddress, list[TaxRate]]:
    """Reads a site's address, and the tax rates that may apply in its country and state."""
    address = StoreAddress.from_options(await sql.options((_COUNTRY, _POSTCODE, _CITY)))
    in_state = "WHERE tax_rate_country IN (?, '') AND tax_rate_state IN (?, '')"
    try:
        rows = await sql.rows(
            "SELECT tax_rate_id, tax_rate_class, tax_rate, tax_rate_priority, tax_rate_compound, tax_rate_country,"
            f" tax_rate_state FROM {{woocommerce_tax_rates}} {in_state}",
            *address[:2],
        )
        locations = await sql.rows(
            "SELECT tax_rate_id, location_type, location_code FROM {woocommerce_tax_rate_locations}"
            f" JOIN {{woocommerce_tax_rates}} USING (tax_rate_id) {in_state}",
            *address[:2],
        )
    except DBAPIError as error:
        if is_denied(error) or is_missing_table(error):
            tables = "woocommerce_tax_rates and woocommerce_tax_rate_locations"
            raise UnreadableError(f"the tax rates of {what} can't be read. Grant SELECT on {tables}") from None
        raise
    places = defaultdict(list)
    for id_, kind, code in locations:
        places[id_, kind].append(code)
    rates = (
        TaxRate(
            id_, slug, percent, priority, bool(compound), country, state, places[id_, "postcode"], places[id_, "city"]
        )
        for id_, slug, percent, priority, compound, country, state in rows
    )
    return address, list(rates)


def _plain(postcode: str) -> str:
    return re.sub(r"[\s-]", "", postcode.upper())


def _covers(pattern: str, postcode: str) -> bool:
    """Whether a rate's postcode covers this one. It may be a range, as "100...199", or end in a star, as "10*"."""
    low, is_range, high = _plain(pattern).partition("...")
    if not is_range:
        return postcode.startswith(low[:-1]) if low.endswith("*") else postcode == low
    if (low + high + postcode).isdecimal():
        return php.intval(low) <= php.intval(postcode) <= php.intval(high)
    return low <= postcode <= high
