"""A lease: one worker's right to work on a run of a job, which expires unless it is renewed.

Each lease on a run has a higher fence number than the last. Writes to the store (shopsync's own database) check that
number, so a worker that has lost its lease can no longer write.
"""

import copy
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import ShopsyncError
from shopsync.runs.run import Progress, RunState, Trigger, in_state
from shopsync.store.dialect import AnyRow
from shopsync.store.store import Store
from shopsync.store.tables import journal, runs

_UPDATE_IF_OURS = runs.update().where(
    runs.c.id == bindparam("our_run"), runs.c.fence == bindparam("our_fence"), runs.c.state == RunState.RUNNING.value
)


class LeaseLostError(ShopsyncError):
    """This process may no longer work on the run, because the run was cancelled, paused or taken over."""

    code = "lease_lost"


class Lease:
    """A worker's claim on one run. It is passed to the job's step, and carries the run's checkpoint and progress."""

    def __init__(self, store: Store, run: AnyRow, seconds: float) -> None:
        self._store = store
        self.seconds = seconds
        self.run_id: int = run.id
        self.job: str = run.job
        # Each claim takes a higher fence number. Writes succeed only while the run still has this one.
        self.fence: int = run.fence
        # What the run was asked to start from, or what its last step saved.
        self.checkpoint: Any = run.place
        self._first_checkpoint = run.place
        self.created_at: float = run.created_at
        self.trigger = Trigger(run.started_by)
        # A dry run changes nothing outside its own record, and may be limited to some IDs.
        self.is_dry = self._is_trial = False
        self.only: frozenset[int] = frozenset()
        # How many processes in a row have died during this work, and whether the run's last holder was one of them.
        self.deaths = 0
        self.follows_a_death = False
        self.progress = msgspec.convert(run.progress, Progress)
        self._progress_at_checkpoint = run.progress
        # This is awaited after each save. The run can be stopped there with no count lost.
        self.after_save: Callable[[], Awaitable[None]] | None = None

    @property
    def has_advanced(self) -> bool:
        """Whether the checkpoint has changed since this lease was taken."""
        return bool(self.checkpoint != self._first_checkpoint)

    def for_trial(self) -> "Lease":
        """Return a lease for a dry run inside this run. It saves no checkpoint, and its progress is its own."""
        trial = copy.copy(self)
        trial.is_dry = trial._is_trial = True
        trial.progress = Progress()
        return trial

    def includes(self, record_id: int) -> bool:
        """Say whether the run covers this record. Only a dry run can be limited to some IDs."""
        return not self.only or record_id in self.only

    async def check(self, connection: AsyncConnection, **values: Any) -> None:
        """Renew the lease inside the caller's transaction, or raise LeaseLostError.

        No one can take the run over until that transaction ends. `values` are more columns to set on the run's row.
        """
        values = {"our_run": self.run_id, "our_fence": self.fence} | self._renewal() | values
        if not (await connection.execute(_UPDATE_IF_OURS, values)).rowcount:
            raise LeaseLostError(f"run {self.run_id} was cancelled, or taken over by another worker")

    @asynccontextmanager
    async def fenced(self) -> AsyncIterator[AsyncConnection]:
        """Open a transaction on the store that first renews the lease, or raises LeaseLostError if it is lost."""
        async with self._store.write() as connection:
            await self.check(connection)
            yield connection

    def _renewal(self) -> dict[str, Any]:
        return {"lease_until": time.time() + self.seconds}

    async def renew(self, **values: Any) -> None:
        """Call `check` in a transaction of its own."""
        async with self._store.write() as connection:
            await self.check(connection, **values)

    async def save(self, checkpoint: Any) -> None:
        """Store the checkpoint and the progress, so that any worker can resume the run from here."""
        if not self._is_trial:
            progress = msgspec.to_builtins(self.progress)
            await self.renew(place=msgspec.to_builtins(checkpoint), progress=progress)
            self.checkpoint, self._progress_at_checkpoint = msgspec.to_builtins(checkpoint), progress
        if self.after_save:
            await self.after_save()

    async def save_writes(self) -> None:
        """Store the counts of what the run has written, between two checkpoints."""
        await self.renew(progress=self._progress_with_writes())
        if self.after_save:
            await self.after_save()

    async def save_last_writes(self) -> None:
        """Do as `save_writes` for a run that was stopped, if it writes to a site and no one has taken it over."""
        # A pause or a release raises the fence, but gives the lease to no one.
        is_unclaimed = (runs.c.fence == self.fence + 1) & (runs.c.lease_until == 0)
        is_stopped = in_state(RunState.RUNNING, RunState.CANCELLED) & ((runs.c.fence == self.fence) | is_unclaimed)
        has_written = select(journal.c.id).where(journal.c.run_id == self.run_id, journal.c.is_written).limit(1)
        if await self._store.rows(has_written):
            async with self._store.write() as connection:
                update = runs.update().where(runs.c.id == self.run_id, is_stopped)
                await connection.execute(update, {"progress": self._progress_with_writes()})

    def _progress_with_writes(self) -> Any:
        at_checkpoint = msgspec.convert(self._progress_at_checkpoint, Progress)
        return msgspec.to_builtins(at_checkpoint.with_writes_of(self.progress))

    async def release(self) -> None:
        """Give the lease back, so that any worker can resume the run at once."""
        await self.renew(lease_until=0)


class GuestLease(Lease):
    """The right to help with a run that another worker has leased. It ends when the run ends or is claimed anew."""

    def _renewal(self) -> dict[str, Any]:
        """Return column values that change nothing. Renewing the lease here would hide the death of its holder."""
        return {"fence": self.fence}
