"""The worker that is used with Redis: its arq jobs, and the cron job that queues them when there is work.

Each arq job does one piece of a duty, which is one kind of work, such as one shopsync job's runs. A worker takes arq
jobs from two queues. The shared queue has wake-ups, which any worker may answer. The worker's own queue has its cron
ticks and the next steps of its runs, since a run stays with the process that claimed it.
"""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from arq import Worker, cron
from arq.cron import CronJob

from shopsync.app.runtime.arq_wakeups import OUTAGES, SHARED_QUEUE, TIMEOUT_SECONDS, ArqWakeups
from shopsync.app.runtime.duties import Duty
from shopsync.app.runtime.wakeups import READ_HINTS, READ_SALES, Call
from shopsync.core.logs import log
from shopsync.core.tasks import stop, until_one_ends

# `arq --check` looks for this key, so it tells whether a worker is alive on the machine or container that asks.
HEALTH_KEY = f"shopsync:health:{socket.gethostname()}"
_HEALTH_SECONDS = 5
_POLL_SECONDS = 0.02
# One step can be a whole import. A step that hangs is stopped through its lease, not by arq.
_JOB_SECONDS = 86400
# Far more than there are duties, each of which does one piece at a time.
_JOBS_AT_ONCE = 1000
_CLOCK_JUMP = timedelta(seconds=5)

# What arq passes to a job. Ours also has the `ArqWorker` and the name of the job's queue.
Context = dict[str, Any]


async def take_step(context: Context, job: str) -> None:
    """Take one step of the named shopsync job's run, claiming the run first if this worker has not yet done so."""
    await context["worker"].answer(Call("take_step", job), context)


async def read_range(context: Context, job: str) -> None:
    """Read one range of IDs from the shop, to help with a scan that another worker is running."""
    await context["worker"].answer(Call("read_range", job), context)


async def read_hints(context: Context) -> None:
    """Read one batch of the records that are queued to be read again, as after a webhook."""
    await context["worker"].answer(READ_HINTS, context)


async def read_sales(context: Context) -> None:
    """Read again one batch of the products whose scheduled sale price has started or ended."""
    await context["worker"].answer(READ_SALES, context)


async def queue_due_work(context: Context) -> None:
    """Queue an arq job for each duty that has work waiting. This also replaces any arq job that was lost."""
    await context["worker"].queue_due_work(context)


FUNCTIONS: list[Any] = [take_step, read_range, read_hints, read_sales]


def cron_jobs() -> list[CronJob]:
    """Build the arq cron jobs that call `queue_due_work` twice a second, whatever shopsync's own schedules are."""
    return [
        cron(cast(Any, queue_due_work), name="queue_due_work", second=None, microsecond=offset, unique=False)
        for offset in (0, 500_000)
    ]


class ArqWorker:
    """Runs an arq worker for each of the two queues, and restarts both after a Redis failure or a clock jump."""

    def __init__(self, wakeups: ArqWakeups, duties: Mapping[Call, Duty], name: str, is_down: asyncio.Event) -> None:
        """This worker keeps the event `is_down` set for as long as Redis is failing."""
        self._wakeups = wakeups
        self._duties = duties
        self._own_queue = f"shopsync:jobs:{name}"
        self._is_down = is_down
        # The jobs under way. They outlive arq's workers, so that an outage of Redis interrupts no step.
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self) -> None:
        """Take jobs until cancelled."""
        try:
            while True:
                try:
                    await self._take_jobs()
                except OUTAGES as error:
                    if not self._is_down.is_set():
                        log.warning("wakeup.deaf", reason=f"polling the store, since Redis has failed: {error}")
                    self._is_down.set()
                    await asyncio.sleep(TIMEOUT_SECONDS)
        finally:
            # A job that begins just as this stops may start further tasks.
            while unfinished := [task for task in self._tasks if not task.done()]:
                await stop(*unfinished)

    async def answer(self, call: Call, context: Context) -> None:
        """Do one piece of the duty that `call` names, and queue another arq job if the duty has more work."""
        self._keep(asyncio.current_task())
        with suppress(*OUTAGES):
            await self._wakeups.note_start(call, context["queue"], context["job_id"])
        # A process with other settings may have asked for a job that this one lacks.
        if (duty := self._duties.get(call)) and await duty.do():
            await self._enqueue(call)

    async def queue_due_work(self, context: Context) -> None:
        async def queue_if_due(call: Call, duty: Duty) -> None:
            if await duty.is_due():
                await self._enqueue(call)

        # Each check has a task of its own, so that one which is slow or pausing after an error delays no other.
        for call, duty in self._duties.items():
            self._keep(asyncio.create_task(queue_if_due(call, duty)))
        with suppress(*OUTAGES):
            await self._wakeups.tidy_queues(self._own_queue)

    async def _enqueue(self, call: Call) -> None:
        with suppress(*OUTAGES):  # the next tick or poll finds the work again
            await self._wakeups.enqueue(call, self._own_queue)

    async def _take_jobs(self) -> None:
        """Run a new arq worker for each queue. Return when the clock jumps, or raise when Redis fails."""
        ticks = cron_jobs()
        shared = self._arq_worker(SHARED_QUEUE, health_check_key=HEALTH_KEY)
        own = self._arq_worker(self._own_queue, cron_jobs=ticks, on_startup=self._note_up)
        try:
            await until_one_ends(shared.main(), own.main(), _until_clock_jumps(ticks[0]))
        finally:
            for task in (*shared.tasks.values(), *own.tasks.values()):
                self._keep(task)

    def _arq_worker(self, queue: str, **options: Any) -> Worker:
        redis = self._wakeups.redis
        return Worker(
            FUNCTIONS,
            queue_name=queue,
            redis_pool=redis,
            ctx={"worker": self, "queue": queue},
            job_serializer=redis.job_serializer,
            job_deserializer=redis.job_deserializer,
            poll_delay=_POLL_SECONDS,
            job_timeout=_JOB_SECONDS,
            max_jobs=_JOBS_AT_ONCE,
            health_check_interval=_HEALTH_SECONDS,
            keep_result=0,
            handle_signals=False,
            timezone=UTC,
            **options,
        )

    async def _note_up(self, context: Context) -> None:
        if self._is_down.is_set():
            log.info("wakeup.restored")
        self._is_down.clear()

    def _keep(self, task: asyncio.Task[Any] | None) -> None:
        """Hold a reference to a task until it ends, so that `run` can cancel the task when this worker stops."""
        assert task
        self._tasks.add(task)
        task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            with suppress(*OUTAGES):  # arq could not tell Redis that the job has ended
                task.result()


async def _until_clock_jumps(tick: CronJob) -> None:
    """Wait until the next cron tick is five seconds or more from now, as after a clock jump or a suspended process.

    Unless it is restarted then, arq replays every tick that it has missed, or stops ticking until the clock catches up.
    """
    while not tick.next_run or abs(tick.next_run - datetime.now(UTC)) < _CLOCK_JUMP:
        await asyncio.sleep(0.5)
