"""Converts a product from the REST API into a `PostChange`, with which shopsync fills its local copy of the shop."""

from typing import Any

from shopsync.wordpress.prices import seconds_of
from shopsync.wordpress.products import TERM_LISTS
from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD, chosen_slugs, custom_names
from shopsync.wordpress.saved_values import COST_KEY
from shopsync.writer.batch import Batch
from shopsync.writer.changes import AttributeChange, PostChange, TermName
from shopsync.writer.rest.images import image_meta
from shopsync.writer.rest.other_taxonomies import OTHER_TERMS
from shopsync.writer.values import META

_TEXTS = ("sku", "price", "regular_price", "sale_price", "weight")
_AS_THEY_ARE = (*META, "price", "description", "tax_class")
_PRODUCT_ONLY_FIELDS = ("type", "featured", "catalog_visibility", "reviews_allowed", "short_description")


def as_change(batch: Batch, reply: Json, parent: Json | None) -> PostChange:
    """Converts the API's reply for a product or variation into a change.

    `parent` is the reply for a variation's product.
    """
    values: dict[str, Any] = {name: reply[name] for name in _AS_THEY_ARE if reply.get(name) is not None}
    values |= {name: str(values[name]) for name in _TEXTS if name in values} | (reply.get("dimensions") or {})
    values |= {} if parent else {name: reply[name] for name in _PRODUCT_ONLY_FIELDS}
    for end in ("from", "to"):
        values[f"sale_{end}"] = seconds_of(date) if (date := reply.get(f"date_on_sale_{end}_gmt")) else None
    # A variation is listed with its product's SKU and stock where it has none of its own.
    values["manage_stock"] = reply.get("manage_stock") is True
    values["stock_quantity"] = plain_quantity(reply.get("stock_quantity")) if values["manage_stock"] else None
    if parent and reply.get("sku") == parent.get("sku"):
        values["sku"] = ""
    if parent and not values["manage_stock"]:
        values["backorders"] = "no"
    # A product's sale price of 0 is listed as none.
    if reply.get("on_sale") and values.get("regular_price") and read_quantity(values.get("price")) == 0:
        values["sale_price"] = values.get("sale_price") or "0"

    meta = {row["key"]: row["value"] for row in reversed(reply.get("meta_data") or ())}
    if values["manage_stock"] and read_quantity(stock := reply.get("stock_quantity") or 0) is None:
        meta["_stock"] = str(stock)  # The shadow keeps the broken value, as the shop's tables do.
        del values["stock_quantity"]
    meta |= image_meta(reply, meta)
    meta["_low_stock_amount"] = reply.get("low_stock_amount")
    meta["_downloadable_files"] = {one["id"]: {**one, "enabled": True} for one in reply.get("downloads") or ()} or None
    for cost in (reply.get("cost_of_goods_sold") or {}).get("values", ()):
        # Only a variation can have a cost of 0, which keeps it from inheriting its product's.
        has_cost = cost["defined_value"] is not None if parent else cost["defined_value"]
        meta[COST_KEY] = f"{cost['defined_value']:.15g}" if has_cost else None

    change = PostChange(values=values, meta=meta)  # type: ignore[arg-type]
    taxonomies = {one.id: taxonomy for taxonomy, one in batch.site.attributes.items()}
    names = custom_names(parent or reply)
    slugs = chosen_slugs(reply) if parent else {}
    change.options = {}
    for one in reply.get("attributes" if parent else "default_attributes") or ():
        option = str(one["option"])
        if taxonomy := taxonomies.get(one["id"]):
            slug = slugs.get(taxonomy) if parent else option
            change.options[taxonomy] = TermName("", slug) if slug else option
        else:
            change.options[names.get(one["name"], one["name"])] = option
    if not parent:
        change.attributes = [
            AttributeChange(
                one["name"] if one["id"] else names[one["name"]],
                [str(option) for option in one["options"] if option != ""],
                taxonomies.get(one["id"], ""),
                one["visible"],
                one["variation"],
                one["position"],
            )
            for one in reply.get("attributes") or ()
        ]
    return change


def term_ids(reply: Json) -> dict[str, list[int]]:
    """Returns the IDs of a product's terms, by taxonomy.

    Attribute options are included only if the reply has their IDs.
    """
    listed = {taxonomy: [term["id"] for term in reply.get(name) or ()] for taxonomy, name in TERM_LISTS.items()}
    listed["product_shipping_class"] = list(filter(None, [reply.get("shipping_class_id")]))
    listed |= reply.get(OTHER_TERMS, {})
    return listed | ((reply.get(PLUGIN_FIELD) or {}).get("options") or {})
