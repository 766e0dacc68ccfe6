"""Tells a mirror's site where its posts come from, and which of their fields are left to its staff.

The directory plugin reads this note, to link a mirrored post to its original and to keep the other fields read-only.
"""

import asyncio
from contextlib import suppress

import msgspec

from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.parts import MirrorParts

_SHOP_TIMEOUT_SECONDS = 2


class _Collection(msgspec.Struct):
    post_type: str
    staff_fields: list[str]


class _Note(msgspec.Struct):
    # The shop's home address. An upstream hub does not tell it.
    shop: str = ""
    collections: dict[str, _Collection] = {}


class SiteNote:
    """The option `shopsync_mirror` on one mirror, or `shopsync_mirror_SOURCE` where several shops write to it."""

    def __init__(self, parts: MirrorParts) -> None:
        self._parts = parts
        self._option = f"shopsync_mirror_{parts.mirror.source}" if parts.mirror.source else "shopsync_mirror"
        self._is_written = False

    async def write(self, *, again: bool) -> None:
        """Brings the note up to date. Settings last as long as the process, so it does that once, unless `again`."""
        if self._is_written and not again:
            return
        shop = await self._shop_address()
        note = _Note(shop)
        for one in self._parts.collections:
            note.collections[one.name] = _Collection(one.post_type, one.mapping.staff_fields_on_mirror)
        async with self._parts.target.own_options([self._option]) as options:
            if not shop:
                with suppress(msgspec.DecodeError):
                    note.shop = msgspec.json.decode(options[self._option], type=_Note).shop
            options[self._option] = msgspec.json.encode(note).decode()
        self._is_written = True

    async def _shop_address(self) -> str:
        """Returns the shop's home address, or "" if it is unknown. A shop that is down must not hold up the mirror."""
        if (shop := self._parts.settings.shop) and shop.home_url:
            return shop.home_url
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_SHOP_TIMEOUT_SECONDS):
                return await self._parts.source.home()
        return ""
