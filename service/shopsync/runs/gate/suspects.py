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
from typing import Any, NamedTuple

import msgspec
from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import ColumnElement, func, select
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


class Suspects:
    """Runs the queries on one gate's suspects, using one database connection."""

    def __init__(self, connection: AsyncConnection, gate: str, leap_seconds: float = 0) -> None:
        """`leap_seconds` is how far the clock seems to have jumped ahead. That time does not age the suspects."""
        self._connection = connection
        self._gate = gate
        self._ours = suspects.c.gate == gate
        self._now = now = time.time()
        # A time that is too far ahead is not recent either: it was noted by a clock that was wrong.
        is_recent = suspects.c.noted_at.between(now - leap_seconds - WINDOW_SECONDS, now + WINDOW_SECONDS)
        self._is_current = suspects.c.state.in_(WAITING) | is_recent

    def _in(self, states: Iterable[SuspectState], harms: Iterable[Harm] | None) -> tuple[ColumnElement[bool], ...]:
        of_harms = () if harms is None else (suspects.c.harm.in_(list(harms)),)
        return self._ours, suspects.c.state.in_(list(states)), *of_harms

    async def of_items(self, items: Collection[int]) -> dict[tuple[str, int], Suspect]:
        """Loads the current suspects of these items, by harm and ID."""
        query = select(*(suspects.c[name] for name in Suspect._fields)).where(self._ours, self._is_current)
        found: dict[tuple[str, int], Suspect] = {}
        for some in chunked(items, _AT_ONCE):
            rows = await self._connection.execute(query.where(among(suspects.c.item, some)))
            found |= {(row.harm, row.id): Suspect(*row) for row in rows}
        return found

    async def exist(self, *states: SuspectState) -> bool:
        query = select(suspects.c.id).where(*self._in(states, None), self._is_current).limit(1)
        return await self._connection.scalar(query) is not None

    async def items(self, states: Iterable[SuspectState], harms: Iterable[Harm] | None = None) -> BitMap64:
        query = select(suspects.c.item).where(*self._in(states, harms), self._is_current)
        return BitMap64((await self._connection.scalars(query)).all())

    async def counts(self) -> defaultdict[Harm, SuspectCount]:
        query = select(suspects.c.harm, suspects.c.state, func.count(), func.min(suspects.c.size))
        query = query.where(*self._in((*WAITING, SuspectState.PASSED), None), self._is_current)
        found = defaultdict[Harm, SuspectCount](SuspectCount)
        for harm, state, number, size in await self._connection.execute(query.group_by("harm", "state")):
            count = found[Harm(harm)]
            smallest = min(filter(None, (size, count.smallest_size)), default=None)
            found[Harm(harm)] = count._replace(**{state: number}, smallest_size=smallest)
        return found

    async def differences(self, items: Collection[int]) -> list[Difference]:
        """Lists the field changes proposed for those of these items that are held. Each item is described once."""
        query = select(suspects.c.item, suspects.c.differences).where(*self._in([SuspectState.HELD], None))
        query = query.where(among(suspects.c.item, items), suspects.c.differences.is_not(None))
        latest = dict((await self._connection.execute(query.order_by(suspects.c.item, suspects.c.noted_at))).all())
        return [difference for packed in latest.values() for difference in unpack(packed)]

    async def put(self, changed: Sequence[Suspect]) -> None:
        await put_rows(self._connection, suspects, [(self._gate, *one) for one in changed], replace=True)

    async def update(self, states: Iterable[SuspectState], harms: Iterable[Harm] | None, **values: Any) -> int:
        """Sets columns of the suspects with these states and harms (None for any), and returns how many there were."""
        query = suspects.update().where(*self._in(states, harms))
        return (await self._connection.execute(query.values(values))).rowcount

    async def delete(self, gone: Collection[Suspect]) -> None:
        for harm in {one.harm for one in gone}:
            for ids in chunked((one.id for one in gone if one.harm == harm), _AT_ONCE):
                these = self._ours, suspects.c.harm == harm, among(suspects.c.id, ids)
                await self._connection.execute(suspects.delete().where(*these))

    async def delete_all(
        self, states: Iterable[SuspectState], harms: Iterable[Harm] | None = None, items: Iterable[int] | None = None
    ) -> None:
        query = suspects.delete().where(*self._in(states, harms))
        if items is None:
            await self._connection.execute(query)
            return
        for some in chunked(items, _AT_ONCE):
            await self._connection.execute(query.where(among(suspects.c.item, some)))

    async def delete_expired(self) -> None:
        """Deletes passed and approved suspects over 24 hours old. A suspect dated over a day ahead is dated now."""
        is_ahead = suspects.c.noted_at > self._now + WINDOW_SECONDS
        await self._connection.execute(suspects.update().where(self._ours, is_ahead).values(noted_at=self._now))
        await self._connection.execute(suspects.delete().where(self._ours, ~self._is_current))
