"""The routes that operators and monitoring read: liveness, status, metrics, runs, records and logged actions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from shopsync.app.api.admin_routes import AdminRouter, RunId
from shopsync.app.api.context import NO_STORE, context, json_response
from shopsync.app.api.schemas import Pong, list_response_doc, problem_docs, response_doc
from shopsync.app.ops import metrics
from shopsync.app.ops.actions import LoggedAction, logged_actions
from shopsync.app.ops.history import RunDetail, recent_runs, run_detail
from shopsync.app.ops.lookup import LONGEST_QUERY, RecordReport, search
from shopsync.app.ops.set_aside import set_aside
from shopsync.app.ops.status import report
from shopsync.catalogue.readings import MAX_ID
from shopsync.framework.health import SetAside, Status
from shopsync.runs.run import Run, RunState

Limit = Annotated[int, Query(ge=1, le=1000)]

open_router, router = APIRouter(), AdminRouter()


@open_router.get("/ping", responses={200: response_doc(Pong, "The process is alive.")})
async def ping() -> Response:
    """Check that the process is alive. Nothing else is checked."""
    return json_response(Pong("ok"))


@router.get(
    "/status",
    responses={200: response_doc(Status, "Healthy."), 503: response_doc(Status, "Unhealthy: see `problems`.")},
)
async def read_status(request: Request) -> Response:
    """Report whether everything is in step."""
    status = await report(context(request).service)
    return json_response(status, 200 if status.healthy else 503)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"description": "Also when unhealthy.", "content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def read_metrics(request: Request) -> Response:
    """Report the status as Prometheus metrics."""
    status = await report(context(request).service)
    return Response(metrics.render_metrics(status), 200, NO_STORE, metrics.MEDIA_TYPE)


@router.get("/runs", responses={200: list_response_doc(Run, "The latest first.")})
async def list_runs(
    request: Request,
    job: Annotated[str | None, Query(max_length=64)] = None,
    state: RunState | None = None,
    before: Annotated[int | None, Query(ge=1, le=MAX_ID, description="A run's ID.")] = None,
    limit: Limit = 50,
) -> Response:
    """List runs, the latest first."""
    return json_response(await recent_runs(context(request).service, job, state, before, limit))


@router.get("/runs/{id}", responses={200: response_doc(RunDetail, "The run."), **problem_docs({404: "No such run."})})
async def read_run(
    request: Request,
    id: RunId,
    page: Annotated[int, Query(ge=1, le=100_000)] = 1,
    written: Annotated[bool, Query(description="For a held run, what it has written all the same.")] = False,
) -> Response:
    """Get a run, with what it holds, wrote or would write, and its remarks on rows: 200 of each to a page."""
    return json_response(await run_detail(context(request).service, id, page, written=written))


@router.get("/records", responses={200: list_response_doc(RecordReport, "Any that match.")})
async def find_records(request: Request, q: Annotated[str, Query(min_length=1, max_length=LONGEST_QUERY)]) -> Response:
    """Find records by ID, SKU or GTIN, and show how far each has come from the shop to each destination."""
    return json_response(await search(context(request).service, q))


@router.get("/set-aside", responses={200: list_response_doc(SetAside, "The first 200 of each job's.")})
async def list_set_aside(request: Request) -> Response:
    """List the records, rows, images and listings that jobs have left out so that the rest could go on."""
    return json_response(await set_aside(context(request).service))


@router.get("/actions", responses={200: list_response_doc(LoggedAction, "The latest first.")})
async def list_actions(request: Request, limit: Limit = 100) -> Response:
    """List the actions that people have asked for, by the dashboard, the API or a command."""
    return json_response(await logged_actions(context(request).service.store, limit))
