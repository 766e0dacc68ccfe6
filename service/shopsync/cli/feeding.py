"""Brings what a command writes to the shop onto the feed, when no worker is running to do that."""

import asyncio
import multiprocessing
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection

import typer

from shopsync.cli.invocation import run_command
from shopsync.logs import configure_logs, log_failure
from shopsync.runtime.service import Service, open_service
from shopsync.runtime.worker import count_workers
from shopsync.settings import Settings
from shopsync.tasks import in_background

_POLL_SECONDS = 0.2
# Past this many waiting changes, a second core pays for the start of a second process.
_WORTH_A_PROCESS = 3000


@asynccontextmanager
async def feeding(service: Service) -> AsyncIterator[None]:
    if not service.imports.shop:
        yield
        return
    # The helper learns from its end of the pipe that the writing is over, even if this process is killed.
    context = multiprocessing.get_context("spawn")
    over, writing = context.Pipe(duplex=False)
    helper = context.Process(target=_help, args=(service.settings, over))

    async def call_for_help() -> None:
        while await service.hints.waiting() < _WORTH_A_PROCESS or await count_workers(service):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            helper.start()
        except Exception as error:  # this process then does it all, once it has written
            log_failure("feeding.failed", error)

    with over, writing:
        async with in_background(call_for_help()):
            yield
    if not await count_workers(service):
        await _feed(service, lambda: True)
    if helper.pid:
        await asyncio.to_thread(helper.join)


async def _feed(service: Service, is_over: Callable[[], bool]) -> None:
    while True:
        is_last_look = is_over()
        if not await service.hints.work_off(service.on_hints):
            if is_last_look:
                return
            await asyncio.sleep(_POLL_SECONDS)


def _help(settings: Settings, over: Connection) -> None:
    async def feed() -> int:
        async with open_service(settings) as service:
            await _feed(service, over.poll)
        return 0

    configure_logs("warning")
    with suppress(typer.Exit):
        run_command(feed, is_daemon=True)
