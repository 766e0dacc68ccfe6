"""Reads and writes a gate's suspects in shopsync's own database.

A gate is the check that bulk changes must pass. A suspect is a proposed change that would do a harm, such as selling a
product out. It is current while it waits for a decision, and for 24 hours after it passes or is approved. An item is
what a job proposes as a whole, such as a product with its variations. The target is the site or feed being changed.
"""

import time
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

import msgspec
from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import ColumnElement, CursorResult, Executable, Select, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.gate.limits import WINDOW_SECONDS, Harm
from shopsync.runs.run import Difference
from shopsync.store.dialect import among, put_rows
from shopsync.store.tables import suspects

_AT_ONCE = 2000
_decode = msgspec.msgpack.Decoder(list[Difference]).decode


class SuspectState(StrEnum):
    """What the gate has decided about a suspect change so far."""

    # It has not been judged yet.
    NEW = "new"
    HELD = "held"
    PASSED = "passed"
    # A person has approved it, and it has not been written yet.
    APPROVED = "approved"


WAITING = (SuspectState.NEW, SuspectState.HELD)


class Suspect(NamedTuple):
    """A stored row that records one kind of harm that one proposed change would do."""

    harm: str
    # The ID of the post or record that is harmed. For a marketplace listing, it is that of the listed post.
    id: int
    # What the caller proposes again once this may be written: a record, a row's product, and so on.
    item: int
    # The value that would be written, so that an approval covers no other value. None, from store format 0007,
    # matches any value.
    value: str | None
    state: str
    # The target's size when this was judged.
    size: int | None
    noted_at: float
    # The item's differences, packed. Of an item's rows for one harm, only the first has them.
    differences: bytes | None


class SuspectCount(NamedTuple):
    """The number of suspects in each state, for one harm, and the smallest target size recorded with any of them."""

    new: int = 0
    held: int = 0
    passed: int = 0
    smallest_size: int | None = None


def pack(differences: list[Difference]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(differences), 1)


def unpack(packed: bytes) -> list[Difference]:
    return _decode(zlib.decompress(packed))


# These take their values from `Suspects._values`.
_OURS = suspects.c.gate == bindparam("gate_name")
_IS_CURRENT = suspects.c.state.in_(WAITING) | suspects.c.noted_at.between(bindparam("earliest"), bindparam("latest"))
_SELECT_CURRENT = select(*suspects.c[Suspect._fields]).where(_OURS, _IS_CURRENT)
_SELECT_COUNTS = (
    select(suspects.c.harm, suspects.c.state, func.count(), func.min(suspects.c.size))
    .where(_OURS, suspects.c.state.in_((*WAITING, SuspectState.PASSED)), _IS_CURRENT)
    .group_by("harm", "state")
)
_REDATE_THOSE_AHEAD = (
    suspects.update().where(_OURS, suspects.c.noted_at > bindparam("latest")).values(noted_at=bindparam("now"))
)
_DELETE_EXPIRED = suspects.delete().where(_OURS, ~_IS_CURRENT)


def _in(states: Iterable[SuspectState], harms: Iterable[Harm] | None) -> ColumnElement[bool]:
    """Returns the condition that a suspect is the gate's, and has one of these states and harms (None for any)."""
    return _condition(tuple(states), None if harms is None else tuple(harms))


@cache
def _condition(states: tuple[SuspectState, ...], harms: tuple[Harm, ...] | None) -> ColumnElement[bool]:
    in_states = _OURS & suspects.c.state.in_(states)
    return in_states if harms is None else in_states & suspects.c.harm.in_(harms)


@cache
def _select_one_in(states: tuple[SuspectState, ...]) -> Select[int]:
    return select(suspects.c.id).where(_in(states, None), _IS_CURRENT).limit(1)


class Suspects:
    """Runs the queries on one gate's suspects, using one database connection."""

    def __init__(self, connection: AsyncConnection, gate: str, leap_seconds: float = 0) -> None:
        """`leap_seconds` is how far the clock seems to have jumped ahead. That time does not age the suspects."""
        self._connection = connection
        self._gate = gate
        now = time.time()
        # A time that is too far ahead is not recent either: it was noted by a clock that was wrong.
        earliest, latest = now - leap_seconds - WINDOW_SECONDS, now + WINDOW_SECONDS
        self._values = {"gate_name": gate, "now": now, "earliest": earliest, "latest": latest}

    async def _execute(self, statement: Executable) -> CursorResult[*tuple[Any, ...]]:
        return await self._connection.execute(statement, self._values)

    async def of_items(self, items: Collection[int]) -> dict[tuple[str, int], Suspect]:
        """Loads the current suspects of these items, by harm and ID."""
        found: dict[tuple[str, int], Suspect] = {}
        for some in chunked(items, _AT_ONCE):
            rows = await self._execute(_SELECT_CURRENT.where(among(suspects.c.item, some)))
            found |= {(row.harm, row.id): Suspect(*row) for row in rows}
        return found

    async def exist(self, *states: SuspectState) -> bool:
        return (await self._execute(_select_one_in(states))).first() is not None

    async def items(self, states: Iterable[SuspectState], harms: Iterable[Harm] | None = None) -> BitMap64:
        query = select(suspects.c.item).where(_in(states, harms), _IS_CURRENT)
        return BitMap64((await self._execute(query)).scalars().all())

    async def counts(self) -> defaultdict[Harm, SuspectCount]:
        found = defaultdict[Harm, SuspectCount](SuspectCount)
        for harm, state, number, size in await self._execute(_SELECT_COUNTS):
            count = found[Harm(harm)]
            smallest = min(filter(None, (size, count.smallest_size)), default=None)
            found[Harm(harm)] = count._replace(**{state: number}, smallest_size=smallest)
        return found

    async def differences(self, items: Collection[int]) -> list[Difference]:
        """Lists the field changes proposed for those of these items that are held. Each item is described once."""
        query = select(suspects.c.item, suspects.c.differences).where(_in([SuspectState.HELD], None))
        query = query.where(among(suspects.c.item, items), suspects.c.differences.is_not(None))
        latest = dict((await self._execute(query.order_by(suspects.c.item, suspects.c.noted_at))).all())
        return [difference for packed in latest.values() for difference in unpack(packed)]

    async def put(self, changed: Sequence[Suspect]) -> None:
        await put_rows(self._connection, suspects, [(self._gate, *one) for one in changed], replace=True)

    async def update(self, states: Iterable[SuspectState], harms: Iterable[Harm] | None, **values: Any) -> int:
        """Sets columns of the suspects with these states and harms (None for any), and returns how many there were."""
        query = suspects.update().where(_in(states, harms))
        return (await self._execute(query.values(values))).rowcount

    async def delete(self, gone: Collection[Suspect]) -> None:
        for harm in {one.harm for one in gone}:
            for ids in chunked((one.id for one in gone if one.harm == harm), _AT_ONCE):
                these = _OURS, suspects.c.harm == harm, among(suspects.c.id, ids)
                await self._execute(suspects.delete().where(*these))

    async def delete_all(
        self, states: Iterable[SuspectState], harms: Iterable[Harm] | None = None, items: Iterable[int] | None = None
    ) -> None:
        query = suspects.delete().where(_in(states, harms))
        if items is None:
            await self._execute(query)
            return
        for some in chunked(items, _AT_ONCE):
            await self._execute(query.where(among(suspects.c.item, some)))

    async def delete_expired(self) -> None:
        """Deletes passed and approved suspects over 24 hours old. A suspect dated over a day ahead is dated now."""
        await self._execute(_REDATE_THOSE_AHEAD)
        await self._execute(_DELETE_EXPIRED)
