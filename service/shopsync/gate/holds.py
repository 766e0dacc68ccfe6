"""Holds: what each gate keeps back for a person, and the run by which that is approved."""

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import exists, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.run import RunState
from shopsync.store.tables import holds, runs

_FIRST_STAND_IN = 2**62


def stand_in_id(number: int) -> int:
    """A key for something that has no ID of its own, such as the product that a row would create."""
    return _FIRST_STAND_IN + number


def is_stand_in(item: int) -> bool:
    return item >= _FIRST_STAND_IN


class Hold(Struct):
    gate: str
    # The latest of the runs in `found_by`.
    run_id: int
    # The runs that have shown all that is held. Any of them can be approved.
    found_by: list[int]
    items: list[int]
    reason: str

    @property
    def ids(self) -> list[int]:
        """The items that are records or posts."""
        return [item for item in self.items if not is_stand_in(item)]


async def current_holds(connection: AsyncConnection) -> dict[str, Hold]:
    """By the name of the gate."""
    return {row.gate: Hold(*row) for row in await connection.execute(select(holds))}


async def hold_of(connection: AsyncConnection, gate: str) -> Hold | None:
    row = (await connection.execute(select(holds).where(holds.c.gate == gate))).first()
    return Hold(*row) if row else None


async def put_hold(connection: AsyncConnection, hold: Hold, earlier: Hold | None) -> None:
    await connection.execute(holds.delete().where(holds.c.gate == hold.gate))
    await connection.execute(holds.insert(), asdict(hold))
    if earlier:
        await _end_run(connection, earlier.run_id, RunState.CANCELLED, f"superseded by run {hold.run_id}")


async def end_hold(connection: AsyncConnection, hold: Hold, state: RunState, message: str) -> None:
    await connection.execute(holds.delete().where(holds.c.gate == hold.gate))
    await _end_run(connection, hold.run_id, state, message)


async def _end_run(connection: AsyncConnection, run_id: int, state: RunState, message: str) -> None:
    """A run stays held for as long as any gate holds something of it."""
    holds_nothing = ~exists().where(holds.c.run_id == run_id)
    query = runs.update().where(runs.c.id == run_id, runs.c.state == RunState.HELD.value, holds_nothing)
    await connection.execute(query, {"state": state.value, "message": message})
