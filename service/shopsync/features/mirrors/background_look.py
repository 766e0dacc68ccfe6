"""Repeats a look at a mirror's settings in the background, so that an outage of the mirror delays nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log_failure
from shopsync.core.tasks import stop
from shopsync.writer.schema import UnsafeSiteError

_SECONDS_BETWEEN_LOOKS = 10


class BackgroundLook:
    """Calls `look` when asked to, but at most every 10 seconds, and never twice at once."""

    def __init__(self, look: Callable[[], Awaitable[None]]) -> None:
        self._look = look
        self._task: asyncio.Task[None] | None = None
        self._next_look = 0.0

    async def aclose(self) -> None:
        await stop(*filter(None, [self._task]))

    def postpone(self) -> None:
        """Notes that a look is being made now."""
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def start_if_due(self) -> None:
        if time.monotonic() > self._next_look and (not self._task or self._task.done()):
            self.postpone()
            self._task = asyncio.create_task(self._look_quietly())

    async def _look_quietly(self) -> None:
        try:
            await self._look()
        except (UnavailableError, UnsafeSiteError):  # the mirror's next run reports that
            pass
        except Exception as error:
            log_failure("inspection.failed", error)
