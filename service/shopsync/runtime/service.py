from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.destinations.push import Push
from shopsync.errors import NotFoundError
from shopsync.runs.job import Job
from shopsync.runs.run import Run
from shopsync.runs.runs import Runs
from shopsync.runtime.origin import Origin
from shopsync.runtime.wakeups import Wakeups
from shopsync.settings import Settings
from shopsync.store.migrate import migrate
from shopsync.store.store import Store, store_url
from shopsync.sync.hints import HintQueue

HINTS = "hints"
_FIRST_PUSH_RETRY_SECONDS = 5


class Service:
    """What a command, a route or a worker acts on."""

    def __init__(self, settings: Settings, store: Store, wakeups: Wakeups) -> None:
        self.settings = settings
        self.store = store
        self.wakeups = wakeups
        self.catalogue = Catalogue(store, settings.collections)
        self.feed = Feed(store)
        self.runs = Runs(store, settings.sync.lease_seconds)
        self.hints = HintQueue(store, settings.sync.lease_seconds, on_stored=partial(wakeups.send, HINTS))
        self.origin = Origin(
            settings, store, self.catalogue, self.feed, partial(self.start_run, "incremental", "upstream")
        )
        self.pushes = _pushes(settings, store)
        self.jobs = {job.name: job for job in (*self.origin.jobs, *map(self._push_job, self.pushes.values()))}

    def _push_job(self, push: Push) -> Job:
        sync = self.settings.sync
        retry_seconds = min(sync.retry_seconds, _FIRST_PUSH_RETRY_SECONDS)
        return Job(
            push.job_name, push.step, sync.incremental_schedule, sync.time_zone, retry_seconds, has_work=push.has_work
        )

    async def request_run(self, job: str, started_by: str) -> Run:
        if job not in self.jobs:
            raise NotFoundError(f"there is no job named {job!r}; there are {', '.join(self.jobs)}")
        return await self.runs.request(self.jobs[job], started_by)

    async def start_run(self, job: str, started_by: str) -> Run:
        """For a worker to do."""
        run = await self.request_run(job, started_by)
        self.wakeups.send(job)
        return run

    async def approve(self, run_id: int) -> Run:
        await self.catalogue.adopt_settings()
        await self.origin.removals.approve(await self.runs.get(run_id))
        return await self.runs.get(run_id)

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
        for push in service.pushes.values():
            stack.push_async_callback(push.destination.aclose)
        await service.prepare_store()
        yield service


# These two import late, so that a command pays only for what its settings use.


def _wakeups(settings: Settings) -> Wakeups:
    if not settings.redis_url:
        return Wakeups()
    from shopsync.runtime.arq_wakeups import ArqWakeups

    return ArqWakeups(settings.redis_url.get_secret_value())


def _pushes(settings: Settings, store: Store) -> dict[str, Push]:
    if not settings.subscribers:
        return {}
    from shopsync.destinations.subscriber import SubscriberDestination

    return {
        name: Push(settings, store, name, subscriber, SubscriberDestination(name, subscriber))
        for name, subscriber in settings.subscribers.items()
    }
