"""Updates the feed with the changes that a command writes to the shop, when no worker is running to do that.

Each write queues hints, which are the IDs of the records to read from the shop again.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from shopsync.app.runtime.duties import share_many_hints
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import count_workers
from shopsync.core.tasks import in_background

_POLL_SECONDS = 0.2


@asynccontextmanager
async def updating_feed(service: Service) -> AsyncIterator[None]:
    """Wraps a command that writes to the shop, and makes sure that its changes reach the feed.

    A running worker processes the command's hints. With no worker, this process does so when the block ends. If many
    hints pile up before then, a helper process starts on them while the command is still writing.
    """
    if not service.parts.writes_to_shop:
        yield
        return
    async with in_background(_keep_sharing_hints(service)):
        yield
    await _process_hints(service)
    await service.helper.finish()
    await _process_hints(service)  # those that a helper had claimed, if it had to be stopped


async def _keep_sharing_hints(service: Service) -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        await share_many_hints(service)


async def _process_hints(service: Service) -> None:
    """Processes hints until no more are due, unless a worker is running."""
    if await count_workers(service):
        return
    while await service.hints.process_batch(service.on_hints):
        pass
