"""Records the clock's jumps in shopsync's database, so that a wrong clock can't make stored data look old.

A clock that leaps a year ahead looks just like shopsync being stopped for a year, until someone corrects the clock. So
each leap forward is "in doubt" for a week, during which it does not count towards the age of anything.
"""

import time

from msgspec import Struct

from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store

CLOCK_STATE_NAME = "clock"
# Clocks that differ by less do no harm: signatures still pass, and whatever waits is only minutes late.
TOLERANCE_SECONDS = 300
# A shorter gap is ordinary where a daily cron job is all that runs.
LEAP_SECONDS = 26 * 3600
DOUBT_SECONDS = 7 * 86400


class Jump(Struct, frozen=True):
    """A sudden change of the clock, from `left_at` to `landed_at`."""

    left_at: float
    landed_at: float

    @property
    def seconds(self) -> float:
        """The length of the jump, which is negative for a jump back."""
        return self.landed_at - self.left_at

    def is_doubted(self, now: float) -> bool:
        return now < self.landed_at + DOUBT_SECONDS


class ClockRecord(Struct, frozen=True):
    """What the store remembers of the clock: its last reading, and its recent jumps."""

    # This is the last time that any process read from its clock.
    seen_at: float = 0
    # These jumps are still in doubt.
    jumps: tuple[Jump, ...] = ()
    # The clock was this far ahead of the source's when they were last compared.
    seconds_ahead: float = 0
    # The latest jump back stays here until the store has been searched once more for times from before it.
    unswept: Jump | None = None

    def trusted(self, now: float) -> float:
        """Returns `now` minus the greater of: the leaps in doubt, and how far our clock is ahead of the source's.

        If the clock leaps from 1 March to 1 June, then on 3 June the trusted time is 3 March. From 8 June the leap is
        believed.
        """
        leaps = [*self.jumps]
        if self.seen_at and now - self.seen_at > LEAP_SECONDS:
            leaps.append(Jump(self.seen_at, now))
        doubted = sum(leap.seconds for leap in leaps if leap.seconds > 0 and leap.is_doubted(now))
        return now - max(doubted, self.seconds_ahead)


def clock_record(store: Store) -> SavedState[ClockRecord]:
    return SavedState(store, CLOCK_STATE_NAME, ClockRecord())


async def trusted_time(store: Store) -> float:
    """Returns the time to go by when deleting or ignoring old data. It leaves out leaps that are in doubt."""
    return (await clock_record(store).load()).trusted(time.time())
