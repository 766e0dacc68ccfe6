"""Names WooCommerce's routes for products, and fetches what belongs to a product: its variations and options."""

from collections.abc import Sequence

from shopsync.wordpress.products import TERM_LISTS
from shopsync.wordpress.rest.api import Json, NoRouteError, ShopApi, gmt
from shopsync.wordpress.rest.by_id import by_ids, fetch_one_by_one
from shopsync.wordpress.rest.paging import page_query
from shopsync.wordpress.rest.replies import TERM_FIELDS

PRODUCTS = "wc/v3/products"
VARIATIONS = "wc/v3/variations"
ATTRIBUTES = "wc/v3/products/attributes"
TERM_LIST_ROUTES = {taxonomy: f"{PRODUCTS}/{name}" for taxonomy, name in TERM_LISTS.items()}
EVERY_STATUS = {"include_status": "any,trash"}


def modified_after(moment: float) -> Json:
    """Returns the query that lists the products or variations modified after a moment."""
    # With a zone on it, WordPress would shift the time to the shop's and still compare it with UTC.
    return {"modified_after": gmt(moment), "dates_are_gmt": "true"}


async def variations_of(api: ShopApi, products: list[Json], fields: Sequence[str]) -> dict[int, Json]:
    """Fetches all the variations of these products, by variation ID."""
    ids = [variation_id for product in products for variation_id in product.get("variations", ())]
    try:
        found, lists_all = await by_ids(api, VARIATIONS, ids, fields), True
    except NoRouteError:
        found, lists_all = {}, False
    for product in products:
        route, own = f"{PRODUCTS}/{product['id']}/variations", product.get("variations", ())
        if not lists_all:  # an older shop lists them only product by product
            found |= await by_ids(api, route, own, fields)
        found |= await fetch_one_by_one(api, route, [id_ for id_ in own if id_ not in found], fields)
    return found


async def parents_of(api: ShopApi, ids: set[int]) -> dict[int, int]:
    """Returns the product's ID for each of these IDs that is a variation's."""
    try:
        found = await by_ids(api, VARIATIONS, ids, ("id", "parent_id"), **EVERY_STATUS)
    except NoRouteError:
        return {}
    return {variation_id: variation["parent_id"] for variation_id, variation in found.items()}


async def terms_of_product(api: ShopApi, attribute_id: int, product_id: int) -> list[Json]:
    """Fetches the terms that one product has for one global attribute."""
    route = f"{ATTRIBUTES}/{attribute_id}/terms"
    found: list[Json] = []
    while True:
        answer = await api.list(route, product=product_id, _fields=TERM_FIELDS, **page_query(len(found)))
        found += answer.body
        if not answer.body or len(found) >= answer.total:
            return found
