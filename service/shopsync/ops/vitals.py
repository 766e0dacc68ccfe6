"""The problems that stop shopsync itself from working, whatever its sources and destinations do."""

import time

from sqlalchemy import select

from shopsync.ops.health import SERVICE, SOURCE, Concern
from shopsync.runs.deaths import CAUSES
from shopsync.runtime.service import Service
from shopsync.runtime.worker import SILENT_WORKER_SECONDS
from shopsync.store.tables import worker_faults, workers


def own_faults(service: Service) -> list[Concern]:
    """Of this process. They are known even while the store is down."""
    return _problems(service.vitals.faults())


async def workers_faults(service: Service) -> list[Concern]:
    alive = select(workers.c.name).where(workers.c.seen_at > time.time() - SILENT_WORKER_SECONDS)
    rows = await service.store.rows(select(worker_faults).where(worker_faults.c.worker.in_(alive)))
    return _problems({row.kind: row.message for row in rows})


async def deadly_work(service: Service) -> list[Concern]:
    """Hints and pieces of runs. A whole run that is set aside shows as its job's failure."""
    reason = f"set aside, since it keeps killing the process ({CAUSES})"
    found = []
    if ids := await service.hints.set_aside():
        listed = ", ".join(map(str, ids[:10]))
        message = f"the webhook for {listed} is {reason}: `shopsync retry incremental` tries again"
        found.append(Concern(SOURCE, "deadly:hints", "problem", message))
    for description in await service.pieces.set_aside():
        message = f"{description} is {reason}: `shopsync retry` with its job tries again"
        found.append(Concern(SERVICE, f"deadly:{description}", "problem", message))
    return found


def _problems(faults: dict[str, str]) -> list[Concern]:
    return [Concern(SERVICE, kind, "problem", message) for kind, message in faults.items()]
