"""An export's prices, its scope, and what its gate holds. test_gate_contract.py has the accidents of prices."""

from decimal import Decimal

import pytest

from shopsync.app.cli import writing
from shopsync.app.ops.history import differences
from shopsync.app.ops.status import report
from shopsync.features.exports.feature import ExportFeature
from shopsync.features.exports.prices import ExportPricer, UnknownPricesError
from shopsync.features.exports.storefront import Storefront, TaxSettings
from shopsync.wordpress.tax_rates import TaxRate
from shopsync.wordpress.units import Units
from tests.support.client import eventually
from tests.support.exports import export, paid, product, served_file, served_items, settings_with, variation
from tests.support.modes import thorough
from tests.support.polylang import add_term, set_languages
from tests.support.shop import listed, literal, set_options
from tests.support.taxes import set_taxes

IDS = range(14, 34)


def rate(percent, tax_class="", priority=1, compound=False):
    return TaxRate(priority, tax_class, percent, priority, compound, "", "", (), ())


VAT = [rate("23"), rate("8", "reduced")]
SEVERAL = [rate("5"), rate("7", priority=2)]
GROSS, NET = TaxSettings(True, True, VAT, VAT), TaxSettings(False, True, VAT, VAT)


def repriced(record, shop_tax, digits=2, **export):
    rates = {"EUR": Decimal(1), "PLN": Decimal(4)}
    pricer = ExportPricer(
        settings_with(format="google", **export),
        "feed",
        Units.of(record),
        Storefront(digits=digits, tax=shop_tax),
        rates,
    )
    return pricer.reprice(record, {})


@pytest.mark.parametrize(
    ("stored", "is_gross", "tax", "export", "expected"),
    [
        ("8.1301", False, GROSS, {}, "10.00"),
        ("8.1301", False, NET, {}, "8.13"),
        ("12.3", True, NET, {}, "10.00"),
        ("12.3", True, GROSS, {}, "12.30"),
        ("10", False, NET, {"tax": "included"}, "12.30"),
        ("12.3", True, GROSS, {"tax": "excluded"}, "10.00"),
        ("10", False, None, {"tax": "as_stored"}, "10.00"),
        ("12.3", True, None, {"tax": "included"}, "12.30"),
        ("10.1", False, TaxSettings(True, True, SEVERAL, SEVERAL), {}, "11.32"),
        ("10.1", False, TaxSettings(True, False, SEVERAL, SEVERAL), {}, "11.31"),
        ("10", False, TaxSettings(True, True, VAT, []), {}, "10.00"),
        ("12.3", True, TaxSettings(True, True, [], [], "no right"), {}, "12.30"),
        ("10", False, GROSS, {"currency": "PLN"}, "49.20"),
        ("10", False, GROSS, {"price": {"markup": {"percent": 10}, "rounding": {"ending": 0.99}}}, "13.99"),
    ],
)
def test_a_price_is_taxed_and_rounded_as_on_the_storefront(stored, is_gross, tax, export, expected):
    record = product(price=stored, regular_price=stored, taxes_enabled=True, prices_include_tax=is_gross)
    assert not repriced(record, tax, **export)
    assert (record.price, record.regular_price, record.currency) == (expected, expected, export.get("currency", "EUR"))


def test_each_variation_is_taxed_by_its_own_class_and_a_bad_price_spoils_no_other():
    variations = [variation(8), variation(9, tax_class=""), variation(10, price="-1")]
    record = product(type="variable", tax_class="reduced", variations=variations, taxes_enabled=True)
    assert repriced(record, GROSS).keys() == {10}
    assert [record.price, *(one.price for one in record.variations)] == ["21.60", "21.60", "24.60", ""]
    repriced(exempt := product(tax_status="none", taxes_enabled=True, price="20.5"), GROSS, digits=0)
    assert exempt.price == "21"


@pytest.mark.parametrize(
    ("values", "tax"),
    [
        ({"currency": ""}, None),
        ({"taxes_enabled": True}, None),
        ({"taxes_enabled": True}, TaxSettings(True, True, [], [], "?")),
    ],
)
def test_no_price_is_guessed(values, tax):
    with pytest.raises(UnknownPricesError):
        repriced(product(**values), tax)


@pytest.fixture
def hub(embedded):
    embedded.shop.keep_only(*IDS, 112)
    embedded.settings["collections"] = {}
    embedded.settings["exports"] = {"google": {"format": "google"}}
    return embedded


async def problems(hub):
    return (await report(hub.service)).problems


async def test_a_worker_follows_tax_rates_and_costs_which_no_record_tells(hub, monkeypatch):
    monkeypatch.setattr("shopsync.features.exports.storefront._DATABASE_SECONDS", 0)
    monkeypatch.setattr("shopsync.features.exports.storefront._PAUSE_FACTOR", 0)
    set_taxes(hub.shop, "net")
    hub.shop.sql("INSERT INTO wp_options (option_name, option_value) VALUES ('woocommerce_tax_display_shop', 'incl')")
    hub.shop.set_price(14, "100")
    hub.shop.set_meta(14, _cost="50")
    hub.settings["exports"]["meta"] = {"format": "meta", "price": {"base": "cost", "markup": {"percent": 20}}}
    await hub.start()

    async def have(*expected):
        async def do():
            if len(hub.store_sql("SELECT 1 FROM places WHERE place LIKE '%\"tag\"%'")) == 2:
                return [str(paid((await served_items(hub, name))[14])) for name in ("google", "meta")] == [*expected]
            return False

        await eventually(do)

    await have("123.00", "73.80")
    hub.shop.sql("UPDATE wp_woocommerce_tax_rates SET tax_rate = 25 WHERE tax_rate = 23")
    await have("125.00", "75.00")
    set_options(hub.shop, tax_display_shop="excl")
    hub.shop.set_meta(14, _cost="60")
    await have("100.00", "72.00")


async def test_an_outage_that_stops_new_prices_is_tried_again_with_no_news(hub):
    hub.settings["exports"]["google"]["price"] = {"markup": {"percent": 10}}
    hub.settings["sync"]["retry_seconds"] = 0.001
    await export(hub)
    good, exporter = await served_file(hub), hub.service.features.named(ExportFeature, "google").exporter
    hub.shop.set_price(14, "231")
    await hub.run()
    hub.shop.set_reachable(False)
    assert (await hub.run("export:google")).state == "failed"
    assert (await served_file(hub), await exporter.has_work()) == (good, True)
    hub.shop.set_reachable(True)
    await export(hub)
    assert (paid((await served_items(hub))[14]), await exporter.has_work()) == (Decimal("254.10"), False)


async def test_a_follower_makes_the_same_items_and_guesses_no_tax(hub, make_hub):
    await hub.start()
    await export(hub)
    follower = make_hub(hub.shop).follow(hub.address)
    follower.settings |= {"collections": {}, "exports": {"google": {"format": "google"}}}
    await export(follower)
    assert await served_items(follower) == (good := await served_items(hub))
    set_taxes(hub.shop, "gross")
    await hub.run()
    assert 'set tax = "as_stored"' in (await export(follower, state="failed")).message
    follower.settings["exports"]["google"]["tax"] = "as_stored"
    await export(follower)
    assert await served_items(follower) == good


async def test_a_loss_is_held_while_what_is_hidden_leaves_and_other_changes_go_on(hub):
    await export(hub)
    good = await served_items(hub)
    images = "meta_key IN ('_thumbnail_id', '_product_image_gallery')"
    hub.shop.sql(f"DELETE FROM wp_postmeta WHERE {images} AND post_id NOT IN {listed(IDS[:5])}")
    held = await export(hub, state="held")
    assert await served_items(hub) == good
    assert "21 of 26 items would be left out" in (await problems(hub))[0]
    assert {one.after for one in await differences(hub.service, held.id)} == {"no: it has no image"}

    hub.shop.set_post(20, post_status="draft")
    hub.shop.set_post(113, post_status="private")
    for id_ in (14, 21):
        hub.shop.set_meta(id_, _stock_status="outofstock")
        good[id_]["availability"] = "out_of_stock"
    held = await export(hub, state="held")
    del good[20], good[113]
    assert list((await served_items(hub)).items()) == list(good.items())

    await hub.service.runs.cancel(held.id)
    assert "19 items whose changes were not approved" in (await problems(hub))[0]
    held = await export(hub, state="held")
    assert (await writing.approve(hub.service, held.id)).state == "done"
    assert list(await served_items(hub)) == [*IDS[:5]]
    assert not await problems(hub)


async def test_a_feed_has_the_shops_default_language_and_guesses_none(hub):
    hub.shop.keep_only(14, 15, 16)
    for code in ("en", "el"):
        add_term(hub.shop, "language", code, description={"locale": code})
    set_languages(hub.shop, en=14, el=15)
    assert 'set language = "en"' in (await export(hub, state="failed")).message

    settings = literal({"default_lang": "el"})
    hub.shop.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES ('polylang', {settings})")
    hub.settings["exports"] |= {code: {"format": "meta", "language": code} for code in ("en", "all")}
    for name, ids in (("google", [15, 16]), ("en", [14, 16]), ("all", [14, 15, 16])):
        await export(hub, name)
        assert list(await served_items(hub, name)) == ids


def scale_prices(hub, factor):
    prices = "meta_key IN ('_price', '_regular_price', '_sale_price') AND meta_value != ''"
    hub.shop.sql(f"UPDATE wp_postmeta SET meta_value = ROUND(meta_value * {factor}, 4) WHERE {prices}")


def set_status(hub, status):
    hub.shop.sql(f"UPDATE wp_posts SET post_status = '{status}' WHERE post_type = 'product'")


async def test_hiding_everything_is_never_held_but_coming_back_at_collapsed_prices_is(hub):
    await export(hub)
    good = await served_items(hub)
    set_status(hub, "draft")
    await export(hub)
    assert await served_items(hub) == {}
    assert any("is empty" in one.message for one in (await report(hub.service)).concerns)

    scale_prices(hub, 0.01)
    hub.shop.set_price(14, "240")
    set_status(hub, "publish")
    held = await export(hub, state="held")
    assert list(await served_items(hub)) == [14]
    assert "25 of 26 prices would fall by a factor of 2 or more" in (await problems(hub))[0]
    shown = {(one.field, one.before, one.after) for one in await differences(hub.service, held.id) if one.id == 16}
    assert shown == {("in the file", "no", "yes"), ("regular_price", "266.00", "2.66")}

    scale_prices(hub, 100)
    hub.shop.set_price(14, "230.49")
    await export(hub)
    assert (await served_items(hub), await problems(hub)) == (good, [])


@pytest.mark.parametrize("way", [pytest.param("out of scope", marks=thorough), "hidden in a run that fails"])
async def test_a_price_that_collapses_while_its_item_is_out_of_the_file_waits_for_approval(hub, monkeypatch, way):
    hub.shop.keep_only(14, 15, 16)
    await export(hub)
    if way == "out of scope":
        hub.settings["exports"]["google"]["exclude"] = {"products": {"ids": [14, 15, 16]}}
        held = await export(hub, state="held")
        await writing.approve(hub.service, held.id)
    else:
        set_status(hub, "private")
        with monkeypatch.context() as patch:
            patch.setattr("shopsync.features.exports.draft.Draft.render", lambda *_, **__: 1 / 0)
            await export(hub, state="failed")

    scale_prices(hub, 0.01)
    set_status(hub, "publish")
    hub.settings["exports"]["google"] = {"format": "google"}
    held = await export(hub, state="held")
    assert await served_items(hub) == {}
    await writing.approve(hub.service, held.id)
    assert [str(paid(one)) for one in (await served_items(hub)).values()] == ["2.30", "0.69", "2.66"]


async def test_a_narrower_scope_is_held_and_items_of_two_formats_never_share_a_file(hub):
    await export(hub)
    hub.settings["exports"]["google"]["exclude"] = {"products": {"ids": [14]}}
    await export(hub)
    good = await served_items(hub)
    assert 14 not in good

    hub.settings["exports"]["google"] = {"format": "google", "include": {"products": {"ids": [15, 16]}}}
    await export(hub, state="held")
    assert list((await served_items(hub)).items()) == list(good.items())

    hub.settings["exports"]["google"]["format"] = "meta"
    hub.shop.set_post(17, post_status="draft")
    held = await export(hub, state="held")
    del good[17]
    assert await served_items(hub) == good
    await writing.approve(hub.service, held.id)
    assert {id_: one["availability"] for id_, one in (await served_items(hub)).items()} == {
        15: "in stock",
        16: "in stock",
    }


async def test_an_accident_that_arrives_by_one_webhook_is_judged_whole(hub):
    client = await hub.start()
    await export(hub)
    good = await served_file(hub)
    hub.shop.sql("UPDATE wp_postmeta SET meta_value = '0.01' WHERE meta_key IN ('_price', '_regular_price')")
    await client.notify("products", [14])
    await eventually(lambda: hub.store_sql("SELECT 1 FROM gate_holds"))
    assert await served_file(hub) == good
