"""Wake-ups between processes, sent as arq jobs on Redis. A wake-up (a `Call`) makes a worker look for one kind of work.

The work itself is kept in shopsync's own database, so losing an arq job loses no work.
"""

import asyncio
import secrets
from typing import Any

import msgspec
from arq import ArqRedis
from arq.utils import timestamp_ms
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from shopsync.app.runtime.wakeups import Call, Wakeups
from shopsync.core.logs import log
from shopsync.core.tasks import stop

# Any worker takes the jobs on this queue.
SHARED_QUEUE = "shopsync:jobs"
TIMEOUT_SECONDS = 2
# uvloop raises RuntimeError for a write to a connection that the server has just closed, and redis passes that on.
OUTAGES = (RedisError, OSError, RuntimeError)
# A call is not queued while the same one waits. After this long, the waiting one counts as lost.
_WAITING_SECONDS = 60
_OWN_QUEUE_SECONDS = 86400
# arq also encodes the error of a job that has vanished, as in a flush.
_encode = msgspec.json.Encoder(enc_hook=str).encode


class ArqWakeups(Wakeups):
    """Sends wake-ups as arq jobs, so that they reach a worker in any process."""

    def __init__(self, url: str) -> None:
        super().__init__()
        options: dict[str, Any] = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        if url.startswith("rediss:"):
            options["ssl_check_hostname"] = True
        self.redis = ArqRedis(
            ConnectionPool.from_url(url, **options), job_serializer=_encode, job_deserializer=msgspec.json.decode
        )
        self._unsent: set[Call] = set()
        self._sender: asyncio.Task[None] | None = None

    def call(self, call: Call) -> None:
        """Queue an arq job for the call from a background task, so that the caller never waits for Redis."""
        super().call(call)  # for this process's own loops, which work while Redis is down
        self._unsent.add(call)
        if not self._sender or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._unsent:
            calls, self._unsent = self._unsent, set()
            try:
                for call in calls:
                    if await self.redis.set(_waiting_key(call), 1, nx=True, ex=_WAITING_SECONDS):
                        await self.enqueue(call, SHARED_QUEUE)
            except OUTAGES as error:
                log.warning("wakeup.lost", reason=f"Redis: {type(error).__name__}; workers poll the store instead")
                await asyncio.sleep(TIMEOUT_SECONDS)

    async def enqueue(self, call: Call, queue: str) -> None:
        """Queue an arq job for the call.

        Each job gets a new ID, because arq refuses to reuse the ID of a killed worker's job until that job times out.
        """
        job_id = f"{call}:{secrets.token_hex(6)}"
        await self.redis.enqueue_job(call.function, *filter(None, [call.job]), _job_id=job_id, _queue_name=queue)

    async def note_start(self, call: Call, queue: str, job_id: str) -> None:
        """Record that an arq job has begun, so that the same call can be queued again if more work arrives.

        This also removes the job from its queue. arq would keep it there, and every worker would check it at every
        poll.
        """
        async with self.redis.pipeline(transaction=False) as commands:
            commands.delete(_waiting_key(call))
            commands.zrem(queue, job_id)
            await commands.execute()

    async def tidy_queues(self, own_queue: str) -> None:
        """Drop jobs that have been queued for over a minute, and set `own_queue` to expire a day after this call.

        A worker may be stopped or killed just as it takes a job. arq would then leave the job in its queue until the
        job times out, and every worker would check it at every poll.
        """
        async with self.redis.pipeline(transaction=False) as commands:
            for queue in (SHARED_QUEUE, own_queue):
                commands.zremrangebyscore(queue, 0, timestamp_ms() - _WAITING_SECONDS * 1000)
            commands.expire(own_queue, _OWN_QUEUE_SECONDS)
            await commands.execute()

    async def claim(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a Redis key for `seconds`, and say whether `holder` has it. If Redis is down, return True."""
        key, milliseconds = f"shopsync:claim:{name}", round(seconds * 1000)
        try:
            await self.redis.set(key, holder, px=milliseconds, nx=True)
            if is_ours := await self.redis.get(key) == holder.encode():
                await self.redis.pexpire(key, milliseconds)
            return bool(is_ours)
        except OUTAGES:
            return True

    async def is_reachable(self) -> bool:
        try:
            return bool(await self.redis.ping())
        except OUTAGES:
            return False

    async def aclose(self) -> None:
        if self._sender:
            await stop(self._sender)
        await self.redis.connection_pool.disconnect()


def _waiting_key(call: Call) -> str:
    return f"shopsync:waiting:{call}"
