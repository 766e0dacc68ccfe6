"""Against a running WooCommerce. The edits leave one draft product behind, so use a shop made for testing.

LIVE_SHOP_URL          http://user:application-password@127.0.0.1:8091
LIVE_DATABASE_URL      mysql://user:password@127.0.0.1/wordpress
LIVE_TABLE_PREFIX      wp_ unless given
"""

import os
from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace

import httpx
import pytest

from tests.support.hub import Hub
from tests.support.rest import comparable, expected_products


@pytest.fixture
async def rest():
    address = os.environ["LIVE_SHOP_URL"] + "/wp-json/wc/v3"
    async with httpx.AsyncClient(base_url=address, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
async def hub(tmp_path):
    hub = Hub(tmp_path, SimpleNamespace(url=os.environ["LIVE_DATABASE_URL"]))
    hub.settings["shop"]["table_prefix"] = os.environ.get("LIVE_TABLE_PREFIX", "wp_")
    yield hub
    await hub.stop()


async def listing(rest, what):
    found = []
    for page in count(1):
        query = {"context": "edit", "per_page": 100, "page": page, "orderby": "id"}
        if not (items := (await rest.get(what, params=query)).raise_for_status().json()):
            return found
        found += items
    return found


def without_php_values(product):
    """An extension's type and a variation's formatted text are known to PHP alone."""
    variations = [variation | {"description": None} for variation in product["variations"]]
    return product | {"type": None, "variations": variations}


async def assert_feed_agrees(follower, rest):
    await follower.poll()
    replies = {what: await listing(rest, what) for what in ("products", "variations")}
    expected = expected_products(replies, datetime.now(UTC))
    assert follower.records.keys() == expected.keys()
    for product_id, record in follower.records.items():
        assert without_php_values(comparable(record)) == without_php_values(expected[product_id])


async def test_the_feed_agrees_with_rest_through_a_products_life(hub, rest):
    client = await hub.start()
    follower = await client.follower()
    await assert_feed_agrees(follower, rest)

    async def edit(method, path, **values):
        reply = (await rest.request(method, path, json=values)).raise_for_status()
        await client.deliver(reply.content)
        await client.hints_done()
        await assert_feed_agrees(follower, rest)
        return reply.json()["id"]

    cut = {"name": "Cut & fit", "options": ["Slim", "Łatwy"], "variation": True, "visible": True}
    product = f"products/{await edit('POST', 'products', name='Made-up coat', type='variable', attributes=[cut])}"
    slim = [{"name": cut["name"], "option": "Slim"}]
    variation = await edit("POST", f"{product}/variations", regular_price="30", attributes=slim)
    await edit("PUT", f"{product}/variations/{variation}", sale_price="19.99", date_on_sale_to="2040-01-01T00:00:00")
    await edit("PUT", product, manage_stock=True, stock_quantity=-1, backorders="notify", weight="2")
    await edit("PUT", f"{product}/variations/{variation}", status="private")
    await edit("PUT", product, status="draft")
