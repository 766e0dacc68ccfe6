"""A unit that is sold stays sold, once, whatever file comes next. Every import here has the default settings."""

import asyncio
import time

import pytest

from shopsync.stock.database import DatabaseOrders
from shopsync.writer.rest.sink import RestSink
from tests.support.batch_shop import BatchShop
from tests.support.doctor import examine
from tests.support.grocery import counts
from tests.support.modes import thorough
from tests.support.orders import DatabaseCheckout, RestCheckout
from tests.support.stock import Seller

HOUR, DAY = 3600, 86400


@pytest.fixture
async def seller(request, make_hub):
    if (way := getattr(request, "param", "hpos")) == "rest":
        with BatchShop() as shop:
            yield Seller(make_hub(shop), RestCheckout(shop))
    else:
        shop = request.getfixturevalue("writable_shop")
        yield Seller(make_hub(shop), DatabaseCheckout(shop, is_hpos=way == "hpos"))


@pytest.mark.parametrize("seller", ["hpos", "posts", "rest"], indirect=True)
async def test_a_tills_figure_loses_the_open_web_orders_and_loses_them_once(seller):
    checkout = seller.checkout
    assert await seller.till({14: 5, 15: 5, 16: 5, 17: 5}) == [5, 5, 5, 5]
    unknown, booked_early, cancelled = (
        checkout.sell(14, 4),
        checkout.sell(15, 4),
        checkout.sell(16, 2, status="on-hold"),
    )
    checkout.sell(17, 1, ago=15 * DAY)
    # The till has sold one of 14, 16 and 17 itself, and has booked the order of 15 already.
    figures = {14: 4, 15: 1, 16: 4, 17: 3}
    assert await seller.till(figures) == [0, -3, 2, 3]
    checkout.complete(unknown)
    checkout.complete(booked_early)
    checkout.cancel(cancelled)
    checkout.sell(16, 1, status="completed")
    assert await seller.till(figures) == [0, 1, 3, 3]

    assert await seller.till({17: 9}, unbooked_days=30) == [8]
    assert await seller.till({17: 7}, unbooked_days=30, unbooked_statuses=[]) == [7]


@pytest.mark.parametrize("seller", ["hpos", "rest"], indirect=True)
async def test_a_completed_order_stays_subtracted_until_the_figure_has_fallen_by_as_much(seller):
    checkout, ids = seller.checkout, range(14, 20)
    checkout.set_stock(18, 12)
    checkout.sell(18, 2, ago=DAY, status="completed")  # The first figure allows for this one.
    assert await seller.till(dict.fromkeys(ids, 10)) == [10] * 6
    for post_id, units in ((14, 2), (15, 2), (16, 2), (17, 1), (17, 3), (19, 10)):
        checkout.sell(post_id, units, status="completed")
    checkout.set_stock(18, 9)  # by staff, which the file overwrites
    # The till has sold one of 14 and 18. It has booked 15's order and 17's larger one. 16 and 19 have had deliveries.
    figures = {14: 9, 15: 8, 16: 28, 17: 7, 18: 9, 19: 3}
    assert await seller.till(figures) == [7, 8, 28, 6, 9, 3]
    assert await seller.till(figures) == [7, 8, 28, 6, 9, 3]
    assert await seller.till({14: 8, 17: 6}) == [6, 6], "it has sold another of 14, and booked 17's other order"
    assert await seller.till({14: 6}) == [6], "it has booked the order"
    order = checkout.sell(15, 2)
    assert await seller.till({14: 5, 15: 7}) == [5, 5]
    checkout.complete(order)
    assert await seller.till({15: 6}) == [4], "two falls of 1 are no booking of 2"


@pytest.mark.parametrize("seller", ["posts"], indirect=True)
async def test_completed_orders_are_listed_again_only_when_an_open_one_closes(seller, monkeypatch):
    checkout, listed, list_orders = seller.checkout, [], DatabaseOrders._list
    await seller.till({14: 10})
    order, closing = checkout.sell(14, 2, ago=HOUR), []

    async def list_and_close(self, sql):
        listed.append("completed" in self._selection.statuses)
        rows = await list_orders(self, sql)
        if listed[-1] and closing:
            checkout.complete(closing.pop())
        return rows

    monkeypatch.setattr(DatabaseOrders, "_list", list_and_close)
    assert (await seller.till({14: 9}), listed.count(True)) == ([7], 1)
    closing.append(order)
    assert await seller.till({14: 8}) == [6], "the order was completed after the run had begun"


@thorough
@pytest.mark.parametrize("seller", ["rest"], indirect=True)
async def test_a_worker_asks_rest_for_all_completed_orders_only_once(seller):
    seller.checkout.sell(14, 2, ago=DAY, status="completed")
    await seller.till({14: 10})
    seller.checkout.sell(14, 2, status="completed")
    assert await seller.till({14: 9}) == [7]
    assert sum("status=completed" in request.target for request in seller.checkout.shop.requests) == 1


@pytest.mark.parametrize("seller", ["hpos", "rest"], indirect=True)
async def test_a_repeated_figure_leaves_an_order_that_is_being_placed_to_woocommerce(seller):
    checkout = seller.checkout
    assert await seller.till({14: 10, 15: 10}) == [10, 10]
    checkout.sell(14, 2)
    checkout.set_stock(14, 10)  # as it was when the order was saved
    checkout.sell(15, 2, ago=HOUR)
    checkout.set_stock(15, 10)  # by staff, who know less than the till
    assert await seller.till({14: 10, 15: 10}) == [10, 8]
    checkout.set_stock(14, 8)
    assert await seller.till({14: 10, 15: 10}) == [8, 8]


@pytest.mark.parametrize("seller", ["rest"], indirect=True)
@pytest.mark.parametrize(("moment", "has_plugin"), [("orders", True), ("batch", True), ("batch", False)])
async def test_an_order_that_comes_while_a_figure_is_sent_through_rest_counts_once(
    seller, monkeypatch, moment, has_plugin
):
    """It comes after the stock was read for the last time: before the orders are read, or before the batch arrives."""
    shop, checkout, answer = seller.shop, seller.checkout, seller.shop.answer
    shop.objects["wc-shopsync/v1/site"] = shop.objects[""] | {"moves_stock": has_plugin}
    assert await seller.till({14: 10, 15: 10}) == [10, 10]
    waiting = [checkout.sell(15, 3)]
    is_sending, read_again = asyncio.Event(), RestSink._read_again

    async def note_the_sending(*arguments):
        await read_again(*arguments)
        is_sending.set()

    def sell_and_answer(request):
        if waiting and is_sending.is_set() and request.path.endswith(moment):
            checkout.sell(14, 2)
            checkout.cancel(waiting.pop())
        return answer(request)

    monkeypatch.setattr(RestSink, "_read_again", note_the_sending)
    monkeypatch.setattr(shop, "answer", sell_and_answer)
    # With no plugin the cancellation is overwritten, and its units stay off sale until the figure changes.
    assert await seller.till({14: 20, 15: 20}) == [18, 20 if has_plugin else 17]
    assert counts(seller.last) == {"updated": 2}
    assert not waiting


async def test_open_orders_count_though_the_clock_has_leapt_a_year_ahead(seller, monkeypatch):
    assert await seller.till({14: 5}) == [5]
    seller.checkout.sell(14, 4)
    right = time.time
    monkeypatch.setattr(time, "time", lambda: right() + 365 * DAY)
    assert await seller.till({14: 4}) == [0]


@pytest.mark.parametrize("seller", ["hpos", "rest"], indirect=True)
@pytest.mark.parametrize("exported_ago", [2 * HOUR, None], ids=["named", "renamed"])
async def test_the_shops_own_export_changes_only_the_stock_that_was_edited(seller, exported_ago):
    checkout = seller.checkout
    for post_id in (14, 15, 16, 17, 18):
        checkout.set_stock(post_id, 23)
    checkout.sell(18, 2, ago=4 * HOUR)
    before = {post_id: checkout.sell(post_id, 2, ago=3 * HOUR) for post_id in (14, 15, 16, 17)}
    # The export says 21 of each.
    since = [checkout.sell(post_id, 3, ago=HOUR) for post_id in (14, 15, 16)]
    checkout.set_stock(16, 10)  # staff have found 8 broken
    checkout.cancel(before[17], ago=HOUR)
    checkout.set_stock(19, 2)  # it had 21 too, and a till that makes no orders has sold them
    checkout.save_product(19)
    cells = {14: 21, 15: 30, 16: 21, 17: 21, 18: 23, 19: 21}
    assert await seller.export(cells, exported_ago=exported_ago, edited_ago=1.5 * HOUR) == [18, 27, 10, 23, 23, 2]
    assert seller.last.progress.notes[0].endswith("keep the stock that they have: 14, 16, 17, 19")

    for order_id in since:
        checkout.complete(order_id)
    checkout.sell(15, 1)
    assert await seller.export(cells, exported_ago=exported_ago) == [18, 26, 10, 23, 23, 2]
    assert counts(seller.last) == {"unchanged": 6}


async def test_one_row_of_an_export_is_enough_and_another_shops_is_a_source(seller):
    checkout = seller.checkout
    checkout.set_stock(14, 21)
    checkout.sell(14, 3, ago=HOUR, status="completed")
    seller.shop.sql("DELETE FROM wp_comments")  # as a plugin that tidies the database may
    assert await seller.export({14: 21}) == [18]
    # Exported after its sale, and edited back to what it was before.
    checkout.set_stock(15, 21)
    checkout.sell(15, 3, ago=HOUR)
    assert await seller.export({15: 21}, exported_ago=60) == [21]
    checkout.set_stock(15, 19)  # by a till that makes no orders
    assert await seller.export({15: 21}, exported_ago=60) == [19]

    assert await seller.export({14: 40, 15: 40}) == [40, 37], "nothing tells that the open order came first"

    assert await seller.export({15: 19}, id_shift=1000) == [16]
    assert await seller.export({15: 16}, same_shop=False) == [13]


async def test_a_missing_right_to_the_orders_is_named_before_anything_is_written(seller, mariadb):
    shop = seller.shop
    seller.checkout.set_stock(14, 5)
    seller.checkout.sell(14, 4)
    user, tables = f"{shop.database}@'127.0.0.1'", [row[0] for row in shop.sql("SHOW TABLES")]
    grants = (f"GRANT ALL ON {name} TO {user};" for name in tables if "order_item" not in name)
    shop.sql(f"REVOKE ALL ON {shop.database}.* FROM {user}; {' '.join(grants)}")
    assert await seller.till({14: 4}, "failed") == [1]
    assert "SELECT on wp_woocommerce_order_items and wp_woocommerce_order_itemmeta" in seller.last.message

    fix = (await examine(seller.hub))["shop: orders"].fix
    assert fix.count("GRANT SELECT") == 2
    mariadb.sql(fix)
    assert await seller.till({14: 4}) == [0]


async def test_a_shop_with_no_order_tables_has_no_orders(seller):
    seller.shop.sql("DROP TABLE wp_wc_orders, wp_woocommerce_order_items, wp_woocommerce_order_itemmeta, wp_comments")
    assert await seller.till({14: 4}) == [4]
    assert (await examine(seller.hub))["shop: orders"].verdict == "ok"
