"""Accidents that befall a process. The classes are for `Hub.fork`'s `prepare`."""

import asyncio
import os
import pkgutil
import resource
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx

from shopsync.features.imports.map.rows import RowPages
from shopsync.runs.lease import Lease
from tests.support.client import Client, eventually

DAY = 86400
YEAR = 365 * DAY


@dataclass
class WrongClock:
    seconds_ahead: float

    def __call__(self):
        right = time.time
        time.time = lambda: right() + self.seconds_ahead


@dataclass
class Poison:
    """The process is killed, as for want of memory, when this function gets an argument that has `sign`."""

    owner: str
    function: str
    sign: bytes | int

    def __call__(self):
        owner = pkgutil.resolve_name(self.owner)
        harmless = getattr(owner, self.function)

        def deadly(*arguments, **options):
            if any(map(self._has_sign, arguments)):
                os.kill(os.getpid(), signal.SIGKILL)
            return harmless(*arguments, **options)

        setattr(owner, self.function, deadly)

    def _has_sign(self, argument):
        if hasattr(argument, "seek"):
            argument.seek(0)
            argument = argument.read()
        return isinstance(argument, bytes if isinstance(self.sign, bytes) else list) and self.sign in argument


@dataclass
class SmallBatches:
    """Imports and writes go in batches of `size`, and slowly, so that a small input leaves time to kill the process."""

    size: int

    def __call__(self):
        RowPages.__init__.__defaults__ = (self.size,)
        for name, module in sys.modules.items():
            if name.startswith(("shopsync.writer.", "shopsync.features.mirrors.")) and hasattr(module, "BATCH_SIZE"):
                module.BATCH_SIZE = self.size
        check = Lease.check

        async def check_slowly(*arguments, **values):
            await check(*arguments, **values)
            await asyncio.sleep(0.03)

        Lease.check = check_slowly


def no_room():
    """For `prepare`: the process starts on a full disk. See `give_room`."""
    take_room(os.getpid())


def take_room(pid):
    """To this process every disk is full: the system refuses each write to a file. It needs no privileges."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))


def give_room(pid):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


class Supervised:
    """`serve`, started again whenever it is found dead, as by systemd."""

    def __init__(self, hub, prepare=None):
        self._fork = lambda: hub.fork(["serve", "--port", hub.port], [hub.log_file] * 2, prepare)
        self.process, self.deaths = self._fork(), 0
        self.client = Client(hub.address)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.process.kill()
        self.process.wait()
        await self.client.aclose()

    async def until(self, check):
        """Gives the status, once `check` takes it."""

        async def passes():
            if self.process.poll() is not None:
                self.process, self.deaths = self._fork(), self.deaths + 1
                assert self.deaths < 8, "it keeps dying"
            with suppress(httpx.TransportError):
                status = await self.client.status()
                return check(status) and status

        return await eventually(passes, 90)

    async def until_problem(self, words):
        return await self.until(lambda status: any(words in problem for problem in status["problems"]))

    async def until_healthy(self):
        return await self.until(lambda status: status["healthy"] and status["workers"])
