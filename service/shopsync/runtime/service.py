from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.errors import NotFoundError, UsageError
from shopsync.runs.run import Run
from shopsync.runs.runs import Runs
from shopsync.runtime.destinations import UNDO, Destinations
from shopsync.runtime.origin import Origin
from shopsync.runtime.wakeups import Wakeups
from shopsync.settings import Settings
from shopsync.store.migrate import migrate
from shopsync.store.store import Store, store_url
from shopsync.sync.hints import HintQueue

HINTS = "hints"


class Service:
    """What a command, a route or a worker acts on."""

    def __init__(self, settings: Settings, store: Store, wakeups: Wakeups) -> None:
        self.settings = settings
        self.store = store
        self.wakeups = wakeups
        self.catalogue = Catalogue(store, settings.collections, self._wake_mirrors)
        self.feed = Feed(store)
        self.runs = Runs(store, settings.sync.lease_seconds)
        self.hints = HintQueue(store, settings.sync.lease_seconds, on_stored=partial(wakeups.send, HINTS))
        self.origin = Origin(
            settings, store, self.catalogue, self.feed, partial(self.start_run, "incremental", "upstream")
        )
        self.destinations = Destinations(settings, store, self.origin.source)
        self.jobs = {job.name: job for job in (*self.origin.jobs, *self.destinations.jobs)}

    def _wake_mirrors(self, collection: str) -> None:
        for mirror in self.destinations.mirrors.values():
            if collection in mirror.collections:
                self.wakeups.send(mirror.push.job_name)

    async def request_run(self, job: str, started_by: str, place: Any = None) -> Run:
        if job not in self.jobs:
            raise NotFoundError(f"there is no job named {job!r}; there are {', '.join(self.jobs)}")
        if job == UNDO and not place:
            raise UsageError("undo needs a run: use `shopsync undo RUN`")
        return await self.runs.request(self.jobs[job], started_by, place)

    async def start_run(self, job: str, started_by: str) -> Run:
        """For a worker to do."""
        run = await self.request_run(job, started_by)
        self.wakeups.send(job)
        return run

    async def approve(self, run_id: int) -> Run:
        """Gives the run, or for a mirror the new one that will write what it held."""
        await self.catalogue.adopt_settings()
        run = await self.runs.get(run_id)
        mirror = self.destinations.mirrors.get(run.job.partition(":")[2])
        if not mirror:
            await self.origin.removals.approve(run)
            return await self.runs.get(run_id)
        if run.state.is_active or not await mirror.approve(run_id):
            raise run.holds_nothing()
        return await self.runs.request(self.jobs[mirror.push.job_name], "approval")

    async def plan_undo(self, run_id: int) -> list[int]:
        """Gives the place that the undo job starts from."""
        if not self.destinations.undo:
            raise UsageError("the settings name no site that is written to")
        with suppress(NotFoundError):  # the journal may outlast the run
            if (await self.runs.get(run_id)).state.is_active:
                raise UsageError(f"run {run_id} has not ended: wait for it, or cancel it")
        await self.destinations.undo.check(run_id)
        return [run_id, 0]

    async def prepare_store(self) -> None:
        await migrate(self.store)
        for name in self.settings.collections:
            await self.catalogue.register(name)
        for job in self.jobs.values():
            await self.runs.register(job)


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(aclosing(Store(store_url(settings))))
        wakeups = await stack.enter_async_context(aclosing(_wakeups(settings)))
        service = Service(settings, store, wakeups)
        stack.push_async_callback(service.origin.source.aclose)
        stack.push_async_callback(service.destinations.aclose)
        await service.prepare_store()
        yield service


def _wakeups(settings: Settings) -> Wakeups:
    if not settings.redis_url:
        return Wakeups()
    from shopsync.runtime.arq_wakeups import ArqWakeups  # slow to import

    return ArqWakeups(settings.redis_url.get_secret_value())
