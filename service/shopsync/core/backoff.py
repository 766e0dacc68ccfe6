"""The one rule for how long failed work waits before it is tried again."""

import random
from typing import NamedTuple

from shopsync.core.errors import UnavailableError

# Every wait has reached its ceiling by this many failures, and a far higher power would overflow.
_MOST_FAILURES = 200


class Backoff(NamedTuple):
    """A wait that starts at `first` seconds, and is multiplied by `growth` after each failure, up to `longest`.

    `Backoff(30, 3600)` waits 30, 60, 120 and so on to 1920 seconds, and from then on 3600. With a `jitter` of 0.2, up
    to 20% is added at random, so that processes which failed together do not try again together: 30 to 36, 60 to 72.
    """

    first: float
    longest: float
    growth: float = 2
    jitter: float = 0

    def after(self, failures: int, error: BaseException | None = None) -> float:
        """Returns the seconds to wait after this many failures in a row. The first failure counts as 1.

        If `error` carries a server's Retry-After, the wait is at least that, even beyond `longest`.
        """
        return max(self._limited(self.first * self.growth ** (min(failures, _MOST_FAILURES) - 1)), asked_wait(error))

    def after_failing_for(self, seconds: float) -> float:
        """Returns the same wait as `after`, but from the seconds since the first failure instead of a count.

        `Backoff(30, 3600)` has waited 30 + 60 = 90 seconds at its third failure, so 90 gives the third wait, 120.
        """
        return self._limited(self.first + seconds * (self.growth - 1))

    def _limited(self, seconds: float) -> float:
        return min(seconds, self.longest) * random.uniform(1, 1 + self.jitter)


def asked_wait(error: BaseException | None) -> float:
    """Returns the seconds that an error asks us to wait, as a Retry-After header does, or else 0."""
    return error.retry_after if isinstance(error, UnavailableError) else 0
