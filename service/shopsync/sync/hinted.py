"""Refreshes the records that a webhook named, or that a sale's start or end has changed."""

from collections import defaultdict
from collections.abc import Sequence

from shopsync.catalogue.catalogue import Catalogue
from shopsync.logs import log, log_failure
from shopsync.settings import Settings
from shopsync.sources.database import DatabaseSource
from shopsync.store.dialect import AnyRow
from shopsync.sync.hints import HintQueue
from shopsync.sync.refresh import Refresher
from shopsync.sync.removals import WEBHOOK, Removals

_BATCH_SIZE = 2000
_RETRY_SECONDS = 3


class HintedRefresh:
    def __init__(
        self,
        settings: Settings,
        queue: HintQueue,
        catalogue: Catalogue,
        source: DatabaseSource,
        refresher: Refresher,
        removals: Removals,
    ) -> None:
        self._settings = settings
        self._queue = queue
        self._catalogue = catalogue
        self._source = source
        self._refresher = refresher
        self._removals = removals

    async def take_hints(self) -> bool:
        """Work off one batch, and say whether to go on at once."""
        claimed = await self._queue.claim(_BATCH_SIZE, self._settings.sync.lease_seconds)
        if not claimed:
            return False
        try:
            for collection, ids in (await self._records_meant(claimed)).items():
                await self.refresh(collection, sorted(ids), WEBHOOK)
        except Exception as error:
            log_failure("hint.postponed", error, ids=sorted({hint.record_id for hint in claimed}))
            await self._queue.postpone(claimed, _RETRY_SECONDS)
            return False
        await self._queue.finish(claimed)
        return True

    async def take_expired(self) -> bool:
        more = False
        for collection in self._settings.collections:
            if ids := await self._catalogue.expired(collection, _BATCH_SIZE):
                await self.refresh(collection, ids, "clock")
                more |= len(ids) == _BATCH_SIZE
        return more

    async def refresh(self, collection: str, ids: list[int], read_by: str) -> None:
        outcome = await self._refresher.refresh(collection, ids, read_by)
        if outcome.missing or outcome.found_again:
            await self._removals.settle_named(collection, outcome.missing, read_by)

    async def _records_meant(self, hints: Sequence[AnyRow]) -> dict[str, set[int]]:
        """The shop decides what an ID is: WooCommerce announces the trashing of any post as a product's."""
        named = {(hint.collection, hint.record_id) for hint in hints}
        ids = {record_id for _, record_id in named}
        located, owners = await self._source.locate(ids), await self._catalogue.owners(ids)
        collections = self._settings.collections
        meant = defaultdict(set)
        for hinted_collection, hinted_id in named:
            places = {located[hinted_id]} if hinted_id in located else set()
            if hinted_id in owners:  # a variation that may since have been deleted or moved
                places.add(("product", owners[hinted_id]))
            targets = {
                (name, id_) for kind, id_ in places for name in collections if collections[name].post_type == kind
            }
            if not targets and hinted_collection in collections:
                targets = {(hinted_collection, hinted_id)}
            if not targets:
                log.info("hint.skipped", ids=[hinted_id], reason=f"there is no collection {hinted_collection} any more")
            for collection, record_id in targets:
                meant[collection].add(record_id)
                if record_id != hinted_id:
                    log.info("hint.redirected", collection=collection, ids=[hinted_id, record_id], reason="a variation")
        return meant
