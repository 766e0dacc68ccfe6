"""The routes that render the dashboard's pages."""

import asyncio
from contextlib import ExitStack
from functools import partial
from io import StringIO
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from shopsync.app.api.admin_routes import RunId
from shopsync.app.api.context import context
from shopsync.app.api.exports import export_response
from shopsync.app.dashboard.differences import changed_posts, posts_to_name
from shopsync.app.dashboard.found import find
from shopsync.app.dashboard.rendering import HEADERS, page, redirect_to
from shopsync.app.dashboard.routes import page_router
from shopsync.app.dashboard.skipped import skipped_by
from shopsync.app.ops import charts
from shopsync.app.ops.actions import logged_actions
from shopsync.app.ops.history import recent_runs, run_detail
from shopsync.app.ops.lookup import MOST_MATCHES
from shopsync.app.ops.names import products_on_the_feed
from shopsync.app.ops.run_links import keeper_of_file, last_runs_of_files, links_of
from shopsync.app.ops.set_aside import MOST_OF_A_JOB, set_aside
from shopsync.app.ops.site_names import names_on_site, site_of
from shopsync.app.ops.status import report
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import count_workers
from shopsync.catalogue.readings import MAX_ID
from shopsync.core.errors import NotFoundError
from shopsync.features.imports.feature import ImportFeature
from shopsync.features.imports.report import remarks_of, write_csv
from shopsync.framework.feature import Feature, Wording
from shopsync.runs.run import MAX_LISTED_DIFFERENCES, Run, RunState, Trigger, as_time

_RUNS_A_PAGE = 50
_MEDIA_TYPES = {"csv": "text/csv", "xml": "application/xml", "json": "application/json"}

router = page_router()


@router.get("")
async def overview(request: Request) -> Response:
    service = context(request).service
    status = await report(service)
    days = await charts.last_day(service.store) if status.store == "ok" else {}
    return page(request, "overview", status=status, days=days)


@router.get("/")
@router.get("/sign-in")
async def to_overview(request: Request) -> Response:
    return redirect_to(request, "/admin")


@router.get("/runs")
async def runs(
    request: Request, job: str = "", state: str = "", before: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
) -> Response:
    service, states = context(request).service, {one.value: one for one in RunState}
    found = await recent_runs(service, job, states.get(state), before, _RUNS_A_PAGE + 1)
    choices = [("job", service.jobs, job), ("state", states, state)]
    shown, has_more = found[:_RUNS_A_PAGE], len(found) > _RUNS_A_PAGE
    return page(request, "runs", runs=shown, has_more=has_more, filters=choices, job=job, state=state)


@router.get("/runs/{id}")
async def run(
    request: Request,
    id: RunId,
    number: Annotated[int, Query(alias="page", ge=1, le=100_000)] = 1,
    written: bool = False,
) -> Response:
    """Shows one run. `number` is the page of its lists; `written` shows what a held run did write."""
    service = context(request).service
    detail = await run_detail(service, id, number, written=written, abridges=False)
    job, surprises, site = detail.run.job, detail.run.progress.surprises, await site_of(service, detail.run)
    links = await links_of(service, detail)
    rejected = detail.run.progress.differences if links.is_rejected else []
    names = await names_on_site(service, site, posts_to_name([*detail.differences, *surprises, *rejected]))
    cost_key = service.settings.pricing.cost_key
    return page(
        request,
        "run",
        detail=detail,
        run=detail.run,
        posts=changed_posts(detail.differences, names, cost_key),
        surprises=changed_posts(surprises, names, cost_key),
        skipped=await skipped_by(service, detail.run, site),
        rejected=changed_posts(rejected, names, cost_key),
        most_listed=MAX_LISTED_DIFFERENCES,
        links=links,
        wording=_wording(service, job),
        number=number,
        written=written,
        is_paused=await service.runs.is_paused(job),
        lacks_worker=await _lacks_worker(service, detail.run),
    )


async def _lacks_worker(service: Service, run: Run) -> bool:
    """Whether nothing is there to carry the run on. A command sees its own run through."""
    return run.state.is_active and run.started_by != Trigger.COMMAND and not await count_workers(service)


def _wording(service: Service, job: str) -> Wording:
    return (service.features.owner(job) or Feature).wording


@router.get("/runs/{id}/report")
async def report_as_csv(request: Request, id: RunId) -> Response:
    await write_csv(context(request).service.store, id, text := StringIO(newline=""))
    download = {"Content-Disposition": f'attachment; filename="run-{id}.csv"'}
    return Response(text.getvalue(), 200, HEADERS | download, "text/csv")


@router.get("/runs/{id}/rejected")
async def rejected_rows(request: Request, id: RunId) -> Response:
    """Downloads the rows that a run rejected, with their own cells."""
    from shopsync.features.imports.rejected.download import write_rejected_rows  # slow to import

    service = context(request).service
    run = await service.runs.get(id)
    name, imported = await keeper_of_file(service, run), run.progress.imported
    if not (name and imported and imported.file_id):
        raise NotFoundError(f"run {id} has no file that is still kept")
    remarks = [one async for one in remarks_of(service.store, id) if one.line and one.outcome == "rejected"]
    files = service.features.named(ImportFeature, name).files
    with TemporaryFile() as file, ExitStack() as cleanup:
        await files.copy(await files.get(imported.file_id), file)
        file.seek(0)
        rows = cleanup.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))
        format = await asyncio.to_thread(write_rejected_rows, file, service.settings.imports[name], remarks, rows)
        rows.seek(0)
        headers = HEADERS | {"Content-Disposition": f'attachment; filename="run-{id}-to-mend.{format}"'}
        closing = BackgroundTask(cleanup.pop_all().close)
        return StreamingResponse(iter(partial(rows.read, 2**16), ""), 200, headers, _MEDIA_TYPES[format], closing)


@router.get("/set-aside")
async def aside(request: Request) -> Response:
    service = context(request).service
    items = await set_aside(service)
    products = await products_on_the_feed(service, {item.id for item in items if item.id})
    wording_of = partial(_wording, service)
    return page(request, "set_aside", items=items, products=products, most=MOST_OF_A_JOB, wording_of=wording_of)


@router.get("/records")
async def records(request: Request, q: str = "") -> Response:
    service = context(request).service
    found, settings = await find(service, q) if q.strip() else [], service.settings
    priced = [name for name, one in settings.collections.items() if one.holds_products and settings.makes_prices]
    return page(request, "records", q=q, records=found, most=MOST_MATCHES, priced_collections=priced)


@router.get("/imports/{name}")
async def import_files(request: Request, name: str) -> Response:
    """Shows the files that an import has kept."""
    files = context(request).service.features.named(ImportFeature, name).files
    kept = [(file, as_time(file.kept_at)) for file in await files.all()]
    last_runs = await last_runs_of_files(context(request).service, name, [file.id for file, _ in kept])
    return page(request, "import", import_name=name, files=kept, last_runs=last_runs, max_bytes=files.max_bytes)


@router.get("/exports/{name}")
async def download_export(request: Request, name: str) -> Response:
    return await export_response(request, name, HEADERS)


@router.get("/log")
async def log(request: Request) -> Response:
    """Shows the latest actions that people have asked for."""
    return page(request, "log", actions=await logged_actions(context(request).service.store, 200))
