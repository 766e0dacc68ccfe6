"""Tracks faults that only this process can see: in its loops, its clock and its temporary folder."""

import asyncio
import tempfile
import time
from typing import NamedTuple

from shopsync.app.runtime.clock import Clock
from shopsync.core.errors import describe
from shopsync.store.write_check import try_folder

_FAILURES_IN_A_ROW = 3
# A loop that has not failed again for this long is busy with something that works, such as a long run.
_FORGOTTEN_SECONDS = 180


class _Failures(NamedTuple):
    """One loop's failures since its last success, with the reason for the latest."""

    in_a_row: int
    reason: str
    # This time is by the monotonic clock.
    last_at: float


class Vitals:
    """The current faults of this process, which the status and the worker's heartbeat report."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._loops: dict[str, _Failures] = {}
        self._folder_fault: str | None = None

    def note_failure(self, loop: str, error: Exception) -> None:
        in_a_row = self._loops[loop].in_a_row + 1 if loop in self._loops else 1
        self._loops[loop] = _Failures(in_a_row, describe(error), time.monotonic())

    def note_success(self, loop: str) -> None:
        self._loops.pop(loop, None)

    async def check(self) -> None:
        """Check that our clock agrees with the shop's or upstream's, and that the temporary folder can be written."""
        await self._clock.compare()
        try:
            await asyncio.to_thread(try_folder, None)
        except OSError as error:
            folder = tempfile.tempdir or "TMPDIR"
            self._folder_fault = f"the temporary folder ({folder}) can't be written: {error.strerror}"
        else:
            self._folder_fault = None

    def faults(self) -> dict[str, str]:
        """Return each fault's message, by kind of fault. Faults of the clock and folder date from the last `check`."""
        found = {"clock": self._clock.fault, "temporary_folder": self._folder_fault}
        for loop, failures in self._loops.items():
            if failures.in_a_row >= _FAILURES_IN_A_ROW and time.monotonic() < failures.last_at + _FORGOTTEN_SECONDS:
                found[f"loop:{loop}"] = f"the worker's loop for {loop} keeps failing: {failures.reason}"
        return {kind: message for kind, message in found.items() if message}
