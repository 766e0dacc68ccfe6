"""Follows the shop's settings that no record tells: its tax rates, how it shows prices, its name and language."""

import asyncio
import time
import zlib
from collections.abc import Mapping
from contextlib import aclosing, suppress

from msgspec import Struct, json
from msgspec.structs import replace

from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.features.exports.format import ShopName
from shopsync.framework.parts import Parts
from shopsync.pricing.inputs import ShopTables
from shopsync.pricing.private_inputs import PrivateInputReader
from shopsync.settings import Settings, Shop
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState
from shopsync.wordpress.languages import POLYLANG_SETTINGS, default_language
from shopsync.wordpress.records import Product
from shopsync.wordpress.tax_rates import StoreAddress, TaxRate, rates_at, read_tax_rates
from shopsync.wordpress.units import PRICE_DIGITS, PRICES_INCLUDE_TAX, TAXES, Units, price_digits

_DISPLAY, _ROUND_AT_SUBTOTAL = "woocommerce_tax_display_shop", "woocommerce_tax_round_at_subtotal"
_BASED_ON, _DEFAULT_ADDRESS = "woocommerce_tax_based_on", "woocommerce_default_customer_address"
_TAX_OPTIONS = (TAXES, PRICES_INCLUDE_TAX, _DISPLAY, _ROUND_AT_SUBTOTAL, _BASED_ON, _DEFAULT_ADDRESS)
_OPTIONS = ("blogname", "home", POLYLANG_SETTINGS, PRICE_DIGITS, *_TAX_OPTIONS)
# Polylang has had these routes since version 3.7.
_POLYLANG_API = "pll/v1"
# The pause between two looks. Through REST, each request makes the shop load WordPress.
_DATABASE_SECONDS, _REST_SECONDS = 5, 300
# The pause is also at least this many times as long as the last look took, so that the shop stays healthy.
_PAUSE_FACTOR = 30
_TIMEOUT_SECONDS = 20


class TaxSettings(Struct, frozen=True):
    """How the storefront taxes the prices that it shows to a visitor who has given no address."""

    shows_tax: bool
    rounds_each_rate: bool
    # The rates at the shop's own address, which a stored price may include, and those that a visitor is charged.
    at_shop: list[TaxRate]
    for_visitors: list[TaxRate]
    # Why the rates are unknown.
    fault: str = ""
    is_stored_with_tax: bool = False


class Storefront(Struct, frozen=True):
    """The shop's settings that shape an export. By default nothing is known, as on a follower."""

    name: ShopName = ShopName()
    # How many decimals it shows. It is None if the shop has never been asked.
    digits: int | None = None
    # This is None if the shop has taxes off.
    tax: TaxSettings | None = None
    # A checksum of the costs and advertised minimums, if some export has price rules.
    private_inputs: int = 0
    # Polylang's default language. It is empty if there is none, or it is unknown.
    language: str = ""

    @property
    def signature(self) -> str:
        return short_digest(json.encode(self).decode())

    def units_of(self, product: Product) -> Units:
        """Returns a record's units, on the storefront's tax basis: records lag behind that until the next scan."""
        units = Units.of(product)
        if self.digits is None:
            return units
        includes_tax = bool(self.tax and self.tax.is_stored_with_tax)
        return units._replace(taxes_enabled=bool(self.tax), prices_include_tax=includes_tax)


class _Seen(Struct, frozen=True):
    """The storefront as it was last read, and why and since when it can't be read again."""

    storefront: Storefront = Storefront()
    fault: str = ""
    failed_at: float = 0


class StorefrontWatch:
    """Reads the storefront's settings now and then, and saves them for all exports and processes."""

    def __init__(self, parts: Parts) -> None:
        self.seen = SavedState(parts.store, "storefront", _Seen())
        self._settings, self._shop = parts.settings, parts.settings.shop
        self._tables = parts.tables if needs_tables(parts.settings) else None
        self._next_look = 0.0

    async def look_if_due(self) -> bool:
        """Looks if the pause after the last look is over. This is a worker's loop, so it returns False."""
        if time.monotonic() >= self._next_look:
            await self.look()
        return False

    async def look(self) -> None:
        """Reads and saves the settings. If the shop does not answer, those that were saved stay in force."""
        if not self._shop:
            return
        started, before = time.monotonic(), await self.seen.load()
        try:
            now = _Seen(await read_storefront(self._settings, self._tables))
        except (UnavailableError, TimeoutError) as error:
            now = replace(before, fault=str(error) or "it does not answer", failed_at=before.failed_at or time.time())
            seconds = 0.0
        else:
            seconds = time.monotonic() - started
        if json.encode(now) != json.encode(before):
            await self.seen.move(before, now)
        pause = _DATABASE_SECONDS if self._shop.database_url else _REST_SECONDS
        self._next_look = time.monotonic() + max(pause, seconds * _PAUSE_FACTOR)


def needs_tables(settings: Settings) -> bool:
    """Whether `read_storefront` reads the shop's tables, which through REST means keeping a copy of them."""
    return bool(settings.shop and (settings.shop.database_url or settings.priced_exports))


async def read_storefront(settings: Settings, tables: ShopTables | None) -> Storefront:
    """Asks the shop. `tables` may be None if `needs_tables` is false."""
    shop = settings.required_shop
    async with asyncio.timeout(_TIMEOUT_SECONDS):
        storefront = await (_read_database(tables) if tables and shop.database_url else _read_rest(shop))
    if shop.home_url:
        storefront = replace(storefront, name=storefront.name._replace(home=shop.home_url))
    if priced := settings.priced_exports:
        uses_cost = any(one.price and one.price.uses_cost for one in priced)
        reader = PrivateInputReader(settings.pricing, tables, uses_cost=uses_cost)
        storefront = replace(storefront, private_inputs=zlib.crc32(json.encode(await reader.checksums())))
    return storefront


async def _read_database(tables: ShopTables) -> Storefront:
    async with tables.reading() as sql:
        options, tax = await sql.options(_OPTIONS), None
        if options.get(TAXES) == "yes":
            try:
                tax = _tax_settings(options, *await read_tax_rates(sql, "the shop"))
            except UnreadableError as error:
                tax = replace(_tax_settings(options, StoreAddress("", "", "", ""), []), fault=str(error))
    name = ShopName(options.get("blogname", ""), options.get("home", ""))
    return Storefront(name, price_digits(options), tax, language=default_language(options))


async def _read_rest(shop: Shop) -> Storefront:
    from shopsync.wordpress.rest.api import RefusedError, ShopApi  # slow to import
    from shopsync.wordpress.rest.options import options_in
    from shopsync.wordpress.rest.tax_rates import fetch_tax_rates

    name, language, tax = ShopName(home=shop.url or ""), "", None
    async with aclosing(ShopApi(shop)) as api:
        options = await options_in(api, "general")
        with suppress(RefusedError):  # some security plugins close the API's index
            index = (await api.get("", _fields="name,home,namespaces")).body
            name = ShopName(str(index.get("name") or ""), str(index.get("home") or name.home))
            if _POLYLANG_API in (index.get("namespaces") or ()):
                languages = await api.unpaged(f"{_POLYLANG_API}/languages", _fields="slug,is_default")
                language = next((str(one["slug"]) for one in languages if one.get("is_default")), "")
        if options.get(TAXES) == "yes":
            options |= await options_in(api, "tax")
            tax = _tax_settings(options, *await fetch_tax_rates(api))
    return Storefront(name, price_digits(options), tax, language=language)


def _tax_settings(options: Mapping[str, str], shop: StoreAddress, rates: list[TaxRate]) -> TaxSettings:
    """Works out the rates as WooCommerce does. A visitor whom it would locate by address is taken to be at home."""
    at_shop = rates_at(shop, rates)
    if options.get(_BASED_ON) == "base":
        for_visitors = at_shop
    elif options.get(_DEFAULT_ADDRESS, "base"):
        for_visitors = rates_at(shop._replace(postcode="", city=""), rates)
    else:
        for_visitors = []
    return TaxSettings(
        shows_tax=options.get(_DISPLAY) == "incl",
        rounds_each_rate=options.get(_ROUND_AT_SUBTOTAL) != "yes",
        at_shop=at_shop,
        for_visitors=for_visitors,
        is_stored_with_tax=options.get(PRICES_INCLUDE_TAX) == "yes",
    )
