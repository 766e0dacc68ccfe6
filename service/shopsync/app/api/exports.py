"""The route /exports/NAME, from which Google, Meta and other programs fetch an export's file."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import formatdate, parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from shopsync.app.api.context import context
from shopsync.app.api.schemas import problem_docs
from shopsync.features.exports.feature import ExportFeature

if TYPE_CHECKING:
    from shopsync.features.exports.blocks import Edition
    from shopsync.features.exports.download import Download

# A fetcher may keep the file, but must ask before it uses it again. No cache on the way may keep it.
_HEADERS = {"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex"}
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)
_DOCS: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"description": "The whole file.", "content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}},
        304: {"description": "It has not changed since `If-None-Match` or `If-Modified-Since`."},
        **problem_docs(
            {
                401: "Not this export's token, or there is no such export.",
                404: "The address has more parts than a name.",
                413: "The export has too many items for its format.",
                422: "A parameter is out of range.",
                503: "The store is unavailable, or the file has not been made yet.",
            }
        ),
    },
    "openapi_extra": {"security": [{"exportToken": []}, {"exportPassword": []}]},
}

router = APIRouter()


@router.head("/exports/{name}", operation_id="check_export", **_DOCS)
@router.get("/exports/{name}", **_DOCS)
async def read_export(request: Request, name: str) -> Response:
    """Get an export's file. Its name may have any extension, for fetchers that go by that."""
    name = name.partition(".")[0]
    context(request).tokens.admit_fetcher(request, name)
    return await export_response(request, name, _HEADERS)


async def export_response(request: Request, name: str, headers: Mapping[str, str]) -> Response:
    """Answers with an export's file, or with 304 if the caller has it already."""
    feature = context(request).service.features.named(ExportFeature, name)
    is_zipped = bool(_GZIP.search(request.headers.get("accept-encoding", "")))
    if _is_unchanged(request, edition := await feature.edition()):
        return Response(None, 304, {**headers, **_validators(edition)})
    download = await feature.download()
    edition = download.edition
    headers = {**headers, **_validators(edition), "Content-Type": edition.media_type}
    headers["Content-Disposition"] = f'attachment; filename="{name}.{edition.extension}"'
    if is_zipped:
        headers["Content-Encoding"] = "gzip"
    # With its length, a fetcher can tell a transfer that broke off from a whole file.
    headers["Content-Length"] = str(await download.gzip_size() if is_zipped else download.size)
    chunks = download.gzip_chunks() if is_zipped else download.chunks()
    return _FileResponse(download, iter(()) if request.method == "HEAD" else chunks, headers)


def _validators(edition: "Edition") -> dict[str, str]:
    """Returns the headers for later conditional requests. The tag is weak, since it is the same with gzip."""
    modified = formatdate(min(edition.modified_at, time.time()), usegmt=True)
    return {"ETag": f'W/"{edition.tag}"', "Last-Modified": modified, "Vary": "Accept-Encoding"}


def _is_unchanged(request: Request, edition: "Edition") -> bool:
    if (tags := request.headers.get("if-none-match")) is not None:
        return tags.strip() == "*" or f'"{edition.tag}"' in tags
    with suppress(ValueError, OverflowError):
        since = parsedate_to_datetime(request.headers.get("if-modified-since", "")).timestamp()
        # A date can't tell apart two files of one second, and one in the future is from a wrong clock.
        earliest = edition.modified_at + 1 if edition.shares_its_second else edition.modified_at
        return earliest <= since <= time.time()
    return False


class _FileResponse(StreamingResponse):
    """Sends a download, and closes it however the request ends."""

    def __init__(self, download: "Download", chunks: Iterator[bytes], headers: Mapping[str, str]) -> None:
        super().__init__(chunks, headers=headers)
        self._download = download

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._download.close()
