"""Runs the real service on the sample shop, shows how some edits reach the feed, and then simulates sales."""

import asyncio
import base64
import hmac
import os
import random
import secrets
import shlex
import sqlite3
import sys
import threading
import time
import webbrowser
from collections.abc import Awaitable
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Any

import httpx
import msgspec
from typer import echo

from shopsync.app.api.server import Server
from shopsync.app.demo.shop import SampleShop, empty_site
from shopsync.app.runtime.service import open_service
from shopsync.core.errors import ShopsyncError
from shopsync.core.logs import configure_logs
from shopsync.core.tasks import in_background
from shopsync.network.outbound import signed_headers
from shopsync.settings import Settings

_TIMEOUT_SECONDS = 20
_SECONDS_BETWEEN_SALES = 4
_VANISHING = ("Decaf beans", "Green tea", "Paper filters", "Smoked black tea")
_TILL_FILE = "Code;Name;Stock;Price\nDEMO-4;MOUNTAIN TEA;7;6,90\nDEMO-5;SMOKED TEA;3;ask\nT-77;Oat biscuits;40;2,30\n"


async def run_demo(port: int) -> int:
    """Sets the demo up in a temporary folder, gives the tour, and serves until cancelled."""
    configure_logs("error")
    with TemporaryDirectory(prefix="shopsync-demo-") as folder, closing(SampleShop(Path(folder, "shop.db"))) as shop:
        empty_site(Path(folder, "blog.db"), "https://blog.example").close()
        settings = _settings(Path(folder))
        async with open_service(settings) as service:
            server = Server(service, "127.0.0.1", port)
            client = httpx.AsyncClient(base_url=server.address, timeout=2 * _TIMEOUT_SECONDS, trust_env=False)
            async with in_background(server.run()) as (serving,), client:
                await (tour := _Tour(shop, settings, client)).take(server.address)
                async with in_background(tour.trade()):
                    await serving
    return 0


def _settings(folder: Path) -> Settings:
    """Builds the demo's settings. The user's file and variables are ignored, so no real shop or store is touched."""
    return Settings.model_validate(
        {
            "data_dir": folder,
            "admin_token": secrets.token_hex(12),
            "shop": {"database_url": f"sqlite:///{folder}/shop.db", "webhook_secret": secrets.token_hex(12)},
            "imports": {
                "till": {
                    "source": {"folder": folder, "pattern": "till*.csv", "settle_seconds": 0},
                    "schedule": "* * * * *",
                    "match": {"sku": "Code"},
                    "fields": {"stock_quantity": "Stock", "regular_price": "Price"},
                    "on_create": {"name": "Name"},
                }
            },
            "mirrors": {"blog": {"database_url": f"sqlite:///{folder}/blog.db", "uploads_dir": folder}},
            "alerts": {"name": "Sample shop", "check_seconds": 2},
            "feed": {"tokens": {"demo": secrets.token_hex(12)}},
            "collections": {
                "practitioners": {
                    "post_type": "practitioner",
                    "taxonomies": ["specialty"],
                    "fields": ["city", "session_formats"],
                }
            },
        }
    )


class _Tour:
    """Edits the sample shop, and prints what a remote site then sees through the API."""

    def __init__(self, shop: SampleShop, settings: Settings, client: httpx.AsyncClient) -> None:
        self._shop = shop
        self._client = client
        self._secret = settings.source.webhook_secrets[0]
        self._feed_headers = {"Authorization": f"Bearer {settings.feed.tokens['demo'].get_secret_value()}"}
        self._admin_token = settings.admin_token.get_secret_value()
        self._admin_headers = {"Authorization": f"Bearer {self._admin_token}"}
        self._folder = settings.data_dir
        self._cursors: dict[str, str] = {}

    async def take(self, address: str) -> None:
        """Goes through the tour's five scenes, then prints the dashboard's address and some requests to try."""
        shop = self._shop
        echo(f"shopsync is serving a sample shop at {address}\n")
        products, practitioners = await self._next_items("products"), await self._next_items("practitioners")
        echo(f"A first start filled the feed: {len(products)} products, {len(practitioners)} practitioners.\n")

        echo("1. A price edit. Espresso blend goes from 12.50 to 9.90, and WooCommerce's webhook says so.")
        shop.set_meta("Espresso blend", _regular_price="9.90", _price="9.90")
        await self._show_arrival("products", self._send_woocommerce_webhook(shop.ids["Espresso blend"]))

        echo("2. A silent SQL write. Hand grinder's stock goes from 25 to 3: no webhook, no new date.")
        echo("   The incremental run finds it by checksum. It is due every 15 minutes; we start it now.")
        shop.set_meta("Hand grinder", _stock="3")
        await self._show_arrival("products", self._start_job("incremental"))

        echo("3. An expired profile. Harbour Clinic becomes membership_expired, and a signed notice says so.")
        shop.set_status("Harbour Clinic", "membership_expired")
        await self._show_arrival("practitioners", self._send_notice("practitioners", shop.ids["Harbour Clinic"]))

        echo("4. An import. A till drops this file into a folder, and we start its job now.\n")
        echo(indent(_TILL_FILE, "     "))
        (self._folder / "till.csv").write_text(_TILL_FILE)
        await self._show_arrival("products", self._start_job("import:till"), expected=2)
        await self._show_rejections()

        echo(f"5. A broken shop. {len(_VANISHING)} of its products vanish at once, which is over the cap.")
        for title in _VANISHING:
            shop.delete(title)
        (await self._start_job("incremental")).raise_for_status()
        echo(f"   None has left the feed or the mirror: {await self._first_problem()}\n")

        dashboard = f"{address}/admin#token={self._admin_token}"
        echo(f"Approve or reject that on the dashboard, where the shop goes on trading:\n\n{dashboard}\n")
        # With no display, it would start a browser in this terminal.
        if sys.stdout.isatty() and (sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
            threading.Thread(target=webbrowser.open, args=[dashboard], daemon=True).start()
        echo("It serves until you press Ctrl-C. From another terminal, try:\n")
        paths = ("/feed/products?limit=2", f"/feed/products/{shop.ids['Apron']}", "/feed/practitioners")
        for headers, path in (*((self._feed_headers, path) for path in paths), (self._admin_headers, "/status")):
            echo(shlex.join(["curl", "-H", f"Authorization: {headers['Authorization']}", address + path]))
        sys.stdout.flush()

    async def trade(self) -> None:
        """Simulates a purchase every few seconds, and a new stock file from a till every minute, until cancelled."""
        for sale_number in count(1):
            await asyncio.sleep(_SECONDS_BETWEEN_SALES)
            title = random.choice(("Espresso blend", "Filter roast", "Pour-over kettle"))
            with suppress(httpx.HTTPError, sqlite3.OperationalError):
                self._shop.set_meta(title, _stock=str(random.randint(5, 40)))
                await self._send_woocommerce_webhook(self._shop.ids[title])
            if sale_number % 15 == 0:
                (self._folder / "till.csv").write_text(_TILL_FILE.replace(";40;", f";{random.randint(10, 40)};"))

    async def _first_problem(self) -> Any:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not (problems := (await self._status())["problems"]):
                await asyncio.sleep(0.05)
        return problems[0]

    async def _show_arrival(self, collection: str, announcement: Awaitable[httpx.Response], expected: int = 1) -> None:
        """Sends the request that announces a change, then prints the `expected` items as they reach the feed."""
        started = time.monotonic()
        (await announcement).raise_for_status()
        while expected > 0:
            for item in await self._next_items(collection):
                data = item.get("data")
                seen = f"{data['name']}, price {data['price']}, stock {data['stock_quantity']}" if data else "deleted"
                echo(f"   On the feed after {(time.monotonic() - started) * 1000:.0f} ms: #{item['id']} {seen}\n")
                expected -= 1

    async def _show_rejections(self) -> None:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not (run := await self._last_run("import:till")):
                await asyncio.sleep(0.05)
        for remark in (run["progress"]["imported"] or {}).get("remarks", ()):
            echo(f"   Line {remark['line']} was {remark['outcome']} alone: {remark['reason']}\n")

    async def _last_run(self, job: str) -> Any:
        """Returns the job's last run, or a false value if the job is not idle or has never run."""
        status = (await self._status())["jobs"][job]
        return status["state"] == "idle" and status["last_run"]

    async def _next_items(self, collection: str) -> Any:
        """Waits for the next page of the collection's feed, and returns its items."""
        query = {"cursor": self._cursors.get(collection, ""), "wait": str(_TIMEOUT_SECONDS)}
        response = await self._client.get(f"/feed/{collection}", params=query, headers=self._feed_headers)
        page = response.raise_for_status().json()
        if not page["items"]:
            raise ShopsyncError(f"nothing reached the {collection} feed within {_TIMEOUT_SECONDS} seconds")
        self._cursors[collection] = page["next_cursor"]
        return page["items"]

    async def _status(self) -> Any:
        return (await self._client.get("/status", headers=self._admin_headers)).json()

    async def _start_job(self, job: str) -> httpx.Response:
        return await self._client.post(f"/jobs/{job}", headers=self._admin_headers)

    async def _send_woocommerce_webhook(self, product_id: int) -> httpx.Response:
        body = msgspec.json.encode({"id": product_id})
        signature = base64.b64encode(hmac.digest(self._secret.encode(), body, "sha256")).decode()
        return await self._client.post("/status-change", content=body, headers={"X-WC-Webhook-Signature": signature})

    async def _send_notice(self, collection: str, record_id: int) -> httpx.Response:
        body = msgspec.json.encode({"collection": collection, "ids": [record_id]})
        headers = signed_headers(self._secret, "demo", body)
        return await self._client.post("/status-change", content=body, headers=headers)
