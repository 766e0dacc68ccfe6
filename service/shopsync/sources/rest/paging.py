"""Pages through a listing by ID without skipping, though the API pages by number and the shop is being edited."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from shopsync.errors import UnavailableError
from shopsync.tasks import stop

PAGE_SIZE = 100
# Each page begins with the end of the one before. If it doesn't, records ahead of it have left and others slid past.
_STRIDE = PAGE_SIZE - 3

Member = TypeVar("Member")


class Mark(Struct, frozen=True):
    offset: int = 0
    # Everything up to this ID has been passed on.
    after: int = 0


class Listed(NamedTuple, Generic[Member]):
    members: list[tuple[int, Member]]
    total: int


class Stretch(NamedTuple, Generic[Member]):
    members: dict[int, Member]
    total: int
    # Where to go on from, or None at the end.
    next: Mark | None


async def stretches(
    fetch: Callable[[int], Coroutine[None, None, Listed[Member]]], mark: Mark, *, pages: int, width: int
) -> AsyncGenerator[Stretch[Member], None]:
    """Up to `pages` stretches, which together hold every ID that was in the listing throughout."""
    ahead: dict[int, asyncio.Task[Listed[Member]]] = {}
    doubted: set[Mark] = set()
    last_ids: list[int] = []
    try:
        while pages > 0:
            members, total = await (ahead.pop(mark.offset) if mark.offset in ahead else fetch(mark.offset))
            ids = [member_id for member_id, _ in members]
            if ids != sorted(set(ids)) or (len(ids) == PAGE_SIZE and ids == last_ids):
                raise UnavailableError(
                    "the shop ignores the order or the page that was asked for: is a cache in the way?"
                )
            last_ids = ids
            # A second time, the overlap is missing because the key's user may not see those records.
            if mark.offset and not (ids and ids[0] <= mark.after) and mark not in doubted:
                doubted.add(mark)
                await stop(*ahead.values())
                ahead.clear()
                mark = Mark(mark.offset - _STRIDE, mark.after)
                continue
            fresh = {member_id: member for member_id, member in members if member_id > mark.after}
            if mark.offset + PAGE_SIZE >= total:
                yield Stretch(fresh, total, None)
                return
            mark = Mark(mark.offset + _STRIDE, max(fresh, default=mark.after))
            pages -= bool(fresh)
            for offset in range(mark.offset, total - PAGE_SIZE + _STRIDE, _STRIDE)[: min(width, pages)]:
                if offset not in ahead:
                    ahead[offset] = asyncio.create_task(fetch(offset))
            yield Stretch(fresh, total, mark)
    finally:
        await stop(*ahead.values())
