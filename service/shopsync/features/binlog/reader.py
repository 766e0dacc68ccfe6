"""Reads the binary log in the background, on one connection, and hands over its changes in batches."""

import asyncio
import time
from contextlib import aclosing, suppress

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import stop
from shopsync.features.binlog.decoder import Batch, LogDecoder
from shopsync.features.binlog.stream import receive_events
from shopsync.store.shop_pool import ShopPool

# The server sends a heartbeat every second, so a connection that is silent for this long is dead.
SILENT_SECONDS = 15
# WordPress saves a post in many transactions. A batch waits for a lull, so that it seldom shows one half saved.
_LULL_SECONDS, _LONGEST_WAIT_SECONDS = 0.1, 0.4


class LogReader:
    """Feeds a decoder with the log's events from its position on, until it is closed or the connection fails."""

    def __init__(self, pool: ShopPool, decoder: LogDecoder) -> None:
        self.decoder = decoder
        self._heard_at = self._first_change_at = self._last_change_at = time.monotonic()
        self._has_news = asyncio.Event()
        self._task = asyncio.create_task(self._read(pool))

    async def aclose(self) -> None:
        await stop(self._task)

    async def _read(self, pool: ShopPool) -> None:
        try:
            async with aclosing(receive_events(pool, self.decoder.position)) as packets:
                async for packet in packets:
                    has_changes = self.decoder.read(packet)
                    self._heard_at = time.monotonic()
                    if has_changes:
                        self._last_change_at = self._heard_at
                        if not self._has_news.is_set():
                            self._first_change_at = self._heard_at
                            self._has_news.set()
        finally:
            self._has_news.set()

    async def next_batch(self, seconds: float) -> Batch:
        """Waits up to `seconds` for changes, and returns any that there are. Raises if the connection has failed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._has_news.wait()
        while self._has_news.is_set() and (left := self._ripe_at - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self._has_news.clear()
        if self._task.done():
            self._task.result()
        if time.monotonic() > self._heard_at + SILENT_SECONDS:
            raise UnavailableError(f"the server has been silent for {SILENT_SECONDS} s")
        return self.decoder.take()

    @property
    def _ripe_at(self) -> float:
        return min(self._last_change_at + _LULL_SECONDS, self._first_change_at + _LONGEST_WAIT_SECONDS)
