"""Queues follow-ups: the work that a write leaves for later, such as recounting terms and purging caches.

A follow-up is saved in shopsync's database before the write commits on the site, so a crash loses no follow-up.
"""

import time
from enum import StrEnum

from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.store import Store
from shopsync.store.tables import due_work


class FollowUpKind(StrEnum):
    """The kinds of follow-up. `Upkeep` does each of them."""

    RECOUNT = "recount"
    PURGE = "purge"
    SALE = "sale"
    # This finds the sales that a wrong clock may have started or ended early.
    FIND_SALES = "find_sales"
    # This tells the catalogue and the features of a change, since no webhook will.
    ANNOUNCE = "announce"


class FollowUp(Work, frozen=True):
    """Work to do after a write, at `due_at` or later.

    `details` is a `StaleCaches` for a purge, an `Announcement` for an announcement, and otherwise a list of IDs.
    """

    kind: FollowUpKind


class FollowUpQueue(WorkQueue):
    """One site's follow-ups."""

    def __init__(self, store: Store, site: str) -> None:
        super().__init__(store, f"follow-ups:{site}")

    async def due_kinds(self) -> set[FollowUpKind]:
        query = self.select(due_work.c.kind).distinct().where(due_work.c.due_at <= time.time())
        return {FollowUpKind(row.kind) for row in await self._store.rows(query)}

    async def newest_due(self, kind: FollowUpKind, limit: int = 1000) -> list[Work]:
        """Returns the due follow-ups of one kind, newest first, so that a recent write need not wait for a backlog."""
        return await self.due(due_work.c.kind == kind.value, limit=limit, newest_first=True)

    async def set_due(self, kind: FollowUpKind, due_at: float) -> None:
        """Reschedules all of the site's follow-ups of one kind."""
        await self.reschedule(due_at, due_work.c.kind == kind.value)
