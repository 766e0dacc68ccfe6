"""The person who runs the hub and the follower: switches scans off and on, and approves what was meant."""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import suppress

import httpx

from tests.drill.cast import HIDING_GATE, IMPORT_GATE, MARKET_GATE, SCAN
from tests.drill.database import LONGEST_OUTAGE_SECONDS
from tests.drill.tables import POST_TYPES
from tests.support.client import eventually

_SCANS = (SCAN, "reconcile")
_ASKS_AGAIN_SECONDS = 5
_HOLDS = "SELECT run_id, state, found_by, gate, items FROM gate_holds JOIN runs ON runs.id = run_id"


class Operator:
    """It knows a gate by its installation and its name, as in `("hub", "feed:products")`."""

    def __init__(self, cast, judge):
        self._cast, self._judge = cast, judge
        self._asked_at = {}
        self.approvals = 0
        # By gate, the posts whose accident it must hold.
        self._accident = {}
        self._is_repaired = True

    async def _order(self, installation, path):
        async def is_taken():
            with suppress(httpx.TransportError):
                return (await self._cast.clients[installation].admin("POST", path)).is_success

        await eventually(is_taken, LONGEST_OUTAGE_SECONDS)

    async def switch_scans(self, *, on):
        for job in _SCANS:
            await self._order("hub", f"/jobs/{job}/{'resume' if on else 'pause'}")

    async def start_reconciliations(self):
        await self._order("hub", "/jobs/reconcile")
        for job in ("reconcile", "reconcile:blog"):
            await self._order("follower", f"/jobs/{job}")

    def keep_held(self, accident):
        """Until the repair, nothing at these gates is approved."""
        self._accident, self._is_repaired = accident, False

    def note_repair(self, narrowed=None):
        """The accident's holds must now end by themselves. Only a notice of hiding waits to be acknowledged."""
        self._accident |= narrowed or {}
        self._accident.pop(HIDING_GATE, None)
        self._is_repaired = True

    def end_round(self):
        """Call while every copy is in step: no approval outlasts what it was for."""
        self._accident = {}
        for departures in self._judge.departures:
            departures.approved = set()

    async def _holds(self):
        """By installation and run, the IDs by gate. Approving a run covers every hold that it has found."""
        holds = defaultdict(dict)
        for installation, store in self._cast.stores.items():
            rows = await store.rows(_HOLDS)
            ended = {run_id for run_id, state, *_ in rows if state != "running"}
            for _, _, found_by, gate, ids in rows:
                for run_id in ended.intersection(json.loads(found_by)):
                    holds[installation, run_id][installation, gate] = set(json.loads(ids))
        return holds

    async def holds_lacking(self):
        runs = (await self._holds()).values()
        held = {gate for holds in runs for gate, ids in holds.items() if ids & self._accident.get(gate, set())}
        return [f"the accident is not held at {name} of the {owner}" for owner, name in self._accident.keys() - held]

    async def holds_untold(self):
        return [one for owner, name in self._accident for one in await self._judge.untold(owner, f"held:{name}")]

    async def keep_approving(self):
        """The day's cap is soon spent at the drill's pace, and a hold is what starts the count again."""
        for process in (self._cast.api, self._cast.follower):
            await eventually(process.is_up, LONGEST_OUTAGE_SECONDS)
        while True:
            for run, holds in (await self._holds()).items():
                is_due = time.monotonic() > self._asked_at.get(run, float("-inf")) + _ASKS_AGAIN_SECONDS
                if is_due and not any(self._is_of_the_accident(gate, ids) for gate, ids in holds.items()):
                    await self._approve(run, holds)
            await asyncio.sleep(0.2)

    def _is_of_the_accident(self, gate, ids):
        return gate in self._accident and (not self._is_repaired or not ids.isdisjoint(self._accident[gate]))

    async def _approve(self, run, holds):
        for gate, ids in holds.items():
            for departures in self._departures_through(gate):
                departures.approve(ids)
        installation, run_id = run
        with suppress(httpx.TransportError):
            if (await self._cast.clients[installation].admin("POST", f"/runs/{run_id}/approve")).is_success:
                self._asked_at[run] = time.monotonic()
                self.approvals += 1

    def _departures_through(self, gate):
        judge = self._judge
        places = {MARKET_GATE: [judge.left_market], IMPORT_GATE: [judge.left_range]}
        for collection, kind in POST_TYPES.items():
            places["hub", f"feed:{collection}"] = [judge.left_feeds[reader, kind] for reader in judge.readers]
        return places.get(gate, [])
