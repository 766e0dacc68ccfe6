"""The waits of the back-off."""

from itertools import accumulate

import pytest

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError


def test_the_wait_grows_to_its_ceiling_and_stays_there():
    waits = [Backoff(30, 3600).after(failures) for failures in (1, 2, 3, 7, 8, 10**9)]
    assert waits == [30, 60, 120, 1920, 3600, 3600]
    assert [Backoff(1, 15, growth=1.5).after(failures) for failures in (1, 2, 3, 10**9)] == [1, 1.5, 2.25, 15]


def test_jitter_only_lengthens_the_wait_and_does_so_at_the_ceiling_too():
    waits = {Backoff(30, 60, jitter=0.2).after(5) for _ in range(100)}
    assert 60 <= min(waits) < max(waits) <= 72


@pytest.mark.parametrize(
    ("error", "wait"), [(UnavailableError("busy", 7200), 7200), (UnavailableError("busy", 5), 30), (KeyError(), 30)]
)
def test_a_server_may_ask_for_a_longer_wait_but_not_for_a_shorter_one(error, wait):
    assert Backoff(30, 3600).after(1, error) == wait


@pytest.mark.parametrize("backoff", [Backoff(30, 3600), Backoff(3, 300, growth=1.1)])
def test_the_time_spent_failing_gives_the_same_waits_as_the_count(backoff):
    waits = [backoff.after(failures) for failures in range(1, 80)]
    assert [backoff.after_failing_for(spent) for spent in accumulate(waits[:-1], initial=0)] == pytest.approx(waits)
