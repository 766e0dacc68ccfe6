"""Makes a button act once, however often its form is sent, and to whichever process.

Each page that is rendered has its own token. A press is named by that token and by what the button asks for.
"""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Callable

from msgspec import Struct

from shopsync.core.errors import UsageError
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import places

_PREFIX = "press:"
# A token begins with its time, so the names of presses sort by age.
_TOKEN = re.compile(r"[0-9]{10}-[0-9a-f]{16}")
# No form outlasts its session, which is shorter than this.
_KEPT_SECONDS = 24 * 3600
_WAIT_SECONDS, _POLL_SECONDS = 50, 0.1


class Landing(Struct):
    """The page to which a press leads, and the notice to show there."""

    path: str
    notice: str = ""


class _Press(Struct):
    """Whether a request has taken a press on and, once its action is done, where it led."""

    is_taken: bool = False
    landing: Landing | None = None


def new_page_token() -> str:
    return f"{int(time.time()):010}-{secrets.token_hex(8)}"


async def press_once(store: Store, token: str, button: str, act: Callable[[], Awaitable[Landing]]) -> Landing:
    """Calls `act` for the first press of a page's button. A repeat waits for that, and leads to the same place.

    If `act` raises, the button can be pressed again. A form with no token acts each time.
    """
    if not _TOKEN.fullmatch(token):
        return await act()
    await _forget_old_presses(store)
    saved, taken = SavedState(store, f"{_PREFIX}{token}:{short_digest(button)}", _Press()), _Press(is_taken=True)
    deadline = time.monotonic() + _WAIT_SECONDS
    while not await saved.move(_Press(), taken):
        if landing := (await saved.load()).landing:
            return landing
        if time.monotonic() > deadline:
            raise UsageError("this button was pressed already, and its work has not ended: look under Runs")
        await asyncio.sleep(_POLL_SECONDS)
    try:
        landing = await act()
    except Exception:
        await saved.move(taken, _Press())
        raise
    await saved.move(taken, _Press(is_taken=True, landing=landing))
    return landing


async def _forget_old_presses(store: Store) -> None:
    is_old = places.c.name.between(f"{_PREFIX}0", f"{_PREFIX}{int(time.time()) - _KEPT_SECONDS:010}")
    async with store.write() as connection:
        await connection.execute(places.delete().where(is_old))
