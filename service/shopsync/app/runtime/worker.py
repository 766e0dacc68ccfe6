"""The worker, which does the work that is due in the store (shopsync's own database).

A duty is one kind of such work. With Redis, arq calls the duties. Otherwise polling loops inside `serve` call them.
"""

import asyncio
import gc
import time
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

from sqlalchemy import select

from shopsync.app.runtime.assembly import Assembly
from shopsync.app.runtime.duties import Duty, duties_of, follow_saved_imports
from shopsync.app.runtime.heartbeats import HEARTBEAT_SECONDS, live_workers
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.wakeups import Call, Wakeups
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import until_one_ends
from shopsync.store.dialect import put_rows
from shopsync.store.store import UnwritableError
from shopsync.store.tables import worker_faults, workers

_POLL_SECONDS = 0.5


async def work(service: Service) -> None:
    """Do the worker's duties until cancelled. Also write its heartbeat, and run the features' own loops."""
    name = service.worker_name
    adopted = await _adopt_settings(service, waits_out=UnwritableError)
    heartbeat = Duty(service, "heartbeat", partial(_write_heartbeat, service, name))
    log.info("worker.started", worker=name)
    try:
        await until_one_ends(
            _repeat(heartbeat, HEARTBEAT_SECONDS), follow_saved_imports(service), _do_duties(service, adopted)
        )
    finally:
        with suppress(UnavailableError):
            async with service.store.write() as connection:
                await connection.execute(workers.delete().where(workers.c.name == name))
        log.info("worker.stopped", worker=name)


async def _do_duties(service: Service, adopted: Assembly) -> None:
    """Do the duties until cancelled, and start them afresh whenever the features are built again.

    Runs under way are then given back, as when a worker stops, and go on from their checkpoints. `adopted` is the
    assembly whose schedules the store has.
    """
    while True:
        while adopted is not service.assembly:
            adopted = await _adopt_settings(service, waits_out=UnavailableError)
            # The old features refer to each other, so what they have cached would outlast many more saves.
            gc.collect()
        await _do_duties_until_replaced(service, adopted)


async def _do_duties_until_replaced(service: Service, assembly: Assembly) -> None:
    async with assembly.in_use(), AsyncExitStack() as stack:
        loops = [Duty(service, *named) for feature in service.features for named in feature.loops.items()]
        await until_one_ends(
            assembly.until_replaced_and_at_rest(),
            *(_repeat(duty, _POLL_SECONDS) for duty in loops),
            *_callers(service, duties_of(service, stack), service.worker_name),
        )


def _callers(service: Service, duties: Mapping[Call, Duty], name: str) -> list[Coroutine[Any, Any, None]]:
    """Return the coroutines that call the duties: a polling loop for each, and arq if there is a Redis.

    With Redis, the loops poll only while Redis is down.
    """
    wakeups, is_needed = service.wakeups, asyncio.Event()
    loops = [_poll(wakeups, call, duty, is_needed) for call, duty in duties.items()]
    if not service.settings.redis_url:
        is_needed.set()
        return loops
    from shopsync.app.runtime.arq_wakeups import ArqWakeups  # slow to import
    from shopsync.app.runtime.arq_worker import ArqWorker

    assert isinstance(wakeups, ArqWakeups)
    return [*loops, ArqWorker(wakeups, duties, name, is_down=is_needed).run()]


async def _poll(wakeups: Wakeups, call: Call, duty: Duty, is_needed: asyncio.Event) -> None:
    """Do a duty twice a second, and also whenever a wake-up arrives for it, as long as `is_needed` is set."""
    while await is_needed.wait():
        if not await duty.do():
            await wakeups.wait(call, _POLL_SECONDS)


async def _repeat(duty: Duty, seconds: float) -> None:
    while True:
        if not await duty.do():
            await asyncio.sleep(seconds)


async def _adopt_settings(service: Service, waits_out: type[UnavailableError]) -> Assembly:
    """Prepare the store, and update its collections and job schedules to match this process's settings.

    Return the assembly whose schedules those are. After the error `waits_out`, as from a full store, this waits instead
    of failing: a process that had exited could send no alert.
    """
    while True:
        try:
            await service.prepare_store()
            await service.catalogue.adopt_settings()
            assembly = service.assembly
            for job in assembly.jobs.values():
                await service.runs.adopt_settings(job)
            return assembly
        except waits_out as error:
            log_failure("worker.failed", error, duty="start")
            await asyncio.sleep(HEARTBEAT_SECONDS)


async def count_workers(service: Service) -> int:
    return len(await service.store.rows(live_workers()))


async def _write_heartbeat(service: Service, name: str) -> bool:
    """Record that this worker is alive, with its faults, and delete the rows of workers silent for over an hour."""
    now = time.time()
    async with service.store.write() as connection:
        await put_rows(connection, workers, [(name, now)], replace=True)
        await connection.execute(worker_faults.delete().where(worker_faults.c.worker == name))
        await put_rows(connection, worker_faults, [(name, *fault) for fault in service.vitals.faults().items()])
        # Delete by name: a DELETE that searches would wait for the other workers' rows, and they for ours.
        for gone in list(await connection.scalars(select(workers.c.name).where(workers.c.seen_at < now - 3600))):
            await connection.execute(workers.delete().where(workers.c.name == gone))
    return False
