"""Runs under real processes that are killed, paused and restarted."""

import asyncio
import json
import signal
import time

import pytest

from shopsync.runs.job import NEVER
from shopsync.runs.lease import LeaseLostError
from shopsync.sources.database.source import DatabaseSource
from tests.support.client import Follower, eventually
from tests.support.pause import Pause


@pytest.fixture
def long_runs(hub):
    hub.shop.grow(8)
    hub.settings["sync"] |= {"page_size": 5, "lease_seconds": 2}


def hurry(hub):
    """Small pages leave time to interrupt a run. The processes that start from now on need none."""
    hub.settings["sync"]["page_size"] = 200


def size(hub):
    return int(hub.store_sql("SELECT size FROM collections WHERE name = 'products'")[0][0])


@pytest.mark.usefixtures("long_runs")
async def test_a_run_killed_again_and_again_resumes_by_itself_and_repeats_no_entry(hub):
    await hub.open()
    expected = hub.shop.public_ids()
    client = await hub.spawn_server()
    for reached in (100, 250):
        await eventually(lambda reached=reached: size(hub) > reached)
        hub.worker.kill()
        hub.worker.wait()
        assert hub.store_sql("SELECT state FROM runs") == [["running"]]
        if reached == 250:
            hurry(hub)
        if hub.redis:
            hub.redis.send("FLUSHALL")
            hub.worker = hub.spawn("worker")
        else:
            client = await hub.spawn_server()
    await hub.idle()

    run = (await client.status())["jobs"]["incremental"]["last_run"]
    assert (run["id"], run["state"]) == (1, "done")
    assert await Follower(client).news() == sorted(expected)
    assert hub.store_sql("SELECT last_change FROM collections WHERE name = 'products'") == [[str(len(expected))]]
    assert run["progress"]["counts"]["products"]["checked"] == 106 + 8 * 70, "it went on from its checkpoint"


@pytest.mark.usefixtures("long_runs")
async def test_a_command_takes_up_a_killed_commands_run(hub):
    await hub.open()
    killed = hub.spawn("incremental")
    await eventually(lambda: size(hub) > 100)
    killed.kill()
    hurry(hub)
    assert hub.command("incremental").returncode == 0
    assert hub.store_sql("SELECT state FROM runs ORDER BY id") == [["done"], ["done"]]
    assert size(hub) == len(hub.shop.public_ids())


@pytest.mark.usefixtures("long_runs")
async def test_a_stopped_command_hands_its_run_over_at_once(hub):
    hub.settings["sync"]["lease_seconds"] = 3600
    await hub.open()
    stopped = hub.spawn("incremental")
    await eventually(lambda: size(hub) > 100)
    stopped.terminate()
    assert stopped.wait() == 1
    hurry(hub)
    assert hub.command("incremental").returncode == 0


async def test_a_worker_paused_past_its_lease_is_replaced_and_then_stands_down(deployed):
    hub = deployed
    hub.shop.grow(8)
    hub.settings["sync"] |= {"page_size": 5, "lease_seconds": 2}
    await hub.open()
    client = await hub.spawn_server()
    await eventually(lambda: size(hub) > 100)
    hub.worker.send_signal(signal.SIGSTOP)
    hurry(hub)
    hub.spawn("worker")

    async def is_done():
        return (await client.status())["jobs"]["incremental"]["last_run"]

    finished = await eventually(is_done, seconds=90)
    assert finished["state"] == "done"
    hub.worker.send_signal(signal.SIGCONT)
    await eventually(lambda: any(line["event"] == "run.stopped" for line in hub.logs()))
    assert await is_done() == finished
    assert await Follower(client).news() == sorted(hub.shop.public_ids())


async def test_a_lapsed_lease_is_fenced_off_from_the_catalogue(hub):
    hub.settings["sync"]["lease_seconds"] = 1
    service = await hub.open()
    job = service.jobs["incremental"]
    await service.request_run("incremental", "test")
    lapsed = await service.runs.claim(job)
    assert await service.runs.claim(job) is None
    current = await eventually(lambda: service.runs.claim(job))
    assert current.run_id == lapsed.run_id
    with pytest.raises(LeaseLostError):
        await job.step(lapsed)
    assert size(hub) == 0


async def test_a_slow_read_keeps_its_lease_and_other_commands_wait_their_turn(hub, monkeypatch):
    hub.settings["sync"]["lease_seconds"] = 1
    hub.service = await hub.open()
    slow_read = Pause(monkeypatch, DatabaseSource, "read")
    first = asyncio.create_task(hub.run())
    await slow_read.reached()
    second = hub.spawn("incremental", "--json")
    await eventually(lambda: len(hub.store_sql("SELECT id FROM runs")) == 2)
    await asyncio.sleep(2)
    assert hub.store_sql("SELECT state, fence FROM runs WHERE id = 1") == [["running", "1"]]
    assert second.poll() is None

    slow_read.release()
    assert (await first).state == "done"
    await eventually(lambda: second.poll() == 0)
    assert json.loads(second.output())["id"] == 2


async def test_a_cancelled_run_writes_nothing_more(hub, client, monkeypatch):
    hub.shop.set_price(15, "1")
    has_read = Pause(monkeypatch, DatabaseSource, "read")
    run_id = (await client.start_job("reconcile")).json()["id"]
    await has_read.reached()
    assert (await client.status())["jobs"]["reconcile"]["state"] == "running"
    assert (await asyncio.to_thread(hub.command, "cancel", run_id)).returncode == 0
    has_read.release()
    await asyncio.sleep(0.5)
    assert (await client.status())["jobs"]["reconcile"]["last_run"]["state"] == "cancelled"
    assert not await client.shows(15, price="1")


async def test_requests_during_a_run_share_one_more_run(hub, client, monkeypatch):
    has_read = Pause(monkeypatch, DatabaseSource, "read")
    first = await client.start_job("reconcile")
    assert (first.status_code, first.json()["state"]) == (202, "queued")
    await has_read.reached()
    hub.shop.set_price(15, "1")
    later = await asyncio.gather(*(client.start_job("reconcile") for _ in range(5)))
    assert {response.json()["id"] for response in later} == {first.json()["id"] + 1}
    has_read.release()
    await eventually(lambda: client.shows(15, price="1"))
    assert (await client.start_job("nothing")).status_code == 404


async def test_ticks_missed_during_downtime_make_one_run(hub, client):
    await hub.stop()
    hub.store_sql(f"UPDATE jobs SET due_at = {time.time() - 9 * 365 * 86400} WHERE due_at < {NEVER}")
    await hub.start()
    await eventually(lambda: hub.store_sql("SELECT id FROM runs WHERE job = 'reconcile' AND state = 'done'"))
    await asyncio.sleep(1)
    assert hub.store_sql("SELECT job, COUNT(*) FROM runs WHERE job <> 'retention' GROUP BY job ORDER BY job") == [
        ["incremental", "2"],
        ["reconcile", "1"],
    ]


async def test_a_success_cancels_the_wait_that_a_failure_asked_for(embedded):
    embedded.settings["sync"]["incremental_schedule"] = "*/15 * * * *"
    embedded.service = await embedded.open()
    embedded.store_sql(f"UPDATE jobs SET due_at = {time.time() + 86400}, failures = 1")
    await embedded.run()
    assert float(embedded.store_sql("SELECT due_at FROM jobs WHERE name = 'incremental'")[0][0]) <= time.time() + 900


async def test_the_schedule_finds_a_silent_edit_with_no_one_asking(hub):
    hub.settings["sync"]["incremental_schedule"] = "*/2 * * * * *"
    client = await hub.start()
    hub.shop.set_price(15, "1")
    await eventually(lambda: client.shows(15, price="1"))


async def test_a_restart_of_mariadb_is_ridden_out(deployed, mariadb):
    client = await deployed.spawn_server()
    await deployed.idle()
    mariadb.stop()
    assert (await client.get("/ping")).status_code == 200
    assert (await client.status())["store"] == "down"
    assert (await client.get("/feed/products")).status_code == 503
    assert (await client.deliver({"id": 15})).status_code == 503

    mariadb.start()
    deployed.shop.set_price(15, "1")
    assert (await client.deliver({"id": 15})).status_code == 202
    await eventually(lambda: client.shows(15, price="1"))


async def test_a_cancelled_dry_run_stays_cancelled(embedded):
    runs = (await embedded.open()).runs

    async def step(lease):
        await runs.cancel(lease.run_id)

    assert (await runs.dry_run("incremental", step, ())).message == "cancelled by hand"
