"""Records since when a mirror shares the shop's stock. The mirror's site has a copy, which outlasts the store."""

import secrets
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from shopsync.settings.sites import MirrorSettings
from shopsync.stock.book import WebOrder
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.writer.target import Target


class Start(msgspec.Struct, frozen=True):
    """The point from which a mirror's orders are booked. It names the last of the orders that came before."""

    # This is random, and empty if the stock is not shared.
    id: str = ""
    last_order_id: int = 0
    last_order_time: float = 0

    @classmethod
    def after(cls, orders: Iterable[WebOrder]) -> "Start":
        ids, times = zip((0, 0.0), *((order.id, order.created_at) for order in orders), strict=True)
        return cls(secrets.token_hex(4), max(ids), max(times))

    def follows(self, order: WebOrder) -> bool:
        return order.id <= self.last_order_id and order.created_at <= self.last_order_time


class SharingRecord:
    """Reads and writes one mirror's `Start`."""

    def __init__(self, store: Store, name: str, mirror: MirrorSettings, target: Target) -> None:
        self._store, self._target = store, target
        self._saved = SavedState(store, f"sharing:{name}:{target.address}", Start())
        self._option = f"shopsync_sharing_{mirror.source or ''}".rstrip("_")

    async def in_store(self) -> Start | None:
        start = await self._saved.load()
        return start if start.id else None

    async def on_site(self) -> Start | None:
        async with self._target.own_options([self._option], is_dry=True) as options:
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(options[self._option], type=Start)
        return None

    async def save(self, start: Start) -> None:
        async with self._target.own_options([self._option]) as options:
            options[self._option] = msgspec.json.encode(start).decode() if start.id else ""
        async with self._store.write() as connection:
            await self._saved.put(connection, start)

    async def end(self) -> None:
        """Notes that the stock is not shared. If it is shared again, the orders in between will not be booked."""
        if await self.in_store():
            await self.save(Start())
