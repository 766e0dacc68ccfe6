"""Deletes old runs, logs and other expired data from the store (shopsync's database)."""

from more_itertools import chunked
from sqlalchemy import func, select

from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import DAY, IS_OPEN, Pruning
from shopsync.runs.deaths import PIECES_QUEUE
from shopsync.runs.due_work import WorkQueue
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import IS_DRY, RunState, ending
from shopsync.store import tables
from shopsync.store.clock import trusted_time
from shopsync.store.tables import entries, histories, runs

RETENTION = "retention"
_KEPT_HISTORIES = 100_000
_AT_ONCE = 200


class RetentionFeature(Feature):
    """The job that deletes old data from the store, on the reconciliation's schedule.

    It deletes old runs and logs itself, and calls each feature class's `prune` for that feature's data.
    """

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._store, sync = parts.store, parts.settings.sync
        self.jobs = [Job.of(sync, RETENTION, self._step, sync.reconcile_schedule, title="Clearing out old history")]

    async def _step(self, lease: Lease) -> bool:
        await self.parts.compare_clocks()
        pruning = Pruning(self._store, self.parts.settings.sync, await trusted_time(self._store))
        await self._end_abandoned_dry_runs(pruning.now - DAY)
        await self._prune_runs(pruning)
        for one in self.parts.features.classes:
            await one.prune(self.parts, pruning)
        await self._prune_histories(pruning)
        await WorkQueue(self._store, PIECES_QUEUE).clear(tables.due_work.c.due_at < pruning.history_from)
        for table, is_old in (
            (tables.actions, tables.actions.c.asked_at < pruning.history_from),
            (tables.last_hints, tables.last_hints.c.taken_at < pruning.history_from),
            (tables.worker_faults, tables.worker_faults.c.worker.not_in(select(tables.workers.c.name))),
            (tables.approved_differences, tables.approved_differences.c.run_id.not_in(select(runs.c.id))),
            (tables.findings, tables.findings.c.seen_at < pruning.now - 7 * DAY),
        ):
            await pruning.delete(table, is_old)
        return False

    async def _end_abandoned_dry_runs(self, before: float) -> None:
        """Cancel old dry runs that still count as running.

        No worker takes over a dry run, so nothing else notices that its process was killed.
        """
        abandoned = runs.c.state == RunState.RUNNING.value, IS_DRY, runs.c.created_at < before
        async with self._store.write() as connection:
            await connection.execute(runs.update().where(*abandoned), ending(RunState.CANCELLED, "interrupted"))

    async def _prune_runs(self, pruning: Pruning) -> None:
        """Delete old runs, except any that is active, awaits approval, or is its job's last and so in `/status`."""
        latest = {row[0] for row in await self._store.rows(select(func.max(runs.c.id)).group_by(runs.c.job))}
        old = await self._store.rows(select(runs.c.id).where(runs.c.created_at < pruning.history_from, ~IS_OPEN))
        for ids in chunked({row.id for row in old} - latest, _AT_ONCE):
            await pruning.delete(runs, runs.c.id.in_(ids))

    async def _prune_histories(self, pruning: Pruning) -> None:
        """Delete each collection's history IDs beyond the newest 100,000, unless a feed entry still has them.

        A feed cursor is valid only while its history ID is stored. A reader with such an old cursor starts over.
        """
        for name in self.parts.settings.collections:
            ours = histories.c.collection == name
            starts = select(histories.c.first_change, histories.c.history).where(ours)
            old = await self._store.rows(starts.order_by(histories.c.first_change.desc()).offset(_KEPT_HISTORIES))
            in_use = select(entries.c.history).where(entries.c.collection == name).distinct()
            used_ids = {row.history for row in await self._store.rows(in_use)} if old else set()
            for numbers in chunked([row.first_change for row in old if row.history not in used_ids], 10 * _AT_ONCE):
                await pruning.delete(histories, ours & histories.c.first_change.in_(numbers))
