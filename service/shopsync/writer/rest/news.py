"""Tells which products shopsync has seen change while reading the shop for its feed.

Webhooks, the plugin's notices and the sweep find changes that leave a product's modified time as it was.
"""

import time

from msgspec import Struct
from sqlalchemy import func, select

from shopsync.catalogue.cursor import Cursor
from shopsync.catalogue.feed import Feed, LostHistoryError
from shopsync.settings import PRODUCTS
from shopsync.store.store import Store
from shopsync.store.tables import entries, last_hints, runs

# A hint is dated before it is committed, and by another process's clock.
_OVERLAP_SECONDS = 30
_OF_PRODUCTS = entries.c.collection == PRODUCTS


class NewsPosition(Struct, frozen=True):
    """How far the news has been followed: the feed's cursor, the time, and the ID of the latest reconciliation."""

    cursor: Cursor = Cursor()
    asked_at: float = 0
    reconciliation: int = 0


class ShopNews:
    """Reads the catalogue's changes and the latest hints from the store. It asks the shop nothing."""

    def __init__(self, store: Store, feed: Feed, reconcile_job: str) -> None:
        self._store = store
        self._feed = feed
        self._reconcile_job = reconcile_job

    async def position(self) -> NewsPosition:
        newest = select(entries.c.change_number, entries.c.history).order_by(entries.c.change_number.desc()).limit(1)
        rows = await self._store.rows(newest.where(_OF_PRODUCTS))
        ((run_id,),) = await self._store.rows(select(func.max(runs.c.id)).where(runs.c.job == self._reconcile_job))
        return NewsPosition(Cursor(*rows[0]) if rows else Cursor(), time.time(), run_id or 0)

    async def ids_between(self, old: NewsPosition, new: NewsPosition) -> set[int] | None:
        """Returns the IDs of the posts that may have changed, or None if every product must be read again.

        That is so after a reconciliation, and if the store was lost or restored.
        """
        if new.reconciliation != old.reconciliation:
            return None
        try:
            await self._feed.page(PRODUCTS, old.cursor, limit=1, wait=0, rules=None)
        except LostHistoryError:
            return None
        changed = select(entries.c.record_id).where(_OF_PRODUCTS, entries.c.change_number > old.cursor.change_number)
        hinted = select(last_hints.c.record_id).where(last_hints.c.taken_at > old.asked_at - _OVERLAP_SECONDS)
        return {row.record_id for row in await self._store.rows(changed.union(hinted))}
