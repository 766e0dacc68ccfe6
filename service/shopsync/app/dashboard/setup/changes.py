"""Shows what a dry run would change, product by product and in the words of wp-admin."""

from collections.abc import Iterable
from html import unescape
from typing import NamedTuple

from more_itertools import split_when

from shopsync.app.dashboard.setup.wording import start_of_html
from shopsync.runs.run import Difference

CHANGED_FIELDS = {
    "post_title": "Name",
    "post_status": "Status",
    "post_content": "Description",
    "post_excerpt": "Short description",
    "_sku": "SKU",
    "_global_unique_id": "Barcode",
    "_stock": "Stock quantity",
    "_stock_status": "Stock status",
    "product_cat": "Categories",
    "product_tag": "Tags",
    "product_brand": "Brand",
    "_regular_price": "Regular price",
    "_sale_price": "Sale price",
    **{f"_{name}": name.title() for name in ("weight", "length", "width", "height")},
}
_CHANGED_VALUES = {
    "publish": "published",
    "instock": "in stock",
    "outofstock": "out of stock",
    "onbackorder": "on backorder",
}


class Change(NamedTuple):
    """One field that a dry run would change."""

    label: str
    before: str
    after: str


class ChangedProduct(NamedTuple):
    """A product or variation that a dry run would create or change."""

    title: str
    is_new: bool
    changes: list[Change]


def changed_products(differences: Iterable[Difference], cost_key: str) -> list[ChangedProduct]:
    """Gathers a dry run's differences by product. It leaves out the fields that wp-admin would not show as such."""
    of_products = (one for one in differences if one.type in ("product", "product_variation"))
    return [_changed_product(post, CHANGED_FIELDS | {cost_key: "Cost"}) for post in by_post(of_products)]


def by_post(differences: Iterable[Difference]) -> Iterable[list[Difference]]:
    """Splits a run's differences into those of each post, term or other thing."""

    def starts_another(last: Difference, one: Difference) -> bool:
        # Each new post's differences start with "created". It has no ID yet, and its title may be the last one's too.
        return one.field == "created" or (one.type, one.id, one.title) != (last.type, last.id, last.title)

    return split_when(differences, starts_another)


def _changed_product(differences: list[Difference], labels: dict[str, str]) -> ChangedProduct:
    is_new = differences[0].field == "created"
    if is_new and any((one.field, one.after) == ("product_type", "variable") for one in differences):
        # It starts as a sold-out draft, and its variations then decide both.
        differences = [one for one in differences if not one.field.endswith("_status")]
    changes = [
        Change(labels[one.field], value_in_words(one.field, one.before), value_in_words(one.field, one.after))
        for one in differences
        if one.field in labels and (one.before or one.after)
    ]
    return ChangedProduct(differences[0].title, is_new, changes)


def value_in_words(field: str, value: str | int | None) -> str:
    text = "" if value is None else str(value)
    if field in ("post_content", "post_excerpt"):
        return start_of_html(text)
    return _CHANGED_VALUES.get(text, text) if field.endswith("_status") else unescape(text)
