"""Builds the status: whether everything is in step, and if not, why."""

import asyncio
import re
import time
from itertools import pairwise
from typing import Any, Literal

from sqlalchemy import func, select

from shopsync.app.ops.health import (
    SERVICE,
    SOURCE,
    CollectionStatus,
    Concern,
    DestinationStatus,
    ErpStatus,
    HeldRun,
    ImportStatus,
    JobStatus,
    LastRun,
    Level,
    RatesStatus,
    RepricingStatus,
    Status,
    subject_of,
)
from shopsync.app.ops.rejections import standing_rejections
from shopsync.app.ops.rewrites import contested_fields
from shopsync.app.ops.vitals import deadly_work, own_faults, workers_faults
from shopsync.app.runtime.imports import PREVIEW
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import count_workers
from shopsync.catalogue.catalogue import OutdatedSettingsError
from shopsync.catalogue.push import Backlog
from shopsync.catalogue.readings import ReadingState
from shopsync.core.errors import UnavailableError, describe
from shopsync.core.logs import log_failure
from shopsync.core.wording import duration
from shopsync.runs.deaths import DEATHS_TO_SET_ASIDE
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.holds import Hold, current_holds
from shopsync.runs.job import Job
from shopsync.runs.run import Counts, Run, RunState, as_time
from shopsync.runs.runs import deaths_of
from shopsync.store.dialect import AnyRow
from shopsync.store.findings import recent_findings
from shopsync.store.tables import collections, jobs, pauses, records, runs

_MISSED_RUNS_ALLOWED = 2
_HINT_PATIENCE_SECONDS = 120
_PUSH_PATIENCE_SECONDS = 15 * 60
# A daily file may come a little later than yesterday's.
_LEAST_SILENCE_SECONDS = 26 * 3600
_FORGOTTEN_PAUSE_SECONDS = 12 * 3600
_STUCK_SECONDS = 6 * 3600
_UNSCHEDULED_FAILURE_SECONDS = 24 * 3600
_FINISHED = [RunState.DONE, RunState.FAILED, RunState.HELD]
_STORE_TIMEOUT_SECONDS = 5
_SHOP_TIMEOUT_SECONDS = 1
_LISTED_IDS = 100


async def report(service: Service) -> Status:
    """Build the current status. An outage or an error becomes a problem in it, and is not raised."""
    status = Status()
    if (reachable := await service.wakeups.is_reachable()) is not None:
        status.redis = "ok" if reachable else "down"
    if status.redis == "down":
        message = "Redis is down; workers poll the store meanwhile, and nothing is lost"
        status.note(Concern(SERVICE, "redis", "problem", message))
    await service.vitals.check()
    for concern in own_faults(service):
        status.note(concern)
    try:
        async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
            await service.write_check.run()
        async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
            await _Inspection(service, status).fill_in()
    except (UnavailableError, TimeoutError) as error:
        status.store = "down"
        status.note(Concern(SERVICE, "store", "problem", str(error) or "the store does not answer"))
    except Exception as error:  # if this were raised, no alert would be sent either
        log_failure("status.failed", error)
        status.note(Concern(SERVICE, "status", "problem", f"the status is incomplete: {describe(error)}"))
    status.healthy = not status.problems
    return status


class _Inspection:
    """Fills in the parts of a status that come from the store."""

    def __init__(self, service: Service, status: Status) -> None:
        self._service = service
        self._rows = service.store.rows
        self._status = status
        self._holds: dict[str, Hold] = {}
        self._now = time.time()
        minutes = service.settings.alerts.max_lag_minutes
        self._max_lag = minutes and minutes * 60

    def _problem(self, subject: str, kind: str, message: str, run_id: int | None = None) -> None:
        self._status.note(Concern(subject, kind, "problem", message, run_id))

    def _warning(self, subject: str, kind: str, message: str) -> None:
        self._status.note(Concern(subject, kind, "warning", message))

    async def fill_in(self) -> None:
        service, status = self._service, self._status
        status.workers = await count_workers(service)
        # Embedded, the commands alone can keep a store up to date; if they don't, the lag says so.
        if not status.workers and status.redis != "unused":
            self._problem(SERVICE, "workers", "no worker is running")
        own = {one.kind for one in status.concerns}
        for concern in await workers_faults(service) + await deadly_work(service):
            if concern.kind not in own:
                status.note(concern)
        if service.moves.has_destinations and (refusal := await service.moves.refusal(_SHOP_TIMEOUT_SECONDS)):
            self._problem(SOURCE, "moved", refusal)
        await self._add_jobs()
        async with service.store.read() as connection:
            self._holds, findings = await current_holds(connection), await recent_findings(connection)
        for gate, job in service.gates.items():
            if hold := self._holds.get(gate.name):
                self._problem(
                    subject_of(job), f"held:{gate.name}", f"run {hold.run_id} is held: {hold.reason}", hold.run_id
                )
        for row in await self._rows(select(collections)):
            if row.name in service.settings.collections:
                status.collections[row.name] = await self._collection(row)
        for finding, name in findings.items():
            gist = re.sub("[0-9]+", "", finding.message.partition(": ")[0])[:100]
            kind = f"{'webhook' if 'webhook' in gist else name.partition(':')[0]}:{gist}"
            # A refused delivery is only a warning, since strangers can cause one.
            is_paused_webhook = name.startswith("source:") and "webhook is" in gist
            level: Level = "problem" if finding.is_problem else "alert" if is_paused_webhook else "warning"
            status.note(Concern(subject_of(name), kind, level, finding.message))
        for name in service.destinations.pushes:
            status.destinations[name] = await self._destination(name)
        for name in service.prices.marketplaces:
            status.destinations[name] = await self._marketplace(name)
        await self._add_imports()
        await self._add_pricing()
        standing = {(one.subject, one.kind) for one in status.concerns}
        for concern in await standing_rejections(service.store, service.jobs) + await contested_fields(service.store):
            if (concern.subject, concern.kind) not in standing:
                status.note(concern)

    async def _add_jobs(self) -> None:
        rows = await self._rows(select(jobs))
        due, failures = {row.name: row.due_at for row in rows}, {row.name: row.failures for row in rows}
        deadly = {row.name for row in rows if deaths_of(row).count >= DEATHS_TO_SET_ASIDE}
        paused = {row.job: row.paused_at for row in await self._rows(select(pauses))}
        for name, job in self._service.jobs.items():
            active = await self._first_run(job, [RunState.QUEUED, RunState.RUNNING], runs.c.id)
            last = await self._first_run(job, [*_FINISHED, RunState.CANCELLED], runs.c.id.desc())
            # Cancelling its retry repairs nothing.
            is_cancelled = last and last.state == RunState.CANCELLED and job.schedule and failures[name]
            ended = await self._first_run(job, _FINISHED, runs.c.id.desc()) if is_cancelled else last
            # Whoever uploads a bad file is told on the spot, unless it has killed the process.
            if name != PREVIEW or name in deadly:
                self._check_failure(job, ended)
            self._check_paused_or_slow(job, active, paused.get(name))
            state: Literal["idle", "queued", "running"] = "idle"
            if active:
                state = "running" if active.state == RunState.RUNNING else "queued"
            next_due = as_time(due[name]) if job.schedule and name not in paused else None
            self._status.jobs[name] = JobStatus(state, next_due, active, last, as_time(paused.get(name)))

    def _check_failure(self, job: Job, last: Run | None) -> None:
        """Report a problem if the job's last run failed.

        A job with no schedule is never retried, so its failure is reported for a day only.
        """
        if not (last and last.finished_at and last.state == RunState.FAILED):
            return
        if job.schedule or self._now - last.finished_at.timestamp() < _UNSCHEDULED_FAILURE_SECONDS:
            message = f"{job.name}: run {last.id} failed: {last.message}"
            self._problem(subject_of(job.name), f"failed:{job.name}", message, last.id)

    def _check_paused_or_slow(self, job: Job, active: Run | None, paused_at: float | None) -> None:
        """Report a paused job, or a run that has been under way for over six hours.

        A pause is a warning at first, and an alert after twelve hours or once it makes the job late.
        """
        name, subject, seconds = job.name, subject_of(job.name), self._now - (paused_at or self._now)
        if paused_at and (seconds > _FORGOTTEN_PAUSE_SECONDS or (job.schedule and self._is_late(job, paused_at))):
            self._status.note(
                Concern(subject, f"paused:{name}", "alert", f"{name} has been paused for {duration(seconds)}")
            )
        elif paused_at:
            self._warning(subject, f"paused:{name}", f"{name} is paused")
        elif active and active.started_at and (seconds := self._now - active.started_at.timestamp()) > _STUCK_SECONDS:
            message = f"{name}: run {active.id} has been under way for {duration(seconds)}"
            self._status.note(Concern(subject, f"slow:{name}", "alert", message, active.id))

    async def _first_run(self, job: Job, states: list[RunState], order: Any) -> Run | None:
        query = select(runs).where(runs.c.job == job.name, runs.c.state.in_([state.value for state in states]))
        return next(map(Run.from_row, await self._rows(query.order_by(order).limit(1))), None)

    def _held(self, *gates: Gate) -> list[HeldRun]:
        holds = filter(None, (self._holds.get(gate.name) for gate in gates))
        return [HeldRun(hold.run_id, hold.reason, len(hold.items), hold.ids[:_LISTED_IDS]) for hold in holds]

    def _is_late(self, job: Job, done_at: float) -> bool:
        """Say whether a job that last did its work at `done_at` is overdue.

        It is overdue after `max_lag_minutes` if that is set, and otherwise once its third scheduled time has passed. An
        hourly job that was done at 10:00 may miss 11:00 and 12:00, and is late after 13:00.
        """
        late_at = done_at
        for _ in range(_MISSED_RUNS_ALLOWED + 1):
            late_at = job.next_due(late_at)
        return self._now > (done_at + self._max_lag if self._max_lag else late_at)

    async def _collection(self, row: AnyRow) -> CollectionStatus:
        name = row.name
        if self._is_late(self._service.jobs["incremental"], row.verified_at or row.created_at):
            since = f"for {duration(self._now - row.verified_at)}" if row.verified_at else "yet"
            self._problem(SOURCE, f"lag:{name}", f"{name}: not compared with its source {since}")
        try:
            self._service.catalogue.check_settings(name, row.allow_list)
        except OutdatedSettingsError as error:
            self._problem(SOURCE, f"settings:{name}", str(error))
        held_runs = self._held(self._service.origin.gates[name].removals)

        hints = await self._service.hints.backlog_of(name)
        if hints.size and (waited := self._now - hints.first_at) > _HINT_PATIENCE_SECONDS:
            self._problem(SOURCE, f"hints:{name}", f"{name}: a webhook has waited {duration(waited)}")

        return CollectionStatus(
            size=row.size,
            lag_seconds=round(self._now - row.verified_at, 1) if row.verified_at else None,
            last_runs={
                job.name: LastRun(run.id, run.state, run.finished_at, run.progress.counts.get(name, Counts()))
                for job in self._service.origin.jobs
                if (run := self._status.jobs[job.name].last_run)
            },
            held_runs=held_runs,
            last_webhook_at=as_time(max(filter(None, (hints.last_webhook_at, row.last_hint_at)), default=None)),
            waiting_hints=hints.size,
            unreadable=await self._unreadable(name),
        )

    async def _unreadable(self, name: str) -> int:
        """Warn of the collection's unreadable records, once for each reason, and return how many there are."""
        query = select(records.c.reason, func.count(), func.min(records.c.id)).group_by(records.c.reason)
        found = await self._rows(
            query.where(records.c.collection == name, records.c.state == ReadingState.UNREADABLE.value)
        )
        for reason, count, first_id in found:
            others = f" and {count - 1} more" if count > 1 else ""
            self._warning(SOURCE, "set_aside", f"{name}: skipping {first_id}{others}: {reason}")
        return sum(count for _, count, _ in found)

    def _check_backlog(self, name: str, backlog: Backlog, seconds_between_calls: float = 0) -> None:
        """Report a problem if a change has waited too long to be sent, allowing for a marketplace's rate limit."""
        if backlog.lag_seconds > (self._max_lag or _PUSH_PATIENCE_SECONDS) + seconds_between_calls:
            message = f"{name}: a change has waited {duration(backlog.lag_seconds)} to be sent"
            self._problem(f"destination:{name}", "lag", message)

    async def _destination(self, name: str) -> DestinationStatus:
        destinations, subject, holds = self._service.destinations, f"destination:{name}", []
        self._check_backlog(name, backlog := await destinations.pushes[name].backlog())
        if mirror := destinations.mirrors.get(name):
            holds = self._held(*mirror.gates)
            for refusal in await mirror.refusals():
                self._problem(subject, "numbers", f"{name}: {refusal}")
            for warning in await mirror.warnings():
                self._warning(subject, "set_aside", warning)
        return DestinationStatus(backlog.waiting, backlog.lag_seconds, holds)

    async def _marketplace(self, name: str) -> DestinationStatus:
        marketplace, subject = self._service.prices.marketplaces[name], f"destination:{name}"
        backlog, facts = await marketplace.backlog(), await marketplace.facts.load()
        if facts.check_fault:
            self._problem(subject, "check", f"{name}: its listings can't be checked: {facts.check_fault}")
        self._check_backlog(name, backlog, max(lane.client.seconds for lane in marketplace.channel.lanes))
        if facts.derived_at and self._is_late(marketplace.job, facts.derived_at):
            since = duration(self._now - facts.derived_at)
            self._problem(subject, "lag:pass", f"{name}: not compared with the shop for {since}")
        if refused := await marketplace.listings.refused():
            worst = min(refused, key=lambda one: (not one.may_oversell, one.urgency))
            message = f"{name}: {len(refused)} rejected, such as {worst.ref}: {worst.fault}"
            if worst.may_oversell:
                self._problem(subject, "set_aside", message)
            else:
                self._warning(subject, "set_aside", message)
        holds = self._held(marketplace.gate)
        return DestinationStatus(backlog.waiting, backlog.lag_seconds, holds)

    async def _add_imports(self) -> None:
        imports, status = self._service.imports, self._status
        for name, importer in imports.importers.items():
            file, holds = await importer.last_file(), self._held(importer.gate)
            status.imports[name] = ImportStatus(
                file.name if file else None, as_time(file.exported_at if file else None), holds
            )
            arrivals = sorted(one.kept_at for one in await importer.files.all() if one.rows)
            first_look = select(runs.c.created_at).where(runs.c.job == importer.job.name).order_by(runs.c.id).limit(1)
            self._check_arrivals(name, arrivals or [row.created_at for row in await self._rows(first_look)])
        for name, budget in imports.budgets.items():
            status.erps[name] = ErpStatus(await budget.spent(), budget.daily_calls)
            if budget.daily_calls is not None and status.erps[name].calls_today >= budget.daily_calls:
                message = f"the ERP {name} has had today's {budget.daily_calls} calls"
                status.note(Concern(SERVICE, f"quota:{name}", "alert", message))

    def _check_arrivals(self, name: str, arrivals: list[float]) -> None:
        """Report a problem if an import has had no new file for too long. `arrivals` are its files' times, in order.

        Unless `max_silence_hours` is set, the limit is twice the longest gap between arrivals, and at least 26 hours.
        So files that come every 24 hours are missed after 48, and hourly ones after 26.
        """
        settings = self._service.settings.imports[name]
        if not (settings.source and arrivals and settings.max_silence_hours != 0):
            return
        usual = max([_LEAST_SILENCE_SECONDS, *(2 * (later - earlier) for earlier, later in pairwise(arrivals))])
        if (silence := self._now - arrivals[-1]) > ((settings.max_silence_hours or 0) * 3600 or usual):
            self._problem(f"import:{name}", "silence", f"{name}: no new file has come for {duration(silence)}")

    async def _add_pricing(self) -> None:
        prices, settings = self._service.prices, self._service.settings
        if (rates := prices.rates) and settings.foreign_currencies:
            table, holds = await rates.in_force(), self._held(rates.gate)
            self._status.rates = RatesStatus(settings.rates.provider, table.date if table else None, holds)
            if staleness := table and rates.staleness(table):
                self._problem("rates", "stale", f"the table of exchange rates in force {staleness}")
        if prices.repricer:
            self._status.repricing = RepricingStatus(self._held(prices.repricer.gate))
