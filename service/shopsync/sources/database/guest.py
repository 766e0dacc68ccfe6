"""Lets a worker help with another worker's scan, by reading some of its ranges of IDs.

A scan is a run that checks all of the shop's records. One worker holds the run, and those that help it are its guests.
"""

import time

import msgspec
from sqlalchemy import select

from shopsync.core.logs import log
from shopsync.runs.deaths import DEATHS_TO_ISOLATE
from shopsync.runs.lease import GuestLease, LeaseLostError
from shopsync.runs.run import RunState
from shopsync.runs.runs import deaths_of
from shopsync.sources.database.ranges import RangeBoard, RangeClaim
from shopsync.sources.database.walk import DatabaseWalk
from shopsync.sources.refresh import Refresher
from shopsync.sources.walk import ScanCheckpoint, WalkStep
from shopsync.store.dialect import AnyRow
from shopsync.store.tables import jobs, runs


class ScanGuest:
    """Helps with the scan that another worker is running for one job, by reading one range of IDs at a time."""

    def __init__(self, refresher: Refresher, job: str, walk: DatabaseWalk) -> None:
        self._settings = refresher.settings
        self._store = refresher.store
        self._refresher = refresher
        self._job = job
        self._walk = walk

    async def has_work(self) -> bool:
        return bool(await self._run_to_join())

    async def read_range(self) -> bool:
        """Reads from one range that no worker has claimed. Returns whether it did so."""
        if not (run := await self._run_to_join()):
            return False
        lease = GuestLease(self._store, run, self._settings.sync.lease_seconds)
        claim = RangeClaim(self._store, lease)
        try:
            if taken := await claim.take():
                log.info("run.joined", job=self._job, run=lease.run_id, after=taken.after, through=taken.through)
                # Taking the range has brought the lease's checkpoint up to date.
                checkpoint = msgspec.convert(lease.checkpoint, ScanCheckpoint)
                await self._walk.read_range(WalkStep(self._refresher, lease, checkpoint), claim, taken)
        except LeaseLostError as error:
            log.info("run.left", job=self._job, run=lease.run_id, reason=str(error))
            return False
        return bool(taken)

    async def _run_to_join(self) -> AnyRow | None:
        """Returns the job's run if it has a live holder, the same settings as this worker, and an unclaimed range.

        A run during which processes keep crashing is left to its holder, since it would crash the guests too.
        """
        is_running = runs.c.job == self._job, runs.c.state == RunState.RUNNING.value, runs.c.lease_until > time.time()
        query = select(runs, jobs.c.deaths).join(jobs, jobs.c.name == runs.c.job).where(*is_running)
        for run in await self._store.rows(query):
            board = RangeBoard(run)
            is_alike = board.checkpoint and board.checkpoint.inputs == self._settings.record_inputs
            if board.free and is_alike and deaths_of(run).count < DEATHS_TO_ISOLATE:
                return run
        return None
