"""Looks at the status all day: for alerts, the heartbeat and the dashboard's charts.

Every server and worker offers to, so that either can report the other's death. One has the turn at a time.
While the store is down or full, the turn can't be taken there, so Redis decides; without Redis, every process goes on.
"""

import asyncio
import math
import secrets
import time
from contextlib import suppress
from functools import partial

from msgspec import Struct

from shopsync.errors import UnavailableError
from shopsync.logs import log_failure
from shopsync.ops import charts
from shopsync.ops.alerts import Troubles
from shopsync.ops.messengers import beat
from shopsync.ops.overview import panels
from shopsync.ops.rewrites import study_journal
from shopsync.ops.status import report
from shopsync.runtime.service import Service
from shopsync.store.findings import Finding, replace_findings
from shopsync.store.places import SavedPlace
from shopsync.tasks import in_background

_MISSED_LOOKS = 3
_LEAST_TURN_SECONDS = 5
_SECONDS_BETWEEN_BEATS = 55
# A database server whose disk is full may keep a write waiting until it has room.
_STORE_SECONDS = 5


class _Turn(Struct):
    holder: str = ""
    until: float = 0


class Watch:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = service.settings.alerts
        self._name = secrets.token_hex(8)
        self._turn = SavedPlace(service.store, "watch", _Turn())
        self._saved = SavedPlace(service.store, "alerts", Troubles())
        # Only while this process has the turn. It goes on from memory when the store is down.
        self._troubles: Troubles | None = None
        # What this process told without the store, once it finds that another has the turn.
        self._stood_down: Troubles | None = None
        self._failures: list[str] | None = None
        self._is_saved = True
        self._beat_at = -math.inf
        self._turn_seconds = max(_MISSED_LOOKS * self._settings.check_seconds, _LEAST_TURN_SECONDS)
        self._was_lapsed: _Turn | None = None

    async def run(self) -> None:
        """Until cancelled."""
        try:
            while True:
                await asyncio.sleep(self._settings.check_seconds)
                try:
                    await self.look()
                except Exception as error:
                    log_failure("watch.failed", error)
        finally:
            with suppress(UnavailableError):
                if self._troubles and (turn := await self._turn.load()).holder == self._name:
                    await self._turn.move(turn, _Turn())

    async def look(self) -> None:
        await self._offer()
        if not self._troubles:
            # What this process finds, it passes on through the store to the one that has the turn.
            await self._service.vitals.check()
            with suppress(UnavailableError, TimeoutError):
                async with asyncio.timeout(_STORE_SECONDS):
                    await self._service.write_check.run()
        else:
            # A slow mail server must not cost the turn, or another process would send the same alerts.
            async with in_background(self._keep_turn()):
                await self._attend(self._troubles)

    async def _offer(self) -> None:
        claim = partial(self._service.wakeups.claim, "watch", self._name, self._turn_seconds)
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                await self._take_turn()
        except (UnavailableError, TimeoutError):
            if not self._troubles and await claim():
                await self._stand_in()
        if self._troubles:
            await claim()  # so that no other process stands in while this one is alive
        elif self._stood_down:
            troubles, self._stood_down = self._stood_down, None
            await troubles.tell_of_the_stores_return(self._settings)

    async def _stand_in(self) -> None:
        """Go on without the turn, from what has been told so far if the store can still be read."""
        self._troubles, self._is_saved = Troubles(), False
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_STORE_SECONDS):
                self._troubles = Troubles(dict((await self._saved.load()).by_key))

    async def _take_turn(self) -> None:
        turn, seconds = await self._turn.load(), self._turn_seconds
        has_unsaved_news = bool(self._troubles and not self._is_saved)
        # After an outage of the store, its last holder gets the chance to save what it has told meanwhile.
        is_free = turn.until < time.time() and (has_unsaved_news or self._was_lapsed == turn)
        self._was_lapsed = turn if turn.until < time.time() else None
        is_ours = turn.holder in ("", self._name) or is_free
        if not (is_ours and await self._turn.move(turn, _Turn(self._name, time.time() + seconds))):
            self._stood_down, self._troubles = self._troubles if has_unsaved_news else None, None
        elif not has_unsaved_news and (turn.holder != self._name or not self._troubles):
            self._troubles = Troubles(dict((await self._saved.load()).by_key))

    async def _keep_turn(self) -> None:
        while True:
            await asyncio.sleep(self._settings.check_seconds)
            await self._offer()

    async def _attend(self, troubles: Troubles) -> None:
        store, status = self._service.store, await report(self._service)
        troubles.update(status)
        failures = await troubles.tell(self._settings)
        if status.healthy and not failures:
            failures += await self._beat()
        self._is_saved = False
        with suppress(UnavailableError, TimeoutError):  # a store that is only slow still takes it
            async with asyncio.timeout(_STORE_SECONDS), store.write() as connection:
                await self._saved.put(connection, troubles)
            self._is_saved = True
        if status.store == "ok":
            if failures or failures != self._failures:
                await replace_findings(store, "alerts", [Finding(failure) for failure in failures])
            self._failures = failures
            await charts.sample(store, panels(self._service, status))
            await study_journal(store)

    async def _beat(self) -> list[str]:
        if (url := self._settings.heartbeat_url) and time.monotonic() > self._beat_at + _SECONDS_BETWEEN_BEATS:
            try:
                await beat(url.get_secret_value())
            except UnavailableError as error:
                return [str(error)]
            self._beat_at = time.monotonic()
        return []
