from typing import Any

from fastapi import APIRouter, Request, Response

from shopsync.api.context import context, json_response
from shopsync.api.schemas import Pong, answer, problems
from shopsync.ops.status import Status, report
from shopsync.runs.run import Run

_SECURITY: dict[str, Any] = {"security": [{"adminToken": []}]}
_REFUSALS = {401: "No valid admin token."}

router = APIRouter()


@router.get("/ping", responses={200: answer(Pong, "The process is alive.")})
async def ping() -> Response:
    """Liveness, and nothing else."""
    return json_response(Pong("ok"))


@router.get(
    "/status",
    responses={
        200: answer(Status, "Healthy."),
        **problems(_REFUSALS),
        503: answer(Status, "Unhealthy: see `problems`."),
    },
    openapi_extra=_SECURITY,
)
async def read_status(request: Request) -> Response:
    """Whether everything is in step."""
    context(request).tokens.admit_admin(request)
    status = await report(context(request).service)
    return json_response(status, 200 if status.healthy else 503)


@router.post(
    "/jobs/{name}",
    status_code=202,
    responses={
        202: answer(Run, "The run, which waits for a worker."),
        **problems({**_REFUSALS, 404: "No such job.", 422: "A malformed name."}),
    },
    openapi_extra=_SECURITY,
)
async def start_job(request: Request, name: str) -> Response:
    """Queue a job that `/status` lists, such as `incremental`. Requests made before the run begins share it."""
    context(request).tokens.admit_admin(request)
    return json_response(await context(request).service.start_run(name, "api"), 202)
