"""Keeps the queue of bulk hints. A bulk hint names, in one row, records that shopsync has written in one batch."""

from collections.abc import Collection, Iterable

from msgspec import Struct, convert
from sqlalchemy import func

from shopsync.runs.due_work import Condition, Work, WorkQueue
from shopsync.sources.database.patching import WrittenKeys
from shopsync.store.store import Store
from shopsync.store.tables import due_work

_ROWS_AT_ONCE = 50


class BulkHint(Struct):
    """The `details` of a bulk hint."""

    ids: list[int]
    # If only price, stock and other meta were written, these are the keys of that other meta. Otherwise it is None.
    other_keys: frozenset[str] | None


class BulkHints(WorkQueue):
    """The queue of bulk hints. Each is a `Work` whose `kind` is the collection, and whose `item` counts its IDs."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, "bulk-hints")

    async def next_due(self, enough_ids: int) -> list[Work]:
        """Returns the next due hints, and no more of them than it takes to name `enough_ids` records."""
        taken = list[Work]()
        for hint in await self.due(limit=_ROWS_AT_ONCE):
            if sum(one.item for one in taken) >= enough_ids:
                break
            taken.append(hint)
        return taken

    async def size_and_times(self, *where: Condition) -> tuple[int, list[float]]:
        """Returns how many IDs the matching hints have, and when the first and the last of those hints arrived."""
        columns = func.sum(due_work.c.item), func.min(due_work.c.added_at), func.max(due_work.c.added_at)
        ((size, *times),) = await self._store.rows(self.select(*columns).where(*where))
        return int(size or 0), times

    async def times_of(self, record_ids: Collection[int]) -> list[float]:
        """Returns the arrival time of each hint that names one of these records."""
        wanted = set(record_ids)
        return [hint.added_at for hint in await self.find() if not wanted.isdisjoint(ids_in(hint))]


def ids_in(work: Work) -> list[int]:
    return convert(work.details, BulkHint).ids


def written_keys_in(hints: Iterable[Work]) -> WrittenKeys:
    """Returns the products of which these hints say that only meta was written, each with its other keys."""
    written, whole = dict[int, frozenset[str]](), set[int]()
    for hint in (convert(work.details, BulkHint) for work in hints):
        if (keys := hint.other_keys) is None:
            whole.update(hint.ids)
        else:
            written |= {id_: keys | written[id_] if id_ in written else keys for id_ in hint.ids}
    return {id_: keys for id_, keys in written.items() if id_ not in whole}
