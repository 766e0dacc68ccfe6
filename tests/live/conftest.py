"""Tests against a running WooCommerce. They edit it, so use a shop made for testing. See docs/live-tests.md."""

import json
import os
from types import SimpleNamespace

import httpx
import pytest


def pytest_itemcollected(item):
    """A running WooCommerce is much slower than its recording, so the usual time limit is too short."""
    if not item.get_closest_marker("timeout"):
        item.add_marker(pytest.mark.timeout(900))


class LiveApi(httpx.AsyncClient):
    async def call(self, method, route, query=None, **values):
        params = {"rest_route": f"/{route}", **(query or {})}
        response = await self.request(method, "/index.php", params=params, json=values or None)
        try:
            return response.raise_for_status()
        except httpx.HTTPStatusError as error:
            error.add_note(response.text[:1000])  # WordPress gives its reason in the body
            raise


@pytest.fixture
def shop_url():
    return httpx.URL(os.environ["LIVE_SHOP_URL"])


@pytest.fixture
async def rest(shop_url):
    async with LiveApi(base_url=shop_url, timeout=120) as client:
        yield client


@pytest.fixture
def by_database(make_hub):
    prefix = os.environ.get("LIVE_TABLE_PREFIX", "wp_")
    hub = make_hub(
        SimpleNamespace(settings={"database_url": os.environ["LIVE_SHOP_DATABASE_URL"], "table_prefix": prefix})
    )
    return _with_collections(hub)


@pytest.fixture
def by_rest(make_hub, shop_url):
    key, secret = os.environ["LIVE_KEY"].split(":")
    settings = {"url": str(shop_url.copy_with(userinfo=b"")), "consumer_key": key, "consumer_secret": secret}
    settings |= {"username": shop_url.username, "application_password": shop_url.password}
    return _with_collections(make_hub(SimpleNamespace(settings=settings)))


def _with_collections(hub):
    hub.settings["collections"] = json.loads(os.environ.get("LIVE_COLLECTIONS", "{}"))
    return hub
