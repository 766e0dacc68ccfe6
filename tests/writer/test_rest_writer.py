"""Imports through WooCommerce's batch API. tests/live/test_live_routes.py compares that with SQL on real shops."""

import json
import time

import pytest

from shopsync.core.errors import SettingsError
from tests.support.batch_shop import BatchShop
from tests.support.erp import ITEMS, Retailer
from tests.support.grocery import Grocer, article, counts, item, remarks
from tests.support.rest_shop import KEY, SECRET


@pytest.fixture
async def grocer(make_hub, monkeypatch):
    monkeypatch.setattr("shopsync.writer.rest.sink.SETTLING_SECONDS", 0)
    with BatchShop() as shop:
        yield Grocer(make_hub(shop))


def named(shop, name):
    return [product for product in shop.products.values() if product["name"] == name]


async def test_only_what_differs_is_sent_and_a_sale_since_the_listing_stays_sold(grocer):
    shop, till = grocer.shop, [item(1, EAN="5900000000022", Kod=None), item(2)]
    line = {"id": 1, "product_id": 15, "variation_id": 0, "quantity": 3, "meta_data": []}
    ten_minutes_ago = time.strftime("%FT%T", time.gmtime(time.time() - 600))
    placed = {"date_created_gmt": ten_minutes_ago, "date_modified_gmt": ten_minutes_ago}
    shop.lists["wc/v3/orders"][1] = {"id": 1, "status": "processing", "line_items": [line], **placed}
    assert counts(await grocer.pos(till, dry_run=True)) == {"created": 1, "updated": 1}
    assert shop.batches == []
    assert counts(await grocer.pos(till)) == {"created": 1, "updated": 1}
    assert (shop.products[15]["regular_price"], shop.products[15]["stock_quantity"]) == ("12.00", 7)
    assert counts(await grocer.pos(till)) == {"unchanged": 2}
    assert len(shop.batches) == 2, "one of updates, and one of creations"

    def sell_on_the_second_look(request):
        if request.query.get("include") == "15":
            shop.products[15]["stock_quantity"] = 5

    shop.interfere = sell_on_the_second_look
    run = await grocer.pos([till[0] | {"Cena": "13,00"}, till[1]])
    assert shop.batches[2][0].keys() == {"id", "regular_price", "meta_data"}
    assert shop.products[15]["stock_quantity"] == 5
    await grocer.undo(run)
    assert shop.products[15]["regular_price"] == "12.00"


async def test_batches_shrink_when_the_host_times_out_and_nothing_is_made_twice(grocer):
    shop = grocer.shop
    shop.patience = 6
    rows = [article(number, Nazwa="Zupa" if number != 7 else "Refused") for number in range(1, 41)]
    run = await grocer.catalogue(rows)
    assert (counts(run), len(named(shop, "Zupa"))) == ({"created": 39, "rejected": 1}, 39)
    assert remarks(run) == {8: "the shop refuses it: Invalid or duplicated GTIN."}
    assert [len(batch) for batch in shop.batches][:2] == [20, 4]
    assert max(map(len, shop.batches[4:])) <= 6
    assert {one["categories"][0]["name"] for one in named(shop, "Zupa")} == {"Zupy"}

    shop.patience = 0
    assert "answered 504" in (await grocer.catalogue([*rows, article(41)], state="failed")).message


async def test_what_needs_the_plugin_or_a_password_says_so(grocer, make_hub):
    retailer = Retailer(make_hub(grocer.shop))
    assert "that takes Polylang and our plugin" in (await retailer.items(ITEMS["Rows"], state="failed")).message
    grocer.imports["catalogue"]["fields"]["taxonomy:region"] = "Marka"
    grocer.hub.settings["shop"] |= {"application_password": "", "consumer_key": KEY, "consumer_secret": SECRET}
    with pytest.raises(SettingsError, match=r"needs shop.username and application_password: .* region"):
        await grocer.service()


async def test_a_tax_class_that_the_shop_lacks_is_not_sent(grocer):
    grocer.imports["catalogue"]["fields"]["tax_class"] = "Marka"
    run = await grocer.catalogue([article(1, Nazwa="Zupa", Marka="Zero rate"), article(2, Nazwa="Zupa", Marka="Low")])
    assert [one["tax_class"] for one in named(grocer.shop, "Zupa")] == ["zero-rate"]
    assert remarks(run) == {
        3: 'its tax class, "Low", is not one of the shop\'s: "standard", "reduced-rate", "zero-rate"'
    }


async def test_the_default_category_gives_way_whatever_its_slug(grocer):
    shop, categories = grocer.shop, grocer.shop.lists["wc/v3/products/categories"]
    for term_id, slug in ((901, "bez-kategorii"), (902, "staff"), (903, "removed")):
        categories[term_id] = {"id": term_id, "name": slug, "slug": slug, "parent": 0}
    shop.default_category, product = 901, shop.products[15]
    product["categories"], shop.products[16]["categories"] = [categories[901], categories[902]], [categories[903]]

    async def slugs():
        await grocer.catalogue([article(1, EAN=product["global_unique_id"], Kategoria="Zupy")])
        return {term["slug"] for term in shop.products[15]["categories"]}

    shop.has_store_api = False
    assert {"bez-kategorii", "staff"} < await slugs()

    def take_one_off(request):
        if "wc/store" in request.path:
            shop.products[16]["categories"] = []

    shop.has_store_api, shop.interfere = True, take_one_off
    assert await slugs() & {"bez-kategorii", "staff"} == {"staff"}


async def test_one_blip_does_not_keep_batches_small(grocer):
    shop, blips = grocer.shop, [(502, {}, b"")]
    shop.interfere = lambda request: blips.pop() if blips and request.path.endswith("products/batch") else None
    await grocer.catalogue([article(1)])
    assert not blips
    await grocer.catalogue([article(number) for number in range(1, 32)])
    assert max(map(len, shop.batches)) > 5


async def test_what_an_unanswered_request_created_is_undone_too(grocer):
    grocer.shop.patience = 6
    run = await grocer.catalogue([article(number, Nazwa="Zupa") for number in range(1, 21)])
    await grocer.undo(run)
    assert [one["status"] for one in named(grocer.shop, "Zupa")] == ["draft"] * 20


async def test_a_request_that_arrives_after_its_repeat_was_planned_rejects_nothing(grocer):
    shop, held = grocer.shop, []

    def delay(request):
        if request.path.endswith("products/batch"):
            held.append(request)
            if len(held) == 1:
                return 504, {}, b""
            if len(held) == 2:
                shop.answer(held[0])
        return None

    shop.interfere = delay
    assert counts(await grocer.catalogue([article(number, Nazwa="Zupa") for number in range(1, 5)])) == {"created": 4}
    assert len(named(shop, "Zupa")) == 4


async def test_batches_of_terms_shrink_too(grocer):
    def time_out(request):
        is_large = request.path.endswith("categories/batch") and len(json.loads(request.body)["create"]) > 10
        return (504, {}, b"") if is_large else None

    grocer.shop.interfere = time_out
    assert counts(await grocer.catalogue([article(at, Kategoria=f"K{at}") for at in range(1, 41)])) == {"created": 40}
