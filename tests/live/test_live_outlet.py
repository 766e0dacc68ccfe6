"""An outlet in another currency and on another tax basis, whose real checkout must charge what its rules give."""

import asyncio
import os
import re
import secrets
import time
import tomllib
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.live.shopping import ADDRESS
from tests.live.sites import BERLIN, PRODUCTS, Site, succeeds
from tests.support.doctor import examine


@pytest.fixture
async def main():
    async with Site("LIVE_SHOP") as site:
        await site.set_up("PLN", ADDRESS, "no", {"rate": "23"}, {"rate": "8", "class": "reduced-rate"})
        yield site


@pytest.fixture
async def outlet():
    async with Site("LIVE_MIRROR") as site:
        elsewhere = {"rate": "0", "postcodes": ["27498"]}
        reduced = {"rate": "7", "class": "reduced-rate", "postcodes": ["10000...14999"]}
        await site.set_up("EUR", BERLIN, "yes", elsewhere, {"rate": "19"}, reduced)
        yield site


def fails(hub, *arguments):
    done = hub.command(*arguments)
    assert done.returncode, done.stdout
    return done.stdout + done.stderr


def hub_of(make_hub, main, outlet, way, ids, **settings):
    """Gives a shopsync that mirrors these products, and the mirror's settings. Each is a source of its own."""
    mirror = {"source": f"s{secrets.token_hex(3)}", "include": {"products": {"ids": ids}}, **settings}
    mirror |= outlet.ways[way]
    hub = make_hub(SimpleNamespace(settings=main.ways[way]))
    hub.settings |= {"collections": {}, "mirrors": {"outlet": mirror}}
    hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4.25}}
    return hub, mirror


async def create_tea(main, tag):
    """Makes a variable product at the reduced rate, whose large size has an advertised minimum. Gives its ID."""
    size = {"name": "Size", "options": ["S", "L"], "variation": True}
    tea = await main.post(PRODUCTS, name="Tea", type="variable", attributes=[size], tax_class="reduced-rate")
    minimum = [{"key": "_minimum_advertised_price", "value": "85"}]
    for option, more in (("S", {}), ("L", {"meta_data": minimum})):
        choice = {"attributes": [{"name": "Size", "option": option}], "sku": f"{option}-{tag}"}
        await main.post(f"{PRODUCTS}/{tea['id']}/variations", regular_price="85", **choice, **more)
    return tea["id"]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("way", ["database", "rest"])
async def test_the_checkout_charges_what_the_rules_give(make_hub, main, outlet, way):
    tag = secrets.token_hex(3)
    ends = f"{datetime.fromtimestamp(time.time() + 86400, UTC):%FT%T}"
    sale = {"sale_price": "169", "date_on_sale_to_gmt": ends}
    flask = await main.post(PRODUCTS, name="Flask", sku=f"flask-{tag}", regular_price="170", **sale)
    tea = await create_tea(main, tag)
    rules = {"markup": {"percent": -10}, "rounding": {"ending": 0.99, "direction": "up"}}
    staff = {"products": {"staff_fields": ["name"]}}
    hub, _ = hub_of(make_hub, main, outlet, way, [flask["id"], tea], price=rules, mapping=staff)
    succeeds(hub, "incremental")
    succeeds(hub, "push")

    assert (await outlet.with_sku(f"flask-{tag}"))["regular_price"] == "42.99"
    assert await outlet.checkout(f"flask-{tag}") == ("EUR", Decimal("41.99"), Decimal("6.70"))
    assert await outlet.checkout(f"S-{tag}") == ("EUR", Decimal("19.99"), Decimal("1.31"))
    assert await outlet.checkout(f"L-{tag}") == ("EUR", Decimal("21.40"), Decimal("1.40"))
    assert "  tax         47.60" in succeeds(hub, "price", f"flask-{tag}")

    await outlet.post(f"{PRODUCTS}/{(await outlet.with_sku(f'flask-{tag}'))['id']}", name="Flasche")
    hub.settings["rates"]["fixed"]["PLN"] = 4
    succeeds(hub, "push")
    assert (await outlet.checkout(f"flask-{tag}"))[1] == Decimal("44.99")
    succeeds(hub, "push", "--force")
    assert (await outlet.with_sku(f"flask-{tag}"))["name"] == "Flasche"
    assert "100 PLN net in the shop is 29.75 EUR gross" in (await examine(hub))["mirrors.outlet: prices"].message


@pytest.mark.timeout(600)
@pytest.mark.parametrize("way", ["database", "rest"])
async def test_no_price_is_left_in_another_currency_and_the_gate_judges_a_rule(make_hub, main, outlet, way):
    tag = secrets.token_hex(3)
    mugs = [{"name": "Mug", "sku": f"{tag}-{n}", "regular_price": "170", "sale_price": "85"} for n in range(10)]
    ids = [one["id"] for one in (await main.post(f"{PRODUCTS}/batch", create=mugs))["create"]]
    tea = await create_tea(main, tag)
    hub, mirror = hub_of(make_hub, main, outlet, way, [*ids, tea])

    async def prices():
        return [(await outlet.with_sku(sku))["price"] for sku in (f"{tag}-0", f"S-{tag}")]

    succeeds(hub, "incremental")
    assert "the shop's currency is PLN, and the mirror's is EUR" in fails(hub, "push")
    assert await prices() == ["", ""]
    await outlet.set_up("PLN", BERLIN, "no", {"rate": "19"})
    succeeds(hub, "push")
    assert await prices() == ["85", "85"]
    await outlet.set_up("EUR", BERLIN, "no", {"rate": "19"})
    assert "the mirror's is EUR" in fails(hub, "push")
    assert "the mirror's is EUR" in fails(hub, "status")
    assert await prices() == ["", ""]

    def held_run():
        return re.search(r"run (\d+): held", fails(hub, "push"))[1]

    mirror["price"] = {}
    succeeds(hub, "approve", held_run())  # The gate remembers this morning's 85.
    assert await prices() == ["20.00", "20.00"]
    mirror["price"] = {"markup": {"percent": -60}}
    held = held_run()
    assert await prices() == ["20.00", "20.00"]
    approved = re.search(r"push:outlet run (\d+): done", succeeds(hub, "approve", held))[1]
    assert await prices() == ["8.00", "8.00"]
    succeeds(hub, "undo", approved)
    assert await prices() == ["20.00", "20.00"]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("way", ["database", "rest"])
async def test_a_worker_follows_tax_rates_and_leaves_staff_their_fields(make_hub, main, outlet, way):
    tag = secrets.token_hex(3)
    flask = await main.post(PRODUCTS, name="Flask", sku=tag, regular_price="170", description="Steel")
    hub, mirror = hub_of(make_hub, main, outlet, way, [flask["id"]], price={})
    left = ["name", "slug", "description", "categories", "catalog_visibility"]
    mirror["mapping"] = {"products": {"staff_fields": left}}
    succeeds(hub, "incremental")
    succeeds(hub, "push")
    category = await outlet.post(f"{PRODUCTS}/categories", name=f"Flaschen {tag}")
    edit = {"name": "Flasche", "slug": f"flasche-{tag}", "description": "Stahl", "catalog_visibility": "search"}
    route = f"{PRODUCTS}/{(await outlet.with_sku(tag))['id']}"
    await outlet.post(route, **edit, categories=[{"id": category["id"]}])
    edited = await outlet.with_sku(tag)
    assert edited["price"] == "47.60"

    await hub.start()
    await main.post(f"{PRODUCTS}/{flask['id']}", name="Bottle", description="Glass", short_description="New")
    await hub.run("incremental")
    await outlet.set_up("EUR", BERLIN, "yes", {"rate": "25"})
    async with asyncio.timeout(100):
        while (now := await outlet.with_sku(tag))["price"] != "50.00":
            await asyncio.sleep(1)
    assert "New" in now["short_description"]
    assert [now[name] for name in left] == [edited[name] for name in left]


@pytest.mark.timeout(600)
async def test_connect_adds_a_mirror_once_and_its_sales_reach_the_shop(make_hub, main, outlet):
    tag = secrets.token_hex(3)
    flask = await main.post(PRODUCTS, name="Flask", sku=tag, regular_price="170", manage_stock=True, stock_quantity=9)
    hub, scope = hub_of(make_hub, main, outlet, "database", [flask["id"]])
    del hub.settings["mirrors"]

    def connect(site, name):
        login = site.ways["rest"]
        options = ("--username", login["username"], "--application-password", login["application_password"])
        options += ("--source", scope["source"], "--public-url", hub.address)
        done = hub.command("connect", site.address, "--mirror", name, *options)
        hub.settings = tomllib.loads((hub.folder / "shopsync.toml").read_text())
        return done.returncode, done.stdout + done.stderr

    async def webhooks():
        listed = (await outlet.call("GET", "wc/v3/webhooks", {"per_page": 100})).json()
        return sorted((one["topic"], one["id"]) for one in listed if one["delivery_url"].startswith(hub.address))

    assert "is the shop itself" in connect(main, "outlet")[1]
    code, said = connect(outlet, "outlet")
    assert code == 0, said
    made, settings = await webhooks(), hub.settings
    assert [topic for topic, _ in made] == ["order.created", "order.updated"]
    assert (connect(outlet, "outlet")[0], await webhooks(), hub.settings) == (0, made, settings)
    assert "same url as" in connect(outlet, "twin")[1]

    # With so slow a poll, only a webhook or a notice can tell of the sale in time.
    hub.settings["mirrors"]["outlet"] |= {"include": scope["include"], "sales_poll_seconds": 3600}
    succeeds(hub, "incremental")
    succeeds(hub, "push")
    await hub.start()
    await asyncio.sleep(10)
    assert await outlet.checkout(tag) == ("EUR", Decimal("47.60"), Decimal("7.60"))
    if "The plugin will tell" not in said:
        await (await asyncio.create_subprocess_shell(os.environ["LIVE_DELIVER_COMMAND"])).wait()
    async with asyncio.timeout(15):
        while (await main.with_sku(tag))["stock_quantity"] != 8:
            await asyncio.sleep(0.2)
    await outlet.post("wc/v3/webhooks/batch", delete=[webhook_id for _, webhook_id in made])
