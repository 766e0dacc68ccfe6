"""Repricing the recorded shop. Product 14 costs 72 euros, and 17 costs 34."""

import json
import math
from decimal import Decimal

import pytest

from shopsync.app.cli import writing
from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.ops.actions import Actions
from shopsync.app.ops.history import differences
from shopsync.core.errors import SettingsError
from shopsync.runs.execution import execute_next
from shopsync.runs.run import Trigger
from shopsync.writer.writer import Writer
from tests.support.batch_shop import BatchShop
from tests.support.client import eventually
from tests.support.grocery import Grocer, item
from tests.support.repricing import EXAMPLE, Bank, Buyer, skips


@pytest.fixture
async def buyer(writable_shop, make_hub):
    return Buyer(make_hub(writable_shop))


@pytest.fixture
def bank(buyer):
    with Bank() as bank:
        buyer.hub.settings["rates"] = bank.settings()
        yield bank


def changed(run):
    return run.progress.counts["products"].changed


def assert_all_follow(shop, rate):
    rows = shop.sql(
        "SELECT cost.meta_value, price.meta_value FROM wp_postmeta cost JOIN wp_postmeta price USING (post_id)"
        " WHERE cost.meta_key = '_supplier_cost' AND price.meta_key = '_price' AND post_id < 84"
    )
    assert len(rows) == 70
    for cost, price in rows:
        assert price == f"{math.ceil(int(cost) * Decimal(rate) * Decimal('1.2') - Decimal('0.99'))}.99"


def test_the_example_by_its_commands(writable_shop, make_hub):
    hub, shop = make_hub(writable_shop), writable_shop
    hub.config = lambda: EXAMPLE
    variables = {"SHOPSYNC_SHOP__DATABASE_URL": shop.url, "SHOPSYNC_DATA_DIR": str(hub.folder)}
    before = shop.checksums()
    stages = hub.command("price", "SKU-0001", **variables).stdout.split()
    assert " ".join(stages[:12]) == "14, repricing, in PLN base 72 currency 306.00 markup 367.20 rounding 367.99"
    assert '_regular_price: "230.49" -> "367.99"' in hub.command("reprice", "--dry-run", **variables).stdout
    assert shop.checksums() == before

    held = hub.command("reprice", **variables)
    assert held.returncode == 3, "many of the recorded prices would double"
    run_id = held.stdout.removeprefix("reprice run ").partition(":")[0]
    assert f"`shopsync approve {run_id}` carries out what is held, and `shopsync cancel {run_id}`" in held.stdout
    assert hub.command("approve", run_id, **variables).returncode == 0
    assert_all_follow(shop, "4.25")
    assert shop.value("SELECT min_price FROM wp_wc_product_meta_lookup WHERE product_id = 14") == 367.99
    record = hub.command("record", "products", 14, "--json", **variables).stdout
    assert json.loads(record)["data"]["price"] == "367.99"
    assert "_supplier_cost" not in record
    before = shop.checksums()
    assert not json.loads(hub.command("reprice", "--json", **variables).stdout)["progress"]["counts"]["products"][
        "changed"
    ]
    assert shop.checksums() == before
    assert hub.command("price", "NO-SUCH", **variables).stderr == "shopsync: no product has the SKU 'NO-SUCH'\n"


@pytest.fixture
def with_rules(buyer):
    """A markup, an exclusion and advertised minimums, and source prices for a variation, a sale and some bad ones."""
    shop = buyer.shop
    buyer.pricing["advertised_by_brand"] = {"Northpeak": 500}
    buyer.rules |= {
        "markups": [{"categories": ["Żywność"], "brands": ["laka"], "percent": 100}],
        "exclude": {"ids": [19]},
    }
    shop.set_meta(113, _supplier_cost="100", _source_sale_price="90")
    shop.set_meta(112, _minimum_advertised_price="470")
    shop.sql("DELETE FROM wp_term_relationships WHERE object_id IN (84, 112) AND term_taxonomy_id IN (26, 27)")
    for post_id, cost in {20: "", 21: "0", 22: "1,234"}.items():
        shop.set_meta(post_id, _supplier_cost=cost)


@pytest.mark.usefixtures("with_rules")
async def test_products_variations_and_sales_are_priced_by_the_rules(buyer):
    shop = buyer.shop
    await buyer.reprice()
    assert [buyer.price(post_id) for post_id in (14, 15, 17)] == ["500.00", "612.99", "173.99"]
    assert [shop.meta(113, key) for key in ("_regular_price", "_sale_price", "_price")] == [
        "510.99",
        "470.00",
        "470.00",
    ]
    assert buyer.price(112) == "51 56 61 66 71 470.00"
    assert (shop.meta(84, "_regular_price"), buyer.price(84)) == ("214.99", "15.5")


@pytest.mark.usefixtures("with_rules")
async def test_what_is_excluded_or_has_no_usable_source_price_keeps_its_price(buyer):
    untouched = {post_id: buyer.price(post_id) for post_id in (19, 20, 21, 22, 105, 114, 120)}
    run = await buyer.reprice()
    assert {post_id: buyer.price(post_id) for post_id in untouched} == untouched
    assert skips(run)[21] == "its source price is zero"
    assert "not a plain number" in skips(run)[22]
    assert "its variations have no source price" in skips(run)[119]


@pytest.mark.usefixtures("with_rules")
async def test_a_sale_ends_with_its_source_price_and_an_earlier_run_can_still_be_undone(buyer):
    run = await buyer.reprice()
    buyer.shop.set_meta(113, _source_sale_price="")
    assert changed(await buyer.reprice()) == 1
    assert buyer.price(113) == "510.99"
    await writing.undo(buyer.hub.service, run.id, dry_run=False, only=())
    assert buyer.price(14) == "230.49"


async def test_an_undone_price_stays_until_its_source_or_the_rules_change_or_a_resync(buyer):
    async def undo(run):
        await writing.undo(buyer.hub.service, run.id, dry_run=False, only=())

    async def is_reported():
        return any(one.level == "alert" and "an undo" in one.message for one in (await buyer.status()).concerns)

    buyer.shop.keep_only(14, 17)
    await undo(await buyer.reprice())
    assert await is_reported()
    buyer.shop.set_meta(17, _supplier_cost=10)
    await buyer.reprice()
    assert (buyer.price(14), buyer.price(17), await is_reported()) == ("230.49", "51.99", True)

    resync = await Actions(buyer.hub.service, Trigger.COMMAND).resync("reprice")
    await execute_next(buyer.hub.service.runs, buyer.hub.service.jobs["reprice"])
    assert (buyer.price(14), await is_reported()) == ("367.99", False)
    await undo(resync)
    await buyer.reprice()
    assert buyer.price(14) == "230.49"
    buyer.rules["markup"] = {}
    await buyer.reprice()
    assert (buyer.price(14), await is_reported()) == ("306.99", False)


async def test_rounding_up_to_100_yen_does_not_creep(buyer):
    buyer.shop.set_option("woocommerce_currency", "JPY")
    buyer.hub.settings["rates"]["fixed"] = {"EUR": 1, "JPY": 109.98779}
    buyer.rules |= {"markup": {}, "rounding": {"step": 100, "direction": "up"}}
    buyer.shop.set_meta(14, _supplier_cost="60.26")
    buyer.shop.set_meta(15, _supplier_cost="81.70")
    await buyer.reprice()
    assert (buyer.price(14), buyer.price(15)) == ("6700", "9000")
    before = buyer.shop.checksums()
    await buyer.reprice()
    assert buyer.shop.checksums() == before


@pytest.mark.parametrize("provider", ["ecb", "frankfurter"])
async def test_a_bad_table_leaves_the_last_good_one_in_force(buyer, bank, provider, quick_retries):
    buyer.hub.settings["rates"] = bank.settings(provider)
    bank.interfere = lambda request: (200, {}, b"<html>Maintenance</html>")
    assert "no exchange rate for EUR" in (await buyer.reprice("failed")).message
    bank.interfere = lambda request: None
    await buyer.reprice()
    for rates, days_old, reason in [
        ({"PLN": 0}, 0, "no usable rate for 'PLN'"),
        ({"USD": 1.2}, 0, "lacks PLN"),
        ({"PLN": 4.3}, 30, "30 days ago"),
        ({"PLN": 4.3}, 2, "before the one in force"),
    ]:
        bank.rates, bank.days_old = rates, days_old
        assert not changed(await buyer.reprice())
        assert reason in " ".join((await buyer.status()).problems)
    assert_all_follow(buyer.shop, "4.25")
    bank.rates, bank.days_old = {"PLN": 4.3}, 0
    await buyer.reprice()
    assert_all_follow(buyer.shop, "4.3")
    assert (await buyer.status()).healthy


async def test_a_table_that_grows_old_is_a_problem(buyer, bank):
    bank.days_old = 4
    await buyer.reprice()
    buyer.hub.settings["rates"]["max_age_days"] = 3
    (problem,) = (await buyer.status()).problems
    assert "4 days ago" in problem


async def test_a_jump_of_the_rate_is_held(buyer, bank):
    await buyer.reprice()
    bank.rates["PLN"] = 42.5
    assert not changed(await buyer.reprice())
    held = buyer.renewal
    assert held.state == "held"
    assert "from 4.25 to 42.5 PLN" in (await buyer.status()).problems[0]
    await buyer.approve(held)
    assert_all_follow(buyer.shop, "42.5")
    assert (await buyer.status()).healthy


async def test_many_source_prices_that_collapse_are_held(buyer, monkeypatch):
    # Each page has few enough to pass, so only a gate that sees the whole pass holds them.
    for module in ("pricing.inputs", "features.repricing.repricer"):
        monkeypatch.setattr(f"shopsync.{module}._PAGE_SIZE", 4)
    await buyer.reprice()
    buyer.use_the_default_guard()
    buyer.shop.sql("UPDATE wp_postmeta SET meta_value = '0.5' WHERE meta_key = '_supplier_cost' AND post_id > 40")
    buyer.shop.set_meta(14, _supplier_cost="70")
    before = buyer.price(50)
    held = await buyer.reprice("held")
    assert (buyer.price(14), buyer.price(50)) == ("357.99", before)
    assert (50, "2.99") in {(one.id, one.after) for one in await differences(buyer.hub.service, held.id)}
    await buyer.approve(held)
    assert buyer.price(50) == "2.99"


@pytest.mark.parametrize(("slip", "price"), [({"source_currency": "PLN"}, "86.99"), ({"PLN": 42.5}, "3672.99")])
async def test_a_slip_in_the_settings_is_held(buyer, slip, price):
    await buyer.reprice()
    buyer.use_the_default_guard()
    (buyer.hub.settings["rates"]["fixed"] if "PLN" in slip else buyer.pricing).update(slip)
    await buyer.reprice("held")
    held = await buyer.reprice("held")
    assert buyer.price(14) == "367.99"
    await buyer.approve(held)
    assert buyer.price(14) == price


@pytest.mark.parametrize("started_by", ["schedule", "command"])
async def test_a_first_pass_with_the_rate_upside_down_is_held(buyer, started_by):
    buyer.use_the_default_guard()
    buyer.hub.settings["rates"]["fixed"] = {"EUR": 4.25, "PLN": 1}
    held = await run_in_foreground(await buyer.hub.current(), "reprice", started_by=started_by)
    assert (held.state, buyer.price(14)) == ("held", "230.49")
    await buyer.approve(held)
    assert buyer.price(14) == "20.99"


async def test_a_rate_that_creeps_is_judged_by_that_of_a_day_ago(buyer, bank):
    await buyer.reprice()
    for rate, state in ((4.6, "done"), (5.0, "held"), (4.5, "done")):
        bank.rates["PLN"] = rate
        await buyer.reprice()
        assert buyer.renewal.state == state
    assert (await buyer.status()).healthy


async def test_the_holds_of_the_rates_and_of_a_collection_of_that_name_are_independent(buyer, bank):
    buyer.hub.settings["collections"] = {"rates": {"post_type": "practitioner"}}
    await buyer.reprice()
    bank.rates["PLN"] = 42.5
    await buyer.reprice()
    await buyer.hub.run()
    assert (await buyer.hub.service.runs.get(buyer.renewal.id)).state == "held"


async def test_the_staffs_sale_prices_stay_or_are_reported(buyer):
    buyer.shop.set_meta(14, _sale_price="99", _price="99", _source_sale_price="500", _minimum_advertised_price="100")
    buyer.shop.set_meta(17, _sale_price="180", _price="180")
    ended, low = (await buyer.reprice()).progress.notes
    assert (buyer.price(14), buyer.price(17)) == ("99", "173.99")
    assert ended.endswith("no lower than the new regular price: 17")
    assert low.endswith("below the advertised minimum: 14")
    buyer.shop.set_meta(17, _sale_price="190")
    assert (await buyer.reprice()).progress.notes == [low]


async def test_past_sale_dates_are_reported_and_stop_no_new_source_sale(buyer):
    buyer.shop.set_meta(14, _source_sale_price="60", _sale_price_dates_to="1700000000")
    buyer.shop.set_meta(17, _sale_price_dates_to="1700000000")
    assert (await buyer.reprice()).progress.notes[0].endswith("the sale's dates are past: 14")
    buyer.shop.set_meta(17, _source_sale_price="30")
    await buyer.reprice()
    assert (buyer.price(14), buyer.price(17)) == ("367.99", "153.99")


async def test_a_worker_follows_saves_tables_and_the_shops_currency_and_starts_no_loop(buyer, bank, monkeypatch):
    monkeypatch.setattr("shopsync.features.repricing.repricer.OPTIONS_SECONDS", 0)
    hub, shop = buyer.hub, buyer.shop
    client = await hub.start()
    await eventually(lambda: buyer.price(14) == "367.99")

    def is_quiet():
        waiting = "SELECT 1 FROM runs WHERE state IN ('queued', 'running')"
        queues = "('hints', 'bulk-hints', 'saved-products')"
        return not hub.store_sql(f"{waiting} UNION SELECT 1 FROM due_work WHERE queue IN {queues}")

    await eventually(is_quiet)
    shop.set_meta(14, _supplier_cost="80")
    shop.set_meta(17, _supplier_cost="35")
    await client.deliver({"id": 14})
    await eventually(lambda: buyer.price(14) == "408.99")
    await eventually(is_quiet)
    assert buyer.price(17) == "173.99"

    bank.rates["PLN"] = 4.5
    await client.start_job("rates")
    await eventually(lambda: buyer.price(17) == "189.99")
    shop.set_option("woocommerce_currency", "USD")
    await eventually(lambda: buyer.price(17) == "52.99")


async def test_a_table_that_comes_during_a_pass_gets_a_pass_of_its_own(buyer, bank, monkeypatch):
    monkeypatch.setattr("shopsync.features.repricing.repricer._PAGE_SIZE", 30)
    carry_out = Writer.carry_out

    async def with_a_new_table(*arguments, **options):
        bank.rates["PLN"] = 4.4
        await buyer.hub.run("rates")
        return await carry_out(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "carry_out", with_a_new_table)
        await buyer.reprice()
    assert_all_follow(buyer.shop, "4.25")
    await buyer.hub.start()
    await eventually(lambda: buyer.price(14) == "380.99" and buyer.price(110) == "216.99")
    assert_all_follow(buyer.shop, "4.4")


async def test_a_source_price_that_changes_under_a_pass_is_not_priced_from_the_old_one(buyer, monkeypatch):
    carry_out = Writer.carry_out

    async def after_an_edit(*arguments, **options):
        buyer.shop.set_meta(14, _supplier_cost="80")
        return await carry_out(*arguments, **options)

    monkeypatch.setattr(Writer, "carry_out", after_an_edit)
    await buyer.reprice()
    assert buyer.price(14) == "230.49"
    await buyer.reprice()
    assert buyer.price(14) == "408.99"


async def test_a_price_that_an_import_owns_is_left_to_it(buyer):
    grocer = Grocer(buyer.hub)
    buyer.shop.set_meta(14, _global_unique_id=item(1)["EAN"])
    await grocer.pos([item(1)])
    assert skips(await buyer.reprice())[14] == "its price belongs to the import pos"
    assert (buyer.price(14), buyer.price(17)) == ("12.00", "173.99")


def waiting_for_repricing(hub):
    return [int(id_) for (id_,) in hub.store_sql("SELECT item FROM due_work WHERE queue = 'saved-products'")]


async def test_its_own_writes_reach_the_feed_and_are_not_taken_for_webhooks(buyer):
    await buyer.reprice()
    service = buyer.hub.service
    assert json.loads(await service.feed.item("products", 14))["data"]["price"] == "367.99"
    assert waiting_for_repricing(buyer.hub) == []

    for is_own in (True, False):
        await service.hints.add("products", [17], is_own=is_own)
    await service.hints.process_batch(service.on_hints)
    assert waiting_for_repricing(buyer.hub) == [17]


async def test_a_cost_that_an_import_writes_or_its_undo_restores_is_repriced_at_once(buyer):
    async def price_after_waiting_work():
        service = buyer.hub.service
        assert waiting_for_repricing(buyer.hub) == [14]
        await service.runs.queue_if_due(service.jobs["reprice"])
        assert await execute_next(service.runs, service.jobs["reprice"])
        assert waiting_for_repricing(buyer.hub) == []
        return buyer.price(14)

    grocer = Grocer(buyer.hub)
    costs = {"match": {"sku": "sku"}, "creates": False, "fields": {"meta:_supplier_cost": "cost"}}
    buyer.hub.settings["imports"] = {"costs": costs}
    await buyer.reprice()
    run = await grocer.run("costs", f"sku,cost\n{buyer.shop.meta(14, '_sku')},80\n")
    assert await price_after_waiting_work() == "408.99"
    await grocer.undo(run)
    assert await price_after_waiting_work() == "367.99"


async def test_a_shop_with_no_database_is_repriced_through_rest(make_hub):
    with BatchShop() as shop:
        for product in shop.products.values():
            product["meta_data"] = [{"key": "_supplier_cost", "value": "72"}] if product["id"] == 14 else []
        buyer = Buyer(make_hub(shop))
        assert changed(await buyer.reprice()) == 1
        assert not changed(await buyer.reprice())
        assert [[(one["id"], one["regular_price"]) for one in batch] for batch in shop.batches] == [[(14, "367.99")]]


async def test_settings_that_would_leak_a_cost_or_lack_a_rate_are_refused(buyer):
    buyer.hub.settings["collections"] = {"products": {"fields": ["_supplier_cost"]}}
    with pytest.raises(SettingsError, match="costs are private"):
        await buyer.hub.open()
    buyer.hub.settings["collections"], buyer.pricing["source_currency"] = {}, "usd"
    with pytest.raises(SettingsError, match=r"rates\.fixed lacks USD"):
        await buyer.hub.open()
