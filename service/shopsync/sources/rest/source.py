"""The source that reads records from the shop's REST API."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from shopsync.catalogue.readings import Reading
from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import InternalServerError
from shopsync.settings import PRODUCTS, Collection, Shop
from shopsync.settings.directory import DEFINITION_KEY, DEFINITION_TYPE
from shopsync.sources.rest.library import RestLibrary
from shopsync.sources.rest.lookups import RestLookups
from shopsync.sources.rest.posts import PostReader
from shopsync.sources.rest.products import ProductReader
from shopsync.sources.rest.reader import RestReader
from shopsync.sources.rest.webhooks import webhook_findings
from shopsync.sources.source import PostNames, directory_findings
from shopsync.store.findings import Finding, Kind
from shopsync.wordpress.directory import with_definition
from shopsync.wordpress.rest.api import NoRouteError, RefusedError, ShopApi
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import parents_of
from shopsync.wordpress.units import Units

_HOME_CACHE_SECONDS = 300


class RestSource:
    """The `Source` that reads the shop's REST API."""

    def __init__(self, shop: Shop, collections: Mapping[str, Collection]) -> None:
        self._api = ShopApi(shop)
        self._shop = shop
        self._collections = collections
        # This has the latest reader of each directory, by the collection's name.
        self._directory_readers: dict[str, PostReader] = {}
        self._home = ""
        self._home_expires_at = 0.0
        self._asking_for_home = asyncio.Lock()

    async def aclose(self) -> None:
        await self._api.aclose()

    async def collection(self, name: str) -> Collection:
        collection = self._collections[name]
        return with_definition(collection, await self._definition()) if collection.directory else collection

    async def _definition(self) -> str:
        """Fetches the text of the directory's definition, or "" if the shop has none."""
        try:
            route, fields = f"wp/v2/{DEFINITION_TYPE}", f"id,meta.{DEFINITION_KEY}"
            posts = (await self._api.list(route, orderby="id", order="asc", _fields=fields)).body
        except NoRouteError:
            return ""
        return str((posts[0].get("meta") or {}).get(DEFINITION_KEY) or "") if posts else ""

    async def reader(self, collection: str) -> RestReader:
        """Makes a new reader for a collection. A reader caches terms, so use it for only one batch or step of a run."""
        reader = self._reader_of(await self.collection(collection))
        if reader.collection.directory and isinstance(reader, PostReader):
            self._directory_readers[collection] = reader
        return reader

    def _reader_of(self, collection: Collection) -> RestReader:
        library = RestLibrary(self._api, self._shop, {one.post_type for one in self._collections.values()})
        return (ProductReader if collection.holds_products else PostReader)(self._api, collection, library)

    async def read(self, collection: str, ids: Sequence[int]) -> list[Reading]:
        """Reads records. In a directory it asks for their statuses first, so that an expiry takes one request.

        A hidden profile needs neither the definition nor the taxonomies. The route is that of an earlier reader, and is
        asked for again if the shop refuses it.
        """
        hidden: dict[int, Reading] = {}
        listing = None
        if (earlier := self._directory_readers.get(collection)) and 0 < len(ids) <= PAGE_SIZE:
            with suppress(RefusedError, InternalServerError):
                hidden, listing = await earlier.hidden_among(ids), earlier.known_listing
        if not (others := [id_ for id_ in ids if id_ not in hidden]):
            return list(hidden.values())
        reader = await self.reader(collection)
        if isinstance(reader, PostReader):
            reader.known_listing = listing
        return [*hidden.values(), *await reader.read(others)]

    async def titles(self, collection: str, **query: object) -> list[tuple[int, str]]:
        """Returns the ID and title of each post, public or not, on the first page that the shop lists for a query."""
        route, every_status = await self._reader_of(self._collections[collection]).listing()
        fields = "id", "name", "title.raw"
        answer = await self._api.list(
            route, per_page=PAGE_SIZE, context="edit", _fields=fields, **every_status, **query
        )
        return [(post["id"], post.get("name") or post.get("title", {}).get("raw", "")) for post in answer.body]

    async def addresses(self) -> list[str]:
        found = [self._shop.url, self._shop.home_url, self._shop.uploads_url]
        # A CDN or an offloading plugin may serve the newer images, or the older, from another host.
        for order in ("asc", "desc"):
            with suppress(RefusedError):  # some security plugins close this part of the API
                answer = await self._api.list("wp/v2/media", orderby="id", order=order, _fields="id,source_url")
                found += (file.get("source_url") for file in answer.body)
        return [url for url in found if url]

    async def home(self) -> str:
        """Returns the home address that the shop gives for itself.

        Each request makes the shop load WordPress, so the shop is asked at most once in five minutes, even after a
        failure.
        """
        async with self._asking_for_home:
            if time.monotonic() > self._home_expires_at:
                self._home_expires_at = time.monotonic() + _HOME_CACHE_SECONDS
                with suppress(RefusedError):  # some security plugins close the API's index
                    self._home = str((await self._api.get("", _fields="home")).body.get("home") or "")
        return self._home

    async def units(self, collection: str) -> Units | None:
        return await RestLookups(self._api).units()

    async def names(self, collection: str, ids: Sequence[int]) -> dict[int, PostNames]:
        route, every_status = await (await self.reader(collection)).listing()
        replies = await by_ids(self._api, route, ids, ("id", "slug", "sku"), **every_status)
        return {id_: PostNames(reply.get("slug") or "", reply.get("sku") or "") for id_, reply in replies.items()}

    async def is_empty(self, collection: str) -> bool:
        return await (await self.reader(collection)).is_empty()

    async def locate(self, ids: set[int]) -> dict[int, tuple[str, int]]:
        """No route tells the type of any post, so this asks each type's own about the IDs that are left."""
        parents = await parents_of(self._api, ids)
        located = {variation: ("product", parent) for variation, parent in parents.items()}
        for post_type, collection in {one.post_type: one for one in self._collections.values()}.items():
            if left := ids - located.keys():
                # A type that the shop can't list must not hold up the others. Its scans report it.
                with suppress(RefusedError, InternalServerError):
                    located |= {id_: (post_type, id_) for id_ in await self._reader_of(collection).listed(left)}
        return located

    async def diagnose(self, collection: str) -> list[Finding]:
        reader = await self.reader(collection)
        if reader.collection.directory:
            return directory_findings(reader.collection)
        if isinstance(reader, PostReader):
            advice = "register it with show_in_rest, or show its ACF group in the REST API"
            return [
                Finding(Kind.SOURCE, f"the shop's API lacks the field {name}", advice=advice)
                for name in await reader.unexposed_fields()
            ]
        if collection != PRODUCTS:
            return []
        try:
            return await webhook_findings(self._api, self._shop.webhook_url)
        except UnavailableError as error:
            return [Finding(Kind.WEBHOOK, f"the shop's webhooks can't be checked: {error}")]
