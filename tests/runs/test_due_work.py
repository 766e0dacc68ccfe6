"""The queue of due work, and how well the queues in its one table are kept apart."""

import asyncio
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import event

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.clock import Jump
from shopsync.store.dialect import among
from shopsync.store.restamping import wind_back_timers
from shopsync.store.tables import due_work
from shopsync.writer.follow_ups import FollowUp, FollowUpKind, FollowUpQueue

BACKLOG = 20_000


@pytest.fixture
def quick_stores():
    """In place of conftest's, since `effort` listens to the pool of a real engine."""


@pytest.fixture
async def service(hub):
    return await hub.open()


@pytest.fixture
def queue(service):
    return WorkQueue(service.store, "m")


def items(work):
    return [one.item for one in work]


async def do_nothing(*_):
    pass


@contextmanager
def listening(store, name, listener):
    engines = store._reader.sync_engine, store._writer.sync_engine
    for engine in engines:
        event.listen(engine, name, listener)
    yield
    for engine in engines:
        event.remove(engine, name, listener)


async def use_every_method(queue):
    await queue.put([Work(item=item) for item in range(50)])
    due = await queue.due(limit=100)
    claimed = await queue.claim(due, 60)
    assert await queue.claim(due, 60) == []
    await queue.release(claimed, 60)
    await queue.postpone(claimed[0], UnavailableError("down"), Backoff(5, 60))
    await queue.hasten()
    assert await queue.has_due()
    await queue.finish(await queue.due(limit=40, newest_first=True))
    assert await queue.clear(among(due_work.c.item, range(5))) == 5
    assert (await queue.count(), await queue.clear()) == (5, 5)


async def test_only_what_is_due_is_handed_out_and_only_from_its_own_queue(service, queue):
    now = time.time()
    await WorkQueue(service.store, "other").put([Work(item=9)])
    assert not await queue.has_due()
    await queue.put([Work("a", {"żółw": [1]}, now - 1, 1), Work(item=2, due_at=now + 60), Work(item=3, due_at=now - 5)])
    await queue.put([Work(item=4, due_at=now - 2)])
    due = await queue.due(limit=10)
    assert (items(due), due[-1].kind, due[-1].details) == ([3, 4, 1], "a", {"żółw": [1]})
    assert items(await queue.due(limit=2, newest_first=True)) == [4, 3]
    assert await queue.count() == 4
    await queue.hasten()
    assert items(await queue.due(limit=10)) == [3, 4, 1, 2]


async def test_work_that_is_added_while_its_like_is_being_done_survives(queue):
    await queue.put([Work(item=15)])
    taken = await queue.due(limit=10)
    await queue.clear()  # so that the table's highest ID is free
    await queue.put([Work(item=15)])
    await queue.finish(taken)
    assert items(await queue.due(limit=10)) == [15]


async def test_work_is_added_and_finished_only_if_the_transaction_commits(service, queue):
    async def fail_at_the_end():
        async with service.store.write() as connection:
            await queue.finish(await queue.find(connection=connection), connection)
            await queue.add(connection, [Work(item=2)])
            raise KeyError

    await queue.put([Work(item=1)])
    with pytest.raises(KeyError):
        await fail_at_the_end()
    assert items(await queue.find()) == [1]


async def test_of_workers_that_saw_the_same_work_only_the_first_gets_it(queue):
    await queue.put([Work(item=1), Work(item=2), Work(item=3)])
    seen = await queue.due(limit=10)
    assert items(await queue.claim(seen[:2], 60)) == [1, 2]
    assert items(await queue.claim(seen, 60)) == [3]
    assert await queue.claim(seen, 60) == []
    assert [one.attempts for one in await queue.find()] == [1, 1, 1]
    assert not await queue.has_due()
    await queue.release(seen[:1], 0)
    assert [(one.item, one.attempts) for one in await queue.due(limit=10)] == [(1, 0)]


async def test_failed_work_waits_longer_each_time_and_keeps_the_reason(queue):
    await queue.put([Work(item=1)])
    for wait in (100, 200, 300, 300):
        [work] = await queue.find()
        await queue.postpone(work, UnavailableError(f"failure {work.attempts + 1}"), Backoff(100, 300))
        [work] = await queue.find()
        assert work.due_at - time.time() == pytest.approx(wait, abs=30)
    assert (work.attempts, work.reason) == (4, "failure 4")


async def test_workers_that_race_read_each_hint_once(deployed):
    hints, read = (await deployed.open()).hints, []

    async def note(named, _):
        read.extend(record_id for _, record_id in named)

    async def work():
        while await hints.process_batch(note):
            pass

    await hints.add("products", range(7000))
    assert await hints.has_due()
    await asyncio.gather(work(), work(), work())
    assert (sorted(read), await hints.has_due(), await hints.waiting()) == (list(range(7000)), False, 0)


async def test_a_hint_is_stored_in_one_statement_and_handled_in_five(service):
    verbs = []
    with listening(service.store, "before_cursor_execute", lambda *call: verbs.append(call[2].split()[0])):
        await service.hints.add("products", [14, 15])
        assert await service.hints.process_batch(do_nothing)
    assert [verb for verb in verbs if verb != "BEGIN"] == ["INSERT", "SELECT", "UPDATE", "SELECT", "UPDATE", "DELETE"]


async def test_a_queue_waits_for_no_lock_of_its_neighbours(deployed):
    store = (await deployed.open()).store
    neighbours = [WorkQueue(store, name) for name in "ln"]
    for neighbour in neighbours:
        await neighbour.put([Work(item=1), Work(item=2)])
    async with store.write() as paused:
        for neighbour in neighbours:
            await neighbour.clear(connection=paused)
            await neighbour.add(paused, [Work(item=0), Work(item=3, due_at=1e10)])
        async with asyncio.timeout(15):  # a lock would be waited for until the server drops `paused`, after 20 seconds
            await use_every_method(WorkQueue(store, "m"))


async def effort(hub, store, action):
    """How much the database does for an action: rows that MariaDB reads, or tens of SQLite's instructions."""
    if hub.redis:

        def rows_read():
            return sum(int(count) for _, count in hub.store_sql("SHOW GLOBAL STATUS LIKE 'Handler\\_read%'"))

        before = rows_read()
        await action()
        return rows_read() - before
    steps = []

    def count_steps(connection, *_):
        connection.run_async(lambda driver: driver.set_progress_handler(lambda: steps.append(1), 10))

    with listening(store, "checkout", count_steps):
        await action()
    return len(steps)


async def test_a_backlog_in_one_queue_costs_another_nothing(hub, service, queue):
    for name in "ln":
        await WorkQueue(service.store, name).put(Work(item=item) for item in range(BACKLOG))
    assert 0 < await effort(hub, service.store, lambda: use_every_method(queue)) < BACKLOG / 4


async def test_a_batch_of_hints_costs_no_more_for_the_hints_behind_it(hub, service, monkeypatch):
    monkeypatch.setattr("shopsync.sources.hints._BATCH_SIZE", 50)
    await service.hints.add("products", range(BACKLOG))
    assert 0 < await effort(hub, service.store, lambda: service.hints.process_batch(do_nothing)) < BACKLOG / 4


async def test_busy_queues_cause_no_lock_wait_and_no_deadlock(deployed):
    store = (await deployed.open()).store

    async def keep_busy(name):
        for _ in range(10):
            await use_every_method(WorkQueue(store, name))

    waits = "SHOW GLOBAL STATUS LIKE 'Innodb\\_row\\_lock\\_waits'"
    before = deployed.store_sql(waits)
    await asyncio.gather(*map(keep_busy, "abcd"))
    assert deployed.store_sql(waits) == before


async def test_a_record_that_is_read_after_all_loses_its_set_aside_hint(service):
    later = time.time() + 600
    await WorkQueue(service.store, "hints").put(Work("products", None, later, id_, attempts=4) for id_ in (14, 15))
    await service.hints.add("products", [15])
    assert await service.hints.process_batch(do_nothing)
    assert (await service.hints.set_aside(), await service.hints.waiting()) == ([14], 1)


async def test_a_clock_that_goes_back_moves_all_due_work_but_the_dates_of_sales(service):
    follow_ups, hints = FollowUpQueue(service.store, "site"), WorkQueue(service.store, "hints")
    now = float(int(time.time()))
    await follow_ups.put(FollowUp(kind, [], now + 10) for kind in (FollowUpKind.SALE, FollowUpKind.PURGE))
    await hints.put([Work("sale", due_at=now + 10)])  # a collection may have that name
    await wind_back_timers(service.store, Jump(left_at=now, landed_at=now - 1000), beyond=now - 900)
    found = await follow_ups.find(order=due_work.c.id) + await hints.find()
    assert [one.due_at - now for one in found] == [10, -990, -990]
