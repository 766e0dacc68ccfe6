"""What any marketplace is sent, seen through the JSON adapter. Product 14 is SKU-0001: 60 at 230.49, costing 72."""

import asyncio
import json
import threading
import time
from contextlib import suppress
from itertools import pairwise
from unittest.mock import Mock

import pytest

from shopsync.app.cli import pricing
from shopsync.core.errors import NotFoundError, SettingsError, UnavailableError
from shopsync.features.marketplaces.client import RateLimitedClient
from shopsync.runs.execution import execute_next
from shopsync.runs.run import counts_in_words
from tests.support.client import eventually
from tests.support.dashboard import Page, session
from tests.support.marketplaces import Receiver, Seller
from tests.support.pause import Pause
from tests.support.web import json_reply

BY_COST = {"base": "cost", "markup": {"percent": 50}, "rounding": {"ending": 0.99, "direction": "up"}}


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def seller(shop, make_hub, receiver):
    return Seller(make_hub(shop), receiver)


@pytest.fixture
async def settled(seller, receiver):
    await seller.push()
    receiver.take()
    return seller


async def looked_up(seller, *ids):
    market = (await seller.hub.current()).feature_of("push:market")
    return [await market.describe("products", id_, 0) for id_ in ids]


async def test_the_first_pass_sends_what_is_for_sale_and_the_next_makes_no_call(seller, receiver):
    seller.settings |= {"stock_buffer": 2, "sku": {"remove_prefix": "SKU-", "prefix": "M-"}}
    await seller.push(dry_run=True)
    assert not receiver.requests
    await seller.push()
    sent = receiver.take()
    assert sent["M-0001"] == {"on_sale": True, "quantity": 58, "price": "230.49"}
    assert sent["M-UNMANAGED"] == {"on_sale": True, "price": "57.50"}
    prices = [sent[f"M-{sku}"]["price"] for sku in ("ON-SALE", "SALE-FUTURE", "SALE-RUNNING", "SALE-OVER")]
    assert prices == ["15.50", "20.00", "12.00", "20.00"]
    unnamed = ("DRAFT", "PRIVATE", "PASSWORD", "TRASHED", "CATALOG-HIDDEN", "EXTERNAL")
    assert not sent.keys() & {f"M-{sku}" for sku in unnamed}
    assert all(sent[f"M-{sku}"] == {"on_sale": False} for sku in ("SOLD-OUT", "BACKORDER", "FREE", "VAR-1-2", "VAR-2"))
    shares = [entry["quantity"] for sku, entry in sent.items() if sku.startswith("M-VAR-2-")]
    assert (len(shares), sum(shares)) == (6, 57)
    troubles = await seller.troubles()
    assert (troubles["M-FREE"], troubles["M-NO-PRICE"]) == ("its price is zero", "it has no price")
    ((free,),) = seller.shop.sql("SELECT post_id FROM wp_postmeta WHERE meta_key = '_sku' AND meta_value = 'FREE'")
    assert await looked_up(seller, int(free)) == ["listing M-FREE off sale (its price is zero)"]
    calls = len(receiver.requests)
    await seller.push()
    assert len(receiver.requests) == calls
    seller.set_stock(14, 2)
    await seller.push()
    assert "off sale (the stock buffer of 2 keeps back all that is left)" in (await looked_up(seller, 14))[0]


async def test_a_silent_cost_a_rule_and_a_sales_end_are_all_just_new_values(seller, receiver):
    shop = seller.shop
    shop.set_meta(86, _sale_price_dates_to=int(time.time()) + 3600)
    await seller.push()
    shop.set_meta(86, _sale_price_dates_to=int(time.time()) - 5)
    receiver.take()
    await seller.push()
    assert receiver.take() == {"SALE-RUNNING": {"price": "20.00"}}

    seller.settings |= {"price": BY_COST, "guard": {"percent": 100}}
    await seller.push()
    assert receiver.take()["SKU-0001"] == {"price": "108.99"}
    shop.set_meta(14, _supplier_cost="72.10")
    shop.set_meta(15, _supplier_cost="80")
    shop.set_meta(16, _minimum_advertised_price="150")
    shop.set_meta(17, _supplier_cost="")
    await seller.push()
    assert receiver.take() == {"SKU-0002": {"price": "120.99"}, "SKU-0003": {"price": "150.00"}}
    assert (await seller.troubles())["SKU-0004"] == "it has no cost"


async def test_a_price_is_made_from_the_cost_in_its_own_currency(seller, receiver):
    seller.shop.keep_only(14, 15)
    seller.settings["price"] = BY_COST
    seller.hub.settings["pricing"]["source_currency"] = "EUR"
    seller.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4}}
    seller.shop.set_meta(14, _supplier_cost="20")
    seller.shop.set_meta(15, _supplier_cost="80", **{"_shopsync_in_shop_currency:_supplier_cost": "1"})
    await seller.push()
    assert [listing["price"] for listing in receiver.take().values()] == ["120.99", "120.99"]


async def test_an_exclusion_outlasts_a_rename_of_its_term(seller, receiver):
    seller.shop.keep_only(14, 15)
    seller.shop.sql("REPLACE INTO wp_term_relationships VALUES (14, 24, 0)")
    seller.settings["exclude"] = {"tags": ["18+"]}
    await seller.push()
    assert receiver.take().keys() == {"SKU-0002"}
    seller.shop.sql("UPDATE wp_terms SET name = 'Adults', slug = 'adults' WHERE term_id = 24")
    await seller.push()
    assert not receiver.take()


async def test_what_is_excluded_hidden_sold_out_or_deleted_leaves_and_returns(settled, receiver):
    shop, before = settled.shop, json.dumps(receiver.listings)
    settled.settings["exclude"] = {"ids": [14]}
    shop.set_post(15, post_status="draft")
    settled.set_stock(16, 0)
    shop.delete([17])
    assert counts_in_words((await settled.push()).progress.of("products")).endswith("4 taken off sale")
    assert await looked_up(settled, 14, 15, 16) == [
        "listing SKU-0001 off sale (the rules to include and exclude products leave it out)",
        "listing SKU-0002 off sale (it is hidden in the shop)",
        "listing SKU-0003 off sale (it is sold out)",
    ]
    off = {"on_sale": False}
    assert receiver.take() == {"SKU-0001": off, "SKU-0002": off, "SKU-0003": off | {"quantity": 0}, "SKU-0004": off}
    del settled.settings["exclude"]
    shop.set_post(15, post_status="publish")
    settled.set_stock(16, 35)
    shop.restore([17])
    await settled.push()
    assert json.dumps(receiver.listings) == before


@pytest.mark.parametrize(
    ("damage", "field", "value"),
    [
        ("meta_value = '0' WHERE meta_key = '_stock'", "on_sale", False),
        ("meta_value = '1.00' WHERE meta_key IN ('_price', '_regular_price')", "price", "1.00"),
    ],
)
async def test_mass_endings_and_price_drops_are_held(settled, receiver, monkeypatch, damage, field, value):
    # Each piece is few enough to pass, so only a gate that sees the whole pass holds them.
    for size in ("grouping.BATCH_SIZE", "survey._AT_ONCE"):
        monkeypatch.setattr(f"shopsync.features.marketplaces.{size}", 5)
    monkeypatch.setattr("shopsync.runs.gate.suspects._AT_ONCE", 5)
    settled.shop.sql(f"UPDATE wp_postmeta SET {damage} AND post_id BETWEEN 15 AND 60")
    settled.shop.set_price(14, "240")
    held = await settled.push("held")
    await settled.push("held")
    assert receiver.take() == {"SKU-0001": {"price": "240.00"}}
    assert "is held" in (await settled.status()).problems[0]
    assert (await settled.troubles())["SKU-0002"].startswith("held by run")
    await settled.approve(held)
    assert receiver.take()["SKU-0002"][field] == value
    assert not (await settled.status()).destinations["market"].held_runs


async def test_sold_out_goes_first_and_the_pace_holds_across_processes(settled, receiver):
    settled.settings |= {"batch_size": 1, "calls_per_second": 5}
    settled.shop.set_price(14, "240")
    settled.set_stock(15, 3)
    settled.set_stock(83, 0)
    receiver.times.clear()
    await settled.push()
    assert list(receiver.take()) == ["SKU-0070", "SKU-0002", "SKU-0001"]
    settled.settings["calls_per_second"] = 0.5
    for price in ("241", "242"):
        settled.shop.set_price(14, price)
        assert (await asyncio.to_thread(settled.hub.command, "push")).returncode == 0
    gaps = [later - earlier for earlier, later in pairwise(receiver.times)]
    assert min(gaps) > 0.1
    assert gaps[-1] > 1.5


async def test_a_rejected_listing_is_reported_and_blocks_no_other(settled, receiver):
    def refuse_the_whole_request(request):
        return json_reply({"error": "too dear"}, 422) if b"9999" in request.body else None

    receiver.interfere, receiver.rejected = refuse_the_whole_request, {"SKU-0002": "no \x1b[31m such item"}
    settled.settings["guard"] = {"percent": 100}
    for post_id in range(14, 34):
        settled.shop.set_price(post_id, "9999" if post_id == 20 else "900")
    await settled.push()
    assert sum(entry.get("price") == "900.00" for entry in receiver.listings.values()) == 18
    troubles = await settled.troubles()
    assert (troubles["SKU-0002"], troubles["SKU-0007"]) == (
        "rejected: no [31m such item",
        'rejected: {"error": "too dear"}',
    )
    assert any("2 rejected" in warning for warning in (await settled.status()).warnings)
    receiver.take()
    settled.set_stock(20, 1)
    await settled.push()
    assert receiver.take() == {"SKU-0007": {"quantity": 1}}
    settled.shop.set_price(20, "901")
    await settled.push()
    assert receiver.take() == {"SKU-0007": {"price": "901.00"}}


async def test_a_change_whose_answer_was_lost_is_corrected_even_if_the_shop_goes_back(settled, receiver, quick_retries):
    receiver.interfere = lambda request: receiver.answer(request) and (503, {}, b"")
    settled.shop.set_price(14, "240")
    await settled.push("failed")
    assert not (await settled.status()).healthy
    refusals = iter([(429, {"Retry-After": "0"}, b"")])
    receiver.interfere = lambda request: next(refusals, None)
    settled.shop.set_price(14, "230.49")
    await settled.push()
    assert receiver.listings["SKU-0001"]["price"] == "230.49"


@pytest.mark.parametrize("store_is_down", [False, True])
async def test_a_call_that_arrives_after_the_successors_is_corrected(settled, receiver, monkeypatch, store_is_down):
    former = await settled.hub.open()
    about_to_call = Pause(monkeypatch, RateLimitedClient, "_wait_for_next_call")
    settled.shop.set_price(14, "240")
    await former.runs.request(job := former.jobs["push:market"], "command")
    stalled = asyncio.create_task(execute_next(former.runs, job))
    await about_to_call.reached()
    await former.runs.release(job)
    settled.shop.set_price(14, "250")
    await settled.push()
    with monkeypatch.context() as outage, suppress(UnavailableError):

        def lose_the_store(_):
            outage.setattr(former.store, "write", Mock(side_effect=UnavailableError("the store is down")))

        receiver.interfere = lose_the_store if store_is_down else receiver.interfere
        about_to_call.release()
        await stalled
    receiver.interfere = lambda _: None
    assert [entry["price"] for entry in receiver.entries[-2:]] == ["250.00", "240.00"]
    assert await job.has_work()
    await settled.push()
    assert receiver.listings["SKU-0001"]["price"] == "250.00"
    assert not await job.has_work()


async def test_the_check_repairs_drift_but_not_what_the_channel_has_sold(seller, receiver, monkeypatch):
    monkeypatch.setattr("shopsync.features.marketplaces.listing.LAG_SECONDS", 0)
    await seller.push()
    receiver.show_listings()
    receiver.take()
    for sku, drift in {"1": {"price": "1.00"}, "2": {"quantity": 99}, "3": {"quantity": 30}}.items():
        receiver.listings[f"SKU-000{sku}"] |= drift
    receiver.listings["DRAFT"] = {"sku": "DRAFT", "price": "5"}
    receiver.listings["THEIRS"] = {"sku": "THEIRS", "price": "1e40"}
    del receiver.listings["SKU-0004"]
    await seller.check()
    assert receiver.take() == {
        "SKU-0001": {"price": "230.49"},
        "SKU-0002": {"quantity": 22},
        "DRAFT": {"on_sale": False},
    }
    troubles = await seller.troubles()
    assert (troubles["SKU-0004"], troubles["THEIRS"]) == ("it has no listing", "it has no product")


@pytest.mark.parametrize("reply", [(500, {}, b""), json_reply({"listings": [{"sku": "A", "quantity": 10**30}]})])
async def test_a_check_that_fails_or_a_missing_rate_keeps_nothing_sold_out_on_sale(
    settled, receiver, quick_retries, reply
):
    receiver.show_listings()
    receiver.interfere = lambda request: request.path != "/listings" and reply
    settled.hub.settings["rates"], settled.settings["currency"] = {"url": f"{receiver.address}/rates"}, "USD"
    settled.set_stock(14, 0)
    assert "the check failed" in (await pricing.check_marketplaces(await settled.hub.current()))[0].message
    assert receiver.take() == {"SKU-0001": {"on_sale": False, "quantity": 0}}
    assert "can't be checked" in " ".join((await settled.status()).problems)


async def test_a_second_change_of_skus_does_not_pass_the_hold_on_the_first(settled, receiver):
    for prefix in ("A-", "B-"):
        settled.settings["sku"] = {"prefix": prefix}
        await settled.push("held")
    assert all(receiver.listings[f"{prefix}SKU-0001"]["on_sale"] for prefix in ("", "A-"))


async def test_a_product_listed_whole_has_the_price_of_its_dearest_variation(seller, receiver):
    seller.settings["price"] = BY_COST
    seller.shop.set_meta(113, _supplier_cost="100", _minimum_advertised_price="200")
    seller.shop.sql("DELETE FROM wp_postmeta WHERE meta_key = '_sku' AND post_id BETWEEN 113 AND 118")
    await seller.push()
    assert receiver.take()["VAR-1"] == {"on_sale": True, "quantity": 25, "price": "200.00"}


async def test_stock_that_is_no_longer_counted_loses_its_quantity(settled, receiver):
    settled.shop.set_meta(14, _manage_stock="no")
    await settled.push()
    assert receiver.take() == {"SKU-0001": {"quantity": None}}


async def test_a_sku_that_two_products_bear_links_neither(seller, receiver):
    seller.shop.set_meta(15, _sku="SKU-0001")
    await seller.push()
    assert "SKU-0001" not in receiver.listings
    assert "same SKU" in (await seller.troubles())["SKU-0001"]


async def test_a_force_cancels_the_pass_under_way_survives_a_kill_and_ends(settled, receiver):
    hub, everything, reached, go_on = (
        settled.hub,
        {sku for sku, one in receiver.listings.items() if one["on_sale"]},
        threading.Event(),
        threading.Event(),
    )
    hub.settings["sync"]["lease_seconds"], settled.settings["batch_size"] = 1, 20

    def stall_after(calls):
        reached.clear()
        receiver.requests.clear()
        receiver.interfere = lambda request: len(receiver.requests) == calls + 1 and stall()

    def stall():
        reached.set()
        go_on.wait(30)
        return 503, {}, b""

    settled.shop.set_price(14, "240")
    stall_after(0)
    cancelled = hub.spawn("push")
    await eventually(reached.is_set)
    stall_after(3)
    forced = hub.spawn("push", "market", "--force")
    await eventually(reached.is_set)
    forced.kill()
    cancelled.wait()
    assert hub.store_sql("SELECT state FROM runs ORDER BY id") == [["done"], ["cancelled"], ["running"]]
    await settled.push()
    # The cancelled pass's call is still under way, so what it carries may be sent once more.
    receiver.entries = [one for one in receiver.entries if one != {"sku": "SKU-0001", "id": 14, "price": "240.00"}]
    sent = receiver.take()
    assert sent.keys() == everything
    assert sent["SKU-0001"] == {"on_sale": True, "quantity": 60, "price": "240.00"}
    await settled.push()
    assert not receiver.take()
    go_on.set()


@pytest.mark.parametrize("mode", ["embedded", "deployed"])
async def test_a_worker_sends_a_webhooks_change_at_once_and_costs_stay_off_the_feed(
    mode, request, shop, make_hub, receiver
):
    seller = Seller(make_hub(shop, request.getfixturevalue("redis") if mode == "deployed" else None), receiver)
    client = await seller.hub.start()

    async def is_idle():
        status = await client.status()
        return status["jobs"]["push:market"]["state"] == "idle" and not status["destinations"]["market"]["waiting"]

    await eventually(is_idle)
    receiver.take()
    seller.set_stock(119, 3)
    await client.deliver({"id": 119})
    await eventually(lambda: receiver.entries)
    assert sorted(entry["quantity"] for entry in receiver.take().values()) == [0, 0, 0, 1, 1, 1]
    for post_id in range(14, 26):
        seller.set_stock(post_id, 0)
    await client.notify("products", list(range(14, 26)))
    await eventually(lambda: not receiver.listings["SKU-0012"]["on_sale"])
    assert "cost" not in (await client.get("/feed/products?limit=200")).raise_for_status().text


async def test_retention_drops_the_listings_of_a_marketplace_that_has_long_been_gone(settled, receiver):
    hub = settled.hub

    async def kept_after(days):
        then = time.time() - days * 86400
        aged = f"json_set(place, '$.checked_at', {then}, '$.derived_at', {then})"
        hub.store_sql(f"UPDATE places SET place = {aged} WHERE name LIKE 'marketplace:%'")
        await hub.current()
        assert (await hub.run("retention")).state == "done"
        kept = hub.store_sql("SELECT DISTINCT 'marketplace:' || destination FROM listings ORDER BY 1")
        assert kept == hub.store_sql("SELECT name FROM places WHERE name LIKE 'marketplace:%' ORDER BY 1")
        return kept

    (former,) = await kept_after(91)
    settled.settings["url"] += "/v2"
    await settled.push()
    assert len(await kept_after(89)) == 2
    assert len(await kept_after(91)) == 2, "its listings are still a problem"
    await pricing.give_up_listings(await hub.current(), "market")
    (present,) = await kept_after(91)
    assert present != former
    del hub.settings["marketplaces"]
    await pricing.give_up_listings(await hub.current(), "market")
    assert not await kept_after(91)


async def test_listings_that_are_no_longer_updated_are_a_problem_until_a_person_has_ended_them(settled, receiver):
    async def problems():
        return [one.message for one in (await settled.status()).concerns if one.general_kind == "abandoned"]

    hub, url = settled.hub, settled.settings["url"]
    on_sale = sum(one["on_sale"] for one in receiver.listings.values())
    with pytest.raises(NotFoundError, match="has left the settings"):
        await pricing.give_up_listings(await hub.current(), "market")
    settled.settings["url"] = f"{url}/other"
    (problem,) = await problems()
    assert "market has another kind, url or seller" in problem
    assert f"on sale: {on_sale}." in problem
    assert hub.command("listings", "market", "--ended").returncode == 0
    assert not await problems()

    settled.settings["url"] = url
    await settled.push()
    del hub.settings["marketplaces"]
    await hub.start()
    page = await Page.at((await session(hub))[0], "/admin")
    assert "market has left the settings" in page.text
    await page.press("I have dealt with them")
    assert not await problems()


async def test_an_account_is_checked_at_the_start_and_may_come_from_variables(seller, receiver):
    seller.settings["account"] = {}
    with pytest.raises(SettingsError, match=r"marketplaces\.market\.account\.secret: required"):
        await seller.hub.open()
    variables = {"SHOPSYNC_MARKETPLACES__MARKET__ACCOUNT__SECRET": receiver.SECRET}
    assert seller.hub.command("push", **variables).returncode == 0
    assert 'SKU "FREE": its price is zero' in seller.hub.command("listings", "market", **variables).stdout
    seller.settings["kind"] = "ebay"
    with pytest.raises(SettingsError, match="one of gunbroker, json, wolt"):
        await seller.hub.open()
