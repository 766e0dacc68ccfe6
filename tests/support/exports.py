"""Reads the feeds that exports make."""

from contextlib import closing
from decimal import Decimal

from lxml import etree

from shopsync.features.exports.feature import ExportFeature

TOKEN = "the-token-of-the-export"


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
