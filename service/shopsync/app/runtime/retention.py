"""The job that keeps the store from growing without end."""

import time
from contextlib import aclosing
from datetime import UTC, datetime

import msgspec
from more_itertools import chunked
from sqlalchemy import ColumnElement, Table, func, select

from shopsync.app.runtime.clock import Clock
from shopsync.app.runtime.imports import Imports
from shopsync.features.marketplaces.facts import SAVED_STATE_PREFIX, MarketplaceFacts
from shopsync.runs.deaths import PIECES_QUEUE
from shopsync.runs.due_work import WorkQueue
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState
from shopsync.settings import Settings
from shopsync.store import tables
from shopsync.store.clock import trusted_time
from shopsync.store.store import Store
from shopsync.store.tables import entries, histories, import_file_parts, import_files, journal, runs

RETENTION, UNDO = "retention", "undo"
_DAY = 86400
_KEPT_HISTORIES = 100_000
_AT_ONCE = 200
_IS_ACTIVE_OR_HELD = runs.c.state.in_([RunState.QUEUED.value, RunState.RUNNING.value, RunState.HELD.value])


class Retention:
    """Deletes old runs, undo data, kept files and logs from the store, on the reconciliation's schedule."""

    def __init__(self, settings: Settings, store: Store, imports: Imports, clock: Clock) -> None:
        self._clock = clock
        self._settings = settings
        self._sync = sync = settings.sync
        self._store = store
        self._imports = imports
        self.job = Job(RETENTION, self._step, sync.reconcile_schedule, sync.time_zone, sync.retry_seconds)

    async def _step(self, lease: Lease) -> bool:
        await self._clock.compare()
        now = await trusted_time(self._store)
        undo_from, history_from = now - self._sync.undo_days * _DAY, now - self._sync.history_days * _DAY
        await self._end_abandoned_dry_runs(now - _DAY)
        await self._prune_runs(history_from)
        for is_written in (True, False):
            await self._prune_journal(journal.c.is_written.is_(is_written), undo_from)
        await self._prune_files(history_from)
        await self._prune_histories()
        await self._prune_marketplaces(history_from)
        await WorkQueue(self._store, PIECES_QUEUE).clear(tables.due_work.c.due_at < history_from)
        first_day = datetime.fromtimestamp(history_from - _DAY, UTC).date().isoformat()
        for table, is_old in (
            (tables.import_reports, tables.import_reports.c.noted_at < undo_from),
            (tables.erp_pages, tables.erp_pages.c.fetched_at < now - 7 * _DAY),
            (tables.erp_calls, tables.erp_calls.c.day < first_day),
            (tables.actions, tables.actions.c.asked_at < history_from),
            (tables.last_hints, tables.last_hints.c.taken_at < history_from),
            (tables.worker_faults, tables.worker_faults.c.worker.not_in(select(tables.workers.c.name))),
            (tables.approved_differences, tables.approved_differences.c.run_id.not_in(select(runs.c.id))),
            (tables.findings, tables.findings.c.seen_at < now - 7 * _DAY),
        ):
            await self._delete(table, is_old)
        return False

    async def _delete(self, table: Table, *where: ColumnElement[bool]) -> None:
        async with self._store.write() as connection:
            await connection.execute(table.delete().where(*where))
        await self._store.yield_to_other_writers()

    async def _end_abandoned_dry_runs(self, before: float) -> None:
        """Cancel old dry runs that still count as running.

        No worker watches a dry run's lease, so nothing else notices that its process was killed.
        """
        abandoned = runs.c.state == RunState.RUNNING.value, runs.c.job.endswith(":dry-run")
        ending = {"state": RunState.CANCELLED.value, "message": "interrupted", "finished_at": time.time()}
        async with self._store.write() as connection:
            await connection.execute(runs.update().where(*abandoned, runs.c.created_at < before), ending)

    async def _prune_runs(self, before: float) -> None:
        """Delete old runs that are neither active nor held. Each job's last run stays, since the status shows it."""
        latest = {row[0] for row in await self._store.rows(select(func.max(runs.c.id)).group_by(runs.c.job))}
        old = await self._store.rows(select(runs.c.id).where(runs.c.created_at < before, ~_IS_ACTIVE_OR_HELD))
        for ids in chunked({row.id for row in old} - latest, _AT_ONCE):
            await self._delete(runs, runs.c.id.in_(ids))

    async def _prune_journal(self, kind_filter: ColumnElement[bool], before: float) -> None:
        """Delete the journals of whole runs that are too old, or that exceed `undo_megabytes`, the oldest first.

        The newest run's journal is never deleted for its size. That of a run which is active, held or being undone
        always stays. `kind_filter` selects either written or unwritten entries, and each kind has the whole allowance.
        """
        sizes = select(journal.c.run_id, func.min(journal.c.noted_at), func.sum(func.length(journal.c.revisions)))
        rows = await self._store.rows(select(runs.c.id, runs.c.job, runs.c.place).where(_IS_ACTIVE_OR_HELD))
        open_runs = {row.id for row in rows} | {row.place[0] for row in rows if row.job == UNDO and row.place}
        room, unwanted = self._sync.undo_megabytes * 2**20, []
        found = await self._store.rows(
            sizes.where(kind_filter).group_by(journal.c.run_id).order_by(journal.c.run_id.desc())
        )
        for run_id, noted_at, size in found:
            room -= int(size)
            if run_id not in open_runs and (noted_at < before or (room < 0 and run_id != found[0][0])):
                unwanted.append(run_id)
        for run_id in unwanted:
            await self._delete(journal, journal.c.run_id == run_id, kind_filter)

    async def _prune_files(self, before: float) -> None:
        """Delete imports' old kept files, including those of imports that the settings no longer have."""
        for importer in self._imports.importers.values():
            await importer.prune_files()
        orphans = import_files.c.import_name.not_in(list(self._settings.imports)), import_files.c.kept_at < before
        for file_id, name in await self._store.rows(
            select(import_files.c.id, import_files.c.import_name).where(*orphans)
        ):
            await self._delete(tables.places, tables.places.c.name == f"import:{name}")
            await self._delete(import_file_parts, import_file_parts.c.file_id == file_id)
            await self._delete(import_files, import_files.c.id == file_id)

    async def _prune_histories(self) -> None:
        """Delete each collection's history IDs beyond the newest 100,000, unless a feed entry still has them.

        Such an ID serves only cursors from long ago, whose readers then start over.
        """
        for name in self._settings.collections:
            ours = histories.c.collection == name
            history_starts = select(histories.c.first_change, histories.c.history).where(ours)
            old = await self._store.rows(
                history_starts.order_by(histories.c.first_change.desc()).offset(_KEPT_HISTORIES)
            )
            in_use = select(entries.c.history).where(entries.c.collection == name).distinct()
            used_ids = {row.history for row in await self._store.rows(in_use)} if old else set()
            for numbers in chunked([row.first_change for row in old if row.history not in used_ids], 10 * _AT_ONCE):
                await self._delete(histories, ours & histories.c.first_change.in_(numbers))

    async def _prune_marketplaces(self, before: float) -> None:
        """Delete what is stored for long-unused marketplaces that left the settings, or changed address or seller."""
        from shopsync.features.marketplaces.late_calls import late_call_queue  # slow to import

        places, listings = tables.places, tables.listings
        for name, state in await self._store.rows(select(places).where(places.c.name.startswith(SAVED_STATE_PREFIX))):
            identity, facts = name.removeprefix(SAVED_STATE_PREFIX), msgspec.json.decode(state, type=MarketplaceFacts)
            if max(facts.checked_at, facts.derived_at) >= before or await self._is_in_use(identity):
                continue
            of_marketplace = listings.c.destination == identity
            while rows := await self._store.rows(select(listings.c.ref).where(of_marketplace).limit(10 * _AT_ONCE)):
                await self._delete(listings, of_marketplace, listings.c.ref.in_([row.ref for row in rows]))
            await late_call_queue(self._store, identity).clear()
            await self._delete(places, places.c.name == name)

    async def _is_in_use(self, identity: str) -> bool:
        """Say whether a marketplace in the settings still has this identity."""
        from shopsync.features.marketplaces.channel import open_channel  # slow to import

        name = identity.rpartition(":")[0]
        if name not in self._settings.marketplaces:
            return False
        async with aclosing(open_channel(name, self._settings.marketplaces[name], self._store)) as channel:
            return channel.identity == identity
