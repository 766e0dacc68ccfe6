"""A scan that several workers share, as ranges of IDs."""

import asyncio
import json
from contextlib import aclosing

import pytest

from shopsync.app.runtime.worker import work
from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import in_background
from shopsync.runs.execution import Runner, execute_next
from shopsync.sources.database.source import DatabaseSource
from tests.support.client import eventually
from tests.support.pause import Pause

PRODUCTS = 106


class SharedScan:
    """A first read that one service has claimed and split into ranges, and a second service to join it."""

    async def begin(self, hub):
        self.hub, self.holder, self.other = hub, await hub.open(), await hub.open()
        self.job = self.holder.jobs["incremental"]
        self.guest = self.other.origin.guests["incremental"]
        self.runner = await hub.enter(aclosing(Runner(self.holder.runs, self.job)))
        self.run_id = (await self.holder.request_run("incremental", "command")).id
        assert not await self.guest.has_work()
        assert await self.runner.advance()
        assert await self.guest.has_work()
        return self

    async def finish(self):
        while await self.runner.advance():
            pass
        return await self.holder.runs.get(self.run_id)

    def published(self):
        rows = self.hub.store_sql("SELECT id FROM records WHERE collection = 'products' AND fingerprint IS NOT NULL")
        return {int(row[0]) for row in rows}

    def ranges_left(self):
        return json.loads(self.hub.store_sql("SELECT place FROM runs ORDER BY id")[0][0])["position"]


@pytest.fixture
def small_pages(deployed):
    deployed.settings["sync"] |= {"page_size": 10, "lease_seconds": 1}
    return deployed


@pytest.fixture
async def scan(small_pages):
    return await SharedScan().begin(small_pages)


async def test_ranges_read_at_once_give_every_record_once_and_exact_counts(scan):
    assert len(scan.ranges_left()) == 6

    async def help_out():
        while await scan.guest.read_range():
            pass

    assert await scan.guest.read_range()
    run, _ = await asyncio.gather(scan.finish(), help_out())
    public, counts = scan.hub.shop.public_ids(), run.progress.counts["products"]
    assert (run.state, scan.published()) == ("done", set(public))
    assert (counts.checked, counts.read, counts.changed) == (PRODUCTS, PRODUCTS, len(public))
    assert scan.hub.store_sql("SELECT last_change FROM collections WHERE name = 'products'") == [[str(len(public))]]


async def test_the_run_waits_for_a_guests_range_and_takes_it_over_when_it_stalls(scan, monkeypatch):
    stalled = Pause(monkeypatch, DatabaseSource, "list_after")
    guest = asyncio.create_task(scan.guest.read_range())
    await stalled.reached()
    run = await scan.finish()
    assert (run.state, scan.published()) == ("done", set(scan.hub.shop.public_ids()))
    stalled.release()
    assert not await guest
    assert await scan.holder.runs.get(run.id) == run


async def test_a_guest_that_fails_gives_its_range_back(scan, monkeypatch):
    async def refuse(*arguments):
        raise UnavailableError("the shop is down")

    before = scan.ranges_left()
    with monkeypatch.context() as patch:
        patch.setattr(DatabaseSource, "read", refuse)
        with pytest.raises(UnavailableError):
            await scan.guest.read_range()
    assert await scan.guest.read_range()
    assert scan.ranges_left() == before[1:]


@pytest.mark.parametrize("action", ["cancel", "pause"])
async def test_a_guest_writes_nothing_once_the_run_is_stopped(scan, monkeypatch, action):
    has_listed = Pause(monkeypatch, DatabaseSource, "list_after")
    guest = asyncio.create_task(scan.guest.read_range())
    await has_listed.reached()
    await (scan.holder.runs.cancel(scan.run_id) if action == "cancel" else scan.holder.runs.pause(scan.job))
    has_listed.release()
    assert not await guest
    assert not await scan.guest.has_work()
    assert scan.published() == set()


async def test_a_guest_does_not_keep_a_dead_holders_lease_alive_and_its_work_is_kept(scan):
    await scan.runner._stop_renewing()
    lease = scan.hub.store_sql("SELECT lease_until FROM runs")
    scan.hub.store_sql("UPDATE runs SET lease_until = 9999999999")
    assert await scan.guest.read_range()
    assert float(scan.hub.store_sql("SELECT lease_until FROM runs")[0][0]) == 9999999999
    scan.hub.store_sql(f"UPDATE runs SET lease_until = {lease[0][0]}")
    await eventually(lambda: execute_next(scan.other.runs, scan.other.jobs["incremental"]))
    assert (await scan.other.runs.get(scan.run_id)).progress.counts["products"].read == PRODUCTS


async def test_no_guest_joins_under_other_settings_or_at_a_run_that_kills_processes(scan):
    scan.hub.settings["collections"]["practitioners"]["fields"] = ["city"]
    assert not await (await scan.hub.open()).origin.guests["incremental"].has_work()
    scan.hub.store_sql("""UPDATE jobs SET deaths = '{"count": 2}'""")
    assert not await scan.guest.has_work()


async def test_a_guest_leaves_when_a_holder_with_other_settings_starts_the_scan_again(scan, monkeypatch):
    await scan.runner.aclose()
    scan.hub.settings["collections"]["practitioners"]["fields"] = ["city"]
    successor = await scan.hub.open()
    runner = await scan.hub.enter(aclosing(Runner(successor.runs, successor.jobs["incremental"])))
    assert await runner.claim()
    has_listed = Pause(monkeypatch, DatabaseSource, "list_after")
    guest = asyncio.create_task(scan.guest.read_range())
    await has_listed.reached()
    assert await runner.take_step()
    new_ranges = scan.ranges_left()
    has_listed.release()
    await guest
    assert scan.ranges_left() == new_ranges
    scan.runner = runner
    run = await scan.finish()
    assert (run.state, run.progress.counts["products"].checked) == ("done", PRODUCTS)


async def test_records_absent_from_any_range_are_found(small_pages):
    hub = small_pages
    hub.service = await hub.open()
    await hub.run()
    public = sorted(hub.shop.public_ids())
    gone = [public[0], public[50], public[-1]]
    hub.shop.sql(f"DELETE FROM wp_posts WHERE ID IN ({', '.join(map(str, gone))})")
    assert (await hub.run("reconcile")).progress.counts["products"].removed == 3


async def test_a_second_worker_joins_a_reconciliation_by_itself(deployed, monkeypatch):
    deployed.settings["sync"]["page_size"] = 10
    client = await deployed.start()
    await deployed.enter(in_background(work(await deployed.open())))
    last = max(deployed.shop.public_ids())
    deployed.shop.sql(f"UPDATE wp_posts SET menu_order = 77 WHERE ID = {last}")
    first_range = Pause(monkeypatch, DatabaseSource, "list_after")
    started = await client.start_job("reconcile")
    await first_range.reached()
    await eventually(lambda: client.shows(last, menu_order=77))
    first_range.release()
    await client.outcome(started)
