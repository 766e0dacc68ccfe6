"""Fetches objects such as products or terms from a REST list route, by their IDs."""

from collections.abc import Iterable, Sequence
from typing import Any

from more_itertools import chunked

from shopsync.core.errors import UnavailableError
from shopsync.wordpress.rest.api import Json, NoRouteError, RefusedError, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE


class NotShownError(UnavailableError):
    """The shop refuses to return an object that is needed to build a record, such as a variation or a term."""


async def by_ids(api: ShopApi, route: str, ids: Iterable[int], fields: Sequence[str], **query: Any) -> dict[int, Json]:
    """Fetches objects by ID with the route's `include` parameter. IDs that the route does not return are left out."""
    found: dict[int, Json] = {}
    for some in chunked(sorted(set(ids)), PAGE_SIZE):
        answer = await api.list(route, include=some, per_page=PAGE_SIZE, context="edit", _fields=fields, **query)
        found |= {member["id"]: member for member in answer.body}
    return found


async def fetch_one_by_one(api: ShopApi, route: str, ids: Iterable[int], fields: Sequence[str]) -> dict[int, Json]:
    """Fetches objects by ID, with one request each. An ID is left out of the result only if it does not exist."""
    found = {}
    for member_id in ids:
        try:
            found[member_id] = (await api.get(f"{route}/{member_id}", context="edit", _fields=fields)).body
        except RefusedError as error:
            if error.status != 404 or isinstance(error, NoRouteError):
                raise NotShownError(str(error)) from None
    return found


async def all_by_ids(api: ShopApi, route: str, ids: set[int], fields: Sequence[str]) -> dict[int, Json]:
    """Fetches objects by ID in bulk, then makes a separate request for each ID that was not returned."""
    found = await by_ids(api, route, ids, fields)
    return found | await fetch_one_by_one(api, route, ids - found.keys(), fields)
