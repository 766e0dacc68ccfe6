"""JSON and JSON lines: where the list is, paths into its items, and files that are broken."""

import json

import pytest

from shopsync.features.imports.read.formats import side_list
from shopsync.features.imports.read.records import members_of
from shopsync.formulas.cells import ExactNumber
from tests.support.files import as_file, mapped_import, read_rows, read_sheet, refusal_of, sample_of, short_id

ITEMS = [{"sku": "A1", "name": "Żółw", "price": 1.5}, {"sku": "A2", "name": "Cup", "price": 20}]
COLUMNS = ["sku", "name", "price"]
ROWS = [["A1", "Żółw", "1.5"], ["A2", "Cup", "20"]]
GROUPS = [{"id": 1, "name": "Toys"}, {"id": 2, "name": "Cups", "parent": 1}]
LINES = "".join(json.dumps(item) + "\n" for item in ITEMS)


@pytest.mark.parametrize(
    ("content", "item"),
    [
        (json.dumps(ITEMS), "."),
        (json.dumps(ITEMS, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-16"), "."),
        (LINES, "."),
        ("\ufeff\n" + LINES.replace("\n", "\r\n\r\n"), "."),
        (json.dumps({"count": 2, "categories": GROUPS, "products": ITEMS}), "products"),
        (json.dumps({"categories": GROUPS * 6000, "shop": {"goods": ITEMS}}), "shop.goods"),
        (json.dumps({"data": {"edges": [{"node": item} for item in ITEMS]}}), "data.edges.node"),
        (json.dumps([{"title": item["sku"], "products": [item]} for item in ITEMS]), "products"),
        ("\n".join(json.dumps({"page": 1, "products": [item]}) for item in ITEMS), "products"),
        (json.dumps({"products": {item["sku"]: item for item in ITEMS}}), "products.*"),
    ],
    ids=short_id,
)
def test_the_list_is_found_wherever_it_lies(content, item):
    assert read_rows(content, COLUMNS) == read_rows(content, COLUMNS, item=item) == ROWS
    assert read_sheet(content, COLUMNS)[0].item == item
    assert sample_of(content).item == item


def test_paths_lead_into_an_item():
    item = {
        "SKU": "A1",
        "price": {"amount": "9,50"},
        "size.cm": 4,
        "images": [{"src": "a.jpg"}, {"alt": "none"}, {"src": "b.jpg"}],
        "prices": [{"type": "trade", "net": 5}, {"type": "Retail", "net": 7}],
        "tags": ["x", None, "y"],
        "sold": False,
        "note": None,
    }
    expected = {
        "sku": "A1",
        "price.amount": "9,50",
        "price": "",
        "size.cm": "4",
        "images.src": "a.jpg\x1fb.jpg",
        "images.0.src": "a.jpg",
        "images[2].src": "b.jpg",
        "images.3.src": "",
        "prices[type='retail'].net": "7",
        "tags": "x\x1fy",
        "sold": "0",
        "note": "",
    }
    assert read_rows(json.dumps([item]), list(expected), item=".") == [list(expected.values())]


def test_an_object_by_codes_gives_its_keys():
    assert read_rows('{"stock": {"A1": 5, "A2": 0}}', ["@key", "."], item="stock.*") == [["A1", "5"], ["A2", "0"]]
    lists = '{"cups": [{"sku": "C"}], "plates": [{"sku": "P"}]}'
    assert read_rows(lists, ["@key", "sku"], item="*") == [["cups", "C"], ["plates", "P"]]
    assert sample_of('{"A1": {"price": 5}, "A2": {"price": 6}}').rows == [["A1", "5"], ["A2", "6"]]


def test_numbers_are_exact():
    (row,) = read_rows('[{"a": 1.234, "b": 12345678901234567890, "c": 0.30000000000000004, "d": 1E3}]', list("abcd"))
    assert row == ["1.234", "12345678901234567890", "0.3", "1000"]
    assert {type(cell) for cell in row} == {ExactNumber}


def test_each_nested_member_is_a_row_with_its_items_values():
    variants = [{"sku": "A-S", "options": {"Size": "S", "Fit": None}}, {"sku": "A-M", "options": {"Size": "M"}}]
    content = json.dumps([{"id": "A", "variants": variants}, {"id": "B", "variants": []}, {"id": "C"}])
    pairs = ["variants.options.*.@key", "variants.options.*"]
    rows = read_rows(content, ["id", "variants.sku", *pairs], nested="variants", aligned=[pairs])
    assert [[*row[:2], *map(members_of, row[2:])] for row in rows] == [
        ["A", "A-S", ["Size", "Fit"], ["S", ""]],
        ["A", "A-M", ["Size"], ["M"]],
        ["B", "", [""], [""]],
        ["C", "", [""], [""]],
    ]


def test_names_and_values_stay_aligned():
    specs = [{"name": "Colour", "value": ["red", "tan"]}, {"name": "Fit"}, {"name": "Mass", "value": 2, "unit": "kg"}]
    paths = ["specs.name", "specs.value", "specs.unit"]
    (row,) = read_rows(json.dumps([{"specs": specs}]), paths, aligned=[paths])
    assert list(map(members_of, row)) == [["Colour", "Fit", "Mass"], ["red\x1ftan", "", "2"], ["", "", "kg"]]
    assert row[2] == "kg"


def test_a_side_list_is_read_by_itself():
    file = as_file(json.dumps({"products": ITEMS, "categories": GROUPS}))
    assert list(side_list(file, mapped_import(), "categories", ["id", "parent"])) == [["1", ""], ["2", "1"]]
    assert list(side_list(file, mapped_import(), "brands", ["id"])) == []


def test_a_sample_names_the_paths_as_a_mapping_would():
    item = {"sku": "A", "price": {"net": 2}, "specs": [{"name": "Colour", "value": "red"}], "images": [{"src": "a"}]}
    sample = sample_of(json.dumps(item))
    assert sample.columns == ["sku", "price.net", "specs[name='Colour'].value", "images.src"]
    assert (sample.format, sample.rows) == ("json", [["A", "2", "red", "a"]])


def test_a_bad_item_is_rejected_alone_on_its_line():
    _, records = read_sheet('[\n{"sku": "A"},\n5,\n{"sku": "\\ud83d"},\n{"sku": "B"}]', ["sku"])
    assert [(record.line, record.fault) for record in records] == [
        (2, ""),
        (3, "it is not a JSON object"),
        (4, "a character in it is cut"),
        (5, ""),
    ]


def test_items_across_the_readers_pieces_are_whole():
    items = [{"sku": f"A{number}", "price": number + 0.25, "name": "ż" * (number % 90)} for number in range(9000)]
    items[4000]["name"] = "x" * 900_000
    expected = [[item["sku"], item["name"], str(item["price"])] for item in items]
    assert read_rows(json.dumps({"products": items}), COLUMNS) == expected


@pytest.mark.parametrize("item", [None, "products"])
def test_json_that_is_cut_anywhere_is_refused(item):
    content = json.dumps({"products": ITEMS, "ok": True, "count": -1.5e-9})
    for length in range(1, len(content)):
        assert "is cut short" in refusal_of(content[:length], item=item)


def test_json_lines_are_refused_if_cut_in_a_line_and_do_not_claim_to_show_their_end():
    assert "is cut short" in refusal_of(LINES[:-3])
    assert not read_sheet(LINES, COLUMNS)[0].shows_its_end
    assert not read_sheet(LINES.splitlines()[0], COLUMNS)[0].shows_its_end
    assert not read_sheet((json.dumps({"products": ITEMS}) + "\n") * 2, COLUMNS)[0].shows_its_end
    assert read_sheet(json.dumps(ITEMS, indent=1), COLUMNS)[0].shows_its_end


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ('{"error": "Invalid token"}', {}, 'is an error reply: "Invalid token"'),
        ("[]", {}, "is JSON with no list of objects"),
        ('{"products": []}', {"item": "products"}, 'has no rows at "products"'),
        ('{"brands": [{"id": 1}]}', {}, 'no list that has the import\'s columns; its lists are at "brands"'),
        (json.dumps({"new": ITEMS, "old": ITEMS}), {}, 'has the columns in "new" and "old": name one in `item`'),
        (json.dumps([{"code": 1}] * 20), {"item": "."}, 'has no "sku" in any row'),
        ('[{"sku": "A"}\n{"sku": "B"}]', {}, "is not valid JSON: on line 2, expecting ','"),
        ("[{'sku': 'A'}]", {}, "is not valid JSON: on line 1"),
        ('[{"sku": "A"}] <br>Warning', {}, "is not valid JSON"),
        ('// Exported today\n[{"sku": "A"}]', {}, 'is JSON below a line that is not, "// Exported today"'),
        ('```json\n{"sku": "A"}\n```', {}, "is JSON below a line that is not"),
        ("[" * 50_000, {}, "is nested more than 100 deep"),
        ('[{"sku": ' + "[" * 500 + "]" * 500 + "}]", {}, "is nested more than 100 deep"),
        ('[{"sku": "' + "x" * 5_000_000 + '"}]', {}, "has an item of more than 4,194,304 characters"),
        ('[{"sku": ' + "9" * 5000 + "}]", {}, "a number has thousands of digits"),
        (json.dumps([{"sku": "x" * 10**6, "v": [{}] * 200}]), {"nested": "v"}, "nested rows come to more than"),
    ],
    ids=short_id,
)
def test_a_bad_file_is_refused_with_its_cause(content, settings, message):
    assert message in refusal_of(content, **settings)
