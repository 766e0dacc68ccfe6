"""Decides who may call the API: over which connections, and with which tokens."""

import base64
import hashlib
import hmac
import time
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from fastapi import HTTPException, Request
from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from shopsync.app.api.problems import problem_response
from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.logs import log
from shopsync.settings import Settings
from shopsync.settings.values import SAFE_TOKEN_LENGTH, is_loopback

# One network may make this many wrong guesses at a token within this many seconds.
MAX_GUESSES, GUESS_WINDOW_SECONDS = 5, 15 * 60
_PROXY_HEADERS = {b"x-forwarded-for", b"x-forwarded-proto", b"forwarded", b"x-real-ip"}


class RequireHttps:
    """Middleware that answers 403 to plain HTTP, unless the request is from this machine or is for /ping."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # /ping holds nothing, and orchestrators probe it in the clear.
        if scope["type"] != "http" or scope["scheme"] == "https" or _is_local(scope) or scope["path"] == "/ping":
            await self._app(scope, receive, send)
            return
        detail = (
            "HTTPS is required, except from this machine to 127.0.0.1 or localhost;"
            " a proxy must send X-Forwarded-Proto and be listed in http.trusted_proxies"
        )
        await problem_response(403, detail, "https_required")(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    """Tells whether the request began on this machine. One that a local proxy has forwarded does not count.

    A proxy that adds no header of its own still passes on the public host name or, as nginx does, speaks HTTP/1.0.
    """
    request = Request(scope)
    is_forwarded = scope["http_version"] == "1.0" or any(name in _PROXY_HEADERS for name, _ in scope["headers"])
    return is_loopback(caller(request)) and is_loopback(request.url.hostname or "") and not is_forwarded


def is_at_the_server(request: Request) -> bool:
    """Tells whether a person has opened a loopback address on this machine, or through a tunnel that ends here."""
    return _is_local(request.scope)


def caller(request: Request) -> str:
    """Returns the IP address that the request came from, or "" if that is unknown."""
    return request.client.host if request.client else ""


def network_of(request: Request) -> str:
    """Returns the network that a caller's wrong guesses count against: its IPv4 address, or its IPv6 /64.

    A single IPv6 caller can use any address in a /64.
    """
    with suppress(ValueError):
        if isinstance(parsed := ip_address(caller(request)), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return caller(request)[:64]


class _Guesses:
    """Remembers, in this process, the wrong tokens that each network has tried lately.

    A token counts once however often it is tried, so a site that polls with an outdated token uses up only one guess.
    """

    def __init__(self) -> None:
        self._by_network: dict[str, set[str]] = {}
        self._until = 0.0

    def of(self, request: Request) -> set[str]:
        """Returns the set of wrong tokens from the request's network, for the caller to add to."""
        if time.monotonic() > self._until:
            self._by_network, self._until = {}, time.monotonic() + GUESS_WINDOW_SECONDS
        return self._by_network.setdefault(network_of(request), set())


class Tokens:
    """Checks bearer tokens against the admin token and the feed tokens in the settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sites = _digests(settings.feed.tokens)
        self._admins = _digests({"admin": settings.admin_token})
        self._exports = _digests({name: one.token for name, one in settings.exports.items()})
        self._guesses = _Guesses() if settings.short_tokens else None
        self._scopes = settings.token_scopes
        self._filters = {
            (site, collection): ScopeFilter(scope, collection)
            for site, scope in self._scopes.items()
            for collection in {*scope.include, *scope.exclude}
        }

    def admit_admin(self, request: Request) -> None:
        """Raises 401 unless the request has the admin token, and notes on the request that it is the admin's."""
        self._authenticate(request, self._admins)
        request.state.is_admin = True

    def is_admin(self, token: str) -> bool:
        return bool(_matching_names(token, self._admins))

    def admit_reader(self, request: Request, collection: str) -> ScopeFilter | None:
        """Raises unless the request's feed token may read the collection.

        Returns the filter that selects which records the token may see, or None if the token may see all records.
        """
        site = self._authenticate(request, self._sites)
        scope = self._scopes.get(site)
        if scope and scope.collections is not None and collection not in self._settings.collections_in(scope):
            raise HTTPException(403, f"this token reads only: {', '.join(scope.collections)}")
        self._settings.collection(collection)
        return self._filters.get((site, collection))

    def admit_fetcher(self, request: Request, export: str) -> None:
        """Raises 401 unless the request has the export's own token: in its address, as a password, or as a bearer's.

        An export that does not exist gets the same answer. These tokens are too long to be guessed.
        """
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        # A "+" that is typed into an address arrives as a space.
        in_address = request.query_params.get("token", "")
        offered = [in_address, in_address.replace(" ", "+")]
        if scheme.lower() == "bearer":
            offered.append(credentials)
        elif scheme.lower() == "basic":
            with suppress(ValueError):
                offered += base64.b64decode(credentials).decode().split(":", 1)
        if not any(export in _matching_names(token, self._exports) for token in offered):
            log.info(
                "request.refused",
                path=f"/exports/{export if export in self._exports else '…'}",
                reason="missing or wrong token",
            )
            detail = "send the export's token as ?token=TOKEN, or as the password in Basic auth"
            raise HTTPException(401, detail, {"WWW-Authenticate": 'Basic realm="shopsync"'})

    def _authenticate(self, request: Request, digests: dict[str, bytes]) -> str:
        """Returns the name of the request's bearer token among `digests`, or raises 401."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        holders = _matching_names(token := token.strip(), digests) if scheme.lower() == "bearer" else []
        reason = "missing or wrong token"
        # A limit on long tokens would protect nothing, and let a stranger at the same address lock their holders out.
        # Callers on this machine are limited too, since one of them may be a proxy that gives no sign of it.
        if self._guesses and len(token) < SAFE_TOKEN_LENGTH:
            if len(guesses := self._guesses.of(request)) >= MAX_GUESSES:
                holders, reason = [], f"{network_of(request)} has tried too many short tokens"
            elif not holders:
                guesses.add(token)
        if holders:
            return holders[0]
        log.info("request.refused", path=request.url.path[:200], reason=reason)
        raise HTTPException(401, "send a valid token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})


def _digests(tokens: dict[str, SecretStr]) -> dict[str, bytes]:
    """Hashes each token that is set. All digests have one length, so a comparison can't reveal a token's length."""
    return {name: _digest(token.get_secret_value()) for name, token in tokens.items() if token.get_secret_value()}


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _matching_names(token: str, digests: dict[str, bytes]) -> list[str]:
    offered = _digest(token.strip())
    return [name for name, digest in digests.items() if hmac.compare_digest(digest, offered)]
