"""Shipping classes, low stock, alt texts, default options and replaced terms, as an empty running shop shows them."""

import html
import os
from types import SimpleNamespace

import pytest

from tests.live.sites import PRODUCTS, Site
from tests.support import clothes
from tests.support.grocery import Grocer, counts
from tests.support.site import ImageHost


async def shown(site):
    found = {}
    for sku in clothes.first_rows(""):
        product = await site.with_sku(sku)
        found[sku] = (
            product["shipping_class"],
            product["low_stock_amount"],
            [html.unescape(image["alt"]) for image in product["images"]],
            sorted(html.unescape(default["option"]) for default in product["default_attributes"]),
        )
    shirt = await site.with_sku("SHIRT")
    return found | {name: sorted(term["name"] for term in shirt[name]) for name in ("categories", "tags")}


@pytest.mark.parametrize(("variable", "way"), [("LIVE_SHOP", "database"), ("LIVE_REST", "rest")])
async def test_the_fields_are_written_changed_and_undone(make_hub, variable, way):
    async with Site(variable) as site:
        with ImageHost() as host:
            settings = site.ways[way] | {"image_hosts": [host.address.removeprefix("http://")]}
            if way == "database":
                settings["uploads_dir"] = os.environ["LIVE_SHOP_UPLOADS"]
            grocer = Grocer(make_hub(SimpleNamespace(settings=settings)))
            grocer.hub.settings["imports"] = {"clothes": clothes.IMPORT}
            first, second = (clothes.as_file(rows(host.address)) for rows in (clothes.first_rows, clothes.second_rows))
            assert counts(await grocer.run("clothes", first)) == {"created": 5}
        assert counts(await grocer.run("clothes", first)) == {"unchanged": 5}

        shirt = await site.with_sku("SHIRT")
        for name in ("categories", "tags"):
            term = await site.post(f"{PRODUCTS}/{name}", name="Staff's")
            await site.call("PUT", f"{PRODUCTS}/{shirt['id']}", **{name: [*shirt[name], {"id": term["id"]}]})
        front = 'Front, "red" & <blue>'
        before = await shown(site)
        assert before == {
            "SHIRT": ("over-2-kg", None, [front, "Side"], ["Cut & slim", "zolw"]),
            "SHIRT-S": ("letter", 3, ["Small"], []),
            "SHIRT-L": ("over-2-kg", None, [front], []),  # it inherits the class and the image
            "CAP": ("", 0, [front], []),
            "SCARF": ("", None, [], []),
            "categories": ["Shirts", "Staff's"],
            "tags": ["Staff's", "new"],
        }

        assert counts(await grocer.run("clothes", second, dry_run=True)) == {"updated": 4, "unchanged": 1}
        assert await shown(site) == before
        run = await grocer.run("clothes", second)
        assert counts(run) == {"updated": 4, "unchanged": 1}
        assert await shown(site) == before | {
            "SHIRT": ("over-2-kg", None, ["Front", ""], ["Loose"]),
            "SHIRT-S": ("over-2-kg", None, ["Small"], []),
            "SHIRT-L": ("over-2-kg", 1, ["Front"], []),
            "CAP": ("letter", 4, ["Front"], []),
            "categories": ["Shirts"],
        }
        assert counts(await grocer.run("clothes", second)) == {"unchanged": 5}
        await grocer.undo(run)
        assert await shown(site) == before
