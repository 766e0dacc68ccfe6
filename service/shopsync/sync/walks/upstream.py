"""Follows another shopsync's feed: by long poll, and in runs that check what it lacks."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.edit import Outcome
from shopsync.catalogue.feed import LostHistoryError
from shopsync.catalogue.readings import Batch
from shopsync.errors import UnavailableError
from shopsync.logs import log
from shopsync.settings import Settings
from shopsync.sources.source import absent
from shopsync.sources.upstream import UpstreamPage, UpstreamSource
from shopsync.store.findings import Finding, replace_findings
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store
from shopsync.sync.refresh import Refresher
from shopsync.sync.walks.visit import Visit

_BATCH_SIZE = 1000
_RESET_MEANWHILE = "the upstream was reset or restored during the listing"


class _Followed(Struct, frozen=True):
    shape: str = ""
    cursor: str = ""
    # On the way from the feed's start to its end. That is a run's work.
    is_listing: bool = True
    # Records not stamped after this version are ones that the listing lacked, and have yet to be marked.
    listed_since: int | None = None


class Follower:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        catalogue: Catalogue,
        source: UpstreamSource,
        refresher: Refresher,
        request_run: Callable[[], Awaitable[object]],
    ) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._source = source
        self._refresher = refresher
        self._request_run = request_run
        self._store = store
        self._answering: set[str] = set()
        self._places = {name: SavedPlace(store, f"upstream:{name}", _Followed()) for name in settings.collections}

    async def long_poll(self, collection: str, wait: float) -> bool:
        """Follow, and show in `/status` while that fails."""
        was_failing = collection not in self._answering
        try:
            more = await self.follow(collection, 0 if was_failing else wait)
        except UnavailableError as error:
            self._answering.discard(collection)
            await replace_findings(
                self._store, f"follow:{collection}", [Finding(f"{collection}: {error}", is_problem=True)]
            )
            raise
        if was_failing:
            await replace_findings(self._store, f"follow:{collection}", [])
            self._answering.add(collection)
        return more

    async def follow(self, collection: str, wait: float = 0) -> bool:
        """Take one page outside any run, and say whether to go on at once."""
        place = await self._places[collection].load()
        if place.is_listing or place.shape != self._settings.collection(collection).signature:
            return False
        page = await self._take_page(
            collection, place, partial(self._refresher.commit_once, collection, read_by="upstream"), wait
        )
        if page is None and (await self._places[collection].load()).is_listing:
            await self._request_run()
        return page is None or bool(page.readings)

    async def on_hints(self, named: set[tuple[str, int]]) -> None:
        """The feed has the named records in order, and in far fewer requests than asking for each."""
        for collection in {name for name, _ in named} & self._places.keys():
            while await self.follow(collection):
                pass

    async def advance(self, visit: Visit) -> bool:
        """The incremental run: catch up, starting over if need be."""
        name, saved = visit.collection, self._places[visit.collection]

        async def commit(batch: Batch) -> Outcome:
            return await visit.commit(batch, len(batch.readings), read_again=False)

        for _ in range(self._settings.sync.pages_per_step):
            place = await saved.load()
            if place.shape != self._settings.collection(name).signature:
                await self._start_over(name, place, await self._catalogue.version(name))
                continue
            page = await self._take_page(name, place, commit, 0)
            await visit.save(None)
            if page and not page.has_more:
                visit.note_source_filled(page.is_filled)
                if place.listed_since is not None:
                    await mark_lacking(self._catalogue, visit, place.listed_since, page)
                    now = await saved.load()
                    if now.listed_since == place.listed_since:
                        await saved.move(now, replace(now, listed_since=None))
                return False
        return True

    async def _take_page(
        self, collection: str, place: _Followed, commit: Callable[[Batch], Awaitable[Outcome]], wait: float
    ) -> UpstreamPage | None:
        """None means that the cursor stays or starts over, and the caller should look again."""
        noted = await self._catalogue.version(collection)
        try:
            page = await self._source.page(collection, place.cursor, wait)
        except LostHistoryError as error:
            log.warning("upstream.restarted", collection=collection, reason=str(error))
            await self._start_over(collection, place, await self._catalogue.version(collection))
            if place.is_listing:  # or two hubs behind one address would keep a run going round
                raise UnavailableError(_RESET_MEANWHILE) from None
            return None
        if (await commit(Batch(noted, page.readings))).overtaken:
            return None
        moved = replace(place, cursor=page.next_cursor, is_listing=place.is_listing and page.has_more)
        return page if moved == place or await self._places[collection].move(place, moved) else None

    async def _start_over(self, collection: str, place: _Followed, version: int) -> None:
        shape = self._settings.collection(collection).signature
        await self._places[collection].move(place, _Followed(shape, listed_since=version))


class Relisting:
    """The reconciliation: the whole feed under a cursor of its own, so that following goes on meanwhile."""

    def __init__(self, settings: Settings, catalogue: Catalogue, source: UpstreamSource) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._source = source

    async def advance(self, visit: Visit) -> bool:
        cursor = visit.position(str) or ""
        for _ in range(self._settings.sync.pages_per_step):
            noted = await self._catalogue.version(visit.collection)
            try:
                page = await self._source.page(visit.collection, cursor)
            except LostHistoryError:
                raise UnavailableError(_RESET_MEANWHILE) from None
            await visit.commit(Batch(noted, page.readings), len(page.readings))
            if not page.has_more:
                visit.note_source_filled(page.is_filled)
                await mark_lacking(self._catalogue, visit, visit.version_before, page)
                return False
            await visit.save(cursor := page.next_cursor)
        return True


async def mark_lacking(catalogue: Catalogue, visit: Visit, since: int, last_page: UpstreamPage) -> None:
    """After a whole listing, what it did not stamp is absent. The end of the run removes or holds that."""
    while ids := await catalogue.unstamped(visit.collection, since, _BATCH_SIZE):
        if not last_page.is_filled:
            raise UnavailableError(f"the upstream is still filling {visit.collection}, so what it lacks is kept")
        await visit.commit(Batch(since, [absent(record_id) for record_id in ids]), 0)
