"""Reads and saves shopsync's own options on a mirror through REST, such as the one that names the shop it copies.

Our plugin keeps them as WordPress's options. WooCommerce's API has no place for an option, so without the plugin each
product that we create has them in its meta, and the newest such product counts.
"""

from collections.abc import Collection

from shopsync.wordpress.rest.api import Json, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.rest.batches import send_members
from shopsync.writer.rest.mirror.description import PLUGIN_ROUTE

OPTIONS_KEY = f"{OWN_PREFIX}options"
# Only these options go onto products. Any other is for a plugin to read, which would not find it there.
_ON_PRODUCTS = ("shopsync_source", "shopsync_home", "shopsync_sharing")


class PluginOptions:
    """Our options on a site that has our plugin."""

    def __init__(self, api: ShopApi) -> None:
        self._api = api

    async def read(self, names: Collection[str]) -> dict[str, str]:
        return dict((await self._api.get(f"{PLUGIN_ROUTE}/options", options=tuple(names))).body["options"])

    async def save(self, edits: dict[str, str]) -> None:
        await self._api.write("PUT", f"{PLUGIN_ROUTE}/options", {"options": edits})


class ProductOptions:
    """Our options on a site that has WooCommerce and not our plugin."""

    def __init__(self, api: ShopApi) -> None:
        self._api = api
        # These are all the options, once they have been read.
        self._values: dict[str, str] | None = None

    async def read(self, names: Collection[str]) -> dict[str, str]:
        if self._values is None:
            _, self._values = await self._find()
        return {name: value for name, value in self._values.items() if name in names}

    async def save(self, edits: dict[str, str]) -> None:
        """Saves the edits on the newest product that has options. With no such product, they wait for the first."""
        if not (edits := {name: value for name, value in edits.items() if name.startswith(_ON_PRODUCTS)}):
            return
        holder, found = await self._find()
        values = (self._values or {}) | found | edits
        if holder:
            await send_members(self._api, PRODUCTS, [{"id": holder, "meta_data": [_entry(values)]}])
        self._values = values

    async def for_new_products(self) -> list[Json]:
        """Returns the meta that gives a product the options. Another process may have changed them since."""
        self._values = (self._values or {}) | (await self._find())[1]
        return [_entry(self._values)] if self._values else []

    async def _find(self) -> tuple[int, dict[str, str]]:
        """Returns the ID of the newest product that has options, and those."""
        offset, size = 0, 5
        while True:
            query = {"orderby": "id", "order": "desc", "per_page": size, "offset": offset, **EVERY_STATUS}
            page = (await self._api.list(PRODUCTS, context="edit", _fields=("id", "meta_data"), **query)).body
            for product in page:
                for row in product["meta_data"]:
                    if row["key"] == OPTIONS_KEY and isinstance(row["value"], dict):
                        return product["id"], row["value"]
            if len(page) < size:
                return 0, {}
            offset, size = offset + size, PAGE_SIZE


def _entry(values: dict[str, str]) -> Json:
    return {"key": OPTIONS_KEY, "value": values}
