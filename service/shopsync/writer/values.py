"""Puts a change's values where WordPress and WooCommerce keep them.

The source is where a post's data comes from. A whole change describes the entire post.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from shopsync.wordpress.price_tag import PRICE_KEYS, PriceTag, amount
from shopsync.wordpress.products import VISIBILITY
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.batch import Batch
from shopsync.writer.changes import (
    GIVEN_KEYS,
    KEEPS_SLUG,
    UNSOLD_STOCK,
    MetaRows,
    PostChange,
    Values,
)
from shopsync.writer.mirrored_stock import apply_stock, has_own_stock
from shopsync.writer.posts import LISTS, PRODUCT, VARIATION, SitePost

STOCK_KEYS = ("_manage_stock", "_stock", "_stock_status", "_backorders")
# The lookup table's columns can't hold a larger number.
_LARGEST_NUMBER = 10**15


@lru_cache(maxsize=8192)
def _decimal(text: str) -> str:
    """Returns a price or measure unchanged, or raises if it is not finite or is too large."""
    if text and not (amount(text).is_finite() and abs(amount(text)) < _LARGEST_NUMBER):
        raise UnreadableError("a price or measure is out of range")
    return text


def _number(value: int | None) -> str:
    return str(value) if value else ""


def _serialised(ids: list[int]) -> str:
    return php.to_stored(ids) if ids else ""


_yes_or_no = ("no", "yes").__getitem__
_COLUMNS = {
    "name": "post_title",
    "status": "post_status",
    "short_description": "post_excerpt",
    "menu_order": "menu_order",
    "mime_type": "post_mime_type",
}
META: dict[str, tuple[str, Callable[[Any], str]]] = {
    "sku": ("_sku", php.to_stored),
    "global_unique_id": ("_global_unique_id", php.to_stored),
    "regular_price": ("_regular_price", _decimal),
    "sale_price": ("_sale_price", _decimal),
    "sale_from": ("_sale_price_dates_from", _number),
    "sale_to": ("_sale_price_dates_to", _number),
    "manage_stock": ("_manage_stock", _yes_or_no),
    "stock_status": ("_stock_status", php.to_stored),
    "backorders": ("_backorders", php.to_stored),
    "sold_individually": ("_sold_individually", _yes_or_no),
    "virtual": ("_virtual", _yes_or_no),
    "downloadable": ("_downloadable", _yes_or_no),
    "download_limit": ("_download_limit", str),
    "download_expiry": ("_download_expiry", str),
    "tax_status": ("_tax_status", php.to_stored),
    "weight": ("_weight", _decimal),
    "length": ("_length", _decimal),
    "width": ("_width", _decimal),
    "height": ("_height", _decimal),
    "external_url": ("_product_url", php.to_stored),
    "button_text": ("_button_text", php.to_stored),
    "purchase_note": ("_purchase_note", php.to_stored),
    "gallery_ids": ("_product_image_gallery", lambda ids: ",".join(map(str, ids))),
    "upsell_ids": ("_upsell_ids", _serialised),
    "cross_sell_ids": ("_crosssell_ids", _serialised),
    "grouped_products": ("_children", _serialised),
}
_PRICING = frozenset({"price", "regular_price", "sale_price", "sale_from", "sale_to", "type", "grouped_products"})
_STOCK_FIELDS = frozenset({"manage_stock", "stock_quantity", "stock_status", "backorders"})
_STOCKING = _STOCK_FIELDS | {"type"}
_HIDDEN_FROM = {name: flags for flags, name in VISIBILITY.items()}
PRODUCT_DEFAULTS: dict[str, str | None] = {
    "total_sales": "0",
    "_tax_status": "taxable",
    "_tax_class": "",
    "_manage_stock": "no",
    "_backorders": "no",
    "_sold_individually": "no",
    "_virtual": "no",
    "_downloadable": "no",
    "_download_limit": "-1",
    "_download_expiry": "-1",
    "_stock": None,
    "_stock_status": "instock",
    "_wc_average_rating": "0",
    "_wc_review_count": "0",
}


def new_post(batch: Batch, post_type: str, change: PostChange, parent: SitePost | None = None) -> SitePost:
    """Adds a post to the batch, with WordPress's and WooCommerce's defaults. `parent` is a variation's product."""
    columns = {"post_type": post_type, "post_status": "publish", "post_title": "", "post_name": "", "post_content": ""}
    post = SitePost(0, {**columns, "post_excerpt": "", "post_parent": 0, "menu_order": 0, "post_mime_type": ""})
    post.columns["comment_status"] = "open" if post_type in (PRODUCT, "attachment") else "closed"
    post.columns["guid"] = change.values.get("guid", "")
    if parent:
        post.parent = parent
        parent.variations.append(post)
    if post.is_merchandise:
        post.meta = {**PRODUCT_DEFAULTS, "_product_version": batch.options.get("woocommerce_version")}
        post.is_repriced = post.is_restocked = True
    if post_type == VARIATION:
        post.meta |= {"_tax_class": "parent", "_variation_description": ""}
    batch.new_posts.append(post)
    return post


def apply_values(batch: Batch, post: SitePost, change: PostChange) -> None:
    """Sets a change's values and meta on a post, and flags which of WooCommerce's rules must then run."""
    values: Mapping[str, Any] = change.values
    if not _STOCK_FIELDS.isdisjoint(values) and has_own_stock(post, change):
        values = {name: value for name, value in values.items() if name not in _STOCK_FIELDS}
        post.put(UNSOLD_STOCK, None)
    if change.meta or (change.is_whole and post.meta.get(GIVEN_KEYS)):
        _apply_meta(post, change)
    post.is_repriced |= not _PRICING.isdisjoint(values)
    post.is_restocked |= not _STOCKING.isdisjoint(values)
    post.is_retyped |= "type" in values
    # Only a variation's status affects prices. A product's status must be written even if its prices are invalid.
    if post.parent and "status" in values:
        post.is_repriced = post.is_restocked = True
    meta = post.meta
    for name, value in values.items():
        if stored_as := META.get(name):
            key, encode = stored_as
            if stored := encode(value) if value != "" else None:
                meta[key] = stored
            elif meta.get(key):
                meta[key] = None
        elif name in _COLUMNS:
            post.columns[_COLUMNS[name]] = value
    _apply_special_values(batch, post, change.values)
    if "price" in values:
        tag = PriceTag.read(meta, batch.site)
        post.price_override = tag.override(_decimal(values["price"]), batch.seconds)
    if "stock_quantity" in values:
        quantity = read_quantity(values["stock_quantity"])
        # A fraction that the site dropped would look like a sale.
        apply_stock(
            post, quantity if batch.schema.keeps_fractions else quantity and int(quantity), change, batch.seconds
        )


def _apply_special_values(batch: Batch, post: SitePost, values: Values) -> None:
    """Sets the values that need more than a plain copy into a column or meta key."""
    if "description" in values and post.type == VARIATION:
        post.put("_variation_description", php.to_stored(values["description"]))
    elif "description" in values:
        post.columns["post_content"] = values["description"]
    if "tax_class" in values and values["tax_class"] != (post.meta.get("_tax_class") or ""):
        post.meta["_tax_class"] = php.to_stored(values["tax_class"])
    if "image_id" in values and (values["image_id"] or post.meta.get("_thumbnail_id") != "0"):
        post.put("_thumbnail_id", _number(values["image_id"]))
    if "slug" in values and not (post.meta.get(KEEPS_SLUG) and post.columns["post_name"]):
        post.wanted_slug = values["slug"]
    if "reviews_allowed" in values:
        post.columns["comment_status"] = "open" if values["reviews_allowed"] else "closed"
    if created := values.get("date_created_gmt"):
        _apply_date(batch, post, created)
    if "featured" in values:
        post.link(batch.terms.flag("featured"), values["featured"])
    if "catalog_visibility" in values:
        from_search, from_catalogue = _HIDDEN_FROM[values["catalog_visibility"]]
        post.link(batch.terms.flag("exclude-from-search"), from_search)
        post.link(batch.terms.flag("exclude-from-catalog"), from_catalogue)


def _apply_date(batch: Batch, post: SitePost, created_gmt: str) -> None:
    """Gives a post its source's creation time, in this site's time zone.

    A post that shopsync adopted keeps its date.
    """
    is_adopted = not post.is_new and post.head.meta.get(KEEPS_SLUG)
    if not is_adopted and created_gmt.replace("T", " ") != post.columns.get("post_date_gmt"):
        moment = datetime.fromisoformat(created_gmt + "Z")
        post.columns["post_date"], post.columns["post_date_gmt"] = batch.local_and_gmt(moment)


def _stored_rows(value: Any) -> list[str]:
    if isinstance(value, MetaRows):
        return ["" if one is None else php.to_stored(one) for one in value.values]
    return [] if value is None else [php.to_stored(value)]


def _apply_meta(post: SitePost, change: PostChange) -> None:
    """Sets a change's meta. A whole change also deletes the keys that the last whole change set and this one lacks."""
    given = {key: _stored_rows(value) for key, value in change.meta.items()}
    if change.is_whole:
        earlier = php.stored_array(post.meta.get(GIVEN_KEYS)).values()
        keys = sorted(key for key, rows in given.items() if rows)
        given = {key: [] for key in earlier} | given | {GIVEN_KEYS: _stored_rows(keys or None)}
    post.is_repriced |= not given.keys().isdisjoint(PRICE_KEYS)
    post.is_restocked |= not given.keys().isdisjoint(STOCK_KEYS) or "_low_stock_amount" in given
    for key, rows in given.items():
        if key in LISTS:  # Only WooCommerce's rules set these keys.
            continue
        if change.is_whole or len(rows) > 1:
            post.put_rows(key, rows)
        else:  # Each of the key's rows gets the value, as with update_post_meta().
            post.meta[key] = rows[0] if rows else None
