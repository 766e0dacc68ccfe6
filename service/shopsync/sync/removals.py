"""Takes records that are absent from the source off the feed, as far as the cap or a person allows."""

import time

import msgspec
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.catalogue.catalogue import Catalogue
from shopsync.errors import UsageError
from shopsync.logs import log
from shopsync.runs.cap import Cap, Hold, current_holds
from shopsync.runs.lease import Lease
from shopsync.runs.run import Counts, Progress, Run, RunState
from shopsync.runs.runs import add_run
from shopsync.settings import Settings
from shopsync.sources.source import NOT_IN_SOURCE, Source
from shopsync.store.store import Store
from shopsync.store.tables import runs
from shopsync.sync.refresh import Refresher

WEBHOOK = "webhook"


class Removals:
    def __init__(
        self, settings: Settings, store: Store, catalogue: Catalogue, source: Source, refresher: Refresher
    ) -> None:
        self._settings = settings
        self._store = store
        self._catalogue = catalogue
        self._source = source
        self._refresher = refresher

    async def settle_after_scan(self, collection: str, size_before: int, lease: Lease) -> None:
        """Call once the whole collection has been listed."""
        read_by = f"run {lease.run_id}"
        # They were found absent as long ago as the scan began.
        again = await self._refresher.refresh(collection, await self._catalogue.missing(collection), read_by, lease)
        removed, held = await self._settle(collection, set(again.missing), size_before, read_by, lease)
        counts = lease.progress.of(collection)
        counts.changed += len(again.changed)
        counts.removed += removed + again.removed_count
        counts.held = held

    async def settle_named(self, collection: str, absent: list[int], read_by: str) -> None:
        await self._settle(collection, set(absent), None, read_by, None)

    async def _settle(
        self, collection: str, absent: set[int], size_before: int | None, read_by: str, lease: Lease | None
    ) -> tuple[int, int]:
        """Remove all of `absent` or none. Gives how many were removed, and how many are held."""
        is_empty = absent and await self._source.is_empty(collection)
        async with self._catalogue.edit(collection) as edit:
            if lease:
                await lease.check(edit.connection)
            cap = Cap(edit.connection, collection)
            # What other paths have found missing counts too, or a wipe could pass in slices.
            missing = await edit.missing()
            leaving = [record_id for record_id in missing if record_id in absent]
            if leaving:
                allowance = await cap.allowance(size_before or edit.head.size)
                refusal = allowance.refusal(len(missing), self._settings.sync.removal_cap_percent)
                if refusal := refusal or ("the source lists none at all" if is_empty else None):
                    hold = await cap.current_hold()
                    if lease or not hold or hold.ids != missing:
                        reason = f"{collection}: {refusal}"
                        run_id = (
                            lease.run_id if lease else await _held_run(edit.connection, collection, missing, reason)
                        )
                        await cap.hold(run_id, missing, allowance, reason)
                        log.warning("record.held", collection=collection, ids=missing, reason=refusal, run=run_id)
                    return 0, len(missing)
                await edit.remove_missing(leaving, NOT_IN_SOURCE, read_by)
                await cap.spend(len(leaving), allowance)
            if leaving == missing:
                await cap.lift_hold(RunState.CANCELLED, f"superseded by {read_by}, which found nothing to hold")
        if leaving:
            log.info("record.removed", collection=collection, ids=leaving, reason=NOT_IN_SOURCE, read_by=read_by)
        return len(leaving), 0

    async def approve(self, run: Run) -> None:
        """Remove what the run held, if it is absent still. This spends none of the cap."""
        holds = await self._holds_of(run)
        for hold in holds:
            collection, read_by = hold.subject, f"run {run.id}"
            absent = set((await self._refresher.refresh(collection, hold.ids, read_by)).missing)
            async with self._catalogue.edit(collection) as edit:
                cap = Cap(edit.connection, collection)
                current = await cap.current_hold()
                if current and run.id not in current.found_by:
                    raise _superseded(run, current)
                if not current and absent:
                    raise UsageError(f"run {run.id} was cancelled or superseded meanwhile")
                leaving = [record_id for record_id in await edit.missing() if record_id in absent]
                await edit.remove_missing(leaving, NOT_IN_SOURCE, read_by)
                await cap.lift_hold(RunState.DONE, f"approved as run {run.id}")
                counts = run.progress.of(collection)
                counts.removed, counts.held = counts.removed + len(leaving), 0
                values = {"progress": msgspec.to_builtins(run.progress)}
                if hold is holds[-1]:
                    values |= {"state": RunState.DONE.value, "message": "approved"}
                await edit.connection.execute(runs.update().where(runs.c.id == run.id), values)
            log.info("record.removed", collection=collection, ids=leaving, reason="approved", read_by=read_by)

    async def _holds_of(self, run: Run) -> list[Hold]:
        async with self._store.read() as connection:
            holds = await current_holds(connection)
        held = [holds[name] for name, counts in run.progress.counts.items() if counts.held and name in holds]
        wanted = [hold for hold in held if run.id in hold.found_by]
        if held and not wanted:
            raise _superseded(run, held[0])
        if not wanted or run.state.is_active:
            raise run.holds_nothing()
        return wanted


def _superseded(run: Run, hold: Hold) -> UsageError:
    return UsageError(f"run {run.id} is superseded: run {hold.run_id} holds another list of {hold.subject}")


async def _held_run(connection: AsyncConnection, collection: str, ids: list[int], reason: str) -> int:
    """Hints have no run of their own, but a hold needs one to be approved by."""
    now = time.time()
    progress = msgspec.to_builtins(Progress(counts={collection: Counts(held=len(ids))}))
    values = {"message": reason, "progress": progress, "started_at": now, "finished_at": now}
    return await add_run(connection, WEBHOOK, RunState.HELD, WEBHOOK, **values)
