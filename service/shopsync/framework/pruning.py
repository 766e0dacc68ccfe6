"""The helper that a feature uses to delete its old data from the store (shopsync's own database)."""

from sqlalchemy import ColumnElement, Table

from shopsync.runs.run import RunState, in_state
from shopsync.settings.sections import Sync
from shopsync.store.store import Store

DAY = 86400
# This is a condition on the runs table: the run is active or held, so all that it has stored must stay.
IS_OPEN = in_state(RunState.QUEUED, RunState.RUNNING, RunState.HELD)


class Pruning:
    """The cut-off times for one run of the job that deletes old data, and a method that deletes rows."""

    def __init__(self, store: Store, sync: Sync, now: float) -> None:
        self._store = store
        # Use this in place of the clock, which may have leapt ahead.
        self.now = now
        self.undo_from = now - sync.undo_days * DAY
        self.history_from = now - sync.history_days * DAY

    async def delete(self, table: Table, *where: ColumnElement[bool]) -> None:
        """Delete rows in a transaction of their own, and then let other writers have their turn."""
        async with self._store.write() as connection:
            await connection.execute(table.delete().where(*where))
        await self._store.yield_to_other_writers()
