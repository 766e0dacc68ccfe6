"""Calls a channel (marketplace) within its rate limit, which shopsync's database keeps across workers and restarts."""

import asyncio
import time
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct

from shopsync.core.errors import UnavailableError, one_line
from shopsync.core.logs import log
from shopsync.network import outbound
from shopsync.network.outbound import HttpClient, Reply, TransientError
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store

CONNECTIONS = 8
_LONGEST_WAIT_SECONDS = 60
_SHOWN_LENGTH = 300

encode = msgspec.json.Encoder(decimal_format="number").encode
_decode = msgspec.json.Decoder(float_hook=Decimal).decode


class NotYetError(UnavailableError):
    """The rate limit allows no call now, and the wait would be too long."""


class _Pace(Struct):
    """The saved time at which a client may make its next call."""

    next_at: float = 0


class RateLimitedClient:
    """An HTTP client that leaves at least `seconds` between its calls.

    It waits up to a minute for a call to be allowed, and raises `NotYetError` if the wait would be longer. A client is
    called *slow* if `seconds` is more than a minute.
    """

    def __init__(self, store: Store, channel: str, name: str, url: str, seconds: float) -> None:
        self.what = f"the marketplace {channel}"
        self.seconds = seconds
        self._pace = SavedState(store, f"pace:{channel}:{name}", _Pace())
        self._http = HttpClient(self.what, url, CONNECTIONS)
        self._lock = asyncio.Lock()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def next_at(self) -> float:
        """Returns the earliest time of the next call."""
        return (await self._pace.load()).next_at

    async def call(
        self,
        method: str,
        url: str,
        headers: Callable[[], Mapping[str, str]] = dict,
        *,
        repeatable: bool = True,
        **request: Any,
    ) -> Reply:
        """Makes a request as soon as the rate limit allows, and returns the reply.

        A 429 is retried, up to a fixed number of attempts. Any other transient error is retried only if the call is
        `repeatable`.
        """
        for attempt in range(1, outbound.ATTEMPTS + 1):
            await self._wait_for_next_call()
            try:
                reply = await self._http.send(
                    lambda: self._http.build_request(method, url, headers=headers(), **request),
                    lambda reply: reply,
                    retry=False,
                )
            except TransientError as error:
                log.info("request.unanswered", reason=str(error))
                is_throttled = error.status == 429
                pause = max(outbound.BACKOFF.after(attempt), self.seconds if is_throttled else 0)
                await self._set_next_call(error.retry_after or pause)
                if attempt == outbound.ATTEMPTS or not (repeatable or is_throttled):
                    raise
                continue
            # A rejected request changed nothing, so a slow client need not wait out its whole interval.
            if reply.status >= 400 and self.seconds > _LONGEST_WAIT_SECONDS:
                await self._set_next_call(outbound.BACKOFF.first)
            return reply
        raise AssertionError("the last attempt returns or raises")

    async def _wait_for_next_call(self) -> None:
        """Waits until a call is allowed, and reserves it by saving the time of the call after it."""
        async with self._lock:
            while True:
                pace = await self._pace.load()
                if (wait := pace.next_at - time.time()) > _LONGEST_WAIT_SECONDS:
                    raise NotYetError(f"{self.what} takes no call for {wait:.0f} s", retry_after=wait)
                if wait > 0:
                    await asyncio.sleep(wait)
                elif await self._pace.move(pace, _Pace(time.time() + self.seconds)):
                    return

    async def _set_next_call(self, seconds: float) -> None:
        """Sets the time of the next allowed call to `seconds` from now.

        If a later time is saved already, that time is kept, unless this client's interval is over a minute.
        """
        while True:
            pace, next_at = await self._pace.load(), time.time() + seconds
            if pace.next_at > next_at and self.seconds <= _LONGEST_WAIT_SECONDS:
                return
            if await self._pace.move(pace, _Pace(next_at)):
                return

    def json(self, reply: Reply, kind: Any, prepare: Callable[[Any], Any] = lambda value: value) -> Any:
        """Decodes a reply's JSON as `kind`. Raises `UnavailableError` for an error status or an unexpected body."""
        self.require_success(reply)
        try:
            return msgspec.convert(prepare(_decode(reply.body)), kind, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise UnavailableError(f"{self.what} sent an answer that makes no sense: {shown(str(error))}") from None

    def require_success(self, reply: Reply) -> None:
        """Raises `UnavailableError` if the reply's status is 300 or above."""
        if reply.status >= 300:
            advice = ": check its account" if reply.status in (401, 403) else ""
            raise UnavailableError(f"{self.what} answered {reply.status}{advice}")


def shown(text: str | bytes) -> str:
    """Returns text from a channel's reply as one short line that is safe to print and to store."""
    text = text[: 4 * _SHOWN_LENGTH].decode(errors="replace") if isinstance(text, bytes) else text
    return one_line(text, _SHOWN_LENGTH)
