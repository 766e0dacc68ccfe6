import argparse
import asyncio
import os
import platform
import shutil
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from shopsync.core.logs import configure_logs
from tests.benchmark.baselines import Baselines, dump_seconds
from tests.benchmark.bench import Bench
from tests.benchmark.checkout import measure_checkout
from tests.benchmark.exports import measure_exports
from tests.benchmark.imports import measure_erp, measure_grocery, measure_price_list
from tests.benchmark.interfaces import INTERFACES
from tests.benchmark.measured_hub import MeasuredHub
from tests.benchmark.mirror import measure_mirror
from tests.benchmark.pricing import measure_marketplace, measure_repricing
from tests.benchmark.reading import measure_reading, measure_rest_source
from tests.benchmark.rest_mirror import measure_rest_mirror
from tests.benchmark.sales import measure_sales
from tests.benchmark.scaling import measure_scaling
from tests.benchmark.serving import measure_serving
from tests.benchmark.shops import SHAPES, make_shop
from tests.benchmark.silent_writes import logging_rows, measure_silent_writes
from tests.benchmark.starting import measure_starting
from tests.benchmark.suppliers import measure_formats, measure_suppliers
from tests.support.servers import MariaDB, Redis
from tests.support.site import ImageHost

FEATURES = {
    "starting": measure_starting,
    "reading": measure_reading,
    "serving": measure_serving,
    "scaling": measure_scaling,
    "exports": measure_exports,
    "mirror": measure_mirror,
    "rest-mirror": measure_rest_mirror,
    "sales": measure_sales,
    "price-list": measure_price_list,
    "repricing": measure_repricing,
    "marketplace": measure_marketplace,
    "checkout": measure_checkout,
    "grocery": measure_grocery,
    "erp": measure_erp,
    "formats": measure_formats,
    "suppliers": measure_suppliers,
    "rest-source": measure_rest_source,
    "binlog": measure_silent_writes,
}
WAYS = [f"{mode}-{interface}" for mode in ("embedded", "deployed") for interface in INTERFACES]


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="tests/benchmark/run", description="Time shopsync beside its baselines. Each list narrows what is timed."
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 70_000, 700_000], help="of 1,000 or more")
    for name, choices in (("shapes", list(SHAPES)), ("ways", WAYS), ("features", list(FEATURES))):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--woocommerce", metavar="URL", help="a throwaway shop: http://user:password@host")
    parser.add_argument("--wordpress", metavar="FOLDER", help="that shop's files, to time PHP scripts in")
    parser.add_argument("--empty-woocommerce", metavar="URL", help="another one, with no products")
    parser.add_argument("--buffer-pool", default="3G", help="of the benchmark's MariaDB (default 3G)")
    arguments = parser.parse_args()
    if min(arguments.sizes) < 1000:
        parser.error("a size must be at least 1,000")
    return arguments


def features_for(arguments, size, shape, way):
    mode = way.partition("-")[0]
    # These work alike whatever starts the jobs, so they are timed once in each mode.
    is_first = way == next(one for one in arguments.ways if one.startswith(mode))
    applies = dict.fromkeys(("starting", "serving", "sales", "checkout", "binlog"), is_first)
    applies["scaling"] = is_first and mode == "deployed"
    # And these bring a shop of their own.
    applies |= dict.fromkeys(("grocery", "erp", "formats", "suppliers"), shape == arguments.shapes[0])
    is_first_shop = (size, shape) == (arguments.sizes[0], arguments.shapes[0])
    applies["rest-source"] = arguments.woocommerce and is_first_shop
    applies["rest-mirror"] = arguments.empty_woocommerce and is_first_shop
    return [measure for name, measure in FEATURES.items() if name in arguments.features and applies.get(name, True)]


async def measure_shop(arguments, folder, shop, redis, baselines, size, shape):
    weight = 1 + shop.count("product_variation") / shop.count("product")
    dump = dump_seconds(shop)

    async def measure_way(way, measures):
        if not measures:
            return
        print(f"{size:,} {shape}, {way}", flush=True)
        mode, _, interface = way.partition("-")
        hub = MeasuredHub(folder / "hub", shop, redis if mode == "deployed" else None)
        hub.settings["collections"] = {}
        hub.command("status")  # makes the store
        try:
            for measure in measures:
                await measure(Bench(hub, size, weight, INTERFACES[interface], baselines, dump))
        finally:
            await hub.stop()
        shutil.rmtree(hub.folder)

    by_way = {way: features_for(arguments, size, shape, way) for way in arguments.ways}
    for way, measures in by_way.items():
        await measure_way(way, [one for one in measures if one is not measure_silent_writes])
    # These come last, since restarting the server empties its buffer pool.
    if logged_ways := [way for way, measures in by_way.items() if measure_silent_writes in measures]:
        with logging_rows(shop.mariadb):
            for way in logged_ways:
                await measure_way(way, [measure_silent_writes])


async def main(arguments):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        mariadb, redis = MariaDB(folder, f"--innodb-buffer-pool-size={arguments.buffer_pool}"), Redis(folder)
        for server in (mariadb, redis):
            stack.callback(server.stop)
            server.start()
        version = mariadb.sql("SELECT VERSION()")[0][0].partition("-")[0]
        print(f"{os.cpu_count()} {platform.machine()} cores; Python {platform.python_version()}; MariaDB {version}")
        baselines, images = Baselines(folder, redis, arguments), stack.enter_context(ImageHost())
        for size, shape in product(arguments.sizes, arguments.shapes):
            images.serve_for(shop := make_shop(mariadb, shape, size))
            await measure_shop(arguments, folder, shop, redis, baselines, size, shape)
            shop.drop()


configure_logs("warning")
asyncio.run(main(parse_arguments()))
