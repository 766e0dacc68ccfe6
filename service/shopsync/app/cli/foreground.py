"""Lets a command start a run and wait for its end, doing the work itself unless a worker does."""

import asyncio
import sys
from contextlib import suppress
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from shopsync.app.ops.actions import Actions
from shopsync.app.runtime.service import Service
from shopsync.core.display import unescaped
from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import in_background, until_one_ends
from shopsync.features.retention.feature import RETENTION
from shopsync.runs.execution import execute_next
from shopsync.runs.run import Run, RunState, Trigger

_POLL_SECONDS = 0.1


def actions_of(service: Service) -> Actions:
    """Returns an `Actions` object that logs each action as coming from the command line."""
    return Actions(service, Trigger.COMMAND)


async def run_in_foreground(
    service: Service, job: str, *, started_by: Trigger = Trigger.COMMAND, checkpoint: Any = None
) -> Run:
    """Queues a run of the job, and returns it once it is no longer active."""
    await service.catalogue.adopt_settings()
    return await run_to_end(service, await actions_of(service).run(job, checkpoint, started_by))


async def run_to_end(service: Service, run: Run) -> Run:
    """Carries out a queued run, or waits while a worker does, until it ends. Shows a progress bar on a terminal."""
    bar = [_show_progress(service, run)] if sys.stderr.isatty() else []
    async with in_background(*bar):
        # This gives the work a task of its own, which an interruption cancels repeatedly until it stops.
        run = await until_one_ends(service.carry_out(run))
    # Where only cron runs shopsync, there is no worker to delete old data, so commands do it.
    with suppress(UnavailableError):
        await service.runs.queue_if_due(service.jobs[RETENTION])
        await execute_next(service.runs, service.jobs[RETENTION])
    return run


async def _show_progress(service: Service, run: Run) -> None:
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(file=unescaped(sys.stderr)), transient=True) as progress:
        bar = progress.add_task(run.job, total=None)
        while True:
            waiting = ", waiting its turn" if run.state == RunState.QUEUED else ""
            description = f"{run.job} (run {run.id}{waiting})"
            progress.update(bar, description=description, completed=run.progress.done, total=run.progress.total or None)
            await asyncio.sleep(_POLL_SECONDS)
            run = await service.runs.get(run.id)
