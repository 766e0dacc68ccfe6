"""Warns people when many records have been hidden, that is, are no longer public.

The warning is a hold: a run that waits for a person's approval. Hiding is never delayed, so unlike other holds this one
blocks nothing. It stays until a person acknowledges it.
"""

import time
from collections.abc import Collection

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.holds import hold_of
from shopsync.runs.gate.limits import HANDFUL, Harm, Limits, Size, cap
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.gate.suspects import Suspects, SuspectState
from shopsync.runs.run import Difference, RunState, Trigger
from shopsync.runs.runs import add_run
from shopsync.store.store import Store
from shopsync.store.tables import runs

# The job name of the runs that a person approves to acknowledge such a hold.
HIDING = "hiding"
_ADVICE = ". They have left already: approve this run to say that you have seen it"


class HidingWatch:
    """Counts one collection's records that were hidden on the feed or a mirror, and makes a hold if too many were."""

    def __init__(self, store: Store, name: str, label: str, collection: str, cap_percent: float) -> None:
        self._collection = collection
        limit = cap("were hidden", cap_percent, few=HANDFUL, earlier_verb="were")
        limit = limit._replace(ending=limit.ending + _ADVICE, guards_small_targets=True)
        self.gate = Gate(store, f"{name}:hidden", label, Limits({Harm.HIDING: limit}))

    async def note(
        self, connection: AsyncConnection, hidden: Collection[int], returned: Collection[int], still_public: int
    ) -> None:
        """Notes which records were hidden and which are public again, then makes, renews or ends the hold."""
        if not (hidden or returned):
            return
        async with self.gate.locked(connection):
            suspects = Suspects(connection, self.gate.name)
            if not await hold_of(connection, self.gate.name):  # rejecting it says that it was seen, as approving does
                await suspects.delete_all([SuspectState.HELD, SuspectState.APPROVED])
            screening = Screening(self.gate, None, connection=connection)
            proposals = [Proposal(id_, id_, {Harm.HIDING: ""}) for id_ in hidden]
            proposals += (Proposal(id_, id_, mends=(Harm.HIDING,)) for id_ in returned)
            await screening.propose(proposals, [*hidden, *returned], self._describe)
            if not screening.is_touched:
                return
            # If the day's count is over the cap, the hold lists all those records, and so outlasts the day.
            if await self._is_over_the_cap(screening, suspects, still_public):
                await suspects.update([SuspectState.PASSED], None, state=SuspectState.NEW)
                await self._is_over_the_cap(screening, suspects, still_public)
            await screening.close(self._run_for)

    async def _is_over_the_cap(self, screening: Screening, suspects: Suspects, still_public: int) -> bool:
        count = (await suspects.counts())[Harm.HIDING]
        return bool(await screening.judge({Harm.HIDING: Size(still_public + count.new + count.held)}))

    def _describe(self, record_id: int) -> list[Difference]:
        """Describes a hidden record for the hold's diff. Its title is left out, since that is private now."""
        return [Difference(self._collection, record_id, "", "public", "yes", "no")]

    async def _run_for(self, connection: AsyncConnection, _: list[int], reason: str) -> int:
        """Returns the ID of the run that represents the hold. A new hold gets a new run, and keeps it until it ends."""
        if hold := await hold_of(connection, self.gate.name):
            await connection.execute(runs.update().where(runs.c.id == hold.run_id).values(message=reason))
            return hold.run_id
        now = time.time()
        return await add_run(
            connection, HIDING, RunState.HELD, Trigger.CHANGE, message=reason, started_at=now, finished_at=now
        )
