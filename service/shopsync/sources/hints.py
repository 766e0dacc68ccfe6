"""Keeps the durable queue of hints. A hint is the ID of a record that may have changed, and must be read again."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import case, func

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.runs.deaths import DEATHS_TO_ISOLATE, DEATHS_TO_SET_ASIDE, RiskyWork
from shopsync.runs.due_work import Condition, Work, WorkQueue
from shopsync.store.dialect import among
from shopsync.store.findings import SOURCE, Finding, Kind, replace_findings
from shopsync.store.store import Store
from shopsync.store.tables import collections, due_work

# WooCommerce never delivers twice, so a store that is restarting is worth waiting for.
_STORE_WAIT_SECONDS = 5
_BATCH_SIZE = 2000
_BACKOFF = Backoff(3, 300, growth=1.1)
_IS_SUSPECT = due_work.c.attempts >= DEATHS_TO_ISOLATE
_IS_SET_ASIDE = due_work.c.attempts >= DEATHS_TO_SET_ASIDE

# This handles a batch of hints. It is given each one's collection and ID, and then the IDs that webhooks named.
Act = Callable[[set[tuple[str, int]], set[int]], Awaitable[None]]


class Backlog(NamedTuple):
    """How many hints are waiting, and when the first, the last and the last from a webhook came."""

    size: int
    first_at: float
    last_at: float | None
    last_webhook_at: float | None


class HintQueue:
    """Stores hints, and hands them to workers in batches. A hint is deleted only once it has been acted on.

    As `Work`, a hint has its collection as `kind` and its record as `item`. It has `details` only if shopsync made it
    itself, as after a write, since it is then no sign that the shop's webhooks work.
    """

    def __init__(
        self, store: Store, claim_seconds: float, risky_work: RiskyWork, on_stored: Callable[[], None]
    ) -> None:
        self._risky_work = risky_work
        self._store = store
        self._queue = WorkQueue(store, "hints")
        self._claim_seconds = claim_seconds
        self._on_stored = on_stored
        self._unsaved: set[tuple[str, int, bool]] = set()
        # The first task is storing a batch, or has ended. The second will store `_unsaved` after that.
        self._last_commit: asyncio.Task[None] | None = None
        self._next_commit: asyncio.Task[None] | None = None
        self._quiet_until: dict[str, float] = {}

    async def add(self, collection: str, ids: Iterable[int], *, is_own: bool = False) -> None:
        """Stores hints, and returns once they are committed. Those that arrive during one commit share the next."""
        self._unsaved.update((collection, record_id, is_own) for record_id in ids)
        self._next_commit = self._next_commit or asyncio.create_task(self._commit_unsaved())
        await asyncio.shield(self._next_commit)  # or a caller that is cancelled would fail the others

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
        """Returns the number of hints in the queue, whether they are due or not."""
        return await self._queue.count()

    async def backlog_of(self, collection: str) -> Backlog:
        return await self._backlog(due_work.c.kind == collection)

    async def backlog_for(self, record_ids: Iterable[int]) -> Backlog:
        return await self._backlog(among(due_work.c.item, record_ids))

    async def _backlog(self, condition: Condition) -> Backlog:
        came_at = due_work.c.added_at
        times = func.min(came_at), func.max(came_at), func.max(case((due_work.c.details.is_(None), came_at)))
        return Backlog(*(await self._store.rows(self._queue.select(func.count(), *times).where(condition)))[0])

    async def has_due(self) -> bool:
        return await self._queue.has_due()

    async def set_aside(self) -> list[int]:
        """Returns the record IDs that are set aside, because reading them keeps killing the process."""
        return sorted({hint.item for hint in await self._queue.find(_IS_SET_ASIDE)})

    async def hasten(self) -> None:
        """Makes the hints that are set aside due now."""
        await self._queue.hasten(_IS_SET_ASIDE)

    async def drop_all(self) -> int:
        return await self._queue.clear()

    async def process_batch(self, act: Act) -> bool:
        """Claims a batch of due hints, and passes them to `act`. Returns whether to go on now.

        Hints that have killed a process come last and one at a time, so that the one at fault can be found.
        """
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
        """Claims the hints and calls `act`. Deletes them if it succeeds, and otherwise gives them back for later."""
        if not (claimed := await self._claim(due)):
            return True  # another worker was first, and more may be due behind these
        try:
            from_webhooks = {hint.item for hint in claimed if hint.details is None}
            await act({(hint.kind, hint.item) for hint in claimed}, from_webhooks)
        except asyncio.CancelledError:
            with suppress(UnavailableError):  # an orderly stop must not count as a death
                await self._queue.release(claimed, 0)
            raise
        except Exception as error:
            log_failure("hint.postponed", error, ids=sorted({hint.item for hint in claimed}))
            # The longer a source has been failing, the less often it is asked.
            waited = time.time() - min(hint.added_at for hint in claimed)
            await self._queue.release(claimed, _BACKOFF.after_failing_for(waited))
            return False
        await self._finish(claimed)
        return True

    async def _claim(self, due: list[Work]) -> list[Work]:
        """Claims hints for a lease's length. A hint that keeps killing processes is set aside by a far longer claim."""
        if not due:
            return []
        excess = max(hint.attempts for hint in due) + 1 - DEATHS_TO_SET_ASIDE
        seconds = self._claim_seconds + (self._risky_work.set_aside_seconds(excess) if excess >= 0 else 0)
        return await self._queue.claim(due, seconds)

    async def _finish(self, claimed: list[Work]) -> None:
        """Deletes the claimed hints, and notes when each collection last had a webhook.

        A hint that came during the read is another row, so it stays, and causes another read.
        """
        latest = dict(sorted((hint.kind, hint.added_at) for hint in claimed if hint.details is None))
        # A record that has been read after all no longer needs the hint that was set aside for it.
        read, last_id = {hint.item for hint in claimed}, max(hint.id for hint in claimed)
        set_aside = await self._queue.find(due_work.c.due_at > time.time(), _IS_SET_ASIDE)
        needless = [hint for hint in set_aside if hint.item in read and hint.id < last_id]
        async with self._store.write() as connection:
            for name, received_at in latest.items():
                is_news = collections.c.last_hint_at.is_(None) | (collections.c.last_hint_at < received_at)
                query = collections.update().where(collections.c.name == name, is_news)
                await connection.execute(query.values(last_hint_at=received_at))
            await self._queue.finish(claimed + needless, connection)

    async def note_trouble(self, kind: str, message: str) -> None:
        """Shows trouble with incoming webhooks in `/status`.

        Strangers can cause such trouble, so it is only a warning, and each kind is written once a minute at most.
        """
        if time.monotonic() >= self._quiet_until.get(kind, 0):
            self._quiet_until[kind] = time.monotonic() + 60
            with suppress(UnavailableError):
                await replace_findings(self._store, SOURCE, f"webhook:{kind}", [Finding(Kind.WEBHOOK, message)])
