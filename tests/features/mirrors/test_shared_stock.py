"""One stock: what a mirror sells comes off the shop's stock exactly once, and no figure counts it twice."""

import base64
import hmac
import time
from decimal import Decimal

import pytest

from shopsync.app.cli import writing
from shopsync.core.errors import UsageError
from shopsync.features.mirrors.stock import shared
from shopsync.features.sales.booking import Booker
from shopsync.stock import ledger
from shopsync.stock.sales import Sale, Sales
from tests.support.batch_shop import BatchShop
from tests.support.client import eventually
from tests.support.doctor import examine
from tests.support.orders import DatabaseCheckout, RestCheckout
from tests.support.outlet import Outlet

# Two simple products, and a variable one with two of its variations.
FLASK, MUG, SHIRT, SMALL, LARGE = 15, 16, 112, 113, 114


@pytest.fixture
def shop(shop):
    shop.keep_only(FLASK, MUG, SHIRT)
    shop.sql(f"DELETE FROM wp_posts WHERE post_parent = {SHIRT} AND ID NOT IN ({SMALL}, {LARGE})")
    for id_, stock in ((FLASK, 22), (MUG, 4), (SHIRT, 10), (SMALL, 6)):
        shop.set_meta(id_, _stock=stock, _manage_stock="yes", _backorders="no", _stock_status="instock")
    shop.set_meta(LARGE, _manage_stock="no")
    return shop


@pytest.fixture
def outlet(embedded, site):
    return Outlet(embedded, site)


@pytest.mark.parametrize("is_hpos", [True, False], ids=["hpos", "posts"])
async def test_each_change_of_an_order_moves_the_shops_stock_once(embedded, site, is_hpos):
    outlet = Outlet(embedded, site, is_hpos=is_hpos).let_write()
    checkout = outlet.checkout
    await outlet.push()
    own_product = site.add_post("product", "own", _stock=5)
    cancelled, refunded, edited, deleted = (outlet.sell(FLASK, units) for units in (1, 3, 2, 4))
    unpaid = checkout.place(outlet.own_id(MUG), 2, "failed")
    outlet.sell(SMALL, Decimal("0.25"))
    checkout.sell(outlet.own_id(SHIRT), 2, variation_id=outlet.own_id(LARGE))
    checkout.sell(own_product, 1)
    await outlet.push()
    assert [outlet.stocks(id_) for id_ in (FLASK, MUG, SHIRT, SMALL)] == [(12, 12), (4, 4), (8, 8), (5.75, 5.75)]

    checkout.cancel(cancelled)
    checkout.keep(refunded, 1)
    checkout.remove_line(edited)
    checkout.delete(deleted)
    checkout.keep(unpaid, 2)
    await outlet.push()
    await embedded.run("reconcile:blog")
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((17, 17), (2, 2))
    assert await outlet.concerns() == ""
    ((booking,),) = embedded.store_sql("SELECT MAX(run_id) FROM journal WHERE site = 'the shop'")
    with pytest.raises(UsageError, match="cancel or refund the order"):
        await writing.undo(embedded.service, int(booking), dry_run=False, only=())


async def test_a_crash_and_a_lost_or_restored_store_book_nothing_twice(outlet, monkeypatch):
    hub = outlet.let_write().hub
    monkeypatch.setattr(ledger, "KEPT_LINES", 2)
    await outlet.push()
    backup = hub.back_up()
    order = outlet.sell(FLASK, 3)
    outlet.sell(MUG, 1)
    await hub.run("sales:blog")
    with monkeypatch.context() as crash:
        crash.delattr(Booker, "_save")
        assert (await hub.run("booking")).state == "failed"
    await hub.sync()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((19, 19), (3, 3))
    outlet.checkout.cancel(order)
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((22, 22), (3, 3))

    for ago in (9, 8, 7, 6):
        outlet.sell(FLASK, 1, ago=ago)
        await outlet.push()
    hub.restore(backup)
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((18, 18), (3, 3))

    outlet.sell(MUG, 2)
    await outlet.lose_the_store()
    await outlet.push()
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((18, 18), (1, 1))


async def test_sales_that_a_restored_shop_has_lost_stay_sold_until_a_person_decides(outlet, shop):
    await outlet.let_write().push()
    outlet.sell(FLASK, 2)
    await outlet.push()
    shop.sql("CREATE TABLE backup LIKE wp_postmeta; INSERT INTO backup SELECT * FROM wp_postmeta")
    order = outlet.sell(FLASK, 3)
    outlet.sell(MUG, 1)
    await outlet.push()
    shop.sql("BEGIN; DELETE FROM wp_postmeta; INSERT INTO wp_postmeta SELECT * FROM backup; COMMIT")
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((20, 17), (4, 3))
    assert f"restored from: 3 of ID {FLASK} (order {order} on blog), 1 of" in await outlet.concerns()

    shop.set_meta(MUG, _stock=9)  # Staff have counted this one.
    await outlet.decide(booked="blog", product_ids=[MUG])
    await outlet.decide(book="blog")
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG), await outlet.concerns()) == ((17, 17), (9, 9), "")


async def test_the_shops_own_sale_reaches_a_mirror_with_no_webhook(writable_shop, make_hub, site, monkeypatch):
    monkeypatch.setattr("shopsync.features.shop_orders.feature._POLL_SECONDS", 0)
    writable_shop.keep_only(FLASK)
    outlet, own_checkout = Outlet(make_hub(writable_shop), site), DatabaseCheckout(writable_shop)
    await outlet.push()
    await outlet.hub.start()
    await outlet.hub.idle()
    own_checkout.sell(FLASK, 2)
    await eventually(lambda: outlet.stocks(FLASK) == (20, 20))


async def test_a_shop_that_cannot_be_written_to_is_booked_by_hand(outlet, shop):
    own_checkout = DatabaseCheckout(shop)
    await outlet.push()
    assert (await examine(outlet.hub))["mirrors.blog: booking of sales"].verdict == "warning"
    order = outlet.sell(FLASK, 3)
    await outlet.push()
    assert outlet.stocks(FLASK) == (22, 19)
    assert f"3 of ID {FLASK} (order {order} on blog)" in await outlet.concerns()

    shop.set_meta(FLASK, _stock=19)
    await outlet.hub.sync()  # The push is quicker than the booking.
    assert outlet.stocks(FLASK) == (19, 19)
    await outlet.push()
    assert (outlet.stocks(FLASK), await outlet.concerns()) == ((19, 19), "")
    assert f"(order {order} on blog). If it moved for another reason" in await outlet.concerns("alert")

    # This one is booked before shopsync has seen it.
    outlet.sell(MUG, 1)
    shop.set_meta(MUG, _stock=3)
    await outlet.push()
    assert (outlet.stocks(MUG), await outlet.concerns()) == ((3, 3), "")

    # The shop's own sale is no booking, and nor is a write-off or a delivery.
    outlet.sell(SMALL, 2)
    await outlet.push()
    own_order = f"UPDATE wp_postmeta SET meta_value = 4 WHERE post_id = {SMALL} AND meta_key = '_stock'"
    own_checkout.keep(own_checkout.place(SMALL, 2, "pending"), 2, moves_stock=False)
    shop.sql(own_order)
    await outlet.push()
    assert outlet.stocks(SMALL) == (4, 2)
    shop.set_meta(SMALL, _stock=3)
    await outlet.push()
    assert outlet.stocks(SMALL) == (3, 1)
    shop.set_meta(SMALL, _stock=14)
    await outlet.push()
    assert outlet.stocks(SMALL) == (14, 12)

    await outlet.let_write().lose_the_store()
    await outlet.push()
    await outlet.push()
    assert [outlet.stocks(id_) for id_ in (FLASK, MUG, SMALL)] == [(19, 19), (3, 3), (12, 12)]
    assert await outlet.concerns() == ""


async def test_a_decision_on_a_variation_leaves_the_rest_of_its_product_waiting(outlet):
    await outlet.push()
    outlet.sell(SMALL, 2)
    outlet.checkout.sell(outlet.own_id(SHIRT), 1, variation_id=outlet.own_id(LARGE))
    await outlet.push()
    await outlet.decide(booked="blog", product_ids=[SMALL])
    assert [sale.post_id for sale in (await outlet.decide()).waiting] == [LARGE]


async def test_the_doctor_warns_of_a_shop_whose_key_may_only_read(make_hub, site):
    with BatchShop() as shop:
        outlet, shop.key_can_write = Outlet(make_hub(shop), site), False
        outlet.hub.settings["collections"] = {}
        result = (await examine(outlet.hub))["mirrors.blog: booking of sales"]
    assert (result.verdict, "Read/Write" in result.fix) == ("warning", True)


async def test_a_checkout_during_a_booking_through_rest_counts_once(make_hub, site, monkeypatch):
    with BatchShop() as shop:
        hub, checkout, answer = Outlet(make_hub(shop), site).hub, RestCheckout(shop), shop.answer
        hub.settings["collections"] = {}

        def sell_and_answer(request):
            if request.path.endswith("batch") and not shop.batches:
                checkout.sell(FLASK, 2)
                checkout.sell(MUG, 2)
                checkout.set_stock(FLASK, 22)  # WooCommerce had read this before the checkout, and the mug after it.
            return answer(request)

        monkeypatch.setattr(shop, "answer", sell_and_answer)
        store = (await hub.current()).store
        for id_ in (FLASK, MUG):
            checkout.set_stock(id_, 22)
            async with store.write() as connection:
                await Sales(store).record(connection, [Sale("blog", f"1:{id_}", "1", id_, id_, 3, time.time())])
        assert (await hub.run("booking")).state == "done"
        assert (checkout.stock(FLASK), checkout.stock(MUG)) == (17, 17)


async def test_what_a_mirror_sold_before_the_upgrade_waits_for_a_person(outlet, shop, site):
    await outlet.let_write().push()
    # The release kept no record of sharing, and its mirrors' posts have only the figure that they were given.
    site.sql("DELETE FROM wp_options WHERE option_name = 'shopsync_sharing'")
    old = outlet.sell(FLASK, 3, ago=900)
    outlet.sell(MUG, 1, ago=900)
    outlet.sell(SHIRT, 2, ago=900)
    shop.set_meta(SHIRT, _stock=8)
    site.set_meta(outlet.own_id(SHIRT), _stock=6, _shopsync_stock=8)
    await outlet.lose_the_store()
    await outlet.push()
    assert [outlet.stocks(id_) for id_ in (FLASK, MUG, SHIRT)] == [(22, 19), (4, 3), (8, 6)]
    assert "shopsync sales --book blog" in await outlet.concerns()

    outlet.sell(FLASK, 2)
    shop.set_meta(MUG, _stock=3)
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((20, 17), (3, 3))
    await outlet.lose_the_store()
    await outlet.push()
    left = await outlet.decide(booked="blog", product_ids=[SHIRT])
    assert (left.waiting, [one.units for one in (await outlet.decide()).waiting]) == ([], [3])
    await outlet.decide(book="blog")
    outlet.checkout.cancel(old)
    await outlet.push()
    assert [outlet.stocks(id_) for id_ in (FLASK, MUG, SHIRT)] == [(20, 20), (3, 3), (8, 8)]
    assert await outlet.concerns() == ""


async def test_what_a_post_sold_before_it_was_adopted_is_never_booked(outlet, shop, site):
    shop.set_meta(MUG, _sku="MUG")
    own = site.add_post("product", "own", _sku="MUG", _stock=9, _manage_stock="yes")
    before_sharing = outlet.checkout.sell(own, 2, ago=30)
    outlet.settings["exclude"] = {"products": {"ids": [MUG]}}
    await outlet.let_write().push()
    outlet.checkout.sell(own, 1, ago=10)
    outlet.settings |= {"exclude": {}, "mapping": {"products": {"adopt_by": ["sku"]}}}
    await outlet.push()
    outlet.sell(MUG, 1)
    await outlet.push()
    assert (outlet.own_id(MUG), outlet.stocks(MUG)) == (own, (3, 3))
    outlet.checkout.cancel(before_sharing)
    await outlet.push()
    assert outlet.stocks(MUG)[0] == 3


async def test_overselling_names_both_orders_unless_backorders_are_allowed(outlet, shop):
    own_checkout = DatabaseCheckout(shop)
    shop.set_meta(SMALL, _backorders="yes")
    await outlet.let_write().push()
    own = own_checkout.place(MUG, 4, "pending")
    own_checkout.keep(own, 4, moves_stock=False)
    shop.set_meta(MUG, _stock=0)
    outlet.sell(SMALL, 8)
    theirs = outlet.sell(MUG, 1)
    await outlet.push()
    assert (outlet.stocks(MUG), outlet.stocks(SMALL)) == ((-1, -1), (-2, -2))
    alert = await outlet.concerns("alert")
    assert f"(ID {MUG}) is oversold by 1" in alert
    assert (f"order {own} on the shop" in alert, f"order {theirs} on blog" in alert) == (True, True)
    assert f"ID {SMALL}" not in alert

    outlet.checkout.cancel(theirs)
    await outlet.push()
    assert (outlet.stocks(MUG), await outlet.concerns("alert")) == ((0, 0), "")


async def test_undoing_a_push_does_not_offer_what_the_shop_has_sold(outlet, shop, site):
    await outlet.push()
    mug = outlet.own_id(MUG)
    weight = site.meta(mug, "_weight")
    shop.set_meta(MUG, _stock=0, _stock_status="outofstock", _weight=77)
    await outlet.push()
    ((run_id,),) = outlet.hub.store_sql("SELECT MAX(run_id) FROM journal")
    await writing.undo(outlet.hub.service, int(run_id), dry_run=False, only=())
    assert [site.meta(mug, key) for key in ("_weight", "_stock", "_stock_status")] == [weight, "0", "outofstock"]


async def test_a_buffer_keeps_units_back_and_a_separate_stock_is_left_alone(outlet, shop):
    await outlet.let_write().push()
    outlet.settings["stock_buffer"] = 5
    await outlet.push()
    outlet.sell(FLASK, 3)
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG)) == ((19, 14), (4, 0))

    outlet.settings |= {"stock_buffer": 0, "stock": "separate"}
    await outlet.push()
    outlet.sell(FLASK, 2)
    shop.set_meta(FLASK, _stock=40, _weight=3)
    await outlet.push()
    await outlet.hub.run("reconcile:blog")
    assert (outlet.stocks(FLASK), outlet.site.meta(outlet.own_id(FLASK), "_weight")) == ((40, 12), "3")

    outlet.settings["stock"] = "shared"
    await outlet.push()
    await outlet.push()
    assert (outlet.stocks(FLASK), outlet.stocks(MUG), await outlet.concerns()) == ((40, 40), (4, 4), "")


async def test_a_move_with_no_order_counts_for_a_while_and_a_restored_mirror_gives_nothing_back(
    outlet, shop, site, monkeypatch
):
    await outlet.let_write().push()
    flask = outlet.own_id(FLASK)
    site.set_meta(flask, _stock=20)  # A checkout has yet to note this on its order.
    shop.set_meta(FLASK, _stock=30)
    await outlet.push()
    assert outlet.stocks(FLASK) == (30, 28)
    monkeypatch.setattr(shared.SharedStock, "_patience", 0)
    outlet.hub.store_sql("UPDATE due_work SET due_at = 0")
    await outlet.push()
    assert outlet.stocks(FLASK) == (30, 30)

    lost = outlet.sell(FLASK, 3, ago=30)
    await outlet.push()
    outlet.checkout.delete(lost)
    site.set_meta(flask, _stock=30, _shopsync_stock=30)
    outlet.checkout.reuse_id(lost)
    assert outlet.sell(FLASK, 1) == lost
    await outlet.push()
    assert outlet.stocks(FLASK) == (26, 26)


async def test_a_worker_hears_of_a_sale_by_its_poll_or_by_a_signed_notice(outlet):
    hub = outlet.let_write().hub
    outlet.settings["webhook_secret"] = secret = "the-outlets-own-secret"
    await outlet.push()
    client = await hub.start()
    outlet.sell(FLASK, 3)
    await eventually(lambda: outlet.stocks(FLASK) == (19, 19))

    # No poll finds an order that is dated so far back.
    body = b'{"id": %d}' % outlet.sell(MUG, 1, ago=3600)
    for mirror, key, status in (("blog", "another-secret", 401), ("other", secret, 401), ("blog", secret, 202)):
        headers = {"X-WC-Webhook-Signature": woocommerce_signature(body, key)}
        assert (await client.post(f"/sales/{mirror}", content=body, headers=headers)).status_code == status
    await eventually(lambda: outlet.stocks(MUG) == (3, 3))


def woocommerce_signature(body, secret):
    return base64.b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()


async def test_a_sale_whose_deduction_was_overwritten_on_the_mirror_is_still_sold(outlet):
    """As can happen through REST without the plugin, where WooCommerce reads a stock and writes it back."""
    await outlet.let_write().push()
    outlet.sell(FLASK, 3)
    outlet.site.set_meta(outlet.own_id(FLASK), _stock=22)
    await outlet.push()
    assert outlet.stocks(FLASK) == (19, 19)
