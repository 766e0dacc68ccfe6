"""Builds the exchange rates, the repricing and the marketplaces that the settings name, and their jobs."""

from typing import TYPE_CHECKING

from shopsync.app.runtime.moves import MoveGuard
from shopsync.core.errors import NotFoundError
from shopsync.runs.gate.gate import Gate
from shopsync.runs.job import Job
from shopsync.runs.run import Run
from shopsync.settings import Settings
from shopsync.settings.imports import EVERY_FIELD
from shopsync.store.store import Store

if TYPE_CHECKING:
    from shopsync.features.marketplaces.marketplace import MarketplaceJob
    from shopsync.features.repricing.repricer import Repricer
    from shopsync.pricing.inputs import ShopTables
    from shopsync.pricing.rates import ExchangeRates
    from shopsync.writer.shop import WritableShop


class PriceParts:
    """The parts that work out prices: exchange rates, repricing and marketplaces.

    Each part's code is imported only when used, so that other commands start quickly.
    """

    def __init__(self, settings: Settings, store: Store, shop: "WritableShop | None", moves: MoveGuard) -> None:
        self._settings = settings
        self._moves = moves
        self._store = store
        self.tables: ShopTables | None = None
        self.rates: ExchangeRates | None = None
        self.repricer: Repricer | None = None
        self.marketplaces: dict[str, MarketplaceJob] = {}
        self.jobs: list[Job] = []
        # Each job's gate, by the job's name. The rates' gate is not among them.
        self._gates: dict[str, Gate] = {}
        if settings.repricing or settings.marketplaces:
            self._add(settings, store, shop)

    def _add(self, settings: Settings, store: Store, shop: "WritableShop | None") -> None:
        from shopsync.pricing.rates import ExchangeRates

        self.tables = tables = open_tables(settings)
        self.rates = rates = ExchangeRates(settings, store, tables)
        self.jobs += filter(None, [rates.job])
        if settings.repricing and shop:
            self._add_repricer(tables, rates, shop)
        for name in settings.marketplaces:
            self._add_marketplace(name, tables, rates)

    def _add_repricer(self, tables: "ShopTables", rates: "ExchangeRates", shop: "WritableShop") -> None:
        from shopsync.features.imports.apply.ledger import ledger_key
        from shopsync.features.repricing.repricer import Repricer

        prices = {"regular_price", "sale_price", EVERY_FIELD}
        # The names of the imports that write prices, by the meta key of their ledger.
        owners = {
            ledger_key(name): name
            for name, one in self._settings.imports.items()
            if prices & {claim.partition(" (")[0] for claim in one.claims}
        }
        self.repricer = Repricer(self._settings, self._store, tables, rates, (shop.writer, shop.upkeep), owners)
        self.jobs.append(self.repricer.job)
        self._gates[self.repricer.job.name] = self.repricer.gate

    def _add_marketplace(self, name: str, tables: "ShopTables", rates: "ExchangeRates") -> None:
        from shopsync.features.marketplaces.marketplace import MarketplaceJob

        marketplace = self.marketplaces[name] = MarketplaceJob(self._settings, self._store, name, tables, rates)
        self.jobs.append(self._moves.guard(marketplace.job))
        self._gates[marketplace.job.name] = marketplace.gate

    def marketplace(self, name: str) -> "MarketplaceJob":
        if name not in self.marketplaces:
            known = ", ".join(self.marketplaces) or "none in the settings"
            raise NotFoundError(f"there is no marketplace named {name!r}; there are {known}")
        return self.marketplaces[name]

    async def approve(self, run: Run) -> Job | None:
        """Approve what a run holds, and return the job whose next run will act on that, if there is one."""
        if self.rates and run.job not in self._gates:
            await self.rates.approve(run)
            return self.repricer.job if self.repricer else None
        if run.state.is_active or not await self._gates[run.job].approve(run.id):
            raise run.nothing_held_error()
        return next(job for job in self.jobs if job.name == run.job)

    async def aclose(self) -> None:
        for marketplace in self.marketplaces.values():
            await marketplace.channel.aclose()
        if self.tables:
            await self.tables.aclose()


def open_tables(settings: Settings) -> "ShopTables":
    """Open the shop's tables for pricing, through its database or else its REST API. The caller closes them."""
    if settings.required_shop.database_url:
        from shopsync.pricing.inputs import DatabaseTables

        return DatabaseTables(settings.required_shop)
    from shopsync.pricing.rest_tables import RestTables

    return RestTables(settings.required_shop)
