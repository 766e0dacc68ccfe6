"""Corrects the listings that shopsync has stored, so that they match what the channel (marketplace) shows."""

import time
from collections.abc import AsyncIterable, AsyncIterator
from copy import copy
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.channel import Channel, ChannelListing
from shopsync.features.marketplaces.grouping import Stream, in_batches
from shopsync.features.marketplaces.listing import ON_SALE, ListingState, is_recent
from shopsync.features.marketplaces.sales import disbelieve_mass_sales
from shopsync.features.marketplaces.stored_listings import LONGEST_KEY, StatesByRef
from shopsync.settings.pricing import LARGEST_AMOUNT

# An ended item that has no product is forgotten after this long, since it can't be relisted for ever.
_KEPT_SECONDS = 90 * 86400


class Drift(NamedTuple):
    """One batch of stored listings, with the corrections made after comparing it with the channel's list."""

    # All the batch's listings, as corrected.
    by_ref: StatesByRef
    changed: list[ListingState]
    # The refs of the listings that are to be deleted from the store.
    gone: list[str]


async def corrections(
    channel: Channel,
    stored: AsyncIterable[list[ListingState]],
    listed: AsyncIterable[list[ChannelListing]] | None,
    digits: int,
) -> AsyncIterator[Drift]:
    """Compares the stored listings with the channel's list, and yields the corrections a batch at a time.

    Nothing is yielded until the whole list has been read. If a channel that identifies listings by SKU lists nothing,
    though a stored listing has a product, that counts as an outage and raises `UnavailableError`.
    """
    is_believed = listed is None or channel.has_items

    async def theirs() -> AsyncIterator[list[ChannelListing]]:
        nonlocal is_believed
        if listed is not None:
            async for page in listed:
                if usable := [one for one in page if _can_be_ours(one.ref)]:
                    is_believed = True
                    yield usable

    async def ours() -> AsyncIterator[list[ListingState]]:
        async for page in stored:
            if not is_believed and any(one.post_id for one in page):
                raise UnavailableError(f"the marketplace {channel.name} lists nothing at all, which is not believed")
            yield page

    async for seen, states in in_batches(Stream(ChannelListing, theirs(), _keys), Stream(ListingState, ours(), _keys)):
        by_ref = {one.ref: one for one in states}
        yield _correct(channel, by_ref, {one.ref: one for one in seen}, digits, can_list=listed is not None)


def _keys(one: ChannelListing | ListingState) -> tuple[str]:
    return (one.ref,)


def _correct(
    channel: Channel, by_ref: StatesByRef, seen: dict[str, ChannelListing], digits: int, *, can_list: bool
) -> Drift:
    """Updates shopsync's copies of some listings, `by_ref`, to match what the marketplace shows, `seen`.

    Returns the copies, with those to save and those to delete. A listing sent within `LAG_SECONDS` keeps its values,
    since the marketplace may not show them yet.
    """
    drift, now, unit = Drift(by_ref, [], []), time.time(), Decimal(1).scaleb(-digits)
    for ref in seen.keys() | by_ref.keys():
        before = by_ref.get(ref)
        state = copy(before) if before else ListingState(ref)
        state.clear_rejection()
        if not can_list or is_recent(state.sent_at):
            if ref in seen:
                _see_sale_despite_lag(state, seen[ref].quantity)
        elif ref in seen:
            _take_seen_values(state, seen[ref], unit)
            state.books_sales = channel.settings.book_sales
        elif channel.has_items and state.accepted.on_sale and (state.post_id or state.waiting_since):
            state.unsure |= ON_SALE  # the item itself tells whether it has ended
        elif not channel.has_items or (not state.post_id and now > state.sent_at + _KEPT_SECONDS):
            drift.gone.append(by_ref.pop(ref).ref)
            continue
        if state != before:
            drift.changed.append(state)
            by_ref[ref] = state
    disbelieve_mass_sales(channel.name, by_ref.values())
    return drift


def _see_sale_despite_lag(state: ListingState, count: int | None) -> None:
    """Notes a sale in a list that may be out of date, unless the count may be from before a rise.

    If 3 was raised to 10, a list that shows 7 has that rise and a sale. One that shows 2 may have only a sale of 1.
    """
    if count is None or not state.is_bookable or (is_recent(state.raised_at) and count <= state.raised_from):
        return
    if count < (state.remaining or 0):
        state.see_remaining(count)


def _can_be_ours(ref: str) -> bool:
    """Returns whether a listing's ID is safe to store. MariaDB ignores trailing spaces, so "A " would equal "A"."""
    return len(ref) <= LONGEST_KEY and ref == ref.strip()


def _take_seen_values(state: ListingState, seen: ChannelListing, unit: Decimal) -> None:
    """Stores the values that the channel shows as the listing's accepted values."""
    was_in_step = state.wanted == state.accepted
    price, quantity = state.accepted.price, state.accepted.quantity
    if seen.price is not None:
        exact = Decimal(seen.price)
        is_plain = exact.is_finite() and abs(exact) < LARGEST_AMOUNT and exact % unit == 0
        price = f"{exact.quantize(unit):f}" if is_plain else ""
    # The list may not show yet a sale that the item itself has shown. Believing it would book that sale again.
    lags = is_recent(state.sold_seen_at) and (seen.quantity or 0) > (state.remaining or 0)
    if seen.quantity is not None and not lags:
        # A count below the accepted quantity is not drift: the channel has sold those units.
        state.see_remaining(seen.quantity)
        quantity = state.accepted.quantity
        if (state.remaining or 0) >= (quantity or 0):
            quantity, state.peak = state.remaining, 0
    state.accepted = replace(state.accepted, on_sale=seen.on_sale, quantity=quantity, price=price, sku=seen.sku)
    if seen.on_sale:
        state.ended_at_quantity = None
    # Nothing is sent for this difference until the listing has been derived again and has passed the gate.
    if was_in_step:
        state.wanted = state.accepted
