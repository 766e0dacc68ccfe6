"""Gives pricing its tables through the REST API, for a shop whose database is out of reach."""

import asyncio
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from typing import Any

from shopsync.settings import Shop
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.sql import SiteSql


class RestTables:
    """A temporary copy of the shop's tables, filled from its API."""

    def __init__(self, shop: Shop) -> None:
        self._shadow = Shadow("the shop", shop)
        # Refreshes run one at a time, or an older answer could be stored over a newer one.
        self._refresh_lock = asyncio.Lock()

    def reading(self) -> AbstractAsyncContextManager[SiteSql]:
        return self._shadow.reading()

    async def refresh_options(self) -> None:
        await self._shadow.check()

    async def refresh(self, ids: Collection[int] | None) -> None:
        async with self._refresh_lock:
            await self._shadow.check()
            await self._shadow.read_terms()
            if ids is None:
                await self._shadow.read_all_products()
            else:
                await self._shadow.read_products(ids)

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
