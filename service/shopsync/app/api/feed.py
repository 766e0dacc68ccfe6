"""The routes under /feed, from which remote sites read the catalogue."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from isal import igzip

from shopsync.app.api.context import context, json_response
from shopsync.app.api.schemas import problem_docs, response_doc
from shopsync.catalogue.cursor import Cursor
from shopsync.catalogue.feed import FILLED_HEADER, MAX_LIMIT
from shopsync.catalogue.readings import MAX_ID
from shopsync.catalogue.scope import ScopeFilter

MAX_WAIT_SECONDS = 60
_MIN_BYTES_TO_ZIP, _MIN_BYTES_FOR_THREAD = 500, 2**20

_SECURITY: dict[str, Any] = {"security": [{"feedToken": []}]}
_REFUSALS = {
    401: "No valid feed token.",
    403: "Not over HTTPS, or the token is limited to other collections.",
    404: "No such collection or public record.",
    422: "A parameter is out of range.",
}


async def _admit(request: Request, collection: str) -> ScopeFilter | None:
    return context(request).tokens.admit_reader(request, collection)


TokenRules = Annotated[ScopeFilter | None, Depends(_admit)]
router = APIRouter()


@router.get(
    "/feed/{collection}",
    responses={
        200: response_doc("FeedPage", "Records in the order of their last change."),
        **problem_docs({**_REFUSALS, 400: "A damaged cursor.", 410: "The cursor's history is lost: start over."}),
    },
    openapi_extra=_SECURITY,
)
async def read_feed(
    request: Request,
    rules: TokenRules,
    collection: str,
    cursor: Annotated[str, Query(description="The last `next_cursor`. Leave it out to start.")] = "",
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 50,
    wait: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for a change.")] = 0,
) -> Response:
    """List the records that have changed since the cursor."""
    start = Cursor.decode(cursor, collection) if cursor else Cursor()
    page = await context(request).service.feed.page(collection, start, limit, wait, rules)
    end = b'],"next_cursor":"%b","has_more":%b}' % (
        page.next_cursor.encode(collection).encode(),
        b"true" if page.has_more else b"false",
    )
    # The page's opening and closing are added to its first and last item, so that the join is the only full copy.
    pieces = page.items or [b""]
    pieces[0] = b'{"items":[' + pieces[0]
    pieces[-1] += end
    body, headers = b",".join(pieces), {FILLED_HEADER: "true" if page.is_filled else "false", "Vary": "Accept-Encoding"}
    if len(body) >= _MIN_BYTES_TO_ZIP and "gzip" in request.headers.get("Accept-Encoding", ""):
        body, headers["Content-Encoding"] = await _zipped(body), "gzip"
    response = json_response(body)
    response.headers.update(headers)
    return response


async def _zipped(body: bytes) -> bytes:
    """Compresses the body as gzip with ISA-L, which is twice as fast as the zlib of Starlette's middleware."""
    if len(body) < _MIN_BYTES_FOR_THREAD:
        return igzip.compress(body, 1)
    return await asyncio.to_thread(igzip.compress, body, 1)


@router.get(
    "/feed/{collection}/{id}",
    responses={200: response_doc("Item", "The record as the feed has it."), **problem_docs(_REFUSALS)},
    openapi_extra=_SECURITY,
)
async def read_record(
    request: Request, rules: TokenRules, collection: str, id: Annotated[int, Path(ge=0, le=MAX_ID)]
) -> Response:
    """Get one public record."""
    return json_response(await context(request).service.feed.item(collection, id, rules))
