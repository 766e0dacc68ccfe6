"""Any table, number and date, however it is saved."""

# ruff: noqa: DTZ001 (a file's times have no zone)

import csv
import io
import json
import zipfile
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace
from xml.sax.saxutils import escape
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.map.dates import sale_timestamp
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import checked_records
from shopsync.formulas.cells import without_noise
from shopsync.formulas.numbers import NumberParser
from shopsync.settings.imports import Import
from tests.support.files import as_ods, as_xls, as_xlsx
from tests.support.seeded import seeded

HEADER = ["Code", "Name", "Price", "Note"]
LEGACY = ["windows-1250", "iso-8859-2"]
WORDS = ["Mąka", "Mška", "RÓŻA", "GĘŚ", "Śledź", "świeży", "Łąka", "Šunka", "rýže", "NŮŽ", "masło", "ser", "GĄBKA"]

cells = st.text("ab01 ;,|\t\n\"'<>&]=-ł", max_size=6).map(str.strip)
# In CSV, a cell whose second line is as wide as a row is taken for two stray quotes.
cells = cells.filter(lambda cell: "\n" not in cell or max(map(cell.count, ";,|\t")) < len(HEADER) - 1)
rows = st.tuples(st.integers(1, 999).map("A{}".format), cells, cells, cells).map(list)
tables = st.lists(rows, min_size=1, max_size=4)
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(";,\t|"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
    }
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", *LEGACY])
titles = st.sampled_from([[], [["Price list, 2027"], []]])


def as_csv(table, encoding="utf-8", title=(), **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([*title, HEADER, *table])
    return text.getvalue().encode(encoding)


def as_xml(table, encoding="utf-8"):
    items = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for tag, cell in zip(HEADER, row, strict=True)) for row in table)
    body = "\n".join(f"<Item>{item}</Item>" for item in items)
    return f'<?xml version="1.0" encoding="{encoding}"?>\n<List>{body}</List>'.encode(encoding)


def as_json(table):
    return json.dumps({"rows": [dict(zip(HEADER, row, strict=True)) for row in table]}, ensure_ascii=False).encode()


def as_workbook(write, table, title=()):
    return write({"List": [*title, HEADER, *table]})


def read(content, item=None, encoding=LEGACY):
    settings = Import(item=item, encoding=encoding, match={"sku": "Code"}, creates=False)
    layout = SimpleNamespace(columns=HEADER, needed=HEADER, expected=HEADER)
    with open_sheet(io.BytesIO(content), settings, layout) as sheet:
        return [record.fault or list(record.cells) for record in checked_records(sheet)], sheet.ends_in_mid_line


@seeded(100)
@given(tables, dialects, encodings, titles)
def test_a_table_reads_back_from_csv_xml_and_json(table, dialect, encoding, title):
    assert read(as_csv(table, encoding, title, **dialect)) == (table, False)
    assert read(as_xml(table, encoding), "Item") == (table, False)
    assert read(as_json(table)) == (table, False)


@seeded(20)
@given(tables, titles)
def test_a_table_reads_back_from_a_workbook(table, title):
    for write in (as_xlsx, as_xls, as_ods):
        assert read(as_workbook(write, table, title)) == (table, False)


@seeded(100)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), encodings, st.permutations(LEGACY))
@example(["Mąka"], "windows-1250", LEGACY[::-1])
@example(["RÓŻA"], "windows-1250", LEGACY)
def test_a_few_words_are_read_right_or_not_at_all(words, encoding, candidates):
    table = [["A1", " ".join(words), "", ""]]
    try:
        found = read(as_csv(table, encoding), encoding=candidates)[0]
    except BadFileError as refusal:
        found = table if encoding in LEGACY and "too short to tell its encoding" in str(refusal) else refusal
    assert found == table


@seeded(20)
@given(tables, dialects)
@example([["A1", ";", "0\n;0", ";"]], {"delimiter": ";"})
@example(
    [["A1", "", "", "In, say,\nred, tan, blue, and black"]], {"quoting": csv.QUOTE_MINIMAL, "lineterminator": "\n"}
)
def test_a_file_that_is_cut_is_refused_or_gives_its_first_rows_and_owns_up_to_a_last_one_in_doubt(table, dialect):
    content = as_csv(table, **dialect)
    for length in range(len(as_csv([], **dialect)), len(content)):
        with suppress(BadFileError):
            found, is_in_doubt = read(content[:length])
            sure = [row for row in found[: -1 if is_in_doubt else None] if isinstance(row, list)]
            assert sure == table[: len(sure)]
    content = as_xml(table)
    for length in range(len(content) - 1, -1, -23):
        with pytest.raises(BadFileError):
            read(content[:length], "Item")


TABLE = [["A1", 'Ser "żółty"; 1', 1.5, datetime(2027, 1, 31)], ["A2", "Chleb\nrazowy", 2, True]]
TEXTS = [list(map(str, row)) for row in TABLE]
XLSX, XLS, ODS = (as_workbook(write, TABLE) for write in (as_xlsx, as_xls, as_ods))
SPLINTERS = [b'"', b"<", b"\0", b"\xff", b"\r", b"&#0;", b"9999999999", b"-", b"e999", b"ZZZZ", b"PK\x03\x04"]
damage = st.tuples(
    st.randoms(use_true_random=True),
    st.sampled_from([0, 1, 4, 10**6]),
    st.sampled_from(SPLINTERS) | st.binary(max_size=2),
)


def mangled(content, chance, lost, junk):
    place = chance.randrange(len(content))
    return content[:place] + junk + content[place + (len(junk) if lost == 1 else lost) :]


def with_mangled_member(workbook, name, *how):
    with zipfile.ZipFile(io.BytesIO(workbook)) as whole, zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for member in whole.namelist():
            archive.writestr(member, mangled(whole.read(member), *how) if name in member else whole.read(member))
    return data.getvalue()


@seeded(100)
@given(damage)
def test_a_mangled_file_is_read_or_refused_and_never_crashes(how):
    for content, item in (
        (mangled(as_csv(TEXTS), *how), None),
        (mangled(as_csv(TEXTS, "utf-16"), *how), None),
        (mangled(as_xml(TEXTS), *how), "Item"),
        *((mangled(whole, *how), None) for whole in (as_xml(TEXTS), as_json(TEXTS), XLSX, XLS, ODS)),
        (with_mangled_member(ODS, "content", *how), None),
        *((with_mangled_member(XLSX, name, *how), None) for name in ("sheet1", "workbook", "Strings", "styles")),
    ):
        with suppress(BadFileError):
            assert all(isinstance(row, str) or len(row) >= len(HEADER) for row in read(content, item)[0])


def test_damaged_utf_8_is_not_taken_for_another_encoding():
    with pytest.raises(BadFileError, match="UTF-8 text with some letters cut"):
        read(as_csv([["A1", "Mąka żytnia", "masło", "ż"]]).replace(b",\xc5\xbc", b",\xc5"))


amounts = st.integers(0, 4).flatmap(lambda places: st.decimals(-(10**9), 10**9, places=places))
notations = st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (",", "\u00a0"), (".", "'")])


@seeded(200)
@given(amounts, notations, st.sampled_from(["{}", "{} zł", "PLN {}"]))
@example(Decimal("1.234"), (",", ""), "{}")
@example(Decimal(1234), (",", "."), "{}")
def test_a_number_is_read_exactly_with_its_mark_and_never_guessed_without(amount, notation, form):
    mark, grouping = notation
    text = form.format(f"{amount:,f}".translate({ord("."): mark, ord(","): grouping}))
    assert NumberParser(mark, "PLN").decimal(text) == amount
    try:
        found = NumberParser(None, "PLN").decimal(text)
    except BadRowError as refusal:
        found = amount if "set decimal_mark" in str(refusal) else refusal
    assert found == amount


def test_a_cached_number_is_read_again_once_the_file_shows_another_decimal_mark():
    numbers = NumberParser(None, "PLN")
    read = numbers.cached(numbers.plain)
    assert [read("1,5"), read("1,234"), read("2.5")] == ["1.5", "1.234", "2.5"]
    with pytest.raises(BadRowError, match="could be"):
        read("1,234")


@seeded(200)
@given(st.text("0159.,-+eE '²½٣$złNaIf", max_size=8) | st.floats().map(without_noise))
@example("10²")
@example(without_noise(float("inf")))
def test_any_text_is_a_finite_number_or_rejected(text):
    with suppress(BadRowError):
        assert abs(NumberParser(None, "PLN").decimal(text)) < 10**13
        assert set(text).isdisjoint("²½٣")


zones = st.sampled_from(["Europe/Warsaw", "America/Santiago", "Australia/Lord_Howe", "UTC"]).map(ZoneInfo)
times = st.datetimes(datetime(2000, 1, 1), datetime(2037, 1, 1)).map(lambda one: one.replace(microsecond=0))
# As it is written, and the import's date_format.
days = st.sampled_from(
    [
        *((form, None) for form in ("%Y-%m-%d", "%d.%m.%Y", "%Y/%m/%d")),
        *((form, form) for form in ("%d/%m/%Y", "%m/%d/%Y", "%m.%d.%Y")),
    ]
)


def local(seconds, zone):
    return datetime.fromtimestamp(seconds, zone).replace(tzinfo=None)


@seeded(150)
@given(times, zones, days, st.sampled_from([" %H:%M:%S", "T%H:%M:%S"]))
def test_a_time_is_that_of_the_tills_clock(when, zone, day, clock):
    found = sale_timestamp(when.strftime(day[0] + clock), zone, day[1], is_end=False)
    # A time that the clock skips comes out as one after the jump.
    assert local(found, zone) == local(when.replace(tzinfo=zone, fold=0).timestamp(), zone)


@seeded(150)
@given(times, zones, days | st.sampled_from([("%Y-%m-%d%z", None), ("%Y-%m-%dT00:00:00%z", None)]))
@example(datetime(2027, 10, 31), ZoneInfo("Europe/Warsaw"), ("%d.%m.%Y", None))
def test_a_day_lasts_from_its_first_second_to_its_last(when, zone, day):
    zone_meant = timezone(timedelta(hours=-3)) if "%z" in day[0] else zone
    text = when.replace(tzinfo=zone_meant).strftime(day[0])
    first, last = (sale_timestamp(text, zone, day[1], is_end=is_end) for is_end in (False, True))
    dates = [local(seconds, zone_meant).date() for seconds in (first - 1, first, last, last + 1)]
    assert dates == [when.date() + timedelta(days=days) for days in (-1, 0, 0, 1)]


@seeded(200)
@given(
    st.lists(st.sampled_from(["0", "1", "12", "24", "31", "0227", "2027", "9998", *"-./: TZ+٣"]), max_size=9).map(
        "".join
    )
)
@example("31.10.0227")
def test_any_text_is_a_moment_or_rejected_and_only_a_tills_blank_means_always(text):
    for is_end in (False, True):
        with suppress(BadRowError):
            assert sale_timestamp(text, ZoneInfo("Europe/Warsaw"), None, is_end=is_end) or not text.strip("01-./: TZ+")
