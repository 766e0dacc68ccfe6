"""Units and currencies as headings and cells spell them. The shop is in kilograms, centimetres and złoty."""

from datetime import UTC

import pytest

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import Notation, converter
from shopsync.features.imports.map.layout import Header
from shopsync.features.imports.map.values import field_reader
from shopsync.formulas.numbers import NumberParser
from shopsync.settings.fields import ValueSpec


def read(field, heading, cell):
    return converter(field, ValueSpec(column=heading), Notation(NumberParser(None, "PLN"), UTC, None, 2))(cell)


def test_a_unit_may_be_a_word_in_any_of_the_usual_alphabets():
    headings = ["Weight (grams)", "Weight in Grams", "Вес, г", "Βάρος (γρ.)", "weight_gr"]
    assert [read("weight", heading, "750") for heading in headings] == ["0.75"] * len(headings)
    assert [read("weight", "W", cell) for cell in ("750 г", "750 gr.", "2 kilos")] == ["0.75", "0.75", "2"]
    assert read("length", "Length (inches)", "2") == "5.08"


def test_a_heading_names_a_currency_only_by_a_known_code():
    assert read("regular_price", "Price RRP", "5") == "5"
    with pytest.raises(BadRowError, match="its heading says CAD"):
        read("regular_price", "Price (CAD)", "5")


@pytest.mark.parametrize(
    ("field", "cell", "expected"),
    [
        ("weight", "1.13 lb", "0.512559"),
        ("length", '10"', "25.4"),
        ("stock_quantity", "12 szt.", 12),
        ("stock_quantity", "'-1", -1),
        ("download_limit", "'-1", -1),
        ("regular_price", "PLN 15,00", "15.00"),
        ("featured", "0.0", False),
        ("featured", "1,00", True),
    ],
)
def test_cells_as_suppliers_write_them(field, cell, expected):
    assert read(field, "Column", cell) == expected


@pytest.mark.parametrize(("field", "cell"), [("stock_quantity", "12 boxes"), ("featured", "0.5"), ("weight", "2 cm")])
def test_a_word_or_number_that_means_something_else_is_rejected(field, cell):
    with pytest.raises(BadRowError):
        read(field, "Column", cell)


def test_a_table_knows_a_number_behind_woocommerces_apostrophe():
    spec = ValueSpec(column="Published", table={"1": "publish", "-1": "draft"})
    read_status = field_reader("status", spec, Header(["Published"]), Notation(NumberParser(None, "PLN"), UTC, None, 2))
    assert [read_status([cell]) for cell in ("'-1", "-1.0", "1.0")] == ["draft", "draft", "publish"]
