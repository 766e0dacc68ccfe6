"""Reviews what a new mirror, or a new mapping (its settings for a collection), would overwrite on the site.

Those changes are held by the *gate*, which keeps risky changes back until a person has approved their diff.
"""

from collections.abc import AsyncIterator, Callable

from msgspec import Struct
from sqlalchemy import select

from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.work import WriteMode
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.suspects import WAITING, Suspects
from shopsync.runs.lease import Lease
from shopsync.store.saved_state import SavedState
from shopsync.store.tables import collections


class _Reviewed(Struct, frozen=True):
    """The saved state of a collection's review."""

    # The signature of the last mapping that was reviewed. What it would overwrite may still be held.
    accepted: str = ""


class Review:
    """A trial write of one collection, which changes nothing and has the gate hold what would be overwritten.

    It is made once for each new mapping, before any record is written under that mapping.
    """

    def __init__(self, parts: MirrorParts, copier: Copier) -> None:
        self._store = parts.store
        self._copier = copier
        self.signature = parts.mirror.signature(copier.collection.name)
        self._reviewed = SavedState(parts.store, f"overwrite:{parts.name}:{copier.collection.name}", _Reviewed())

    async def is_done(self) -> bool:
        return (await self._reviewed.load()).accepted == self.signature

    async def is_possible(self) -> bool:
        """Returns whether the review is done or can be done. It can be once the whole collection has been read."""
        if await self.is_done():
            return True
        query = select(collections.c.verified_at).where(collections.c.name == self._copier.collection.name)
        return (await self._store.rows(query))[0].verified_at is not None

    async def carry_out(
        self, lease: Lease, public_ids: Callable[[], AsyncIterator[list[int]]], *, is_by_hand: bool
    ) -> None:
        """Reviews the mapping, unless that is done or is not possible yet.

        With `is_by_hand`, the mapping is marked as reviewed without the trial, since a person has asked for the push.
        The gate still judges that push's prices and stock.
        """
        if await self.is_done():
            return
        copier, gates = self._copier, self._copier.gates
        is_blank = not copier.collection.mapping.adopt_by and not await copier.posts_by_source_id()
        if not is_blank and not await self.is_possible():
            return
        async with gates.changes.locked() as connection:  # what an earlier mapping would have overwritten
            await Suspects(connection, gates.changes.name).delete_all(WAITING, [Harm.OVERWRITE])
        gates.screening(lease).is_touched = True
        if not (is_blank or is_by_hand):
            async for ids in public_ids():
                await copier.copy(ids, lease, WriteMode(is_review=True))
            await copier.withdraw_leftovers(lease, WriteMode(is_review=True))
        async with lease.fenced() as connection:
            await self._reviewed.put(connection, _Reviewed(self.signature))
