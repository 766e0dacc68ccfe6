"""Pages through a shop's REST API to bring shopsync's records up to date.

The work is done in steps, each of at most `sync.pages_per_step` pages. A light checksum covers only the fields that are
cheap to list, such as price and stock.
"""

from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import aclosing
from functools import partial
from typing import Literal

from more_itertools import chunked
from msgspec import Struct

from shopsync.catalogue.readings import MAX_ID, KnownRecord, Reading, ReadingBatch
from shopsync.settings import Settings
from shopsync.sources.rest.products import ProductReader
from shopsync.sources.rest.reader import RestReader
from shopsync.sources.rest.source import RestSource
from shopsync.sources.source import checksum
from shopsync.sources.walk import WalkStep
from shopsync.store.saved_state import SavedState
from shopsync.wordpress.records import FORMAT_VERSION
from shopsync.wordpress.rest.paging import ListedPage, ListingPosition, ListingSlice, Member, listing_slices
from shopsync.wordpress.units import UNKNOWN_UNITS

Mode = Literal["pull", "sweep", "everything"]

_BATCH_SIZE = 200


class _LastPull(Struct, frozen=True):
    """The saved start time, by the shop's clock, of the last walk that read all changes, and the settings it had."""

    began_at: float = 0
    # This text changes whenever the record format, the shop's address or units, or the collection's settings do.
    shape: str = ""


class _Position(Struct):
    """How far a run's walk of one collection has got. It is saved in the run's checkpoint."""

    # The walk takes the records modified since then, or all of them if this is None.
    since: float | None
    began_at: float | None = None
    in_variations: bool = False
    mark: ListingPosition = ListingPosition()
    # This identifies the settings that the walk began with, as in `_LastPull`.
    shape: str = ""


class RestWalk:
    """Walks a collection through the shop's REST API, in one of three modes.

    "pull" reads the records modified since the last pull began, or all records if no pull has had these settings.
    "sweep" reads the records whose light checksums differ from the stored ones. "everything" reads all records.
    """

    def __init__(self, settings: Settings, source: RestSource, mode: Mode) -> None:
        self._settings = settings
        self._shop = settings.required_shop
        self._source = source
        self._mode = mode

    async def advance(self, step: WalkStep) -> bool:
        name = step.collection
        saved = SavedState(step.store, f"rest:{name}", _LastPull())
        pulled = await saved.load()
        noted = await step.catalogue.version(name)
        reader = await self._source.reader(name)
        shape = f"{FORMAT_VERSION} {self._shop.url} {reader.collection.signature}"
        if isinstance(reader, ProductReader):  # a new currency or unit moves no product's modified time
            units = await reader.lookups.units()
            shape += f" {checksum(units)}"
            if units == UNKNOWN_UNITS:
                step.remark("the shop does not tell its currency, units or taxes: use a shop manager's credentials")
        if pulled.shape not in ("", shape):
            # Should the old settings come back before this read ends, some records will have been made with these.
            await saved.move(pulled, pulled := _LastPull())
        # A save can commit well after the time that it stamps on the post.
        since = (
            pulled.began_at - self._shop.look_back_seconds if (self._mode, pulled.shape) == ("pull", shape) else None
        )
        position = step.position(_Position)
        if not position or position.shape != shape:
            position = _Position(since, shape=shape)

        if self._mode == "sweep":
            return await self._sweep(step, reader, position, noted)
        if not position.in_variations:
            if await self._records(step, reader, position, noted):
                return True
            position.in_variations, position.mark = True, ListingPosition()
        if position.since and isinstance(reader, ProductReader):
            await step.save(position)
            if await self._variations(step, reader, position, position.since):
                return True
        if position.since:
            await self._read(step, await reader.with_edited_patterns(await step.catalogue.dependencies(name)))
        if position.began_at and (pulled.shape != shape or position.began_at > pulled.began_at):
            await saved.move(pulled, _LastPull(position.began_at, shape))
        return False

    async def _records(self, step: WalkStep, reader: RestReader, position: _Position, noted: int) -> bool:
        """Reads and stores one step's pages of records. Returns whether more pages remain.

        If all records are being listed, any stored record that the listing lacks is also read, by its ID.
        """

        async def store(page: ListingSlice[Reading | None]) -> None:
            position.began_at = position.began_at or reader.first_served_at
            readings = [reading for reading in page.members.values() if reading]
            await step.commit(ReadingBatch(noted, readings), len(page.members))
            if position.since is None:
                known = await _known_within(step, position.mark, page)
                await self._read(step, known.keys() - page.members.keys())

        return await self._each_page(step, reader, position, partial(reader.page, since=position.since), store)

    async def _variations(self, step: WalkStep, reader: ProductReader, position: _Position, since: float) -> bool:
        """Lists one step's pages of modified variations, and reads their products. Returns whether more remain."""

        async def read_products(page: ListingSlice[int]) -> None:
            await self._read(step, set(page.members.values()) - {0})

        fetch = partial(reader.modified_variations, since=since)
        return await self._each_page(step, reader, position, fetch, read_products)

    async def _sweep(self, step: WalkStep, reader: RestReader, position: _Position, noted: int) -> bool:
        """Compares one step's pages of light checksums, and reads the changed records. Returns whether more remain."""

        async def compare(page: ListingSlice[int | None]) -> None:
            known, light = await _known_within(step, position.mark, page), page.members
            same = {id_ for id_, record in known.items() if record.checksum and record.checksum == light.get(id_)}
            await step.commit(ReadingBatch(noted, [], sorted(same)), len(light))
            await self._read(step, (known.keys() | light.keys()) - same)

        return await self._each_page(step, reader, position, reader.light_page, compare)

    async def _each_page(
        self,
        step: WalkStep,
        reader: RestReader,
        position: _Position,
        fetch: Callable[[int], Coroutine[None, None, ListedPage[Member]]],
        handle: Callable[[ListingSlice[Member]], Awaitable[None]],
    ) -> bool:
        """Passes one step's pages to `handle`, saving the position after each. Returns whether more remain."""
        width = self._shop.connections - 1  # one stays free for webhooks
        slices = listing_slices(fetch, position.mark, pages=self._settings.sync.pages_per_step, width=width)
        async with aclosing(slices):
            async for page in slices:
                if position.mark == ListingPosition() and not position.in_variations:
                    step.expect(page.total)
                if reader.has_left_out:
                    step.remark("the shop answers 500 for one that it can't even name: see its PHP error log")
                await handle(page)
                if not page.next:
                    return False
                position.mark = page.next
                await step.save(position)
        return True

    async def _read(self, step: WalkStep, ids: Iterable[int]) -> None:
        """Reads these records by ID, and stores them."""
        for some in chunked(sorted(ids), _BATCH_SIZE):
            noted = await step.catalogue.version(step.collection)
            readings = await self._source.read(step.collection, some)
            await step.commit(ReadingBatch(noted, readings), 0)


async def _known_within(step: WalkStep, start: ListingPosition, page: ListingSlice[Member]) -> dict[int, KnownRecord]:
    """Returns shopsync's stored records whose IDs lie between `start` and the end of `page`."""
    last = page.next.after if page.next else MAX_ID
    return await step.catalogue.known_after(step.collection, start.after, MAX_ID, through=last)
