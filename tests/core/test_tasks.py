import asyncio
from contextlib import suppress

from shopsync.core.tasks import in_background, until_one_ends


async def test_a_nested_task_that_swallows_a_cancellation_is_stopped_all_the_same():
    started, before = asyncio.Event(), asyncio.all_tasks()

    async def stubborn():
        started.set()
        for _ in range(2):
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(600)
        await asyncio.sleep(600)

    async with in_background(until_one_ends(stubborn())):
        await started.wait()
    assert asyncio.all_tasks() == before
