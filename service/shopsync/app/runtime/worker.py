"""The loops that do whatever the store says is due. They are the same inside `serve` and in `worker`."""

import asyncio
import os
import random
import secrets
import socket
import time
from contextlib import suppress
from functools import partial

from sqlalchemy import func, select

from shopsync.app.runtime.origin import Duty
from shopsync.app.runtime.service import HINTS, Service
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import until_one_ends
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.store.dialect import put_rows
from shopsync.store.store import UnwritableError
from shopsync.store.tables import worker_faults, workers

HEARTBEAT_SECONDS = 3
SALES = "sales"
SILENT_WORKER_SECONDS = 5 * HEARTBEAT_SECONDS
_POLL_SECONDS = 0.5
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 15


async def work(service: Service) -> None:
    """Run the worker's loops until cancelled: the heartbeat, the hints, the source's duties and one for each job."""
    name = f"{socket.gethostname()[:80]}:{os.getpid()}:{secrets.token_hex(2)}"
    await _adopt_settings(service)
    duties = service.origin.duties | {SALES: partial(_read_sale_boundaries, service)}
    log.info("worker.started", worker=name)
    try:
        await until_one_ends(
            service.wakeups.listen(),
            _repeat(service, "heartbeat", partial(_write_heartbeat, service, name), HEARTBEAT_SECONDS),
            _repeat(service, HINTS, partial(service.hints.process_batch, service.on_hints)),
            *(_repeat(service, name, duty) for name, duty in duties.items()),
            *(_repeat(service, job.name, partial(_advance, service, job)) for job in service.jobs.values()),
        )
    finally:
        with suppress(UnavailableError):
            async with service.store.write() as connection:
                await connection.execute(workers.delete().where(workers.c.name == name))
        log.info("worker.stopped", worker=name)


async def _adopt_settings(service: Service) -> None:
    """Prepare the store, and make this process's settings its current ones.

    If the store is full or read-only, this waits instead of failing: a process that had exited could send no alert.
    """
    while True:
        try:
            await service.prepare_store()
            await service.catalogue.adopt_settings()
            for job in service.jobs.values():
                await service.runs.adopt_settings(job)
            return
        except UnwritableError as error:
            log_failure("worker.failed", error, duty="start")
            await asyncio.sleep(HEARTBEAT_SECONDS)


async def count_workers(service: Service) -> int:
    """Count the workers whose heartbeat is recent."""
    alive = select(func.count()).where(workers.c.seen_at > time.time() - SILENT_WORKER_SECONDS)
    return int((await service.store.rows(alive))[0][0])


async def _repeat(service: Service, duty: str, do_duty: Duty, every: float = _POLL_SECONDS) -> None:
    """Run one loop for ever: do the duty, then wait for a wake-up or `every` seconds. Back off after an error."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            has_more = await do_duty()
            service.vitals.note_success(duty)
            if not has_more:
                await service.wakeups.wait(duty, every)
            pause = _FIRST_PAUSE_SECONDS
        except Exception as error:
            log_failure("worker.failed", error, duty=duty)
            with suppress(UnavailableError):  # a store that is down or full stops every loop, and is one problem
                await service.write_check.run()
                service.vitals.note_failure(duty, error)
            await asyncio.sleep(pause * random.uniform(1, 1.2))
            pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)


async def _advance(service: Service, job: Job) -> bool:
    """Queue a run of the job if one is due, and carry out its next run."""
    await service.runs.queue_if_due(job)
    await execute_next(service.runs, job)
    return False  # the wait lets a destination's changes gather into one batch


async def _read_sale_boundaries(service: Service) -> bool:
    """Read again the records whose sale has started or ended.

    This is guarded as a risky piece because it is not part of any run. Otherwise a record that kills the process would
    do so at every start.
    """
    if not any([await service.catalogue.expired(name, 1) for name in service.settings.collections]):
        return False
    async with service.runs.risky_work.trying_piece(SALES, "reading the records whose sale has started or ended"):
        return await service.origin.duties[SALES]()


async def _write_heartbeat(service: Service, name: str) -> bool:
    """Store that this worker is alive, with its faults, and delete workers that have been silent for an hour."""
    now = time.time()
    async with service.store.write() as connection:
        await put_rows(connection, workers, [(name, now)], replace=True)
        await connection.execute(worker_faults.delete().where(worker_faults.c.worker == name))
        await put_rows(connection, worker_faults, [(name, *fault) for fault in service.vitals.faults().items()])
        # Delete by name: a DELETE that searches would wait for the other workers' rows, and they for ours.
        for gone in list(await connection.scalars(select(workers.c.name).where(workers.c.seen_at < now - 3600))):
            await connection.execute(workers.delete().where(workers.c.name == gone))
    return False
