"""Connects the suppliers to the service: it has offers dropped when they go stale, or their supplier is removed.

A sweep is a run that drops all of a supplier's offers.
"""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from sqlalchemy import ColumnElement, exists, select

from shopsync.features.imports.feature import ImportFeature
from shopsync.framework.feature import WRITES_TO_THE_SHOP, Feature, RunRequest
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.run import Run, RunState, Trigger, in_state
from shopsync.store.findings import Kind
from shopsync.store.tables import runs

if TYPE_CHECKING:
    from shopsync.features.imports.share.staleness import Staleness

_WATCH_SECONDS = 2


class SuppliersFeature(Feature):
    """All the imports with `supplier = true`. Its job sweeps former suppliers; a stale one is swept by its own job."""

    wording = WRITES_TO_THE_SHOP._replace(run_title="Offers of former suppliers")
    does_upkeep = True

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.imports.share.former import FormerSuppliers

        super().__init__(parts)
        self._former = FormerSuppliers(parts)
        self.jobs, self.gates = [self._former.job], [self._former.gate]
        self.loops = {"stale offers": self._watch}

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.suppliers else []

    @property
    def _suppliers(self) -> list[tuple[ImportFeature, "Staleness"]]:
        imports = self.parts.features.of(ImportFeature)
        return [(one, one.importer.staleness) for one in imports if one.importer.staleness]

    async def _watch(self) -> bool:
        await asyncio.sleep(_WATCH_SECONDS)  # After a restart, a look for a file that is overdue is queued meanwhile.
        await self._queue_stale_sweeps()
        return False

    async def queue_sweeps(self) -> list[Run]:
        """Queue every sweep that is due, as a worker would."""
        queued = await self._queue_stale_sweeps()
        if await self._former.is_due() and await self._is_idle(self.job.name):
            queued.append(await self.parts.runs.request(self.job, Trigger.CHANGE))
        return queued

    async def _queue_stale_sweeps(self) -> list[Run]:
        queued = []
        for supplier, staleness in self._suppliers:
            job = supplier.job
            if await staleness.is_sweep_due() and await self._is_idle(job.name) and await staleness.claim_sweep():
                queued.append(await self.parts.runs.request(job, Trigger.CHANGE, {"sweeps": True}))
        return queued

    async def _is_idle(self, job: str) -> bool:
        """Say whether a job could start a run at once."""
        is_active = exists().where(runs.c.job == job, in_state(RunState.QUEUED, RunState.RUNNING))
        ((is_busy,),) = await self.parts.store.rows(select(is_active))
        return not (is_busy or await self.parts.runs.is_paused(job))

    async def approve(self, run: Run) -> RunRequest:
        if not await self._former.gate.is_held_by(run):
            raise run.nothing_held_error()
        return RunRequest(self.job.name, {"approves": run.id})

    def looks_again(self, job: str) -> ColumnElement[bool]:
        return runs.c.job == job

    async def inspect(self, sheet: StatusSheet) -> None:
        for supplier, staleness in self._suppliers:
            if await staleness.is_stale() and await supplier.importer.last_file():
                days = self.parts.settings.imports[supplier.name].max_offer_days
                message = f"{supplier.name}: its offers are stale, after {days:g} days with no file"
                sheet.problem(Kind.SILENCE, message, f"offers of {supplier.name}")
