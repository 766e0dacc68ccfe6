"""Shows a run's progress on a terminal."""

import asyncio
import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from shopsync.app.runtime.service import Service
from shopsync.core.display import unescaped
from shopsync.runs.run import Run, RunState

_POLL_SECONDS = 0.1


async def show_progress(service: Service, run: Run) -> None:
    """Keeps a progress bar of the run on standard error, until cancelled."""
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(file=unescaped(sys.stderr)), transient=True) as progress:
        bar = progress.add_task(run.job, total=None)
        while True:
            waiting = ", waiting its turn" if run.state == RunState.QUEUED else ""
            description = f"{run.job} (run {run.id}{waiting})"
            progress.update(bar, description=description, completed=run.progress.done, total=run.progress.total or None)
            await asyncio.sleep(_POLL_SECONDS)
            run = await service.runs.get(run.id)
