"""What routes are handed."""

from dataclasses import dataclass
from typing import Any

import msgspec
from fastapi import Request, Response

from shopsync.api.access import Tokens
from shopsync.api.signatures import Signatures
from shopsync.runtime.service import Service


@dataclass(frozen=True)
class Context:
    service: Service
    tokens: Tokens
    signatures: Signatures


def context(request: Request) -> Context:
    found: Context = request.app.state.context
    return found


def json_response(body: Any, status: int = 200) -> Response:
    """`body` may be bytes that are JSON already."""
    content = body if isinstance(body, bytes) else msgspec.json.encode(body)
    # Nothing between us and the caller may keep an answer: it would go stale, or reach someone else.
    return Response(content, status, {"Cache-Control": "no-store"}, "application/json")
