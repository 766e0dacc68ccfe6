"""Follows the binary log in one process at a time, stores hints for its changes, and saves how far it has got."""

import asyncio
import dataclasses
import math
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.binlog.changes import TABLES, Changes, RowFilter
from shopsync.features.binlog.decoder import Batch, LogDecoder
from shopsync.features.binlog.hinting import add_hints
from shopsync.features.binlog.position import LostPositionError
from shopsync.features.binlog.reader import LogReader
from shopsync.features.binlog.scans import ScanRequests
from shopsync.features.binlog.server import LogFiles, LogServer, MissingPrivilegeError, ServerSettings
from shopsync.features.binlog.state import LogState, saved_log_state
from shopsync.framework.parts import Parts
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.store.installation import installation_id

# The server's settings and files are looked at again this often.
CHECK_SECONDS = 10
# Where the server can't tell when a transaction has become visible, its records are read again after this long. It is
# longer than MySQL waits for a semi-synchronous replica by default.
SECOND_READ_SECONDS = 15
_SECOND_READS_AT_ONCE = 10
_ANSWER_SECONDS = 30
_LONGEST_STEP_SECONDS = 0.5
_BACKOFF = Backoff(0.5, 5)
_VISIBILITY_BACKOFF = Backoff(0.005, 0.2)


class LogFollower:
    """Does the following, a step at a time. Every worker has one, and the one that holds the lease reads the log.

    The lease is the saved state's `holder`. It lapses when another process has seen the state stand still for
    `sync.lease_seconds`, so no clocks are compared. A former holder that wakes up can only add needless hints.

    After any failure, it connects again and reads on from the last position whose hints are stored.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._server = LogServer(parts.settings.required_shop)
        self._row_filter = RowFilter(parts.settings, [key for one in parts.features for key in one.shop_keys])
        self._scans = ScanRequests(parts)
        self._second_reads = WorkQueue(parts.store, "second-reads")
        self._name = secrets.token_hex(8)
        self._lease_seconds = parts.settings.sync.lease_seconds
        self._saved = saved_log_state(parts.store)
        # The first is the state as we last saw it in the store, and the second is what the holder will save next.
        self._stored = self._state = LogState()
        self._stored_at = -math.inf
        self._reader: LogReader | None = None
        self._failures = 0
        self._check_at = self._retry_at = -math.inf

    async def advance(self) -> bool:
        """Takes one step, and returns whether to take the next at once."""
        if not await self._hold_lease():
            return False
        await self._scans.ask_if_due()
        if time.monotonic() < self._retry_at:
            return False
        try:
            await self._follow()
        except BaseException as error:
            await self._disconnect()
            if not isinstance(error, UnavailableError):
                raise
            if isinstance(error, MissingPrivilegeError):
                await self._server.aclose()  # only a new session has a global privilege that is granted meanwhile
            self._note_failure(error)
        return True

    async def aclose(self) -> None:
        """Disconnects, saves the position, and lets another process take over at once."""
        await self._disconnect()
        if self._stored.holder == self._name:
            with suppress(UnavailableError):
                await self._save(holder="")
        await self._server.aclose()

    async def _hold_lease(self) -> bool:
        """Takes or renews the lease if that is possible and due, and returns whether this process has it.

        A process that has lost the lease stops reading the log here.
        """
        if self._stored.holder == self._name:
            # Saving is itself logged if the store is on the shop's server. So a new position alone never causes it.
            has_news = replace(self._state, position=self._stored.position) != self._stored
            is_due = has_news or time.monotonic() > self._stored_at + self._lease_seconds / 3
            if not is_due or await self._save(holder=self._name):
                return True
        await self._disconnect()
        if (found := await self._saved.load()) != self._stored or self._stored_at == -math.inf:
            self._stored_at = time.monotonic()
        self._stored = self._state = found
        self._scans.is_wanted = False
        if found.holder not in ("", self._name) and time.monotonic() < self._stored_at + self._lease_seconds:
            return False
        if found.wants_scan:
            self._scans.note_need(at_once=True)
        return await self._save(holder=self._name)

    async def _save(self, holder: str) -> bool:
        """Saves the state, unless another process has changed it. Returns whether it did."""
        new = replace(self._state, holder=holder, seen_at=time.time(), wants_scan=self._scans.is_wanted)
        if not await self._saved.move(self._stored, new):
            return False
        self._stored, self._state, self._stored_at = new, new, time.monotonic()
        return True

    def _note(self, **news: Any) -> None:
        self._state = replace(self._state, **news)

    def _note_failure(self, error: UnavailableError) -> None:
        if isinstance(error, LostPositionError) and self._state.position:
            self._note_gap(str(error))
            return
        if str(error) != self._state.fault:
            log.warning("binlog.failed", reason=str(error))
        self._note(fault=str(error))
        self._failures += 1
        self._retry_at = time.monotonic() + _BACKOFF.after(self._failures)

    def _note_gap(self, reason: str) -> None:
        """Forgets the position. The next connection then starts at the log's end, and asks for a scan."""
        log.warning("binlog.gap", reason=reason)
        self._note(position=None, gap=reason, gap_at=time.time())

    async def _follow(self) -> None:
        """Connects if need be, and acts on one batch of changes, or waits a moment for one."""
        if not self._reader:
            self._reader = await self._connect()
        elif time.monotonic() > self._check_at:
            await self._check_server()
        decoder = self._reader.decoder
        batch = await self._reader.next_batch(min(_LONGEST_STEP_SECONDS, self._lease_seconds / 6))
        if not decoder.is_open:
            return
        if batch.changes:
            await self._act_on(batch, decoder)
        await self._repeat_due_hints()
        if self._state.fault or not self._state.position:
            log.info("binlog.followed", file=batch.position.file, offset=batch.position.offset)
            self._note(seen_at=time.time())  # so that this position is saved at once
        self._note(position=batch.position, fault="")
        self._failures = 0

    async def _connect(self) -> LogReader:
        settings, files = await self._check_server()
        async with _answered_in_time():
            layout = await self._server.layout(TABLES)
        start, installation = self._state.position or files.end, await installation_id(self._parts.store)
        decoder = LogDecoder(start, layout, self._row_filter, installation, is_mariadb=settings.is_mariadb)
        return LogReader(self._server.pool, decoder)

    async def _disconnect(self) -> None:
        if reader := self._reader:
            self._reader = None
            await reader.aclose()

    async def _check_server(self) -> tuple[ServerSettings, LogFiles]:
        """Raises unless the server logs the shop's rows, and still has all that follows our position."""
        async with _answered_in_time():
            settings = await self._server.settings()
            if fault := settings.fault:
                raise LostPositionError(fault)
            files = await self._server.files(settings)
        if files.leaves_shop_out:
            raise LostPositionError("binlog_do_db or binlog_ignore_db leaves the shop's database out")
        if self._state.position:
            files.check_reaches(self._state.position)
        self._check_at = time.monotonic() + CHECK_SECONDS
        return settings, files

    async def _act_on(self, batch: Batch, decoder: LogDecoder) -> None:
        """Waits until the batch's changes can be read, and then stores their hints or notes that a scan is wanted."""
        async with _answered_in_time():
            attempts = 0
            while (is_visible := await self._server.is_visible(*batch.last_commit)) is False:
                attempts += 1
                await asyncio.sleep(_VISIBILITY_BACKOFF.after(attempts))
            if batch.changes.scan_reason:  # which may be an ALTER TABLE
                decoder.layout = await self._server.layout(TABLES)
        await self._add_hints(batch.changes)
        if is_visible is None and (hinted := dataclasses.replace(batch.changes, scan_reason="")):
            await self._second_reads.put([Work(details=hinted, due_at=time.time() + SECOND_READ_SECONDS)])

    async def _repeat_due_hints(self) -> None:
        for work in await self._second_reads.due(limit=_SECOND_READS_AT_ONCE):
            await self._add_hints(convert(work.details, Changes))
            await self._second_reads.finish([work])

    async def _add_hints(self, changes: Changes) -> None:
        if reason := await add_hints(self._parts, changes):
            if not self._scans.is_wanted:
                log.info("binlog.scan_wanted", reason=reason)
                self._note(scan_reason=reason, scan_at=time.time())
            self._scans.note_need(at_once=not self._state.position)


@asynccontextmanager
async def _answered_in_time() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            yield
    except TimeoutError:
        raise UnavailableError(f"the server has not answered, or not committed, for {_ANSWER_SECONDS} s") from None
