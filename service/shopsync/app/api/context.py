"""What all routes share: access to the service, JSON responses, and reading a body within a size limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from fastapi import Request, Response

from shopsync.app.api.access import Tokens
from shopsync.app.api.signatures import Signatures
from shopsync.app.runtime.service import Service
from shopsync.core.display import visible
from shopsync.core.errors import TooLargeError, UnavailableError

# Nothing between us and the caller may keep an answer: it would go stale, or reach someone else.
NO_STORE = {"Cache-Control": "no-store"}


@dataclass(frozen=True)
class Context:
    """The objects that routes work with. The application has one, which `context(request)` returns."""

    service: Service
    tokens: Tokens
    signatures: Signatures
    # A request holds this while it reads a supplier's file. A large workbook takes much memory.
    reading_files: asyncio.Lock = field(default_factory=asyncio.Lock)


def context(request: Request) -> Context:
    found: Context = request.app.state.context
    return found


async def current_features(request: Request) -> AsyncIterator[None]:
    """A dependency for routes that use features. It keeps those open until the request is answered.

    The request may follow one by which another process has just saved an import, so that is looked for first.
    """
    service = context(request).service
    with suppress(UnavailableError):  # the route reports that, if it needs the store
        await service.adopt_saved_imports()
    async with service.assembly.in_use():
        yield


def json_response(body: Any, status: int = 200) -> Response:
    """Returns `body` as a JSON response that must not be cached. If `body` is bytes, it must be JSON already."""
    content = body if isinstance(body, bytes) else visible(msgspec.json.encode(body).decode())
    return Response(content, status, NO_STORE, "application/json")


async def body_within(request: Request, limit: int, setting: str) -> AsyncIterator[bytes]:
    """Yields the request's body in chunks, and raises TooLargeError, naming `setting`, if it is over `limit` bytes.

    Starlette's own limit is not used, since it answers in plain text and not with a problem document.
    """
    declared, size = request.headers.get("content-length", ""), 0
    if not declared.isdecimal() or int(declared) <= limit:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > limit:
                break
            yield chunk
        else:
            return
    raise TooLargeError(f"the body is over the limit of {limit} bytes ({setting})")
