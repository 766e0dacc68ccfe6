"""What a second API process, a second worker and a helper process add to a deployed hub."""

import time
from pathlib import Path

from tests.benchmark.interfaces import PATIENCE_SECONDS, is_fed, start_idle, stop
from tests.benchmark.load import listening, requests_per_second, webhooks
from tests.benchmark.report import row
from tests.benchmark.serving import PAGE_SIZE, feed_pages, page_cursors
from tests.benchmark.shops import some_simple_ids
from tests.support.client import eventually
from tests.support.servers import free_port

_IDS_A_NOTICE = 10_000


async def measure_scaling(bench):
    hub = bench.hub
    bench.catch_up()
    client = await start_idle(hub)
    await client.admin("POST", "/jobs/reconcile/resume")
    helped = await _hints_per_second(hub)
    await eventually(lambda: not _children_of(hub.worker))
    # A worker starts no helper process while another worker seems to be alive.
    hub.store_sql("INSERT INTO workers VALUES ('idle', 9999999999)")
    alone, read_alone = await _hints_per_second(hub), await _reads_per_second(hub)
    hub.store_sql("DELETE FROM workers WHERE name = 'idle'")
    _compare("Apply webhooks, without and with a helper", alone, helped)
    worker = hub.spawn("worker")
    await eventually(lambda: len(hub.store_sql("SELECT 1 FROM workers")) == 2)
    _compare("Apply webhooks, 1 and 2 workers", alone, await _hints_per_second(hub))
    _compare("Read it all again, 1 and 2 workers", read_alone, await _reads_per_second(hub))
    for process in (worker, hub.worker):
        process.terminate()
        process.wait()

    server = hub.spawn("serve", "--port", port := free_port())
    addresses = [hub.address, listening(server, port)]
    for what, requests, connections, records in (
        ("Serve the feed", feed_pages((await page_cursors(client))[0]), 4, PAGE_SIZE),
        ("Accept webhooks", list(webhooks(some_simple_ids(hub.shop, 1000))), 64, 1),
    ):
        rates = (
            records * requests_per_second(hub.folder, addresses[:count], requests, connections) for count in (1, 2)
        )
        _compare(f"{what}, 1 and 2 processes", *rates)
    stop(hub, server)
    hub.store_sql("DELETE FROM due_work WHERE queue = 'hints'")


def _children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def _compare(what, one, two):
    row(what, f"{one:,.0f}/s, {two:,.0f}/s", f"{two / one:.2f}x")


async def _reads_per_second(hub):
    run_id = (await hub.client.start_job("reconcile")).json()["id"]
    ended = f"SELECT finished_at - started_at FROM runs WHERE id = {run_id} AND state = 'done'"
    ((seconds,),) = await eventually(lambda: hub.store_sql(ended), PATIENCE_SECONDS)
    return hub.shop.count("product") / float(seconds)


async def _hints_per_second(hub):
    """Each names a product that has changed."""
    ids = sorted(hub.shop.public_ids())
    hub.shop.sql("UPDATE wp_posts SET menu_order = menu_order + 1 WHERE post_type = 'product'")
    started = time.perf_counter()
    for first in range(0, len(ids), _IDS_A_NOTICE):
        (await hub.client.notify("products", ids[first : first + _IDS_A_NOTICE])).raise_for_status()
    await eventually(lambda: is_fed(hub), PATIENCE_SECONDS)
    return len(ids) / (time.perf_counter() - started)
