"""What a command imports, which is nearly all that its start costs."""

import re
import subprocess
import sys

import pytest

SLOW_LIBRARIES = {
    *("PIL", "aiosmtplib", "alembic", "arq", "asyncssh", "fastapi", "jinja2", "lxml", "multiprocessing"),
    *("prometheus_client", "pydantic_settings", "pygments", "redis", "rich", "sqlalchemy.orm", "uvicorn"),
}
FOR_WRITING = {"chardet", "httpx", "nh3", "shopsync.writer.writer"}
SMALL_MODULES_OF_FEATURES = {
    "binlog.position",
    "binlog.state",
    "imports.report",
    "imports.saved",
    "imports.share",
    "imports.translations",
    "imports.share.reports",
    "imports.share.staleness",
    "marketplaces.facts",
    "marketplaces.former",
    "marketplaces.unbooked",
    "sales.concerns",
}
LISTING = """
import atexit, sys
atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))
from shopsync.__main__ import start
start()
"""


def imported_by(hub, *arguments):
    hub.command("status")  # makes the store
    command = [sys.executable, "-c", LISTING, "--config", hub.config(), *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", ["incremental", "--help"])
async def test_a_plain_command_imports_no_slow_library_and_no_features_work(embedded, command):
    modules = imported_by(embedded, command)
    assert "sqlalchemy" in modules
    assert modules & (SLOW_LIBRARIES | FOR_WRITING) == set()
    of_features = {name.split(".", 2)[2] for name in modules if re.fullmatch(r"shopsync\.features\.\w+\..+", name)}
    assert {name for name in of_features if not name.endswith(".feature")} <= SMALL_MODULES_OF_FEATURES


async def test_an_import_of_prices_adds_only_what_writing_needs(embedded):
    embedded.settings["imports"] = {
        "prices": {"match": {"sku": "sku"}, "creates": False, "fields": {"regular_price": "price"}}
    }
    modules = imported_by(embedded, "runs")
    assert "shopsync.features.imports.importer" in modules
    assert modules & SLOW_LIBRARIES == set()
