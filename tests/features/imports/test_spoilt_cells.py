"""What a spreadsheet does to a cell is told from what a person does."""

import pytest

from shopsync.features.imports.edits.readings import CellReadings
from shopsync.features.imports.edits.spoiling import how_spoilt, is_same_text
from shopsync.formulas.numbers import NumberParser
from shopsync.sheets.cells import DIGESTS, CellType

TEXT, NUMBER, DATE, SET = CellType.TEXT, CellType.NUMBER, CellType.DATE, CellType.SET


def new_readings():
    return CellReadings(NumberParser(None, "PLN"))


def is_as_exported(readings, cell_type, exported, cell):
    return readings.is_as_exported(cell, cell_type, DIGESTS[cell_type](exported))


@pytest.mark.parametrize(
    ("cell_type", "exported", "unedited", "edited"),
    [
        (
            NUMBER,
            "1299.50",
            ["1299.5", "1299,5", "1 299,50 zł", "1,299.50", "1.2995E3"],
            ["1299.51", "129950", "", "x"],
        ),
        (NUMBER, "1.125", ["1,125", "1.1250"], ["1125"]),
        (NUMBER, "0", ["0,00"], [""]),
        (TEXT, "00123", ["'00123", "123", "123.0"], ["0123", "1230"]),
        (TEXT, "=1+1", ["'=1+1"], ["1+1"]),
        (TEXT, "e\u0301", ["é"], ["e"]),
        (SET, "a, b\\, c", ["b\\, c,a", "a,b\\, c,"], ["a, b, c", "A, b\\, c"]),
        (CellType.ATTRIBUTES, "A: 1, 2 | B: 3", ["B:3|A:2,1"], ["A: 1 | B: 2, 3"]),
        (
            DATE,
            "2027-03-04",
            ["04.03.2027", "3/4/27", "04/03/2027 00:00", "2027/3/4", "46450", "4-Mar-27", "March 4, 2027"],
            ["03.04.2027", "2027-03-05"],
        ),
        (DATE, "2027-03-04 18:30:45", ["3/4/27 6:30 PM", "2027-03-04T18:30:45"], ["2027-03-04", "3/4/27 6:30 AM"]),
    ],
)
def test_another_spelling_is_no_edit(cell_type, exported, unedited, edited):
    found = [cell for cell in unedited + edited if is_as_exported(new_readings(), cell_type, exported, cell)]
    assert found == unedited


def test_unedited_cells_show_how_the_file_writes_numbers_and_dates():
    readings = new_readings()
    assert [readings.as_iso_date(cell) for cell in ("05/06/27", "25/06/27")] == ["05/06/27", "2027-06-25 00:00:00"]
    assert is_as_exported(readings, DATE, "2027-03-04", "03/04/27")
    assert readings.as_iso_date("05/06/27") == "2027-05-06 00:00:00"

    assert is_as_exported(readings, NUMBER, "1500", "1.500")
    assert is_as_exported(readings, NUMBER, "12.50", "12.5")
    assert not is_as_exported(readings, NUMBER, "1500", "1.500")


@pytest.mark.parametrize(
    ("original", "by_a_spreadsheet", "by_a_person"),
    [
        ("5901234123457", ["5.90123E+12", "5,90123E+12", "5.901234123457E+12"], ["5.93E+12", "5901234123458"]),
        (
            "12345678901234567890",
            ["12345678901234600000", "1.23456789012346E+19", "1.23456789012346E+019"],
            ["12345678901234567891"],
        ),
        ("1-12", ["12-Jan", "01. Dez", "01/12/27", "2027-12-01"], ["1-13", "A-12"]),
        ("1.50", ["1.5", "1,5"], ["1.75"]),
        ("18+", ["18"], ["21", "21+"]),
        ("10%", ["0.1", "10.00%"], ["20%"]),
        ("true", ["TRUE", "1"], ["false"]),
        ("-5 off", ["#NAME?", "Err:509"], ["-6 off"]),
        ("123", [], ["0123", "1230"]),
        ("Żółć καφές", ["Zólc ?????", "?ó?? ?????", "Żółć καφές".encode().decode("latin-1")], ["Zolc καφές", "Żółć?"]),
        ("a\n\tb", ["a\nb"], ["a b"]),
        pytest.param("x" * 40_000, ["x" * 32_767], ["x" * 100], id="long"),
        pytest.param("x\n" * 15_000, ["x\n" * 10_922 + "x"], ["x\n" * 100], id="long in WooCommerce's format"),
    ],
)
def test_a_text_that_a_spreadsheet_has_converted_is_no_edit(original, by_a_spreadsheet, by_a_person):
    cells = by_a_spreadsheet + by_a_person
    assert [
        cell for cell in cells if is_same_text(cell, original) or how_spoilt(cell, original, TEXT)
    ] == by_a_spreadsheet


def test_a_number_that_another_locale_has_misread_is_no_edit():
    assert "thousands" in how_spoilt("1125", "1.125", NUMBER)
    assert "date" in how_spoilt("12. Mai", "12.05", NUMBER)
    assert not how_spoilt("15", "1.5", NUMBER)
