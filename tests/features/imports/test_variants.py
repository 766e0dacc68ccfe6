"""Variants as suppliers send them: by a group's ID, nested, or with attributes that the data names."""

import json

import pytest
from pydantic import ValidationError

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.variants import sorting
from shopsync.features.imports.map.variants.options import shared_name
from shopsync.settings.imports import Import
from tests.support.erp import add_languages
from tests.support.grocery import counts, gtin, remarks
from tests.support.layouts import NO_POST, families, mapped, picked, sheet, shopify_row

FIELDS = {"name": "Name", "regular_price": "Price", "attribute:Size": "Size"}
GROUPED = {"match": {"sku": "SKU"}, "variants": {"group": "Group"}, "fields": FIELDS}
HEADER = "Group,SKU,Name,Size,Price\n"


def test_a_groups_rows_need_not_be_adjacent():
    rows = mapped(HEADER + "T,T-S,Tee S,S,10\n,C,Cap,,5\nM,M-1,Mug,XL,7\nt,T-M,Tee M,M,11\n", **GROUPED)
    assert picked(rows, "parent", "type", "name", "attribute:Size", "regular_price") == {
        "T": ("", "variable", "Tee", ["S", "M"], None),
        "T-S": ("T", None, None, ["S"], "10"),
        "T-M": ("T", None, None, ["M"], "11"),
        "C": ("", None, "Cap", None, "5"),
        "M-1": ("", None, "Mug", ["XL"], "7"),
    }


@pytest.mark.parametrize(
    ("lines", "parents"),
    [
        # The first variant's SKU serves as the group's ID.
        ("7,7,Tee,S,10\n7,8,Tee,M,10", {"7-group": "", "7": "7-group", "8": "7-group"}),
        ("7,1,Tee,S,10\n7,2,Tee,M,10\n,7,Cap,,5", {"7-group": "", "1": "7-group", "2": "7-group", "7": ""}),
        # The product has a row of its own.
        ("T,1,Tee,S,10\nT,T,Tee,,\nT,2,Tee,M,10", {"T": "", "1": "T", "2": "T"}),
        ("T,,Tee,S,10\nT,,,Extra large,10", {"T": "", "T/S": "T", "T/Extra-large": "T"}),
        ("T,,Tee,S,10\nT,,,M,10\nT-S,,Cap,,5", {"T": "", "T/S": "T", "T/M": "T", "T-S": ""}),
        ("T,X,Tee,S,10\nT,X,,M,10", {"T": "", "X/S": "T", "X/M": "T"}),
        ("T,1,Tee,S,10\nT,2,,M,10\nT,2,,M,10", {"T": "", "1": "T", "2": "T"}),
        ("T,,Tee,S,10", {"T": ""}),
    ],
)
def test_every_product_and_variation_gets_a_sku_of_its_own(lines, parents):
    assert {sku: row["parent"] for sku, row in mapped(f"{HEADER}{lines}\n", **GROUPED).items()} == parents


def test_a_long_made_sku_is_cut_and_stays_its_own():
    long = "x" * 120
    skus = list(mapped(f"{HEADER}T,,Tee,{long}1,10\nT,,,{long}2,10\n", **GROUPED))
    assert [len(sku) for sku in skus] == [1, 100, 100]


def test_values_are_carried_down_and_rows_may_hold_only_an_image():
    fields = {"name": "Name", "regular_price": "Price", "images": "Image", "attribute:{Option}": "Value"}
    text = (
        "Group,SKU,Name,Option,Value,Price,Image\n"
        "T,T-S,Tee,Size,S,10,https://a.example/1.png\n,T-M,,,M,,\n,,,,,,https://a.example/2.png\n"
        "C,C-1,Cap,,,5,https://a.example/3.png\n,,,,,,https://a.example/4.png\n"
    )
    rows = mapped(text, match={"sku": "SKU"}, variants={"group": "Group", "carry": ["Group", "Price"]}, fields=fields)
    images = [f"https://a.example/{number}.png" for number in range(1, 5)]
    assert picked(rows, "attribute:Size", "regular_price", "images") == {
        "T": (["S", "M"], None, images[:2]),
        "T-S": (["S"], "10", images[:1]),
        "T-M": (["M"], "10", None),
        "C-1": (None, "5", images[2:]),
    }


NESTED_XML = """<items><item id="T"><name>Tee</name><variants>
<variant><sku>T-S</sku><price>10.00</price>
<opt name="Size">S</opt><opt name="Fit"/><opt name="Colour">Red</opt></variant>
<variant><sku>T-M</sku><price>11.00</price>
<opt name="Colour">Red</opt><opt name="Size">M</opt></variant>
</variants></item></items>"""
NESTED_JSON = [
    {"sku": "T-S", "price": 10, "opt": {"Size": "S", "Fit": None, "Colour": "Red"}},
    {"sku": "T-M", "price": 11, "opt": {"Colour": "Red", "Size": "M"}},
]


@pytest.mark.parametrize(
    ("content", "nested", "group", "start", "label", "option"),
    [
        (NESTED_XML, "variants/variant", "@id", "variants/variant/", "opt/@name", "opt"),
        (json.dumps([{"id": "T", "name": "Tee", "all": NESTED_JSON}]), "all", "id", "all.", "opt.*.@key", "opt.*"),
    ],
    ids=["xml", "json"],
)
def test_variants_may_be_nested_in_their_item(content, nested, group, start, label, option):
    fields = {"name": "name", "regular_price": f"{start}price", f"attribute:{{{start}{label}}}": start + option}
    rows = mapped(content, nested=nested, match={"sku": f"{start}sku"}, variants={"group": group}, fields=fields)
    assert picked(rows, "name", "regular_price", "attribute:Size", "attribute:Colour", "attribute:Fit") == {
        "T": ("Tee", None, ["S", "M"], ["Red"], None),
        "T-S": (None, "10.00", ["S"], None, None),
        "T-M": (None, "11.00", ["M"], None, None),
    }


def test_the_data_names_attributes_without_variants_too():
    fields = {
        "attribute:{Key}": "Value",
        "attribute:*": {"column": "More", "pairs": ",", "split": "|", "skip": ["cost"]},
    }
    text = sheet(
        {"SKU": "A", "Key": "Colour", "Value": "Red", "More": 'eco_line=Wool, washed|Silk,cost=3,note="a,b=c"'},
        {"SKU": "B", "Value": "Red"},
        {"SKU": "C", "More": "wool"},
    )
    rows = mapped(text, match={"sku": "SKU"}, creates=False, fields=fields)
    assert {name: value for name, value in rows.pop("A").items() if ":" in name} == {
        "attribute:Colour": ["Red"],
        "attribute:Eco line": ["Wool, washed", "Silk"],
        "attribute:Note": ["a,b=c"],
    }
    assert rows == {
        "B": '"Red" is the option of an attribute that has no name',
        "C": '"wool" is not a list such as color=Red,size=S',
    }


@pytest.mark.parametrize(
    ("names", "options"), [(("Tea 100 g", "Tea 250 g"), ["100", "250"]), (("Tea", "Tea"), ["T-1", "T-2"])]
)
def test_variants_that_no_attribute_tells_apart_get_one(names, options):
    rows = mapped(f"{HEADER}T,T-1,{names[0]},,10\nT,T-2,{names[1]},,20\n", **GROUPED)
    assert rows["T"]["attribute:Variant"] == options


@pytest.mark.parametrize(
    ("names", "shared"),
    [
        (["Tee, red (size S)", "Tee, blue (size M)"], "Tee"),
        (["Red Wool Hat - S", "Blue Wool Hat - M"], "Wool Hat"),
        (["Red", "Blue"], "Red"),
    ],
)
def test_a_product_is_named_by_what_its_variants_names_share(names, shared):
    assert shared_name(names, ["Size"]) == shared


def test_a_bad_variant_is_rejected_alone_and_no_product_is_made_of_none():
    lines = "T,1,Tee,S,dear\nT,2,,M,10\nC,3,Cap,S,5 EUR\nC,4,,M,\nM,5,Mug,S,7\nM,5,,S,8\n"
    assert picked(mapped(HEADER + lines, **GROUPED), "name", "parent") == {
        "T": ("Tee", ""),
        "1": 'Price: "dear" is not a number',
        "2": (None, "T"),
        4: """Price: "5 EUR" is not in the shop's currency""",
        5: "it is new, and has no sensible price",
        6: "line 7 is about the same variant, and says something else",
        7: "line 6 is about the same variant, and says something else",
    }


def test_a_first_row_that_is_left_out_still_names_its_product():
    rows = mapped(HEADER + "T,1,Tee,S,10\nT,2,,M,10\nT,3,,L,10\n", where="{Size} != 'S'", **GROUPED)
    assert (list(rows), rows["T"]["name"], rows["T"]["attribute:Size"]) == (["T", "2", "3"], "Tee", ["M", "L"])


def test_a_huge_group_is_taken_for_the_wrong_column(monkeypatch):
    monkeypatch.setattr(sorting, "MAX_GROUP_ROWS", 2)
    with pytest.raises(BadFileError, match=r"more than 2 rows .* starts on line 2: is variants.group the right column"):
        mapped(HEADER + "T,1,Tee,S,10\nT,2,,M,10\nT,3,,L,10\n", **GROUPED)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"variants": {}}, "either group or members"),
        ({"match": {"sku": "SKU", "parent": "Group"}}, "neither match.parent nor warehouses"),
        ({"fields": FIELDS | {"attribute:*": "More"}}, "pairs go together"),
    ],
)
def test_slips_in_the_settings_are_named(settings, fault):
    with pytest.raises(ValidationError, match=fault):
        Import(**GROUPED | settings)


@pytest.fixture
def feed(grocer):
    """Imports Shopify's rows into an empty shop, and checks that the same file then changes nothing."""
    grocer.shop.keep_only(NO_POST)
    grocer.hub.settings["imports"] = {"feed": {}}
    grocer.hub.settings.setdefault("sync", {})["removal_cap_percent"] = 100

    async def run(*rows, name="feed"):
        first = await grocer.run(name, sheet(*rows))
        assert not remarks(first)
        assert counts(await grocer.run(name, sheet(*rows))).keys() == {"unchanged"}
        return families(grocer)

    return run


async def test_a_product_gains_and_loses_variants_and_stays_the_same_post(grocer, feed):
    barcode = {"Variant Barcode": gtin(1), "Variant Inventory Qty": "4"}
    small, medium = shopify_row("tee", "S", "10.00", "T1", **barcode), shopify_row("tee", "M", "11.00", "T2")
    caps = [shopify_row("cap", size) for size in "SML"]
    assert await feed(shopify_row("tee", sku="T1", **barcode), shopify_row("cap")) == {"T1": "10.00", "cap": "10.00"}
    posts = grocer.shop.public_ids()

    dry = await grocer.run("feed", sheet(small, medium, *caps[:2]), dry_run=True)
    assert counts(dry) == {"created": 4, "updated": 2}
    assert await feed(small, medium, *caps[:2]) == {
        "tee": {"T1": "10.00", "T2": "11.00"},
        "cap": {"cap/S": "10.00", "cap/M": "10.00"},
    }
    assert (grocer.meta(1, "_sku"), grocer.meta(1, "_stock"), grocer.meta(1, "attribute_pa_size")) == ("T1", "4", "s")
    assert await feed(medium, *caps[1:]) == {"tee": {"T2": "11.00"}, "cap": {"cap/M": "10.00", "cap/L": "10.00"}}
    assert await feed(small, medium, shopify_row("cap", price="9.00", sku="C9")) == {
        "tee": {"T1": "10.00", "T2": "11.00"},
        "C9": "9.00",
    }
    assert grocer.shop.public_ids() == posts


async def test_products_that_share_codes_keep_theirs_in_any_order(grocer, feed):
    barcode = {"Variant Barcode": gtin(1)}
    tee = [shopify_row("tee", "S", sku="T1", **barcode), shopify_row("tee", "M", sku="T2")]
    gift = shopify_row("gift", price="20.00", sku="T1", **barcode)
    expected = {"tee": {"T1": "10.00", "T2": "10.00"}, "T1-gift": "20.00"}
    assert await feed(*tee, gift) == await feed(gift, *tee) == await feed(gift) == expected
    assert grocer.meta(1, "_sku") == "T1"


async def test_products_whose_variants_all_have_one_sku_keep_theirs_too(grocer, feed):
    tee = [shopify_row("tee", size, sku="X") for size in "SM"]
    copy = [shopify_row("copy", size, "20.00", "X", **{"Variant Barcode": gtin(ord(size))}) for size in "SM"]
    expected = {"tee": {"X/S": "10.00", "X/M": "10.00"}, "copy": {"X/S-copy": "20.00", "X/M-copy": "20.00"}}
    assert await feed(*tee, *copy) == expected
    assert counts(await grocer.run("feed", sheet(*copy, *tee))) == {"unchanged": 6}
    assert await feed(*copy) == expected


async def test_the_shops_own_products_keep_their_shape(grocer, feed):
    own = "Type,SKU,Name,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)\n"
    own += "simple,mug,Staff's mug,3,,,\nsimple,C1,Cap,4,,,\nvariable,OURS,Tee,,,Size,S\nvariation,T1,,5,OURS,Size,S\n"
    grocer.hub.settings["imports"]["own"] = {"owns": []}
    await grocer.run("own", own)
    rows = [
        shopify_row(name, size, sku=f"{name[0].upper()}{number}")
        for name in ("tee", "mug", "cap")
        for number, size in ((1, "S"), (2, "M"))
    ]
    assert await feed(*rows) == {
        "OURS": {"T1": "10.00", "T2": "10.00"},
        "mug": "3",
        "mug-group": {"M1": "10.00", "M2": "10.00"},
        "C1": "10.00",
        "C2": "10.00",
    }


async def test_suppliers_share_variations_by_barcode_and_never_by_their_own_numbers(grocer, feed):
    def rows(handle, price):
        shared = [
            shopify_row(handle, size, price, f"{handle}-{size}", **{"Variant Barcode": gtin(ord(size))})
            for size in "SM"
        ]
        return *shared, shopify_row(f"{handle}-cap", price=price, sku="1")

    grocer.hub.settings["imports"] = {
        "feed": {"supplier": True},
        "b": {"supplier": True, "price": {"markup": {"percent": 50}}},
    }
    await feed(*rows("tee", "10.00"))
    assert await feed(*rows("shirt", "6.00"), name="b") == {
        "tee": {"tee-S": "9.00", "tee-M": "9.00"},
        "1": "10.00",
        "1-b": "9.00",
    }


async def test_a_variant_that_a_file_lacks_stays_unless_files_are_complete(grocer):
    grocer.shop.keep_only(NO_POST)
    fields = FIELDS | {"attribute:Colour": "Colour"}
    grocer.hub.settings["imports"] = {"feed": GROUPED | {"fields": fields}}
    header = "Group,SKU,Name,Size,Colour,Price\n"
    await grocer.run("feed", header + "T,1,Tee,S,Red,10\nT,2,Tee,S,Blue,10\n")
    await grocer.run("feed", header + "T,3,Tee,S,Green,12\n")
    assert families(grocer) == {"T": {"1": "10", "2": "10", "3": "12"}}
    assert grocer.shop.meta(grocer.id_of("3", "_sku"), "attribute_pa_colour") == "green"


async def test_each_language_gets_its_own_product_of_a_group(grocer):
    grocer.shop.keep_only(NO_POST)
    add_languages(grocer.shop, "pl", "en")
    languages = {"pl": {"fields": {"name": "Name"}}, "en": {"fields": {"name": "English"}}}
    fields = {name: column for name, column in FIELDS.items() if name != "name"}
    grocer.hub.settings["imports"] = {"feed": GROUPED | {"fields": fields, "languages": languages}}
    one = "Group,SKU,Name,English,Size,Price\nT,1,Koszulka,Tee,S,10\n"
    both = one + "T,2,Koszulka,Tee,M,11\n"
    assert counts(await grocer.run("feed", one)) == {"created": 2}
    assert counts(await grocer.run("feed", both)) == {"created": 4, "updated": 2}
    assert counts(await grocer.run("feed", both)) == {"unchanged": 6}
    prices = {
        grocer.shop.column(one, "post_title"): grocer.shop.meta(one, "_price") for one in grocer.shop.public_ids()
    }
    assert prices == {"Koszulka": "10 11", "Tee": "10 11"}
