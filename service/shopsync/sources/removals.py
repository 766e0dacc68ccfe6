"""Removes from shopsync's feed the records that are absent, meaning that the source no longer has them.

If more than `sync.removal_cap_percent` of a collection (the cap) would go, the removals are held: they wait for a
person's approval.
"""

import time
from functools import partial

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import UsageError
from shopsync.core.logs import log
from shopsync.runs.gate.holds import Hold
from shopsync.runs.gate.limits import Harm, Size
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.lease import Lease
from shopsync.runs.run import Counts, Difference, Progress, Run, RunState, Trigger
from shopsync.runs.runs import add_run
from shopsync.sources.refresh import Refresher
from shopsync.sources.source import NOT_IN_SOURCE
from shopsync.store.tables import runs

WEBHOOK = "webhook"


class Removals:
    """Removes the records that are absent from the source, or holds them all if they are over the cap."""

    def __init__(self, refresher: Refresher) -> None:
        self._catalogue = refresher.catalogue
        self._refresher = refresher
        self._gates = {name: gates.removals for name, gates in refresher.gates.items()}

    async def settle_after_scan(self, collection: str, size_before: int, lease: Lease) -> None:
        """Reads a collection's absent records once more, then removes or holds them. Call it at the end of a scan."""
        read_by = f"run {lease.run_id}"
        # They may have been found absent as long ago as the scan began, and be back by now.
        again = await self._refresher.refresh(collection, await self._catalogue.missing(collection), read_by, lease)
        removed, held = await self._settle(collection, set(again.missing), size_before, read_by, lease)
        counts = lease.progress.of(collection)
        counts.changed += len(again.changed)
        counts.removed += removed + again.removed_count
        counts.held = held

    async def settle_named(self, collection: str, absent: list[int], read_by: str) -> None:
        """Removes or holds records that were just found absent outside a scan, as after a webhook."""
        await self._settle(collection, set(absent), None, read_by, None)

    async def _settle(
        self, collection: str, absent: set[int], size_before: int | None, read_by: str, lease: Lease | None
    ) -> tuple[int, int]:
        """Removes all of `absent` or none. Returns how many records were removed, and how many are held.

        Every absent record counts towards the cap, not only those in `absent`. With 1,000 records and a cap of 20%, 150
        absent ones are removed. If another 100 go on the same day, that makes 250, so those 100 are held.
        """
        is_empty = absent and await self._refresher.source.is_empty(collection)
        async with self._catalogue.edit(collection) as edit:
            # What other paths have found missing counts too, or a wipe could pass in slices.
            missing = await edit.missing()
            if missing and absent.isdisjoint(missing):
                return 0, 0
            titles = await edit.titles(missing)
            screening = Screening(self._gates[collection], lease, is_whole=True, connection=edit.connection)
            clearance = await screening.judge_at_once(
                [Proposal(id_, id_, {Harm.REMOVAL: ""}) for id_ in missing],
                lambda id_: [Difference(collection, id_, titles[id_], "on the feed", "yes", "no")],
                {Harm.REMOVAL: Size(size_before or edit.head.size)},
                {Harm.REMOVAL: "the source lists none at all" if is_empty else ""},
            )
            leaving = [id_ for id_ in missing if id_ in absent and id_ not in clearance.waiting]
            await edit.remove_missing(leaving, self._refresher.why_absent(collection), read_by)
            held = await screening.close(partial(_held_run, collection))
        if leaving:
            log.info("record.removed", collection=collection, ids=leaving, reason=NOT_IN_SOURCE, read_by=read_by)
        return len(leaving), held

    async def approve(self, run: Run) -> None:
        """Carries out the removals that a run held. Each record is read again first, and stays if it is back."""
        for collection, hold in (await self._holds_of(run)).items():
            read_by = f"run {run.id}"
            absent = set((await self._refresher.refresh(collection, hold.items, read_by)).missing)
            async with self._catalogue.edit(collection) as edit:
                if not await self._gates[collection].approve(run.id, connection=edit.connection, is_final=True):
                    raise UsageError(f"run {run.id} was cancelled or superseded meanwhile")
                leaving = [record_id for record_id in await edit.missing() if record_id in absent]
                await edit.remove_missing(leaving, self._refresher.why_absent(collection), read_by)
                # Another approval of this run may have counted its removals since the run was loaded.
                stored = await edit.connection.execute(select(runs).where(runs.c.id == run.id).with_for_update())
                run = Run.from_row(stored.one())
                counts = run.progress.of(collection)
                counts.removed, counts.held = counts.removed + len(leaving), 0
                progress = {"progress": msgspec.to_builtins(run.progress)}
                await edit.connection.execute(runs.update().where(runs.c.id == run.id), progress)
            log.info("record.removed", collection=collection, ids=leaving, reason="approved", read_by=read_by)

    async def _holds_of(self, run: Run) -> dict[str, Hold]:
        """Returns a run's held removals by collection. Raises if it has none, or a later run has replaced them."""
        names = [name for name, counts in run.progress.counts.items() if counts.held and name in self._gates]
        held = {name: hold for name in names if (hold := await self._gates[name].hold())}
        wanted = {name: hold for name, hold in held.items() if run.id in hold.found_by}
        if held and not wanted:
            name, hold = held.popitem()
            raise UsageError(f"run {run.id} is superseded: run {hold.run_id} holds another list of {name}")
        if not wanted or run.state.is_active:
            raise run.nothing_held_error()
        return wanted


async def _held_run(collection: str, connection: AsyncConnection, ids: list[int], reason: str) -> int:
    """Creates a run for removals that were held outside any run, since only a run can be approved. Returns its ID."""
    now = time.time()
    progress = msgspec.to_builtins(Progress(counts={collection: Counts(held=len(ids))}))
    values = {"message": reason, "progress": progress, "started_at": now, "finished_at": now}
    return await add_run(connection, WEBHOOK, RunState.HELD, Trigger.WEBHOOK, **values)
