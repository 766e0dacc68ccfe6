"""The deployed worker: arq carries its work, and nothing that befalls Redis or arq loses any."""

import asyncio
import json
import re
import subprocess
import sys
import time
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from redis.asyncio import Connection, Redis

from shopsync.app.runtime import arq_worker
from shopsync.app.runtime.arq_wakeups import SHARED_QUEUE, ArqWakeups
from shopsync.app.runtime.duties import Duty
from shopsync.app.runtime.wakeups import READ_HINTS
from shopsync.app.runtime.worker import work
from shopsync.core.tasks import in_background
from shopsync.sources.database.source import DatabaseSource
from tests.support.client import eventually
from tests.support.pause import Pause


@asynccontextmanager
async def started_jobs(redis):
    """The names of the arq jobs that workers start during the block, as Redis sees them."""
    names = []

    async def note(monitor):
        async for line in monitor.listen():
            names.extend(re.findall(r"^PSETEX arq:in-progress:(\S+):\w+ ", line["command"]))

    async with Redis.from_url(redis.url) as client, client.monitor() as monitor, in_background(note(monitor)):
        yield names


@asynccontextmanager
async def working(redis, duties):
    async with aclosing(ArqWakeups(redis.url)) as wakeups:
        worker = arq_worker.ArqWorker(wakeups, duties, "one", asyncio.Event())
        async with in_background(worker.run()):
            yield


async def test_each_step_of_a_run_and_each_batch_of_hints_is_a_named_arq_job(deployed, redis):
    client = await deployed.start()

    async def is_reconciled():
        return (await client.status())["jobs"]["reconcile"]["last_run"]

    async with started_jobs(redis) as names:
        deployed.store_sql("UPDATE jobs SET due_at = 1 WHERE name = 'reconcile'")
        run = await eventually(is_reconciled)
        assert (run["started_by"], run["state"]) == ("schedule", "done")
        deployed.shop.set_price(15, "1")
        await client.deliver({"id": 15})
        await eventually(lambda: client.shows(15, price="1"))
        await eventually(lambda: "read_hints" in names)
    assert names.count("take_step:reconcile") >= 3, "one for each collection, and one to conclude"


@pytest.mark.parametrize("accident", ["flush", "restart", "outage"])
async def test_a_step_under_way_outlasts_redis_and_the_run_goes_on_under_its_lease(
    deployed, redis, monkeypatch, accident
):
    client = await deployed.start()
    deployed.shop.set_price(15, "1")
    has_read = Pause(monkeypatch, DatabaseSource, "read")
    started = await client.start_job("reconcile")
    await has_read.reached()
    if accident == "flush":
        redis.send("FLUSHALL")
    else:
        redis.kill()
    if accident == "restart":
        redis.start()
    has_read.release()
    await client.outcome(started)
    assert await client.shows(15, price="1")
    assert deployed.store_sql("SELECT fence FROM runs WHERE job = 'reconcile'") == [["1"]]


async def test_arq_takes_the_work_back_after_an_outage(deployed, redis):
    client = await deployed.start()
    redis.kill()
    deployed.shop.set_price(15, "1")
    await client.deliver({"id": 15})
    await eventually(lambda: client.shows(15, price="1"))
    redis.start()
    await eventually(lambda: redis.send("EXISTS", arq_worker.HEALTH_KEY) == "1")
    async with started_jobs(redis) as names:
        await client.outcome(await client.start_job("reconcile"))
        await eventually(lambda: "take_step:reconcile" in names)


async def test_a_run_goes_on_when_the_job_for_its_next_step_is_lost(deployed, monkeypatch):
    client, enqueue, calls = await deployed.start(), ArqWakeups.enqueue, []

    async def lose_every_other(wakeups, call, queue):
        calls.append(call)
        if calls.count(call) % 2:
            await enqueue(wakeups, call, queue)

    monkeypatch.setattr(ArqWakeups, "enqueue", lose_every_other)
    await client.outcome(await client.start_job("reconcile"))
    assert len(calls) >= 5


@pytest.mark.parametrize("moment", ["during a step", "between steps"])
async def test_a_stopped_worker_gives_its_lease_back_at_once(deployed, monkeypatch, moment):
    service, is_reached, enqueue = await deployed.open(), asyncio.Event(), ArqWakeups.enqueue

    async def hang(*_, **__):
        is_reached.set()
        await asyncio.Event().wait()

    async def hang_once_claimed(wakeups, call, queue):
        is_claimed = call.job == "incremental" and deployed.store_sql("SELECT id FROM runs WHERE state = 'running'")
        await (hang if is_claimed else enqueue)(wakeups, call, queue)

    if moment == "during a step":
        monkeypatch.setattr(DatabaseSource, "read", hang)
    else:
        monkeypatch.setattr(ArqWakeups, "enqueue", hang_once_claimed)
    async with in_background(work(service)):
        await is_reached.wait()
    assert deployed.store_sql("SELECT state, lease_until FROM runs WHERE job = 'incremental'") == [["running", "0"]]


async def test_wake_ups_do_not_pile_up_while_no_worker_runs(redis):
    async with aclosing(ArqWakeups(redis.url)) as wakeups:
        for _ in range(5):
            wakeups.call(READ_HINTS)
            await wakeups._sender
    assert redis.send("ZCARD", SHARED_QUEUE) == "1"


@pytest.mark.parametrize("years", [1, -1])
async def test_the_cron_keeps_its_pace_after_the_clock_jumps(redis, monkeypatch, years):
    class Jumped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=365 * years)

    class Checked(Duty):
        def __init__(self):
            self.checks = 0

        async def is_due(self):
            self.checks += 1

    duty, ticks, cron_jobs = Checked(), [], arq_worker.cron_jobs
    monkeypatch.setattr(arq_worker, "cron_jobs", lambda: ticks.append(cron_jobs()) or ticks[-1])
    async with working(redis, {READ_HINTS: duty}):
        await eventually(lambda: duty.checks)
        for module in ("arq.worker", arq_worker.__name__):
            monkeypatch.setattr(f"{module}.datetime", Jumped)
        monkeypatch.setattr("arq.utils.time", lambda: Jumped.now().timestamp())
        await eventually(lambda: len(ticks) == 2 and ticks[1][0].next_run)
        assert abs(ticks[1][0].next_run.timestamp() - Jumped.now().timestamp()) < 5
        before = duty.checks
        await eventually(lambda: duty.checks > before)


async def test_arqs_own_command_runs_the_same_worker_and_checks_its_health(deployed, redis):
    arq = [Path(sys.executable).with_name("arq"), "shopsync.worker.WorkerSettings"]
    redis.send("ACL", "SETUSER", "sync", "on", ">p@ss/word", "~*", "+@all")
    deployed.settings["redis_url"] = redis.url.replace("//", "//sync:p%40ss%2Fword@")
    await deployed.open()

    def check():
        return subprocess.run([*arq, "--check"], cwd=deployed.folder, capture_output=True).returncode

    def finished_runs():
        return deployed.store_sql("SELECT job FROM runs WHERE state = 'done' AND job <> 'retention' ORDER BY id")

    with deployed.log_file.open("w") as log, subprocess.Popen(arq, cwd=deployed.folder, stderr=log) as worker:
        try:
            await eventually(lambda: finished_runs() == [["incremental"]])
            assert check() == 0
            redis.kill()
            deployed.store_sql("UPDATE jobs SET due_at = 1 WHERE name = 'reconcile'")
            await eventually(lambda: finished_runs() == [["incremental"], ["reconcile"]])
            redis.start()
            redis.send("ACL", "SETUSER", "sync", "on", ">p@ss/word", "~*", "+@all")
        finally:
            worker.terminate()
    assert worker.returncode == 0
    assert check() == 1
    lines = deployed.log_file.read_text().splitlines()
    events = [json.loads(line)["event"] for line in lines if line.startswith("{")]
    assert (events.count("wakeup.deaf"), events[-1]) == (1, "worker.stopped")


def test_arqs_own_command_says_what_the_settings_lack(embedded):
    embedded.config()
    arq = [Path(sys.executable).with_name("arq"), "shopsync.worker.WorkerSettings"]
    refused = subprocess.run(arq, cwd=embedded.folder, capture_output=True, text=True)
    assert (refused.returncode, refused.stderr) == (
        1,
        "shopsync: a worker needs redis_url; without it, `serve` runs the jobs\n",
    )


def test_arqs_own_command_names_a_redis_that_refuses_it(deployed, redis):
    redis.send("CONFIG", "SET", "requirepass", "other")
    deployed.settings["redis_url"] = redis.url.replace("//", "//:wrong@")
    deployed.config()
    arq = [Path(sys.executable).with_name("arq"), "shopsync.worker.WorkerSettings"]
    refused = subprocess.run(arq, cwd=deployed.folder, capture_output=True, text=True)
    assert refused.returncode == 1
    assert refused.stderr.splitlines()[-1].startswith("shopsync: Redis: ")
    assert "Traceback" not in refused.stderr


async def test_a_connection_that_closes_just_before_a_write_is_an_outage_of_redis(redis, monkeypatch):
    send = Connection._send_packed_command

    async def close_and_send(self, command):
        self._writer.transport.abort()
        await asyncio.sleep(0.01)
        await send(self, command)

    monkeypatch.setattr(Connection, "_send_packed_command", close_and_send)
    async with aclosing(ArqWakeups(redis.url)) as wakeups:
        assert not await wakeups.is_reachable()


async def test_a_job_that_a_killed_worker_had_just_taken_leaves_its_queue(redis):
    for job_id, age in (("read_hints:old", 61), ("read_hints:new", 0)):
        redis.send("SET", f"arq:in-progress:{job_id}", "1")
        redis.send("ZADD", SHARED_QUEUE, str(round((time.time() - age) * 1000)), job_id)
    async with working(redis, {}):
        await eventually(lambda: redis.send("ZRANGE", SHARED_QUEUE, "0", "-1") == "read_hints:new")
        assert int(redis.send("TTL", "shopsync:jobs:one")) > 0


async def test_a_tick_that_begins_as_the_worker_stops_leaves_no_task_behind(redis, monkeypatch):
    has_ticked, checks, queue_due_work = asyncio.Event(), [], arq_worker.ArqWorker.queue_due_work

    async def begin_at_the_stop(worker, context):
        has_ticked.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await queue_due_work(worker, context)

    async def slow_check():
        checks.append(asyncio.current_task())
        await asyncio.Event().wait()

    monkeypatch.setattr(arq_worker.ArqWorker, "queue_due_work", begin_at_the_stop)
    async with working(redis, {READ_HINTS: Duty(None, "hints", None, slow_check)}):
        await has_ticked.wait()
    assert checks
    assert all(task.done() for task in checks)


async def test_a_job_that_redis_has_half_forgotten_is_dropped_quietly(redis, caplog):
    redis.send("ZADD", SHARED_QUEUE, "1", "read_hints:0123")
    async with working(redis, {}):
        await eventually(lambda: redis.send("ZCARD", SHARED_QUEUE) == "0")
    assert not [record for record in caplog.records if record.exc_info]
