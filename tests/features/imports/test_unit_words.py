"""Units and currencies as headings and cells spell them. The shop is in kilograms, centimetres and złoty."""

from datetime import UTC

import pytest

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import Notation, converter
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
