"""Finds the work that kills its process, as by using up its memory or crashing a C library, and sets it aside.

A dead process does not say why it died, so the death counts against everything that it was doing. Work that has seen
two deaths is isolated: a process takes only one such piece of work at a time. Innocent work then finishes, and only the
guilty work collects more deaths. At four it is set aside.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar

from msgspec import Struct

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.store import Store
from shopsync.store.tables import due_work

DEATHS_TO_ISOLATE = 2
DEATHS_TO_SET_ASIDE = 4
# A piece of a run, such as an image, has a lower limit, so that it is set aside before its whole run is.
_DEATHS_TO_SET_PIECE_ASIDE = 2
_LONGEST_SET_ASIDE_SECONDS = 86400
_FIRST_WAIT_IN_RETRY_INTERVALS = 60
PIECES_QUEUE = "risky-pieces"
CAUSES = "out of memory, or a crash"
SET_ASIDE = f"set aside, since it keeps killing the process ({CAUSES})"


class SetAsideError(UnavailableError):
    """A run fails with this when its job or its input is set aside for killing processes."""

    code = "set_aside"


class JobDeaths(Struct):
    """How many processes in a row have died in a job's runs without making progress, and how far they got."""

    count: int = 0
    # A hash of the run's checkpoint and of its last write to a site.
    signature: str = ""
    # The run's `progress.done`.
    done: int = 0

    def after_another(self, signature: str, done: int) -> "JobDeaths":
        """Return the count after one more death. It starts again at 1 if the run got further than last time."""
        has_advanced = signature != self.signature or done > self.done
        if has_advanced and self.count < DEATHS_TO_SET_ASIDE:  # what was set aside has only one more try
            return JobDeaths(1, signature, done)
        return JobDeaths(self.count + 1, signature, self.done)


class RiskyWork:
    """Makes a process try risky work one piece at a time, and counts how often each piece has killed a process."""

    def __init__(self, store: Store, retry_seconds: float) -> None:
        # Each attempt at a piece stays here until a process survives one. Its `kind` is the piece's key, and its
        # `details` describe the piece. A piece is set aside while one of its attempts is not yet due.
        self._pieces = WorkQueue(store, PIECES_QUEUE)
        self._backoff = Backoff(retry_seconds * _FIRST_WAIT_IN_RETRY_INTERVALS, _LONGEST_SET_ASIDE_SECONDS)
        # This is held while the process does isolated work. Take it before claiming the work: otherwise a death
        # during the wait would count against work that had not begun.
        self.isolation_lock = asyncio.Lock()
        self._piece_lock = asyncio.Lock()

    def set_aside_seconds(self, deaths_over_the_limit: int) -> float:
        """Return how long work stays set aside before it gets one more try, as the deaths may have had another cause.

        With a retry interval of 30 seconds, that is 30 minutes at first. It doubles with each further death, up to a
        day.
        """
        return self._backoff.after(deaths_over_the_limit + 1)

    def enter_run(self, *, follows_a_death: bool) -> None:
        """Tell `risky_piece` that the current task, and those that it starts, are carrying out a run."""
        _current_run.set((self, follows_a_death))

    async def knows_piece(self, key: str) -> bool:
        """Say whether the store has an attempt at this piece that never finished."""
        return bool(await self._pieces.find(due_work.c.kind == key))

    @asynccontextmanager
    async def trying_piece(self, key: str, description: str) -> AsyncIterator[None]:
        """Guard an attempt at one piece of work, or raise UnreadableError if the piece is set aside.

        A death is stored before the attempt, and deleted afterwards if the process is still alive to do so.
        """
        this_one = due_work.c.kind == key
        async with self._piece_lock:
            earlier = await self._pieces.find(this_one)
            if any(attempt.due_at > time.time() for attempt in earlier):
                raise UnreadableError(f"it is {SET_ASIDE}")
            attempts = 1 + max((attempt.attempts for attempt in earlier), default=0)
            excess = attempts - _DEATHS_TO_SET_PIECE_ASIDE
            due_at = time.time() + (self.set_aside_seconds(excess) if excess >= 0 else 0)
            await self._pieces.put([Work(key, description, due_at, attempts=attempts)])
            try:
                yield
            finally:
                await self._pieces.clear(this_one)

    async def pieces_set_aside(self) -> list[str]:
        """Return the descriptions of the pieces that are set aside now."""
        return sorted({piece.details for piece in await self._pieces.find(due_work.c.due_at > time.time())})

    async def retry_pieces_now(self) -> None:
        """Let every piece that is set aside be tried again at once."""
        await self._pieces.hasten()


# The process's risky work, and whether a process has died at the run that is being carried out.
_current_run = ContextVar[tuple[RiskyWork, bool] | None]("current_run", default=None)


@asynccontextmanager
async def risky_piece(key: str, description: str) -> AsyncIterator[None]:
    """Guard a part of a run that may kill the process, such as decoding an image.

    A piece that keeps killing it raises UnreadableError instead, and the rest of the run goes on. While no process has
    died, this costs one read.
    """
    async with AsyncExitStack() as stack:
        if run := _current_run.get():
            risky_work, follows_a_death = run
            if follows_a_death or await risky_work.knows_piece(key):
                await stack.enter_async_context(risky_work.trying_piece(key, description))
        yield
