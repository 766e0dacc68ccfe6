"""One of shopsync's processes, kept going as a supervisor would, and what its log tells of it."""

import asyncio
import json
import os
import signal
from collections import Counter, deque
from pathlib import Path

import shopsync

_RESTART_SECONDS = 0.2
_TAIL_LINES = 15
# SQLAlchemy and arq log tracebacks of their own for a connection that breaks.
_OUR_CODE = str(Path(shopsync.__file__).parent)


class Process:
    def __init__(self, name, hub, arguments, prepare):
        self.name = name
        self.log_file = hub.folder / f"{name}.log"
        self.log_file.touch()
        self._fork = lambda: hub.fork(arguments, [self.log_file] * 2, prepare)
        self._child = None
        self._read_up_to = 0
        self._has_started = False
        self._runs = {}
        # Held by the fault that is upon it.
        self.turn = asyncio.Lock()
        self.events = Counter()
        self.unseen_lines, self.crashes = [], []
        self.tail = deque(maxlen=_TAIL_LINES)

    async def supervise(self):
        try:
            while True:
                self._child = self._fork()
                while self._child.is_alive():
                    await asyncio.sleep(0.05)
                # One that finds its store down at the start says so and leaves.
                self.read_log()
                if self._has_started and self._child.exitcode != -signal.SIGKILL:
                    self.crashes.append(f"{self.name} ended by itself, with {self._child.exitcode}")
                self._has_started, self._runs = False, {}
                await asyncio.sleep(_RESTART_SECONDS)
        finally:
            self.kill()

    def is_up(self):
        self.read_log()
        return self._has_started and self._child.is_alive()

    def jobs_under_way(self):
        self.read_log()
        return set(self._runs.values())

    def send(self, signal_number):
        os.kill(self._child.pid, signal_number)

    def kill(self):
        self._child.kill()
        self._child.join()

    def read_log(self):
        with self.log_file.open("rb") as log:
            log.seek(self._read_up_to)
            whole_lines = (text := log.read())[: text.rfind(b"\n") + 1]
        self._read_up_to += len(whole_lines)
        for line in whole_lines.decode(errors="replace").splitlines():
            self.unseen_lines.append(line)
            self.tail.append(line)
            if line.startswith("{"):
                self._note(json.loads(line))

    def _note(self, entry):
        self.events[event := entry["event"]] += 1
        if event in ("server.started", "worker.started"):
            self._has_started = True
        elif event in ("run.started", "run.resumed"):
            self._runs[entry["run"]] = entry["job"]
        elif event in ("run.finished", "run.stopped"):
            self._runs.pop(entry["run"], None)
        elif event == "worker.failed":
            self._runs = {run: job for run, job in self._runs.items() if job != entry["duty"]}
        if _OUR_CODE in entry.get("exception", ""):
            self.crashes.append(f"{self.name} logged a traceback:\n{entry['exception']}")
