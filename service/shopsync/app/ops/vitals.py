"""Finds problems within shopsync's own processes, as opposed to problems with the shop or other sites."""

from sqlalchemy import select

from shopsync.app.runtime.heartbeats import live_workers
from shopsync.app.runtime.service import Service
from shopsync.core.advice import SET_ASIDE_PAGE, Advice
from shopsync.runs.deaths import SET_ASIDE
from shopsync.store.findings import SERVICE, Concern, Kind
from shopsync.store.tables import worker_faults


def own_faults(service: Service) -> list[Concern]:
    """Return the faults of this process, which are known even while shopsync's database is down."""
    return _problems(service.vitals.faults())


async def workers_faults(service: Service) -> list[Concern]:
    """Return the faults that live workers have reported with their heartbeats."""
    rows = await service.store.rows(select(worker_faults).where(worker_faults.c.worker.in_(live_workers())))
    return _problems({row.kind: row.message for row in rows})


async def deadly_pieces(service: Service) -> list[Concern]:
    """Return a problem for each task, such as decoding one image, that is skipped because it keeps killing processes.

    A whole run that keeps killing processes is not listed here, since it shows as its job's failure.
    """
    advice = Advice("retry JOB", "tries again", link=SET_ASIDE_PAGE)
    return [
        Concern.of(SERVICE, Kind.DEADLY, "problem", f"{piece} is {SET_ASIDE}", piece, advice=advice)
        for piece in await service.runs.risky_work.pieces_set_aside()
    ]


def _problems(faults: dict[str, str]) -> list[Concern]:
    return [Concern(SERVICE, kind, "problem", message) for kind, message in faults.items()]
