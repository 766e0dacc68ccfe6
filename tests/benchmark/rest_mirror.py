"""A mirror through REST, beside a plain client that sends the same products to the same site in batches."""

import asyncio
import json
import time
from secrets import token_hex

import httpx

from tests.benchmark.baselines import rest_client, send_batches
from tests.benchmark.interfaces import Task, by_worker, stop
from tests.benchmark.load import connect
from tests.benchmark.report import row
from tests.benchmark.sales import lowered_on, start_with_sales, stock_up, time_sales
from tests.benchmark.shops import priced_skus, some_simple_ids
from tests.support.client import WEBHOOK_SECRET, sign
from tests.support.shop import listed

_PUSH = Task("push:outlet", ("push",))
_PRODUCTS, _SALES = 300, 100
_FIELDS = (
    *("name", "slug", "status", "featured", "catalog_visibility", "description", "short_description", "menu_order"),
    *("sku", "global_unique_id", "regular_price", "sale_price", "date_on_sale_from_gmt", "date_on_sale_to_gmt"),
    *("tax_status", "tax_class", "manage_stock", "stock_quantity", "stock_status", "backorders"),
    *("weight", "dimensions", "shipping_class", "attributes"),
)
_LINKS = ("categories", "tags", "brands", "images")


async def measure_rest_mirror(bench):
    address, ids = httpx.URL(bench.baselines.empty_woocommerce), some_simple_ids(bench.shop, _PRODUCTS)
    mirror = {
        "url": str(address.copy_with(userinfo=b"")),
        "username": address.username,
        "application_password": address.password,
        # The site remembers the shop of an earlier run, and would refuse another under the same name.
        "source": f"run{token_hex(4)}",
        "webhook_secret": WEBHOOK_SECRET,
        "collections": ["products"],
        "include": {"products": {"ids": ids}},
    }
    with bench.settings() as settings, rest_client(address) as client:
        assert not _products(client), "--empty-woocommerce has products"
        _take_the_units_of(bench.shop, client)
        bench.catch_up()
        settings["mirrors"] = {"outlet": mirror}
        try:
            await _compare(bench, client, ids)
        finally:
            _delete_all(client)


async def _compare(bench, client, ids):
    creating = await bench.interface(bench.hub, _PUSH)
    created = _products(client)
    bench.shop.sql(
        f"UPDATE wp_postmeta SET meta_value = meta_value + 1 WHERE post_id IN {listed(ids)}"
        " AND meta_key IN ('_price', '_regular_price', '_stock') AND meta_value <> ''"
    )
    bench.catch_up()
    updating = await bench.interface(bench.hub, _PUSH)
    updated = _products(client)
    assert len(created) == len(ids) == creating.progress["counts"]["products"]["created"]
    assert all(
        float(new["regular_price"]) > float(old["regular_price"]) for old, new in zip(created, updated, strict=True)
    )

    if bench.interface is by_worker:
        await _measure_sales(bench, client, ids[:_SALES], {product["sku"]: product["id"] for product in created})

    _delete_all(client)
    seconds, made = _time_batches(client, "create", list(map(_as_request, created)))
    _report("First mirror through REST", len(ids), creating.seconds, seconds)
    changes = [
        {"id": product["id"], "regular_price": new["regular_price"], "stock_quantity": new["stock_quantity"]}
        for product, new in zip(made, updated, strict=True)
    ]
    _report("  a new price and stock for all", len(ids), updating.seconds, _time_batches(client, "update", changes)[0])


async def _measure_sales(bench, client, ids, ids_by_sku):
    """The orders are WooCommerce's own, one after another. Each is timed from its answer, when its webhook is sent."""
    stock_up(bench.shop, ids)
    bench.catch_up()
    assert bench.hub.command("push").returncode == 0
    skus, service = priced_skus(bench.shop), await start_with_sales(bench.hub, ["outlet"])

    async def sell():
        for id_ in ids:
            order = {"status": "processing", "line_items": [{"product_id": ids_by_sku[skus[str(id_)]], "quantity": 1}]}
            answer = (await asyncio.to_thread(client.post, "orders", json=order)).raise_for_status()
            yield id_
            body = json.dumps({"id": answer.json()["id"]}).encode()
            headers = {"X-WC-Webhook-Signature": sign(WEBHOOK_SECRET.encode(), body)}
            (await service.post("/sales/outlet", content=body, headers=headers)).raise_for_status()

    async with connect(bench.shop) as connection:
        in_the_shop = lowered_on(connection, bench.shop, {id_: id_ for id_ in ids})
        await time_sales(sell(), len(ids), {"A REST mirror's sale to the shop": in_the_shop})
    stop(bench.hub)


def _take_the_units_of(shop, client):
    """Gives the site the shop's currency and tax basis, or the mirror would refuse the prices."""
    groups = {"currency": "general", "calc_taxes": "general", "prices_include_tax": "tax"}
    for name, group in groups.items():
        value = shop.value(f"SELECT option_value FROM wp_options WHERE option_name = 'woocommerce_{name}'")
        client.put(f"settings/{group}/woocommerce_{name}", json={"value": value}).raise_for_status()


def _products(client):
    products, query = [], {"per_page": 100, "context": "edit", "orderby": "id", "order": "asc"}
    while page := client.get("products", params=query | {"offset": len(products)}).raise_for_status().json():
        products += page
    return products


def _delete_all(client):
    send_batches(client, "products", "delete", [product["id"] for product in _products(client)])


def _as_request(product):
    """What creates the product anew. Its terms and images are on the site already, and go by their IDs."""
    links = {name: [{"id": one["id"]} for one in product[name]] for name in _LINKS}
    return {name: product[name] for name in _FIELDS} | links


def _time_batches(client, action, products):
    started = time.perf_counter()
    answers = send_batches(client, "products", action, products)
    seconds = time.perf_counter() - started
    assert not [one["error"] for one in answers if "error" in one]
    return seconds, answers


def _report(what, count, seconds, plain_seconds):
    row(
        what,
        f"{count} in {seconds:.1f} s",
        f"{seconds / plain_seconds:.2f}x the time of plain batches ({plain_seconds:.1f} s)",
    )
