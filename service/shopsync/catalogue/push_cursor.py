"""Saves how far one destination has followed one collection, and how a resync of it stands.

A resync sends everything again because a person asks for it. It moves the cursor back to the beginning.
"""

import time

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select

from shopsync.runs.run import RunState, in_state
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import runs


class PushCursor(Struct, frozen=True):
    """How far a destination has followed one collection, and under which settings."""

    change_number: int = 0
    # The signature of the scope's rules.
    rules: int = 0
    # The number of forced restarts. With it, a run under way notices that the cursor has been reset since the run
    # loaded it.
    resets: int = 0
    # The destination's own signature: see `Destination.signature`.
    signature: str = ""
    # When the cursor last restarted from the beginning. An old entry counts as waiting only since then.
    restarted_at: float = 0
    # Whether the cursor has yet to reach the end of the collection since that restart.
    is_resending: bool = False
    # While a resync is under way: the run that began it, and the change number that had been reached before.
    resync_run: int = 0
    before_resync: int = 0
    # When the last resync that reached the end began.
    resynced_at: float = 0

    def restarted(self, signature: str) -> "PushCursor":
        """Returns the cursor from which everything is sent again."""
        now = time.time()
        return PushCursor(resets=self.resets + 1, signature=signature, restarted_at=now, resynced_at=self.resynced_at)

    def restarted_for_resync(self, signature: str, rules: int, run_id: int) -> "PushCursor":
        """Does as `restarted`, and remembers where to go on from if the resync is cancelled."""
        has_same_settings = (self.signature, self.rules) == (signature, rules)
        reached = max(self.change_number, self.before_resync) if has_same_settings else 0
        new = self.restarted(signature)
        return replace(new, rules=rules, is_resending=True, resync_run=run_id, before_resync=reached)

    def at_the_end(self) -> "PushCursor":
        """Returns this cursor once it has reached the end of the collection, which completes any resync."""
        resynced_at = self.restarted_at if self.resync_run else self.resynced_at
        return replace(self, is_resending=False, resync_run=0, before_resync=0, resynced_at=resynced_at)


class SavedPushCursor(SavedState[PushCursor]):
    """A `PushCursor` in the store."""

    def __init__(self, store: Store, job: str, collection: str) -> None:
        super().__init__(store, f"{job}:{collection}", PushCursor())
        self._job = job

    async def load(self) -> PushCursor:
        """Returns the cursor. If its resync was cancelled, it first moves on to where it stood before that resync.

        What has changed since then is still sent.
        """
        while (cursor := await super().load()).resync_run and await self._was_cancelled(cursor.resync_run):
            reached = max(cursor.change_number, cursor.before_resync)
            await self.move(cursor, replace(cursor, change_number=reached, resync_run=0, before_resync=0))
        return cursor

    async def _was_cancelled(self, resync_run: int) -> bool:
        """Whether the run that began a resync was cancelled, or a later one that went on with it after a failure."""
        has_worked_on_it = runs.c.job == self._job, runs.c.id >= resync_run, runs.c.started_at.is_not(None)
        query = select(runs.c.id).where(*has_worked_on_it, in_state(RunState.CANCELLED))
        return bool(await self._store.rows(query.limit(1)))
