"""Brings records in the catalogue up to date with the source. Every path that reads a record comes through here."""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.edit import Outcome
from shopsync.catalogue.readings import Reading
from shopsync.logs import log
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.sources.database import NOT_IN_SHOP, DatabaseSource

_BATCH_SIZE = 200


class Batch(NamedTuple):
    # As they stood before the source was read.
    versions: Mapping[int, int]
    readings: list[Reading]


class Refresher:
    def __init__(self, settings: Settings, catalogue: Catalogue, source: DatabaseSource) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._source = source

    async def refresh(self, collection: str, ids: list[int], read_by: str, lease: Lease | None = None) -> Outcome:
        outcome = Outcome()
        for start in range(0, len(ids), _BATCH_SIZE):
            batch = await self._read(collection, ids[start : start + _BATCH_SIZE])
            await self.commit(collection, batch, read_by, lease, outcome)
        return outcome

    async def commit(self, collection: str, batch: Batch, read_by: str, lease: Lease | None, outcome: Outcome) -> None:
        """A record that someone else committed meanwhile is read again, until a read of ours stands."""
        while batch.readings:
            async with self._catalogue.edit(collection) as edit:
                if lease:
                    await lease.check(edit.connection)
                applied = await edit.apply(batch.readings, batch.versions, read_by)
            _log(applied, collection, read_by)
            outcome.add(applied)
            if not applied.overtaken:
                return
            batch = await self._read(collection, applied.overtaken)

    async def _read(self, collection: str, ids: list[int]) -> Batch:
        versions = await self._catalogue.versions(collection, ids)
        return Batch(versions, await self._source.read(self._settings.collection(collection), ids))


def _log(outcome: Outcome, collection: str, read_by: str) -> None:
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
        where.info("record.missing", ids=outcome.missing, reason=NOT_IN_SHOP)
    if outcome.overtaken:
        where.info("record.overtaken", ids=outcome.overtaken, reason="another read was stored first; reading again")
