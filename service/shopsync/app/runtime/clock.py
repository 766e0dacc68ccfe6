"""Notices that the system clock has jumped or is wrong, and repairs the times that were saved meanwhile.

The store (shopsync's own database) keeps a clock record, with the last time seen and the recent jumps. A leap is a jump
ahead of more than 26 hours. A jump is doubted for a week, which means that the new time may be the wrong one;
`store/clock.py` says why. The source is the shop, or the other shopsync, that records are read from.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace
from sqlalchemy import func, select

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.core.wording import duration
from shopsync.runs.job import NEVER
from shopsync.settings import Settings
from shopsync.sources.clock import source_time
from shopsync.store.clock import LEAP_SECONDS, TOLERANCE_SECONDS, ClockRecord, Jump, clock_record
from shopsync.store.restamping import move_history, wind_back_timers
from shopsync.store.store import Store
from shopsync.store.tables import runs

_SAVE_SECONDS = 120
# A process with a wrong clock looks at it every second, and may store more times between its last look and its end.
_SWEEP_AFTER_SECONDS = 3
_COMPARE_SECONDS, _ASK_AGAIN_SECONDS = 60, 5
_ANSWER_SECONDS = 2
# Processes whose clocks differ make the store's time jump to and fro, which must not keep it busy with repairs.
_SECONDS_BETWEEN_REPAIRS = 5
_DISAGREEMENT_JUMPS, _DISAGREEMENT_SECONDS = 3, 20
_ADVICE = "run NTP on every machine"


class Clock:
    """Compares this machine's clock with the store's clock record and the source's clock, and repairs stored times."""

    def __init__(self, settings: Settings, store: Store, redo: Callable[[bool], Awaitable[None]]) -> None:
        """`redo` is called after the clock has jumped back, to let jobs and sites catch up.

        Its argument is True if the jump corrected a clock that had been ahead.
        """
        self._store = store
        self._settings = settings
        self._redo = redo
        self._record = clock_record(store)
        # These times are by the monotonic clock.
        self._jumps_seen = deque([-math.inf], _DISAGREEMENT_JUMPS)
        self._repaired_at = self._compare_at = -math.inf
        # The wall clock less the monotonic one, at the last comparison. It changes when the clock is set.
        self._compared_offset = 0.0
        self._seconds_ahead = 0.0

    async def look(self) -> None:
        """Compare the current time with the last time in the store's clock record, and handle any jump.

        Every part of this may safely be repeated, by any process.
        """
        saved = record = await self._record.load()
        if not record.seen_at:
            ((last_run_at,),) = await self._store.rows(select(func.max(runs.c.created_at)))
            record = replace(record, seen_at=last_run_at or time.time())
        now = time.time()
        jump = Jump(record.seen_at, now)
        if jump.seconds < -TOLERANCE_SECONDS:
            if time.monotonic() < self._repaired_at + _SECONDS_BETWEEN_REPAIRS:
                return
            record = await self._after_jump_back(record, jump)
        elif jump.seconds > LEAP_SECONDS:
            record = await self._after_leap(record, jump)
        elif record.unswept and now > record.unswept.landed_at + _SWEEP_AFTER_SECONDS:
            await wind_back_timers(self._store, record.unswept, now - record.unswept.seconds / 2)
            await self._redo(False)
            record = replace(record, unswept=None)
        record = await self._without_settled_jumps(record, now)
        if record != saved or jump.seconds > _SAVE_SECONDS:
            await self._record.move(saved, replace(record, seen_at=now))

    async def _after_jump_back(self, record: ClockRecord, jump: Jump) -> ClockRecord:
        """Repair stored times after a jump back, and return the new clock record.

        Timers, such as due times, are always moved back. Times of past events are changed only if the jump corrects a
        fast clock, that is, if the new time is no earlier than the last time that was trusted.
        """
        now = jump.landed_at
        is_correction = now + TOLERANCE_SECONDS >= record.trusted(record.seen_at)
        log.warning("clock.went_back", seconds=round(-jump.seconds), is_correction=is_correction)
        await wind_back_timers(self._store, jump, now)
        if is_correction:
            await move_history(self._store, now, NEVER, to=now)
            # A leap may have been part pause and part fault, and the pause stays in doubt.
            pauses = [replace(one, landed_at=min(one.landed_at, now)) for one in record.jumps if one.seconds > 0]
            jumps = tuple(one for one in pauses if one.seconds > LEAP_SECONDS)
            jumps += tuple(one for one in record.jumps if one.seconds < 0)
        else:  # the new time may be the wrong one, so past events keep their times while that is in doubt
            jumps = (*record.jumps, jump)
        await self._redo(is_correction)
        self._repaired_at = time.monotonic()
        self._jumps_seen.append(time.monotonic())
        return ClockRecord(now, jumps, unswept=jump)

    async def _after_leap(self, record: ClockRecord, leap: Jump) -> ClockRecord:
        """Return the clock record after a leap. Any part of it that undoes an earlier jump back is not doubted."""
        log.info("clock.leapt", seconds=round(leap.seconds))
        self._jumps_seen.append(time.monotonic())
        now, left_at = leap.landed_at, leap.left_at
        undone = [one for one in record.jumps if one.seconds < 0 and one.left_at <= now + TOLERANCE_SECONDS]
        for jump_back in undone:  # what was stored while the clock was behind is not as old as it looks
            await move_history(self._store, jump_back.landed_at - 1, record.seen_at + TOLERANCE_SECONDS, to=now)
            left_at = max(left_at, jump_back.left_at)
        jumps = [one for one in record.jumps if one not in undone]
        if now - left_at > LEAP_SECONDS:
            jumps.append(Jump(left_at, now))
        return ClockRecord(now, tuple(jumps))

    async def _without_settled_jumps(self, record: ClockRecord, now: float) -> ClockRecord:
        """Return the clock record without the jumps that are no longer in doubt.

        A jump is accepted after a week. If it was a jump back, stored times that are still in the future are then set
        to now. A jump back is also dropped once the clock reaches the time that it showed before the jump.
        """
        doubted = []
        for jump in record.jumps:
            if jump.seconds < 0 and now >= jump.left_at:
                continue
            if jump.is_doubted(now):
                doubted.append(jump)
            elif jump.seconds < 0:
                await move_history(self._store, now, jump.left_at + TOLERANCE_SECONDS, to=now)
        return replace(record, jumps=tuple(doubted))

    async def compare(self) -> None:
        """Compare our clock with the source's: once a minute, or at once if ours has been set or was last wrong."""
        offset = time.time() - time.monotonic()
        was_set = abs(offset - self._compared_offset) >= TOLERANCE_SECONDS
        if time.monotonic() < self._compare_at and not was_set and not self._seconds_ahead:
            return
        self._compare_at, self._compared_offset = time.monotonic() + _ASK_AGAIN_SECONDS, offset
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                source_now = await source_time(self._settings)
        except (UnavailableError, TimeoutError) as error:
            if isinstance(error, TimeoutError) and not was_set:
                return  # Every connection to the shop may just be busy, so the last result is kept.
            source_now = None
        if source_now is None:
            self._seconds_ahead = 0
            return
        self._compare_at = time.monotonic() + _COMPARE_SECONDS
        ahead = time.time() - source_now
        self._seconds_ahead = ahead if abs(ahead) > TOLERANCE_SECONDS else 0
        with suppress(UnavailableError):
            record = await self._record.load()
            # Until a jump back has been repaired, the record is about the clock as it was before.
            is_current = 0 < record.seen_at < time.time() + TOLERANCE_SECONDS
            if is_current and abs(record.seconds_ahead - max(self._seconds_ahead, 0)) > TOLERANCE_SECONDS:
                await self._record.move(record, replace(record, seconds_ahead=max(self._seconds_ahead, 0)))

    @property
    def fault(self) -> str | None:
        """What is wrong with the clock, as a message for the status, or None."""
        if seconds := self._seconds_ahead:
            way = "ahead of" if seconds > 0 else "behind"
            return f"the clock is {duration(abs(seconds))} {way} the source's: {_ADVICE}"
        recent = [at for at in self._jumps_seen if at > time.monotonic() - _DISAGREEMENT_SECONDS]
        if len(recent) == _DISAGREEMENT_JUMPS:
            return f"the clocks of shopsync's processes disagree: {_ADVICE}"
        return None
