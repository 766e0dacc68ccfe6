"""Sends all of a marketplace's listings again, as `push --force` and a resync ask, and calls that off if cancelled."""

from msgspec.structs import replace
from sqlalchemy import select

from shopsync.features.marketplaces.channel import Channel
from shopsync.features.marketplaces.facts import FORCE, MarketplaceFacts
from shopsync.features.marketplaces.listing import EVERY_FIELD, ListingState
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState, in_state
from shopsync.store.store import Store
from shopsync.store.tables import runs


class Forcing:
    """Flags the stored listings, so that their fields are sent although the channel is thought to have them."""

    def __init__(self, store: Store, channel: Channel, listings: StoredListings) -> None:
        self._store = store
        self._channel = channel
        self._listings = listings

    def fields_of(self, state: ListingState) -> int:
        """Returns the fields to send again. A listing has none unless it has a product, and exists on the channel."""
        is_there = state.accepted.on_sale or (bool(state.accepted.price) and not self._channel.has_items)
        return EVERY_FIELD & ~self._channel.unforced_fields if state.post_id and is_there else 0

    async def begin_run(self, lease: Lease, facts: MarketplaceFacts) -> MarketplaceFacts:
        """Has a new run begin a forced pass if it was asked to, or go on with one unless that was cancelled."""
        cancelled = select(runs.c.id).where(runs.c.id == facts.forced_run, in_state(RunState.CANCELLED))
        if facts.forced_run and await self._store.rows(cancelled):
            await self.flag(lease, is_forced=False)
            facts = replace(facts, forced_run=0, wants_force=False)
        if lease.checkpoint == FORCE or facts.forced_run:
            facts = replace(facts, forced_run=lease.run_id, wants_force=facts.wants_force or lease.checkpoint == FORCE)
        return facts

    async def flag(self, lease: Lease, *, is_forced: bool) -> None:
        """Flags the listings to be sent again in full, or clears that flag."""
        async for page in self._listings.pages():
            flagged = [one for one in page if (self.fields_of(one) if is_forced else one.forced)]
            for state in flagged:
                state.forced = self.fields_of(state) if is_forced else 0
            await self._listings.save(lease, flagged)

    async def is_under_way(self, facts: MarketplaceFacts) -> bool:
        """Returns whether listings of a forced pass are still to be sent."""
        if not facts.forced_run:
            return False
        _, oldest = await self._listings.backlog()
        return oldest is not None and oldest <= facts.forced_at
