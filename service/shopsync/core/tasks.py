"""Background tasks that can be relied on to stop."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any, TypeVar

Result = TypeVar("Result")
Wanted = TypeVar("Wanted")

_CLEAN_UP_SECONDS = 2


async def stop(*tasks: asyncio.Task[Any]) -> None:
    """Cancels the tasks and waits for them to end.

    It cancels them repeatedly, since on Python 3.11 a driver's `wait_for` can swallow a cancellation.
    """
    interrupted = None
    while unfinished := [task for task in tasks if not task.done()]:
        for task in unfinished:
            task.cancel()
        try:
            await asyncio.wait(unfinished, timeout=_CLEAN_UP_SECONDS)
        except asyncio.CancelledError as error:  # leaving now would orphan them
            interrupted = error
    await asyncio.gather(*tasks, return_exceptions=True)
    if interrupted:
        raise interrupted


@asynccontextmanager
async def in_background(*work: Coroutine[Any, Any, Result]) -> AsyncIterator[list[asyncio.Task[Result]]]:
    """Runs the coroutines as tasks during the block, and stops them when it ends."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        yield tasks
    finally:
        await stop(*tasks)


async def until_one_ends(*work: Coroutine[Any, Any, Result]) -> Result:
    """Runs the coroutines together until one ends, then stops the rest. Returns or raises as that one did."""
    async with in_background(*work) as tasks:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()


async def all_of(*work: Coroutine[Any, Any, Result]) -> list[Result]:
    """Runs the coroutines together and returns their results. Unlike with `gather`, one failure stops the rest."""
    async with in_background(*work) as tasks:
        if tasks:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            for task in done:
                task.result()
        return [task.result() for task in tasks]


async def while_waiting(waiting: Awaitable[None], work: Callable[[], Result]) -> Result:
    """Calls `work` as soon as `waiting` has to wait, as for a database's answer, and returns its result after both."""

    async def call() -> Result:
        return work()

    async with in_background(call()) as (task,):
        await waiting
        return await task


async def read_ahead(
    read: Callable[[Wanted], Coroutine[None, None, Result]], pages: Iterable[Wanted], width: int
) -> AsyncGenerator[Result, None]:
    """Yields the result of `read` for each page, in order, while up to `width` later pages are being read."""
    remaining = iter(pages)
    under_way = deque(asyncio.create_task(read(page)) for page in islice(remaining, width))
    try:
        while under_way:
            result = await under_way[0]
            under_way.popleft()
            under_way.extend(asyncio.create_task(read(page)) for page in islice(remaining, 1))
            yield result
    finally:
        await stop(*under_way)
