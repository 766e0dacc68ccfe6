"""Decides, for each harm, whether the changes that wait are too many to pass."""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.runs.gate.limits import Harm, Limits, Size
from shopsync.runs.gate.suspects import SuspectCount


class Judgement(NamedTuple):
    """The limits and circumstances by which one screening's suspects are judged."""

    limits: Limits
    sizes: Mapping[Harm, Size]
    # The caller's own reasons to hold a harm, however little of it there is.
    objections: Mapping[Harm, str]
    # Whether the run has looked only at what webhooks named.
    is_partial: bool
    # Whether the run is writing approved prices. Any other suspect prices were not shown to the person who approved,
    # and are likely part of the same accident.
    writes_approved_prices: bool

    def size(self, harm: Harm, count: SuspectCount) -> int:
        """How many things this harm could affect a day ago: today's number, plus any sold out or removed since."""
        return self.sizes.get(harm, Size(0)).target + (0 if harm is Harm.PRICE else count.passed)

    def baseline(self, harm: Harm, count: SuspectCount) -> int:
        """The size that a limit's percentage is taken of: the smallest that the target had within the day.

        So a flood of new records can't make room for losing the old. With a cap of 20%, 15 of 100 records are removed,
        and then 500 are added. Another 10 removals count as 25 of 100, not of 600, and are held.

        Prices are always counted against today's size.
        """
        earlier = None if harm is Harm.PRICE else count.smallest_size
        return min(filter(None, (self.size(harm, count), earlier)), default=0)

    def refusal(self, harm: Harm, count: SuspectCount) -> str | None:
        """The reason to hold the changes that wait with this harm, or None if they may pass."""
        if objection := self.objections.get(harm):
            return objection
        if not (limit := self.limits.by_harm.get(harm)):
            return None
        waiting = count.new + count.held
        size = Size(self.baseline(harm, count), self.sizes.get(harm, Size(0)).input)
        if refusal := limit.refusal(waiting, count.passed, size):
            return refusal
        # While a shop is being repaired, the held changes shrink below the limit, but they are no less wrong.
        # A partial run has not seen what is held, so it releases nothing. Others release at most a handful of prices.
        stays_held = count.held > 0 if self.is_partial else (harm is Harm.PRICE and count.held > limit.few)
        if stays_held or (harm is Harm.PRICE and self.writes_approved_prices):
            return limit.reason(waiting, count.passed, size.target)
        return None
