"""Makes a button act once, however often its form is sent, and to whichever process.

Each page that is rendered has its own token, by which a repeat is known. Presses of one button take turns, even from
different pages, so each can see what the last one did.
"""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select

from shopsync.core.errors import UsageError
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import places

_PREFIX = "button:"
# No form outlasts its session, which is shorter than this.
_KEPT_SECONDS = 24 * 3600
_KEPT_LANDINGS = 20
_WAIT_SECONDS, _POLL_SECONDS = 50, 0.1
# A press that has had its turn for this long is taken to have died with its process.
_TURN_SECONDS = 120


class Landing(Struct):
    """The page to which a press leads, and the notice to show there."""

    path: str
    notice: str = ""


class _Button(Struct):
    """When a button's last press began, whether that is still being carried out, and where its last presses led."""

    pressed_at: float = 0
    is_busy: bool = False
    # These are by the digests of their pages' tokens.
    landings: dict[str, Landing] = {}


def new_page_token() -> str:
    return secrets.token_hex(8)


async def press_once(store: Store, token: str, button: str, act: Callable[[], Awaitable[Landing]]) -> Landing:
    """Calls `act` for the first press of a page's button. A repeat waits for that, and leads to the same place.

    If `act` raises, the button can be pressed again. A form with no token acts each time.
    """
    await _forget_old_presses(store)
    saved, page = SavedState(store, _PREFIX + short_digest(button), _Button()), short_digest(token or new_page_token())
    ours = await _take_turn(saved)
    landings = dict(list(ours.landings.items())[-_KEPT_LANDINGS:])
    try:
        if page not in landings:
            landings[page] = await act()
        return landings[page]
    finally:
        await saved.move(ours, replace(ours, is_busy=False, landings=landings))


async def _take_turn(saved: SavedState[_Button]) -> _Button:
    """Waits until no other press of the button is being carried out, and marks the button as busy."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        last, now = await saved.load(), time.time()
        is_free = not last.is_busy or now - last.pressed_at > _TURN_SECONDS
        if is_free and await saved.move(last, ours := replace(last, pressed_at=now, is_busy=True)):
            return ours
        await asyncio.sleep(_POLL_SECONDS)
    raise UsageError("this button was pressed already, and its work has not ended: look under Runs")


async def _forget_old_presses(store: Store) -> None:
    for name, state in await store.rows(select(places).where(places.c.name.startswith(_PREFIX))):
        if 0 < msgspec.json.decode(state, type=_Button).pressed_at < time.time() - _KEPT_SECONDS:
            async with store.write() as connection:
                await connection.execute(places.delete().where(places.c.name == name, places.c.place == state))
