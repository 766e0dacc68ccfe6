import asyncio
from types import SimpleNamespace

from shopsync.core import precedence as module
from shopsync.core.precedence import Precedence, take_a_break
from shopsync.core.tasks import in_background
from tests.support.client import eventually


async def count_slices(slices, precedence=None):
    if precedence:
        await precedence.begin_bulk_task()
    while True:
        slices.append(1)
        await take_a_break()


async def test_only_bulk_tasks_wait_for_urgent_work_and_then_have_a_turn(monkeypatch):
    monkeypatch.setattr(module, "_LONGEST_SECONDS", 60)
    monkeypatch.setattr(module, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    precedence, bulk, other = Precedence(), [], []
    async with in_background(count_slices(bulk, precedence), count_slices(other)):
        await eventually(lambda: bulk)
        with precedence.urgent():
            await asyncio.sleep(0)
            before = len(bulk), len(other)
            await asyncio.sleep(0.1)
            assert len(bulk) == before[0]
            assert len(other) > before[1]
            clock.monotonic = lambda: 10
        with precedence.urgent():
            await eventually(lambda: len(bulk) > before[0] + 100)


async def test_urgent_work_that_is_stuck_does_not_stop_bulk_work(monkeypatch):
    monkeypatch.setattr(module, "_LONGEST_SECONDS", 0.01)
    precedence, bulk = Precedence(), []
    with precedence.urgent():
        async with in_background(count_slices(bulk, precedence)):
            await eventually(lambda: len(bulk) > 100)
