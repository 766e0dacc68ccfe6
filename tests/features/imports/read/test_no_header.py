"""Tables whose first row is data."""

import pytest

from tests.support.files import as_ods, as_xls, as_xlsx, read_rows, refusal_of, sample_of

ROWS = [["A1", "Oak shelf, wide, tall", "5,50"], ["A2", "Ash shelf", "6,00"], ["A3", "Elm", "7,00"]]
FILES = {
    "semicolons": "".join(";".join(row) + "\n" for row in ROWS).encode(),
    "tabs": "".join("\t".join(row) + "\r\n\r\n" for row in ROWS).encode(),
    "commas": "".join('"' + '","'.join(row) + '"\n' for row in ROWS).encode(),
    "xlsx": as_xlsx({"List": ROWS}),
    "xls": as_xls({"List": ROWS}),
    "ods": as_ods({"List": ROWS}),
}


@pytest.mark.parametrize("name", FILES)
def test_columns_are_named_by_letters(name):
    assert read_rows(FILES[name], ["A", "B", "C"], has_header=False) == ROWS
    assert 'has no column "D"' in refusal_of(FILES[name], ["A", "D"], has_header=False)


def test_letters_go_on_as_in_a_spreadsheet():
    line = ";".join(map(str, range(1, 54))) + "\n"
    header = sample_of(line, has_header=False).columns
    assert [header[0], *header[25:28], header[52]] == ["A", "Z", "AA", "AB", "BA"]


def test_an_empty_file_is_refused():
    assert "is empty" in refusal_of(b"\n\n", ["A"], has_header=False)
