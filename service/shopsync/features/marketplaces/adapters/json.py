"""The adapter for any receiver that takes listings as JSON, signed as Standard Webhooks."""

from collections.abc import AsyncIterator, Sequence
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
from shopsync.features.marketplaces.listing import EVERY_FIELD, SKU, names_of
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
        self._client = self.client("api", calls_per_second=10)
        self.lanes = [Lane(self._client, EVERY_FIELD - SKU, self.settings.batch_size or _BATCH_SIZE)]

    async def _post(self, url: str, message: object) -> Reply:
        body, secret = encode(message), self._account.secret.get_secret_value()
        # The ID is random, not made from the body: a price may return to what it was, and a receiver may drop an ID
        # that it knows.
        message_id = f"msg_{token_hex(16)}"
        return await self._client.call("POST", url, lambda: signed_headers(secret, message_id, body), content=body)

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
        reply = await self._post(self.settings.url or "", basis | {"listings": list(map(_entry, changes))})
        if reply.status in (400, 413, 422):
            raise RejectedError(shown(reply.body) or f"status {reply.status}")
        self._client.require_success(reply)
        rejected: Any = {}
        with suppress(msgspec.DecodeError):  # a success needs no body
            rejected = msgspec.json.decode(reply.body, type=_Receipt).rejected or {}
        if not isinstance(rejected, dict):
            raise UnavailableError(f'{self._client.what} must answer with "rejected" as reasons by SKU')
        refs = (change.state.ref for change in changes)
        return {at: shown(str(rejected[ref])) or "rejected" for at, ref in enumerate(refs) if ref in rejected}


def _entry(change: ListingChange) -> dict[str, object]:
    state, wanted = change.state, change.state.wanted
    offers = wanted.offers and dict(zip(("auto_accept", "auto_reject"), wanted.offers, strict=True))
    values = msgspec.structs.asdict(wanted) | {"quantity": state.quantity_to_send(), "offers": offers}
    return {"sku": state.ref, "id": state.post_id or None} | {name: values[name] for name in names_of(change.fields)}
