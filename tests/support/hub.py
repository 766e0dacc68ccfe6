"""One shopsync under test, run inside the test's process or as processes of its own."""

import json
import multiprocessing
import os
import runpy
import secrets
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

import httpx
import tomli_w

from shopsync.api.server import Server
from shopsync.cli.foreground import run_in_foreground
from shopsync.runtime.service import open_service
from shopsync.runtime.worker import work
from shopsync.settings import load_settings
from shopsync.tasks import in_background
from tests.support.client import ADMIN_TOKEN, FEED_TOKEN, WEBHOOK_SECRET, Client, eventually
from tests.support.servers import free_port

PRACTITIONERS = {
    "post_type": "practitioner",
    "taxonomies": ["specialty", "region"],
    "fields": ["city", "website", "session_formats"],
}
# No tick of the clock may start a run in the middle of a test.
RARELY = "7 4 29 2 *"

# Importing takes most of a command's time, so commands are forked from a process that has done only that.
_forks = multiprocessing.get_context("forkserver")
_LIBRARIES = ["aiosqlite", "alembic.command", "arq", "asyncmy", "httpcore", "oauthlib.oauth1", "stamina"]
_PARTS = [
    "shopsync.cli.main",
    "shopsync.destinations.marketplaces.marketplace",
    "shopsync.destinations.mirror.mirror",
    "shopsync.imports.importer",
]
_forks.set_forkserver_preload([__name__, *_PARTS, *_LIBRARIES])
DOCUMENTED_GRANTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX"


def _run_as_main(arguments, variables, outputs, prepare):
    os.environ.clear()
    os.environ.update(variables)
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    if prepare:
        prepare()
    sys.argv[1:] = arguments
    runpy.run_module("shopsync", run_name="__main__", alter_sys=True)


class Hub:
    def __init__(self, folder, shop, redis=None, mariadb=None):
        folder.mkdir(exist_ok=True)
        self.mariadb = mariadb or getattr(shop, "mariadb", None)
        self.folder, self.shop, self.redis = folder, shop, redis
        self.settings = {
            "admin_token": ADMIN_TOKEN,
            "shop": {**shop.settings, "webhook_secret": WEBHOOK_SECRET},
            "feed": {"tokens": {"blog": FEED_TOKEN}},
            "collections": {"practitioners": dict(PRACTITIONERS)},
            "sync": {"incremental_schedule": RARELY, "sweep_schedule": RARELY, "reconcile_schedule": RARELY},
        }
        if redis:
            self.database = f"store_{secrets.token_hex(4)}"
            user = f"{self.database}_hub"
            self.mariadb.sql(
                f"CREATE DATABASE {self.database}; CREATE USER {user}@'127.0.0.1';"
                f" GRANT {DOCUMENTED_GRANTS} ON {self.database}.* TO {user}@'127.0.0.1'"
            )
            self.settings |= {"store_url": self.mariadb.url(self.database, user), "redis_url": redis.url}
        self.listen_on(free_port())
        self.log_file = folder / "processes.log"
        self._stack = AsyncExitStack()
        self._opened_with = None

    def listen_on(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}"

    def follow(self, address, **upstream):
        """Take records from another hub, in place of the shop."""
        del self.settings["shop"]
        self.settings["collections"] = {"practitioners": {}}
        self.settings["upstream"] = {"url": address, "token": FEED_TOKEN, "webhook_secret": WEBHOOK_SECRET, **upstream}
        return self

    async def mirror_to(self, site, **settings):
        """With these settings from now on, and a catalogue that is up to date."""
        self.settings["mirrors"] = {"blog": {"database_url": site.url, **settings}}
        self.service = await self.open()
        await self.run()
        return self

    async def push(self, started_by="command"):
        return await run_in_foreground(self.service, "push:blog", started_by=started_by)

    async def sync(self):
        await self.run()
        run = await self.push()
        assert run.state == "done", run.message
        return run

    def config(self):
        file = self.folder / "shopsync.toml"
        if not file.exists() or file.read_text() != tomli_w.dumps(self.settings):
            file.write_text(tomli_w.dumps(self.settings))
        return file

    async def open(self):
        """A service with no worker, as a command has."""
        return await self._stack.enter_async_context(open_service(load_settings(self.config())))

    async def enter(self, context):
        """Until the hub stops."""
        return await self._stack.enter_async_context(context)

    async def current(self):
        """The service, with the settings as they are now."""
        if self._opened_with != (settings := tomli_w.dumps(self.settings)):
            self._opened_with, self.service = settings, await self.open()
        return self.service

    async def start(self):
        """Serve, with a worker, and wait for the run that a first start makes."""
        self.service = await self.open()
        server = Server(self.service, "127.0.0.1", self.port)
        worker = [work(await self.open())] if self.redis else []
        await self._stack.enter_async_context(in_background(server.run(), *worker))
        self.client = await self._stack.enter_async_context(Client(server.address))
        await self.idle()
        return self.client

    async def idle(self):
        """In the order that a worker goes: it shows itself, moves the due time as it queues a run, and ends that."""

        async def has_worker():
            return (await self.client.status())["workers"]

        def has_queued():
            return float(self.store_sql("SELECT due_at FROM jobs WHERE name = 'incremental'")[0][0]) > time.time()

        async def has_ended():
            # Asking for the status costs enough to slow the run down.
            if self.store_sql("SELECT 1 FROM runs WHERE job = 'incremental' AND state = 'running'"):
                return False
            job = (await self.client.status())["jobs"]["incremental"]
            return job["last_run"] and job["state"] == "idle"

        for stage in (has_worker, has_queued, has_ended):
            await eventually(stage)

    async def run(self, job="incremental"):
        return await run_in_foreground(self.service, job)

    async def stop(self):
        await self._stack.aclose()

    def spawn(self, *arguments, **variables):
        with self.log_file.open("a") as log:
            process = subprocess.Popen(
                self._command(arguments), stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | variables
            )
        self._stack.callback(process.communicate)
        self._stack.callback(process.kill)
        return process

    async def spawn_server(self):
        self.server = self.spawn("serve", "--port", self.port)
        self.worker = self.spawn("worker") if self.redis else self.server
        self.client = await self._stack.enter_async_context(Client(self.address))

        async def answers():
            assert self.server.poll() is None, self.log_file.read_text()
            with suppress(httpx.TransportError):
                return (await self.client.get("/ping")).is_success

        await eventually(answers)
        return self.client

    def fork(self, arguments, outputs, prepare=None, **variables):
        """A command's process, which calls `prepare` first. `outputs` are the files for its output and its errors."""
        arguments = self._command(arguments)[3:]
        process = _forks.Process(target=_run_as_main, args=(arguments, os.environ | variables, outputs, prepare))
        process.start()
        return process

    def command(self, *arguments, **variables):
        command = self._command(arguments)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            outputs = [Path(folder, name) for name in ("stdout", "stderr")]
            process = self.fork(arguments, outputs, **variables)
            try:
                process.join()
            finally:
                process.kill()
            return subprocess.CompletedProcess(command, process.exitcode, *(file.read_text() for file in outputs))

    def _command(self, arguments):
        return [sys.executable, "-m", "shopsync", "--config", str(self.config()), *map(str, arguments)]

    def logs(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]

    def store_sql(self, statement):
        if self.redis:
            return self.mariadb.sql(statement, self.database)
        with closing(self._sqlite()) as store:
            return [list(map(str, row)) for row in store.execute(statement)]

    def back_up(self):
        if self.redis:
            dump = [*self.mariadb.client("mariadb-dump"), "--single-transaction", "--hex-blob", self.database]
            return subprocess.run(dump, capture_output=True, check=True, text=True).stdout
        copy = sqlite3.connect(":memory:")
        with closing(self._sqlite()) as store:
            store.backup(copy)
        return copy

    def restore(self, backup):
        if self.redis:
            self.mariadb.sql(backup, self.database)
        else:
            with closing(self._sqlite()) as store, closing(backup):
                backup.backup(store)

    def _sqlite(self):
        return sqlite3.connect(self.folder / ".shopsync/store.db", isolation_level=None, timeout=30)
