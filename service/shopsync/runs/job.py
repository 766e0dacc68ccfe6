import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from cronsim import CronSim

from shopsync.runs.lease import Lease

NEVER = 2.0**35


@dataclass(frozen=True)
class Job:
    name: str
    # Does a bounded piece of the run, saves its place, and says whether more remains.
    step: Callable[[Lease], Awaitable[bool]]
    # None for a job that runs only when asked, and is not retried.
    schedule: str | None
    zone: tzinfo
    # The wait after a first failure.
    retry_seconds: float
    # The settings that its results depend on: when they change, it runs at once.
    inputs: str = ""
    # For a job that also runs whenever there is something to do.
    has_work: Callable[[], Awaitable[bool]] | None = None
    # A place given with a request is then an order, such as a file to import, and gets a run of its own.
    takes_orders: bool = False
    # Sets aside the input of a run that keeps killing its process, so that the job can go on with other input.
    # It gives the input's name, or None if the run had none yet.
    set_aside_input: Callable[[Lease], Awaitable[str | None]] | None = None

    def next_due(self, after: float | None = None) -> float:
        return next_tick(self.schedule, self.zone, time.time() if after is None else after) if self.schedule else NEVER


def next_tick(schedule: str, zone: tzinfo, after: float) -> float:
    return next(CronSim(schedule, datetime.fromtimestamp(after, zone))).timestamp()
