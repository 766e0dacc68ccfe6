"""Plugs the booking of sales into the application."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Self

from msgspec import to_builtins
from sqlalchemy import select

from shopsync.core.advice import Advice, Link
from shopsync.core.errors import UnavailableError
from shopsync.features.sales.concerns import SalesKind, describe_sales
from shopsync.framework.details import Section, Visit
from shopsync.framework.feature import Feature, RunRequest
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import DAY, Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import Job
from shopsync.stock.sales import BOOKING, FOLLOWED_SECONDS, IS_WAITING, Sale, Sales
from shopsync.store.dialect import among
from shopsync.store.findings import SALES
from shopsync.store.tables import bookings, due_work, sales

# An outage of the shop is a problem once a sale has been tried so often. The first tries are seconds apart.
_QUIET_ATTEMPTS = 3
_PATIENCE_SECONDS = 120
_WATCH_SECONDS = 60


class SalesFeature(Feature):
    """The job that takes what mirrors and marketplaces have sold off the shop's stock."""

    subject = SALES
    title = "Sales"
    caption = "Elsewhere"

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.sales.booking import Booker

        super().__init__(parts)
        self._sales, sync = Sales(parts.store), parts.settings.sync
        self._queue = self._sales.to_book
        step, has_work = Booker(parts).step, self._queue.has_due
        title = "Taking sales off the shop's stock"
        self.jobs = [
            Job(
                BOOKING,
                step,
                sync.reconcile_schedule,
                sync.time_zone,
                1,
                has_work=has_work,
                takes_requests=True,
                title=title,
            )
        ]
        self.loops = {"watch for lost bookings": self._watch}

    async def _watch(self) -> bool:
        await asyncio.sleep(_WATCH_SECONDS)
        await self._queue_lost_bookings()
        return False

    async def _queue_lost_bookings(self) -> None:
        from shopsync.features.sales.lost_bookings import queue_lost_bookings

        with suppress(UnavailableError):  # The jobs that need the shop tell of its outage.
            await queue_lost_bookings(self._sales, self.parts.shop_stock)

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.selling_channels else []

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        # The margin keeps a line from being read as new by a clock that is a little behind.
        before = pruning.now - FOLLOWED_SECONDS * 1.1
        for table, where in (
            (sales, (sales.c.placed_at < before, ~IS_WAITING)),
            (bookings, (bookings.c.booked_at < before,)),
        ):
            if await parts.store.rows(select(table).where(*where).limit(1)):
                await pruning.delete(table, *where)

    async def waiting(self) -> list[Sale]:
        """Returns the sales that the shop's stock does not include yet, oldest first."""
        channels = self.parts.settings.selling_channels
        return [sale for sale in await self._sales.waiting() if sale.waiting and sale.channel in channels]

    async def retry(self, job: str) -> RunRequest:
        await self._queue_lost_bookings()
        await self._queue.hasten(due_work.c.kind != SalesKind.WATCHED)
        return RunRequest(job)

    async def details(self, visit: Visit) -> list[Section]:
        from shopsync.features.sales import page

        waiting, recent = await self.waiting(), await self._sales.placed_since(time.time() - page.LISTED_DAYS * DAY)
        sections = []
        for channel in self.parts.settings.selling_channels:
            if theirs := [sale for sale in waiting if sale.channel == channel]:
                sections.append(page.waiting_section(channel, theirs))
            sections.append(page.recent_section(channel, [sale for sale in recent if sale.channel == channel]))
        return sections

    async def choose(self, choice: str) -> RunRequest:
        from shopsync.features.sales.page import decision_in

        return RunRequest(BOOKING, to_builtins(decision_in(choice)))

    async def on_saved(self, ids: Collection[int]) -> None:
        """Looks at once at those products that may have been booked by hand, oversold or restocked."""
        await self._queue.hasten(among(due_work.c.item, ids), due_work.c.kind != SalesKind.WATCHED)

    async def inspect(self, sheet: StatusSheet) -> None:
        waiting, tasks = await self.waiting(), await self._queue.find()
        sheet.card.facts.append(
            f"sales not yet off the shop's stock: {len(waiting):,}" if waiting else "all are off the shop's stock"
        )
        # Until something sells, it has had no reason to run.
        sheet.card.idle_state = "" if waiting else "in step"
        overdue = (task for task in tasks if max(task.added_at, task.due_at) < sheet.now - _PATIENCE_SECONDS)
        reasons = {task.item: "the booking has not run" for task in overdue}
        failed = {task.item: task for task in tasks if task.kind == SalesKind.UNBOOKED}
        for channel in sorted({sale.channel for sale in waiting}):
            undecided, stuck = [], []
            for sale in (sale for sale in waiting if sale.channel == channel):
                task = failed.get(sale.product_id)
                if sale.needs_decision:
                    undecided.append(sale)
                elif task and (sale.shop_stock_at or task.attempts > _QUIET_ATTEMPTS):
                    reasons[sale.product_id] = task.details
                    stuck.append(sale)
                elif sale.product_id in reasons:
                    stuck.append(sale)
            if stuck:
                message = f"{channel}: sales are not booked on the shop: {describe_sales(stuck)}"
                message += f": {reasons[stuck[0].product_id]}. Mend that, or book them by hand"
                link = Link.to_details("See the sales", SALES)
                advice = Advice(f"sales --booked {channel}", "says that you have done so", link=link)
                sheet.problem(SalesKind.UNBOOKED, message, channel, advice=advice)
            if undecided:
                when = "before its stock was shared"
                if any(sale.order_id for sale in undecided):
                    when = "after the backup that the shop seems to have been restored from"
                message = f"{channel} sold these {when}: {describe_sales(undecided)}"
                effect = "books them, and `--booked` says that the shop's stock includes them"
                advice = Advice(f"sales --book {channel}", effect, link=Link.to_details("Decide", SALES))
                sheet.problem(SalesKind.UNDECIDED, message, channel, advice=advice)
