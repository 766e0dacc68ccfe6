"""Google's and Meta's feeds, item by item."""

from datetime import UTC, datetime, timedelta

import pytest

from shopsync.core.errors import SettingsError
from shopsync.features.exports.format import ShopName
from shopsync.features.exports.formats import open_format
from shopsync.features.exports.formats.texts import plain_description
from tests.support.exports import TOKEN, items_in, product, settings_with, variation


def rendered(record, format_="google", **export):
    """The items that are in the feed, by ID, and the reasons that are given."""
    feed = open_format(
        settings_with(format=format_, **export), "feed", ShopName("Tom &amp; Co", "https://shop.example")
    )
    items = feed.items(record, 1)
    content = feed.head(0) + b"".join(one.data for one in items) + feed.tail()
    return items_in(content), {one.id: one.reason for one in items if one.reason}


def only_item(format_="google", export=(), **values):
    (item,) = rendered(product(**values), format_, **dict(export))[0].values()
    return item


def image(address):
    return {"id": 1, "src": address, "name": "", "alt": ""}


def attribute(name, *options, slug="", varies=False, **more):
    naming = {"id": 0, "name": name, "slug": slug or name}
    return naming | {"position": 0, "visible": True, "variation": varies, "options": options, **more}


def option(name, value, slug=""):
    return {"id": 0, "name": name, "slug": slug or name, "option": value}


def term(name, *above):
    return {
        "id": 1,
        "name": name,
        "slug": name.lower(),
        "ancestors": [{"id": 2, "name": one, "slug": ""} for one in above],
    }


def test_a_simple_product_has_the_fields_of_each_specification():
    values = {
        "global_unique_id": "0012345678905",
        "brands": [term("B&amp;O")],
        "categories": [term("Tents", "Outdoor"), term("Uncategorized"), term("Sale")],
        "weight": "1.50",
        "dimensions": {"length": "300", "width": "205", "height": "100"},
        "dimension_unit": "mm",
    }
    common = {
        "id": "7",
        "title": "Tent",
        "description": "For two.",
        "link": "https://shop.example/tent/",
        "image_link": "https://shop.example/tent.jpg",
        "price": "20.00 EUR",
        "gtin": "0012345678905",
        "condition": "new",
        "brand": "B&O",
        "shipping_weight": "1.5 kg",
    }
    sides = {"length": "30 cm", "width": "20.5 cm", "height": "10 cm"}
    assert only_item(**values) == common | {
        "availability": "in_stock",
        "product_type": ["Outdoor > Tents", "Sale"],
        "product_weight": "1.5 kg",
        **{f"{kind}_{side}": length for kind in ("product", "shipping") for side, length in sides.items()},
    }
    assert only_item("meta", **values) == common | {"availability": "in stock", "product_type": "Outdoor > Tents"}


def test_each_variation_is_an_item_with_its_group_link_and_options():
    greek = [{"id": 5, "name": "Κόκκινο", "slug": "%ce%ba"}]
    record = product(
        type="variable",
        global_unique_id="5900000000015",
        attributes=[
            attribute("Χρώμα", "Κόκκινο", slug="pa_χρωμα", varies=True, terms=greek),
            attribute("Größe", "S", "M", varies=True),
            attribute("Fit", "Slim", varies=True),
            attribute("Material", "Wool", "Silk"),
        ],
        variations=[
            variation(
                8,
                attributes=[option("Χρώμα", "%ce%ba", "pa_χρωμα"), option("Größe", "S"), option("Fit", "Slim")],
                image=image("https://shop.example/red.jpg"),
                description="Red.",
                permalink="https://shop.example/tent/?attribute_pa_%25cf%2587=%25ce%25ba&attribute_b=5%25",
            ),
            variation(9, stock_status="outofstock", global_unique_id="5900000000022"),
            variation(10, price="", regular_price=""),
            variation(11, attributes=[option("Χρώμα", "blue", "pa_χρωμα") | {"option_slug": "blue"}]),
        ],
    )
    items, reasons = rendered(record)
    assert reasons == {10: "it has no price", 11: "its product's page does not offer one of its options"}
    assert {
        "item_group_id": "7",
        "title": "Tent - Κόκκινο, S, Slim",
        "description": "Red. For two.",
        "link": "https://shop.example/tent/?attribute_pa_%25cf%2587=%ce%ba&attribute_b=5%25",
        "image_link": "https://shop.example/red.jpg",
        "additional_image_link": "https://shop.example/tent.jpg",
        "color": "Κόκκινο",
        "size": "S",
        "material": "Wool/Silk",
        "product_detail": ["Fit", "Slim"],
        "identifier_exists": "no",
    }.items() <= items[8].items()
    assert (items[9]["availability"], items[9]["gtin"], "size" in items[9]) == ("out_of_stock", "5900000000022", False)
    of_meta = rendered(record, "meta")[0][8]
    assert (of_meta["additional_variant_attribute"], of_meta["brand"]) == (["Fit", "Slim"], "Tom & Co")

    items, reasons = rendered(record, item_id="sku", item_id_prefix="wc_")
    assert (items["wc_TENT-8"]["item_group_id"], len(items)) == ("wc_TENT", 2)
    record.variations[0].sku = ""
    assert rendered(record, item_id="sku")[1][8] == "it has no SKU of its own"
    record.name = "Long " * 50
    assert rendered(record)[0][8]["title"].endswith(" - Κόκκινο, S, Slim")


SALE = {"price": "15", "sale_price": "15", "on_sale": True}
END = {"date_on_sale_to_gmt": "2027-02-01T22:59:59"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (SALE, ("20.00 EUR", "15.00 EUR", None)),
        (SALE | {"date_on_sale_from_gmt": "2027-01-01T00:00:00"}, ("20.00 EUR", "15.00 EUR", None)),
        (SALE | END, ("20.00 EUR", "15.00 EUR", "2026-05-01T08:00:00+00:00/2027-02-01T22:59:59+00:00")),
        ({"sale_price": "15"} | END, ("20.00 EUR", None, None)),
        # Until WooCommerce turns a simple product's price, the old one is what its page shows and its cart charges.
        (SALE | END | {"on_sale": False}, ("15.00 EUR", None, None)),
        (SALE | {"price": "20"}, ("20.00 EUR", None, None)),
        ({"regular_price": ""}, ("20.00 EUR", None, None)),
        ({"price": "1999.5", "currency": "JPY"}, ("2000 JPY", None, None)),
    ],
)
def test_the_price_is_the_one_that_is_charged(values, expected):
    assert tuple(map(only_item(**values).get, ("price", "sale_price", "sale_price_effective_date"))) == expected


def test_a_backorder_has_the_date_that_google_needs():
    items, reasons = rendered(product(stock_status="onbackorder"))
    assert (items[7]["availability"], "set backorder_days" in reasons[7]) == ("backorder", True)
    items, reasons = rendered(product(stock_status="onbackorder"), backorder_days=3)
    wait = datetime.fromisoformat(items[7]["availability_date"]) - datetime.now(UTC)
    assert (timedelta(2) < wait < timedelta(4), reasons) == (True, {})
    assert only_item("meta", stock_status="onbackorder")["availability"] == "available for order"


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"price": ""}, "no price"),
        ({"price": "0.001"}, "price is zero"),
        ({"images": []}, "no image"),
        ({"images": [image("https://shop.example/a.SVG?v=1")]}, "no image in a format"),
        ({"name": " <b></b> "}, "no title"),
        ({"permalink": "https://shop.example/" + "ą" * 400}, "link is too long"),
        ({"type": "external"}, "not sold in the shop"),
        ({"type": "grouped"}, "its members are items"),
        ({"type": "variable"}, "no enabled variations"),
    ],
)
def test_what_a_channel_would_refuse_is_left_out_with_the_reason(values, reason):
    items, reasons = rendered(product(**values))
    assert (items, reason in reasons[7]) == ({}, True)


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("590-0000-000015", "5900000000015"),
        ("96385074", "96385074"),
        ("15900000000012", "15900000000012"),
        ("080442957X", "9780804429573"),
        ("5900000000016", "check digit is wrong"),
        ("2000000000008", "shop's own codes"),
        ("212345678909", "shop's own codes"),
        ("0000000000000", "shop's own codes"),
        ("12345", "does not have 8, 12, 13 or 14 digits"),
    ],
)
def test_only_a_gtin_that_passes_is_sent(stored, sent):
    items, reasons = rendered(product(global_unique_id=stored))
    assert items[7].get("gtin") == sent or (sent in reasons[7] and "gtin" not in items[7])


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<!-- wp:list --><ul><li>One</li><li>T<b>w</b>o</li></ul><!-- /wp:list -->", "One Two"),
        ("a<br/>b<script>var x = '<p>';</script><style>p {}</style>\r\n\tc&nbsp; d", "a b c d"),
        ('<a title="a > b" href="x">link</a> 1 < 2 > 0 &lt;b&gt;', "link 1 < 2 > 0 <b>"),
        ('[vc_row][box]Text[/box] [gallery] [ad id="1"] [embed]https://x.example[/embed][/vc_row]', "Text"),
        ("[2 pack] [XL] [new] [see below]", "[2 pack] [XL] [new] [see below]"),
        ("a\x00\x08b\ufffe&#1;&#xD800; ]]> 🐟", "ab\ufffd ]]> 🐟"),
        ("Fine <!-- an open comment", "Fine"),
    ],
)
def test_a_description_is_the_text_that_a_visitor_sees(markup, text):
    assert plain_description(markup) == only_item(description=markup)["description"] == text


def test_meta_gets_only_jpeg_and_png():
    webp, png = (image(f"https://shop.example/a.{ending}") for ending in ("webp", "png"))
    assert only_item("google", images=[webp, png])["image_link"] == webp["src"]
    item = only_item("meta", images=[webp, png])
    assert (item["image_link"], item.get("additional_image_link")) == (png["src"], None)
    assert rendered(product(images=[webp]), "meta") == ({}, {7: "it has no image in a format that the channel takes"})


def test_texts_and_images_stay_within_each_channels_limits():
    images = [image(f"https://sklep.żółw.pl/zdjęcie {number}.jpg?a=1&b=2") for number in range(30)]
    values = {"name": "R&D " * 100, "description": "word & " * 3000, "images": images}
    for format_, limits in (("google", (150, 5000, 10)), ("meta", (200, 9999, 20))):
        item = only_item(format_, **values)
        sizes = [len(item[name]) for name in ("title", "description", "additional_image_link")]
        assert all(limit - 6 < size <= limit for size, limit in zip(sizes, limits, strict=True))
        assert item["image_link"] == "https://sklep.xn--w-uga1v8h.pl/zdj%C4%99cie%200.jpg?a=1&b=2"
    assert only_item(description="<img src=a>", short_description="Brief.")["description"] == "Brief."
    assert only_item(description="")["description"] == "Tent"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"weight": "2", "weight_unit": "lbs"}, {"product_weight": "2 lb", "shipping_weight": "2 lb"}),
        ({"weight": "2", "virtual": True}, {}),
        ({"weight": "0", "dimensions": {"length": "0.5", "width": "-", "height": ""}}, {}),
        ({"weight": "5000", "dimensions": {"length": "5", "width": "", "height": ""}}, {"product_length": "5 cm"}),
        (
            {"dimensions": {"length": "5", "width": "1", "height": "1"}, "dimension_unit": "yd"},
            {"product_length": "180 in", "product_width": "36 in", "product_height": "36 in"},
        ),
    ],
)
def test_measures_are_sent_only_in_googles_units_and_ranges(values, expected):
    item = only_item(**values)
    assert {name: text for name, text in item.items() if name.startswith(("product_", "shipping_"))} == expected


def test_traits_come_from_named_attributes_and_then_from_defaults():
    export = {"attributes": {"color": "Odcień"}, "defaults": {"brand": "Ours", "gender": "unisex", "mpn": "M-1"}}
    attributes = [attribute("odcien", "Sand"), attribute("Color", "Red"), attribute("Gender", "Women")]
    item = only_item(export=export, attributes=[*attributes, attribute("Condition", "Like new")])
    assert [item.get(name) for name in ("color", "brand", "gender", "identifier_exists")] == [
        "Sand",
        "Ours",
        "female",
        None,
    ]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ({"token": "short"}, "16 characters or more"),
        ({"token": TOKEN}, "a token of its own"),
        ({"defaults": {"condition": "nowy"}}, "condition must be one of"),
        ({"format": "jsonl", "item_id": "sku"}, "only for the formats google and meta"),
        ({"include": {"categories": {"ids": [1]}}}, "write include.products"),
        ({"upload": {}}, "takes one of folder, sftp and ftp"),
        ({"upload": {"folder": "a", "file_name": "../a.xml"}}, "file_name"),
        ({"currency": "USD"}, "rates.fixed lacks USD"),
    ],
)
def test_settings_that_cannot_work_are_refused(export, message):
    others = {"admin_token": TOKEN, "rates": {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4}}}
    with pytest.raises(SettingsError, match=message):
        settings_with(others, **{"format": "google"} | export)
