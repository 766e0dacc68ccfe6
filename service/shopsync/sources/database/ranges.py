"""Shares one scan of the shop's database among several workers, as ranges of post IDs.

The worker that holds the run splits a collection into ranges, and keeps the unread ones in the run's checkpoint (its
saved position). It reads them one by one, and any other worker may join as a guest and read some too. The run's
`range_readers` column says who is reading which range. That is kept out of the checkpoint, which must change only when
the run makes progress.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import select

from shopsync.core.errors import ShopsyncError
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.run import Progress
from shopsync.sources.walk import ScanCheckpoint
from shopsync.store.dialect import AnyRow
from shopsync.store.store import Store
from shopsync.store.tables import runs

_POLL_SECONDS = 0.05


class IdRange(Struct, frozen=True):
    """The IDs above `after`, up to and including `through`. As the range is read, `after` is moved up."""

    after: int
    through: int


class _Reader(Struct):
    """The worker that is reading a range. Its claim ends when the run gets a new holder, which changes `fence`."""

    fence: int
    token: str


class RangeBoard:
    """The state of a run's ranges, decoded from its database row: which are unread, and who is reading each."""

    def __init__(self, run: AnyRow) -> None:
        self.checkpoint = msgspec.convert(run.place, ScanCheckpoint | None)
        position = self.checkpoint and self.checkpoint.position
        self.left = msgspec.convert(position, list[IdRange]) if isinstance(position, list) else []
        self.progress = msgspec.convert(run.progress, Progress)
        readers = msgspec.convert(run.range_readers or {}, dict[int, _Reader], str_keys=True)
        # The readers are keyed by the last ID of their range.
        self.readers = {through: reader for through, reader in readers.items() if reader.fence == run.fence}

    @property
    def free(self) -> list[IdRange]:
        return [one for one in self.left if one.through not in self.readers]

    def columns(self) -> dict[str, Any]:
        """Returns the values to write back to the run's row."""
        assert self.checkpoint
        if isinstance(self.checkpoint.position, list):
            self.checkpoint.position = self.left
        values = {"place": self.checkpoint, "progress": self.progress, "range_readers": self.readers}
        return {name: msgspec.to_builtins(value, str_keys=True) for name, value in values.items()}


class RangeClaim:
    """One worker's claim on one range of the scan that `lease` is for. The claim lasts for one step of the run."""

    def __init__(self, store: Store, lease: Lease) -> None:
        self._store = store
        self._lease = lease
        self._us = _Reader(lease.fence, secrets.token_hex(4))
        self._inputs = msgspec.convert(lease.checkpoint, ScanCheckpoint).inputs
        self._this_run = select(runs).where(runs.c.id == lease.run_id)

    async def take(self, *, or_stalled: IdRange | None = None) -> IdRange | None:
        """Claims and returns the first free range. If none is free, takes over `or_stalled` unless it has advanced."""
        async with self._editing() as board:
            for one in board.free or [one for one in board.left if one == or_stalled]:
                board.readers[one.through] = self._us
                return one
        return None

    async def take_or_wait(self) -> IdRange | None:
        """Claims a range, waiting for one if necessary. Returns None once guests have finished all the ranges.

        If a guest makes no progress for `lease.seconds`, as when it has crashed, its range is taken over.
        """
        first_seen: dict[IdRange, float] = {}
        while True:
            board = RangeBoard((await self._store.rows(self._this_run))[0])
            if not board.left:
                self._lease.progress = board.progress
                return None
            now = time.monotonic()
            stalled = [one for one in board.left if now - first_seen.setdefault(one, now) > self._lease.seconds]
            if (board.free or stalled) and (taken := await self.take(or_stalled=next(iter(stalled), None))):
                return taken
            await asyncio.sleep(_POLL_SECONDS)

    async def advance(self, rest: IdRange, progress: Progress) -> None:
        """Saves what is left of our range, and adds to the run's progress. With nothing left, the range is done."""
        async with self._editing() as board:
            if board.readers.get(rest.through) != self._us:
                raise LeaseLostError(f"another worker has taken over this range of run {self._lease.run_id}")
            board.left = [rest if one.through == rest.through else one for one in board.left]
            if rest.after == rest.through:
                board.left.remove(rest)
                del board.readers[rest.through]
            board.progress.add(progress)

    async def give_back(self) -> None:
        """Frees our range for any worker."""
        with suppress(ShopsyncError):  # then it is taken from us as stalled, or the run has ended
            async with self._editing() as board:
                board.readers = {through: reader for through, reader in board.readers.items() if reader != self._us}

    @asynccontextmanager
    async def _editing(self) -> AsyncIterator[RangeBoard]:
        """Locks the run's row and yields its `RangeBoard`, then saves the board and updates the lease to match."""
        async with self._store.write() as connection:
            await self._lease.check(connection)
            board = RangeBoard((await connection.execute(self._this_run.with_for_update())).one())
            # A new holder takes its fence before it starts the scan again, so the fence alone does not show that.
            if not board.checkpoint or board.checkpoint.inputs != self._inputs:
                raise LeaseLostError(f"run {self._lease.run_id} has started again under other settings")
            yield board
            await self._lease.check(connection, **(columns := board.columns()))
        self._lease.checkpoint, self._lease.progress = columns["place"], board.progress
