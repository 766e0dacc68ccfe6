"""The adapter for GunBroker's REST API."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from decimal import Decimal
from importlib.metadata import version
from itertools import count
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from pydantic import Field

from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces.channel import (
    Again,
    Channel,
    ChannelListing,
    Count,
    Ended,
    Lane,
    ListingChange,
    NotGrantedError,
    Outcomes,
    RejectedError,
)
from shopsync.features.marketplaces.client import NotYetError, encode, shown
from shopsync.features.marketplaces.listing import (
    EVERY_FIELD,
    OFFERS,
    ON_SALE,
    PRICE,
    QUANTITY,
    SKU,
    VAT,
    ListingState,
)
from shopsync.network.outbound import Reply, TransientError
from shopsync.settings.sections import Section
from shopsync.settings.values import Token

_PAGE_SIZE = 300
_MOST_RELISTINGS = 50
# GunBroker grants a key its endpoints one by one, and does not document how it answers a call of any other.
_REFUSALS = (401, 403, 405)
_ENDING = "DELETE /Items/{itemID}"


class _Account(Section):
    dev_key: Token
    username: str
    password: str
    # The seller's name, as registered with the key.
    seller: Annotated[str, Field(pattern=r"^[ -.0-~]+$")]


class _Item(Struct):
    """A listing, which GunBroker calls an item. Keys are lower-cased, since its replies and docs differ in case."""

    itemid: int
    isfixedprice: bool
    sku: str | None = None
    quantity: Count | None = None
    fixedprice: Decimal | None = None
    isactive: bool = True
    relistedasitemid: int | None = None
    haswinningbid: bool | None = None


class _Page(Struct):
    count: int
    results: list[_Item]


class _Relisted(Struct):
    relisteditemid: Annotated[int, msgspec.Meta(gt=0)]


def _with_lowercase_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _with_lowercase_keys(member) for key, member in value.items()}
    return list(map(_with_lowercase_keys, value)) if isinstance(value, list) else value


def _message(reply: Reply) -> str:
    """Returns the API's error message in a reply, or "" if the reply is not from the API."""
    with suppress(msgspec.DecodeError):
        body = _with_lowercase_keys(msgspec.json.decode(reply.body, type=dict[str, Any]))
        return shown(str(body.get("usermessage") or body.get("developermessage") or reply.status))
    return ""


def _is_refusal(reply: Reply) -> bool:
    """Returns whether a reply means that GunBroker has not granted the developer key this endpoint."""
    return reply.status in _REFUSALS or (reply.status == 404 and not _message(reply))


class Adapter(Channel):
    """Keeps GunBroker's fixed-price items current, one item at a time.

    GunBroker answers 200 to an edit of an ended item, so each item is read before it is changed.
    """

    has_items = shows_counts = True
    default_url = "https://api.gunbroker.com/v1"

    def connect(self) -> None:
        self._account = self.account(_Account)
        self.seller = self._account.username
        self._client = self.client("api", calls_per_second=5)
        self.lanes = [Lane(self._client, EVERY_FIELD - VAT, 1)]
        self._headers = {
            "X-DevKey": self._account.dev_key.get_secret_value(),
            "User-Agent": f"shopsync/{self._account.seller}/{version('shopsync')}/shopsync",
            "Content-Type": "application/json",
        }
        self._token = ""
        self._signing_in = asyncio.Lock()

    async def _sign_in(self, lapsed: str) -> None:
        """Gets a new access token, unless another call has already replaced the expired token, `lapsed`."""
        async with self._signing_in:
            if self._token == lapsed:
                body = encode({"Username": self._account.username, "Password": self._account.password})
                url = f"{self.url}/Users/AccessToken"
                reply = await self._client.call("POST", url, self._headers.copy, content=body)
                self._token = self._read(reply, msgspec.defstruct("Login", [("accesstoken", str)])).accesstoken

    async def _call(self, method: str, path: str, body: object = None, **options: Any) -> Reply:
        """Calls the API with an access token. After a 401 it signs in again and tries once more."""
        await self._sign_in("")
        for is_last in (False, True):
            headers = self._headers | {"X-AccessToken": (token := self._token)}
            content = None if body is None else encode(body)
            reply = await self._client.call(method, self.url + path, headers.copy, content=content, **options)
            if reply.status != 401 or is_last:
                break
            await self._sign_in(token)
        return reply

    def _read(self, reply: Reply, kind: Any) -> Any:
        return self._client.json(reply, kind, _with_lowercase_keys)

    async def _change(self, method: str, path: str, body: object = None, **options: Any) -> Reply:
        return self._check_reply(await self._call(method, path, body, **options))

    def _check_reply(self, reply: Reply) -> Reply:
        """Returns a successful reply. Raises `RejectedError` for a rejection, `UnavailableError` for the rest."""
        if reply.status in (400, 403, 404, 409, 422) and (message := _message(reply)):
            raise RejectedError(message)
        self._client.require_success(reply)
        return reply

    async def probe(self) -> bool:
        """Tries each endpoint that the adapter needs. Raises `NotGrantedError` if the key may not call them all.

        It uses item 0, which never exists, so a granted endpoint answers that the item is invalid or not found.
        """
        listing = await self._call("GET", "/ItemsSelling?PageIndex=1&PageSize=1")
        lacking = ["GET /ItemsSelling"] if listing.status in _REFUSALS else []
        if not lacking:
            self._read(listing, _Page)
        endpoints = ["GET /Items/{itemID}", "PUT /Items/{itemID}", _ENDING]
        if self.settings.relist:
            endpoints.append("POST /Items/{itemID}/Relist")
        for endpoint in endpoints:
            method, path = endpoint.format(itemID=0).split()
            if _is_refusal(await self._call(method, path, {} if method in ("PUT", "POST") else None)):
                lacking.append(endpoint)
        if lacking:
            raise NotGrantedError(f"it signs in, but its dev_key is refused for {', '.join(lacking)}")
        return True

    async def listed(self) -> AsyncIterator[list[ChannelListing]]:
        ids = set[int]()
        for number in count(1):
            reply = await self._call("GET", f"/ItemsSelling?PageIndex={number}&PageSize={_PAGE_SIZE}")
            page, known = self._read(reply, _Page), len(ids)
            yield [_seen(item) for item in page.results if item.isfixedprice]
            ids.update(item.itemid for item in page.results)
            if len(ids) == known or len(ids) >= page.count:
                return

    async def _latest(self, item_id: object) -> _Item | None:
        """Reads an item, following its relistings to the latest. Returns None if there is no such item.

        A sale of some of an item's quantity can relist the rest under a new ID.
        """
        for _ in range(_MOST_RELISTINGS):
            reply = await self._call("GET", f"/Items/{item_id}")
            if reply.status == 404 and _message(reply):
                return None
            item: _Item = self._read(self._check_reply(reply), _Item)
            if item.isactive or not (item_id := item.relistedasitemid):
                return item
        return None

    async def send(self, lane: Lane, changes: Sequence[ListingChange]) -> Outcomes:
        ((state, fields),) = changes
        item, wanted = await self._latest(state.ref), state.wanted
        if item and str(item.itemid) != state.ref:
            state.ref = str(item.itemid)
            return {0: Again()}
        if item and item.isactive:
            if not item.isfixedprice:
                raise RejectedError("it is an auction now, and is left alone")
            if not wanted.on_sale:
                await self._end(state.ref)
                state.see_remaining(item.quantity)
                return {}
            believed = state.remaining
            state.see_remaining(item.quantity)
            if fields & QUANTITY and state.remaining != believed:
                return {0: Again()}
        elif not wanted.on_sale or state.accepted.on_sale or state.quantity_to_send() == 0:
            if item:
                _see_last_sale(state, item)
            return {0: Ended()}
        else:
            await self._relist(state)
            fields = (fields | PRICE | (OFFERS if wanted.offers and all(wanted.offers) else 0)) & ~QUANTITY
        if body := _edit_body(state, fields):
            await self._change("PUT", f"/Items/{state.ref}", body)
        return {}

    async def _end(self, item_id: str) -> None:
        """Ends an item.

        If GunBroker denies access to the endpoint, only this item is rejected. Items to end are sent first, so treating
        the denial as an outage would block all other changes.
        """
        reply = await self._call("DELETE", f"/Items/{item_id}")
        if _is_refusal(reply):
            answer = f"{reply.status} {_message(reply)}".strip()
            raise RejectedError(f"it is still on sale, since {_ENDING} was refused ({answer}): the doctor says why")
        self._check_reply(reply)

    async def _relist(self, state: ListingState) -> None:
        """Relists an ended item and notes its new ID. An unanswered call may have worked, so is not retried."""
        body = {"FixedPriceQuantity": state.quantity_to_send() or 1}
        try:
            reply = await self._change("POST", f"/Items/{state.ref}/Relist", body, repeatable=False)
            new = self._read(reply, _Relisted).relisteditemid
        except NotYetError:
            raise
        except UnavailableError as error:
            if isinstance(error, TransientError) and error.status == 429:
                raise NotYetError(str(error), error.retry_after) from None
            state.unsure |= ON_SALE | QUANTITY | PRICE | OFFERS
            raise RejectedError(f"{error}; so as not to list it twice, it waits for the next check") from None
        # It is on sale now, even if the edit that follows is rejected.
        state.ref = str(new)
        state.accept(ON_SALE | QUANTITY)


def _seen(item: _Item) -> ChannelListing:
    price = f"{item.fixedprice:f}" if item.fixedprice else None
    return ChannelListing(str(item.itemid), item.sku or "", True, item.quantity, price)


def _see_last_sale(state: ListingState, item: _Item) -> None:
    """Notes what an ended item shows to be sold: all if it has no units left, and one if it has only a buyer."""
    if item.quantity == 0:
        state.see_remaining(0)
    elif item.haswinningbid and state.remaining:
        state.see_remaining(state.remaining - 1)


def _edit_body(state: ListingState, fields: int) -> dict[str, object]:
    wanted, body = state.wanted, dict[str, object]()
    if fields & QUANTITY:
        body["Quantity"] = state.give_quantity()
    if fields & PRICE:
        body["FixedPrice"] = Decimal(wanted.price)
    if fields & SKU:
        body["SKU"] = wanted.sku
    if fields & OFFERS and wanted.offers:
        accept, reject = map(Decimal, wanted.offers)
        body |= {"CanOffer": True, "AutoAcceptPrice": accept, "AutoRejectPrice": reject}
    elif fields & OFFERS:
        body |= {"CanOffer": False, "CancelOpenOffers": True}
    return body
