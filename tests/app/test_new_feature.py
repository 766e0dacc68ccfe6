"""The feature that docs/adding-a-feature.md makes up, added to a copy of the source just as that page says."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import pytest

import shopsync
from shopsync.app.api.server import Server
from shopsync.app.runtime.features import FEATURES
from shopsync.core.tasks import in_background
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.runs.run import Trigger
from tests.support.client import ADMIN_TOKEN, Client, eventually
from tests.support.repository import ROOT

GUIDE = (ROOT / "docs/adding-a-feature.md").read_text()
CODE, SESSION = (re.search(rf"```{kind}\n(.*?)```", GUIDE, re.DOTALL)[1] for kind in ("python", "sh"))


def test_the_guides_commands_print_what_it_says(tmp_path):
    source = shutil.copytree(Path(shopsync.__file__).parent, tmp_path / "source/shopsync")
    (package := source / "features/number_list").mkdir()
    (package / "__init__.py").touch()
    (package / "feature.py").write_text(CODE)
    listing = source / "app/runtime/features.py"
    listed = listing.read_text().replace("    UpkeepFeature,\n", "    NumberListFeature,\n    UpkeepFeature,\n")
    listing.write_text(f"from shopsync.features.number_list.feature import NumberListFeature\n{listed}")

    script = f'shopsync() {{ "{sys.executable}" -m shopsync "$@"; }}\n{SESSION}'
    variables = os.environ | {"PYTHONPATH": str(source.parent)}
    session = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    promised = re.findall(r"  # (.*)", SESSION)
    assert len(promised) == 6
    assert re.search(".*".join(map(re.escape, promised)), session.stdout, re.DOTALL), session.stdout + session.stderr
    assert (tmp_path / ".shopsync/published.txt").read_text().split() == list("12345")


@pytest.fixture
async def served(embedded, monkeypatch):
    exec(CODE, module := {})
    monkeypatch.setattr("shopsync.app.runtime.service.FEATURES", [*FEATURES, module["NumberListFeature"]])
    server = Server(await embedded.open(), "127.0.0.1", embedded.port)
    async with in_background(server.run()), Client(server.address) as client:
        yield client


async def test_its_job_problem_and_hold_show_in_the_status_and_on_the_dashboard(embedded, served):
    incoming, published = (embedded.folder / ".shopsync" / name for name in ("incoming.txt", "published.txt"))

    async def concerns():
        return [
            (one["kind"], one["level"]) for one in (await served.status())["concerns"] if one["subject"] == "numbers"
        ]

    async def run_on(numbers):
        incoming.write_text(" ".join(map(str, numbers)))
        return await ended((await admin.post("/jobs/numbers")).json()["id"])

    async def ended(run_id):
        async def has_ended():
            run = (await admin.get(f"/runs/{run_id}")).json()["run"]
            return run["finished_at"] and run

        return await eventually(has_ended)

    async def card():
        return re.search(r'id="numbers">.*?</section>', (await browser.get("/admin")).text, re.DOTALL)[0]

    async with (
        httpx.AsyncClient(base_url=embedded.address, headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) as admin,
        httpx.AsyncClient(base_url=embedded.address) as browser,
    ):
        await browser.post("/admin/sign-in", data={"token": ADMIN_TOKEN})
        assert await concerns() == [("silence", "problem")]
        assert (await run_on(range(1, 11)))["state"] == "done"
        assert re.search("Number list.*in step.*10 published.*Run now", await card(), re.DOTALL)

        held = await run_on(range(1, 6))
        assert (await served.status())["jobs"]["numbers"]["last_run"]["state"] == "held"
        assert await concerns() == [("held:numbers", "problem")]
        assert "badge held" in await card()
        assert (
            'shopsync_concerns{kind="held",level="problem",subject="numbers"} 1' in (await admin.get("/metrics")).text
        )
        assert "takes these numbers off the list" in (await browser.get(f"/admin/runs/{held['id']}")).text

        await admin.post(f"/runs/{held['id']}/cancel")
        assert await concerns() == [("held:numbers", "alert")]
        held = await run_on(range(1, 6))
        assert len(published.read_text().split()) == 10
        assert (await ended((await admin.post(f"/runs/{held['id']}/approve")).json()["id"]))["state"] == "done"
        assert published.read_text().split() == list("12345")
        assert await concerns() == []


async def test_the_guides_step_goes_through_the_catalogue_and_saves_what_it_found(embedded):
    steps = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
    exec(CODE + steps, module := {})
    service = await embedded.current()
    await embedded.run()
    job = Job.of(service.settings.sync, "sold-out", partial(module["list_sold_out"], service.parts), schedule=None)
    await service.runs.register(job)
    await service.runs.request(job, Trigger.COMMAND)
    await execute_next(service.runs, job)
    found = await module["SavedState"](service.store, "sold-out", module["SoldOut"]()).load()
    rows = embedded.shop.sql(
        "SELECT post_id FROM wp_postmeta WHERE meta_key = '_stock_status' AND meta_value = 'outofstock'"
    )
    assert found.ids == {int(row[0]) for row in rows} & set(embedded.shop.public_ids()) != set()
