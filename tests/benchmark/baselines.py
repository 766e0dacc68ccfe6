"""What a user has without shopsync. Each is measured once, when it is first needed."""

import base64
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import httpx

from tests.benchmark.load import listening, requests_per_second, webhooks
from tests.benchmark.report import row
from tests.support.client import WEBHOOK_SECRET
from tests.support.grocery import many_articles
from tests.support.servers import free_port, program

_REST_FIELDS = "id,name,slug,type,sku,global_unique_id,price,regular_price,sale_price,stock_quantity,stock_status"
_REST_PAGES = 40
_REST_PRODUCTS = 500


def php(script, wordpress):
    return [program("php"), "-d", "opcache.enable_cli=1", Path(__file__).with_name(script), wordpress]


def _peers(rates, factor=None):
    """Each baseline's name and rate, and how many times that rate shopsync aims for, if it has such a target."""
    for name, rate in rates.items():
        row(f"Baseline: {name}", f"{rate:,.1f}/s")
    return [(name, rate, factor) for name, rate in rates.items()]


class Baselines:
    """The recorded figures are of WooCommerce 10.9.1 with 70,000 products, on PHP 8.2 and a 2-core ARM machine."""

    def __init__(self, folder, redis, arguments):
        self._folder, self._redis = folder, redis
        self.woocommerce, self.wordpress = arguments.woocommerce, arguments.wordpress
        self.empty_woocommerce = arguments.empty_woocommerce

    @cached_property
    def rest_reads(self):
        """REST at its best: four clients, and few fields."""
        if not self.woocommerce:
            return _peers({"REST (RECORDED)": 496})
        return _peers({"REST": _reads_per_second(self.woocommerce, 4, _fields=_REST_FIELDS, orderby="id")})

    @cached_property
    def rest_paging(self):
        """What most integrations do: whole products, one page after another."""
        return _peers({"paging": _reads_per_second(self.woocommerce, 1)})

    @cached_property
    def rest_creates(self):
        shops = {"REST batch": self.woocommerce, "REST batch, empty shop": self.empty_woocommerce}
        rates = {name: _creates_per_second(address) for name, address in shops.items() if address}
        return _peers(rates or {"REST batch (RECORDED)": 30})

    @cached_property
    def php_loop(self):
        if not self.wordpress:
            return _peers({"the PHP loop (RECORDED)": 3060})
        return _peers({"the PHP loop": self._run_php("hash_products.php")[0]})

    @cached_property
    def importer(self):
        if not self.wordpress:
            return _peers({"the importer (RECORDED)": 68})
        names = ("the importer", "the importer in one process")
        return _peers(dict(zip(names, self._run_php("importer.php"), strict=True)))

    def _run_php(self, script):
        done = subprocess.run(php(script, self.wordpress), check=True, stdout=subprocess.PIPE, text=True)
        return list(map(float, done.stdout.split()))

    @cached_property
    def webhook_peers(self):
        return _peers({"enqueue_job": self._enqueue_job()}, 2) + _peers({"Go": self._go_webhook()})

    def _enqueue_job(self):
        port = free_port()
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            "tests.benchmark.enqueue_app:app",
            "--no-access-log",
            "--port",
            port,
        ]
        with _running(command, port, REDIS_URL=f"{self._redis.url}/1") as address:
            rate = requests_per_second(self._folder, [address], webhooks(range(1, 1001)), 64)
        self._redis.send("-n", "1", "FLUSHDB")
        return rate

    def _go_webhook(self):
        """It verifies, then answers without storing anything or running a command."""
        parameter = {"source": "header", "name": "X-WC-Webhook-Signature"}
        verified = {"match": {"type": "payload-hmac-sha256", "secret": WEBHOOK_SECRET, "parameter": parameter}}
        fails = {"match": {"type": "value", "value": "never", "parameter": parameter}}
        hooks, port = self._folder / "hooks.json", free_port()
        hooks.write_text(json.dumps([{"id": "shop", "trigger-rule": {"and": [verified, fails]}}]))
        requests = webhooks(range(1, 1001), "/hooks/shop", lambda signature: base64.b64decode(signature).hex())
        with _running([program("webhook"), "-hooks", hooks, "-ip", "127.0.0.1", "-port", port], port) as address:
            return requests_per_second(self._folder, [address], requests, 64)


def dump_seconds(shop):
    seconds = min(_time_dump(shop) for _ in range(3))
    row("Baseline: the dump", f"{seconds:.2f} s")
    return seconds


def _time_dump(shop):
    tables = "; ".join(f"SELECT * FROM wp_{name}" for name in ("posts", "postmeta", "term_relationships"))
    command, started = [*shop.mariadb.client(), "--quick", shop.database, "-e", tables], time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def rest_client(address):
    return httpx.Client(base_url=f"{address}/wp-json/wc/v3/", timeout=600, trust_env=False)


def send_batches(client, route, action, members):
    """Sends 100 a request, one request after another. Gives the answer for each member."""
    bodies = ({action: members[at : at + 100]} for at in range(0, len(members), 100))
    answers = [client.post(f"{route}/batch", json=body).raise_for_status().json() for body in bodies]
    return [one for answer in answers for one in answer[action]]


def _reads_per_second(address, clients, **query):
    """100 a page, from pages spread over the whole shop."""
    with rest_client(address) as client, ThreadPoolExecutor(clients) as pool:

        def page(number):
            params = {"per_page": 100, "page": number, "context": "edit", **query}
            return client.get("products", params=params).raise_for_status()

        last, started = int(page(1).headers["X-WP-TotalPages"]), time.perf_counter()
        pages = pool.map(page, range(1, last + 1, max(1, last // _REST_PAGES)))
        return sum(len(one.json()) for one in pages) / (time.perf_counter() - started)


def _creates_per_second(address):
    """The grocer's products with their terms, 100 a request. They are deleted afterwards."""
    with rest_client(address) as client:
        batch = partial(send_batches, client)
        articles = list(many_articles(_REST_PRODUCTS))
        products = [
            dict.fromkeys(("slug", "sku", "global_unique_id"), f"9{one['EAN']}")
            | {"name": one["Nazwa"], "description": one["Opis"], "regular_price": one["Cena"].replace(",", ".")}
            for one in articles
        ]
        for kind, column in (("categories", "Kategoria"), ("tags", "Cechy"), ("brands", "Marka")):
            terms = [list(filter(None, one[column].rpartition("> ")[2].split(","))) for one in articles]
            names = sorted(set().union(*terms))
            made = batch(f"products/{kind}", "create", [{"name": name} for name in names])
            ids = {
                name: one["id"] or one["error"]["data"]["resource_id"] for name, one in zip(names, made, strict=True)
            }
            for product, own in zip(products, terms, strict=True):
                product[kind] = [{"id": ids[name]} for name in own]
        started = time.perf_counter()
        made = batch("products", "create", products)
        rate = len(products) / (time.perf_counter() - started)
        assert all(one["id"] for one in made), made
        batch("products", "delete", [one["id"] for one in made])
        return rate


@contextmanager
def _running(command, port, **variables):
    with subprocess.Popen(list(map(str, command)), env=os.environ | variables, stderr=subprocess.DEVNULL) as process:
        try:
            yield listening(process, port)
        finally:
            process.terminate()
