"""Builds the imports that the settings name, their jobs, and the writable shop that they share with repricing."""

from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select

from shopsync.app.runtime.moves import MoveGuard
from shopsync.core.errors import NotFoundError
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import Progress, RunState
from shopsync.settings import PRODUCTS, Settings
from shopsync.settings.pricing import REPRICE
from shopsync.sources.hints import HintQueue
from shopsync.sources.source import Source
from shopsync.store.store import Store
from shopsync.store.tables import import_reports, journal, runs

if TYPE_CHECKING:
    from shopsync.features.image_folders.job import ImageJob
    from shopsync.features.imports.fetch.erp.budget import CallBudget
    from shopsync.features.imports.importer import Importer
    from shopsync.writer.shop import WritableShop


# The job that makes dry runs of uploaded files.
PREVIEW = "preview"


class Imports:
    """The importers, the image folders' job, the ERPs' call budgets and the shop that is written to.

    Their code is imported only when used, so that other commands start quickly.
    """

    def __init__(self, settings: Settings, store: Store, source: Source, hints: HintQueue, moves: MoveGuard) -> None:
        self._store = store
        self._moves = moves
        self.importers: dict[str, Importer] = {}
        self.shop: WritableShop | None = None
        self.images: ImageJob | None = None
        self.budgets: dict[str, CallBudget] = {}
        self.jobs: list[Job] = []
        if settings.writes_to_shop:
            self._add(settings, store, source, hints)

    def _add(self, settings: Settings, store: Store, source: Source, hints: HintQueue) -> None:
        from shopsync.features.image_folders.job import ImageJob
        from shopsync.features.imports.fetch.erp.budget import CallBudget
        from shopsync.features.imports.importer import Importer
        from shopsync.writer.shop import WritableShop

        self.shop = WritableShop(settings, store, source.addresses, partial(hints.add, PRODUCTS, is_own=True))
        sync = settings.sync
        for name in settings.imports:
            importer = self.importers[name] = Importer(settings, store, name, self.shop, self._moves.check)
            self.jobs.append(importer.job)
        self.budgets = {name: CallBudget(settings, store, name) for name in settings.erps}
        if settings.images:
            self.images = ImageJob(settings, settings.images, store, self.shop)
            # This job is guarded because it deletes files, and a copy's settings name the live shop's uploads folder.
            self.jobs.append(self._moves.guard(self.images.job))
        if settings.imports:
            self.jobs.append(Job(PREVIEW, self._preview, None, sync.time_zone, sync.retry_seconds, takes_requests=True))
        # The upkeep job starts and ends sales, and finishes what a killed run left.
        self.jobs.append(
            Job("upkeep", self._keep_up, sync.reconcile_schedule, sync.time_zone, 1, has_work=self._needs_upkeep)
        )

    async def aclose(self) -> None:
        if self.shop:
            await self.shop.aclose()

    def named(self, name: str) -> "Importer":
        """Return the importer with this name, or raise an error that lists the known ones."""
        if name not in self.importers:
            known = ", ".join(self.importers) or "none in the settings"
            raise NotFoundError(f"there is no import named {name!r}; there are {known}")
        return self.importers[name]

    async def _preview(self, lease: Lease) -> bool:
        """Make a dry run of the uploaded file that the checkpoint names. This is the preview job's step."""
        async with self._store.write() as connection:  # in case it is resumed
            for table in (journal, import_reports):
                await connection.execute(table.delete().where(table.c.run_id == lease.run_id))
        lease.is_dry, lease.progress = True, Progress()
        return await self.named(lease.checkpoint["name"]).dry_run(lease, path=None, file_id=lease.checkpoint["file_id"])

    async def _needs_upkeep(self) -> bool:
        """Say whether the upkeep job should run now.

        It should not while an import or a repricing is under way, since those do the upkeep at their own pace.
        """
        assert self.shop
        writing = runs.c.job.in_([*(one.job.name for one in self.importers.values()), REPRICE])
        under_way = select(runs.c.id).where(writing, runs.c.state == RunState.RUNNING.value).limit(1)
        return await self.shop.upkeep.has_work() and not await self._store.rows(under_way)

    async def _keep_up(self, lease: Lease) -> bool:
        assert self.shop
        await self.shop.upkeep.finish(lease)
        return False
