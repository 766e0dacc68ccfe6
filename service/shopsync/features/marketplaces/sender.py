"""Sends the pending changes of listings to a channel (marketplace), the most urgent first, and stores its answers.

A *lane* is one kind of request to the channel, with a rate limit of its own.
"""

import asyncio
import time

from msgspec.structs import replace

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.marketplaces.channel import Again, Channel, Ended, Lane, ListingChange, RejectedError
from shopsync.features.marketplaces.client import CONNECTIONS, NotYetError
from shopsync.features.marketplaces.late_calls import LateCalls
from shopsync.features.marketplaces.listing import ON_SALE, QUANTITY, ListingState
from shopsync.features.marketplaces.sales import disbelieve_mass_sales
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.settings import PRODUCTS

# A run waits for a lane whose next call is allowed within this time.
_SOON_SECONDS = 5


class Sender:
    """Sends one channel's pending changes in batches, and narrows a rejected batch down to the listing at fault."""

    def __init__(self, channel: Channel, listings: StoredListings, late_calls: LateCalls) -> None:
        self._channel = channel
        self._listings = listings
        self._late_calls = late_calls
        # Set when the channel may have made a new listing that we don't know of, or has not ended one.
        self.wants_check = False

    async def next_call_times(self) -> dict[Lane, float]:
        """Returns the time of the next allowed call, for each lane that has something to send."""
        lanes = self._channel.lanes
        return {lane: await lane.client.next_at() for lane in lanes if await self._listings.waiting(lane.fields, 1)}

    async def open_lanes(self) -> list[Lane]:
        """Returns the lanes that have something to send, and whose rate limit allows a call within a few seconds."""
        call_times = await self.next_call_times()
        return [lane for lane, call_at in call_times.items() if call_at < time.time() + _SOON_SECONDS]

    async def send_some(self, lease: Lease, lane: Lane) -> None:
        """Sends one round of a lane's most urgent changes, and stores the outcomes."""
        batches = await self._batches(lane)
        changes = [change for batch in batches for change in batch]
        fields_by_ref = {state.ref: fields for state, fields in changes}
        # The fields are stored as unsure first. If no answer comes, they are sent again, even if the shop has gone back
        # to the old values.
        before = [(state.unsure, state.unanswered_counts) for state, _ in changes]
        for state, fields in changes:
            state.unsure |= fields
            if fields & QUANTITY:
                state.give_quantity()
        await self._listings.save(lease, [change.state for change in changes])
        for (state, _), doubts in zip(changes, before, strict=True):
            state.unsure, state.unanswered_counts = doubts
        try:
            outage = await self._send_batches(lease, lane, batches)
        # With the store down, there is no telling whether the run is still ours.
        except (LeaseLostError, UnavailableError, asyncio.CancelledError):
            await self._late_calls.note(fields_by_ref)
            raise
        if outage:
            raise outage

    async def _send_batches(self, lease: Lease, lane: Lane, batches: list[list[ListingChange]]) -> Exception | None:
        """Sends batches concurrently, and stores the outcomes. Returns the channel's error if every call failed."""
        states = [change.state for batch in batches for change in batch]
        refs = [state.ref for state in states]
        failures = await asyncio.gather(*(self._send(lease, lane, batch) for batch in batches))
        is_outage = all(failures)
        for batch, failure in zip(batches, failures, strict=True):
            for state, _ in batch:
                state.is_failing = bool(failure) and (state.is_failing or not is_outage)
        disbelieve_mass_sales(self._channel.name, states)
        await self._store_outcome(lease, states, refs)
        return next((one for one in failures if is_outage and not isinstance(one, NotYetError)), None)

    async def _store_outcome(self, lease: Lease, states: list[ListingState], refs_before: list[str]) -> None:
        """Stores listings after a call, under their new IDs (`ref`) if the call has changed those, as relisting does.

        If a stored listing with a product has the new ID already, that listing is kept and the renamed one is deleted.
        """
        moved = {ref: one.ref for ref, one in zip(refs_before, states, strict=True) if one.ref != ref}
        linked = {ref for ref, one in (await self._listings.matching(refs=moved.values())).items() if one.post_id}
        kept = [one for ref, one in zip(refs_before, states, strict=True) if moved.get(ref) not in linked]
        await self._listings.save(lease, kept, moved.keys() - {one.ref for one in kept})

    async def _batches(self, lane: Lane) -> list[list[ListingChange]]:
        """Returns the batches to send next: at most one, or several if the lane takes only one listing a request."""
        is_single = lane.batch_size == 1
        waiting = await self._listings.waiting(lane.fields, CONNECTIONS if is_single else lane.batch_size)
        changes = [ListingChange(one, one.pending(self._channel.carried) & lane.fields) for one in waiting]
        if is_single:
            return [[change] for change in changes]
        # Each request takes one part of a rejected request, the largest first, until the faulty listing is alone.
        suspects = sorted((one for one in changes if one.state.batch_limit), key=lambda one: -one.state.batch_limit)
        if suspects and suspects[-1].state.batch_limit == 1:
            return [suspects[-1:]]
        trusted = [change for change in changes if not change.state.batch_limit]
        return [trusted + suspects[: suspects[0].state.batch_limit if suspects else 0]] if changes else []

    async def _send(self, lease: Lease, lane: Lane, batch: list[ListingChange]) -> Exception | None:
        """Sends one batch and notes the outcomes on its listings. Returns the error if the call failed."""
        try:
            outcomes = await self._channel.send(lane, batch)
        except RejectedError as error:
            if len(batch) == 1:
                self._refuse(lease, batch[0], str(error))
            else:
                _narrow_down([change.state for change in batch], error)
            return None
        except Exception as error:
            for state, fields in batch:
                state.unsure |= fields
            return error
        for at, change in enumerate(batch):
            if isinstance(outcome := outcomes.get(at), str):
                self._refuse(lease, change, outcome)
            elif not isinstance(outcome, Again):
                self._accept(lease, change, has_ended=isinstance(outcome, Ended))
        log.info("record.pushed", destination=self._channel.name, ids=[change.state.post_id for change in batch])
        return None

    def _accept(self, lease: Lease, change: ListingChange, *, has_ended: bool) -> None:
        """Notes that the channel has accepted a change, or has ended the listing by itself."""
        state, fields = change
        counts, wanted = lease.progress.of(PRODUCTS), state.wanted
        if has_ended:
            figure = max(state.accepted.quantity or 0, state.peak)
            self.wants_check, state.remaining, state.peak, state.unsure = True, 0, 0, 0
            state.ended_at_quantity = None if wanted.quantity == 0 else figure
            state.accepted = state.wanted = replace(state.accepted, on_sale=False, quantity=wanted.quantity)
            if wanted.on_sale:
                lease.progress.skip(PRODUCTS, state.post_id, "the channel has ended its listing")
        else:
            counts.taken_off_sale += bool(fields & ON_SALE and not wanted.on_sale)
            counts.changed += wanted.on_sale
            state.accept(fields)
            if fields & QUANTITY:
                state.books_sales = self._channel.settings.book_sales
        state.forced &= ~fields
        state.sent_at, state.batch_limit = time.time(), 0
        lease.progress.done += 1

    def _refuse(self, lease: Lease, change: ListingChange, reason: str) -> None:
        """Notes a rejected change. Its fields wait until their values change, or the channel is next read."""
        state, fields = change
        # The quantity then goes alone, so that a bad price can't leave the listing overselling.
        keeps_selling = state.accepted.on_sale and state.wanted.on_sale
        state.refused |= (fields & ~QUANTITY or fields) if keeps_selling else fields | state.unsure
        state.fault, state.batch_limit = reason, 0
        # A check tries it again. An item that should have ended must not wait a day for that.
        has_not_ended = self._channel.has_items and not state.wanted.on_sale
        self.wants_check |= has_not_ended or bool(state.unsure & ON_SALE)
        lease.progress.skip(PRODUCTS, state.post_id, f"{state.ref} was rejected: {reason}")
        log.warning("record.rejected", destination=self._channel.name, ids=[state.post_id], reason=reason)


def _narrow_down(states: list[ListingState], error: RejectedError) -> None:
    """Sets `batch_limit` on the listings of a rejected request, so that later requests isolate the one at fault.

    Listings that the error names are sent alone. Otherwise each rejection halves the limit: 8, then 4, 2 and 1.
    """
    named = [one for one in states if one.ref in error.named]
    if 0 < len(named) < len(states):
        for one in named:
            one.batch_limit = 1
        return
    # Listings that were suspected already are more likely to be at fault.
    doubted = [one for one in states if one.batch_limit]
    suspects = doubted if doubted[1:] else states
    for one in suspects:
        one.batch_limit = len(suspects) // 2
