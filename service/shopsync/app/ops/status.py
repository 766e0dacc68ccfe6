"""Builds the status report, which says whether everything is up to date, and if not, why.

A concern is one problem, alert or warning in the report. A card is a box on the dashboard.
"""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal

from sqlalchemy import select

from shopsync.app.ops.rejections import standing_rejections
from shopsync.app.ops.rewrites import contested_fields
from shopsync.app.ops.vitals import deadly_pieces, own_faults, workers_faults
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import count_workers
from shopsync.core.advice import Advice, without_advice
from shopsync.core.errors import UnavailableError, describe
from shopsync.core.logs import log_failure
from shopsync.core.wording import duration
from shopsync.framework.feature import Feature, Features
from shopsync.framework.health import Card, JobStatus, Status
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.deaths import DEATHS_TO_SET_ASIDE
from shopsync.runs.gate.holds import Hold, current_holds
from shopsync.runs.job import Job
from shopsync.runs.run import Run, RunState, as_time, in_state
from shopsync.runs.runs import deaths_of
from shopsync.store.findings import SERVICE, Concern, Kind, recent_findings
from shopsync.store.tables import jobs, pauses, runs

_FORGOTTEN_PAUSE_SECONDS = 12 * 3600
_STUCK_SECONDS = 6 * 3600
_UNSCHEDULED_FAILURE_SECONDS = 24 * 3600
_FINISHED = [RunState.DONE, RunState.FAILED, RunState.HELD]
_STORE_TIMEOUT_SECONDS = 5


async def report(service: Service) -> Status:
    """Build the current status. An outage or an error becomes a problem in it, and is not raised."""
    status, card = Status(), Card(SERVICE, "shopsync", "Service")
    sheet = StatusSheet(service.settings, status, {}, SERVICE, card)
    if (reachable := await service.wakeups.is_reachable()) is not None:
        status.redis = "ok" if reachable else "down"
    if status.redis == "down":
        sheet.problem(Kind.REDIS, "Redis is down; workers poll the store meanwhile, and nothing is lost")
    if (file := service.settings_file) and file.has_changed():
        sheet.warning(Kind.SETTINGS, f"{file.path.name} has been edited, and takes effect once shopsync is restarted")
    await service.vitals.check()
    for concern in own_faults(service):
        status.note(concern)
    try:
        async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
            await service.write_check.run()
        async with service.assembly.in_use() as assembly, asyncio.timeout(_STORE_TIMEOUT_SECONDS):
            await _Inspection(service, sheet).fill_in(assembly.parts.features)
    except (UnavailableError, TimeoutError) as error:
        status.store = "down"
        sheet.problem(Kind.STORE, str(error) or "the store does not answer")
    except Exception as error:  # if this were raised, no alert would be sent either
        log_failure("status.failed", error)
        sheet.problem(Kind.STATUS, f"the status is incomplete: {describe(error)}")
    status.healthy = not status.problems
    redis = [f"Redis {status.redis}"] if status.redis != "unused" else []
    card.facts[:0] = [f"store {status.store}", f"workers: {status.workers}", *redis]
    status.cards.append(card)
    for one in status.cards:
        one.concerns = [concern for concern in status.concerns if concern.subject == one.subject]
    return status


class _Inspection:
    """Fills in the parts of the status that are read from shopsync's own database."""

    def __init__(self, service: Service, sheet: StatusSheet) -> None:
        """`sheet` collects the concerns about the service itself, as opposed to any one feature."""
        self._service = service
        self._rows = service.store.rows
        self._sheet = sheet
        self._status = sheet.status

    async def fill_in(self, features: Features) -> None:
        service, status = self._service, self._status
        status.workers = await count_workers(service)
        # Embedded, the commands alone can keep a store up to date; if they don't, the lag says so.
        if not status.workers and status.redis != "unused":
            self._sheet.problem(Kind.WORKERS, "no worker is running")
        self._add_if_new(await workers_faults(service) + await deadly_pieces(service))
        self._job_rows = {row.name: row for row in await self._rows(select(jobs))}
        self._paused_at = {row.job: row.paused_at for row in await self._rows(select(pauses))}
        async with service.store.read() as connection:
            holds, findings = await current_holds(connection), await recent_findings(connection)
        for feature in features:
            await self._add_feature(feature, holds)
        for finding in findings:
            status.note(finding)
        self._add_if_new(await standing_rejections(service) + await contested_fields(service))

    def _add_if_new(self, concerns: list[Concern]) -> None:
        standing = {(one.subject, one.kind) for one in self._status.concerns}
        for concern in concerns:
            if (concern.subject, concern.kind) not in standing:
                self._status.note(concern)

    async def _add_feature(self, feature: Feature, holds: Mapping[str, Hold]) -> None:
        """Add a feature's jobs, its runs that wait for approval, its own concerns, and its card if it has a title."""
        card = Card(feature.subject, feature.title, feature.caption, resync_question=feature.wording.resync)
        sheet = StatusSheet(
            self._service.settings, self._status, holds, feature.subject, card if feature.title else self._sheet.card
        )
        for job in feature.jobs:
            sheet.card.jobs[job.name] = self._status.jobs[job.name] = await self._job(sheet, feature, job)
        for gate in feature.gates:
            if hold := holds.get(gate.name):
                sheet.problem(Kind.HELD, f"run {hold.run_id} is held: {hold.reason}", gate.name, hold.run_id)
        if (last := next((one.last_run for one in card.jobs.values()), None)) and last.finished_at:
            card.lag_seconds = sheet.now - last.finished_at.timestamp()
        await feature.inspect(sheet)
        if feature.title:
            self._status.cards.append(card)

    async def _job(self, sheet: StatusSheet, feature: Feature, job: Job) -> JobStatus:
        """Return what a job is doing, and add a concern if it has failed, is paused or is slow."""
        row, paused_at = self._job_rows[job.name], self._paused_at.get(job.name)
        active = await self._first_run(job, [RunState.QUEUED, RunState.RUNNING], runs.c.id)
        last = await self._first_run(job, [*_FINISHED, RunState.CANCELLED], runs.c.id.desc())
        # Cancelling its retry repairs nothing.
        is_cancelled = last and last.state == RunState.CANCELLED and job.schedule and row.failures
        ended = await self._first_run(job, _FINISHED, runs.c.id.desc()) if is_cancelled else last
        # A run that has killed its process could tell no one, so it is always reported.
        if feature.reports_failures or deaths_of(row).count >= DEATHS_TO_SET_ASIDE:
            _check_failure(sheet, job, ended)
        _check_paused_or_slow(sheet, job, active, paused_at)
        state: Literal["idle", "queued", "running"] = "idle"
        if active:
            state = "running" if active.state == RunState.RUNNING else "queued"
        next_due = as_time(row.due_at) if job.schedule and not paused_at else None
        # After a failure, even new work waits for the retry.
        runs_when_needed = bool(job.has_work) and not (job.waits_for_schedule or paused_at or row.failures)
        return JobStatus(state, next_due, active, last, as_time(paused_at), runs_when_needed)

    async def _first_run(self, job: Job, states: list[RunState], order: Any) -> Run | None:
        query = select(runs).where(runs.c.job == job.name, in_state(*states))
        return next(map(Run.from_row, await self._rows(query.order_by(order).limit(1))), None)


def _check_failure(sheet: StatusSheet, job: Job, last: Run | None) -> None:
    """Report a problem if the job's last run failed.

    A job with no schedule is never retried, so its failure is reported for a day only.
    """
    if not (last and last.finished_at and last.state == RunState.FAILED):
        return
    if job.schedule or sheet.now - last.finished_at.timestamp() < _UNSCHEDULED_FAILURE_SECONDS:
        advice = last.progress.advice
        message = f"{job.name}: run {last.id} failed: {without_advice(last.message or '', advice)}"
        sheet.problem(Kind.FAILED, message, job.name, last.id, advice)


def _check_paused_or_slow(sheet: StatusSheet, job: Job, active: Run | None, paused_at: float | None) -> None:
    """Report a paused job, or a run that has been under way for over six hours.

    A pause is a warning at first, and an alert after twelve hours or once it makes the job late.
    """
    name, seconds = job.name, sheet.now - (paused_at or sheet.now)
    if paused_at and (seconds > _FORGOTTEN_PAUSE_SECONDS or (job.schedule and sheet.is_late(job, paused_at))):
        sheet.alert(Kind.PAUSED, f"{name} has been paused for {duration(seconds)}", name, advice=Advice.to_resume(name))
    elif paused_at:
        sheet.warning(Kind.PAUSED, f"{name} is paused", name)
    elif active and active.started_at and (seconds := sheet.now - active.started_at.timestamp()) > _STUCK_SECONDS:
        sheet.alert(Kind.SLOW, f"{name}: run {active.id} has been under way for {duration(seconds)}", name, active.id)
