"""The rejected rows of any file can be downloaded with their reasons, mended, and imported."""

import io
import json
import re

import pytest
from lxml import etree

from shopsync.features.imports.map.known import import_for
from shopsync.features.imports.map.preview import mapped_rows
from shopsync.features.imports.preparation import notation_for
from shopsync.features.imports.read.records import LINES_OF_A_SHEET
from shopsync.features.imports.rejected.download import write_rejected_rows
from shopsync.features.imports.report import line_and_prefix
from shopsync.runs.run import Remark
from shopsync.settings.imports import Import
from tests.support.files import as_xlsx, zipped
from tests.support.grocery import item, pos_text, table

HEADER = ("code", "title", "price")
ROWS = [("A", "Good", "1.50"), ("007", "=Żurek -- 1", "dear"), ("C", "Good", "2.50"), ("1-12", "Tea", "dear")]
ITEMS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LETTERED = {"has_header": False, "match": {"sku": "A"}, "fields": {"name": "B", "regular_price": "C"}}
ERP = {"query": {"erp": "one", "path": "items", "rows": "data.rows", "count": "total"}}


def xml(between, items=ITEMS):
    elements = ("".join(f"<{key}>{value}</{key}>" for key, value in one.items()) for one in items)
    offers = between.join(f"<offer>{one}</offer>" for one in elements)
    return f'<?xml version="1.0" encoding="cp1250"?><shop xmlns="a:b"><about>x</about><all>{offers}</all></shop>'


FILES = {
    "csv": (table(HEADER, *ROWS).encode("cp1250"), {"encoding": "cp1250"}),
    "csv with no header": (table(*ROWS).encode(), LETTERED),
    "zip": (zipped({"a.csv": table(HEADER, *ROWS), "b.csv": "x"}), {"member": "a.csv"}),
    "workbook": (as_xlsx({"One": [("A title",), HEADER, *ROWS]}), {"sheet": "One"}),
    "workbook with no header": (as_xlsx({"One": ROWS}), LETTERED),
    "two sheets": (as_xlsx({"One": [HEADER, *ROWS[:2]], "Two": [HEADER, ROWS[3], ROWS[2]]}), {"sheet": "*"}),
    "xml": (xml("\n").encode("cp1250"), {}),
    "xml on one line": (xml("").encode("cp1250"), {"item": "offer"}),
    "json": (json.dumps({"about": {"a": [1]}, "items": [None, *ITEMS]}, indent=1).encode(), {}),
    "json on one line": (json.dumps({"data": {"items": ITEMS}}).encode(), {"item": "data.items"}),
    "json by keys": (json.dumps({"all": {one["code"]: one for one in ITEMS}}).encode(), {"item": "all.*"}),
    "json lines": ("".join(f"{json.dumps(one)}\n" for one in ITEMS).encode(), {}),
    "an ERP's reply": (json.dumps({"total": 4, "data": {"rows": ITEMS}}).encode(), ERP),
}


def an_import(**keys):
    return Import.model_validate(
        {"match": {"sku": "code"}, "fields": {"name": "title", "regular_price": "price"}} | keys
    )


def rows_of(content, settings):
    file = io.BytesIO(content)
    return list(
        mapped_rows(file, import_for(file, settings), notation_for(settings, {"siteurl": "https://shop.example"}))
    )


def download(content, settings):
    remarks = []
    for row in rows_of(content, settings):
        if fault := row.fault or ("" if row.identity.sku else "it has no code"):
            line, prefix = line_and_prefix(row.line, {1: "One", 2: "Two"} if row.line > LINES_OF_A_SHEET else {})
            remarks.append(Remark(line, "rejected", "", row.identity.sku, None, prefix + fault))
    write_rejected_rows(io.BytesIO(content), settings, remarks, text := io.StringIO(newline=""))
    return text.getvalue()


def mend(text):
    """Corrects the first bad price, and not the reason that quotes it."""
    return re.sub(r'dear(?![\\"]* is not)', "9.25", text, count=1)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("archive", [[], ["missing"]])
def test_a_download_has_the_rejected_rows_and_imports_once_mended(name, archive):
    content, keys = FILES[name]
    settings = an_import(**keys, archive=archive)
    text = download(content, settings)
    assert text.count("is not a number") == 2
    # Only the first is mended, and a second download then has the other with its reason once.
    again = download(mend(text).encode(), settings)
    assert (again.count("is not a number"), "1-12" in again) == (1, True)
    rows = rows_of(mend(mend(text)).encode(), settings)
    mended = {row.identity.sku: (row.fields["name"], row.fields["regular_price"]) for row in rows}
    others = {"A": ("Good", "1.50"), "C": ("Good", "2.50")} if archive else {}
    assert mended == {"007": ("=Żurek -- 1", "9.25"), "1-12": ("Tea", "9.25")} | others


def test_a_table_is_safe_in_a_spreadsheet():
    assert """"'007","'=Żurek -- 1","dear",""" in download(FILES["workbook"][0], an_import())


def test_items_on_one_line_that_have_no_code_are_found_too():
    text = download(json.dumps([ITEMS[0], {"title": "Nameless"}, 5]).encode(), an_import())
    nameless, number = json.loads(text.removeprefix("\ufeff"))
    assert (nameless["title"], bool(nameless["Why it was rejected"]), number) == ("Nameless", True, 5)


async def test_the_items_that_a_real_run_rejects_are_found_on_one_line(grocer):
    grocer.shop.keep_only(30)
    rows = [item(1), item(2, Cena="dużo"), item(3, EAN=None, Stan="?"), item(4, EAN=None, Kod=None), item(5)]
    content = pos_text(rows).replace("\n", "").encode("iso-8859-2")
    run = await grocer.run("pos", content)
    rejections = [remark for remark in run.progress.imported.remarks if remark.outcome == "rejected"]
    settings = grocer.hub.service.settings.imports["pos"]
    write_rejected_rows(io.BytesIO(content), settings, rejections, text := io.StringIO())
    items = etree.fromstring(text.getvalue().encode()).findall("Towar")
    assert [one.findtext("Nazwa") for one in items] == ["ŻUREK 2", "ŻUREK 3", "ŻUREK 4"]
    assert [one[0].text for one in items] == [f" Why it was rejected: {remark.reason} " for remark in rejections]
