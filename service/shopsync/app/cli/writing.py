"""Does the work of the commands `push`, `reconcile`, `approve` and `undo`."""

from collections.abc import Sequence
from functools import partial

from shopsync.app.cli import pricing
from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, run_in_foreground, run_to_end
from shopsync.app.cli.importing import do_due_runs
from shopsync.app.cli.sales import book_sales
from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError, UsageError
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.features.undo.feature import plan_undo
from shopsync.framework.destination import DestinationFeature
from shopsync.runs.run import WRITTEN_AS, Run, RunState, Trigger
from shopsync.sources.origin import INCREMENTAL, RECONCILE


async def push(service: Service, name: str | None, *, force: bool, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Pushes to the named destination, or to all. Each gets its own run, so a failure does not stop the others."""
    if name:
        chosen = [service.features.named(DestinationFeature, name)]
    elif not (chosen := service.features.of(DestinationFeature)):
        raise NotFoundError("there is no destination; there are none in the settings")
    elif not dry_run:
        chosen = [one for one in chosen if not await service.runs.is_paused(one.job.name)] or chosen
    runs = []
    failed_scans = await _fill_catalogue(service) if any(isinstance(one, MirrorFeature) for one in chosen) else []
    bookings = [] if dry_run else await book_sales(service, chosen)
    renewals = await pricing.renew_rates(service) if any(one.uses_rates for one in chosen) and not dry_run else []
    for one in chosen:
        job = one.job.name
        if dry_run:
            if one.uses_rates:
                await pricing.require_rates(service)
            runs.append(await service.runs.dry_run(job, partial(one.dry_run, force=force), only))
        elif force:
            runs.append(await run_to_end(service, await actions_of(service).resync(job, takes_over=True)))
        else:
            runs.append(await run_in_foreground(service, job))
    return runs + failed_scans + renewals + bookings + ([] if dry_run else await book_sales(service, []))


async def _fill_catalogue(service: Service) -> list[Run]:
    """Scans the source if it has never been read to its end, since a mirror would then get nothing.

    Returns a list of that run if it did not succeed, and otherwise [].
    """
    if await service.catalogue.is_filled() or await service.runs.is_paused(INCREMENTAL):
        return []
    scan = await run_in_foreground(service, INCREMENTAL)
    return [] if scan.state == RunState.DONE else [scan]


async def reconcile(service: Service, *, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Reads the whole source again, then repairs each mirror and marketplace. A dry run covers only the mirrors."""
    mirrors = service.features.of(MirrorFeature)
    if dry_run and not mirrors:
        raise UsageError("a dry run shows what would be written to mirrors, and the settings have none")
    if dry_run:
        return [await service.runs.dry_run(one.reconciliation.name, one.reconciliation.step, only) for one in mirrors]
    bookings = await book_sales(service, mirrors)
    runs = [await run_in_foreground(service, RECONCILE), *bookings]
    for one in mirrors:
        if any([await service.runs.is_paused(job.name) for job in one.jobs]):
            continue
        runs.append(await run_in_foreground(service, one.reconciliation.name))
        # The mirror's push job finishes what the reconciliation leaves: images, counts and caches.
        if await one.mirror.has_work():
            runs.append(await run_in_foreground(service, one.job.name, started_by=Trigger.RECONCILE))
    return runs + await pricing.check_marketplaces(service)


async def approve(service: Service, run_id: int) -> Run:
    async with updating_feed(service):
        return await run_to_end(service, await actions_of(service).approve(run_id))


async def undo(service: Service, run_id: int, *, dry_run: bool, only: Sequence[int]) -> Run:
    """Undoes a run. If a later run wrote this run's approved changes, the result has a note to undo that run too."""
    if dry_run:
        job, checkpoint = await plan_undo(service.parts, run_id)
        return await service.runs.dry_run(job, service.jobs[job].step, only, checkpoint)
    async with updating_feed(service):
        run = await run_to_end(service, await actions_of(service).undo(run_id))
        run.progress.notes += await do_due_runs(service)
    if successor := await service.runs.successor(run_id):
        run.progress.notes.append(f"what run {run_id} held was {WRITTEN_AS} {successor}: undo that too")
    return run
