"""Wake-ups between processes, as arq jobs. Each only names a loop, so no work is lost if Redis loses them."""

import asyncio
from typing import Any

import msgspec
from arq import ArqRedis, Worker, func
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from shopsync.app.runtime.wakeups import Wakeups
from shopsync.core.logs import log
from shopsync.core.tasks import stop

_QUEUE = "shopsync:wakeups"
_POLL_SECONDS = 0.02
_TIMEOUT_SECONDS = 2
# arq also encodes the error of a job that has vanished, as in a flush.
_encode = msgspec.json.Encoder(enc_hook=str).encode
# uvloop raises RuntimeError for a write to a connection that the server has just closed, and redis passes that on.
_OUTAGES = (RedisError, OSError, RuntimeError)


class ArqWakeups(Wakeups):
    """Sends wake-ups through Redis, so that they reach a worker in any process."""

    def __init__(self, url: str) -> None:
        super().__init__()
        options: dict[str, Any] = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        if url.startswith("rediss:"):
            options["ssl_check_hostname"] = True
        self._redis = ArqRedis(
            ConnectionPool.from_url(url, **options),
            job_serializer=_encode,
            job_deserializer=msgspec.json.decode,
            default_queue_name=_QUEUE,
        )
        self._unsent: set[str] = set()
        self._sender: asyncio.Task[None] | None = None

    def send(self, duty: str) -> None:
        """Have a wake-up sent in the background, so that the caller never waits for Redis."""
        self._unsent.add(duty)
        if not self._sender or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        delay = _POLL_SECONDS
        while self._unsent:
            duties, self._unsent = self._unsent, set()
            try:
                for duty in duties:
                    # One job ID for each duty keeps the queue short. arq refuses the ID while a job with it is
                    # running. That job may have come too early to see the new work, so try again.
                    if not await self._redis.enqueue_job("wake", duty, _job_id=f"shopsync:{duty}"):
                        self._unsent.add(duty)
            except _OUTAGES as error:
                log.warning("wakeup.lost", reason=f"Redis: {type(error).__name__}; workers poll the store instead")
                await asyncio.sleep(_TIMEOUT_SECONDS)
            delay = min(delay * 1.2, 1) if self._unsent & duties else _POLL_SECONDS
            await asyncio.sleep(delay)

    async def listen(self) -> None:
        async def wake(ctx: dict[Any, Any], *duties: Any, **_: Any) -> None:
            for duty in duties:
                self._signals[duty].set()

        while True:
            worker = Worker(
                [func(wake, name="wake")],
                queue_name=_QUEUE,
                redis_pool=self._redis,
                job_serializer=_encode,
                job_deserializer=msgspec.json.decode,
                poll_delay=_POLL_SECONDS,
                job_timeout=1,
                keep_result=0,
                handle_signals=False,
            )
            try:
                await worker.main()
            except _OUTAGES as error:  # arq's worker does not outlive a restart of Redis
                log.warning("wakeup.deaf", reason=f"Redis: {type(error).__name__}; polling the store instead")
            finally:
                await stop(*worker.tasks.values())
            await asyncio.sleep(_TIMEOUT_SECONDS)

    async def claim(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a Redis key for `seconds`, and say whether `holder` has it. With Redis down, all do."""
        key, milliseconds = f"shopsync:claim:{name}", round(seconds * 1000)
        try:
            await self._redis.set(key, holder, px=milliseconds, nx=True)
            if is_ours := await self._redis.get(key) == holder.encode():
                await self._redis.pexpire(key, milliseconds)
            return bool(is_ours)
        except _OUTAGES:
            return True

    async def ping(self) -> bool:
        return bool(await self._redis.ping())

    async def is_reachable(self) -> bool:
        try:
            return await self.ping()
        except _OUTAGES:
            return False

    async def aclose(self) -> None:
        if self._sender:
            await stop(self._sender)
        await self._redis.connection_pool.disconnect()
