"""Reads and writes holds. A hold is the set of changes that one gate keeps back until a person approves them.

A gate is the check that bulk changes must pass. A person approves a hold by approving the run that proposed its
changes. That run is in the state "held" meanwhile, and may have holds at several gates.
"""

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import bindparam, exists, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.run import SUPERSEDED, RunState
from shopsync.store.tables import holds, runs

_FIRST_STAND_IN = 2**62
_SELECT_HOLD = select(holds).where(holds.c.gate == bindparam("gate"))


def stand_in_id(number: int) -> int:
    """Makes an ID for something that has none of its own, such as the product that a row would create."""
    return _FIRST_STAND_IN + number


def is_stand_in(item: int) -> bool:
    return item >= _FIRST_STAND_IN


class Hold(Struct):
    """The IDs of the items that one gate keeps back, the reason, and the runs whose approval would release them."""

    gate: str
    # The latest of the runs in `found_by`.
    run_id: int
    # The runs that have shown all that is held. Any of them can be approved.
    found_by: list[int]
    items: list[int]
    reason: str

    @property
    def ids(self) -> list[int]:
        """The held IDs that belong to real records or posts, leaving out those that `stand_in_id` made up."""
        return [item for item in self.items if not is_stand_in(item)]


async def current_holds(connection: AsyncConnection) -> dict[str, Hold]:
    """Loads every hold, by the name of its gate."""
    return {row.gate: Hold(*row) for row in await connection.execute(select(holds))}


async def hold_of(connection: AsyncConnection, gate: str) -> Hold | None:
    row = (await connection.execute(_SELECT_HOLD, {"gate": gate})).first()
    return Hold(*row) if row else None


async def put_hold(connection: AsyncConnection, hold: Hold, earlier: Hold | None) -> None:
    """Saves a gate's hold in place of `earlier`, whose run is cancelled unless that run still has a hold."""
    await connection.execute(holds.delete().where(holds.c.gate == hold.gate))
    await connection.execute(holds.insert(), asdict(hold))
    if earlier:
        await _end_run(connection, earlier.run_id, RunState.CANCELLED, f"{SUPERSEDED} by run {hold.run_id}")


async def end_hold(connection: AsyncConnection, hold: Hold, state: RunState, message: str) -> None:
    """Deletes a hold, and ends its run with this state and message unless the run has a hold at another gate."""
    await connection.execute(holds.delete().where(holds.c.gate == hold.gate))
    await _end_run(connection, hold.run_id, state, message)


async def _end_run(connection: AsyncConnection, run_id: int, state: RunState, message: str) -> None:
    """Ends a held run, unless the run still has a hold at some gate."""
    holds_nothing = ~exists().where(holds.c.run_id == run_id)
    query = runs.update().where(runs.c.id == run_id, runs.c.state == RunState.HELD.value, holds_nothing)
    await connection.execute(query, {"state": state.value, "message": message})
