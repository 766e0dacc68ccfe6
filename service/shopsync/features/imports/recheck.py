"""Decides when a file may be compared with shopsync's copy of the shop, and when it must then be checked again.

Only a shop that is written through REST has such a copy. It lacks a write that moved no date, so a row may wrongly look
unchanged. While files keep coming, a later one puts that right. When they stop, the last is taken once more and
compared with the shop itself, as if the source had sent it again. That is the *recheck*.
"""

import time

from sqlalchemy import select

from shopsync.features.imports.fetch.kept import KeptFile
from shopsync.features.imports.memory import ImportMemory, ImportState
from shopsync.runs.gate.gate import Gate
from shopsync.runs.lease import Lease
from shopsync.runs.run import UNDO, RunState
from shopsync.settings.imports import Import
from shopsync.store.tables import runs

# Files have stopped coming when there has been none for this long.
_PAUSE_SECONDS = 900
# After this long, only a person may have the file taken again, since staff may have edited much in between.
_LATEST_SECONDS = 86400


class Recheck:
    """One import's rules for trusting the copy of the shop, and for checking its last file again."""

    def __init__(self, settings: Import, gate: Gate, job: str, memory: ImportMemory, *, has_copy: bool) -> None:
        self._gate = gate
        self._job = job
        self._memory = memory
        # With `every_file`, a later file does not make up for an earlier one. Terms are listed on every pass.
        self.applies = has_copy and not settings.terms and not (settings.source and settings.source.every_file)

    async def may_trust_copy(self, fetched: KeptFile, lease: Lease) -> bool:
        """Whether a fetched file is a new one that closely follows the last, with a worker there to recheck it."""
        if not self.applies or lease.trigger.is_attended:
            return False
        facts = await self._memory.load()
        return fetched.kept_at != facts.arrived_at and _pause(facts) < _PAUSE_SECONDS

    async def is_due(self) -> bool:
        """Whether to take the last file again now. That never overrules a person's undo, cancellation or rejection."""
        facts = await self._memory.load()
        if not facts.unchecked_run or facts.pending_id or not _PAUSE_SECONDS <= _pause(facts) < _LATEST_SECONDS:
            return False
        is_cancelled = (runs.c.job == self._job) & (runs.c.state == RunState.CANCELLED.value)
        by_hand = select(runs.c.id).where(runs.c.id >= facts.unchecked_run, is_cancelled | (runs.c.job == UNDO))
        return not (await self._gate.store.rows(by_hand.limit(1)) or await self._gate.hold())

    async def start(self, lease: Lease) -> int:
        """Returns the ID of the file to take again, or 0 if none is due. If the run fails, the next takes that file."""
        if not await self.is_due():
            return 0
        file_id = (await self._memory.load()).judged_id
        await self._memory.note(lease, pending_id=file_id, pending_run=lease.run_id)
        lease.progress.notes.append("no newer file has come, so the last is checked against the shop itself")
        return file_id

    async def is_overdue(self) -> bool:
        """Whether the last file has gone without its recheck for too long."""
        facts = await self._memory.load()
        return bool(facts.unchecked_run) and _pause(facts) >= 2 * _PAUSE_SECONDS


def _pause(facts: ImportState) -> float:
    """Returns the seconds since a file last came from the source. A clock that was set back counts as a pause too."""
    return abs(time.time() - facts.arrived_at)
