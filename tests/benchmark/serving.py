"""The feed and the webhooks, over HTTP."""

import asyncio
import statistics
import time

from tests.benchmark.interfaces import PATIENCE_SECONDS, start_idle, stop
from tests.benchmark.load import connect, requests_per_second, webhooks
from tests.benchmark.reading import PULL
from tests.benchmark.report import at_least, at_most, compared, row
from tests.benchmark.shops import some_simple_ids
from tests.support.client import FEED_TOKEN, Follower, bearer, eventually
from tests.support.shop import listed

_CHANGES_PER_SECOND = 100
_CHANGES = 1000
PAGE_SIZE = 200


async def measure_serving(bench):
    hub, ids = bench.hub, some_simple_ids(bench.shop, _CHANGES)
    bench.catch_up()
    client = await start_idle(hub)
    cursors, end = await page_cursors(client)
    tenth = max(len(cursors) // 10, 1)
    for what, pages in (
        ("Serve the feed", feed_pages(cursors)),
        ("  its first tenth", feed_pages(cursors[:tenth])),
        ("  its last tenth", feed_pages(cursors[-tenth:])),
        ("  gzipped", feed_pages(cursors, "gzip")),
    ):
        rate = PAGE_SIZE * requests_per_second(hub.folder, [hub.address], pages, 4)
        row(what, f"{rate:,.0f}/s", *(at_least(rate / of, 300, name) for name, of, _ in bench.baselines.rest_reads))

    polls = requests_per_second(hub.folder, [hub.address], feed_pages([end]), 64)
    row("Polls that find nothing", f"{polls:,.0f}/s")

    follower = bench.beside("follower", hub.shop)
    follower.hub.follow(hub.address).settings["collections"] = {}
    await follower.time("Fill a follower from this feed", PULL, "read")
    await follower.hub.stop()

    await client.admin("POST", "/jobs/reconcile/resume")
    for what, is_busy, target in (("Webhook to feed, at 100/s", False, 250), ("  during a full read", True, 1000)):
        p99, end = await edit_to_feed_p99(hub, ids, end, during_full_read=is_busy)
        row(what, f"p99 {p99:.0f} ms", at_most(p99, target, " ms"))
    await eventually(lambda: not hub.store_sql("SELECT 1 FROM runs WHERE finished_at IS NULL"), PATIENCE_SECONDS)

    def accept(what):
        peers, rate = bench.baselines.webhook_peers, requests_per_second(hub.folder, [hub.address], webhooks(ids), 64)
        row(what, f"{rate:,.0f}/s", *compared(rate, peers))

    accept("Accept webhooks, with a worker at them")
    if hub.redis:
        hub.worker.terminate()
        hub.worker.wait()
        accept("  with the worker elsewhere")
    stop(hub)
    hub.store_sql("DELETE FROM due_work WHERE queue = 'hints'")


async def page_cursors(client):
    """The cursor of every full page, and the one that ends the feed."""
    follower, cursors = Follower(client, limit=PAGE_SIZE), []
    while True:
        cursor = follower.cursor
        page = await follower.page()
        follower.records.clear()
        if len(page["items"]) == PAGE_SIZE:
            cursors.append(cursor)
        if not page["has_more"]:
            return cursors, follower.cursor


def feed_pages(cursors, encoding="identity"):
    headers = bearer(FEED_TOKEN) | {"Accept-Encoding": encoding}
    return [("GET", f"/feed/products?limit={PAGE_SIZE}&cursor={cursor}", headers, None) for cursor in cursors]


async def edit_to_feed_p99(hub, ids, cursor, *, during_full_read=False, is_silent=False):
    """Milliseconds from an edit's commit, when any webhook is sent, until a long poll brings the new price."""
    client, follower = hub.client, Follower(hub.client)
    follower.cursor = cursor
    sent, delays = {}, []

    async def edit(shop):
        started = time.perf_counter()
        async with asyncio.TaskGroup() as deliveries:
            for step, product_id in enumerate(ids):
                await asyncio.sleep(started + step / _CHANGES_PER_SECOND - time.perf_counter())
                price = f"{time.time():.4f}"
                await shop.cursor().execute(
                    "UPDATE wp_postmeta SET meta_value = %s WHERE post_id = %s AND CONCAT(meta_key) = '_price'",
                    (price, product_id),
                )
                sent[price] = time.perf_counter()
                if not is_silent:
                    deliveries.create_task(client.deliver({"id": product_id}))
                if during_full_read and step % _CHANGES_PER_SECOND == 0:
                    deliveries.create_task(client.start_job("reconcile"))

    async def follow():
        while len(delays) < len(ids):
            prices = [item["data"]["price"] for item in (await follower.page(wait=30))["items"]]
            delays.extend(time.perf_counter() - sent.pop(price) for price in prices if price in sent)

    async with connect(hub.shop) as shop:
        await asyncio.wait_for(asyncio.gather(edit(shop), follow()), 120)
    # The gate would hold later jobs that bring these prices back to normal.
    hub.shop.sql(
        "UPDATE wp_postmeta JOIN wp_wc_product_meta_lookup ON product_id = post_id SET meta_value = ROUND(max_price, 2)"
        f" WHERE post_id IN {listed(ids)} AND CONCAT(meta_key) = '_price'"
    )
    return 1000 * statistics.quantiles(delays, n=100)[98], follower.cursor
