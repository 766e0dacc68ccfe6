"""Reads what a mirror's prices are made from: both sites' settings and tax rates, exchange rates, and costs."""

from decimal import Decimal

from msgspec import Struct

from shopsync.catalogue.scope import price_labels
from shopsync.catalogue.term_memory import FormerNames
from shopsync.core.errors import UnreadableError
from shopsync.features.mirrors.refusals import with_assumptions
from shopsync.pricing.inputs import ShopTables
from shopsync.pricing.private_inputs import PrivateInputReader
from shopsync.pricing.providers import RateTable
from shopsync.pricing.rates import ExchangeRates
from shopsync.pricing.record_pricer import Conditions, RecordPricer
from shopsync.settings import Settings
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.wordpress.tax_rates import TaxFactors
from shopsync.wordpress.units import PRICE_DIGITS, UNIT_OPTIONS, Units, price_digits
from shopsync.writer.target import Target


class _TypedRates(Struct, frozen=True):
    """The setting `rates.fixed`, as it is now or as it was when prices made from it were approved."""

    amounts: dict[str, Decimal] = {}


class PriceSources:
    """Makes one mirror's pricer, and reads the private inputs: the shop's costs and advertised minimums.

    `tables` is None on a follower, which has only the feed.
    """

    def __init__(
        self,
        settings: Settings,
        name: str,
        target: Target,
        tables: ShopTables | None,
        rates: ExchangeRates,
        store: Store,
    ) -> None:
        self._typed_rates = _TypedRates(settings.rates.fixed if settings.rates.provider == "fixed" else {})
        self._approved_rates = SavedState(store, f"mirror_approved_rates:{name}", _TypedRates())
        self._pricing, self._mirror = settings.pricing, settings.mirrors[name]
        assert self._mirror.price
        self._rules = self._mirror.price
        self._uses_cost = self._rules.uses_cost
        self.private_inputs = PrivateInputReader(self._pricing, tables, uses_cost=self._uses_cost)
        self.former_names = FormerNames(store, price_labels(self._pricing, self._rules))
        self._target, self._tables, self.rates = target, tables, rates

    async def pricer(self, stated: Units, table: RateTable | None = None) -> RecordPricer:
        """Makes a pricer for records that state these units. It uses the rates in force, unless `table` is given."""
        await self._target.check()
        async with self._target.reading() as sql:
            options = await sql.options((*UNIT_OPTIONS, PRICE_DIGITS))
        shop, site = with_assumptions(stated, self._mirror.assume), Units.from_options(options)
        table = table or await self.rates.in_force()
        rates, staleness = (table.rates, self.rates.staleness(table) or "") if table else ({}, "")
        is_unproven = bool(self._typed_rates.amounts) and self._typed_rates != await self._approved_rates.load()
        conditions = Conditions(shop, site, price_digits(options), rates, staleness, are_rates_unproven=is_unproven)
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
        return RecordPricer(self._pricing, self._rules, conditions, self.former_names, self._mirror.tax_class_for)

    async def approve_rates(self) -> None:
        """Notes that a person has approved prices that were made from the rates in the settings."""
        await self._approved_rates.move(await self._approved_rates.load(), self._typed_rates)

    async def _shop_taxes(self) -> TaxFactors:
        if not self._tables:
            raise UnreadableError("a follower can't read the shop's tax rates. Give both sites the same tax settings")
        return await self._tables.tax_factors()
