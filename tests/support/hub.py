"""One shopsync under test, run inside the test's process or as processes of its own."""

import json
import secrets
import sqlite3
import subprocess
import time
from contextlib import AsyncExitStack, closing, suppress

import httpx
import tomli_w

from shopsync.app.api.server import Server
from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.runtime.heartbeats import SILENT_WORKER_SECONDS
from shopsync.app.runtime.service import open_service
from shopsync.app.runtime.worker import work
from shopsync.core.tasks import in_background
from shopsync.settings import load_settings
from tests.support.client import ADMIN_TOKEN, FEED_TOKEN, WEBHOOK_SECRET, Client, eventually
from tests.support.commands import Command, run_command
from tests.support.servers import free_port

PRACTITIONERS = {
    "post_type": "practitioner",
    "taxonomies": ["specialty", "region"],
    "fields": ["city", "website", "session_formats"],
}
# No tick of the clock may start a run in the middle of a test.
RARELY = "7 4 29 2 *"
DOCUMENTED_GRANTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX"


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
        """Waits until a worker has shown itself, and has ended the incremental run that was due.

        It asks the store, since the status costs a fifth of what that run does. A worker moves the due time as it
        queues a run.
        """

        def is_idle():
            now, incremental = time.time(), "SELECT 1 FROM runs WHERE job = 'incremental'"
            return self.store_sql(
                f"SELECT 1 FROM jobs WHERE name = 'incremental' AND due_at > {now}"
                f" AND EXISTS (SELECT 1 FROM workers WHERE seen_at > {now - SILENT_WORKER_SECONDS})"
                f" AND EXISTS ({incremental}) AND NOT EXISTS ({incremental} AND state IN ('queued', 'running'))"
            )

        await eventually(is_idle)

    async def run(self, job="incremental"):
        return await run_in_foreground(self.service, job)

    async def stop(self):
        await self._stack.aclose()

    def spawn(self, *arguments, prepare=None, **variables):
        """Starts a command, which is killed when the hub stops. Its standard error goes to `log_file`."""
        output = self.folder / f"{secrets.token_hex(4)}.out"
        self.log_file.touch()
        process = self.fork(arguments, [output, self.log_file], prepare, **variables)
        self._stack.callback(process.wait)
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
        return Command(["--config", self.config(), *arguments], outputs, prepare, variables)

    def command(self, *arguments, **variables):
        """Runs a command to its end."""
        return run_command(["--config", self.config(), *arguments], variables=variables)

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
