"""Runs `python -m shopsync` in a process of its own.

Importing takes most of a command's time, so each is forked from a process that has done only that.
"""

import io
import multiprocessing.connection
import os
import runpy
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.support import new_stores

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "tests.support.preloaded"])
# An exit code can be read only once, and starting a process reads those of the others.
_exit_codes = threading.Lock()


def _run_as_main(arguments, variables, outputs, prepare, stores):
    new_stores.use(stores)
    os.environ.clear()
    os.environ.update(variables)
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    # The old streams remember whether their files could seek, which a pipe or a terminal can't.
    sys.stdout, sys.stderr = (os.fdopen(descriptor, "w", buffering=1, closefd=False) for descriptor in (1, 2))
    if prepare:
        prepare()
    sys.argv[1:] = arguments
    runpy.run_module("shopsync", run_name="__main__", alter_sys=True)


class Command:
    """A command under way, with the methods of `subprocess.Popen` that watch and stop one.

    `outputs` are the files for its standard output and standard error. Its process calls `prepare` first.
    """

    def __init__(self, arguments, outputs, prepare=None, variables=None):
        self.args = list(map(str, arguments))
        self._output = outputs[0]
        variables = os.environ | (variables or {})
        given = self.args, variables, outputs, prepare, new_stores.for_a_fork()
        self._process = _forks.Process(target=_run_as_main, args=given)
        with _exit_codes:
            self._process.start()
        self.pid = self._process.pid

    def output(self):
        """What it wrote to standard output. Waits for its end."""
        self.wait()
        return self._output.read_text()

    def poll(self):
        with _exit_codes:
            return self._process.exitcode

    def wait(self, timeout=None):
        multiprocessing.connection.wait([self._process.sentinel], timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def without_a_terminal(folder, typed):
    """Call in the command's process. Its prompts then read `typed` from standard input."""
    os.chdir(folder)
    os.setsid()
    sys.stdin = io.StringIO(typed)


def run_command(arguments, prepare=None, variables=None):
    """Gives the result as `subprocess.run` does."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        command = Command(arguments, outputs, prepare, variables)
        try:
            code = command.wait()
        finally:
            command.kill()
        return subprocess.CompletedProcess(command.args, code, *(file.read_text() for file in outputs))
