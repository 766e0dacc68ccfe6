"""A run over every collection: the incremental run, the sweep and the reconciliation."""

import time

import msgspec

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.idle_rules import idle_rules
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.sources.source import Source
from shopsync.store.findings import replace_findings
from shopsync.store.store import Store
from shopsync.sync.refresh import Refresher
from shopsync.sync.removals import Removals
from shopsync.sync.walks.visit import Place, Visit, Walk


class Scan:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        catalogue: Catalogue,
        source: Source,
        refresher: Refresher,
        removals: Removals,
    ) -> None:
        self._settings = settings
        self._store = store
        self._catalogue = catalogue
        self._source = source
        self._refresher = refresher
        self._removals = removals

    async def step(self, walk: Walk, lease: Lease) -> bool:
        place = msgspec.convert(lease.place, Place) if lease.place else None
        # A run can outlive the settings it began with.
        if not place or place.inputs != self._settings.record_inputs:
            place = await self._begin()
        if not place.unfinished:
            await self._conclude(lease, place)
            return False
        if not await walk.advance(Visit(self._store, self._refresher, lease, place)):
            place.unfinished.pop(0)
            place.position = None
        await lease.save(place)
        return True

    async def _begin(self) -> Place:
        names, sizes = list(self._settings.collections), await self._catalogue.sizes()
        versions = {name: await self._catalogue.version(name) for name in names}
        return Place(self._settings.record_inputs, time.time(), {name: sizes[name] for name in names}, versions, names)

    async def _conclude(self, lease: Lease, place: Place) -> None:
        for name, size_before in place.sizes_before.items():
            await self._removals.settle_after_scan(name, size_before, lease)
            found = await self._source.diagnose(name) + await idle_rules(self._store, self._settings, name)
            await replace_findings(self._store, f"source:{name}", found)
            if name not in place.partial:
                await self._catalogue.mark_verified(name, place.began_at, place.versions_before[name])
        lease.progress.total = lease.progress.done
