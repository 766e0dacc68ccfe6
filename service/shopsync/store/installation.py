"""Gives an installation (all the processes that share one store) a random ID."""

import secrets

from msgspec import Struct

from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store


class _Installation(Struct):
    id: str = ""


async def installation_id(store: Store) -> str:
    """Returns the ID, which is drawn when it is first asked for."""
    saved = SavedState(store, "installation", _Installation())
    while not (found := await saved.load()).id:
        await saved.move(found, _Installation(secrets.token_hex(8)))
    return found.id
