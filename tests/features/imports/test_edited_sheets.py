"""An exported sheet comes back, and only its edited cells are written."""

import time

import pytest

from shopsync.features.imports.read.records import WHY_UNCALCULATED
from tests.support.batch_shop import BatchShop
from tests.support.grocery import counts, remarks
from tests.support.modes import thorough
from tests.support.sheets import EDITS, Office, Sheet, products_in, warnings
from tests.support.site import WritableSite

HERRING, FLASK, COFFEE, CHEESE, RED_S, RED_M = 14, 17, 16, 112, 113, 114
NEVER_BLANK = {"name", "slug", "catalog_visibility", "tax_status", "backorders"}


@pytest.fixture
def office(writable_shop, make_hub):
    writable_shop.keep_only(HERRING, 15, COFFEE, FLASK, CHEESE)
    return Office(make_hub(writable_shop))


def sell(shop, post_id, left):
    shop.set_meta(post_id, _stock=left)


async def test_only_edited_cells_are_written_and_what_both_have_changed_is_reported(office):
    shop, sheet = office.shop, await office.sheet()
    sell(shop, HERRING, 57)
    sell(shop, RED_S, 4)
    shop.set_post(HERRING, post_title="Renamed by staff")
    shop.set_price(COFFEE, "111")
    sheet[HERRING]["regular_price"] = "240,50"
    sheet[COFFEE] |= {"regular_price": "222", "weight": "2"}
    sheet[RED_S]["stock_quantity"] = "30"
    sheet[RED_M]["stock_quantity"] = "30"
    sheet.rows = sorted((row for row in sheet.rows if row["id"] != "15"), key=lambda row: row["name"], reverse=True)
    sheet.headings = [heading for heading in reversed(sheet.headings) if heading not in ("description", "gtin")]
    file, before = office.save(sheet.csv(delimiter=";"), "prices (final) 2.csv"), products_in(shop)

    dry = await office.take(file, dry_run=True)
    assert products_in(shop) == before
    run = await office.take(file)
    assert counts(run) == counts(dry) == {"updated": 3, "unchanged": 7, "warnings": 2}
    assert sorted(warnings(run)) == [
        'regular_price: "222" is not written: the shop now has "111", which the export did not',
        'stock_quantity: "30" is not written: the shop now has "4", which the export did not',
    ]
    assert [shop.meta(HERRING, key) for key in ("_price", "_stock")] == ["240.50", "57"]
    assert shop.column(HERRING, "post_title") == "Renamed by staff"
    assert [shop.meta(COFFEE, key) for key in ("_price", "_weight")] == ["111", "2"]
    assert [shop.meta(one, "_stock") for one in (RED_S, RED_M)] == ["4", "30"]

    await office.undo(run)
    assert [shop.meta(HERRING, "_price"), shop.meta(RED_M, "_stock")] == ["230.49", "2"]
    assert counts(await office.take(file))["updated"] == 3


async def test_the_same_file_again_never_brings_sold_stock_back_but_a_new_export_restocks(office):
    sell(office.shop, HERRING, 5)
    sheet = await office.sheet()
    sheet[HERRING]["stock_quantity"] = "8"
    await office.take(sheet)
    sell(office.shop, HERRING, 5)
    assert counts(await office.take(sheet)) == {"unchanged": 11}
    assert office.shop.meta(HERRING, "_stock") == "5"

    later = await office.sheet()
    later[HERRING]["stock_quantity"] = "8"
    await office.take(later)
    assert office.shop.meta(HERRING, "_stock") == "8"


async def test_every_field_can_be_edited_and_cleared_and_the_next_export_says_the_same(office):
    office.options["columns"] = ["id", *EDITS]
    office.hub.settings["collections"] = {"products": {"fields": ["origin"]}}
    sheet = await office.sheet()
    for part in ({"sku"}, EDITS.keys() - {"sku"}):
        sheet[HERRING].update({name: EDITS[name] for name in part})
        assert counts(await office.take(sheet)) == {"updated": 1, "unchanged": 10}
        edited, sheet = sheet, await office.sheet()
        assert counts(await office.take(edited)) == {"unchanged": 11}
    assert {name: sheet[HERRING][name] for name in EDITS} == EDITS

    sheet[HERRING].update(dict.fromkeys(EDITS.keys() - {"sku"}, ""))
    assert len(warnings(await office.take(sheet))) == len(NEVER_BLANK)
    left = {
        name: cell for name, cell in (await office.sheet())[HERRING].items() if name in EDITS and cell not in ("", "no")
    }
    kept = {name: EDITS[name] for name in NEVER_BLANK - {"backorders"}}
    assert left == kept | {"sku": "0042-A", "categories": "Uncategorized", "menu_order": "0"}


@thorough
async def test_what_the_shop_has_changed_is_found_in_every_field(office):
    office.options["columns"] = ["id", *EDITS.keys() - {"sku", "meta:origin"}]
    ours, theirs = await office.sheet(), await office.sheet()
    theirs[HERRING].update(EDITS)
    await office.take(theirs)
    others = {"gtin": "96385074", "name": "Mine", "slug": "mine", "description": "Mine", "short_description": "Mine"}
    others |= {"regular_price": "9", "sale_to": "2036-01-01", "stock_quantity": "1", "weight": "9", "tags": "mine"}
    others |= {"categories": "Mine", "attributes": "Color: Red", "images": "", "shipping_class": "mine"}
    ours[HERRING].update(others)
    before = products_in(office.shop)
    assert {warning.partition(":")[0] for warning in warnings(await office.take(ours))} == others.keys()
    assert products_in(office.shop) == before


@thorough
@pytest.mark.parametrize("recording", ["awkward.sql", "namesakes.sql"])
async def test_an_unedited_sheet_changes_nothing_and_each_cell_agrees_with_the_shop(mariadb, make_hub, recording):
    mariadb.start()
    office = Office(make_hub(shop := WritableSite(mariadb, recording)), format="xlsx")
    content, before = await office.exported(), products_in(shop)
    assert counts(await office.take(content)).keys() == {"unchanged"}
    assert products_in(shop) == before

    sheet = Sheet(content)
    for row in sheet.rows:
        row |= {"description": "New", "weight": 9.5, "attributes": "" if row["parent"] else "Finish: Matt"}
        row |= {} if row["parent"] else {"categories": "New", "tags": "new", "images": "", "name": "New"}
    assert [one for one in warnings(await office.take(sheet.xlsx(), dry_run=True)) if "the shop now has" in one] == []
    shop.drop()


async def test_rows_are_added_by_typing_and_by_copying_and_only_once(office):
    shop, sheet = office.shop, await office.sheet()
    sheet.rows.insert(0, sheet[HERRING] | {"sku": "COPY", "name": "Copy", "regular_price": "9"})
    sheet.add(sheet[RED_S], id="", sku="VAR-XL", attributes="Color: Red | Size: XL")
    sheet.add(sku="TYPED", name="Typed", regular_price="5", stock_quantity="3", sale_price="4")
    sheet.add(sku="TEE-1", parent="TEE", regular_price="7", attributes="Fit: Slim")
    sheet.add(sku="TEE", name="Tee")
    sheet.add(name="No code", regular_price="5")
    sheet.add(sku="FREE", name="No price")
    run = await office.take(sheet)
    assert counts(run) == {"created": 5, "unchanged": 11, "rejected": 2}
    assert list(remarks(run).values()) == [
        "it is an added row, and has neither a SKU nor a barcode",
        "it is new, and has no sensible price",
    ]
    now = {row["sku"]: row for row in (await office.sheet()).rows}
    names = ("name", "regular_price", "gtin", "categories", "attributes", "images")
    original = [now["SKU-0001"][name] for name in names]
    assert original[:3] == ["Śledź w oleju 1", "230.49", "'5900000000015"]
    assert [now["COPY"][name] for name in names] == ["Copy", "9", "", *original[3:]]
    assert [now[sku]["name"] for sku in ("VAR-XL", "TEE-1")] == ["Ser wędzony 98 - Red, XL", "Tee - Slim"]

    shop.set_meta(int(now["TYPED"]["id"]), _stock=1, _sale_price="")
    before, again = products_in(shop), await office.take(sheet)
    assert products_in(shop) == before
    assert warnings(again) == [
        "it is an added row, but its product is in the shop already, so these cells are not written:"
        " sale_price, stock_quantity. Export the product, and edit that row"
    ]


async def test_a_row_that_may_be_about_another_product_is_rejected(office):
    shop, sheet = office.shop, await office.sheet()
    sheet[HERRING] |= {"sku": "COPY", "name": "A copy, whose original was deleted"}
    first, second = sheet[RED_S], sheet[RED_M]  # as if sorted without the stamps
    first[sheet.stamp], second[sheet.stamp] = second[sheet.stamp], first[sheet.stamp]
    sheet[COFFEE]["regular_price"] = sheet[FLASK]["regular_price"] = sheet[15]["regular_price"] = "99"
    shop.set_post(COFFEE, post_date_gmt="2027-01-03 10:00:00", post_title="Another, since a restore")
    shop.set_meta(COFFEE, _sku="OTHER")
    shop.set_post(FLASK, post_status="trash")
    sheet[15][sheet.stamp] = sheet[15][sheet.stamp].replace("A", "B", 1)
    sheet[115]["sku"] = "VAR-1-4"
    sheet[117]["regular_price"] = "cheap"
    sheet[118].update(dict.fromkeys(sheet.headings[:-1], ""))
    before, run = products_in(shop), await office.take(sheet)
    assert products_in(shop) == before
    assert {line: reason.partition(". ")[0] for line, reason in remarks(run).items()} == {
        2: "it may be a copy, since both its SKU and its name are new",
        3: "its stamp is damaged, or is from a sheet with other columns: export the product again",
        4: "its product is gone, and another has got its ID, 16",
        5: "its product, 17, has been deleted since the export, or is in the trash",
        7: "its stamp is that of product 114: was it left out of a sorting?",
        8: "its stamp is that of product 113: was it left out of a sorting?",
        9: "its SKU is that of product 116, and its stamp that of 115",
        11: 'regular_price: "cheap" is not a number',
    }


async def test_prices_that_the_export_worked_out_are_never_written(office):
    columns = {"Code": "sku", "Price": "regular_price", "Stock": "stock_quantity", "Gross": {"formula": "{price} * 2"}}
    office.options |= {"columns": columns, "price": {"markup": {"percent": 10}}}
    sheet = await office.sheet()
    office.options.clear()
    office.options["format"] = "jsonl"  # The file does not depend on the settings.
    assert sheet.rows[0]["Price"] == "253.54"
    sheet.rows[0] |= {"Price": "260", "Gross": "1", "Stock": "9", "weight": "7", "Height": "8", "Note": "ask Ann"}
    sheet.headings += ["weight", "Height", "Note"]
    sheet.add(sheet.rows[1], Code="COPY")
    run = await office.take(sheet)
    assert [office.shop.meta(HERRING, key) for key in ("_price", "_stock", "_weight", "_height")] == [
        "230.49",
        "9",
        "0.5",
        "8",
    ]
    assert [warning.partition(" is not")[0] for warning in warnings(run)] == [
        'Price: "260"',
        'Gross: "1"',
        'weight: "7"',
    ]
    assert counts(run)["rejected"] == 1
    assert run.progress.notes == ['these columns are not the export\'s, and are not read: "Note"']


async def test_a_file_that_excel_has_saved_in_another_locale_has_only_its_edits_written(office):
    shop = office.shop
    shop.set_meta(HERRING, _sku="00123", _sale_price=200, _sale_price_dates_to=2088367199, _weight="1.125")
    shop.set_meta(COFFEE, _sku="1-12")
    sheet = await office.sheet()
    assert sheet[HERRING]["sale_to"] == "2036-03-05 22:59:59"
    sheet[HERRING] |= {"sku": "123", "gtin": "5,9E+12", "sale_to": "05/03/2036 22:59", "weight": "1125"}
    sheet[HERRING] |= {"name": "?led? w oleju 1", "stock_quantity": "9"}
    sheet[COFFEE] |= {"sku": "01. Dez", "sale_price": "1", "sale_to": "04/03/2036"}
    sheet[FLASK]["regular_price"] = "1,250"
    sheet.headings.reverse()
    lines = sheet.csv().splitlines(keepends=True)
    run = await office.take("".join([lines[0].upper(), *lines[1:]]))
    assert [warning.partition(":")[0] for warning in warnings(run)] == ["name", "weight", "sku"]
    assert remarks(run) == {5: 'regular_price: "1,250" could be 1250 or 1.250: set decimal_mark'}
    now = await office.sheet()
    names = ("sku", "gtin", "name", "weight", "stock_quantity")
    assert [now[HERRING][name] for name in names] == ["'00123", "'5900000000015", "Śledź w oleju 1", "1.125", "9"]
    assert [now[COFFEE][name] for name in ("sku", "sale_to")] == ["'1-12", "2036-03-04"]


async def test_rows_that_could_have_been_sorted_away_from_their_stamps_unnoticed_are_rejected(office):
    sheet = await office.sheet()
    first, second = sheet.rows[:2]
    first["regular_price"], second["regular_price"] = second["regular_price"], first["regular_price"]
    sheet.headings = ["regular_price", sheet.headings[-1]]
    run = await office.take(sheet)
    assert (counts(run)["rejected"], counts(run).get("updated")) == (2, None)
    assert "neither an id nor a SKU" in remarks(run)[2]


async def test_a_formula_that_a_script_has_written_clears_nothing(office):
    sheet = await office.sheet()
    sheet[HERRING] |= {"regular_price": "=G3*2", "weight": 2}
    sheet.add(sku="NEW", name="New", regular_price=5, stock_quantity="=1+1")
    run = await office.take(sheet.xlsx())
    assert warnings(run) == [f"regular_price is not written: {WHY_UNCALCULATED}"]
    assert remarks(run) == {13: f"stock_quantity: {WHY_UNCALCULATED}"}

    office.imports["edits"] = {"match": {"sku": "sku"}, "creates": False}
    sheet.headings, sheet[HERRING]["price"] = ["sku", "price"], "=1+1"
    for sale in ({"column": "price"}, {"formula": "{price} * 0.9", "clears": True}):
        office.imports["edits"]["fields"] = {"sale_price": sale}
        assert remarks(await office.take(sheet.xlsx(), dry_run=True))[2].endswith(WHY_UNCALCULATED)
    assert [office.shop.meta(HERRING, key) for key in ("_price", "_weight")] == ["230.49", "2"]


async def test_a_file_that_cannot_be_compared_is_refused(office):
    sheet = await office.sheet()
    sheet[HERRING]["regular_price"] = "240"
    office.shop.set_option("home", "https://shop.example/staging")
    assert 'was exported from "shop.example", and this shop is "shop.example/staging"' in (
        (await office.take(sheet, state="failed")).message
    )
    office.imports["edits"]["same_shop"] = True
    assert counts(await office.take(sheet))["updated"] == 1

    office.imports["edits"] = {"owns": ["stock_quantity"], "same_shop": True}
    sheet[COFFEE]["name"] = "Renamed"
    assert "it is not among the import's `owns`" in warnings(await office.take(sheet))[-1]

    damaged = sheet.csv().replace(sheet.stamp, sheet.stamp[:-12])
    assert "heading of its stamps is damaged" in (await office.take(damaged, state="failed")).message
    sheet.headings.pop()
    assert "lacks the column of stamps" in (await office.take(sheet, state="failed")).message


async def test_accidents_wait_at_the_gate(writable_shop, make_hub):
    writable_shop.keep_only(*range(14, 34))
    office = Office(make_hub(shop := writable_shop), guard={"price_percent": 100})
    sheet = await office.sheet()
    for row in sheet.rows:
        row["regular_price"] = f"{float(row['regular_price']) / 100:.2f}"
    sheet[HERRING] |= {"short_description": "At once", "stock_quantity": "3"}
    sell(shop, HERRING, 59)
    held = await office.take(sheet, state="held")
    assert warnings(held) == ['stock_quantity: "3" is not written: the shop now has "59", which the export did not']
    assert [shop.meta(HERRING, "_price"), shop.column(HERRING, "post_excerpt")] == ["230.49", "At once"]
    shop.set_price(COFFEE, "111")
    await office.approve(held)
    assert [shop.meta(one, "_price") for one in (HERRING, COFFEE)] == ["2.30", "111"]

    sheet = await office.sheet()
    for row in sheet.rows:
        row["description"] = ""
    held = await office.take(sheet, state="held")
    assert 'all 20 cells under "description" were cleared' in held.message
    assert shop.column(HERRING, "post_content")
    await office.approve(held)
    assert not shop.column(HERRING, "post_content")


async def test_a_few_products_may_sell_out_in_a_sheet_of_many(writable_shop, make_hub):
    writable_shop.keep_only(*range(14, 84))
    office = Office(make_hub(writable_shop), columns=["sku", "stock_quantity"])
    sheet = await office.sheet()
    for row in [row for row in sheet.rows if row["stock_quantity"] not in ("", "0")][:12]:
        row["stock_quantity"] = "0"
    assert counts(await office.take(sheet))["updated"] == 12


async def test_a_sale_that_has_not_begun_is_not_in_the_sheet_and_is_not_overwritten(office):
    office.shop.set_meta(HERRING, _sale_price=100, _sale_price_dates_from=int(time.time()) + 86400)
    sheet = await office.sheet()
    assert sheet[HERRING]["sale_price"] == ""
    sheet[HERRING] |= {"sale_price": "200", "sale_to": "2036-01-01"}
    sheet[RED_S] |= {"categories": "Other", "stock_status": "outofstock", "permalink": "https://a.test"}
    assert [warning.partition("written: ")[2] for warning in warnings(await office.take(sheet))] == [
        'the shop now has "100", which the export did not',
        "it goes with sale_price",
        "it is only for reading",
        "a variation has that from its product, so edit the product's row",
        "it follows from the quantity, or from the variations",
    ]


async def test_edits_own_nothing_and_archive_nothing_beside_other_imports(office):
    office.imports["till"] = {"match": {"sku": "Code"}, "fields": {"regular_price": "Price"}, "creates": False}
    office.imports["edits"]["archive"] = ["missing"]
    await office.run("till", "Code,Price\nSKU-0001,231\n")
    await office.run("edits", "Type,SKU,Name\nsimple,SKU-0003,Taken by WooCommerce's file\n")
    sheet = await office.sheet()
    sheet.rows = [sheet[HERRING] | {"regular_price": "232"}]
    assert counts(await office.take(sheet)) == {"updated": 1}
    assert office.shop.meta(HERRING, "_price") == "232"
    await office.run("till", "Code,Price\nSKU-0001,233\n")
    assert office.shop.meta(HERRING, "_price") == "233"


async def test_through_rest(make_hub):
    with BatchShop() as shop:
        office = Office(make_hub(shop), format="xlsx")
        sheet = Sheet(await office.exported())
        await office.take(sheet.xlsx())
        assert shop.batches == []
        shop.products[HERRING]["stock_quantity"] = shop.products[COFFEE]["stock_quantity"] = 1  # with no new date
        sheet[HERRING]["regular_price"] = 240.5
        sheet[COFFEE] |= {"stock_quantity": 30, "name": "Renamed"}
        run = await office.take(sheet.xlsx())
        assert warnings(run) == ['stock_quantity: "30" is not written: the shop now has "1", which the export did not']
        assert [shop.products[HERRING][name] for name in ("regular_price", "stock_quantity")] == ["240.50", 1]
        assert [shop.products[COFFEE][name] for name in ("name", "stock_quantity")] == ["Renamed", 1]
        await office.undo(run)
        assert shop.products[HERRING]["regular_price"] == "230.49"


@thorough
async def test_a_sheet_is_never_taken_for_woocommerces_file(office):
    sheet = await office.sheet()
    sheet[HERRING]["shipping_class"] = "Duże paczki"
    sheet.headings.append("shipping_class")
    file = office.save(f"Prices for March\n\n{sheet.csv()}")
    assert 'format = "shopsync"' in office.hub.command("inspect", file).stdout
    office.imports["edits"]["format"] = "woocommerce"
    sell(office.shop, COFFEE, 1)
    assert counts(await office.take(file)) == {"updated": 1, "unchanged": 10}
