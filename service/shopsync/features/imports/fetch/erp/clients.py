"""Clients that fetch one page of a query, from the Entersoft ERP or from any JSON API with numbered pages or offsets.

Each call counts against a daily quota, so a failed call is not retried, except once after signing in again.
"""

import hashlib
import time
from abc import ABC, abstractmethod
from datetime import datetime
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from shopsync.core.errors import UnavailableError
from shopsync.features.imports.fetch.erp.budget import CallBudget
from shopsync.features.imports.read.replies import MAX_BYTES, complaint
from shopsync.network.outbound import HttpClient, Reply, TransientError
from shopsync.settings import Settings
from shopsync.settings.erps import ErpQuery
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store

# A large query can take minutes, and giving up on it costs a call.
_EXTRA_SECONDS = 510
_RENEWAL_MARGIN_SECONDS = 60


class ErpClient(ABC):
    """The base of the ERP clients. It sends requests, and counts each against the daily budget."""

    def __init__(self, settings: Settings, store: Store, name: str) -> None:
        self._name = name
        self._settings = settings.erps[name]
        self._store = store
        self._budget = CallBudget(settings, store, name)
        self._http = HttpClient(f"the ERP {name}", self._settings.url, 1, max_bytes=MAX_BYTES)

    async def aclose(self) -> None:
        await self._http.aclose()

    @abstractmethod
    async def page(self, query: ErpQuery, number: int) -> bytes:
        """Returns the body of one page of the query. Pages are numbered from 1."""

    async def _call(self, method: str, path: str, headers: dict[str, str], **content: Any) -> Reply:
        own = {name: value.get_secret_value() for name, value in self._settings.headers.items()}
        url, headers = f"{self._settings.url.rstrip('/')}/{quote(path.lstrip('/'))}", own | headers
        await self._budget.spend()

        def prepare() -> httpx.Request:
            return self._http.build_request(method, url, headers={"Accept": "application/json", **headers}, **content)

        try:
            return await self._http.send(prepare, lambda reply: reply, retry=False, extra_seconds=_EXTRA_SECONDS)
        except TransientError as error:
            raise UnavailableError(f"{error} {complaint(error.body)}".rstrip(), retry_after=error.retry_after) from None

    def _body_of(self, reply: Reply) -> bytes:
        if reply.status != 200:
            raise UnavailableError(f"{self._http.what} answered {reply.status} {complaint(reply.body)}".rstrip())
        return reply.body


class PagedJson(ErpClient):
    """A client for any JSON API that takes a page number or an offset as a query parameter."""

    async def page(self, query: ErpQuery, number: int) -> bytes:
        paging: dict[str, Any] = {}
        if query.page_size:
            if query.offset_parameter:
                paging[query.offset_parameter] = (number - 1) * query.page_size
            else:
                paging[query.page_parameter] = number - 1 + query.first_page
            paging[query.size_parameter] = query.page_size
        return self._body_of(await self._call("GET", query.path, {}, params=query.parameters | paging))


class _Session(msgspec.Struct):
    """An Entersoft access token, as it is saved in shopsync's database."""

    token: str = ""
    # This is 0 if the ERP has not said.
    expires_at: float = 0
    # This is a digest of the address and account, so that a change of settings leads to a new sign-in.
    account: str = ""


class Entersoft(ErpClient):
    """A client for Entersoft's public queries. It saves its token between runs, since signing in costs a call too."""

    async def page(self, query: ErpQuery, number: int) -> bytes:
        saved = SavedState(self._store, f"erp:{self._name}", _Session())
        session = await saved.load()
        is_stale = session.account != self._account or 0 < session.expires_at < time.time() + _RENEWAL_MARGIN_SECONDS
        paging = {"Page": number, "PageSize": query.page_size, "WithCount": True}
        headers = {"X-ESPQOptions": msgspec.json.encode(paging).decode()} if query.page_size else {}
        for must_sign_in in (is_stale, True):
            if must_sign_in:
                await self._keep(saved, session := await self._sign_in())
            headers["Authorization"] = f"Bearer {session.token}"
            reply = await self._call("POST", f"api/rpc/PublicQuery/{query.path}", headers, json=query.parameters)
            if (renewed := reply.headers.get("x-es-refresh-token")) and _fits_a_header(renewed):
                await self._keep(saved, session := _Session(renewed, 0, self._account))
            if must_sign_in or reply.status not in (401, 403):
                break
        return self._body_of(reply)

    @property
    def _account(self) -> str:
        settings = self._settings
        parts = (settings.url, settings.subscription_id, settings.bridge_id, settings.user_id, settings.branch_id)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    async def _keep(self, saved: SavedState[_Session], session: _Session) -> None:
        async with self._store.write() as connection:
            await saved.put(connection, session)

    async def _sign_in(self) -> _Session:
        settings = self._settings
        if not (settings.user_id and settings.password):
            raise UnavailableError(f"erps.{self._name} needs user_id and password")
        user = {"UserID": settings.user_id, "Password": settings.password.get_secret_value()}
        credentials = {
            "SubscriptionID": settings.subscription_id,
            "SubscriptionPassword": settings.subscription_password.get_secret_value(),
            "BridgeID": settings.bridge_id,
            "Model": user | {"BranchID": settings.branch_id, "LangID": settings.lang_id},
        }
        body = self._body_of(await self._call("POST", "api/Login/Login", {}, json=credentials))
        try:
            model = msgspec.json.decode(body)["Model"]
            token, expiry = model["WebApiToken"], model.get("WebApiTokenExpiresAt")
            if _fits_a_header(token):
                return _Session(token, datetime.fromisoformat(expiry).timestamp() if expiry else 0, self._account)
        except (msgspec.DecodeError, KeyError, TypeError, AttributeError, ValueError):
            pass
        raise UnavailableError(f"{self._http.what} gave no token on signing in {complaint(body)}".rstrip())


def _fits_a_header(token: str) -> bool:
    return bool(token) and token.isascii() and token.isprintable()


def open_client(settings: Settings, store: Store, name: str) -> ErpClient:
    return (Entersoft if settings.erps[name].kind == "entersoft" else PagedJson)(settings, store, name)
