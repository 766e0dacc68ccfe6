"""Whatever stands in one product's meta in place of a number, the other products go on."""

from itertools import cycle, product

import pytest

from shopsync.writer.changes import Fate
from tests.support.batch_shop import BatchShop
from tests.support.grocery import Grocer, counts, remarks
from tests.support.marketplaces import Receiver, Seller
from tests.support.repricing import Buyer
from tests.support.rest_shop import error
from tests.support.site import with_writer

BROKEN = ("NAN", "sNaN", "INF", "-inf", "1e999", "1,5", "1-2", "-", "many", "9" * 5000, "²", "a:1:{i:0;d:NAN;}")
KEYS = (
    *("_stock", "_price", "_regular_price", "_sale_price", "_weight", "_sale_price_dates_from", "_sale_price_dates_to"),
    *(
        "_low_stock_amount",
        "_cogs_total_value",
        "_wc_average_rating",
        "total_sales",
        "_download_limit",
        "_thumbnail_id",
    ),
    *("_supplier_cost", "_minimum_advertised_price", "_lowest_price_30_days"),
    *("_shopsync_stock", "_shopsync_badge", "_shopsync_former_prices", "_shopsync_repriced_from"),
)
LEDGER = '{{"key":"ssku","stock":"{0}","history":[1,["{0}","{0}",null,null],1,[[9999999999,"{0}"]]]}}'
SOUND = 14


def spoil(site, post_ids):
    """Gives each post one broken value. There must be enough posts for every pair of a key and a value."""
    pairs = [*product(KEYS, BROKEN), *(("_shopsync_import_till", LEDGER.format(value)) for value in BROKEN)]
    assert len(post_ids) >= len(pairs)
    rows = [f"({post_id}, '{key}', '{value}')" for post_id, (key, value) in zip(post_ids, cycle(pairs))]
    site.sql(
        "CREATE TABLE spoilt (id INT PRIMARY KEY, name VARCHAR(99), text TEXT);"
        f" INSERT INTO spoilt VALUES {', '.join(rows)};"
        " DELETE m FROM wp_postmeta m JOIN spoilt ON post_id = id AND BINARY meta_key = BINARY name;"
        " INSERT INTO wp_postmeta (post_id, meta_key, meta_value) SELECT * FROM spoilt"
    )


@pytest.fixture
def spoilt_shop(writable_shop):
    writable_shop.grow(3)
    spoil(writable_shop, sorted(writable_shop.public_ids() - {SOUND} | writable_shop.public_ids("product_variation")))
    return writable_shop


async def test_a_stock_that_is_no_number_fails_its_row_alone_unless_the_row_mends_it(grocer):
    for post_id in (14, 15):
        grocer.shop.set_meta(post_id, _stock="NAN", _manage_stock="yes")
    fields = {"stock_quantity": "Stock", "name": "Name"}
    grocer.hub.settings["imports"] = {"till": {"match": {"sku": "Code"}, "fields": fields}}
    run = await grocer.run("till", "Code,Name,Stock\nSKU-0001,A,\nSKU-0002,B,4\nSKU-0003,C,\n")
    assert remarks(run) == {2: "the stock that the shop has for its product, 14, is not a number"}
    assert (counts(run), grocer.shop.meta(15, "_stock")) == ({"rejected": 1, "updated": 2}, "4")


async def test_a_number_that_no_rule_foresaw_is_narrowed_down_to_its_item(embedded, site):
    async def plan(batch, texts):
        return [None for text in texts if int(float(text))]

    async def work(writer, lease):
        return await writer.carry_out(plan, ["1", "NAN", "2", "INF"], lease)

    _, results = await with_writer(await embedded.mirror_to(site), work)
    assert [result.fate for result in results] == [Fate.ABSENT, Fate.REFUSED] * 2
    assert results[1].reason == "one of its stored numbers or dates is not valid"


async def test_no_broken_value_stops_a_pull_or_a_push(spoilt_shop, make_hub, site):
    hub = await make_hub(spoilt_shop).mirror_to(site, guard={"price_percent": 100})
    await hub.sync()
    sound = site.copies()[SOUND]
    spoil(site, sorted(site.public_ids() - {sound} | site.public_ids("product_variation")))
    site.set_price(sound, "231")
    assert (await hub.run("reconcile:blog")).state != "failed"
    assert site.meta(sound, "_price") == "230.49"


async def test_no_broken_value_stops_a_marketplace_a_repricing_or_an_import(spoilt_shop, grocer):
    with Receiver() as receiver:
        await Seller(grocer.hub, receiver).push()
        assert receiver.take()["SKU-0001"]["price"] == "230.49"
    del grocer.hub.settings["marketplaces"], grocer.hub.settings["imports"]

    await Buyer(grocer.hub).reprice()
    assert spoilt_shop.meta(SOUND, "_price") != "230.49"

    del grocer.hub.settings["repricing"]
    skus = [sku for (sku,) in spoilt_shop.sql("SELECT DISTINCT meta_value FROM wp_postmeta WHERE meta_key = '_sku'")]
    till = {"match": {"sku": "Code"}, "creates": False, "guard": {"price_percent": 100}}
    till |= {"fields": {"weight": "Weight"}, "promotion": {"price": "Sale"}}
    grocer.hub.settings["imports"] = {"till": till}
    await grocer.run("till", "Code,Weight,Sale\n" + "".join(f"{sku},7,3\n" for sku in skus if sku))
    assert [spoilt_shop.meta(SOUND, key) for key in ("_weight", "_price")] == ["7", "3"]


async def test_no_broken_value_that_the_api_passes_on_stops_a_pull_or_an_import_through_rest(make_hub):
    with BatchShop() as shop:
        spoilt = iter(range(2000, 3000))
        for name, value in product(
            ("price", "regular_price", "sale_price", "weight", "stock_quantity", "low_stock_amount"), BROKEN
        ):
            shop.add_products([post_id := next(spoilt)])
            shop.products[post_id] |= {name: value, "manage_stock": True, "global_unique_id": ""}
        grocer = Grocer(make_hub(shop))
        grocer.hub.settings["imports"] = {
            "till": {"match": {"sku": "Code"}, "creates": False, "fields": {"weight": "Weight"}}
        }
        await grocer.run(
            "till", "Code,Weight\n" + "".join(f"{one['sku']},7\n" for one in shop.products.values() if one["sku"])
        )
        assert shop.products[SOUND]["weight"] == "7"
        assert (await grocer.hub.run()).state == "done"


class StrictJsonShop(BatchShop):
    def answer(self, request):
        status, headers, body = super().answer(request)
        return error(500, "rest_encode_error") if b"Infinity" in body else (status, headers, body)


async def test_a_stock_that_wordpress_cant_put_into_json_fails_its_row_alone(make_hub, quick_retries):
    with StrictJsonShop() as shop:
        shop.products[15] |= {"manage_stock": True, "stock_quantity": float("inf")}
        grocer = Grocer(make_hub(shop))
        fields = {"stock_quantity": "Stock", "name": "Name"}
        grocer.hub.settings["imports"] = {"till": {"match": {"sku": "Code"}, "fields": fields}}
        run = await grocer.run("till", "Code,Name,Stock\nSKU-0001,A,3\nSKU-0002,B,\n")
    assert remarks(run) == {3: "the stock that the shop has for its product, 15, is not a number"}
    assert shop.products[SOUND]["stock_quantity"] == 3
