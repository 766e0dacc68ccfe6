"""Connects to the service the runs that change imported prices and stock while no file comes.

A sweep drops all the offers of a supplier that has gone stale or has been removed. A refresh makes an import's prices
follow new rules or exchange rates, or the offers that an undo has left.
"""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from sqlalchemy import ColumnElement, exists, select

from shopsync.core.advice import Advice, Button
from shopsync.features.imports.feature import ImportFeature, import_job
from shopsync.framework.feature import WRITES_TO_THE_SHOP, Feature, RunRequest
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.run import Run, RunState, Trigger, in_state
from shopsync.settings.suppliers import FORMER_OFFERS, REFRESH_PREFIX
from shopsync.store.findings import Kind
from shopsync.store.tables import runs

if TYPE_CHECKING:
    from shopsync.features.imports.share.staleness import Staleness

_WATCH_SECONDS = 2


class BetweenFilesFeature(Feature):
    """A feature that watches for runs that are due between an import's files. It has one job, with one gate."""

    wording = WRITES_TO_THE_SHOP
    does_upkeep = True
    # This says what its runs do, in a note of `shopsync import`.
    purpose = ""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.loops = {f"watch for {self.job.name}": self._watch}

    async def queue_due_runs(self) -> list[Run]:
        """Queue every run that is due. A worker does this every few seconds, and `shopsync import` after its own."""
        raise NotImplementedError

    async def _watch(self) -> bool:
        await asyncio.sleep(_WATCH_SECONDS)  # After a restart, a look for a file that is overdue is queued meanwhile.
        await self.queue_due_runs()
        return False

    async def _is_active(self, *jobs: str) -> bool:
        has_run = exists().where(runs.c.job.in_(jobs), in_state(RunState.QUEUED, RunState.RUNNING))
        ((is_active,),) = await self.parts.store.rows(select(has_run))
        return bool(is_active)

    async def _is_idle(self, job: str) -> bool:
        """Say whether a job could start a run at once."""
        return not (await self._is_active(job) or await self.parts.runs.is_paused(job))

    async def approve(self, run: Run) -> RunRequest:
        if not await self.gates[0].is_held_by(run):
            raise run.nothing_held_error()
        return RunRequest(self.job.name, {"approves": run.id})

    def looks_again(self, job: str) -> ColumnElement[bool]:
        return runs.c.job == job


class PriceRefreshFeature(BetweenFilesFeature):
    """One import that has margin rules or is a supplier. Its job refreshes the import's prices."""

    purpose = "works prices out again"

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.imports.share.refresh import PriceRefresh

        self._refresh = PriceRefresh(parts, parts.features.named(ImportFeature, name).importer)
        self.jobs, self.gates = [self._refresh.job], [self._refresh.gate]
        super().__init__(parts)
        # These jobs also write its prices. A run that began before the rates changed would put the old prices back.
        self._other_writers = [import_job(name)]
        if parts.settings.imports[name].supplier:
            self._other_writers = [FORMER_OFFERS]
            for supplier in parts.settings.suppliers:
                self._other_writers += [import_job(supplier), REFRESH_PREFIX + supplier]

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts, name) for name, one in parts.settings.imports.items() if one.price or one.supplier]

    async def queue_due_runs(self) -> list[Run]:
        is_due = await self._refresh.is_due() and await self._is_idle(self.job.name)
        if is_due and not await self._is_active(*self._other_writers):
            return [await self.parts.runs.request(self.job, Trigger.CHANGE)]
        return []


class SuppliersFeature(BetweenFilesFeature):
    """All the imports with `supplier = true`. Its job sweeps former suppliers; a stale one is swept by its own job."""

    purpose = "drops offers that are no longer valid"

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.imports.share.former import FormerSuppliers

        self._former = FormerSuppliers(parts)
        self.jobs, self.gates = [self._former.job], [self._former.gate]
        super().__init__(parts)

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.suppliers or parts.has_only_former_suppliers else []

    @property
    def _suppliers(self) -> list[tuple[ImportFeature, "Staleness"]]:
        imports = self.parts.features.of(ImportFeature)
        return [(one, one.importer.staleness) for one in imports if one.importer.staleness]

    async def queue_due_runs(self) -> list[Run]:
        queued = []
        for supplier, staleness in self._suppliers:
            job = supplier.job
            if await staleness.is_sweep_due() and await self._is_idle(job.name) and await staleness.claim_sweep():
                queued.append(await self.parts.runs.request(job, Trigger.CHANGE, {"sweeps": True}))
        if await self._former.is_due() and await self._is_idle(self.job.name):
            queued.append(await self.parts.runs.request(self.job, Trigger.CHANGE))
        return queued

    async def inspect(self, sheet: StatusSheet) -> None:
        # With no supplier left, there may be no import either, and so nothing but a worker to start the sweep.
        if not self.parts.settings.suppliers and (names := await self._former.unswept()):
            message = f"the offers of {', '.join(names)} still stand, though no supplier is left in the settings"
            button = Button("Drop them", "resync", self.job.name, "Take these offers' stock and prices off the shop?")
            advice = Advice(f"resync {self.job.name}", "drops them", button)
            sheet.problem(Kind.SETTINGS, message, "former offers", advice=advice)
        for supplier, staleness in self._suppliers:
            if await staleness.is_stale() and await supplier.importer.last_file():
                days = self.parts.settings.imports[supplier.name].max_offer_days
                message = f"{supplier.name}: its offers are stale, after {days:g} days with no file"
                sheet.problem(Kind.SILENCE, message, f"offers of {supplier.name}")
