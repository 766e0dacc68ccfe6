"""Notices when a mirror's currency, units or tax settings change, since no change on the shop would show that."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from shopsync.features.mirrors.refusals import SiteSettings
from shopsync.settings.sites import MirrorSettings
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.wordpress.units import UNIT_OPTIONS, Units
from shopsync.writer.target import Target


class _Seen(Struct, frozen=True):
    """A saved digest of the mirror's currency, units and tax settings."""

    signature: str = ""


async def read_site_settings(target: Target) -> SiteSettings:
    async with target.reading() as sql:
        return await SiteSettings.read(sql, Units.from_options(await sql.options(UNIT_OPTIONS)))


class SettingsWatch:
    """Has every record written again when the mirror's currency, units or taxes change.

    It watches WooCommerce's settings there, and `price`, `assume` and `tax_classes` in shopsync's settings.
    """

    def __init__(self, store: Store, name: str, mirror: MirrorSettings, target: Target) -> None:
        self._target = target
        self._ours = mirror.number_settings
        # The settings that the mirror's products were written for, or are being written for.
        self._seen = SavedState(store, f"mirror_settings:{name}", _Seen())

    async def _current_settings(self) -> _Seen:
        return _Seen(short_digest(f"{await read_site_settings(self._target)} {self._ours}"))

    async def has_changed(self) -> bool:
        return (await self._seen.load()) not in (_Seen(), await self._current_settings())

    async def look(self, write_all_again: Callable[[], Awaitable[None]]) -> None:
        """Compares the settings with those last seen, and calls `write_all_again` if they differ."""
        seen = await self._seen.load()
        if seen != (now := await self._current_settings()):
            if seen.signature:
                await write_all_again()
            await self._seen.move(seen, now)
