"""Asks for scans, for the changes that the binary log can't turn into hints."""

import math
import time

from sqlalchemy import select

from shopsync.framework.parts import Parts
from shopsync.runs.run import Trigger
from shopsync.sources.origin import INCREMENTAL
from shopsync.store.dialect import among
from shopsync.store.tables import runs

# A scan waits for a lull in such changes, so that it does not read a restore that is half done.
LULL_SECONDS = 2
_LONGEST_WAIT_SECONDS = 60
# Scans start at least this many times as far apart as they take, so that they leave the shop mostly alone.
_SPACING = 4


class ScanRequests:
    """Queues an incremental scan, and a whole pass of each feature that reads more of the shop than records have."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.is_wanted = False
        self._is_urgent = False
        self._first_wanted_at = self._last_wanted_at = self._asked_at = -math.inf
        self._run_ids: list[int] = []

    def note_need(self, *, at_once: bool = False) -> None:
        self._last_wanted_at = time.monotonic()
        if not self.is_wanted:
            self._first_wanted_at = self._last_wanted_at
        self.is_wanted, self._is_urgent = True, self._is_urgent or at_once

    async def ask_if_due(self) -> None:
        if not (self.is_wanted and await self._is_due()):
            return
        parts = self._parts
        jobs = [job for job in parts.origin.jobs if job.name == INCREMENTAL]
        jobs += [feature.job for feature in parts.features if feature.shop_keys]
        self._run_ids = [(await parts.runs.request(job, Trigger.BINLOG)).id for job in jobs]
        self.is_wanted, self._is_urgent, self._asked_at = False, False, time.monotonic()
        for job in jobs:
            parts.wake(job.name)

    async def _is_due(self) -> bool:
        now = time.monotonic()
        if self._is_urgent or now > self._first_wanted_at + _LONGEST_WAIT_SECONDS:
            return True
        if now < self._last_wanted_at + LULL_SECONDS:
            return False
        begun = among(runs.c.id, self._run_ids), runs.c.started_at.is_not(None)
        last_runs = await self._parts.store.rows(select(runs.c.started_at, runs.c.finished_at).where(*begun))
        seconds = max(((end or math.inf) - start for start, end in last_runs), default=0)
        return now > self._asked_at + _SPACING * seconds
