"""Brings one destination up to date. Each has its own cursors and runs, so one that is down holds up no other."""

import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct
from sqlalchemy import ColumnElement, func, null, select

from shopsync.catalogue.scope import Filter
from shopsync.logs import log
from shopsync.runs.lease import Lease
from shopsync.runs.run import Counts, Progress
from shopsync.settings import Scope, Settings
from shopsync.store.dialect import among, put_rows
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store
from shopsync.store.tables import collections, deliveries, entries

_PAGE_SIZE = 1000
# With rules, each record must be loaded to be matched.
_FILTERED_PAGE_SIZE = 200
# In place of a change number: the destination may hold the record, in any form.
_UNKNOWN = 0


class Change(NamedTuple):
    id: int
    change_number: int
    history: int
    is_removal: bool


class Destination(Protocol):
    async def deliver(self, collection: str, changes: Sequence[Change], mark: str) -> None:
        """Return once it has them. A retry brings the same changes and mark; a resend by force, another mark."""

    async def aclose(self) -> None: ...


class Backlog(Struct):
    # Catalogue entries not yet looked at, whether or not they will turn out to be in scope.
    waiting: int
    lag_seconds: float


class _Cursor(Struct, frozen=True):
    change_number: int = 0
    rules: int = 0
    # Counts restarts by force, so that a run under way can't take one for its own place.
    resets: int = 0


class Push:
    def __init__(self, settings: Settings, store: Store, name: str, scope: Scope, destination: Destination) -> None:
        self.name = name
        self.destination = destination
        self._store = store
        self._pages_per_step = settings.sync.pages_per_step
        self._filters = {collection: Filter(scope, collection) for collection in settings.collections_in(scope)}
        self._cursors = {
            collection: SavedPlace(store, f"push:{name}:{collection}", _Cursor()) for collection in self._filters
        }

    @property
    def job_name(self) -> str:
        return f"push:{self.name}"

    async def has_work(self) -> bool:
        last_changes = {row.name: row.last_change for row in await self._store.rows(select(collections))}
        for collection in self._filters:
            if self._after(collection, await self._cursors[collection].load()) < last_changes[collection]:
                return True
        return False

    async def backlog(self) -> Backlog:
        waiting, oldest = 0, time.time()
        for collection in self._filters:
            after = self._after(collection, await self._cursors[collection].load())
            query = select(func.count(), func.min(entries.c.changed_at))
            ((count, changed_at),) = await self._store.rows(
                query.where(entries.c.collection == collection, entries.c.change_number > after)
            )
            waiting, oldest = waiting + count, min(oldest, changed_at or oldest)
        return Backlog(waiting, round(time.time() - oldest, 1) if waiting else 0)

    async def step(self, lease: Lease) -> bool:
        lease.progress.total = lease.progress.total or (await self.backlog()).waiting
        more = False
        for collection, saved in self._cursors.items():
            for _ in range(self._pages_per_step):
                cursor = await saved.load()
                last, changes, is_full = await self._next(collection, self._after(collection, cursor), lease.progress)
                if last is None:
                    break
                await self._deliver(
                    collection, changes, f"{cursor.resets}:{self._filters[collection].signature}", lease
                )
                await saved.move(cursor, _Cursor(last, self._filters[collection].signature, cursor.resets))
                await lease.save(None)
                if not is_full:
                    break
            else:
                more = True
        return more

    async def dry_run(self, *, force: bool) -> Progress:
        progress = Progress()
        for collection, saved in self._cursors.items():
            after: int | None = 0 if force else self._after(collection, await saved.load())
            while after is not None:
                after, changes, _ = await self._next(collection, after, progress, force=force)
                _count(progress.of(collection), changes)
        return progress

    async def forget(self) -> None:
        """Send everything once more, however many runs that takes."""
        async with self._store.write() as connection:
            ours = deliveries.c.destination == self.name
            await connection.execute(deliveries.update().where(ours).values(change_number=_UNKNOWN))
        for saved in self._cursors.values():
            while not await saved.move(cursor := await saved.load(), _Cursor(resets=cursor.resets + 1)):
                pass

    def _after(self, collection: str, cursor: _Cursor) -> int:
        """Under new rules, any record may have come into scope or left it."""
        return cursor.change_number if cursor.rules == self._filters[collection].signature else 0

    async def _next(
        self, collection: str, after: int, progress: Progress, *, force: bool = False
    ) -> tuple[int | None, list[Change], bool]:
        """The next page's last change number, what it means for the destination, and whether the page was full."""
        rules = self._filters[collection]
        size = _FILTERED_PAGE_SIZE if rules.signature else _PAGE_SIZE
        item = entries.c.item if rules.signature else null()
        page = await self._store.rows(
            select(entries.c.record_id, entries.c.change_number, entries.c.history, entries.c.is_removal, item)
            .where(entries.c.collection == collection, entries.c.change_number > after)
            .order_by(entries.c.change_number)
            .limit(size)
        )
        if not page:
            return None, [], False
        query = select(deliveries.c.id, deliveries.c.change_number).where(*self._ours(collection))
        held = {
            row[0]: row[1] for row in await self._store.rows(query.where(among(deliveries.c.id, (r[0] for r in page))))
        }
        changes = []
        for record_id, change_number, history, is_removal, item in page:
            if not is_removal and (not rules.signature or rules.admits(item)):
                if force or held.get(record_id) != change_number:
                    changes.append(Change(record_id, change_number, history, is_removal=False))
            # A site that also polls may hold a record that it was never told of.
            elif record_id in held or not rules.signature:
                changes.append(Change(record_id, change_number, history, is_removal=True))
        progress.advance(collection, len(page))
        return page[-1][1], changes, len(page) == size

    async def _deliver(self, collection: str, changes: list[Change], mark: str, lease: Lease) -> None:
        if not changes:
            return
        kept = [change for change in changes if not change.is_removal]
        # Noted first: if we die after sending, a later removal must still be sent.
        async with self._store.write() as connection:
            await lease.check(connection)
            await put_rows(
                connection, deliveries, [(self.name, collection, c.id, _UNKNOWN) for c in kept], replace=True
            )
        await self.destination.deliver(collection, changes, mark)
        async with self._store.write() as connection:
            await lease.check(connection)
            rows = [(self.name, collection, change.id, change.change_number) for change in kept]
            await put_rows(connection, deliveries, rows, replace=True)
            removed = among(deliveries.c.id, (change.id for change in changes if change.is_removal))
            await connection.execute(deliveries.delete().where(*self._ours(collection), removed))
        _count(lease.progress.of(collection), changes)
        log.info("record.pushed", destination=self.name, collection=collection, ids=[change.id for change in changes])

    def _ours(self, collection: str) -> tuple[ColumnElement[bool], ...]:
        return deliveries.c.destination == self.name, deliveries.c.collection == collection


def _count(counts: Counts, changes: list[Change]) -> None:
    removals = sum(change.is_removal for change in changes)
    counts.removed += removals
    counts.changed += len(changes) - removals
