"""The kinds of harm that a change can do, and how many changes of each kind a gate lets pass in 24 hours.

A gate is the check that bulk changes must pass. It holds changes that exceed a limit until a person approves them. The
target is the site, marketplace or feed being changed. The input is the data that asks for the changes, such as a file.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from shopsync.settings.guards import Guard

WINDOW_SECONDS = 24 * 3600
# Up to this many changes count as deliberate corrections, not as an accident.
HANDFUL = 9
# On a small target, as few as this many changes are an accident if they affect over half of it.
_LEAST_ON_A_SMALL_TARGET = 3


class Harm(StrEnum):
    """A kind of damage that a change can do. The gate counts and holds each kind separately."""

    # A price collapses, vanishes or multiplies.
    PRICE = "price"
    SELL_OUT = "sell-out"
    # Something is removed because the input lacks it.
    REMOVAL = "removal"
    # Something that was public no longer is, because the input says so.
    HIDING = "hiding"
    # A new mirror, or a new mapping, replaces what the site has.
    OVERWRITE = "overwrite"
    # A price comes from an exchange rate that looks upside down.
    RATE = "rate"
    # The last two are harmless in themselves, so they are not counted, and have no limit.
    # An ordinary change of price, in an input whose other prices are held.
    OTHER_PRICE = "other price"
    # Any change, in an input that is doubted as a whole.
    DOUBTED = "doubted"


class Swing(StrEnum):
    """The way in which a suspect price would move."""

    VANISH = "vanish"
    FALL = "fall"
    RISE = "rise"


class Size(NamedTuple):
    """The totals that a limit's percentage is taken of: things at risk on the whole target, and in one input."""

    target: int
    # How many of the target's things this input names. It is 0 if that is meaningless, as for webhooks.
    input: int = 0


class Limit(NamedTuple):
    """How many changes that do one kind of harm may pass within 24 hours."""

    # The words that follow "12 of 70" in a hold's reason.
    what: str
    percent: float
    # Up to this many pass whatever their share, unless `guards_small_targets` holds them.
    few: int = HANDFUL
    # More than this never pass.
    most: int | None = None
    guards_small_targets: bool = False
    # The verb in "and 5 did in the last 24 hours".
    earlier_verb: str = "did"
    ending: str = ""
    # For prices: the words in place of `what`, if they all move the same way.
    what_by_swing: Mapping[Swing, str] = {}

    def about(self, swings: Mapping[Swing, int]) -> "Limit":
        """Returns the limit with words that say which way the prices move. `swings` counts those that move each way."""
        if len(swings) > 1:
            counts = ", ".join(f"{swings[swing]} would {swing}" for swing in Swing if swing in swings)
            return self._replace(ending=f" ({counts})")
        return self._replace(
            what=next((what for swing, what in self.what_by_swing.items() if swing in swings), self.what)
        )

    def is_exceeded(self, count: int, size: int) -> bool:
        """Whether `count` changes among `size` things are over the limit.

        With `percent` 20 and `few` 9: of 100 products, 20 changes pass and 21 do not. Of 30 products, 9 still pass, and
        10 do not.
        """
        is_too_many = count * 100 > max(size, count) * self.percent or (self.most is not None and count > self.most)
        return count > self.few and is_too_many

    def refusal(self, waiting: int, passed: int, size: Size) -> str | None:
        """The reason to hold the waiting changes, or None if they may pass.

        The limit is applied twice. The waiting changes alone are compared with the size of the input. Then the waiting
        changes plus those that passed in the last 24 hours are compared with the size of the target. At 20%, 15 changes
        in a file of 50 rows are held, even in a shop of 1,000 products.
        """
        total = waiting + passed
        if size.input and self.is_exceeded(waiting, size.input):
            return self.reason(waiting, 0, size.input)
        if self.is_exceeded(total, size.target) or (self.guards_small_targets and self.is_majority(total, size.target)):
            return self.reason(waiting, passed, size.target)
        return None

    def is_majority(self, count: int, size: int) -> bool:
        """Whether `count` is at least three, over half of `size`, and also over `percent` of `size`.

        So many changes count as an accident, even if `few` would let them pass. At 20%, 3 of 5 are such a majority, and
        3 of 6 are not.
        """
        return _LEAST_ON_A_SMALL_TARGET <= count <= size and count * 100 > size * max(self.percent, 50)

    def reason(self, waiting: int, passed: int, size: int) -> str:
        """Builds a hold's reason, like "12 of 70 products in stock would sell out and 5 did in the last 24 hours"."""
        earlier = f" and {passed} {self.earlier_verb} in the last 24 hours" if passed else ""
        return f"{waiting} of {max(size, waiting + passed)} {self.what}{earlier}{self.ending}"


class Limits(NamedTuple):
    """All the limits of one gate. Changes whose harm has no limit here always pass, and are not counted."""

    by_harm: Mapping[Harm, Limit]
    # A price is suspect once it has fallen or risen by these factors.
    fall_factor: float = 2
    rise_factor: float = 2


def cap(what: str, percent: float, *, few: int = 0, earlier_verb: str = "left") -> Limit:
    """Makes the limit that `sync.removal_cap_percent` sets. At 20%, 40 of 200 records may go in a day, but not 41."""
    ending = f", which is more than the {percent:g}% allowed in a day"
    return Limit(what, percent, few, earlier_verb=earlier_verb, ending=ending)


def _price_limit(guard: Guard) -> Limit:
    far = f"by a factor of {guard.price_factor:g} or more"
    return Limit(
        f"prices would vanish, or fall or rise {far}",
        guard.price_percent,
        most=guard.price_count,
        guards_small_targets=True,
        earlier_verb="moved as far",
        what_by_swing={
            Swing.VANISH: "prices would vanish",
            Swing.FALL: f"prices would fall {far}",
            Swing.RISE: f"prices would rise {far}",
        },
    )


def site_limits(guard: Guard, cap_percent: float, changes: Mapping[Harm, Limit | None] = {}) -> Limits:
    """The limits for writing to a site. `changes` overrides the limit of a harm, or with None removes that limit."""
    usual: dict[Harm, Limit | None] = {
        Harm.PRICE: _price_limit(guard),
        Harm.SELL_OUT: Limit("products in stock would sell out", guard.sold_out_percent),
        Harm.REMOVAL: cap("products would be removed", cap_percent, few=HANDFUL, earlier_verb="were"),
        Harm.HIDING: cap("products would be hidden", cap_percent, few=HANDFUL, earlier_verb="were"),
    }
    by_harm = {harm: limit for harm, limit in (usual | dict(changes)).items() if limit}
    return Limits(by_harm, guard.price_factor, guard.price_factor)
