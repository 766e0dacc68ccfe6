"""What a scan and an import do to the shop's own checkout."""

import asyncio
import json
import statistics
import time
from functools import partial
from subprocess import PIPE
from types import SimpleNamespace
from urllib.parse import quote

from tests.benchmark.baselines import php
from tests.benchmark.imports import price_list
from tests.benchmark.interfaces import Task, by_command
from tests.benchmark.load import connect
from tests.benchmark.reading import PULL
from tests.benchmark.report import at_most, row
from tests.benchmark.shops import priced_skus, some_simple_ids

_IDLE_SECONDS = 8
_PAUSE_SECONDS = 0.02
# Enough for a p95. Work that ends sooner is done again.
_FEWEST_SALES = 40


async def measure_checkout(bench):
    ids = some_simple_ids(bench.shop, 1000)
    async with connect(bench.shop) as connection:

        async def sell(number):
            post_id, started = ids[number * 7919 % len(ids)], time.perf_counter()
            for statement in (
                f"UPDATE wp_postmeta SET meta_value = meta_value - 1 WHERE post_id = {post_id} AND meta_key = '_stock'",
                f"UPDATE wp_wc_product_meta_lookup SET stock_quantity = stock_quantity-1 WHERE product_id = {post_id}",
                f"UPDATE wp_posts SET post_modified = NOW() WHERE ID = {post_id}",
            ):
                await connection.cursor().execute(statement)
            return time.perf_counter() - started

        await _measure(bench, "Three bare statements", sell, priced_skus(bench.shop).values())
    if bench.baselines.wordpress:
        await _measure_woocommerce(bench)


async def _measure_woocommerce(bench):
    command = php("checkout.php", bench.baselines.wordpress)
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, limit=2**28)
    site = json.loads(await process.stdout.readline())

    async def sell(_):
        process.stdin.write(b"\n")
        return float(await process.stdout.readline())

    url = f"mysql://{quote(site['user'])}:{quote(site['password'], '')}@{site['host']}/{site['name']}"
    own = bench.beside("WooCommerce", SimpleNamespace(settings={"database_url": url, "table_prefix": site["prefix"]}))
    own.hub.settings["collections"] = {}
    try:
        await _measure(own, "WooCommerce's checkout", sell, site["skus"])
    finally:
        process.stdin.close()
        await process.wait()
        await own.hub.stop()


async def _measure(bench, what, sell, skus):
    async def p95(work):
        delays = []
        while len(delays) < _FEWEST_SALES:
            working = asyncio.ensure_future(work())
            while not working.done():
                delays.append(await sell(len(delays)))
                await asyncio.sleep(_PAUSE_SECONDS)
            await working
        return 1000 * statistics.quantiles(delays, n=100)[94]

    bench.catch_up()
    row(f"{what}, idle", f"p95 {(idle := await p95(partial(asyncio.sleep, _IDLE_SECONDS))):.1f} ms")
    with bench.settings():
        tasks = {"a scan": PULL, "a full read": Task("reconcile", ("reconcile",))}
        for name, task in (tasks | {"an import": price_list(bench.hub, skus)}).items():
            busy = await p95(partial(by_command, bench.hub, task))
            row(f"  during {name}", f"p95 {busy:.1f} ms", at_most(busy / idle, 3, "x idle"))
