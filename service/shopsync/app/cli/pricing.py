"""Does the work of the commands for prices and marketplaces."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import check_only, run_in_foreground
from shopsync.app.runtime.service import Service
from shopsync.core.errors import UnavailableError, UsageError
from shopsync.runs.lease import Lease
from shopsync.runs.run import Run, RunState

if TYPE_CHECKING:
    from shopsync.app.ops.quotes import PriceBreakdown
    from shopsync.features.marketplaces.derivation import ListingTrouble


async def renew_rates(service: Service) -> list[Run]:
    """Runs the job that fetches exchange rates, unless there is none or it is paused. Returns its run, if any.

    A failed run raises nothing, since the last good table of rates stays in force.
    """
    rates = service.prices.rates
    if not (rates and rates.job) or await service.runs.is_paused(rates.job.name):
        return []
    return [await run_in_foreground(service, rates.job.name)]


async def _require_rates(service: Service) -> None:
    """Fetches exchange rates only if none are in force yet. This is for commands that write nothing."""
    if service.prices.rates and not await service.prices.rates.in_force():
        for run in await renew_rates(service):
            if run.state == RunState.FAILED:
                raise UnavailableError(run.message or "there are no exchange rates")


async def reprice(service: Service, *, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Renews the rates and reprices the shop, or makes a dry run of repricing. Returns the runs, repricing's first."""
    check_only(only, dry_run)
    if not (repricer := service.prices.repricer):
        raise UsageError("this needs [repricing] in the settings")
    if dry_run:
        await _require_rates(service)
        return [await service.runs.dry_run(repricer.job.name, repricer.step, only)]
    renewals = await renew_rates(service)
    async with updating_feed(service):
        return [await run_in_foreground(service, repricer.job.name), *renewals]


async def dry_run_step(service: Service, name: str, force: bool) -> Callable[[Lease], Awaitable[bool]]:
    """Returns the step function for a dry run of a push to this marketplace."""
    await _require_rates(service)
    # Even a dry run signs in, which can use up the only copy of a token.
    return service.moves.guard_step(partial(service.prices.marketplace(name).dry_run, force=force))


async def check_marketplaces(service: Service) -> list[Run]:
    """Compares each marketplace that is not paused with what it should have, and repairs it. Returns the runs."""
    if not (marketplaces := service.prices.marketplaces.values()):
        return []
    from shopsync.features.marketplaces.marketplace import CHECK

    renewals = await renew_rates(service)
    jobs = [one.job.name for one in marketplaces if not await service.runs.is_paused(one.job.name)]
    return [await run_in_foreground(service, job, checkpoint=CHECK) for job in jobs] + renewals


async def price(service: Service, sku: str) -> list["PriceBreakdown"]:
    """Returns each stage of this SKU's price, for repricing and for each marketplace."""
    from shopsync.app.ops.quotes import price_breakdowns

    await _require_rates(service)
    return await price_breakdowns(service, sku)


async def troubles(service: Service, name: str) -> list["ListingTrouble"]:
    """Returns what is not in step on this marketplace: rejected listings, and products that have none."""
    marketplace = service.prices.marketplace(name)
    await _require_rates(service)
    return await marketplace.troubles()
