"""The pipeline's invariants, for any rules and amounts."""

from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace

from shopsync.pricing.money import digits_of, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Pipeline, QuoteInputs
from shopsync.settings.pricing import ChannelRules, Markup
from tests.support.seeded import seeded


def amounts(least="0.01", most="100000", places=2):
    return st.decimals(Decimal(least), Decimal(most), places=places)


def maybe(strategy):
    return st.none() | strategy


markups = st.one_of(
    st.builds(Markup, percent=amounts("-50", "400"), fixed=amounts("0", "50")),
    st.builds(Markup, margin=amounts("0", "90"), fixed=amounts("0", "50")),
)
GRIDS = [(None, None), ("0.05", None), ("100", None), (None, "0.99"), ("10", "9"), ("0.10", "0.09"), ("5", "4.95")]
roundings = st.builds(
    lambda grid, direction: {"step": grid[0], "ending": grid[1], "direction": direction},
    st.sampled_from(GRIDS),
    st.sampled_from(["up", "down", "nearest"]),
)
offers = st.builds(
    lambda reject, gap: {"reject_percent": reject, "accept_percent": reject + gap},
    amounts("2", "80"),
    amounts(most="19"),
)
rules = st.builds(
    ChannelRules,
    rounding=roundings,
    floor=st.fixed_dictionaries({"amount": maybe(amounts(most="500")), "over_cost_percent": maybe(amounts("0", "50"))}),
    offers=maybe(offers),
    min_price=maybe(amounts(most="20")),
    max_price=maybe(amounts("20")),
)
inputs = st.builds(
    QuoteInputs,
    amounts(places=4),
    markups,
    amounts("0.001", "200", 5),
    amounts("0", "1000", 4),
    amounts("0", "1000", 3),
)
digits = st.sampled_from([0, 2, 3])


def quote_of(rules, digits, inputs):
    try:
        return Pipeline(rules, digits).quote(inputs)
    except NoPriceError as error:
        assume("above max_price" not in str(error))
        raise


def price(base, rate=1, digits=2, advertised=0, **rules):
    rules = ChannelRules.model_validate(rules)
    given = QuoteInputs(Decimal(base), rules.markup, Decimal(rate), advertised=Decimal(advertised))
    return f"{Pipeline(rules, digits).quote(given).price:f}"


@seeded(200)
@given(rules, digits, inputs)
def test_nothing_ends_below_the_floor_or_the_advertised_minimum_or_outside_the_limits(rules, digits, inputs):
    quote, percent = quote_of(rules, digits, inputs), rules.floor.over_cost_percent
    over_cost = 0 if percent is None else inputs.cost * (1 + percent / 100)
    least = max(rules.floor.amount or 0, over_cost, inputs.advertised, rules.min_price or 0)
    assert least <= quote.price <= (rules.max_price or quote.price)
    assert quote.price > 0
    assert quote.price.as_tuple().exponent == -digits
    if quote.offers:
        assert least <= quote.offers.reject < quote.offers.accept < quote.price
        assert {threshold.as_tuple().exponent for threshold in quote.offers} == {-digits}


@seeded(200)
@given(rules, digits, inputs, amounts())
def test_a_higher_base_never_gives_a_lower_price(rules, digits, inputs, more):
    higher = replace(inputs, base=inputs.base + more)
    assert quote_of(rules, digits, higher).price >= quote_of(rules, digits, inputs).price


@seeded(200)
@given(roundings, inputs)
def test_rounding_takes_the_next_point_of_the_grid_and_then_stays_there(rounding, inputs):
    pipeline = Pipeline(ChannelRules(rounding=rounding), 2)
    rounded, markup = pipeline.quote(inputs).rounding, inputs.markup
    exact = Fraction(inputs.base) * Fraction(inputs.rate) * (100 + Fraction(markup.percent))
    exact = exact / (100 - Fraction(markup.margin)) + Fraction(markup.fixed)
    ending = Fraction(rounding["ending"] or 0)
    step = Fraction(rounding["step"] or (1 if ending else "0.01"))
    assert (Fraction(rounded) - ending) % step == 0
    low, high = {"up": (0, 1), "down": (-1, 0), "nearest": (-0.5, 0.5)}[rounding["direction"]]
    assert low <= round((Fraction(rounded) - exact) / step, 9) <= high or exact < (ending or step) == rounded
    assert pipeline.quote(QuoteInputs(rounded, Markup())).price == rounded


def test_worked_examples():
    up_to_100 = {"rate": "109.98779", "digits": digits_of("JPY"), "rounding": {"step": 100, "direction": "up"}}
    assert [price("60.26", **up_to_100), price("81.70", **up_to_100)] == ["6700", "9000"]
    assert price(72, "4.25", markup={"percent": 20}, rounding={"ending": "0.99", "direction": "up"}) == "367.99"
    assert price(80, markup={"margin": 20, "fixed": "1.5"}) == "101.50"
    assert price("10.004", rounding={"ending": "0.99", "direction": "down"}, advertised="10.001") == "10.01"
    assert price("1.2345", digits=digits_of("KWD")) == "1.235"
    # 3 * (1 / 3) is 0.999..., and 3 * (2 / 3) is 2.000...1.
    assert price(3, Decimal(1) / 3, rounding={"step": 1, "direction": "down"}) == "1.00"
    assert price(6, Decimal(2) / 3, rounding={"step": 1, "direction": "up"}) == "4.00"


@pytest.mark.parametrize(
    ("base", "rules", "reason"),
    [
        (0, {"markup": {"fixed": 5}, "floor": {"amount": 1}}, "its base is zero"),
        (4, {"markup": {"fixed": -5}}, "leaves nothing"),
        (4, {"advertised": 50, "max_price": 40}, "above max_price"),
    ],
)
def test_what_has_no_proper_price_is_refused(base, rules, reason):
    with pytest.raises(NoPriceError, match=reason):
        price(base, **rules)


def test_a_stored_amount_is_never_guessed_at():
    assert [stored_amount(text, "cost") for text in (" 12,5 ", "0,125", ".5", "7.")] == [12.5, 0.125, 0.5, 7]
    for text in ("1,234", "1.234,50", "-3", "1e3", "NaN", "12 zł"):
        with pytest.raises(NoPriceError, match="not a plain number"):
            stored_amount(text, "cost")
