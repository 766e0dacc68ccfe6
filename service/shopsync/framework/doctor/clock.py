"""A step for `shopsync doctor` that checks another machine's clock against this machine's."""

import time
from collections.abc import Awaitable, Callable

from shopsync.framework.doctor.check import ResultSheet

_NOTICEABLE_SECONDS = 5
# Beyond this, the plugin and other receivers refuse a signature.
_HARMFUL_SECONDS = 300
FIX = "run NTP on both machines, as with `timedatectl set-ntp true`"


async def check_clock(sheet: ResultSheet, read: Callable[[], Awaitable[float | None]]) -> None:
    """Add a step that compares our clock with another machine's. `read` returns that machine's Unix time, or None."""
    with sheet.step("clock"):
        before, theirs, after = time.time(), await read(), time.time()
        if theirs is None:
            sheet.warn("it does not tell its time", "let its web server or proxy send the Date header")
            return
        # The other machine read its clock at some moment during the call, so only a time outside the call is wrong.
        ahead, behind = theirs - after, before - (theirs + 1)
        if (off := max(ahead, behind)) <= _NOTICEABLE_SECONDS:
            sheet.ok("it agrees with ours")
        else:
            say = sheet.fail if off > _HARMFUL_SECONDS else sheet.warn
            say(f"it is {off:.0f} s {'ahead of' if ahead > 0 else 'behind'} ours", FIX)
