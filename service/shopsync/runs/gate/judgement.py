"""Decides, for each kind of harm such as selling out, whether the waiting changes that would do it are too many.

If so, they are held until a person approves them. The target is the site, marketplace or feed being changed.
"""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.runs.gate.limits import Harm, Limits, Size, Swing
from shopsync.runs.gate.suspects import SuspectCount


class Judgement(NamedTuple):
    """The limits, and the facts about one run, that decide whether the run's harmful changes pass or are held."""

    limits: Limits
    sizes: Mapping[Harm, Size]
    # The caller's own reasons to hold a harm, however little of it there is.
    objections: Mapping[Harm, str]
    # Whether the run has looked only at what webhooks named.
    is_partial: bool
    # Whether the run is writing approved prices. Any other suspect prices were not shown to the person who approved,
    # and are likely part of the same accident.
    writes_approved_prices: bool
    # How many of the suspect prices that the run has seen move each way.
    swings: Mapping[Swing, int]

    def size(self, harm: Harm, count: SuspectCount) -> int:
        """How many things were at risk of this harm a day ago: today's number, plus those sold out or removed since."""
        return self.sizes.get(harm, Size(0)).target + (0 if harm is Harm.PRICE else count.passed)

    def baseline(self, harm: Harm, count: SuspectCount) -> int:
        """The size that a limit's percentage is taken of: the smallest that the target had within the day.

        This keeps a flood of new records from raising the number of removals allowed. Suppose that the cap is 20%, 15
        of 100 records are removed, and then 500 are added. Another 10 removals count as 25 of 100, not of 600, and are
        held. Price changes are the exception: they are always counted against today's size.
        """
        earlier = None if harm is Harm.PRICE else count.smallest_size
        return min(filter(None, (self.size(harm, count), earlier)), default=0)

    def refusal(self, harm: Harm, count: SuspectCount) -> str | None:
        """The reason to hold the waiting changes that would do this harm, or None if they may pass."""
        if objection := self.objections.get(harm):
            return objection
        if not (limit := self.limits.by_harm.get(harm)):
            return None
        waiting = count.new + count.held
        # A run that has not seen all the waiting prices can't say which way they move.
        if harm is Harm.PRICE and sum(self.swings.values()) == waiting:
            limit = limit.about(self.swings)
        size = Size(self.baseline(harm, count), self.sizes.get(harm, Size(0)).input)
        if refusal := limit.refusal(waiting, count.passed, size):
            return refusal
        # While a shop is being repaired, the held changes shrink below the limit, but they are no less wrong.
        # A partial run has not seen what is held, so it releases nothing. Others release at most a handful of prices.
        stays_held = count.held > 0 if self.is_partial else (harm is Harm.PRICE and count.held > limit.few)
        if stays_held or (harm is Harm.PRICE and self.writes_approved_prices):
            return limit.reason(waiting, count.passed, size.target)
        return None
