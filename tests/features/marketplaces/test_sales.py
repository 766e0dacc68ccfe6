"""The sales that a marketplace shows, with `book_sales`. Products 14, 15 and 16 have stocks of 60, 22 and 35."""

import random
from collections import Counter

import pytest

from shopsync.app.cli.sales import settle_sales
from shopsync.core.errors import SettingsError, UsageError
from shopsync.stock.sales import Sales
from tests.support.client import eventually
from tests.support.dashboard import Page, session
from tests.support.marketplaces import GunBroker, Receiver, Seller, Wolt
from tests.support.orders import DatabaseCheckout

LAG = "shopsync.features.marketplaces.listing.LAG_SECONDS"
LOST = 504, {}, b""


async def sales(seller):
    """The units that the marketplace is known to have sold, by post."""
    units = Counter()
    for sale in await Sales((await seller.hub.current()).store).placed_since(0):
        if sale.channel == "market":
            units[sale.post_id] += sale.units
    return units


async def unbooked(seller, book=None, booked=None, ids=()):
    """The sales that wait for a person, as posts with their units."""
    found = await settle_sales(await seller.hub.current(), book=book, booked=booked, product_ids=list(ids))
    return [(sale.post_id, sale.units) for sale in found.waiting]


def stocks(seller, *post_ids):
    return [int(seller.shop.meta(post_id, "_stock")) for post_id in post_ids]


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def seller(writable_shop, make_hub, receiver, monkeypatch):
    """Its listings were there before `book_sales` was set."""
    seller = Seller(make_hub(writable_shop), receiver)
    await seller.push()
    receiver.show_listings()
    seller.settings["book_sales"] = True
    with monkeypatch.context() as later:
        later.setattr(LAG, 0)
        receiver.listings["SKU-0004"]["quantity"] -= 1
        await seller.push()
    receiver.take()
    monkeypatch.setattr(LAG, 0)
    return seller


def quantities(receiver, *numbers):
    return [receiver.listings[f"SKU-{number:04d}"]["quantity"] for number in numbers]


async def test_a_fall_of_a_count_is_a_sale_once_and_is_never_offered_again(seller, receiver):
    assert not await sales(seller), "what had sold before the setting may have been booked by hand"
    assert "book its sales in the shop" in (await seller.troubles())["SKU-0004"]
    receiver.listings["SKU-0001"]["quantity"] = 57
    receiver.listings["SKU-0002"] |= {"quantity": 0, "on_sale": False}
    receiver.listings["SKU-0003"]["quantity"] = 99
    await seller.push(dry_run=True, force=True)
    assert not await sales(seller)
    await seller.check()
    await seller.check()
    await seller.push(force=True)
    assert await sales(seller) == {14: 3, 15: 22}
    assert quantities(receiver, 1, 2, 3) == stocks(seller, 14, 15, 16) == [57, 0, 35]

    seller.set_stock(14, 55)
    await seller.push()
    await seller.check()
    assert (quantities(receiver, 1), await sales(seller)) == ([55], {14: 3, 15: 22})


async def test_with_a_worker_a_mirror_and_a_marketplace_follow_each_others_sales(seller, receiver, site):
    hub, checkout = seller.hub, DatabaseCheckout(site)
    hub.settings["mirrors"] = {"blog": {"database_url": site.url, "include": {"products": {"ids": [14, 15]}}}}
    client = await hub.start()
    await eventually(lambda: len(site.copies()) == 2)
    copies = site.copies()
    receiver.listings["SKU-0001"]["quantity"] = 57
    await client.admin("POST", "/jobs/push:market/resync")
    await eventually(lambda: checkout.stock(copies[14]) == 57)
    checkout.sell(copies[14], 2)
    checkout.sell(copies[15], 22)
    await eventually(lambda: quantities(receiver, 1, 2) == [55, 0])
    await hub.stop()
    seller.settings["stock_buffer"] = 1
    await seller.check()
    assert stocks(seller, 14, 15) == [55, 0]
    assert (quantities(receiver, 1), await sales(seller)) == ([54], {14: 3})


async def test_listings_that_sales_have_emptied_end_though_the_gate_would_hold_so_many(seller, receiver, site):
    hub, checkout, ids = seller.hub, DatabaseCheckout(site), list(range(14, 50))
    hub.settings["mirrors"] = {"blog": {"database_url": site.url, "include": {"products": {"ids": ids}}}}
    await hub.current()
    await hub.sync()
    for copy in site.copies().values():
        checkout.sell(copy, checkout.stock(copy))
    for job in ("sales:blog", "booking"):
        await hub.run(job)
    await seller.push()
    assert not any(one["on_sale"] for one in receiver.listings.values() if one["id"] in ids)


async def test_a_listing_that_the_shop_has_sold_out_ends_while_an_accident_is_held(seller, receiver):
    checkout = DatabaseCheckout(seller.shop)
    checkout.sell(14, 60)
    checkout.sell(15, 2)
    seller.shop.sql("UPDATE wp_postmeta SET meta_value = '0' WHERE meta_key = '_stock'")
    await seller.push(state="held")
    assert [receiver.listings[sku]["on_sale"] for sku in ("SKU-0001", "SKU-0002", "SKU-0003")] == [False, True, True]


async def test_a_sale_that_a_new_quantity_writes_over_is_booked_if_the_receiver_tells_of_it(seller, receiver):
    receiver.tells_counts, receiver.listings["SKU-0001"]["quantity"] = True, 57
    seller.set_stock(14, 59)
    await seller.push()
    await seller.check()
    assert quantities(receiver, 1) == stocks(seller, 14) == [56]


async def test_a_quantity_whose_answer_was_lost_is_no_sale(seller, receiver, quick_retries):
    receiver.tells_counts = True
    receiver.interfere = lambda request: request.path == "/listings" and receiver.answer(request) and LOST
    for stock in (50, 40):
        seller.set_stock(14, stock)
        await seller.push("failed")
    receiver.interfere = lambda request: None
    receiver.listings["SKU-0001"]["quantity"] -= 1
    await seller.check()
    assert (quantities(receiver, 1), await sales(seller)) == ([39], {14: 1})


async def test_a_list_that_lags_shows_sales_but_no_former_count_passes_for_one(seller, receiver, monkeypatch):
    seller.set_stock(14, 70)
    seller.set_stock(15, 30)
    await seller.push()
    monkeypatch.setattr(LAG, 900)
    receiver.listings["SKU-0001"]["quantity"] = 68
    receiver.listings["SKU-0002"]["quantity"] = 22
    await seller.check()
    receiver.listings["SKU-0001"]["quantity"] = 70
    await seller.check()
    receiver.listings["SKU-0001"]["quantity"] = 68
    await seller.check()
    assert await sales(seller) == {14: 2}


async def test_counts_that_were_all_reset_do_not_sell_the_shop_out(seller, receiver):
    for listing in receiver.listings.values():
        listing["quantity"] = 0
    await seller.check()
    await seller.check()
    assert not await sales(seller)
    assert "the channel has 0 left and the shop 60" in (await seller.troubles())["SKU-0001"]
    assert (await unbooked(seller, ids=[14])) == [(14, 60)]


async def test_after_a_restore_no_fall_since_the_backup_is_booked_again(seller, receiver):
    backup = seller.hub.back_up()
    receiver.listings["SKU-0002"]["quantity"] = 20
    await seller.check()
    seller.set_stock(14, 50)
    await seller.push()
    seller.hub.restore(backup)
    await seller.check()
    assert stocks(seller, 14, 15) == quantities(receiver, 1, 2) == [50, 20]
    receiver.listings["SKU-0001"]["quantity"] -= 1
    await seller.check()
    assert await sales(seller) == {14: 1}


async def test_a_sale_of_a_product_listed_whole_is_booked_only_if_its_variations_share_a_stock(seller, receiver):
    for sku in [sku for sku in receiver.listings if sku.startswith(("VAR-1-", "VAR-2-"))]:
        del receiver.listings[sku]
    await seller.check()
    for sku in ("VAR-1", "VAR-2"):
        receiver.listings[sku]["quantity"] -= 1
    await seller.check()
    assert await sales(seller) == {119: 1}
    assert "book its sales in the shop" in (await seller.troubles())["VAR-1"]


async def test_gunbrokers_sales_count_once_through_relistings_endings_and_lost_answers(
    writable_shop, make_hub, monkeypatch, quick_retries
):
    monkeypatch.setattr(LAG, 0)
    with GunBroker() as broker:
        broker.add("SKU-0001", 60)
        last_one, expired = broker.add("SKU-0002", 1), broker.add("SKU-0003", 35)
        dealer = Seller(make_hub(writable_shop), broker, book_sales=True)
        dealer.set_stock(15, 1)
        await dealer.push()
        last_one |= {"isActive": False, "hasWinningBid": True}
        expired |= {"isActive": False, "hasWinningBid": False}
        chance, stock, sold = random.Random(1), 60, 0
        for event in chance.choices(["sale", "sale and relisting", "stock", "lost answer", "check"], k=16):
            item = broker.live("SKU-0001")
            if event.startswith("sale"):
                sold, item["quantity"] = sold + 1, item["quantity"] - 1
                if event != "sale":
                    broker.relist(item, item["quantity"])
            elif event == "check":
                await dealer.check()
            else:
                stock += (change := chance.choice([-3, -1, 4]))
                dealer.set_stock(14, stocks(dealer, 14)[0] + change)
                if event == "lost answer":
                    broker.interfere = lambda request: request.method == "PUT" and broker.answer(request) and LOST
                    await dealer.push(None)
                    broker.interfere = lambda request: None
                await dealer.push()
        await dealer.check()
        assert await sales(dealer) == {14: sold, 15: 1}
        await dealer.push()
        assert broker.live("SKU-0001")["quantity"] == stock - sold
        assert stocks(dealer, 14, 15) == [stock - sold, 0]


async def test_without_the_setting_a_sale_is_a_problem_until_a_person_has_booked_it(
    writable_shop, make_hub, monkeypatch, quick_retries
):
    async def problems():
        return [
            one.message for one in (await dealer.status()).concerns if one.level == "problem" and one.kind == "sold"
        ]

    monkeypatch.setattr(LAG, 0)
    with GunBroker() as broker:
        many, last_one, _ = broker.add("SKU-0001", 60), broker.add("SKU-0002", 1), broker.add("SKU-0003", 99)
        dealer = Seller(make_hub(writable_shop), broker)
        dealer.set_stock(15, 1)
        broker.interfere = lambda request: request.method == "PUT" and broker.answer(request) and LOST
        await dealer.push(None)
        broker.interfere = lambda request: None
        await dealer.check()
        assert not await problems(), "a quantity whose answer was lost is no sale"

        many["quantity"] = 57
        last_one |= {"isActive": False, "hasWinningBid": True}
        await dealer.check()
        dealer.set_stock(14, 57)  # The shop may have sold 3 more.
        await dealer.check()
        assert await unbooked(dealer) == [(14, 3), (15, 1)]
        assert "may not be booked: 2, such as 3 of ID 14" in (await problems())[0]
        with pytest.raises(UsageError, match="lower the shop's stock yourself"):
            await unbooked(dealer, book="market")
        await unbooked(dealer, booked="market", ids=[14])
        assert (await unbooked(dealer), stocks(dealer, 14, 15)) == ([(15, 1)], [57, 1])

        await dealer.hub.start()
        browser, _ = await session(dealer.hub)
        await (await Page.at(browser, "/admin/details/destination:market")).press("I have taken it off")
        assert not await problems()


async def test_a_marketplace_that_shows_no_counts_refuses_the_setting(shop, make_hub):
    with Wolt([]) as wolt, pytest.raises(SettingsError, match="book_sales: this marketplace shows no counts"):
        await Seller(make_hub(shop), wolt, book_sales=True).push()
