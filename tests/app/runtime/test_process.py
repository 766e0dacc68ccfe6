"""The end of a process."""

import subprocess
import sys

# aiosqlite's close does this when a command is interrupted while another process has the store locked.
LEAVES_A_TASK_THAT_WAITS_AGAIN_WHEN_CANCELLED = """
import asyncio
from shopsync.app.runtime.process import run_process

async def close():
    try:
        await asyncio.Event().wait()
    finally:
        await asyncio.Event().wait()

async def main():
    global task
    task = asyncio.create_task(close())
    await asyncio.sleep(0)
    return 3

raise SystemExit(run_process(main))
"""


def test_a_process_ends_though_a_task_that_is_left_outlasts_one_cancellation():
    command = [sys.executable, "-c", LEAVES_A_TASK_THAT_WAITS_AGAIN_WHEN_CANCELLED]
    assert subprocess.run(command, timeout=30).returncode == 3
