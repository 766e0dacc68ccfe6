"""deploy/examples/repricing.toml, on a running WooCommerce that holds the recorded shop."""

import os
import re
from decimal import Decimal
from types import SimpleNamespace

import httpx
import lxml.html
import pytest

from tests.live.conftest import LiveApi
from tests.live.shopping import STORE, buy
from tests.support.repricing import Buyer


@pytest.fixture
async def live(make_hub):
    url = httpx.URL(os.environ["LIVE_SHOP_URL"])
    settings = {"database_url": os.environ["LIVE_SHOP_DATABASE_URL"], "plugin_secret": os.environ["LIVE_PLUGIN_SECRET"]}
    address = url.copy_with(userinfo=b"")
    async with (
        LiveApi(base_url=address, timeout=120) as visitor,
        httpx.AsyncClient(base_url=address, timeout=120) as admin,
    ):
        await admin.post("/wp-login.php", data={"log": url.username, "pwd": os.environ["LIVE_LOGIN_PASSWORD"]})
        yield SimpleNamespace(admin=admin, visitor=visitor, buyer=Buyer(make_hub(SimpleNamespace(settings=settings))))


async def screen(live, post_id):
    return (await live.admin.get("/wp-admin/post.php", params={"post": post_id, "action": "edit"})).text


def cost_field(page):
    return page.xpath("//label[text()='Cost (EUR)']/@for")[0]


async def save_product(live, page, **values):
    form = dict(page.get_element_by_id("post").form_values()) | values
    assert (await live.admin.post("/wp-admin/post.php", data=form)).status_code == 302


async def save_first_variation(live, product_id, cost):
    text = await screen(live, product_id)

    async def call(action, **values):
        nonce = re.search(f'"{action}_nonce":"(\\w+)"', text)[1]
        form = {"action": f"woocommerce_{action}", "security": nonce, "product_id": product_id, **values}
        return (await live.admin.post("/wp-admin/admin-ajax.php", data=form)).raise_for_status().text

    page = lxml.html.fromstring(f"<form>{await call('load_variations', page=1, per_page=1)}</form>")
    form = dict(page.form_values()) | {cost_field(page): cost, "product-type": "variable"}
    await call("save_variations", **form)
    return int(form["variable_post_id[0]"])


async def test_the_shop_charges_what_follows_from_the_costs_typed_in_its_admin(live):
    assert await buy(live, {"id": 14}) == Decimal("230.49")
    await live.buyer.reprice()
    assert await buy(live, {"id": 14}) == Decimal("367.99")
    query = {"min_price": 36799, "max_price": 36799}
    assert {14, 15} <= {one["id"] for one in (await live.visitor.call("GET", f"{STORE}/products", query)).json()}

    opened_earlier, page = (lxml.html.fromstring(text) for text in [await screen(live, 14)] * 2)
    assert page.get_element_by_id(cost_field(page)).value == "72"
    await save_product(live, page, **{cost_field(page): "80"})
    await save_product(live, opened_earlier)
    variation = await save_first_variation(live, 112, "100")
    await live.buyer.reprice()
    assert await buy(live, {"id": 14}) == Decimal("408.99")
    prices = (await live.visitor.call("GET", f"{STORE}/products/112")).json()["prices"]
    assert prices["price_range"]["max_amount"] == "51099"
    assert await buy(live, {"id": variation}) == Decimal("510.99")
