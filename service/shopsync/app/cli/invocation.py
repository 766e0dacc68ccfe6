"""What every command does around its work: settings, logs, signals, errors and the exit code."""

import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NoReturn, TypeVar

import typer

from shopsync.app.runtime.process import run_process
from shopsync.app.runtime.service import Service, open_service
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.core.logs import configure_logs
from shopsync.settings.loading import SettingsFile, load_settings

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
            settings_file = SettingsFile(self.config) if is_daemon else None
            settings = load_settings(self.config)
            # A person at a terminal gets the progress bar, not a line for each page.
            is_quiet = sys.stderr.isatty() and not is_daemon and "log_level" not in settings.model_fields_set
            configure_logs("warning" if is_quiet else settings.log_level)
            async with open_service(settings) as service:
                service.settings_file = settings_file
                return await action(service)

        run_command(with_service, is_daemon=is_daemon)


def run_command(command: Callable[[], Awaitable[int]], *, is_daemon: bool) -> NoReturn:
    """Runs `command` in an event loop, and exits with its code. A foreseen error is printed without a traceback.

    SIGINT and SIGTERM cancel the command. The exit code is then 0 with `is_daemon`, and otherwise 1.
    """
    with reporting_errors():
        code = run_process(command)
        if code is None and not is_daemon:
            raise ShopsyncError("interrupted; a worker or the next command takes up an unfinished run")
    raise typer.Exit(code or 0)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Prints a foreseen error without a traceback, and exits: with 2 for wrong usage, and otherwise with 1."""
    try:
        yield
    except ShopsyncError as error:
        typer.echo(f"shopsync: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
