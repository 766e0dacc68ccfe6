"""Filling the catalogue from a shop's database and from its REST API."""

from types import SimpleNamespace

import httpx

from tests.benchmark.interfaces import Task

PULL = Task("incremental", ("incremental",))


async def measure_reading(bench):
    rest, loop = bench.baselines.rest_reads, bench.baselines.php_loop
    await bench.time("Read the whole catalogue", PULL, "read", rest, 6)
    await bench.time("Read it all again", Task("reconcile", ("reconcile",)), "read", rest, 6)
    _, counts = await bench.time("Find that nothing changed", PULL, "checked", loop, 3.5)
    assert counts["read"] == 0


async def measure_rest_source(bench):
    url = httpx.URL(bench.baselines.woocommerce)
    shop = {"url": str(url.copy_with(userinfo=b"")), "username": url.username, "application_password": url.password}
    bench = bench.beside("REST", SimpleNamespace(settings=shop))
    bench.hub.settings["collections"] = {}
    try:
        await bench.time("Read the whole catalogue by REST", PULL, "read", bench.baselines.rest_paging)
    finally:
        await bench.hub.stop()
