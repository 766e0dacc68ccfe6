"""Converts the changes to a post or term into one entry of a WooCommerce batch request."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from shopsync.core.errors import RejectedValueError
from shopsync.wordpress import php
from shopsync.wordpress.attributes import ATTRIBUTE_KEYS, VARIATION_KEY_PREFIX
from shopsync.wordpress.languages import LANGUAGE
from shopsync.wordpress.products import TERM_LISTS, VISIBILITY
from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.rest.api import Json, gmt
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.wordpress.saved_values import COST_KEY, is_same_value
from shopsync.writer.attributes import chosen_options
from shopsync.writer.batch import Batch
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.fitting import TEXT_COLUMNS, fit_post, fitted_term_name
from shopsync.writer.rest.images import GALLERY_KEY, MAIN_KEY, add_images
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.stock_moves import move_stock
from shopsync.writer.terms import SiteTerm
from shopsync.writer.values import META, PRODUCT_DEFAULTS


def _date(stored: str) -> str:
    return stored and gmt(int(stored))


def _downloads(stored: str) -> list[Json]:
    return [{key: one.get(key) for key in ("id", "name", "file")} for one in php.stored_array(stored).values()]


_SWITCHES = ("manage_stock", "sold_individually", "virtual", "downloadable")
_LINKS = ("upsell_ids", "cross_sell_ids", "grouped_products")
_DIMENSIONS = ("length", "width", "height")
# This has, for each meta key, the API's name for the field and a function that converts the stored text.
_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    **{key: (name, str) for name, (key, _) in META.items()},
    **{META[name][0]: (name, "yes".__eq__) for name in _SWITCHES},
    **{META[name][0]: (name, php.stored_ids) for name in _LINKS},
    "_sale_price_dates_from": ("date_on_sale_from_gmt", _date),
    "_sale_price_dates_to": ("date_on_sale_to_gmt", _date),
    "_stock": ("stock_quantity", plain_quantity),
    "_low_stock_amount": ("low_stock_amount", lambda stored: plain_quantity(stored) if stored else None),
    "_tax_class": ("tax_class", str),
    "_variation_description": ("description", str),
    "_downloadable_files": ("downloads", _downloads),
    COST_KEY: ("cost_of_goods_sold", lambda stored: {"values": [{"defined_value": float(stored or 0)}]}),
}
_NOT_SENT = (*ATTRIBUTE_KEYS, "_product_version", MAIN_KEY, GALLERY_KEY)


async def take_wanted_slugs(batch: Batch) -> None:
    """Gives each post its wanted slug, and leaves it to the shop to make that unique.

    A post that wants "shirt" and has "shirt-2" keeps "shirt-2" for as long as another post has "shirt".
    """
    wanted = {post: slug for post in batch.all_posts if post.wanted_slug and (slug := batch.slugify(post.wanted_slug))}
    numbered = {
        post: slug
        for post, slug in wanted.items()
        if re.fullmatch(rf"{re.escape(slug)}-\d+", post.columns["post_name"])
    }
    query = "SELECT post_type, post_name FROM {posts} WHERE post_name IN"
    taken = set(map(tuple, await batch.sql.rows_among(query, set(numbered.values()))))
    taken |= {(post.type, slug) for post, slug in wanted.items() if post not in numbered}
    for post, slug in wanted.items():
        if post not in numbered or (post.type, slug) not in taken:
            post.columns["post_name"] = slug


def post_request(batch: Batch, post: SitePost, shadow: Shadow, without_keys: Collection[str] = ()) -> Json:
    """Returns the request for what differs about a product or variation, apart from the meta in `without_keys`.

    It is empty if the only differences are in values that the shop works out itself: `_price`, stock statuses and
    variations' titles.
    """
    body: Json = dict(_columns(post))
    defaults = PRODUCT_DEFAULTS | ({"_tax_class": "parent"} if post.parent else {}) if post.is_new else {}
    keys = [key for key in post.changed_keys() if key not in defaults or post.meta[key] != defaults[key]]
    keys = [key for key in keys if key not in without_keys and not _stays_without_links(post, key)]
    for key in keys:
        value = post.meta[key]
        if key in _FIELDS and key not in _NOT_SENT:
            if not is_same_value(key, value, post.stored_meta.get(key)) or key == "_tax_class":
                body[_FIELDS[key][0]] = _FIELDS[key][1](value or "")
        elif key not in _NOT_SENT and not key.startswith(VARIATION_KEY_PREFIX):
            sent = None if value is None else php.unserialise(value, key)
            body.setdefault("meta_data", []).append({"key": key, "value": sent})
    if dimensions := {name: body.pop(name) for name in _DIMENSIONS if name in body}:
        body["dimensions"] = dimensions
    if batch.site.manages_stock or post.variations:
        _settle_stock(post, body)
    body |= _terms(post)
    shadow.other_taxonomies.add_to_request(post, body)
    add_images(post, body)
    opened = options_left_open(post).intersection(keys)
    if post.parent and any(key.startswith(VARIATION_KEY_PREFIX) and key not in opened for key in keys):
        body["attributes"] = shadow.namesakes.choices(batch, post.parent, chosen_options(post))
    elif post.parent and opened and post.parent.changes("_product_attributes"):
        body.setdefault("meta_data", []).extend({"key": key, "value": ""} for key in sorted(opened))
    elif not post.parent:
        shadow.namesakes.add_attributes(batch, post, body)
    fit_post(batch.site, post, body, keeps_costs=shadow.state.keeps_costs)
    move_stock(post, body, by_plugin=shadow.plugin_moves_stock)
    if post.parent and "cost_of_goods_sold" in body and not post.meta.get(COST_KEY):
        _clear_cost(post, body, has_plugin=shadow.has_plugin)
    _add_language(post, body)
    return body


def _stays_without_links(post: SitePost, key: str) -> bool:
    """Whether a list of linked products is empty before and after. WooCommerce may store a row for that, or none."""
    is_list = key in _FIELDS and _FIELDS[key][0] in _LINKS
    return is_list and not any(php.stored_ids(meta.get(key) or "") for meta in (post.meta, post.stored_meta))


def options_left_open(post: SitePost) -> set[str]:
    """Returns the meta keys of the options for which an existing variation is to get a row that says "any".

    WooCommerce's API shows no such row, and sees no change in adding one. But its drop-downs go by them.
    """
    keys = () if post.is_new else (key for key in post.changed_keys() if key.startswith(VARIATION_KEY_PREFIX))
    return {key for key in keys if post.meta[key] == "" and post.stored_meta.get(key) is None}


def _columns(post: SitePost) -> Iterator[tuple[str, Any]]:
    """Yields the request's fields for a post's changed columns. A variation takes only its status and order."""
    columns = post.columns
    for column, name in (("post_status", "status"), ("menu_order", "menu_order")):
        if post.changes_column(column):
            yield name, columns[column]
    if post.parent:
        return
    for column, name in TEXT_COLUMNS.items():
        if column in columns and not is_same_value(column, columns[column], post.stored_columns.get(column)):
            yield name, columns[column]
    if post.changes_column("comment_status"):
        yield "reviews_allowed", columns["comment_status"] == "open"
    if columns["post_name"] and post.changes_column("post_name"):
        yield "slug", columns["post_name"]


def _settle_stock(post: SitePost, body: Json) -> None:
    """Leaves in a request only the stock fields that apply: the quantity if stock is counted, and otherwise the status.

    No status is sent for a product that has variations, or for a variation whose product counts the stock.
    """
    if not post.parent and post.product_type == "grouped":  # The API gives a group only a status.
        return
    if post.meta.get("_manage_stock") == "yes":
        body.pop("stock_status", None)
        return
    body.pop("stock_quantity", None)
    if post.variations or (post.parent and post.parent.meta.get("_manage_stock") == "yes"):
        body.pop("stock_status", None)
    elif "manage_stock" in body:
        body["stock_status"] = post.meta.get("_stock_status")


def _clear_cost(variation: SitePost, body: Json, *, has_plugin: bool) -> None:
    """Lets a variation inherit its product's cost again. The API itself can only give it a cost of 0."""
    del body["cost_of_goods_sold"]
    if has_plugin:
        body.setdefault(PLUGIN_FIELD, {})["inherits_cost"] = True
    elif read_quantity(variation.stored_meta.get(COST_KEY)):
        raise RejectedValueError("through REST, clearing a variation's cost takes our plugin")


def _terms(post: SitePost) -> Json:
    """Returns the request's fields for a post's changed terms, apart from its attributes and language."""
    body: Json = {}
    changed = [term for term, _ in post.changed_links()]
    for taxonomy in {term.taxonomy for term in changed}:
        linked = sorted(post.terms_in(taxonomy), key=lambda term: term.id)
        if taxonomy in TERM_LISTS:
            body[TERM_LISTS[taxonomy]] = [{"id": term.id} for term in linked]
        elif taxonomy == "product_shipping_class":
            body["shipping_class"] = linked[0].slug if linked else ""
        elif taxonomy == "product_type":
            body["type"] = post.product_type
    flags = {term.slug for term in post.terms_in("product_visibility")}
    for flag in {term.slug for term in changed if term.taxonomy == "product_visibility"} - {"outofstock"}:
        visibility = VISIBILITY["exclude-from-search" in flags, "exclude-from-catalog" in flags]
        body |= {"featured": "featured" in flags} if flag == "featured" else {"catalog_visibility": visibility}
    return body


def _add_language(post: SitePost, body: Json) -> None:
    """Adds the post's language to a request, and moves its SKU and GTIN into our plugin's field.

    WooCommerce would otherwise refuse a translation's SKU as a duplicate before the plugin could tell it the language.
    """
    codes = [name for name in ("sku", "global_unique_id") if name in body]
    is_relabelled = post.terms.get(LANGUAGE) != post.stored_terms.get(LANGUAGE)
    if (language := language_of(post)) and (codes or is_relabelled):
        body.setdefault(PLUGIN_FIELD, {}).update({name: body.pop(name) for name in codes}, language=language)


def term_request(batch: Batch, term: SiteTerm) -> Json:
    """Returns the request for a term's changes.

    Its ERP code and its language go into the field that our plugin reads.
    """
    body = term.edits("name", "slug", "parent")
    if term.edits("order"):
        body["menu_order"] = term.order
    if "name" in body:
        body["name"] = fitted_term_name(term)
    if not (term.stored or term.parent):
        del body["parent"]  # Only some taxonomies take a parent.
    source_key = batch.terms.source_key_of(term) if not term.stored or term in batch.terms.new_source_keys else None
    if source_key:
        body[PLUGIN_FIELD] = {"code": source_key.value}
    if term.is_newly_labelled:
        body.setdefault(PLUGIN_FIELD, {})["language"] = term.language
    return body
