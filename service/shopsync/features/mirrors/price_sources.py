"""Reads what a mirror's prices are made from: both sites' settings and tax rates, exchange rates, and costs."""

import zlib
from collections.abc import Collection, Sequence

from shopsync.core.errors import UnreadableError
from shopsync.features.mirrors.prices import Conditions, MirrorPricer, PrivateInputs
from shopsync.features.mirrors.refusals import with_assumptions
from shopsync.pricing.inputs import ShopTables
from shopsync.pricing.providers import RateTable
from shopsync.pricing.rates import ExchangeRates
from shopsync.settings import Settings
from shopsync.wordpress.records import Product
from shopsync.wordpress.sql import Row, slots
from shopsync.wordpress.tax_rates import TaxFactors
from shopsync.wordpress.units import PRICE_DIGITS, UNIT_OPTIONS, Units, price_digits
from shopsync.writer.target import Target

# Products fall into this many groups by their IDs, and the private inputs of each group have one checksum.
GROUPS = 256
# A copy of a shop that is read through REST is refreshed for up to this many products by ID, and otherwise by date.
_MOST_BY_ID = 100


class PriceSources:
    """Makes one mirror's pricer, and reads the private inputs: the shop's costs and advertised minimums.

    `tables` is None on a follower, which has only the feed.
    """

    def __init__(
        self, settings: Settings, name: str, target: Target, tables: ShopTables | None, rates: ExchangeRates
    ) -> None:
        self._pricing, self._mirror = settings.pricing, settings.mirrors[name]
        assert self._mirror.price
        self._uses_cost = self._mirror.price.uses_cost
        self._keys = [self._pricing.advertised_key, *([self._pricing.cost_key] if self._uses_cost else [])]
        self._target, self._tables, self.rates = target, tables, rates

    async def pricer(self, stated: Units, table: RateTable | None = None) -> MirrorPricer:
        """Makes a pricer for records that state these units. It uses the rates in force, unless `table` is given."""
        await self._target.check()
        async with self._target.reading() as sql:
            options = await sql.options((*UNIT_OPTIONS, PRICE_DIGITS))
        shop, site = with_assumptions(stated, self._mirror.assume), Units.from_options(options)
        table = table or await self.rates.in_force()
        rates, staleness = (table.rates, self.rates.staleness(table) or "") if table else ({}, "")
        conditions = Conditions(shop, site, price_digits(options), rates, staleness)
        bases_differ = shop.adds_tax != site.adds_tax
        needs_shops = bases_differ and stated.taxes_enabled and not site.prices_include_tax
        needs_sites = (bases_differ and not needs_shops) or (self._uses_cost and site.prices_include_tax)
        try:
            if needs_shops:
                conditions = conditions._replace(shop_taxes=await self._shop_taxes())
            if needs_sites and site.taxes_enabled:
                conditions = conditions._replace(site_taxes=await self._target.tax_factors())
        except UnreadableError as error:
            conditions = conditions._replace(fault=str(error))
        return MirrorPricer(self._pricing, self._mirror, conditions)

    async def _shop_taxes(self) -> TaxFactors:
        if not self._tables:
            raise UnreadableError("a follower can't read the shop's tax rates. Give both sites the same tax settings")
        return await self._tables.tax_factors()

    async def private_inputs(self, products: Sequence[Product]) -> PrivateInputs:
        """Returns the private inputs of these products and their variations."""
        if not (self._tables and products):
            return {}
        product_ids = [product.id for product in products]
        await self._tables.refresh(product_ids if len(products) <= _MOST_BY_ID else None, ())
        ids = [*product_ids, *(one.id for product in products for one in product.variations)]
        query = f"SELECT meta_id, post_id, meta_key, meta_value FROM {{postmeta}} WHERE meta_key IN {slots(self._keys)}"
        async with self._tables.reading() as sql:
            rows = await sql.rows_among(f"{query} AND post_id IN", ids, *self._keys)
        # Of several rows with one key, the first counts.
        return {(post_id, key): value for _, post_id, key, value in sorted(rows, reverse=True)}

    async def checksums(self) -> list[int]:
        """Returns a checksum of the private inputs of each group of products."""
        sums = [0] * GROUPS
        if not self._tables:
            return sums

        def add(rows: Collection[Row]) -> None:
            for product_id, *row in rows:
                sums[product_id % GROUPS] += zlib.crc32(repr(row).encode())

        await self._tables.refresh(None, ())
        async with self._tables.reading() as sql:
            await sql.stream(
                add,
                "SELECT CASE post_type WHEN 'product_variation' THEN post_parent ELSE ID END, ID, meta_key, meta_value"
                f" FROM {{postmeta}} JOIN {{posts}} ON ID = post_id WHERE meta_key IN {slots(self._keys)}",
                *self._keys,
            )
        return sums
