"""The adapter for any receiver that takes listings as JSON, signed as Standard Webhooks."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from secrets import token_hex
from typing import Any

import msgspec
from msgspec import Struct
from pydantic import Field

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.channel import (
    Channel,
    ChannelListing,
    Count,
    Lane,
    ListingChange,
    Outcomes,
    RejectedError,
)
from shopsync.features.marketplaces.client import encode, shown
from shopsync.features.marketplaces.listing import EVERY_FIELD, QUANTITY, SKU, ListingState, names_of
from shopsync.network.outbound import Reply, signed_headers
from shopsync.settings.sections import Section
from shopsync.settings.values import PrivateUrl, WebhookSecret

_BATCH_SIZE = 500
_MOST_EMPTY_PAGES = 100


class _Account(Section):
    secret: WebhookSecret = Field(min_length=1)
    listings_url: PrivateUrl | None = None


class _Receipt(Struct):
    """The receiver's answer to a batch. `rejected` has the reason for each rejected listing, by SKU."""

    rejected: Any = None
    # By SKU, the count that a listing had just before this request.
    had: Any = None


class _Listed(Struct):
    sku: str
    on_sale: bool = True
    quantity: Count | None = None
    price: Decimal | None = None


class _Page(Struct):
    listings: list[_Listed]
    next_cursor: str | None = None


class Adapter(Channel):
    """Posts batches of changed listings to a URL, and reads the receiver's list if `listings_url` is set."""

    drops_counts = True

    def connect(self) -> None:
        self._account = self.account(_Account)
        self.shows_counts = bool(self._account.listings_url)
        self._client = self.client("api", calls_per_second=10)
        self.lanes = [Lane(self._client, EVERY_FIELD - SKU, self.settings.batch_size or _BATCH_SIZE)]

    async def _post(self, url: str, message: object, before_attempt: Callable[[], None] = lambda: None) -> Reply:
        body, secret = encode(message), self._account.secret.get_secret_value()
        # The ID is random, not made from the body: a price may return to what it was, and a receiver may drop an ID
        # that it knows.
        message_id = f"msg_{token_hex(16)}"

        def headers() -> dict[str, str]:
            before_attempt()
            return signed_headers(secret, message_id, body)

        return await self._client.call("POST", url, headers, content=body)

    async def probe(self) -> bool:
        if url := self._account.listings_url:
            self._client.json(await self._post(url, {"cursor": None}), _Page)
        return bool(url)

    def listed(self) -> AsyncIterator[list[ChannelListing]] | None:
        return self._pages(url) if (url := self._account.listings_url) else None

    async def _pages(self, url: str) -> AsyncIterator[list[ChannelListing]]:
        cursor, cursors, count = None, set[str](), 0
        while True:
            page = self._client.json(await self._post(url, {"cursor": cursor}), _Page)
            yield [
                ChannelListing(one.sku, one.sku, one.on_sale, one.quantity, f"{one.price:f}" if one.price else None)
                for one in page.listings
            ]
            if not (cursor := page.next_cursor):
                return
            count += len(page.listings)
            if cursor in cursors or len(cursors) >= count + _MOST_EMPTY_PAGES:
                raise UnavailableError(f"{self._client.what} gives cursors that lead nowhere")
            cursors.add(cursor)

    async def send(self, lane: Lane, changes: Sequence[ListingChange]) -> Outcomes:
        basis = {"currency": self.basis.currency, "net_prices": self.basis.adds_tax}
        counted = [state for state, fields in changes if fields & QUANTITY]
        # For each attempt, the unanswered counts that each of those listings may have had when it arrived.
        doubts: list[list[tuple[int, ...]]] = []

        def note_attempt() -> None:
            doubts.append([state.unanswered_counts for state in counted])
            for state in counted:
                state.give_quantity()

        message = basis | {"listings": list(map(_entry, changes))}
        reply = await self._post(self.settings.url or "", message, note_attempt)
        for state, unanswered in zip(counted, doubts[-1], strict=True):
            state.unanswered_counts = unanswered
        if reply.status in (400, 413, 422):
            raise RejectedError(shown(reply.body) or f"status {reply.status}")
        self._client.require_success(reply)
        receipt = _Receipt()
        with suppress(msgspec.DecodeError):  # a success needs no body
            receipt = msgspec.json.decode(reply.body, type=_Receipt)
        rejected = receipt.rejected or {}
        if not isinstance(rejected, dict):
            raise UnavailableError(f'{self._client.what} must answer with "rejected" as reasons by SKU')
        if counted and receipt.had:
            self._see_counts([state for state in counted if state.ref not in rejected], receipt.had)
        refs = (change.state.ref for change in changes)
        return {at: shown(str(rejected[ref])) or "rejected" for at, ref in enumerate(refs) if ref in rejected}

    def _see_counts(self, states: list[ListingState], had: Any) -> None:
        """Notes the sales that the request's quantities have just written over."""
        try:
            counts = msgspec.convert(had, dict[str, Count | None])
        except msgspec.ValidationError:
            raise UnavailableError(f'{self._client.what} must answer with "had" as counts by SKU') from None
        for state in states:
            if (count := counts.get(state.ref)) is not None:
                state.see_replaced_count(count)


def _entry(change: ListingChange) -> dict[str, object]:
    state, wanted = change.state, change.state.wanted
    offers = wanted.offers and dict(zip(("auto_accept", "auto_reject"), wanted.offers, strict=True))
    values = msgspec.structs.asdict(wanted) | {"quantity": state.quantity_to_send(), "offers": offers}
    return {"sku": state.ref, "id": state.post_id or None} | {name: values[name] for name in names_of(change.fields)}
