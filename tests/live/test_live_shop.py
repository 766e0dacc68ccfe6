import asyncio
import os
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from itertools import count

from tests.support.client import bearer, eventually
from tests.support.rest import comparable, expected_products


async def listing(rest, what):
    found = []
    for page in count(1):
        query = {"context": "edit", "per_page": 100, "page": page, "orderby": "id"}
        if not (items := (await rest.call("GET", f"wc/v3/{what}", query)).json()):
            return found
        found += items
    return found


def without_php_values(product):
    """An extension's type and a variation's formatted text are known to PHP alone."""
    variations = [variation | {"description": None} for variation in product["variations"]]
    return product | {"type": None, "variations": variations}


async def feeds(hub):
    found = {name: (await hub.client.follower(name)).records for name in hub.service.settings.collections}
    return found | {"products": {id_: without_php_values(product) for id_, product in found["products"].items()}}


async def test_both_sources_agree_with_rest_and_each_other_through_a_products_life(by_database, by_rest, rest):
    async def assert_all_agree():
        for hub in (by_database, by_rest):
            assert (await hub.run()).state == "done"
        served = await feeds(by_database)
        assert await feeds(by_rest) == served
        replies = {what: await listing(rest, what) for what in ("products", "variations")}
        expected = expected_products(replies, datetime.now(UTC))
        products = {id_: comparable(product) for id_, product in served["products"].items()}
        assert products == {id_: without_php_values(product) for id_, product in expected.items()}

    async def edit(method, route, **values):
        reply = await rest.call(method, route, **values)
        await assert_all_agree()
        return f"{route}/{reply.json()['id']}"

    await by_database.start()
    await by_rest.start()
    await assert_all_agree()
    cut = {"name": "Cut & fit", "options": ["Slim", "Łatwy"], "variation": True, "visible": True}
    product = await edit("POST", "wc/v3/products", name="Made-up coat", type="variable", attributes=[cut])
    slim = [{"name": cut["name"], "option": "Slim"}]
    variation = await edit("POST", f"{product}/variations", regular_price="30", attributes=slim)
    await edit("PUT", variation, sale_price="19.99", date_on_sale_to="2040-01-01T00:00:00")
    await edit("PUT", product, manage_stock=True, stock_quantity=-1, backorders="notify", weight="2")
    await edit("PUT", variation, date_on_sale_from="2039-01-01T00:00:00")
    await edit("PUT", variation, status="private")
    await edit("DELETE", product)
    await edit("PUT", product, status="publish")

    await rest.call("DELETE", product, {"force": "true"})
    assert (await by_rest.run("sweep")).progress.counts["products"].removed == 1
    await assert_all_agree()
    assert (await by_rest.run("sweep")).progress.counts["products"].read == 0


async def test_a_webhook_that_connect_made_brings_an_edit_to_the_feed(by_rest, rest, tmp_path):
    hub, shop = by_rest, by_rest.settings["shop"]
    hub.listen_on(int(os.environ["LIVE_WEBHOOK_PORT"]))
    key = ["--consumer-key", shop["consumer_key"], "--consumer-secret", shop["consumer_secret"]]
    connect = [sys.executable, "-m", "shopsync", "connect", shop["url"], "--public-url", hub.address, *key]
    subprocess.run(connect, cwd=tmp_path, check=True)
    hub.settings = tomllib.loads((tmp_path / "shopsync.toml").read_text())
    hub.settings["sync"] = {"incremental_schedule": "7 4 29 2 *", "sweep_schedule": "7 4 29 2 *"}
    client = await hub.spawn_server()
    client.headers.update(bearer(hub.settings["feed"]["tokens"]["site"]))

    async def status():
        return (await client.get("/status", headers=bearer(hub.settings["admin_token"]))).json()

    async def has_run():
        return (await status())["jobs"]["incremental"]["last_run"]

    async def ours():
        return [
            hook for hook in (await rest.call("GET", "wc/v3/webhooks")).json() if hub.address in hook["delivery_url"]
        ]

    await eventually(has_run, 600)
    product = (await rest.call("POST", "wc/v3/products", name="Made-up hat", regular_price="7")).json()["id"]
    try:
        await asyncio.to_thread(subprocess.run, os.environ.get("LIVE_DELIVER_COMMAND", "true"), shell=True, check=True)
        await eventually(lambda: client.shows(product, price="7"), 120)
        assert len(hub.store_sql("SELECT id FROM runs")) == 1, "the webhook did it, not a run"

        await rest.call("PUT", f"wc/v3/webhooks/{(await ours())[0]['id']}", status="disabled")
        hub.command("incremental")
        assert "webhook is disabled" in (await status())["problems"][0]
        subprocess.run(connect, cwd=tmp_path, check=True)
        assert [hook["status"] for hook in await ours()] == ["active"] * 4
    finally:
        for route in (f"products/{product}", *[f"webhooks/{hook['id']}" for hook in await ours()]):
            await rest.call("DELETE", f"wc/v3/{route}", {"force": "true"})
