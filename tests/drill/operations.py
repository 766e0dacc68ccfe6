"""The person who runs the hub: switches scans off and on, and approves what was meant."""

import asyncio
import json
import time
from contextlib import suppress

import httpx

from tests.drill.cast import IMPORT, LISTING, SCAN
from tests.drill.database import LONGEST_OUTAGE_SECONDS
from tests.support.client import eventually

_SCANS = (SCAN, "reconcile")
_ENDINGS, _ARCHIVING = f"{LISTING}:endings", f"{IMPORT}:archive"
_ASKS_AGAIN_SECONDS = 5


class Operator:
    def __init__(self, cast, judge):
        self._cast, self._judge = cast, judge
        self._asked_at = {}
        self.approvals = 0
        # Posts that were deleted, or left out of a file, by accident.
        self.accident = set()

    async def _order(self, client, path):
        async def is_taken():
            with suppress(httpx.TransportError):
                return (await client.admin("POST", path)).is_success

        await eventually(is_taken, LONGEST_OUTAGE_SECONDS)

    async def switch_scans(self, *, on):
        for job in _SCANS:
            await self._order(self._cast.hub_client, f"/jobs/{job}/{'resume' if on else 'pause'}")

    async def start_reconciliations(self):
        await self._order(self._cast.hub_client, "/jobs/reconcile")
        for job in ("reconcile", "reconcile:blog"):
            await self._order(self._cast.follower_client, f"/jobs/{job}")

    async def _holds(self):
        """By run, the IDs by subject. An approval covers all that the run found, even if a later one has too."""
        query = "SELECT run_id, state, found_by, subject, ids FROM holds JOIN runs ON runs.id = run_id"
        rows = await self._cast.store.rows(query)
        holds = {run_id: {} for run_id, state, *_ in rows if state != "running"}
        for _, _, found_by, subject, ids in rows:
            for run_id in holds.keys() & json.loads(found_by):
                holds[run_id][subject] = set(json.loads(ids))
        return holds

    async def holds_lacking(self):
        runs = (await self._holds()).values()
        held = {subject for holds in runs for subject, ids in holds.items() if ids & self.accident}
        return [f"the accident is not held as {one}" for one in ("products", _ENDINGS, _ARCHIVING) if one not in held]

    async def keep_approving(self):
        """The day's cap is soon spent at the drill's pace, and from then on every removal is held."""
        await eventually(self._cast.api.is_up, LONGEST_OUTAGE_SECONDS)
        while True:
            for run_id, holds in (await self._holds()).items():
                is_due = time.monotonic() > self._asked_at.get(run_id, float("-inf")) + _ASKS_AGAIN_SECONDS
                if is_due and not any(ids & self.accident for ids in holds.values()):
                    await self._approve(run_id, holds)
            await asyncio.sleep(0.2)

    async def _approve(self, run_id, holds):
        judge = self._judge
        for subject, ids in holds.items():
            places = {_ENDINGS: [judge.left_market], _ARCHIVING: [judge.left_range]}
            for departures in places.get(subject, [] if ":" in subject else judge.left_feeds.values()):
                departures.approved |= ids
        if _ENDINGS in holds:  # as the marketplace's own count does
            judge.left_market.start_over()
        with suppress(httpx.TransportError):
            if (await self._cast.hub_client.admin("POST", f"/runs/{run_id}/approve")).is_success:
                self._asked_at[run_id] = time.monotonic()
                self.approvals += 1

    def end_round(self):
        """Call while every copy is in step: no approval outlasts what it was for."""
        judge, self.accident = self._judge, set()
        for departures in (judge.left_market, judge.left_range, *judge.left_feeds.values()):
            departures.approved = set()
