"""Reads the catalogue in the order of its changes."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import bindparam, select

from shopsync.catalogue.cursor import Cursor
from shopsync.errors import NotFoundError, UnavailableError, UsageError
from shopsync.store.store import Store
from shopsync.store.tables import collections, entries, histories, records

_WATCH_SECONDS = 0.03

_HISTORY_AT = select(
    select(histories.c.history)
    .where(histories.c.collection == bindparam("collection"), histories.c.first_change <= bindparam("after"))
    .order_by(histories.c.first_change.desc())
    .limit(1)
    .scalar_subquery(),
    collections.c.last_change,
).where(collections.c.name == bindparam("collection"))
_ENTRIES_AFTER = (
    select(entries.c.change_number, entries.c.history, entries.c.item)
    .where(entries.c.collection == bindparam("collection"), entries.c.change_number > bindparam("after"))
    .order_by(entries.c.change_number)
    .limit(bindparam("limit"))
)
_PUBLIC_ITEM = select(entries.c.item).where(
    records.c.collection == bindparam("collection"),
    records.c.id == bindparam("id"),
    records.c.fingerprint.is_not(None),
    entries.c.collection == records.c.collection,
    entries.c.change_number == records.c.change_number,
)


class LostHistoryError(UsageError):
    code = "cursor_gone"


class FeedPage(NamedTuple):
    items: list[bytes]
    next_cursor: Cursor
    has_more: bool


class Feed:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._stopping = False

    async def page(self, collection: str, cursor: Cursor, limit: int, wait: float = 0) -> FeedPage:
        page = await self._read(collection, cursor, limit)
        if page.items or not wait or self._stopping:
            return page
        await self._wait_for_change(collection, cursor, wait)
        return await self._read(collection, cursor, limit)

    async def item(self, collection: str, record_id: int) -> bytes:
        for (item,) in await self._store.rows(_PUBLIC_ITEM, {"collection": collection, "id": record_id}):
            return bytes(item)
        raise NotFoundError(f"{collection} has no public record {record_id}")

    def stop_waiting(self) -> None:
        self._stopping = True
        for changed in self._waiting:
            changed.set()

    async def _read(self, collection: str, cursor: Cursor, limit: int) -> FeedPage:
        place = {"collection": collection, "after": cursor.change_number}
        async with self._store.read() as connection:
            if cursor.change_number:
                history, last_change = (await connection.execute(_HISTORY_AT, place)).first() or (None, 0)
                if history != cursor.history or last_change < cursor.change_number:
                    raise LostHistoryError("the store was reset or restored since this cursor: start over without one")
                if last_change == cursor.change_number:
                    return FeedPage([], cursor, has_more=False)
            rows = (await connection.execute(_ENTRIES_AFTER, {**place, "limit": limit + 1})).all()
        served = rows[:limit]
        return FeedPage([row[2] for row in served], Cursor(*served[-1][:2]) if served else cursor, len(rows) > limit)

    async def _wait_for_change(self, collection: str, cursor: Cursor, seconds: float) -> None:
        changed = asyncio.Event()
        self._waiting[changed] = collection, cursor.change_number
        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await changed.wait()
        finally:
            del self._waiting[changed]

    async def _watch(self) -> None:
        """One small query serves every waiting reader, and sees what any other process commits."""
        while self._waiting:
            waiting = list(self._waiting.items())
            with suppress(UnavailableError):  # each reader meets the outage when its wait ends
                rows = await self._store.rows(select(collections.c.name, collections.c.last_change))
                last_change = {row.name: row.last_change for row in rows}
                for changed, (collection, seen) in waiting:
                    if last_change.get(collection) != seen:
                        changed.set()
            await asyncio.sleep(_WATCH_SECONDS)
