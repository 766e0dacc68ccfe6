"""Formulas and templates, in a shop whose currency is the złoty. `|` stands for what parts a list's members."""

import pytest

from shopsync.core.errors import SettingsError
from shopsync.formulas import patterns
from shopsync.formulas.cells import VALUE_SEPARATOR, BadRowError, ExactNumber, as_text
from shopsync.formulas.formula import Formula
from shopsync.formulas.numbers import NumberParser
from shopsync.formulas.template import Template


def evaluator(text):
    return Formula(text).evaluator(NumberParser(None, "PLN"))


def result(text, *cells):
    cells = [cell.replace("|", VALUE_SEPARATOR) if "|" in cell else cell for cell in cells]
    return as_text(evaluator(text)(cells)).replace(VALUE_SEPARATOR, "|")


@pytest.mark.parametrize(
    ("text", "cells", "expected"),
    [
        ("{A} + {B}", ["12", "3,5"], "15.5"),
        ("{A} * (1 + {B} / 100) - -1", ["10 zł", "23"], "13.30"),
        ("{A} * {B}", ["text", ""], ""),
        ("round({A}, 1) + floor({A}) + ceil({A}) + abs(-{A})", ["2.25"], "9.55"),
        ("1 < {A} <= 3", ["3"], "1"),
        ("1 < {A} <= 3", ["4"], "0"),
        ("{A} < 1 or {A} >= 1 or {A} == 0", [""], "0"),
        ("{A} == 2 and {A} != '2' and not {B}", ["2.0", ""], "1"),
        ("{A} or {B} or {C}", ["", "", "c"], "c"),
        ("{A} and 1 / {A}", [""], ""),
        ("1 / {A} if {A} > 0 else 'none'", ["0"], "none"),
        ("{A} not in ('old') and {B} not in ('old') and {C} in (10)", ["", "ol", "10,0"], "1"),
        ("{A} + ' in (1)'", ["5"], "5 in (1)"),
        ("min({A}, first({B}, {A}))", ["5", ""], "5"),
        ("{A} in (1, 'x') and 'b' in {B} and 'b' not in {C}", ["1,0", "abc", "abc|d"], "1"),
        ("{A} + '-' + {B}", ["12", "034"], "12-034"),
        ("{A} + '-' + {B}", ["", ""], ""),
        ("{A} + {B} + '-x'", ["1", "2"], "12-x"),
        ("({A} + {B}) + '-x'", ["1", "2"], "3-x"),
        ("text({A}) + {B}", ["1", "2"], "12"),
        ("{A} + (' (' + {B} + ')')", ["Tea", ""], "Tea"),
        ("'Tea' + (' XL' if {A} else '')", [""], "Tea"),
        ("remove({A}, 'x') + {B}", ["1x", "2"], "3"),
        ("number(part({A}, 'x', 1)) + part({A}, 'x', 2)", ["10 x 20"], "30"),
        (
            "'https://a.example/' + split({A}, ';')",
            ["a.jpg; ;b.jpg"],
            "https://a.example/a.jpg||https://a.example/b.jpg",
        ),
        ("{A} + ': ' + {B}", ["a|b", "1|2"], "a: 1|b: 2"),
        ("join(' > ', {A}, {B}, {C})", ["a", "", "c|d"], "a > c > d"),
        ("first({A}, {B}, 'x')", ["", "|b|c"], "b"),
        ("first({A}, 0, 1)", [""], "0"),
        ("count(split({A}, ',')) + length({A})", ["a,,b"], "6"),
        ("join('/', part({A}, '-', -1), part({A}, '-', 4), before({A}, '-'), after({A}, '-'))", ["a-b-c"], "c/a/b-c"),
        ("join('/', left({A}, 2), right({A}, 1), right({A}, 0), trim({A}, 'ac'))", ["abc"], "ab/c/b"),
        ("upper(replace({A}, 'a', 'o'))", ["cat|bat"], "COT|BOT"),
        ("contains({A}, 'b') and starts_with({A}, 'a') and ends_with({A}, 'c')", ["abc"], "1"),
        ("min({A}, 5) + max({A}) + sum({A}, {B})", ["1|2", ""], "6"),
        (r"matches({A}, '^\d{3}$')", ["123"], "1"),
        (r"extract({A}, '(?i)(\d+) ?ml\b')", ["Oil 250 ML"], "250"),
        (r"extract({A}, '\p{Lu}+')", ["no"], ""),
        (r"extract_all({A}, '\d+')", ["1 x 22"], "1|22"),
        (r"substitute({A}, '(\w+), (\w+)', '\2 \1')", ["Doe, Jan"], "Jan Doe"),
        (r"substitute({A}, '\s+', '-')", ["a  b\tc"], "a-b-c"),
        (r"replace({A}, '\n', ' ')", ["a\nb"], "a b"),
        ("measure({A}, 'kg')", ["1.13 lb"], "0.512559"),
        ("measure({A}, 'g') + measure({B}, 'g')", ["1,5kg", "20"], "1520"),
        ("amount({A}, 'USD') * 4", ["15.00 USD"], "60.00"),
        ("{A} + {B} + {C}", ["15.00 PLN", "'-1", "10,-"], "24.00"),
        ("{Price ('net')} * 2", ["2"], "4"),
    ],
)
def test_what_a_formula_gives(text, cells, expected):
    assert result(text, *cells) == expected


@pytest.mark.parametrize(
    ("text", "cells", "fault"),
    [
        ("{A} + {B}", ["a", "b"], '"a" is not a number'),
        ("{A} / {B}", ["1", "0"], "divides by zero"),
        ("{A} * 2", ["15.00 USD"], "not in the shop's currency"),
        ("{A} * 2", ["15.00 XYZ"], "is not a number"),
        ("{A} * 2", ["1,234"], "could be 1234 or 1.234"),
        ("amount({A}, 'USD')", ["15 €"], "not in USD"),
        ("measure({A}, 'kg')", ["2 cm"], "can't be converted"),
        ("{A} + ': ' + {B}", ["a|b|c", "1|2"], "lists of different lengths"),
        ("left({A}, {A})", ["x"], "can't be worked out"),
        ("replace({A}, 'a', {A})", ["a" * 3000], "longer than"),
        ("substitute({A}, 'a', {A})", ["a" * 3000], "longer than"),
        ("join({A}, split({A}, ','))", ["a," * 3000], "longer than"),
        ("{A} + '' + split({B}, ',')", ["a" * 3000, "b," * 3000], "longer than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_cells_that_a_formula_cannot_use_reject_their_row(text, cells, fault):
    with pytest.raises(BadRowError, match=fault):
        result(text, *cells)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("{A} +", "is not a formula"),
        ("Net * 2", "a column goes in braces"),
        ("{A} * 1,23", "a decimal point is a dot"),
        ("{A} == None", "formulas have no None"),
        ("'x-{A}'", "is inside quotes"),
        ("{A}.upper()", "no Attribute"),
        ("{A}[0]", "no Subscript"),
        ("(lambda: 1)()", "is no function"),
        ("round({A}, digits=2)", "no keyword"),
        ("left({A})", "does not take 1 values"),
        ("left({A}, 2) + {B}", "could add or join"),
        ("matches({A}, {B})", "takes its pattern in quotes"),
        ("matches({A}, '(')", "is not a regular expression"),
        ("matches({A}, '(a{1000}){1000}')", "repeats something more than"),
        (r"substitute({A}, '(a)', '\2')", "has only 1 groups"),
        ("measure({A}, 'stone')", "takes a unit"),
        ("amount({A}, '$')", "takes a currency's code"),
        ("-" * 200 + "1", "more than 100 operations"),
    ],
    ids=lambda value: value[:30],
)
def test_a_slip_is_refused_before_any_row_is_read(text, fault):
    with pytest.raises(SettingsError, match=fault):
        Formula(text)


def test_a_slow_pattern_rejects_its_row_and_in_the_end_the_file(monkeypatch):
    monkeypatch.setitem(patterns._LIMITS, "timeout", 0.02)
    monkeypatch.setattr(patterns, "SECONDS_FOR_A_FILE", 0.05)
    evaluate = evaluator("matches({A}, '^(a|aa)+$')")
    assert evaluate(["aaa"])
    faults = []
    for _ in range(10):
        with pytest.raises((BadRowError, patterns.TooSlowError)) as raised:
            evaluate(["a" * 80 + "b"])
        faults.append(raised.type)
    assert (faults[0], faults[-1]) == (BadRowError, patterns.TooSlowError)


def test_a_workbooks_number_keeps_its_decimal_point_when_it_gains_a_unit():
    cells = [ExactNumber("1.125"), "kg"]
    assert result("measure(join(' ', {A}, {B}), 'g')", *cells) == "1125"
    assert result("measure({A}, 'g')", Template("{A} {B}").fill(cells)) == "1125"


def test_a_template_is_blank_if_all_its_columns_are():
    template = Template("{ Brand } - {Title}")
    assert template.columns == ["Brand", "Title"]
    assert [template.fill(cells) for cells in (["a", "b"], ["", "b"], ["", ""])] == ["a - b", "- b", ""]
