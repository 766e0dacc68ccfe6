"""The adapter for Wolt's retail API."""

import asyncio
import base64
import hashlib
import re
import time
from collections.abc import AsyncIterator, Sequence
from decimal import Decimal
from typing import Annotated, Any

from msgspec import Struct
from pydantic import Field

from shopsync.core.errors import SettingsError, UnavailableError
from shopsync.features.marketplaces.channel import (
    Again,
    Channel,
    ChannelListing,
    Lane,
    ListingChange,
    Outcomes,
    RejectedError,
)
from shopsync.features.marketplaces.client import RateLimitedClient, encode, shown
from shopsync.features.marketplaces.listing import ON_SALE, PRICE, QUANTITY, VAT
from shopsync.network.outbound import Reply
from shopsync.settings.sections import Section
from shopsync.settings.values import PrivateUrl, Token, is_secure_url
from shopsync.store.saved_state import SavedState

MENU_POLL_SECONDS = 2.0
_MENU_POLLS = 150
_BATCH_SIZE = 10_000
_SPARE_SECONDS = 60
_NO_RATE = "it is not sent, or Wolt would reset its VAT: add its tax class to vat_percent, or change it there"


class _Account(Section):
    venue_id: Annotated[str, Field(pattern=r"^[\w-]+$")]
    client_id: str
    client_secret: str
    refresh_token: Token
    token_url: PrivateUrl = "https://integrations-authentication-service.wolt.com/oauth2/token"


class _Tokens(Struct):
    """The OAuth tokens, in the form in which Wolt sends them and shopsync saves them."""

    access_token: str = ""
    refresh_token: str = ""
    expires_in: float = 0
    issued_at: float = 0


class _Product(Struct):
    sku: str | None = None


class _Item(Struct):
    product: _Product
    enabled: dict[str, Any] | bool = True


class _Menu(Struct):
    items: list[_Item]


class _Export(Struct):
    """Wolt's answer about an export of the menu: where to poll for it, or the menu once it is ready."""

    resource_url: str = ""
    status: str = "PENDING"
    menu: _Menu | None = None


class Adapter(Channel):
    """Keeps a Wolt venue's items and inventory current. Each endpoint allows one request every few minutes."""

    default_url = "https://pos-integration-service.wolt.com"
    needs_vat = True
    unforced_fields = QUANTITY

    def connect(self) -> None:
        self._account = account = self.account(_Account)
        if not self.settings.vat_percent:
            reason = "Wolt gives its default rate to an item that is changed without one"
            raise SettingsError(f"marketplaces.{self.name}.vat_percent: required, since {reason}")
        self.seller = account.venue_id
        size = self.settings.batch_size or _BATCH_SIZE
        self._inventory = Lane(self.client("inventory", 1 / 600), QUANTITY, size)
        self.lanes = [self._inventory, Lane(self.client("items", 1 / 900), ON_SALE | PRICE | VAT, size)]
        self._reading = self.client("reading", 1)
        # A refresh token works once, so its latest successor is saved, under a hash of the configured token.
        first = hashlib.sha256(account.refresh_token.get_secret_value().encode()).hexdigest()[:16]
        self._tokens = SavedState(self.store, f"wolt:{first}", _Tokens())

    async def _token(self, lapsed: str = "") -> str:
        """Returns a valid access token other than the refused one, `lapsed`. Only one process refreshes it."""
        while True:
            old = await self._tokens.load()
            if old.access_token not in ("", lapsed) and time.time() < old.issued_at + old.expires_in - _SPARE_SECONDS:
                return old.access_token
            # The refresh is claimed first, since another process that used the same refresh token could have access
            # revoked.
            claim = _Tokens("", old.refresh_token, 0, time.time())
            is_unclaimed = old.access_token or time.time() > old.issued_at + _SPARE_SECONDS
            if is_unclaimed and await self._tokens.move(old, claim):
                # Without the shield, a cancelled run could lose the only copy of the next token.
                return await asyncio.shield(self._refresh(claim))
            await asyncio.sleep(0.5)

    async def _refresh(self, claim: _Tokens) -> str:
        """Trades the refresh token for new tokens, and saves them over `claim`, which makes other processes wait."""
        account, new = self._account, _Tokens("", claim.refresh_token)
        basic = base64.b64encode(f"{account.client_id}:{account.client_secret}".encode()).decode()
        headers = {"Authorization": f"Basic {basic}"}
        refresh_token = claim.refresh_token or account.refresh_token.get_secret_value()
        form = {"grant_type": "refresh_token", "refresh_token": refresh_token}
        try:
            reply = await self._reading.call("POST", account.token_url, headers.copy, data=form)
            if reply.status in (400, 401):
                raise UnavailableError(f"{self._reading.what} refused its refresh_token or client: get a new token")
            given = self._reading.json(reply, _Tokens)
            new = _Tokens(given.access_token, given.refresh_token or new.refresh_token, given.expires_in, time.time())
            return new.access_token
        finally:
            await self._tokens.move(claim, new)

    async def _call(self, client: RateLimitedClient, method: str, path: str, body: object = None) -> Reply:
        token = ""
        for _ in range(2):
            token = await self._token(lapsed=token)
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            reply = await client.call(method, self.url + path, headers.copy, content=encode(body) if body else None)
            if reply.status != 401:
                break
        return reply

    async def _ask_for_menu(self) -> str:
        """Asks Wolt to export the menu, and returns the URL at which to poll for it."""
        reply = await self._call(self._reading, "GET", f"/v2/venues/{self._account.venue_id}/menu")
        return str(self._reading.json(reply, _Export).resource_url)

    async def would_spend_first_token(self) -> bool:
        return not (await self._tokens.load()).refresh_token

    async def probe(self) -> bool:
        await self._ask_for_menu()
        return True

    async def listed(self) -> AsyncIterator[list[ChannelListing]]:
        client, url = self._reading, await self._ask_for_menu()
        if not is_secure_url(url) or (url.startswith("http:") and not self.url.startswith("http:")):
            raise UnavailableError(f"{client.what} gave no https:// address for its menu")
        for _ in range(_MENU_POLLS):
            export = client.json(await client.call("GET", url), _Export)
            if export.menu:
                yield [
                    ChannelListing(sku, sku, _is_enabled(one)) for one in export.menu.items if (sku := one.product.sku)
                ]
                return
            if export.status != "PENDING":
                break
            await asyncio.sleep(MENU_POLL_SECONDS)
        raise UnavailableError(f"{client.what} did not export its menu")

    async def send(self, lane: Lane, changes: Sequence[ListingChange]) -> Outcomes:
        without_vat_rate = {at: _NO_RATE for at, one in enumerate(changes) if not one.state.wanted.vat_percent}
        if without_vat_rate and lane is not self._inventory:
            return {at: without_vat_rate.get(at, Again()) for at in range(len(changes))}
        path = f"/venues/{self._account.venue_id}/items" + ("/inventory" if lane is self._inventory else "")
        reply = await self._call(lane.client, "PATCH", path, {"data": list(map(_entry, changes))})
        if reply.status in (400, 413, 422):
            words = set(re.findall(r"[^\s\"',:;\[\]{}()]+", reply.body.decode(errors="replace")))
            raise RejectedError(shown(reply.body) or f"status {reply.status}", words)
        lane.client.require_success(reply)
        return {}


def _is_enabled(item: _Item) -> bool:
    return bool(item.enabled.get("enabled", True)) if isinstance(item.enabled, dict) else item.enabled


def _entry(change: ListingChange) -> dict[str, object]:
    state, fields = change
    wanted, entry = state.wanted, dict[str, object](sku=state.ref)
    if fields & QUANTITY:
        return entry | {"inventory": state.quantity_to_send()}
    if fields & ON_SALE:
        entry["enabled"] = wanted.on_sale
    if fields & PRICE:
        entry["price"] = int(wanted.price.replace(".", ""))  # it has the currency's digits
    # Wolt gives the default VAT rate to an entry that has none.
    return entry | {"vat_percentage": Decimal(wanted.vat_percent)}
