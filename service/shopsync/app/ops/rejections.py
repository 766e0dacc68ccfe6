"""Keeps a rejected hold in the status until a later run has looked at the same data again."""

from collections.abc import Iterable

from sqlalchemy import select

from shopsync.app.ops.health import Concern, subject_of
from shopsync.app.ops.history import TOOK_A_FILE, WENT_THROUGH
from shopsync.runs.run import RunState
from shopsync.runs.runs import REJECTED
from shopsync.sources.removals import WEBHOOK
from shopsync.store.store import Store
from shopsync.store.tables import runs


async def standing_rejections(store: Store, jobs: Iterable[str]) -> list[Concern]:
    """Return an alert for each job's last rejected hold, unless a later run has looked again.

    Each alert has the kind that its hold had, so that no one is told that the hold's cause is resolved.
    """
    cancelled = runs.c.job.in_([*jobs, WEBHOOK]), runs.c.state == RunState.CANCELLED.value
    query = select(runs.c.id, runs.c.job, runs.c.message, runs.c.place).where(*cancelled)
    latest = {row.job: row for row in await store.rows(query.where(runs.c.message.startswith(REJECTED)).order_by("id"))}
    found = []
    for job, run in latest.items():
        rechecking_jobs = (
            ["incremental", "reconcile"] if job in (WEBHOOK, "incremental", "reconcile", "sweep") else [job]
        )
        later = select(runs.c.id).where(runs.c.job.in_(rechecking_jobs), WENT_THROUGH, runs.c.id > run.id)
        is_recheck = TOOK_A_FILE if job.startswith("import:") else runs.c.started_by != "change"
        if not await store.rows(later.where(is_recheck).limit(1)):
            message = f"run {run.id} was {run.message}"
            found += [Concern(subject_of(job), f"held:{subject}", "alert", message, run.id) for subject in run.place]
    return found
