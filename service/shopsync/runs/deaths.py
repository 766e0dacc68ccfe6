"""Finds the work that kills its process, as by using up its memory or crashing a C library, and sets it aside.

A dead process leaves no word of the cause, so all that it was doing is under suspicion. Work that two processes have
died at is a suspect, and a process takes one suspect at a time: the innocent then finish, and the guilty dies alone.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar

from msgspec import Struct
from sqlalchemy import select

from shopsync.errors import UnavailableError, UnreadableError
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import deaths

DEATHS_OF_A_SUSPECT = 2
DEATHS_TO_SET_ASIDE = 4
# For a piece of a run, such as an image. It must be set aside before its run is.
_DEATHS_OF_A_PIECE = 2
_LONGEST_REST_SECONDS = 86400
_RETRIES_IN_A_REST = 60
CAUSES = "out of memory, or a crash"
SET_ASIDE = f"set aside, since it keeps killing the process ({CAUSES})"


class SetAsideError(UnavailableError):
    code = "set_aside"


class JobDeaths(Struct):
    """How many processes in a row have died at a job's runs without getting further, and how far they got."""

    count: int = 0
    # Of the run's place, and of its last write to a site.
    signature: str = ""
    done: int = 0

    def after_another(self, signature: str, done: int) -> "JobDeaths":
        has_advanced = signature != self.signature or done > self.done
        if has_advanced and self.count < DEATHS_TO_SET_ASIDE:  # what was set aside has only one more try
            return JobDeaths(1, signature, done)
        return JobDeaths(self.count + 1, signature, self.done)


class RiskyWork:
    """What one process knows of the work that processes have died at, and whose turn it is to be tried."""

    def __init__(self, store: Store, retry_seconds: float) -> None:
        self._store = store
        self._retry_seconds = retry_seconds
        # Held while this process works at a suspect. Take it before the claim, or waiting would count as dying.
        self.turn = asyncio.Lock()
        self._turn_of_pieces = asyncio.Lock()

    def rest_seconds(self, deaths_over_the_limit: int) -> float:
        """Until what was set aside gets one more try, since the deaths may have had another cause."""
        rest = self._retry_seconds * _RETRIES_IN_A_REST * 2 ** min(deaths_over_the_limit, 20)
        return float(min(rest, _LONGEST_REST_SECONDS))

    def enter_run(self, *, follows_a_death: bool) -> None:
        """For `risky_piece`, in this task and those that it starts."""
        _current_run.set((self, follows_a_death))

    async def knows_piece(self, key: str) -> bool:
        return bool(await self._store.rows(select(deaths.c.piece).where(deaths.c.piece == key)))

    @asynccontextmanager
    async def trying_piece(self, key: str, description: str) -> AsyncIterator[None]:
        """A death is noted beforehand, and struck out by a process that lives to do so."""
        this_one = deaths.c.piece == key
        async with self._turn_of_pieces:
            times = 1
            for row in await self._store.rows(select(deaths).where(this_one)):
                if row.retry_at > time.time():
                    raise UnreadableError(f"it is {SET_ASIDE}")
                times += row.times
            excess = times - _DEATHS_OF_A_PIECE
            retry_at = time.time() + (self.rest_seconds(excess) if excess >= 0 else 0)
            async with self._store.write() as connection:
                await put_rows(connection, deaths, [(key, description, times, retry_at)], replace=True)
            try:
                yield
            finally:
                async with self._store.write() as connection:
                    await connection.execute(deaths.delete().where(this_one))

    async def pieces_set_aside(self) -> list[str]:
        """Their descriptions."""
        resting = select(deaths.c.description).where(deaths.c.retry_at > time.time()).order_by(deaths.c.piece)
        return [row.description for row in await self._store.rows(resting)]

    async def hasten_pieces(self) -> None:
        async with self._store.write() as connection:
            await connection.execute(deaths.update().values(retry_at=time.time()))


# The process's risky work, and whether a process has died at the run that is being carried out.
_current_run = ContextVar[tuple[RiskyWork, bool] | None]("current_run", default=None)


@asynccontextmanager
async def risky_piece(key: str, description: str) -> AsyncIterator[None]:
    """Around a step of a run that may kill the process, such as decoding an image.

    A piece that keeps doing so raises UnreadableError instead, and the rest of the run goes on. While no process has
    died, this costs one read.
    """
    async with AsyncExitStack() as stack:
        if run := _current_run.get():
            risky_work, follows_a_death = run
            if follows_a_death or await risky_work.knows_piece(key):
                await stack.enter_async_context(risky_work.trying_piece(key, description))
        yield
