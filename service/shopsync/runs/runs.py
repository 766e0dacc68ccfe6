"""Queues, claims and ends the runs of jobs, in the store (shopsync's own database).

A job has at most one run under way. It also has at most one waiting, apart from runs that carry a specific request,
such as a file to import. Both rules are enforced by locking the job's row.

A worker claims a run by taking a lease, which expires unless renewed. An expired lease counts as the death of the
worker's process. A run ends as "held" if a gate (a check on bulk changes) keeps some of its changes for approval.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import to_builtins
from msgspec.structs import replace
from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.backoff import Backoff, asked_wait
from shopsync.core.errors import (
    IncompleteError,
    NotFoundError,
    ShopsyncError,
    UnavailableError,
    UsageError,
    advice_of,
    describe,
)
from shopsync.core.logs import log
from shopsync.runs.deaths import JobDeaths, RiskyWork, SetAsideError
from shopsync.runs.job import NEVER, Job, Step
from shopsync.runs.lease import Lease
from shopsync.runs.run import SUPERSEDED, WRITTEN_AS, Run, RunState, Trigger, dry_run_name, ending, in_state
from shopsync.settings.values import short_digest
from shopsync.store.dialect import AnyRow
from shopsync.store.store import Store
from shopsync.store.tables import holds, import_reports, jobs, journal, pauses, runs

_ACTIVE = in_state(RunState.QUEUED, RunState.RUNNING)
_LONGEST_RETRY_SECONDS = 3600
_KEPT_RUNS = 1000

# Every run and every poll needs these, and to build a statement costs more than to run it.
_JOB_NAME, _RUN_ID = bindparam("job_name", type_=runs.c.job.type), bindparam("run_id", type_=runs.c.id.type)
_IS_PAUSED = exists().where(pauses.c.job == _JOB_NAME)
_SELECT_IS_PAUSED = select(_IS_PAUSED)
_SELECT_JOB = select(jobs, _IS_PAUSED.label("is_paused")).where(jobs.c.name == _JOB_NAME)
_LOCK_JOB = select(jobs).where(jobs.c.name == _JOB_NAME).with_for_update()
_UPDATE_JOB = jobs.update().where(jobs.c.name == _JOB_NAME)
_SELECT_RUN = select(runs).where(runs.c.id == _RUN_ID)
_LOCK_ACTIVE_RUN = _SELECT_RUN.where(_ACTIVE).with_for_update()
_UPDATE_RUN = runs.update().where(runs.c.id == _RUN_ID)
_SELECT_QUEUED = select(runs).where(runs.c.job == _JOB_NAME, runs.c.state == RunState.QUEUED.value)
_SELECT_NEXT = select(runs).where(runs.c.job == _JOB_NAME, _ACTIVE, ~_IS_PAUSED).order_by(runs.c.id).limit(1)
_SELECT_NEXT_WITH_DEATHS = _SELECT_NEXT.add_columns(
    select(jobs.c.deaths).where(jobs.c.name == _JOB_NAME).label("deaths")
)
_IS_ALIKE = (runs.c.job == _JOB_NAME) & (runs.c.state == bindparam("state"))
_SELECT_LAST_UNWANTED = select(runs.c.id).where(_IS_ALIKE).order_by(runs.c.id.desc()).offset(_KEPT_RUNS).limit(1)
_SELECT_REASONS = select(holds.c.reason).where(holds.c.run_id == _RUN_ID)


class Runs:
    """The queue of runs, which all processes share through the store."""

    def __init__(self, store: Store, lease_seconds: float, risky_work: RiskyWork) -> None:
        self.risky_work = risky_work
        self._store = store
        self._lease_seconds = lease_seconds
        # By job, the leases that this process lost or could not give back. They must not be counted as deaths.
        self._dropped_leases: dict[str, Lease] = {}

    async def register(self, job: Job) -> None:
        """Create the job's row in the store, unless it exists."""
        await self._store.add_if_missing(jobs, name=job.name, signature="", due_at=job.next_due(), failures=0, fence=0)

    async def adopt_settings(self, job: Job) -> None:
        """Recalculate when the job is next due, if its schedule or the settings in `job.inputs` have changed.

        After such a change, the job is due at once if it has any `inputs` or was already overdue.
        """
        signature = short_digest(f"{job.schedule} {job.zone} {job.inputs}")
        async with self._store.write() as connection:
            row = await _lock(connection, job)
            if row.signature != signature:
                missed = row.due_at <= time.time()
                due_at = time.time() if job.inputs or missed else job.next_due()
                await _update(connection, job, signature=signature, due_at=due_at)

    async def reschedule(self, known: Mapping[str, Job]) -> None:
        """Correct the jobs' due times after the clock has gone back.

        A job becomes due at once if it waits for a retry, or if its due time is now later than its next scheduled time.
        """
        for row in await self._store.rows(select(jobs).where(jobs.c.due_at > time.time(), jobs.c.due_at < NEVER)):
            if row.failures or row.name not in known or row.due_at > known[row.name].next_due():
                async with self._store.write() as connection:
                    await connection.execute(jobs.update().where(jobs.c.name == row.name), {"due_at": time.time()})

    async def get(self, run_id: int) -> Run:
        for row in await self._store.rows(_SELECT_RUN, {"run_id": run_id}):
            return Run.from_row(row)
        raise NotFoundError(f"there is no run {run_id}")

    async def request(self, job: Job, started_by: Trigger, checkpoint: Any = None) -> Run:
        """Queue a run of the job, or return the job's run that is already queued.

        Either way the run has not begun yet, so it will see all that has happened until now.
        """
        async with self._store.write() as connection:
            await _lock(connection, job)
            if checkpoint and not job.takes_requests and (others := await _queued(connection, job)):
                raise UsageError(f"run {others[0].id} of {job.name} is still waiting: cancel it, or ask again later")
            return await _queue(connection, job, started_by, checkpoint)

    async def dry_run(self, job: str, step: Step, only: Iterable[int], checkpoint: Any = None) -> Run:
        """Carry out a dry run at once in this process, limited to the IDs in `only` if there are any.

        A dry run waits for no other run, and no worker resumes it.
        """
        async with self._store.write() as connection:
            values = {"fence": 0, "started_at": time.time(), "place": checkpoint}
            run_id = await add_run(connection, dry_run_name(job), RunState.RUNNING, Trigger.COMMAND, **values)
            lease = Lease(self._store, await _read_run(connection, run_id), self._lease_seconds)
        lease.is_dry, lease.only = True, frozenset(only)
        state, message = RunState.CANCELLED, "interrupted"
        try:
            while await step(lease):
                pass
            state, message = RunState.DONE, "nothing was sent or written"
        except ShopsyncError as error:
            state, message = RunState.FAILED, str(error)
        finally:
            values = ending(state, message) | {"progress": to_builtins(lease.progress)}
            async with self._store.write() as connection:
                await connection.execute(runs.update().where(runs.c.id == run_id, _ACTIVE), values)
        return await self.get(run_id)

    async def queue_if_due(self, job: Job) -> None:
        """Queue a run if the job's time has come, or if the job says that it has work.

        Several missed scheduled times lead to only one run. After a failure, nothing is queued before the retry time.
        The retry resumes from the failed run's checkpoint, unless `job.takes_requests` is set.
        """
        (row,) = await self._store.rows(_SELECT_JOB, {"job_name": job.name})
        if row.is_paused:
            return
        if row.due_at <= time.time():
            async with self._store.write() as connection:
                row = await _lock(connection, job)
                if row.due_at <= time.time():
                    await _update(connection, job, due_at=job.next_due())
                    failed = select(runs.c.place).where(runs.c.job == job.name, runs.c.state == RunState.FAILED.value)
                    latest = failed.order_by(runs.c.id.desc()).limit(1)
                    checkpoint = await connection.scalar(latest) if row.failures and not job.takes_requests else None
                    await _queue(connection, job, Trigger.RETRY if row.failures else Trigger.SCHEDULE, checkpoint)
        elif job.has_work and not row.failures and await job.has_work():
            async with self._store.write() as connection:
                is_idle = ~exists().where(runs.c.job == job.name, _ACTIVE)
                if not (await _lock(connection, job)).failures and await connection.scalar(select(is_idle)):
                    await _queue(connection, job, Trigger.CHANGE)

    async def deaths_before_next(self, job: Job) -> int | None:
        """Return how many processes may have died in the run that `claim` would take, or None if there is no run."""
        await self._report_survival(job)
        for run in filter(_is_free, await self._store.rows(_SELECT_NEXT_WITH_DEATHS, {"job_name": job.name})):
            return deaths_of(run).count + _is_orphaned(run)
        return None

    async def claim(self, job: Job) -> Lease | None:
        """Take a lease on the job's oldest queued or running run. Return None if there is none, or a worker has it."""
        async with self._store.write() as connection:
            row = await _lock(connection, job)
            fence, deaths = row.fence + 1, deaths_of(row)
            found = (await connection.execute(_SELECT_NEXT, {"job_name": job.name})).first()
            if not found:
                return None
            this_run = {"run_id": found.id}
            run = (await connection.execute(_LOCK_ACTIVE_RUN, this_run)).first()
            if not run or not _is_free(run):
                return None
            now, seconds = time.time(), self._lease_seconds
            if _is_orphaned(run):
                deaths = await _count_death(connection, run, deaths)
            await _update(connection, job, fence=fence, deaths=to_builtins(deaths))
            times = {"lease_until": now + seconds, "started_at": run.started_at or now}
            await connection.execute(_UPDATE_RUN, this_run | {"state": "running", "fence": fence} | times)
            lease = Lease(self._store, await _read_run(connection, run.id), seconds)
        lease.deaths, lease.follows_a_death = deaths.count, _is_orphaned(run)
        log.info("run.resumed" if run.started_at else "run.started", job=job.name, run=run.id)
        return lease

    async def note_survival(self, job: Job, lease: Lease) -> None:
        """Record that this process lost a lease but is alive, so that the expired lease is not counted as a death.

        A live process loses a lease when it is suspended for a while, or when the store is down.
        """
        self._dropped_leases[job.name] = lease
        with suppress(UnavailableError):  # then it is reported before the next claim
            await self._report_survival(job)

    async def _report_survival(self, job: Job) -> None:
        """Release the lease given to `note_survival`, if any. If the run has moved on, subtract one counted death."""
        # It is taken out first, so that two tasks at once do not take back two deaths.
        if not (lease := self._dropped_leases.pop(job.name, None)):
            return
        still_ours = runs.c.id == lease.run_id, runs.c.fence == lease.fence, _ACTIVE
        try:
            async with self._store.write() as connection:
                deaths = deaths_of(await _lock(connection, job))
                is_released = (await connection.execute(runs.update().where(*still_ours), {"lease_until": 0})).rowcount
                if deaths.count and not is_released:  # whoever took it over counted a death
                    await _update(connection, job, deaths=to_builtins(replace(deaths, count=deaths.count - 1)))
        except UnavailableError:
            self._dropped_leases.setdefault(job.name, lease)
            raise

    async def finish(self, job: Job, lease: Lease, failure: Exception | None = None) -> None:
        """End a run as done, held, failed or superseded, and set when its job is next due."""
        async with self._store.write() as connection:
            row = await _lock(connection, job)
            await lease.check(connection)
            reasons = list(await connection.scalars(_SELECT_REASONS, {"run_id": lease.run_id}))
            state = RunState.FAILED if failure else RunState.HELD if reasons else RunState.DONE
            message = describe(failure) if failure else "; ".join(reasons) or None
            lease.progress.advice = advice_of(failure)
            if state == RunState.DONE and any(counts.held for counts in lease.progress.counts.values()):
                state, message = RunState.CANCELLED, f"{SUPERSEDED}: another run took its hold over"
            # A retry goes on from here. If this run made no progress, start afresh, or earlier records would go stale.
            place = lease.checkpoint if failure and lease.has_advanced else None
            await lease.check(connection, **ending(state, message), place=place, progress=to_builtins(lease.progress))
            # A job that is set aside keeps its count, so that one more death sets it aside again.
            if not (isinstance(failure, SetAsideError) and failure.retry_after):
                await _update(connection, job, deaths=None)
            if failure and job.schedule and not isinstance(failure, IncompleteError):
                await _update(connection, job, failures=row.failures + 1, due_at=_retry_at(job, row, failure))
            else:
                # A retry's due time must not be mistaken for a scheduled one, at which an import makes metered calls.
                due_at = job.next_due() if row.failures and job.takes_requests else min(row.due_at, job.next_due())
                await _update(connection, job, failures=0, due_at=due_at)
            await _forget_old_runs(connection, job, state)
        log.info("run.finished", job=job.name, run=lease.run_id, state=state.value)

    async def cancel(self, run_id: int, *, may_reject: bool = True) -> Run:
        """Stop a queued or running run before its next write or, if `may_reject`, reject what a run holds."""
        run = await self.get(run_id)
        async with self._store.write() as connection:
            can_stop = (runs.c.id == run_id) & _ACTIVE
            cancelled = ending(RunState.CANCELLED, "cancelled by hand")
            if may_reject and not run.state.is_active:  # it keeps the time at which it ended
                gates = list(await connection.scalars(select(holds.c.gate).where(holds.c.run_id == run_id)))
                if run.state == RunState.HELD:
                    can_stop = (runs.c.id == run_id) & in_state(RunState.HELD)
                    message = f"rejected: {run.message}"
                    cancelled = {"state": RunState.CANCELLED.value, "message": message, "rejected_gates": gates}
                elif gates:  # it failed after it had held something, and that failure is still to be reported
                    can_stop = (runs.c.id == run_id) & exists().where(holds.c.run_id == run_id)
                    cancelled = {"rejected_gates": gates}
            if not (await connection.execute(runs.update().where(can_stop), cancelled)).rowcount:
                how = "" if run.state.is_active else f": {run.message or run.state}"
                raise UsageError(f"run {run_id} has already ended{how}")
            await connection.execute(holds.delete().where(holds.c.run_id == run_id))
        log.info("run.cancelled", job=run.job, run=run_id)
        return await self.get(run_id)

    async def cancel_waiting(self, of: Iterable[Job], unless_started_by: Trigger) -> int:
        """Cancel these jobs' queued runs, except those started by `unless_started_by`. Return the number cancelled."""
        waiting = runs.c.job.in_([job.name for job in of]), runs.c.state == RunState.QUEUED.value
        query = runs.update().where(*waiting, runs.c.started_by != unless_started_by.value)
        async with self._store.write() as connection:
            return int((await connection.execute(query, ending(RunState.CANCELLED, "the queue was cleared"))).rowcount)

    async def release(self, job: Job) -> Run | None:
        """Revoke the lease on the job's running run, so that any worker can resume it. Return that run, if any."""
        running = runs.c.job == job.name, runs.c.state == RunState.RUNNING.value
        async with self._store.write() as connection:
            await _update(connection, job, fence=(fence := (await _lock(connection, job)).fence + 1))
            await connection.execute(runs.update().where(*running), {"fence": fence, "lease_until": 0})
            return next(map(Run.from_row, await connection.execute(select(runs).where(*running))), None)

    async def pause(self, job: Job) -> None:
        """Keep the job from running. A run under way stops at its next write, and goes on when the job is resumed."""
        await self._store.add_if_missing(pauses, job=job.name, paused_at=time.time())
        await self.release(job)

    async def resume(self, job: Job) -> None:
        async with self._store.write() as connection:
            await connection.execute(pauses.delete().where(pauses.c.job == job.name))

    async def is_paused(self, job: str) -> bool:
        return bool((await self._store.rows(_SELECT_IS_PAUSED, {"job_name": job}))[0][0])

    async def note_successor(self, approved_id: int, run_id: int) -> None:
        """Record that run `run_id` writes the approved changes of run `approved_id`, unless that run is still held."""
        is_approved = runs.c.id == approved_id, runs.c.state == RunState.DONE.value
        async with self._store.write() as connection:
            await connection.execute(
                runs.update().where(*is_approved), {"message": f"{WRITTEN_AS} {run_id}", "written_by": run_id}
            )

    async def successor(self, approved_id: int) -> int | None:
        """Return the ID of the later run that writes this run's approved changes, or None if there is no such run."""
        rows = await self._store.rows(select(runs.c.written_by).where(runs.c.id == approved_id))
        return rows[0].written_by if rows else None

    async def cancel_active(self, job: str) -> None:
        for row in await self._store.rows(select(runs.c.id).where(runs.c.job == job, _ACTIVE)):
            with suppress(UsageError):  # it has just ended
                await self.cancel(row.id, may_reject=False)


def _retry_at(job: Job, row: AnyRow, failure: Exception) -> float:
    """Return when to retry a failed run.

    That is the end of the back-off, or the job's next scheduled time if that is sooner. If the error asks for a longer
    wait, as with Retry-After, that wait applies.
    """
    delay = Backoff(job.retry_seconds, _LONGEST_RETRY_SECONDS, jitter=0.2).after(row.failures + 1)
    return float(max(min(row.due_at, time.time() + delay), time.time() + asked_wait(failure)))


async def _forget_old_runs(connection: AsyncConnection, job: Job, state: RunState) -> None:
    """Delete the job's runs in this state, except the newest 1,000 and those that `keeps_runs_with_results` covers."""
    alike = {"job_name": job.name, "state": state.value}
    if run_id := await connection.scalar(_SELECT_LAST_UNWANTED, alike):
        # An import's idle looks at its source must not crowd out the runs that took a file.
        records = (journal, import_reports) if job.keeps_runs_with_results else ()
        left_nothing = [~exists().where(table.c.run_id == runs.c.id) for table in records]
        await connection.execute(runs.delete().where(_IS_ALIKE, runs.c.id <= run_id, *left_nothing), alike)


def deaths_of(row: AnyRow) -> JobDeaths:
    """Decode the `deaths` column of a job's row."""
    return msgspec.convert(row.deaths or {}, JobDeaths)


def _is_orphaned(run: AnyRow) -> bool:
    """Say whether a claimable run's lease expired, as when its worker died, rather than being released (set to 0)."""
    return bool(run.state == RunState.RUNNING and run.lease_until)


async def _count_death(connection: AsyncConnection, run: AnyRow, before: JobDeaths) -> JobDeaths:
    """Return the job's count of deaths after one more. The count restarts if the run advanced since the last death."""
    writes = select(func.max(journal.c.id)).where(journal.c.run_id == run.id, journal.c.is_written)
    reached = msgspec.json.encode([run.place, await connection.scalar(writes)], order="sorted").decode()
    return before.after_another(short_digest(reached), run.progress.get("done", 0))


def _is_free(run: AnyRow) -> bool:
    """Say whether an active run can be claimed: it is queued, or its lease has ended."""
    return bool(run.state == RunState.QUEUED or run.lease_until < time.time())


async def _lock(connection: AsyncConnection, job: Job) -> AnyRow:
    return (await connection.execute(_LOCK_JOB, {"job_name": job.name})).one()


async def _update(connection: AsyncConnection, job: Job, **values: Any) -> None:
    await connection.execute(_UPDATE_JOB, {"job_name": job.name, **values})


async def _queued(connection: AsyncConnection, job: Job) -> Sequence[AnyRow]:
    return (await connection.execute(_SELECT_QUEUED, {"job_name": job.name})).all()


async def _queue(connection: AsyncConnection, job: Job, started_by: Trigger, checkpoint: Any = None) -> Run:
    """Add a queued run, or reuse one that already waits. The caller holds the lock on the job's row."""
    for run in await _queued(connection, job):
        if job.takes_requests and (checkpoint or run.place):  # each request has a run of its own
            continue
        if run.place and not checkpoint:  # this caller needs a whole run, not the rest of one
            await connection.execute(runs.update().where(runs.c.id == run.id).values(place=None))
        # The run that waits must not do less than this caller asks for, as by making no metered call.
        if (trigger := Trigger(run.started_by)).is_retry or trigger.is_partial:
            await connection.execute(runs.update().where(runs.c.id == run.id).values(started_by=str(started_by)))
        return Run.from_row(await _read_run(connection, run.id))
    run_id = await add_run(connection, job.name, RunState.QUEUED, started_by, place=checkpoint)
    return Run.from_row(await _read_run(connection, run_id))


async def _read_run(connection: AsyncConnection, run_id: int) -> AnyRow:
    return (await connection.execute(_SELECT_RUN, {"run_id": run_id})).one()


async def add_run(connection: AsyncConnection, job: str, state: RunState, started_by: Trigger, **values: Any) -> int:
    """Insert a run's row and return its ID. `values` are further columns."""
    values = {"job": job, "state": state.value, "started_by": str(started_by), "progress": {}, **values}
    result = await connection.execute(runs.insert(), {"created_at": time.time(), **values})
    return int(result.lastrowid)
