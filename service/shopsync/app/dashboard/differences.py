"""Lists all that a run wrote or would write, post by post and in the words of wp-admin."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from shopsync.app.dashboard.setup.changes import CHANGED_FIELDS, Change, by_post, value_in_words
from shopsync.app.ops.site_names import PostName
from shopsync.core.errors import UnreadableError
from shopsync.runs.run import Difference, abridged
from shopsync.wordpress import php
from shopsync.wordpress.attributes import DeclaredAttribute, declared_attributes

LABELS = CHANGED_FIELDS | {
    "_regular_price": "Price",
    "_price": "Price charged",
    "_sale_price_dates_from": "Sale starts",
    "_sale_price_dates_to": "Sale ends",
    "_manage_stock": "Track stock",
    "_backorders": "Allow backorders",
    "_thumbnail_id": "Image",
    "_product_image_gallery": "Gallery",
    "_product_attributes": "Attributes",
    "_upsell_ids": "Upsells",
    "_crosssell_ids": "Cross-sells",
    "_children": "Grouped products",
    "post_name": "Slug",
    "product_visibility": "Visibility",
}
_KINDS = {
    "product_variation": "variation",
    "attachment": "image",
    "products": "product",
    "listing of": "listing of product",
}
# These differences have the ID of a product or variation.
_OF_PRODUCTS = ("product", "product_variation", "listing of")
_IMAGE_FIELDS = ("_thumbnail_id", "_product_image_gallery")
# Its other terms only repeat the stock status and the rating.
_VISIBILITIES = {
    "exclude-from-catalog": "not in the catalogue",
    "exclude-from-search": "not in search",
    "featured": "featured",
}
_TIMESTAMP = re.compile(r"[0-9]{1,10}")
_ID = re.compile(r"[1-9][0-9]{0,17}")
_PREFIX = re.compile(r"^(?:_wc_|_wp_|_|post_|product_)")
_ATTRIBUTE = re.compile(r"^(?:attribute_pa_|attribute_|pa_)")
# These are a list or table as PHP or JSON stores it.
_STRUCTURE = re.compile(r'a:[0-9]+:\{|\[["{\[]|\{"')


class ChangedPost(NamedTuple):
    """A post, term or other thing that a run changes, with its changes."""

    title: str
    kind: str
    id: int | None
    sku: str
    is_new: bool
    changes: list[Change]


def posts_to_name(differences: Iterable[Difference]) -> set[int]:
    """Returns the IDs of the products that these differences change, and of the images that they give or take."""
    ids = set()
    for one in differences:
        if one.id and one.type in _OF_PRODUCTS:
            ids.add(one.id)
        if one.field in _IMAGE_FIELDS:
            ids.update(_image_ids(one.before), _image_ids(one.after))
    return ids


def _image_ids(value: str | int | None) -> list[int]:
    return [int(id_) for id_ in str(value).split(",") if _ID.fullmatch(id_)]


def changed_posts(differences: Iterable[Difference], names: Mapping[int, PostName], cost_key: str) -> list[ChangedPost]:
    """Gathers differences by post. `names` has what the site now calls the posts of `posts_to_name`, by ID."""
    return [_changed_post(post, names, LABELS | {cost_key: "Cost"}) for post in by_post(differences)]


def _changed_post(differences: list[Difference], names: Mapping[int, PostName], labels: dict[str, str]) -> ChangedPost:
    first = differences[0]
    prices = {one.after for one in differences if one.field in ("_regular_price", "_sale_price")}
    changes = [
        Change(
            labels.get(one.field) or _label(one.field),
            _value(one.field, one.before, names),
            _value(one.field, one.after, names),
        )
        for one in differences
        # WooCommerce copies the price in force to `_price`.
        if one.field != "created" and not (one.field == "_price" and one.after in prices)
    ]
    sku = next((str(one.after) for one in differences if one.field == "_sku" and one.after), "")
    title = first.title
    if first.id and first.type in _OF_PRODUCTS and (known := names.get(first.id)):
        sku = sku or known.sku
        if not title or first.type == "listing of":  # a listing's own title is its SKU
            title = known.title
    shown = [change for change in changes if change.before or change.after]
    return ChangedPost(title, _KINDS.get(first.type, first.type), first.id, sku, first.field == "created", shown)


def _label(field: str) -> str:
    """Makes a label of a field's key: `_tax_class` is "Tax class"."""
    words = _PREFIX.sub("", _ATTRIBUTE.sub("attribute ", field)).replace("_", " ")
    return words[:1].upper() + words[1:]


def _value(field: str, value: str | int | None, names: Mapping[int, PostName]) -> str:
    if field in _IMAGE_FIELDS and (ids := _image_ids(value)):
        return ", ".join(names.get(id_, PostName()).file or f"image {id_}" for id_ in ids)
    if field.startswith("_sale_price_dates_") and _TIMESTAMP.fullmatch(str(value)):
        return f"{datetime.fromtimestamp(int(value or 0), UTC):%Y-%m-%d %H:%M} UTC"
    if field == "product_visibility":
        return ", ".join(_VISIBILITIES[term] for term in str(value).split(", ") if term in _VISIBILITIES)
    if not (isinstance(value, str) and _STRUCTURE.match(value)):
        return abridged(value_in_words(field, value))
    try:
        if field == "_product_attributes":
            return abridged("; ".join(map(_attribute, declared_attributes(value))))
        return abridged(_members(php.unserialise(value, field) if value[0] == "a" else msgspec.json.decode(value)))
    except (UnreadableError, msgspec.DecodeError, RecursionError):
        return "(a list that can't be read)"


def _attribute(attribute: DeclaredAttribute) -> str:
    """Returns "Size: S, M (for variations)". The values of a global attribute are a change of their own."""
    name = attribute.name.removeprefix("pa_").capitalize() if attribute.is_global else attribute.name
    values = f": {attribute.values.replace(' | ', ', ')}" if attribute.values else ""
    return name + values + " (for variations)" * attribute.varies + " (not shown)" * (not attribute.visible)


def _members(value: object) -> str:
    """Returns a stored list as "a, b", and a stored table as "Size: M, Colour: red"."""
    if isinstance(value, list):
        return ", ".join(map(_members, value))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    labels = ("" if str(key).isdecimal() else f"{_label(str(key).removeprefix('pa_'))}: " for key in value)
    return ", ".join(label + _members(member) for label, member in zip(labels, value.values(), strict=True))
