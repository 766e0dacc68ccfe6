"""Plugs a mirror's jobs, status and commands into the application."""

from collections.abc import Collection, Iterable
from enum import StrEnum, auto
from typing import TYPE_CHECKING

from sqlalchemy import exists, func, select

from shopsync.core.advice import Advice, Button
from shopsync.framework.destination import RESYNC, DestinationFeature
from shopsync.framework.details import PRICES_NOTE, Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import RESYNC_QUESTION, RunRequest, Wording
from shopsync.framework.health import SetAside
from shopsync.framework.parts import Parts, WrittenSite
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import UNDO, WENT_THROUGH, Run
from shopsync.settings import Settings
from shopsync.store.findings import Kind
from shopsync.store.tables import journal, revisits, runs

if TYPE_CHECKING:
    from shopsync.pricing.breakdowns import PriceBreakdown


class SharingKind(StrEnum):
    """The concern about a mirror whose orders can't be read."""

    ORDERS = auto()


class UndoKind(StrEnum):
    """The concern about a mirror on which a run was undone."""

    UNDONE = auto()


class MirrorFeature(DestinationFeature):
    """One `[mirrors.NAME]` of the settings: a site that is kept as a copy, by pushing changes and a daily repair."""

    caption = "Mirror"

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.mirrors.mirror import MirrorDestination
        from shopsync.features.mirrors.parts import MirrorParts
        from shopsync.features.mirrors.price_watch import PriceWatch
        from shopsync.features.mirrors.stock.shared import SharedStock

        super().__init__(parts, name)
        self.wording = Wording(
            f"Approving writes this to the mirror {name}, in a run that can be undone.", resync=RESYNC_QUESTION
        )
        mirror_parts = MirrorParts(parts.settings, parts.store, name, parts.origin.source)
        if parts.settings.mirrors[name].price:
            self.uses_rates, self.shop_keys = (
                True,
                (*parts.settings.pricing.cost_keys, parts.settings.pricing.advertised_key),
            )
            mirror_parts.prices = PriceWatch.of_mirror(parts, name, mirror_parts.target)
        if name in parts.settings.sharing_mirrors:
            mirror_parts.shared_stock = SharedStock(parts, name, mirror_parts.target)
        self._prices, self._shared_stock = mirror_parts.prices, mirror_parts.shared_stock
        self.mirror = mirror = MirrorDestination(mirror_parts, parts.scan_source)
        sync, push = parts.settings.sync, self.push_job(mirror.push, mirror.push_step, mirror.has_work)
        self.reconciliation = Job.of(
            sync, f"reconcile:{name}", mirror.reconcile_step, sync.reconcile_schedule, title=f"Full repair of {name}"
        )
        self.jobs = [parts.moves.guard(job, name) for job in (push, self.reconciliation)]
        self.sales_job: Job | None = None
        if self._shared_stock:
            sales = self._shared_stock.sales
            self.sales_job = Job.of(
                sync,
                sales.job_name,
                sales.step,
                sync.reconcile_schedule,
                title=f"Reading the orders of {name}",
                has_work=sales.has_work,
            )
            self.jobs, self.loops = [*self.jobs, self.sales_job], {f"orders of {name}": sales.poll}
        self.gates = [*mirror.gates, mirror.writer.gate]
        parts.sites[name] = WrittenSite(mirror.writer, mirror.upkeep)

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        return settings.mirrors

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.mirrors.doctor import checks
        from shopsync.features.mirrors.stock.doctor import checks as stock_checks

        return [*checks(settings), *stock_checks(settings)]

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        return await self.mirror.dry_run_push(lease, force=force)

    async def describe(self, collection: str, record_id: int, change_number: int) -> str:
        return await self.mirror.describe(collection, record_id, change_number)

    async def approve(self, run: Run) -> RunRequest:
        await self.mirror.approve(run)
        return RunRequest(self.job.name)

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        if job != self.job.name:  # the reconciliation does everything anyway
            return RunRequest(job)
        if takes_over:
            await self.parts.moves.take_over(self.name)
            await self.mirror.take_over()
        await self.parts.runs.cancel_active(job)
        return RunRequest(job, RESYNC)

    async def retry(self, job: str) -> RunRequest:
        await self.mirror.hasten()
        return RunRequest(job)

    async def set_aside(self, limit: int) -> list[SetAside]:
        refused = select(revisits).where(revisits.c.destination == self.name, revisits.c.reason.is_not(None))
        job, rows = self.job.name, await self.parts.store.rows(refused.limit(limit))
        records = [SetAside(job, f"{row.collection} {row.record_id}", row.record_id, row.reason) for row in rows]
        downloads = await self.mirror.images.failing(limit)
        return records + [SetAside(job, f"image {one.item}", None, one.reason or "") for one in downloads]

    async def inspect(self, sheet: StatusSheet) -> None:
        self.report_backlog(sheet, await self.mirror.backlog())
        if undo_id := await self._standing_undo():
            until = "until a resync or its next full repair"
            message = f"{self.name} differs from the shop since an undo (run {undo_id}), {until}"
            button = Button("Force resync", "resync", self.job.name, f"Make {self.name} the same as the shop again?")
            advice = Advice(f"resync {self.job.name}", "repairs it now", button)
            sheet.alert(UndoKind.UNDONE, message, run_id=undo_id, advice=advice)
        if self._prices:
            sheet.card.facts.append("prices by its own rules")
        for refusal in await self.mirror.refusals():
            sheet.problem(Kind.NUMBERS, f"{self.name}: {refusal}")
        for warning in await self.mirror.warnings():
            sheet.warning(Kind.SET_ASIDE, warning)
        if self._shared_stock and (fault := await self._shared_stock.sales.fault()):
            sheet.problem(SharingKind.ORDERS, f"{self.name}: its sales do not reach the shop's stock: {fault}")

    async def _standing_undo(self) -> int | None:
        """Returns the ID of the last undo that changed this mirror, unless a reconciliation or resync has followed."""
        rows = self.parts.store.rows
        repairs = select(func.max(runs.c.started_at)).where(runs.c.job == self.reconciliation.name, WENT_THROUGH)
        wrote_here = exists().where(journal.c.run_id == runs.c.id, journal.c.site == self.name, journal.c.is_written)
        since = runs.c.job == UNDO, runs.c.finished_at > ((await rows(repairs))[0][0] or 0), wrote_here
        for undo in await rows(select(runs.c.id, runs.c.finished_at).where(*since).order_by(runs.c.id.desc()).limit(1)):
            if undo.finished_at > await self.mirror.push.resynced_at():
                return int(undo.id)
        return None

    async def details(self, visit: Visit) -> list[Section]:
        stock = "shared: what it sells comes off the shop's stock" if self._shared_stock else "its sales stay its own"
        facts = [
            ("It gets", ", ".join(self.mirror.collections)),
            ("Prices", f"by its own rules. {PRICES_NOTE}" if self._prices else "the shop's"),
            ("Stock", stock),
        ]
        return [Section("What it copies", facts=facts)]

    async def on_orders_saved(self, ids: Collection[int]) -> int:
        """Has these orders of the mirror read, unless its stock is separate. Returns how many will be."""
        if not self._shared_stock:
            return 0
        await self._shared_stock.sales.request(ids)
        return len(ids)

    async def price_breakdowns(self, ids: list[int]) -> list["PriceBreakdown"]:
        from shopsync.features.mirrors.price_breakdowns import break_down

        return await break_down(self.parts, self.name, self._prices, ids) if self._prices else []

    async def on_saved(self, ids: Collection[int]) -> None:
        if self._prices:
            await self._prices.note_saved()

    def on_catalogue_change(self, collection: str) -> None:
        if collection in self.mirror.collections:
            self.parts.wake(self.job.name)

    async def on_clock_set_back(self, was_ahead: bool) -> None:
        await self.mirror.upkeep.redo_sales()

    async def aclose(self) -> None:
        await self.mirror.aclose()
