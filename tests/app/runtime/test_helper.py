"""The second process that shares a large scan, or many hints, with a command or a lone worker."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.runtime import duties, helper
from shopsync.app.runtime.wakeups import READ_HINTS
from shopsync.app.runtime.worker import work
from shopsync.core.tasks import in_background
from shopsync.runs.due_work import WorkQueue
from shopsync.sources import hints
from shopsync.sources.database import walk
from shopsync.sources.database.source import DatabaseSource
from tests.support.client import eventually
from tests.support.pause import Pause

PRODUCTS = 106


def find_all_work_large(change=setattr):
    change(helper, "usable_cores", lambda: 2)
    change(walk, "_MIN_POSTS_FOR_HELPER", 50)
    change(duties, "_MIN_HINTS_FOR_HELPER", 50)


def hang_in_the_first_range():
    find_all_work_large()
    DatabaseSource.list_after = lambda *arguments: asyncio.Event().wait()


@pytest.fixture(autouse=True)
def all_work_is_large(monkeypatch):
    find_all_work_large(monkeypatch.setattr)


def in_small_pages(hub, **sync):
    hub.settings["sync"] |= {"page_size": 10, **sync}
    hub.settings["collections"] = {}
    return hub


def helpers_of(pid):
    found = []
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError):
            found += [int(child)] * (b"start_helper" in Path(f"/proc/{child}/cmdline").read_bytes())
    return found


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def published(hub):
    return {int(row[0]) for row in hub.store_sql("SELECT id FROM records WHERE fingerprint IS NOT NULL")}


async def test_a_helper_reads_ranges_of_a_commands_scan_on_one_connection_and_ends_with_the_service(hub, monkeypatch):
    service = await in_small_pages(hub).current()
    public = set(hub.shop.public_ids())
    first_range = Pause(monkeypatch, DatabaseSource, "list_after")
    async with in_background(hub.run()) as (scan,):
        await eventually(lambda: max(public) in published(hub))
        assert min(public) not in published(hub)
        (pid,) = helpers_of(os.getpid())
        await service.origin.source.aclose()
        sessions = f"SELECT 1 FROM information_schema.PROCESSLIST WHERE DB = '{hub.shop.database}' AND USER <> 'root'"
        await eventually(lambda: len(hub.mariadb.sql(sessions)) == 1)
        first_range.release()
        run = await scan
    counts = run.progress.counts["products"]
    assert (run.state, counts.read, counts.changed, published(hub)) == ("done", PRODUCTS, len(public), public)
    await hub.stop()
    assert has_ended(pid)


async def test_a_helper_ends_when_its_parent_is_killed_though_work_is_left(embedded):
    embedded.shop.grow(20)  # so that a busy machine does not let the helper finish before the kill
    in_small_pages(embedded, page_size=1)
    command = embedded.spawn("incremental", prepare=hang_in_the_first_range)
    (pid,) = await eventually(lambda: helpers_of(command.pid))
    await eventually(lambda: published(embedded))
    command.kill()
    await eventually(lambda: has_ended(pid))
    assert max(embedded.shop.public_ids()) not in published(embedded)


async def test_the_scan_is_whole_if_its_helper_is_killed_and_no_other_is_started(embedded, monkeypatch):
    await in_small_pages(embedded, lease_seconds=1).current()
    first_range = Pause(monkeypatch, DatabaseSource, "list_after")
    async with in_background(embedded.run()) as (scan,):
        await eventually(lambda: published(embedded))
        os.kill(*helpers_of(os.getpid()), signal.SIGKILL)
        first_range.release()
        assert ((await scan).state, published(embedded)) == ("done", set(embedded.shop.public_ids()))
    assert (await embedded.run("reconcile")).state == "done"
    assert not helpers_of(os.getpid())


@pytest.mark.parametrize("reason", ["a small shop", "one core", "two connections", "another worker"])
async def test_no_helper_starts_where_it_would_not_pay_or_has_no_room(embedded, monkeypatch, reason):
    if reason == "a small shop":
        monkeypatch.setattr(walk, "_MIN_POSTS_FOR_HELPER", PRODUCTS + 1)
    elif reason == "one core":
        monkeypatch.setattr(helper, "usable_cores", lambda: 1.5)
    elif reason == "two connections":
        embedded.settings["shop"]["connections"] = 2
    await in_small_pages(embedded).current()
    if reason == "another worker":
        embedded.store_sql("INSERT INTO workers VALUES ('other', 9999999999)")
    assert ((await embedded.run()).state, published(embedded)) == ("done", set(embedded.shop.public_ids()))
    assert not helpers_of(os.getpid())


async def test_a_workers_own_scan_gets_no_helper(embedded):
    service = await in_small_pages(embedded).current()
    run = await run_in_foreground(service, "reconcile", started_by="schedule")
    assert (run.state, published(embedded)) == ("done", set(embedded.shop.public_ids()))
    assert not helpers_of(os.getpid())


async def test_a_scan_by_checksums_gets_a_helper_only_once_it_finds_much_to_read(embedded, monkeypatch):
    await in_small_pages(embedded).current()
    with monkeypatch.context() as patch:
        patch.setattr(helper, "usable_cores", lambda: 1)
        await embedded.run()
    await embedded.run()
    assert not helpers_of(os.getpid())
    embedded.shop.sql("UPDATE wp_posts SET menu_order = 7 WHERE post_type = 'product'")
    await embedded.run()
    assert helpers_of(os.getpid())


async def test_a_helper_does_nothing_if_shopsync_was_upgraded_since_its_parent_started(embedded, monkeypatch, capfd):
    monkeypatch.setattr(helper, "formats", lambda: "0007.1")
    service = await in_small_pages(embedded).current()
    await service.hints.add("products", embedded.shop.public_ids())
    await service.helper.ask(READ_HINTS)
    await eventually(lambda: "shopsync was upgraded while it ran" in capfd.readouterr().err)
    assert not published(embedded)


async def test_a_helper_reads_hints_while_a_command_is_still_writing(embedded):
    service = await in_small_pages(embedded).current()
    service.parts.writes_to_shop = True
    async with updating_feed(service):
        await service.hints.add("products", public := set(embedded.shop.public_ids()), is_own=True)
        await eventually(lambda: published(embedded) == public)
    assert (await service.hints.waiting(), helpers_of(os.getpid())) == (0, [])


async def test_a_command_stops_a_helper_that_hangs_and_reads_the_hints_that_it_had_claimed(embedded):
    service = await in_small_pages(embedded, lease_seconds=1).current()
    service.parts.writes_to_shop = True
    async with asyncio.timeout(30), updating_feed(service):
        await service.hints.add("products", public := set(embedded.shop.public_ids()), is_own=True)
        # The helper is stopped while it starts, when it can't be holding the store's lock. So we claim in its place.
        (pid,) = await eventually(lambda: helpers_of(os.getpid()))
        os.kill(pid, signal.SIGSTOP)
        queue = WorkQueue(service.store, "hints")
        assert await queue.claim(await queue.due(limit=10), 1)
    assert published(embedded) == public
    await eventually(lambda: has_ended(pid))


async def test_a_helper_reads_hints_beside_a_lone_worker(embedded, monkeypatch):
    monkeypatch.setattr(hints, "_BATCH_SIZE", 10)
    service = await in_small_pages(embedded).current()
    await service.runs.pause(service.jobs["incremental"])
    await service.hints.add("products", public := set(embedded.shop.public_ids()))
    second_batch = Pause(monkeypatch, DatabaseSource, "read", when=lambda *arguments: published(embedded))
    async with in_background(work(service)):
        await eventually(lambda: len(published(embedded)) == len(public) - 10)
        second_batch.release()
        await eventually(lambda: published(embedded) == public)
