"""Keeps the durable queue of hints. A hint is the ID of a record that may have changed, and must be read again.

The queue is in the store (shopsync's own database). A hint is set aside, which means retried only rarely, if the
process keeps crashing while it reads that record.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from typing import NamedTuple, Protocol

from sqlalchemy import case, func

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.runs.deaths import DEATHS_TO_ISOLATE, DEATHS_TO_SET_ASIDE, RiskyWork
from shopsync.runs.due_work import Condition, Work, WorkQueue
from shopsync.sources.bulk_hints import BulkHint, BulkHints, ids_in, written_keys_in
from shopsync.sources.database.patching import WrittenKeys
from shopsync.store.dialect import among
from shopsync.store.findings import SOURCE, Finding, Kind, replace_findings
from shopsync.store.store import Store
from shopsync.store.tables import collections, due_work

# WooCommerce never retries a webhook, so it is worth waiting for a store that is restarting.
_STORE_WAIT_SECONDS = 5
_BATCH_SIZE = 2000
_BACKOFF = Backoff(3, 300, growth=1.1)
_IS_SUSPECT = due_work.c.attempts >= DEATHS_TO_ISOLATE
_IS_SET_ASIDE = due_work.c.attempts >= DEATHS_TO_SET_ASIDE


class Act(Protocol):
    """Handles a batch of hints."""

    async def __call__(
        self, named: set[tuple[str, int]], from_webhooks: set[int], written_keys: WrittenKeys = ..., /
    ) -> None:
        """`named` has each hint's collection and ID, and `from_webhooks` the IDs that webhooks named."""


class Backlog(NamedTuple):
    """How many hints are waiting, and the arrival times of the oldest, the newest, and the newest from a webhook."""

    size: int
    first_at: float
    last_at: float | None
    last_webhook_at: float | None

    def plus(self, size: int, times: list[float]) -> "Backlog":
        """Returns the backlog with `size` more of shopsync's own hints, which arrived at these times."""
        if not size:
            return self
        times = [*times, *filter(None, (self.first_at, self.last_at))]
        return Backlog(self.size + size, min(times), max(times), self.last_webhook_at)


class HintQueue:
    """Stores hints, and hands them to workers in batches. A hint is deleted only once it has been acted on.

    Each hint is stored as a `Work` whose `kind` is the collection and whose `item` is the record's ID. `details` is set
    only on a hint that shopsync made itself, since such a hint does not show that webhooks work. The records that
    shopsync writes are named by bulk hints, which have a queue of their own.
    """

    def __init__(
        self, store: Store, claim_seconds: float, risky_work: RiskyWork, on_stored: Callable[[], None]
    ) -> None:
        self._risky_work = risky_work
        self._store = store
        self._queue = WorkQueue(store, "hints")
        self._bulk = BulkHints(store)
        self._is_bulks_turn = False
        self._claim_seconds = claim_seconds
        self._on_stored = on_stored
        self._unsaved: set[tuple[str, int, bool]] = set()
        # The first task is storing a batch, or has ended. The second will store `_unsaved` after that.
        self._last_commit: asyncio.Task[None] | None = None
        self._next_commit: asyncio.Task[None] | None = None
        self._quiet_until: dict[str, float] = {}

    async def add(self, collection: str, ids: Iterable[int], *, is_own: bool = False) -> None:
        """Stores hints, and returns once they are committed. Hints added during a commit go into the next commit."""
        self._unsaved.update((collection, record_id, is_own) for record_id in ids)
        self._next_commit = self._next_commit or asyncio.create_task(self._commit_unsaved())
        await asyncio.shield(self._next_commit)  # or a caller that is cancelled would fail the others

    async def add_bulk(self, collection: str, hints: list[BulkHint]) -> None:
        """Stores bulk hints, for records that shopsync has written."""
        await self._bulk.put(Work(collection, hint, item=len(hint.ids)) for hint in hints)
        log.info("hint.stored", collection=collection, ids=[id_ for hint in hints for id_ in hint.ids])
        self._on_stored()

    async def _commit_unsaved(self) -> None:
        if self._last_commit and not self._last_commit.done():
            await asyncio.wait([self._last_commit])
        batch, self._unsaved = self._unsaved, set()
        self._last_commit, self._next_commit = self._next_commit, None
        try:
            await self._save(batch)
        except Exception as error:
            log_failure("hint.refused", error, ids=sorted(record_id for _, record_id, _ in batch))
            raise

    async def _save(self, batch: set[tuple[str, int, bool]]) -> None:
        now, deadline = time.time(), time.monotonic() + _STORE_WAIT_SECONDS
        new = [Work(name, is_own or None, now, id_) for name, id_, is_own in batch]
        while True:
            try:
                await self._queue.put(new)
                break
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.2)
        for collection in {name for name, _, _ in batch}:
            ids = sorted(id_ for name, id_, _ in batch if name == collection)
            log.info("hint.stored", collection=collection, ids=ids)
        self._on_stored()

    async def waiting(self) -> int:
        """Returns the number of hints, whether they are due or not. A bulk hint counts once for each of its IDs."""
        return await self._queue.count() + (await self._bulk.size_and_times())[0]

    async def backlog_of(self, collection: str) -> Backlog:
        is_theirs = due_work.c.kind == collection
        return (await self._backlog(is_theirs)).plus(*await self._bulk.size_and_times(is_theirs))

    async def backlog_for(self, record_ids: Collection[int]) -> Backlog:
        times = await self._bulk.times_of(record_ids)
        return (await self._backlog(among(due_work.c.item, record_ids))).plus(len(times), times)

    async def _backlog(self, condition: Condition) -> Backlog:
        came_at = due_work.c.added_at
        times = func.min(came_at), func.max(came_at), func.max(case((due_work.c.details.is_(None), came_at)))
        return Backlog(*(await self._store.rows(self._queue.select(func.count(), *times).where(condition)))[0])

    async def has_due(self) -> bool:
        return await self._queue.has_due() or await self._bulk.has_due()

    async def set_aside(self) -> list[int]:
        """Returns the IDs of the records whose hints are set aside."""
        return sorted({hint.item for hint in await self._queue.find(_IS_SET_ASIDE)})

    async def hasten(self) -> None:
        """Makes every hint that is set aside due at once."""
        await self._queue.hasten(_IS_SET_ASIDE)

    async def drop_all(self) -> int:
        """Deletes all hints, and returns how many there were."""
        in_bulk, _ = await self._bulk.size_and_times()
        await self._bulk.clear()
        return in_bulk + await self._queue.clear()

    async def process_batch(self, act: Act) -> bool:
        """Claims a batch of due hints and passes them to `act`. Returns whether to call this again without waiting.

        Single hints and bulk hints take turns, so that a large import does not keep a webhook waiting.
        """
        is_bulks_turn, self._is_bulks_turn = self._is_bulks_turn, False
        if is_bulks_turn and await self._process_bulk(act):
            return True
        if await self._process_single(act):
            self._is_bulks_turn = True
            return True
        return not is_bulks_turn and await self._process_bulk(act)

    async def _process_bulk(self, act: Act) -> bool:
        """Handles a batch of bulk hints. One that a process died on becomes single hints, to find the cause."""
        if not (due := await self._bulk.next_due(_BATCH_SIZE)):
            return False
        if not (claimed := await self._bulk.claim(due, self._claim_seconds)):
            return True  # another worker was first
        if suspects := [one for one in claimed if one.attempts]:
            singles = [Work(one.kind, True, 0, id_, attempts=one.attempts) for one in suspects for id_ in ids_in(one)]
            async with self._store.write() as connection:
                await self._queue.add(connection, singles)
                await self._bulk.finish(suspects, connection)
            await self._bulk.release([one for one in claimed if not one.attempts], 0)
            return True
        named = {(one.kind, id_) for one in claimed for id_ in ids_in(one)}
        if not await _attempt(act(named, set(), written_keys_in(claimed)), self._bulk, claimed, named):
            return False
        await self._bulk.finish(claimed)
        return True

    async def _process_single(self, act: Act) -> bool:
        """Handles a batch of single hints. Those that processes died on go last and singly, to find the cause."""
        if not (due := await self._queue.due(limit=_BATCH_SIZE)):
            return False
        if any(hint.attempts >= DEATHS_TO_ISOLATE for hint in due):
            due = await self._queue.due(~_IS_SUSPECT, limit=_BATCH_SIZE)
        if due:
            return await self._act_on(due, act)
        if self._risky_work.isolation_lock.locked():
            return False
        async with self._risky_work.isolation_lock:
            return await self._act_on(await self._queue.due(_IS_SUSPECT, limit=1), act)

    async def _act_on(self, due: list[Work], act: Act) -> bool:
        """Claims the hints and calls `act`. Deletes them if it succeeds, and otherwise releases them for a retry."""
        if not (claimed := await self._claim(due)):
            return True  # another worker was first, and more may be due behind these
        named = {(hint.kind, hint.item) for hint in claimed}
        from_webhooks = {hint.item for hint in claimed if hint.details is None}
        if not await _attempt(act(named, from_webhooks), self._queue, claimed, named):
            return False
        await self._finish(claimed)
        return True

    async def _claim(self, due: list[Work]) -> list[Work]:
        """Claims hints for `claim_seconds`, or for far longer after repeated crashes, which sets them aside."""
        if not due:
            return []
        excess = max(hint.attempts for hint in due) + 1 - DEATHS_TO_SET_ASIDE
        seconds = self._claim_seconds + (self._risky_work.set_aside_seconds(excess) if excess >= 0 else 0)
        return await self._queue.claim(due, seconds)

    async def _finish(self, claimed: list[Work]) -> None:
        """Deletes the claimed hints, and notes when each collection last had a webhook.

        A hint that arrived while its record was being read is a separate row, so it stays and causes another read.
        """
        latest = dict(sorted((hint.kind, hint.added_at) for hint in claimed if hint.details is None))
        # A record that has been read after all no longer needs the hint that was set aside for it.
        read, last_id = {hint.item for hint in claimed}, max(hint.id for hint in claimed)
        set_aside = await self._queue.find(due_work.c.due_at > time.time(), _IS_SET_ASIDE)
        needless = [hint for hint in set_aside if hint.item in read and hint.id < last_id]
        async with self._store.write() as connection:
            for name, received_at in latest.items():
                is_news = collections.c.last_hint_at.is_(None) | (collections.c.last_hint_at < received_at)
                query = collections.update().where(is_news)
                if name:  # the plugin's notices name no collection, and so count for all
                    query = query.where(collections.c.name == name)
                await connection.execute(query.values(last_hint_at=received_at))
            await self._queue.finish(claimed + needless, connection)

    async def note_trouble(self, kind: str, message: str) -> None:
        """Shows trouble with incoming webhooks in `/status`.

        Anyone on the internet can cause such trouble, so it is only a warning, and each kind is saved at most once a
        minute.
        """
        if time.monotonic() >= self._quiet_until.get(kind, 0):
            self._quiet_until[kind] = time.monotonic() + 60
            with suppress(UnavailableError):
                await replace_findings(self._store, SOURCE, f"webhook:{kind}", [Finding(Kind.WEBHOOK, message)])


async def _attempt(acting: Awaitable[None], queue: WorkQueue, claimed: list[Work], named: set[tuple[str, int]]) -> bool:
    """Waits for claimed hints to be acted on, and returns whether that succeeded. If not, releases them for a retry."""
    try:
        await acting
    except asyncio.CancelledError:
        with suppress(UnavailableError):  # an orderly stop must not count as a death
            await queue.release(claimed, 0)
        raise
    except Exception as error:
        log_failure("hint.postponed", error, ids=sorted({record_id for _, record_id in named}))
        # The longer a source has been failing, the less often it is asked.
        waited = time.time() - min(hint.added_at for hint in claimed)
        await queue.release(claimed, _BACKOFF.after_failing_for(waited))
        return False
    return True
