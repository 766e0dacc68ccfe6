"""The routes that the dashboard's forms post to: signing in and out, the action buttons, and uploads."""

import re
from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response
from starlette.datastructures import UploadFile

from shopsync.app.api.access import caller
from shopsync.app.api.context import context
from shopsync.app.dashboard.presses import Landing, press_once
from shopsync.app.dashboard.rendering import redirect_to
from shopsync.app.dashboard.repeats import ONCE_FOR_ALL_PAGES, run_that_did_it
from shopsync.app.dashboard.routes import checked_form, page_router, read_form
from shopsync.app.dashboard.sessions import Session
from shopsync.app.ops.actions import Actions, Outcome
from shopsync.core.errors import UsageError
from shopsync.core.logs import log
from shopsync.features.imports.feature import ImportFeature
from shopsync.runs.run import Run, Trigger

_DASHBOARD_PATH = re.compile(r"/admin(/(?:[\w/:-]|%3A)*)?(\?[!-~]*)?", re.ASCII)

open_router, router = page_router(is_open=True), page_router()


def actions_of(request: Request) -> Actions:
    return Actions(context(request).service, Trigger.DASHBOARD, caller(request))


def _safe_return_path(path: str) -> str:
    """Returns `path` if it is a dashboard page, and otherwise /admin, so that a form can't redirect anywhere else."""
    is_a_page = _DASHBOARD_PATH.fullmatch(path) and not path.startswith(("/admin/sign-", "/admin/do"))
    return path if is_a_page else "/admin"


@open_router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    async with read_form(request) as form:
        request.state.asked_for = _safe_return_path(str(form.get("back", "")))
        response = redirect_to(request, request.state.asked_for)
        try:
            await Session(request).begin(str(form.get("token", "")), response)
        except HTTPException as error:
            log.warning("sign_in.refused", caller=caller(request), reason=error.detail)
            raise
    async with actions_of(request).logging("sign in"):
        return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    session, response = Session(request), redirect_to(request, "/admin")
    async with checked_form(request):
        await session.end(response)
    return response


def _parse_id(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise UsageError("that is not an ID")
    return int(text)


@router.post("/do")
async def do(request: Request) -> Response:
    """Carries out a button's action. Then redirects to the run that it concerns, or back to the button's page."""
    async with checked_form(request) as form:
        action, subject, id_, back = (str(form.get(key, "")) for key in ("action", "subject", "id", "back"))
        token, seen_id = str(form.get("once", "")), _parse_id(str(form.get("seen", "0")))
    actions, service = actions_of(request), context(request).service
    known: dict[str, Callable[[], Awaitable[Run | Outcome]]] = {
        "run": lambda: actions.run(subject),
        "resync": lambda: actions.resync(subject, file_id=_parse_id(id_) if id_ else None),
        "retry": lambda: actions.retry(subject, _parse_id(id_) if id_ else None),
        "pause": lambda: actions.pause(subject),
        "resume": lambda: actions.resume(subject),
        "release": lambda: actions.release(subject),
        "clear": lambda: actions.clear(subject or None),
        "approve": lambda: actions.approve(_parse_id(id_)),
        "cancel": lambda: actions.cancel(_parse_id(id_), may_reject=False),
        "reject": lambda: actions.cancel(_parse_id(id_)),
        "undo": lambda: actions.undo(_parse_id(id_)),
        "apply": lambda: actions.apply(subject, _parse_id(id_), seen_id),
        "choose": lambda: actions.choose(subject, id_),
        "acknowledge": lambda: actions.acknowledge(subject, id_),
        "confirm-move": actions.confirm_move,
        "test-alerts": actions.test_alerts,
    }
    if action not in known:
        raise UsageError("there is no such action")

    async def act() -> Landing:
        may_be_done = action in ONCE_FOR_ALL_PAGES
        if may_be_done and (earlier := await run_that_did_it(service, action, subject, _parse_id(id_), seen_id)):
            return Landing(f"/admin/runs/{earlier.id}", "That was asked for already. This is its run.")
        if isinstance(result := await known[action](), Run):
            return Landing(f"/admin/runs/{result.id}")
        return Landing(_safe_return_path(back), result.message)

    landing = await press_once(service.store, token, f"{action} {subject} {id_}", act)
    return redirect_to(request, landing.path, landing.notice)


@router.post("/imports/{name}")
async def upload(request: Request, name: str) -> Response:
    """Keeps an uploaded import file, and redirects to its dry run."""
    actions, limit = actions_of(request), context(request).service.features.named(ImportFeature, name).files.max_bytes
    async with actions.receiving(name), checked_form(request, limit) as form:
        if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
            raise UsageError("choose a file first")
        return redirect_to(request, f"/admin/runs/{(await actions.upload(name, file.file, file.filename)).id}")
