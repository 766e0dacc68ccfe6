"""Who may call: over which connections, and with which tokens."""

import hashlib
import hmac
import time
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from fastapi import HTTPException, Request
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from shopsync.api.problems import problem
from shopsync.catalogue.scope import Filter
from shopsync.logs import log
from shopsync.settings import Settings
from shopsync.settings.values import SAFE_TOKEN_LENGTH, is_loopback

# Wrong guesses that one network may make, and in what time.
ATTEMPTS, ATTEMPTS_SECONDS = 5, 15 * 60
_PROXY_HEADERS = {b"x-forwarded-for", b"x-forwarded-proto", b"forwarded", b"x-real-ip"}


class RequireHttps:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # /ping holds nothing, and orchestrators probe it in the clear.
        if scope["type"] != "http" or scope["scheme"] == "https" or _is_local(scope) or scope["path"] == "/ping":
            await self._app(scope, receive, send)
            return
        detail = "HTTPS is required; a proxy must send X-Forwarded-Proto and be listed in http.trusted_proxies"
        await problem(403, detail, "https_required")(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    """A proxy on this machine speaks for someone who is not."""
    host, _ = scope.get("client") or ("", 0)
    return is_loopback(host) and not any(name in _PROXY_HEADERS for name, _ in scope["headers"])


def caller(request: Request) -> str:
    return request.client.host if request.client else ""


def network_of(request: Request) -> str:
    """One IPv6 caller has a whole /64."""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(caller(request)), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return caller(request)[:64]


class _Guesses:
    """In this process. They are told apart, so that a follower with an outdated token uses up only one."""

    def __init__(self) -> None:
        self._by_network: dict[str, set[str]] = {}
        self._until = 0.0

    def of(self, request: Request) -> set[str]:
        if time.monotonic() > self._until:
            self._by_network, self._until = {}, time.monotonic() + ATTEMPTS_SECONDS
        return self._by_network.setdefault(network_of(request), set())


class Tokens:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sites = _digests(settings.feed.tokens)
        self._admins = _digests({"admin": settings.admin_token})
        self._guesses = _Guesses() if settings.short_tokens else None
        self._filters = {
            (site, collection): Filter(scope, collection)
            for site, scope in settings.feed.scopes.items()
            for collection in {*scope.include, *scope.exclude}
        }

    def admit_admin(self, request: Request) -> None:
        self._holder(request, self._admins)
        request.state.is_admin = True

    def is_admin(self, token: str) -> bool:
        return bool(_holders(token, self._admins))

    def admit_reader(self, request: Request, collection: str) -> Filter | None:
        """Gives the token's rules for the collection, if it has any."""
        site = self._holder(request, self._sites)
        scope = self._settings.feed.scopes.get(site)
        if scope and scope.collections is not None and collection not in scope.collections:
            raise HTTPException(403, f"this token reads only: {', '.join(scope.collections)}")
        self._settings.collection(collection)
        return self._filters.get((site, collection))

    def _holder(self, request: Request, digests: dict[str, bytes]) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        holders = _holders(token := token.strip(), digests) if scheme.lower() == "bearer" else []
        reason = "missing or wrong token"
        # A limit on long tokens would protect nothing, and let a stranger at the same address lock their holders out.
        if self._guesses and len(token) < SAFE_TOKEN_LENGTH and not _is_local(request.scope):
            if len(guesses := self._guesses.of(request)) >= ATTEMPTS:
                holders, reason = [], f"{network_of(request)} has tried too many short tokens"
            elif not holders:
                guesses.add(token)
        if holders:
            return holders[0]
        log.info("request.refused", path=request.url.path[:200], reason=reason)
        raise HTTPException(401, "send a valid token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})


def _digests(tokens: dict[str, SecretStr]) -> dict[str, bytes]:
    """Digests are all one length, so comparing them gives away nothing, not even a token's length."""
    return {name: _digest(token.get_secret_value()) for name, token in tokens.items() if token.get_secret_value()}


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _holders(token: str, digests: dict[str, bytes]) -> list[str]:
    offered = _digest(token.strip())
    return [name for name, digest in digests.items() if hmac.compare_digest(digest, offered)]
