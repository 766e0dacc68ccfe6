"""Plugs a marketplace's job, status and commands into the application."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from shopsync.core.advice import Advice, Button, Link, without_advice
from shopsync.core.errors import ShopsyncError
from shopsync.core.wording import duration
from shopsync.features.marketplaces.facts import CHECK, FORCE
from shopsync.features.marketplaces.unbooked import unbooked_section
from shopsync.framework.destination import DestinationFeature
from shopsync.framework.details import Cell, Product, Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import RESYNC_QUESTION, RunRequest, Wording
from shopsync.framework.health import SetAside
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.lease import Lease
from shopsync.settings import PRODUCTS, Settings
from shopsync.store.findings import Kind

if TYPE_CHECKING:
    from shopsync.pricing.breakdowns import PriceBreakdown

_TROUBLES = "What is not in step"


class MarketplaceFeature(DestinationFeature):
    """One `[marketplaces.NAME]` of the settings: keeps its listings' stock and prices in step with the shop."""

    noun, caption = "marketplace", "Marketplace"
    uses_rates = True

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.marketplaces.marketplace import MarketplaceJob
        from shopsync.features.marketplaces.preview import Preview

        super().__init__(parts, name)
        self.wording = Wording(f"Approving sends this to {name}, which can't be undone.", resync=RESYNC_QUESTION)
        self.marketplace = MarketplaceJob(parts, name)
        self.preview = Preview(self.marketplace)
        self.jobs, self.gates = [parts.moves.guard(self.marketplace.job)], [self.marketplace.gate]
        item_id_key = parts.settings.marketplaces[name].item_id_key
        self.shop_keys = parts.settings.pricing.meta_keys | ({item_id_key} if item_id_key else set())

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        return settings.marketplaces

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.marketplaces.doctor import checks

        return checks(settings)

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        await self.parts.moves.check()  # even a dry run signs in, which can use up the only copy of a token
        return await self.preview.dry_run(lease, force=force)

    async def describe(self, collection: str, record_id: int, change_number: int) -> str | None:
        return await self.preview.describe(record_id) if collection == PRODUCTS else None

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        await self.parts.runs.cancel_active(job)
        return RunRequest(job, FORCE)

    async def retry(self, job: str) -> RunRequest:
        return RunRequest(job, CHECK)

    async def set_aside(self, limit: int) -> list[SetAside]:
        refused = (await self.marketplace.listings.refused())[:limit]
        return [SetAside(self.job.name, f"listing {one.ref}", one.post_id or None, one.fault) for one in refused]

    async def inspect(self, sheet: StatusSheet) -> None:
        name, marketplace = self.name, self.marketplace
        backlog, facts = await marketplace.backlog(), await marketplace.facts.load()
        if facts.check_fault:
            sheet.problem(Kind.CHECK, f"{name}: its listings can't be checked: {facts.check_fault}")
        self.report_backlog(sheet, backlog, max(lane.client.seconds for lane in marketplace.channel.lanes))
        if facts.derived_at and sheet.is_late(self.job, facts.derived_at):
            since = duration(sheet.now - facts.derived_at)
            sheet.problem(Kind.LAG, f"{name}: not compared with the shop for {since}", "pass")
        if refused := await marketplace.listings.refused():
            worst = min(refused, key=lambda one: (not one.may_oversell, one.urgency))
            say = sheet.problem if worst.may_oversell else sheet.warning
            say(Kind.SET_ASIDE, f"{name}: {len(refused)} rejected, such as {worst.ref}: {worst.fault}")
        if sales := await marketplace.unbooked.waiting():
            message = f"{name}: sales there that may not be booked: {len(sales)}"
            message += f", such as {sales[0].units} of ID {sales[0].post_id}. See that the shop's stock includes them"
            link = Link.to_details("See the sales", self.subject)
            advice = Advice(f"sales --booked {name}", "says that it does, and `sales` lists them", link=link)
            sheet.problem(Kind.SOLD, message, advice=advice)

    async def acknowledge(self, choice: str) -> str:
        """Settles the sales that `choice_of` has named."""
        unbooked, lines = self.marketplace.unbooked, set(choice.split(","))
        sales = [sale for sale in await unbooked.waiting() if sale.line in lines]
        await unbooked.settle(sales)
        return f"sales on {self.name} that now count as booked: {len(sales)}"

    async def details(self, visit: Visit) -> list[Section]:
        sales = await self.marketplace.unbooked.waiting()
        return ([unbooked_section(self.subject, sales)] if sales else []) + await self._listing_sections()

    async def _listing_sections(self) -> list[Section]:
        how = f"Make the listing on {self.name} with the product's SKU"
        if key := self.parts.settings.marketplaces[self.name].item_id_key:
            how += f", or put its item ID into the product's custom field {key}"
        check = Button("Check the listings now", "retry", self.job.name)
        linking = Section("Linking a listing", f"{how}. The next check links the two.", buttons=[check])
        try:
            troubles = await self.preview.troubles()
        except ShopsyncError as error:
            return [linking, Section(_TROUBLES, f"This is not known: {without_advice(str(error), error.advice)}.")]
        rows: list[list[Cell]] = [
            [Product(one.id) if one.id else f"SKU {one.sku}", one.listing and f"listing {one.listing}", one.reason]
            for one in troubles
        ]
        columns = "Product", "Listing", "Why"
        return [linking, Section(_TROUBLES, "" if rows else "Nothing.", columns=columns, rows=rows)]

    async def price_breakdowns(self, ids: list[int]) -> list["PriceBreakdown"]:
        from shopsync.pricing.breakdowns import break_down

        currency = self.parts.settings.marketplaces[self.name].currency
        appraiser = await self.marketplace.appraiser()
        return await break_down(self.parts.tables, ids, appraiser, self.name, currency, store=self.parts.store)

    def on_catalogue_change(self, collection: str) -> None:
        if collection == PRODUCTS:
            self.parts.wake(self.job.name)

    async def on_saved(self, ids: Collection[int]) -> None:
        await self.marketplace.saved.note(ids)
        self.parts.wake(self.job.name)

    async def aclose(self) -> None:
        await self.marketplace.channel.aclose()
