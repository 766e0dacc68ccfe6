"""Reads a mirror's products through WooCommerce's API, with the variations in the trash, which may be brought back."""

from collections import defaultdict
from collections.abc import Sequence

from more_itertools import chunked

from shopsync.wordpress.rest.api import Json, NoRouteError, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import EVERY_STATUS, VARIATIONS
from shopsync.writer.changes import MetaRows
from shopsync.writer.rest import listing

FIELDS = (*listing.FIELDS, "total_sales")


async def with_every_variation(api: ShopApi, products: list[Json], fields: Sequence[str]) -> list[Json]:
    """Returns the products, followed by their variations."""
    variable = [one["id"] for one in products if one.get("variations") or "variable" in one["type"]]
    variations: list[Json] = []
    try:
        for parents in chunked(variable, PAGE_SIZE):
            async for page in listing.pages(api, VARIATIONS, fields, parent=parents, **EVERY_STATUS):
                variations += (one | {"type": "variation"} for one in page if one["parent_id"] in parents)
    except NoRouteError:  # An older WooCommerce lists them only product by product, without the trash.
        return await listing.with_variations(api, products, fields)
    return [*products, *variations]


def as_stored(replies: list[Json]) -> list[Json]:
    """Returns WooCommerce's replies in a form that is closer to what the site stores, for a site with no plugin."""
    by_id = {reply["id"]: reply for reply in replies}
    own = {one["id"]: _own_values(one, by_id[one["parent_id"]]) for one in replies if one["type"] == "variation"}
    return [reply | {"meta_data": _meta(reply)} | own.get(reply["id"], {}) for reply in replies]


def _meta(reply: Json) -> list[Json]:
    """Returns a post's meta with one entry for each key, which has all of that key's rows."""
    values = defaultdict(list, total_sales=[str(reply.get("total_sales") or 0)])
    for row in reply.get("meta_data") or ():
        values[row["key"]].append(row["value"])
    return [{"key": key, "value": MetaRows(rows)} for key, rows in values.items()]


def _own_values(variation: Json, product: Json) -> Json:
    """Returns a variation's measures and shipping class, without those that it seems to inherit.

    The API shows a product's value for a variation that has none. So do records, which a mirror reads in the same way.
    """

    def own(name: str, values: Json, inherited: Json) -> object:
        return "" if values.get(name) == inherited.get(name) else values.get(name)

    sizes, inherited = variation.get("dimensions") or {}, product.get("dimensions") or {}
    return {
        "weight": own("weight", variation, product),
        "shipping_class_id": own("shipping_class_id", variation, product),
        "dimensions": {name: own(name, sizes, inherited) for name in sizes},
    }
