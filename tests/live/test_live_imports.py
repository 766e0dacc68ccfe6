"""The grocer's files, imported into a running WooCommerce that has the plugin."""

import os
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import httpx
import pytest

from tests.live.conftest import LiveApi
from tests.live.shopping import CSV, FIRST, SECOND, STORE, THIRD, XML, buy
from tests.support.grocery import Grocer
from tests.support.shop import recording


@pytest.fixture
async def live(make_hub):
    url = httpx.URL(os.environ["LIVE_SHOP_URL"])
    settings = {"database_url": os.environ["LIVE_SHOP_DATABASE_URL"], "plugin_secret": os.environ["LIVE_PLUGIN_SECRET"]}
    async with (
        LiveApi(base_url=url, timeout=120) as admin,
        LiveApi(base_url=url.copy_with(userinfo=b""), timeout=120) as visitor,
    ):
        yield SimpleNamespace(admin=admin, visitor=visitor, grocer=Grocer(make_hub(SimpleNamespace(settings=settings))))


async def by_gtin(live):
    products = (await live.admin.call("GET", "wc/v3/products", {"per_page": 100, "context": "edit"})).json()
    return {product["global_unique_id"]: product for product in products}


async def assert_storefront(live, expected):
    async def listed(**query):
        query = {"per_page": 100, "catalog_visibility": "catalog", **query}
        return {gtins[one["id"]]: one for one in (await live.visitor.call("GET", f"{STORE}/products", query)).json()}

    def price(one):
        return Decimal(one.get("sale_price", one["regular_price"]))

    gtins = {product["id"]: gtin for gtin, product in (await by_gtin(live)).items()}
    prices = {gtin: Decimal(one["prices"]["price"]) / 100 for gtin, one in (await listed()).items()}
    assert prices == {gtin: price(one) for gtin, one in expected.items()}
    for query, test in (
        ({"on_sale": "true"}, lambda one: "sale_price" in one),
        ({"min_price": 10000, "max_price": 100000}, lambda one: 100 <= price(one) <= 1000),
        ({"stock_status[]": "instock"}, lambda one: one["stock"] > 0),
        (
            {"attributes[0][attribute]": "pa_promo", "attributes[0][slug]": "weekly-deal"},
            lambda one: one.get("promo") == "weekly-deal",
        ),
        ({"category": "napoje"}, lambda one: one.get("category") == "Świeże soki"),
    ):
        assert (await listed(**query)).keys() == {gtin for gtin, one in expected.items() if test(one)}, query
    counted = Counter(one["category"] for one in expected.values() if "category" in one)
    counted["Żywność"] = counted.total() - counted["Świeże soki"]
    categories = (await live.visitor.call("GET", f"{STORE}/products/categories")).json()
    assert {one["name"]: one["count"] for one in categories if one["name"] in counted} == counted


async def test_the_storefront_shows_filters_and_sells_what_was_imported(live):
    grocer, expected = live.grocer, recording("imports/expected.json")["by_gtin"]
    await grocer.run("catalogue", CSV)
    await grocer.run("pos", XML)
    await assert_storefront(live, expected)
    products = await by_gtin(live)
    assert await buy(live, products["5910100000051"]) == Decimal("1441.25")

    # With the caches warm: a new price, a product sold out, one gone, and a delivery that knows nothing of the order.
    changed = XML.replace(b"311,11", b"299,00").replace(b"<Stan>63,", b"<Stan>0,").replace(b"<Stan>28,", b"<Stan>30,")
    await grocer.run("pos", changed)
    start = CSV.index(THIRD.encode())
    await grocer.run("catalogue", CSV[:start] + CSV[CSV.index(b"5910100000044") :])
    expected[FIRST]["regular_price"], expected[SECOND]["stock"], gone = "299.00", 0, expected.pop(THIRD)
    await assert_storefront(live, expected)
    assert (await by_gtin(live))["5910100000051"]["stock_quantity"] == 28

    await live.admin.call("PUT", f"wc/v3/products/{products[THIRD]['id']}", menu_order=1)
    assert (await live.visitor.get(products[THIRD]["permalink"])).status_code == 200
    with pytest.raises(httpx.HTTPStatusError, match="400"):
        await buy(live, products[THIRD])

    await grocer.run("catalogue", CSV)
    await assert_storefront(live, expected | {THIRD: gone})
    assert await buy(live, products[THIRD]) == Decimal("1826.08")


@pytest.mark.parametrize("way", ["database", "rest"])
async def test_what_the_web_has_sold_stays_sold_when_the_till_exports(live, make_hub, way):
    async def till(figure):
        await seller.run("till", f"Code,Stock\n{sku},{figure}\n")
        return (await live.admin.call("GET", f"wc/v3/products/{product['id']}")).json()["stock_quantity"]

    url, seller, sku = httpx.URL(os.environ["LIVE_SHOP_URL"]), live.grocer, f"SHELF-{way}"
    if way == "rest":
        settings = {"url": str(live.visitor.base_url), "username": url.username, "application_password": url.password}
        seller = Grocer(make_hub(SimpleNamespace(settings=settings)))
    seller.hub.settings["imports"] = {
        "till": {"match": {"sku": "Code"}, "creates": False, "fields": {"stock_quantity": "Stock"}}
    }
    product = (await live.admin.call("POST", "wc/v3/products", name=sku, sku=sku, regular_price="10")).json()
    try:
        assert await till(5) == 5
        await buy(live, product, 4)
        assert await till(4) == 0
        (order,) = (await live.admin.call("GET", "wc/v3/orders", {"product": product["id"]})).json()
        await live.admin.call("PUT", f"wc/v3/orders/{order['id']}", status="completed")
        assert await till(4) == 0
        with pytest.raises(httpx.HTTPStatusError, match="400"):
            await buy(live, product, 1)
    finally:
        await live.admin.call("DELETE", f"wc/v3/products/{product['id']}", {"force": "true"})
