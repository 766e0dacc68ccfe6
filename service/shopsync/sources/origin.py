"""Opens the source that records are read from, and sets up the jobs and loops that this kind of source needs.

The source is the shop's database, the shop's REST API, or another shopsync. A scan is a job that checks the source for
changes, and its walk is the object that goes through one collection. A hint is the ID of a post that may have changed,
as from a webhook.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.feed import Feed
from shopsync.runs.job import Job
from shopsync.settings import Settings
from shopsync.sources.database.guest import ScanGuest
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.database.walk import DatabaseWalk
from shopsync.sources.hinted import HintedRefresh
from shopsync.sources.refresh import Refresher
from shopsync.sources.removals import Removals
from shopsync.sources.scan import Scan
from shopsync.sources.source import Source
from shopsync.sources.walk import CollectionWalk
from shopsync.store.store import Store
from shopsync.wordpress.records import FORMAT_VERSION

# The names of the scans' jobs. Only the REST source has a sweep.
INCREMENTAL, SWEEP, RECONCILE = "incremental", "sweep", "reconcile"


def open_source(settings: Settings) -> Source:
    """Open the source that the settings name. The caller closes it.

    The HTTP sources are imported only when used, so that other commands start quickly.
    """
    if settings.upstream:
        from shopsync.sources.upstream.source import UpstreamSource

        return UpstreamSource(settings.upstream, settings.collections)
    if settings.required_shop.database_url:
        return DatabaseSource(settings.required_shop, settings.collections)
    from shopsync.sources.rest.source import RestSource

    return RestSource(settings.required_shop, settings.collections)


_TITLES = {
    INCREMENTAL: "Reading the shop's latest changes",
    SWEEP: "Checking the shop's prices and stock",
    RECONCILE: "Checking the whole shop",
}


class Origin:
    """The source, with everything that copies it into the catalogue: scan jobs, hint handling and removal checks."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        catalogue: Catalogue,
        feed: Feed,
        request_incremental: Callable[[], Awaitable[object]],
        ask_for_helper: Callable[[str], Awaitable[None]],
    ) -> None:
        """`ask_for_helper` gets the name of a job whose scan is large enough to be shared with a second process."""
        self.source = open_source(settings)
        refresher = Refresher(settings, store, catalogue, feed, self.source)
        self.gates = refresher.gates
        self.precedence = refresher.precedence
        self.removals = Removals(refresher)
        self.hinted = HintedRefresh(refresher, self.removals, request_incremental)
        self.on_hints: Callable[[set[tuple[str, int]]], Awaitable[None]] = self.hinted.on_hints
        # Each long poll waits for one page of an upstream's feed, and says whether to ask for the next at once.
        self.long_polls: dict[str, Callable[[], Awaitable[bool]]] = {}
        # By job, what reads ranges for a scan that another process has.
        self.guests: dict[str, ScanGuest] = {}
        if isinstance(self.source, DatabaseSource):
            walks = self._read_database(refresher, self.source, ask_for_helper)
        elif settings.upstream:
            walks = self._follow_upstream(refresher, request_incremental)
        else:
            walks = self._read_rest(settings)
        scan = Scan(refresher, self.removals)
        sync = settings.sync
        schedules = {
            INCREMENTAL: sync.incremental_schedule,
            SWEEP: sync.sweep_schedule,
            RECONCILE: sync.reconcile_schedule,
        }
        inputs = {INCREMENTAL: f"{FORMAT_VERSION} {settings.record_inputs}"}
        self.jobs = [
            Job(
                name,
                partial(scan.step, walk),
                schedules[name],
                sync.time_zone,
                sync.retry_seconds,
                inputs.get(name, ""),
                title=_TITLES[name],
            )
            for name, walk in walks.items()
        ]

    @property
    def scan_for_lost_hints(self) -> str:
        """The name of the quickest job that finds every change whose webhook may have been lost.

        Through REST that is the reconciliation, since the incremental run misses changes that keep the modified time.
        """
        return RECONCILE if any(job.name == SWEEP for job in self.jobs) else INCREMENTAL

    def _read_database(
        self, refresher: Refresher, source: DatabaseSource, ask_for_helper: Callable[[str], Awaitable[None]]
    ) -> dict[str, CollectionWalk]:
        """Return the database source's walks by job name, and let this process join another's scans as a guest."""
        walk = partial(DatabaseWalk, refresher.settings, source, ask_for_helper)
        walks = {INCREMENTAL: walk(trust_checksums=True), RECONCILE: walk(trust_checksums=False)}
        self.guests = {job: ScanGuest(refresher, job, one) for job, one in walks.items()}
        return dict(walks)

    def _read_rest(self, settings: Settings) -> dict[str, CollectionWalk]:
        """Return the REST source's walks by job name."""
        from shopsync.sources.rest.source import RestSource
        from shopsync.sources.rest.walk import RestWalk

        assert isinstance(self.source, RestSource)
        walk = partial(RestWalk, settings, self.source)
        return {INCREMENTAL: walk("pull"), SWEEP: walk("sweep"), RECONCILE: walk("everything")}

    def _follow_upstream(
        self, refresher: Refresher, request_incremental: Callable[[], Awaitable[object]]
    ) -> dict[str, CollectionWalk]:
        """Return the walks of another shopsync's feed by job name, and set up following that feed between runs."""
        from shopsync.sources.upstream.source import UpstreamSource
        from shopsync.sources.upstream.walk import Follower, Relisting

        settings, upstream = refresher.settings, refresher.settings.upstream
        assert upstream
        assert isinstance(self.source, UpstreamSource)
        follower = Follower(refresher, self.source, request_incremental)
        self.on_hints = follower.on_hints
        if upstream.wait_seconds:
            for name in settings.collections:
                self.long_polls[f"follow:{name}"] = partial(follower.long_poll, name, upstream.wait_seconds)
        return {INCREMENTAL: follower, RECONCILE: Relisting(settings, self.source)}
