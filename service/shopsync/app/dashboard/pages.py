"""The routes that render the dashboard's pages."""

from io import StringIO
from typing import Annotated

from fastapi import Query, Request, Response

from shopsync.app.api.admin_routes import RunId
from shopsync.app.api.context import context
from shopsync.app.dashboard.rendering import HEADERS, page, redirect_to
from shopsync.app.dashboard.routes import page_router
from shopsync.app.ops import charts
from shopsync.app.ops.actions import logged_actions
from shopsync.app.ops.health import SOURCE, subject_of
from shopsync.app.ops.history import recent_runs, run_detail
from shopsync.app.ops.lookup import search
from shopsync.app.ops.overview import panels
from shopsync.app.ops.set_aside import MOST_OF_A_JOB, set_aside
from shopsync.app.ops.status import report
from shopsync.app.runtime.service import Service
from shopsync.catalogue.readings import MAX_ID
from shopsync.runs.gate.hiding import HIDING
from shopsync.runs.run import RunState, as_time

_RUNS_A_PAGE = 50

router = page_router()


@router.get("")
async def overview(request: Request) -> Response:
    service = context(request).service
    status, alerts = await report(service), service.settings.alerts
    days = await charts.last_day(service.store) if status.store == "ok" else {}
    has_alerts = bool(alerts.webhook_url or alerts.email)
    return page(request, "overview", status=status, panels=panels(service, status), days=days, has_alerts=has_alerts)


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
    return page(
        request,
        "runs",
        runs=found[:_RUNS_A_PAGE],
        has_more=len(found) > _RUNS_A_PAGE,
        filters=choices,
        job=job,
        state=state,
    )


@router.get("/runs/{id}")
async def run(
    request: Request,
    id: RunId,
    number: Annotated[int, Query(alias="page", ge=1, le=100_000)] = 1,
    written: bool = False,
) -> Response:
    """Shows one run. `number` is the page of its lists; `written` shows what a held run has written all the same."""
    service = context(request).service
    detail = await run_detail(service, id, number, written=written)
    approval = _what_approval_does(service, detail.run.job)
    is_paused = await service.runs.is_paused(detail.run.job)
    return page(
        request,
        "run",
        detail=detail,
        run=detail.run,
        number=number,
        is_paused=is_paused,
        approval=approval,
        is_of_the_source=subject_of(detail.run.job) == SOURCE,
        written=written,
    )


def _what_approval_does(service: Service, job: str) -> str:
    """Returns the sentence that tells the operator what approving a held run of this job would do."""
    if job == HIDING:
        return "These have left already. Approving only says that you have seen it."
    kind, _, name = subject_of(job).partition(":")
    if name in service.prices.marketplaces and kind == "destination":
        return f"Approving sends this to {name}, which can't be undone."
    known = {
        SOURCE: "Approving takes these off the feed and every destination, until the shop has them again.",
        "destination": f"Approving writes this to the mirror {name}, in a run that can be undone.",
        "rates": "Approving puts the new table in force, and prices follow it.",
        "images": "Approving removes these from the shop. Deleted attachments can't be brought back.",
    }
    return known.get(kind, "Approving writes this to the shop, in a run that can be undone.")


@router.get("/runs/{id}/report")
async def report_as_csv(request: Request, id: RunId) -> Response:
    from shopsync.features.imports.report import write_csv  # slow to import

    await write_csv(context(request).service.store, id, text := StringIO(newline=""))
    download = {"Content-Disposition": f'attachment; filename="run-{id}.csv"'}
    return Response(text.getvalue(), 200, HEADERS | download, "text/csv")


@router.get("/set-aside")
async def aside(request: Request) -> Response:
    return page(request, "set_aside", items=await set_aside(context(request).service), most=MOST_OF_A_JOB)


@router.get("/records")
async def records(request: Request, q: str = "") -> Response:
    return page(request, "records", q=q, records=await search(context(request).service, q) if q.strip() else [])


@router.get("/imports/{name}")
async def import_files(request: Request, name: str) -> Response:
    """Shows the files that an import has kept."""
    files = context(request).service.imports.named(name).files
    kept = [(file, as_time(file.kept_at)) for file in await files.all()]
    return page(request, "import", import_name=name, files=kept, max_bytes=files.max_bytes)


@router.get("/log")
async def log(request: Request) -> Response:
    """Shows the latest actions that people have asked for."""
    return page(request, "log", actions=await logged_actions(context(request).service.store, 200))
