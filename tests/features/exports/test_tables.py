"""The formats `csv`, `xlsx`, `jsonl` and `woocommerce`, for made-up records."""

import io
import json
from datetime import datetime

import openpyxl
import pytest

from shopsync.core.errors import SettingsError, UsageError
from shopsync.features.exports.format import ShopName, Totals
from shopsync.features.exports.formats import open_format
from shopsync.sheets.stamps import SheetLayout, Stamper
from shopsync.sheets.woocommerce import stamped_columns
from tests.support.exports import product, settings_with, variation
from tests.support.sheets import Sheet, file_of

GREEN = "%cf%80%cf%81"


def term(*names):
    *ancestors, last = ({"id": 1, "name": name, "slug": ""} for name in names)
    return last | {"ancestors": ancestors}


def shirt(**values):
    colour, size = {"id": 3, "name": "Χρώμα", "slug": "pa_χρώμα"}, {"id": 0, "name": "Size", "slug": "Size"}
    offered, green = {"position": 0, "visible": True, "variation": True}, {"id": 1, "name": "Πράσινο", "slug": GREEN}
    chosen = [colour | {"option": "πρ", "option_slug": GREEN}]
    return product(
        type="variable",
        name="Shirt &amp; tie",
        weight="0.5",
        categories=[term("Wear", "Ties, bows &amp; co")],
        attributes=[
            colour | offered | {"options": ["Πράσινο"], "terms": [green]},
            size | offered | {"options": ["S", "1,5"]},
        ],
        default_attributes=[{"id": 3, "name": "Χρώμα", "option": GREEN}],
        variations=[
            variation(
                8,
                sku="SH-1",
                regular_price="12.50",
                weight="0.5",
                manage_stock="parent",
                permalink="",
                attributes=chosen,
            )
        ],
        **{"sku": "", "regular_price": ""} | values,
    )


def rows_of(products, options, more_settings=""):
    return Sheet(file_of(products, options, more_settings)[0]).rows


def test_a_variation_has_a_row_with_its_products_name_and_categories():
    parent, child = rows_of([shirt()], 'format = "csv"')
    assert parent["attributes"] == "Χρώμα: Πράσινο | Size: S, 1\\,5"
    assert {name: cell for name, cell in child.items() if cell and not name.startswith("shopsync")} == {
        "id": "8",
        "type": "variation",
        "parent": "id:7",
        "sku": "SH-1",
        "name": "Shirt & tie - Πράσινο",
        "regular_price": "12.50",
        "stock_status": "instock",
        "categories": "Wear > Ties\\, bows & co",
        "attributes": "Χρώμα: Πράσινο",
        "weight": "0.5",
    }


RUN = ["=1+1", "+48 600", "-5 off", "@SUM(A1)", "'=1", "\t=1+1", '=HYPERLINK("http://a.test";"b")' + "x" * 60]
CONVERTED = ["00123", "5901234123457", "12345678901234567890", "1-12", "3/4", "2E5", "1.50", "10%", "MAR1", "1 Mar"]
CONVERTED += ["10:30 AM", "$5", "true", "2027-01-02", "'007"]
LEFT = ["123", "SKU-0001", "Marmalade 2", "'Tis the season", "5 apples", 'a "b", c;\nd']


@pytest.mark.parametrize("editable", [True, False])
def test_csv_guards_what_a_spreadsheet_would_run_and_for_people_what_it_would_convert(editable):
    texts = RUN + CONVERTED + LEFT
    options = f'format = "csv"\ncolumns = {{ sku = "sku", copy = "{{sku}}" }}\neditable = {str(editable).lower()}'
    rows = rows_of([product(sku=text) for text in texts], options)
    guarded = RUN + CONVERTED if editable else RUN
    expected = [f"'{text.strip()}" if text in guarded else text for text in texts]
    assert [row["sku"] for row in rows] == [row["copy"] for row in rows] == expected
    assert len(rows[0]) == 2 + editable


def test_a_csv_file_has_no_quote_after_its_byte_order_mark():
    assert file_of([product()], 'format = "csv"')[0].decode().startswith('\ufeffid,"type",')


def test_csv_in_another_locale():
    options = 'format = "csv"\ncolumns = ["name", "regular_price", "stock_quantity"]\neditable = false\n'
    kettle = product(name="Kettle 1.5", regular_price="1299.50", manage_stock=True, stock_quantity=-2)
    assert file_of([kettle], f'{options}decimal_mark = ","')[0].endswith(b'\r\n"Kettle 1.5";1299,50;-2\r\n')
    assert file_of([kettle], f'{options}decimal_mark = ","\ndelimiter = ","')[0].endswith(b'1.5","1299,50",-2\r\n')


def test_a_workbook_has_numbers_and_dates_and_no_text_in_it_becomes_anything_else():
    kettle = product(
        sku="=1+1",
        global_unique_id="0012345678905",
        name="a\x00b <&> _x0041_",
        regular_price="12.50",
        description="😀" * 20_000,
        date_on_sale_from="2027-03-01T18:30:00",
        date_on_sale_to="2027-03-31T23:59:59",
    )
    content, _ = file_of([kettle], 'format = "xlsx"')
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    cells = {heading.value: cell for heading, cell in zip(*sheet.rows, strict=True)}
    assert [(cells[name].value, cells[name].data_type) for name in ("sku", "gtin", "regular_price")] == [
        ("=1+1", "s"),
        ("0012345678905", "s"),
        (12.5, "n"),
    ]
    assert cells["gtin"].number_format == "@"
    assert openpyxl.utils.escape.unescape(cells["name"].value) == "ab <&> _x0041_"
    assert cells["description"].value == "😀" * 16_383
    assert (cells["sale_from"].value, cells["sale_to"].value) == (datetime(2027, 3, 1, 18, 30), datetime(2027, 3, 31))  # noqa: DTZ001
    assert sheet.auto_filter.ref == "A1:Y2"  # so sorting takes the stamps along
    assert len(sheet["Y1"].value) < 255


def test_a_workbook_refuses_more_rows_than_a_spreadsheet_opens():
    format_ = open_format(settings_with(format="xlsx"), "feed", ShopName())
    with pytest.raises(UsageError, match="holds 1,048,575 rows, and this export has 1,048,576: use csv"):
        format_.pack(iter(()), io.BytesIO(), Totals(2**20, 0))


def test_json_lines_have_typed_values_from_fields_templates_and_formulas():
    options = """format = "jsonl"
        where = "{type} != 'variable'"
        [columns]
        code = "global_unique_id"
        label = "{name} ({sku})"
        gross = { formula = "{regular_price} * 1.23 / {weight}", digits = 2 }
        groups = "categories"
        options = "attributes"
        colour = "attribute:χρώμα"
        is_tie = { formula = "'Wear > Ties, bows & co' in {categories}" }
        featured = "featured"
        shop = { value = "main" }"""
    content, left_out = file_of([shirt(), product(id=9, weight="0")], options)
    assert json.loads(content) == {
        "code": None,
        "label": "Shirt & tie - Πράσινο (SH-1)",
        "gross": 30.75,
        "groups": ["Wear > Ties, bows & co"],
        "options": [{"name": "Χρώμα", "options": ["Πράσινο"]}],
        "colour": ["Πράσινο"],
        "is_tie": 1,
        "featured": False,
        "shop": "main",
    }
    assert left_out == {9: "gross: its formula divides by zero"}


def test_only_allowed_fields_go_out():
    kettle = product(fields={"origin": "PL", "_cost": "3"}, terms={"region": [term("North")]})
    allowed = '[collections.products]\nfields = ["origin"]\ntaxonomies = ["region"]'
    (row,) = rows_of([kettle], 'format = "csv"', allowed)
    assert {name: cell for name, cell in row.items() if name.startswith(("meta:", "taxonomy:"))} == {
        "meta:origin": "PL",
        "taxonomy:region": "North",
    }
    (row,) = rows_of([kettle], 'format = "woocommerce"', allowed)
    assert {name: cell for name, cell in row.items() if name.startswith("Meta:")} == {"Meta: origin": "PL"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('columns = ["meta:_cost"]', "columns.meta:_cost: meta:_cost is private: .* collections.products.fields"),
        ('columns = { a = { formula = "{meta:_cost} * 2" } }', "columns.a: meta:_cost is private"),
        ('columns = { a = "{taxonomy:vendor}" }', "taxonomy:vendor is private"),
        ('where = "{meta:_cost} > 1"', "where: meta:_cost is private"),
        ('columns = ["purchase_note"]', '"purchase_note" is not a field; there are'),
        ('columns = { "shopsync stamp" = "sku" }', "kept for the stamps"),
        ('columns = { a = { column = "sku", clears = true } }', "a takes no clears"),
        ('columns = { a = "sku", A = "name" }', "two headings that differ only in case"),
        ("columns = [1]", "takes a list of fields"),
        ('delimiter = ";"', "delimiter is only for the format csv"),
    ],
)
def test_a_slip_in_the_columns_is_named(options, message):
    with pytest.raises(SettingsError, match=message):
        file_of([product()], f'format = "xlsx"\n{options}')


def test_woocommerces_file_links_by_sku_and_only_to_what_it_has():
    image = {"id": 1, "src": "https://a.test/w_8,h_6/a.png", "name": "", "alt": ""}
    kettle = product(
        id=1, sku="K", name="=cheap", description="a\r\nb\\n", upsell_ids=[7, 99, 9], images=[image], virtual=True
    )
    first, parent, child, _ = rows_of([kettle, shirt(), product(id=9, sku="A,B")], 'format = "woocommerce"')
    assert [first[name] for name in ("Type", "Name", "Description", "Upsells", "Images", "Attribute 2 name")] == [
        "simple, virtual",
        "'=cheap",
        "a\\nb\\\\n",
        "id:7, A\\,B",
        "https://a.test/w_8\\,h_6/a.png",
        "",
    ]
    assert [parent[name] for name in ("Attribute 1 default", "Attribute 2 global", "Weight (kg)")] == [
        "Πράσινο",
        "0",
        "0.5",
    ]
    names = ("Parent", "Attribute 1 value(s)", "Attribute 2 name", "Attribute 2 value(s)", "Weight (kg)", "Stock")
    assert [child[name] for name in names] == ["id:7", "Πράσινο", "Size", "", "", ""]


def test_woocommerces_file_has_stamps_only_if_it_is_editable():
    (row,) = rows_of([product()], 'format = "woocommerce"')
    heading = list(row)[-1]
    assert len(heading) < 255
    assert Stamper(stamped_columns(SheetLayout.from_heading(heading).columns)).read(row.pop(heading)).post_id == 7
    assert rows_of([product()], 'format = "woocommerce"\neditable = false') == [row]


def test_the_stamps_of_a_file_that_someone_has_kept_can_still_be_read():
    """These were written by the first version. If this fails, every sheet that people hold has become useless."""
    heading = "shopsync stamp (do not edit) 1:pd4qj5dh7wfvmswuapnfcaqkboelpml2ctwb6fhxek4s6nqwabddagb7"
    stamp = "sBwAAAAAAAAAAAAAAAAAAAAAAAADK1UioAAAAAMrVSKgAAAAAoKB95g93Z6HbeMvLWGYLfA"
    options = 'format = "csv"\ncolumns = ["sku", "regular_price", "sale_to", "categories", "attributes"]'
    layout = SheetLayout.from_heading(heading)
    assert (layout.home, layout.columns[1].field) == ("a.test", "regular_price")
    sheet = Sheet(file_of([shirt(sku="SH", date_created_gmt=None, date_on_sale_to="2027-03-01T18:30:00")], options)[0])
    assert sheet.rows[0][sheet.stamp] == stamp
    assert Stamper(layout.columns).read(stamp).post_id == 7
