"""The work of a helper process, which does one duty for the process that started it. See `helper.py`."""

import asyncio
import os
import pickle
import sys
import time
from contextlib import AsyncExitStack, suppress

from shopsync.app.runtime.duties import Duty, duties_of
from shopsync.app.runtime.helper import FINISH, HELPERS_CONNECTIONS, formats
from shopsync.app.runtime.process import run_process
from shopsync.app.runtime.service import open_service
from shopsync.app.runtime.wakeups import Call
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.core.logs import configure_logs, log_failure
from shopsync.core.tasks import until_one_ends
from shopsync.settings import Settings
from shopsync.store.shop_pool import ShopPool

_POLL_SECONDS = 0.05
_IDLE_SECONDS = 3
# On a machine that turns out to be busy, the shop's checkout and the parent come first.
_NICENESS = 5


async def _help(parents_formats: str) -> int:
    if parents_formats != formats():  # we would migrate the store under our parent, or write records that it does not
        raise UsageError("shopsync was upgraded while it ran: restart it")
    with suppress(EOFError):  # the parent is gone already
        settings, log_level, call = pickle.load(sys.stdin.buffer)
        configure_logs(log_level)
        await until_one_ends(_do_duty(settings, call), _until_parent_ends())
    return 0


async def _do_duty(settings: Settings, call: Call) -> None:
    is_finishing = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(FINISH, is_finishing.set)
    shop = settings.required_shop
    async with AsyncExitStack() as stack:
        # This also leaves no connection for a helper of our own.
        await stack.enter_async_context(ShopPool.of(shop).sparing(shop.connections - HELPERS_CONNECTIONS))
        service = await stack.enter_async_context(open_service(settings))
        await _repeat(duties_of(service, stack)[call], is_finishing)


async def _repeat(duty: Duty, is_finishing: asyncio.Event) -> None:
    """Do the duty until `is_finishing` is set, or it has had no work for a few seconds."""
    worked_at = time.monotonic()
    while not is_finishing.is_set() and time.monotonic() < worked_at + _IDLE_SECONDS:
        if await duty.is_due():
            await duty.do()
            worked_at = time.monotonic()
        else:
            await asyncio.sleep(_POLL_SECONDS)


async def _until_parent_ends() -> None:
    """Wait for the end of standard input. The parent holds that pipe open for as long as it lives."""
    loop, has_ended = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, has_ended.set)
    try:
        await has_ended.wait()
    finally:
        loop.remove_reader(sys.stdin)


def main() -> None:
    with suppress(OSError):
        os.nice(_NICENESS)
    try:
        run_process(lambda: _help(sys.argv[1]))
    except ShopsyncError as error:
        configure_logs("error")
        log_failure("helper.failed", error)
        sys.exit(1)
