"""A mirror: filled, compared, updated, and told of one product at a time."""

import asyncio
import statistics
import time

from tests.benchmark.interfaces import Task, by_worker, start_idle, stop
from tests.benchmark.load import connect
from tests.benchmark.report import at_most, row
from tests.benchmark.shops import some_simple_ids
from tests.support.shop import listed
from tests.support.site import WritableSite

_PUSH = Task("push:blog", ("push",))
_EXPIRIES = 200


async def measure_mirror(bench):
    site, baselines = WritableSite(bench.shop.mariadb), bench.baselines
    bench.catch_up()
    with bench.settings() as settings:
        mirror = {"database_url": site.url, "collections": ["products"], "uploads_dir": str(bench.hub.folder)}
        settings["mirrors"] = {"blog": mirror}
        await bench.time("First mirror", _PUSH, "created", baselines.rest_creates, 20)
        with bench.writing_nothing(site):
            await bench.time(
                "Compare it all again", Task("push:blog", ("push", "--force"), action="/resync"), "checked"
            )
        bench.shop.sql(
            "UPDATE wp_postmeta SET meta_value = meta_value + 1 WHERE post_id > 1000"
            " AND meta_key IN ('_price', '_regular_price', '_stock') AND meta_value <> ''"
        )
        bench.catch_up()
        await bench.time("Mirror a new price and stock for all", _PUSH, "changed", baselines.importer, 11)
        if bench.interface is by_worker:
            await _measure_expiries(bench.hub, site)
    site.drop()


async def _measure_expiries(hub, site):
    """From sending the notice of an unpublished product until its post on the mirror is a draft."""
    copies, ids, delays = site.copies(), some_simple_ids(hub.shop, _EXPIRIES), []
    client = await start_idle(hub)
    await client.admin("POST", "/jobs/push:blog/resume")
    async with connect(hub.shop) as connection:
        cursor = connection.cursor()
        for id_ in ids:
            await cursor.execute(f"UPDATE wp_posts SET post_status = 'draft' WHERE ID = {id_}")
            started = time.perf_counter()
            await client.notify("products", [id_])
            is_draft = f"SELECT 1 FROM {site.database}.wp_posts WHERE ID = {copies[id_]} AND post_status = 'draft'"
            while not await cursor.execute(is_draft):
                await asyncio.sleep(0.005)
            delays.append(time.perf_counter() - started)
    stop(hub)
    hub.shop.sql(f"UPDATE wp_posts SET post_status = 'publish' WHERE ID IN {listed(ids)}")
    p99 = 1000 * statistics.quantiles(delays, n=100)[98]
    row("Notice to unpublished on the mirror", f"p99 {p99:.0f} ms", at_most(p99, 1000, " ms"))
