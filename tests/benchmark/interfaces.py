"""The two ways to have a job done: a command, and a request to a running service. Each is timed to the feed."""

import asyncio
import json
import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shopsync.core.tasks import in_background
from tests.support.client import eventually

PATIENCE_SECONDS = 3600


class Task(NamedTuple):
    job: str
    command: tuple
    file: Path | None = None
    # What follows the job's name in the request's path.
    action: str = ""

    @property
    def counts_records(self):
        return self.job in ("incremental", "reconcile", "push:blog")


def import_of(name, file=None):
    return Task(f"import:{name}", ("import", name, *filter(None, [file])), file)


class Timing(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float
    progress: dict
    # Of shopsync's processes together, and of the database server.
    own_cpu_seconds: float
    database_cpu_seconds: float


def _cpu_seconds(*process_ids):
    """What these processes have used so far, with their children that have ended."""
    stats = (Path(f"/proc/{id_}/stat").read_text().rpartition(")")[2].split() for id_ in process_ids)
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def _cpu_seconds_of_children():
    return sum(os.times()[2:4])


class _Peak:
    """A child's own figure starts from that of its parent, so it is read from /proc."""

    megabytes = 0

    async def watch(self, *processes):
        while True:
            with suppress(OSError, TypeError):  # it has ended
                ids = [process.pid for process in processes]
                ids += [child for id_ in ids for child in Path(f"/proc/{id_}/task/{id_}/children").read_text().split()]
                for id_ in ids:
                    kilobytes = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{id_}/status").read_text())[1]
                    self.megabytes = max(self.megabytes, int(kilobytes) / 1024)
            await asyncio.sleep(0.1)


def is_fed(hub):
    return not hub.store_sql("SELECT 1 FROM due_work WHERE kind = 'announce' OR queue LIKE '%hints' LIMIT 1")


async def by_command(hub, task):
    """From the start of the process to its end."""
    database = hub.mariadb.process.pid
    own_cpu, database_cpu = _cpu_seconds_of_children(), _cpu_seconds(database)
    peak, started = _Peak(), time.perf_counter()
    process = hub.spawn(*task.command, "--json")
    async with in_background(peak.watch(process)):
        output = await asyncio.to_thread(process.stdout.read)
        code = await asyncio.to_thread(process.wait)
    seconds = time.perf_counter() - started
    cpu = _cpu_seconds_of_children() - own_cpu, _cpu_seconds(database) - database_cpu
    assert code == 0, output[-2000:] + hub.log_file.read_text()[-2000:]
    assert is_fed(hub)
    return Timing(seconds, peak.megabytes, json.loads(output)["progress"], *cpu)


async def start_idle(hub):
    """The API and a worker, with every job paused."""
    hub.command("status")  # registers the jobs
    hub.store_sql("REPLACE INTO pauses SELECT name, 0 FROM jobs")
    hub.store_sql("DELETE FROM workers")
    client = await hub.spawn_server()
    await eventually(lambda: hub.store_sql("SELECT 1 FROM workers"))
    return client


def stop(hub, *others):
    for process in {hub.server, hub.worker, *others}:
        process.terminate()
        process.wait()
    hub.store_sql("DELETE FROM pauses")


async def by_worker(hub, task):
    """From the request until the run has ended and no change waits for the feed."""
    client, peak = await start_idle(hub), _Peak()
    if task.file:
        shutil.copy(task.file, hub.folder / "incoming" / task.file.name)
    ((last,),) = hub.store_sql("SELECT COALESCE(MAX(id), 0) FROM runs")
    # Once resumed, the job may start by itself before it is asked to.
    runs = f"FROM runs WHERE job = '{task.job}' AND id > {last}"
    own, database = {hub.server.pid, hub.worker.pid}, hub.mariadb.process.pid
    async with in_background(peak.watch(hub.server, hub.worker)):
        own_cpu, database_cpu = _cpu_seconds(*own), _cpu_seconds(database)
        started = time.perf_counter()
        (await client.admin("POST", f"/jobs/{task.job}/resume")).raise_for_status()
        (await client.admin("POST", f"/jobs/{task.job}{task.action}")).raise_for_status()
        ((run_id,),) = hub.store_sql(f"SELECT MIN(id) {runs}")
        has_ended = f"SELECT 1 FROM runs WHERE id = {run_id} AND finished_at IS NOT NULL"
        await eventually(lambda: hub.store_sql(has_ended) and is_fed(hub), PATIENCE_SECONDS)
        seconds = time.perf_counter() - started
        cpu = _cpu_seconds(*own) - own_cpu, _cpu_seconds(database) - database_cpu
    run = (await client.admin("GET", f"/runs/{run_id}")).json()["run"]
    assert run["state"] == "done", run["message"]
    await eventually(lambda: not hub.store_sql(f"SELECT 1 {runs} AND finished_at IS NULL"), PATIENCE_SECONDS)
    stop(hub)
    return Timing(seconds, peak.megabytes, run["progress"], *cpu)


INTERFACES = {"command": by_command, "worker": by_worker}
