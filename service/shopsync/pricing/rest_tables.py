"""Gives pricing its tables through the REST API, for a shop whose database is out of reach."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from typing import Any

from shopsync.settings import Shop
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS
from shopsync.wordpress.tax_rates import TaxFactors
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.rest.refreshing import ShadowRefresher
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.sql import SiteSql


class RestTables:
    """A copy of the shop's tables, filled from its API."""

    is_copy = True

    def __init__(self, shop: Shop, keeping: Keeping | None = None) -> None:
        self._shadow = Shadow("the shop", shop, keeping)
        self.api = self._shadow.api
        self._refresher = ShadowRefresher(self._shadow)
        # This is the moment at which the latest pass over all products began.
        self._pass_began = 0

    def reading(self) -> AbstractAsyncContextManager[SiteSql]:
        return self._shadow.reading()

    async def refresh_options(self) -> None:
        await self._shadow.check()

    async def refresh(self, ids: Collection[int] | None, taxonomies: Collection[str]) -> None:
        await self._shadow.check_taxonomies(taxonomies, to_write=False)
        if ids is None:
            self._pass_began = self._shadow.now()
            if await self._refresher.refresh():
                return
        if taxonomies:
            await self._shadow.read_terms(taxonomies)
        await self._shadow.read_products(ids or ())

    async def confirm(self, ids: Collection[int]) -> bool:
        unread = self._shadow.unread_since(self._pass_began, ids)
        await self._shadow.read_products(unread)
        return bool(unread)

    async def tax_factors(self) -> TaxFactors:
        return await self._shadow.tax_factors()

    async def ids_with_sku(self, sku: str) -> list[int]:
        return await self._ids_with("sku", sku)

    async def ids_with_gtin(self, spellings: list[str], key: str) -> list[int]:
        """Finds the products with this GTIN. `key` is ignored, since the API searches only WooCommerce's own field."""
        return await self._ids_with("global_unique_id", ",".join(spellings))

    async def _ids_with(self, field: str, value: str) -> list[int]:
        query: dict[str, Any] = {field: value, "_fields": f"id,{field}", **EVERY_STATUS}
        # A shop that does not know the filter lists everything.
        wanted = {value.casefold(), *value.casefold().split(",")}
        found = (await self._shadow.api.list(PRODUCTS, **query)).body
        return [one["id"] for one in found if str(one.get(field)).casefold() in wanted]

    async def aclose(self) -> None:
        await self._shadow.aclose()
