"""What a user has without shopsync."""

import asyncio
import base64
import itertools
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.benchmark.load import requests_per_second, webhooks
from tests.support.client import WEBHOOK_SECRET
from tests.support.servers import free_port, program

# For runs with no WooCommerce at hand: WooCommerce 10.9.1, PHP 8.2, 70,000 products, a 2-core ARM machine.
RECORDED_REST_PER_SECOND = 496
RECORDED_PHP_LOOP_PER_SECOND = 3060

_REST_FIELDS = "id,name,slug,type,sku,global_unique_id,price,regular_price,sale_price,stock_quantity,stock_status"
_REST_PAGES = 40


def dump_seconds(shop):
    tables = "; ".join(f"SELECT * FROM wp_{name}" for name in ("posts", "postmeta", "term_relationships"))
    command = [*shop.mariadb.client(), "--quick", shop.database, "-e", tables]

    def once():
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    return min(once() for _ in range(3))


async def rest_per_second(address):
    """REST at its best: four clients, 100 a page, few fields. Pages are spread over the whole shop."""
    async with httpx.AsyncClient(base_url=address, timeout=300, trust_env=False) as client:

        async def page(number):
            query = {"per_page": 100, "page": number, "_fields": _REST_FIELDS, "orderby": "id", "context": "edit"}
            return (await client.get("/wp-json/wc/v3/products", params=query)).raise_for_status()

        async def reader():
            return sum([len((await page(number)).json()) for number in numbers])

        last = int((await page(1)).headers["X-WP-TotalPages"])
        numbers = iter(range(1, last + 1, max(1, last // _REST_PAGES)))
        started = time.perf_counter()
        return sum(await asyncio.gather(*(reader() for _ in range(4)))) / (time.perf_counter() - started)


async def rest_paging_per_second(address):
    """What most integrations do: whole products, one page after another."""
    async with httpx.AsyncClient(base_url=address, timeout=300, trust_env=False) as client:
        started, products = time.perf_counter(), 0
        for number in itertools.count(1):
            response = await client.get("/wp-json/wc/v3/products", params={"per_page": 100, "page": number})
            products += len(response.raise_for_status().json())
            if number >= int(response.headers["X-WP-TotalPages"]):
                break
        return products / (time.perf_counter() - started)


def php_loop_per_second(wordpress):
    command = [program("php"), "-d", "opcache.enable_cli=1", Path(__file__).with_name("hash_products.php"), wordpress]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def enqueue_job_per_second(folder, redis, ids):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "tests.benchmark.enqueue_app:app", "--no-access-log", "--port", port]
    with _running(command, port, REDIS_URL=redis.url) as address:
        rate = requests_per_second(folder, address, webhooks(ids), 64)
    redis.send("FLUSHALL")
    return rate


def go_webhook_per_second(folder, ids):
    """It verifies, then answers without storing anything or running a command."""
    parameter = {"source": "header", "name": "X-WC-Webhook-Signature"}
    verified = {"match": {"type": "payload-hmac-sha256", "secret": WEBHOOK_SECRET, "parameter": parameter}}
    fails = {"match": {"type": "value", "value": "never", "parameter": parameter}}
    hook = {"id": "shop", "trigger-rule": {"and": [verified, fails]}}
    (folder / "hooks.json").write_text(json.dumps([hook]))
    port = free_port()
    command = [program("webhook"), "-hooks", folder / "hooks.json", "-ip", "127.0.0.1", "-port", port]
    requests = webhooks(ids, "/hooks/shop", lambda signature: base64.b64decode(signature).hex())
    with _running(command, port) as address:
        return requests_per_second(folder, address, requests, 64)


@contextmanager
def _running(command, port, **variables):
    with subprocess.Popen(list(map(str, command)), env=os.environ | variables, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
