"""Fetches through the REST API the terms, images and shop settings that are needed to build records."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from shopsync.core.tasks import all_of
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.records import Ancestor, Image, Term
from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi
from shopsync.wordpress.rest.by_id import all_by_ids
from shopsync.wordpress.rest.options import options_in
from shopsync.wordpress.rest.replies import TERM_FIELDS, term_image, term_values
from shopsync.wordpress.units import CURRENCY, TAXES, UNKNOWN_UNITS, Units


def _parent(term: Json | None) -> int:
    return term.get("parent", 0) if term else 0


class RestLookups:
    """Fetches terms, images and shop settings, and caches the terms and settings.

    Make a new instance after each call to `Catalogue.version`. Otherwise records could be built from terms cached
    before that version, and overwrite newer data.
    """

    def __init__(self, api: ShopApi) -> None:
        self._api = api
        self._terms: defaultdict[str, dict[int, Json | None]] = defaultdict(dict)
        self._descriptions: dict[str, Json] = {}
        self._units: Units | None = None
        self._reading_units = asyncio.Lock()

    async def units(self) -> Units:
        """Returns the shop's currency, tax basis and units, or `UNKNOWN_UNITS` if the shop does not show them.

        The shop hides them from a user who may edit products but not settings. A guess could misprice every product.
        """
        async with self._reading_units:
            self._units = self._units or await self._read_units()
        return self._units

    async def _read_units(self) -> Units:
        try:
            general, products = await all_of(options_in(self._api, "general"), options_in(self._api, "products"))
            tax = await options_in(self._api, "tax") if general.get(TAXES) == "yes" else {}
        except RefusedError as error:
            if error.status not in (401, 403, 404):
                raise
            return UNKNOWN_UNITS
        return Units.from_options(general | products | tax) if general.get(CURRENCY) else UNKNOWN_UNITS

    async def describe(self, route: str) -> Json:
        """Fetches the object at a route, such as a post type's description, and remembers it."""
        if route not in self._descriptions:
            self._descriptions[route] = (await self._api.get(route, context="edit")).body
        return self._descriptions[route]

    async def describe_all_taxonomies(self) -> None:
        """Fetches in one request what `route_of` would otherwise ask for taxonomy by taxonomy."""
        described = await self.describe("wp/v2/taxonomies")
        self._descriptions |= {f"wp/v2/taxonomies/{name}": one for name, one in described.items()}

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
        """Fetches these terms and their ancestors, for `terms` and `completed` to use."""
        known, wanted, seen = self._terms[route], set(ids), {0}
        while wanted := wanted - seen:
            seen |= wanted
            unknown = wanted - known.keys()
            found = await all_by_ids(self._api, route, unknown, TERM_FIELDS)
            known.update({term_id: found.get(term_id) for term_id in unknown})
            wanted = {_parent(known[term_id]) for term_id in wanted}

    def _ancestors(self, route: str, term_id: int) -> list[Ancestor]:
        """Returns a loaded term's ancestors, from the root down to its parent."""
        known = self._terms[route]
        ids = ancestor_ids(term_id, _parent(known.get(term_id)), lambda id_: _parent(known.get(id_)))
        return [Ancestor(**term_values(term), image=term_image(term)) for id_ in ids if (term := known.get(id_))]

    def completed(self, route: str, term: Json) -> Term:
        """Converts a term from a product's JSON, adding any details and ancestors that `load_terms` has fetched."""
        loaded = self._terms[route].get(term["id"]) or {}
        ancestors = self._ancestors(route, term["id"])
        return Term(**term_values(loaded | term), image=term_image(loaded), ancestors=ancestors)

    def terms(self, route: str, ids: Iterable[int]) -> list[Term]:
        """Returns those of the terms that have been loaded, each with its ancestors."""
        return [self.completed(route, term) for term in map(self._terms[route].get, ids) if term]

    async def images(self, ids: Iterable[int]) -> dict[int, Image]:
        fields = ("id", "source_url", "title", "alt_text", "mime_type")
        return {
            id_: Image(id=id_, src=media["source_url"], name=media["title"]["raw"], alt=media["alt_text"])
            for id_, media in (await all_by_ids(self._api, "wp/v2/media", set(ids), fields)).items()
            if media["mime_type"].startswith("image/")
        }
