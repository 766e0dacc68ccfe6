"""Defines a check for `shopsync doctor`, and how the check reports its results.

A check is a series of named steps. A fix is the advice shown with a warning or failure. A vital step is one whose
failure ends the check.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from msgspec import Struct

from shopsync.core.errors import ShopsyncError, describe
from shopsync.core.logs import log_failure
from shopsync.core.tasks import in_background

# How long a check may take, unless it sets its own limit.
SECONDS = 30.0

Verdict = Literal["ok", "warning", "failed"]
# A fix is advice on what to do about a failure, or a function that chooses the advice by the error's message.
Fix = str | Callable[[str], str]

SETTINGS_FIX = "correct what it names; docs/configuration.md has every setting"
_BUG_FIX = "report this as a bug, with the log's traceback"
_SILENT = "check the address, that no firewall drops the traffic, and that the server is not overloaded"
SERVER_REFUSED = "the database server answered, and refused: correct what its message names, or show that to its host"
# This matches MariaDB's and MySQL's own error codes. Those from 2000 to 2999 are the driver's.
_SERVERS_ERROR = re.compile(r"\([134]\d{3}, ")


class CheckResult(Struct):
    """What one step of a check found, with advice on what to do if it is a warning or a failure."""

    # A key of the settings, such as "mirrors.blog".
    subject: str
    check: str
    verdict: Verdict
    message: str
    fix: str | None = None


class _HaltError(Exception):
    """Ends a check after one of its vital steps has failed."""


def _general_fix(message: str) -> str:
    return SERVER_REFUSED if _SERVERS_ERROR.search(message) else _SILENT


class ResultSheet:
    """Collects one check's results. Each result belongs to the step that was begun last."""

    def __init__(self, subject: str) -> None:
        self.results: list[CheckResult] = []
        self._subject = subject
        self._step = "connection"

    @contextmanager
    def step(self, name: str, fix: Fix = _general_fix, *, is_vital: bool = False) -> Iterator[None]:
        """Run the block as a named step. An error in it is caught, and fails the step with `fix` as the advice.

        If a vital step fails, the rest of the check is skipped.
        """
        self._step, before = name, len(self.results)
        try:
            yield
        except ShopsyncError as error:
            self.fail(str(error), fix if isinstance(fix, str) else fix(str(error)))
        except Exception as error:
            self.crash(error)
        if is_vital and any(result.verdict == "failed" for result in self.results[before:]):
            raise _HaltError

    def ok(self, message: str) -> None:
        self.results.append(CheckResult(self._subject, self._step, "ok", message))

    def warn(self, message: str, fix: str) -> None:
        self.results.append(CheckResult(self._subject, self._step, "warning", message, fix))

    def fail(self, message: str, fix: str) -> None:
        self.results.append(CheckResult(self._subject, self._step, "failed", message, fix))

    def crash(self, error: Exception) -> None:
        """Fail the step with general advice, for an unexpected error. Log the error unless it is a ShopsyncError."""
        if not isinstance(error, ShopsyncError):
            log_failure("check.crashed", error, subject=self._subject)
        self.fail(describe(error), "correct what it names" if isinstance(error, ShopsyncError) else _BUG_FIX)


class Check(NamedTuple):
    """A series of steps that tests one subject, such as a mirror, within a time limit."""

    subject: str
    work: Callable[[ResultSheet], Awaitable[None]]
    seconds: float | None = None
    # Checks of the same file server run one at a time, since it may admit only a few connections from one address.
    file_server: str | None = None

    async def run(self) -> list[CheckResult]:
        """Run the check and return its results. An error or a timeout adds a failure to the results so far."""
        sheet, seconds = ResultSheet(self.subject), self.seconds or SECONDS
        async with in_background(self._fill(sheet)) as tasks:
            if (await asyncio.wait(tasks, timeout=seconds))[1]:
                sheet.fail(f"no answer within {seconds:g} s", _SILENT)
            return sheet.results.copy()

    async def _fill(self, sheet: ResultSheet) -> None:
        try:
            await self.work(sheet)
        except _HaltError:
            pass
        except Exception as error:
            sheet.crash(error)


def fix_by_message(fixes: dict[str, str], otherwise: str) -> Callable[[str], str]:
    """Build a function that, given an error message, returns the advice of the first key of `fixes` found in it."""
    return lambda message: next((fix for sign, fix in fixes.items() if sign in message), otherwise)
