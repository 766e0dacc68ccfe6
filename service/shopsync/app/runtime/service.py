"""The `Service`, which builds every part of shopsync from the settings and connects them."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from shopsync.app.runtime.clock import Clock
from shopsync.app.runtime.destinations import Destinations
from shopsync.app.runtime.imports import PREVIEW, Imports
from shopsync.app.runtime.moves import MoveGuard
from shopsync.app.runtime.origin import Origin
from shopsync.app.runtime.prices import PriceParts
from shopsync.app.runtime.retention import RETENTION, UNDO, Retention
from shopsync.app.runtime.vitals import Vitals
from shopsync.app.runtime.wakeups import READ_HINTS, Wakeups
from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.core.errors import NotFoundError, PausedError, UnavailableError, UsageError
from shopsync.core.logs import log_failure
from shopsync.core.tasks import in_background
from shopsync.runs.deaths import RiskyWork
from shopsync.runs.execution import execute_next
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.hiding import HIDING
from shopsync.runs.job import Job
from shopsync.runs.run import WRITTEN_AS, Run, RunState
from shopsync.runs.runs import Runs
from shopsync.settings import PRODUCTS, Settings
from shopsync.sources.hints import HintQueue
from shopsync.store.dialect import put_rows
from shopsync.store.migrate import migrate
from shopsync.store.store import Store, UnwritableError, store_url
from shopsync.store.tables import last_hints
from shopsync.store.write_check import WriteCheck

if TYPE_CHECKING:
    from shopsync.writer.undo import Undo
    from shopsync.writer.upkeep import Upkeep
    from shopsync.writer.writer import Writer

_CLOCK_SECONDS = 1
_POLL_SECONDS = 0.1


class Service:
    """All the parts of one shopsync process. Commands, routes and the worker act through it."""

    def __init__(self, settings: Settings, store: Store, wakeups: Wakeups) -> None:
        self.settings = settings
        self.store = store
        self.wakeups = wakeups
        self.catalogue = Catalogue(store, settings.collections, self._wake_destinations, self._check_read)
        self.feed = Feed(store)
        risky_work = RiskyWork(store, settings.sync.retry_seconds)
        self.runs = Runs(store, settings.sync.lease_seconds, risky_work)
        self.hints = HintQueue(store, settings.sync.lease_seconds, risky_work, partial(wakeups.call, READ_HINTS))
        self.origin = Origin(settings, store, self.catalogue, self.feed, self._catch_up_with_upstream)
        self.moves = MoveGuard(settings, store, self.origin.source)
        self.destinations = Destinations(settings, store, self.origin.source, self.moves, self._scan_source)
        self.imports = Imports(settings, store, self.origin.source, self.hints, self.moves)
        self.prices = PriceParts(settings, store, self.imports.shop, self.moves)
        self.jobs = {
            job.name: job for part in (self.origin, self.destinations, self.imports, self.prices) for job in part.jobs
        }
        self._undo = self._add_undo()
        self.clock = Clock(settings, store, self._redo_after_jump_back)
        self.vitals = Vitals(self.clock)
        self.write_check = WriteCheck(store)
        self.jobs[RETENTION] = Retention(settings, store, self.imports, self.clock).job
        self._is_prepared = False

    @property
    def _sites(self) -> list[tuple["Writer", "Upkeep"]]:
        """The writer and upkeep of each site that is written to: the mirrors, and the shop if anything writes to it."""
        sites = [(mirror.writer, mirror.upkeep) for mirror in self.destinations.mirrors.values()]
        return sites + ([(shop.writer, shop.upkeep)] if (shop := self.imports.shop) else [])

    def _add_undo(self) -> "Undo | None":
        if not (sites := self._sites):
            return None
        from shopsync.writer.undo import Undo  # slow to import

        undo = Undo(self.store, {writer.name: (writer, upkeep) for writer, upkeep in sites}, self._check_site)
        self.jobs[UNDO] = Job(UNDO, undo.step, None, self.settings.sync.time_zone, self.settings.sync.retry_seconds)
        return undo

    async def _redo_after_jump_back(self, was_ahead: bool) -> None:
        """Reschedule jobs and redo sale boundaries after the clock has gone back.

        If the clock had been ahead, the ERP calls that were counted on future days now count for today.
        """
        await self.runs.reschedule(self.jobs)
        for mirror in self.destinations.mirrors.values():
            await mirror.upkeep.redo_sales()
        # Through REST, it is the shop's own clock that starts and ends a sale.
        if self.imports.shop and self.settings.required_shop.database_url:
            await self.imports.shop.upkeep.redo_sales()
        if was_ahead:
            for budget in self.imports.budgets.values():
                await budget.take_over_future_calls()

    async def _check_read(self) -> None:
        await self.moves.check_read()

    async def _check_site(self, name: str) -> None:
        """Raise if the site is a mirror and the shop has moved. A copy may write to its own shop, but to no mirror."""
        if name in self.destinations.mirrors:
            await self.moves.check(name)

    def _wake_destinations(self, collection: str) -> None:
        for mirror in self.destinations.mirrors.values():
            if collection in mirror.collections:
                self.wakeups.send(mirror.push.job_name)
        if collection == PRODUCTS:
            for marketplace in self.prices.marketplaces.values():
                self.wakeups.send(marketplace.job.name)

    async def on_hints(self, named: set[tuple[str, int]]) -> None:
        """Handle a batch of hints, each a collection and an ID: refresh those records, and tell the repricer."""
        await self.origin.on_hints(named)
        ids, now = sorted({record_id for _, record_id in named}), time.time()
        async with self.store.write() as connection:
            await put_rows(connection, last_hints, [(record_id, now) for record_id in ids], replace=True)
        # The repricer is told even if the record is unchanged, since the price that it starts from is not in a record.
        if repricer := self.prices.repricer:
            await repricer.note_saved(ids)
            self.wakeups.send(repricer.job.name)

    def job(self, name: str) -> Job:
        if name not in self.jobs:
            raise NotFoundError(f"there is no job named {name!r}; there are {', '.join(self.jobs)}")
        return self.jobs[name]

    async def check_can_run(self, job: str) -> None:
        """Raise if the job is unknown or paused."""
        if await self.runs.is_paused(self.job(job).name):
            raise PausedError(job)

    async def request_run(self, job: str, started_by: str, checkpoint: Any = None) -> Run:
        """Queue a run of the named job, or raise if the job is paused or lacks the input that it needs."""
        await self.check_can_run(job)
        if job == PREVIEW and not checkpoint:
            raise UsageError("a preview needs a file: use `shopsync import NAME FILE --dry-run`")
        if job == UNDO and not checkpoint:
            raise UsageError("undo needs a run: use `shopsync undo RUN`")
        if self.jobs[job].takes_requests and not (checkpoint or self.jobs[job].schedule):
            raise UsageError(f"{job} has no source: use `shopsync import` with a file")
        return await self.runs.request(self.jobs[job], started_by, checkpoint)

    async def _catch_up_with_upstream(self) -> None:
        await self.runs.request(self.jobs["incremental"], "upstream")
        self.wakeups.send("incremental")

    async def _scan_source(self) -> None:
        """Run an incremental scan, in this process or another, and wait for it. A failure shows only in that run."""
        with suppress(PausedError, UnavailableError):
            run = await self.request_run("incremental", "gate")
            while (await self.runs.get(run.id)).state.is_active:
                if not await execute_next(self.runs, self.jobs[run.job]):
                    await self.check_can_run(run.job)
                    await asyncio.sleep(_POLL_SECONDS)

    @property
    def gates(self) -> dict[Gate, str]:
        """Every gate, with the job whose changes it judges."""
        imports, prices = self.imports, self.prices
        found = {gate: "incremental" for one in self.origin.gates.values() for gate in (one.removals, one.hiding.gate)}
        for mirror in self.destinations.mirrors.values():
            found |= dict.fromkeys([*mirror.gates, mirror.writer.gate], mirror.push.job_name)
        for part in (*imports.importers.values(), *prices.marketplaces.values(), prices.repricer):
            found |= {part.gate: part.job.name} if part else {}
        found |= dict.fromkeys(imports.images.gates, imports.images.job.name) if imports.images else {}
        found |= {imports.shop.writer.gate: "upkeep"} if imports.shop else {}
        return found | ({prices.rates.gate: "rates"} if prices.rates else {})

    async def approve(self, run_id: int) -> Run:
        """Approve what a run holds. Return the new run that will write it, or the same run if none is needed."""
        await self.catalogue.adopt_settings()
        run = await self.runs.get(run_id)
        kind, _, name = run.job.partition(":")
        if run.state == RunState.HELD and run.job in self.jobs and self.jobs[run.job] not in self.origin.jobs:
            await self.check_can_run(run.job)
        if run.job == HIDING:
            if not any([await gate.approve(run.id, f"seen: {run.message}", is_final=True) for gate in self.gates]):
                raise run.nothing_held_error()
            return await self.runs.get(run_id)
        if run.job in self.jobs and any([await writer.gate.approve(run.id) for writer, _ in self._sites]):
            return await self.runs.request(self.jobs[run.job], "approval")
        if kind == "import":
            request = await self.imports.named(name.removesuffix(":dry-run")).approval(run)
            return await self.runs.request(self.jobs[run.job], "approval", msgspec.to_builtins(request))
        if (images := self.imports.images) and run.job == images.job.name:
            return await self.runs.request(images.job, "approval", await images.approval(run))
        if self.jobs.get(run.job) in self.prices.jobs:
            job = await self.prices.approve(run)
            return await (self.runs.request(job, "approval") if job else self.runs.get(run_id))
        mirror = self.destinations.mirrors.get(name)
        if not mirror:
            await self.origin.removals.approve(run)
            return await self.runs.get(run_id)
        await mirror.approve(run)
        return await self.runs.request(self.jobs[mirror.push.job_name], "approval")

    async def plan_undo(self, run_id: int) -> list[int]:
        """Check that a run can be undone, and return the checkpoint that the undo job starts from."""
        if not self._undo:
            raise UsageError("the settings name no site that is written to")
        message = ""
        with suppress(NotFoundError):  # the journal may outlast the run
            if (run := await self.runs.get(run_id)).state.is_active:
                raise UsageError(f"run {run_id} has not ended: wait for it, or cancel it")
            message = run.message or ""
        try:
            await self._undo.check(run_id)
        except UsageError as error:
            if message.startswith(WRITTEN_AS):
                raise UsageError(f"{error}. What it held was {message}: undo that") from None
            raise
        return [run_id, 0]

    async def prepare_store(self) -> None:
        """Migrate the store, and register the collections and jobs in it, unless that has been done."""
        if self._is_prepared:
            return
        await migrate(self.store)
        for name in self.settings.collections:
            await self.catalogue.register(name)
        for job in self.jobs.values():
            await self.runs.register(job)
        with suppress(UnavailableError):  # it is looked at again in a moment
            await self.clock.look()
        self._is_prepared = True

    async def follow_the_clock(self) -> None:
        """Check the clock every second, until cancelled. Every process does, since any may store a wrong time."""
        while True:
            await asyncio.sleep(_CLOCK_SECONDS)
            try:
                await self.prepare_store()
                await self.clock.look()
                self.vitals.note_success("the clock")
            except UnavailableError:  # the status tells of the store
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
        stack.push_async_callback(service.destinations.aclose)
        stack.push_async_callback(service.imports.aclose)
        stack.push_async_callback(service.prices.aclose)
        stack.push_async_callback(service.write_check.aclose)
        # The status and the alerts must tell of a store that is full. It is prepared once it has room.
        with suppress(UnwritableError):
            await service.prepare_store()
        await stack.enter_async_context(in_background(service.follow_the_clock()))
        yield service


def _wakeups(settings: Settings) -> Wakeups:
    if not settings.redis_url:
        return Wakeups()
    from shopsync.app.runtime.arq_wakeups import ArqWakeups  # slow to import

    return ArqWakeups(settings.redis_url.get_secret_value())
