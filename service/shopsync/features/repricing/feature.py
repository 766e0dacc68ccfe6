"""Plugs repricing's job, status and commands into the application."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Self

from shopsync.framework.details import PRICES_NOTE, Section, Visit
from shopsync.framework.feature import WRITES_TO_THE_SHOP, Feature, RunRequest
from shopsync.framework.health import RepricingStatus
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.settings.pricing import REPRICE

if TYPE_CHECKING:
    from shopsync.pricing.breakdowns import PriceBreakdown


class RepricingFeature(Feature):
    """`[repricing]`: sets the shop's prices from their source prices or costs."""

    subject, title, caption = REPRICE, "Repricing", "Prices"
    wording = WRITES_TO_THE_SHOP
    does_upkeep = True

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.repricing.repricer import Repricer

        super().__init__(parts)
        self.repricer = Repricer(parts.settings, parts.store, parts.tables, parts.rates, parts.shop)
        self.jobs, self.gates = [self.repricer.job], [self.repricer.gate]
        self.shop_keys = parts.settings.pricing.meta_keys

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.repricing else []

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        from shopsync.features.repricing.repricer import RESYNC

        return RunRequest(job, RESYNC)

    async def inspect(self, sheet: StatusSheet) -> None:
        sheet.status.repricing = RepricingStatus(sheet.held_runs(*self.gates))

    async def details(self, visit: Visit) -> list[Section]:
        return [Section("Prices", f"The shop's prices follow their costs or source prices. {PRICES_NOTE}")]

    async def price_breakdowns(self, ids: list[int]) -> list["PriceBreakdown"]:
        from shopsync.pricing.breakdowns import break_down

        return await break_down(
            self.parts.tables, ids, await self.repricer.updater(), "repricing", store=self.parts.store
        )

    async def on_saved(self, ids: Collection[int]) -> None:
        await self.repricer.note_saved(ids)
        self.parts.wake(self.job.name)
