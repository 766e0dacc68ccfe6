"""Sets up the gates: checks that stop or report the removal of too many records from shopsync's feed at once.

A record is absent if the source no longer has it, and hidden if the source has it but it is not public.
"""

from shopsync.catalogue.edit import CollectionEdit, EditOutcome
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.hiding import HidingWatch
from shopsync.runs.gate.limits import Harm, Limits, cap
from shopsync.runs.gate.suspects import Suspects, SuspectState
from shopsync.store.store import Store


class FeedGates:
    """The two gates of one collection: one for absent records, and one for hidden records."""

    def __init__(self, store: Store, collection: str, cap_percent: float) -> None:
        name = f"feed:{collection}"
        # This gate holds the removal of records that are absent from the source, if they are over the cap.
        self.removals = Gate(
            store, name, collection, Limits({Harm.REMOVAL: cap("have vanished from the source", cap_percent)})
        )
        # Records that the source says are not public leave at once. This reports it if they are over the cap.
        self.hiding = HidingWatch(store, name, collection, collection, cap_percent)

    async def note(self, edit: CollectionEdit, outcome: EditOutcome) -> None:
        """Tells the gates which records an edit has hidden or brought back. Call it before that edit commits."""
        hidden = [record_id for ids in outcome.removed.values() for record_id in ids]
        await self.hiding.note(edit.connection, hidden, outcome.returned, edit.head.size)
        # Their earlier removal is forgotten, so that it is judged anew should they go missing again.
        if are_back := [*outcome.returned, *outcome.found_again]:
            await Suspects(edit.connection, self.removals.name).delete_all([SuspectState.PASSED], None, are_back)
