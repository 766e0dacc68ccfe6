"""A new product is not public until it has a price."""

import pytest

from shopsync.app.ops.history import differences
from tests.support.batch_shop import BatchShop
from tests.support.grocery import Grocer, remarks
from tests.support.repricing import Buyer

COSTS = {"match": {"sku": "Code"}, "fields": {"name": "Name", "meta:_source_price": {"column": "Net", "number": True}}}


def statuses(grocer, skus):
    if isinstance(grocer.shop, BatchShop):
        found = {one["sku"]: one["status"] for one in grocer.shop.products.values()}
        return [found[sku] for sku in skus]
    return [grocer.shop.column(grocer.id_of(sku, "_sku"), "post_status") for sku in skus]


async def import_costs(grocer, costs, **settings):
    grocer.hub.settings["imports"] = {"costs": COSTS | settings}
    return await grocer.run("costs", "Code,Name,Net\n" + "".join(f"{sku},{sku},{net}\n" for sku, net in costs.items()))


@pytest.mark.parametrize("way", ["database", "rest"])
async def test_a_product_is_published_by_its_first_repricing(request, make_hub, way):
    with BatchShop() as rest_shop:
        rest_shop.blank |= {"regular_price": "", "sale_price": ""}
        hub = make_hub(rest_shop if way == "rest" else request.getfixturevalue("writable_shop"))
        buyer, grocer = Buyer(hub), Grocer(hub)
        buyer.pricing["source_key"] = "_source_price"
        run = await import_costs(grocer, {"A": "10", "B": "", "C": "0"})
        assert remarks(run, "warning") == dict.fromkeys((3, 4), "it has no price, and stays a draft until it gets one")
        assert statuses(grocer, "ABC") == ["draft"] * 3
        await import_costs(grocer, {"D": "10"}, create_as="draft")
        await buyer.reprice()
        assert statuses(grocer, "ABCD") == ["publish", "draft", "draft", "draft"]

        await import_costs(grocer, {"B": "5", "C": "0"}, fields=COSTS["fields"] | {"status": {"value": "publish"}})
        assert statuses(grocer, "BC") == ["draft"] * 2
        await buyer.reprice()
        assert statuses(grocer, "BC") == ["publish", "draft"]


async def test_a_first_price_waits_while_others_by_the_same_rules_are_held(grocer):
    buyer, known = Buyer(grocer.hub), [f"P{number}" for number in range(10)]
    buyer.pricing["source_key"] = "_source_price"
    await import_costs(grocer, dict.fromkeys(known, "10"))
    await buyer.reprice()
    await import_costs(grocer, {"NEW": "10"})
    buyer.use_the_default_guard()
    buyer.rules["markup"] = {"percent": 2000}
    held = await buyer.reprice("held")
    assert statuses(grocer, ["NEW"]) == ["draft"]
    shown = await differences(grocer.hub.service, held.id)
    assert grocer.id_of("NEW", "_sku") in {one.id for one in shown}
    assert (await buyer.approve(held)).state == "done"
    assert statuses(grocer, ["NEW"]) == ["publish"]


async def test_what_staff_or_an_undo_have_decided_stands_and_a_bare_catalogue_does_not_wait(grocer):
    async def give_prices(skus):
        grocer.hub.settings["imports"] = {
            "prices": {"match": {"sku": "Code"}, "creates": False, "fields": {"regular_price": "Price"}}
        }
        await grocer.run("prices", "Code,Price\n" + "".join(f"{sku},9\n" for sku in skus))

    await import_costs(grocer, {"A": "", "B": ""})
    await grocer.undo(await import_costs(grocer, {"C": ""}))
    grocer.shop.set_post(grocer.id_of("B", "_sku"), post_status="private")
    await import_costs(grocer, {"D": ""}, fields={"name": "Name"})
    await import_costs(grocer, {"E": ""}, fields={"name": "Name"}, promotion={"price": "Net"})
    await give_prices("ABC")
    assert statuses(grocer, "ABCDE") == ["publish", "private", "draft", "publish", "draft"]
    assert grocer.shop.column(grocer.id_of("A", "_sku"), "post_name") == "a"
    assert grocer.shop.value("SELECT COUNT(*) FROM wp_postmeta WHERE meta_key = '_shopsync_awaits_price'") == 1


async def test_a_variable_product_waits_for_a_variation_with_a_price(grocer):
    fields = {"name": "Code", "regular_price": "Price", "attribute:Size": "Size"}
    grocer.hub.settings["imports"] = {"feed": {"match": {"sku": "Code", "parent": "Parent"}, "fields": fields}}
    await grocer.run("feed", "Code,Parent,Size,Price\nA,,,\nA-S,A,S,5\nB,,,\nB-S,B,S,0\n")
    assert statuses(grocer, "AB") == ["publish", "draft"]
