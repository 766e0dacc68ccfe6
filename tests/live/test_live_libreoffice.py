"""Saves exports again with LibreOffice, and imports them. It needs `soffice`, and no running shop."""

import subprocess

import openpyxl
import pytest

from tests.support.grocery import counts
from tests.support.sheets import Office, products_in

# Each of these becomes one product's SKU, another's name, and a third's short description.
TEXTS = ["00123", "12345678901234567890", "1-12", "3/4", "2E5", "1.50", "1,5", "10%", "MAR1", "10:30", "TRUE", "$5"]
TEXTS += ["=1+1", "+48 600", "-5 off", "@home", "'007", "2027-01-02", 'a "b";c', "_x0041_", "😀 ż", "#N/A", "(5)"]
DESCRIPTIONS = [
    "a\r\nb\n\nc",
    "a\tb\n\tc",
    "  a  b  \n ",
    "a\u00a0b\u2028c\x0bd",
    "x" * 40_000,
    "x\n" * 20_000,
    "e\u0301",
]
# These are a CSV filter's options: the separator, the quote, UTF-8, the first line, no formats, the language, whether
# quoted cells are text, and whether dates and the like are looked for.
ENGLISH, GERMAN = "44,34,76,1,,1033,false,true", "44,34,76,1,,1031,false,true"
SEMICOLONS = "csv:Text - txt - csv (StarCalc):59,34,76"
WAYS = {
    "workbook": ("xlsx", [(None, "xlsx")]),
    "workbook as ods": ("xlsx", [(None, "ods")]),
    "workbook as xls": ("xlsx", [(None, "xls")]),
    "workbook as csv": ("xlsx", [(None, SEMICOLONS)]),
    "csv": ("csv", [(ENGLISH, SEMICOLONS)]),
    "csv with no options": ("csv", [(None, "csv")]),
    "csv as a workbook": ("csv", [(ENGLISH, "xlsx")]),
    "csv in German": ("csv", [(GERMAN, SEMICOLONS)]),
    "csv in German as a workbook": ("csv", [(GERMAN, "xlsx")]),
    "woocommerce": ("woocommerce", [(ENGLISH, SEMICOLONS)]),
    "woocommerce in German as a workbook": ("woocommerce", [(GERMAN, "xlsx")]),
    "woocommerce with no options": ("woocommerce", [(None, "csv")]),
    # The codes have no guard here, so LibreOffice does convert them.
    "workbook as csv, opened again": ("xlsx", [(None, SEMICOLONS), (ENGLISH.replace("44", "59"), "xlsx")]),
}


@pytest.fixture
def office(writable_shop, make_hub):
    for post_id, text in enumerate(TEXTS, 14):
        writable_shop.set_meta(post_id, _sku=text, _global_unique_id=f"00123456789{post_id}", _weight="1.125")
        writable_shop.set_meta(post_id, _sale_price_dates_from=1772386245, _sale_price_dates_to=2077480799)
        writable_shop.set_post(post_id + len(TEXTS), post_title=text)
        writable_shop.set_post(post_id + 2 * len(TEXTS), post_excerpt=text)
    for post_id, text in enumerate(DESCRIPTIONS, 14):
        writable_shop.set_post(post_id, post_content=text)
    return Office(make_hub(writable_shop))


@pytest.fixture(scope="module")
def saved_again(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile").as_uri()

    def save(file, options, kind):
        folder = file.parent / "saved"
        command = [
            "soffice",
            f"-env:UserInstallation={profile}",
            "--headless",
            "--convert-to",
            kind,
            "--outdir",
            folder,
        ]
        subprocess.run([*command, *([f"--infilter=CSV:{options}"] if options else []), file], check=True)
        return folder / f"{file.stem}.{kind.partition(':')[0]}"

    return save


@pytest.mark.parametrize("way", WAYS)
async def test_an_export_that_is_saved_again_changes_nothing(office, saved_again, way):
    office.options["format"], steps = WAYS[way]
    name = "sheet.xlsx" if office.options["format"] == "xlsx" else "sheet.csv"
    file, before = office.save(await office.exported(), name), products_in(office.shop)
    for options, kind in steps:
        file = saved_again(file, options, kind)
    run = await office.take(file)
    assert products_in(office.shop) == before
    if len(steps) == 1:
        assert counts(run)["unchanged"] == 139
        assert all(": a spreadsheet " in remark.reason for remark in run.progress.imported.remarks)


@pytest.mark.parametrize("format_", ["csv", "xlsx"])
async def test_texts_stay_texts_and_codes_keep_their_digits(office, saved_again, format_):
    office.options |= {"format": format_, "columns": ["sku", "gtin"]}
    file = saved_again(office.save(await office.exported(), f"sheet.{format_}"), format_ == "csv" and ENGLISH, "xlsx")
    rows = list(openpyxl.load_workbook(file).active.iter_rows(min_row=2, max_row=len(TEXTS) + 1, max_col=2))
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    for post_id, (text, row) in enumerate(zip(TEXTS, rows, strict=True), 14):
        for cell, expected in zip(row, (text, f"00123456789{post_id}"), strict=True):
            assert cell.value in (expected, f"'{expected}")
