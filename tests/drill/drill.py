"""The course of a drill: rounds of edits and faults, each judged before the next begins."""

import asyncio
import time
from collections import Counter
from itertools import cycle, islice
from random import Random

from shopsync.core.tasks import until_one_ends
from tests.drill.accidents import ACCIDENTS, Accidents
from tests.drill.cast import BOOKING, IMPORT, LISTING, OUTLET, SALES, SCAN, assemble
from tests.drill.faults import Faults, deal
from tests.drill.judge import HEALTH, HINTS, SILENT, BreachError, Judge
from tests.drill.operations import Operator
from tests.drill.outlet import Customers
from tests.drill.staff import Staff
from tests.drill.supplier import Supplier

_SECONDS_BETWEEN_FAULTS = (0.2, 0.9)


class Drill:
    def __init__(
        self, seed, faults, *, faults_a_round=20, accidents=(), patience=60, prepare=None, tell=print, binlog=False
    ):
        """With `accidents`, every round has one of those. With `binlog`, the hub follows the binary log."""
        self.binlog = binlog
        self.seed, self._faults_due, self._faults_a_round = seed, faults, faults_a_round
        self._patience, self._prepare, self._tell = patience, prepare, tell
        self._only_accidents = accidents
        self.round, self.accidents = 0, Counter()
        self.seconds_to_settle = []

    def _chance(self, purpose):
        return Random(f"{self.seed} {purpose}")

    async def run(self, folder):
        """Raises BreachError, with a note of what it takes to look into it."""
        began = time.monotonic()
        async with assemble(folder, self._prepare, self.binlog) as cast:
            self.cast = cast
            self.supplier = Supplier(cast.incoming, self._chance("files"))
            self.staff = Staff(cast, self.supplier, self._chance("edits"))
            self.customers = Customers(cast, self._chance("outlet"))
            self.faults = Faults(cast, self.staff, self.supplier, self._chance("aim"))
            self.judge = judge = Judge(cast, self.staff, self.supplier, self._patience)
            self.operator = Operator(cast, judge)
            self._accidents = Accidents(cast, self.staff, self.supplier, self.operator, judge, self._storm)
            try:
                await until_one_ends(
                    *(process.supervise() for process in cast.processes),
                    *(reader.keep_following() for reader in judge.readers),
                    judge.keep_watch(),
                    self.operator.keep_approving(),
                    self._play(),
                )
            except BreachError as breach:
                breach.add_note(f"\nseed {self.seed}, round {self.round}; logs and databases are in {folder}")
                for process in cast.processes:
                    breach.add_note("\n  ".join([f"\n{process.name}:", *(line[:300] for line in process.tail)]))
                raise
            finally:
                self.seconds = time.monotonic() - began

    async def _play(self):
        judge = self.judge
        await judge.wait_until_in_step()
        kinds, names = (
            islice(deal(self._chance("faults"), self.faults.kinds), self._faults_due),
            self._names_of_rounds(),
        )
        usual = {"hints only": self._hints_only, "scans": self._storm, "reconciliations": self._reconciliations}
        while faults := list(islice(kinds, self._faults_a_round)):
            self.round, name, began = self.round + 1, next(names), time.monotonic()
            await self.staff.begin_round()
            await (usual[name](faults) if name in usual else self._accidents.play(name, faults))
            await judge.wait_until_in_step()
            self.seconds_to_settle.append(seconds := time.monotonic() - self._calm_since)
            if name in ACCIDENTS:
                await judge.wait_for(HEALTH, judge.problems)
                self.accidents[name] += 1
            self.operator.end_round()
            took, total = time.monotonic() - began, self.faults.count.total()
            self._tell(f"round {self.round} ({name}, {took:.0f} s): {total} faults so far, in step in {seconds:.1f} s")

    def _names_of_rounds(self):
        if self._only_accidents:
            yield from cycle(self._only_accidents)
        for pair in zip(
            cycle(["hints only", "scans", "hints only", "reconciliations", "hints only"]), cycle(ACCIDENTS)
        ):
            yield from pair

    async def _hints_only(self, faults):
        await self.operator.switch_scans(on=False)
        if self.binlog:
            await self.judge.wait_for(SILENT, self.judge.log_unfollowed)
        await self._storm(faults, has_scans=False)
        await self.judge.wait_for(HINTS, self.judge.lost_hints)
        if self.binlog:
            await self.judge.wait_for(SILENT, self.judge.lost_edits)
        await self.operator.switch_scans(on=True)

    async def _reconciliations(self, faults):
        """They begin before the faults, so that they are hit rather than left to clean up."""
        await self.operator.start_reconciliations()
        await self._storm(faults)

    async def _storm(self, faults, *, has_scans=True, has_customers=True):
        """A fault begins whether or not the last is over."""
        self.faults.jobs_to_aim_at = [IMPORT, LISTING, SALES, BOOKING, OUTLET, *([SCAN] if has_scans else [])]
        self.faults.may_make_gaps = has_scans
        self.supplier.send_next()
        is_over, pace = asyncio.Event(), self._chance(f"pace {self.round}")
        async with asyncio.TaskGroup() as editing:
            editing.create_task(self.staff.keep_editing(is_over, renames=has_scans))
            if has_customers:
                editing.create_task(self.customers.keep_buying(is_over))
            async with asyncio.TaskGroup() as under_way:
                for kind in faults:
                    await asyncio.sleep(pace.uniform(*_SECONDS_BETWEEN_FAULTS))
                    under_way.create_task(self.faults.cause(kind))
            is_over.set()
        self._calm_since = time.monotonic()
