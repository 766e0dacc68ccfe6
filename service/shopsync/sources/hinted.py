"""Refreshes the records that a webhook named, or that a sale's start or end has changed.

A hint is a queued note that a post may have changed, as from a webhook. It has a collection's name and the post's ID.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable

from more_itertools import chunked

from shopsync.catalogue.readings import ReadingBatch
from shopsync.core.logs import log
from shopsync.settings.directory import DEFINITION_TYPE
from shopsync.sources.database.patching import WrittenKeys
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.refresh import Refresher
from shopsync.sources.removals import WEBHOOK, Removals

_BATCH_SIZE = 2000
# A larger batch costs a little less, but a writer that holds locks on the shop would wait longer for the store.
_PATCHES_AT_ONCE = 500

# A record has this as `read_by` if it was brought up to date from what shopsync itself wrote to the shop.
PATCH = "patch"


class HintedRefresh:
    """Reads individual records again between full scans, when a hint names them or their sale starts or ends."""

    def __init__(self, refresher: Refresher, removals: Removals, request_scan: Callable[[], Awaitable[object]]) -> None:
        self._request_scan = request_scan
        self._collections = refresher.settings.collections
        self._catalogue = refresher.catalogue
        self._refresher = refresher
        self._removals = removals

    async def on_hints(self, named: set[tuple[str, int]]) -> None:
        """Refreshes the records that a batch of hints refers to."""
        for collection, ids in (await self._records_meant(named)).items():
            await self.refresh(collection, sorted(ids), WEBHOOK)

    async def patch(self, written_keys: WrittenKeys) -> set[int]:
        """Updates the records of products whose price or stock shopsync has written, without reading them whole.

        Returns the IDs of the products that are done. The rest must be read.
        """
        source, done = self._refresher.source, set(written_keys)
        if not isinstance(source, DatabaseSource):
            return set()
        for name in (name for name, collection in self._collections.items() if collection.holds_products):
            patched = set()
            for ids in chunked(sorted(done), _PATCHES_AT_ONCE):
                noted = await self._catalogue.version(name)
                readings = await source.patch(name, await self._catalogue.public_records(name, ids), written_keys)
                outcome = await self._refresher.commit_once(name, ReadingBatch(noted, readings), PATCH)
                patched |= {reading.id for reading in readings}.difference(outcome.overtaken)
            done = patched
        return done

    async def refresh_expired(self) -> bool:
        """Refreshes a batch of records whose sale has started or ended. Returns whether more may be waiting."""
        more = False
        for collection in self._collections:
            if ids := await self._catalogue.expired(collection, _BATCH_SIZE):
                await self.refresh(collection, ids, "clock")
                more |= len(ids) == _BATCH_SIZE
        return more

    async def refresh(self, collection: str, ids: list[int], read_by: str) -> None:
        """Reads these records again. Any that the source no longer has are removed, or wait for approval if many."""
        outcome = await self._refresher.refresh(collection, ids, read_by)
        if outcome.missing or outcome.found_again:
            await self._removals.settle_named(collection, outcome.missing, read_by)
        if outcome.changed and self._collections[collection].post_type == DEFINITION_TYPE:
            await self._request_scan()  # every profile may now have other fields

    async def _records_meant(self, named: set[tuple[str, int]]) -> dict[str, set[int]]:
        """Works out which records the hints are about, and returns their IDs by collection.

        A variation's ID means its product. The collection that a hint names is used only if none is found from the ID,
        since WooCommerce sends a product webhook when any kind of post is trashed.
        """
        collections, ids = self._collections, {record_id for _, record_id in named}
        known = await self._catalogue.collections_of(collections, ids)
        located = {record_id: (collections[name].post_type, record_id) for record_id, name in known.items()}
        if unknown := ids - known.keys():
            located |= await self._refresher.source.locate(unknown)
        owners = await self._catalogue.owners(unknown)
        meant = defaultdict(set)
        for hinted_collection, hinted_id in named:
            owning_posts = {located[hinted_id]} if hinted_id in located else set()
            if hinted_id in owners:  # a variation that may since have been deleted or moved
                owning_posts.add(("product", owners[hinted_id]))
            targets = {
                (name, id_) for kind, id_ in owning_posts for name in collections if collections[name].post_type == kind
            }
            if not targets and hinted_collection in collections:
                targets = {(hinted_collection, hinted_id)}
            if not targets:
                reason = (
                    f"there is no collection {hinted_collection} any more" if hinted_collection else "in no collection"
                )
                log.info("hint.skipped", ids=[hinted_id], reason=reason)
            for collection, record_id in targets:
                meant[collection].add(record_id)
                if record_id != hinted_id:
                    log.info("hint.redirected", collection=collection, ids=[hinted_id, record_id], reason="a variation")
        return meant
