"""The gate, which stops bulk changes that look like an accident: its name, limits and lock, and how approval works.

A suspect is a proposed change that would do a harm, such as selling a product out. When there are too many, the gate
holds them until a person approves the run that proposed them. An item is what a job proposes as a whole, such as a
product with its variations.
"""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import bindparam, exists, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.gate.holds import Hold, end_hold, hold_of
from shopsync.runs.gate.limits import Harm, Limits
from shopsync.runs.gate.suspects import Suspects, SuspectState, pack, unpack
from shopsync.runs.run import WRITTEN_AS, Difference, Run, RunState
from shopsync.store.dialect import insert_if_missing
from shopsync.store.store import Store
from shopsync.store.tables import approved_differences, gates, holds, runs

# A callback that is given the items that may now be written, in the transaction that lets them through.
OnRelease = Callable[[AsyncConnection, BitMap64], Awaitable[None]]

_ITEMS_A_PAGE = 200
_LOCK = select(gates.c.name).where(gates.c.name == bindparam("name")).with_for_update()


class Gate:
    """The check that one job's changes must pass on their way to one target, such as a site or a marketplace."""

    def __init__(self, store: Store, name: str, label: str, limits: Limits, *, target: str = "") -> None:
        """`label` is put at the start of each hold's reason. Gates with the same `target` share one price history."""
        self.store = store
        self.name = name
        self.label = label
        self.limits = limits
        self.target = target or name

    @asynccontextmanager
    async def locked(self, connection: AsyncConnection | None = None) -> AsyncIterator[AsyncConnection]:
        """Locks this gate against other judging and approving, in the given transaction or else in a new one."""
        if connection is None:
            async with self.store.write() as own, self.locked(own):
                yield own
            return
        ours = {"name": self.name}
        if not await connection.scalar(_LOCK, ours):
            await connection.execute(insert_if_missing(gates), ours)
            await connection.scalar(_LOCK, ours)
        yield connection

    async def hold(self) -> Hold | None:
        async with self.store.read() as connection:
            return await hold_of(connection, self.name)

    async def is_held_by(self, run: Run) -> bool:
        """Whether approving this run would release changes that this gate holds."""
        hold = await self.hold()
        return bool(hold and run.id in hold.found_by and not run.state.is_active)

    async def has(self, *states: SuspectState) -> bool:
        """Whether the gate has a suspect in any of these states."""
        async with self.store.read() as connection:
            return await Suspects(connection, self.name).exist(*states)

    async def items(self, harm: Harm, *states: SuspectState) -> BitMap64:
        """The IDs of the items that have a suspect change with this harm, in any of these states."""
        async with self.store.read() as connection:
            return await Suspects(connection, self.name).items(states, [harm])

    async def approve(
        self,
        run_id: int,
        message: str = "approved",
        *,
        written_by: int | None = None,
        on_release: OnRelease | None = None,
        connection: AsyncConnection | None = None,
        is_final: bool = False,
    ) -> bool:
        """Approves this gate's held changes if the given run proposed them, and returns whether it approved any.

        Exactly the changes that the run lists will pass when they are next proposed. With `is_final`, the caller or
        `on_release` makes the changes, and they are not proposed again. `written_by` is the ID of the run that will
        write the changes, if that is known already.
        """
        async with self.locked(connection) as connection:
            hold, suspects = await hold_of(connection, self.name), Suspects(connection, self.name)
            if not hold or run_id not in hold.found_by:
                return False
            items = await suspects.items([SuspectState.HELD])
            for some in chunked(items, _ITEMS_A_PAGE):
                page = pack(await suspects.differences(some))
                rows = [{"run_id": one, "differences": page} for one in {run_id, hold.run_id}]
                await connection.execute(approved_differences.insert(), rows)
            if on_release:
                await on_release(connection, items)
            # A person has looked, so the count starts again. Otherwise each next product to sell out would be held.
            held_harms = [harm for harm, count in (await suspects.counts()).items() if count.held]
            await suspects.delete_all([SuspectState.PASSED], held_harms)
            if is_final:
                await suspects.delete_all([SuspectState.HELD])
            await suspects.update(
                [SuspectState.HELD], None, state=SuspectState.APPROVED, noted_at=time.time(), differences=None
            )
            if written_by:
                message, approved = f"{WRITTEN_AS} {written_by}", runs.c.id.in_([run_id, hold.run_id])
                await connection.execute(runs.update().where(approved).values(written_by=written_by))
            await end_hold(connection, hold, RunState.DONE, message)
            was_superseded = runs.c.state == RunState.CANCELLED.value, ~exists().where(holds.c.run_id == run_id)
            ending = {"state": RunState.DONE.value, "message": message}
            await connection.execute(runs.update().where(runs.c.id == run_id, *was_superseded), ending)
        return True


async def held_differences(store: Store, gate: str) -> AsyncIterator[Difference]:
    """Yields the field changes that would be written if the gate's hold were approved."""
    async with store.read() as connection:
        items = await Suspects(connection, gate).items([SuspectState.HELD])
    for some in chunked(items, _ITEMS_A_PAGE):
        async with store.read() as connection:
            page = await Suspects(connection, gate).differences(some)
        for difference in page:
            yield difference


async def differences_approved_in(store: Store, run_id: int) -> AsyncIterator[Difference]:
    """Yields the field changes that were held in a run, as they were shown to the person who approved the run."""
    parts = select(approved_differences.c.id).where(approved_differences.c.run_id == run_id)
    for (part,) in await store.rows(parts.order_by(approved_differences.c.id)):
        for row in await store.rows(select(approved_differences).where(approved_differences.c.id == part)):
            for difference in unpack(row.differences):
                yield difference
