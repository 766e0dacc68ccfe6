"""Connects to a site that is written to, opens its transactions, and checks first that writing is safe.

A source key is the meta row that holds a post's ID at its source.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from difflib import get_close_matches

from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError

from shopsync.core.errors import UnavailableError
from shopsync.settings.sites import PRODUCT_TAXONOMIES, ShopAsSite, WritableSite
from shopsync.settings.values import short_digest
from shopsync.store.dialect import reporting_outage, site_engine
from shopsync.store.shop_pool import ShopPool
from shopsync.store.site_dialect import is_conflict
from shopsync.wordpress.tax_rates import TaxFactors, read_tax_factors
from shopsync.writer.caches import StaleCaches
from shopsync.writer.object_cache import object_cache_sign
from shopsync.writer.plugin import Plugin, Registered
from shopsync.writer.schema import Schema, UnsafeSiteError, check_schema
from shopsync.writer.source_keys import SourceKeyIndex
from shopsync.writer.sql import ConflictError, SiteSql

_CHECK_SECONDS = 60
_WOOCOMMERCES_TAXONOMIES = {*PRODUCT_TAXONOMIES, "product_shipping_class"}
# A writer waits this long for the site's lock, which is longer than the server lets a paused writer keep it.
_LOCK_WAIT_SECONDS = 30


class _OwnPool:
    """A connection pool for a site other than the shop. Unlike the shop's pool, it has only one user."""

    def __init__(self, settings: WritableSite) -> None:
        assert settings.database_url
        engine = site_engine(make_url(settings.database_url.get_secret_value()))
        self.writing, self.aclose = engine.connect, engine.dispose


class Target:
    """A site that is written to, with its database, its index of source keys and its plugin."""

    advice_on_languages = "install Polylang, and add it under Languages"

    def __init__(self, what: str, settings: WritableSite) -> None:
        self.what = what
        self.settings = settings
        self.source_key_index = SourceKeyIndex()
        self.plugin: Plugin | None = None
        self.address = short_digest(settings.address)
        self._connections = ShopPool.of(settings.shop) if isinstance(settings, ShopAsSite) else _OwnPool(settings)
        self._process_lock = asyncio.Lock()
        # This is set while the database runs a batch's longest statement: see `Writer.meanwhile`.
        self.lull = asyncio.Event()
        self.schema: Schema | None = None
        self._checked_at = 0.0
        self._plugin_has_answered = False

    async def aclose(self) -> None:
        await self._connections.aclose()
        if self.plugin:
            await self.plugin.aclose()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[SiteSql]:
        """Opens a connection for reading, which takes no lock and writes nothing."""
        async with self._connect(is_dry=True) as sql:
            yield sql

    @asynccontextmanager
    async def transaction(self, *, is_dry: bool = False) -> AsyncIterator[SiteSql]:
        """Opens a transaction that holds the site's lock until it commits. With `is_dry`, it takes no database lock."""
        async with self._process_lock, self._connect(is_dry=is_dry) as sql:
            await self._lock_site(sql)
            yield sql
            await sql.connection.commit()

    @asynccontextmanager
    async def _connect(self, *, is_dry: bool) -> AsyncIterator[SiteSql]:
        with reporting_outage(f"the database of {self.what}"):
            try:
                async with self._connections.writing() as connection:
                    yield SiteSql(connection, self.settings.table_prefix, is_dry=is_dry)
            except DBAPIError as error:
                if is_conflict(error):
                    raise ConflictError from None
                raise

    async def _lock_site(self, sql: SiteSql) -> None:
        """Takes the site's lock, and keeps trying while another writer has it."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                return await self.source_key_index.lock_site(sql)
            except DBAPIError as error:
                if not is_conflict(error):
                    raise
            if time.monotonic() > deadline:
                raise UnavailableError(f"{self.what} has been locked by another writer for {_LOCK_WAIT_SECONDS} s")
            await sql.connection.rollback()
            await asyncio.sleep(random.uniform(0.002, 0.02))

    async def post_ids_by_source(self, key: str) -> Mapping[str, int]:
        """Returns a map from each value of the source key's meta key, `key`, to the ID of the post with that value."""
        async with self.transaction(is_dry=True) as sql:
            return await self.source_key_index.of(sql, key)

    @asynccontextmanager
    async def own_options(self, names: Collection[str], *, is_dry: bool = False) -> AsyncIterator[dict[str, str]]:
        """Yields the site's values of these options of ours, whose names begin with `shopsync_`, and saves any edits.

        An option that is missing is empty, and one that is made empty is deleted. With `is_dry`, nothing is saved.
        """
        async with self.transaction(is_dry=is_dry) as sql:
            stored = dict.fromkeys(names, "") | await sql.options(tuple(names))
            yield (options := stored.copy())
            edits = {name: value for name, value in options.items() if value != stored[name]}
            await sql.execute_among("DELETE FROM {options} WHERE option_name IN", edits)
            rows = [(name, value, "no") for name, value in edits.items() if value]
            await sql.insert("options", ("option_name", "option_value", "autoload"), rows)

    async def read_products(self, ids: Collection[int]) -> None:
        """If these tables are a copy of the site's, reads these products or variations into it again."""

    async def refresh(self) -> None:
        """If these tables are a copy of the site's, makes sure that they are at most a minute old."""

    async def check_taxonomies(self, taxonomies: Iterable[str]) -> None:
        """Raises UnsafeSiteError unless products can be given terms of these taxonomies.

        The database does not list taxonomies. So a name that has no term is taken for a new taxonomy, unless it looks
        like a misspelling of one that has.
        """
        others = {name for name in taxonomies if not name.startswith("pa_")} - _WOOCOMMERCES_TAXONOMIES
        if not others:
            return
        async with self.reading() as sql:
            in_use = {name for (name,) in await sql.rows("SELECT DISTINCT taxonomy FROM {term_taxonomy}")}
        for name in sorted(others - in_use):
            if similar := get_close_matches(name.lower(), in_use | _WOOCOMMERCES_TAXONOMIES, n=1, cutoff=0.8):
                raise UnsafeSiteError(
                    f"{self.what} has no term in the taxonomy {name}: write {similar[0]} if you mean that,"
                    " or else add the first term in wp-admin"
                )

    async def registered(self) -> Registered | None:
        """Returns what the site's API says that it registers, or None if the site is not reached through that."""
        return None

    async def tax_classes(self) -> dict[str, str]:
        """Returns the names of the site's tax classes by slug, without the standard class."""
        async with self.reading() as sql:
            return dict(await sql.rows("SELECT slug, name FROM {wc_tax_rate_classes}"))

    async def tax_factors(self) -> TaxFactors:
        """Returns how much tax the site charges at its own address, for each tax class."""
        async with self.reading() as sql:
            return await read_tax_factors(sql, self.what)

    async def check(self) -> Schema:
        """Raises `UnsafeSiteError` if the site can't be written safely. A good result is kept for a minute."""
        if self.schema and time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return self.schema
        settings = self.settings
        async with self.reading() as sql:
            schema = await check_schema(sql, self.what)
            options = await sql.options(("home", "siteurl"))
            sign = "has_object_cache is set" if settings.has_object_cache else None
            if settings.has_object_cache is None:
                sign = await object_cache_sign(sql, settings.uploads_dir)
        if not options.get("siteurl"):
            raise UnsafeSiteError(f"{self.what} has no siteurl in its options: it is not a complete WordPress site")
        if settings.plugin_secret and not self.plugin:
            home = settings.url or options.get("home") or options["siteurl"]
            self.plugin = Plugin(self.what, home, settings.plugin_secret.get_secret_value())
        if sign and not self._plugin_has_answered:
            await self._insist_on_plugin(sign)
        self.schema, self._checked_at = schema, time.monotonic()
        return schema

    async def _insist_on_plugin(self, sign: str) -> None:
        """Raises unless our plugin answers, since only it can clear the site's cache.

        `sign` is the evidence of a cache.
        """
        refusal = f"{self.what} seems to have an object or page cache ({sign}), so would keep old pages and prices"
        if not self.plugin:
            raise UnsafeSiteError(
                f"{refusal}: install the plugin and set plugin_secret, or set has_object_cache = false"
            )
        try:
            await self.plugin.purge(StaleCaches())
        except UnavailableError as error:
            raise UnsafeSiteError(f"{refusal}: {error}") from None
        self._plugin_has_answered = True
