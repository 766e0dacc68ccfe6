"""The known layouts: made-up files of Shopify's, Magento's, Google's and YML's shapes, read with no mapping."""

import tomllib
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError
from typer.testing import CliRunner

from shopsync.app.cli.main import app
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.known import import_for
from shopsync.settings.imports import Import
from shopsync.settings.layouts import MAPPED_LAYOUTS
from tests.support.files import as_file, zipped
from tests.support.grocery import counts, gtin
from tests.support.layouts import NO_POST, families, mapped, picked, sheet, shopify_row

ONE, TWO, THREE = (f"https://a.example/{number}.png" for number in (1, 2, 3))
CATEGORIES, PRICES = "taxonomy:product_cat", ("regular_price", "sale_price")
STOCK = ("stock_quantity", "stock_status")

SHOPIFY = f"""Handle,Title,Body (HTML),Type,Published,Option1 Name,Option1 Value,Variant SKU,Variant Grams,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,\
Variant Barcode,Image Src,Variant Image,Status
tee,Tee,<p>Soft</p>,Shirts,TRUE,Size,S,'001,250,shopify,3,deny,8.00,10.00,'{gtin(1)},{ONE},{THREE},active
tee,,,,,,M,'002,300,shopify,0,continue,11.00,0.00,5.9E+12,,,
tee,,,,,,,,,,,,,,,{TWO},,
cap,Cap,,,TRUE,Title,Default Title,,0,,0,deny,5.00,,,,,draft
hat,Hat,,,FALSE,Title,Default Title,H,,shopify,0,deny,5.00,,,,,active
"""
NEW_HEADINGS = (
    "URL handle,Title,Description,Type,Published on online store,Option1 name,Option1 value,SKU,Weight value (grams),"
    "Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,Compare-at price,Barcode,"
    "Product image URL,Variant image URL,Status\n"
)


@pytest.mark.parametrize("text", [SHOPIFY, NEW_HEADINGS + SHOPIFY.partition("\n")[2]], ids=["old", "new"])
def test_shopify(text):
    rows = mapped(text)
    assert picked(rows, "parent", "status", *PRICES, *STOCK, "backorders", "weight", "attribute:Size") == {
        "tee": ("", "publish", None, None, None, None, None, None, ["S", "M"]),
        "001": ("tee", "publish", "10.00", "8.00", 3, None, "no", "0.25", ["S"]),
        "002": ("tee", "publish", "11.00", "", 0, None, "yes", "0.3", ["M"]),
        "cap": ("", "draft", "5.00", "", None, "instock", "no", None, None),
        "H": ("", "draft", "5.00", "", 0, None, "no", None, None),
    }
    assert picked(rows, "name", "description", "slug", CATEGORIES)["tee"] == ("Tee", "<p>Soft</p>", "tee", [["Shirts"]])
    assert [rows[sku].get("images") for sku in ("tee", "001", "002")] == [[ONE, TWO, THREE], [THREE], None]
    assert (rows["001"]["gtins"], rows["002"]["gtins"]) == ([gtin(1)], [])
    assert "attribute:Title" not in rows["cap"]


def test_each_of_shopifys_images_has_its_rows_alt_text():
    first = shopify_row("cap", **{"Image Src": ONE, "Image Alt Text": "Red, from above"})
    rows = mapped(sheet(first, {"Handle": "cap", "Image Src": TWO, "Image Alt Text": "Back"}))
    assert rows["cap"]["image_alt"] == [(ONE, "Red, from above"), (TWO, "Back")]


def test_a_suppliers_draft_is_no_offer():
    rows = mapped(SHOPIFY.replace("active", "draft"), supplier=True)
    assert picked(rows, *STOCK)["001"] == (0, "outofstock")
    assert picked(rows, *STOCK)["cap"] == (None, "outofstock")


def magento_row(sku, kind="simple", **cells):
    usual = {"name": sku, "product_online": "1", "price": "10.0000", "qty": "5.0000", "is_in_stock": "1"}
    return {"sku": sku, "store_view_code": "", "attribute_set_code": "Default", "product_type": kind} | usual | cells


def magento(**of_the_parent):
    parent = {
        "categories": r"Default Category,Default Category/Men/Tops\/Tees,Default Category/Hats\, caps",
        "configurable_variations": "sku=T-S,size=S,default=1|sku=T-M,size=M",
        "base_image": "/t/1.png",
        "additional_images": "/t/1.png,/t/2.png",
        "additional_attributes": "has_options=1,material=Wool|Silk",
    }
    sale = {"special_price": "8.0000", "special_price_from_date": "10/21/26, 2:10 AM"}
    return sheet(
        magento_row("T-S", additional_attributes="size=S,lot=1", **sale),
        magento_row("C", is_in_stock="0", allow_backorders="1"),
        magento_row("T", "configurable", **parent | of_the_parent),
        magento_row("T", "configurable", store_view_code="de", name="Hemd"),
        magento_row("C", store_view_code="de", name="Kappe"),
        magento_row("T-M", additional_attributes="size=M,lot=2", product_online="2"),
        magento_row("G", "grouped", associated_skus="C=1.0000,D=2.0000", product_online="2"),
        magento_row("B", "downloadable"),
    )


def test_magento():
    rows = mapped(magento())
    assert picked(rows, "parent", "type", "name", "status", *PRICES, "stock_quantity", "attribute:Size") == {
        "T": ("", "variable", "T", "publish", None, None, None, ["S", "M"]),
        "T-S": ("T", None, None, "publish", "10.0000", "8.0000", 5, ["S"]),
        "T-M": ("T", None, None, "draft", "10.0000", "", 5, ["M"]),
        "C": ("", "simple", "C", "publish", "10.0000", "", 0, None),
        "G": ("", "grouped", "G", "draft", None, "", None, None),
        "B": 'product_type: "downloadable" is not in its table, which has "simple", "virtual", "configurable",'
        ' "grouped"',
    }
    assert rows["T"][CATEGORIES] == [["Men", "Tops/Tees"], ["Hats, caps"]]
    assert [name for name in rows["T"] if name.startswith("attribute:")] == ["attribute:Material", "attribute:Size"]
    assert rows["T-S"]["sale_from"] == datetime(2026, 10, 21, tzinfo=UTC).timestamp()
    assert (rows["C"]["backorders"], rows["G"]["grouped_products"]) == ("no", ["C", "D"])
    assert "images" not in rows["T"]


def test_magentos_images_take_the_stores_address_and_its_sold_out_parents_sell_nothing():
    rows = mapped(magento(is_in_stock="0"), format="magento", fields={"images": {"base_url": "https://a.example/m/"}})
    assert rows["T"]["images"] == ["https://a.example/m/t/1.png", "https://a.example/m/t/2.png"]
    assert picked(rows, *STOCK, "backorders")["T-S"] == (0, "outofstock", "no")


def test_magentos_file_as_shops_have_changed_it():
    cells = {
        "type": "Kurti",  # With `sku` and `name`, these are the columns that WooCommerce's export needs.
        "categories": "Herbs,Herbs/Teas, Root Catalog/Gifts,Roots/Ginger",
        "special_price": "8",
        "special_price_from_date": "7/25/36 12:00 AM",
    }
    row = mapped(sheet(magento_row("K", **cells)))["K"]
    assert row[CATEGORIES] == [["Herbs"], ["Herbs", "Teas"], ["Gifts"], ["Roots", "Ginger"]]
    assert row["sale_from"] == datetime(2036, 7, 25, tzinfo=UTC).timestamp()


def test_a_prefix_on_magentos_skus_keeps_variants_with_their_product():
    rows = mapped(magento(), format="magento", match={"sku": "MG-{sku}"})
    assert picked(rows, "parent", "attribute:Size")["MG-T-S"] == ("MG-T", ["S"])


ITEMS = [
    {"id": "1", "title": "Tee - Red, S", "price": "10.00 USD", "availability": "in_stock", "item_group_id": "T"}
    | {"color": "Red", "size": "S", "product_type": "Men > Tops", "image_link": ONE, "additional_image_link": TWO}
    | {"sale_price": "8.00 USD", "sale_price_effective_date": "2027-01-01T00:00-0800/2027-02-01T13:00-0800"},
    {"id": "3", "title": "Cap", "price": "5.00 USD", "availability": "preorder", "shipping_weight": "500 g"}
    | {"google_product_category": "166"},
    {"id": "2", "title": "Tee - Red, M", "price": "11.00 USD", "availability": "out of stock", "item_group_id": "T"}
    | {"color": "Red", "size": "M", "image_link": THREE, "quantity": "4"},
    {"id": "4", "title": "Hat", "price": "5.00 EUR", "availability": "in stock"},
]


def google_xml(start, element, end):
    shipping = "<g:shipping><g:price>99.00 USD</g:price></g:shipping>"
    items = ("".join(f"<g:{name}>{value}</g:{name}>" for name, value in item.items()) for item in ITEMS)
    inside = "".join(f"<{element}>{item}{shipping}</{element}>\n" for item in items)
    return f'<{start} xmlns:g="http://base.google.com/ns/1.0">{end[0]}<title>Shop</title>{inside}{end[1]}'


RSS = google_xml("rss", "item", ("<channel>", "</channel></rss>"))
ATOM = google_xml('feed xmlns="http://www.w3.org/2005/Atom"', "entry", ("", "</feed>"))
TSV = sheet(*({name.replace("_", " "): value for name, value in item.items()} for item in ITEMS), delimiter="\t")


@pytest.mark.parametrize("content", [RSS, ATOM, TSV, zipped({"feed.xml": RSS})], ids=["rss", "atom", "tsv", "zip"])
def test_google(content):
    rows = mapped(content)
    assert picked(rows, "name", *PRICES, *STOCK, "attribute:Color", "attribute:Size", "images", CATEGORIES) == {
        "T": ("Tee - Red", None, None, None, None, ["Red"], ["S", "M"], [ONE, TWO, THREE], [["Men", "Tops"]]),
        "1": (None, "10.00", "8.00", None, "instock", ["Red"], ["S"], [ONE], None),
        "2": (None, "11.00", "", 0, "outofstock", ["Red"], ["M"], [THREE], None),
        "3": ("Cap", "5.00", "", None, "onbackorder", None, None, None, None),
        "4": """price: "5.00 EUR" is not in the shop's currency""",
    }
    assert rows["1"]["sale_to"] == datetime(2027, 2, 1, 21, tzinfo=UTC).timestamp()
    assert rows["3"]["weight"] == "0.5"


def test_a_feed_as_a_table_may_repeat_the_column_of_its_images():
    header = "id,title,price,availability,image_link" + ",additional_image_link" * 3
    rows = mapped(f"{header}\n1,Tee,5,in stock,{ONE},{TWO},,{THREE}\n2,Cap,5,in stock,{ONE},{TWO},,\n")
    assert picked(rows, "images") == {"1": ([ONE, TWO, THREE],), "2": ([ONE, TWO],)}


def test_a_formula_converts_a_feeds_currency():
    fields = {
        "regular_price": {"formula": "amount({price}, 'USD') * 4"},
        "sale_price": {"formula": "amount({sale_price}, 'USD') * 4"},
    }
    rows = picked(mapped(RSS, "PLN", format="google", fields=fields), *PRICES)
    assert (rows["1"], rows["2"]) == (("40.00", "32.00"), ("44.00", None))


YML = f"""<?xml version="1.0" encoding="windows-1251"?><!DOCTYPE yml_catalog SYSTEM "shops.dtd">
<yml_catalog><shop><currencies><currency id="USD" rate="90"/><currency id="RUR" rate="1"/></currencies><categories>
<category id="2" parentId="1">Футболки &gt; 5</category><category id="1">Одежда</category>
<category id="8" parentId="9">А</category><category id="9" parentId="8">Б</category></categories><offers>
<offer id="1" group_id="1" available="true"><name>Футболка</name><price>800</price><oldprice>1000</oldprice>
<categoryId>2</categoryId><picture>{ONE}</picture><picture>{TWO}</picture><count>3</count>
<param name="Вес">1</param><param name="Пусто"/><param name="Размер" unit="RU">44</param></offer>
<offer id="2" group_id="1" available="false"><name>Футболка</name><price>900</price><count>3</count>
<param name="Вес">2</param><param name="Размер" unit="RU">46</param></offer>
<offer id="3" type="vendor.model"><typePrefix>Чайник</typePrefix><vendor>Акме</vendor><model>К1</model><price>5</price>
<currencyId>RUB</currencyId><categoryId>8</categoryId><dimensions>10/20/30</dimensions></offer>
<offer id="4" available=""><name>Кепка</name><price>5</price><categoryId>77</categoryId></offer>
<offer id="5"><name>Шляпа</name><price>5</price><currencyId>USD</currencyId></offer>
</offers></shop></yml_catalog>""".encode("cp1251")


def test_yml():
    rows = mapped(YML, "RUB")
    assert picked(rows, "name", *PRICES, *STOCK, "attribute:Размер", "attribute:Вес", CATEGORIES) == {
        "group-1": (
            "Футболка",
            None,
            None,
            None,
            None,
            ["44 RU", "46 RU"],
            ["1", "2"],
            [["Одежда", "Футболки &gt; 5"]],
        ),
        "1": (None, "1000", "800", 3, "instock", ["44 RU"], None, None),
        "2": (None, "900", "", 0, "outofstock", ["46 RU"], None, None),
        "3": ("Чайник Акме К1", "5", "", None, "instock", None, None, [["Б", "А"]]),
        "4": ("Кепка", "5", "", None, "outofstock", None, None, None),
        "5": """regular_price: "5 USD" is not in the shop's currency""",
    }
    assert (rows["group-1"]["images"], rows["3"]["height"]) == ([ONE, TWO], "30")


def test_an_offer_with_no_currency_is_in_its_feeds():
    assert mapped(YML, "USD")["4"] == """regular_price: "5 RUR" is not in the shop's currency"""


FILES = {"shopify": SHOPIFY, "magento": magento(), "google": RSS, "yml": YML}


@pytest.mark.parametrize("name", MAPPED_LAYOUTS)
def test_a_printed_layout_reads_a_file_as_its_name_does(name):
    printed = tomllib.loads(CliRunner().invoke(app, ["layout", name]).output)["imports"][name]
    assert import_for(as_file(FILES[name]), Import()).format == name
    assert (
        mapped(FILES[name], "RUB", **printed) == mapped(FILES[name], "RUB", format=name) == mapped(FILES[name], "RUB")
    )


def test_woocommerces_export_is_recognised_and_any_other_file_is_refused():
    with_shopifys_columns = "Type,SKU,Name,Regular price,Handle,Title,Price\n,,,,,,1\n"
    assert import_for(as_file(with_shopifys_columns), Import()).format == "woocommerce"
    with pytest.raises(BadFileError, match="With no `match` it must have a known layout"):
        mapped("Code,Title,Price\n1,Tee,10\n")
    with pytest.raises(BadFileError, match='has no column "Handle"'):
        mapped("Code,Title,Price\n1,Tee,10\n", format="shopify")


def test_single_keys_override_a_layout():
    settings = {
        "format": "shopify",
        "match": {"sku": "X-{Variant SKU}"},
        "without": ["images"],
        "fields": {"categories": {"value": "Imported"}, "slug": {"default": "none"}},
        "on_create": {"description": "Title"},
    }
    one, rows = Import(**settings), mapped(SHOPIFY, **settings)
    assert picked(rows, CATEGORIES, "description", "images")["X-H"] == ([["Imported"]], "Hat", None)
    assert not any("images" in row for row in rows.values())
    assert one.on_create.keys() == {"slug", "description"}
    assert Import(**one.model_dump(exclude_unset=True)) == one
    with pytest.raises(BadFileError, match='has no column "Titel"'):
        mapped(SHOPIFY, format="shopify", fields={"name": "Titel"})


def test_owns_limits_a_layout_whether_it_is_named_or_recognised():
    owns = ["regular_price", "stock_quantity"]
    named, recognised = Import(format="google", owns=owns), import_for(as_file(RSS), Import(owns=owns))
    assert named == recognised
    assert (named.claims, "name" in named.on_create, named.reads_orders) == (set(owns), True, True)
    assert not named.may_take_own_export


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"fields": {"name": "Title"}}, "or a `format`"),
        ({"without": ["images"]}, "without needs a format"),
        ({"format": "yml", "without": ["slug"]}, "the layout yml does not have"),
        ({"format": "woocommerce", "match": {"sku": "SKU"}}, "takes no match"),
        ({"format": "yml", "fields": "name"}, "valid dictionary"),
    ],
)
def test_slips_in_the_settings_are_named(settings, fault):
    with pytest.raises(ValidationError, match=fault):
        Import(**settings)


async def test_one_import_takes_each_layout_and_the_same_file_changes_nothing(grocer):
    grocer.shop.keep_only(NO_POST)
    grocer.shop.set_option("woocommerce_currency", "RUB")
    grocer.hub.settings["imports"] = {"feed": {}}
    for content in (magento(), YML.replace(b"picture>", b"unused>")):
        run = await grocer.run("feed", content)
        assert counts(await grocer.run("feed", content)).keys() <= {"unchanged", "rejected", "ignored", "warnings"}
        assert any("base_url" in note for note in run.progress.notes) == (content == magento())
        assert any("prices are taken as RUB" in note for note in run.progress.notes) == (content == magento())
    assert families(grocer) == {
        "T": {"T-S": "8.0000"},
        "C": "10.0000",
        "group-1": {"1": "800", "2": "900"},
        "3": "5",
        "4": "5",
    }


async def test_a_layout_never_publishes_what_is_to_be_reviewed_but_still_withdraws(grocer):
    grocer.shop.keep_only(NO_POST)
    grocer.hub.settings["imports"] = {"feed": {"create_as": "draft"}}
    rows = [shopify_row("tee", Status="active"), shopify_row("cap", Status="active")]
    await grocer.run("feed", sheet(*rows))
    grocer.shop.set_post(grocer.id_of("cap", "_sku"), post_status="publish")
    await grocer.run("feed", sheet(*rows))
    assert families(grocer) == {"cap": "10.00"}
    await grocer.run("feed", sheet(rows[0], shopify_row("cap", Status="archived")))
    assert families(grocer) == {}


def test_a_file_that_a_spreadsheet_saved_with_decimal_commas_keeps_its_thousands():
    stock = {"Variant Inventory Tracker": "shopify", "Variant Inventory Qty": "1.200"}
    shopify = sheet(shopify_row("mug", price="8,25", sku="M", **stock), delimiter=";")
    of_magento = sheet(magento_row("M", price="8,25", qty="1.200"), delimiter=";")
    for content in (shopify, of_magento):
        assert picked(mapped(content), "regular_price", "stock_quantity") == {"M": ("8.25", 1200)}


@pytest.mark.parametrize(("date", "day"), [("3/4/37", (3, 4)), ("20.03.2037", (3, 20)), ("04.03.2037", None)])
def test_a_date_with_dots_is_not_taken_for_magentos_month_first(date, day):
    row = mapped(sheet(magento_row("M", special_price="5", special_price_from_date=date)))["M"]
    if day:
        assert row["sale_from"] == datetime(2037, *day, tzinfo=UTC).timestamp()
    else:
        assert "could have its day or its month first" in row


def test_a_known_layouts_header_alone_is_refused_for_having_no_rows():
    with pytest.raises(BadFileError, match="has no rows"):
        mapped("Handle,Title,Variant Price\n")
