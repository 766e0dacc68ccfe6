"""Files as people save them, and files that are broken. No shop is needed to read one."""

import csv
import io
import tomllib
import unicodedata
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from shopsync.features.imports.cuts import CutCheck, Outline
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.features.imports.map.configured import ConfiguredLayout
from shopsync.features.imports.map.dates import sale_timestamp
from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.features.imports.read.replies import parse_reply
from shopsync.features.imports.share.skus import SupplierSkus
from shopsync.formulas.numbers import NumberParser
from shopsync.settings import Settings
from tests.support.files import as_xlsx
from tests.support.grocery import EXAMPLE, FILES, item, pos_text

CSV = (FILES / "catalogue.csv").read_bytes().decode("cp1250")
XML = (FILES / "pos.xml").read_bytes().decode("iso-8859-2")
TABLE = list(csv.reader(io.StringIO(CSV), delimiter=";"))
WARSAW = ZoneInfo("Europe/Warsaw")


def read(name, content, **changes):
    values = tomllib.loads(EXAMPLE.read_text())
    values["imports"] = {name: values["imports"][name] | changes}
    settings = Settings.model_validate(values)
    one = settings.imports[name]
    index = ProductIndex(settings, name)
    layout, skus = ConfiguredLayout(one, one.match), SupplierSkus(settings, name, index)
    with closing(FileSurvey(one, layout, index, lambda url: 0, skus)) as survey:
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        cuts = CutCheck(Outline(), lists_everything=False, expects_line_end=False, had_line_end=False)
        survey.read(file, Notation(NumberParser(one.decimal_mark, "PLN"), WARSAW, one.date_format, 2), cuts)
        rows = (row for spool in (survey.products, survey.new_products) for page in spool.pages() for row in page)
        return sorted(rows, key=lambda row: row.number)


def meaning(rows):
    return [(row.gtin, row.sku, row.owned, row.at_creation, row.fault) for row in rows]


def table(rows=TABLE, **dialect):
    csv.writer(text := io.StringIO(), **{"delimiter": ";", **dialect}).writerows(rows)
    return text.getvalue()


def with_prices(change):
    return [TABLE[0], *([*row[:2], change(row[2]), *row[3:]] for row in TABLE[1:])]


def workbook(*sheets):
    return as_xlsx({f"Sheet {number}": rows for number, rows in enumerate(sheets)})


NUMERIC = [TABLE[0], *([int(row[0]), row[1], float(row[2].replace(",", ".")), *row[3:]] for row in TABLE[1:])]
CATALOGUES = {
    **{name: CSV.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "iso-8859-2")},
    "decomposed letters": unicodedata.normalize("NFD", CSV),
    "commas": table(delimiter=","),
    "tabs": table(delimiter="\t"),
    "pipes": table(delimiter="|", quoting=csv.QUOTE_ALL),
    "old Mac line ends": CSV.replace("\r\n", "\r").replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "a title": "sep=;\nCennik, styczeń\n\n" + CSV,
    "header case": table([[f" {name.upper()} " for name in TABLE[0]], *TABLE[1:]]),
    "columns moved": table([[*row[::-1], "x", "", ""] for row in TABLE]),
    "empty rows and the header again": table([*TABLE[:5], [], [""] * 7, TABLE[0], *TABLE[5:], [" "]]),
    "empty cells left off": CSV.replace("Żywność;;;", "Żywność"),
    "decimal points": table(with_prices(lambda price: price.replace(",", "."))),
    "currency": table(with_prices(lambda price: f"{price}\u00a0zł")),
    "barcodes as numbers": table([TABLE[0], *([f"{int(row[0]):,}", *row[1:]] for row in TABLE[1:])]),
    "barcodes as text": table([TABLE[0], *([f'="{row[0]}"', *row[1:]] for row in TABLE[1:])]),
    "workbook": workbook([["Notes"]], [[], ["Cennik"], *NUMERIC]),
}
EXPORTS = {
    **{f"{name} declared as another": XML.encode(name) for name in ("cp1250", "utf-8", "utf-8-sig", "utf-16")},
    "declared as windows-1250": XML.replace("ISO-8859-2", "windows-1250").encode("iso-8859-2"),
    "a namespace": XML.replace("<Eksport>", '<Eksport xmlns="urn:till"><!-- note --><Lista>').replace(
        "</Eksport>", "</Lista></Eksport>"
    ),
    "indented": "\n" + XML.replace("><", ">\n  <").replace("<Stan>", "<Stan> "),
    "one line": XML.replace("\n", ""),
    "decimal points": XML.replace(",", "."),
    "CDATA": XML.replace("SER &amp; SZYNKA", "<![CDATA[SER & SZYNKA]]>"),
    "a DTD that is not fetched": XML.replace("<Eksport>", '<!DOCTYPE Eksport SYSTEM "none.dtd"><Eksport>'),
    "Polish dates": XML.replace("2026-07-01", "1.07.2026").replace("2035-10-28", "28.10.2035 00:00"),
}


@pytest.mark.parametrize("form", CATALOGUES)
def test_a_catalogue_reads_the_same_however_it_is_saved(form):
    clean = read("catalogue", CSV.encode("cp1250"))
    assert (clean[3].owned["name"], clean[3].line) == ('Baton "Źrebak"; duży 4', 8)
    assert meaning(read("catalogue", CATALOGUES[form]))[:30] == meaning(clean)[:30]


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_reads_the_same_however_it_is_saved(form):
    clean = read("pos", XML.encode("iso-8859-2"))
    assert (clean[-1].at_creation["name"], clean[-1].owned["stock_quantity"]) == ("ŚWIEŻA BUŁKA ŹRÓDLANA", 40)
    assert meaning(read("pos", EXPORTS[form])) == meaning(clean)


def test_an_accent_far_into_a_file_decides_its_encoding():
    items = [item(number, Nazwa="COLA") for number in range(3000)] + [item(3000, Nazwa="Świeża mąka źródlana")]
    for encoding in ("cp1250", "iso-8859-2", "utf-8"):
        assert read("pos", pos_text(items).encode(encoding))[-1].at_creation["name"] == "Świeża mąka źródlana"


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
ONE = "<Eksport><Towar><Kod>&e9;</Kod></Towar></Eksport>"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("catalogue", " \n\n", "is empty"),
        ("catalogue", CSV.splitlines()[0], "has no rows"),
        ("catalogue", CSV[: CSV.index("Druga", 1500)], "is cut short: a quote on line"),
        ("catalogue", CSV[: CSV.index("Napoje", 1500)], "is cut short: line"),
        ("catalogue", CSV.replace("Nazwa", "Tytuł"), 'has no column "Nazwa"; its columns seem to be "EAN", "Tytuł"'),
        ("catalogue", table([[*row, row[1]] for row in TABLE]), 'two columns named "Nazwa"'),
        ("catalogue", table([TABLE[0], *(["5,9101E+12", *row[1:]] for row in TABLE[1:])]), "a spreadsheet has rounded"),
        ("catalogue", b"BM\0\0\0\x01", "neither text nor"),
        ("catalogue", CSV + "x" * 5_000_000, "has a row of more than"),
        ("catalogue", CATALOGUES["workbook"][:-200], "is cut short or damaged"),
        ("catalogue", workbook(NUMERIC, NUMERIC), "name one in `sheet`"),
        ("pos", f"<E><Towar>{'<a/>' * 600_000}</Towar></E>", "within 500,000 tags and attributes"),
        ("pos", f'<E xmlns:n="{"n" * 9000}"><Towar><Kod>{"<n:b/>" * 9000}</Kod></Towar></E>', "come to more than 16"),
        ("pos", "", "is empty"),
        ("pos", XML[:3000], "is cut short"),
        ("pos", XML.replace("</Eksport>", ""), "is cut short"),
        ("pos", XML.replace("&amp;", "&"), "not well-formed XML"),
        ("pos", "<Eksport><Inne/></Eksport>", "has no <Towar>"),
        ("pos", XML.replace("Stan>", "Ilosc>"), 'has no "Stan" in any <Towar>'),
        ("pos", "<a>" * 1000, "not well-formed XML"),
        ("pos", f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]>{ONE}', "never expanded"),
        ("pos", f'<!DOCTYPE x [{" " * 70_000}<!ENTITY e9 SYSTEM "{EXAMPLE.as_uri()}">]>{ONE}', "never expanded"),
    ],
    ids=lambda value: value if isinstance(value, str) and 8 < len(value) < 45 else "",
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(BadFileError) as refusal:
        read(name, content)
    assert message in str(refusal.value)


def test_two_encodings_that_both_give_letters_are_told_apart_only_by_many_words():
    names = "šunka rýže pšeničná hruška višně kaše paštika lžíce švestky třešně mražená oříšky drůbež košík"

    def name_in(text):
        return read("pos", pos_text([item(1, Nazwa=text)]).encode("iso-8859-2"))[0].at_creation["name"]

    assert name_in(names) == names
    with pytest.raises(BadFileError, match=r"too short to tell its encoding, with .* in \S+ or .*: name just one"):
        name_in("hruška")


def test_an_encoding_that_the_settings_do_not_name_is_not_guessed():
    with pytest.raises(BadFileError, match="name its encoding in `encoding`"):
        read("catalogue", CSV.encode("cp1250"), encoding=[])


def test_three_decimals_are_read_as_the_files_other_numbers_are():
    def stock(figure, price, mark=None):
        row = read("pos", pos_text([item(1, Stan=figure, Cena="1"), item(2, Stan="1", Cena=price)]), decimal_mark=mark)[
            0
        ]
        return row.fault or row.owned["stock_quantity"]

    assert [stock("1,234", "2,50"), stock("1,234", "2.50"), stock("1.234", "2,50")] == [1.234, 1234, 1234]
    assert [stock("1,234", "2", ","), stock("1.234", "2", ","), stock("1,234", "2.50", ",")] == [1.234, 1234, 1.234]
    assert stock("1,234", "2") == 'Stan: "1,234" could be 1234 or 1.234: set decimal_mark'


def test_a_workbooks_numbers_and_dates_are_taken_as_they_are():
    fields = {"name": "Nazwa", "weight": "Waga", "regular_price": "Netto", "sale_to": "Do"}
    book = workbook(
        [["EAN", "Nazwa", "Waga", "Netto", "Do"], [12345678905, 1906, 1.234, 0.1 + 0.2, date(2035, 10, 28)]]
    )
    (row,) = read("catalogue", book, fields=fields, on_create={})
    assert (row.gtin, row.owned) == (
        "012345678905",
        {"name": "1906", "weight": "1.234", "regular_price": "0.30", "sale_to": 2077225199},
    )


def test_a_spreadsheets_error_is_no_blank_and_its_noise_no_price():
    rows = [[*NUMERIC[1][:2], "#N/A"], [NUMERIC[2][0], "#REF!", 5], [*NUMERIC[3][:2], "73,73999999999999"]]
    first, second, third = read("catalogue", workbook([TABLE[0], *rows]))
    assert first.fault == "Cena: its cell shows the spreadsheet's error #N/A"
    assert second.fault == "Nazwa: its cell shows the spreadsheet's error #REF!"
    assert third.at_creation == {"regular_price": "73.74"}


def test_stray_quotes_and_line_breaks_reject_their_rows_and_no_others():
    lines = [f"591010000{number}000;Ser {number};1,00;Sery;Łąka;;Opis" for number in range(8)]
    lines[1], lines[4] = lines[1].replace("Ser 1", '"Ser 1'), lines[4].replace("Ser 4", 'Ser 4"')
    lines[6] = lines[6].replace("Ser 6", "Ser\n6")
    rows = read("catalogue", "\n".join([CSV.splitlines()[0], *lines, ""]))
    assert [row.line for row in rows if row.fault] == [3, 8, 9]
    assert len(rows) == 9


def test_an_item_that_repeats_or_multiplies_its_text_is_rejected_alone():
    def export(inside):
        return f"<E><Towar><Kod>A</Kod>{inside}</Towar><Towar><Kod>B</Kod></Towar></E>"

    for inside, field, path, fault in (
        ("<T>tag</T>" * 200_000, "tags", "T", "T: it has more than 500 values"),
        (f"<T>{'x' * 100_000}</T>", "description", "{T}" * 50, "description: it is longer than 4,194,304 characters"),
    ):
        assert [
            row.fault for row in read("pos", export(inside), fields={field: path, "stock_quantity": "S"}, archive=[])
        ] == [fault, ""]


def test_a_path_may_look_outside_its_item():
    export = "<E><G><N>One</N><Towar><Kod>A</Kod></Towar><Towar><Kod>B</Kod></Towar></G></E>"
    for path in ("../N", "/E/G/N", "string(//N)", "ancestor::G/N"):
        rows = read("pos", export, fields={"meta:a": path, "stock_quantity": "S"}, archive=[])
        assert [row.owned["meta:a"] for row in rows] == ["One", "One"]


def test_a_reply_of_countless_rows_is_refused():
    with pytest.raises(BadFileError, match="more than 2,000,000 rows"):
        parse_reply(b'{"Rows":[' + b"{}," * 2_000_000 + b"{}]}", "Rows", None)


def test_xpath_picks_among_repeated_elements():
    prices = '<Ceny><C typ="hurt">5,00</C><C typ="detal">7,00</C></Ceny>'
    export = f"<E><Towar><Kod>A</Kod><Stan>1</Stan>{prices}</Towar><Towar><Kod>B</Kod><Stan>1</Stan></Towar></E>"
    for path, price in (("Ceny/C[@typ='detal']", "7.00"), ("Ceny/C", "Ceny/C: the item has several, which differ")):
        row = read("pos", export, fields={"stock_quantity": "Stan", "regular_price": path})[0]
        assert (row.fault or row.owned["regular_price"]) == price


@pytest.mark.parametrize(
    ("cell", "gtins"),
    [
        ("2041, 5910100000044", ["5910100000044"]),
        ("5910100000045 5910100000044", ["5910100000044", "5910100000045"]),
        ("5 910100 000044", ["5910100000044"]),
        ("5910100000044.0", ["5910100000044"]),
        ("1234565", ["01234565"]),
        ("0000000002041;0000000000000;9999999999999;brak;1234567", []),
        ("0000000002041", []),
    ],
)
def test_plausible_barcodes(cell, gtins):
    assert plausible_gtins(cell) == gtins


def test_dates_are_local_and_never_guessed():
    def utc(text, is_end=False, date_format=None):
        return f"{datetime.fromtimestamp(sale_timestamp(text, WARSAW, date_format, is_end=is_end), UTC):%d.%m %H:%M:%S}"

    assert [utc("2035-03-25"), utc("2035-03-25", True)] == ["24.03 23:00:00", "25.03 21:59:59"]
    assert [utc("2035-10-28 02:30"), utc("2035-10-28 2:30", True)] == ["28.10 00:30:00", "28.10 01:30:00"]
    assert utc("28/10/2035") == utc("10/28/2035") == utc("2035-10-28T00:00+02:00") == "27.10 22:00:00"
    assert utc("01/02/2035", date_format="%d/%m/%Y") == "31.01 23:00:00"
    assert utc("2/1/35, 3:30 PM", date_format="%m/%d/%y") == utc("2035-02-01 3:30pm") == "01.02 14:30:00"
    assert [utc("2/28/2035 12:15 AM"), utc("2/28/2035 12:15 PM")] == ["27.02 23:15:00", "28.02 11:15:00"]
    with pytest.raises(BadRowError, match='nor fits date_format = "%m/%d/%y"'):
        utc("28/2/35", date_format="%m/%d/%y")
    assert utc("2035-10-28 24:00", True) == utc("2035-10-28", True)
    assert [sale_timestamp(text, WARSAW, None, is_end=True) for text in ("9999-12-31", "0000-00-00")] == [None, None]
    for text, message in (("01/02/2035", "day or its month first"), ("2035-02-30", "is not a date")):
        with pytest.raises(BadRowError, match=message):
            utc(text)
