"""Plugs the exchange rates' job and status into the application. `pricing/rates.py` does the work."""

from collections.abc import Iterable
from functools import partial
from typing import Self

from shopsync.framework.details import PRICES_NOTE, Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import Feature, RunRequest, Wording
from shopsync.framework.health import RatesStatus
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.run import Run
from shopsync.settings import Settings
from shopsync.settings.pricing import REPRICE
from shopsync.store.findings import Kind


def _names_currencies(settings: Settings) -> bool:
    has_rules = settings.repricing or settings.marketplaces or settings.imports_with_margins or settings.priced_exports
    return bool(has_rules and settings.foreign_currencies)


class RatesFeature(Feature):
    """`[rates]` in the settings: the exchange rates in use. A job fetches new ones, unless the settings fix them."""

    subject = "rates"
    wording = Wording("Approving puts the new table in force, and prices follow it.")

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.rates = rates = parts.rates
        self.gates = [rates.gate]
        self.jobs, provider = [rates.job] if rates.job else [], parts.settings.rates.provider
        if rates.job or provider == "fixed":
            self.title, self.caption = (
                "Exchange rates",
                f"From {provider.upper()}" if rates.job else "Fixed in the settings",
            )

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if _names_currencies(parts.settings) or parts.settings.priced_mirrors else []

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.rates.doctor import check_rates

        # A mirror's own checks cover the rates that it needs.
        return [Check("rates", partial(check_rates, settings))] if _names_currencies(settings) else []

    async def approve(self, run: Run) -> RunRequest | None:
        await self.rates.approve(run)
        return RunRequest(REPRICE) if self.parts.settings.repricing else None

    async def inspect(self, sheet: StatusSheet) -> None:
        table, provider = await self.rates.in_force(), self.parts.settings.rates.provider
        sheet.status.rates = RatesStatus(provider, table.date if table else None, sheet.held_runs(*self.gates))
        if self.jobs:
            sheet.card.facts.append(f"the table of {table.date}" if table else "no table yet")
        if staleness := table and self.rates.staleness(table):
            sheet.problem(Kind.STALE, f"the table of exchange rates in force {staleness}")

    async def details(self, visit: Visit) -> list[Section]:
        if not (table := await self.rates.in_force()):
            return []
        base = min(table.rates, key=lambda currency: table.rates[currency] != 1, default="")
        rows = [
            [f"{table.rates[base]} {base}", f"= {rate} {to}"] for to, rate in sorted(table.rates.items()) if to != base
        ]
        return [Section("The rates in force", PRICES_NOTE, columns=("Amount", "Is worth"), rows=rows)]
