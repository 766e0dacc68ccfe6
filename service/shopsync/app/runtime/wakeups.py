"""Wake-ups within one process, which make the worker look for work now instead of at its next poll.

The work itself is in the store (shopsync's own database).
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple


class Call(NamedTuple):
    """Names one thing that a worker can be asked to do. With Redis, it becomes an arq job's function and argument."""

    function: Literal["take_step", "read_range", "read_hints", "read_sales"]
    # The job whose run is meant, for the first two functions.
    job: str = ""

    def __str__(self) -> str:
        return f"{self.function}:{self.job}" if self.job else self.function


READ_HINTS = Call("read_hints")
READ_SALES = Call("read_sales")


class Wakeups:
    """Tells a worker in this process that the store has work for it. A lost wake-up only delays the work."""

    def __init__(self) -> None:
        self._signals: defaultdict[Call, asyncio.Event] = defaultdict(asyncio.Event)

    def send(self, job: str) -> None:
        """Ask a worker to start the job's next run, if it has one."""
        self.call(Call("take_step", job))

    def call(self, call: Call) -> None:
        self._signals[call].set()

    async def wait(self, call: Call, seconds: float) -> None:
        """Wait until something in this process passes `call` to the method `call`, or for `seconds` at most."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._signals[call].wait()
        self._signals[call].clear()

    async def claim(self, name: str, holder: str, seconds: float) -> bool:
        """Say whether the process `holder` may do the task `name`, which only one process should do.

        This class always says yes, since it has no Redis through which processes could agree.
        """
        return True

    async def is_reachable(self) -> bool | None:
        """Say whether Redis answers, or return None if Redis is not used."""
        return None

    async def aclose(self) -> None:
        pass
