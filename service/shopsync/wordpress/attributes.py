"""Reads a product's attributes, and the values that its variations take, in the form that records show them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from shopsync.wordpress import php
from shopsync.wordpress.page import PostPage
from shopsync.wordpress.records import Attribute, DefaultAttribute, OptionTerm, VariationAttribute
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import GlobalAttribute
from shopsync.wordpress.slugs import slugify

ATTRIBUTE_KEYS = ("_product_attributes", "_default_attributes")
VARIATION_KEY_PREFIX = "attribute_"
# The taxonomy of a global attribute begins with this, as in `pa_colour`.
GLOBAL_PREFIX = "pa_"
# This is the `order_by` of an attribute whose options are sorted by hand.
CUSTOM_ORDER = "menu_order"

_LEADING_DECIMAL = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)")


class DeclaredAttribute(NamedTuple):
    """One attribute as a product stores it in its `_product_attributes` meta."""

    key: str
    name: str
    values: str
    position: int
    visible: bool
    varies: bool
    is_global: bool


@lru_cache(maxsize=2048)
def declared_attributes(stored: str) -> tuple[DeclaredAttribute, ...]:
    """Parses the stored value of `_product_attributes`."""
    entries = php.unserialise(stored, "_product_attributes")
    return tuple(
        DeclaredAttribute(
            key,
            str(entry.get("name") or ""),
            "" if entry.get("value") is None else str(entry["value"]),
            abs(php.intval(entry.get("position"))),
            php.truthy(entry.get("is_visible")),
            php.truthy(entry.get("is_variation")),
            php.truthy(entry.get("is_taxonomy")),
        )
        for key, entry in php.as_array(entries).items()
        if isinstance(entry, dict)
    )


class ProductAttributes:
    """One product's stored attributes, with methods that convert them for the product's record and its variations."""

    def __init__(self, product: PostRow, page: PostPage) -> None:
        self._product = product
        self._page = page
        self._globals = page.site.attributes
        stored = product.meta.get("_product_attributes")
        self._declared = declared_attributes(stored) if stored else ()
        self._ids_and_labels = {declared.key: self._id_and_label(declared) for declared in self._declared}

    def public(self, terms: Mapping[str, list[TermRow]], has_variations: bool) -> list[Attribute]:
        """Returns the attributes that shoppers see: the visible ones, and those that tell variations apart."""
        served = []
        for declared in sorted(self._declared, key=lambda declared: declared.position):
            # A product keeps its "used for variations" ticks after it stops being variable.
            if not (declared.visible or (declared.varies and has_variations)):
                continue
            attribute_id, label = self._ids_and_labels[declared.key]
            attribute = Attribute(
                id=attribute_id,
                name=label,
                slug=declared.name,
                position=declared.position,
                visible=declared.visible,
                variation=declared.varies,
                options=[],
            )
            if not declared.is_global:
                attribute.options = custom_options(declared)
            elif known := self._globals.get(declared.name):
                ordered = [term for term in in_order(terms.get(declared.name, []), known.order_by) if term.name]
                describe_global(attribute, known, list(map(self._page.option, ordered)), has_variations)
            else:
                continue
            served.append(attribute)
        return served

    def defaults(self) -> list[DefaultAttribute]:
        """Returns the options that are preselected on a variable product's page."""
        served = []
        for key, option in php.stored_array(self._product.meta.get("_default_attributes")).items():
            if option and any(key == declared.key and declared.varies for declared in self._declared):
                attribute_id, label = self._ids_and_labels[key]
                served.append(DefaultAttribute(id=attribute_id, name=label, option=str(option)))
        return served

    def chosen(self, variation: PostRow) -> dict[str, str]:
        """Returns a variation's stored values by attribute key. An attribute that is set to "any" is left out."""
        keys = (declared.key for declared in self._declared if declared.varies)
        return {key: value for key in keys if (value := variation.meta.get(VARIATION_KEY_PREFIX + key))}

    def describe(self, key: str, value: str) -> VariationAttribute:
        """Converts one of a variation's stored values into the attribute that its record shows."""
        attribute_id, label = self._ids_and_labels[key]
        if not key.startswith(GLOBAL_PREFIX):
            return VariationAttribute(id=0, name=label, slug=key, option=value)
        # As in WooCommerce, a key that is percent-encoded names no taxonomy, and the slug stands in for the name.
        term = self._page.term_by_slug(key, value)
        option = unquote(term.name if term else value)
        return VariationAttribute(id=attribute_id, name=label, slug=unquote(key), option=option, option_slug=value)

    def _id_and_label(self, declared: DeclaredAttribute) -> tuple[int, str]:
        """Returns an attribute's ID and label. The ID is 0 unless it is a known global one."""
        if not declared.is_global:
            return 0, declared.name
        known = self._globals.get(declared.name)
        return (known.id, known.label) if known else (0, declared.name.removeprefix(GLOBAL_PREFIX))


def custom_options(declared: DeclaredAttribute) -> list[str]:
    """Splits the options of a non-global attribute, which are stored as one string, such as "S | M | L"."""
    options = (value.strip() for value in declared.values.replace("&#124;", "|").split("|"))
    return [option for option in options if option]


def describe_global(attribute: Attribute, known: GlobalAttribute, terms: list[OptionTerm], is_variable: bool) -> None:
    """Fills in a global attribute's terms and settings, which WooCommerce's API leaves out of a product.

    `terms` must be in the order of the attribute's options.
    """
    attribute.terms, attribute.options = terms, [term.name for term in terms]
    attribute.type, attribute.order_by, attribute.has_archives = known.type, known.order_by, known.has_archives
    gives_slugs = attribute.variation and is_variable and not attribute.slug.isascii()
    if gives_slugs and any(term.slug != slugify(term.name) for term in terms):
        attribute.option_slugs = [term.slug for term in terms]


def in_order(terms: list[TermRow], order_by: str) -> list[TermRow]:
    """Sorts terms by an attribute's `order_by` setting. `terms` must already be sorted by name."""
    if len(terms) > 1 and order_by == CUSTOM_ORDER:
        return sorted(terms, key=lambda term: (term.menu_order is not None, _leading_number(term.menu_order or "")))
    if len(terms) > 1 and order_by == "name_num":
        return sorted(terms, key=lambda term: _leading_number(term.name))
    return terms


def _leading_number(text: str) -> float:
    return float(match[0]) if (match := _LEADING_DECIMAL.match(text)) else 0


def chosen_slugs(variation: PostRow) -> set[tuple[str, str]]:
    """Returns the taxonomy and slug of each of a variation's attribute terms, which only its meta names."""
    return {
        (key.removeprefix(VARIATION_KEY_PREFIX), slug)
        for key, slug in variation.meta.items()
        if slug and key.startswith(VARIATION_KEY_PREFIX + GLOBAL_PREFIX)
    }
