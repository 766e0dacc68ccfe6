"""Making an export's file from the catalogue, serving it, and keeping it current."""

import time

from tests.benchmark.interfaces import PATIENCE_SECONDS, Task, start_idle, stop
from tests.benchmark.report import row
from tests.benchmark.shops import some_simple_ids
from tests.support.client import eventually
from tests.support.exports import TOKEN

_EXPORTER = ("WooCommerce's exporter (RECORDED)", 199, None)
# What each row is called, its target in dumps, and the recorded rate of the best that users have.
_ROWS = {
    "google": ("Make a Google feed", 3, ("CTX Feed (RECORDED)", 436, None)),
    "woocommerce": ("Make WooCommerce's CSV", 6, _EXPORTER),
    "csv": ("Make a CSV", 6, _EXPORTER),
    "xlsx": ("Make a workbook", None, _EXPORTER),
}
_EDITS = 20


async def measure_exports(bench):
    hub = bench.hub
    bench.catch_up()
    for name, (what, dumps, peer) in _ROWS.items():
        with bench.settings() as settings:
            settings["exports"] = {name: {"format": name, "token": TOKEN}}
            task = Task(f"export:{name}", ("export", name, hub.folder / "exported"))
            await bench.time(what, task, "created", [peer], dumps)
            if name == "google":
                settings["exports"][name]["price"] = {"markup": {"percent": 5}}
                await bench.time("Make it with a new price for all", task, "changed", [peer])
                await _measure_serving(hub, f"/exports/{name}?token={TOKEN}", task.job)
        hub.store_sql("DELETE FROM export_blocks")
        hub.store_sql("DELETE FROM places WHERE name LIKE 'export:%'")
        (hub.folder / "exported").unlink(missing_ok=True)


async def _measure_serving(hub, address, job):
    client = await start_idle(hub)
    await client.admin("POST", f"/jobs/{job}/resume")
    await client.outcome(await client.start_job(job))
    for encoding in ("gzip", "identity"):
        started, size = time.perf_counter(), 0
        async with client.stream("GET", address, headers={"Accept-Encoding": encoding}) as response:
            async for chunk in response.raise_for_status().aiter_raw():
                size += len(chunk)
        row(f"Serve it, {encoding}", f"{size / 2**20:,.0f} MB in {time.perf_counter() - started:.2f} s")

    waits, state = [], f"SELECT json_extract(place, '$.edition.tag') FROM places WHERE name = '{job}'"
    for id_ in some_simple_ids(hub.shop, _EDITS):
        tag = hub.store_sql(state)
        hub.shop.sql(f"UPDATE wp_posts SET post_title = CONCAT(post_title, '!') WHERE ID = {id_}")
        started = time.perf_counter()
        (await client.notify("products", [id_])).raise_for_status()
        await eventually(lambda tag=tag: hub.store_sql(state) != tag, PATIENCE_SECONDS)
        waits.append(time.perf_counter() - started)
    row("A webhook reaches the file", f"at worst {max(waits) * 1000:,.0f} ms", f"of {len(waits)}")
    stop(hub)
