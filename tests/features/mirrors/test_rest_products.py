"""Products mirrored through WooCommerce's API. tests/live/test_live_rest_mirror.py does so on running sites."""

import shutil
from unittest.mock import ANY

import pytest

from tests.support.doctor import examine
from tests.support.rest_outlet import Outlet, OutletWithPlugin
from tests.support.rest_shop import KEY, SECRET
from tests.support.web import json_reply

IDS = list(range(15, 27))


@pytest.fixture
def outlet():
    with Outlet() as outlet:
        yield outlet


@pytest.fixture
async def hub(embedded, shop, outlet, monkeypatch):
    monkeypatch.setattr("shopsync.writer.rest.sink.SETTLING_SECONDS", 0)
    shop.keep_only(*IDS)
    shop.sql("DELETE FROM wp_postmeta WHERE meta_key = '_product_attributes'")
    site = {"url": outlet.address, "consumer_key": KEY, "consumer_secret": SECRET}
    embedded.settings |= {"collections": {}, "mirrors": {"blog": site}}
    await embedded.current()
    return embedded


async def test_only_changes_are_sent_and_they_are_held_undone_and_mended(hub, shop, outlet):
    await hub.sync()
    copies = outlet.copies()
    skus = dict(shop.sql("SELECT post_id, meta_value FROM wp_postmeta WHERE meta_key = '_sku'"))
    assert {id_: one["sku"] for id_, one in copies.items()} == {id_: skus[str(id_)] for id_ in IDS}
    outlet.sent()
    assert (await hub.run("reconcile:blog")).state == "done"
    assert outlet.sent() == []

    before = copies[15]["regular_price"]
    shop.set_price(15, "19.90")
    run = await hub.sync()
    assert outlet.sent() == [{"id": copies[15]["id"], "regular_price": "19.90", "meta_data": ANY, "_fields": ANY}]
    assert hub.command("undo", str(run.id)).returncode == 0
    assert outlet.copies()[15]["regular_price"] == before

    names = {id_: one["name"] for id_, one in copies.items()}
    outlet.products[copies[16]["id"]]["name"] = "Edited by SQL"
    del outlet.products[copies[17]["id"]]
    await hub.run("reconcile:blog")
    assert {id_: one["name"] for id_, one in outlet.copies().items()} == names

    for id_, other in ((19, 20), (20, 19)):  # a swap of SKUs that takes two pushes
        shop.set_meta(id_, _sku=skus[str(other)])
        await hub.sync()
        assert outlet.copies()[id_]["sku"] == skus[str(other)]

    outlet.sent()
    shop.sql("UPDATE wp_postmeta SET meta_value = '0.01' WHERE meta_key IN ('_price', '_regular_price')")
    shop.set_post(18, post_status="draft")
    await hub.run()
    assert (await hub.push()).state == "held"
    assert [(one["id"], one["status"]) for one in outlet.sent()] == [(copies[18]["id"], "draft")]


async def test_nothing_is_made_twice_after_timeouts_a_firewall_or_a_lost_store(hub, shop, outlet, make_hub, site):
    outlet.patience = 4
    shop.set_post(IDS[-1], post_content="Select from our union of growers")
    outlet.interfere = lambda request: (406, {}, b"<h1>Not Acceptable</h1>") if b"union" in request.body else None
    await hub.run()
    (skip,) = (await hub.push()).progress.skips
    assert (skip.id, "firewall" in skip.reason, outlet.copies().keys()) == (IDS[-1], True, set(IDS[:-1]))
    assert len(outlet.batches[0]) > outlet.patience >= len(outlet.batches[-1])
    outlet.interfere = lambda request: None
    await hub.sync()
    assert outlet.copies().keys() == set(IDS)

    await hub.stop()
    shutil.rmtree(hub.service.settings.data_dir)
    hub.service = await hub.open()
    outlet.sent()
    await hub.sync()
    assert outlet.sent() == []

    other = make_hub(site)
    other.settings |= {"collections": {}, "mirrors": hub.settings["mirrors"]}
    outlet.key_can_write = False
    results = await examine(other)
    assert "another source" in results["mirrors.blog: source"].message
    assert "Read/Write" in results["mirrors.blog: write permission"].fix
    assert "shopsync.zip" in results["mirrors.blog: plugin"].fix


async def test_what_sql_wrote_needs_nothing_through_rest_and_a_variation_is_sent_alone(embedded, shop, site):
    query = "SELECT ID, post_parent FROM wp_posts WHERE post_type = 'product_variation' AND post_status = 'publish'"
    variations = {int(id_): int(parent) for id_, parent in shop.sql(f"{query} ORDER BY ID LIMIT 8")}
    shop.keep_only(15, *variations.values())
    embedded.settings["collections"] = {}
    await (await embedded.mirror_to(site)).push()
    with OutletWithPlugin(site) as outlet:
        embedded.settings["mirrors"] = {"blog": {"url": outlet.address, "consumer_key": KEY, "consumer_secret": SECRET}}
        await embedded.current()
        await embedded.sync()
        assert outlet.changes() == []

        first = min(variations)
        shop.set_price(first, "77")
        shop.set_meta(first, attribute_pa_color="")
        await embedded.sync()
        post_id = site.value(
            f"SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_variation' AND meta_value = {first}"
        )
        ((route, sent),) = outlet.changes()
        assert route == f"wc/v3/products/{site.copies()[variations[first]]}/variations/batch"
        assert sent == {"id": post_id, "regular_price": "77", "attributes": ANY}
        assert {"name": "pa_color", "option": ""} in sent["attributes"]

        refusal = {"id": post_id, "error": {"code": "invalid_price", "message": "A plugin forbids this price."}}
        outlet.interfere = lambda request: json_reply({"update": [refusal]}) if b'"78"' in request.body else None
        shop.set_price(first, "78")
        await embedded.run()
        (skip,) = (await embedded.push()).progress.skips
        assert (skip.id, "forbids this price" in skip.reason) == (variations[first], True)


async def test_a_group_is_made_to_take_its_members_new_prices(embedded, shop, site):
    ((group,),) = shop.sql(
        "SELECT MIN(post_id) FROM wp_postmeta WHERE meta_key = '_children' AND meta_value LIKE '%i:1;%'"
    )
    shop.keep_only(int(group), 15, 16)
    shop.set_meta(int(group), _children=[15, 16])
    embedded.settings["collections"] = {}
    await (await embedded.mirror_to(site)).push()
    posts = site.copies()
    site.set_meta(posts[int(group)], _price="1")
    with OutletWithPlugin(site) as outlet:
        embedded.settings["mirrors"] = {"blog": {"url": outlet.address, "consumer_key": KEY, "consumer_secret": SECRET}}
        await embedded.current()
        await embedded.sync()
        lists = [sent["grouped_products"] for _, sent in outlet.changes()]
    assert lists[:2] == [[posts[15], posts[16], ANY], [posts[15], posts[16]]]
