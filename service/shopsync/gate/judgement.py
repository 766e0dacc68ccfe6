"""Whether the changes that wait with one harm are too many."""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.gate.limits import Harm, Limits, Size
from shopsync.gate.suspects import SuspectCount


class Judgement(NamedTuple):
    limits: Limits
    sizes: Mapping[Harm, Size]
    # The caller's own reasons to hold a harm, however little of it there is.
    objections: Mapping[Harm, str]
    # Whether the run has looked only at what webhooks named.
    is_partial: bool
    # Whether it is writing approved prices. Others that are suspect were not shown, and are likely the same accident.
    writes_approved_prices: bool

    def size(self, harm: Harm, count: SuspectCount) -> int:
        """The target's size a day ago. What has sold out or gone since is no longer in today's."""
        return self.sizes.get(harm, Size(0)).target + (0 if harm is Harm.PRICE else count.passed)

    def baseline(self, harm: Harm, count: SuspectCount) -> int:
        """The smallest size within the day, so that a flood of new records can't make room for losing the old."""
        earlier = None if harm is Harm.PRICE else count.smallest_size
        return min(filter(None, (self.size(harm, count), earlier)), default=0)

    def refusal(self, harm: Harm, count: SuspectCount) -> str | None:
        if objection := self.objections.get(harm):
            return objection
        if not (limit := self.limits.by_harm.get(harm)):
            return None
        waiting = count.new + count.held
        size = Size(self.baseline(harm, count), self.sizes.get(harm, Size(0)).input)
        if refusal := limit.refusal(waiting, count.passed, size):
            return refusal
        # While a shop is being repaired, what is still wrong becomes little. That makes it no more right.
        # A partial run has not seen what is held, so it releases nothing. Others release at most a handful of prices.
        stays_held = count.held > 0 if self.is_partial else (harm is Harm.PRICE and count.held > limit.few)
        if stays_held or (harm is Harm.PRICE and self.writes_approved_prices):
            return limit.reason(waiting, count.passed, size.target)
        return None
