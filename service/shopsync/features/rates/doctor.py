"""Checks that the provider of exchange rates has a usable table, with every currency that is needed."""

import asyncio
from contextlib import aclosing, suppress

from shopsync.core.errors import UnavailableError
from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.reach import reach_fix
from shopsync.framework.doctor.stores import scratch_store
from shopsync.framework.parts import open_tables
from shopsync.pricing.inputs import read_options
from shopsync.pricing.providers import fetch_table
from shopsync.pricing.rates import ExchangeRates
from shopsync.settings import Settings

# How long to wait for the shop to tell its currency.
_PATIENCE_SECONDS = 10


async def check_rates(settings: Settings, sheet: ResultSheet) -> None:
    async with scratch_store() as store, aclosing(open_tables(settings)) as shop:
        shop_currency = None
        with suppress(UnavailableError, TimeoutError):  # the shop's checks say why
            async with asyncio.timeout(_PATIENCE_SECONDS):
                shop_currency = (await read_options(shop)).currency
        needed = sorted(settings.foreign_currencies | ({shop_currency} if shop_currency else set()))
        rates = ExchangeRates(settings, store, shop)
        otherwise = "check rates.url and any firewall between, or choose another rates.provider"
        with sheet.step("table", reach_fix("rates.url", otherwise=otherwise)):
            if needed == [shop_currency]:
                sheet.ok("none is needed: the settings name only the shop's currency")
                return
            # The scratch store has no table, so `in_force` gives the settings' fixed table or nothing.
            table = await rates.in_force() or await fetch_table(settings.rates)
            if not (fault := rates.fault_of(table, None, needed)):
                sheet.ok(f"the {table.provider} table of {table.date} has {', '.join(needed)}")
            elif table.provider == "fixed":
                sheet.fail(f"the fixed table {fault}", "add it to rates.fixed")
            elif table.rates.keys() >= set(needed):
                fix = "check this machine's clock and rates.max_age_days, or choose another rates.provider"
                sheet.fail(f"the provider's table {fault}", fix)
            else:
                sheet.fail(f"the provider's table {fault}", 'correct the currency, or set rates.provider = "fixed"')
