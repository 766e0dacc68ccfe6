"""The fields that a sheet's columns can show, and the text that each has for a product or a variation."""

import html
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from shopsync.sheets.cells import DAY_END, DAY_START, CellType, attributes_cell, date_cell, list_cell
from shopsync.wordpress.records import Image, Product, Term, Variation, VariationAttribute
from shopsync.writer.term import folded, plain_name

# What one row of a sheet is about.
Merchandise = Product | Variation
Read = Callable[[Product, Merchandise], str]

LEVELS = " > "
PRICES = ("regular_price", "sale_price")
DEFAULT_FIELDS = (
    *("id", "type", "parent", "sku", "gtin", "name", "regular_price", "sale_price", "sale_from", "sale_to"),
    *("stock_quantity", "stock_status", "categories", "tags", "brands", "attributes"),
    *("weight", "length", "width", "height", "short_description", "description", "images", "permalink"),
)


class SheetField(NamedTuple):
    """A field that a sheet can show. `read` takes a product, and that product again or one of its variations."""

    type: CellType
    read: Read
    is_editable: bool = True
    # A variation's row repeats its product's value, which can be edited only in the product's row.
    is_of_product: bool = False


def yes_or_no(is_on: bool) -> str:
    return "yes" if is_on else "no"


def reference_to(sku: str, post_id: int) -> str:
    """Returns the text by which a row names another product, as WooCommerce's export does."""
    return sku or f"id:{post_id}"


def paths_of(terms: Iterable[Term]) -> list[str]:
    return [LEVELS.join([plain_name(one.name) for one in (*term.ancestors, term)]) for term in terms]


def images_of(item: Merchandise) -> list[Image]:
    if isinstance(item, Product):
        return item.images
    return [item.image] if item.image else []


def option_name(product: Product, chosen: VariationAttribute) -> str:
    """Returns the name of a variation's option. For a taxonomy that is not ASCII, the variation has only the slug."""
    if not chosen.slug.isascii():
        for attribute in product.attributes:
            for term in attribute.terms if attribute.id == chosen.id else ():
                if term.slug == chosen.option_slug:
                    return plain_name(term.name)
    return plain_name(chosen.option)


def _options(product: Product, item: Merchandise) -> Iterator[tuple[str, Iterable[str]]]:
    """Yields the label of each attribute, with a product's options or a variation's choice."""
    if isinstance(item, Product):
        return ((plain_name(one.name), map(plain_name, one.options)) for one in item.attributes)
    return ((plain_name(one.name), [option_name(product, one)]) for one in item.attributes)


def _attributes(product: Product, item: Merchandise) -> str:
    return attributes_cell(_options(product, item)) if item.attributes else ""


def _attribute(label: str, product: Product, item: Merchandise) -> str:
    return list_cell(next((options for name, options in _options(product, item) if folded(name) == folded(label)), ()))


def _name(product: Product, item: Merchandise) -> str:
    name = html.unescape(product.name)
    if isinstance(item, Product) or not item.attributes:
        return name
    return f"{name} - {', '.join([option_name(product, one) for one in item.attributes])}"


def meta_cell(value: Any) -> str:
    """Writes a custom field's value. One that is more than a text, such as a list, is written as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def _own(name: str, cell_type: CellType = CellType.TEXT, *, is_editable: bool = True) -> SheetField:
    """Makes a field that products and variations both have, under this name in their records."""
    value = attrgetter(name)
    return SheetField(cell_type, lambda product, item: value(item), is_editable)


def _of_product(read: Callable[[Product], str], cell_type: CellType = CellType.TEXT) -> SheetField:
    return SheetField(cell_type, lambda product, item: read(product), is_of_product=True)


def _read_only(read: Read, cell_type: CellType = CellType.TEXT) -> SheetField:
    return SheetField(cell_type, read, is_editable=False)


def _switch(name: str) -> SheetField:
    return SheetField(CellType.SWITCH, lambda product, item: yes_or_no(getattr(item, name) is True))


def _switch_of_product(name: str) -> SheetField:
    return _of_product(lambda product: yes_or_no(getattr(product, name)), CellType.SWITCH)


def _terms(terms: Callable[[Product], list[Term]]) -> SheetField:
    return _of_product(lambda product: list_cell(paths_of(found)) if (found := terms(product)) else "", CellType.SET)


def _stock(product: Product, item: Merchandise) -> str:
    return str(item.stock_quantity) if item.manage_stock is True and item.stock_quantity is not None else ""


def _parent(product: Product, item: Merchandise) -> str:
    return "" if item is product else reference_to(product.sku, product.id)


def _main_image(product: Product, item: Merchandise) -> str:
    return images[0].src if (images := images_of(item) or product.images) else ""


FIELDS: dict[str, SheetField] = {
    "id": _read_only(lambda product, item: str(item.id), CellType.NUMBER),
    "type": _own("type", is_editable=False),
    "parent": _read_only(_parent),
    "sku": _own("sku"),
    "gtin": _own("global_unique_id"),
    "name": SheetField(CellType.TEXT, _name, is_of_product=True),
    "slug": _of_product(attrgetter("slug")),
    "description": _own("description"),
    "short_description": _of_product(attrgetter("short_description")),
    "status": _own("status"),
    "catalog_visibility": _of_product(attrgetter("catalog_visibility")),
    "regular_price": _own("regular_price", CellType.NUMBER),
    "sale_price": _own("sale_price", CellType.NUMBER),
    "sale_from": SheetField(CellType.DATE, lambda product, item: date_cell(item.date_on_sale_from, DAY_START)),
    "sale_to": SheetField(CellType.DATE, lambda product, item: date_cell(item.date_on_sale_to, DAY_END)),
    "tax_status": _of_product(attrgetter("tax_status")),
    "tax_class": _own("tax_class"),
    "stock_quantity": SheetField(CellType.NUMBER, _stock),
    "stock_status": _own("stock_status"),
    "backorders": _own("backorders"),
    **{name: _switch(name) for name in ("manage_stock", "virtual", "downloadable")},
    **{name: _switch_of_product(name) for name in ("featured", "sold_individually", "reviews_allowed")},
    "weight": _own("weight", CellType.NUMBER),
    **{name: _own(f"dimensions.{name}", CellType.NUMBER) for name in ("length", "width", "height")},
    "shipping_class": _own("shipping_class"),
    **{name: _terms(attrgetter(name)) for name in ("categories", "tags", "brands")},
    "attributes": SheetField(CellType.ATTRIBUTES, _attributes),
    "images": SheetField(CellType.LIST, lambda product, item: list_cell([image.src for image in images_of(item)])),
    "menu_order": SheetField(CellType.NUMBER, lambda product, item: str(item.menu_order)),
    "external_url": _of_product(attrgetter("external_url")),
    "button_text": _of_product(lambda product: html.unescape(product.button_text)),
    "price": _own("price", CellType.NUMBER, is_editable=False),
    "on_sale": _switch("on_sale")._replace(is_editable=False),
    "permalink": _own("permalink", is_editable=False),
    "image": _read_only(_main_image),
    "parent_id": _read_only(lambda product, item: "" if item is product else str(product.id), CellType.NUMBER),
    "date_created": _read_only(lambda product, item: date_cell(item.date_created, DAY_START), CellType.DATE),
    "average_rating": _read_only(lambda product, item: product.average_rating, CellType.NUMBER),
    "rating_count": _read_only(lambda product, item: str(product.rating_count), CellType.NUMBER),
    "currency": _read_only(lambda product, item: product.currency or ""),
    "weight_unit": _read_only(lambda product, item: product.weight_unit or ""),
    "dimension_unit": _read_only(lambda product, item: product.dimension_unit or ""),
    "language": _read_only(lambda product, item: product.language),
}
# The feed and WooCommerce's REST API have these names for some of the fields.
_ALIASES = {"global_unique_id": "gtin", "date_on_sale_from": "sale_from", "date_on_sale_to": "sale_to"}
_ALIASES |= {"taxonomy:product_cat": "categories", "taxonomy:product_tag": "tags", "taxonomy:product_brand": "brands"}


def field_name(name: str) -> str:
    return _ALIASES.get(name, name)


def sheet_field(name: str) -> SheetField | None:
    """Returns the field with this name, which may be `meta:KEY`, `taxonomy:NAME` or `attribute:LABEL`, or None."""
    match name.partition(":"):
        case "meta", _, key if key:
            return _of_product(lambda product: meta_cell(product.fields.get(key)))
        case "taxonomy", _, taxonomy if taxonomy:
            return _terms(lambda product: product.terms.get(taxonomy, []))
        case "attribute", _, label if label:
            return SheetField(CellType.SET, partial(_attribute, label))
    return FIELDS.get(name)
