"""One shopsync under test, run inside the test's process or as processes of its own."""

import json
import os
import secrets
import sqlite3
import subprocess
import sys
import time
from contextlib import AsyncExitStack, closing, suppress

import httpx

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


def as_toml(values, path=()):
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items() if not isinstance(value, dict)]
    for key, table in values.items():
        if isinstance(table, dict):
            lines += [f"[{'.'.join((*path, key))}]", as_toml(table, (*path, key))]
    return "\n".join(lines)


class Hub:
    def __init__(self, folder, shop, redis=None):
        self.folder, self.shop, self.redis = folder, shop, redis
        self.settings = {
            "admin_token": ADMIN_TOKEN,
            "shop": {"database_url": shop.url, "webhook_secret": WEBHOOK_SECRET},
            "feed": {"tokens": {"blog": FEED_TOKEN}},
            "collections": {"practitioners": dict(PRACTITIONERS)},
            "sync": {"incremental_schedule": RARELY, "reconcile_schedule": RARELY},
        }
        if redis:
            self.database = f"store_{secrets.token_hex(4)}"
            shop.mariadb.sql(f"CREATE DATABASE {self.database}")
            self.settings |= {"store_url": shop.mariadb.url(self.database), "redis_url": redis.url}
        self.log_file = folder / "processes.log"
        self._stack = AsyncExitStack()

    def config(self):
        file = self.folder / "shopsync.toml"
        if not file.exists() or file.read_text() != as_toml(self.settings):
            file.write_text(as_toml(self.settings))
        return file

    async def open(self):
        """A service with no worker, as a command has."""
        return await self._stack.enter_async_context(open_service(load_settings(self.config())))

    async def start(self):
        """Serve, with a worker, and wait for the run that a first start makes."""
        self.service = await self.open()
        server = Server(self.service, "127.0.0.1", 0)
        worker = [work(await self.open())] if self.redis else []
        await self._stack.enter_async_context(in_background(server.run(), *worker))
        self.client = await self._stack.enter_async_context(Client(server.address))
        await self.idle()
        return self.client

    async def idle(self):
        async def is_idle():
            status = await self.client.status()
            job = status["jobs"]["incremental"]
            is_due = self.store_sql("SELECT due_at FROM jobs WHERE name = 'incremental'")[0][0]
            return status["workers"] and job["last_run"] and job["state"] == "idle" and float(is_due) > time.time()

        await eventually(is_idle)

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

    async def spawn_server(self, port=None, with_worker=True):
        port = port or free_port()
        self.server = self.spawn("serve", "--port", port)
        self.worker = self.spawn("worker") if self.redis and with_worker else self.server
        self.client = await self._stack.enter_async_context(Client(f"http://127.0.0.1:{port}"))

        async def answers():
            assert self.server.poll() is None, self.log_file.read_text()
            with suppress(httpx.TransportError):
                return (await self.client.get("/ping")).is_success

        await eventually(answers)
        return self.client

    def command(self, *arguments, **variables):
        return subprocess.run(self._command(arguments), capture_output=True, text=True, env=os.environ | variables)

    def _command(self, arguments):
        return [sys.executable, "-m", "shopsync", "--config", str(self.config()), *map(str, arguments)]

    def logs(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]

    def store_sql(self, statement):
        if self.redis:
            return self.shop.mariadb.sql(statement, self.database)
        with closing(self._sqlite()) as store:
            return [list(map(str, row)) for row in store.execute(statement)]

    def back_up(self):
        if self.redis:
            dump = [*self.shop.mariadb.client("mariadb-dump"), "--single-transaction", "--hex-blob", self.database]
            return subprocess.run(dump, capture_output=True, check=True, text=True).stdout
        copy = sqlite3.connect(":memory:")
        with closing(self._sqlite()) as store:
            store.backup(copy)
        return copy

    def restore(self, backup):
        if self.redis:
            self.shop.mariadb.sql(backup, self.database)
        else:
            with closing(self._sqlite()) as store, closing(backup):
                backup.backup(store)

    def _sqlite(self):
        return sqlite3.connect(self.folder / ".shopsync/store.db", isolation_level=None, timeout=30)
