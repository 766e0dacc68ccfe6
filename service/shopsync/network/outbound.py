"""The policy for every HTTP request that shopsync makes: deadlines, size caps, retries, and no redirects."""

import asyncio
import os
import re
import ssl
import time
import zlib
from collections.abc import Callable
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import httpx
from standardwebhooks import Webhook

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.settings.values import is_loopback, standard_webhooks_key

Result = TypeVar("Result")

MAX_REPLY_BYTES = 64 * 1024 * 1024
DEADLINE_SECONDS = 90
ATTEMPTS = 4
BACKOFF = Backoff(0.5, 5, jitter=0.5)
# A Retry-After longer than this is not waited for: it ends the run, and sets the time of the next run.
LONGEST_PAUSE_SECONDS = 60
_ORIGIN = re.compile(r"(https?://)(?:[^/?#]*@)?([^/?#]{1,200})")

# A machine that has slept since an answer can't tell how old that is, so a date is not relied on for long.
_DATE_KEPT_SECONDS = 1800
# For each host and port, this holds the Date header of its last answer, and when that came by the monotonic clock.
_last_dates: dict[bytes, tuple[float, float]] = {}


class TransientError(UnavailableError):
    """A request failed in a way that may be temporary, so it is worth sending again in a moment."""

    # These hold the status and body of the server's answer, if there was one.
    status = 0
    body = b""


class InternalServerError(TransientError):
    """The server answered 500. Unlike a 502 or 503, that may be caused by the particular request."""


class Reply(NamedTuple):
    """A server's answer, read to its end. `body` is empty if it was written to a file."""

    status: int
    headers: httpx.Headers
    body: bytes


class HttpClient:
    """Sends requests to one remote site, with a deadline, a size cap and retries.

    Error messages name the site by the `what` argument, such as "the shop". They never quote its URL, which may hold a
    secret.
    """

    def __init__(
        self,
        what: str,
        url: str,
        connections: int,
        *,
        max_bytes: int | None = None,
        passes_redirects: bool = False,
        request_slots: asyncio.Semaphore | None = None,
    ) -> None:
        """With `passes_redirects`, a redirect is not an error: the caller gets the reply, and may follow it.

        Clients that are given the same `request_slots` share one limit on concurrent requests.
        """
        self.what = what
        self._max_bytes = max_bytes or MAX_REPLY_BYTES
        self._passes_redirects = passes_redirects
        self._request_slots = request_slots or asyncio.Semaphore(connections)
        self._paused_until = 0.0
        self._client = httpx.AsyncClient(
            headers={"User-Agent": f"shopsync/{version('shopsync')}", "Accept-Encoding": "gzip"},
            limits=httpx.Limits(max_connections=connections, max_keepalive_connections=connections),
            timeout=httpx.Timeout(None, connect=10),
            verify=tls_context(),
            trust_env=not is_loopback(httpx.URL(url).host),
        )
        self.build_request = self._client.build_request

    async def aclose(self) -> None:
        await self._client.aclose()

    async def send(
        self,
        prepare: Callable[[], httpx.Request],
        accept: Callable[[Reply], Result],
        *,
        retry: bool = True,
        extra_seconds: float = 0,
        into: IO[bytes] | None = None,
    ) -> Result:
        """Sends a request, retrying after transient failures, and returns the result of calling `accept` on the reply.

        `prepare` builds the request for each attempt, so that each can be signed anew. `accept` may raise
        TransientError to have the request sent again. With `into`, the reply's body is written to that file.
        """
        for attempt in range(1, ATTEMPTS + 1):
            try:
                async with self._request_slots:
                    await self._wait_out_pause()
                    reply = await self._exchange(prepare(), DEADLINE_SECONDS + extra_seconds, into)
                return accept(self._check_status(reply))
            except TransientError as error:
                if error.retry_after > LONGEST_PAUSE_SECONDS:
                    raise
                log.info("request.unanswered", reason=str(error))
                if attempt == ATTEMPTS or not retry:
                    raise
                await asyncio.sleep(BACKOFF.after(attempt, error))
        raise AssertionError("the last attempt returns or raises")

    async def _wait_out_pause(self) -> None:
        """Waits out the site's last Retry-After, which applies to all requests. Raises if over a minute is left."""
        while (seconds := self._paused_until - time.monotonic()) > 0:
            if seconds > LONGEST_PAUSE_SECONDS:
                raise UnavailableError(f"{self.what} asked for a pause of {seconds:.0f} s", retry_after=seconds)
            await asyncio.sleep(seconds)

    async def _exchange(self, request: httpx.Request, seconds: float, into: IO[bytes] | None) -> Reply:
        """Sends the request once, and reads the whole answer within `seconds`."""
        # A session that a site started would let a cache or a plugin treat us as one of its visitors.
        request.headers.pop("Cookie", None)
        try:
            # httpx's own timeouts are per read, so a slow drip would pass them.
            async with asyncio.timeout(seconds), aclosing(await self._client.send(request, stream=True)) as response:
                if "Age" not in response.headers and (date := http_time(response.headers.get("Date", ""))):
                    _last_dates[request.url.netloc] = date, time.monotonic()
                in_memory = BytesIO()
                await self._read(response, into or in_memory)
                return Reply(response.status_code, response.headers, in_memory.getvalue())
        except TimeoutError:
            raise TransientError(f"{self.what} did not answer within {seconds:.0f} s") from None
        except httpx.ConnectError as error:
            advice = "; SSL_CERT_FILE names a private authority" if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
            raise TransientError(f"{self.what} can't be reached: {error}{advice}") from None
        except (httpx.TransportError, zlib.error) as error:
            raise TransientError(f"{self.what} broke off its answer ({type(error).__name__})") from None

    async def _read(self, response: httpx.Response, body: IO[bytes]) -> None:
        """Reads and unzips the body, up to the size cap. httpx's own unzipping has no cap, so it is not used."""
        is_zipped = response.headers.get("Content-Encoding", "").lower() == "gzip"
        inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        received = body.truncate(body.seek(0))
        async for chunk in response.aiter_raw():
            received += len(chunk)
            body.write(inflater.decompress(chunk, self._max_bytes + 1 - body.tell()) if is_zipped else chunk)
            if max(body.tell(), received) > self._max_bytes:
                raise UnavailableError(f"{self.what} sent more than {self._max_bytes / 2**20:.3g} MiB in one answer")
        if is_zipped and received and not inflater.eof:
            raise zlib.error

    def _check_status(self, reply: Reply) -> Reply:
        """Returns the reply, or raises if its status is 408, 429, 5xx or an unwanted redirect."""
        if reply.status in (408, 429) or reply.status >= 500:
            pause = _retry_after(reply.headers.get("Retry-After", ""))
            self._paused_until = max(self._paused_until, time.monotonic() + pause)
            kind = InternalServerError if reply.status == 500 and not pause else TransientError
            error = kind(f"{self.what} answered {reply.status}", retry_after=pause)
            error.status, error.body = reply.status, reply.body
            raise error
        if 300 <= reply.status < 400 and not self._passes_redirects:
            # A path or query may hold a secret.
            origin = _ORIGIN.match(reply.headers.get("Location", ""))
            target = f"{origin[1]}{origin[2]}" if origin else "another path"
            raise UnavailableError(f"{self.what} redirects to {target}: give its final address in the settings")
        return reply


def server_time(url: str) -> float | None:
    """Returns the current time by the clock of the server at `url`, or None if it has sent no Date in 30 minutes."""
    date, seen_at = _last_dates.get(httpx.URL(url).netloc, (None, 0))
    age = time.monotonic() - seen_at
    return date + age if date and age < _DATE_KEPT_SECONDS else None


def tls_context() -> ssl.SSLContext:
    """Returns the TLS context that all clients share.

    Loading the certificate authorities takes longer than most requests do.
    """
    file = os.environ.get("SSL_CERT_FILE")
    try:
        return _load_authorities(file, file and Path(file).stat().st_mtime_ns)
    except OSError as error:
        raise UnavailableError(f"SSL_CERT_FILE, {file}, can't be loaded: {error.strerror}") from None


@lru_cache(maxsize=1)
def _load_authorities(*_version: object) -> ssl.SSLContext:
    """Creates the TLS context. The arguments are only the cache's key, so that a changed file is loaded again."""
    return httpx.create_ssl_context()  # which reads the variable itself


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """Returns the headers that sign a JSON body by the Standard Webhooks specification."""
    now = datetime.now(UTC)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(standard_webhooks_key(secret)).sign(message_id, now, body),
    }


def _retry_after(header: str) -> float:
    """Converts a Retry-After header, which is seconds or a date, to seconds from now, and at most a day."""
    seconds = int(header[:9]) if header.isdecimal() else (http_time(header) or 0) - time.time()
    return min(max(seconds, 0), 24 * 3600)


def http_time(header: str) -> float | None:
    """Converts a date in an HTTP header to Unix time. Returns None if it is not a date."""
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp()
    return None
