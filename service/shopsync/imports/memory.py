"""What an import remembers from one run to the next."""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.imports.dating import Export, Sighting
from shopsync.runs.lease import Lease
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store


class Facts(Struct):
    newest: Export = field(default_factory=Export)
    # Of the source's files whose modified time was in the future, by name.
    sightings: dict[str, Sighting] = field(default_factory=dict)
    # A fetched file that is yet to be written in full, and the last run that tried.
    pending_id: int = 0
    pending_run: int = 0

    # Of the last file that was judged.
    judged_id: int = 0
    ended_its_line: bool = False
    # The digest of the last file, if its last row was rejected for breaking that habit.
    doubted: str = ""
    nameless_rows: int = 0
    # Until the shop is found to have no ledger of a former import that this one is yet to take over.
    may_inherit: bool = True

    # Of the last fetch from an ERP: the run that is at it, when it began, and why it failed.
    fetch_run: int = 0
    fetched_at: float = 0
    failure: str = ""
    # When a run was last at work on that fetch.
    settled_at: float = 0


class Memory:
    """Only the holder of the import's lease changes it."""

    def __init__(self, store: Store, job_name: str) -> None:
        self._store = store
        self._place = SavedPlace(store, job_name, Facts())
        self.load = self._place.load

    async def note(self, lease: Lease, **news: Any) -> None:
        facts = replace(await self.load(), **news)
        async with self._store.write() as connection:
            await lease.check(connection)
            await self.put(connection, facts)

    async def put(self, connection: AsyncConnection, facts: Facts) -> None:
        await self._place.put(connection, facts)
