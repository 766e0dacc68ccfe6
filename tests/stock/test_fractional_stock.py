"""Stock may be a fraction, and every sum with it is exact. Products 14 to 19 have the SKUs SKU-0001 to SKU-0006."""

import json
from decimal import Decimal

import pytest

from shopsync.wordpress.quantities import plain_quantity
from tests.support.batch_shop import BatchShop
from tests.support.grocery import counts
from tests.support.marketplaces import Receiver
from tests.support.marketplaces import Seller as MarketplaceSeller
from tests.support.orders import DatabaseCheckout, RestCheckout
from tests.support.stock import Seller

HOUR = 3600


class FractionCheckout(DatabaseCheckout):
    def stock(self, post_id):
        return Decimal(self.shop.meta(post_id, "_stock"))


def stock(site, post_id):
    """The stored text, the lookup table's number and the status."""
    looked_up = site.value(f"SELECT stock_quantity FROM wp_wc_product_meta_lookup WHERE product_id = {post_id}")
    return site.meta(post_id, "_stock"), looked_up, site.meta(post_id, "_stock_status")


@pytest.fixture
def seller(writable_shop, make_hub):
    return Seller(make_hub(writable_shop), FractionCheckout(writable_shop))


def test_a_quantity_is_read_as_woocommerce_reads_it():
    read = {"2.750000": "2.75", "3.000000": "3", "-0.5": "-0.5", "0.30000000000000004": "0.3", "1e2": "100", "1,5": "1"}
    read |= dict.fromkeys(("NAN", "INF", "1e999", "1e99999999999", "many", "-0.0"), "0")
    assert {stored: json.dumps(plain_quantity(stored)) for stored in read} == read


async def test_the_feed_has_the_fraction_from_either_source_and_an_integer_for_whole_units(make_hub, shop, rest_shop):
    shop.set_meta(14, _stock="2.750000")
    shop.set_meta(15, _stock="3.000000", _manage_stock="yes")
    rest_shop.products[14]["stock_quantity"], rest_shop.products[15]["stock_quantity"] = 2.75, 3.0
    for source in (shop, rest_shop):
        client = await make_hub(source).start()
        assert [repr((await client.data(id_))["stock_quantity"]) for id_ in (14, 15)] == ["2.75", "3"]


async def test_a_mirror_keeps_the_fraction_and_its_own_sales(embedded, shop, site):
    async def mirrored(figure, status="instock"):
        shop.set_meta(14, _stock=figure, _stock_status=status)
        await embedded.sync()
        return stock(site, site.copies()[14])

    shop.keep_only(14)
    await embedded.mirror_to(site, collections=["products"])
    assert await mirrored("2.75") == ("2.75", 2.75, "instock")
    assert await mirrored("0.5") == ("0.5", 0.5, "instock"), "a plugin has the shop sell the remnant"
    assert await mirrored("0.4", "outofstock") == ("0.4", 0.4, "outofstock")
    await mirrored("2.3")
    site.set_meta(site.copies()[14], _stock="2.1999999999999997", total_sales="0.1")  # as the checkout's SQL leaves it
    assert await mirrored("3.3") == ("3.2", 3.2, "instock")
    assert (await embedded.run("reconcile:blog")).progress.counts["products"].changed == 0
    assert await mirrored("1.05") == ("0.95", 0.95, "outofstock")


async def test_a_tills_fractions_lose_the_open_orders_and_can_be_undone(seller):
    await seller.till({14: "2.75", 15: "0.5"})
    assert [stock(seller.shop, 14), stock(seller.shop, 15)] == [("2.75", 2.75, "instock"), ("0.5", 0.5, "outofstock")]
    seller.checkout.sell(14, Decimal("0.1"))
    seller.checkout.sell(14, Decimal("0.2"))
    await seller.till({14: "2.75"})
    assert seller.shop.meta(14, "_stock") == "2.45"
    await seller.till({14: "3.3"})
    assert stock(seller.shop, 14) == ("3", 3, "instock")
    await seller.undo(seller.last)
    assert stock(seller.shop, 14) == ("2.45", 2.45, "instock")


async def test_a_figure_whose_fraction_an_earlier_release_cut_off_does_not_undo_a_sale(seller):
    seller.shop.set_meta(14, _stock="1", _shopsync_import_till='{"key":"ssku-0001","stock":2}')
    assert await seller.till({14: "2.75"}) == await seller.till({14: "2.75"}) == [Decimal("1.75")]
    assert await seller.till({14: "2.5"}) == [Decimal("2.5")]


async def test_the_shops_own_export_leaves_fractions_and_later_sales_alone(seller):
    for post_id in (14, 15, 16):
        seller.checkout.set_stock(post_id, "2.75")
        seller.shop.sql(f"UPDATE wp_wc_product_meta_lookup SET stock_quantity = 2.75 WHERE product_id = {post_id}")
    for post_id in (15, 16):
        seller.checkout.sell(post_id, Decimal("0.3"), ago=HOUR // 2, status="completed")
    stocks = await seller.export({14: "2.75", 15: "2.75", 16: "4.1"}, exported_ago=HOUR)
    assert list(map(str, stocks)) == ["2.75", "2.45", "3.8"]


async def test_a_fraction_is_written_through_rest(make_hub):
    with BatchShop() as shop:
        seller = Seller(make_hub(shop), RestCheckout(shop))
        seller.checkout.sell(14, 0.25)
        assert json.dumps(await seller.till({14: "2.75", 15: "4.0"})) == "[2.5, 4]"
        await seller.till({14: "2.75", 15: "4.0"})
        assert counts(seller.last) == {"unchanged": 2}


async def test_a_marketplace_gets_the_whole_units(shop, make_hub):
    shop.set_meta(14, _stock="2.75")
    shop.set_meta(15, _stock="0.9", _manage_stock="yes")
    with Receiver() as receiver:
        await MarketplaceSeller(make_hub(shop), receiver).push()
        sent = receiver.take()
    assert (sent["SKU-0001"]["quantity"], sent["SKU-0002"]) == (2, {"on_sale": False})


async def test_an_export_that_has_cut_the_fractions_off_leaves_them_alone(seller):
    seller.checkout.set_stock(15, 2)
    seller.checkout.sell(15, 1, ago=HOUR // 2, status="completed")  # such a shop notes "2→1"
    for post_id, stored in {14: "2.75", 15: "1.75", 16: "2.75"}.items():
        seller.checkout.set_stock(post_id, stored)
    stocks = await seller.export({14: 2, 15: 2, 16: 1}, exported_ago=HOUR)
    assert list(map(str, stocks)) == ["2.75", "1.75", "1"]
    # This export has a fraction, so its 2 was typed.
    assert await seller.export({14: 2, 15: "1.75"}, exported_ago=1) == [2, Decimal("1.75")]
