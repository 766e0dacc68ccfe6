"""Updates the feed with the changes that a command writes to the shop, when no worker is running to do that.

Each write queues hints, which are the IDs of the records to read from the shop again.
"""

import asyncio
import multiprocessing
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection

import typer

from shopsync.app.cli.invocation import run_command
from shopsync.app.runtime.service import Service, open_service
from shopsync.app.runtime.worker import count_workers
from shopsync.core.logs import configure_logs, log_failure
from shopsync.core.tasks import in_background
from shopsync.settings import Settings

_POLL_SECONDS = 0.2
# Past this many waiting changes, a second core pays for the start of a second process.
_MIN_HINTS_FOR_HELPER = 3000


@asynccontextmanager
async def updating_feed(service: Service) -> AsyncIterator[None]:
    """Wraps a command that writes to the shop, and makes sure that its changes reach the feed.

    A running worker processes the command's hints. With no worker, this process does so when the block ends. If many
    hints pile up before then, a helper process starts on them while the command is still writing.
    """
    if not service.parts.writes_to_shop:
        yield
        return
    # The helper learns from its end of the pipe that the writing is over, even if this process is killed.
    context = multiprocessing.get_context("spawn")
    helper_end, our_end = context.Pipe(duplex=False)
    helper = context.Process(target=_run_helper, args=(service.settings, helper_end))

    async def start_helper_when_needed() -> None:
        while await service.hints.waiting() < _MIN_HINTS_FOR_HELPER or await count_workers(service):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            helper.start()
        except Exception as error:  # this process then does it all, once it has written
            log_failure("feeding.failed", error)

    with helper_end, our_end:
        async with in_background(start_helper_when_needed()):
            yield
    if not await count_workers(service):
        await _process_hints(service, lambda: True)
    if helper.pid:
        await asyncio.to_thread(helper.join)


async def _process_hints(service: Service, is_over: Callable[[], bool]) -> None:
    """Processes hints until the writing is over and no more are due."""
    while True:
        is_last_look = is_over()
        if not await service.hints.process_batch(service.on_hints):
            if is_last_look:
                return
            await asyncio.sleep(_POLL_SECONDS)


def _run_helper(settings: Settings, pipe: Connection) -> None:
    """Runs in the helper process: processes hints until the command has closed the pipe and no more are due."""

    async def feed() -> int:
        async with open_service(settings) as service:
            await _process_hints(service, pipe.poll)
        return 0

    configure_logs("warning")
    with suppress(typer.Exit):
        run_command(feed, is_daemon=True)
