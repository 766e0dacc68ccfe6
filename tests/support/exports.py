"""Makes records for exports, and reads the feeds that they give."""

from contextlib import closing
from decimal import Decimal
from typing import get_origin

import msgspec
from lxml import etree

from shopsync.features.exports.feature import ExportFeature
from shopsync.settings.loading import validate_settings
from shopsync.wordpress.records import Product, Variation

TOKEN = "the-token-of-the-export"


_BLANKS = {str: "", int: 0, bool: False}
_FOR_SALE = {"status": "publish", "price": "20", "regular_price": "20", "stock_status": "instock"}
_FOR_SALE |= {"tax_status": "taxable", "manage_stock": False, "dimensions": {"length": "", "width": "", "height": ""}}


def _blank(kind):
    """A value for each field that a record must have."""
    return {
        field.name: []
        if get_origin(field.type) is list
        else _BLANKS.get(field.type, "" if "price" in field.name else None)
        for field in msgspec.structs.fields(kind)
        if field.required
    }


def product(**values):
    """A record of a simple product that any channel takes."""
    usual = {
        "id": 7,
        "type": "simple",
        "name": "Tent",
        "sku": "TENT",
        "description": "<p>For two.</p>",
        "permalink": "https://shop.example/tent/",
        "date_created_gmt": "2026-05-01T08:00:00",
        "currency": "EUR",
        "weight_unit": "kg",
        "dimension_unit": "cm",
        "catalog_visibility": "visible",
        "images": [{"id": 1, "src": "https://shop.example/tent.jpg", "name": "", "alt": ""}],
    }
    return msgspec.convert(_blank(Product) | _FOR_SALE | usual | values, Product)


def variation(id_, **values):
    """A member of a product's `variations`."""
    link = f"https://shop.example/tent/?attribute_a={id_}&attribute_b=x"
    usual = {"id": id_, "type": "variation", "sku": f"TENT-{id_}", "permalink": link, "tax_class": "parent"}
    return _blank(Variation) | _FOR_SALE | usual | values


def settings_with(others=(), **export):
    """With one export, named feed."""
    return validate_settings(
        {"shop": {"database_url": "sqlite:///shop"}, "exports": {"feed": export}, **dict(others)}, ""
    )


def items_in(feed):
    """Each item's fields by its ID, which is a number if it can be. A field that is repeated gives a list."""
    items = {}
    for element in etree.fromstring(feed).iterfind("channel/item"):
        values = {}
        for field in element:
            values.setdefault(etree.QName(field).localname, []).append(field.text or [part.text for part in field])
        fields = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        id_ = int(fields["id"]) if fields["id"].isdecimal() else fields["id"]
        assert id_ not in items
        items[id_] = fields
    return items


def paid(item):
    return Decimal(item.get("sale_price", item["price"]).split()[0])


async def served_file(hub, name="google"):
    with closing(await (await hub.current()).features.named(ExportFeature, name).download()) as download:
        return b"".join(download.chunks())


async def served_items(hub, name="google"):
    return items_in(await served_file(hub, name))


async def export(hub, name="google", state="done"):
    """Scans the shop, and runs the export's job with the settings as they are now. Gives the run."""
    await hub.current()
    await hub.run()
    run = await hub.run(f"export:{name}")
    assert run.state == state, run.message
    return run
