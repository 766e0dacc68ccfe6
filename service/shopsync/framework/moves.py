"""Keeps a copy of the shop, such as a staging site, from sending data to the live mirrors and other destinations.

The store (shopsync's own database) remembers which shop it reads: the known shop. If the settings lead to any other
shop, nothing is sent until a person confirms that the shop has moved.

A shop is identified by two things: its address in the settings, and the home address (site URL) that the shop itself
reports. The home address tells two shops apart when their settings are the same, as with 127.0.0.1 on two machines.
"""

import asyncio
import dataclasses
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from shopsync.core.advice import Advice, Button
from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.settings.values import short_digest
from shopsync.sources.source import Source
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store, store_url
from shopsync.writer.site_home import comparable, looks_like_staging, refuse_the_shop

if TYPE_CHECKING:
    from shopsync.writer.ownership import Ownership

_TIMEOUT_SECONDS = 10
_SECONDS_BETWEEN_READ_CHECKS = 60
_ADVICE = (
    "Nothing is sent to any destination. In a copy, as for staging, take the live destinations out of the settings"
    " first. Then, or if the shop has really moved, confirm the move"
)
_QUESTION = (
    "Is this your live shop, at a new address? If it is a copy, as for staging, confirming sends the copy's products"
    " to every site and marketplace in the settings."
)
CONFIRM_MOVE = Advice("confirm-move", "does that", Button("Confirm the move", "confirm-move", question=_QUESTION))


class MovedError(UnavailableError):
    """The shop in the settings is not the one that the store knows, and no one has confirmed a move."""

    code = "shop_moved"


class _KnownShop(Struct, frozen=True):
    """What the store remembers about the shop that it reads."""

    # The signature of the shop's address in the settings. It is empty while the store knows no shop.
    address: str = ""
    home: str = ""
    # The home that the source gave last, which is used while the source is down.
    last_seen_home: str = ""


class MoveGuard:
    """Checks that the settings' shop is the one that the store knows, and lets a person confirm that it has moved."""

    def __init__(self, settings: Settings, store: Store, source: Source) -> None:
        self._settings = settings
        self._source = source
        self._address = short_digest(settings.source.address)
        self._known = SavedState(store, "shop", _KnownShop())
        self._next_read_check = 0.0
        self._mirrors_with_home: set[str] = set()
        self._mirrors_apart: set[str] = set()
        # Whether there is anything that a copy of the shop must not do: a guarded job, or an import's uploads.
        self.has_destinations = any(one.upload_to for one in settings.imports.values())

    def guard(self, job: Job, mirror: str | None = None) -> Job:
        """Return the job, wrapped so that it fails while the shop in the settings is not the known shop.

        `mirror` names the mirror that the job writes to. The shop's home address is recorded on that site after a step.
        """
        self.has_destinations = True

        async def guarded_step(lease: Lease) -> bool:
            await self.check(mirror)
            if mirror:
                await self._check_apart(mirror)
            has_more = await job.step(lease)
            if mirror and not lease.is_dry:
                await self._record_home_on_mirror(mirror)
            return has_more

        return dataclasses.replace(job, step=guarded_step)

    async def check(self, mirror: str | None = None) -> None:
        """Raise MovedError if the shop is not the one that the store knows. Call this before anything is sent.

        No error is raised for a `mirror` that a person has already assigned to this shop with `take_over`.
        """
        known = await self._refresh_known_shop(_TIMEOUT_SECONDS)
        if not (cause := await self._mismatch(known)):
            if not known.address and known.last_seen_home:
                await self._adopt(known, known.last_seen_home)
            return
        if mirror:
            async with self._ownership(mirror, known.last_seen_home) as ownership:
                if await ownership.is_taken_over():
                    return
        raise MovedError(f"{cause}. {_ADVICE}", advice=CONFIRM_MOVE)

    async def refusal(self, timeout_seconds: float = _TIMEOUT_SECONDS) -> str | None:
        """Return the message that says why nothing may be sent, or None if sending is allowed."""
        cause = await self._mismatch(await self._refresh_known_shop(timeout_seconds), timeout_seconds)
        return cause and f"{cause}. {_ADVICE}"

    async def check_read(self) -> None:
        """Raise MovedError if the shop is not the known shop and the store is on a database server, not in SQLite.

        Call this before storing data read from the shop. If the store has no known shop yet, this shop becomes the
        known one. After the check has passed, it is skipped for a minute.
        """
        if time.monotonic() < self._next_read_check:
            return
        known = await self._refresh_known_shop(_TIMEOUT_SECONDS)
        cause = await self._mismatch(known)
        if not (known.address or cause):
            await self._adopt(known, known.last_seen_home)
        # A copy of the settings shares a store on a server with the original, whose workers would send what it reads.
        if cause and known.address and store_url(self._settings).get_backend_name() != "sqlite":
            raise MovedError(
                f"{cause}, so it is not read: a copy needs a store_url of its own. {_ADVICE}", advice=CONFIRM_MOVE
            )
        self._next_read_check = time.monotonic() + _SECONDS_BETWEEN_READ_CHECKS

    async def confirm(self) -> bool:
        """Make the shop in the settings the known shop, and the owner of its mirrors. Return whether it had moved."""
        home = comparable(await self._source.home())
        known = await self._note_home(home)
        if not await self._mismatch(known):
            return False
        for name in self._settings.mirrors:
            async with self._ownership(name, home) as ownership:
                # A site that some third shop writes to stays that shop's.
                if not known.address or (await ownership.owner()).address in ("", known.address):
                    await ownership.claim(by_force=True)
        while not await self._adopt(await self._known.load(), home):
            pass
        return True

    async def take_over(self, mirror: str) -> None:
        """Make the shop in the settings the owner of one mirror's site. Other destinations are not affected."""
        known = await self._refresh_known_shop(_TIMEOUT_SECONDS)
        async with self._ownership(mirror, known.last_seen_home) as ownership:
            if not known.address and await ownership.refusal():
                # A new store knows of the other shop only from this site. Save that before the claim replaces it.
                owner = await ownership.owner()
                await self._known.move(known, replace(known, address=owner.address, home=owner.home))
            await ownership.claim(by_force=True)

    async def _check_apart(self, mirror: str) -> None:
        """Raise if the mirror's site is the shop. A mirror is asked once in the life of a process."""
        if mirror not in self._mirrors_apart and (home := (await self._known.load()).last_seen_home):
            await refuse_the_shop(self._settings, mirror, home)
            self._mirrors_apart.add(mirror)

    async def _record_home_on_mirror(self, mirror: str) -> None:
        """Record the shop's home address on the mirror's site, so that even a copy with an empty store is detected."""
        if mirror not in self._mirrors_with_home and (home := (await self._known.load()).last_seen_home):
            async with self._ownership(mirror, home) as ownership:
                await ownership.claim()
            self._mirrors_with_home.add(mirror)

    async def _refresh_known_shop(self, timeout_seconds: float) -> _KnownShop:
        """Ask the shop for its home address, save the answer if one comes, and return the updated known shop."""
        home = ""
        with suppress(UnavailableError, TimeoutError):  # a shop that is down must not delay any destination
            async with asyncio.timeout(timeout_seconds):
                home = comparable(await self._source.home())
        return await self._note_home(home)

    async def _note_home(self, home: str) -> _KnownShop:
        """Save `home` as the home address that was last reported, unless it is empty. Return the updated known shop."""
        known = await self._known.load()
        if not home:
            return known
        noted = replace(known, last_seen_home=home)
        if known.address == self._address and not known.home:
            noted = replace(noted, home=home)
        if noted != known:
            await self._known.move(known, noted)
        return noted

    async def _adopt(self, known: _KnownShop, home: str) -> bool:
        """Save the shop in the settings as the known shop. Return False if another process changed `known` first."""
        return await self._known.move(known, _KnownShop(self._address, home, home))

    async def _mismatch(self, known: _KnownShop, timeout_seconds: float = _TIMEOUT_SECONDS) -> str | None:
        """Describe how the settings' shop differs from the known one, or return None if it is the same."""
        if not known.address:
            return await self._mismatch_on_mirrors(known, timeout_seconds) or self._sign_of_staging(known)
        if known.address != self._address:
            return f"the settings name another shop than this store has been reading: {self._address_keys} has changed"
        if known.home and known.home != known.last_seen_home:
            return f"this store has been reading the shop at {known.home}, and its source is now {known.last_seen_home}"
        return None

    def _sign_of_staging(self, known: _KnownShop) -> str | None:
        """Return a message if a new store's shop is named like a staging site, and may send to a live destination.

        Only a mirror can tell which shop has been writing to it, so the other kinds need this check.
        """
        settings = self._settings
        has_uploads = any(one.upload for one in settings.exports.values())
        has_uploads |= any(one.upload_to for one in settings.imports.values())
        if (settings.marketplaces or settings.subscribers or has_uploads) and looks_like_staging(known.last_seen_home):
            return f"this store is new, and the shop at {known.last_seen_home} looks like a copy for staging"
        return None

    @property
    def _address_keys(self) -> str:
        """The keys of the settings that hold the source's address, for a message."""
        if self._settings.upstream:
            return "upstream.url"
        return "shop.database_url or table_prefix" if self._settings.required_shop.database_url else "shop.url"

    async def _mismatch_on_mirrors(self, known: _KnownShop, timeout_seconds: float) -> str | None:
        """Return a message about the first mirror whose site says that another shop writes to it, or else None.

        A new store knows no shop, but a mirror's site remembers which shop has been writing to it.
        """
        for name in self._settings.mirrors:
            with suppress(ShopsyncError, TimeoutError):  # a mirror that is down must not delay the others
                async with asyncio.timeout(timeout_seconds), self._ownership(name, known.last_seen_home) as ownership:
                    if refusal := await ownership.refusal():
                        return refusal
        return None

    @asynccontextmanager
    async def _ownership(self, mirror: str, home: str) -> AsyncIterator["Ownership"]:
        from shopsync.writer.mirror_site import open_target  # slow to import
        from shopsync.writer.ownership import Ownership

        async with aclosing(open_target(self._settings, mirror)) as target:
            yield Ownership(self._settings, mirror, target, home)
