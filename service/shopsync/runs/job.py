"""The definition of a job, and when its schedule next makes it due."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from cronsim import CronSim

from shopsync.core.advice import Advice
from shopsync.runs.lease import Lease
from shopsync.settings.sections import Sync

# The due time of a job with no schedule: a Unix time in the year 3058.
NEVER = 2.0**35
# A step does a bounded part of a run, saves its checkpoint, and says whether more remains.
Step = Callable[[Lease], Awaitable[bool]]
HasWork = Callable[[], Awaitable[bool]]


@dataclass(frozen=True)
class Job:
    """A named kind of long work, such as a scan or an import. Each time it is carried out is a run."""

    name: str
    step: Step
    # A cron expression. With None, the job runs only when asked, and is not retried.
    schedule: str | None
    zone: tzinfo
    # The wait after a first failure.
    retry_seconds: float
    # The settings that its results depend on: when they change, it runs at once.
    inputs: str = ""
    # If this is given, the job also runs between scheduled times, whenever it returns True.
    has_work: HasWork | None = None
    # If true, a run may be asked for with a specific request as its first checkpoint, such as a file to import.
    # Each such request gets a run of its own.
    takes_requests: bool = False
    # This sets aside the input of a run that keeps killing its process, so that the job can go on with other input.
    # It returns the input's name, or None if the run had none yet.
    set_aside_input: Callable[[Lease], Awaitable[str | None]] | None = None
    # For a job that needs a request: the error's message and advice for starting it without one.
    missing_request: tuple[str, Advice] | None = None
    # If true, a run that has left a journal or a report is kept even when the job has 1,000 newer runs.
    keeps_runs_with_results: bool = False
    # What the dashboard calls it, such as "Sending to blog".
    title: str = ""
    # If true, `has_work` covers only a side task, and the job's main work waits for the schedule.
    waits_for_schedule: bool = False

    @classmethod
    def of(cls, sync: Sync, name: str, step: Step, schedule: str | None, **options: Any) -> "Job":
        """Make a job whose time zone and retry wait come from the `[sync]` settings. `options` set other fields."""
        return cls(name, step, schedule, sync.time_zone, sync.retry_seconds, **options)

    def next_due(self, after: float | None = None) -> float:
        """Return the job's first scheduled time after `after` (by default, now), or NEVER if it has no schedule."""
        return next_tick(self.schedule, self.zone, time.time() if after is None else after) if self.schedule else NEVER


def next_tick(schedule: str, zone: tzinfo, after: float) -> float:
    """Return the first Unix time after `after` that the cron expression names."""
    return next(CronSim(schedule, datetime.fromtimestamp(after, zone))).timestamp()
