"""Keeps the durable queue of hints. A hint is the ID of a record that may have changed, and must be read again."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from itertools import starmap

from msgspec import Struct
from sqlalchemy import ColumnElement, TextClause, func, select

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.runs.deaths import DEATHS_TO_ISOLATE, DEATHS_TO_SET_ASIDE, RiskyWork
from shopsync.store.dialect import among, put_rows
from shopsync.store.findings import Finding, replace_findings
from shopsync.store.store import Store
from shopsync.store.tables import collections, hints

# WooCommerce never delivers twice, so a store that is restarting is worth waiting for.
_STORE_WAIT_SECONDS = 5
_BATCH_SIZE = 2000
_BACKOFF = Backoff(3, 300, growth=1.1)
_ATTEMPTS = func.coalesce(hints.c.attempts, 0)
_IS_SUSPECT = _ATTEMPTS >= DEATHS_TO_ISOLATE
_IS_SET_ASIDE = _ATTEMPTS >= DEATHS_TO_SET_ASIDE


class _Hint(Struct, gc=False):
    """One row of the hints table."""

    id: int
    collection: str
    record_id: int
    received_at: float
    # The hint came from shopsync itself, as after a write to the shop, and not from a webhook.
    is_own: bool | None
    # This counts the claims in a row that were neither finished nor postponed, as when the process died.
    attempts: int | None


class HintQueue:
    """Stores hints, and hands them to workers in batches. A hint is deleted only once it has been acted on."""

    def __init__(
        self, store: Store, claim_seconds: float, risky_work: RiskyWork, on_stored: Callable[[], None]
    ) -> None:
        self._risky_work = risky_work
        self._store = store
        self._claim_seconds = claim_seconds
        self._on_stored = on_stored
        self._unsaved: set[tuple[str, int, bool]] = set()
        self._callers: list[asyncio.Future[None]] = []
        self._saver: asyncio.Task[None] | None = None
        self._quiet_until: dict[str, float] = {}

    async def add(self, collection: str, ids: Iterable[int], *, is_own: bool = False) -> None:
        """Stores hints, and returns once they are committed. Those that arrive during one commit share the next."""
        self._unsaved.update((collection, record_id, is_own) for record_id in ids)
        committed = asyncio.get_running_loop().create_future()
        self._callers.append(committed)
        if not self._saver or self._saver.done():
            self._saver = asyncio.create_task(self._save_all())
        await committed

    async def _save_all(self) -> None:
        """Commits batch after batch while callers of `add` are waiting, and tells each caller the outcome."""
        while self._callers:
            batch, callers = self._unsaved, self._callers
            self._unsaved, self._callers = set(), []
            failure = None
            try:
                await self._save(batch)
            except Exception as error:
                log_failure("hint.refused", error, ids=sorted(record_id for _, record_id, _ in batch))
                failure = error
            for caller in callers:
                if caller.done():
                    continue
                if failure:
                    caller.set_exception(failure)
                else:
                    caller.set_result(None)

    async def _save(self, batch: set[tuple[str, int, bool]]) -> None:
        now, deadline = time.time(), time.monotonic() + _STORE_WAIT_SECONDS
        rows = [(None, name, id_, now, now, own, None) for name, id_, own in batch]
        while True:
            try:
                async with self._store.write() as connection:
                    await put_rows(connection, hints, rows)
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
        return int((await self._store.rows(select(func.count()).select_from(hints)))[0][0])

    async def set_aside(self) -> list[int]:
        """Returns the record IDs that are set aside, because reading them keeps killing the process."""
        query = select(hints.c.record_id).where(_IS_SET_ASIDE).distinct().order_by(hints.c.record_id)
        return [row.record_id for row in await self._store.rows(query)]

    async def hasten(self) -> None:
        """Makes the hints that are set aside due now."""
        async with self._store.write() as connection:
            await connection.execute(hints.update().where(_IS_SET_ASIDE).values(due_at=time.time()))

    async def drop_all(self) -> int:
        async with self._store.write() as connection:
            return int((await connection.execute(hints.delete())).rowcount)

    async def process_batch(self, act: Callable[[set[tuple[str, int]]], Awaitable[None]]) -> bool:
        """Claims a batch of due hints, and passes their collections and IDs to `act`. Returns whether to go on now.

        Hints that processes have died at come last and one at a time, so that the one at fault can be found.
        """
        due = select(hints.c.id).where(hints.c.due_at <= time.time()).limit(1)
        if not await self._store.rows(due):
            return False
        if await self._store.rows(due.where(~_IS_SUSPECT)):
            return await self._act_on(await self._claim(~_IS_SUSPECT, _BATCH_SIZE), act)
        if self._risky_work.isolation_lock.locked():
            return False
        async with self._risky_work.isolation_lock:
            return await self._act_on(await self._claim(_IS_SUSPECT, 1), act)

    async def _act_on(self, claimed: Sequence[_Hint], act: Callable[[set[tuple[str, int]]], Awaitable[None]]) -> bool:
        """Calls `act`, and deletes the claimed hints or, if it fails, postpones them. Returns whether it succeeded."""
        if not claimed:
            return False
        try:
            await act({(hint.collection, hint.record_id) for hint in claimed})
        except asyncio.CancelledError:
            with suppress(UnavailableError):  # an orderly stop must not count as a death
                await self._postpone(claimed, 0)
            raise
        except Exception as error:
            log_failure("hint.postponed", error, ids=sorted({hint.record_id for hint in claimed}))
            # The longer a source has been failing, the less often it is asked.
            waited = time.time() - min(hint.received_at for hint in claimed)
            await self._postpone(claimed, _BACKOFF.after_failing_for(waited))
            return False
        await self._finish(claimed)
        return True

    async def _claim(self, condition: ColumnElement[bool], limit: int) -> Sequence[_Hint]:
        """Takes the oldest due hints, and keeps other workers off them for a while. Then they fall due again.

        A hint that has killed too many processes is claimed for much longer, which is how it is set aside.
        """
        now = time.time()
        columns = (hints.c[name] for name in _Hint.__struct_fields__)
        due = select(*columns).where(hints.c.due_at <= now, condition).order_by(hints.c.due_at)
        async with self._store.write() as connection:
            claimed = list(starmap(_Hint, (await connection.execute(due.limit(limit).with_for_update())).all()))
            excess = max((hint.attempts or 0 for hint in claimed), default=0) + 1 - DEATHS_TO_SET_ASIDE
            seconds = self._claim_seconds + (self._risky_work.set_aside_seconds(excess) if excess >= 0 else 0)
            claim = {"due_at": now + seconds, "attempts": _ATTEMPTS + 1}
            await connection.execute(hints.update().where(_these(claimed)).values(claim))
        return claimed

    async def _postpone(self, claimed: Sequence[_Hint], seconds: float) -> None:
        """Makes claimed hints due again after some seconds, and resets their attempts, since the process survived."""
        async with self._store.write() as connection:
            postponed = {"due_at": time.time() + seconds, "attempts": None}
            await connection.execute(hints.update().where(_these(claimed)).values(postponed))

    async def _finish(self, claimed: Sequence[_Hint]) -> None:
        """Deletes the claimed hints, and notes when each collection last had a webhook.

        A hint that came during the read is another row, so it stays, and causes another read.
        """
        latest = dict(sorted((hint.collection, hint.received_at) for hint in claimed if not hint.is_own))
        # A record that has been read after all no longer needs the hint that was set aside for it.
        read = {hint.record_id for hint in claimed}
        earlier = select(hints.c.id, hints.c.record_id).where(
            hints.c.id < max(hint.id for hint in claimed), _IS_SET_ASIDE
        )
        needless = [row.id for row in await self._store.rows(earlier) if row.record_id in read]
        async with self._store.write() as connection:
            for name, received_at in latest.items():
                is_news = collections.c.last_hint_at.is_(None) | (collections.c.last_hint_at < received_at)
                query = collections.update().where(collections.c.name == name, is_news)
                await connection.execute(query.values(last_hint_at=received_at))
            await connection.execute(
                hints.delete().where(among(hints.c.id, [*(hint.id for hint in claimed), *needless]))
            )

    async def note_trouble(self, kind: str, message: str) -> None:
        """Shows a problem with incoming webhooks in `/status`.

        Strangers can cause such problems, so each kind is written once a minute at most.
        """
        if time.monotonic() >= self._quiet_until.get(kind, 0):
            self._quiet_until[kind] = time.monotonic() + 60
            with suppress(UnavailableError):
                await replace_findings(self._store, f"webhook:{kind}", [Finding(message)])


def _these(claimed: Sequence[_Hint]) -> TextClause:
    return among(hints.c.id, (hint.id for hint in claimed))
