"""XML: namespaces, DTDs, the item that is not named, and lists within an item."""

import pytest

from shopsync.features.imports.read.formats import side_list
from shopsync.features.imports.read.records import members_of
from tests.support.files import as_file, mapped_import, read_rows, read_sheet, refusal_of, sample_of, short_id

FEED = """<?xml version="1.0"?>
<rss xmlns="urn:feed" xmlns:g="urn:google" xmlns:c="urn:custom"><channel><title>Shop</title>
<item g:kind="new"><g:id>A1</g:id><title>Cup</title><g:price>5 PLN</g:price><c:price>3</c:price>
<g:shipping><g:price>9 PLN</g:price></g:shipping><param name="Colour">Red</param><param name="S/M">S</param></item>
</channel></rss>"""
CATEGORIES = '<categories><category id="1">Toys</category><category id="2" parentId="1">Cups</category></categories>'
OFFERS = """<offers>
<offer id="A"><name>Cup</name><price>5</price><categories><category id="9">Own</category></categories>
<param name="Colour">Red</param><param name="Fit"/><param>lost</param><param name="Mass" unit="kg">2</param></offer>
<offer id="B"><name>Mug</name><price>6</price></offer></offers>"""


def catalogue(*parts):
    return f'<!DOCTYPE yml_catalog SYSTEM "shops.dtd">\n<yml_catalog><shop>{"".join(parts)}</shop></yml_catalog>'


def with_dtd(declarations, sku):
    return f"<!DOCTYPE r [{declarations}]>\n<r><item><sku>{sku}</sku></item></r>"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("id", "A1"),
        ("g:price", "5 PLN"),
        ("c:price", "3"),
        ("price", "5 PLN\x1f3"),
        ("g:shipping/g:price", "9 PLN"),
        ("@kind", "new"),
        ("@g:kind", "new"),
        ("param[@name='Colour']", "Red"),
        ('param[@name = "S/M"]', "S"),
        ("param[@name='Colour']/@name", "Colour"),
        ("param[2]", "S"),
        ("param[@name='Colour' or @name='Color']", "Red"),
        ("g:shipping[g:price and not(country)]/price", "9 PLN"),
        ("count(*) * 2 div 7", "2"),
        ("../title", "Shop"),
    ],
)
def test_a_path_finds_names_in_any_namespace_or_by_their_prefix(path, value):
    assert read_rows(FEED, [path], item="item") == [[value]]


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        ('<!ENTITY % EXTRA "(note?)">', "A", "A"),
        ('<!-- it\'s ]> --><!ELEMENT r ANY><!ENTITY unused SYSTEM "unused.txt">', "A", "A"),
        ('<!ENTITY firm "Smith &amp; Son">', "&firm;", "Smith & Son"),
        ("", "5&nbsp;&euro;", "5\u00a0€"),
        ('<!ENTITY firm "Smith">', "<![CDATA[<b>&firm;</b>" + " " * 2**20 + "<i>&firm;]]>", "<b>&firm;</b> <i>&firm;"),
    ],
    ids=short_id,
)
def test_a_dtd_is_passed_over_and_plain_entities_are_read(declarations, text, value):
    _, (record,) = read_sheet(with_dtd(declarations, text), ["sku"])
    assert (record.line, " ".join(filter(None, record.cells[0].split(" ")))) == (2, value)


def test_no_other_file_is_loaded(tmp_path):
    (dtd := tmp_path / "own.dtd").write_text('<!ENTITY note "loaded"><!ATTLIST item kind CDATA "loaded">')
    outside = f'<!DOCTYPE r SYSTEM "{dtd.as_uri()}">'
    assert read_rows(f"{outside}<r><item><sku>A</sku></item></r>", ["sku"], optional=["@kind"]) == [["A", ""]]
    assert "'note' not defined" in refusal_of(f"{outside}<r><item><sku>&note;</sku></item></r>")
    assert "never expanded" in refusal_of(with_dtd(f'<!ENTITY note SYSTEM "{dtd.as_uri()}">', "&note;"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_dtd('<!ENTITY a "ha"><!ENTITY b "&a;&a;">', "&b;"), 'uses the entity "b", which is not plain text'),
        (with_dtd(f'<!ENTITY a "{"x" * 1000}">', "&a;" * 20_000), "has entities that come to more than 16 MiB"),
        (with_dtd(f'<!ENTITY a "{"x" * 1000}">', f"{'&a;' * 5000}</sku></item><item><sku>" * 9), "entities that come"),
        ("<r><item><g:sku>A</g:sku></item></r>", "Namespace prefix g on sku is not defined"),
        ("<error><message>No access</message></error>", "is XML with no element that has the import's columns"),
        ("<r><a><sku>1</sku></a><b><sku>2</sku></b></r>", 'has the columns in "a" and "b": name one in `item`'),
    ],
    ids=short_id,
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    assert message in refusal_of(content)


@pytest.mark.parametrize("item", [None, "offer"])
def test_xml_that_is_cut_anywhere_is_refused(item):
    content = catalogue(OFFERS)
    for length in range(2, len(content), 3):
        assert "is cut short" in refusal_of(content[:length], ["@id", "price"], item=item)


def test_the_item_is_found_behind_a_long_list_of_something_else():
    content = catalogue(
        "<categories>", '<category id="1" parentId="2">Toys</category>' * 40_000, "</categories>", OFFERS
    )
    assert read_rows(content, ["@id", "price"]) == [["A", "5"], ["B", "6"]]
    assert sample_of(content).item == "offer"


def test_another_list_does_not_stand_in_for_items_that_are_missing():
    assert "no element that has the import's columns" in refusal_of(
        catalogue(CATEGORIES, "<offers/>"), ["@id", "price"]
    )


def test_a_sample_names_the_paths_as_a_mapping_would():
    sample = sample_of(FEED)
    assert (sample.format, sample.item) == ("xml", "item")
    assert dict(zip(sample.columns, *sample.rows, strict=True)) == {
        "@kind": "new",
        "g:id": "A1",
        "title": "Cup",
        "g:price": "5 PLN",
        "c:price": "3",
        "g:shipping/g:price": "9 PLN",
        "param[@name='Colour']": "Red",
        "param[@name='S/M']": "S",
    }


def test_a_declared_encoding_counts_unless_the_import_names_one():
    content = '<?xml version="1.0" encoding="windows-1251"?><r><item><sku>Чашка</sku></item></r>'.encode("cp1251")
    assert read_rows(content, ["sku"]) == [["Чашка"]]
    assert read_rows(content.replace(b"1251", b"1252"), ["sku"], encoding="cp1251") == [["Чашка"]]


def test_each_nested_element_is_a_row_with_its_items_values():
    content = """<r><product id="A"><sizes>
    <size code="S"><stock>1</stock></size>
    <size code="M"/></sizes></product>
    <product id="B"/></r>"""
    _, records = read_sheet(content, ["@id", "sizes/size/@code", "Sizes/Size/stock"], nested="sizes/size")
    assert [(line, cells) for line, cells, _ in records] == [
        (2, ["A", "S", "1"]),
        (3, ["A", "M", ""]),
        (4, ["B", "", ""]),
    ]


def test_names_and_values_stay_aligned():
    paths = ["param/@name", "param", "param/@unit", "name"]
    first, second = read_rows(catalogue(OFFERS), paths, aligned=[paths])
    assert list(map(members_of, first)) == [
        ["Colour", "Fit", "", "Mass"],
        ["Red", "", "lost", "2"],
        ["", "", "", "kg"],
        ["Cup"],
    ]
    assert (first[1], second) == ("Red\x1flost\x1f2", ["", "", "", "Mug"])


def test_tags_can_be_names():
    paths = ["specs/*/name()", "specs/*"]
    content = "<r><item><specs><Colour>red</Colour><Fit/></specs></item></r>"
    (row,) = read_rows(content, ["specs"], optional=paths, aligned=[paths])
    assert list(map(members_of, row[1:])) == [["Colour", "Fit"], ["red", ""]]


@pytest.mark.parametrize("parts", [(CATEGORIES, OFFERS), (OFFERS, CATEGORIES)], ids=["before", "after"])
def test_a_side_list_is_read_without_its_namesakes_in_the_items(parts):
    found = side_list(as_file(catalogue(*parts)), mapped_import(), "categories/category", ["@id", "@parentId", "."])
    assert list(found) == [["1", "", "Toys"], ["2", "1", "Cups"]]
