"""A site that is written to: its transactions, and the checks that come before any of them."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError

from shopsync.errors import UnavailableError
from shopsync.settings.sites import WritableSite
from shopsync.settings.values import signature_of
from shopsync.store.dialect import reporting_outage, site_engine
from shopsync.store.site_dialect import is_conflict
from shopsync.writer.batch import read_options
from shopsync.writer.caches import Stale
from shopsync.writer.marks import Marks
from shopsync.writer.object_cache import object_cache_sign
from shopsync.writer.plugin import Plugin
from shopsync.writer.schema import Schema, UnsafeSiteError, check_schema
from shopsync.writer.sql import ConflictError, SiteSql

_CHECK_SECONDS = 60
# Longer than the server lets a paused writer keep its locks.
_TURN_SECONDS = 30


class Target:
    advice_on_languages = "install Polylang, and add it under Languages"

    def __init__(self, what: str, settings: WritableSite) -> None:
        self.what = what
        self.settings = settings
        self.marks = Marks()
        self.plugin: Plugin | None = None
        self.address = signature_of(settings.address)
        self._engine = site_engine(make_url(settings.database_url.get_secret_value()))
        self._turn = asyncio.Lock()
        self.schema: Schema | None = None
        self._checked_at = 0.0
        self._plugin_has_answered = False

    async def aclose(self) -> None:
        await self._engine.dispose()
        if self.plugin:
            await self.plugin.aclose()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[SiteSql]:
        async with self._connect(is_dry=True) as sql:
            yield sql

    @asynccontextmanager
    async def transaction(self, *, is_dry: bool = False) -> AsyncIterator[SiteSql]:
        """Holds the site's lock from start to commit, unless dry."""
        async with self._turn, self._connect(is_dry=is_dry) as sql:
            await self._take_turn(sql)
            yield sql
            await sql.connection.commit()

    @asynccontextmanager
    async def _connect(self, *, is_dry: bool) -> AsyncIterator[SiteSql]:
        with reporting_outage(f"the database of {self.what}"):
            try:
                async with self._engine.connect() as connection:
                    yield SiteSql(connection, self.settings.table_prefix, is_dry=is_dry)
            except DBAPIError as error:
                if is_conflict(error):
                    raise ConflictError from None
                raise

    async def _take_turn(self, sql: SiteSql) -> None:
        deadline = time.monotonic() + _TURN_SECONDS
        while True:
            try:
                return await self.marks.enter(sql)
            except DBAPIError as error:
                if not is_conflict(error):
                    raise
            if time.monotonic() > deadline:
                raise UnavailableError(f"{self.what} has been locked by another writer for {_TURN_SECONDS} s")
            await sql.connection.rollback()
            await asyncio.sleep(random.uniform(0.002, 0.02))

    async def marked(self, key: str) -> Mapping[str, int]:
        """The posts that bear a mark, by its value."""
        async with self.transaction(is_dry=True) as sql:
            return await self.marks.of(sql, key)

    async def check(self) -> Schema:
        """Refuses a site that can't be written safely."""
        if self.schema and time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return self.schema
        settings = self.settings
        async with self.reading() as sql:
            schema = await check_schema(sql, self.what)
            options = await read_options(sql, ("home", "siteurl"))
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
        refusal = f"{self.what} seems to have an object or page cache ({sign}), so would keep old pages and prices"
        if not self.plugin:
            raise UnsafeSiteError(
                f"{refusal}: install the plugin and set plugin_secret, or set has_object_cache = false"
            )
        try:
            await self.plugin.purge(Stale())
        except UnavailableError as error:
            raise UnsafeSiteError(f"{refusal}: {error}") from None
        self._plugin_has_answered = True
