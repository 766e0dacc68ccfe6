"""Finds the problems that stop shopsync itself from working, whatever its sources and destinations do."""

import time

from sqlalchemy import select

from shopsync.app.ops.health import SERVICE, SOURCE, Concern
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import SILENT_WORKER_SECONDS
from shopsync.runs.deaths import SET_ASIDE
from shopsync.store.tables import worker_faults, workers


def own_faults(service: Service) -> list[Concern]:
    """Return the faults of this process, which are known even while the store is down."""
    return _problems(service.vitals.faults())


async def workers_faults(service: Service) -> list[Concern]:
    """Return the faults that live workers have reported with their heartbeats."""
    alive = select(workers.c.name).where(workers.c.seen_at > time.time() - SILENT_WORKER_SECONDS)
    rows = await service.store.rows(select(worker_faults).where(worker_faults.c.worker.in_(alive)))
    return _problems({row.kind: row.message for row in rows})


async def deadly_work(service: Service) -> list[Concern]:
    """Return a problem for each file, group of hints or piece of a run that is set aside for killing processes.

    A whole run that is set aside is not listed, since it shows as its job's failure.
    """
    found = []
    for name, importer in service.imports.importers.items():
        if file := await importer.files.latest_if_set_aside():
            message = f"{name}: {file.name} is {SET_ASIDE}: `shopsync retry import:{name}` tries again"
            found.append(Concern(importer.job.name, "deadly:file", "problem", message))
    if ids := await service.hints.set_aside():
        listed = ", ".join(map(str, ids[:10]))
        message = f"the webhook for {listed} is {SET_ASIDE}: `shopsync retry incremental` tries again"
        found.append(Concern(SOURCE, "deadly:hints", "problem", message))
    for description in await service.runs.risky_work.pieces_set_aside():
        message = f"{description} is {SET_ASIDE}: `shopsync retry` with its job tries again"
        found.append(Concern(SERVICE, f"deadly:{description}", "problem", message))
    return found


def _problems(faults: dict[str, str]) -> list[Concern]:
    return [Concern(SERVICE, kind, "problem", message) for kind, message in faults.items()]
