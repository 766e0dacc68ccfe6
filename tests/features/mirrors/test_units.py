"""A number keeps its meaning: the feed says what it is in, and a mirror converts it or refuses it."""

import json

import pytest

from shopsync.core.errors import SettingsError
from shopsync.wordpress.units import Units, converted
from tests.support.client import eventually
from tests.support.doctor import examine
from tests.support.grocery import remarks
from tests.support.marketplaces import Receiver, Seller
from tests.support.outlet import priced, variation_of
from tests.support.shop import set_options

# Simple, at 230.49; variable, with the variation 113.
HERRING, SHIRT = 14, 112


async def refused(hub):
    await hub.run()
    run = await hub.push()
    assert run.state == "failed"
    return run.message


@pytest.mark.parametrize(
    ("amount", "unit", "wanted", "result"),
    [
        ("750", "g", "kg", "0.75"),
        ("1234567.8", "g", "kg", "1234.5678"),
        ("2", "kg", "g", "2000"),
        ("1", "lbs", "oz", "16"),
        ("1", "kg", "lbs", "2.20462"),
        ("0.0001", "mm", "m", "0.0000001"),
        ("1", "yd", "cm", "91.44"),
        ("0", "in", "mm", "0"),
        ("1.50", "in", "in", "1.50"),
    ],
)
def test_a_measure_is_converted(amount, unit, wanted, result):
    assert converted(amount, unit, wanted) == result


async def test_every_product_says_its_units_and_is_new_on_the_feed_when_they_change(make_hub, shop, rest_shop):
    options = {"currency": "EUR", "calc_taxes": "yes", "prices_include_tax": "yes", "weight_unit": "g"}
    hubs = [make_hub(shop), make_hub(rest_shop)]
    followers = [await (await hub.start()).follower() for hub in hubs]

    def units(follower):
        return {Units(*map(record.get, Units._fields)) for record in follower.records.values()}

    assert list(map(units, followers)) == [{("PLN", False, False, "lbs", "in")}] * 2
    set_options(shop, **options)
    rest_shop.options |= {f"woocommerce_{name}": value for name, value in options.items()}
    for hub, follower in zip(hubs, followers, strict=True):
        await hub.run()
        assert len(await follower.news()) == 98
        assert units(follower) == {("EUR", True, True, "g", "in")}

    rest_shop.shows_settings = False
    run = await hubs[1].run()
    await followers[1].poll()
    assert units(followers[1]) == {("", None, None, None, None)}
    assert "does not tell its currency" in run.progress.notes[0]


async def test_a_mirror_converts_measures_once_and_again_when_either_site_changes_its_unit(embedded, shop, site):
    def measures():
        posts = site.copies()[HERRING], site.copies()[SHIRT], variation_of(site, 113), variation_of(site, 114)
        return [(site.meta(post, "_weight"), site.meta(post, "_length")) for post in posts]

    shop.keep_only(HERRING, SHIRT)
    set_options(shop, weight_unit="g", dimension_unit="mm")
    set_options(site, weight_unit="kg", dimension_unit="in")
    for post_id, weight, length in ((HERRING, 750, 100), (SHIRT, 200, 254), (113, 1250, ""), (114, "", "")):
        shop.set_meta(post_id, _weight=weight, _length=length)
    await (await embedded.mirror_to(site)).sync()
    assert measures() == [("0.75", "3.93701"), ("0.2", "10"), ("1.25", None), (None, None)]
    assert (await embedded.run("reconcile:blog")).progress.counts["products"].changed == 0

    set_options(site, weight_unit="g")
    set_options(shop, dimension_unit="in")
    await embedded.push()
    assert measures()[0] == ("750", "3.93701")
    await embedded.sync()
    assert measures() == [("750", "100"), ("200", "254"), ("1250", None), (None, None)]

    set_options(site, weight_unit="stone")
    assert "g can't be converted to stone" in await refused(embedded)
    assert (measures()[0], site.meta(site.copies()[HERRING], "_price")) == ((None, "100"), "230.49")


async def test_a_measure_that_is_no_plain_number_does_not_hold_its_product_up(embedded, shop, site):
    shop.keep_only(HERRING)
    set_options(shop, weight_unit="kg")
    set_options(site, weight_unit="g")
    shop.set_meta(HERRING, _weight="1-2", _length="-")
    await (await embedded.mirror_to(site)).sync()
    post = site.copies()[HERRING]
    assert [site.meta(post, key) for key in ("_weight", "_length", "_price")] == ["1000", None, "230.49"]


async def test_prices_leave_a_mirror_while_it_has_another_currency_and_all_else_flows(
    embedded, shop, site, monkeypatch
):
    monkeypatch.setattr("shopsync.features.mirrors.background_look._SECONDS_BETWEEN_LOOKS", 0.1)
    await (await embedded.mirror_to(site)).sync()
    posts, all_priced = site.copies(), priced(site)
    # These wait at the gate, and the last is set aside. They must lose their prices too.
    for post_id in range(20, 40):
        shop.set_price(post_id, "0.01")
    site.add_post("product", "own", _sku="TAKEN")
    site.sql("INSERT INTO wp_wc_product_meta_lookup (product_id, sku) SELECT MAX(ID), 'TAKEN' FROM wp_posts")
    shop.set_meta(19, _sku="TAKEN")
    await embedded.run()
    assert (await embedded.push()).state == "held"

    set_options(site, currency="EUR")
    cause = "for 98 products, prices are refused: the shop's currency is PLN, and the mirror's is EUR"
    rehearsed = embedded.command("push", "--dry-run")
    assert (cause in rehearsed.stdout + rehearsed.stderr, priced(site)) == (True, all_priced)
    assert cause in await refused(embedded)
    assert priced(site) == 0

    client = await embedded.start()
    assert [problem for problem in (await client.status())["problems"] if problem.startswith(f"blog: {cause}")]
    shop.set_meta(HERRING, _stock=3, _manage_stock="yes")
    shop.set_post(15, post_status="draft")
    await embedded.run()
    await eventually(
        lambda: (site.meta(posts[HERRING], "_stock"), site.column(posts[15], "post_status")) == ("3", "draft")
    )
    assert priced(site) == 0

    set_options(site, currency="PLN")
    await eventually(lambda: site.meta(posts[HERRING], "_price") == "230.49")
    assert site.meta(posts[20], "_price") is None, "its collapsed price is still held"


async def test_a_mirror_keeps_its_right_prices_when_it_is_the_shop_that_changes_its_currency(embedded, shop, site):
    await (await embedded.mirror_to(site, include={"products": {"ids": [HERRING, SHIRT]}})).sync()
    herring, all_priced = site.copies()[HERRING], priced(site)

    set_options(shop, currency="EUR")
    shop.set_meta(HERRING, _price="200", _regular_price="200", _stock=3, _manage_stock="yes")
    assert "the mirror keeps its old ones" in await refused(embedded)
    assert (site.meta(herring, "_price"), site.meta(herring, "_stock"), priced(site)) == ("230.49", "3", all_priced)

    set_options(site, currency="EUR")
    await embedded.sync()
    assert site.meta(herring, "_price") == "200"


OFF = {"calc_taxes": "no", "prices_include_tax": "yes"}
NET = {"calc_taxes": "yes", "prices_include_tax": "no"}
GROSS = {"calc_taxes": "yes", "prices_include_tax": "yes"}


@pytest.fixture
async def sold(embedded, shop, site):
    """Pushes under the given tax settings, and gives the IDs that then have a price on the mirror, and the message.

    The mirror starts with the shop's gross prices. Product 15 bears no tax, and a variation has a class of its own.
    """

    async def sold(shops, mirrors, **settings):
        set_options(shop, **shops)
        set_options(site, **mirrors)
        if settings:
            await embedded.mirror_to(site, **settings)
        await embedded.run()
        run = await embedded.push()
        return sorted(id_ for id_, post in site.copies().items() if site.meta(post, "_price")), run.message or ""

    shop.keep_only(HERRING, 15, SHIRT)
    shop.set_meta(15, _tax_status="none")
    shop.set_meta(113, _tax_class="food")
    await embedded.mirror_to(site)
    assert await sold(GROSS, OFF) == ([HERRING, 15, SHIRT], "")
    return sold


@pytest.mark.parametrize(
    ("shops", "mirrors", "still_sold", "cause"),
    [
        # The gross prices that the mirror has are right for as long as it adds no tax to them.
        (NET, OFF, [HERRING, 15, SHIRT], "adds tax to its prices, and the mirror has taxes off"),
        (GROSS, NET, [15], "include tax, and the mirror adds tax"),
    ],
)
async def test_a_price_is_refused_unless_the_customer_pays_the_same_tax_on_it(sold, shops, mirrors, still_sold, cause):
    ids, message = await sold(shops, mirrors)
    assert (ids, cause in message) == (still_sold, True), message


async def test_withdrawn_prices_stay_away_under_other_mismatches_until_the_settings_say_what_they_are(sold, site):
    await sold(GROSS, NET)
    for shops, mirrors, cause in (
        (NET, GROSS, "adds tax to its prices, and the mirror has prices that include tax"),
        (OFF, NET, "set mirrors.blog.assume.prices_include_tax = false"),
    ):
        ids, message = await sold(shops, mirrors)
        assert (ids, cause in message) == ([15], True), message
    settings = {"assume": {"prices_include_tax": False}, "tax_classes": {"food": "reduced-rate"}}
    assert await sold(OFF, NET, **settings) == ([HERRING, 15, SHIRT], "")
    assert site.meta(variation_of(site, 113), "_tax_class") == "reduced-rate"


async def test_a_price_waits_until_the_mirror_has_its_tax_class(sold, site):
    await sold(GROSS, NET)
    ids, message = await sold(OFF, GROSS)
    assert ids == [HERRING, 15]
    assert "for 1 product, prices are refused: the mirror lacks the tax class food" in message
    site.sql("INSERT INTO wp_wc_tax_rate_classes (name, slug) VALUES ('Food', 'food')")
    assert await sold(OFF, GROSS) == ([HERRING, 15, SHIRT], "")


def forget_units(hub):
    """As the catalogue was before records had units."""
    paths = ", ".join(f"'$.data.{name}'" for name in Units._fields)
    hub.store_sql(f"UPDATE entries SET item = CAST(json_remove(CAST(item AS TEXT), {paths}) AS BLOB)")


async def test_an_earlier_releases_mirror_loses_its_prices_in_the_wrong_currency(embedded, site):
    await (await embedded.mirror_to(site)).sync()
    forget_units(embedded)
    embedded.store_sql("DELETE FROM places WHERE name LIKE 'mirror_settings:%'")
    for name, place in embedded.store_sql("SELECT name, CAST(place AS TEXT) FROM places WHERE name LIKE 'push:%'"):
        earlier = json.loads(place) | {"signature": json.loads(place)["signature"].split()[0]}
        embedded.store_sql(f"UPDATE places SET place = '{json.dumps(earlier)}' WHERE name = '{name}'")
    set_options(site, currency="EUR", weight_unit="oz")
    embedded.shop.set_meta(HERRING, _weight="9")
    site.set_meta(site.copies()[HERRING], _weight="9")

    assert "the shop's currency is PLN" in (await embedded.push()).message
    assert priced(site) == 0
    await refused(embedded)
    assert site.meta(site.copies()[HERRING], "_weight") == "144"


async def test_numbers_from_a_hub_that_does_not_say_its_units_wait_until_the_settings_do(
    embedded, make_hub, shop, site
):
    def herring():
        return [site.meta(site.copies()[HERRING], key) for key in ("_price", "_weight", "_stock")]

    shop.keep_only(HERRING, SHIRT)
    embedded.settings["collections"]["products"] = {"fields": ["litres"]}
    shop.set_meta(HERRING, litres="0.75", _weight="1", _stock="5", _manage_stock="yes")
    await embedded.start()
    follower = make_hub(shop).follow(embedded.address)
    await (await follower.mirror_to(site, collections=["products"])).sync()

    shop.set_meta(HERRING, _price="240", _regular_price="240", _weight="2", _stock="4")
    await embedded.run()
    forget_units(embedded)
    assert "state them in mirrors.blog.assume" in await refused(follower)
    assert (herring(), site.meta(site.copies()[HERRING], "litres")) == (["230.49", "1", "4"], "0.75")

    assume = {"currency": "PLN", "prices_include_tax": True, "weight_unit": "kg", "dimension_unit": "in"}
    await (await follower.mirror_to(site, collections=["products"], assume=assume)).sync()
    assert herring() == ["240", "4.40925", "4"]


async def test_an_older_syncs_post_keeps_its_own_price_while_prices_are_refused(embedded, site):
    set_options(site, currency="EUR")
    post = site.add_post("product", "herring", _sku="SKU-0001", _price="54", _regular_price="54")
    await embedded.mirror_to(site, mapping={"products": {"adopt_by": "sku"}}, include={"products": {"ids": [HERRING]}})
    await refused(embedded)
    assert (site.meta(post, "_price"), site.copies()) == ("54", {})


async def test_the_doctor_names_another_currency_before_any_push_and_a_missing_tax_class_after(embedded, shop, site):
    async def finding():
        result = (await examine(embedded))["mirrors.blog: numbers"]
        return f"{result.verdict}: {result.message}"

    embedded.settings["mirrors"] = {"blog": {"database_url": site.url, "include": {"products": {"ids": [HERRING]}}}}
    set_options(site, currency="EUR")
    assert (await finding()).startswith(
        "failed: prices are refused: the shop's currency is PLN, and the mirror's is EUR"
    )
    set_options(site, currency="PLN", calc_taxes="yes", prices_include_tax="yes")
    shop.set_meta(HERRING, _tax_class="food")
    await refused(await embedded.mirror_to(site, **embedded.settings["mirrors"]["blog"]))
    assert "failed: for 1 product, prices are refused: the mirror lacks the tax class food" in await finding()
    set_options(site, calc_taxes="no")
    assert (await finding()).startswith("ok")


async def test_an_import_takes_a_unit_from_the_cell_the_settings_or_the_heading_and_no_foreign_price(grocer):
    set_options(grocer.shop, weight_unit="kg", dimension_unit="cm")
    fields = {"weight": "Weight (g)", "length": "length_mm", "width": {"column": "W", "unit": "in"}, "height": "H"}
    fields |= {"regular_price": "Price (PLN)", "sale_price": "Sale [EUR]"}
    grocer.hub.settings["imports"] = {"erp": {"match": {"sku": "Code"}, "creates": False, "fields": fields}}
    rows = "SKU-0001,750,125,2,7,231,\nSKU-0002,1.5 lb,,,2m,,\nSKU-0003,3 cm,,,,,\nSKU-0004,,,,,,5\n"
    run = await grocer.run("erp", f"Code,Weight (g),length_mm,W,H,Price (PLN),Sale [EUR]\n{rows}")
    keys = ("_weight", "_length", "_width", "_height", "_regular_price")
    assert [grocer.shop.meta(14, key) for key in keys] == ["0.75", "12.5", "5.08", "7", "231"]
    assert [grocer.shop.meta(15, key) for key in ("_weight", "_height")] == ["0.680389", "200"]
    assert remarks(run) == {
        4: 'Weight (g): "cm" can\'t be converted to "kg"',
        5: "Sale [EUR]: its heading says EUR, which is not the shop's currency: convert it with a formula",
    }
    fields["weight"] = {"column": "W", "unit": "cm"}
    with pytest.raises(SettingsError, match="cm is not a unit of weight"):
        await grocer.service()


async def test_a_marketplace_keeps_its_prices_when_the_shops_currency_changes_until_its_own_is_stated(shop, make_hub):
    with Receiver() as receiver:
        seller = Seller(make_hub(shop), receiver)
        await seller.push()
        receiver.take()
        set_options(shop, currency="EUR")
        shop.set_meta(HERRING, _price="200", _regular_price="200", _stock="7")
        await seller.push()
        assert receiver.take() == {"SKU-0001": {"quantity": 7}}
        assert "has changed from PLN to EUR" in (await seller.troubles())["SKU-0001"]
        seller.settings["currency"] = "EUR"
        await seller.push()
        assert receiver.take()["SKU-0001"] == {"price": "200.00"}
