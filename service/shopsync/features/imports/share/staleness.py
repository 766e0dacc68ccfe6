"""Keeps the age of each supplier's offers, and tells when a sweep is due.

A sweep is a run that drops all of a supplier's offers, as a file with no rows would. It is due when no file has come
for too long, and when the settings no longer have the supplier.
"""

import time
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select

from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.store.clock import TOLERANCE_SECONDS, trusted_time
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import places

DAY = 86400
RETRY_SECONDS = 300
_PREFIX = "offers:"


class OfferAge(Struct):
    """What the store knows of one supplier's files and sweeps."""

    # The supplier's last file was imported at this time. Until `has_file`, it is when the supplier was first seen.
    fresh_at: float = 0
    has_file: bool = False
    # The last sweep since that file ran at this time, if there was one.
    swept_at: float = 0
    next_sweep_at: float = 0

    @property
    def may_be_swept(self) -> bool:
        """Whether the pause after the last sweep is over. One of over a day comes from a clock that was set back."""
        return not 0 < self.next_sweep_at - time.time() <= DAY


async def ages_of_suppliers(store: Store) -> dict[str, OfferAge]:
    """Returns the age of every supplier that the store knows, whether or not the settings still have it."""
    rows = await store.rows(select(places.c.name, places.c.place).where(places.c.name.startswith(_PREFIX)))
    return {name.removeprefix(_PREFIX): msgspec.json.decode(saved, type=OfferAge) for name, saved in rows}


async def has_only_former_suppliers(settings: Settings, store: Store) -> bool:
    """Whether the last supplier has left the settings, and the store still knows of it."""
    return bool(settings.shop and not settings.suppliers and await ages_of_suppliers(store))


async def note_former_suppliers(store: Store, names: Iterable[str]) -> None:
    """Has these suppliers swept, whose offers were found in the shop. A store that was lost does not know them."""
    for name in names:
        await SavedState(store, _PREFIX + name, OfferAge()).move(OfferAge(), OfferAge(has_file=True))


async def forget_suppliers(lease: Lease, names: Iterable[str]) -> None:
    async with lease.fenced() as connection:
        await connection.execute(places.delete().where(places.c.name.in_([_PREFIX + name for name in names])))


class Staleness:
    """The age of one supplier's offers. They are stale after `max_days` with no file, or never if that is 0."""

    def __init__(self, store: Store, name: str, max_days: float = 0) -> None:
        self._store = store
        self._saved = SavedState(store, _PREFIX + name, OfferAge())
        self._max_seconds = max_days * DAY

    async def note_file(self, lease: Lease) -> None:
        async with lease.fenced() as connection:
            await self._saved.put(connection, OfferAge(time.time(), has_file=True))

    async def note_sweep(self, lease: Lease, *, is_complete: bool) -> None:
        """Notes a sweep's start or end. Sweeps repeat daily, in case a hold was rejected or a sweep was undone."""
        now, pause = time.time(), DAY if is_complete else RETRY_SECONDS
        age = replace(await self._saved.load(), swept_at=now, next_sweep_at=now + pause)
        async with lease.fenced() as connection:
            await self._saved.put(connection, age)

    async def is_swept(self) -> bool:
        """Whether a sweep has begun since the last file."""
        return bool((await self._saved.load()).swept_at)

    async def is_stale(self) -> bool:
        return await self._is_stale(await self._saved.load())

    async def _is_stale(self, age: OfferAge) -> bool:
        stale_at = age.fresh_at + self._max_seconds
        is_old = self._max_seconds and age.fresh_at and time.time() > stale_at
        return bool(is_old) and await trusted_time(self._store) > stale_at

    async def is_sweep_due(self) -> bool:
        """Whether stale offers are to be dropped now. It starts the count for a supplier that has no age yet."""
        age, now = await self._saved.load(), time.time()
        if not age.fresh_at or age.fresh_at > now + TOLERANCE_SECONDS:  # The latter follows a clock that was set back.
            await self._saved.move(age, replace(age, fresh_at=now))
            return False
        return age.may_be_swept and await self._is_stale(age)

    async def claim_sweep(self) -> bool:
        """Whether the caller, of all processes, is the one to queue the sweep that is due."""
        age = await self._saved.load()
        claimed = replace(age, next_sweep_at=time.time() + RETRY_SECONDS)
        return age.may_be_swept and await self._saved.move(age, claimed)
