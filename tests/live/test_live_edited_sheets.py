"""Edits an export of a running shop while that sells, and imports it by SQL and through REST."""

from types import SimpleNamespace

import pytest

from tests.live.sites import BERLIN, PRODUCTS, Site
from tests.support.grocery import counts, remarks
from tests.support.sheets import EDITS, Office

FIELDS = {name: cell for name, cell in EDITS.items() if name not in ("sku", "images", "meta:origin")}


@pytest.mark.parametrize("way", ["database", "rest"])
async def test_edits_are_written_beside_a_sale_and_undone(make_hub, way):
    async with Site("LIVE_SHOP") as site:
        await site.set_up("PLN", BERLIN, "no")
        stocked = {"regular_price": "20", "manage_stock": True, "stock_quantity": 21}
        sold = await site.post(PRODUCTS, name="Sold", sku=f"SOLD-{way}", virtual=True, **stocked)
        edited = await site.post(PRODUCTS, name="Edited", description="<p>Old</p>", **stocked)
        size = {"name": "Fit", "options": ["Slim", "Wide"], "variation": True, "visible": True}
        shirt = await site.post(PRODUCTS, name="Shirt", type="variable", attributes=[size])
        variations = f"{PRODUCTS}/{shirt['id']}/variations"
        slim = await site.post(variations, attributes=[{"name": "Fit", "option": "Slim"}], **stocked)
        office = Office(make_hub(SimpleNamespace(settings=site.ways[way])), columns=["id", "parent", "sku", *FIELDS])
        sheet = await office.sheet()
        exported = dict(sheet[edited["id"]])

        await site.checkout(sold["sku"])
        sheet[sold["id"]] |= {"regular_price": "22", "stock_quantity": "30"}
        sheet[edited["id"]] |= FIELDS
        sheet.add(sheet[slim["id"]], id="", sku=f"WIDE-{way}", attributes="Fit: Wide")
        sheet[slim["id"]] |= {"stock_quantity": "5", "sale_price": "15"}
        run = await office.take(sheet)
        assert (counts(run)["updated"], counts(run)["created"]) == (3, 1)
        assert list(remarks(run, "warning").values()) == [
            'stock_quantity: "30" is not written: the shop now has "20", which the export did not'
        ]
        now = await site.with_sku(sold["sku"])
        assert (now["price"], now["stock_quantity"]) == ("22", 20)
        shown = (await site.call("GET", variations)).json()
        assert sorted((one["name"], one["price"], one["stock_quantity"]) for one in shown) == [
            ("Slim", "15", 5),
            ("Wide", "20", 21),
        ]
        later = (await office.sheet())[edited["id"]]
        assert {name: later[name] for name in FIELDS} == FIELDS
        assert counts(await office.take(sheet)).keys() == {"unchanged", "warnings"}

        await office.undo(run)
        undone = (await office.sheet())[edited["id"]]
        assert {name: undone[name] for name in FIELDS} == {name: exported[name] for name in FIELDS}
        for product in (sold, edited, shirt):
            await site.call("DELETE", f"{PRODUCTS}/{product['id']}", {"force": "true"})
