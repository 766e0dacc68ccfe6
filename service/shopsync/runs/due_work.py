"""The queue of due work: small tasks, such as reading a record or fetching an image, that each wait for their time.

All queues share one table in the store (shopsync's own database). Two rules keep one queue from blocking another. Every
search uses an index that begins with the queue's name, and locks nothing. Every update or delete names its rows by the
IDs that a search has found.
"""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import starmap
from typing import Any

import msgspec
from more_itertools import chunked
from msgspec import Struct
from sqlalchemy import ColumnElement, Delete, Select, TextClause, Update, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.backoff import Backoff
from shopsync.core.errors import describe
from shopsync.store.dialect import AnyRow, among, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import due_work

Condition = ColumnElement[bool] | TextClause

_IDS_A_STATEMENT = 10_000
_BY_QUEUE, _BY_ID = "FORCE INDEX (work_by_due, work_by_item)", "FORCE INDEX (PRIMARY)"


class Work(Struct, frozen=True, gc=False):
    """One task in a queue. Each queue gives `kind`, `details` and `item` its own meaning, and may leave them empty."""

    kind: str = ""
    # This is anything that can be written as JSON.
    details: Any = None
    # The default is due at once, whatever the clock says.
    due_at: float = 0
    # The ID of the record, post or image that the work is about.
    item: int = 0
    # How many attempts in a row have failed, and why the last one failed.
    attempts: int = 0
    reason: str | None = None
    # The queue sets these two. IDs only rise, and are never used again.
    added_at: float = 0
    id: int = 0


class WorkQueue:
    """One named queue of due work, in the store.

    Get work from `due`, do it, and then `finish` it. Work stays in the queue until then, so a crash loses none.
    Finishing deletes only the rows that were handed out: if product 15 is added again meanwhile, that is a new row.

    A method with an optional `connection` joins that transaction, or else commits by itself. `where` narrows a method
    down by conditions on the columns of `due_work`.
    """

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._name = name
        self._all = self.select(*due_work.c[Work.__struct_fields__])
        # Left to choose, MariaDB scans a small table whole, and so waits for rows that other queues have locked. To
        # stop that takes both the hint and a test of a second column, written so that no index can serve it.
        is_ours = due_work.c.queue.concat("") == name
        self._update = due_work.update().where(is_ours).with_hint(_BY_ID, dialect_name="mysql")
        delete = due_work.delete().prefix_with(due_work.name, dialect="mysql")  # only `DELETE t FROM t` takes a hint
        self._delete = delete.where(is_ours).with_hint(_BY_ID, dialect_name="mysql")

    async def add(self, connection: AsyncConnection, new: Iterable[Work]) -> None:
        """Adds work within a transaction, so that it commits together with whatever gave rise to it."""
        now = time.time()
        rows = [
            (None, self._name, str(one.kind), _as_json(one.details), one.due_at, one.item, one.attempts, None, now)
            for one in new
        ]
        await put_rows(connection, due_work, rows)

    async def put(self, new: Iterable[Work]) -> None:
        """Adds work in a transaction of its own."""
        async with self._store.write() as connection:
            await self.add(connection, new)

    def select(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        """Begins a query of this queue's rows, for a question that no other method answers."""
        return select(*columns).where(due_work.c.queue == self._name).with_hint(due_work, _BY_QUEUE, "mysql")

    async def find(
        self, *where: Condition, limit: int | None = None, order: Any = None, connection: AsyncConnection | None = None
    ) -> list[Work]:
        """Returns the tasks that match the conditions, whether they are due or not."""
        query = self._all.where(*where).order_by(order).limit(limit)
        return list(starmap(Work, await self._rows(query, connection)))

    async def due(self, *where: Condition, limit: int, newest_first: bool = False) -> list[Work]:
        """Returns tasks that are due, the longest overdue first. With `newest_first`, the last added come first."""
        order = due_work.c.id.desc() if newest_first else due_work.c.due_at
        return await self.find(due_work.c.due_at <= time.time(), *where, limit=limit, order=order)

    async def has_due(self, *where: Condition) -> bool:
        query = self.select(due_work.c.id).where(due_work.c.due_at <= time.time(), *where)
        return bool(await self._store.rows(query.limit(1)))

    async def count(self) -> int:
        return int((await self._store.rows(self.select(func.count())))[0][0])

    async def claim(self, due: list[Work], seconds: float) -> list[Work]:
        """Reserves these due tasks for `seconds`, and returns those that no other worker had claimed first.

        A claim counts as an attempt, and the tasks become due again if the worker dies. Tasks need no claim if they are
        only done inside one job's run, since a run has only one worker.
        """
        until = time.time() + seconds
        # Whoever has claimed a row since it was read has moved its time beyond the latest that was read.
        claim = self._update.where(due_work.c.due_at <= max(one.due_at for one in due))
        async with self._store.write() as connection:
            claim = claim.values(due_at=until, attempts=due_work.c.attempts + 1)
            if await self._change(claim, _ids(due), connection) == len(due):
                return due
            ours = set(await self._find_ids(due_work.c.due_at == until, connection=connection))
        return [one for one in due if one.id in ours]

    async def release(self, claimed: Iterable[Work], seconds: float) -> None:
        """Gives claimed tasks back, to be due in `seconds`. Their attempts are reset, since the worker did not die."""
        await self._change(self._update.values(due_at=time.time() + seconds, attempts=0), _ids(claimed))

    async def postpone(
        self, failed: Work, error: BaseException, backoff: Backoff, connection: AsyncConnection | None = None
    ) -> None:
        """Records a task's failed attempt and its reason, and delays the task for as long as `backoff` says."""
        attempts = failed.attempts + 1
        retry = self._update.values(
            due_at=time.time() + backoff.after(attempts), attempts=attempts, reason=describe(error)
        )
        await self._change(retry, [failed.id], connection)

    async def reschedule(self, due_at: float, *where: Condition) -> None:
        await self._change(self._update.values(due_at=due_at), await self._find_ids(*where))

    async def hasten(self, *where: Condition) -> None:
        """Makes the matching tasks due now, if they were due later."""
        await self.reschedule(time.time(), due_work.c.due_at > time.time(), *where)

    async def finish(self, done: Iterable[Work], connection: AsyncConnection | None = None) -> None:
        await self._change(self._delete, _ids(done), connection)

    async def clear(self, *where: Condition, connection: AsyncConnection | None = None) -> int:
        """Deletes the matching tasks, whether they are due or not, and returns how many it deleted."""
        return await self._change(self._delete, await self._find_ids(*where, connection=connection), connection)

    async def _find_ids(self, *where: Condition, connection: AsyncConnection | None = None) -> list[int]:
        return [row.id for row in await self._rows(self.select(due_work.c.id).where(*where), connection)]

    async def _rows(self, query: Select[*tuple[Any, ...]], connection: AsyncConnection | None) -> Sequence[AnyRow]:
        return (await connection.execute(query)).all() if connection else await self._store.rows(query)

    async def _change(self, change: Update | Delete, ids: list[int], connection: AsyncConnection | None = None) -> int:
        """Updates or deletes the rows with these IDs, in ID order to avoid deadlocks. Returns how many it changed."""
        count = 0
        if ids:
            async with self._writing(connection) as connection:
                for some in chunked(sorted(ids), _IDS_A_STATEMENT):
                    count += (await connection.execute(change.where(among(due_work.c.id, some)))).rowcount
        return count

    def _writing(self, connection: AsyncConnection | None) -> AbstractAsyncContextManager[AsyncConnection]:
        return nullcontext(connection) if connection else self._store.write()


def _ids(work: Iterable[Work]) -> list[int]:
    return [one.id for one in work]


def _as_json(details: Any) -> str | None:
    return None if details is None else json.dumps(msgspec.to_builtins(details))
