"""Carries out a run: claims it, takes its steps while renewing its lease, and records how it ended."""

import asyncio
from contextlib import AsyncExitStack, aclosing, suppress

from structlog.contextvars import bound_contextvars

from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.core.tasks import stop, until_one_ends
from shopsync.core.wording import duration
from shopsync.runs.deaths import CAUSES, DEATHS_TO_ISOLATE, DEATHS_TO_SET_ASIDE, SetAsideError
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.runs import Runs


async def execute_next(runs: Runs, job: Job) -> bool:
    """Carry the job's next run to its end, if there is one that no live worker has. Say whether there was."""
    async with aclosing(Runner(runs, job)) as runner:
        if not await runner.claim():
            return False
        while await runner.take_step():
            pass
        return True


class Runner:
    """Carries out one job's runs in this process, one step for each call.

    It keeps the lease between steps, because a step may leave work for the next in memory, such as downloads under way.
    """

    def __init__(self, runs: Runs, job: Job) -> None:
        self._runs = runs
        self._job = job
        self._lease: Lease | None = None
        self._renewing: asyncio.Task[None] | None = None
        # This holds the isolation lock during a run that processes have died at.
        self._isolation = AsyncExitStack()

    async def has_work(self) -> bool:
        """Queue a run if one is due, and say whether `advance` has a step to take."""
        if self._lease:
            return True
        await self._runs.queue_if_due(self._job)
        return await self._runs.deaths_before_next(self._job) is not None

    async def advance(self) -> bool:
        """Take a step of the current run, or else the first step of a run that is due. Say whether more remain."""
        if not self._lease:
            await self._runs.queue_if_due(self._job)
            if not await self.claim():
                return False
        return await self.take_step()

    async def claim(self) -> bool:
        """Take the job's next run, if there is one that no live worker has. Say whether there was."""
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
        """Take one step of the claimed run, and end the run if that was its last. Say whether more remain."""
        assert self._lease
        with bound_contextvars(job=self._job.name, run=self._lease.run_id):
            more = False
            try:
                more = await self._step_or_finish(self._lease)
            except LeaseLostError as error:
                log.warning("run.stopped", reason=str(error))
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
        await self._runs.finish(self._job, lease, failure)
        return False

    async def _call_step(self, lease: Lease) -> bool:
        self._runs.risky_work.enter_run(follows_a_death=lease.follows_a_death)
        if lease.follows_a_death and lease.deaths >= DEATHS_TO_SET_ASIDE:
            raise await self._set_aside(lease)
        return await self._job.step(lease)

    async def _set_aside(self, lease: Lease) -> SetAsideError:
        """Set aside the run's input if that is known, or else the whole job for a while. Return the error to report."""
        job, cause = self._job, f"{lease.deaths} processes in a row died at it ({CAUSES})"
        if job.set_aside_input and (name := await job.set_aside_input(lease)):
            return SetAsideError(f"{name} is set aside: {cause}; `shopsync retry {job.name}` tries it again")
        seconds = self._runs.risky_work.set_aside_seconds(lease.deaths - DEATHS_TO_SET_ASIDE)
        advice = f"; it is tried again in {duration(seconds)}, or by `shopsync retry {job.name}`"
        return SetAsideError(f"it is set aside: {cause}{advice if job.schedule else ''}", retry_after=seconds)

    async def _until_lease_is_lost(self) -> bool:
        """Wait, and raise LeaseLostError once a renewal is refused. That also stops a step that hangs."""
        assert self._renewing
        await asyncio.wait([self._renewing])
        self._renewing.result()
        return False

    async def _note_survival(self, lease: Lease) -> None:
        await self._stop_renewing()
        await self._runs.note_survival(self._job, lease)

    async def _stop_renewing(self) -> None:
        """Stop renewing the lease. This must come before the lease is given back, or a renewal could undo that."""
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
