"""shopsync, timed through its commands and over HTTP."""

import asyncio
import json
import os
import statistics
import time
from typing import NamedTuple

import asyncmy

from tests.benchmark.load import requests_per_second, webhooks
from tests.support.client import FEED_TOKEN, Follower, bearer

_CHANGES_PER_SECOND = 100
_CHANGES = 1000


class Command(NamedTuple):
    seconds: float
    megabytes: float
    counts: dict


def command(hub, *arguments):
    """From the start of the process to its end."""
    started = time.perf_counter()
    process = hub.spawn(*arguments, "--json")
    _, code, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    assert code == 0, hub.log_file.read_text()[-2000:]
    counts = json.loads(process.stdout.read())["progress"]["counts"]["products"]
    return Command(seconds, usage.ru_maxrss / 1024, counts)


async def page_cursors(client):
    """The cursor of every full page, and the one that ends the feed."""
    follower, cursors = Follower(client), []
    while True:
        cursor = follower.cursor
        page = await follower.page()
        follower.records.clear()
        if len(page["items"]) == follower.limit:
            cursors.append(cursor)
        if not page["has_more"]:
            return cursors, follower.cursor


def feed_per_second(hub, cursors, encoding):
    headers = bearer(FEED_TOKEN) | {"Accept-Encoding": encoding}
    pages = [("GET", f"/feed/products?limit=200&cursor={cursor}", headers, None) for cursor in cursors]
    return 200 * requests_per_second(hub.folder, str(hub.client.base_url), pages, 4)


def webhooks_per_second(hub, ids):
    return requests_per_second(hub.folder, str(hub.client.base_url), webhooks(ids), 64)


async def webhook_to_feed_p99(hub, ids, cursor, during_full_read):
    """Milliseconds from sending an edit's webhook until a long poll brings the new price."""
    client, follower = hub.client, Follower(hub.client)
    follower.cursor = cursor
    shop = await asyncmy.connect(
        host="127.0.0.1", port=hub.shop.mariadb.port, user="root", db=hub.shop.database, autocommit=True
    )
    sent, delays = {}, []

    async def edit():
        started = time.perf_counter()
        async with asyncio.TaskGroup() as deliveries:
            for step in range(_CHANGES):
                await asyncio.sleep(started + step / _CHANGES_PER_SECOND - time.perf_counter())
                product_id, price = ids[step % len(ids)], f"{time.time():.4f}"
                await shop.cursor().execute(
                    "UPDATE wp_postmeta SET meta_value = %s WHERE post_id = %s AND CONCAT(meta_key) = '_price'",
                    (price, product_id),
                )
                sent[price] = time.perf_counter()
                deliveries.create_task(client.deliver({"id": product_id}))
                if during_full_read and step % _CHANGES_PER_SECOND == 0:
                    deliveries.create_task(client.start_job("reconcile"))

    async def follow():
        while len(delays) < _CHANGES:
            prices = [item["data"]["price"] for item in (await follower.page(wait=30))["items"]]
            delays.extend(time.perf_counter() - sent.pop(price) for price in prices if price in sent)

    await asyncio.wait_for(asyncio.gather(edit(), follow()), 120)
    await shop.ensure_closed()
    return 1000 * statistics.quantiles(delays, n=100)[98], follower.cursor
