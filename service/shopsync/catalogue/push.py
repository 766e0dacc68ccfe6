"""Sends the catalogue's changes to one destination: a webhook subscriber or a mirror site.

Every change in the catalogue has a rising number. Each destination has its own runs, and its own cursor (the last
number handled) for each collection, so its outage does not delay the others. Its scope says which records it gets.
"""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap64
from sqlalchemy import ColumnElement, func, null, select

from shopsync.catalogue.push_cursor import PushCursor, SavedPushCursor
from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.logs import log
from shopsync.runs.lease import Lease
from shopsync.runs.run import Progress
from shopsync.settings import Scope, Settings
from shopsync.store.dialect import among, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import collections, deliveries, entries

# Pages are this small when a scope has rules, since each record must then be loaded to be matched.
_FILTERED_PAGE_SIZE = 200
# Such pages are joined for a mirror, up to this many records in and out of its scope.
_LARGEST_JOINED_PAGE = 10_000
# A delivery is stored with this change number while it is unknown which form of the record the destination has.
_UNKNOWN = 0


class RecordChange(NamedTuple):
    """One change to send to a destination: a record to write, or one to remove."""

    id: int
    change_number: int
    history: int
    is_removal: bool


class Destination(Protocol):
    """What a `Push` delivers changes to: a subscriber or a mirror."""

    page_size: int
    # Whether the destination can tell by itself which records it holds. If so, no deliveries are noted, and it is given
    # every record that is out of scope as a removal.
    knows_its_records: bool

    def signature(self, collection: str) -> str:
        """Returns a signature of the settings that shape what is sent. When it changes, everything is sent again."""

    async def is_ready(self, collection: str) -> bool: ...

    async def deliver(
        self, collection: str, changes: Sequence[RecordChange], stamp: str, lease: Lease, *, is_resend: bool
    ) -> None:
        """Delivers the changes and adds them to the run's counts. It returns only once the destination has them.

        A retry brings the same changes and `stamp`. A forced resend brings another stamp. `is_resend` is set while
        everything is being sent from the beginning, so the destination must not rely on what it had before.
        """

    async def aclose(self) -> None: ...


class Backlog(Struct):
    """How far a destination is behind the catalogue."""

    # Catalogue entries not yet looked at, whether or not they will turn out to be in scope.
    waiting: int
    lag_seconds: float


class Push:
    """Follows the catalogue for one destination, with a saved cursor for each collection, and delivers the changes."""

    def __init__(
        self, settings: Settings, store: Store, name: str, scope: Scope, destination: Destination, pages_per_step: int
    ) -> None:
        self.name = name
        self.destination = destination
        self._store = store
        self._pages_per_step = pages_per_step
        self._filters = {collection: ScopeFilter(scope, collection) for collection in settings.collections_in(scope)}
        self._cursors = {collection: SavedPushCursor(store, self.job_name, collection) for collection in self._filters}

    @property
    def job_name(self) -> str:
        return f"push:{self.name}"

    async def has_work(self) -> bool:
        last_changes = {row.name: row.last_change for row in await self._store.rows(select(collections))}
        for collection in self._filters:
            is_behind = await self.is_behind(collection, last_changes[collection])
            if is_behind and await self.destination.is_ready(collection):
                return True
        return False

    async def backlog(self) -> Backlog:
        waiting, oldest = 0, time.time()
        for collection in self._filters:
            after = self._resume_after(collection, cursor := await self._cursors[collection].load())
            query = select(func.count(), func.min(entries.c.changed_at))
            ((count, changed_at),) = await self._store.rows(
                query.where(entries.c.collection == collection, entries.c.change_number > after)
            )
            waiting, oldest = waiting + count, min(oldest, max(changed_at or oldest, cursor.restarted_at))
        return Backlog(waiting, round(time.time() - oldest, 1) if waiting else 0)

    async def step(self, lease: Lease) -> bool:
        """Delivers up to `pages_per_step` pages of each collection. Returns whether more remains."""
        lease.progress.total = lease.progress.total or (await self.backlog()).waiting
        more = False
        for collection, saved in self._cursors.items():
            if not await self.destination.is_ready(collection):
                continue
            for _ in range(self._pages_per_step):
                cursor = await saved.load()
                if cursor.signature != self.destination.signature(collection):
                    await self._forget(collection)
                    cursor = await saved.load()
                after = self._resume_after(collection, cursor)
                last, changes, is_full = await self._next_page(collection, after, lease.progress)
                if last is None:
                    if cursor.is_resending:
                        await saved.move(cursor, cursor.at_the_end())
                    break
                rules = self._filters[collection].signature
                is_resend = not after or cursor.is_resending
                await self._deliver(collection, changes, f"{cursor.resets}:{rules}", lease, is_resend=is_resend)
                since = cursor.restarted_at if after or cursor.resync_run else time.time()
                moved = replace(cursor, change_number=last, rules=rules, restarted_at=since, is_resending=is_resend)
                if cursor.rules != rules:  # Cancelling a resync must not skip what new rules bring into scope.
                    moved = replace(moved, before_resync=0)
                await lease.renew()  # A run that has been stopped must not pass a page that it can't count.
                await saved.move(cursor, moved if is_full else moved.at_the_end())
                await lease.save(None)
                if not is_full:
                    break
            else:
                more = True
        return more

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        """Reports all that a push would deliver, without writing it or moving a cursor. It takes a single step."""
        for collection, saved in self._cursors.items():
            cursor = await saved.load()
            is_all = force or bool(lease.only) or cursor.signature != self.destination.signature(collection)
            start = 0 if is_all else self._resume_after(collection, cursor)
            is_resend = not start or cursor.is_resending
            async for changes in self.changes(collection, start, force=is_all):
                changes = [change for change in changes if lease.includes(change.id)]
                lease.progress.advance(collection, len(changes))
                await self.destination.deliver(collection, changes, "", lease, is_resend=is_resend)
        return False

    async def changes(self, collection: str, start: int, *, force: bool) -> AsyncIterator[list[RecordChange]]:
        """Yields the changes after the change number `start`, page by page, without moving the cursor."""
        after: int | None = start
        while after is not None:
            after, changes, _ = await self._next_page(collection, after, Progress(), force=force)
            yield changes

    async def pending_ids(self, collection: str) -> BitMap64:
        """Returns the IDs of the records whose last change is yet to be looked at."""
        after = self._resume_after(collection, await self._cursors[collection].load())
        query = select(entries.c.record_id).where(entries.c.collection == collection, entries.c.change_number > after)
        return BitMap64(row.record_id for row in await self._store.rows(query))

    async def is_behind(self, collection: str, change_number: int) -> bool:
        """Returns whether the change with this number is still waiting to be sent to the destination."""
        return await self.position(collection) < change_number

    async def position(self, collection: str) -> int:
        """Returns the number of the last change that has been sent to the destination."""
        return self._resume_after(collection, await self._cursors[collection].load())

    async def describe(self, collection: str, record_id: int, change_number: int) -> str:
        """Returns a phrase for a person that says whether a record's last change has been sent to the destination."""
        if collection not in self._filters:
            return "does not follow this collection"
        if await self.is_behind(collection, change_number):
            return "has yet to be told of the last change"
        if await self._delivered(collection, [record_id]):
            return "has been told of the last change"
        return "does not have it: it is not public, or not in its scope"

    async def forget(self) -> None:
        """Resets the cursors, so that everything is sent once more, however many runs that takes."""
        for collection in self._cursors:
            await self._forget(collection)

    async def drop_cursor(self, collection: str) -> None:
        """Forgets how far a collection that is no longer followed was sent, so that it is sent whole if it returns."""
        saved = SavedPushCursor(self._store, self.job_name, collection)
        await saved.move(await saved.load(), PushCursor())

    async def begin_resync(self, run_id: int) -> None:
        """Does as `forget`, for a run that a person has asked for. Cancelling that run calls the resync off."""
        for collection in self._cursors:
            await self._forget(collection, resync_run=run_id)

    async def resynced_at(self) -> float:
        """Returns when the last resync that sent everything began, or 0 if there has been none."""
        cursors = [await saved.load() for one, saved in self._cursors.items() if await self.destination.is_ready(one)]
        return min((cursor.resynced_at for cursor in cursors), default=0)

    async def _forget(self, collection: str, *, resync_run: int = 0) -> None:
        async with self._store.write() as connection:
            await connection.execute(deliveries.update().where(*self._ours(collection)).values(change_number=_UNKNOWN))
        saved, signature = self._cursors[collection], self.destination.signature(collection)
        while True:
            cursor = await saved.load()
            if resync_run:
                new = cursor.restarted_for_resync(signature, self._filters[collection].signature, resync_run)
            else:
                new = cursor.restarted(signature)
            if await saved.move(cursor, new):
                return

    def _resume_after(self, collection: str, cursor: PushCursor) -> int:
        """Returns the change number to go on from: the cursor's, or 0 if the settings have changed.

        Under new rules, any record may have come into scope or left it.
        """
        settings = self._filters[collection].signature, self.destination.signature(collection)
        return cursor.change_number if (cursor.rules, cursor.signature) == settings else 0

    async def _next_page(
        self, collection: str, after: int, progress: Progress, *, force: bool = False
    ) -> tuple[int | None, list[RecordChange], bool]:
        """Returns the next page's last change number, the changes to send, and whether the page was full.

        A mirror with a narrow scope would find only a record or two in each page, and pay for a batch each time. So its
        pages are joined until they have a batch of records to write.
        """
        if not (self._filters[collection].signature and self.destination.knows_its_records):
            return await self._read_page(collection, after, progress, force=force)
        by_id: dict[int, RecordChange] = {}  # A record that changes meanwhile is read twice.
        last, is_full, in_scope = None, True, 0
        while is_full and in_scope < self.destination.page_size and len(by_id) < _LARGEST_JOINED_PAGE:
            later, changes, is_full = await self._read_page(collection, last or after, progress, force=force)
            last = later or last
            by_id |= {change.id: change for change in changes}
            in_scope += sum(not change.is_removal for change in changes)
        # The removals go first, so that the records to write are not spread among them.
        return last, sorted(by_id.values(), key=lambda change: not change.is_removal), is_full

    async def _read_page(
        self, collection: str, after: int, progress: Progress, *, force: bool
    ) -> tuple[int | None, list[RecordChange], bool]:
        """Reads the entries after a change number with one query, and returns what `_next_page` does."""
        rules = self._filters[collection]
        size = _FILTERED_PAGE_SIZE if rules.signature else self.destination.page_size
        item = entries.c.item if rules.signature else null()
        page = await self._store.rows(
            select(entries.c.record_id, entries.c.change_number, entries.c.history, entries.c.is_removal, item)
            .where(entries.c.collection == collection, entries.c.change_number > after)
            .order_by(entries.c.change_number)
            .limit(size)
        )
        if not page:
            return None, [], False
        await rules.follow_renames(self._store)
        delivered = (
            {} if self.destination.knows_its_records else await self._delivered(collection, (row[0] for row in page))
        )
        changes = []
        for record_id, change_number, history, is_removal, item in page:
            if not is_removal and (not rules.signature or rules.admits(item)):
                if force or delivered.get(record_id) != change_number:
                    changes.append(RecordChange(record_id, change_number, history, is_removal=False))
            # A site that also polls may hold a record that it was never told of.
            elif record_id in delivered or not rules.signature or self.destination.knows_its_records:
                changes.append(RecordChange(record_id, change_number, history, is_removal=True))
        progress.advance(collection, len(page))
        return page[-1][1], changes, len(page) == size

    async def _delivered(self, collection: str, ids: Iterable[int]) -> dict[int, int]:
        """Returns the change number last delivered for each of these records that the destination may hold."""
        query = select(deliveries.c.id, deliveries.c.change_number).where(*self._ours(collection))
        return {row[0]: row[1] for row in await self._store.rows(query.where(among(deliveries.c.id, ids)))}

    async def _deliver(
        self, collection: str, changes: list[RecordChange], stamp: str, lease: Lease, *, is_resend: bool
    ) -> None:
        """Delivers changes. Unless the destination `knows_its_records`, also saves which records it now holds."""
        if not changes:
            return
        if self.destination.knows_its_records:
            await self.destination.deliver(collection, changes, stamp, lease, is_resend=is_resend)
            return
        kept = [change for change in changes if not change.is_removal]
        # The deliveries are noted first: if the process dies after sending, a later removal must still be sent.
        async with self._store.write() as connection:
            await lease.check(connection)
            rows = [(self.name, collection, change.id, _UNKNOWN) for change in kept]
            await put_rows(connection, deliveries, rows, replace=True)
        await self.destination.deliver(collection, changes, stamp, lease, is_resend=is_resend)
        async with self._store.write() as connection:
            await lease.check(connection)
            rows = [(self.name, collection, change.id, change.change_number) for change in kept]
            await put_rows(connection, deliveries, rows, replace=True)
            removed = among(deliveries.c.id, (change.id for change in changes if change.is_removal))
            await connection.execute(deliveries.delete().where(*self._ours(collection), removed))
        log.info("record.pushed", destination=self.name, collection=collection, ids=[change.id for change in changes])

    def _ours(self, collection: str) -> tuple[ColumnElement[bool], ...]:
        return deliveries.c.destination == self.name, deliveries.c.collection == collection
