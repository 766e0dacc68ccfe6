"""Plugs the shop's upkeep into the application. `writer/upkeep.py` does the work, for mirrors too.

Upkeep does the *follow-ups* that writes leave for later: recounts, cache purges, and the starts and ends of sales.
"""

from collections.abc import Iterable
from typing import Self

from sqlalchemy import select

from shopsync.framework.feature import WRITES_TO_THE_SHOP, Feature
from shopsync.framework.parts import Parts
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState
from shopsync.store.tables import runs


class UpkeepFeature(Feature):
    """The job that does the shop's due follow-ups when no other run does, as after a run was killed."""

    wording = WRITES_TO_THE_SHOP

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._upkeep, sync = parts.shop.upkeep, parts.settings.sync
        title = "Refreshing the shop's caches and counts"
        self.jobs = [
            Job("upkeep", self._step, sync.reconcile_schedule, sync.time_zone, 1, has_work=self._has_work, title=title)
        ]
        self.gates = [parts.shop.writer.gate]

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.writes_to_shop else []

    async def _has_work(self) -> bool:
        """Say whether follow-ups are due, unless an import or repricing is running and so will do them itself."""
        writing = runs.c.job.in_([one.job.name for one in self.parts.features if one.does_upkeep])
        under_way = select(runs.c.id).where(writing, runs.c.state == RunState.RUNNING.value).limit(1)
        return await self._upkeep.has_work() and not await self.parts.store.rows(under_way)

    async def _step(self, lease: Lease) -> bool:
        await self._upkeep.finish(lease)
        return False

    async def on_clock_set_back(self, was_ahead: bool) -> None:
        await self._upkeep.redo_sales()
