"""GunBroker and Wolt, with the settings of deploy/examples/marketplaces.toml, against stand-ins."""

import random
import tomllib
from decimal import Decimal

import pytest

from shopsync.app.cli import pricing
from shopsync.core.errors import SettingsError
from tests.support.marketplaces import GunBroker, Seller, Wolt
from tests.support.repository import ROOT
from tests.support.web import json_reply

EXAMPLE = tomllib.loads((ROOT / "deploy/examples/marketplaces.toml").read_text())["marketplaces"]


def example(name, channel):
    return channel.settings | EXAMPLE[name] | {"account": channel.settings["account"]}


@pytest.fixture(autouse=True)
def lists_do_not_lag(monkeypatch):
    monkeypatch.setattr("shopsync.features.marketplaces.listing.LAG_SECONDS", 0)


@pytest.fixture(autouse=True)
def passes_take_many_batches(monkeypatch):
    monkeypatch.setattr("shopsync.features.marketplaces.grouping.BATCH_SIZE", 1)


@pytest.fixture
def broker():
    with GunBroker() as broker:
        broker.add("GB-0001", 59)
        broker.add("GB-0002", 21)
        yield broker


@pytest.fixture
async def dealer(shop, make_hub, broker):
    dealer = Seller(make_hub(shop), broker, **example("gunbroker", broker))
    await dealer.push()
    broker.edits.clear()
    return dealer


async def test_listings_are_linked_by_item_id_or_sku_and_auctions_are_left_alone(shop, make_hub, broker, monkeypatch):
    monkeypatch.setattr("shopsync.features.marketplaces.adapters.gunbroker._PAGE_SIZE", 2)
    auction, by_id = broker.add("GB-0003", isFixedPrice=False), broker.add("an old SKU", 99)
    shop.set_meta(17, _gunbroker_item_id=by_id["itemID"])
    shop.set_meta(16, _gunbroker_item_id=auction["itemID"])
    dealer = Seller(make_hub(shop), broker, **example("gunbroker", broker))
    dry = await dealer.push(dry_run=True)
    assert (14, "price", "1.00", "90.99") in {
        (one.id, one.field, one.before, one.after) for one in dry.progress.differences
    }
    assert not broker.edits
    await dealer.push()
    offers = {"CanOffer": True, "AutoAcceptPrice": Decimal("86.45"), "AutoRejectPrice": Decimal("80.08")}
    assert dict(broker.edits)["GB-0001"] == {"FixedPrice": Decimal("90.99"), **offers}
    assert (by_id["sku"], by_id["quantity"], auction["fixedPrice"]) == ("GB-0004", 33, 1)
    assert (await dealer.troubles())["GB-0003"].startswith("it has no listing; 1003 is none of")
    (working,) = await pricing.price(dealer.hub.service, "SKU-0001")
    assert (working.stages["price"], working.stages["auto_reject"]) == (Decimal("90.99"), Decimal("80.08"))
    calls = len(broker.requests)
    await dealer.push()
    assert len(broker.requests) == calls

    shop.set_meta(14, _minimum_advertised_price="95")
    broker.tokens.clear()
    await dealer.push()
    assert broker.edits[-1] == ("GB-0001", {"FixedPrice": 95, "CanOffer": False, "CancelOpenOffers": True})


async def test_what_the_channel_has_sold_is_never_offered_again(dealer, broker):
    broker.live("GB-0001")["quantity"] = 50
    dealer.shop.set_meta(14, _supplier_cost="80")
    await dealer.push()
    await dealer.check()
    await dealer.push(force=True)
    assert (broker.live("GB-0001")["quantity"], broker.live("GB-0001")["fixedPrice"]) == (50, Decimal("100.99"))
    assert "the channel has 50 left and the shop 59" in (await dealer.troubles())["GB-0001"]
    # An order in the shop, which is cancelled; a delivery; the channel's sales are booked; another delivery.
    for stock, expected in ((55, 50), (60, 50), (70, 60), (51, 50), (61, 60)):
        dealer.set_stock(14, stock)
        await dealer.push()
        assert broker.live("GB-0001")["quantity"] == expected


async def test_a_listing_that_the_channel_relisted_after_a_sale_is_followed(dealer, broker):
    broker.relist(broker.live("GB-0001"), 58)
    broker.relist(broker.live("GB-0002"), 20)
    dealer.shop.set_meta(14, _supplier_cost="80")
    await dealer.push()
    await dealer.check()
    assert [broker.live(sku)["quantity"] for sku in ("GB-0001", "GB-0002")] == [58, 20]
    assert broker.live("GB-0001")["fixedPrice"] == Decimal("100.99")
    dealer.set_stock(15, 0)
    await dealer.push()
    assert not broker.live("GB-0002")


async def test_relisting_costs_a_fee_so_it_is_reported_unless_switched_on(dealer, broker):
    dealer.set_stock(14, 1)
    await dealer.push()
    dealer.set_stock(14, 5)
    await dealer.push()
    assert broker.edits == [("GB-0001", "ended")]
    assert "may cost a fee" in (await dealer.troubles())["GB-0001"]
    dealer.settings["relist"], broker.rejects = True, lambda item, edit: "Not today"
    await dealer.push()
    assert broker.live("GB-0001")["quantity"] == 4
    assert (await dealer.troubles())["GB-0001"] == "rejected: Not today"
    dealer.set_stock(14, 0)
    await dealer.push()
    assert not broker.live("GB-0001")


async def test_a_listing_that_sold_out_there_returns_only_with_new_stock(dealer, broker):
    dealer.settings["relist"], broker.live("GB-0001")["isActive"] = True, False
    dealer.shop.set_meta(14, _supplier_cost="80")
    await dealer.push()
    await dealer.check()
    assert not broker.edits
    assert "may have sold" in (await dealer.troubles())["GB-0001"]
    dealer.set_stock(14, 63)
    await dealer.push()
    assert (broker.live("GB-0001")["quantity"], broker.live("GB-0001")["fixedPrice"]) == (3, Decimal("100.99"))


async def test_a_relisting_whose_answer_was_lost_is_not_made_twice(dealer, broker, quick_retries):
    dealer.settings["relist"] = True
    dealer.shop.set_post(14, post_status="draft")
    await dealer.push()
    dealer.shop.set_post(14, post_status="publish")
    broker.interfere = lambda request: request.path.endswith("Relist") and broker.answer(request) and (504, {}, b"")
    await dealer.push()
    await dealer.check()
    assert [edit for _, edit in broker.edits if isinstance(edit, str)] == ["ended", "relisted"]
    assert (broker.live("GB-0001")["quantity"], broker.live("GB-0001")["canOffer"]) == (59, True)
    assert "GB-0001" not in await dealer.troubles()


async def test_a_rise_whose_answer_was_lost_is_not_added_twice(dealer, broker, quick_retries):
    broker.live("GB-0001")["quantity"] = 49
    dealer.set_stock(14, 70)
    broker.interfere = lambda request: request.method == "PUT" and broker.answer(request) and (504, {}, b"")
    await dealer.push("failed")
    broker.interfere = lambda request: None
    await dealer.push()
    assert broker.live("GB-0001")["quantity"] == 59


async def test_a_relisting_whose_answer_was_lost_is_ended_with_the_stock(dealer, broker, quick_retries):
    dealer.settings["relist"] = True
    broker.interfere = lambda request: request.path.endswith("Relist") and broker.answer(request) and (504, {}, b"")
    for stock in (0, 5, 0):
        dealer.set_stock(14, stock)
        await dealer.push()
    assert [edit for _, edit in broker.edits] == ["ended", "relisted", "ended"]


async def test_staff_may_note_the_new_id_of_a_relisted_item(dealer, broker):
    dealer.shop.set_meta(14, _gunbroker_item_id=broker.relist(broker.live("GB-0001"), 58)["itemID"])
    await dealer.check()
    assert broker.live("GB-0001")["quantity"] == 58


@pytest.mark.parametrize(("status", "state"), [(403, "done"), (500, "failed")])
async def test_an_item_that_cannot_be_read_blocks_no_other(dealer, broker, quick_retries, status, state):
    dealer.settings["guard"] = {"percent": 100}  # their prices are far from the shop's
    for number in range(3, 20):
        broker.add(f"GB-{number:04}")
    broken = f"/{broker.live('GB-0001')['itemID']}"
    broker.interfere = lambda request: request.path.endswith(broken) and json_reply({"userMessage": "Review"}, status)
    dealer.set_stock(14, 0)
    assert (await dealer.check()).state == state
    assert len(broker.edits) == 17
    assert not (await dealer.status()).healthy


async def test_the_sandboxs_item_ids_are_not_used_in_production(dealer):
    with GunBroker() as production:
        production.add("ANOTHER", 21, "500")
        production.add("GB-0001", 59)
        dealer.settings["url"] = production.settings["url"]
        await dealer.push()
    assert [sku for sku, _ in production.edits] == ["GB-0001"]


async def test_gunbroker_gets_dollars_whatever_the_shops_currency(shop, make_hub, broker):
    dealer = Seller(make_hub(shop), broker, sku=EXAMPLE["gunbroker"]["sku"])
    del dealer.settings["currency"]
    dealer.hub.settings["rates"] = {"provider": "fixed", "fixed": {"USD": 1, "PLN": 4}}
    shop.set_price(14, "100")
    await dealer.push()
    assert broker.live("GB-0001")["fixedPrice"] == 25


async def test_thresholds_set_by_hand_stand_until_there_is_a_floor(shop, make_hub, broker):
    broker.live("GB-0001").update(canOffer=True, autoAcceptPrice=50, autoRejectPrice=40)
    dealer = Seller(make_hub(shop), broker, **example("gunbroker", broker) | {"price": {}})
    await dealer.push()
    await dealer.push(force=True)
    assert broker.live("GB-0001")["canOffer"]
    dealer.settings["price"] = {"floor": {"over_cost_percent": 8}}
    await dealer.push()
    assert not broker.live("GB-0001")["canOffer"]


async def test_a_second_listing_is_reported_and_ends_with_the_first(shop, make_hub, broker):
    twin, unpriced = broker.add("GB-0001", 5), broker.add("GB-0003", 34, canOffer=True)
    shop.set_meta(16, _supplier_cost="")
    dealer = Seller(make_hub(shop), broker, **example("gunbroker", broker))
    await dealer.push()
    assert "second listing" in (await dealer.troubles())["GB-0001"]
    assert unpriced["canOffer"]
    dealer.set_stock(14, 0)
    await dealer.push()
    assert not twin["isActive"]
    assert not broker.live("GB-0001")


async def test_random_edits_sales_and_lost_answers_never_oversell(dealer, broker, quick_retries):
    chance, stock, is_hidden = random.Random(3), 59, False
    dealer.settings |= {"relist": True, "stock_buffer": 0}
    for event in chance.choices(["stock", "hide", "sale", "sale and relisting", "check", "force", "lost answer"], k=30):
        item = broker.live("GB-0001")
        if event in ("stock", "lost answer"):
            stock = chance.randint(0, 4)
        elif event == "hide":
            dealer.shop.set_post(14, post_status="draft" if (is_hidden := not is_hidden) else "publish")
        elif event.startswith("sale") and item:
            stock, item["quantity"] = stock - 1, item["quantity"] - 1
            item["isActive"] = item["quantity"] > 0
            if event != "sale" and item["isActive"]:
                broker.relist(item, item["quantity"])
        dealer.set_stock(14, stock)
        if event == "lost answer":
            broker.interfere = lambda request: request.method != "GET" and broker.answer(request) and (504, {}, b"")
            await dealer.push(None)
            broker.interfere = lambda request: None
        await (dealer.check() if event == "check" else dealer.push(force=event == "force"))
        offered = (broker.live("GB-0001") or {"quantity": 0})["quantity"]
        due = 0 if is_hidden else stock
        assert offered == due or (offered < due and "GB-0001" in await dealer.troubles()), event


@pytest.fixture
def wolt():
    with Wolt(["SKU-0001", "SKU-0002", "SKU-0003", "SOLD-OUT", "UNMANAGED"]) as wolt:
        yield wolt


@pytest.fixture
async def grocer(shop, make_hub, wolt):
    return Seller(make_hub(shop), wolt, **example("wolt", wolt))


async def test_wolt_gets_prices_and_counts_apart_and_each_refresh_token_once(grocer, wolt):
    await grocer.push()
    assert wolt.items["SKU-0001"] == {"enabled": True, "inventory": 60, "price": 26509, "vat_percentage": 23}
    assert wolt.items["UNMANAGED"] == {"enabled": True, "price": 6609, "vat_percentage": 23}
    assert wolt.items["SOLD-OUT"] == {"enabled": False, "inventory": 0, "vat_percentage": 23}
    wolt.patches.clear()
    wolt.access_token = None
    del wolt.items["SKU-0002"]
    for post_id in (14, 15):
        grocer.shop.set_price(post_id, "300")
    assert grocer.hub.command("push").returncode == 0
    assert wolt.patches == [("items", [{"sku": "SKU-0001", "price": 34499, "vat_percentage": 23}])]
    assert wolt.refreshes == 2
    assert "No item has the SKU" in (await grocer.troubles())["SKU-0002"]


async def test_a_force_does_not_offer_again_what_wolt_has_sold(grocer, wolt):
    await grocer.push()
    wolt.items["SKU-0001"] |= {"inventory": 50, "price": 1}
    grocer.set_stock(15, 7)
    await grocer.push(force=True)
    assert [wolt.items["SKU-0001"][key] for key in ("inventory", "price")] == [50, 26509]
    assert wolt.items["SKU-0002"]["inventory"] == 7


async def test_wolt_needs_the_rates_of_vat(grocer):
    del grocer.settings["vat_percent"]
    with pytest.raises(SettingsError, match="vat_percent: required"):
        await grocer.push()


async def test_an_item_whose_vat_is_not_known_keeps_wolts_rate_and_still_stops_selling(grocer, wolt):
    grocer.shop.set_meta(14, _tax_class="luxury")
    await grocer.push(force=True)
    assert wolt.items["SKU-0001"] == {"enabled": True, "inventory": 60}
    assert wolt.items["SKU-0002"]["vat_percentage"] == 23
    grocer.shop.set_post(14, post_status="draft")
    await grocer.push()
    assert wolt.items["SKU-0001"] == {"enabled": True, "inventory": 0}
    assert "add its tax class to vat_percent" in (await grocer.troubles())["SKU-0001"]
    grocer.settings["vat_percent"] = {"standard": 23, "luxury": 30}
    await grocer.push()
    assert wolt.items["SKU-0001"] == {"enabled": False, "inventory": 0, "vat_percentage": 30}


@pytest.mark.parametrize(("includes_tax", "price"), [("no", 12300), ("yes", 10000)])
async def test_wolts_prices_include_vat(grocer, wolt, includes_tax, price):
    del grocer.settings["price"]
    grocer.shop.set_option("woocommerce_calc_taxes", "yes")
    grocer.shop.set_option("woocommerce_prices_include_tax", includes_tax)
    grocer.shop.set_price(14, "100")
    await grocer.push()
    assert wolt.items["SKU-0001"]["price"] == price


@pytest.mark.parametrize("rules", [{"base": "cost", "markup": {"percent": 20}}, {"floor": {"over_cost_percent": 20}}])
async def test_a_price_that_covers_the_cost_but_not_its_vat_is_not_sent(grocer, wolt, rules):
    grocer.settings["price"] = rules
    for post_id, tax_class in ((14, ""), (15, "reduced-rate")):
        grocer.shop.set_price(post_id, "50")
        grocer.shop.set_meta(post_id, _supplier_cost=100, _tax_class=tax_class)
    await grocer.push()
    assert [wolt.items[sku].get("price") for sku in ("SKU-0001", "SKU-0002")] == [None, 12000]
    assert "less its 23% VAT, its price is below its cost" in (await grocer.troubles())["SKU-0001"]


async def test_wolts_own_rate_limit_makes_changes_wait(grocer, wolt):
    del grocer.settings["calls_per_second"]
    await grocer.push()
    assert [lane for lane, _ in wolt.patches] == ["items/inventory", "items"]
    grocer.set_stock(14, 0)
    run = await grocer.push()
    assert len(wolt.patches) == 2
    assert "1 wait for the channel's rate limit" in run.progress.notes[-1]
    assert (await grocer.status()).destinations["market"].waiting == 1
