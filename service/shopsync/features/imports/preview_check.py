"""Makes sure that a file which a person applies would still do what its dry run showed, before any of it is written."""

import time
from collections.abc import Awaitable, Callable

import msgspec
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.imports.file_import import FileImport, ProductFileImport
from shopsync.features.imports.surprises import Comparison, Surprises
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.run import PREVIEW, Progress, RunState, ending
from shopsync.runs.runs import add_run
from shopsync.store.store import Store
from shopsync.store.tables import import_reports, journal
from shopsync.writer.target import Target

_CHECKING = "It first checks that the file would still do what its dry run showed."


class PreviewCheck:
    """Holds one import's run to the dry run `preview_id`."""

    def __init__(self, store: Store, shop: Target, lease: Lease, preview_id: int) -> None:
        self._store = store
        self._shop = shop
        self._lease = lease
        self._preview_id = preview_id

    async def before_writing(self, dry_run: Callable[[Lease], Awaitable[FileImport]]) -> None:
        """Makes the dry run again. If that has surprises, it is kept as a new dry run, and this run is cancelled."""
        lease = self._lease
        lease.progress.notes = [_CHECKING]
        await lease.save(lease.checkpoint)
        lease.progress.notes = []
        await self._discard_dry_run()  # in case the run is resumed
        trial = lease.for_trial()
        surprises = await self._surprises(await dry_run(trial), is_written=False)
        if not surprises.count:
            await self._discard_dry_run()
            return
        trial.progress.surprises = surprises.first
        news = f"would now make changes that run {self._preview_id} did not show, to {surprises.names}"
        trial.progress.notes.insert(0, f"The file {news}.")
        async with lease.fenced() as connection:
            new_id = await self._keep_dry_run(connection, trial.progress)
            message = f"Nothing was written: the file {news}. See its new dry run, run {new_id}, and apply that."
            await lease.check(connection, **ending(RunState.CANCELLED, message), progress={})
        raise LeaseLostError(f"run {lease.run_id} is cancelled, since its dry run is out of date")

    async def after_writing(self, file_import: FileImport) -> None:
        """Notes in the run what it overwrote of edits that staff made after the check, while it was under way."""
        if (surprises := await self._surprises(file_import, is_written=True)).count:
            self._lease.progress.surprises = surprises.first
            note = (
                f"This run made changes that its dry run (run {self._preview_id}) did not show, to {surprises.names}."
            )
            self._lease.progress.notes.append(note)

    async def _surprises(self, file_import: FileImport, *, is_written: bool) -> Surprises:
        ordered_ids = file_import.sales.ordered_ids if isinstance(file_import, ProductFileImport) else ()
        comparison = Comparison(self._store, self._shop, self._preview_id, ordered_ids)
        return await comparison.surprises_of(self._lease.run_id, is_written=is_written)

    async def _discard_dry_run(self) -> None:
        run_id = self._lease.run_id
        async with self._lease.fenced() as connection:
            await connection.execute(journal.delete().where(journal.c.run_id == run_id, ~journal.c.is_written))
            await connection.execute(import_reports.delete().where(import_reports.c.run_id == run_id))

    async def _keep_dry_run(self, connection: AsyncConnection, progress: Progress) -> int:
        """Moves the dry run's journal and report to a finished run of their own, and returns its ID."""
        lease, now = self._lease, time.time()
        values = {"progress": msgspec.to_builtins(progress), "finished_at": now}
        new_id = await add_run(connection, PREVIEW, RunState.DONE, lease.trigger, **values)
        is_proposed = journal.c.run_id == lease.run_id, ~journal.c.is_written
        await connection.execute(journal.update().where(*is_proposed), {"run_id": new_id})
        await connection.execute(
            import_reports.update().where(import_reports.c.run_id == lease.run_id), {"run_id": new_id}
        )
        return new_id
