"""Imports: a price list into the shop, and the grocer's files and an ERP's rows into an empty one."""

import random
from contextlib import asynccontextmanager

from tests.benchmark.interfaces import import_of
from tests.benchmark.shops import priced_skus
from tests.support.erp import Entersoft, Retailer, add_languages, erp_items
from tests.support.grocery import Grocer, catalogue_text, many_articles, many_items, pos_text
from tests.support.hub import RARELY
from tests.support.site import WritableSite

# Elements that no field uses, which make 70,000 items 60 MB.
_NOTES, _MOST_ITEMS_WITH_NOTES = 24, 70_000


def price_list(hub, skus):
    """The columns that WooCommerce's importer is timed with. Sets the import up, and gives its task."""
    (hub.folder / "incoming").mkdir(exist_ok=True)
    hub.settings["imports"] = {
        "prices": {
            "source": {"folder": "incoming", "pattern": "prices*.csv", "settle_seconds": 0},
            "schedule": RARELY,
            "match": {"sku": "sku"},
            "creates": False,
            "fields": {"regular_price": "price", "stock_quantity": "stock"},
        }
    }
    prices = dict(hub.shop.sql("SELECT sku, max_price FROM wp_wc_product_meta_lookup"))
    # Every price is new, but none is so far from the old one that the gate would hold it.
    return _saved(hub.folder / "prices.csv", [_new_row(sku, prices[sku]) for sku in skus])


def _new_row(sku, old_price):
    return f"{sku},{float(old_price) * random.uniform(1.05, 1.2) + 0.01:.2f},{random.randint(1, 80)}\n"


def _saved(file, rows):
    """Writes a price list with its rows in random order, and gives the task that imports it."""
    file.write_text("sku,price,stock\n" + "".join(random.sample(rows, len(rows))))
    return import_of("prices", file)


async def measure_price_list(bench):
    bench.catch_up()
    with bench.settings():
        task = price_list(bench.hub, priced_skus(bench.shop).values())
        await bench.time("Import a new price and stock for all", task, "updated", bench.baselines.importer, 11)
        rows = task.file.read_text().splitlines(keepends=True)[1:]
        with bench.writing_nothing(bench.shop):
            again = _saved(task.file.with_name("prices-again.csv"), rows)
            await bench.time("The same rows in another order", again, "unchanged", dumps=4)
        rows[::20] = [_new_row(*row.split(",")[:2]) for row in rows[::20]]
        some_new = _saved(task.file.with_name("prices-some-new.csv"), rows)
        _, counts = await bench.time("One row in twenty new", some_new, "updated", dumps=5)
        assert counts["updated"] >= len(rows[::20])


def _renamed(task, name):
    """With a blank line more, as a source's file that is the same to the byte is not even read."""
    file = task.file.with_name(name)
    file.write_bytes(task.file.read_bytes() + b"\n")
    return import_of(task.command[1], file)


@asynccontextmanager
async def on_an_empty_shop(bench, name):
    own = bench.beside(name, WritableSite(bench.shop.mariadb))
    try:
        yield own
    finally:
        await own.hub.stop()
        own.shop.drop()


async def measure_grocery(bench):
    count, baselines = bench.size, bench.baselines
    async with on_an_empty_shop(bench, "grocery") as own:
        save = Grocer(own.hub).save
        catalogue = save(catalogue_text(many_articles(count)), "catalogue.csv", "cp1250")
        await own.time(
            "Create from a catalogue", import_of("catalogue", catalogue), "created", baselines.rest_creates, 20
        )
        for day, notes in enumerate((0, _NOTES if count <= _MOST_ITEMS_WITH_NOTES else 0)):
            export = save(pos_text(many_items(count, day, notes)), f"pos{day}.xml", "iso-8859-2")
            what = f"Update from a till's XML, {export.stat().st_size / 1e6:.0f} MB"
            await own.time(what, task := import_of("pos", export), "updated", baselines.importer, 11)
        with own.writing_nothing(own.shop):
            await own.time("The same export again", _renamed(task, "pos2.xml"), "unchanged", dumps=4)


async def measure_erp(bench):
    async with on_an_empty_shop(bench, "ERP") as own:
        add_languages(own.shop, "el", "en")
        with Entersoft(erp_items(bench.size // 7)) as erp:
            Retailer(own.hub, erp)
            await own.time(
                "Create from an ERP, in two languages", import_of("items"), "created", own.baselines.rest_creates
            )
