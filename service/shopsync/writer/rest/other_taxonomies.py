"""Reads and sends products' terms in the taxonomies that WooCommerce's API lacks, such as a site's own `region`.

WordPress's API has them, if they are registered with `show_in_rest`. It takes an application password.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress

from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi
from shopsync.wordpress.rest.by_id import by_ids, fetch_one_by_one
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.rest import listing
from shopsync.writer.rest.batches import send_members
from shopsync.writer.schema import UnsafeSiteError

# This is our own field in a product's reply or request. It has term IDs by taxonomy, and is never sent as it is.
OTHER_TERMS = "other_terms"
_ROUTE = "wp/v2/product"


class OtherTaxonomies:
    """Those of one site's other taxonomies that the shadow, shopsync's local copy of the site, has."""

    def __init__(self, api: ShopApi) -> None:
        self._api = api
        # This has the route of each one's terms.
        self.routes: Mapping[str, str] = {}
        # Our plugin takes them in WooCommerce's own request, which spares a second save.
        self.go_with_product = False
        self._may_save_posts = False

    async def find(self, wanted: Collection[str]) -> None:
        """Asks the site which of the wanted taxonomies it shows."""
        routes = {}
        if wanted and self._api.has_password:
            with suppress(RefusedError):
                routes = await listing.taxonomy_routes(self._api, [PRODUCT])
        self.routes = {name: route for name, route in routes.items() if name in wanted}
        if self.routes and not self.go_with_product:
            user = (await self._api.get("wp/v2/users/me", context="edit", _fields="capabilities")).body
            self._may_save_posts = bool(user["capabilities"].get("unfiltered_html"))

    def require(self, taxonomy: str, *, to_write: bool) -> None:
        """Raises UnsafeSiteError unless products' terms in a taxonomy can be read and, with `to_write`, changed."""
        if not self._api.has_password:
            advice = "set username and application_password, since WooCommerce's keys don't open it"
        elif taxonomy not in self.routes:
            advice = "check its name, register it for products with show_in_rest, and let our user assign its terms"
        elif to_write and not (self.go_with_product or self._may_save_posts):
            advice = (
                "install or update our plugin, or use an administrator's password, since WordPress would filter the"
                " HTML of each product that this user gives a term"
            )
        else:
            return
        raise UnsafeSiteError(f"the taxonomy {taxonomy} of {self._api.what} is out of reach through REST: {advice}")

    def _field(self, taxonomy: str) -> str:
        """Returns the field in which a post has a taxonomy's terms. It is the route, less a namespace such as wp/v2."""
        return self.routes[taxonomy].split("/", 2)[-1]

    async def add_to_replies(self, replies: list[Json]) -> None:
        """Fetches these products' terms, and adds them to WooCommerce's replies."""
        if not self.routes:
            return
        products = {reply["id"]: reply for reply in replies if reply["type"] != "variation"}
        fields = ("id", *map(self._field, self.routes))
        posts = await by_ids(self._api, _ROUTE, products, fields, status="any,trash")
        posts |= await fetch_one_by_one(self._api, _ROUTE, products.keys() - posts.keys(), fields)
        for post_id in products.keys() & posts.keys():
            products[post_id][OTHER_TERMS] = {name: posts[post_id].get(self._field(name), []) for name in self.routes}

    def add_to_request(self, post: SitePost, body: Json) -> None:
        """Adds to a product's request all its terms in each of these taxonomies in which they have changed."""
        if post.parent or not (terms := changed_term_ids(post, self.routes)):
            return
        if self.go_with_product:
            body.setdefault(PLUGIN_FIELD, {})["terms"] = terms
        else:
            body[OTHER_TERMS] = terms

    async def send(self, bodies: Mapping[SitePost, Json]) -> dict[SitePost, Json]:
        """Sends the terms that these requests have apart from WooCommerce's fields. Returns the refusals."""
        terms = {post: body[OTHER_TERMS] for post, body in bodies.items() if OTHER_TERMS in body}
        members = [
            {"id": post.id, "_fields": "id"} | {self._field(name): ids for name, ids in own.items()}
            for post, own in terms.items()
        ]
        replies = await send_members(self._api, _ROUTE, members)
        return {post: reply for post, reply in zip(terms, replies, strict=True) if "error" in reply}


def changed_term_ids(post: SitePost, taxonomies: Collection[str]) -> Json:
    """Returns the IDs of a post's terms in those of the taxonomies in which they have changed."""
    changed = {term.taxonomy for term, _ in post.changed_links()}.intersection(taxonomies)
    return {taxonomy: sorted(term.id for term in post.terms_in(taxonomy)) for taxonomy in changed}
