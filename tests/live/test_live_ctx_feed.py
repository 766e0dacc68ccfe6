"""Compares the Google feed with the one that the plugin CTX Feed has just made of the same running shop."""

import os
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

from shopsync.app.ops.set_aside import set_aside
from tests.support.exports import export, items_in, paid, served_items
from tests.support.records import records_of


def facts(item):
    """CTX Feed gives every item a sale price, and its amounts may have any number of decimals."""
    regular = Decimal(item["price"].split()[0])
    return round(regular, 2), round(paid(item), 2), item["availability"], item["link"], item["image_link"]


async def test_the_feeds_agree_or_the_difference_has_a_reason(make_hub):
    hub = make_hub(SimpleNamespace(settings={"database_url": os.environ["LIVE_SHOP_DATABASE_URL"]}))
    hub.settings |= {"collections": {}, "exports": {"google": {"format": "google"}}}
    await export(hub)
    ours, theirs = await served_items(hub), items_in(Path(os.environ["LIVE_CTX_FEED"]).read_bytes())
    records, left_out = await records_of(hub, "products"), {one.id for one in await set_aside(hub.service)}

    both = ours.keys() & theirs.keys()
    assert both
    assert {id_: facts(ours[id_]) for id_ in both} == {id_: facts(theirs[id_]) for id_ in both}
    for id_ in theirs.keys() - both:
        is_public = int(theirs[id_]["item_group_id"]) in records
        assert id_ in left_out or not is_public
    for id_ in ours.keys() - both:
        assert records[int(ours[id_].get("item_group_id", id_))]["catalog_visibility"] != "visible"
    print(f"{len(both)} items agree")
