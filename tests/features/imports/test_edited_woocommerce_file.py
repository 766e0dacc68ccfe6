"""Our export in WooCommerce's format comes back: its own shop takes only the edits, and another takes it all."""

import pytest

from shopsync.sheets.woocommerce import ATTRIBUTE_PARTS
from tests.support.grocery import counts
from tests.support.modes import thorough
from tests.support.sheets import Office, products_in, warnings
from tests.support.site import WritableSite

HERRING, FLASK, COFFEE, CHEESE, RED_S, RED_M = 14, 17, 16, 112, 113, 114
GTIN = "GTIN, UPC, EAN, or ISBN"
# A new cell for each kind of column, as the export writes it.
EDITS = {
    "Type": "simple, virtual",
    GTIN: "96385074",
    "Name": "'=1+1",
    "Is featured?": "1",
    "Description": "One\\n\\nTwo",
    "Date sale price ends": "2036-03-31 23:59:59",
    "Sale price": "100",
    "Stock": "7",
    "Backorders allowed?": "notify",
    "Allow customer reviews?": "0",
    "Weight (lbs)": "2",
    "Categories": "New > Deep\\, cold",
    "Shipping class": "big parcels",
    "Meta: origin": "PL",
    "Attribute 1 value(s)": "Red",
    "Position": "3",
}


@pytest.fixture
def office(writable_shop, make_hub):
    writable_shop.keep_only(HERRING, 15, COFFEE, FLASK, CHEESE)
    return Office(make_hub(writable_shop), format="woocommerce")


async def test_only_edited_cells_are_written_and_never_a_price_that_the_export_worked_out(office):
    office.options["price"] = {"markup": {"percent": 10}}
    shop = office.shop
    shop.set_meta(HERRING, _upsell_ids="a:1:{i:0;i:16;}", _sale_price=200, _sale_price_dates_to=2088367199)
    shop.set_meta(CHEESE, _weight=2)
    shop.set_meta(RED_M, _weight=2)
    sheet = await office.sheet()
    shop.set_meta(HERRING, _stock=57)
    shop.set_meta(RED_S, _stock=4)
    shop.set_post(COFFEE, post_title="Renamed by staff")
    # These three cells are as a spreadsheet saves them.
    sheet[HERRING] |= {GTIN: "5,9E+12", "global_unique_id": "5,9E+12", "Date sale price ends": "05.03.2036 22:59"}
    sheet[COFFEE] |= {"Regular price": "1", "Stock": "9", "Upsells": "SKU-0001", "Attribute 2 global": "1"}
    sheet[FLASK] |= {GTIN: "96385074", "global_unique_id": "5,9E+12"}
    sheet[RED_S]["Stock"] = "30"
    sheet[RED_M]["Weight (lbs)"] = "3"
    sheet.headings = [heading for heading in sheet.headings if not heading.startswith("Attribute 2")]
    run = await office.take(sheet)
    assert counts(run) == {"updated": 3, "unchanged": 8, "warnings": 3}
    assert warnings(run) == [
        'Regular price: "1" is not written: the export worked it out, and the shop stores no such value',
        'Upsells: "SKU-0001" is not written: it is only for reading',
        'Stock: "30" is not written: the shop now has "4", which the export did not',
    ]
    assert [shop.meta(HERRING, key) for key in ("_regular_price", "_stock")] == ["230.49", "57"]
    assert [shop.column(COFFEE, "post_title"), shop.meta(COFFEE, "_stock")] == ["Renamed by staff", "9"]
    assert [shop.meta(FLASK, "_global_unique_id"), shop.meta(RED_M, "_weight")] == ["96385074", "3"]

    sheet.headings.pop()
    assert "lacks the column of stamps" in (await office.take(sheet, state="failed")).message


@thorough
async def test_each_kind_of_cell_can_be_edited_and_edited_back_and_rows_can_be_added(office):
    office.hub.settings["collections"] = {"products": {"fields": ["origin"]}}
    sheet = await office.sheet()
    original = {heading: sheet[HERRING][heading] for heading in EDITS}
    sheet[HERRING] |= EDITS
    sheet.add(sheet[COFFEE], ID="", SKU="COPY", **{GTIN: ""})
    sheet.add(sheet[RED_S], ID="", SKU="VAR-XL", **{"Attribute 2 value(s)": "XL"})
    assert counts(await office.take(sheet)) == {"created": 2, "updated": 1, "unchanged": 10}

    sheet = await office.sheet()
    assert {heading: sheet[HERRING][heading] for heading in EDITS} == EDITS
    assert [row["Name"] for row in sheet.rows if row["SKU"] == "VAR-XL"] == ["Ser wędzony 98 - Red, XL"]
    sheet[HERRING] |= original
    assert counts(await office.take(sheet)) == {"updated": 1, "unchanged": 12}
    sheet = await office.sheet()
    assert {heading: sheet[HERRING][heading] for heading in EDITS} == original


async def test_an_added_row_has_its_links_download_limits_and_attribute_settings(office):
    sheet, shop = await office.sheet(), office.shop
    links = {"Upsells": sheet[HERRING]["SKU"], "Cross-sells": "LATER", "Download limit": "3"}
    sheet.add(Type="simple, downloadable", SKU="BOOK", Name="Book", **{"Regular price": "5"}, **links)
    colour = dict(zip(ATTRIBUTE_PARTS, ("Shade", "Dark, Light", "0", "1", "Light"), strict=True))
    sheet.add(Type="variable", SKU="LATER", Name="Later", **{f"Attribute 1 {part}": colour[part] for part in colour})
    assert counts(await office.take(sheet))["created"] == 2
    book, later = (
        shop.value(f"SELECT post_id FROM wp_postmeta WHERE meta_value = '{one}'") for one in ("BOOK", "LATER")
    )
    stored = [shop.meta(book, key) for key in ("_upsell_ids", "_crosssell_ids", "_download_limit")]
    assert stored == [f"a:1:{{i:0;i:{HERRING};}}", f"a:1:{{i:0;i:{later};}}", "3"]
    assert shop.meta(later, "_default_attributes") == 'a:1:{s:8:"pa_shade";s:5:"light";}'
    assert '"is_visible";i:0' in shop.meta(later, "_product_attributes")
    assert counts(await office.take(sheet)).keys() <= {"unchanged", "warnings"}


async def test_another_shop_takes_the_whole_file(office):
    shop, file = office.shop, await office.exported()
    office.add_order_tables()
    shop.delete([COFFEE])
    run = await office.take(file)
    assert counts(run) == {"unchanged": 11}
    assert run.progress.notes == [
        "the shop no longer has the products of 1 of the rows. To make them again, set same_shop = false"
    ]
    shop.set_option("home", "https://other.example")
    shop.set_option("upload_url_path", "https://shop.example/wp-content/uploads")
    run = await office.take(file)
    assert (counts(run), run.progress.notes) == ({"created": 1, "unchanged": 10}, [])


@thorough
@pytest.mark.parametrize("recording", ["shop.sql", "awkward.sql"])
async def test_an_unedited_file_changes_nothing_and_each_cell_agrees_with_the_shop(mariadb, make_hub, recording):
    mariadb.start()
    office = Office(make_hub(shop := WritableSite(mariadb, recording)), format="woocommerce")
    sheet, before = await office.sheet(), products_in(shop)
    assert counts(await office.take(sheet)).keys() == {"unchanged"}
    assert products_in(shop) == before

    weight = next(heading for heading in sheet.headings if heading.startswith("Weight"))
    for row in sheet.rows:
        row |= {"Description": "New", weight: "9.5", "Shipping class": "New", "Tax class": "zero-rate"}
        row |= {} if row["Parent"] else {"Categories": "New", "Tags": "new", "Images": "", "Name": "New"}
    assert warnings(await office.take(sheet, dry_run=True)) == []
    shop.drop()
