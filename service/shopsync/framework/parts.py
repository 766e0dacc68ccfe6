"""The objects that all features in a process share, such as shopsync's own database and the shop's writer."""

from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.framework.feature import Features
from shopsync.framework.moves import MoveGuard
from shopsync.runs.runs import Runs
from shopsync.settings import PRODUCTS, Settings
from shopsync.sources.bulk_hints import BulkHint
from shopsync.sources.hints import HintQueue
from shopsync.sources.origin import RECONCILE, Origin
from shopsync.store.saved_imports import SavedImport
from shopsync.store.store import Store

if TYPE_CHECKING:
    from shopsync.pricing.inputs import ShopTables
    from shopsync.pricing.rates import ExchangeRates
    from shopsync.stock.changed_orders import ChangedOrders
    from shopsync.stock.orders import CompletedOrders
    from shopsync.stock.shop_stock import ShopStock
    from shopsync.writer.announcements import Announcement
    from shopsync.writer.rest.keeping import Keeping
    from shopsync.writer.shop import WritableShop
    from shopsync.writer.upkeep import Upkeep
    from shopsync.writer.writer import Writer


class WrittenSite(NamedTuple):
    """A WordPress site that shopsync writes to: a mirror, or the shop."""

    writer: "Writer"
    upkeep: "Upkeep"


@dataclass
class Parts:
    """The shared objects that each feature receives in its constructor.

    `shop`, `tables` and `rates` are imported and opened when a feature first uses them, so that commands start quickly.
    """

    settings: Settings
    store: Store
    catalogue: Catalogue
    feed: Feed
    runs: Runs
    hints: HintQueue
    origin: Origin
    moves: MoveGuard
    features: Features
    # This makes a worker check at once whether the job with the given name has work.
    wake: Callable[[str], None]
    # This runs an incremental scan, and waits for its end.
    scan_source: Callable[[], Coroutine[Any, Any, None]]
    # This compares our clock with the source's, so that `trusted_time` is up to date.
    compare_clocks: Callable[[], Awaitable[None]]
    # The imports that were saved on the dashboard, by name. All are in `settings`, except those that have a fault here.
    saved_imports: Mapping[str, SavedImport] = field(default_factory=dict)
    saved_import_faults: Mapping[str, str] = field(default_factory=dict)
    # This is set if the settings have no supplier, but the store remembers some, whose offers may still stand.
    has_only_former_suppliers: bool = False
    # The sites that are written to, by name. Their runs can be undone.
    sites: dict[str, WrittenSite] = field(default_factory=dict)
    writes_to_shop: bool = False
    _opened: AsyncExitStack = field(default_factory=AsyncExitStack)

    def with_settings(self, settings: Settings) -> "Parts":
        """Return parts for settings that differ in their imports. They have no feature yet. The caller closes them."""
        features = Features(self.features.classes)
        return replace(
            self, settings=settings, features=features, sites={}, writes_to_shop=False, _opened=AsyncExitStack()
        )

    @cached_property
    def shop(self) -> "WritableShop":
        """The shop, opened for writing. A feature that writes to it must read this property in its constructor."""
        from shopsync.writer.shop import WritableShop

        shop = WritableShop(self.settings, self.store, self.origin.source.addresses, self._announce, self._keeping())
        self._opened.push_async_callback(shop.aclose)
        self.sites[shop.writer.name], self.writes_to_shop = WrittenSite(shop.writer, shop.upkeep), True
        return shop

    def _keeping(self) -> "Keeping":
        """Says how the local copy of a shop that is reached through REST is kept between passes."""
        from shopsync.writer.rest.keeping import Keeping
        from shopsync.writer.rest.news import ShopNews

        return Keeping.of_shop(self.settings, ShopNews(self.store, self.feed, RECONCILE))

    async def _announce(self, written: list["Announcement"]) -> None:
        """Queue the products that jobs wrote to the shop for the feed, and notify all features but the job's own."""
        await self.hints.add_bulk(PRODUCTS, [BulkHint(sorted(one.ids), one.other_keys) for one in written])
        for feature in self.features:
            if ids := set[int]().union(*(one.ids for one in written if one.job not in feature.run_titles)):
                await feature.on_saved(ids)

    @cached_property
    def shop_stock(self) -> "ShopStock":
        """A reader of the shop's stock, with the sales that it includes. Read this property in a constructor."""
        from shopsync.stock.shop_stock import ShopStock

        stock = ShopStock(self.settings, self.store, self.shop if self.settings.shop else None)
        self._opened.push_async_callback(stock.aclose)
        return stock

    @cached_property
    def shop_orders(self) -> "ChangedOrders":
        """A reader of the shop's own orders, which needs no right to write."""
        from shopsync.stock.changed_orders import OrdersInDatabase

        if not self.tables.is_copy:
            return OrdersInDatabase(self.tables.reading, "the shop")
        from shopsync.pricing.rest_tables import RestTables
        from shopsync.stock.rest import OrdersThroughRest

        assert isinstance(self.tables, RestTables)
        return OrdersThroughRest(self.tables.api)

    async def note_sold(self, product_ids: Collection[int]) -> None:
        """Has the translations of these products take on their sales."""
        from shopsync.runs.due_work import Work, WorkQueue
        from shopsync.stock.sales import TRANSLATIONS

        if product_ids and self.settings.imports_translations:
            await WorkQueue(self.store, TRANSLATIONS).put(Work(item=id_) for id_ in sorted(product_ids))
            self.wake(TRANSLATIONS)

    @cached_property
    def completed_orders(self) -> "CompletedOrders":
        """The shop's recent completed orders, which all imports share."""
        from shopsync.stock.orders import CompletedOrders

        return CompletedOrders(self.shop)

    @cached_property
    def tables(self) -> "ShopTables":
        """A reader of the shop's tables, for data that the feed's records lack, such as costs."""
        tables = open_tables(self.settings, self._keeping())
        self._opened.push_async_callback(tables.aclose)
        return tables

    @cached_property
    def rates(self) -> "ExchangeRates":
        from shopsync.pricing.rates import ExchangeRates

        return ExchangeRates(self.settings, self.store, self.tables if self.settings.shop else None)

    async def aclose(self) -> None:
        """Close every feature, and then the shared connections that the features have opened."""
        for feature in self.features:
            self._opened.push_async_callback(feature.aclose)
        await self._opened.aclose()


def open_tables(settings: Settings, keeping: "Keeping | None" = None) -> "ShopTables":
    """Open the shop's tables for reading, through its database or else its REST API. The caller closes them."""
    if settings.required_shop.database_url:
        from shopsync.pricing.inputs import DatabaseTables

        return DatabaseTables(settings.required_shop)
    from shopsync.pricing.rest_tables import RestTables

    return RestTables(settings.required_shop, keeping)
