"""Checks that a mirror's price rules have what they need: exchange rates, tax rates, and the terms that they name."""

from contextlib import AsyncExitStack, aclosing

from shopsync.features.mirrors.price_sources import PriceSources
from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.stores import ready_store, scratch_store
from shopsync.framework.parts import open_tables
from shopsync.pricing.inputs import PricingInputReader, ShopTables
from shopsync.pricing.providers import fetch_table
from shopsync.pricing.rates import ExchangeRates
from shopsync.pricing.record_pricer import RecordPricer
from shopsync.settings import Settings
from shopsync.wordpress.units import Units
from shopsync.writer.target import Target


async def check_prices(sheet: ResultSheet, settings: Settings, name: str, target: Target, units: Units) -> None:
    """Adds the steps that check the price rules of a mirror, whose source has these units."""
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(ready_store(settings)) or await stack.enter_async_context(
            scratch_store()
        )
        tables = await stack.enter_async_context(aclosing(open_tables(settings))) if settings.shop else None
        rates = ExchangeRates(settings, store, tables)
        sources = PriceSources(settings, name, target, tables, rates, store)
        with sheet.step("prices", "check rates.url, and that both sites' tax rates can be read"):
            pricer = await sources.pricer(units)
            if pricer.currencies and not await rates.in_force():  # The first push will fetch a table.
                pricer = await sources.pricer(units, await fetch_table(settings.rates))
            _judge(sheet, pricer)
            if tables:
                await _check_terms(sheet, tables, pricer, name)


def _judge(sheet: ResultSheet, pricer: RecordPricer) -> None:
    if pricer.fault:
        sheet.fail(pricer.fault, 'do as it says. For a currency that no provider has, set rates.provider = "fixed"')
    elif pricer.staleness:
        sheet.fail(f"{pricer.staleness}, so no new price is made", "see why the job rates fails, in `shopsync status`")
    elif pricer.has_doubtful_rate:
        fix = "give rates.fixed amounts of equal worth, as in { EUR = 1, PLN = 4.25 }"
        sheet.fail(f"the exchange rate looks upside down: {pricer.summary}", fix)
    elif pricer.lacks_standard_rate:
        message = f"{pricer.summary}, since there is no standard tax rate for the store's own address"
        sheet.warn(message, "check the store address and the tax rates in WooCommerce's settings")
    else:
        sheet.ok(pricer.summary)


async def _check_terms(sheet: ResultSheet, tables: ShopTables, pricer: RecordPricer, name: str) -> None:
    reader = PricingInputReader(tables, (), pricer.labels)
    async for _ in reader.pages(()):  # With no IDs it reads only the terms.
        pass
    for warning in reader.warnings:
        sheet.warn(warning, f"correct mirrors.{name}.price.markups or pricing.advertised_by_brand")
