"""Calls a shop's REST API, and rejects responses that are cached, cut short or of the wrong shape."""

import asyncio
import base64
import re
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, NamedTuple, cast
from urllib.parse import quote, urlencode
from weakref import WeakValueDictionary

import httpx
import msgspec
from oauthlib import oauth1

from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import HttpClient, InternalServerError, Reply, TransientError, http_time
from shopsync.settings.sections import RestSite

# WooCommerce looks for a key only if it finds this in the address, which plain permalinks lack.
_KEY_TRIGGER = "wp-json/wc/"
_CACHE_HEADERS = (
    "x-cache",
    "x-cache-status",
    "cf-cache-status",
    "x-litespeed-cache",
    "x-proxy-cache",
    "x-fastcgi-cache",
)
_CACHE_HIT = re.compile(r"\b(hit|stale|updating)", re.IGNORECASE)
_CLOCK_TOLERANCE_SECONDS = 15 * 60
# An upload gets more time than other requests, as if it went at this speed.
_SLOWEST_BYTES_A_SECOND = 100_000
_ERROR_CODE = re.compile(r"[\w-]{1,80}")
# All of a process's clients for one site share its limit on requests. The key is the `id()` of the site's settings.
_REQUEST_SLOTS = WeakValueDictionary[int, asyncio.Semaphore]()

Json = dict[str, Any]
Method = Literal["GET", "POST", "PUT", "DELETE"]


class RefusedError(UnavailableError):
    """WordPress itself refused a request, with one of its error codes."""

    def __init__(self, what: str, route: str, status: int, code: str) -> None:
        advice = ": check the key or password, and its user's rights" if status in (401, 403) else ""
        super().__init__(f"{what} answered {status} {code} for {route}{advice}")
        self.status = status
        self.error_code = code


class NoRouteError(RefusedError):
    """The shop does not have the route, as when its WooCommerce is too old."""


class FileRefusedError(RefusedError):
    """A site refused an upload. `error_code` is empty if it was not WordPress that answered, but its host."""

    # This is what WordPress says, in the site's language.
    explanation = ""


class File(NamedTuple):
    """A file to upload. Its name must be plain ASCII, with no quotes."""

    name: str
    mime_type: str
    data: bytes


class Answer(NamedTuple):
    """A response from the shop that has passed our checks, with its JSON decoded."""

    body: Any
    # For a listing, this is the number of members on all of its pages.
    total: int
    # This is when the answer was sent, by the shop's clock.
    served_at: float


class _Access(NamedTuple):
    """How to reach this shop's API: the form of its URLs, and how requests with a consumer key are authenticated."""

    plain_permalinks: bool
    # A key's requests are signed with OAuth for this scheme, which is the one that PHP sees. With None, the key is sent
    # in a Basic header.
    oauth_scheme: str | None


class ShopApi:
    """The client for a shop's REST API. Its first call finds out which form of URL and authentication works."""

    def __init__(self, shop: RestSite, what: str = "the shop") -> None:
        """Sets up the client. `what` is how error messages name the site."""
        self.what = what
        # If this is set, a password is tried on one of WordPress's own routes, and not on WooCommerce's.
        self.may_lack_woocommerce = False
        self._shop = shop
        self.url = (shop.url or "").rstrip("/")
        slots = _REQUEST_SLOTS.setdefault(id(shop), asyncio.Semaphore(shop.connections))
        self._http = HttpClient(what, self.url, shop.connections, request_slots=slots)
        self.connections, self.has_password = shop.connections, shop.has_password
        self._access: _Access | None = None
        self._access_lock = asyncio.Lock()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def list(self, route: str, **query: Any) -> Answer:
        """Fetches one page of a listing. The answer's `body` is a list of objects, each with an `id`."""
        return await self._call("GET", route, query, list)

    async def unpaged(self, route: str, **query: Any) -> Any:
        """Fetches a list from a route that has no pages and no X-WP-Total header, and returns the list."""
        return (await self._call("GET", route, query, Sequence)).body

    async def get(self, route: str, **query: Any) -> Answer:
        return await self._call("GET", route, query, dict)

    async def write(self, method: Method, route: str, body: Json | None = None, **query: Any) -> Answer:
        return await self._call(method, route, query, dict, body)

    async def delete_post(self, route: str, post_id: int) -> None:
        """Deletes a post or an attachment for good, unless it is gone already."""
        try:
            await self.write("DELETE", f"{route}/{post_id}", force="true", _fields="deleted")
        except RefusedError as error:
            if error.error_code != "rest_post_invalid_id":  # A request that got no answer may have deleted it.
                raise

    async def sign_in(self) -> None:
        """Finds a form of address and of authentication that works, or raises."""
        await self._known_access()

    async def upload(self, route: str, file: File, **query: Any) -> Answer:
        """Posts a file as a request's whole body, which PHP's `upload_max_filesize` does not limit. It is sent once."""
        prepare = partial(self._request, await self._known_access(), "POST", route, query, file)

        def accept(reply: Reply) -> Answer:
            if reply.status >= 400:
                raise _refusal_of_file(self.what, route, reply.status, reply.body)
            return _answer(self.what, route, query, dict, reply)

        try:
            seconds = len(file.data) / _SLOWEST_BYTES_A_SECOND
            return await self._http.send(prepare, accept, retry=False, extra_seconds=seconds)
        except InternalServerError as error:
            # WordPress answers 500 also for a type that it does not allow, and for a folder that it can't write.
            refusal = _refusal_of_file(self.what, route, error.status, error.body)
            raise (refusal if refusal.error_code.startswith("rest_upload_") else error) from None

    async def _known_access(self) -> _Access:
        async with self._access_lock:
            self._access = self._access or await self._find_access()
            return self._access

    async def _call(self, method: Method, route: str, query: Json, shape: type, body: Json | None = None) -> Answer:
        prepare = partial(self._request, await self._known_access(), method, route, query, body)
        accept = partial(_answer, self.what, route, query, shape)
        try:
            return await self._http.send(prepare, accept, retry=method != "POST")
        except UnavailableError as error:
            if not isinstance(error, RefusedError) or error.status == 401:
                self._access = None  # the permalinks or the host's set-up may have changed
            raise

    async def _find_access(self) -> _Access:
        """Tries each form of address and of authentication, and returns the first that works.

        Hosts differ: some drop the Authorization header, and behind some proxies PHP sees plain HTTP.
        """
        schemes: list[str | None] = [None]
        if self._shop.has_key:
            schemes = [None, "https", "http"] if self.url.startswith("https:") else ["http"]
        route, query, shape = "wc/v3/products", {"per_page": 1, "_fields": "id"}, cast(type, list)
        if self.may_lack_woocommerce and not self._shop.has_key:
            route, query, shape = "wp/v2/users/me", {"_fields": "id"}, dict

        def accept(reply: Reply) -> tuple[int, UnavailableError | None]:
            """Returns a reply's status and any error. Raising the error could cause a needless retry."""
            try:
                _answer(self.what, route, query, shape, reply)
            except UnavailableError as error:
                return reply.status, error
            return reply.status, None

        # The most telling failure has the lowest key: WordPress's own refusal, then anything but a 404.
        failures: dict[tuple[bool, bool], UnavailableError] = {}
        for plain_permalinks in (False, True):
            for access in (_Access(plain_permalinks, scheme) for scheme in schemes):
                prepare = partial(self._request, access, "GET", route, query, None)
                try:
                    status, failure = await self._http.send(prepare, accept)
                except TransientError:
                    raise
                except UnavailableError as error:  # with plain permalinks, /wp-json/ may redirect
                    status, failure = 0, error
                if not failure:
                    return access
                failures.setdefault((not isinstance(failure, RefusedError), status == 404), failure)
                if not isinstance(failure, RefusedError):
                    break
            if isinstance(failure, RefusedError):
                break
        raise failures[min(failures)]

    def _request(
        self, access: _Access, method: Method, route: str, query: Json, body: Json | File | None
    ) -> httpx.Request:
        shop, uses_key = self._shop, self._shop.has_key and route.startswith(("wc/", "wc-"))
        values = {name: ",".join(map(str, v)) if isinstance(v, list | tuple) else v for name, v in query.items()}
        # A random value makes this an address that no cache has seen before.
        values["_shopsync"] = (_KEY_TRIGGER if access.plain_permalinks and uses_key else "") + secrets.token_hex(6)
        url = f"{self.url}/wp-json/{route}?"
        if access.plain_permalinks:
            url = f"{self.url}/index.php?rest_route=/{route}&"
        url += urlencode(values, safe=",", quote_via=quote)
        headers = {"Accept": "application/json", "Cache-Control": "no-cache"}
        if uses_key and access.oauth_scheme:
            url = self._signed(method, url, access.oauth_scheme)
        elif uses_key or shop.has_password:
            user, password = (shop.consumer_key, shop.consumer_secret)
            if not uses_key:
                user, password = (shop.username, shop.application_password)
            pair = f"{user.get_secret_value()}:{password.get_secret_value()}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        url = url.replace(quote(_KEY_TRIGGER, safe=""), _KEY_TRIGGER)
        if isinstance(body, File):
            headers |= {"Content-Type": body.mime_type, "Content-Disposition": f'attachment; filename="{body.name}"'}
            return self._http.build_request(method, url, headers=headers, content=body.data)
        return self._http.build_request(method, url, headers=headers, json=body)

    def _signed(self, method: Method, url: str, scheme_seen: str) -> str:
        """Returns the address with an OAuth signature in its query, made for the scheme that PHP will see."""
        signer = oauth1.Client(
            self._shop.consumer_key.get_secret_value(),
            client_secret=self._shop.consumer_secret.get_secret_value(),
            signature_method=oauth1.SIGNATURE_HMAC_SHA256,
            signature_type=oauth1.SIGNATURE_TYPE_QUERY,
        )
        signed, _, _ = signer.sign(str(httpx.URL(url).copy_with(scheme=scheme_seen)), method)
        return f"{url.partition('?')[0]}?{signed.partition('?')[2]}"


def _answer(what: str, route: str, query: Mapping[str, Any], shape: type, reply: Reply) -> Answer:
    """Decodes a reply, and checks that it is a fresh, whole answer of the expected shape.

    WordPress's own errors raise RefusedError, and anything else that is wrong raises TransientError.
    """
    body: Any = None
    with suppress(ValueError, RecursionError):
        body = msgspec.json.decode(reply.body.decode("utf-8-sig"))
    if body is None:
        error = TransientError(
            f"{what} answered {reply.status} with something that is not whole JSON:"
            " a maintenance page, a firewall's challenge, a PHP notice, or no WordPress at this address"
        )
        error.status = reply.status
        raise error
    served_at = _served_at_if_fresh(what, reply)
    if reply.status >= 400 and isinstance(body, dict) and _ERROR_CODE.fullmatch(str(body.get("code", ""))):
        kind = NoRouteError if body["code"] == "rest_no_route" else RefusedError
        raise kind(what, route, reply.status, str(body["code"]))
    total = reply.headers.get("X-WP-Total", "")
    if reply.status == 200 and isinstance(body, list) and not total and shape is not Sequence:
        raise TransientError(f"{what}'s answer to {route} lacks the X-WP-Total header: is a proxy in the way?")
    is_error = isinstance(body, dict) and "code" in body
    is_right = reply.status < 300 and isinstance(body, shape) and not is_error
    if is_right and shape is list:
        ids = [member.get("id") if isinstance(member, dict) else None for member in body]
        is_right = total.isdecimal() and all(type(id_) is int for id_ in ids)
        is_right = is_right and set(ids) <= set(query.get("include", ids))
    if not is_right:
        raise TransientError(f"{what} answered {reply.status} with JSON that is not the answer to {route}")
    return Answer(body, int(total) if total.isdecimal() else 0, served_at)


def _refusal_of_file(what: str, route: str, status: int, answer: bytes) -> FileRefusedError:
    body: Any = None
    with suppress(ValueError, RecursionError):
        body = msgspec.json.decode(answer.decode("utf-8-sig"))
    body = body if isinstance(body, dict) and _ERROR_CODE.fullmatch(str(body.get("code", ""))) else {}
    error = FileRefusedError(what, route, status, str(body.get("code", "")))
    error.explanation = str(body.get("message", ""))
    return error


def _served_at_if_fresh(what: str, reply: Reply) -> float:
    """Returns when the shop sent a reply, by its clock. A reply that seems to be cached raises TransientError."""
    age, now = reply.headers.get("Age", "0"), time.time()
    if age != "0" or any(_CACHE_HIT.search(reply.headers.get(name, "")) for name in _CACHE_HEADERS):
        raise TransientError(f"{what}'s answer came from a cache: exclude its REST API from caching")
    served_at = http_time(reply.headers.get("Date", "")) or now
    if abs(served_at - now) > _CLOCK_TOLERANCE_SECONDS:
        raise TransientError(
            f"{what}'s answer is dated over 15 minutes from now: it is a cached copy, or a clock is wrong"
        )
    return served_at


def gmt(moment: float) -> str:
    """Formats Unix seconds as an ISO date and time in UTC. It has no offset, or WordPress would convert it."""
    return datetime.fromtimestamp(moment, UTC).isoformat()[:19]
