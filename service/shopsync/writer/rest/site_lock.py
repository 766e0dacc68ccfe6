"""Lets only one run of a job at a time write to a site through REST.

A worker's lease is its right to work on a run, and lapses unless renewed. The fence is a number that grows with each
new lease.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct
from sqlalchemy import select

from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import runs

_POLL_SECONDS = 0.04


class _Holder(Struct):
    """The run that holds the lock, and the fence of its lease. A `run_id` of 0 means that the lock is free."""

    run_id: int = 0
    fence: int = 0


class SiteLock:
    """A lock on one site, kept as a row in shopsync's database.

    It can be taken over once the holder's lease is lost.
    """

    def __init__(self, store: Store, address: str) -> None:
        self._store = store
        self._saved_holder = SavedState(store, f"turn:{address}", _Holder())
        self._left_at = 0.0

    @asynccontextmanager
    async def taken(self, lease: Lease) -> AsyncIterator[bool]:
        """Waits for the lock and holds it.

        Yields whether the last holder was interrupted, and so may have a request under way.

        An error in the block leaves the run's ID in the lock's row, which tells the next holder of the interruption.
        """
        await asyncio.sleep(self._left_at + 2 * _POLL_SECONDS - time.monotonic())  # This lets a waiting run in.
        ours = _Holder(lease.run_id, lease.fence)
        while True:
            holder = await self._saved_holder.load()
            if (holder == ours or not await self._is_alive(holder)) and await self._saved_holder.move(holder, ours):
                break
            await asyncio.sleep(_POLL_SECONDS)
        yield bool(holder.run_id)
        await self._saved_holder.move(ours, _Holder())
        self._left_at = time.monotonic()

    async def _is_alive(self, holder: _Holder) -> bool:
        is_running = (runs.c.state == RunState.RUNNING.value) & (runs.c.lease_until > time.time())
        query = select(runs.c.id).where(runs.c.id == holder.run_id, runs.c.fence == holder.fence, is_running)
        return bool(holder.run_id and await self._store.rows(query))
