"""How long a command takes to start."""

import time

from tests.benchmark.report import row

_TRIES = 5


async def measure_starting(bench):
    for command in (("--help",), ("runs",), ("status",)):
        seconds = min(_seconds(bench.hub, command) for _ in range(_TRIES))
        row(f"Start and end `{' '.join(command)}`", f"{seconds:.2f} s")


def _seconds(hub, command):
    started = time.perf_counter()
    process = hub.spawn(*command)
    assert process.stdout.read()
    process.wait()
    return time.perf_counter() - started
