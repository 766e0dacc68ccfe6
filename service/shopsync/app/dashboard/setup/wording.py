"""Puts what shopsync says about settings and changes into the words of the dashboard's forms and of wp-admin."""

import re
import unicodedata
from collections.abc import Iterable
from html import unescape
from typing import NamedTuple

import nh3
from more_itertools import split_when

from shopsync.app.dashboard.setup.columns import fixed_targets
from shopsync.runs.run import Difference
from shopsync.settings.fields import canonical_field

LAYOUTS = {
    "woocommerce": "WooCommerce's own export",
    "shopsync": "a sheet that shopsync has exported",
    "shopify": "Shopify's product export",
    "magento": "Magento's product export",
    "google": "a Google Merchant feed",
    "yml": "a Yandex YML feed",
}
# These are the form's labels for the settings that messages name.
_CONTROLS = {
    "encoding": "Encoding",
    "sheet": "Sheet",
    "item": "One product is",
    "member": "File in the zip",
    "decimal_mark": "Decimals",
    "date_format": "Dates",
    "host_key": "Server's key",
}
_SHOWN_TEXT_LENGTH = 120
# Text in quotes is from the file, and is matched only so that it is left alone.
_SETTING = re.compile(
    r'"(?:[^"\\]|\\.)*"'
    r"|(?:imports\.)?[\w-]+\.(?:fields|on_create|match|variants)\.(?P<path>(?:meta:|attribute:|taxonomy:)?[^:]+):"
    r"|(?:^|(?<=[,;] ))(?P<field>(?:meta:|attribute:|taxonomy:)\S[^:]*|[a-z]+(?:_[a-z]+)*):(?= )"
    rf"|`(?P<control>{'|'.join(_CONTROLS)})`"
    r'|\b(?P<plain_control>decimal_mark|date_format|host_key)\b(?: = "[^"]*")?'
)
_COMMAND_ADVICE = re.compile(r"[:;] `shopsync [^`]*`[^;]*")
_CHANGED_FIELDS = {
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


def import_name(text: str) -> str:
    """Makes a typed name fit to name an import: `Müller & Co` becomes `muller-co`."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", letters)[:44].strip("-_")


def in_plain_words(message: str, cost_key: str) -> str:
    """Rewords a message: a setting's key gives way to its label on the form, and advice to run a command goes."""
    labels = {canonical_field(target.name): target.label for target in fixed_targets(cost_key)}

    def reworded(found: re.Match[str]) -> str:
        if control := found["control"] or found["plain_control"]:
            return f"“{_CONTROLS[control]}”"
        if not (key := found["path"] or found["field"]):
            return found[0]
        return f"{labels.get(canonical_field(key)) or key.partition(':')[2] or key}:"

    return _SETTING.sub(reworded, _COMMAND_ADVICE.sub("", message))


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
    # Each new post's differences start with "created". It has no ID yet, and its title may be the last one's too.
    posts = split_when(of_products, lambda last, one: one.field == "created" or one.id != last.id)
    return [_changed_product(post, _CHANGED_FIELDS | {cost_key: "Cost"}) for post in posts]


def _changed_product(differences: list[Difference], labels: dict[str, str]) -> ChangedProduct:
    is_new = differences[0].field == "created"
    if is_new and any((one.field, one.after) == ("product_type", "variable") for one in differences):
        # It starts as a sold-out draft, and its variations then decide both.
        differences = [one for one in differences if not one.field.endswith("_status")]
    changes = [
        Change(labels[one.field], _value_in_words(one.field, one.before), _value_in_words(one.field, one.after))
        for one in differences
        if one.field in labels and (one.before or one.after)
    ]
    return ChangedProduct(differences[0].title, is_new, changes)


def _value_in_words(field: str, value: str | int | None) -> str:
    text = "" if value is None else str(value)
    if field in ("post_content", "post_excerpt"):
        return start_of_html(text)
    return _CHANGED_VALUES.get(text, text) if field.endswith("_status") else unescape(text)


def start_of_html(html: str) -> str:
    """Returns the first words of a description, as plain text."""
    text = " ".join(unescape(nh3.clean(html.replace("<", " <"), tags=set())).split())
    return text if len(text) <= _SHOWN_TEXT_LENGTH else f"{text[:_SHOWN_TEXT_LENGTH]}…"
