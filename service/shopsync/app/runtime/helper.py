"""Starts a helper: a short-lived second process that shares a large piece of work, so that an idle core is used.

A helper does one of a worker's duties, such as reading a scan's ranges, just as another worker would. It takes its work
from the store (shopsync's own database) under the same claims and fences, so nothing depends on it but speed.
`helper_process.py` is what runs in it.
"""

import asyncio
import logging
import os
import pickle
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from shopsync.app.runtime.heartbeats import live_workers
from shopsync.app.runtime.wakeups import Call
from shopsync.core.cores import usable_cores
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop
from shopsync.settings import Settings
from shopsync.store.migrate import newest_format
from shopsync.store.shop_pool import ShopPool
from shopsync.store.store import Store
from shopsync.store.tables import workers
from shopsync.wordpress.records import FORMAT_VERSION

# This asks a helper to end after the piece of work that it is doing. SIGTERM makes it give that piece back.
FINISH = signal.SIGUSR1
# A helper has this many of `shop.connections`, and its parent does without them meanwhile.
HELPERS_CONNECTIONS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 600


def formats() -> str:
    """Return the formats of the store and of records that the installed shopsync writes."""
    return f"{newest_format()}.{FORMAT_VERSION}"


class Helper:
    """Starts and stops the helper of this process, which has at most one at a time."""

    def __init__(self, settings: Settings, store: Store, worker_name: str) -> None:
        """`worker_name` is the name that this process has if it is a worker."""
        self._settings = settings
        self._store = store
        self._worker_name = worker_name
        self._formats = formats()
        # Through an API it is the other side that sets the pace, so a helper would gain nothing.
        self._pool = ShopPool.of(settings.shop) if settings.shop and settings.shop.database_url else None
        self._task: asyncio.Task[None] | None = None
        self._process: Process | None = None
        self._paused_until = 0.0

    async def ask(self, call: Call) -> None:
        """Start a helper on the duty that `call` names. Ask only when enough work waits to pay for a process's start.

        Nothing happens if there is a helper already, another worker is alive, or no core or connection can be spared.
        The helper ends by itself once it has found no work for a few seconds.
        """
        if not self._can_start() or await self._store.rows(live_workers().where(workers.c.name != self._worker_name)):
            return
        if self._can_start():  # another task may have been first
            self._task = asyncio.create_task(self._run(call))

    async def finish(self) -> None:
        """Wait until the helper, if there is one, has done the piece of work that it has taken, and has ended.

        A helper that takes longer than its claim on that work lasts is stopped, since it may hang.
        """
        if self._task and self._process:
            with suppress(ProcessLookupError):
                self._process.send_signal(FINISH)
            await asyncio.wait([self._task], timeout=self._settings.sync.lease_seconds)
        await self.aclose()

    async def aclose(self) -> None:
        """Stop the helper, if there is one. It gives back the work that it has taken."""
        if self._task:
            await stop(self._task)

    def _can_start(self) -> bool:
        if (self._task and not self._task.done()) or time.monotonic() < self._paused_until:
            return False
        return bool(self._pool and self._pool.can_spare(HELPERS_CONNECTIONS)) and usable_cores() >= 2

    async def _run(self, call: Call) -> None:
        assert self._pool
        try:
            async with self._pool.sparing(HELPERS_CONNECTIONS):
                code = await self._run_process(call)
            if code not in (0, -FINISH):  # the signal ends at once a helper that is still starting
                raise UnavailableError(f"the helper process ended with the code {code}")
        except Exception as error:  # this process then does all the work itself
            log_failure("helper.failed", error, duty=str(call))
            self._paused_until = time.monotonic() + _PAUSE_AFTER_FAILURE_SECONDS

    async def _run_process(self, call: Call) -> int:
        """Run the helper's process to its end, or stop it if this is cancelled. Return its exit code."""
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", "from shopsync.__main__ import start_helper; start_helper()", self._formats),
            stdin=PIPE,
            stdout=DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # so that it imports what we did
            start_new_session=True,  # or Ctrl-C would reach it too, perhaps while it is still importing
        )
        assert process.stdin
        try:
            log.info("helper.started", duty=str(call), pid=process.pid)
            # The settings go by the pipe, since they hold secrets and their file may have changed. The pipe then stays
            # open: its end tells the helper that this process is gone, even if that was killed.
            log_level = logging.getLevelName(logging.getLogger("shopsync").getEffectiveLevel()).lower()
            process.stdin.write(pickle.dumps((self._settings, log_level, call)))
            return await process.wait()
        finally:
            self._process = None
            process.stdin.close()
            await _end(process)


async def _end(process: Process) -> None:
    """Ask a process to end, and wait for that. Kill it if the wait is cancelled."""
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await process.wait()
        except asyncio.CancelledError:
            process.kill()
            raise
