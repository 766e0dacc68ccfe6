"""A running shop that a pair of variables names, such as LIVE_SHOP_URL and LIVE_SHOP_DATABASE_URL."""

import os
from decimal import Decimal

import httpx

from tests.live.conftest import LiveApi
from tests.live.shopping import ADDRESS, STORE

PRODUCTS = "wc/v3/products"
BERLIN = ADDRESS | {"country": "DE", "state": "DE-BE", "city": "Berlin", "postcode": "10115"}


class Site(LiveApi):
    def __init__(self, variable):
        url = httpx.URL(os.environ[f"{variable}_URL"])
        super().__init__(base_url=url, timeout=120)
        self.address = str(url.copy_with(userinfo=b""))
        self.ways = {
            "database": {"database_url": os.environ[f"{variable}_DATABASE_URL"]},
            "rest": {"url": self.address, "username": url.username, "application_password": url.password},
        }

    async def post(self, route, **values):
        return (await self.call("POST", route, **values)).json()

    async def set_up(self, currency, home, includes_tax, *rates):
        region = f"{home['country']}:{home['state']}".rstrip(":")
        general = {"currency": currency, "default_country": region, "store_postcode": home["postcode"]}
        groups = {"general": general | {"calc_taxes": "yes"}, "tax": {"prices_include_tax": includes_tax}}
        for group, options in groups.items():
            update = [{"id": f"woocommerce_{name}", "value": value} for name, value in options.items()]
            await self.post(f"wc/v3/settings/{group}/batch", update=update)
        old = [rate["id"] for rate in (await self.call("GET", "wc/v3/taxes", {"per_page": 100})).json()]
        await self.post("wc/v3/taxes/batch", delete=old, create=[{"country": home["country"]} | one for one in rates])

    async def with_sku(self, sku):
        (product,) = (await self.call("GET", PRODUCTS, {"sku": sku})).json()
        return product

    async def checkout(self, sku):
        """Buys one in Berlin, and gives the order's currency, total and tax."""
        product = await self.with_sku(sku)
        async with LiveApi(base_url=self.address, timeout=120) as buyer:
            buyer.headers["Cart-Token"] = (await buyer.call("GET", f"{STORE}/cart")).headers["Cart-Token"]
            await buyer.call("POST", f"{STORE}/cart/add-item", id=product["id"], quantity=1)
            placed = await buyer.call("POST", f"{STORE}/checkout", billing_address=BERLIN, payment_method="cod")
        order = (await self.call("GET", f"wc/v3/orders/{placed.json()['order_id']}")).json()
        return order["currency"], Decimal(order["total"]), Decimal(order["total_tax"])


def succeeds(hub, *arguments):
    done = hub.command(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
