"""A store knows its shop. With any other, as in a copy for staging, nothing is sent until a person confirms a move.

A shop is known by the address that the settings give for it, and by the home address that it gives for itself. The
second tells two shops apart where the first is the same text, such as 127.0.0.1 on two machines.
"""

import asyncio
import dataclasses
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from shopsync.errors import ShopsyncError, UnavailableError, one_line
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.settings.values import signature_of
from shopsync.sources.source import Source
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store, store_url

if TYPE_CHECKING:
    from shopsync.destinations.mirror.ownership import Ownership

Step = Callable[[Lease], Awaitable[bool]]

_PATIENCE_SECONDS = 10
_SECONDS_BETWEEN_READ_CHECKS = 60
_LONGEST_HOME = 200
# A shop that gains a certificate, or drops its www, has not moved.
_SCHEME_AND_WWW = re.compile(r"^(https?://)?(www\.)?")
_WAY_OUT = (
    "Nothing is sent to any destination. In a copy, as for staging, take the live destinations out of the settings"
    " first. Then, or if the shop has really moved, run `shopsync confirm-move`"
)


class MovedError(UnavailableError):
    code = "shop_moved"


class _KnownShop(Struct, frozen=True):
    # The signature of its address in the settings. Empty while the store knows no shop.
    address: str = ""
    home: str = ""
    # The home that the source gave last, which stands in while the source is down.
    last_seen_home: str = ""


def _comparable(home: str) -> str:
    return _SCHEME_AND_WWW.sub("", one_line(home, _LONGEST_HOME).lower()).rstrip("/")


class Moves:
    def __init__(self, settings: Settings, store: Store, source: Source) -> None:
        self._settings = settings
        self._source = source
        self._address = signature_of(settings.source.address)
        self._known = SavedPlace(store, "shop", _KnownShop())
        self._next_read_check = 0.0
        self._mirrors_told: set[str] = set()

    @property
    def has_destinations(self) -> bool:
        settings = self._settings
        uploads_files = any(one.upload_to for one in settings.imports.values())
        return bool(
            settings.mirrors or settings.subscribers or settings.marketplaces or settings.images or uploads_files
        )

    def guard(self, job: Job, mirror: str | None = None) -> Job:
        """The same job, but failing while the shop is not the store's. `mirror` names the site that it writes to."""
        return dataclasses.replace(job, step=self.guard_step(job.step, mirror))

    def guard_step(self, step: Step, mirror: str | None = None) -> Step:
        async def guarded_step(lease: Lease) -> bool:
            await self.check(mirror)
            has_more = await step(lease)
            if mirror and not lease.is_dry:
                await self._tell_home(mirror)
            return has_more

        return guarded_step

    async def check(self, mirror: str | None = None) -> None:
        """Call before anything is sent. A mirror that this shop has taken over by force needs no other confirmation."""
        known = await self._look(_PATIENCE_SECONDS)
        if not (cause := await self._cause(known)):
            if not known.address and known.last_seen_home:
                await self._adopt(known, known.last_seen_home)
            return
        if mirror:
            async with self._ownership(mirror, known.last_seen_home) as ownership:
                if await ownership.is_taken_over():
                    return
        raise MovedError(f"{cause}. {_WAY_OUT}")

    async def refusal(self, patience_seconds: float = _PATIENCE_SECONDS) -> str | None:
        """Why nothing is sent, if that is so."""
        cause = await self._cause(await self._look(patience_seconds), patience_seconds)
        return cause and f"{cause}. {_WAY_OUT}"

    async def check_read(self) -> None:
        """Call before storing what the source has said. A store that knows no shop yet adopts this one."""
        if time.monotonic() < self._next_read_check:
            return
        known = await self._look(_PATIENCE_SECONDS)
        cause = await self._cause(known)
        if not (known.address or cause):
            await self._adopt(known, known.last_seen_home)
        # A copy of the settings shares a store on a server with the original, whose workers would send what it reads.
        if cause and known.address and store_url(self._settings).get_backend_name() != "sqlite":
            raise MovedError(f"{cause}, so it is not read: a copy needs a store_url of its own. {_WAY_OUT}")
        self._next_read_check = time.monotonic() + _SECONDS_BETWEEN_READ_CHECKS

    async def confirm(self) -> bool:
        """Makes the settings' shop the store's own, and its mirrors' too. Says whether that was a move."""
        home = _comparable(await self._source.home())
        known = await self._note_home(home)
        if not await self._cause(known):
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
        """Gives one mirror's site to the settings' shop, and confirms nothing else."""
        known = await self._look(_PATIENCE_SECONDS)
        async with self._ownership(mirror, known.last_seen_home) as ownership:
            if not known.address and await ownership.refusal():
                # The site's word is all that tells a new store of the other shop, and is about to be replaced.
                owner = await ownership.owner()
                await self._known.move(known, replace(known, address=owner.address, home=owner.home))
            await ownership.claim(by_force=True)

    async def _tell_home(self, mirror: str) -> None:
        """Leaves the shop's home address on the mirror's site, for a copy that has no store to find."""
        if mirror not in self._mirrors_told and (home := (await self._known.load()).last_seen_home):
            async with self._ownership(mirror, home) as ownership:
                await ownership.claim()
            self._mirrors_told.add(mirror)

    async def _look(self, patience_seconds: float) -> _KnownShop:
        home = ""
        with suppress(UnavailableError, TimeoutError):  # a shop that is down holds up no destination
            async with asyncio.timeout(patience_seconds):
                home = _comparable(await self._source.home())
        return await self._note_home(home)

    async def _note_home(self, home: str) -> _KnownShop:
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
        """False if another process has just changed what the store knows."""
        return await self._known.move(known, _KnownShop(self._address, home, home))

    async def _cause(self, known: _KnownShop, patience_seconds: float = _PATIENCE_SECONDS) -> str | None:
        if not known.address:
            return await self._word_of_mirrors(known, patience_seconds)
        if known.address != self._address:
            return f"the settings name another shop than this store has been reading: {self._address_keys} has changed"
        if known.home and known.home != known.last_seen_home:
            return f"this store has been reading the shop at {known.home}, and its source is now {known.last_seen_home}"
        return None

    @property
    def _address_keys(self) -> str:
        if self._settings.upstream:
            return "upstream.url"
        return "shop.database_url or table_prefix" if self._settings.required_shop.database_url else "shop.url"

    async def _word_of_mirrors(self, known: _KnownShop, patience_seconds: float) -> str | None:
        """A new store has no past of its own, but a mirror's site remembers which shop has been writing to it."""
        for name in self._settings.mirrors:
            with suppress(ShopsyncError, TimeoutError):  # nor does a mirror that is down hold up any other
                async with asyncio.timeout(patience_seconds), self._ownership(name, known.last_seen_home) as ownership:
                    if refusal := await ownership.refusal():
                        return refusal
        return None

    @asynccontextmanager
    async def _ownership(self, mirror: str, home: str) -> AsyncIterator["Ownership"]:
        from shopsync.destinations.mirror.ownership import Ownership  # slow to import
        from shopsync.writer.target import Target

        async with aclosing(Target(f"the mirror {mirror}", self._settings.mirrors[mirror])) as target:
            yield Ownership(self._settings, mirror, target, home)
