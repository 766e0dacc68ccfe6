"""Runs a scan: one pass over every collection, to bring shopsync's records up to date with their source.

The incremental, sweep and reconcile jobs are all scans. Each has its own walk, which goes through one collection.
Records that the source no longer has are removed at the end, or are held for a person's approval if there are too many.
"""

import time

import msgspec

from shopsync.catalogue.unmatched_rules import unmatched_rules
from shopsync.runs.lease import Lease
from shopsync.sources.refresh import Refresher
from shopsync.sources.removals import Removals
from shopsync.sources.walk import CollectionWalk, ScanCheckpoint, WalkStep
from shopsync.store.findings import SOURCE, replace_findings


class Scan:
    """Carries out a run that walks each collection in order, and then removes or holds the records that are absent."""

    def __init__(self, refresher: Refresher, removals: Removals) -> None:
        self._settings = refresher.settings
        self._catalogue = refresher.catalogue
        self._refresher = refresher
        self._removals = removals

    async def step(self, walk: CollectionWalk, lease: Lease) -> bool:
        """Takes one step of the run, and saves its checkpoint. Returns whether another step is needed."""
        checkpoint = msgspec.convert(lease.checkpoint, ScanCheckpoint) if lease.checkpoint else None
        # A run can outlive the settings it began with.
        if not checkpoint or checkpoint.inputs != self._settings.record_inputs:
            checkpoint = await self._begin()
        if not checkpoint.unfinished:
            await self._conclude(lease, checkpoint)
            return False
        if not await walk.advance(WalkStep(self._refresher, lease, checkpoint)):
            checkpoint.unfinished.pop(0)
            checkpoint.position = None
            await lease.save(checkpoint)
        return True

    async def _begin(self) -> ScanCheckpoint:
        names, sizes = list(self._settings.collections), await self._catalogue.sizes()
        versions = {name: await self._catalogue.version(name) for name in names}
        return ScanCheckpoint(
            self._settings.record_inputs, time.time(), {name: sizes[name] for name in names}, versions, names
        )

    async def _conclude(self, lease: Lease, checkpoint: ScanCheckpoint) -> None:
        """Ends a scan. For each collection, it removes or holds absent records, and updates the warnings in `/status`.

        It also marks the collection as verified, unless the source is another shopsync that has not finished its first
        read.
        """
        source, store = self._refresher.source, self._refresher.store
        for name, size_before in checkpoint.sizes_before.items():
            await self._removals.settle_after_scan(name, size_before, lease)
            found = await source.diagnose(name) + await unmatched_rules(store, self._settings, name)
            await replace_findings(store, SOURCE, f"source:{name}", found)
            if name not in checkpoint.partial:
                await self._catalogue.mark_verified(name, checkpoint.began_at, checkpoint.versions_before[name])
        lease.progress.total = lease.progress.done
