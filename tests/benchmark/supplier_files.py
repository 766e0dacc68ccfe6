"""One made-up catalogue, written in each format and each known layout."""

import csv
import gzip
import io
import json
import random
from typing import NamedTuple
from xml.sax.saxutils import escape

from tests.support.files import as_ods, as_xls, as_xlsx, zipped
from tests.support.grocery import gtin

_XLS_ROWS = 65_000
_WORDS = "oak ash steel linen shelf lamp table rug small wide folding garden sturdy light natural oiled".split()  # noqa: SIM905


class Article(NamedTuple):
    sku: str
    ean: str
    name: str
    description: str
    category: str
    brand: str
    price: float
    stock: int
    grams: int


MAPPING = {
    "match": {"gtin": "ean", "sku": "sku"},
    "fields": {
        "name": "name",
        "description": "description",
        "categories": "category",
        "brands": "brand",
        "regular_price": "price",
        "stock_quantity": "stock",
        "weight": {"column": "grams", "unit": "g"},
    },
}


def articles(count):
    def words(number):
        return " ".join(random.choices(_WORDS, k=number)).capitalize()

    return [
        Article(
            *(f"A-{number}", gtin(number), f"{words(3)} {number}", words(40), f"Group {number % 200}"),
            *(f"Brand {number % 50}", random.randint(500, 90_000) / 100, random.randint(1, 80), random.randint(9, 999)),
        )
        for number in range(count)
    ]


def as_csv(header, rows, separator=","):
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows([header, *rows])
    return text.getvalue().encode()


def _as_xml(opening, item, header, rows, closing):
    def element(row):
        cells = "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for tag, cell in zip(header, row, strict=True))
        return f"<{item}>{cells}</{item}>\n"

    return f"{opening}\n{''.join(map(element, rows))}{closing}".encode()


def plain_csv(rows):
    return as_csv(Article._fields, rows)


def _sheets(rows, most):
    starts = range(0, len(rows), most)
    return {f"From {start}": [Article._fields, *rows[start : start + most]] for start in starts}


def _namespaced_xml(rows):
    return _as_xml(
        '<list xmlns="urn:list" xmlns:a="urn:a">', "item", [f"a:{tag}" for tag in Article._fields], rows, "</list>"
    )


def _shopify(rows):
    header = ["Handle", "Title", "Body (HTML)", "Vendor", "Type", "Option1 Name", "Option1 Value", "Variant SKU"]
    header += [
        "Variant Barcode",
        "Variant Price",
        "Variant Grams",
        "Variant Inventory Tracker",
        "Variant Inventory Qty",
    ]
    return as_csv(
        header,
        (
            (
                *(one.sku.lower(), one.name, one.description, one.brand, one.category, "Title", "Default Title"),
                *(one.sku, one.ean, one.price, one.grams, "shopify", one.stock),
            )
            for one in rows
        ),
    )


def _magento(rows):
    header = ["sku", "attribute_set_code", "product_type", "categories", "name", "description", "weight"]
    header += ["product_online", "visibility", "price", "qty", "is_in_stock", "additional_attributes"]
    return as_csv(
        header,
        (
            (
                *(one.sku, "Default", "simple", f"Default Category/{one.category}", one.name, one.description),
                *(one.grams / 1000, 1, "Catalog, Search", one.price, one.stock, 1, f"manufacturer={one.brand}"),
            )
            for one in rows
        ),
    )


_GOOGLE = ["id", "gtin", "title", "description", "product_type", "brand", "price", "availability", "quantity"]
_GOOGLE += ["shipping_weight"]


def _google_rows(rows):
    return [(*one[:6], f"{one.price} PLN", "in_stock", one.stock, f"{one.grams} g") for one in rows]


def _google_xml(rows):
    opening = '<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel>'
    return _as_xml(opening, "item", [f"g:{tag}" for tag in _GOOGLE], _google_rows(rows), "</channel></rss>")


def _yml(rows):
    ids = {name: number for number, name in enumerate(dict.fromkeys(one.category for one in rows), 1)}
    categories = "".join(f'<category id="{number}">{name}</category>' for name, number in ids.items())
    offers = "".join(
        f'<offer id="{one.sku}" available="true"><barcode>{one.ean}</barcode><name>{one.name}</name>'
        f"<description>{one.description}</description><categoryId>{ids[one.category]}</categoryId>"
        f"<vendor>{one.brand}</vendor><price>{one.price}</price><currencyId>PLN</currencyId>"
        f"<count>{one.stock}</count><weight>{one.grams / 1000}</weight></offer>\n"
        for one in rows
    )
    shop = f"<shop><categories>{categories}</categories><offers>\n{offers}</offers></shop>"
    return f'<!DOCTYPE yml_catalog SYSTEM "shops.dtd"><yml_catalog>{shop}</yml_catalog>'.encode()


# By each file's name: what writes it, and the settings of its import.
FILES = {
    "list.csv": (plain_csv, MAPPING),
    "list.zip": (lambda rows: zipped({"list.csv": plain_csv(rows)}), MAPPING),
    "list.csv.gz": (lambda rows: gzip.compress(plain_csv(rows)), MAPPING),
    "list.xlsx": (lambda rows: as_xlsx(_sheets(rows, len(rows))), MAPPING),
    "list.xls": (lambda rows: as_xls(_sheets(rows, _XLS_ROWS)), MAPPING | {"sheet": "*"}),
    "list.ods": (lambda rows: as_ods(_sheets(rows, len(rows))), MAPPING),
    "list.json": (lambda rows: json.dumps({"products": [one._asdict() for one in rows]}).encode(), MAPPING),
    "list.jsonl": (lambda rows: "".join(json.dumps(one._asdict()) + "\n" for one in rows).encode(), MAPPING),
    "list.xml": (_namespaced_xml, MAPPING),
    "shopify.csv": (_shopify, {}),
    "magento.csv": (_magento, {}),
    "google.xml": (_google_xml, {}),
    "google.tsv": (lambda rows: as_csv(_GOOGLE, _google_rows(rows), "\t"), {}),
    "yml.xml": (_yml, {}),
}
