"""Holds back changes that are harmless one by one and suspect in bulk, such as price drops.

They are counted over the cap's 24 hours. Each is remembered with its value, so that an approval can't pass to
another, and so that a run which is resumed does not count it twice.
"""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from pyroaring import BitMap64
from sqlalchemy import Delete, Update, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.chunks import chunks
from shopsync.runs.cap import Allowance, Cap, Hold, hold_on
from shopsync.runs.lease import Lease
from shopsync.runs.run import Run, RunState
from shopsync.store.dialect import among, put_rows
from shopsync.store.store import Store
from shopsync.store.tables import jobs, journal, suspects

_AT_ONCE = 5000


class Limit(NamedTuple):
    # So many always pass.
    few: int
    percent: float
    most: int | None = None


class Brake:
    def __init__(self, store: Store, job: str, kind: str, limit: Limit, what: str) -> None:
        """`what` follows "12 of 70"."""
        self._store = store
        self._job = job
        self._subject = f"{job}:{kind}"
        self._ours = suspects.c.subject == self._subject
        self._limit = limit
        self._what = what

    async def hold(self) -> Hold | None:
        return await hold_on(self._store, self._subject)

    async def judge(
        self, lease: Lease, pages: Iterable[Mapping[int, str]], looked_at: Container[int] | None, size: int
    ) -> BitMap64:
        """`pages` have the values of all that a pass found. Gives those that are held; a dry run only says so."""
        async with self._store.write() as connection:
            await self._lock(connection)
            await lease.check(connection)
            known, was_waiting = await self._known(connection)
            found, new = await self._remember(connection, pages, is_dry=lease.is_dry)
            gone = BitMap64(id_ for id_ in known - found if looked_at is None or id_ in looked_at)
            waiting = (was_waiting - gone) | new
            fresh = waiting & found

            cap = Cap(connection, self._subject)
            allowance = await cap.allowance(max(size, len(waiting), 1))
            refusal = self._refusal(len(waiting), allowance)
            if lease.is_dry:
                lease.progress.notes += [f"it would be held: {refusal}"] if refusal else []
                return BitMap64()
            await self._for_each(connection, suspects.delete(), gone)
            if not refusal:
                await cap.lift_hold(RunState.CANCELLED, f"superseded by run {lease.run_id}")
                await self._for_each(connection, suspects.update().values(is_allowed=True), fresh)
                if fresh:
                    await cap.spend(len(fresh), allowance)
            elif (is_other := bool(new) or waiting != was_waiting) or looked_at is None:
                await self._hold(connection, lease, list(waiting), allowance, refusal, is_other=is_other)
        return fresh if refusal else BitMap64()

    async def _known(self, connection: AsyncConnection) -> tuple[BitMap64, BitMap64]:
        """All that are remembered, and those of them that wait."""
        known, waiting, last = BitMap64(), BitMap64(), -1
        query = select(suspects.c.id, suspects.c.is_allowed).where(self._ours).order_by(suspects.c.id).limit(_AT_ONCE)
        while rows := (await connection.execute(query.where(suspects.c.id > last))).all():
            known.update(id_ for id_, _ in rows)
            waiting.update(id_ for id_, is_allowed in rows if not is_allowed)
            last = rows[-1].id
        return known, waiting

    async def _remember(
        self, connection: AsyncConnection, pages: Iterable[Mapping[int, str]], *, is_dry: bool
    ) -> tuple[BitMap64, BitMap64]:
        """Gives them all, and those with a new value, which now wait."""
        found, new = BitMap64(), BitMap64()
        query = select(suspects.c.id, suspects.c.value).where(self._ours)
        for page in pages:
            before = dict((await connection.execute(query.where(among(suspects.c.id, page)))).all())
            rows = [(self._subject, id_, value, False) for id_, value in page.items() if before.get(id_) != value]
            found.update(page)
            new.update(row[1] for row in rows)
            if not is_dry:
                await put_rows(connection, suspects, rows, replace=True)
        return found, new

    async def _for_each(self, connection: AsyncConnection, statement: Delete | Update, ids: BitMap64) -> None:
        for some in chunks(ids, _AT_ONCE):
            await connection.execute(statement.where(self._ours, among(suspects.c.id, some)))

    def _refusal(self, count: int, allowance: Allowance) -> str | None:
        few, percent, most = self._limit
        total = count + allowance.spent
        if not count or (total <= (most or total) and (total <= few or total * 100 <= allowance.baseline * percent)):
            return None
        earlier = f", after {allowance.spent} in the last 24 hours" if allowance.spent else ""
        return f"{self._job.removeprefix('push:')}: {count} of {allowance.baseline} {self._what}{earlier}"

    async def _hold(
        self,
        connection: AsyncConnection,
        lease: Lease,
        ids: list[int],
        allowance: Allowance,
        reason: str,
        *,
        is_other: bool,
    ) -> None:
        cap = Cap(connection, self._subject)
        if earlier := await cap.current_hold():
            # Or a hold that nobody attends to would fill the store with one list for each pass.
            unwritten = (journal.c.run_id == earlier.run_id) & journal.c.is_written.is_(False)
            await connection.execute(journal.delete().where(unwritten, journal.c.run_id != lease.run_id))
        if is_other:
            await cap.lift_hold(RunState.CANCELLED, f"superseded by run {lease.run_id}")
        await cap.hold(lease.run_id, ids, allowance, reason)

    async def approve(self, run: Run) -> bool:
        """Says whether the run held anything here. The next pass lets that through."""
        async with self._store.write() as connection:
            await self._lock(connection)
            hold = await (cap := Cap(connection, self._subject)).current_hold()
            if not hold or run.id not in hold.found_by:
                return False
            await connection.execute(suspects.update().where(self._ours).values(is_allowed=True))
            await cap.lift_hold(RunState.DONE, "approved")
            # A person has looked. Otherwise each next product to sell out would be held too.
            await cap.start_over()
        return True

    async def _lock(self, connection: AsyncConnection) -> None:
        await connection.execute(select(jobs.c.name).where(jobs.c.name == self._job).with_for_update())
