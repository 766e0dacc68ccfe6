"""Carries out and logs what an operator asks for, whether through the dashboard, the API or a command."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

from msgspec import Struct
from sqlalchemy import select

from shopsync.app.ops.sequels import APPLY, APPROVE, file_subject, run_subject
from shopsync.app.runtime.service import Service
from shopsync.core.advice import without_advice
from shopsync.core.errors import NotFoundError, ShopsyncError, TooLargeError, UsageError
from shopsync.core.logs import log
from shopsync.features.imports.feature import ImportFeature, file_of
from shopsync.features.undo.feature import plan_undo
from shopsync.framework.feature import RunRequest
from shopsync.runs.run import PREVIEW, UNDO, Run, Trigger, as_time
from shopsync.store.store import Store
from shopsync.store.tables import actions

_KEPT_ACTIONS = 20_000


class Outcome(Struct):
    """The answer to an action: a message, and the run concerned if there is one."""

    message: str
    # The run that was started, or acted on.
    run: Run | None = None


class LoggedAction(Struct):
    """An entry in the log of actions: who asked for what, and the run or refusal that came of it."""

    asked_at: datetime | None
    via: str
    caller: str
    action: str
    subject: str
    run_id: int | None
    refusal: str | None


@dataclass
class _LogEntry:
    """The result of an action, filled in while it is carried out and then logged."""

    run_id: int | None = None
    refusal: str | None = None


async def logged_actions(store: Store, limit: int) -> list[LoggedAction]:
    """Return the latest actions, the newest first."""
    rows = await store.rows(select(actions).order_by(actions.c.id.desc()).limit(limit))
    return [LoggedAction(as_time(row.asked_at), *row[2:]) for row in rows]


class Actions:
    """The actions that an operator can take. Each is logged with its caller, even if it is refused."""

    def __init__(self, service: Service, via: Trigger, caller: str = "") -> None:
        """`via` is the dashboard, the API or a command. `caller` is the operator's IP address, if known."""
        self._service = service
        self._via = via
        self._caller = caller

    @asynccontextmanager
    async def logging(self, action: str, subject: object = "") -> AsyncIterator[_LogEntry]:
        """Log the action that the block carries out. A ShopsyncError is logged as its refusal, and raised again."""
        entry = _LogEntry()
        try:
            yield entry
        except ShopsyncError as error:
            entry.refusal = without_advice(str(error), error.advice)[:1000]
            await self._log(action, subject, entry)
            raise
        await self._log(action, subject, entry)

    @asynccontextmanager
    async def receiving(self, name: str) -> AsyncIterator[None]:
        """Wrap the receiving of an upload, to log a refusal if the file is too large and so never reaches `upload`."""
        try:
            yield
        except TooLargeError as error:
            await self._log("upload", name, _LogEntry(refusal=str(error)))
            raise

    async def _log(self, action: str, subject: object, entry: _LogEntry) -> None:
        row = {"via": self._via.value, "caller": self._caller[:64], "action": action, "subject": str(subject)[:128]}
        log.info("action.refused" if entry.refusal else "action.taken", **row, **vars(entry))
        async with self._service.store.write() as connection:
            added = await connection.execute(actions.insert(), row | vars(entry) | {"asked_at": time.time()})
            await connection.execute(actions.delete().where(actions.c.id <= added.lastrowid - _KEPT_ACTIONS))

    async def _request(self, entry: _LogEntry, request: RunRequest, started_by: Trigger | None = None) -> Run:
        run = await self._service.request_run(request.job, started_by or self._via, request.checkpoint)
        return self._hand_over(entry, run)

    def _hand_over(self, entry: _LogEntry, run: Run) -> Run:
        """Note the run in the log entry, and wake a worker for it unless a command will carry it out."""
        entry.run_id = run.id
        if not self._via.is_attended:  # a command carries the run out itself
            self._service.wakeups.send(run.job)
        return run

    async def run(self, job: str, checkpoint: Any = None, started_by: Trigger | None = None) -> Run:
        """Queue a run of the job."""
        async with self.logging("run", job) as entry:
            return await self._request(entry, RunRequest(job, checkpoint), started_by)

    async def resync(self, job: str, *, takes_over: bool = False, file_id: int | None = None) -> Run:
        """Queue a run that does all of a job's work again, even for data that seems up to date.

        With `takes_over`, a mirror's job also claims its site if another shop owns that site. `file_id` is the file
        that an import's card named as its last. If the import has taken another since, this is refused.
        """
        async with self.logging("resync", job) as entry:
            await self._service.check_can_run(job)
            request = await self._service.feature_of(job).resync(job, takes_over=takes_over)
            if file_id and file_of(request) != file_id:
                raise UsageError("another file has come since that page was shown, so no file was taken")
            return await self._request(entry, request)

    async def retry(self, job: str, file_id: int | None = None) -> Run:
        """Queue a run that retries now the items that the job has set aside after failures.

        `file_id` is the file whose rows an import listed as set aside. If it lists another by now, this is refused.
        """
        async with self.logging("retry", job) as entry:
            await self._service.check_can_run(job)
            await self._service.runs.risky_work.retry_pieces_now()
            feature = self._service.feature_of(job)
            if not (file_id and isinstance(feature, ImportFeature)):
                return await self._request(entry, await feature.retry(job))
            if [one.file_id for one in await feature.set_aside(1)] != [file_id]:
                raise UsageError("that list is out of date, so no file was taken: open Set aside again")
            return await self._request(entry, await feature.replay(file_id))

    async def choose(self, job: str, choice: str) -> Run:
        """Queue the run that carries out a choice which the page of the job's feature offers."""
        async with self.logging("choose", f"{job}: {choice}") as entry:
            return await self._request(entry, await self._service.feature_of(job).choose(choice))

    async def acknowledge(self, subject: str, choice: str) -> Outcome:
        """Tell the feature with this subject that a person has dealt with the problem which `choice` names."""
        async with self.logging("acknowledge", f"{subject}: {choice}"):
            for feature in self._service.features:
                if feature.subject == subject:
                    return Outcome(await feature.acknowledge(choice))
            raise NotFoundError("there is nothing to acknowledge")

    async def upload(self, name: str, file: IO[bytes], file_name: str) -> Run:
        """Keep an uploaded file for the named import, and return a queued dry run of it."""
        async with self.logging("upload", f"{name}: {file_name}") as entry:
            await self._service.check_can_run(PREVIEW)
            importing = self._service.features.named(ImportFeature, name)
            return await self._request(entry, await importing.preview(file, file_name))

    async def apply(self, name: str, file_id: int | None, preview_id: int = 0) -> Run:
        """Queue an import of a kept file, such as an upload that has been previewed. None means the last one.

        With `preview_id`, the run writes nothing unless the file would still do what that dry run showed.
        """
        async with self.logging(APPLY, file_subject(name, file_id) if file_id else name) as entry:
            importing = self._service.features.named(ImportFeature, name)
            if preview_id and (await self._service.runs.get(preview_id)).job != PREVIEW:
                raise UsageError(f"run {preview_id} is not the dry run of an upload")
            return await self._request(entry, await importing.replay(file_id, preview_id=preview_id))

    async def approve(self, run_id: int) -> Run:
        """Approve a run's held changes. Return the run that writes them, or the same run if no other is needed."""
        async with self.logging(APPROVE, run_subject(run_id)) as entry:
            return self._hand_over(entry, await self._service.approve(run_id))

    async def cancel(self, run_id: int, *, may_reject: bool = True) -> Run:
        """Stop a queued or running run or, if `may_reject`, reject the changes of a run that waits for approval."""
        async with self.logging("cancel", run_subject(run_id)) as entry:
            entry.run_id = run_id
            return await self._service.runs.cancel(run_id, may_reject=may_reject)

    async def undo(self, run_id: int) -> Run:
        """Queue a run that restores the values which the given run replaced."""
        async with self.logging(UNDO, run_subject(run_id)) as entry:
            return await self._request(entry, await plan_undo(self._service.parts, run_id))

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
        """Take the job's current run from its worker, which may be stuck, so that any worker can resume the run."""
        async with self.logging("release", job) as entry:
            if not (run := await self._service.runs.release(self._service.job(job))):
                raise UsageError(f"{job} has no run under way")
            self._hand_over(entry, run)
            return Outcome(f"run {run.id} is taken from its worker, and goes on from its last saved place", run)

    async def clear(self, job: str | None) -> Outcome:
        """Cancel the waiting runs of one job, or of all jobs if none is named.

        With no job named, this also drops the unprocessed webhooks, and queues a scan to find the changes that they
        announced.
        """
        service = self._service
        async with self.logging("clear", job or "") as entry:
            jobs = [service.job(job)] if job else service.jobs.values()
            scan = service.origin.scan_for_lost_hints
            if drops_hints := not job and await service.hints.waiting():
                await service.check_can_run(scan)
            # The scan that replaces webhooks which were dropped earlier must not be cancelled.
            cancelled = await service.runs.cancel_waiting(jobs, Trigger.CLEARING)
            message = f"waiting runs cancelled: {cancelled}"
            if not drops_hints:
                return Outcome(message)
            dropped = await service.hints.drop_all()
            run = await self._request(entry, RunRequest(scan), Trigger.CLEARING)
            return Outcome(f"{message}; waiting webhooks dropped: {dropped}, whose changes run {run.id} finds", run)

    async def confirm_move(self) -> Outcome:
        """Confirm that the shop in the settings is the same shop at a new address, so that sending resumes."""
        from shopsync.app.ops.moved_terms import review_terms  # slow to import

        service, remarks = self._service, []
        async with self.logging("confirm move"):
            # This comes first, since confirming lets the pushes start.
            if service.settings.shop and await service.moves.refusal():
                remarks = await review_terms(service.store, service.parts.tables)
            if not await service.moves.confirm():
                return Outcome("the shop has not moved, so there is nothing to confirm")
            message = "the shop in the settings is now this store's own, and the next push sends what has waited"
            return Outcome("; ".join([message, *remarks]))

    async def test_alerts(self) -> Outcome:
        """Send a test alert to the chat webhook and by email, whichever of them the settings have."""
        from shopsync.app.ops.messengers import send_test  # slow to import

        async with self.logging("test alerts"):
            return Outcome(await send_test(self._service.settings.alerts))
