"""Does the work of the commands for prices and marketplaces."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, run_in_foreground
from shopsync.app.ops.actions import Outcome
from shopsync.app.ops.lookup import bearers
from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError, UnavailableError, UsageError
from shopsync.features.marketplaces.facts import CHECK
from shopsync.features.marketplaces.feature import MarketplaceFeature
from shopsync.features.marketplaces.former import FormerMarketplacesFeature
from shopsync.features.rates.feature import RatesFeature
from shopsync.features.repricing.feature import RepricingFeature
from shopsync.runs.run import Run, RunState

if TYPE_CHECKING:
    from shopsync.features.marketplaces.derivation import ListingTrouble
    from shopsync.pricing.breakdowns import PriceBreakdown


async def renew_rates(service: Service) -> list[Run]:
    """Fetches exchange rates, unless their job is paused or not configured. Returns a list of that run, or [].

    A failed run raises nothing, since the last good table of rates stays in force.
    """
    jobs = [job.name for one in service.features.of(RatesFeature) for job in one.jobs]
    return [await run_in_foreground(service, job) for job in jobs if not await service.runs.is_paused(job)]


async def require_rates(service: Service) -> None:
    """Fetches exchange rates only if there are none to use yet. This is for commands that write nothing."""
    if service.features.of(RatesFeature) and not await service.parts.rates.in_force():
        for run in await renew_rates(service):
            if run.state == RunState.FAILED:
                raise UnavailableError(run.message or "there are no exchange rates")


async def reprice(service: Service, *, dry_run: bool, only: Sequence[int]) -> list[Run]:
    """Renews the exchange rates and reprices the shop, or makes a dry run. Returns the repricing run, then others."""
    if not (found := service.features.of(RepricingFeature)):
        raise UsageError("this needs [repricing] in the settings")
    job = found[0].job
    if dry_run:
        await require_rates(service)
        return [await service.runs.dry_run(job.name, job.step, only)]
    renewals = await renew_rates(service)
    async with updating_feed(service):
        return [await run_in_foreground(service, job.name), *renewals]


async def check_marketplaces(service: Service) -> list[Run]:
    """Compares each marketplace that is not paused with what it should have, and repairs it. Returns the runs."""
    if not (marketplaces := service.features.of(MarketplaceFeature)):
        return []
    renewals = await renew_rates(service)
    jobs = [one.job.name for one in marketplaces if not await service.runs.is_paused(one.job.name)]
    return [await run_in_foreground(service, job, checkpoint=CHECK) for job in jobs] + renewals


async def price(service: Service, sku: str) -> list["PriceBreakdown"]:
    """Returns each stage of this SKU's price, for each thing that has price rules."""
    settings = service.settings
    if not settings.makes_prices:
        raise UsageError("this needs [repricing], a marketplace, or a mirror's or import's price in the settings")
    await require_rates(service)
    ids = (
        await service.parts.tables.ids_with_sku(sku)
        if settings.shop
        else await bearers(service, [*settings.collections], sku)
    )
    if not (found := [one for feature in service.features for one in await feature.price_breakdowns(ids)]):
        raise NotFoundError(f"no product has the SKU {sku!r}")
    return found


async def give_up_listings(service: Service, name: str) -> Outcome:
    """Ends the problem of the listings that a marketplace had before it left the settings, or changed its account."""
    return await actions_of(service).acknowledge(FormerMarketplacesFeature.subject, name)


async def troubles(service: Service, name: str) -> list["ListingTrouble"]:
    """Returns the listings that this marketplace has rejected, and the products that have no listing there."""
    preview = service.features.named(MarketplaceFeature, name).preview
    await require_rates(service)
    return await preview.troubles()
