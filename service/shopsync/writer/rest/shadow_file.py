"""Makes the file of a shadow, shopsync's local copy of a shop, and saves it for later processes to start from.

Each process works on a file of its own. A saved file holds its own state, so one that is old, or comes from a backup,
only makes the next process read more. One that is missing or damaged makes it read everything.
"""

import asyncio
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec

from shopsync.core.logs import log
from shopsync.settings.values import short_digest
from shopsync.wordpress.site import sqlite_schema
from shopsync.writer.rest.listing import FIELDS
from shopsync.writer.rest.news import NewsPosition
from shopsync.writer.rest.terms import ListedTerms

_ABANDONED_SECONDS = 3600


class ShadowState(msgspec.Struct):
    """What is known about a shadow beside its tables. Times are by the shop's clock."""

    # This is when the last listing of every product began. It is 0 while another is needed.
    listed_at: float = 0
    # This is when the shadow last began to ask what had changed.
    refreshed_at: float = 0
    # This is the digest of the shop's settings at the last listing.
    options_digest: str = ""
    news: NewsPosition = NewsPosition()
    terms: ListedTerms = msgspec.field(default_factory=ListedTerms)
    # Every product up to this ID has been seen.
    listed_up_to: int = 0
    # The shop counts this many products that it does not show, such as those that the key's user may not read.
    unshown: int = 0
    # This says whether Cost of Goods Sold is switched on, which only a product's reply tells.
    keeps_costs: bool = True
    # These posts have not been read since a change of them was sent. Each has the moment of that: see `Shadow.now`.
    sent: dict[int, int] = {}
    # This has, for each post type other than products, when the shadow last began to ask what had changed.
    surveyed_at: dict[str, float] = {}


class ShadowFile:
    """A process's own shadow file, and the place where it is saved, if there is one."""

    def __init__(self, own: Path, saved: Path | None, address: str) -> None:
        self._own = own
        self._saved = saved
        self._address = address

    @property
    def _origin(self) -> str:
        """A digest of the site's address and of the release. A file with another is not used."""
        return short_digest(f"{self._address} {version('shopsync')} {FIELDS} {sqlite_schema()}")

    async def make(self) -> ShadowState:
        """Makes the process's file from the saved one, or else with empty tables. Returns its state."""
        return await asyncio.to_thread(self._make)

    def _make(self) -> ShadowState:
        try:
            if state := self._load():
                return state
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            log.warning("shadow.not_loaded", reason=type(error).__name__)
        self._own.unlink(missing_ok=True)
        with closing(sqlite3.connect(self._own)) as database:
            database.executescript(f"BEGIN; {sqlite_schema()} CREATE TABLE state (origin TEXT, state BLOB); COMMIT;")
        return ShadowState()

    def _load(self) -> ShadowState | None:
        if not (self._saved and self._saved.exists()):
            return None
        shutil.copyfile(self._saved, self._own)
        with closing(sqlite3.connect(self._own)) as database:
            row = database.execute("SELECT state FROM state WHERE origin = ?", [self._origin]).fetchone()
            if not row or database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return None
        state = msgspec.json.decode(row[0], type=ShadowState)
        state.sent = dict.fromkeys(state.sent, 0)  # Moments mean nothing to another process.
        return state

    async def save(self, state: ShadowState) -> None:
        """Replaces the saved file. Nothing may write to the process's own meanwhile. A failure is only logged."""
        try:
            if self._saved:
                await asyncio.to_thread(self._save, self._saved, msgspec.json.encode(state))
        except (OSError, sqlite3.Error) as error:
            log.warning("shadow.not_saved", reason=str(error))

    def _save(self, saved: Path, state: bytes) -> None:
        saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        prefix = f"{saved.name}."
        for draft in saved.parent.glob(f"{prefix}*"):  # A killed process leaves its draft.
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    draft.unlink()
        with NamedTemporaryFile(dir=saved.parent, prefix=prefix, delete=False) as file:
            try:
                shutil.copyfile(self._own, file.name)
                with closing(sqlite3.connect(file.name)) as database, database:
                    database.execute("DELETE FROM state")
                    database.execute("INSERT INTO state VALUES (?, ?)", (self._origin, state))
                os.fsync(file.fileno())
                Path(file.name).replace(saved)
            finally:
                Path(file.name).unlink(missing_ok=True)
