from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.errors import NotFoundError
from shopsync.runs.job import Job
from shopsync.runs.run import Run
from shopsync.runs.runs import Runs
from shopsync.runtime.wakeups import Wakeups
from shopsync.settings import Settings
from shopsync.sources.database import DatabaseSource
from shopsync.store.migrate import migrate
from shopsync.store.store import Store, store_url
from shopsync.sync.hinted import HintedRefresh
from shopsync.sync.hints import HintQueue
from shopsync.sync.refresh import Refresher
from shopsync.sync.removals import Removals
from shopsync.sync.scan import Scan
from shopsync.wordpress.records import FORMAT_VERSION

HINTS = "hints"


class Service:
    """What a command, a route or a worker acts on."""

    def __init__(self, settings: Settings, store: Store, source: DatabaseSource, wakeups: Wakeups) -> None:
        self.settings = settings
        self.store = store
        self.source = source
        self.wakeups = wakeups
        self.catalogue = catalogue = Catalogue(store, settings.collections)
        self.feed = Feed(store)
        self.runs = Runs(store, settings.sync)
        self.hints = HintQueue(store, on_stored=partial(wakeups.send, HINTS))
        refresher = Refresher(settings, catalogue, self.feed, source)
        self._removals = Removals(settings, store, catalogue, source, refresher)
        self.hinted = HintedRefresh(settings, self.hints, catalogue, source, refresher, self._removals)
        scan, sync = Scan(settings, store, catalogue, source, refresher, self._removals), settings.sync
        record_shape = f"{FORMAT_VERSION} {settings.model_dump_json(include={'collections', 'shop'})}"
        incremental, reconcile = partial(scan.step, trust_checksums=True), partial(scan.step, trust_checksums=False)
        self.jobs = {
            "incremental": Job("incremental", incremental, sync.incremental_schedule, sync.time_zone, record_shape),
            "reconcile": Job("reconcile", reconcile, sync.reconcile_schedule, sync.time_zone),
        }

    async def request_run(self, job: str, started_by: str) -> Run:
        if job not in self.jobs:
            raise NotFoundError(f"there is no job named {job!r}; there are {', '.join(self.jobs)}")
        return await self.runs.request(self.jobs[job], started_by)

    async def approve(self, run_id: int) -> Run:
        await self.catalogue.adopt_settings()
        await self._removals.approve(await self.runs.get(run_id))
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
        source = await stack.enter_async_context(aclosing(DatabaseSource(settings.shop)))
        wakeups = await stack.enter_async_context(aclosing(_wakeups(settings)))
        service = Service(settings, store, source, wakeups)
        await service.prepare_store()
        yield service


def _wakeups(settings: Settings) -> Wakeups:
    if not settings.redis_url:
        return Wakeups()
    from shopsync.runtime.arq_wakeups import ArqWakeups  # an embedded start does not pay for importing it

    return ArqWakeups(settings.redis_url.get_secret_value())
