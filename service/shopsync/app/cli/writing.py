"""Does the work of the commands `push`, `reconcile`, `approve` and `undo`."""

from collections.abc import Sequence
from contextlib import suppress

from shopsync.app.cli import pricing
from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, check_only, run_in_foreground, run_to_end
from shopsync.app.runtime.retention import UNDO
from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError, UsageError
from shopsync.runs.run import WRITTEN_AS, Run


async def push(service: Service, name: str | None, *, force: bool, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Pushes to the named destination, or to all. Each has a run of its own, so one that fails stops no other."""
    check_only(only, dry_run)
    destinations, marketplaces = service.destinations, service.prices.marketplaces
    names = [*destinations.pushes, *marketplaces]
    if not names or (name and name not in names):
        known = ", ".join(names) or "none in the settings"
        raise NotFoundError(f"there is no destination{f' named {name!r}' if name else ''}; there are {known}")
    if not (name or dry_run):
        names = [each for each in names if not await service.runs.is_paused(f"push:{each}")] or names
    runs, names = [], [name] if name else names
    renewals = await pricing.renew_rates(service) if marketplaces.keys() & names and not dry_run else []
    for each in names:
        job = f"push:{each}"
        if dry_run:
            step = await pricing.dry_run_step(service, each, force) if each in marketplaces else None
            runs.append(await service.runs.dry_run(job, step or destinations.dry_run_step(each, force=force), only))
        elif force:
            runs.append(await run_to_end(service, await actions_of(service).resync(job, takes_over=True)))
        else:
            runs.append(await run_in_foreground(service, job))
    return runs + renewals


async def reconcile(service: Service, *, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Reads the whole source again, then repairs each mirror and marketplace. A dry run covers only the mirrors."""
    check_only(only, dry_run)
    mirrors = service.destinations.mirrors.values()
    if dry_run and not mirrors:
        raise UsageError("a dry run shows what would be written to mirrors, and the settings have none")
    if dry_run:
        return [await service.runs.dry_run(one.reconcile_job, one.reconcile_step, only) for one in mirrors]
    runs = [await run_in_foreground(service, "reconcile")]
    for mirror in mirrors:
        if await service.runs.is_paused(mirror.reconcile_job) or await service.runs.is_paused(mirror.push.job_name):
            continue
        runs.append(await run_in_foreground(service, mirror.reconcile_job))
        # The mirror's push job finishes what the reconciliation leaves: images, counts and caches.
        if await mirror.has_work():
            runs.append(await run_in_foreground(service, mirror.push.job_name, started_by="reconcile"))
    return runs + await pricing.check_marketplaces(service)


async def approve(service: Service, run_id: int) -> Run:
    async with updating_feed(service):
        return await run_to_end(service, await actions_of(service).approve(run_id))


async def undo(service: Service, run_id: int, *, dry_run: bool, only: Sequence[int]) -> Run:
    """Undoes a run. If what it held was written by a later run, a note says to undo that one too."""
    check_only(only, dry_run)
    if dry_run:
        checkpoint = await service.plan_undo(run_id)
        return await service.runs.dry_run(UNDO, service.jobs[UNDO].step, only, checkpoint)
    async with updating_feed(service):
        run = await run_to_end(service, await actions_of(service).undo(run_id))
    with suppress(NotFoundError):
        if (message := (await service.runs.get(run_id)).message or "").startswith(WRITTEN_AS):
            run.progress.notes.append(f"what run {run_id} held was {message}: undo that too")
    return run
