"""Reads products, variations, terms and tax classes from the shop's REST API, in preparation for writing to it."""

import sys
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import aclosing
from typing import Any

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.wordpress.rest.api import Json, NoRouteError, ShopApi
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.wordpress.rest.paging import PAGE_SIZE, ListedPage, ListingPosition, listing_slices, page_query
from shopsync.wordpress.rest.products import (
    EVERY_STATUS,
    PRODUCTS,
    TERM_LIST_ROUTES,
    VARIATIONS,
    parents_of,
    variations_of,
)
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.rest import images

TERM_ROUTES = TERM_LIST_ROUTES | {"product_shipping_class": f"{PRODUCTS}/shipping_classes"}
FIELDS = (
    *("id", "parent_id", "type", "status", "name", "slug", "description", "short_description", "menu_order"),
    *("featured", "catalog_visibility", "reviews_allowed", "sku", "global_unique_id", "regular_price", "sale_price"),
    *("date_on_sale_from_gmt", "date_on_sale_to_gmt", "manage_stock", "stock_quantity", "stock_status", "backorders"),
    *("low_stock_amount", "sold_individually", "virtual", "downloadable", "downloads", "download_limit"),
    *("download_expiry", "tax_status", "tax_class", "weight", "dimensions", "external_url", "button_text"),
    *images.FIELDS,
    *("purchase_note", "upsell_ids", "cross_sell_ids", "grouped_products", "categories", "tags", "brands"),
    *("shipping_class_id", "attributes", "default_attributes", "variations", "meta_data", "cost_of_goods_sold"),
    *("permalink", "price", "on_sale", "post_password", "date_created_gmt", "date_modified_gmt", PLUGIN_FIELD),
)
_PAGES_AHEAD = 2
_TAXES = "wc/v3/taxes"
_STOREFRONT = "wc/store/v1/products"
# Every status is asked for, or a shop that hides sold-out products would leave them out.
_EVERY_STOCK = ("instock", "outofstock", "onbackorder")


async def pages(api: ShopApi, route: str, fields: Sequence[str], **query: Any) -> AsyncIterator[list[Json]]:
    """Yields all that a route lists, a page at a time, by ascending ID."""

    async def fetch(offset: int) -> ListedPage[Json]:
        answer = await api.list(route, _fields=fields, **page_query(offset) | {"context": "edit"} | query)
        return ListedPage([(reply["id"], reply) for reply in answer.body], answer.total)

    async with aclosing(listing_slices(fetch, ListingPosition(), pages=sys.maxsize, width=_PAGES_AHEAD)) as found:
        async for stretch in found:
            yield list(stretch.members.values())


async def everything(api: ShopApi, route: str, fields: Sequence[str], **query: Any) -> list[Json]:
    """Returns all that a route lists, or an empty list if the shop is too old to have the route."""
    try:
        return [reply async for page in pages(api, route, fields, **query) for reply in page]
    except NoRouteError:
        return []


async def with_variations(api: ShopApi, products: list[Json], fields: Sequence[str]) -> list[Json]:
    """Returns the products, followed by their variations, which it fetches."""
    found = await variations_of(api, products, fields)
    owners = ((product, variation_id) for product in products for variation_id in product.get("variations", ()))
    return [
        *products,
        *(found[id_] | {"type": "variation", "parent_id": one["id"]} for one, id_ in owners if id_ in found),
    ]


async def products_of(api: ShopApi, ids: Collection[int], fields: Sequence[str]) -> list[Json]:
    """Fetches the products that these product or variation IDs belong to."""
    products = await by_ids(api, PRODUCTS, ids, fields, **EVERY_STATUS)
    others = set(ids) - products.keys() - {id_ for one in products.values() for id_ in one.get("variations", ())}
    parents = set((await parents_of(api, others)).values())
    products |= await by_ids(api, PRODUCTS, parents - products.keys(), fields, **EVERY_STATUS)
    return list(products.values())


def route_of(described: Json) -> str:
    """Returns the route of a post type or taxonomy, from its description in WordPress's API."""
    return f"{described.get('rest_namespace') or 'wp/v2'}/{described['rest_base']}"


async def taxonomy_routes(api: ShopApi, post_types: Collection[str]) -> dict[str, str]:
    """Returns the routes of these post types' taxonomies in WordPress's API, apart from WooCommerce's own."""
    taxonomies = (await api.get("wp/v2/taxonomies", context="edit")).body
    return {
        name: route_of(one)
        for name, one in taxonomies.items()
        if any(kind in post_types for kind in one["types"]) and not name.startswith("pa_")
    }


async def last_saved_variation(api: ShopApi) -> list[Json]:
    """Returns the ID and modified time of the variation that was saved last, in a list that may be empty."""
    query = {"orderby": "modified", "order": "desc", "per_page": 1, "_fields": ("id", "date_modified_gmt")}
    try:
        return list((await api.list(VARIATIONS, **query)).body)
    except NoRouteError:
        return []


async def default_category(api: ShopApi, samples: Mapping[int, int]) -> int | None:
    """Works out the ID of the shop's default category, or returns None if it can't be determined.

    No route names the default category, but WooCommerce's Store API leaves it out of a product's categories. `samples`
    has the ID of one published product for each category. The answer counts only if exactly one category is left out.
    """
    fields = ("id", "categories")

    def lacking(products: dict[int, Json], categories: Collection[int]) -> set[int]:
        having = {id_: {term["id"] for term in one["categories"]} for id_, one in products.items()}
        return {one for one in categories if samples[one] in having and one not in having[samples[one]]}

    try:
        shown = await by_ids(api, _STOREFRONT, samples.values(), fields, stock_status=_EVERY_STOCK)
    except UnavailableError as error:  # Some shops switch the Store API off.
        log.info("default_category.unknown", reason=str(error))
        return None
    left_out = lacking(shown, samples)
    # Staff may have taken a category off since the listing.
    current = await by_ids(api, PRODUCTS, map(samples.__getitem__, left_out), fields)
    left_out = {one for one in left_out if samples[one] in current} - lacking(current, left_out)
    return left_out.pop() if len(left_out) == 1 else None


async def tax_classes(api: ShopApi) -> dict[str, str]:
    """Returns the names of the shop's tax classes by slug, without the standard class.

    The list of classes makes each slug anew from the name, so it is wrong for a class that was given another slug. The
    schema of a tax rate has the stored slugs, in the same order.
    """
    listed = (await api.unpaged(f"{_TAXES}/classes"))[1:]
    try:
        schema = (await api.get(_TAXES, _method="OPTIONS")).body["schema"]
        slugs = schema["properties"]["class"]["enum"][1:]
    except NoRouteError:
        slugs = []
    if len(slugs) != len(listed):
        slugs = [one["slug"] for one in listed]
    return {slug: one["name"] for slug, one in zip(slugs, listed, strict=True)}


async def ids_after(api: ShopApi, highest: int) -> list[int]:
    """Returns the IDs of the products and variations above `highest`."""
    found: list[int] = []
    for route in (PRODUCTS, VARIATIONS):
        offset, size = 0, 5
        try:
            while True:
                query = {"orderby": "id", "order": "desc", "per_page": size, "offset": offset, **EVERY_STATUS}
                ids = [reply["id"] for reply in (await api.list(route, _fields="id", **query)).body]
                found += [id_ for id_ in ids if id_ > highest]
                if len(ids) < size or min(ids) <= highest:
                    break
                offset, size = offset + size, PAGE_SIZE
        except NoRouteError:
            continue
    return found
