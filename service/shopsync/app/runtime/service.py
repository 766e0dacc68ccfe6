"""The `Service`, which builds every part of shopsync from the settings and connects them.

The store is shopsync's own database. A hint is a record's ID that is queued to be read again, as after a webhook.
"""

import asyncio
import os
import secrets
import socket
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any

from shopsync.app.runtime.assembly import Assembly
from shopsync.app.runtime.clock import Clock
from shopsync.app.runtime.features import FEATURES
from shopsync.app.runtime.helper import Helper
from shopsync.app.runtime.vitals import Vitals
from shopsync.app.runtime.wakeups import READ_HINTS, Call, Wakeups
from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.catalogue.named_terms import NamedTerms
from shopsync.core.errors import NotFoundError, PausedError, UnavailableError, UsageError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import in_background
from shopsync.features.imports.saved.feature import with_saved_imports
from shopsync.features.imports.share.staleness import has_only_former_suppliers
from shopsync.framework.feature import Feature, Features, RunRequest
from shopsync.framework.moves import MoveGuard
from shopsync.framework.parts import Parts
from shopsync.runs.deaths import RiskyWork
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.runs.run import Run, RunState, Trigger
from shopsync.runs.runs import Runs
from shopsync.settings import Settings
from shopsync.settings.loading import SettingsFile
from shopsync.sources.database.patching import WrittenKeys
from shopsync.sources.hints import HintQueue
from shopsync.sources.origin import INCREMENTAL, Origin
from shopsync.store.dialect import put_rows
from shopsync.store.migrate import migrate
from shopsync.store.saved_imports import SavedImport, SavedImports
from shopsync.store.store import Store, UnwritableError, store_url
from shopsync.store.tables import last_hints
from shopsync.store.write_check import WriteCheck

_CLOCK_SECONDS = 1
_POLL_SECONDS = 0.1


class Service:
    """All the parts of one shopsync process. Commands, routes and the worker act through it."""

    def __init__(self, settings: Settings, store: Store, wakeups: Wakeups) -> None:
        """`settings` are those of the file. The saved imports are added to them once the store is prepared."""
        self.file_settings = settings
        # This is set in a process that keeps running, and so may outlast an edit of the file.
        self.settings_file: SettingsFile | None = None
        self.store = store
        self.wakeups = wakeups
        # The name in this process's heartbeat, if it is a worker.
        self.worker_name = f"{socket.gethostname()[:80]}:{os.getpid()}:{secrets.token_hex(2)}"
        self.helper = Helper(settings, store, self.worker_name)
        named = {name: NamedTerms(store, settings, name) for name in settings.collections}
        self.catalogue = Catalogue(store, settings.collections, self._on_catalogue_change, self._check_read, named)
        self.feed = Feed(store)
        risky_work = RiskyWork(store, settings.sync.retry_seconds)
        self.runs = Runs(store, settings.sync.lease_seconds, risky_work)
        self.hints = HintQueue(store, settings.sync.lease_seconds, risky_work, partial(wakeups.call, READ_HINTS))
        self.origin = Origin(settings, store, self.catalogue, self.feed, self._catch_up_with_upstream, self._share_scan)
        self.moves = MoveGuard(settings, store, self.origin.source)
        self.clock = Clock(settings, store, self._redo_after_jump_back)
        self.vitals = Vitals(self.clock)
        self.write_check = WriteCheck(store)
        self.saved_imports = SavedImports(store, settings.admin_token)
        parts = Parts(
            settings,
            store,
            self.catalogue,
            self.feed,
            self.runs,
            self.hints,
            self.origin,
            self.moves,
            Features(FEATURES),
            wake=wakeups.send,
            scan_source=self._scan_source,
            compare_clocks=self.clock.compare,
        )
        self.assembly = Assembly(parts)
        self._assembling = asyncio.Lock()
        self._is_prepared = False

    @property
    def parts(self) -> Parts:
        return self.assembly.parts

    @property
    def settings(self) -> Settings:
        """The settings in force: those of the file, and the saved imports that can be used."""
        return self.parts.settings

    @property
    def features(self) -> Features:
        return self.parts.features

    @property
    def jobs(self) -> dict[str, Job]:
        return self.assembly.jobs

    async def adopt_saved_imports(self) -> None:
        """Build all features again if an import has been saved or deleted since they were built.

        A command does this only as it starts. A server or a worker also does it while it runs.
        """
        if await self.saved_imports.versions() == self.assembly.versions:
            return
        async with self._assembling:
            saved = await self.saved_imports.all()
            if saved != self.parts.saved_imports:  # or else another task was first
                await self._assemble(saved)

    async def _assemble(self, saved: Mapping[str, SavedImport]) -> None:
        """Replace all features with those for the settings file, these saved imports, and any former suppliers."""
        new = Assembly(await with_saved_imports(self.parts, self.file_settings, saved))
        try:
            for job in new.jobs.values():
                await self.runs.register(job)
        except BaseException:
            await new.retire()
            raise
        old, self.assembly = self.assembly, new
        log.debug("saved_imports.adopted", names=list(saved))
        await old.retire()

    async def _redo_after_jump_back(self, was_ahead: bool) -> None:
        await self.runs.reschedule(self.jobs)
        for feature in self.features:
            await feature.on_clock_set_back(was_ahead)

    async def _check_read(self) -> None:
        await self.moves.check_read()

    def _on_catalogue_change(self, collection: str) -> None:
        for feature in self.features:
            feature.on_catalogue_change(collection)

    async def on_hints(
        self, named: set[tuple[str, int]], from_webhooks: Collection[int] = (), written_keys: WrittenKeys | None = None
    ) -> None:
        """Read again the records that a batch of hints names. Each hint is a collection and an ID.

        The features are notified only of the IDs in `from_webhooks`. `Parts` notifies them of shopsync's own writes.
        The products in `written_keys` are patched where that is possible, and not read whole.
        """
        patched = await self.origin.hinted.patch(written_keys) if written_keys else set()
        if unpatched := {(collection, record_id) for collection, record_id in named if record_id not in patched}:
            await self.origin.on_hints(unpatched)
        ids, now = sorted({record_id for _, record_id in named}), time.time()
        async with self.store.write() as connection:
            await put_rows(connection, last_hints, [(record_id, now) for record_id in ids], replace=True)
        if from_webhooks:
            for feature in self.features:
                await feature.on_saved(from_webhooks)

    def job(self, name: str) -> Job:
        if name not in self.jobs:
            raise self._no_such_job(name)
        return self.jobs[name]

    def feature_of(self, job: str) -> Feature:
        """Return the feature whose runs have this job name, or raise if there is no such job."""
        if not (feature := self.features.owner(job)):
            raise self._no_such_job(job)
        return feature

    def _no_such_job(self, name: str) -> NotFoundError:
        return NotFoundError(f"there is no job named {name!r}; there are {', '.join(self.jobs)}")

    async def check_can_run(self, job: str) -> None:
        """Raise if the job is unknown or paused."""
        if await self.runs.is_paused(self.job(job).name):
            raise PausedError(job)

    async def request_run(self, job: str, started_by: Trigger, checkpoint: Any = None) -> Run:
        """Queue a run of the named job, or raise if the job is paused or lacks the input that it needs."""
        await self.check_can_run(job)
        if (refusal := self.jobs[job].missing_request) and not checkpoint:
            message, advice = refusal
            raise UsageError(message, advice=advice)
        return await self.runs.request(self.jobs[job], started_by, checkpoint)

    async def _catch_up_with_upstream(self) -> None:
        await self.runs.request(self.jobs[INCREMENTAL], Trigger.UPSTREAM)
        self.wakeups.send(INCREMENTAL)

    async def _share_scan(self, job: str) -> None:
        await self.helper.ask(Call("read_range", job))

    async def _scan_source(self) -> None:
        """Run an incremental scan, in this process or another, and wait for its end. A failed scan raises nothing."""
        with suppress(PausedError, UnavailableError):
            await self.carry_out(await self.request_run(INCREMENTAL, Trigger.GATE))

    async def carry_out(self, run: Run) -> Run:
        """Work on a run, or wait while another process does, and return the ended run. Raise if its job is paused."""
        while run.state.is_active:
            # An earlier run of the job goes first: we take it over if its worker is dead, and otherwise wait for it.
            if not await execute_next(self.runs, self.jobs[run.job]):
                await self.check_can_run(run.job)
                await asyncio.sleep(_POLL_SECONDS)
            run = await self.runs.get(run.id)
        return run

    async def approve(self, run_id: int) -> Run:
        """Approve a run's held changes. Return the new run that will write them, or the same run if none is needed."""
        await self.catalogue.adopt_settings()
        run = await self.runs.get(run_id)
        if run.state != RunState.HELD and not self.features.owner(run.job):
            raise run.nothing_held_error()
        feature = self.feature_of(run.job)
        if run.state == RunState.HELD and feature.approval_needs_job:
            await self.check_can_run(run.job)
        # Any job's run can be held by a site's own gate, which judges the writes that bring no gate of their own.
        if run.job in self.jobs and any([await site.writer.gate.approve(run.id) for site in self.parts.sites.values()]):
            request: RunRequest | None = RunRequest(run.job)
        else:
            request = await feature.approve(run)
        if not request:
            return await self.runs.get(run_id)
        successor = await self.runs.request(self.jobs[request.job], Trigger.APPROVAL, request.checkpoint)
        if request.job in feature.run_titles:  # another feature's run only reacts, as repricing does to new rates
            await self.runs.note_successor(run_id, successor.id)
        return successor

    async def prepare_store(self) -> None:
        """Migrate the store, register the collections and jobs in it, and load its imports, unless that is done."""
        if self._is_prepared:
            return
        await migrate(self.store)
        for name in self.settings.collections:
            await self.catalogue.register(name)
        for job in self.jobs.values():
            await self.runs.register(job)
        await self.adopt_saved_imports()
        async with self._assembling:
            if await has_only_former_suppliers(self.settings, self.store) != self.parts.has_only_former_suppliers:
                await self._assemble(self.parts.saved_imports)
        with suppress(UnavailableError):  # it is looked at again in a moment
            await self.clock.look()
        self._is_prepared = True

    async def follow_the_clock(self) -> None:
        """Check every second for a jump of the clock, until cancelled. Every process does this, as each saves times."""
        while True:
            await asyncio.sleep(_CLOCK_SECONDS)
            try:
                await self.prepare_store()
                await self.clock.look()
                self.vitals.note_success("the clock")
            except UnavailableError:  # the status already reports that the store is down
                pass
            except Exception as error:
                log_failure("clock.failed", error)
                self.vitals.note_failure("the clock", error)


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[Service]:
    """Build the service and prepare its store, and close all of its connections at the end of the block."""
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(aclosing(Store(store_url(settings))))
        wakeups = await stack.enter_async_context(aclosing(_wakeups(settings)))
        service = Service(settings, store, wakeups)
        stack.push_async_callback(service.origin.source.aclose)
        stack.push_async_callback(lambda: service.parts.aclose())  # the parts that it has by then
        stack.push_async_callback(service.write_check.aclose)
        stack.push_async_callback(service.helper.aclose)
        # The status and the alerts must be able to report a full store. The store is prepared once it has room.
        with suppress(UnwritableError):
            await service.prepare_store()
        await stack.enter_async_context(in_background(service.follow_the_clock()))
        yield service


def _wakeups(settings: Settings) -> Wakeups:
    if not settings.redis_url:
        return Wakeups()
    from shopsync.app.runtime.arq_wakeups import ArqWakeups  # slow to import

    return ArqWakeups(settings.redis_url.get_secret_value())
