import asyncio
from collections import defaultdict
from contextlib import suppress


class Wakeups:
    """Tells a worker in this process that the store has work for it. A lost wake-up costs only time."""

    def __init__(self) -> None:
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def send(self, duty: str) -> None:
        self._signals[duty].set()

    async def wait(self, duty: str, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._signals[duty].wait()
        self._signals[duty].clear()

    async def listen(self) -> None:
        """Take in other processes' wake-ups, until cancelled."""
        await asyncio.Event().wait()

    async def claim(self, name: str, holder: str, seconds: float) -> bool:
        """Choose one process for a task without the store. With no server to ask, each is chosen."""
        return True

    async def is_reachable(self) -> bool | None:
        """None when there is no server to reach."""
        return None

    async def aclose(self) -> None:
        pass
