"""Carries out a run: claims it, takes its steps while renewing its lease, and records how it ended."""

import asyncio
from contextlib import nullcontext, suppress

from structlog.contextvars import bound_contextvars

from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import until_one_ends
from shopsync.core.wording import duration
from shopsync.runs.deaths import (
    CAUSES,
    DEATHS_TO_ISOLATE,
    DEATHS_TO_SET_ASIDE,
    RiskyWork,
    SetAsideError,
)
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.runs import Runs


async def execute_next(runs: Runs, job: Job) -> bool:
    """Carry the job's next run to its end, if there is one that no live worker has. Say whether there was."""
    deaths = await runs.deaths_before_next(job)
    if deaths is None:
        return False
    must_isolate = deaths >= DEATHS_TO_ISOLATE
    if must_isolate and runs.risky_work.isolation_lock.locked():
        return False
    async with runs.risky_work.isolation_lock if must_isolate else nullcontext():
        if lease := await runs.claim(job):
            with bound_contextvars(job=job.name, run=lease.run_id):
                await _execute(runs, job, lease)
        return bool(lease)


async def _execute(runs: Runs, job: Job, lease: Lease) -> None:
    try:
        failure = await until_one_ends(_take_steps(runs.risky_work, job, lease), _keep_alive(lease))
        await runs.finish(job, lease, failure)
    except LeaseLostError as error:
        log.warning("run.stopped", reason=str(error))
        await runs.note_survival(job, lease)
    except UnavailableError:
        await runs.note_survival(job, lease)
        raise
    except asyncio.CancelledError:
        with suppress(ShopsyncError):  # then the lease lapses by itself
            await lease.release()
        raise


async def _take_steps(risky_work: RiskyWork, job: Job, lease: Lease) -> Exception | None:
    """Call the job's step until nothing remains. Return the error that failed the run, if any."""
    risky_work.enter_run(follows_a_death=lease.follows_a_death)
    try:
        if lease.follows_a_death and lease.deaths >= DEATHS_TO_SET_ASIDE:
            raise await _set_aside(risky_work, job, lease)
        while await job.step(lease):
            pass
    except LeaseLostError:
        raise
    except Exception as error:
        log_failure("run.failed", error)
        return error
    return None


async def _set_aside(risky_work: RiskyWork, job: Job, lease: Lease) -> SetAsideError:
    """Set aside the run's input if that is known, or else the whole job for a while. Return the error to report."""
    cause = f"{lease.deaths} processes in a row died at it ({CAUSES})"
    if job.set_aside_input and (name := await job.set_aside_input(lease)):
        return SetAsideError(f"{name} is set aside: {cause}; `shopsync retry {job.name}` tries it again")
    seconds = risky_work.set_aside_seconds(lease.deaths - DEATHS_TO_SET_ASIDE)
    advice = f"; it is tried again in {duration(seconds)}, or by `shopsync retry {job.name}`" if job.schedule else ""
    return SetAsideError(f"it is set aside: {cause}{advice}", retry_after=seconds)


async def _keep_alive(lease: Lease) -> None:
    """Keep renewing the lease. This raises once the lease is lost, which also stops a step that hangs."""
    while True:
        await asyncio.sleep(lease.seconds / 3)
        with suppress(UnavailableError):
            await lease.renew()
