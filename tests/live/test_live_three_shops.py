"""Three running shops in three currencies sell one stock, beside an import and a service that keeps being killed."""

import asyncio
import os
import random
import secrets
import statistics
import time
from collections import Counter
from decimal import Decimal
from itertools import count
from types import SimpleNamespace

import pytest

from tests.live.conftest import LiveApi
from tests.live.shopping import ADDRESS, STORE
from tests.live.sites import PRODUCTS, Site, succeeds
from tests.support.client import ADMIN_TOKEN

CHECKOUTS, AT_ONCE = int(os.environ.get("LIVE_CHECKOUTS", "300")), 12
START, ORDERS = 1000, "wc/v3/orders"
# Each product costs 100 złoty in the shop. The mirrors' rules are in `hub`.
PRICES = {"main": ("PLN", Decimal(100)), "by-sql": ("EUR", Decimal("22.50")), "by-rest": ("CZK", Decimal(660))}
# What can be bought, and whose stock that draws on. The large shirt has none of its own.
HOLDERS = {"flask": "flask", "mug": "mug", "small": "small", "large": "shirt"}


class Shops:
    def __init__(self, sites):
        self.sites, self.tag = sites, secrets.token_hex(3)
        self.sold, self.tally = Counter(), Counter()
        # By site and name, these are the posts' IDs.
        self.ids = {}

    def sku(self, name):
        return f"{name}-{self.tag}"

    async def stock_the_shop(self):
        main, counted = self.sites["main"], {"manage_stock": True, "stock_quantity": START}
        for name in ("flask", "mug"):
            await main.post(PRODUCTS, name=name, sku=self.sku(name), regular_price="100", **counted)
        size = {"name": "Size", "options": ["small", "large"], "variation": True}
        shirt = await main.post(
            PRODUCTS, name="shirt", sku=self.sku("shirt"), type="variable", attributes=[size], **counted
        )
        for name, stock in (("small", counted), ("large", {})):
            choice = {"attributes": [{"name": "Size", "option": name}], "sku": self.sku(name)}
            await main.post(f"{PRODUCTS}/{shirt['id']}/variations", regular_price="100", **choice, **stock)

    async def find_products(self):
        skus = ",".join(map(self.sku, {*HOLDERS, *HOLDERS.values()}))
        for where, site in self.sites.items():
            for product in (await site.call("GET", PRODUCTS, {"sku": skus})).json():
                if product["type"] != "variation" or product["sku"] != self.sku("shirt"):
                    self.ids[where, product["sku"].partition("-")[0]] = product["id"]

    async def stock(self, where, name):
        query = {"_fields": "stock_quantity"}
        return (await self.sites[where].call("GET", f"{PRODUCTS}/{self.ids[where, name]}", query)).json()[
            "stock_quantity"
        ]

    async def stocks(self):
        return {(where, name): await self.stock(where, name) for where in self.sites for name in HOLDERS.values()}

    async def buy(self, where, name, units):
        site = self.sites[where]
        async with LiveApi(base_url=site.address, timeout=300) as buyer:
            buyer.headers["Cart-Token"] = (await buyer.call("GET", f"{STORE}/cart")).headers["Cart-Token"]
            await buyer.call("POST", f"{STORE}/cart/add-item", id=self.ids[where, name], quantity=units)
            placed = await buyer.call("POST", f"{STORE}/checkout", billing_address=ADDRESS, payment_method="cod")
        self.sold[HOLDERS[name]] += units
        return placed.json()["order_id"]

    async def visit(self, chance):
        """A purchase, which may then be cancelled, or refunded in part, with or without restocking."""
        where, name, units = chance.choice(list(self.sites)), chance.choice(list(HOLDERS)), chance.randint(1, 3)
        sequel = chance.choices(["kept", "cancelled", "restocked", "written off"], [6, 2, 1, 1])[0]
        site, route = self.sites[where], f"{ORDERS}/{await self.buy(where, name, units)}"
        order = (await site.call("GET", route)).json()
        currency, price = PRICES[where]
        assert (order["currency"], Decimal(order["total"])) == (currency, price * units)
        if sequel == "cancelled":
            await site.call("PUT", route, status="cancelled")
        elif sequel != "kept":
            line = {"id": order["line_items"][0]["id"], "quantity": 1, "refund_total": float(price)}
            await site.post(f"{route}/refunds", api_refund=False, api_restock=sequel == "restocked", line_items=[line])
        self.sold[HOLDERS[name]] -= {"cancelled": units, "restocked": 1}.get(sequel, 0)
        self.tally.update([where, sequel])

    async def settled(self, seconds):
        expected = {(where, name): START - self.sold[name] for where in self.sites for name in HOLDERS.values()}
        deadline = time.monotonic() + seconds
        while (stocks := await self.stocks()) != expected and time.monotonic() < deadline:
            await asyncio.sleep(2)
        assert stocks == expected


@pytest.fixture
async def shops():
    async with Site("LIVE_SHOP") as main, Site("LIVE_MIRROR") as by_sql, Site("LIVE_REST") as by_rest:
        shops = Shops({"main": main, "by-sql": by_sql, "by-rest": by_rest})
        for where, site in shops.sites.items():
            await site.call("PUT", "wc/v3/settings/general/woocommerce_currency", value=PRICES[where][0])
        await shops.stock_the_shop()
        yield shops


@pytest.fixture(params=["database", "rest"])
async def hub(request, make_hub, shops):
    """The shop is written in the way that the parameter says."""
    secret, sites = os.environ["LIVE_PLUGIN_SECRET"], shops.sites
    hub = make_hub(SimpleNamespace(settings=sites["main"].ways[request.param]))
    hub.settings["shop"]["webhook_secret"] = secret
    hub.listen_on(int(os.environ["LIVE_WEBHOOK_PORT"]))
    common = {"source": f"s{shops.tag}", "plugin_secret": secret}
    hub.settings["mirrors"] = {
        "by-sql": sites["by-sql"].ways["database"] | common | {"price": {"markup": {"percent": -10}}},
        "by-rest": sites["by-rest"].ways["rest"] | common | {"price": {"markup": {"percent": 10}}},
    }
    hub.settings |= {"collections": {}, "rates": {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4, "CZK": 24}}}
    hub.settings["sync"]["lease_seconds"] = 6
    fields = {"stock_quantity": "Stock", "weight": "Weight"}
    hub.settings["imports"] = {"till": {"match": {"sku": "Code"}, "creates": False, "fields": fields}}
    succeeds(hub, "incremental")
    succeeds(hub, "push")
    await shops.find_products()
    await hub.spawn_server()
    return hub


async def import_till(hub, shops, weight):
    """The till knows nothing of the web's orders, so its figures stay as they were."""
    rows = (f"{shops.sku(name)},{START},{weight}\n" for name in HOLDERS.values())
    (file := hub.folder / f"till-{weight}.csv").write_text("Code,Stock,Weight\n" + "".join(rows))
    done = await asyncio.to_thread(hub.command, "import", "till", file)
    shops.tally["imports" if done.returncode == 0 else "imports that broke off"] += 1


async def keep_importing(hub, shops):
    for weight in count(2):
        await import_till(hub, shops, weight)
        await asyncio.sleep(5)


async def keep_killing(hub, shops, chance):
    while True:
        # Work at which four processes in a row have died is set aside, so each gets the time to take its runs over.
        await asyncio.sleep(chance.uniform(30, 50))
        hub.server.kill()
        hub.server.wait()
        shops.tally["kills"] += 1
        hub.server = hub.spawn("serve", "--port", hub.port)


async def seconds_to_arrive(shops, where):
    """From the answer to a checkout, until the shop and then the other mirror show the sale."""
    await shops.buy(where, "mug", 1)
    began, seconds = time.monotonic(), []
    for other in ("main", *({"by-sql", "by-rest"} - {where})):
        while await shops.stock(other, "mug") != START - shops.sold["mug"]:
            assert time.monotonic() < began + 60
            await asyncio.sleep(0.1)
        seconds.append(time.monotonic() - began)
    return seconds


@pytest.mark.timeout(3600)
async def test_every_stock_is_the_start_less_what_was_sold(hub, shops):
    for where in ("by-sql", "by-rest"):
        shop, other = map(
            statistics.median, zip(*[await seconds_to_arrive(shops, where) for _ in range(3)], strict=True)
        )
        print(f"a sale on {where} is in the shop after {shop:.1f} s, and on the other mirror after {other:.1f} s")

    if "url" in hub.settings["shop"]:  # Through REST, a new figure is exact only if its product rests: docs/imports.md.
        await import_till(hub, shops, weight=1)
    visits = iter(range(CHECKOUTS))

    async def customer():
        for number in visits:
            await shops.visit(random.Random(number))

    async with asyncio.TaskGroup() as group:
        beside = (
            group.create_task(keep_importing(hub, shops)),
            group.create_task(keep_killing(hub, shops, random.Random(0))),
        )
        await asyncio.gather(*(customer() for _ in range(AT_ONCE)))
        for task in beside:
            task.cancel()
    print(dict(shops.tally), dict(shops.sold))
    await shops.settled(180)
    status = (await hub.client.get("/status", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})).json()
    assert [one["message"] for one in status["concerns"] if one["subject"] == "sales"] == []
    succeeds(hub, "reconcile")
    await shops.settled(0)
