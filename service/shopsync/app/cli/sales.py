"""Does the work of the command `sales`, and books sales for the other commands where no worker runs."""

from collections.abc import Iterable

from msgspec import Struct, to_builtins

from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, run_in_foreground
from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError, UsageError
from shopsync.features.marketplaces.feature import MarketplaceFeature
from shopsync.features.marketplaces.unbooked import choice_of
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.features.sales.concerns import Decision, describe_sale, is_among
from shopsync.features.sales.feature import SalesFeature
from shopsync.framework.feature import Feature
from shopsync.runs.run import Run, RunState
from shopsync.stock.sales import BOOKING, Sale, Sales
from shopsync.wordpress.quantities import plain_quantity


class WaitingSale(Struct):
    """An order line that the shop's stock does not include yet. The IDs of the posts are the shop's."""

    channel: str
    order_id: str
    product_id: int
    post_id: int
    units: float
    needs_decision: bool
    description: str

    @classmethod
    def of(cls, sale: Sale) -> "WaitingSale":
        origin = sale.channel, sale.order_id, sale.product_id, sale.post_id
        return cls(*origin, plain_quantity(sale.waiting), sale.needs_decision, describe_sale(sale))


class WaitingSales(Struct):
    """The sales that wait, and the runs that have failed to settle any."""

    waiting: list[WaitingSale]
    failures: list[Run]


async def book_sales(service: Service, destinations: Iterable[Feature], decision: Decision | None = None) -> list[Run]:
    """Reads the orders of the mirrors among these, and books all waiting sales. Returns the runs that have failed."""
    jobs = [one.sales_job.name for one in destinations if isinstance(one, MirrorFeature) and one.sales_job]
    runs = [await run_in_foreground(service, job) for job in jobs if not await service.runs.is_paused(job)]
    if BOOKING in service.jobs and (decision or not await service.runs.is_paused(BOOKING)):
        await service.feature_of(BOOKING).retry(BOOKING)
        if decision or await Sales(service.store).to_book.has_due():
            async with updating_feed(service):
                runs.append(await run_in_foreground(service, BOOKING, checkpoint=to_builtins(decision)))
    return [run for run in runs if run.state != RunState.DONE]


async def _settle_unbooked(service: Service, feature: MarketplaceFeature, product_ids: list[int]) -> None:
    """Takes as booked a marketplace's sales of these products that shopsync has left to a person."""
    if sales := [sale for sale in await feature.marketplace.unbooked.waiting() if is_among(sale, product_ids)]:
        await actions_of(service).acknowledge(feature.subject, choice_of(sales))


async def settle_sales(
    service: Service, *, book: str | None, booked: str | None, product_ids: list[int]
) -> WaitingSales:
    """Carries out a person's decision, if there is one, and returns the sales that still wait."""
    if book and booked:
        raise UsageError("--book and --booked exclude each other")
    channels, failures = service.settings.selling_channels, []
    marketplaces = {one.name: one for one in service.features.of(MarketplaceFeature)}
    if booked and booked in marketplaces:
        await _settle_unbooked(service, marketplaces[booked], product_ids)
    if (name := book or booked) and name in channels:
        # No order is read first, so that the decision covers only the sales that the person could see.
        failures = await book_sales(service, [], Decision(name, "book" if book else "booked", product_ids))
    elif book in marketplaces:
        raise UsageError(f"{book} has no book_sales: lower the shop's stock yourself, and then use --booked")
    elif name and name not in marketplaces:
        known = ", ".join(dict.fromkeys([*channels, *marketplaces])) or "none in the settings"
        raise NotFoundError(f"no mirror or marketplace named {name!r} shares the shop's stock; there are {known}")
    waiting = [sale for feature in service.features.of(SalesFeature) for sale in await feature.waiting()]
    waiting += [sale for feature in marketplaces.values() for sale in await feature.marketplace.unbooked.waiting()]
    chosen = (sale for sale in waiting if is_among(sale, product_ids))
    return WaitingSales(list(map(WaitingSale.of, chosen)), failures)
