"""Checks the status regularly, to send alerts, call the heartbeat address and fill the dashboard's charts.

Only one process, the leader, does this. It holds a lock in the store (shopsync's own database), which expires unless
renewed. Every server and worker tries to take the lock, so any of them can report another's death. While the store is
down or full, a key in Redis chooses the leader. If Redis is absent or down too, every process acts as leader.
"""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from functools import partial

from msgspec import Struct

from shopsync.app.ops import charts
from shopsync.app.ops.alerts import TrackedProblems
from shopsync.app.ops.messengers import ping_heartbeat
from shopsync.app.ops.rewrites import count_rewrites
from shopsync.app.ops.status import report
from shopsync.app.runtime.service import Service
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log_failure
from shopsync.core.tasks import in_background
from shopsync.store.findings import SERVICE, Finding, Kind, replace_findings
from shopsync.store.saved_state import SavedState

_MISSED_LOOKS = 3
_LEAST_LOCK_SECONDS = 5
_SECONDS_BETWEEN_BEATS = 55
# A database server whose disk is full may keep a write waiting until it has room.
_STORE_SECONDS = 5


class _WatchLock(Struct):
    """The stored lock: which process is the leader, and when the lock expires unless it is renewed."""

    holder: str = ""
    until: float = 0


class Watch:
    """Tries to make this process the leader, and checks the status for as long as it is the leader."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = service.settings.alerts
        self._name = secrets.token_hex(8)
        self._lock = SavedState(service.store, "watch", _WatchLock())
        self._saved = SavedState(service.store, "alerts", TrackedProblems())
        # The tracked problems, set only while this process leads the watch. It goes on from them if the store is down.
        self._problems: TrackedProblems | None = None
        # The problems that this process reported without the store, kept when it finds that another has the lock.
        self._unsaved_after_handover: TrackedProblems | None = None
        self._failures: list[str] | None = None
        self._is_saved = True
        self._beat_at = -math.inf
        self._lock_seconds = max(_MISSED_LOOKS * self._settings.check_seconds, _LEAST_LOCK_SECONDS)
        self._lapsed_lock: _WatchLock | None = None

    async def run(self) -> None:
        """Call `look` every `check_seconds` until cancelled, and then give the lock back."""
        try:
            while True:
                await asyncio.sleep(self._settings.check_seconds)
                try:
                    await self.look()
                except Exception as error:
                    log_failure("watch.failed", error)
        finally:
            with suppress(UnavailableError):
                if self._problems and (lock := await self._lock.load()).holder == self._name:
                    await self._lock.move(lock, _WatchLock())

    async def look(self) -> None:
        """Try to become leader. The leader checks the status and sends alerts; any other process checks only itself."""
        await self._try_to_lead()
        if not self._problems:
            # This process's faults reach the one with the lock through the store.
            await self._service.vitals.check()
            with suppress(UnavailableError, TimeoutError):
                async with asyncio.timeout(_STORE_SECONDS):
                    await self._service.write_check.run()
        else:
            # A slow mail server must not cost the lock, or another process would send the same alerts.
            async with in_background(self._keep_lock()):
                await self._check_and_alert(self._problems)

    async def _try_to_lead(self) -> None:
        """Take or renew the lock, or ask Redis if the store fails. Afterwards `_problems` is set only in the leader."""
        claim = partial(self._service.wakeups.claim, "watch", self._name, self._lock_seconds)
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                await self._take_lock()
        except (UnavailableError, TimeoutError):
            if not self._problems and await claim():
                await self._stand_in()
        if self._problems:
            await claim()  # so that no other process becomes leader while this one is alive
        elif self._unsaved_after_handover:
            problems, self._unsaved_after_handover = self._unsaved_after_handover, None
            await problems.tell_of_store_recovery(self._settings)

    async def _stand_in(self) -> None:
        """Become leader without the store's lock, and load the saved problems if the store can still be read."""
        self._problems, self._is_saved = TrackedProblems(), False
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_STORE_SECONDS):
                await self._load_problems()

    async def _take_lock(self) -> None:
        """Take or renew the lock in the store, and load the saved problems if another process had it before."""
        lock, seconds = await self._lock.load(), self._lock_seconds
        has_unsaved_news = bool(self._problems and not self._is_saved)
        # A lapsed lock is taken only at the second look, unless this process has something to save. So after an outage
        # of the store, the process that sent alerts meanwhile gets the chance to save what it has told.
        is_free = lock.until < time.time() and (has_unsaved_news or self._lapsed_lock == lock)
        self._lapsed_lock = lock if lock.until < time.time() else None
        is_ours = lock.holder in ("", self._name) or is_free
        if not (is_ours and await self._lock.move(lock, _WatchLock(self._name, time.time() + seconds))):
            self._unsaved_after_handover, self._problems = self._problems if has_unsaved_news else None, None
        elif not has_unsaved_news and (lock.holder != self._name or not self._problems):
            await self._load_problems()

    async def _load_problems(self) -> None:
        # This is a copy, because `load` gives the same empty object each time until something has been saved.
        self._problems = TrackedProblems(dict((await self._saved.load()).by_key))

    async def _keep_lock(self) -> None:
        while True:
            await asyncio.sleep(self._settings.check_seconds)
            await self._try_to_lead()

    async def _check_and_alert(self, problems: TrackedProblems) -> None:
        """Check the status, send alerts and the heartbeat, update the charts, and count overwritten fields."""
        store, status = self._service.store, await report(self._service)
        problems.update(status)
        failures = await problems.tell(self._settings)
        if status.healthy and not failures:
            failures += await self._send_heartbeat()
        self._is_saved = False
        with suppress(UnavailableError, TimeoutError):  # a store that is only slow still takes it
            async with asyncio.timeout(_STORE_SECONDS), store.write() as connection:
                await self._saved.put(connection, problems)
            self._is_saved = True
        if status.store == "ok":
            if failures or failures != self._failures:
                await replace_findings(store, SERVICE, "alerts", [Finding(Kind.ALERTS, one) for one in failures])
            self._failures = failures
            await charts.sample(store, status.cards)
            await count_rewrites(store)

    async def _send_heartbeat(self) -> list[str]:
        """Call the heartbeat address, at most about once a minute. Return [] or, on failure, a list of one message."""
        if (url := self._settings.heartbeat_url) and time.monotonic() > self._beat_at + _SECONDS_BETWEEN_BEATS:
            try:
                await ping_heartbeat(url.get_secret_value())
            except UnavailableError as error:
                return [str(error)]
            self._beat_at = time.monotonic()
        return []
