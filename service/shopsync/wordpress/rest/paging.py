"""Pages through a REST listing in order of ID, missing no item even if others are deleted meanwhile.

The API pages by offset, so a deletion moves later items to earlier pages. The items of a listing are called members.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import stop
from shopsync.wordpress.rest.api import Json

PAGE_SIZE = 100
# Each page repeats the last three members of the one before. If it doesn't, earlier records have been deleted, and
# others may have slid past unseen.
_STRIDE = PAGE_SIZE - 3

Member = TypeVar("Member")


class ListingPosition(Struct, frozen=True):
    """How far a listing has been read. `offset` is where the next request starts."""

    offset: int = 0
    # Everything up to this ID has been passed on.
    after: int = 0


class ListedPage(NamedTuple, Generic[Member]):
    """One page as the shop sent it: its members with their IDs, and the size of the whole listing."""

    members: list[tuple[int, Member]]
    total: int


class ListingSlice(NamedTuple, Generic[Member]):
    """One page without the members that earlier pages had, by ID, and the size of the whole listing."""

    members: dict[int, Member]
    total: int
    # This is where to go on from, or None at the end of the listing.
    next: ListingPosition | None


async def listing_slices(
    fetch: Callable[[int], Coroutine[None, None, ListedPage[Member]]],
    position: ListingPosition,
    *,
    pages: int,
    width: int,
) -> AsyncGenerator[ListingSlice[Member], None]:
    """Yields up to `pages` pages from `position` on, without repeats, and missing no ID that stays in the listing.

    `fetch` gets the page at an offset, and up to `width` pages are fetched ahead.

    Pages overlap, at offsets 0, 97, 194 and so on. Say the first page ends at ID 100, and ten of its records are then
    deleted. The page at 97 now begins at ID 108, so the overlap is missing. The reader steps back to offset 0, and
    passes on only the IDs above 100.
    """
    ahead: dict[int, asyncio.Task[ListedPage[Member]]] = {}
    stepped_back_from: set[ListingPosition] = set()
    last_ids: list[int] = []
    try:
        while pages > 0:
            members, total = await (ahead.pop(position.offset) if position.offset in ahead else fetch(position.offset))
            ids = [member_id for member_id, _ in members]
            if ids != sorted(set(ids)) or (len(ids) == PAGE_SIZE and ids == last_ids):
                raise UnavailableError(
                    "the shop ignores the order or the page that was asked for: is a cache in the way?"
                )
            last_ids = ids
            # If the overlap is missing a second time, that is because the key's user may not see those records.
            if position.offset and not (ids and ids[0] <= position.after) and position not in stepped_back_from:
                stepped_back_from.add(position)
                await stop(*ahead.values())
                ahead.clear()
                position = ListingPosition(position.offset - _STRIDE, position.after)
                continue
            fresh = {member_id: member for member_id, member in members if member_id > position.after}
            if position.offset + PAGE_SIZE >= total:
                yield ListingSlice(fresh, total, None)
                return
            position = ListingPosition(position.offset + _STRIDE, max(fresh, default=position.after))
            pages -= bool(fresh)
            for offset in range(position.offset, total - PAGE_SIZE + _STRIDE, _STRIDE)[: min(width, pages)]:
                if offset not in ahead:
                    ahead[offset] = asyncio.create_task(fetch(offset))
            yield ListingSlice(fresh, total, position)
    finally:
        await stop(*ahead.values())


def page_query(offset: int) -> Json:
    """Returns the query for the page at an offset, in order of ID.

    The order of IDs is the only one that is unique, is unaffected by edits, and does not depend on a clock.
    """
    return {"orderby": "id", "order": "asc", "per_page": PAGE_SIZE, "offset": offset}
