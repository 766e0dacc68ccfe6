"""The gates between a collection's source and its feed."""

from shopsync.catalogue.edit import Edit, Outcome
from shopsync.gate.gate import Gate
from shopsync.gate.hiding import HidingWatch
from shopsync.gate.limits import Harm, Limits, cap
from shopsync.gate.suspects import State, Suspects
from shopsync.store.store import Store


class FeedGates:
    def __init__(self, store: Store, collection: str, cap_percent: float) -> None:
        name = f"feed:{collection}"
        # For records that are absent from the source.
        self.removals = Gate(store, name, collection, Limits({Harm.REMOVAL: cap("are absent", cap_percent)}))
        # For records that the source says are not public.
        self.hiding = HidingWatch(store, name, collection, collection, cap_percent)

    async def note(self, edit: Edit, outcome: Outcome) -> None:
        """In the edit that stores some readings."""
        hidden = [record_id for ids in outcome.removed.values() for record_id in ids]
        await self.hiding.note(edit.connection, hidden, outcome.returned, edit.head.size)
        # Should they go missing again, that is judged anew.
        if are_back := [*outcome.returned, *outcome.found_again]:
            await Suspects(edit.connection, self.removals.name).delete_all([State.PASSED], None, are_back)
