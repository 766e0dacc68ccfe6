"""Decides whether an import's run must fetch a new file, and gives the run a kept (stored) copy to import."""

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import tzinfo
from itertools import dropwhile
from tempfile import TemporaryFile
from typing import IO

from sqlalchemy import select

from shopsync.core.errors import NotFoundError, ShopsyncError, UnavailableError
from shopsync.features.imports.fetch.dating import CLOCK_SLACK_SECONDS, FAR_AHEAD_SECONDS, FileVersion
from shopsync.features.imports.fetch.erp.fetch import ErpFetch
from shopsync.features.imports.fetch.inbox import Inbox
from shopsync.features.imports.fetch.kept import KeptFiles
from shopsync.features.imports.memory import ImportMemory
from shopsync.runs.gate.gate import Gate
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.run import RunState
from shopsync.settings.import_files import FileSource
from shopsync.store.store import Store
from shopsync.store.tables import runs

# This is not 0, which stands for a time that a server does not tell.
_LONG_AGO = 1.0


@dataclass
class Intake(ABC):
    """Gets an import's next file, from a file source or from an ERP."""

    store: Store
    files: KeptFiles
    memory: ImportMemory

    @abstractmethod
    async def next_file(self, lease: Lease, warnings: list[str]) -> int:
        """Returns the ID of the kept file to import, fetching one if that is due, or 0 if there is nothing to do."""

    @abstractmethod
    async def sample(self, lease: Lease, into: IO[bytes]) -> str:
        """Fetches the source's latest file into `into` for a dry run, and returns its name."""

    async def _claim_pending_file(self, lease: Lease) -> int:
        """Assigns to this run the file that an earlier run left unfinished, and returns the file's ID.

        It returns 0 if there is no such file, or if a person cancelled the earlier run.
        """
        facts = await self.memory.load()
        if not facts.pending_id:
            return 0
        cancelled = select(runs.c.id).where(runs.c.id == facts.pending_run, runs.c.state == RunState.CANCELLED.value)
        pending_id = 0 if await self.store.rows(cancelled) else facts.pending_id
        await self.memory.note(lease, pending_id=pending_id, pending_run=lease.run_id)
        return pending_id


@dataclass
class FileIntake(Intake):
    """Gets files from a folder, an SFTP or FTP server, or a web address."""

    source: FileSource
    # This gives the time zone of the dates in files' names, which may have to be read from the shop.
    zone: Callable[[], Awaitable[tzinfo]]
    gate: Gate

    async def next_file(self, lease: Lease, warnings: list[str]) -> int:
        pending_id = await self._claim_pending_file(lease)
        if self.source.every_file:
            # A later file would not make up for this one.
            if pending_id and not (await self.files.get(pending_id)).fault:
                return pending_id
            if await self.gate.hold():
                lease.progress.notes.append("later files wait until the hold is approved or cancelled")
                return 0
        inbox = Inbox(self.source, await self.zone(), self.files.max_bytes)
        facts = await self.memory.load()
        inbox.last, inbox.sightings = facts.newest, facts.sightings
        if facts.newest.is_ahead:
            inbox.last_taken_at = await self._taken_at(facts.newest)
        with TemporaryFile() as file:
            export = await inbox.fetch(file)
            if (inbox.last, inbox.sightings) != (facts.newest, facts.sightings):
                await self.memory.note(lease, newest=inbox.last, sightings=inbox.sightings)
            lease.progress.notes += inbox.notes
            warnings += inbox.warnings
            if not export:
                # A run that takes every file looks once more after its last.
                if not (pending_id or inbox.notes or inbox.warnings or lease.progress.imported):
                    lease.progress.notes.append("there is no new file")
                return pending_id
            kept = await self.files.add(file, export.name, export.exported_at if export.is_dated else None)
        await self.memory.note(lease, newest=export, pending_id=kept.id, pending_run=lease.run_id)
        return kept.id

    async def _taken_at(self, last: FileVersion) -> float:
        """Returns a substitute date for the last imported file, whose own date lies in the future.

        Files dated up to the substitute date then count as old.
        """
        now = time.time()
        up_to_it = list(dropwhile(lambda kept: kept.name != last.name, await self.files.all()))
        leads = [kept.exported_at - kept.kept_at for kept in up_to_it[:2]]
        if len(leads) == 2 and all(CLOCK_SLACK_SECONDS < lead < FAR_AHEAD_SECONDS for lead in leads):
            return now  # the source's clock is always ahead, so all that it dates earlier is older
        # If our own clock was ahead, the file was taken at some time after the last one that has a believable time.
        return next((kept.kept_at for kept in up_to_it if kept.kept_at <= now), _LONG_AGO)

    async def sample(self, lease: Lease, into: IO[bytes]) -> str:
        inbox = Inbox(self.source, await self.zone(), self.files.max_bytes)
        if not (export := await inbox.fetch(into)):
            raise NotFoundError("; ".join(inbox.notes + inbox.warnings) or "the source has no file")
        return export.name


@dataclass
class ErpIntake(Intake):
    """Gets an ERP's rows as a file. Calls have a daily quota, so only the schedule or a person starts a fetch."""

    fetch: ErpFetch
    job: Job

    async def next_file(self, lease: Lease, warnings: list[str]) -> int:
        facts = await self.memory.load()
        # A run that was asked for before the last one ended, as after a crash, shares that one's copy.
        is_asked_for = lease.created_at > facts.settled_at and facts.pending_run != lease.run_id
        if lease.trigger.is_retry:
            is_asked_for &= self.job.next_due(facts.fetched_at) <= time.time()
        if is_asked_for or facts.fetch_run == lease.run_id:
            return await self._fetch_now(lease, is_resumed=facts.fetch_run == lease.run_id)
        if facts.failure:
            raise UnavailableError(f"{facts.failure}; only the schedule or a person makes a new call")
        lease.progress.notes.append("no call was made: this run shares the last fetch")
        return await self._claim_pending_file(lease)

    async def _fetch_now(self, lease: Lease, *, is_resumed: bool) -> int:
        """Fetches the query and returns the kept file's ID. A failure is remembered, so that retries make no call."""
        if not is_resumed:
            await self.memory.note(lease, fetch_run=lease.run_id, fetched_at=time.time(), failure="")
        with TemporaryFile() as file:
            try:
                file_id = await self._keep(lease, file)
            except LeaseLostError:
                raise
            except ShopsyncError as error:
                await self.memory.note(lease, fetch_run=0, failure=str(error))
                await self.fetch.forget(lease)
                raise
        await self.memory.note(lease, fetch_run=0, pending_id=file_id, pending_run=lease.run_id)
        await self.fetch.forget(lease)
        return file_id

    async def _keep(self, lease: Lease, file: IO[bytes]) -> int:
        await self.fetch.into(file, lease)
        return (await self.files.add(file, self.fetch.file_name, time.time())).id

    async def sample(self, lease: Lease, into: IO[bytes]) -> str:
        try:
            file_id = await self._keep(lease, into)
        finally:
            await self.fetch.forget(lease)
        lease.progress.notes.append(f"the reply is kept: --replay {file_id} imports it with no further call")
        return self.fetch.file_name
