"""The loops that do whatever the store says is due. They are the same inside `serve` and in `worker`."""

import asyncio
import os
import secrets
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from shopsync.errors import UnavailableError
from shopsync.logs import log, log_failure
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.runtime.service import HINTS, Service
from shopsync.store.dialect import put_rows
from shopsync.store.tables import workers
from shopsync.tasks import until_one_ends

HEARTBEAT_SECONDS = 3
SILENT_WORKER_SECONDS = 5 * HEARTBEAT_SECONDS
_SWEEP_SECONDS = 0.5
_PAUSE_AFTER_FAILURE_SECONDS = 2


async def work(service: Service) -> None:
    """Runs until cancelled."""
    name = f"{socket.gethostname()[:80]}:{os.getpid()}:{secrets.token_hex(2)}"
    await service.catalogue.adopt_settings()
    for job in service.jobs.values():
        await service.runs.adopt_settings(job)
    log.info("worker.started", worker=name)
    try:
        await until_one_ends(
            service.wakeups.listen(),
            _repeat(service, "heartbeat", partial(_beat, service, name), HEARTBEAT_SECONDS),
            _repeat(service, HINTS, service.hinted.take_hints),
            _repeat(service, "sales", service.hinted.take_expired),
            *(_repeat(service, job.name, partial(_advance, service, job)) for job in service.jobs.values()),
        )
    finally:
        with suppress(UnavailableError):
            async with service.store.write() as connection:
                await connection.execute(workers.delete().where(workers.c.name == name))
        log.info("worker.stopped", worker=name)


async def _repeat(
    service: Service, duty: str, attend: Callable[[], Awaitable[bool]], every: float = _SWEEP_SECONDS
) -> None:
    while True:
        try:
            if not await attend():
                await service.wakeups.wait(duty, every)
        except Exception as error:
            log_failure("worker.failed", error, duty=duty)
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)


async def _advance(service: Service, job: Job) -> bool:
    await service.runs.queue_if_due(job)
    return await execute_next(service.runs, job)


async def _beat(service: Service, name: str) -> bool:
    now = time.time()
    async with service.store.write() as connection:
        await put_rows(connection, workers, [(name, now)], replace=True)
        await connection.execute(workers.delete().where(workers.c.seen_at < now - 3600))
    return False
