"""Has a mirror's gates judge the changes that a push has proposed to them."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from shopsync.catalogue.push import Push
from shopsync.core.tasks import stop
from shopsync.features.mirrors.gates import MirrorGates
from shopsync.runs.gate.suspects import SuspectState
from shopsync.runs.lease import Lease

# How long suspect changes wait for a scan of the source before they are judged without it.
_SCAN_PATIENCE_SECONDS = 60


class Settling:
    """The judgement that ends a push, and the scan of the shop that it may wait for."""

    def __init__(
        self, gates: Sequence[MirrorGates], push: Push, scan_source: Callable[[], Coroutine[Any, Any, None]]
    ) -> None:
        self._gates, self._push, self._scan_source = gates, push, scan_source
        self._scan: asyncio.Task[None] | None = None
        # Until when each run waits for the scan that it has asked for.
        self._scan_deadlines: WeakKeyDictionary[Lease, float] = WeakKeyDictionary()

    async def aclose(self) -> None:
        await stop(*filter(None, [self._scan]))

    def is_put_off(self, lease: Lease) -> bool:
        """Returns whether this run has asked for a scan, even one that has ended, and has yet to judge its changes."""
        return lease in self._scan_deadlines

    async def settle(self, lease: Lease) -> bool:
        """Has the gates judge the waiting changes, once the run has proposed them all. Returns whether to write more.

        If those changes may be the first of many, the shop is first scanned for the rest, so that the gate judges them
        together.
        """
        unsettled = [gates for gates in self._gates if await gates.needs_settling(lease)]
        if not lease.trigger.is_attended and lease not in self._scan_deadlines:
            for gates in unsettled:
                if await gates.screening(lease).needs_whole_pass():
                    self._start_scan(lease)
        if self.awaited_scan(lease):
            return False
        if lease in self._scan_deadlines:
            if await self._push.has_work():  # what the scan has found
                return True
            del self._scan_deadlines[lease]
        return any([await gates.settle(lease) for gates in unsettled])

    def _start_scan(self, lease: Lease) -> None:
        """Starts a scan of the shop for changes, in the background so that the push can still unpublish posts."""
        self._scan_deadlines[lease] = time.monotonic() + _SCAN_PATIENCE_SECONDS
        if not self._scan or self._scan.done():
            self._scan = asyncio.create_task(self._scan_source())

    def awaited_scan(self, lease: Lease) -> list[asyncio.Task[None]]:
        """Returns the running scan, in a list, if this run is still waiting for it."""
        is_awaited = time.monotonic() < self._scan_deadlines.get(lease, 0)
        return [self._scan] if is_awaited and self._scan and not self._scan.done() else []

    async def has_unjudged_changes(self) -> bool:
        """Returns whether changes wait for the gate's judgement, as when the run that proposed them was killed."""
        return any([await gates.changes.has(SuspectState.NEW) for gates in self._gates])
