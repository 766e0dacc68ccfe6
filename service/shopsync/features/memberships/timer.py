"""Calls the shop at the moment when a membership ends.

WordPress runs only during a request, and so does its cron. On a quiet shop, or behind a page cache, a profile would
stay published long after its end. Any request makes the directory plugin expire what is due, and notify shopsync.
"""

import asyncio
import time
from contextlib import aclosing

import msgspec

from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import HttpClient, Reply
from shopsync.settings import Shop
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.source import Source

# The plugin keeps in this option the Unix time at which it next has work.
_NEXT_LOOK = "shopsync_directory_next_look"
_PARAMETER = "shopsync-directory-expiry"
ADVICE = f"activate it there in the shop's role, and let the firewall pass POST /?{_PARAMETER}"
_LONGEST_WAIT_SECONDS = 60
# A shorter wait is slept through, since the worker's next call would come too late.
_SLEEP_SECONDS = 1


class _Answer(msgspec.Struct):
    """How long the plugin has nothing to do."""

    seconds: float


class ExpiryTimer:
    """Knows when the shop next needs a request. A shop whose database is read gets none before then."""

    def __init__(self, shop: Shop, source: Source) -> None:
        self._shop = shop
        self._source = source
        self._due_at = 0.0

    def reset(self) -> None:
        """Makes the next tick find the time out again."""
        self._due_at = 0

    async def tick(self) -> bool:
        """Calls the shop if that is due. As one of a feature's loops, it never asks to be called again at once."""
        wait = self._due_at - time.monotonic()
        if wait > _SLEEP_SECONDS:
            return False
        await asyncio.sleep(max(wait, 0))
        self._due_at = time.monotonic() + _LONGEST_WAIT_SECONDS
        try:
            seconds = await self._seconds_left()
        except Exception:
            self.reset()  # or the next tick would pass for a success
            raise
        # A reset that came meanwhile stands.
        self._due_at = min(self._due_at, time.monotonic() + seconds)
        return False

    async def _seconds_left(self) -> float:
        if isinstance(self._source, DatabaseSource):
            next_look = await self._source.option(_NEXT_LOOK) or ""
            if not next_look.isdecimal():  # there is no plugin, which the status reports as a missing definition
                return _LONGEST_WAIT_SECONDS
            if (seconds := int(next_look) - time.time()) > 0:
                return seconds
        if (told := await call_shop(await home_of(self._shop, self._source))) is None:
            raise UnavailableError(f"the shop's directory plugin did not answer, so memberships may end late: {ADVICE}")
        return told


async def home_of(shop: Shop, source: Source) -> str:
    """Returns the address at which the shop is called."""
    if isinstance(source, DatabaseSource):
        return shop.home_url or await source.home()
    return shop.url or ""


async def call_shop(home: str) -> float | None:
    """Has the plugin expire what is due. Returns the seconds until it has more to do, or None if it did not answer."""
    # No page cache answers a POST.
    url = f"{home.rstrip('/')}/?{_PARAMETER}"
    async with aclosing(HttpClient("the shop", home, connections=1)) as http:
        return await http.send(lambda: http.build_request("POST", url), _seconds_in, retry=False)


def _seconds_in(reply: Reply) -> float | None:
    try:
        return msgspec.json.decode(reply.body.decode("utf-8-sig", "replace"), type=_Answer).seconds
    except msgspec.DecodeError:
        return None
