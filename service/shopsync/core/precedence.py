"""Lets urgent work, such as reading what a webhook named, go ahead of bulk work in the same event loop.

Urgent work makes dozens of short queries. Without this, each of them would wait for a slice of the bulk work.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

# Urgent work that takes longer than this is itself large, or is stuck, and goes ahead no longer.
_LONGEST_SECONDS = 0.5


class Precedence:
    """The right of way between one kind of urgent work and the bulk tasks of a process.

    Bulk tasks wait for two thirds of the time at most, so that a steady stream of urgent work can't stop them.
    """

    def __init__(self) -> None:
        self._has_ended = asyncio.Event()
        # These times are by the monotonic clock.
        self._urgent_until = self._bulks_turn_until = 0.0

    @contextmanager
    def urgent(self) -> Iterator[None]:
        """Makes bulk tasks wait during the block."""
        self._has_ended = has_ended = asyncio.Event()
        self._urgent_until = time.monotonic() + _LONGEST_SECONDS
        try:
            yield
        finally:
            has_ended.set()

    async def begin_bulk_task(self) -> None:
        """Marks the current task as bulk work, which waits here and in each `take_a_break` for urgent work."""
        _of_bulk_task.set(self)
        await self.give_way()

    async def give_way(self) -> None:
        """Waits until the urgent work that is under way has ended, unless it is the bulk work's turn."""
        began = time.monotonic()
        if self._has_ended.is_set() or not self._bulks_turn_until <= began < self._urgent_until:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(self._urgent_until - began):
                await self._has_ended.wait()
        now = time.monotonic()
        self._bulks_turn_until = max(self._bulks_turn_until, now + (now - began) / 2)


_of_bulk_task = ContextVar[Precedence | None]("of_bulk_task", default=None)


async def take_a_break() -> None:
    """Lets other tasks run, in the middle of a long computation. Hold no lock or connection when calling this."""
    if precedence := _of_bulk_task.get():
        await precedence.give_way()
    await asyncio.sleep(0)
