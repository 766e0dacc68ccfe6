"""The recorded shop, mirrored into a running WooCommerce that has the plugin."""

import asyncio
import json
import os
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import asyncmy
import httpx
import pytest
from sqlalchemy import make_url

from shopsync.core.tasks import in_background
from tests.live.conftest import LiveApi
from tests.live.shopping import ADDRESS, STORE

COPIES = (
    "SELECT CAST(meta_value AS UNSIGNED), post_id FROM wp_postmeta"
    " WHERE meta_key IN ('_shopsync_products_id', '_shopsync_variation')"
)


@pytest.fixture
async def mirror(embedded, image_host):
    settings = {
        "plugin_secret": os.environ["LIVE_PLUGIN_SECRET"],
        "uploads_dir": os.environ["LIVE_MIRROR_UPLOADS"],
    }
    database, url = os.environ["LIVE_MIRROR_DATABASE_URL"], httpx.URL(os.environ["LIVE_MIRROR_URL"])
    await embedded.mirror_to(SimpleNamespace(url=database), collections=["products"], **settings)
    assert embedded.command("push", "--force").returncode == embedded.command("reconcile").returncode == 0
    parts = make_url(database)
    account = {"host": parts.host, "port": parts.port, "user": parts.username, "password": parts.password}
    async with (
        LiveApi(base_url=url, timeout=120) as admin,
        LiveApi(base_url=url.copy_with(userinfo=b""), timeout=120) as visitor,
        asyncmy.connect(**account, db=parts.database, autocommit=True) as connection,
    ):

        async def rows(query):
            await (cursor := connection.cursor()).execute(query)
            return list(await cursor.fetchall())

        ids = dict(await rows(COPIES))
        yield SimpleNamespace(admin=admin, visitor=visitor, rows=rows, ids=ids, url=visitor.base_url)


async def listed(mirror, **query):
    products = (await mirror.visitor.call("GET", f"{STORE}/products", {"per_page": 100, **query})).json()
    sources = {own: source for source, own in mirror.ids.items()}
    return {sources[product["id"]]: product for product in products}


async def buy(mirror, source_id):
    """Gives what the product itself cost."""
    async with LiveApi(base_url=mirror.url, timeout=120) as buyer:
        buyer.headers["Cart-Token"] = (await buyer.call("GET", f"{STORE}/cart")).headers["Cart-Token"]
        cart = (await buyer.call("POST", f"{STORE}/cart/add-item", id=mirror.ids[source_id], quantity=1)).json()
        order = await buyer.call("POST", f"{STORE}/checkout", billing_address=ADDRESS, payment_method="cod")
    assert order.json()["status"] == "processing"
    return Decimal(cart["totals"]["total_items"]) / 100


async def records(hub):
    rows = hub.store_sql("SELECT record_id FROM entries WHERE collection = 'products' AND NOT is_removal")
    return {int(id_): json.loads(await hub.service.feed.item("products", int(id_)))["data"] for (id_,) in rows}


async def assert_storefront(mirror, hub):
    shown = {id_: one for id_, one in (await records(hub)).items() if one["catalog_visibility"] != "hidden"}
    products = await listed(mirror)
    assert products.keys() >= shown.keys()
    for id_, record in shown.items():
        if record["type"] != "grouped":
            assert Decimal(products[id_]["prices"]["price"]) / 100 == round(Decimal(record["price"] or 0), 2), id_
        assert len(products[id_]["images"]) == len(record["images"])

    def having(test):
        return {id_ for id_, record in shown.items() if test(record)}

    def is_red(record):
        return any(one["slug"] == "pa_color" and "Red" in one["options"] for one in record["attributes"])

    def is_food(record):
        return any(one["slug"] == "zywnosc" for term in record["categories"] for one in (term, *term["ancestors"]))

    filters = [
        ({"category": "zywnosc"}, is_food),
        ({"attributes[0][attribute]": "pa_color", "attributes[0][slug]": "red"}, is_red),
        ({"stock_status[]": "outofstock"}, lambda one: one["stock_status"] == "outofstock" or one["downloadable"]),
        ({"min_price": 100, "max_price": 1100}, lambda one: one["price"] and 1 <= Decimal(one["price"]) <= 11),
        ({"on_sale": "true"}, lambda record: record["on_sale"] and record["type"] != "grouped"),
    ]
    for query, test in filters:
        assert (await listed(mirror, **query)).keys() & shown.keys() == having(test), query
    categories = (await mirror.visitor.call("GET", f"{STORE}/products/categories")).json()
    in_catalogue = having(lambda record: is_food(record) and record["catalog_visibility"] != "search")
    assert [one["count"] for one in categories if one["slug"] == "zywnosc"] == [len(in_catalogue)]


async def test_it_lists_filters_and_sells_at_the_right_price_with_warm_caches(mirror, embedded, shop, image_host):
    await assert_storefront(mirror, embedded)
    assert [await buy(mirror, id_) for id_ in (15, 17, 113)] == [Decimal("68.50"), Decimal("195.49"), 46]
    page = (await listed(mirror))[25]["permalink"]
    assert (await mirror.visitor.get(page)).status_code == 200

    shop.load("shop-edited.sql")
    image_host.serve_for(shop)
    await embedded.sync()
    mirror.ids |= dict(await mirror.rows(COPIES))
    await assert_storefront(mirror, embedded)
    assert [str(await buy(mirror, id_)) for id_ in (15, 17, 113, 208)] == ["11.9", "24.99", "9.99", "8.49"]
    assert (await mirror.visitor.get(page)).status_code == 404


async def test_zeroing_the_shops_prices_leaves_the_checkout_at_the_old_ones(mirror, embedded, shop):
    shop.sql("UPDATE wp_postmeta SET meta_value = '0' WHERE meta_key IN ('_price', '_regular_price')")
    await embedded.run()
    assert (await embedded.push()).state == "held"
    assert (await embedded.run("reconcile:blog")).state == "held"
    assert [await buy(mirror, id_) for id_ in (15, 17, 113)] == [Decimal("68.50"), Decimal("195.49"), 46]


async def test_saving_there_changes_no_value(mirror):
    async def state():
        return [
            sorted(await mirror.rows(query), key=repr)
            for query in (
                "SELECT ID, post_title, post_name, post_excerpt, post_status, post_date_gmt FROM wp_posts"
                " WHERE post_type LIKE 'product%'",
                "SELECT post_id, meta_key, meta_value FROM wp_postmeta WHERE meta_value NOT IN ('', '0', 'a:0:{}')",
                "SELECT term_id, meta_key, meta_value FROM wp_termmeta WHERE meta_value <> '0'",
                *(f"SELECT * FROM wp_{table}" for table in ("term_relationships", "term_taxonomy")),
                *(f"SELECT * FROM wp_wc_product_{table}_lookup" for table in ("meta", "attributes")),
            )
        ]

    before = await state()
    # Not the name, which the API escapes on its way in.
    sent = ["id", "regular_price", "sale_price", "sku", "stock_quantity", "stock_status", "attributes"]
    query = {"per_page": 100, "status": "publish", "context": "edit"}
    products = (await mirror.admin.call("GET", "wc/v3/products", query)).json()
    assert len(products) == 98
    for product in products:
        if product["variations"]:
            updates = [{"id": id_} for id_ in product["variations"]]
            await mirror.admin.call("POST", f"wc/v3/products/{product['id']}/variations/batch", update=updates)
    updates = [{name: product[name] for name in sent} for product in products]
    saved = (await mirror.admin.call("POST", "wc/v3/products/batch", update=updates)).json()["update"]
    assert not [one for one in saved if "error" in one]
    for after, expected in zip(await state(), before, strict=True):
        assert after == expected


async def test_orders_racing_the_writer_lose_no_decrement(mirror, embedded, shop):
    ids, sold = [15, 16, 17, 113], Counter()

    async def stock():
        query = "SELECT CAST(meta_value AS SIGNED) FROM wp_postmeta WHERE meta_key = '_stock' AND post_id = "
        return {id_: (await mirror.rows(f"{query}{mirror.ids[id_]}"))[0][0] for id_ in ids}

    async def edit(turn):
        for id_ in ids:
            shop.set_meta(id_, _stock=1000 + turn, _weight=turn + 1, _sale_price=turn % 2 * "1")
        assert not (await embedded.sync()).progress.skips

    async def keep_buying(start):
        for turn in range(40):
            await buy(mirror, id_ := ids[(start + turn) % len(ids)])
            sold[id_] += 1

    await edit(turns := 0)
    before = await stock()
    async with in_background(*map(keep_buying, range(4))) as buyers:
        while not all(buyer.done() for buyer in buyers):
            await edit(turns := turns + 1)
        await asyncio.gather(*buyers)
    print(f"{sold.total()} orders beside {turns} writes")
    assert turns > 10
    assert await stock() == {id_: before[id_] + turns - sold[id_] for id_ in ids}
