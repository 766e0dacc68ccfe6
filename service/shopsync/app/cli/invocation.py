"""What every command does around its work: settings, logs, signals, errors and the exit code."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NoReturn, TypeVar

import typer
import uvloop

from shopsync.app.runtime.service import Service, open_service
from shopsync.core.display import escape_standard_streams
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.core.logs import configure_logs
from shopsync.settings import load_settings

Result = TypeVar("Result")
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def as_text(argument: str | None) -> str | None:
    """Replaces an argument's invalid UTF-8 bytes with U+FFFD, since such bytes can be neither stored nor logged."""
    return argument and os.fsencode(argument).decode(errors="replace")


@dataclass(frozen=True)
class Invocation:
    """The options that come before the command's name, and the two ways to run a command with them."""

    config: Path | None
    json: bool

    def show(
        self, action: Callable[[Service], Awaitable[Result]], present: Callable[[Result, bool], int], json: bool
    ) -> NoReturn:
        """Runs `action`, prints its result with `present`, and exits with the code that `present` returns."""

        async def act_and_present(service: Service) -> int:
            return present(await action(service), json or self.json)

        self.run(act_and_present, is_daemon=False)

    def run(self, action: Callable[[Service], Awaitable[int]], *, is_daemon: bool) -> NoReturn:
        """Loads the settings, opens the service, runs `action`, and exits with the code that it returns."""

        async def with_service() -> int:
            settings = load_settings(self.config)
            # A person at a terminal gets the progress bar, not a line for each page.
            is_quiet = sys.stderr.isatty() and not is_daemon and "log_level" not in settings.model_fields_set
            configure_logs("warning" if is_quiet else settings.log_level)
            async with open_service(settings) as service:
                return await action(service)

        run_command(with_service, is_daemon=is_daemon)


def prepare_process() -> None:
    """Sets up the standard streams and the garbage collector. Call it once everything is imported."""
    escape_standard_streams()
    # Bulk reads allocate millions of short-lived rows, and at its defaults the collector walks them all.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def run_command(command: Callable[[], Awaitable[int]], *, is_daemon: bool) -> NoReturn:
    """Runs `command` in an event loop, and exits with its code. A foreseen error is printed without a traceback.

    SIGINT and SIGTERM cancel the command. The exit code is then 0 with `is_daemon`, and otherwise 1.
    """
    prepare_process()
    try:
        code = uvloop.run(_until_signalled(command, is_daemon))
    except ShopsyncError as error:
        typer.echo(f"shopsync: {error}", err=True)
        code = 2 if isinstance(error, UsageError) else 1
    raise typer.Exit(code)


async def _until_signalled(command: Callable[[], Awaitable[int]], is_daemon: bool) -> int:
    task = asyncio.ensure_future(command())
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
    try:
        return await task
    except asyncio.CancelledError:
        if is_daemon:
            return 0
        raise ShopsyncError("interrupted; a worker or the next command takes up an unfinished run") from None
