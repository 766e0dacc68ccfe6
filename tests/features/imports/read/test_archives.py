"""Files that come packed, and files that are no list at all."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from PIL import Image

from shopsync.features.imports.draft.drafting import draft_import
from tests.support.files import read_rows, refusal_of, sample_of, short_id, zipped

CSV = b"sku;price\nA1;5\nA2;6\n"
ROWS = [["A1", "5"], ["A2", "6"]]
JSON = b'[{"sku": "A1", "price": 5}, {"sku": "A2", "price": 6}]'
XML = b"<r><i><sku>A1</sku><price>5</price></i><i><sku>A2</sku><price>6</price></i></r>"
BESIDE = {"README.txt": "Hello", "images/a.jpg": "", "__MACOSX/._list.csv": "", "terms.pdf": "", "images/": ""}


def picture(kind):
    Image.new("RGB", (9, 9)).save(data := io.BytesIO(), kind)
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("list.csv"))
    return data.getvalue()


def with_password(archive):
    """Sets the flag that marks a zip's first file as encrypted."""
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


@pytest.mark.parametrize("content", [CSV, JSON, XML], ids=["csv", "json", "xml"])
def test_a_packed_file_reads_as_the_file_does(content):
    for packed in (
        gzip.compress(content),
        gzip.compress(content[:9]) + gzip.compress(content[9:]),
        zipped({"export": content}),
        zipped(BESIDE | {"feeds/list.csv": content}),
        zipped(BESIDE | {"list.txt": content}),
        zipped({"list.gz": gzip.compress(content)}),
        gzip.compress(zipped({"list.csv": content})),
    ):
        assert read_rows(packed, ["sku", "price"]) == ROWS


def test_member_chooses_among_a_zips_files():
    archive = zipped({"out/Stock-0104.csv": CSV, "out/prices.csv": b"sku;price\nB;1\n"})
    assert read_rows(archive, ["sku", "price"], member="stock-*.csv") == ROWS
    assert sample_of(archive, member="out/prices.csv").member == "out/prices.csv"
    assert (
        refusal_of(archive) == 'is a zip of several files, "out/Stock-0104.csv", "out/prices.csv": name one in `member`'
    )
    assert 'is a zip with no "b.csv"; it has "out/Stock' in refusal_of(archive, member="b.csv")


@pytest.mark.parametrize("packed", [gzip.compress(CSV), zipped({"a.csv": CSV})], ids=["gzip", "zip"])
def test_an_archive_that_is_cut_anywhere_is_refused(packed):
    for length in range(4, len(packed)):
        assert "is cut short" in refusal_of(packed[:length])


def test_a_draft_finds_the_encoding_of_a_packed_file():
    names = ["Чашка большая", "Тарелка глубокая", "Ложка чайная", "Кружка синяя", "Вилка столовая"]
    text = "sku;name;price\n" + "".join(f"A{number};{name};5\n" for number, name in enumerate(names))
    draft = draft_import(io.BytesIO(zipped({"list.csv": text.encode("cp1251")})), {})
    assert [row[1] for row in draft.sample.rows] == names


def test_an_archive_unpacks_to_no_more_than_max_bytes():
    content = CSV + b"A;1\n" * 500_000
    for packed in (gzip.compress(content, 1), zipped({"a.csv": content})):
        assert "unpacks to more than max_bytes, which is 100,000" in refusal_of(packed, max_bytes=100_000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *((picture(kind), f"is a {kind} picture") for kind in ("PNG", "JPEG", "GIF", "WebP", "TIFF", "BMP")),
        (picture("PDF"), "is a PDF"),
        ('<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>', "is an SVG picture"),
        ("\n<!DOCTYPE html><html><head><title> Sign in </title>", 'is a web page, titled "Sign in"'),
        ("<table><tr><td>sku</td></tr></table>", "is a web page: if it is a table that Excel opens"),
        ('<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>', "Excel 2003's XML"),
        (zipped({"word/document.xml": ""}), "is a Word document"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""}), "but no spreadsheet"),
        (zipped({"xl/workbook.bin": ""}), "is an .xlsb workbook"),
        (b"Rar!\x1a\x07\x01\0", "is a RAR archive"),
        (b"7z\xbc\xaf\x27\x1c", "is a 7z archive"),
        (bz2.compress(CSV), "is a bzip2 archive"),
        (lzma.compress(CSV), "is an xz archive"),
        (gzip.compress(tarred()), "is a tar archive"),
        (bytes(range(256)), "is neither text nor a workbook"),
        (zipped({}), "is an empty zip"),
        (gzip.compress(b""), "is empty"),
        (zipped({"a.csv": picture("PNG")}), 'holds "a.csv", which is a PNG picture'),
        (zipped({"a.jpg": "", "b.jpg": ""}), 'is a zip with no CSV, workbook, XML or JSON; it has "a.jpg", "b.jpg"'),
        (with_password(zipped({"a.csv": CSV})), "is a zip with a password"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_LZMA), "another method than Deflate"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b"A2;6", b"A2;7"), "is a damaged zip"),
        (gzip.compress(CSV, 0).replace(b"A2;6", b"A2;7"), "is a damaged gzip file"),
        (gzip.compress(gzip.compress(gzip.compress(CSV))), "is packed more than 2 times over"),
        (zipped({f"{number}{'x' * 60_000}": "" for number in range(150)}), "list of files takes more than 8 MiB"),
    ],
    ids=short_id,
)
def test_any_other_file_is_named_for_what_it_is(content, message):
    assert message in refusal_of(content)


@pytest.mark.parametrize("first", ["[SKU]", "{code}", "<id>", "BMW", "MZ", "PK", "ID3", "[1]"])
def test_a_table_is_not_taken_for_something_else_by_its_first_heading(first):
    assert read_rows(f"{first};sku\nx;A1\n", ["sku"]) == [["x", "A1"]]


@pytest.mark.parametrize("separator", ";,\t|")
def test_a_sample_finds_a_tables_header_and_separator(separator):
    text = 'Price list, spring; net\n\nCode_Name_Price\nA1_"Cup, red; big"_5\nA2_Mug_6\n'.replace("_", separator)
    sample = sample_of(text)
    assert (sample.columns, sample.rows) == (
        ["Code", "Name", "Price"],
        [["A1", "Cup, red; big", "5"], ["A2", "Mug", "6"]],
    )
