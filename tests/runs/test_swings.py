"""A hold's reason says which way the prices would move."""

import pytest

from shopsync.runs.gate.judgement import Judgement
from shopsync.runs.gate.limits import Harm, Size, Swing, site_limits
from shopsync.runs.gate.prices import Price, PriceHistory, PriceMove
from shopsync.runs.gate.suspects import SuspectCount
from shopsync.settings.guards import Guard

LIMITS = site_limits(Guard(), 20)


@pytest.mark.parametrize(
    ("after", "swing"),
    [
        (Price(), Swing.VANISH),
        (Price(100, override=0), Swing.VANISH),
        (Price(1), Swing.FALL),
        (Price(110, sale=5), Swing.FALL),
        (Price(900), Swing.RISE),
        (Price(100, override=900), Swing.RISE),
    ],
)
def test_the_way_that_a_price_of_100_moves(after, swing):
    assert PriceHistory("shop", LIMITS).swing(1, PriceMove(Price(100), after)) is swing


@pytest.mark.parametrize(
    ("swings", "words"),
    [
        ({Swing.VANISH: 40}, "vanish"),
        ({Swing.RISE: 40}, "rise by a factor of 2 or more"),
        (
            {Swing.RISE: 37, Swing.VANISH: 3},
            "vanish, or fall or rise by a factor of 2 or more (3 would vanish, 37 would rise)",
        ),
        # The other 39 were held by an earlier run.
        ({Swing.RISE: 1}, "vanish, or fall or rise by a factor of 2 or more"),
    ],
)
def test_the_reason_names_only_what_the_run_has_seen(swings, words):
    judgement = Judgement(LIMITS, {Harm.PRICE: Size(50)}, {}, False, False, swings)
    assert judgement.refusal(Harm.PRICE, SuspectCount(40)) == f"40 of 50 prices would {words}"
