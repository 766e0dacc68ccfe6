"""Fetches the terms, images and settings that records point at."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from shopsync.core.errors import UnavailableError
from shopsync.sources.rest.api import Json, NoRouteError, RefusedError, ShopApi
from shopsync.sources.rest.languages import TERM_FIELDS, term_values
from shopsync.sources.rest.paging import PAGE_SIZE
from shopsync.sources.rest.units import read_units
from shopsync.wordpress.records import Ancestor, Image, Term
from shopsync.wordpress.units import Units


async def by_ids(api: ShopApi, route: str, ids: Iterable[int], fields: Sequence[str], **query: Any) -> dict[int, Json]:
    """Fetches members of a listing by their IDs, a page at a time. Those that the listing lacks are left out."""
    wanted = sorted(set(ids))
    found: dict[int, Json] = {}
    for start in range(0, len(wanted), PAGE_SIZE):
        some = wanted[start : start + PAGE_SIZE]
        answer = await api.list(route, include=some, per_page=PAGE_SIZE, context="edit", _fields=fields, **query)
        found |= {member["id"]: member for member in answer.body}
    return found


class NotShownError(UnavailableError):
    """The shop won't show something that a record is made from."""


async def fetch_one_by_one(api: ShopApi, route: str, ids: Iterable[int], fields: Sequence[str]) -> dict[int, Json]:
    """Fetches IDs that a listing lacked, with one request each. Those that are left out of the result do not exist."""
    found = {}
    for member_id in ids:
        try:
            found[member_id] = (await api.get(f"{route}/{member_id}", context="edit", _fields=fields)).body
        except RefusedError as error:
            if error.status != 404 or isinstance(error, NoRouteError):
                raise NotShownError(str(error)) from None
    return found


async def all_by_ids(api: ShopApi, route: str, ids: set[int], fields: Sequence[str]) -> dict[int, Json]:
    """Fetches members by their IDs: from the listing, and then one by one for any that it lacks."""
    found = await by_ids(api, route, ids, fields)
    return found | await fetch_one_by_one(api, route, ids - found.keys(), fields)


class RestLookups:
    """Fetches the terms, images and settings that records point at, and remembers the terms and settings.

    Make a new one after noting the version that its records will be committed against. What an older one remembers
    could overwrite a newer read.
    """

    def __init__(self, api: ShopApi) -> None:
        self._api = api
        self._terms: defaultdict[str, dict[int, Json | None]] = defaultdict(dict)
        self._descriptions: dict[str, Json] = {}
        self._units: Units | None = None
        self._reading_units = asyncio.Lock()

    async def units(self) -> Units:
        async with self._reading_units:
            self._units = self._units or await read_units(self._api)
        return self._units

    async def describe(self, route: str) -> Json:
        """Fetches the object at a route, such as a post type's description, and remembers it."""
        if route not in self._descriptions:
            self._descriptions[route] = (await self._api.get(route, context="edit")).body
        return self._descriptions[route]

    async def route_of(self, kind: str, name: str) -> tuple[str, str]:
        """Returns the route of a post type or taxonomy, and its `rest_base`. `kind` is "types" or "taxonomies".

        A post lists its terms of a taxonomy under that taxonomy's `rest_base`.
        """
        described = await self.describe(f"wp/v2/{kind}/{name}")
        return f"{described.get('rest_namespace') or 'wp/v2'}/{described['rest_base']}", described["rest_base"]

    async def hides_sold_out(self) -> bool:
        route = "wc/v3/settings/products/woocommerce_hide_out_of_stock_items"
        try:
            return bool((await self.describe(route))["value"] == "yes")
        except RefusedError:  # for a user who may edit products but not settings, the default
            self._descriptions[route] = {"value": "no"}
            return False

    async def load_terms(self, route: str, ids: Iterable[int]) -> None:
        """Fetches these terms and their ancestors, for `terms`, `completed` and `ancestors` to use."""
        known, wanted, seen = self._terms[route], set(ids), {0}
        while wanted := wanted - seen:
            seen |= wanted
            unknown = wanted - known.keys()
            found = await all_by_ids(self._api, route, unknown, TERM_FIELDS)
            known.update({term_id: found.get(term_id) for term_id in unknown})
            wanted = {term.get("parent", 0) for term_id in wanted if (term := known[term_id])}

    def ancestors(self, route: str, term_id: int) -> list[Ancestor]:
        """Returns a loaded term's ancestors, from the root down to its parent."""
        known = self._terms[route]
        chain: dict[int, Json] = {}
        while term_id not in chain and (term := known.get(term_id)):
            chain[term_id], term_id = term, term.get("parent", 0)
        return [Ancestor(**term_values(term)) for term in chain.values()][:0:-1]

    def completed(self, route: str, term: Json) -> Term:
        """Converts a term that a product names, adding its details and ancestors as far as they have been loaded."""
        loaded = self._terms[route].get(term["id"]) or {}
        return Term(**term_values(loaded | term), ancestors=self.ancestors(route, term["id"]))

    def terms(self, route: str, ids: Iterable[int]) -> list[Term]:
        """Returns those of the terms that have been loaded, each with its ancestors."""
        return [
            Term(**term_values(term), ancestors=self.ancestors(route, term_id))
            for term_id in ids
            if (term := self._terms[route].get(term_id))
        ]

    async def images(self, ids: Iterable[int]) -> dict[int, Image]:
        fields = ("id", "source_url", "title", "alt_text", "mime_type")
        return {
            id_: Image(id=id_, src=media["source_url"], name=media["title"]["raw"], alt=media["alt_text"])
            for id_, media in (await all_by_ids(self._api, "wp/v2/media", set(ids), fields)).items()
            if media["mime_type"].startswith("image/")
        }
