"""Finds what a run is tied to: its import's file, and the runs that applied or undid it."""

from typing import NamedTuple

from sqlalchemy import select

from shopsync.app.ops.history import RunDetail
from shopsync.app.ops.sequels import applied_by, undone_by
from shopsync.app.runtime.service import Service
from shopsync.features.imports.feature import import_job
from shopsync.runs.run import PREVIEW, SUPERSEDED, UNDO, WAS_REJECTED, Run
from shopsync.store.tables import actions, import_files, runs

_FILE_ID = runs.c.progress[("imported", "file_id")].as_integer()


class RunLinks(NamedTuple):
    """What a run's page links to, and says of those runs."""

    # The import that still keeps the run's file.
    import_name: str | None
    # The later runs that applied a dry run's file, and that undid this run. They may be under way, or have stopped.
    applied_by: Run | None
    undone_by: Run | None
    undoes: int | None
    is_rejected: bool
    # Whether it was held until a later run looked again.
    is_replaced: bool


async def links_of(service: Service, detail: RunDetail) -> RunLinks:
    run = detail.run
    return RunLinks(
        import_name=await keeper_of_file(service, run),
        applied_by=await _applier_of(service, detail),
        undone_by=await undone_by(service.store, run.id),
        undoes=await _undone_run(service, run) if run.job == UNDO else None,
        is_rejected=bool(await service.store.rows(select(runs.c.id).where(runs.c.id == run.id, WAS_REJECTED))),
        is_replaced=(run.message or "").startswith(SUPERSEDED),
    )


async def _applier_of(service: Service, detail: RunDetail) -> Run | None:
    imported = detail.run.progress.imported
    if not (detail.applies_to and imported and imported.file_id):
        return None
    return await applied_by(service.store, detail.applies_to, imported.file_id, detail.run.id)


async def _undone_run(service: Service, undo: Run) -> int | None:
    """Return the ID of the run that an undo was asked to undo. The log has it, as "run 12"."""
    asked = select(actions.c.subject).where(actions.c.run_id == undo.id, actions.c.action == UNDO)
    return next((int(subject.split()[1]) for (subject,) in await service.store.rows(asked)), None)


async def keeper_of_file(service: Service, run: Run) -> str | None:
    """Return the name of the import that keeps the run's file, or None if it had none or that is gone."""
    if not (run.progress.imported and (file_id := run.progress.imported.file_id)):
        return None
    rows = await service.store.rows(select(import_files.c.import_name).where(import_files.c.id == file_id))
    return next((name for (name,) in rows if name in service.settings.imports), None)


async def last_runs_of_files(service: Service, import_name: str, file_ids: list[int]) -> dict[int, int]:
    """Return, by file ID, the last run that imported the file, or else its last dry run."""
    query = select(_FILE_ID, runs.c.id).where(
        runs.c.job.in_([import_job(import_name), PREVIEW]), _FILE_ID.in_(file_ids)
    )
    return {row[0]: row[1] for row in await service.store.rows(query.order_by(runs.c.job != PREVIEW, runs.c.id))}
