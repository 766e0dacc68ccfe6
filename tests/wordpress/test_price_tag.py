"""WooCommerce's sale rule, and the price that is charged where `_price` does not follow it."""

import time

import pytest

from shopsync.wordpress.price_tag import TAG_KEYS, PriceTag
from shopsync.wordpress.site import Site
from tests.support.grocery import counts
from tests.support.marketplaces import Receiver, Seller
from tests.support.repricing import Buyer

DAY = 86400
WARSAW = Site({"siteurl": "https://shop.example", "timezone_string": "Europe/Warsaw"}, {})
NOW = 1_800_000_000


def tag(*stored):
    return PriceTag.read(dict(zip(TAG_KEYS, map(str, stored), strict=False)), WARSAW)


def test_prices_and_dates_are_read_as_woocommerce_reads_them():
    """The dates' values are those that WooCommerce 10.9.1 gave."""
    ends = {"2030-12-31": 1924902000, "2030-06-30 10:00:00": 1909036800, "2030-06-30T10:00:00+05:00": 1909026000}
    ends |= {"2030-06-30 10:00:00+05:00": 1909018800, "20301231": 20301231, "0": None, "0000-00-00 00:00:00": None}
    assert {text: tag(10, 8, "", text).ends for text in ends} == ends
    prices = {(10, 9): "9", (10, 0): "0", (10, "10.0"): "10", ("", 9): "", (10, 9, NOW): "9", (10, 9, NOW + 1): "10"}
    prices |= {(10, 9, "", NOW): "9", (10, 9, "", NOW - 1): "10", (10, "", "", "soon"): "10"}
    assert {stored: tag(*stored).price_at(NOW) for stored in prices} == prices


async def test_a_mirror_and_a_marketplace_charge_what_the_shop_charges(embedded, shop, site, make_hub):
    now, sale = int(time.time()), {"_regular_price": "100", "_sale_price": "80"}
    cases = {
        14: ({"_regular_price": "100", "_price": "90"}, "90"),
        15: (sale | {"_price": "100"}, "100"),
        16: (sale | {"_price": "100", "_sale_price_dates_from": now - 5}, "80"),  # the shop's cron is late
        17: (sale | {"_price": "80", "_sale_price_dates_to": now - 5}, "100"),
        18: (sale | {"_price": "80", "_sale_price_dates_to": now - 30 * DAY}, "80"),  # it is not coming
        19: (sale | {"_price": "70", "_sale_price_dates_to": now + DAY}, "70"),
        113: (sale | {"_price": "70"}, "80"),  # a variation's is worked out whenever it is loaded
    }
    shop.keep_only(*range(14, 30), 112)
    for post_id, (meta, _) in cases.items():
        shop.set_meta(post_id, **meta, _sku=f"CASE-{post_id}", _stock="9", _stock_status="instock")
    await (await embedded.mirror_to(site)).sync()
    with Receiver() as receiver:
        await Seller(make_hub(shop), receiver).push()
    for post_id, (_, charged) in cases.items():
        copy = site.value(f"SELECT post_id FROM wp_postmeta WHERE meta_value = 'CASE-{post_id}'")
        assert (site.meta(copy, "_price"), receiver.listings[f"CASE-{post_id}"]["price"]) == (charged, f"{charged}.00")


@pytest.fixture
async def copy(embedded, shop, site):
    """On a mirror, of a product for which the shop charges less than its regular price, with no sale."""
    shop.keep_only(*range(14, 30), 112)
    shop.set_meta(14, _regular_price="100", _price="90")
    await (await embedded.mirror_to(site)).sync()
    return site.copies()[14]


async def test_a_charged_price_that_changes_alone_is_mirrored_undone_and_repaired(embedded, shop, site, copy):
    shop.set_meta(14, _price="100")
    run = await embedded.sync()
    assert site.meta(copy, "_price") == "100"
    assert embedded.command("undo", run.id).returncode == 0
    assert site.meta(copy, "_price") == "90"
    site.set_meta(copy, _price="100")  # as a mirror that went by the regular price has it
    shop.set_meta(14, _price="90")
    await embedded.run()
    await embedded.run("reconcile:blog")
    assert site.meta(copy, "_price") == "90"


async def test_charged_prices_that_collapse_alone_are_held(embedded, shop, site, copy):
    shop.sql("UPDATE wp_postmeta SET meta_value = '1' WHERE meta_key = '_price'")
    await embedded.run()
    assert (await embedded.push()).state == "held"
    assert site.meta(copy, "_price") == "90"


async def test_an_import_keeps_a_price_that_it_does_not_change_and_a_sales_end_given_as_text(grocer):
    shop, fields = grocer.shop, {"sale_price": "Sale", "regular_price": "Price"}
    grocer.hub.settings["imports"] = {"prices": {"match": {"sku": "SKU"}, "fields": fields, "creates": False}}

    async def import_row(prices):
        return await grocer.run("prices", f"SKU,Sale,Price\nSKU-0001,{prices}\n")

    shop.set_meta(14, _price="200", _sale_price_dates_to="2030-12-31")
    await import_row(",230.49")
    assert shop.meta(14, "_price") == "200"
    assert counts(await import_row("190,230.49")) == {"updated": 1}
    assert (shop.meta(14, "_price"), shop.meta(14, "_sale_price_dates_to")) == ("190", "2030-12-31")
    shop.set_meta(14, _sale_price_dates_to="2020-12-31")
    await import_row("180,230.49")
    assert (shop.meta(14, "_price"), shop.meta(14, "_sale_price_dates_to")) == ("180", None)


async def test_repricing_sees_that_a_date_given_as_text_is_past(writable_shop, make_hub):
    buyer = Buyer(make_hub(writable_shop))
    writable_shop.set_meta(14, _source_sale_price="60", _sale_price_dates_to="2020-12-31")
    assert (await buyer.reprice()).progress.notes[0].endswith("the sale's dates are past: 14")
