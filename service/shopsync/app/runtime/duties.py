"""A worker's duties, or kinds of work. They are the same whether arq calls them or a loop inside `serve` does.

A hint is a record's ID that is queued to be read again, as after a webhook.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from shopsync.app.runtime.assembly import Assembly
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.wakeups import READ_HINTS, READ_SALES, Call
from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log_failure
from shopsync.runs.execution import Runner
from shopsync.runs.job import Step
from shopsync.runs.lease import Lease
from shopsync.store.migrate import check_format

SALES = "sales"
# From this many waiting hints on, a second core pays for the start of a second process.
_MIN_HINTS_FOR_HELPER = 3000
_SAVED_IMPORTS_SECONDS = 1
# Every duty is checked twice a second. Past the five connections that the store keeps, each check would open a new one.
_CHECKS_AT_ONCE = 3
_BACKOFF = Backoff(1, 15, growth=1.5, jitter=0.2)

# A function that does a bounded piece of work, and says whether to call it again at once.
Work = Callable[[], Awaitable[bool]]


class Duty:
    """One kind of work in one process, such as reading hints. It is done one piece at a time.

    An error is never raised. It is logged and reported to `Vitals`, and the duty pauses, for longer after each failure.
    """

    def __init__(self, service: Service, name: str, work: Work, has_work: Work | None = None) -> None:
        """`has_work` says cheaply whether `work` has anything to do. Without `has_work`, the duty is always due."""
        self._service = service
        self._name = name
        self._work = work
        self._has_work = has_work
        self._failures = 0
        self._is_working = self._is_checking = self._was_asked_meanwhile = False

    async def is_due(self) -> bool:
        """Say whether this duty has work waiting. The answer is False while this process is doing or checking it."""
        if self._is_working or self._is_checking:
            return False
        if not self._has_work:
            return True
        self._is_checking = True
        try:
            return await self._attempt(self._has_work, is_check=True)
        finally:
            self._is_checking = False

    async def do(self) -> bool:
        """Do one piece of work, and return whether this should be called again at once.

        If another call is already doing a piece, this call returns False, and the other call will return True.
        """
        self._was_asked_meanwhile = self._is_working
        if self._is_working:
            return False
        self._is_working = True
        try:
            return await self._attempt(self._work, is_check=False) or self._was_asked_meanwhile
        finally:
            self._is_working = False

    async def _attempt(self, work: Work, *, is_check: bool) -> bool:
        try:
            more = await work()
        except Exception as error:
            log_failure("worker.failed", error, duty=self._name)
            with suppress(UnavailableError):  # a store that is down or full stops every duty, and is one problem
                await self._service.write_check.run()
                self._service.vitals.note_failure(self._name, error)
            self._failures += 1
            await asyncio.sleep(_BACKOFF.after(self._failures))
            return False
        if not (is_check and more):  # finding work does not show that it can be done
            self._failures = 0
            self._service.vitals.note_success(self._name)
        return more


def duties_of(service: Service, stack: AsyncExitStack) -> dict[Call, Duty]:
    """Build every duty, keyed by the wake-up that starts it. Closing `stack` releases the duties' claimed runs."""
    checking = asyncio.Semaphore(_CHECKS_AT_ONCE)

    def duty(name: str, work: Work, has_work: Work) -> Duty:
        async def check() -> bool:
            async with checking:
                return await has_work()

        return Duty(service, name, work, check)

    duties = {
        READ_HINTS: duty("hints", partial(_read_hints, service), service.hints.has_due),
        READ_SALES: duty(SALES, partial(_read_sales, service), partial(_has_due_sales, service)),
    }
    for job in service.jobs.values():
        runner = Runner(service.runs, replace(job, step=partial(_step_if_current, service, service.assembly, job.step)))
        stack.push_async_callback(runner.aclose)
        duties[Call("take_step", job.name)] = duty(job.name, runner.advance, runner.has_work)
    for name, guest in service.origin.guests.items():
        duties[Call("read_range", name)] = duty(f"ranges of {name}", guest.read_range, guest.has_work)
    return duties


async def _step_if_current(service: Service, assembly: Assembly, step: Step, lease: Lease) -> bool:
    """Take a step, unless a saved import has changed since the step's job was built.

    Another process may save an import and ask for its run a moment later, and that run must have the new settings.
    A step that is under way at such a change stops at its next save, so that none of its counts is lost.
    """

    async def stop_if_replaced() -> None:
        if assembly.is_replaced.is_set():
            assembly.busy_runs.discard(lease.run_id)
            await asyncio.Future()  # the worker is about to cancel its duties, which gives the run back

    await check_format(service.store)  # a newer release may have been started beside this one
    await service.adopt_saved_imports()
    await stop_if_replaced()
    lease.after_save = stop_if_replaced
    assembly.busy_runs.add(lease.run_id)
    try:
        return await step(lease)
    finally:
        assembly.busy_runs.discard(lease.run_id)


async def _read_hints(service: Service) -> bool:
    """Handle one batch of hints."""
    with service.origin.precedence.urgent():
        if not (await service.hints.process_batch(service.on_hints) and await service.hints.has_due()):
            return False
    await share_many_hints(service)
    return True


async def share_many_hints(service: Service) -> None:
    """Ask for a helper process to read hints too, if many are waiting."""
    if await service.hints.waiting() >= _MIN_HINTS_FOR_HELPER:
        await service.helper.ask(READ_HINTS)


async def follow_saved_imports(service: Service) -> None:
    """Look every second for imports that any process has saved or deleted, and adopt them, until cancelled."""

    async def look() -> bool:
        with suppress(UnavailableError):  # the status already reports that the store is down
            await service.prepare_store()
            await service.adopt_saved_imports()
        return False

    duty = Duty(service, "saved imports", look)
    while True:
        await asyncio.sleep(_SAVED_IMPORTS_SECONDS)
        await duty.do()


async def _has_due_sales(service: Service) -> bool:
    return any([await service.catalogue.expired(name, 1) for name in service.settings.collections])


async def _read_sales(service: Service) -> bool:
    """Read again a batch of the products whose scheduled sale price has started or ended.

    This work is not part of a run, so it uses `trying_piece` to count crashes. Otherwise a product that kills the
    process would do so again after every restart.
    """
    if not await _has_due_sales(service):
        return False
    async with service.runs.risky_work.trying_piece(SALES, "reading the records whose sale has started or ended"):
        return await service.origin.hinted.refresh_expired()
