"""Keeps the data for the dashboard's charts, in half-hour samples over the last day.

Each card (a feature's box on the dashboard) has a chart of its lag, or how far behind it was, and of its problems.
"""

import time
from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import select

from shopsync.framework.health import Card
from shopsync.store.clock import trusted_time
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import samples

SLOTS = 48
_SLOT_SECONDS = 86400 // SLOTS


class Bar(NamedTuple):
    """One half hour of a card's chart."""

    # This goes from 0, a day ago, to 47, now. A half hour with no sample has no bar.
    position: int
    lag_seconds: float
    had_problem: bool


def _this_slot() -> int:
    return int(time.time() // _SLOT_SECONDS)


async def sample(store: Store, cards: list[Card]) -> None:
    """Store each card's worst lag in this half hour, and whether it had a problem. Delete day-old samples."""
    slot, rows = _this_slot(), []
    before = {row.subject: row for row in await store.rows(select(samples).where(samples.c.slot == slot))}
    for card in cards:
        lag, has_problem = card.lag_seconds or 0, card.has_problem
        if last := before.get(card.subject):
            lag, has_problem = max(lag, last.lag_seconds), has_problem or last.had_problem
        rows.append((card.subject, slot, lag, has_problem))
    last_unwanted = await trusted_time(store) // _SLOT_SECONDS - SLOTS
    async with store.write() as connection:
        await put_rows(connection, samples, rows, replace=True)
        await connection.execute(samples.delete().where(samples.c.slot <= last_unwanted))


async def last_day(store: Store) -> dict[str, list[Bar]]:
    """Return the bars of each card's chart, by the card's subject."""
    first, found = _this_slot() - SLOTS + 1, defaultdict(list)
    for row in await store.rows(select(samples).where(samples.c.slot.between(first, _this_slot()))):
        found[row.subject].append(Bar(row.slot - first, row.lag_seconds, row.had_problem))
    return found
