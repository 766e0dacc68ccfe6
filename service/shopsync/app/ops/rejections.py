"""Keeps an alert in the status after a person rejects a run's held changes, until a later run checks the same data."""

from sqlalchemy import select

from shopsync.app.runtime.service import Service
from shopsync.runs.run import WAS_REJECTED, WENT_THROUGH, RunState
from shopsync.store.findings import Concern, Kind
from shopsync.store.tables import runs


async def standing_rejections(service: Service) -> list[Concern]:
    """Return alerts for each job's last rejected run, unless a later run has checked the same data again.

    Each alert has the same kind as the problem that it replaces, so that no "resolved" notification is sent.
    """
    rows, owners = service.store.rows, {job: feature for feature in service.features for job in feature.run_titles}
    query = select(runs.c.id, runs.c.job, runs.c.state, runs.c.message, runs.c.rejected_gates)
    query = query.where(runs.c.job.in_(owners), WAS_REJECTED)
    latest = {row.job: row for row in await rows(query.order_by(runs.c.id))}
    found = []
    for job, run in latest.items():
        subject, looks_again = owners[job].subject, owners[job].looks_again(job)
        later = select(runs.c.id).where(WENT_THROUGH, runs.c.id > run.id).limit(1)
        if looks_again is not None and not await rows(later.where(looks_again)):
            has_failed = run.state == RunState.FAILED  # then its message is about the failure
            message = f"what run {run.id} held was rejected" if has_failed else f"run {run.id} was {run.message}"
            found += [Concern.of(subject, Kind.HELD, "alert", message, gate, run.id) for gate in run.rejected_gates]
    return found
