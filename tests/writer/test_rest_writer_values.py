"""Values that WooCommerce's controllers clean or pass over. tests/live/test_live_routes.py sends them to real shops."""

import pytest

from shopsync.writer.rest.options import _as_collated
from tests.support.batch_shop import PRODUCTS, BatchShop
from tests.support.grocery import Grocer, counts, remarks, table


@pytest.fixture
def quick_stores():
    """In place of conftest's, so that the shadow here is connected to exactly as a user's is."""


@pytest.fixture
def shop():
    with BatchShop() as shop:
        yield shop


@pytest.fixture
def grocer(shop, make_hub):
    return Grocer(make_hub(shop))


@pytest.fixture
def run(grocer):
    """Imports rows in the layout of WooCommerce's export."""
    grocer.hub.settings["imports"] = {"export": {}}

    def run(*rows):
        rows = [{"Type": "simple", "Name": "Soup", "Regular price": "10"} | row for row in rows]
        columns = dict.fromkeys(name for row in rows for name in row)
        return grocer.run("export", table(columns, *([row.get(name, "") for name in columns] for row in rows)))

    return run


def with_sku(shop, sku):
    return next(product for product in shop.products.values() if product["sku"] == sku)


async def test_a_tax_class_is_stored_under_its_own_slug(shop, run):
    shop.set_tax_classes({"standard": "Standard rate", "books": "Food", "food": "Food 5%"})
    given = {"A": "food", "B": "Food 5%", "C": "Food", "D": "food-5"}
    done = await run(*({"SKU": sku, "Tax class": name} for sku, name in given.items()))
    assert [with_sku(shop, sku)["tax_class"] for sku in "ABC"] == ["food", "food", "books"]
    assert list(remarks(done)) == [5]


async def test_the_shop_stores_what_the_file_says_and_is_not_sent_it_again(shop, grocer, run):
    rows = [
        {"SKU": "A", "Name": r"R&D C:\ 5", "Description": r"In C:\old", "Categories": r"A\B 5%beef", "Brands": "Acme"},
        {"SKU": "B", "Type": "simple, virtual", "Weight (lbs)": "2", "Download limit": "3", "Sale price": "0"},
        {"SKU": "C", "Shipping class": "Βαρύ", "Cost of goods": "4"},
        {"SKU": "5%AB"},
        {"SKU": "E", "Meta: wp_note": "hidden"},
    ]
    assert remarks(await run(*rows)) == {
        5: "through REST, a SKU can't have % before two digits or letters from A to F",
        6: "the meta key wp_note needs database_url: the REST API hides it",
    }
    assert counts(await run(*rows[:3])) == {"unchanged": 3}
    assert with_sku(shop, "A")["categories"][0]["name"] == r"A\B 5&#037;beef"
    assert (with_sku(shop, "B")["virtual"], with_sku(shop, "B")["weight"]) == (True, "2")
    assert shop.lists[f"{PRODUCTS}/shipping_classes"][with_sku(shop, "C")["shipping_class_id"]]["name"] == "Βαρύ"

    fields = {"name": "Name", "description": "Text", "brands": {"column": "Brand", "clears": True}}
    grocer.hub.settings["imports"] = {"export": {"match": {"sku": "SKU"}, "fields": fields}}
    await grocer.run("export", "SKU,Name,Text,Brand\nA,Renamed,In C:\\old,\n")
    assert (with_sku(shop, "A")["description"], with_sku(shop, "A")["brands"]) == (r"In C:\old", [])


async def test_a_description_that_an_import_does_not_name_loses_neither_backslashes_nor_html(shop, grocer, run):
    await run({"SKU": "A", "Description": r"In C:\old"}, {"SKU": "B"})
    with_sku(shop, "B")["description"] = both = r'C:\old <iframe src="https://video.example"></iframe>'
    grocer.hub.settings["imports"] = {"export": {"match": {"sku": "SKU"}, "fields": {"name": "Name"}}}
    ((line, remark),) = remarks(await grocer.run("export", "SKU,Name\nA,Renamed\nB,Renamed\n")).items()
    assert (line, "backslashes" in remark) == (3, True)
    assert [with_sku(shop, sku)["description"] for sku in "AB"] == [r"In C:\old", both]
    assert any(one.get("description") == r"In C:\\old" for one in shop.batches[-1])


async def test_a_shop_that_counts_no_stock_is_told_what_is_sold_out(shop, run):
    shop.objects["wc/v3/settings/products/woocommerce_manage_stock"] = {"value": "no"}
    await run({"SKU": "A", "Stock": "5"})
    await run({"SKU": "A", "Stock": "0"})
    assert with_sku(shop, "A")["stock_status"] == "outofstock"
    assert counts(await run({"SKU": "A", "Stock": "0"})) == {"unchanged": 1}


async def test_a_new_slug_alone_is_sent_and_one_that_the_shop_has_numbered_is_not(shop, grocer):
    grocer.hub.settings["imports"] = {"slugs": {"match": {"sku": "SKU"}, "fields": {"slug": "Slug"}, "creates": False}}
    shop.products[16]["slug"], before = "twin-2", shop.products[15]["slug"]
    run = await grocer.run("slugs", table(("SKU", "Slug"), *((shop.products[id_]["sku"], "Twin") for id_ in (15, 16))))
    assert [shop.products[id_]["slug"] for id_ in (15, 16)] == ["twin", "twin-2"]
    await grocer.undo(run)
    assert shop.products[15]["slug"] == before


async def test_texts_and_costs_are_sent_only_if_they_differ_once_saved_and_can_be_undone(shop, grocer, run):
    await run({"SKU": "A", "Name": "Salt", "Description": "&lt;b&gt;Bold&lt;/b&gt;"})
    changed = await run({"SKU": "A", "Name": "Salt & Pepper", "Description": "<b>Bold</b>"})
    assert (with_sku(shop, "A")["name"], with_sku(shop, "A")["description"]) == ("Salt &amp; Pepper", "<b>Bold</b>")
    assert (await grocer.undo(changed)).progress.skips == []
    assert with_sku(shop, "A")["name"] == "Salt"

    with_sku(shop, "A")["cost_of_goods_sold"] = {"values": [{"defined_value": 12.5}]}
    cost = {"meta:_cogs_total_value": {"column": "Cost", "number": True}}
    grocer.hub.settings["imports"] = {"costs": {"match": {"sku": "SKU"}, "fields": cost, "creates": False}}
    await grocer.run("costs", "SKU,Cost\nA,12.50\n")
    assert counts(await grocer.run("costs", "SKU,Cost\nA,12.50\n")) == {"unchanged": 1}
    assert not [member for batch in shop.batches for member in batch if "cost_of_goods_sold" in member]


async def test_a_slug_keeps_its_number_only_while_another_product_has_the_plain_one(shop, grocer):
    for product_id, slug in ((14, "phone-15"), (15, "case"), (16, "case-2")):
        shop.products[product_id]["slug"] = slug
    grocer.hub.settings["imports"] = {"slugs": {"match": {"sku": "SKU"}, "fields": {"slug": "Slug"}, "creates": False}}
    await grocer.run("slugs", "SKU,Slug\nSKU-0001,phone\nSKU-0003,case\n")
    assert [shop.products[product_id]["slug"] for product_id in (14, 15, 16)] == ["phone", "case", "case-2"]


def test_options_are_alike_wherever_the_database_takes_their_names_for_equal(mariadb):
    pairs = [("Coeur", "Cœur"), ("Aeble", "Æble"), ("あか", "アカ"), ("キャ", "きや"), ("42", "٤٢"), ("ґанок", "ганок")]
    pairs += [("Rosé", "ROSE"), ("Łąka", "laka"), ("Straße", "strasse"), ("Red", "Reed"), ("あか", "あお")]
    mariadb.start()
    for one, other in pairs:
        [[is_equal]] = mariadb.sql(f"SELECT _utf8mb4'{one}' = _utf8mb4'{other}' COLLATE utf8mb4_unicode_520_ci")
        assert (_as_collated(one) == _as_collated(other)) == (is_equal == "1"), (one, other)
