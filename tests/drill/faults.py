"""What goes wrong. Each kind of fault is a method, which returns once the fault is over."""

import asyncio
import signal
import time
from collections import Counter
from contextlib import asynccontextmanager

from tests.drill import edits
from tests.drill.cast import IMPORT, LEASE_SECONDS, LISTING, MIRRORING, SCAN
from tests.drill.database import LONGEST_OUTAGE_SECONDS
from tests.support.client import eventually

# How often each comes in twenty.
KINDS = {
    "kill -9 a worker": ("kill_worker", 3),
    "kill -9 the API": ("kill_api", 2),
    "kill -9 the follower": ("kill_follower", 2),
    "pause a worker past its lease": ("pause_worker", 2),
    "pause the follower past its lease": ("pause_follower", 1),
    "restart MariaDB": ("restart_mariadb", 1),
    "kill -9 MariaDB": ("kill_mariadb", 1),
    "flush Redis": ("flush_redis", 1),
    "stop Redis": ("stop_redis", 1),
    "drop a webhook": ("drop_webhook", 2),
    "repeat a webhook": ("repeat_webhook", 2),
    "reorder two webhooks": ("reorder_webhooks", 2),
}
BINLOG_KINDS = {"purge the binary log": ("purge_binlog", 1)}
_AIMING_SECONDS = 2.5
# The server drops a connection after 20 silent seconds, and with it a paused process's locks.
_LONG_PAUSE_SECONDS = 23
_LONG_PAUSE_EVERY = 20


def deal(chance, kinds):
    """Kinds without end, beginning with one of each."""
    deck = list(kinds)
    while True:
        yield from chance.sample(deck, len(deck))
        deck = [kind for kind, (_, share) in kinds.items() for _ in range(share)]


class Faults:
    def __init__(self, cast, staff, supplier, chance):
        self._cast, self._staff, self._supplier, self._chance = cast, staff, supplier, chance
        self.kinds = KINDS | (BINLOG_KINDS if cast.binlog else {})
        self.may_make_gaps = True
        self._worker_pauses = 0
        self.jobs_to_aim_at = [SCAN, IMPORT, LISTING]
        # By kind: how many there were, and how many of those met a process with a run under way.
        self.count, self.hits = Counter(), Counter()
        self.jobs_hit = Counter()

    async def cause(self, kind):
        jobs = await getattr(self, self.kinds[kind][0])()
        self.count[kind] += 1
        if jobs is not None:
            self.hits[kind] += bool(jobs)
            self.jobs_hit.update(jobs)

    @asynccontextmanager
    async def _at_work(self, processes, job):
        """The process that has a run of the job or, after a while, of any."""
        if job == IMPORT:
            self._supplier.send_next()
        began = time.monotonic()

        def is_a_target(process):
            waited, jobs = time.monotonic() - began, process.jobs_under_way()
            will_do = job in jobs or waited > (_AIMING_SECONDS / 2 if jobs else _AIMING_SECONDS)
            return will_do and process.is_up() and not process.turn.locked()

        async with asyncio.timeout(LONGEST_OUTAGE_SECONDS):
            while not (target := next(filter(is_a_target, processes), None)):
                await asyncio.sleep(0.01)
        async with target.turn:
            await asyncio.sleep(self._chance.uniform(0, 0.06))
            yield target

    async def _kill(self, processes, job):
        async with self._at_work(processes, job) as process:
            process.kill()
            return process.jobs_under_way()

    async def _pause(self, processes, job, seconds):
        async with self._at_work(processes, job) as process:
            process.send(signal.SIGSTOP)
            if IMPORT in process.jobs_under_way():  # so that what it wakes up with is out of date
                self._supplier.send_next()
            await asyncio.sleep(seconds)
            jobs = process.jobs_under_way()
            process.send(signal.SIGCONT)
            return jobs

    def _past_the_lease(self):
        return LEASE_SECONDS * self._chance.uniform(2, 3.5)

    async def kill_worker(self):
        return await self._kill(self._cast.workers, self._chance.choice(self.jobs_to_aim_at))

    async def kill_follower(self):
        return await self._kill([self._cast.follower], MIRRORING)

    async def kill_api(self):
        """The moment that it has acknowledged a hint."""
        async with (api := self._cast.api).turn:
            await eventually(api.is_up, LONGEST_OUTAGE_SECONDS)
            await self._staff.deliver(await self._edit(self._staff.pick()))
            api.kill()

    async def pause_worker(self):
        self._worker_pauses += 1
        seconds = self._past_the_lease() if self._worker_pauses % _LONG_PAUSE_EVERY else _LONG_PAUSE_SECONDS
        return await self._pause(self._cast.workers, self._chance.choice(self.jobs_to_aim_at), seconds)

    async def pause_follower(self):
        return await self._pause([self._cast.follower], MIRRORING, self._past_the_lease())

    async def _interrupt(self, server, end, longest_seconds):
        async with self._cast.turns[server]:
            await asyncio.to_thread(end)
            await asyncio.sleep(self._chance.uniform(0, longest_seconds))
            await asyncio.to_thread(server.start)

    async def restart_mariadb(self):
        await self._interrupt(self._cast.mariadb, self._cast.mariadb.stop, 0.3)

    async def kill_mariadb(self):
        await self._interrupt(self._cast.mariadb, self._cast.mariadb.kill, 0.3)

    async def stop_redis(self):
        await self._interrupt(self._cast.redis, self._cast.redis.stop, 3)

    async def flush_redis(self):
        async with self._cast.turns[self._cast.redis]:
            assert self._cast.redis.send("FLUSHALL") == "OK"

    async def purge_binlog(self):
        """The hub is cut off from the log, and misses an edit. While scans are paused, only a file is begun."""
        shop = self._cast.shop

        async def cut_off(sql):
            for (session,) in await sql("SELECT id FROM information_schema.PROCESSLIST WHERE command = 'Binlog Dump'"):
                await sql(f"KILL {session}")

        if self.may_make_gaps:
            await shop.transact(cut_off)
            await self.drop_webhook()
        await shop.rows("FLUSH BINARY LOGS")
        if self.may_make_gaps:
            await asyncio.sleep(0.1)  # MariaDB keeps a file until it has noted that its transactions are on the disk
            await shop.rows(f"PURGE BINARY LOGS TO '{(await shop.rows('SHOW MASTER STATUS'))[0][0]}'")

    async def _edit(self, post):
        """Gives the webhook that is due."""
        await self._staff.apply(edits.describe, post)
        return self._staff.webhook(post.id, post.type)

    async def drop_webhook(self):
        await self._edit(self._staff.pick())

    async def repeat_webhook(self):
        """Twice at once, and again after a later edit's."""
        webhook = await self._edit(post := self._staff.pick())
        await asyncio.gather(self._staff.deliver(webhook), self._staff.deliver(webhook))
        await self._staff.deliver(await self._edit(post))
        await self._staff.deliver(webhook)

    async def reorder_webhooks(self):
        post = self._staff.pick()
        for webhook in reversed([await self._edit(post), await self._edit(post)]):
            await self._staff.deliver(webhook)
