"""All that a person can ask for, whether by the dashboard, the API or a command. Each request is logged."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import msgspec
from msgspec import Struct
from sqlalchemy import select

from shopsync.catalogue.readings import State
from shopsync.errors import ShopsyncError, TooLargeError, UsageError
from shopsync.logs import log
from shopsync.runs.run import Run, as_time
from shopsync.runtime.imports import PREVIEW
from shopsync.runtime.retention import UNDO
from shopsync.runtime.service import Service
from shopsync.store.store import Store
from shopsync.store.tables import actions, records

_KEPT = 20_000
# Starts the scan that stands in for dropped webhooks, which no later clearing may cancel.
_CLEARING = "clearing"


class Outcome(Struct):
    message: str
    # The run that was started, or acted on.
    run: Run | None = None


class LoggedAction(Struct):
    asked_at: datetime | None
    via: str
    caller: str
    action: str
    subject: str
    run_id: int | None
    refusal: str | None


@dataclass
class _Entry:
    run_id: int | None = None
    refusal: str | None = None


async def logged_actions(store: Store, limit: int) -> list[LoggedAction]:
    rows = await store.rows(select(actions).order_by(actions.c.id.desc()).limit(limit))
    return [LoggedAction(as_time(row.asked_at), *row[2:]) for row in rows]


class Actions:
    def __init__(self, service: Service, via: str, caller: str = "") -> None:
        """`via` is "dashboard", "api" or "command"."""
        self._service = service
        self._via = via
        self._caller = caller

    @asynccontextmanager
    async def logging(self, action: str, subject: object = "") -> AsyncIterator[_Entry]:
        entry = _Entry()
        try:
            yield entry
        except ShopsyncError as error:
            entry.refusal = str(error)[:1000]
            await self._log(action, subject, entry)
            raise
        await self._log(action, subject, entry)

    @asynccontextmanager
    async def receiving(self, name: str) -> AsyncIterator[None]:
        """Around the arrival of an upload. One that is too large never gets as far as `upload`."""
        try:
            yield
        except TooLargeError as error:
            await self._log("upload", name, _Entry(refusal=str(error)))
            raise

    async def _log(self, action: str, subject: object, entry: _Entry) -> None:
        row = {"via": self._via, "caller": self._caller[:64], "action": action, "subject": str(subject)[:128]}
        log.info("action.refused" if entry.refusal else "action.taken", **row, **vars(entry))
        async with self._service.store.write() as connection:
            added = await connection.execute(actions.insert(), row | vars(entry) | {"asked_at": time.time()})
            await connection.execute(actions.delete().where(actions.c.id <= added.lastrowid - _KEPT))

    async def _request(self, entry: _Entry, job: str, place: Any = None, started_by: str = "") -> Run:
        return self._hand_over(entry, await self._service.request_run(job, started_by or self._via, place))

    def _hand_over(self, entry: _Entry, run: Run) -> Run:
        entry.run_id = run.id
        if self._via != "command":  # which does the work itself
            self._service.wakeups.send(run.job)
        return run

    async def run(self, job: str, place: Any = None, started_by: str = "") -> Run:
        async with self.logging("run", job) as entry:
            return await self._request(entry, job, place, started_by)

    async def resync(self, job: str, *, takes_over: bool = False) -> Run:
        """Do it all again, whatever is believed to be in step. Taking a mirror over from another shop is apart."""
        service, (kind, _, name) = self._service, job.partition(":")
        async with self.logging("resync", job) as entry:
            await service.check_can_run(job)
            if kind == "push" and name in service.prices.marketplaces:
                from shopsync.destinations.marketplaces.marketplace import FORCE

                await service.runs.cancel_active(job)
                return await self._request(entry, job, FORCE)
            if kind == "push":
                await service.destinations.forget(name, takes_over=takes_over)
            if kind == "import":
                return await self._replay(entry, name, None)
            return await self._request(entry, "reconcile" if job in ("incremental", "sweep") else job)

    async def retry(self, job: str) -> Run:
        """What it has set aside, without waiting for its time."""
        service, (kind, _, name) = self._service, job.partition(":")
        async with self.logging("retry", job) as entry:
            await service.check_can_run(job)
            await service.runs.risky_work.hasten_pieces()
            if job == "incremental":
                await service.hints.hasten()
            if kind == "import":
                deadly = await service.imports.named(name).files.latest_if_set_aside()
                return await self._replay(entry, name, deadly.id if deadly else None)
            if kind == "push" and name in service.prices.marketplaces:
                from shopsync.destinations.marketplaces.marketplace import CHECK

                return await self._request(entry, job, CHECK)
            if mirror := service.destinations.mirrors.get(name):
                await mirror.hasten()
            for collection in service.settings.collections if job == "incremental" else ():
                unreadable = records.c.collection == collection, records.c.state == State.UNREADABLE.value
                if rows := await service.store.rows(select(records.c.id).where(*unreadable)):
                    await service.hints.add(collection, [row.id for row in rows], is_own=True)
            return await self._request(entry, job)

    async def _replay(self, entry: _Entry, name: str, file_id: int | None) -> Run:
        from shopsync.imports.passage import Order

        importer = self._service.imports.named(name)
        if not (file := await (importer.files.get(file_id) if file_id else importer.last_file())):
            raise UsageError(f"{name} has had no file yet")
        if file.is_set_aside:
            await importer.files.update(file.id, fault=None)
        return await self._request(entry, importer.job.name, msgspec.to_builtins(Order(file.id)))

    async def upload(self, name: str, file: IO[bytes], file_name: str) -> Run:
        """Gives its dry run."""
        async with self.logging("upload", f"{name}: {file_name}") as entry:
            await self._service.check_can_run(PREVIEW)
            kept = await self._service.imports.named(name).keep_upload(file, file_name)
            return await self._request(entry, PREVIEW, {"name": name, "file_id": kept.id})

    async def apply(self, name: str, file_id: int) -> Run:
        async with self.logging("apply", f"{name}: file {file_id}") as entry:
            return await self._replay(entry, name, file_id)

    async def approve(self, run_id: int) -> Run:
        async with self.logging("approve", f"run {run_id}") as entry:
            run = await self._service.approve(run_id)
            if run.id != run_id:
                await self._service.runs.note_successor(run_id, run.id)
            return self._hand_over(entry, run)

    async def cancel(self, run_id: int) -> Run:
        """Also rejects what a held run would do."""
        async with self.logging("cancel", f"run {run_id}") as entry:
            entry.run_id = run_id
            return await self._service.runs.cancel(run_id)

    async def undo(self, run_id: int) -> Run:
        async with self.logging("undo", f"run {run_id}") as entry:
            return await self._request(entry, UNDO, await self._service.plan_undo(run_id))

    async def pause(self, job: str) -> Outcome:
        async with self.logging("pause", job):
            await self._service.runs.pause(self._service.job(job))
            return Outcome(f"{job} is paused until it is resumed")

    async def resume(self, job: str) -> Outcome:
        async with self.logging("resume", job):
            await self._service.runs.resume(self._service.job(job))
            self._service.wakeups.send(job)
            return Outcome(f"{job} is resumed")

    async def release(self, job: str) -> Outcome:
        async with self.logging("release", job) as entry:
            if not (run := await self._service.runs.release(self._service.job(job))):
                raise UsageError(f"{job} has no run under way")
            self._hand_over(entry, run)
            return Outcome(f"run {run.id} is taken from its worker, and goes on from its last saved place", run)

    async def clear(self, job: str | None) -> Outcome:
        """Of one job, its waiting runs. Of all, the waiting webhooks too, in whose place a scan is queued."""
        service = self._service
        async with self.logging("clear", job or "") as entry:
            # Only the REST source's pull can miss what a webhook announced.
            scan = "reconcile" if "sweep" in service.jobs else "incremental"
            if drops_hints := not job and await service.hints.waiting():
                await service.check_can_run(scan)
            cancelled = await service.runs.cancel_waiting(
                [service.job(job)] if job else service.jobs.values(), _CLEARING
            )
            message = f"waiting runs cancelled: {cancelled}"
            if not drops_hints:
                return Outcome(message)
            dropped = await service.hints.drop_all()
            run = await self._request(entry, scan, started_by=_CLEARING)
            return Outcome(f"{message}; waiting webhooks dropped: {dropped}, whose changes run {run.id} finds", run)

    async def confirm_move(self) -> Outcome:
        async with self.logging("confirm move"):
            if not await self._service.moves.confirm():
                return Outcome("the shop has not moved, so there is nothing to confirm")
            return Outcome("the shop in the settings is now this store's own; `shopsync push` sends what has waited")

    async def test_alerts(self) -> Outcome:
        from shopsync.ops.messengers import send_test  # slow to import

        async with self.logging("test alerts"):
            return Outcome(await send_test(self._service.settings.alerts))
