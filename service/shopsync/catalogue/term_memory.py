"""Remembers which terms have had the names that the settings mention, so that a rule still holds after a rename.

Nothing is forgotten: a process with other settings can't tell which names the rest still need.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import json
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.settings.values import short_digest
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import places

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
    return {_decode(row.place) for row in await store.rows(_SELECT)}


async def remember(connection: AsyncConnection, matches: Iterable[TermMatch]) -> None:
    texts = [json.encode(match).decode() for match in matches]
    await put_rows(connection, places, sorted((_PREFIX + short_digest(text), text) for text in texts), replace=True)
