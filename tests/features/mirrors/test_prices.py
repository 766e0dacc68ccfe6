"""A mirror's price rules: its own currency and tax basis, kept up to date, and never wrong for lack of an input."""

import json
import time
from decimal import Decimal

import pytest

from shopsync.app.cli import pricing, writing
from shopsync.app.ops.status import report
from shopsync.core.errors import SettingsError
from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.money_fields import MoneyFields
from shopsync.pricing.pipeline import NoPriceError, Pipeline, QuoteInputs
from shopsync.runs.run import Trigger
from shopsync.settings import load_settings
from shopsync.settings.pricing import ChannelRules
from shopsync.wordpress.tax_rates import StoreAddress, TaxRate, factors_at
from tests.support.client import eventually
from tests.support.doctor import examine
from tests.support.exports import export, served_file
from tests.support.outlet import priced, variation_of
from tests.support.repricing import Bank
from tests.support.shop import set_options
from tests.support.taxes import set_taxes

# Two simple products, and a variable one with two of its variations.
FLASK, MUG, SHIRT, SMALL, LARGE = 15, 16, 112, 113, 114
FIXED = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4}}


@pytest.fixture
def shop(shop):
    shop.keep_only(FLASK, MUG, SHIRT)
    shop.sql(
        f"DELETE FROM wp_posts WHERE post_parent = {SHIRT} AND ID NOT IN ({SMALL}, {LARGE});"
        " DELETE FROM wp_postmeta WHERE meta_key LIKE '%sale_price%'"
        " OR meta_key IN ('_cost', '_minimum_advertised_price')"
    )
    for id_, price in ((FLASK, 100), (MUG, 200), (SMALL, 40), (LARGE, 80)):
        shop.set_price(id_, price)
    return shop


class Outlet:
    """A mirror in euros, of a shop in złoty."""

    def __init__(self, hub, site):
        self.hub, self.site = hub, site
        self.settings = {"database_url": site.url, "collections": ["products"], "price": {}}
        hub.settings |= {"mirrors": {"blog": self.settings}, "rates": FIXED}
        set_options(site, currency="EUR")

    async def push(self, state="done", *, dry_run=False):
        """As `shopsync incremental` and `shopsync push` do."""
        await self.hub.current()
        await self.hub.run()
        runs = await writing.push(self.hub.service, None, force=False, dry_run=dry_run, only=())
        (run,) = (one for one in runs if "push" in one.job)
        assert run.state == state, run.message
        return run

    def prices(self, key="_price"):
        posts = self.site.copies()
        ids = posts.get(FLASK), posts.get(MUG), variation_of(self.site, SMALL), variation_of(self.site, LARGE)
        return [self.site.meta(id_ or 0, key) for id_ in ids]

    async def problems(self):
        return " ".join((await report(self.hub.service)).problems)


@pytest.fixture
def outlet(embedded, site):
    return Outlet(embedded, site)


@pytest.fixture
def bank(outlet):
    with Bank() as bank:
        bank.rates["PLN"] = 4
        outlet.hub.settings["rates"] = bank.settings()
        yield bank


@pytest.fixture
def whole_writes(monkeypatch):
    ids, build = [], Copier._build_changes

    def noting(copier, work, write_mode):
        ids.extend(work.portion.change_numbers)
        build(copier, work, write_mode)

    monkeypatch.setattr(Copier, "_build_changes", noting)
    return ids


@pytest.mark.parametrize("priced_by", ["mirror", "export"])
async def test_a_markup_and_an_advertised_minimum_outlast_a_rename_of_their_terms(outlet, shop, priced_by):
    rules = {"markups": [{"categories": ["Tools"], "percent": 100}]}
    if priced_by == "mirror":
        outlet.settings["price"] = rules
    else:
        del outlet.hub.settings["mirrors"]
        outlet.hub.settings["exports"] = {"list": {"format": "jsonl", "currency": "EUR", "price": rules}}
    outlet.hub.settings["pricing"] = {"advertised_by_brand": {"Acme": 400}}
    shop.sql(
        "INSERT INTO wp_terms (term_id, name, slug) VALUES (901, 'Tools', 'tools'), (902, 'Acme', 'acme');"
        " INSERT INTO wp_term_taxonomy (term_taxonomy_id, term_id, taxonomy, description)"
        " VALUES (901, 901, 'product_cat', ''), (902, 902, 'product_brand', '');"
        f" INSERT INTO wp_term_relationships VALUES ({FLASK}, 901, 0), ({MUG}, 902, 0)"
    )
    await outlet.hub.current()
    await outlet.hub.run()
    shop.sql("UPDATE wp_terms SET name = CONCAT('New ', name), slug = CONCAT('new-', slug) WHERE term_id > 900")
    if priced_by == "mirror":
        await outlet.push()
        assert outlet.prices()[:2] == ["50.00", "100.00"]
    else:
        await export(outlet.hub, "list")
        text = await served_file(outlet.hub, "list")
        assert b"New Tools" in text
        prices = {one["id"]: one["regular_price"] for one in map(json.loads, text.splitlines())}
        assert (prices[FLASK], prices[MUG]) == (50, 100)


async def test_rules_price_products_variations_and_sales_and_a_price_change_stays_narrow(
    outlet, shop, site, whole_writes
):
    outlet.settings["price"] = {"markup": {"percent": 10}, "rounding": {"ending": 0.99, "direction": "up"}}
    ends = int(time.time()) + 86400
    shop.set_meta(FLASK, _sale_price=99, _price=99, _sale_price_dates_to=ends)
    shop.set_meta(SMALL, _sale_price=20, _price=20)
    await outlet.push()
    assert outlet.prices("_regular_price") == ["27.99", "55.99", "11.99", "22.99"]
    # 99 would round up to its regular price.
    assert outlet.prices() == ["26.99", "55.99", "5.99", "22.99"]
    assert outlet.prices("_sale_price_dates_to")[0] == str(ends)
    assert site.meta(site.copies()[SHIRT], "_price") == "5.99 22.99"

    whole_writes.clear()
    shop.set_price(MUG, 220)
    shop.set_meta(SMALL, _sale_price="", _price=40)
    await outlet.push()
    assert (outlet.prices(), whole_writes) == (["26.99", "60.99", "11.99", "22.99"], [])
    assert (await outlet.hub.run("reconcile:blog")).progress.counts["products"].changed == 0

    sku = shop.sql(f"SELECT meta_value FROM wp_postmeta WHERE post_id = {FLASK} AND meta_key = '_sku'")[0][0]
    regular, sale = await pricing.price(outlet.hub.service, sku)
    assert (regular.purpose, regular.currency, str(regular.stages["markup"])) == ("blog", "EUR", "27.50")
    assert max(len(str(value)) for value in regular.stages.values()) <= len("27.500000")
    assert (sale.stages["rounding"], sale.stages["price"]) == (Decimal("27.99"), Decimal("26.99"))

    outlet.settings["price"] = {"markup": {"percent": 20}}
    set_options(site, price_num_decimals="0")
    shown = (await outlet.push(dry_run=True)).progress.differences
    assert ("_regular_price", "60.99", "66") in {(one.field, one.before, one.after) for one in shown}
    await outlet.push()
    assert outlet.prices() == ["29", "66", "12", "24"]


@pytest.mark.parametrize(
    ("shops", "mirrors", "expected"),
    [
        ("net", "gross", ["29.75", "50.00", "11.90", "21.40"]),
        ("gross", "net", ["20.33", "50.00", "8.13", "18.52"]),
        ("net", "off", ["30.75", "50.00", "12.30", "21.60"]),
        ("off", "net", ["21.01", "50.00", "8.40", "18.69"]),
        ("gross", "gross", ["25.00", "50.00", "10.00", "20.00"]),
    ],
)
async def test_tax_is_taken_off_at_the_shops_rate_and_added_at_the_mirrors(
    outlet, shop, site, shops, mirrors, expected
):
    set_taxes(shop, shops)
    set_taxes(site, mirrors, "DE", 19, 7)
    shop.set_meta(MUG, _tax_status="none")
    shop.set_meta(LARGE, _tax_class="reduced-rate")
    await outlet.push()
    assert outlet.prices() == expected


async def test_a_floor_is_over_the_cost_in_its_own_currency(outlet, shop):
    outlet.settings["price"] = {"floor": {"over_cost_percent": 10}}
    outlet.hub.settings["pricing"] = {"source_currency": "EUR"}
    for id_, cost in ((FLASK, 40), (MUG, 60), (SHIRT, 60), (LARGE, 30)):
        shop.set_meta(id_, _cost=cost)
    shop.set_meta(SHIRT, **{"_shopsync_in_shop_currency:_cost": "1"})
    await outlet.push()
    assert outlet.prices() == ["44.00", "66.00", "16.50", "33.00"]
    shop.set_meta(MUG, **{"_shopsync_in_shop_currency:_cost": "1"})
    await outlet.push()
    assert outlet.prices() == ["44.00", "50.00", "16.50", "33.00"]


async def test_a_worker_follows_new_rates_tax_rates_and_costs_by_itself(outlet, shop, site, bank, monkeypatch):
    monkeypatch.setattr("shopsync.features.mirrors.background_look._SECONDS_BETWEEN_LOOKS", 0.05)
    monkeypatch.setattr("shopsync.features.mirrors.price_watch._PAUSE_FACTOR", 0)
    outlet.settings["price"] = {"floor": {"over_cost_percent": 0}}
    set_taxes(shop, "net")
    set_taxes(site, "gross", "DE", 20)
    for id_ in (FLASK, MUG, SHIRT):
        shop.set_meta(id_, _cost="31.4159")
    await outlet.hub.start()

    async def flask_costs(price):
        await eventually(lambda: outlet.prices()[0] == price)

    await flask_costs("30.00")
    bank.rates["PLN"] = 3.75
    await outlet.hub.service.runs.request(outlet.hub.service.job("rates"), Trigger.COMMAND)
    await flask_costs("32.00")
    set_taxes(site, "gross", "DE", 50)
    await flask_costs("40.00")
    shop.set_meta(FLASK, _cost=125)
    await outlet.hub.service.on_hints({("products", FLASK)}, [FLASK])
    await flask_costs("50.00")
    assert not site.sql("SELECT 1 FROM wp_postmeta WHERE meta_key = '_cost' OR meta_value LIKE '%31.4159%'")


async def test_a_stale_rate_makes_no_new_price_and_a_missing_one_none_at_all(outlet, shop, site, bank, whole_writes):
    del bank.rates["PLN"]
    assert "there is no exchange rate for PLN" in (await outlet.push("failed")).message
    assert (len(site.copies()), priced(site)) == (3, 0)
    bank.rates["PLN"], bank.days_old = 4, 3
    outlet.hub.store_sql("DELETE FROM places WHERE name = 'rates'")
    await outlet.push()
    assert outlet.prices() == ["25.00", "50.00", "10.00", "20.00"]

    outlet.hub.settings["rates"]["max_age_days"] = 2
    shop.set_price(MUG, 240)
    assert (
        "for 1 product, prices are refused: the table of exchange rates is from"
        in (await outlet.push("failed")).message
    )
    assert outlet.prices() == ["25.00", None, "10.00", "20.00"]
    assert (await examine(outlet.hub))["mirrors.blog: prices"].verdict == "failed"

    bank.days_old = 0
    await outlet.push()
    assert (outlet.prices(), "refused" in await outlet.problems()) == (["25.00", "60.00", "10.00", "20.00"], False)
    whole_writes.clear()
    bank.rates["PLN"] = 3.75
    await pricing.renew_rates(outlet.hub.service)
    assert (await outlet.push(dry_run=True)).progress.counts["products"].changed == 3
    await outlet.push()
    assert (outlet.prices()[1], whole_writes) == ("64.00", [])


async def test_what_lacks_a_cost_is_not_sold_and_a_shop_that_is_down_changes_no_price(outlet, shop):
    outlet.settings["price"] = {"base": "cost", "markup": {"margin": 50}}
    for id_ in (FLASK, SMALL):
        shop.set_meta(id_, _cost=20)
    shop.set_meta(SMALL, _minimum_advertised_price=60)
    assert "for 2 products, prices are refused: it has no cost" in (await outlet.push("failed")).message
    assert outlet.prices() == ["10.00", None, "15.00", None]

    for id_ in (FLASK, MUG, LARGE):
        shop.set_meta(id_, _cost=24)
    shop.set_meta(FLASK, _manage_stock="yes", _stock=77)
    await outlet.hub.run()
    shop.set_reachable(False)
    assert (await outlet.hub.push()).state == "failed"
    assert (outlet.prices()[0], outlet.prices("_stock")[0]) == ("10.00", "77")
    shop.set_reachable(True)
    await outlet.push()
    assert outlet.prices() == ["12.00", "12.00", "15.00", "12.00"]


async def test_an_upside_down_rate_is_held_even_on_an_empty_site(outlet, site):
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 4, "PLN": 1}}
    assert "looks upside down" in (await outlet.push(dry_run=True)).progress.notes[0]
    assert "100 PLN gross in the shop is 400.00 EUR" in (await examine(outlet.hub))["mirrors.blog: prices"].message
    held = await outlet.push("held")
    assert ("looks upside down" in held.message, priced(site)) == (True, 0)

    outlet.hub.settings["rates"] = FIXED
    await outlet.push()
    assert (outlet.prices(), await outlet.problems()) == (["25.00", "50.00", "10.00", "20.00"], "")
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 4, "PLN": 1}}
    held = await outlet.push("held")
    assert outlet.prices()[0] == "25.00"
    await writing.approve(outlet.hub.service, held.id)
    assert outlet.prices()[0] == "400.00"


async def test_a_typed_rate_between_currencies_of_like_worth_is_doubted_until_it_is_approved(outlet, shop, site):
    set_options(shop, currency="USD")
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1.1, "USD": 1}}
    held = await outlet.push("held")
    assert ("looks upside down" in held.message, priced(site)) == (True, 0)
    await writing.approve(outlet.hub.service, held.id)
    shop.set_price(MUG, 220)
    await outlet.push()
    assert outlet.prices()[:2] == ["110.00", "242.00"]


async def test_money_in_a_custom_field_is_left_out_until_the_mapping_has_it_converted_or_copied(outlet, shop, site):
    def fields():
        return [site.meta(site.copies()[FLASK], key) for key in ("_msrp", "litres", "pages")]

    outlet.hub.settings["collections"]["products"] = {"fields": ["_msrp", "litres", "pages"]}
    shop.set_meta(FLASK, _msrp=120, litres="0.75", pages=300)
    await outlet.push("failed")
    assert (fields(), outlet.prices()[0]) == ([None, None, "300"], "25.00")
    assert "is left out: it looks like money" in await outlet.problems()

    outlet.settings["mapping"] = {"products": {"money_fields": {"_msrp": True, "litres": False}}}
    await outlet.push()
    assert (fields(), await outlet.problems()) == (["30.00", "0.75", "300"], "")
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 5}}
    await outlet.push()
    assert fields()[0] == "24.00"


@pytest.mark.parametrize(
    ("name", "value", "path"),
    [
        ("cena_hurtowa", "80", "cena_hurtowa"),
        ("setup_fee", 5, "setup_fee"),
        ("extra", "12,50", "extra"),
        ("tiers", [{"from": "10", "price": "9"}], "tiers.price"),
        ("coffee", "3", None),
        ("price_note", "On request", None),
        ("_msrp", "0.00", None),
    ],
)
def test_a_number_looks_like_money_by_its_name_or_its_cents(name, value, path):
    assert MoneyFields({}).doubtful_path(name, value) == path


def test_the_nearest_path_says_whether_a_subfield_is_converted():
    money, tiers = MoneyFields({"tiers": True, "tiers.from": False}), {"1": {"from": "10", "price": "9", "note": "x"}}
    assert money.converted("tiers", tiers, "{} EUR".format) == {"1": {"from": "10", "price": "9 EUR", "note": "x"}}


async def test_products_that_wait_for_staffs_price_are_named(outlet, site):
    del outlet.settings["price"]
    outlet.settings["mapping"] = {"products": {"staff_fields": ["prices"]}}
    await outlet.push()
    site.set_price(site.copies()[MUG], 50)
    await outlet.push()
    (warning,) = (one for one in (await report(outlet.hub.service)).warnings if "staff give them a price" in one)
    assert (f"(ID {FLASK} " in warning, f"(ID {MUG} " in warning, warning.count("(ID")) == (True, False, 3)


async def test_prices_do_not_stay_in_a_former_currency_while_the_new_ones_are_held(outlet, shop, site):
    shop.load("shop.sql")
    shop.keep_only(*range(14, 26))
    shop.set_price(MUG, 200)
    set_options(site, currency="PLN")
    await outlet.push()
    set_options(site, currency="EUR")
    held = await outlet.push("held")
    assert priced(site) == 0
    await writing.approve(outlet.hub.service, held.id)
    assert outlet.prices()[1] == "50.00"


async def test_a_follower_converts_too_but_cannot_take_off_the_shops_tax(make_hub, embedded, shop, site):
    set_taxes(shop, "gross")
    set_taxes(site, "net")
    await embedded.start()
    follower = make_hub(shop).follow(embedded.address)
    outlet = Outlet(follower, site)
    assert "a follower can't read the shop's tax rates" in (await outlet.push("failed")).message
    assert priced(site) == 0
    set_taxes(site, "gross")
    await outlet.push()
    assert outlet.prices() == ["25.00", "50.00", "10.00", "20.00"]
    sku = shop.sql(f"SELECT meta_value FROM wp_postmeta WHERE post_id = {MUG} AND meta_key = '_sku'")[0][0]
    assert [one.stages["price"] for one in await pricing.price(follower.service, sku)] == [50]


async def test_a_group_follows_its_members_and_a_free_product_stays_free(outlet, shop, site):
    shop.sql(
        "INSERT INTO wp_posts (ID, post_type, post_status, post_title) VALUES (14, 'product', 'publish', 'Set');"
        " DELETE FROM wp_term_relationships WHERE object_id = 14; INSERT INTO wp_term_relationships (object_id,"
        " term_taxonomy_id) SELECT 14, term_taxonomy_id FROM wp_term_taxonomy JOIN wp_terms USING (term_id)"
        " WHERE slug = 'grouped'"
    )
    shop.set_meta(14, _children=[FLASK, MUG])
    shop.set_price(SMALL, 0)
    outlet.settings["price"] = {"markup": {"fixed": 1}}
    await outlet.push()
    assert outlet.prices() == ["26.00", "51.00", "0", "21.00"]
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 5}}
    await outlet.push()
    assert site.meta(site.copies()[14], "_price") == "21.00 41.00"


async def test_a_subscriptions_price_and_fee_are_never_in_the_shops_currency(outlet, shop, site):
    keys = ["_subscription_price", "_subscription_sign_up_fee"]
    outlet.hub.settings["collections"] = {"products": {"fields": keys}}
    shop.set_meta(MUG, _subscription_price=200, _subscription_sign_up_fee=30)

    async def amounts(state="done"):
        await outlet.push(state)
        return [site.meta(site.copies()[MUG], key) for key in keys]

    del outlet.settings["price"]
    assert await amounts("failed") == [None, None]
    outlet.settings["price"] = {"markup": {"percent": 10}}
    assert await amounts() == ["55.00", "7.50"]
    outlet.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 5}}
    assert await amounts() == ["44.00", "6.00"]


async def test_prices_that_are_left_to_staff_start_from_the_rules(outlet, shop):
    outlet.settings["mapping"] = {"products": {"staff_fields": ["prices"]}}
    shop.set_price(MUG, "")
    await outlet.push()
    shop.set_price(FLASK, 120)
    shop.set_price(MUG, 200)
    await outlet.push()
    assert outlet.prices() == ["25.00", "50.00", "10.00", "20.00"]


@pytest.mark.parametrize(
    ("rules", "regular", "base", "sale"),
    [
        ({"rounding": {"step": 10, "ending": 9}}, "129", "127", "119.00"),
        ({"rounding": {"ending": 0.99}, "floor": {"amount": 10.5}}, "10.99", "10.9", "10.50"),
        ({"max_price": 50}, "50", "70", "49.99"),
        ({"rounding": {"ending": 0.99}}, "0.99", "0.5", None),
        ({"floor": {"amount": 20}}, "20", "10", None),
    ],
)
def test_a_sale_price_stays_below_its_regular_price_or_there_is_none(rules, regular, base, sale):
    rules = ChannelRules.model_validate(rules)
    inputs = QuoteInputs(Decimal(base), rules.markup, below=Decimal(regular))
    if sale:
        assert str(Pipeline(rules, 2).quote(inputs).price) == sale
    else:
        with pytest.raises(NoPriceError):
            Pipeline(rules, 2).quote(inputs)


def test_the_most_specific_tax_rate_of_each_priority_counts():
    rows = [
        ("", "1", 1, False, "", "", [], []),
        ("", "5", 1, False, "CA", "", [], []),
        ("", "9", 2, False, "CA", "ON", [], []),
        ("", "10", 2, True, "CA", "QC", ["H2*"], ["Montreal"]),
        ("food", "3", 1, False, "CA", "", ["A0A0A0...G9Z9Z9"], []),
    ]
    address = StoreAddress("CA", "QC", "H2X1Y4", "MONTREAL")
    assert factors_at(address, [TaxRate(id_, *row) for id_, row in enumerate(rows)]) == {"": Decimal("1.155")}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("price.offers = { accept_percent = 90, reject_percent = 80 }", "takes no offers"),
        ('price = {}\n[collections.products]\nfields = ["_cost"]', "costs are private"),
    ],
)
def test_rules_that_make_no_sense_or_would_leak_a_cost_are_refused(tmp_path, more, message):
    (file := tmp_path / "shopsync.toml").write_text(
        f'shop.database_url = "mysql://a@127.0.0.1/shop"\n[mirrors.blog]\ndatabase_url = "mysql://a@127.0.0.1/b"\n{more}'
    )
    with pytest.raises(SettingsError, match=message):
        load_settings(file)
