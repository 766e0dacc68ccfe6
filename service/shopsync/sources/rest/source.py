from collections.abc import Mapping, Sequence

from shopsync.catalogue.readings import Reading
from shopsync.errors import UnavailableError
from shopsync.settings import PRODUCTS, Collection, Shop
from shopsync.sources.rest.api import ShopApi
from shopsync.sources.rest.posts import PostReader
from shopsync.sources.rest.products import ProductReader, parents_of
from shopsync.sources.rest.reader import Reader
from shopsync.sources.rest.webhooks import webhook_findings
from shopsync.store.findings import Finding


class RestSource:
    def __init__(self, shop: Shop, collections: Mapping[str, Collection]) -> None:
        self._api = ShopApi(shop)
        self._shop = shop
        self._collections = collections

    async def aclose(self) -> None:
        await self._api.aclose()

    def reader(self, collection: str) -> Reader:
        settings = self._collections[collection]
        return (ProductReader if settings.holds_products else PostReader)(self._api, settings)

    async def read(self, collection: str, ids: Sequence[int]) -> list[Reading]:
        return await self.reader(collection).read(ids)

    async def addresses(self) -> list[str]:
        return [url for url in (self._shop.url, self._shop.home_url, self._shop.uploads_url) if url]

    async def is_empty(self, collection: str) -> bool:
        return await self.reader(collection).is_empty()

    async def locate(self, ids: set[int]) -> dict[int, tuple[str, int]]:
        return {variation: ("product", parent) for variation, parent in (await parents_of(self._api, ids)).items()}

    async def diagnose(self, collection: str) -> list[Finding]:
        reader = self.reader(collection)
        if isinstance(reader, PostReader):
            advice = "register it with show_in_rest, or show its ACF group in the REST API"
            return [
                Finding(f"the shop's API lacks the field {name}: {advice}") for name in await reader.unexposed_fields()
            ]
        if collection != PRODUCTS:
            return []
        try:
            return await webhook_findings(self._api, self._shop.webhook_url)
        except UnavailableError as error:
            return [Finding(f"the shop's webhooks can't be checked: {error}")]
