"""Gives all jobs one shared way to write to the shop, through its database or its REST API."""

from collections.abc import Iterable
from datetime import tzinfo
from typing import TYPE_CHECKING

from shopsync.settings import Settings
from shopsync.settings.sites import WritableSite
from shopsync.store.store import Store
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.units import PRICE_DIGITS
from shopsync.writer.media.attachments import Attachments, ShopAddresses
from shopsync.writer.polylang import read_languages
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.sink import Sink
from shopsync.writer.sql_sink import SqlSink
from shopsync.writer.target import Target
from shopsync.writer.upkeep import Announce, Upkeep
from shopsync.writer.writer import Writer

if TYPE_CHECKING:
    from shopsync.wordpress.rest.api import ShopApi

# No mirror can have this name.
NAME = "the shop"


async def check_languages(target: Target, languages: Iterable[str]) -> None:
    """Raises UnsafeSiteError if the shop's Polylang lacks any of these languages."""
    async with target.reading() as sql:
        known = (await read_languages(sql)).links
    if lacking := [language for language in languages if language not in known]:
        advice = f"it has {', '.join(known)}" if known else target.advice_on_languages
        what = f"language{'s' if lacking[1:] else ''} {' and '.join(lacking)}"
        raise UnsafeSiteError(f"{NAME} lacks the Polylang {what}: {advice}")


class WritableShop:
    """The shop as a site to write to: its writer, and the objects that do the work after a write and store images."""

    def __init__(
        self, settings: Settings, store: Store, addresses: ShopAddresses, announce: Announce, keeping: Keeping
    ) -> None:
        shop = settings.required_shop
        # This is the client of the shop's API, if that is how the shop is reached.
        self.api: ShopApi | None = None
        self._shadow = None
        if shop.database_url:
            sink: Sink = SqlSink(Target(NAME, WritableSite.of_shop(shop)), store if shop.binlog else None)
        else:
            from shopsync.writer.rest.shadow import Shadow  # slow to import
            from shopsync.writer.rest.sink import RestSink

            sink = RestSink(store, Shadow(NAME, shop, keeping))
            self._shadow, self.api = sink.target, sink.target.api
        self.writer = Writer(store, NAME, sink, is_the_source=True)
        self.target = sink.target
        self.upkeep = Upkeep(store, self.writer, announce)
        self.attachments = Attachments(self.writer.media, shop, addresses)

    @property
    def may_overwrite_sales(self) -> bool:
        """Whether a write of stock can undo a checkout, as through REST without the plugin. Call `check` first."""
        return bool(self._shadow and not self._shadow.plugin_moves_stock)

    async def aclose(self) -> None:
        await self.attachments.aclose()
        await self.upkeep.aclose()
        await self.target.aclose()

    async def check(self, languages: Iterable[str] = (), taxonomies: Iterable[str] = ()) -> None:
        """Raises UnsafeSiteError if the shop can't be written safely, or lacks one of the languages or taxonomies."""
        if fault := (await self.target.check()).products_fault:
            raise UnsafeSiteError(fault)
        await check_languages(self.target, languages)
        await self.target.check_taxonomies(taxonomies)

    async def options(self) -> dict[str, str]:
        """Returns the options that a `Site` is made from, and `PRICE_DIGITS`."""
        await self.target.check()
        async with self.target.reading() as sql:
            return await sql.options((*OPTIONS, PRICE_DIGITS))

    async def zone(self) -> tzinfo:
        return Site(await self.options(), {}).zone
