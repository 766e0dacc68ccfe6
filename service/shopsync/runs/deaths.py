"""Finds work that kills its process, as by using up memory or crashing a C library, and sets that work aside.

A dead process does not say why it died, so the death is counted against all the work that it was doing. Work with two
deaths is isolated: a process does only one such job at a time. Harmless work then finishes, and only the work at fault
collects more deaths. After four deaths it is set aside, which means that it is not tried for a while.

A piece is a small risky task with its own count, such as decoding one image. The counts are kept in the store
(shopsync's own database).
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
    """The error that a run fails with when its job or its input is set aside because it keeps killing processes."""

    code = "set_aside"


class JobDeaths(Struct):
    """How many processes in a row have died in a job's runs with no progress in between, and how far the run got."""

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
        """Return how long work stays set aside. It then gets one more try, in case the deaths had another cause.

        With a retry interval of 30 seconds, the first wait is 30 minutes. Each further death doubles it, up to a day.
        """
        return self._backoff.after(deaths_over_the_limit + 1)

    def enter_run(self, *, follows_a_death: bool) -> None:
        """Mark the current asyncio task, and tasks that it starts, as carrying out a run. `risky_piece` reads this."""
        _current_run.set((self, follows_a_death))

    async def knows_piece(self, key: str) -> bool:
        """Say whether the store has an attempt at this piece that never finished."""
        return bool(await self._pieces.find(due_work.c.kind == key))

    @asynccontextmanager
    async def trying_piece(self, key: str, description: str) -> AsyncIterator[None]:
        """Run the block as an attempt at one piece, or raise UnreadableError if the piece is set aside.

        A death is recorded before the block runs. If the process survives, it deletes all of the piece's recorded
        deaths.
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


# The process's risky work, and whether a process has died during the run that is being carried out.
_current_run = ContextVar[tuple[RiskyWork, bool] | None]("current_run", default=None)


@asynccontextmanager
async def risky_piece(key: str, description: str) -> AsyncIterator[None]:
    """Wrap a part of a run that may kill the process, such as decoding an image, so that its deaths are counted.

    If the piece has killed too many processes, this raises UnreadableError without running the block, so that the run
    can skip the piece. As long as no process has died, the only cost is one query.
    """
    async with AsyncExitStack() as stack:
        if run := _current_run.get():
            risky_work, follows_a_death = run
            if follows_a_death or await risky_work.knows_piece(key):
                await stack.enter_async_context(risky_work.trying_piece(key, description))
        yield
