"""Turns every error into an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from shopsync.core.display import visible
from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.core.logs import log_failure

MEDIA_TYPE = "application/problem+json"
_STATUS_BY_CODE = {
    "not_found": 404,
    "no_record": 404,
    "removed": 404,
    "paused": 409,
    "cursor_gone": 410,
    "too_large": 413,
    "not_ready": 503,
}
_CODE_BY_STATUS = {
    400: "usage",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    422: "usage",
    503: "unavailable",
}


class Problem(msgspec.Struct):
    """The body of an error, as RFC 9457 defines it. `detail` is for people, and `code` for programs."""

    type: str
    title: str
    status: int
    detail: str
    code: str


def problem_response(
    status: int, detail: str, code: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """Builds a response with a problem document. Without a `code`, it gets the usual one for its status."""
    code = code or _CODE_BY_STATUS.get(status, "error")
    document = Problem("about:blank", HTTPStatus(status).phrase, status, detail, code)
    return Response(visible(msgspec.json.encode(document).decode()), status, headers, MEDIA_TYPE)


class ErrorAnswer(NamedTuple):
    """What to tell a caller about an error. The API sends it as a problem document, and the dashboard as a page."""

    status: int
    detail: str
    code: str | None = None
    headers: Mapping[str, str] | None = None


async def _answer(request: Request, error: Exception) -> Response:
    return problem_response(*explain_error(request, error))


def explain_error(request: Request, error: Exception) -> ErrorAnswer:
    """Chooses the HTTP status for an error, and a message that this caller may see."""
    match error:
        case HTTPException():
            return ErrorAnswer(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError():
            return ErrorAnswer(422, "; ".join(f"{cause['loc'][-1]}: {cause['msg']}" for cause in error.errors()))
        case ClientDisconnect():
            return ErrorAnswer(400, "the request was cut short")
        case UnavailableError():
            log_failure("request.failed", error, path=request.url.path)
            # The cause names hosts and users, which are no one else's business.
            cause = str(error) if getattr(request.state, "is_admin", False) else "the store is unavailable; try again"
            return ErrorAnswer(503, cause, headers={"Retry-After": "5"})
        case ShopsyncError():
            return ErrorAnswer(_STATUS_BY_CODE.get(error.code, 400), str(error), error.code)
    return ErrorAnswer(500, "an unexpected error; it is in the log")


def answer_with_problems(app: FastAPI) -> None:
    """Installs the handlers that make the application answer every error with a problem document."""
    for kind in (HTTPException, RequestValidationError, ClientDisconnect, ShopsyncError, Exception):
        app.add_exception_handler(kind, _answer)
