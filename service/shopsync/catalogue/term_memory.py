"""Remembers which terms have had the names that the settings mention, so that a rule still holds after a rename.

Only a confirmed move forgets anything: a process with other settings can't tell which names the rest still need.
"""

from collections.abc import Iterable, Set
from typing import NamedTuple

from msgspec import json
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.settings.values import short_digest
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import places

# A key of the rules with one value. A value of None says only that a record has a field for that taxonomy.
Label = tuple[str, int | str | None]

_PREFIX = "term:"
# A range uses the index in every database, which LIKE does not. The digests are hexadecimal.
_SELECT = select(places.c.place).where(places.c.name.between(_PREFIX, f"{_PREFIX}g"))


class TermMatch(NamedTuple):
    """Says that a term has, or once had, this slug or name. `group` is a key of the rules, such as "tags"."""

    group: str
    name: str
    term_id: int


_decode = json.Decoder(TermMatch).decode


async def recall(store: Store) -> set[TermMatch]:
    """Return every match so far. Call it after reading the records to judge, since a match is saved before a rename."""
    async with store.quick_reads() as run_query:
        return {_decode(row.place) for row in await run_query(_SELECT, {})}


async def remember(connection: AsyncConnection, matches: Iterable[TermMatch]) -> None:
    await put_rows(connection, places, sorted(map(_row, matches)), replace=True)


async def forget(store: Store, matches: Iterable[TermMatch]) -> None:
    async with store.write() as connection:
        await connection.execute(places.delete().where(places.c.name.in_([name for name, _ in map(_row, matches)])))


def _row(match: TermMatch) -> tuple[str, str]:
    text = json.encode(match).decode()
    return _PREFIX + short_digest(text), text


class FormerNames:
    """Tells which of the slugs and names in some rules a term has ever had. It knows none until `refresh`."""

    def __init__(self, store: Store, labels: Iterable[Label]) -> None:
        self._store = store
        self._names = {label for label in labels if isinstance(label[1], str)}
        self._by_term: dict[tuple[str, int], set[Label]] = {}

    async def refresh(self, current: Iterable[tuple[int, Label]] = ()) -> None:
        """Read the memory, and add to it what the rules name in `current`: terms' IDs with their present labels."""
        if not self._names:
            return
        known = await recall(self._store)
        now = {TermMatch(group, str(name), id_) for id_, (group, name) in current if (group, name) in self._names}
        if now - known:
            async with self._store.write() as connection:
                await remember(connection, now - known)
        self._by_term = {}
        for group, name, term_id in known | now:
            if (group, name) in self._names:
                self._by_term.setdefault((group, term_id), set()).add((group, name))

    def of(self, group: str, term_id: int) -> Set[Label]:
        return self._by_term.get((group, term_id), frozenset())
