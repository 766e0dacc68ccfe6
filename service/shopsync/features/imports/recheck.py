"""Decides when a file may be compared with shopsync's copy of the shop, and when its rows must then be checked again.

Only a shop that is written through REST has such a copy. It lacks a write that moved no date, so a row may wrongly look
unchanged. A later file that has a row for the same product takes over that risk. Where none comes, the row is compared
with the shop itself, and written unless its product has been saved since. That is the *recheck*.
"""

import time

from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.features.imports.memory import ImportMemory, ImportState, UncheckedFile
from shopsync.runs.gate.gate import Gate
from shopsync.runs.lease import Lease
from shopsync.runs.run import UNDO, RunState
from shopsync.store.tables import runs

# Files have stopped coming when there has been none for this long.
_PAUSE_SECONDS = 900
# After this long, a file is too old to be written unasked.
_LATEST_SECONDS = 86400
_NAMED_PRODUCTS = 10


class Recheck:
    """One import's rules for trusting the copy of the shop, and its record of the rows that are yet to be checked."""

    def __init__(self, gate: Gate, job: str, memory: ImportMemory) -> None:
        self._gate = gate
        self._job = job
        self._memory = memory

    async def may_trust_copy(self) -> bool:
        """Whether a file that is imported now closely follows the last."""
        return _pause(await self._memory.load()) < _PAUSE_SECONDS

    async def is_due(self) -> bool:
        """Whether files have stopped, and all of the last one is to be rechecked now."""
        facts = await self._memory.load()
        return not facts.pending_id and _pause(facts) >= _PAUSE_SECONDS and bool(await self.allowed_file())

    async def allowed_file(self) -> UncheckedFile | None:
        """Returns the unchecked file, unless it is too old, has failed, or a person has had or is to have a say."""
        facts = await self._memory.load()
        if not (file := facts.unchecked) or _pause(facts) >= _LATEST_SECONDS:
            return None
        has_failed = (runs.c.id == file.run_id) & (runs.c.state == RunState.FAILED.value)
        is_cancelled = (runs.c.job == self._job) & (runs.c.state == RunState.CANCELLED.value)
        stops = select(runs.c.id).where(runs.c.id >= file.run_id, has_failed | is_cancelled | (runs.c.job == UNDO))
        return None if await self._gate.store.rows(stops.limit(1)) or await self._gate.hold() else file

    async def unchecked_ids(self) -> BitMap64:
        """Returns the posts whose rows in the last file were compared only with the copy."""
        file = (await self._memory.load()).unchecked
        return _unpacked(file.ids if file else b"")

    async def note_rechecked(self, lease: Lease, *, missed: BitMap64) -> None:
        """Notes that the last file awaits no recheck any more. `missed` has the posts that it could not be done for."""
        missed = missed | _unpacked((await self._memory.load()).missed_ids)
        await self._memory.note(lease, unchecked=None, missed_ids=missed.serialize())

    async def note_file(self, lease: Lease, unchecked: UncheckedFile | None, *, lacking: BitMap64) -> None:
        """Notes that a file is about to be written. Only the posts in `lacking` may still count as missed."""
        missed = _unpacked((await self._memory.load()).missed_ids) & lacking
        await self._memory.note(lease, arrived_at=time.time(), unchecked=unchecked, missed_ids=missed.serialize())

    async def problem(self) -> str:
        """Says which rows have gone without their recheck and what to do, or returns "" if none has."""
        facts = await self._memory.load()
        if missed := _unpacked(facts.missed_ids):
            named = ", ".join(map(str, missed[:_NAMED_PRODUCTS]))
            more = f" and {len(missed) - _NAMED_PRODUCTS} more" if len(missed) > _NAMED_PRODUCTS else ""
            return (
                f"the rows for products {named}{more} were compared only with shopsync's copy of the shop:"
                " send a file that has them, or check them by hand and take the last file again"
            )
        if facts.unchecked and _pause(facts) >= 2 * _PAUSE_SECONDS:
            return "the last file was compared only with shopsync's copy of the shop: send a new one, or take it again"
        return ""


def _unpacked(ids: bytes) -> BitMap64:
    return BitMap64.deserialize(ids) if ids else BitMap64()


def _pause(facts: ImportState) -> float:
    """Returns the seconds since the last file. A clock that was set back counts as a pause too."""
    return abs(time.time() - facts.arrived_at)
