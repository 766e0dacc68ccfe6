"""Finds a run's sequels: the run that applied a dry run, approved a hold, or undid a write.

The log of actions is the only lasting link between them, so the actions and subjects here are stored formats.
"""

from sqlalchemy import select

from shopsync.runs.run import UNDO, Run, RunState
from shopsync.store.store import Store
from shopsync.store.tables import actions, journal, runs

APPLY, APPROVE = "apply", "approve"
_STOPPED = (RunState.FAILED, RunState.CANCELLED)


def run_subject(run_id: int) -> str:
    return f"run {run_id}"


def file_subject(import_name: str, file_id: int) -> str:
    return f"{import_name}: file {file_id}"


async def _runs_for(store: Store, action: str, subject: str) -> list[Run]:
    """Return the runs that an action has led to, the newest first."""
    asked = select(actions.c.run_id).where(actions.c.action == action, actions.c.subject == subject)
    ids = {run_id for (run_id,) in await store.rows(asked) if run_id}
    return list(map(Run.from_row, await store.rows(select(runs).where(runs.c.id.in_(ids)).order_by(runs.c.id.desc()))))


async def has_written(store: Store, run_id: int) -> bool:
    return bool(await store.rows(select(journal.c.id).where(journal.c.run_id == run_id, journal.c.is_written).limit(1)))


async def _last_that_counts(store: Store, found: list[Run]) -> Run | None:
    """Return the first of these runs that was not stopped before it had written anything."""
    for run in found:
        if run.state not in _STOPPED or await has_written(store, run.id):
            return run
    return None


async def applied_by(store: Store, import_name: str, file_id: int, preview_id: int) -> Run | None:
    """Return the last run that applied a file after its dry run, or is to."""
    found = await _runs_for(store, APPLY, file_subject(import_name, file_id))
    return await _last_that_counts(store, [run for run in found if run.id > preview_id])


async def approved_by(store: Store, run_id: int) -> Run | None:
    """Return the last run that carried out a held run's approval, or is to. It may be the held run itself."""
    return await _last_that_counts(store, await _runs_for(store, APPROVE, run_subject(run_id)))


async def undone_by(store: Store, run_id: int) -> Run | None:
    """Return the last run that undid a run, wholly or in part, or is to."""
    return await _last_that_counts(store, await _runs_for(store, UNDO, run_subject(run_id)))


def was_stopped(run: Run) -> bool:
    """Say whether a run failed or was cancelled, so that some of its work may be left."""
    return run.state in _STOPPED
