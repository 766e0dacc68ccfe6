"""Reads the rows of an export in WooCommerce's format as those of a sheet, so that they can be stamped and compared.

That format spells some values in its own way, as 1 for yes, and spreads attributes over many columns. The export
digests what these functions make of its cells, and the import of its edits reads the cells by the same functions.
"""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from urllib.parse import unquote

from shopsync.sheets.cells import attributes_cell, members_of, without_guard
from shopsync.sheets.fields import yes_or_no
from shopsync.sheets.stamps import StampedColumn

GTIN = "GTIN, UPC, EAN, or ISBN"
# WooCommerce's importer does not know its exporter's heading for the GTIN, and would drop it. It knows this one.
IMPORTERS_GTIN = "global_unique_id"
ATTRIBUTE_PARTS = ("name", "value(s)", "visible", "global", "default")
STATUSES = {"1": "publish", "0": "private", "-1": "draft", "2": "pending"}
STOCK_STATUSES = {"1": "instock", "0": "outofstock", "backorder": "onbackorder"}
BACKORDERS = {"1": "yes", "0": "no", "notify": "notify"}

# The stamps of files that people have kept depend on the order of the columns from here to `LINKS_BY_HEADING`.
# This has the field under each heading. In the file, a unit follows the heading of a weight or a length.
FIELDS_BY_HEADING = {
    "ID": "id",
    "Type": "type",
    "SKU": "sku",
    GTIN: "gtin",
    "Name": "name",
    "Published": "status",
    "Is featured?": "featured",
    "Visibility in catalog": "catalog_visibility",
    "Short description": "short_description",
    "Description": "description",
    "Date sale price starts": "sale_from",
    "Date sale price ends": "sale_to",
    "Tax status": "tax_status",
    "Tax class": "tax_class",
    "In stock?": "stock_status",
    "Stock": "stock_quantity",
    "Backorders allowed?": "backorders",
    "Sold individually?": "sold_individually",
    "Weight": "weight",
    "Length": "length",
    "Width": "width",
    "Height": "height",
    "Allow customer reviews?": "reviews_allowed",
    "Sale price": "sale_price",
    "Regular price": "regular_price",
    "Categories": "categories",
    "Tags": "tags",
    "Brands": "brands",
    "Shipping class": "shipping_class",
    "Images": "images",
    "Download limit": "download_limit",
    "Download expiry days": "download_expiry",
    "Parent": "parent",
    "External URL": "external_url",
    "Button text": "button_text",
    "Position": "menu_order",
    IMPORTERS_GTIN: "gtin",
}
# The file has no such columns. Their cells are worked out by `switches_in` and `attribute_cells`.
SWITCH_COLUMNS = [StampedColumn("virtual", "Type (virtual)"), StampedColumn("downloadable", "Type (downloadable)")]
ATTRIBUTE_COLUMNS = [
    StampedColumn("attributes", "Attributes"),
    StampedColumn("attribute_settings", "Attributes' visible, global and default"),
]
LINKS_BY_HEADING = {"Grouped products": "grouped_products", "Upsells": "upsell_ids", "Cross-sells": "cross_sell_ids"}

# A line feed is written as \n. WooCommerce leaves a carriage return before it, which is read as a line feed too.
_LINE_BREAK = re.compile(r"\\(\\)n|\n?\\n")
_ATTRIBUTE_SETTINGS = re.compile(r"(?P<label>.+?): (?P<visible>[01]?), (?P<global>[01]?), ?(?P<default>.*)")
_SWITCHES = [column.field for column in SWITCH_COLUMNS]


def stamped_columns(listed: Sequence[StampedColumn]) -> list[StampedColumn]:
    """Returns the columns that a row's stamp covers, in order, with the links last.

    To stay short, the heading of the stamps lists only the columns that depend on the export's settings: its custom
    fields, and any prices that it has worked out. Those are `listed`.
    """
    usual = {heading: StampedColumn(field, heading) for heading, field in FIELDS_BY_HEADING.items()}
    links = [StampedColumn(field, heading) for heading, field in LINKS_BY_HEADING.items()]
    in_the_file = usual | {column.heading: column for column in listed}
    return [*in_the_file.values(), *SWITCH_COLUMNS, *ATTRIBUTE_COLUMNS, *links]


def with_line_breaks(description: str) -> str:
    if "\\" not in description:
        return description
    return _LINE_BREAK.sub(lambda found: r"\n" if found[1] else "\n", description)


def shipping_class_cell(slug: str) -> str:
    """Names a shipping class. WooCommerce's importer looks for a name, and makes this slug of these words."""
    return unquote(slug).replace("-", " ")


def _product_type(type_cell: str) -> str:
    return ", ".join([word for word in members_of(type_cell.casefold()) if word not in _SWITCHES])


def switches_in(type_cell: str) -> list[str]:
    """Returns the cells of `SWITCH_COLUMNS`, from one such as `simple, virtual`."""
    words = members_of(type_cell.casefold())
    return [yes_or_no(switch in words) if words else "" for switch in _SWITCHES]


def attribute_cells(attributes: Iterable[Sequence[str]]) -> list[str]:
    """Returns the cells of `ATTRIBUTE_COLUMNS`, from each attribute's cells for `ATTRIBUTE_PARTS`."""
    options, settings = [], []
    for attribute in attributes:
        label, values, *others = (without_guard(cell.strip()) for cell in attribute)
        if label and values:
            options.append((label, members_of(values)))
        if label and any(others):
            settings.append(f"{label}: {', '.join(others)}")
    return [attributes_cell(options), " | ".join(settings)]


def attribute_settings_in(cell: str) -> dict[str, tuple[bool, bool, str]]:
    """Reads the second of `attribute_cells`: by label, whether an attribute is global and visible, and its default."""
    found = filter(None, map(_ATTRIBUTE_SETTINGS.fullmatch, cell.split(" | ")))
    return {one["label"]: (one["global"] != "0", one["visible"] != "0", one["default"]) for one in found}


def _looked_up(table: Mapping[str, str]) -> Callable[[str], str]:
    return lambda cell: table.get(without_guard(cell), cell)


# Each turns a field's cell into what a sheet has for the same value. The other fields' cells are alike in both.
AS_SHEET_CELL: dict[str, Callable[[str], str]] = {
    "type": _product_type,
    "status": _looked_up(STATUSES),
    "stock_status": _looked_up(STOCK_STATUSES),
    "backorders": _looked_up(BACKORDERS),
    **dict.fromkeys(("featured", "sold_individually", "reviews_allowed"), _looked_up({"1": "yes", "0": "no"})),
    **dict.fromkeys(("description", "short_description"), with_line_breaks),
    **dict.fromkeys(("name", "button_text"), html.unescape),
}
