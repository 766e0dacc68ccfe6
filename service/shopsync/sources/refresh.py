"""Reads records from the source, such as the shop, and stores them in the catalogue (shopsync's copy of the records).

Every read of a record is stored through this module. A reading is what the source said about one ID.
"""

import msgspec
from more_itertools import chunked

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.edit import EditOutcome
from shopsync.catalogue.feed import Feed
from shopsync.catalogue.readings import ERASED, ReadingBatch, ReadingState
from shopsync.core.errors import NotFoundError
from shopsync.core.logs import log
from shopsync.core.precedence import Precedence
from shopsync.runs.lease import Lease
from shopsync.settings import Collection, Settings
from shopsync.sources.gates import FeedGates
from shopsync.sources.source import NOT_IN_SOURCE, Source
from shopsync.store.store import Store
from shopsync.wordpress.narrowing import narrow

_BATCH_SIZE = 500


class Refresher:
    """Reads records from the source and stores them in the catalogue. An older read never overwrites a newer one.

    The code for scans, webhooks and removals also gets the source, the catalogue and the gates from this object.
    """

    def __init__(self, settings: Settings, store: Store, catalogue: Catalogue, feed: Feed, source: Source) -> None:
        self.settings = settings
        self.store = store
        self.catalogue = catalogue
        self.source = source
        self.gates = {name: FeedGates(store, name, settings.sync.removal_cap_percent) for name in settings.collections}
        # By this, hints go ahead of a scan.
        self.precedence = Precedence()
        self._feed = feed

    async def refresh(self, collection: str, ids: list[int], read_by: str, lease: Lease | None = None) -> EditOutcome:
        """Reads these records and stores them. `read_by` names the cause, such as "webhook" or "run 12"."""
        outcome = EditOutcome()
        for some in chunked(ids, _BATCH_SIZE):
            batch = await self._read(collection, some)
            outcome.add(await self.commit(collection, batch, read_by, lease))
        return outcome

    async def commit(
        self, collection: str, batch: ReadingBatch, read_by: str, lease: Lease | None = None
    ) -> EditOutcome:
        """Stores a batch of readings. If a record was stored by someone else meanwhile, reads and stores it again.

        Returns the IDs of the records, grouped by what happened to them.
        """
        outcome = applied = await self.commit_once(collection, batch, read_by, lease)
        while applied.overtaken:
            again = await self._read(collection, applied.overtaken)
            applied = await self.commit_once(collection, again, read_by, lease)
            outcome.add(applied)
        return outcome

    async def commit_once(
        self, collection: str, batch: ReadingBatch, read_by: str, lease: Lease | None = None
    ) -> EditOutcome:
        """Stores a batch of readings, but skips records that someone else stored meanwhile.

        Returns the IDs of the records, grouped by what happened to them. `overtaken` has the skipped ones.
        """
        if not (batch.readings or batch.unchanged):
            return EditOutcome()
        if unreadable := [reading for reading in batch.readings if reading.state == ReadingState.UNREADABLE]:
            allowed = await self.source.collection(collection)
            for reading in unreadable:
                reading.data = await self._last_form_if_narrower(collection, reading.id, allowed)
        for reading in batch.readings:
            if reading.state == ReadingState.ABSENT:
                reading.reason = self.why_absent(collection)
        async with self.catalogue.edit(collection) as edit:
            if lease:
                await lease.check(edit.connection)
            outcome = await edit.apply(batch, read_by)
            await self.gates[collection].note(edit, outcome)
        _log(outcome, collection, read_by)
        return outcome

    def why_absent(self, collection: str) -> str:
        """Returns the reason to store for a record that the source lacks.

        Only the shop's word erases a record. Another shopsync also lacks those that were hidden before its first read.
        """
        return ERASED if self.settings.shop and self.settings.collections[collection].erase else NOT_IN_SOURCE

    async def _read(self, collection: str, ids: list[int]) -> ReadingBatch:
        noted = await self.catalogue.version(collection)
        return ReadingBatch(noted, await self.source.read(collection, ids))

    async def _last_form_if_narrower(self, collection: str, record_id: int, allowed: Collection) -> bytes:
        """Returns a record's stored JSON without the fields that `allowed` lacks, or b"" if it has no such fields.

        An unreadable record stays on the feed as it was, but must lose any field that was taken off the allow-list.
        """
        try:
            data = msgspec.json.encode(msgspec.json.decode(await self._feed.item(collection, record_id))["data"])
        except NotFoundError:
            return b""
        narrowed = narrow(data, allowed, only_if_set=bool(self.settings.upstream) or allowed.lacks_definition)
        return b"" if narrowed == data else narrowed


def _log(outcome: EditOutcome, collection: str, read_by: str) -> None:
    where = log.bind(collection=collection, read_by=read_by)
    if outcome.changed:
        where.info("record.published", ids=outcome.changed)
    for reason, ids in outcome.removed.items():
        where.info("record.removed", ids=ids, reason=reason)
    for reason, ids in outcome.passed_over.items():
        where.info("record.skipped", ids=ids, reason=reason)
    for reason, ids in outcome.unreadable.items():
        where.warning("record.unreadable", ids=ids, reason=reason)
    if outcome.missing:
        where.info("record.missing", ids=outcome.missing, reason=NOT_IN_SOURCE)
    if outcome.overtaken:
        where.info("record.overtaken", ids=outcome.overtaken, reason="another read was stored first; reading again")
