"""One stock where the shop or the mirror is reached through REST, or the shop only through another hub's feed."""

import pytest

from shopsync.app.cli import writing
from shopsync.app.ops.status import report
from tests.support.batch_shop import BatchShop
from tests.support.orders import RestCheckout
from tests.support.outlet import Outlet
from tests.support.rest_outlet import Outlet as RestOutlet
from tests.support.rest_shop import KEY, SECRET

FLASK = 15


@pytest.fixture
async def after_a_sale(make_hub, site, monkeypatch):
    """A mirror that has sold 3 of 22 flasks, and its shop, which is written through REST."""
    monkeypatch.setattr("shopsync.writer.rest.sink.SETTLING_SECONDS", 0)
    with BatchShop() as shop:
        shop.products[FLASK] |= {"manage_stock": True, "stock_quantity": 22}
        hub = make_hub(shop)
        hub.settings["collections"] = {}
        outlet = Outlet(hub, site)
        await outlet.push()
        outlet.sell(FLASK, 3)
        yield outlet, shop


async def test_a_booking_through_rest_spares_a_checkout_and_survives_a_lost_answer(after_a_sale, site):
    outlet, shop = after_a_sale
    write = shop._write

    def sell_meanwhile_and_time_out(request, route):
        shop._write = write
        shop.products[FLASK]["stock_quantity"] -= 1
        write(request, route)
        return 504, {}, b""

    shop._write = sell_meanwhile_and_time_out
    await outlet.push()
    assert (shop.products[FLASK]["stock_quantity"], site.meta(outlet.own_id(FLASK), "_stock")) == (18, "18")


async def test_a_fall_of_the_stock_during_an_outage_is_not_taken_for_a_booking(after_a_sale):
    outlet, shop = after_a_sale
    write = shop._write
    shop.products[FLASK]["stock_quantity"] -= 3  # by a checkout whose order can't be seen yet
    shop._write = lambda request, route: (504, {}, b"")
    await outlet.hub.run("sales:blog")
    await outlet.hub.run("booking")
    shop._write = write
    await outlet.decide(book="blog")
    assert shop.products[FLASK]["stock_quantity"] == 16


async def test_a_mirror_through_rest_sells_out_the_shop_and_the_other_mirror(make_hub, writable_shop, site):
    shop, ids = writable_shop, range(15, 27)
    shop.keep_only(*ids)
    shop.sql("DELETE FROM wp_postmeta WHERE meta_key = '_product_attributes'")
    for id_ in ids:
        shop.set_meta(id_, _stock=1, _manage_stock="yes", _backorders="no", _stock_status="instock")
    with RestOutlet() as outlet:
        hub, checkout = make_hub(shop), RestCheckout(outlet)
        by_rest = {"url": outlet.address, "consumer_key": KEY, "consumer_secret": SECRET}
        hub.settings |= {"collections": {}, "mirrors": {"outlet": by_rest, "blog": {"database_url": site.url}}}

        async def push():
            runs = await writing.push(hub.service, None, force=False, dry_run=False, only=())
            assert {run.state for run in runs} == {"done"}, runs
            return {site.meta(post_id, "_stock_status") for post_id in site.copies().values()}

        await hub.current()
        await hub.run()
        assert await push() == {"instock"}
        orders = [checkout.sell(outlet.copies()[id_]["id"], 1) for id_ in ids]
        # So many sell-outs would be held, if sales did not explain them.
        assert await push() == {"outofstock"}
        checkout.cancel(orders[0])
        assert await push() == {"instock", "outofstock"}
        assert [shop.meta(id_, "_stock") for id_ in ids] == ["1", *"0" * 11]
        assert [outlet.copies()[id_]["stock_quantity"] for id_ in ids] == [1, *[0] * 11]


async def test_a_followers_mirror_keeps_its_sales_until_it_is_told_that_they_are_booked(embedded, make_hub, shop, site):
    shop.keep_only(FLASK)
    shop.set_meta(FLASK, _stock=22)
    await embedded.start()
    follower = make_hub(shop).follow(embedded.address)
    outlet = Outlet(follower, site)
    await outlet.push()
    outlet.sell(FLASK, 3)
    await outlet.push()
    assert outlet.stocks(FLASK) == (22, 19)
    assert "can't write to the shop" in " ".join((await report(follower.service)).problems)

    shop.set_meta(FLASK, _stock=19)  # The shop sells as many itself.
    await embedded.run()
    await outlet.push()
    assert outlet.stocks(FLASK) == (19, 16)
    assert "shopsync sales --booked blog" in await outlet.concerns()

    shop.set_meta(FLASK, _stock=16)
    await embedded.run()
    await outlet.decide(booked="blog")
    await outlet.push()
    assert (outlet.stocks(FLASK), await outlet.concerns()) == ((16, 16), "")
