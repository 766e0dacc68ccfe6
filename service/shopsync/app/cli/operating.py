"""Declares the commands for operating jobs and runs. The dashboard and the API offer the same actions."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from shopsync.app.cli import output
from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.app.cli.invocation import Json, as_text
from shopsync.app.ops.actions import Actions, Outcome, logged_actions
from shopsync.app.ops.history import recent_runs
from shopsync.app.ops.set_aside import set_aside
from shopsync.app.runtime.service import Service
from shopsync.catalogue.readings import MAX_ID
from shopsync.runs.run import Run, RunState

app = typer.Typer()

JobName = Annotated[str, typer.Argument(metavar="JOB", callback=as_text, help="As `shopsync status` lists it.")]
Limit = Annotated[int, typer.Option(min=1, max=1000)]


def _run_and_show(context: typer.Context, ask: Callable[[Actions], Awaitable[Run]], json: bool) -> None:
    """Queues a run through `ask`, waits for its end, prints it and exits."""

    async def carry_out(service: Service) -> Run:
        await service.catalogue.adopt_settings()
        async with updating_feed(service):
            return await run_to_end(service, await ask(actions_of(service)))

    context.obj.show(carry_out, output.show_run, json)


def _act_and_show(context: typer.Context, ask: Callable[[Actions], Awaitable[Outcome]], json: bool) -> None:
    """Carries out an action that needs no run of its own, prints its outcome and exits."""
    context.obj.show(lambda service: ask(actions_of(service)), output.show_outcome, json)


@app.command()
def run(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Run any job now."""
    _run_and_show(context, lambda actions: actions.run(job), json)


@app.command()
def resync(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Read or send everything again, or take an import's last file again."""
    _run_and_show(context, lambda actions: actions.resync(job), json)


@app.command()
def retry(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Try again the items that a job has set aside."""
    _run_and_show(context, lambda actions: actions.retry(job), json)


@app.command()
def pause(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Switch a job off, across restarts."""
    _act_and_show(context, lambda actions: actions.pause(job), json)


@app.command()
def resume(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Switch a paused job on."""
    _act_and_show(context, lambda actions: actions.resume(job), json)


@app.command()
def release(context: typer.Context, job: JobName, json: Json = False) -> None:
    """Take a stuck run from its worker, so that another worker can go on with it."""
    _act_and_show(context, lambda actions: actions.release(job), json)


@app.command()
def clear(
    context: typer.Context, job: Annotated[str | None, typer.Argument(callback=as_text)] = None, json: Json = False
) -> None:
    """Cancel waiting runs. With no job, also drop the waiting webhooks, and queue a scan instead."""
    _act_and_show(context, lambda actions: actions.clear(job), json)


@app.command("confirm-move")
def confirm_move(context: typer.Context, json: Json = False) -> None:
    """Accept that the shop has a new database or address, and send to every destination in the settings again."""
    _act_and_show(context, Actions.confirm_move, json)


@app.command("test-alerts")
def send_test_alerts(context: typer.Context, json: Json = False) -> None:
    """Send a test to the chat and by email."""
    _act_and_show(context, Actions.test_alerts, json)


@app.command()
def runs(
    context: typer.Context,
    id: Annotated[int | None, typer.Argument(metavar="[RUN]", min=1, max=MAX_ID, help="Show this one.")] = None,
    job: Annotated[str | None, typer.Option(callback=as_text)] = None,
    state: RunState | None = None,
    limit: Limit = 20,
    json: Json = False,
) -> None:
    """List the latest runs, or show one."""
    if id:
        context.obj.show(lambda service: service.runs.get(id), output.show_any_run, json)
    context.obj.show(lambda service: recent_runs(service, job, state, None, limit), output.show_history, json)


@app.command("set-aside")
def set_aside_(context: typer.Context, json: Json = False) -> None:
    """List the records, rows, images, listings and items that jobs have left out."""
    context.obj.show(set_aside, output.show_set_aside, json)


@app.command()
def log(context: typer.Context, limit: Limit = 20, json: Json = False) -> None:
    """List the latest actions, whether by the dashboard, the API or a command."""
    context.obj.show(lambda service: logged_actions(service.store, limit), output.show_actions, json)
