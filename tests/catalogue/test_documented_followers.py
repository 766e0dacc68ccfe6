"""Runs the programs in docs/reading-the-feed.md as they are printed."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.client import FEED_TOKEN
from tests.support.repository import ROOT

PAGE = (ROOT / "docs/reading-the-feed.md").read_text()


@pytest.mark.parametrize(("language", "interpreter"), [("sh", "sh"), ("python", sys.executable), ("php", "php")])
async def test_it_follows_edits_and_survives_a_reset_hub(embedded, tmp_path, language, interpreter):
    hub, site = embedded, tmp_path / "site"
    site.mkdir()
    (site / "follow").write_text(re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1])

    async def follow(token=FEED_TOKEN):
        variables = os.environ | {"FEED": f"{hub.address}/feed/products", "TOKEN": token, "NO_PROXY": "127.0.0.1"}
        done = await asyncio.to_thread(subprocess.run, [interpreter, "follow"], cwd=site, env=variables)
        return done.returncode, {
            int(id_): data for id_, data in json.loads((site / "state.json").read_text())["records"].items()
        }

    async def served():
        return (await hub.client.follower()).records

    async def reset_hub(losing):
        await hub.stop()
        shutil.rmtree(hub.folder / ".shopsync")
        hub.shop.delete(losing)
        await hub.start()

    hub.shop.grow(2)
    await hub.start()
    assert await follow() == (0, await served())
    hub.shop.set_price(20, "1")
    hub.shop.set_post(21, post_status="draft")
    await hub.run()
    assert await follow() == (0, await served())

    await reset_hub(losing=[22])
    assert await follow() == (0, whole := await served())
    await reset_hub(losing=range(1000, 3000))
    assert await follow() == (3, whole)
    code, records = await follow("wrong")
    assert (code != 0, records) == (True, whole)
