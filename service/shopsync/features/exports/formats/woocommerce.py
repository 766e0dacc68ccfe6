"""The format `woocommerce`: the CSV file that WooCommerce's own importer takes."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

import msgspec
from pyroaring import BitMap64

from shopsync.core.packed import PackedMap
from shopsync.features.exports.format import Format, Item, ShopName, Totals
from shopsync.features.exports.formats.delimited import BYTE_ORDER_MARK, in_quotes
from shopsync.features.exports.formats.woocommerce_stamps import WooCommerceStamper
from shopsync.runs.spool import Spool
from shopsync.settings import Settings
from shopsync.sheets.cells import is_formula, list_cell
from shopsync.sheets.fields import Merchandise, images_of, option_name, paths_of, reference_to
from shopsync.sheets.woocommerce import (
    ATTRIBUTE_PARTS,
    BACKORDERS,
    FIELDS_BY_HEADING,
    LINKS_BY_HEADING,
    STOCK_STATUSES,
    shipping_class_cell,
)
from shopsync.wordpress.attributes import GLOBAL_PREFIX
from shopsync.wordpress.records import Attribute, Product, Variation
from shopsync.writer.site_home import comparable
from shopsync.writer.term import plain_name

_IN_STOCK = {status: cell for cell, status in STOCK_STATUSES.items()}
_BACKORDERS = {choice: cell for cell, choice in BACKORDERS.items()}
_NO_LINKS = ((), (), ())


class _Row(msgspec.Struct, array_like=True, gc=False):
    """A row as it is kept until the file is packed. Only then are the SKUs that it links to, and its width, known."""

    id: int
    sku: str
    units: tuple[str, str]
    cells: str
    # This has the IDs for each of `LINKS_BY_HEADING`.
    links: Sequence[Sequence[int]]
    attributes: list[str]
    # This is empty if the file has no stamps.
    stamp: str


_encode = msgspec.json.Encoder().encode
_decode_lines = msgspec.json.Decoder(_Row).decode_lines


class WooCommerceFormat(Format):
    """A row for each product, followed by those of its variations, under WooCommerce's English headings.

    The fields that are not public have no column, so that an update by this file leaves them alone.
    """

    extension, media_type = "csv", "text/csv; charset=utf-8"
    is_packed = True

    def __init__(self, settings: Settings, name: str, shop: ShopName) -> None:
        super().__init__(settings, name, shop)
        self._meta_keys = settings.collections[self.export.collection].fields
        self._stamper = WooCommerceStamper(
            comparable(shop.home), self._meta_keys, changes_prices=self.export.changes_prices
        )

    def items(self, product: Product, change: int) -> list[Item]:
        return [self._item(product, item, change) for item in list[Merchandise]((product, *product.variations))]

    def _item(self, product: Product, item: Merchandise, change: int) -> Item:
        cells = _cells(product, item)
        links: Sequence[Sequence[int]] = _NO_LINKS
        if isinstance(item, Product):
            cells += [_text(_meta_value(product, key)) for key in self._meta_keys]
            links = product.grouped_products, product.upsell_ids, product.cross_sell_ids
            attributes = [_offered(product, attribute) for attribute in product.attributes]
        else:
            cells += [""] * len(self._meta_keys)
            attributes = [_chosen(product, item, attribute) for attribute in product.attributes if attribute.variation]
        stamp = self._stamper.stamp(product, item, change, cells, attributes) if self.export.editable else ""
        units = product.weight_unit or "kg", product.dimension_unit or "cm"
        row = _Row(item.id, item.sku, units, ",".join(cells), links, list(map(",".join, attributes)), stamp)
        return Item(item.id, _encode(row) + b"\n", width=len(attributes))

    def pack(self, content: Iterator[bytes], file: IO[bytes], totals: Totals) -> None:
        units, linked, skus = ("kg", "cm"), BitMap64(), PackedMap[int, str](str)
        with Spool(_Row) as spool:
            for rows in map(_decode_lines, content):
                spool.add(rows)
                for row in rows:
                    units = row.units
                    linked.update(*row.links)
            for row in spool.bucket(0) if linked else ():
                if row.id in linked:
                    skus.add(row.id, row.sku)
            file.write(self._header(*units, totals.width).encode())
            for rows in spool.pieces():
                file.write("".join([self._line(row, skus, totals.width) for row in rows]).encode())

    def _header(self, weight_unit: str, length_unit: str, width: int) -> str:
        units = {"Weight": weight_unit} | dict.fromkeys(("Length", "Width", "Height"), length_unit)
        headings = [f"{heading} ({units[heading]})" if heading in units else heading for heading in FIELDS_BY_HEADING]
        headings += [*(f"Meta: {key}" for key in self._meta_keys), *LINKS_BY_HEADING]
        headings += [f"Attribute {number} {part}" for number in range(1, width + 1) for part in ATTRIBUTE_PARTS]
        if self.export.editable:
            headings.append(self._stamper.heading(width))
        # The importer takes the mark off only after it has looked for a quote, so the first heading can't have one.
        return BYTE_ORDER_MARK + ",".join([headings[0], *map(in_quotes, headings[1:])]) + "\n"

    def _line(self, row: _Row, skus: Mapping[int, str], width: int) -> str:
        """Finishes a row. A link to a product that the file lacks is left out, or the importer would make one up."""
        links = [
            _list([reference_to(skus[one], one) for one in ids if one in skus]) if ids else "" for ids in row.links
        ]
        padding = "," * len(ATTRIBUTE_PARTS) * (width - len(row.attributes))
        line = ",".join([row.cells, *links, *row.attributes]) + padding
        if row.stamp:
            line += "," + (self._stamper.with_links(row.stamp, links) if any(links) else row.stamp)
        return line + "\n"


def _text(text: str) -> str:
    """Spells a text. As in WooCommerce's own export, an apostrophe goes before what a spreadsheet would run."""
    return in_quotes(f"'{text}" if is_formula(text) and text[0] != "'" else text) if text else ""


def _list(members: Iterable[str]) -> str:
    return _text(list_cell(members))


def _description(text: str) -> str:
    return _text(text.replace("\\n", "\\\\n").replace("\r\n", "\n").replace("\n", "\\n"))


def _bit(is_on: bool) -> str:
    return "1" if is_on else "0"


def _meta_value(product: Product, key: str) -> str:
    """Returns a custom field as text, or a blank if it is a list or the like, which the importer can't make."""
    value = product.fields.get(key)
    return str(value) if type(value) in (str, int, float) else ""


def _cells(product: Product, item: Merchandise) -> list[str]:
    """Returns the cells under `FIELDS_BY_HEADING`. A variation leaves blank what it takes from its product."""
    is_product = item is product
    kinds = [item.type, *["downloadable"] * item.downloadable, *["virtual"] * item.virtual]
    measures = _measures(item)
    shipping_class = shipping_class_cell(item.shipping_class)
    if not is_product:
        measures = [own if own != usual else "" for own, usual in zip(measures, _measures(product), strict=True)]
        shipping_class = shipping_class if item.shipping_class != product.shipping_class else ""
    terms = (product.categories, product.tags, product.brands) if is_product else ([], [], [])
    limits = (item.download_limit, item.download_expiry)
    return [
        str(item.id),
        _list(kinds),
        _text(item.sku),
        _text(item.global_unique_id),
        _text(product.name if is_product else f"{product.name} - {html.unescape(item.name)}"),
        "1",
        _bit(is_product and product.featured),
        _text(product.catalog_visibility),
        _description(product.short_description) if is_product else "",
        _description(item.description),
        (item.date_on_sale_from or "").replace("T", " "),
        (item.date_on_sale_to or "").replace("T", " "),
        _text(item.tax_status),
        _text(item.tax_class),
        _IN_STOCK.get(item.stock_status, "0"),
        str(item.stock_quantity or 0) if item.manage_stock is True else "",
        _BACKORDERS.get(item.backorders, "0"),
        _bit(is_product and product.sold_individually),
        *measures,
        _bit(is_product and product.reviews_allowed),
        item.sale_price,
        item.regular_price,
        *[_list(paths_of(some)) if some else "" for some in terms],
        _text(shipping_class),
        _list([image.src for image in images_of(item)]),
        *[str(limit) if item.downloadable and limit > 0 else "" for limit in limits],
        "" if is_product else _text(reference_to(product.sku, product.id)),
        _text(product.external_url),
        _text(product.button_text),
        str(item.menu_order),
        _text(item.global_unique_id),
    ]


def _measures(item: Merchandise) -> list[str]:
    return [item.weight, item.dimensions.length, item.dimensions.width, item.dimensions.height]


def _label(product: Product, attribute: Attribute) -> str:
    """Returns an attribute's cell. Global ones that share a label get their slugs, or the importer would keep one."""
    is_shared = attribute.id and any(
        one.name == attribute.name for one in product.attributes if one.id not in (0, attribute.id)
    )
    return _text(attribute.slug.removeprefix(GLOBAL_PREFIX) if is_shared else plain_name(attribute.name))


def _offered(product: Product, attribute: Attribute) -> tuple[str, ...]:
    """Returns the cells of one of a product's attributes."""
    names = {term.slug: term.name for term in attribute.terms}
    defaults = (
        one.option for one in product.default_attributes if (one.id, one.name) == (attribute.id, attribute.name)
    )
    default = next(defaults, "")
    options = _list(map(plain_name, attribute.options))
    flags = _bit(attribute.visible), _bit(bool(attribute.id))
    return _label(product, attribute), options, *flags, _text(plain_name(names.get(default, default)))


def _chosen(product: Product, variation: Variation, attribute: Attribute) -> tuple[str, ...]:
    """Returns the cells of a variation's choice for one attribute. A blank option means any."""
    chosen = [one for one in variation.attributes if (one.id, one.name) == (attribute.id, attribute.name)]
    option = _list([option_name(product, one) for one in chosen[:1]])
    return _label(product, attribute), option, "", _bit(bool(attribute.id)), ""
