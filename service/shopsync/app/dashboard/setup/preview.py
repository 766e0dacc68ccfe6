"""Makes a few products out of the first rows of a file, to show beside the mapping. The shop is not asked."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import unescape
from itertools import islice
from typing import IO, NamedTuple

from shopsync.app.dashboard.setup.wording import start_of_html
from shopsync.features.imports.draft.image_hosts import commonest_hosts
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.known import import_for
from shopsync.features.imports.map.layout import AttributeCell, Fields, sku_code
from shopsync.features.imports.map.preview import MappedRow, mapped_rows
from shopsync.features.imports.read.records import line_name
from shopsync.features.imports.share.margins import Margins
from shopsync.pricing.inputs import PricingInput
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings.imports import Import

ROWS_READ = 200
_SHOWN_PRODUCTS = 3
_SHOWN_REJECTIONS = 3
_STOCK_STATUSES = {"instock": "In stock", "outofstock": "Out of stock", "onbackorder": "On backorder"}
_TAXONOMIES = {"product_cat": "Categories", "product_brand": "Brand", "product_tag": "Tags"}


@dataclass
class Product:
    """A product or a variation, in the words that the preview shows."""

    name: str
    price: str
    sale_price: str
    # Its SKU, stock, categories and the like, by their labels.
    facts: dict[str, str]
    # The values of its attributes, which tell a variation from the others.
    options: str
    variations: list["Product"] = field(default_factory=list)


class Rejection(NamedTuple):
    """A row that would not be imported. `place` is such as "line 5"."""

    place: str
    reason: str


@dataclass
class Preview:
    """What the first rows of a file give."""

    products: list[Product]
    rejections: list[Rejection]
    rejected_count: int
    # Whether the file has more rows than were read.
    has_more: bool
    image_hosts: list[str]
    # What a run would tell of how it reads the file.
    notes: list[str]


def preview_of(file: IO[bytes], settings: Import, notation: Notation, margins: Margins | None) -> Preview:
    """Previews a file. It blocks, and raises BadFileError. `margins` are the import's price rules, if it has any."""
    rows = list(islice(mapped_rows(file, import_for(file, settings), notation), ROWS_READ))
    sound = [row for row in rows if not row.fault]
    rejections = [Rejection(line_name(row.line), row.fault) for row in rows if row.fault]
    products = _with_variations(sound, notation, margins)
    shown = products[:_SHOWN_PRODUCTS]
    if not any(product.variations for product in shown):
        shown += [product for product in products if product.variations][:1]
    hosts = commonest_hosts(address for row in sound for address in row.fields.get("images") or ())
    has_more = len(rows) == ROWS_READ
    return Preview(shown, rejections[:_SHOWN_REJECTIONS], len(rejections), has_more, hosts, notation.notes)


def _with_variations(rows: list[MappedRow], notation: Notation, margins: Margins | None) -> list[Product]:
    """Returns the rows' products. A variation whose parent is not among them stands alone."""
    products = [_product(row, notation, margins) for row in rows]
    by_code = {}
    for row, product in zip(rows, products, strict=True):
        by_code[sku_code(row.identity.sku)] = by_code[f"id:{row.identity.file_id}"] = product
    tops = []
    for row, product in zip(rows, products, strict=True):
        parent = by_code.get(sku_code(row.identity.parent)) if row.identity.parent else None
        if parent and parent is not product:
            parent.variations.append(product)
        else:
            tops.append(product)
    return tops


def _product(row: MappedRow, notation: Notation, margins: Margins | None) -> Product:
    fields = row.fields
    price, sale_price = _prices(fields, margins)
    attributes = {
        cell.label or name.partition(":")[2]: unescape(", ".join(cell.names))
        for name, cell in fields.items()
        if isinstance(cell, AttributeCell) and cell.names
    }
    facts = {
        "SKU": row.identity.sku,
        "Barcode": next(iter(row.identity.gtins), ""),
        "Stock": _stock(fields),
        **{label: _terms(fields.get(f"taxonomy:{taxonomy}") or ()) for taxonomy, label in _TAXONOMIES.items()},
        **attributes,
        "Weight": f"{fields['weight']} {notation.weight_unit}" if fields.get("weight") else "",
        "Images": str(len(fields.get("images") or ()) or ""),
        "Description": start_of_html(fields.get("description") or fields.get("short_description") or ""),
    }
    filled = {label: text for label, text in facts.items() if text}
    return Product(unescape(fields.get("name") or ""), price, sale_price, filled, ", ".join(attributes.values()))


def _terms(paths: Iterable[list[str]]) -> str:
    return unescape(", ".join(" > ".join(path) for path in paths))


def _stock(fields: Fields) -> str:
    if fields.get("stock_quantity") not in (None, ""):
        return f"{fields['stock_quantity']} in stock"
    return _STOCK_STATUSES.get(fields.get("stock_status", ""), "")


def _prices(fields: Fields, margins: Margins | None) -> tuple[str, str]:
    """Returns the regular price and the sale price that a shopper would see. Either may be empty."""
    if not margins:
        return fields.get("regular_price") or "", fields.get("sale_price") or ""
    sources = margins.as_sources(fields).items()
    meta = {name.removeprefix("meta:"): value for name, value in sources if name.startswith("meta:")}
    item = PricingInput(0, 0, True, meta | margins.marks, [])
    try:
        regular, *reduced = margins.quotes(item, item)
    except NoPriceError:
        return "", ""
    return f"{regular.price:f}", next((f"{sale.price:f}" for sale in reduced if sale.price < regular.price), "")
