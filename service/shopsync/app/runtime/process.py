"""Runs the main task of a shopsync process, with its event loop, signals and garbage collector."""

import asyncio
import gc
import signal
from collections.abc import Awaitable, Callable

import uvloop

from shopsync.core.display import escape_standard_streams
from shopsync.core.tasks import stop


def prepare_process() -> None:
    """Set up the standard streams and the garbage collector. Call it once everything is imported."""
    escape_standard_streams()
    # Bulk reads allocate millions of short-lived rows, and at its defaults the collector walks them all.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def run_process(main: Callable[[], Awaitable[int]]) -> int | None:
    """Run `main` in an event loop, and return its exit code. SIGINT and SIGTERM cancel it, and the result is None."""
    prepare_process()
    try:
        return uvloop.run(_until_signalled(main))
    finally:
        # The process is about to end, and Python would spend a tenth of a second on collecting all that it has made.
        gc.freeze()


async def _until_signalled(main: Callable[[], Awaitable[int]]) -> int | None:
    task = asyncio.ensure_future(main())
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        return await task
    except asyncio.CancelledError:
        return None
    finally:
        # asyncio would cancel the tasks that are left only once. aiosqlite's close can outlast that, and never end.
        await stop(*(asyncio.all_tasks() - {asyncio.current_task()}))
