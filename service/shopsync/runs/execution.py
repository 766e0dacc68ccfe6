"""Carries out a run of a job: claims the run, takes its steps, and records how it ended.

Claiming gives this process a lease: the sole right to work on the run, which expires unless it is renewed.
"""

import asyncio
from contextlib import AsyncExitStack, aclosing, suppress

from structlog.contextvars import bound_contextvars

from shopsync.core.advice import Advice
from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop, until_one_ends
from shopsync.core.wording import duration
from shopsync.runs.deaths import CAUSES, DEATHS_TO_ISOLATE, DEATHS_TO_SET_ASIDE, SetAsideError
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.runs import Runs


async def execute_next(runs: Runs, job: Job) -> bool:
    """Carry out the job's next run to its end, unless a live worker has it. Return whether a run was claimed."""
    async with aclosing(Runner(runs, job)) as runner:
        if not await runner.claim():
            return False
        while await runner.take_step():
            pass
        return True


class Runner:
    """Carries out one job's runs in this process, one step at a time.

    It keeps the lease between steps, because a step may leave work in memory for the next step, such as downloads.
    """

    def __init__(self, runs: Runs, job: Job) -> None:
        self._runs = runs
        self._job = job
        self._lease: Lease | None = None
        self._renewing: asyncio.Task[None] | None = None
        # This holds the isolation lock during a run in which earlier processes have died.
        self._isolation = AsyncExitStack()

    async def has_work(self) -> bool:
        """Queue a run if one is due, and say whether `advance` has a step to take."""
        if self._lease:
            return True
        await self._runs.queue_if_due(self._job)
        return await self._runs.deaths_before_next(self._job) is not None

    async def advance(self) -> bool:
        """Take a step of the current run, or else of a run that is due. Return whether more steps remain."""
        if not self._lease:
            await self._runs.queue_if_due(self._job)
            if not await self.claim():
                return False
        return await self.take_step()

    async def claim(self) -> bool:
        """Claim the job's next run, unless a live worker has it. Return whether a run was claimed."""
        deaths = await self._runs.deaths_before_next(self._job)
        if deaths is None:
            return False
        async with AsyncExitStack() as isolation:
            if deaths >= DEATHS_TO_ISOLATE:
                if (lock := self._runs.risky_work.isolation_lock).locked():
                    return False
                await isolation.enter_async_context(lock)
            self._lease = await self._runs.claim(self._job)
            if self._lease:
                self._isolation = isolation.pop_all()
                self._renewing = asyncio.create_task(_keep_alive(self._lease))
        return bool(self._lease)

    async def take_step(self) -> bool:
        """Take one step of the claimed run, and end the run if no steps remain. Return whether any remain."""
        assert self._lease
        with bound_contextvars(job=self._job.name, run=self._lease.run_id):
            more = False
            try:
                more = await self._step_or_finish(self._lease)
            except LeaseLostError as error:
                log.warning("run.stopped", reason=str(error))
                with suppress(UnavailableError):
                    await self._lease.save_last_writes()
                await self._note_survival(self._lease)
            except UnavailableError:
                await self._note_survival(self._lease)
                raise
            except asyncio.CancelledError:
                await self.aclose()
                raise
            finally:
                if not more:
                    await self._let_go()
            return more

    async def aclose(self) -> None:
        """Give back the current run, if there is one, so that another worker can resume it at once."""
        lease = self._lease
        await self._let_go()
        if lease:
            with suppress(ShopsyncError):  # then the lease lapses by itself
                await lease.save_last_writes()
                await lease.release()

    async def _step_or_finish(self, lease: Lease) -> bool:
        failure = None
        try:
            if await until_one_ends(self._call_step(lease), self._until_lease_is_lost()):
                return True
        except LeaseLostError:
            raise
        except Exception as error:
            log_failure("run.failed", error)
            failure = error
        await self._stop_renewing()
        if lease.follows_a_death and not lease.progress.imported:  # an import counts again from its journal
            lease.progress.notes.append("its worker died midway, so its counts may lack what that did last")
        await self._runs.finish(self._job, lease, failure)
        return False

    async def _call_step(self, lease: Lease) -> bool:
        self._runs.risky_work.enter_run(follows_a_death=lease.follows_a_death)
        if lease.follows_a_death and lease.deaths >= DEATHS_TO_SET_ASIDE:
            raise await self._set_aside(lease)
        return await self._job.step(lease)

    async def _set_aside(self, lease: Lease) -> SetAsideError:
        """Deal with a run that keeps killing its process, and return the error that the run should fail with.

        The run's input, such as a file, is set aside if it is known. Otherwise the whole job is put off for a while.
        """
        job, cause = self._job, f"{lease.deaths} processes in a row died at it ({CAUSES})"
        if job.set_aside_input and (name := await job.set_aside_input(lease)):
            return SetAsideError(f"{name} is set aside: {cause}", advice=Advice.to_retry_a_file(job.name))
        seconds = self._runs.risky_work.set_aside_seconds(lease.deaths - DEATHS_TO_SET_ASIDE)
        if not job.schedule:
            return SetAsideError(f"it is set aside: {cause}", seconds)
        message = f"it is set aside: {cause}; it is tried again in {duration(seconds)}"
        return SetAsideError(message, seconds, advice=Advice.to_retry(job.name))

    async def _until_lease_is_lost(self) -> bool:
        """Wait until a renewal of the lease is refused, then raise LeaseLostError. This can stop a step that hangs."""
        assert self._renewing
        await asyncio.wait([self._renewing])
        self._renewing.result()
        return False

    async def _note_survival(self, lease: Lease) -> None:
        await self._stop_renewing()
        await self._runs.note_survival(self._job, lease)

    async def _stop_renewing(self) -> None:
        """Stop renewing the lease. Do this before releasing the lease, or a late renewal could take it back."""
        if self._renewing:
            await stop(self._renewing)

    async def _let_go(self) -> None:
        self._lease = None
        async with self._isolation:
            await self._stop_renewing()


async def _keep_alive(lease: Lease) -> None:
    """Keep renewing the lease. This raises once the lease is lost."""
    while True:
        await asyncio.sleep(lease.seconds / 3)
        with suppress(UnavailableError):
            await lease.renew()
