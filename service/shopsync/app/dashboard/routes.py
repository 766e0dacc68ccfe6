"""What the dashboard's pages and forms share: requiring sign-in, reading forms, and showing errors as pages."""

import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from shopsync.app.api.context import current_features
from shopsync.app.api.problems import explain_error
from shopsync.app.dashboard.rendering import page, redirect_to
from shopsync.app.dashboard.sessions import Session
from shopsync.core.errors import ShopsyncError, TooLargeError, advice_of

FORM_BYTES = 16 * 1024
# The form with a mapping has several controls for each attribute.
_LONG_FORM_BYTES, _LONG_FORM_FIELDS = 2**20, 3000


class AlreadyDoneError(Exception):
    """A page or form belongs to something that is finished. The browser is led to `path`, and shown the notice."""

    def __init__(self, path: str, notice: str) -> None:
        super().__init__(notice)
        self.path = path


class _UnaskedQuestionError(Exception):
    """A form has a question that no script has asked. It is shown on a page, with the form's other `fields`."""

    def __init__(self, question: str, fields: dict[str, str]) -> None:
        super().__init__(question)
        self.fields = fields


class _PageRoute(APIRoute):
    """A route that answers an error with an HTML page: the sign-in form for 401 and 429, otherwise the error page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def with_errors_as_pages(request: Request) -> Response:
            request.state.began_at = time.monotonic()
            try:
                return await handle(request)
            except AlreadyDoneError as done:
                return redirect_to(request, done.path, str(done))
            except _UnaskedQuestionError as unasked:
                return page(request, "question", question=str(unasked), fields=unasked.fields)
            except (HTTPException, RequestValidationError, ShopsyncError) as error:
                found = explain_error(request, error)
                template = "sign_in" if found.status in (401, 429) else "error"
                return page(
                    request, template, found.status, found.headers, reason=found.detail, advice=advice_of(error)
                )

        return with_errors_as_pages


async def _admit(request: Request) -> None:
    await Session(request).admit()


def page_router(*, is_open: bool = False) -> APIRouter:
    """Creates a router under /admin. Its routes need the admin to be signed in, unless it `is_open`."""
    dependencies = [] if is_open else [Depends(_admit), Depends(current_features)]
    return APIRouter(prefix="/admin", route_class=_PageRoute, include_in_schema=False, dependencies=dependencies)


@asynccontextmanager
async def read_form(request: Request, file_bytes: int = 0, *, is_long: bool = False) -> AsyncIterator[FormData]:
    """Parses a posted form, after checking its origin and length. `file_bytes` limits the size of an upload."""
    Session(request).check_origin()
    # Checking the declared length is enough, since the HTTP server reads no more than that.
    if not (length := request.headers.get("content-length", "")).isdecimal() or "transfer-encoding" in request.headers:
        raise HTTPException(411, "The form must come with its length.")
    form_bytes, fields = (_LONG_FORM_BYTES, _LONG_FORM_FIELDS) if is_long else (FORM_BYTES, 10)
    if int(length) > file_bytes + form_bytes:
        raise TooLargeError(f"That is over the limit of {file_bytes or form_bytes:,} bytes.")
    async with request.form(max_files=1, max_fields=fields) as form:
        yield form


@asynccontextmanager
async def checked_form(request: Request, file_bytes: int = 0, *, is_long: bool = False) -> AsyncIterator[FormData]:
    """Parses a posted form as `read_form` does, and raises 403 unless it has the session's CSRF token.

    A form with a question to `ask` is not carried out. The question is shown, and "Yes" sends the form without it.
    """
    async with read_form(request, file_bytes, is_long=is_long) as form:
        Session(request).check_form(form.get("csrf"))
        if question := form.get("ask"):
            raise _UnaskedQuestionError(str(question), {key: str(form[key]) for key in form if key != "ask"})
        yield form
