"""Wake-ups within one process, which tell a worker's loop to look at the store now instead of at its next poll."""

import asyncio
from collections import defaultdict
from contextlib import suppress


class Wakeups:
    """Tells a worker in this process that the store has work for it. A lost wake-up costs only time.

    A duty is the name of one of the worker's loops, such as a job's name.
    """

    def __init__(self) -> None:
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def send(self, duty: str) -> None:
        self._signals[duty].set()

    async def wait(self, duty: str, seconds: float) -> None:
        """Wait until the duty is woken, or for `seconds` at most."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._signals[duty].wait()
        self._signals[duty].clear()

    async def listen(self) -> None:
        """Receive other processes' wake-ups, until cancelled. Without Redis, none ever come."""
        await asyncio.Event().wait()

    async def claim(self, name: str, holder: str, seconds: float) -> bool:
        """Say whether `holder` is the one process chosen for a task, without asking the store.

        With no Redis to ask, every process is chosen.
        """
        return True

    async def is_reachable(self) -> bool | None:
        """Say whether Redis answers, or return None if Redis is not used."""
        return None

    async def aclose(self) -> None:
        pass
