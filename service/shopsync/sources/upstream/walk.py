"""Copies the feed of another shopsync, the upstream, into the catalogue (this shopsync's own copy of the records).

New changes are fetched by long poll. A listing is a read of the whole feed from its start, which is done in a run of a
job, and which also shows the records that the upstream no longer has.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from shopsync.catalogue.edit import EditOutcome
from shopsync.catalogue.feed import LostHistoryError
from shopsync.catalogue.readings import ReadingBatch
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.settings import Settings
from shopsync.sources.refresh import Refresher
from shopsync.sources.source import absent_reading
from shopsync.sources.upstream.source import UpstreamPage, UpstreamSource
from shopsync.sources.walk import WalkStep
from shopsync.store.findings import SOURCE, Finding, Kind, replace_findings
from shopsync.store.saved_state import SavedState

_BATCH_SIZE = 1000
_RESET_MEANWHILE = "the upstream was reset or restored during the listing"


class _FollowState(Struct, frozen=True):
    """How far one collection of the upstream's feed has been followed. It is saved in the store."""

    # This is the signature of the collection's settings. If they change, the feed is listed again from its start.
    shape: str = ""
    cursor: str = ""
    # The cursor is still on its first way from the feed's start to its end. Only a run moves it then.
    is_listing: bool = True
    # A record with no read stored after this version is one that the listing lacked, and is yet to be flagged absent.
    listed_since: int | None = None


class Follower:
    """Keeps the catalogue equal to the upstream's feed, with a saved cursor for each collection.

    Between runs it fetches changes by long poll. It also does the steps of the incremental job, including any listing.
    """

    def __init__(
        self, refresher: Refresher, source: UpstreamSource, request_run: Callable[[], Awaitable[object]]
    ) -> None:
        self._settings = settings = refresher.settings
        self._store = store = refresher.store
        self._catalogue = refresher.catalogue
        self._source = source
        self._refresher = refresher
        self._request_run = request_run
        # The last long poll of each of these collections succeeded.
        self._answering: set[str] = set()
        self._states = {name: SavedState(store, f"upstream:{name}", _FollowState()) for name in settings.collections}

    async def long_poll(self, collection: str, wait: float) -> bool:
        """Calls `follow` and returns its result. A failure is shown in `/status` until a later call succeeds."""
        was_failing = collection not in self._answering
        try:
            more = await self.follow(collection, 0 if was_failing else wait)
        except UnavailableError as error:
            self._answering.discard(collection)
            finding = Finding(Kind.FOLLOW, f"{collection}: {error}", "problem", collection)
            await replace_findings(self._store, SOURCE, f"follow:{collection}", [finding])
            raise
        if was_failing:
            await replace_findings(self._store, SOURCE, f"follow:{collection}", [])
            self._answering.add(collection)
        return more

    async def follow(self, collection: str, wait: float = 0) -> bool:
        """Fetches and stores one page, outside any run. Returns whether to call this again without waiting."""
        state = await self._states[collection].load()
        if state.is_listing or state.shape != self._settings.collection(collection).signature:
            return False
        commit = partial(self._refresher.commit_once, collection, read_by="upstream")
        page = await self._take_page(collection, state, commit, wait)
        if page is None and (await self._states[collection].load()).is_listing:
            await self._request_run()
        return page is None or bool(page.readings)

    async def on_hints(self, named: set[tuple[str, int]]) -> None:
        """Fetches all new changes of each collection in `named`, which holds the collections and IDs from webhooks.

        The IDs are not used: the feed has the same changes, in order, and takes far fewer requests.
        """
        for collection in {name for name, _ in named} & self._states.keys():
            while await self.follow(collection):
                pass

    async def advance(self, step: WalkStep) -> bool:
        """Takes a step of the incremental run: catches up with the feed, from its start if need be.

        Returns whether another step is needed.
        """
        name, saved = step.collection, self._states[step.collection]

        async def commit(batch: ReadingBatch) -> EditOutcome:
            return await step.commit(batch, len(batch.readings), read_again=False)

        for _ in range(self._settings.sync.pages_per_step):
            state = await saved.load()
            if state.shape != self._settings.collection(name).signature:
                await self._start_over(name, state)
                continue
            page = await self._take_page(name, state, commit, 0)
            await step.save(None)
            if page and not page.has_more:
                step.note_source_filled(page.is_filled)
                if state.listed_since is not None:
                    await _flag_unlisted(step, state.listed_since, page)
                    now = await saved.load()
                    if now.listed_since == state.listed_since:
                        await saved.move(now, replace(now, listed_since=None))
                return False
        return True

    async def _take_page(
        self,
        collection: str,
        state: _FollowState,
        commit: Callable[[ReadingBatch], Awaitable[EditOutcome]],
        wait: float,
    ) -> UpstreamPage | None:
        """Fetches and stores the page after the cursor, and moves the cursor on.

        It returns None if the cursor was reset, or if another process stored these records or moved the cursor
        meanwhile. The caller should then load the state again and retry.
        """
        noted = await self._catalogue.version(collection)
        try:
            page = await self._source.page(collection, state.cursor, wait)
        except LostHistoryError as error:
            log.warning("upstream.restarted", collection=collection, reason=str(error))
            await self._start_over(collection, state)
            if state.is_listing:  # or two hubs behind one address would keep a run going round
                raise UnavailableError(_RESET_MEANWHILE) from None
            return None
        if (await commit(ReadingBatch(noted, page.readings))).overtaken:
            return None
        moved = replace(state, cursor=page.next_cursor, is_listing=state.is_listing and page.has_more)
        return page if moved == state or await self._states[collection].move(state, moved) else None

    async def _start_over(self, collection: str, state: _FollowState) -> None:
        """Resets the cursor to the feed's start, and notes the collection's version before the new listing."""
        shape, version = self._settings.collection(collection).signature, await self._catalogue.version(collection)
        await self._states[collection].move(state, _FollowState(shape, listed_since=version))


class Relisting:
    """Does the steps of the reconcile job, which reads the upstream's whole feed from its start.

    It has a cursor of its own, so that `Follower` can keep fetching new changes meanwhile.
    """

    def __init__(self, settings: Settings, source: UpstreamSource) -> None:
        self._settings = settings
        self._source = source

    async def advance(self, step: WalkStep) -> bool:
        cursor = step.position(str) or ""
        for _ in range(self._settings.sync.pages_per_step):
            noted = await step.catalogue.version(step.collection)
            try:
                page = await self._source.page(step.collection, cursor)
            except LostHistoryError:
                raise UnavailableError(_RESET_MEANWHILE) from None
            await step.commit(ReadingBatch(noted, page.readings), len(page.readings))
            if not page.has_more:
                step.note_source_filled(page.is_filled)
                await _flag_unlisted(step, step.version_before, page)
                return False
            await step.save(cursor := page.next_cursor)
        return True


async def _flag_unlisted(step: WalkStep, since: int, last_page: UpstreamPage) -> None:
    """Marks as absent the records that a finished listing lacked: those not stored since the version `since`.

    At the end of the run they are removed, or wait for approval. If there are such records and the upstream has not
    finished its own first read, this raises UnavailableError instead.
    """
    while ids := await step.catalogue.unstamped(step.collection, since, _BATCH_SIZE):
        if not last_page.is_filled:
            raise UnavailableError(f"the upstream is still filling {step.collection}, so what it lacks is kept")
        await step.commit(ReadingBatch(since, [absent_reading(record_id) for record_id in ids]), 0)
