"""XLSX, XLS and ODS: their cells, several sheets, and workbooks that are broken or hold more than they seem to."""

import gzip
import io
import struct
import tracemalloc
from datetime import date, datetime

import pytest
import xlwt

from shopsync.features.imports.read.records import line_name
from shopsync.features.imports.read.workbooks import shared_strings
from shopsync.formulas.cells import ExactNumber
from tests.support.files import (
    ODS_TYPE,
    as_ods,
    as_xls,
    as_xlsx,
    read_rows,
    read_sheet,
    refusal_of,
    sample_of,
    short_id,
    zipped,
)
from tests.support.grocery import counts

each_format = pytest.mark.parametrize("write", [as_xlsx, as_xls, as_ods])
SHEETS = {
    "Notes": [["Prices are net"]],
    "Cups": [["Cups, 2027"], [], ["sku", "price", "ml"], ["C1", 5, 250]],
    "Old": [["sku", "price"], ["X1", 1]],
    "Empty": [],
    "Plates & bowls": [[None, "Price", "SKU"], [None, 7, "P1"], [None, 8, "P2", "stray"]],
}
HEADER = '<row><c t="inlineStr"><is><t>sku</t></is></c></row>'


def raw_xlsx(rows, *strings, styles="", properties="", after=""):
    """Writes a workbook from the XML of its rows, under the heading `sku`."""
    kinds = {"worksheet": "/xl/one.xml", "sharedStrings": "texts.xml", "styles": "Styles.xml"}
    links = "".join(f'<Relationship Id="{kind}" Type="a/{kind}" Target="{name}"/>' for kind, name in kinds.items())
    sheets = '<sheets><sheet name="One" r:id="worksheet"/></sheets>'
    parts = {
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="urn:r"><workbookPr {properties}/>{sheets}</workbook>',
        "xl/one.xml": f"<worksheet><sheetData>{HEADER}{rows}</sheetData>{after}</worksheet>",
        "xl/texts.xml": f"<sst>{''.join(f'<si>{string}</si>' for string in strings)}</sst>",
        "xl/styles.xml": f"<styleSheet>{styles}</styleSheet>",
    }
    return zipped(parts)


def raw_ods(cells, rows=1, before=""):
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'
    return as_ods({"One": [["sku", "b", "c"], before, row]})


def ods_cell(content="<text:p>A</text:p>", columns=1, attributes='office:value-type="string"'):
    return f'<table:table-cell {attributes} table:number-columns-repeated="{columns}">{content}</table:table-cell>'


def renamed_xls(name):
    """Gives the content of an XLS file's container the name that another kind of document has."""
    old, new = (
        (text := f"{one}\0".encode("utf-16-le")).ljust(64, b"\0") + struct.pack("<H", len(text))
        for one in ("Workbook", name)
    )
    return as_xls(SHEETS).replace(old, new)


def test_a_code_keeps_the_zeros_that_its_format_shows():
    style = '<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs>'
    xlsx = raw_xlsx('<row><c s="0"><v>123</v></c></row>', styles=style)
    ods = raw_ods(ods_cell("<text:p>00123</text:p>", attributes='office:value-type="float" office:value="123"'))
    sheet = (book := xlwt.Workbook()).add_sheet("One")
    sheet.write(0, 0, "sku")
    sheet.write(1, 0, 123, xlwt.easyxf(num_format_str="00000"))
    book.save(xls := io.BytesIO())
    assert [read_rows(content, ["sku"])[0][0] for content in (xlsx, ods, xls.getvalue())] == ["00123"] * 3


@each_format
def test_cells_are_read_as_they_are_stored(write):
    values = {
        "007": "007",
        "Żółw <&>\nnowy": "Żółw <&>\nnowy",
        5901234123457: "5901234123457",
        1.234: "1.234",
        0.1 + 0.2: "0.3",
        None: "",
        True: "1",
        date(2035, 10, 28): "2035-10-28",
        datetime(2035, 10, 28, 8, 30): "2035-10-28T08:30:00",  # noqa: DTZ001
    }
    header = [f"c{number}" for number in range(len(values))]
    content = write({"One": [header, list(values)]})
    for packed in (content, zipped({"list.xlsx": content}), gzip.compress(content)):
        (row,) = read_rows(packed, header)
        assert row == list(values.values())
        assert [type(cell) for cell in row[:4]] == [str, str, ExactNumber, ExactNumber]


@each_format
def test_every_visible_sheet_with_the_columns_is_read_as_one_table(write):
    sheet, records = read_sheet(write(SHEETS, hidden=["Old"]), ["sku", "price", "@sheet"], sheet="*")
    assert sheet.header == ["sku", "price", "ml", "", "@sheet"]
    assert [(line_name(line), cells, fault[:14]) for line, cells, fault in records] == [
        ("line 4 of sheet 2", ["C1", "5", "250", "", "Cups"], ""),
        ("line 2 of sheet 5", ["P1", "7", "", "", "Plates & bowls"], ""),
        ("line 3 of sheet 5", ["P2", "8", "", "", "Plates & bowls"], "it has 4 cells"),
    ]


@each_format
def test_sheets_are_chosen_by_name_and_never_guessed(write):
    content = write(SHEETS, hidden=["Old"])
    assert read_rows(content, ["sku"], sheet="old") == [["X1", "1"]]
    assert read_rows(content, ["sku"], sheet=["Old", "Cups"]) == [["X1", "1", "", "Old"], ["C1", "5", "250", "Cups"]]
    assert read_rows(content, ["ml", "@sheet"]) == [["C1", "5", "250", "Cups"]]
    assert 'has the columns on the sheets "Cups", "Plates & bowls": name one in `sheet`' in refusal_of(content)
    assert 'has no sheet "Mugs"; it has "Notes", "Cups"' in refusal_of(content, sheet=["Cups", "Mugs"])
    assert 'has a sheet "Notes" that has no column "sku"' in refusal_of(content, sheet=["Cups", "Notes"])
    assert 'has no column "name"; its columns seem to be "sku"' in refusal_of(content, ["sku", "name"], sheet="*")


@each_format
def test_a_sample_has_the_sheets_that_look_like_the_list(write):
    table = [["Code", "Name", "Price"], ["A", "Cup", 5]]
    sample = sample_of(write({"Terms": [["Note"], ["Net"]], "Cups": table, "Mugs": table}))
    assert (sample.format, sample.sheets) == (write.__name__.removeprefix("as_"), ["Cups", "Mugs"])
    assert (sample.columns, sample.rows[1]) == ([*table[0], "@sheet"], ["A", "Cup", "5", "Mugs"])


async def test_a_rejected_row_names_its_sheet_and_a_sheets_name_can_be_a_category(grocer):
    fields = {"name": "sku", "regular_price": "price", "categories": "@sheet"}
    grocer.hub.settings["imports"] = {"feed": {"sheet": "*", "match": {"sku": "sku"}, "fields": fields}}
    header = ["sku", "price"]
    sheets = {"Cups": [header, ["C1", 5], ["X", 1]], "Plates": [header, ["P1", "ask"], ["X", 2], ["P2", 7]]}
    run = await grocer.run("feed", as_ods(sheets))
    assert counts(run) == {"created": 2, "rejected": 3}
    assert sorted((one.line, one.reason[:46]) for one in run.progress.imported.remarks) == [
        (2, '(sheet "Plates") price: "ask" is not a number'),
        (3, '(sheet "Cups") line 3 of sheet 2 is about the '),
        (3, '(sheet "Plates") line 3 of sheet 1 is about th'),
    ]
    assert grocer.shop.terms(grocer.id_of("P2", "_sku"), "product_cat") == {"Plates"}


@each_format
def test_a_workbook_that_is_cut_anywhere_is_refused(write):
    content = write({"One": [["sku"], *([f"A{number}"] for number in range(400))]})
    assert len(read_rows(content, ["sku"])) == 400
    for length in range(8, len(content), len(content) // 60):
        assert "is cut short" in refusal_of(content[:length])


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('<c t="s"><v>0</v></c>', "Big cup"),
        ('<c t="s"><v>1</v></c>', "a\nb _x000D_"),
        ('<c t="str"><f>B1</f><v>Cup</v></c>', "Cup"),
        ('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"),
        ('<c t="d"><v>2035-10-28</v></c>', "2035-10-28"),
        ("<c><v>5.9E+12</v></c>", "5900000000000"),
        ('<c s="1"><v>1.5</v></c>', "1904-01-02T12:00:00"),
        ('<c s="1"><v>0.5</v></c>', "12:00:00"),
        ('<c s="1"><v>5901234123457</v></c>', "5901234123457"),
        ('<c s="2"><v>1.5</v></c>', "1.5"),
        ('<c s="3"><v>1.5</v></c>', "1 day, 12:00:00"),
    ],
)
def test_an_xlsx_cell_is_read_by_its_type_and_style(cell, text):
    strings = "<r><t>Big </t></r><r><t>cup</t></r><rPh><t>guide</t></rPh>", "<t>a_x000D_\nb _x005F_x000D_</t>"
    styles = (
        """<numFmts><numFmt numFmtId="164" formatCode='[Red]0.0 "days"'/></numFmts>"""
        '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="46"/></cellXfs>'
    )
    content = raw_xlsx(f"<row>{cell}</row>", *strings, styles=styles, properties='date1904="1"')
    assert read_rows(content, ["sku"]) == [[text]]


def test_texts_that_do_not_fit_in_memory_are_read_from_disk(monkeypatch):
    monkeypatch.setattr(shared_strings, "_BYTES_IN_MEMORY", 200)
    rows = "".join(f'<row><c t="s"><v>{number}</v></c></row>' for number in reversed(range(9)))
    content = raw_xlsx(rows, *(f"<t>Żółw {number}</t>" for number in range(9)))
    assert read_rows(content, ["sku"]) == [[f"Żółw {number}"] for number in reversed(range(9))]


def test_xls_texts_run_on_from_one_record_into_the_next():
    texts = [letter * length for length in (1, 4111, 8219, 9000) for letter in "xéż😀"]
    rich = [("Big ", xlwt.Font()), ("cup", xlwt.Font())]
    book = xlwt.Workbook()
    sheet = book.add_sheet("One")
    sheet.write(0, 0, "sku")
    sheet.write_rich_text(1, 0, rich)
    for line, text in enumerate(texts, 2):
        sheet.write(line, 0, text)
    book.save(data := io.BytesIO())
    assert read_rows(data.getvalue(), ["sku"]) == [["Big cup"], *([text] for text in texts)]


def test_an_xls_of_bare_records_is_read_in_the_named_encoding_unless_it_lacks_its_end():
    start, end = struct.pack("<6H", 0x809, 8, 0, 0x10, 0, 0), struct.pack("<2H", 0x0A, 0)
    cells = struct.pack("<6H3s", 0x204, 11, 0, 0, 0, 3, b"sku") + struct.pack("<5Hd", 0x203, 14, 1, 0, 0, 7)
    assert read_rows(start + cells + end, ["sku"]) == [["7"]]
    assert "is cut short" in refusal_of(start + cells)
    russian = start + cells.replace(b"sku", "Код".encode("cp1251")) + end
    assert read_rows(russian, ["Код"], encoding="windows-1251") == [["7"]]
    assert "name its `encoding`" in refusal_of(russian)


def test_a_stray_cell_and_a_long_list_of_links_take_no_memory():
    rows = '<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    content = raw_xlsx(rows, after='<link a="" b=""/>' * 200_000)
    tracemalloc.start()
    found = read_rows(content, ["sku"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [["1"], "it has 16384 cells under 1 columns: is a separator not quoted?"]
    assert peak < 20 * 2**20


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        (ods_cell(columns=2) + ods_cell("", 16_000, ""), ["A", "A", ""]),
        ("<table:covered-table-cell/>" * 2 + ods_cell(), ["", "", "A"]),
        (ods_cell('<text:p>a<text:s text:c="2"/><text:a>b</text:a><text:line-break/>c</text:p>'), ["a  b\nc", "", ""]),
        (ods_cell("<office:annotation><text:p>Ask</text:p></office:annotation><text:p>A</text:p>"), ["A", "", ""]),
        (ods_cell("<text:p>5,50 zł</text:p>", 1, 'office:value-type="currency" office:value="5.5"'), ["5.5", "", ""]),
        (ods_cell("<text:p>Err:502</text:p>"), ["#VALUE!", "", ""]),
    ],
    ids=["repeated", "merged", "spaces", "a comment", "currency", "an error"],
)
def test_an_ods_row_is_read_with_its_repeats(cells, row):
    empty_rows = f'<table:table-row table:number-rows-repeated="1000000">{ods_cell("", 1024, "")}</table:table-row>'
    _, records = read_sheet(raw_ods(cells, rows=2, before=empty_rows), ["sku"])
    assert [(line, cells) for line, cells, _ in records] == [(1_000_002, row), (1_000_003, row)]


LONG = f"<t>{'x' * 32_000}</t>"
ENCRYPTED_ODS = {"mimetype": ODS_TYPE, "content.xml": b"\x93\x01", "META-INF/manifest.xml": "<m><encryption-data/></m>"}
# Excel's record of a password, put in the place of one that is as long.
ENCRYPTED_XLS = as_xls(SHEETS).replace(b"\xe1\0\x02\0\xb0\x04", b"\x2f\0\x02\0\x01\0")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (raw_xlsx('<row><c t="s"><v>0</v></c></row>' * 100_000, LONG), "holds too much text for its size"),
        (raw_xlsx("<row>" + '<c t="s"><v>0</v></c>' * 200 + "</row>", LONG), "has a row of more than 4,194,304"),
        (raw_xlsx('<row><c t="s"><v>1</v></c></row>', LONG), "is a damaged workbook: row 2 can't be read"),
        (raw_xlsx('<row><c r="ZZZZ2"><v>1</v></c></row>'), "is a damaged workbook: row 2 can't be read"),
        (raw_xlsx("<row><c><v>1</v></c></row><!--"), "is a damaged workbook: a part of it is cut short"),
        (zipped({"xl/workbook.xml": ""}), "is a damaged workbook: a part of it is missing"),
        (as_xls({"One": [["sku"], *[["x" * 32_000]] * 4000]}), "holds too much text for its size"),
        (raw_ods(ods_cell(), rows=10**9), "repeats rows more than 10,000 times"),
        (raw_ods(ods_cell(columns=10**9)), "is a damaged workbook: row 2 can't be read"),
        (raw_ods(ods_cell(f"<text:p>{'x' * 30_000}</text:p>"), rows=9000), "holds too much text for its size"),
        (as_ods({str(number): [] for number in range(1001)}), "has more than 1,000 sheets"),
        (zipped(ENCRYPTED_ODS), "with a password"),
        (zipped({"mimetype": ODS_TYPE, "encrypted-package": ""}), "with a password"),
        (ENCRYPTED_XLS, "with a password"),
        (renamed_xls("EncryptedPackage"), "with a password"),
        (renamed_xls("WordDocument"), "is a Word document"),
    ],
    ids=short_id,
)
def test_a_bad_workbook_is_refused_with_its_cause(content, message):
    assert message in refusal_of(content)


def test_a_workbook_that_unpacks_to_gigabytes_is_refused_unread():
    content = bytearray(raw_xlsx(""))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 2**31)  # its last part's size
    assert "unpacks to more than 1 GiB" in refusal_of(bytes(content))
