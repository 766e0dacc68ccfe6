"""What a mirror or a marketplace has sold stays sold, once, whatever file comes next."""

import time
from itertools import count

import pytest

from shopsync.stock.ledger import SalesLedger
from shopsync.stock.sales import Booking, Sale, Sales
from shopsync.wordpress.clues import clues_of
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.conventions import as_meta
from tests.support.orders import DatabaseCheckout
from tests.support.stock import Seller

HOUR, DAY = 3600, 86400


class Outlet:
    """A channel whose orders have one line each. A test says when they are booked, so that an import can come first."""

    def __init__(self, seller):
        self._seller = seller
        self._ids = count(1)

    async def sell(self, post_id, units, *, ago=0, status="processing", books=True, clues=""):
        number = next(self._ids)
        sale = Sale("outlet", f"line:{number}", str(number), post_id, post_id, units, time.time() - ago, status, clues)
        await self.change(sale, status, units, ago=ago, books=books)
        return sale

    async def change(self, sale, status, units, *, ago=0, books=True):
        sale.status, sale.units = status, units
        store = (await self._seller.service()).store
        async with store.write() as connection:
            await Sales(store).record(connection, [sale])
        if books and sale.waiting:
            await self.book(sale, ago=ago)

    async def book(self, sale, *, ago=0, tells_the_store=True):
        shop, store = self._seller.shop, (await self._seller.service()).store
        ledger = SalesLedger.read(sale.post_id, shop.meta(sale.post_id, SALES_LEDGER))
        stock, units = self._seller.checkout.stock(sale.post_id), sale.waiting
        ledger.enter(sale)
        shop.set_meta(sale.post_id, **{"_stock": stock - units, SALES_LEDGER: as_meta(ledger)})
        origin = sale.post_id, sale.channel, sale.order_id
        async with store.write() as connection:
            booking = Booking(sale.post_id, ledger.number, *origin, -units, stock, time.time() - ago)
            await Sales(store).note_bookings(connection, [booking])
            if tells_the_store:
                await Sales(store).update(connection, [sale], "booked")


@pytest.fixture
def seller(make_hub, writable_shop):
    return Seller(make_hub(writable_shop), DatabaseCheckout(writable_shop))


async def test_a_tills_figure_loses_the_channels_open_orders_and_loses_them_once(seller):
    outlet, ids = Outlet(seller), (14, 15, 16, 17, 18, 19)
    assert await seller.till(dict.fromkeys(ids, 10)) == [10] * 6
    seller.checkout.sell(14, 1)
    unknown = await outlet.sell(14, 2)
    unbooked = await outlet.sell(15, 2, books=False)
    await outlet.book(await outlet.sell(16, 2, books=False), tells_the_store=False)  # as after a crash
    cancelled = await outlet.sell(17, 2)
    await outlet.change(cancelled, "cancelled", 0, books=False)
    cancelled_after_a_crash = await outlet.sell(17, 1, books=False)
    await outlet.book(cancelled_after_a_crash, tells_the_store=False)
    await outlet.change(cancelled_after_a_crash, "cancelled", 0, books=False)
    await outlet.sell(18, 2, ago=15 * DAY)
    await outlet.sell(19, 2, status="completed")

    figures = dict.fromkeys(ids, 9)
    assert await seller.till(figures) == [6, 9, 7, 6, 9, 7]
    for sale in (unbooked, cancelled, cancelled_after_a_crash):
        await outlet.book(sale)
    assert await seller.till(figures) == [6, 7, 7, 9, 9, 7]

    await outlet.change(unknown, "completed", 2)
    assert await seller.till({14: 9}) == [6]
    assert await seller.till({14: 7}) == [6], "the till has booked the outlet's order, but not the shop's"
    assert await seller.till({15: 5}, unbooked_statuses=[]) == [5]


async def test_a_sale_of_a_lost_product_is_not_taken_off_the_one_that_has_its_id_now(seller):
    outlet, lost = Outlet(seller), clues_of("2020-01-01 10:00:00", "Lost", "lost", "LOST")
    await outlet.sell(14, 2, clues=lost)
    seller.shop.set_meta(14, **{SALES_LEDGER: ""})  # The shop is restored, and issues the ID again.
    await outlet.sell(15, 2, clues=lost)  # Staff have rewritten this one since, and it keeps its ledger.
    assert await seller.till({14: 9, 15: 9}) == [9, 7]


@pytest.mark.parametrize("exported_ago", [2 * HOUR, None], ids=["named", "renamed"])
async def test_the_shops_own_export_keeps_what_the_channels_have_sold_since(seller, exported_ago):
    outlet = Outlet(seller)
    for post_id in (14, 15, 16, 17):
        seller.checkout.set_stock(post_id, 23)
        await outlet.sell(post_id, 2, ago=3 * HOUR)
    # The export says 21 of each.
    for post_id in (14, 15, 16):
        await outlet.sell(post_id, 3, ago=HOUR, status="completed")
    seller.checkout.sell(16, 1, ago=HOUR)
    cells = {14: 21, 15: 30, 16: 30, 17: 21}
    assert await seller.export(cells, exported_ago=exported_ago, edited_ago=1.5 * HOUR) == [18, 27, 26, 21]
    await outlet.sell(15, 1)
    assert await seller.export(cells, exported_ago=exported_ago, edited_ago=1.5 * HOUR) == [18, 26, 26, 21]
