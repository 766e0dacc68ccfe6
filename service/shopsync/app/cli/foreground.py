"""Lets a command start a run and wait for its end, doing the work itself unless a worker does."""

import sys
from contextlib import suppress
from typing import Any

from shopsync.app.ops.actions import Actions
from shopsync.app.runtime.service import Service
from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import in_background, until_one_ends
from shopsync.features.retention.feature import RETENTION
from shopsync.runs.execution import execute_next
from shopsync.runs.run import Run, Trigger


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
    bar = []
    if sys.stderr.isatty():
        from shopsync.app.cli.progress import show_progress  # rich is slow to import

        bar.append(show_progress(service, run))
    async with in_background(*bar):
        # This gives the work a task of its own, which an interruption cancels repeatedly until it stops.
        run = await until_one_ends(service.carry_out(run))
    # Where only cron runs shopsync, there is no worker to delete old data, so commands do it.
    with suppress(UnavailableError):
        await service.runs.queue_if_due(service.jobs[RETENTION])
        await execute_next(service.runs, service.jobs[RETENTION])
    return run
