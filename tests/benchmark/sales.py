"""A sale on a mirror: its way to the shop, and from there to another mirror and a marketplace."""

import asyncio
import statistics
import time

from tests.benchmark.interfaces import start_idle, stop
from tests.benchmark.load import connect
from tests.benchmark.report import at_most, row
from tests.benchmark.shops import priced_skus, some_simple_ids
from tests.drill.edits import place_order
from tests.support.marketplaces import Receiver, Seller
from tests.support.orders import add_order_tables
from tests.support.shop import listed
from tests.support.site import WritableSite

_SALES, _SALES_A_SECOND, _STOCK = 300, 10, 50
_TARGET_MILLISECONDS, _PATIENCE_SECONDS = 2000, 60


async def measure_sales(bench):
    hub, shop, ids = bench.hub, bench.shop, some_simple_ids(bench.shop, _SALES)
    sites = {name: WritableSite(shop.mariadb) for name in ("seller", "sibling")}
    for site in sites.values():
        add_order_tables(site)
    stock_up(shop, ids)
    bench.catch_up()
    with bench.settings() as settings, Receiver() as receiver:
        Seller(hub, receiver)
        common = {"collections": ["products"], "uploads_dir": str(hub.folder)}
        settings["mirrors"] = {name: common | {"database_url": site.url} for name, site in sites.items()}
        assert hub.command("push").returncode == 0
        await start_with_sales(hub, [*sites, "market"])
        skus, copies = priced_skus(shop), sites["sibling"].copies()

        async def on_the_marketplace(among):
            return [id_ for id_ in among if receiver.listings[skus[str(id_)]]["quantity"] < _STOCK]

        async with connect(shop) as connection:
            places = {
                "A mirror's sale to the shop": lowered_on(connection, shop, {id_: id_ for id_ in ids}),
                "  to another mirror": lowered_on(connection, sites["sibling"], copies),
                "  to a marketplace": on_the_marketplace,
            }
            await time_sales(_sell(sites["seller"], ids), len(ids), places)
        stop(hub)
    assert {shop.meta(id_, "_stock") for id_ in ids} == {str(_STOCK - 1)}
    for site in sites.values():
        site.drop()


def stock_up(shop, ids):
    values = {"_stock": _STOCK, "_manage_stock": "yes", "_stock_status": "instock"}
    for key, value in values.items():
        shop.sql(f"UPDATE wp_postmeta SET meta_value = '{value}' WHERE meta_key = '{key}' AND post_id IN {listed(ids)}")


async def start_with_sales(hub, destinations):
    """The API and a worker, with only the jobs that a sale needs, and none of them under way."""
    client = await start_idle(hub)
    jobs = ["booking", *(f"{kind}:{name}" for kind in ("sales", "push") for name in destinations)]
    hub.store_sql(f"DELETE FROM pauses WHERE job IN {tuple(jobs)}")
    await asyncio.sleep(3)
    while hub.store_sql(f"SELECT 1 FROM runs WHERE finished_at IS NULL AND job IN {tuple(jobs)}"):
        await asyncio.sleep(0.2)
    return client


def lowered_on(connection, site, post_ids):
    """Gives a function that says which of some products have lost stock. `post_ids` has the site's ID for each."""

    async def lowered(among):
        by_post, cursor = {int(post_ids[id_]): id_ for id_ in among}, connection.cursor()
        await cursor.execute(
            f"SELECT post_id FROM {site.database}.wp_postmeta WHERE post_id IN {listed(by_post)}"
            f" AND meta_key = '_stock' AND meta_value < {_STOCK}"
        )
        return [by_post[post_id] for (post_id,) in await cursor.fetchall()]

    return lowered


async def _sell(site, ids):
    """Yields each product as its order commits. Nothing tells shopsync of it."""
    copies, began = site.copies(), time.perf_counter()
    async with connect(site) as connection:
        cursor = connection.cursor()
        for number, id_ in enumerate(ids, 1):
            await asyncio.sleep(began + number / _SALES_A_SECOND - time.perf_counter())
            for statement in ("BEGIN", *place_order(number, copies[id_], 1), "COMMIT"):
                await cursor.execute(statement)
            yield id_


async def time_sales(sales, count, places):
    """Reports how long each of the sales takes to each place. A place is a function like that of `lowered_on`."""
    sold_at, delays = {}, {what: {} for what in places}

    async def sell():
        async for id_ in sales:
            sold_at[id_] = time.perf_counter()

    async def watch():
        while any(len(arrived) < count for arrived in delays.values()):
            for what, lowered in places.items():
                if on_the_way := sold_at.keys() - delays[what].keys():
                    assert time.perf_counter() < min(map(sold_at.get, on_the_way)) + _PATIENCE_SECONDS, what
                    delays[what] |= {id_: time.perf_counter() - sold_at[id_] for id_ in await lowered(on_the_way)}
            await asyncio.sleep(0.02)

    await asyncio.gather(sell(), watch())
    for what, seconds in delays.items():
        percentiles = statistics.quantiles(seconds.values(), n=100, method="inclusive")
        median, p99 = 1000 * percentiles[49], 1000 * percentiles[98]
        row(what, f"p99 {p99:.0f} ms", at_most(p99, _TARGET_MILLISECONDS, " ms"), f"median {median:.0f} ms")
