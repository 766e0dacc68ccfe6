"""Serves the feed: the records in the store (shopsync's own database), in the order in which they last changed.

A reader is a site that fetches the feed. It may have include and exclude rules that limit which records it gets.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import bindparam, select

from shopsync.catalogue.cursor import Cursor
from shopsync.catalogue.edit import removal_item, select_with_entries
from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.errors import NotFoundError, UnavailableError, UsageError
from shopsync.store.store import Store
from shopsync.store.tables import collections, entries, histories, records

MAX_LIMIT = 200
FILLED_HEADER = "Shopsync-Filled"
_WATCH_SECONDS = 0.03

_HISTORY_AT = select(
    select(histories.c.history)
    .where(histories.c.collection == bindparam("collection"), histories.c.first_change <= bindparam("after"))
    .order_by(histories.c.first_change.desc())
    .limit(1)
    .scalar_subquery(),
    collections.c.last_change,
    collections.c.verified_at.is_not(None),
).where(collections.c.name == bindparam("collection"))
_ENTRIES_AFTER = (
    select(entries.c.change_number, entries.c.history, entries.c.record_id, entries.c.is_removal, entries.c.item)
    .where(entries.c.collection == bindparam("collection"), entries.c.change_number > bindparam("after"))
    .order_by(entries.c.change_number)
    .limit(bindparam("limit"))
)
_ITEM = select_with_entries(bindparam("collection"), entries.c.item, entries.c.is_removal).where(
    records.c.id == bindparam("id")
)


class LostHistoryError(UsageError):
    """The store was reset or restored after the cursor was issued, so the reader must start over."""

    code = "cursor_gone"


class NoRecordError(NotFoundError):
    """The collection has never had a public record with this ID."""

    code = "no_record"


class RemovedError(NotFoundError):
    """The record has been removed from the feed, or the reader's rules exclude it."""

    code = "removed"


class FeedPage(NamedTuple):
    """One page of a collection's feed. Each item is a record or a removal, as JSON."""

    items: list[bytes]
    next_cursor: Cursor
    has_more: bool
    # Whether the collection has been read to its end at least once.
    is_filled: bool


class Feed:
    """Serves pages and single records from the catalogue, and lets readers wait for the next change."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[asyncio.Event, tuple[str, int]] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._stopping = False

    async def page(
        self, collection: str, cursor: Cursor, limit: int, wait: float, rules: ScopeFilter | None
    ) -> FeedPage:
        """Return the items after the cursor. If there are none, wait up to `wait` seconds for a change."""
        page = await self._read(collection, cursor, limit, rules)
        if page.items or not wait or self._stopping:
            return page
        await self._wait_for_change(collection, page.next_cursor, wait)
        return await self._read(collection, cursor, limit, rules)

    async def item(self, collection: str, record_id: int, rules: ScopeFilter | None = None) -> bytes:
        """Return one record's feed item as JSON, or raise if it is not on the feed for this reader."""
        for _, item, is_removal in await self._store.rows(_ITEM, {"collection": collection, "id": record_id}):
            if rules:
                await rules.follow_renames(self._store)
            if is_removal or (rules and not rules.admits(item)):
                raise RemovedError(f"{record_id} has left {collection}")
            return bytes(item)
        raise NoRecordError(f"{collection} has no public record {record_id}")

    def stop_waiting(self) -> None:
        """End every reader's wait for a change, and make later requests return at once. This is for shutdown."""
        self._stopping = True
        for changed in self._waiting:
            changed.set()

    async def _read(self, collection: str, cursor: Cursor, limit: int, rules: ScopeFilter | None) -> FeedPage:
        parameters = {"collection": collection, "after": cursor.change_number}
        async with self._store.quick_reads() as run_query:
            heads = await run_query(_HISTORY_AT, parameters)
            history, last_change, is_filled = heads[0] if heads else (None, 0, False)
            if cursor.change_number and (history != cursor.history or last_change < cursor.change_number):
                raise LostHistoryError("the store was reset or restored since this cursor: start over without one")
            if cursor.rules != (signature := rules.signature if rules else 0):
                # Any record may have come into scope or left it.
                cursor, parameters["after"] = Cursor(rules=signature), 0
            if last_change == cursor.change_number:
                return FeedPage([], cursor, has_more=False, is_filled=is_filled)
            rows = await run_query(_ENTRIES_AFTER, {**parameters, "limit": limit + 1})
        served = rows[:limit]
        if rules:
            await rules.follow_renames(self._store)
        # What a reader holds is not known here, so every record outside its rules goes out as a removal.
        items = [
            item if is_removal or not rules or rules.admits(item) else removal_item(id_)
            for _, _, id_, is_removal, item in served
        ]
        next_cursor = Cursor(served[-1].change_number, served[-1].history, cursor.rules) if served else cursor
        return FeedPage(items, next_cursor, len(rows) > limit, is_filled)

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
        """Poll the collections' change numbers, and wake each reader whose collection has changed.

        One small query serves every waiting reader, and sees what any other process commits.
        """
        while self._waiting:
            waiting = list(self._waiting.items())
            with suppress(UnavailableError):  # each reader meets the outage when its wait ends
                rows = await self._store.rows(select(collections.c.name, collections.c.last_change))
                last_change = {row.name: row.last_change for row in rows}
                for changed, (collection, seen) in waiting:
                    if last_change.get(collection) != seen:
                        changed.set()
            await asyncio.sleep(_WATCH_SECONDS)
