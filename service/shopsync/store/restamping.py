"""Corrects the times that a wrong clock has left in the store (shopsync's database).

Times are found by name: each column, and each field of a saved state, whose name ends in `_at` or `until`. A timer is a
time that decides what happens next, such as when a retry is due. All other times are history: they only record when
something happened.
"""

import json
from typing import Any

from sqlalchemy import Column, ColumnElement, case, select

from shopsync.store import tables
from shopsync.store.clock import CLOCK_STATE_NAME, Jump
from shopsync.store.store import Store
from shopsync.store.tables import due_work, jobs, places, records, workers

_TIME_ENDINGS = ("_at", "until")
_TIMERS = (
    tables.collections.c.created_at,
    tables.collections.c.verified_at,
    tables.collections.c.last_hint_at,
    tables.due_work.c.added_at,
    tables.findings.c.seen_at,
    tables.listings.c.waiting_since,
    tables.revisits.c.due_at,
    tables.runs.c.lease_until,
    tables.sessions.c.expires_at,
    tables.sign_in_attempts.c.first_at,
)
# The times in these tables follow from a schedule or a sale's dates, or have a rule of their own below.
_TABLES_APART = (jobs, due_work, records, workers)


def _history_columns() -> list[Column[Any]]:
    columns = [one for table in tables.metadata.tables.values() if table not in _TABLES_APART for one in table.c]
    return [one for one in columns if one.name.endswith(_TIME_ENDINGS) and one not in set(_TIMERS)]


async def _set(store: Store, column: Column[Any], value: Any, *where: ColumnElement[bool]) -> None:
    """Updates one column in a transaction of its own, so that it can't deadlock with a job that locks two tables."""
    async with store.write() as connection:
        await connection.execute(column.table.update().where(*where).values({column: value}))


async def move_history(store: Store, first: float, last: float, to: float) -> None:
    """Changes every historical time that is after `first`, and no later than `last`, to the time `to`."""
    for column in _history_columns():
        await _set(store, column, to, column > first, column <= last)


async def wind_back_timers(store: Store, jump: Jump, beyond: float) -> None:
    """Corrects the timers that are later than `beyond`, after the clock has jumped back.

    Each timer keeps what was left of its wait. If the clock goes from 15:00 back to 12:00, a retry that was due at
    15:10 becomes due at 12:10, and one that was due at 14:00 is due at once.
    """
    now = jump.landed_at

    def wound_back(column: Column[Any]) -> ColumnElement[float]:
        return case((column > jump.left_at, column + jump.seconds), else_=now)

    for column in _TIMERS:
        await _set(store, column, wound_back(column), column > beyond)
    is_sale = due_work.c.queue.startswith("follow-ups:") & (due_work.c.kind == "sale")
    await _set(store, due_work.c.due_at, wound_back(due_work.c.due_at), due_work.c.due_at > beyond, ~is_sale)
    async with store.write() as connection:
        await connection.execute(workers.delete().where(workers.c.seen_at > beyond))
    # A read by the wrong clock may have started or ended a sale. Records that have expired are read again.
    async with store.write() as connection:
        await connection.execute(records.update().where(records.c.read_at > beyond).values(read_at=now, expires_at=now))
    for name, saved in await store.rows(select(places).where(places.c.name != CLOCK_STATE_NAME)):
        state = json.loads(saved)
        times = {key: at for key, at in state.items() if key.endswith(_TIME_ENDINGS) and isinstance(at, int | float)}
        if corrected := {key: max(now, at + jump.seconds) for key, at in times.items() if at > beyond}:
            unchanged = places.c.name == name, places.c.place == saved
            await _set(store, places.c.place, json.dumps(state | corrected), *unchanged)
