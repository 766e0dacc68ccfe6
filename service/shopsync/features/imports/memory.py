"""What an import remembers from one run to the next."""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from shopsync.features.imports.fetch.dating import FileVersion, Sighting
from shopsync.runs.lease import Lease
from shopsync.store.saved_state import SavedState


class UncheckedFile(Struct):
    """A file that was compared only with the copy of a shop that is reached through REST: see `recheck`."""

    file_id: int
    run_id: int
    # The copy had every save up to this time, by the shop's clock.
    copied_at: float
    # This is a serialised bitmap of the posts that the file has rows for.
    ids: bytes


class ImportState(Struct):
    """The state that an import saves between its runs."""

    newest: FileVersion = field(default_factory=FileVersion)
    # These are the source's files whose modified time was in the future, by name.
    sightings: dict[str, Sighting] = field(default_factory=dict)
    # These name a fetched file that is yet to be written in full, and the last run that tried.
    pending_id: int = 0
    pending_run: int = 0

    # These describe the last file that was judged: its ID, and whether it ended with a line break.
    judged_id: int = 0
    ended_its_line: bool = False
    # This is that file's digest, if its last row was rejected for lacking the line break that earlier files had. The
    # row is then rejected again if the same file is imported again.
    doubted: str = ""
    # The last whole file had this many rows that named no product.
    nameless_rows: int = 0
    # This stays true until the shop is found to have no former import's ledger that this one is yet to take over.
    may_inherit: bool = True
    # The last audit ended at this time. Until there has been one, it is when the first file did.
    audited_at: float = 0
    # These are for `recheck`: when the last file was read, that file if it awaits a recheck, and a serialised bitmap of
    # the posts whose recheck could not be done.
    arrived_at: float = 0
    unchecked: UncheckedFile | None = None
    missed_ids: bytes = b""

    # These describe the last fetch from an ERP: the run that is making it, when it began, and why it failed.
    fetch_run: int = 0
    fetched_at: float = 0
    failure: str = ""
    # A run was last at work on that fetch at this time. Runs that were asked for earlier share the fetch.
    settled_at: float = 0


class ImportMemory(SavedState[ImportState]):
    """An import's saved `ImportState`. Only the worker that holds the lease (lock) on the import's run changes it."""

    async def note(self, lease: Lease, **changes: Any) -> None:
        """Saves new values for some fields. Raises if this worker has lost its lease (lock) on the run."""
        facts = replace(await self.load(), **changes)
        async with self._store.write() as connection:
            await lease.check(connection)
            await self.put(connection, facts)
