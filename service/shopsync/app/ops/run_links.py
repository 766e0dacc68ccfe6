"""Finds what a run is tied to: its import's file, the run that it undoes, and the products that it changed."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from shopsync.app.ops.history import RunDetail
from shopsync.app.ops.names import products_on_the_feed
from shopsync.app.ops.sequels import applied_by, undone_by
from shopsync.app.runtime.service import Service
from shopsync.core.errors import ShopsyncError
from shopsync.features.imports.feature import has_report, import_job
from shopsync.runs.run import PREVIEW, UNDO, Run, RunState
from shopsync.store.tables import actions, import_files, journal, runs

_TIMEOUT_SECONDS = 3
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


async def links_of(service: Service, detail: RunDetail) -> RunLinks:
    run = detail.run
    (row,) = await service.store.rows(select(runs.c.rejected_gates).where(runs.c.id == run.id))
    return RunLinks(
        import_name=await keeper_of_file(service, run),
        applied_by=await _applier_of(service, detail),
        undone_by=await undone_by(service.store, run.id),
        undoes=await _undone_run(service, run) if run.job == UNDO else None,
        is_rejected=run.state == RunState.CANCELLED and bool(row.rejected_gates),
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


async def skus_in(service: Service, detail: RunDetail) -> dict[int, str]:
    """Return the SKUs of the products in a run's differences, by ID. There are none if the site does not answer."""
    ids = {one.id for one in detail.differences if one.id and one.type in ("product", "product_variation")}
    if ids and (site := service.parts.sites.get(name := await _site_of(service, detail.run))):
        if name not in service.settings.mirrors and not service.settings.required_shop.database_url:
            return {id_: one.sku for id_, one in (await products_on_the_feed(service, ids)).items()}
        query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = '_sku' AND post_id IN"
        with suppress(ShopsyncError, TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS), site[0].target.reading() as sql:
                return {post_id: sku or "" for post_id, sku in await sql.rows_among(query, ids)}
    return {}


async def _site_of(service: Service, run: Run) -> str:
    """Return the name of the site that a run writes to. A held run may have no journal to tell it."""
    for row in await service.store.rows(select(journal.c.site).where(journal.c.run_id == run.id).limit(1)):
        return str(row.site)
    shop = next((name for name in service.parts.sites if name not in service.settings.mirrors), "")
    return shop if has_report(run) else run.job.removeprefix("push:")
