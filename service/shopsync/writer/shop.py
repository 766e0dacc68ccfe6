"""Gives all imports one shared way to write to the shop, through its database or its REST API."""

from collections.abc import Iterable
from datetime import tzinfo
from typing import TYPE_CHECKING

from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.numbers import NumberParser
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.settings.imports import Import
from shopsync.settings.sites import WritableSite
from shopsync.stock.book import OrderReader, OrderSelection
from shopsync.stock.database import DatabaseOrders
from shopsync.store.store import Store
from shopsync.wordpress import php
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.units import Units
from shopsync.writer.media.attachments import Attachments, ShopAddresses
from shopsync.writer.polylang import read_languages
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.target import Target
from shopsync.writer.upkeep import Announce, Upkeep
from shopsync.writer.writer import Writer

if TYPE_CHECKING:
    from shopsync.writer.rest.shadow import Shadow

# No mirror can have this name.
NAME = "the shop"
_DIGITS = "woocommerce_price_num_decimals"


async def check_languages(target: Target, languages: Iterable[str]) -> None:
    """Raises UnsafeSiteError if the shop's Polylang lacks any of these languages."""
    async with target.reading() as sql:
        known = (await read_languages(sql)).links
    if lacking := [language for language in languages if language not in known]:
        advice = f"it has {', '.join(known)}" if known else target.advice_on_languages
        what = f"language{'s' if lacking[1:] else ''} {' and '.join(lacking)}"
        raise UnsafeSiteError(f"{NAME} lacks the Polylang {what}: {advice}")


class WritableShop:
    """The shop's writer, attachments and follow-ups, and the facts about the shop that imports need."""

    def __init__(self, settings: Settings, store: Store, addresses: ShopAddresses, announce: Announce) -> None:
        shop = settings.required_shop
        self._shadow: Shadow | None = None
        if shop.database_url:
            self.writer = Writer(store, NAME, Target(NAME, WritableSite.of_shop(shop)), is_the_source=True)
        else:
            from shopsync.writer.rest.writer import RestWriter  # slow to import

            self.writer = RestWriter(store, NAME, shop)
            self._shadow = self.writer.target
        self.target = self.writer.target
        self.upkeep = Upkeep(store, self.writer, announce)
        self.attachments = Attachments(self.target, addresses)

    async def aclose(self) -> None:
        await self.attachments.aclose()
        await self.upkeep.aclose()
        await self.target.aclose()

    async def check(self, languages: Iterable[str] = ()) -> None:
        """Refuses a shop that can't be written safely, or lacks one of the languages."""
        if fault := (await self.target.check()).products_fault:
            raise UnsafeSiteError(fault)
        await check_languages(self.target, languages)

    async def _options(self) -> dict[str, str]:
        await self.target.check()
        async with self.target.reading() as sql:
            return await sql.options((*OPTIONS, _DIGITS))

    async def zone(self) -> tzinfo:
        return Site(await self._options(), {}).zone

    async def tax_classes(self) -> dict[str, str]:
        """Returns the names of the shop's tax classes by slug, without the standard class."""
        if self._shadow:
            return await self._shadow.tax_classes()
        async with self.target.reading() as sql:
            return dict(await sql.rows("SELECT slug, name FROM {wc_tax_rate_classes}"))

    def order_reader(self, selection: OrderSelection) -> OrderReader:
        if not self._shadow:
            return DatabaseOrders(selection)
        from shopsync.stock.rest import RestOrders  # slow to import

        return RestOrders(self._shadow.api, selection)

    async def prepare(self, settings: Import, lease: Lease) -> Notation:
        """Checks and readies the shop for one file, and returns the notation that its cells are read in."""
        await self.check(settings.language_names)
        await self.writer.prepare_target(lease, with_products=not settings.terms)
        gives_categories = "taxonomy:product_cat" in settings.all_fields if settings.match else not settings.terms
        if self._shadow and gives_categories:
            await self._shadow.find_default_category()
        options = await self._options()
        digits = min(abs(php.intval(options.get(_DIGITS, "2"))), 8)
        zone = settings.time_zone or Site(options, {}).zone
        units = Units.from_options(options)
        numbers = NumberParser(settings.decimal_mark, units.currency or "")
        return Notation(numbers, zone, settings.date_format, digits, str(units.weight_unit), str(units.dimension_unit))
