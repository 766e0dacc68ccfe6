"""The admin routes that change something: they start, pause and approve jobs and runs, and take uploads."""

from tempfile import TemporaryFile
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response

from shopsync.app.api.access import caller
from shopsync.app.api.admin_routes import AdminRouter, RunId
from shopsync.app.api.context import body_within, context, current_features, json_response
from shopsync.app.api.schemas import problem_docs, response_doc
from shopsync.app.ops.actions import Actions, Outcome
from shopsync.catalogue.readings import MAX_ID
from shopsync.features.imports.feature import ImportFeature
from shopsync.runs.run import Run, Trigger

_UNKNOWN = {404: "No such job, run, import or file."}
_RETURNS_RUN: dict[str, Any] = {
    "status_code": 202,
    "responses": {
        202: response_doc(Run, "The run, which waits for a worker."),
        **problem_docs({**_UNKNOWN, 409: "The job is paused."}),
    },
}
_RETURNS_OUTCOME: dict[str, Any] = {
    "responses": {200: response_doc(Outcome, "Done."), **problem_docs({**_UNKNOWN, 409: "A job is paused."})}
}
_FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}

router = AdminRouter()
router.dependencies.append(Depends(current_features))


def _actions(request: Request) -> Actions:
    return Actions(context(request).service, Trigger.API, caller(request))


@router.post("/jobs/{name}", **_RETURNS_RUN)
async def start_job(request: Request, name: str) -> Response:
    """Queue a job that `/status` lists, such as `incremental`. Requests made before the run begins share it."""
    return json_response(await _actions(request).run(name), 202)


@router.post("/jobs/{name}/resync", **_RETURNS_RUN)
async def resync(request: Request, name: str) -> Response:
    """Read or send everything again, or take an import's last file again."""
    return json_response(await _actions(request).resync(name), 202)


@router.post("/jobs/{name}/retry", **_RETURNS_RUN)
async def retry(request: Request, name: str) -> Response:
    """Try again the items that the job has set aside."""
    return json_response(await _actions(request).retry(name), 202)


@router.post("/jobs/{name}/pause", **_RETURNS_OUTCOME)
async def pause(request: Request, name: str) -> Response:
    """Stop the job, its run under way included, until it is resumed."""
    return json_response(await _actions(request).pause(name))


@router.post("/jobs/{name}/resume", **_RETURNS_OUTCOME)
async def resume(request: Request, name: str) -> Response:
    """Switch a paused job on."""
    return json_response(await _actions(request).resume(name))


@router.post("/jobs/{name}/release", **_RETURNS_OUTCOME)
async def release(request: Request, name: str) -> Response:
    """Take a stuck run from its worker. The run goes on from its last checkpoint."""
    return json_response(await _actions(request).release(name))


@router.post("/queue/clear", **_RETURNS_OUTCOME)
async def clear_queue(request: Request, job: str | None = None) -> Response:
    """Cancel waiting runs. With no job, also drop the waiting webhooks, and queue a scan instead."""
    return json_response(await _actions(request).clear(job))


@router.post("/runs/{id}/approve", **_RETURNS_RUN)
async def approve(request: Request, id: RunId) -> Response:
    """Let a held run do what it listed. Gives the run that does so, which may be the same one, already done."""
    return json_response(await _actions(request).approve(id), 202)


@router.post("/runs/{id}/cancel", responses={200: response_doc(Run, "The run."), **problem_docs(_UNKNOWN)})
async def cancel(request: Request, id: RunId) -> Response:
    """Stop a run, or reject what a held one would do."""
    return json_response(await _actions(request).cancel(id))


@router.post("/runs/{id}/undo", **_RETURNS_RUN)
async def undo(request: Request, id: RunId) -> Response:
    """Put back the values that a run replaced on a site, unless they have changed since."""
    return json_response(await _actions(request).undo(id), 202)


@router.post(
    "/imports/{name}/files",
    status_code=202,
    responses=_RETURNS_RUN["responses"] | problem_docs({413: "Over the import's `max_bytes`."}),
    openapi_extra={"requestBody": _FILE_BODY},
)
async def upload(request: Request, name: str, filename: Annotated[str, Query(max_length=255)] = "upload") -> Response:
    """Keep a file, and queue its dry run. Once that has begun, its `progress.imported.file_id` names the file."""
    limit = context(request).service.features.named(ImportFeature, name).files.max_bytes
    with TemporaryFile() as file:
        async with (actions := _actions(request)).receiving(name):
            async for chunk in body_within(request, limit, f"imports.{name}.max_bytes"):
                file.write(chunk)
        return json_response(await actions.upload(name, file, filename), 202)


@router.post("/imports/{name}/files/{id}", **_RETURNS_RUN)
async def apply(
    request: Request, name: str, id: RunId, dry_run: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
) -> Response:
    """Import a kept file. Given the ID of its `dry_run`, it is written only if it would still do what that showed."""
    return json_response(await _actions(request).apply(name, id, dry_run), 202)


@router.post("/alerts/test", **_RETURNS_OUTCOME)
async def test_alerts(request: Request) -> Response:
    """Send a test alert to the chat and by email, as far as those are configured."""
    return json_response(await _actions(request).test_alerts())
