"""One product for each SKU and language, linked as Polylang has it."""

import json

import pytest

from tests.support.client import eventually
from tests.support.erp import ITEMS, Retailer, add_languages
from tests.support.grocery import counts, gtin, remarks
from tests.support.orders import DatabaseCheckout

ROWS = ITEMS["Rows"]


@pytest.fixture
async def retailer(writable_shop, make_hub):
    add_languages(writable_shop, "el", "en", "de")
    return Retailer(make_hub(writable_shop))


async def record(retailer, post_id):
    await retailer.hub.run()
    return json.loads(await retailer.hub.service.feed.item("products", post_id))["data"]


async def test_products_and_terms_are_linked_once(retailer):
    shop = retailer.shop
    assert counts(await retailer.items(ROWS)) == {"created": 60}
    pair = retailer.products("ES-1-1")
    assert pair in retailer.groups("post_translations")
    assert len(retailer.groups("post_translations")) == 30
    assert sorted(retailer.translated_terms(), key=str) == [
        {"el": "Κουζίνα", "en": "Kitchen"},
        {"el": "Κόκκινο", "en": "Red"},
        {"el": "Μπλε", "en": "Blue"},
    ]
    assert shop.value("SELECT COUNT(*) FROM wp_terms WHERE name = 'Blue'") == 1
    of_languages = "taxonomy LIKE '%language' AND slug NOT LIKE 'spoken%'"
    tallies = dict(
        shop.sql(f"SELECT slug, count FROM wp_term_taxonomy JOIN wp_terms USING (term_id) WHERE {of_languages}")
    )
    assert tallies == {"el": "30", "en": "30", "de": "0", "pll_el": "3", "pll_en": "3", "pll_de": "0"}

    before = shop.checksums()
    assert counts(await retailer.items(ROWS)) == {"unchanged": 60}
    assert shop.checksums() == before


async def test_the_feed_names_each_products_language_and_its_public_translations(retailer):
    await retailer.items(ROWS)
    shop, pair = retailer.shop, retailer.products("ES-1-1")
    greek, english = await record(retailer, pair["el"]), await record(retailer, pair["en"])
    assert (greek["language"], greek["translations"], english["translations"]) == (
        "el",
        {"en": pair["en"]},
        {"el": pair["el"]},
    )
    assert [
        (one["name"], one["categories"][0]["name"], one["price"], one["stock_quantity"]) for one in (greek, english)
    ] == [
        ("Καφετιέρα 1", "Κουζίνα", "44.75", 1),
        ("Coffee maker 1", "Kitchen", "44.75", 1),
    ]
    assert (shop.meta(pair["en"], "_wholesale_price"), "9.48" in json.dumps(english)) == ("9.48", False)
    assert "language" not in await record(retailer, 15)
    assert (await retailer.hub.run()).progress.counts["products"].read == 0

    shop.set_post(pair["en"], post_status="draft")
    assert "translations" not in await record(retailer, pair["el"])


async def test_products_that_are_there_are_adopted_and_duplicates_are_not_multiplied(retailer):
    def old(sku, **meta):
        return shop.add_post("product", f"old-{len(meta)}-{sku}", _sku=sku, **meta)

    shop = retailer.shop
    by_meta = {"el": old("ES-1-1", _language="EL"), "en": old("ES-1-1", _language="en_GB")}
    unlabelled = old("ES-1-2")
    twins = [old("ES-1-3", _language="en"), old("ES-1-3", _language="en")]
    unknown = [old("ES-1-4"), old("ES-1-4")]
    products = shop.count("product")
    run = await retailer.items(ROWS[:4])
    assert counts(run) == {"created": 1, "updated": 3, "rejected": 4}
    assert retailer.products("ES-1-1") == by_meta
    assert retailer.products("ES-1-2")["el"] == unlabelled
    assert retailer.groups("post_translations") == [by_meta, retailer.products("ES-1-2")]
    assert remarks(run)[3] == f"(en) its SKU belongs to several products: {twins[0]}, {twins[1]}"
    assert remarks(run)[4].endswith(f"belongs to several products: {unknown[0]}, {unknown[1]}")
    assert shop.count("product") == products + 1


async def test_a_third_language_joins_the_groups_and_a_deleted_translation_comes_back(retailer):
    shop = retailer.shop
    await retailer.items(ROWS[:2])
    first = retailer.products("ES-1-1")
    synced = "REPLACE(CONCAT(LEFT(description, LENGTH(description) - 1), 's:4:\"sync\";a:0:{}}'), 'a:2:', 'a:3:')"
    shop.sql(f"UPDATE wp_term_taxonomy SET description = {synced} WHERE taxonomy = 'post_translations'")
    shop.sql(f"DELETE FROM wp_posts WHERE ID = {first['en']}; DELETE FROM wp_postmeta WHERE post_id = {first['en']}")
    retailer.imports["items"]["languages"]["de"] = {
        "fields": {"name": "Kaffee {Code}", "categories": {"value": "Küche"}}
    }
    assert counts(await retailer.items(ROWS[:2]))["created"] == 3
    again = retailer.products("ES-1-1")
    assert (again.keys(), again["el"]) == ({"el", "en", "de"}, first["el"])
    assert again | {"sync": []} in [
        {**group, "sync": list(group["sync"])} for group in retailer.groups("post_translations")
    ]
    assert {"el": "Κουζίνα", "en": "Kitchen", "de": "Küche"} in retailer.translated_terms()


async def test_a_file_has_languages_too_with_variations_and_one_name_in_both(retailer):
    languages = {key: {"fields": {"name": key.upper(), "attribute:Fit": f"Fit {key}"}} for key in ("el", "en")}
    retailer.hub.settings["imports"] = {
        "file": {
            "match": {"sku": "SKU", "parent": "Parent"},
            "fields": {"regular_price": "Price", "categories": "Group"},
            "languages": languages,
        }
    }
    text = (
        "SKU;Parent;EL;EN;Price;Group;Fit el;Fit en\nP;;Ποδιά;Apron;;LED;;\nP-1;P;;;10;;XL;XL\nP-2;P;;;12;;Στενή;Slim\n"
    )
    assert counts(await retailer.run("file", text)) == {"created": 6}
    assert counts(await retailer.run("file", text)) == {"unchanged": 6}
    english = await record(retailer, retailer.products("P")["en"])
    assert [(one["sku"], one["name"]) for one in english["variations"]] == [("P-1", "XL"), ("P-2", "Slim")]
    assert (english["categories"][0]["slug"], english["price"]) == ("led-en", "10")
    assert retailer.shop.meta(english["variations"][0]["id"], "attribute_pa_fit") == "xl-en"


async def test_an_import_with_no_languages_words_only_the_default_one(retailer):
    await retailer.items(ROWS[:1])
    fields = {"short_description": "Text", "weight": "Kg"}
    retailer.imports["notes"] = {"match": {"sku": "SKU"}, "fields": fields, "on_create": {"name": "SKU"}}
    assert counts(await retailer.run("notes", "SKU,Text,Kg\nES-1-1,Σύντομα,2\nNEW,Νέο,1\n")) == {
        "updated": 2,
        "created": 1,
    }
    pair, shop = retailer.products("ES-1-1"), retailer.shop
    assert [(shop.column(pair[key], "post_excerpt"), shop.meta(pair[key], "_weight")) for key in ("el", "en")] == [
        ("Σύντομα", "2"),
        ("", "2"),
    ]
    assert list(retailer.products("NEW")) == ["el"]


async def test_each_language_is_archived_in_a_category_of_its_own(retailer):
    retailer.imports["items"]["archive"] = ["missing"]
    await retailer.items(ROWS[:10])
    assert counts(await retailer.items(ROWS[1:10]))["archived"] == 2
    assert {"el": "Archive", "en": "Archive"} in retailer.translated_terms()
    pair = retailer.products("ES-1-1")
    assert [(await record(retailer, pair[key]))["categories"][0]["slug"] for key in ("el", "en")] == [
        "archive",
        "archive-en",
    ]
    assert counts(await retailer.items(ROWS[:10]))["restored"] == 2
    assert [retailer.shop.terms(pair[key], "product_cat") for key in ("el", "en")] == [{"Κουζίνα"}, {"Kitchen"}]


async def test_a_linked_translation_with_no_sku_or_another_is_adopted(retailer):
    shop = retailer.shop
    await retailer.items(ROWS[:2])
    pairs = [retailer.products("ES-1-1"), retailer.products("ES-1-2")]
    for pair, sku in zip(pairs, ("", "ES-1-2-en"), strict=True):
        shop.set_meta(pair["en"], _sku=sku)
        shop.sql(f"DELETE FROM wp_postmeta WHERE post_id = {pair['en']} AND meta_key LIKE '_shopsync%'")
        shop.sql(f"UPDATE wp_wc_product_meta_lookup SET sku = '{sku}' WHERE product_id = {pair['en']}")
    assert counts(await retailer.items([row | {"NameEN": "Kettle"} for row in ROWS[:2]])) == {
        "updated": 2,
        "unchanged": 2,
    }
    assert retailer.groups("post_translations") == pairs
    assert [shop.column(pair["en"], "post_title") for pair in pairs] == ["Kettle"] * 2


async def test_nothing_is_created_beside_a_product_of_an_unknown_language(retailer):
    old = retailer.shop.add_post("product", "old", _sku="ES-1-1", _language="GR")
    run = await retailer.items(ROWS[:2])
    assert counts(run) == {"created": 2, "rejected": 2}
    assert f'its product {old} is in "gr", which is no language of the site' in remarks(run)[1]


@pytest.mark.parametrize("cells", [f"ES-1-1;{gtin(1)}", f";{gtin(2)},{gtin(1)}"])
async def test_a_barcode_that_one_translation_bears_reaches_them_all(retailer, cells):
    await retailer.items(ROWS[:1])
    pair = retailer.products("ES-1-1")
    retailer.shop.set_meta(pair["el"], _global_unique_id=gtin(1))
    retailer.imports["scale"] = {"match": {"sku": "SKU", "gtin": "EAN"}, "creates": False, "fields": {"weight": "Kg"}}
    await retailer.run("scale", f"SKU;EAN;Kg\n{cells};7\n")
    assert [retailer.shop.meta(one, "_weight") for one in pair.values()] == ["7", "7"]


async def test_the_default_category_leaves_each_language_whatever_it_is_called(retailer):
    await retailer.items([ROWS[0] | {"CategoryEL": "", "CategoryEN": ""}])
    retailer.shop.sql("UPDATE wp_terms SET name = 'Χωρίς κατηγορία' WHERE slug = 'uncategorized'")
    await retailer.items(ROWS[:1])
    assert [len(retailer.shop.terms(one, "product_cat")) for one in retailer.products("ES-1-1").values()] == [1, 1]


async def test_a_tree_takes_on_languages_and_a_blank_translation_is_left_alone(retailer):
    rows = "Code,EL,EN\n1,Σπίτι,{}\n2,LED,\n"
    retailer.imports["tree"] = {"terms": {"code": "Code", "name": "EL"}}
    await retailer.run("tree", rows.format(""))
    retailer.imports["tree"] = {"terms": {"code": "Code", "names": {"el": "EL", "en": "EN"}}}
    assert counts(await retailer.run("tree", rows.format("Home & garden"))) == {"created": 2, "updated": 2}
    assert counts(await retailer.run("tree", rows.format(""))) == {"unchanged": 4}
    assert retailer.translated_terms() == [{"el": "Σπίτι", "en": "Home &amp; garden"}, {"el": "LED", "en": "LED"}]


@pytest.mark.parametrize("batch_size", [1, 2])
async def test_translations_sell_from_one_shelf_wherever_a_batch_ends(retailer, monkeypatch, batch_size):
    async def after(figure=10, **stocks):
        for language, stock in stocks.items():
            shop.set_meta(pair[language], _stock=str(stock))
        await retailer.items([ROWS[0] | {"Stock": figure}])
        return {int(shop.meta(one, "_stock")) for one in retailer.products("ES-1-1").values()}

    monkeypatch.setattr("shopsync.writer.sql_sink.BATCH_SIZE", batch_size)
    shop, checkout = retailer.shop, DatabaseCheckout(retailer.shop)
    assert await after() == {10}
    pair = retailer.products("ES-1-1")
    assert await after(en=7) == {7}
    assert await after(en=9) == {9}, "a cancellation"
    assert await after(el=7, en=8) == {6}, "a sale in each"
    assert await after(el=8, en=5) == {7}, "a cancellation in one, and a sale in the other"
    assert await after(el=6, en=6) == {6}, "a plugin has lowered both for one sale"
    assert await after(en=5) == {5}
    assert await after(20) == {20}
    assert await after(20, en=23) == {20}, "an order from before the figure is cancelled"
    assert await after(20, el=19) == {19}

    for post_id in pair.values():
        checkout.sell(post_id, 2, status="completed")
    assert await after(20) == {15}, "equal sales in each, as their orders show"
    assert await after(19) == {15}, "the ERP has booked neither"
    checkout.sell(pair["en"], 1, status="completed")
    assert await after(19, el=14) == {14}, "a plugin has lowered both for one order"
    settled = shop.checksums()
    assert (await after(19), shop.checksums()) == ({14}, settled)


async def test_a_sale_reaches_the_other_translations_between_runs_and_counts_once(retailer, monkeypatch):
    monkeypatch.setattr("shopsync.features.shop_orders.feature._POLL_SECONDS", 0)
    hub, checkout, rows = retailer.hub, DatabaseCheckout(retailer.shop), [ROWS[0] | {"Stock": 10}]
    await retailer.items(rows)
    pair = retailer.products("ES-1-1")

    def stocks():
        return set(map(checkout.stock, pair.values()))

    async def levelled():
        await hub.service.parts.note_sold([pair["en"]])
        assert (await hub.run("translations")).state == "done"
        return stocks()

    order = checkout.sell(pair["en"], 2)
    checkout.sell(pair["el"], 1)
    assert await levelled() == {7}
    checkout.cancel(order)
    assert await levelled() == {9}
    checkout.sell(pair["el"], 1)
    await retailer.items(rows)
    assert stocks() == {8}
    checkout.sell(pair["en"], 1)
    checkout.set_stock(pair["el"], 7)
    assert await levelled() == {7}, "a plugin has lowered both for one order"

    await hub.start()
    checkout.sell(pair["el"], 3)
    await eventually(lambda: stocks() == {4})
