"""Suppliers' files: each format and known layout, and three suppliers of the same products, beside a plain CSV."""

import random

from tests.benchmark.imports import on_an_empty_shop
from tests.benchmark.interfaces import import_of
from tests.benchmark.supplier_files import FILES, articles, as_csv
from tests.support.hub import RARELY

_OFFER = {
    "match": {"gtin": "ean", "sku": "code"},
    "fields": {"regular_price": "price", "stock_quantity": "stock"},
    "on_create": {"name": "name"},
}


def _set_up(hub, name, settings, file_name, content):
    """Adds an import and saves its file. Gives the task that imports it."""
    (hub.folder / "incoming").mkdir(exist_ok=True)
    source = {"folder": "incoming", "pattern": f"*{file_name}", "settle_seconds": 0}
    hub.settings.setdefault("imports", {})[name] = {"source": source, "schedule": RARELY, **settings}
    (file := hub.folder / file_name).write_bytes(content)
    return import_of(name, file)


async def measure_formats(bench):
    """Each file makes the same products in an empty shop. The first is the plain CSV."""
    rows, plain_seconds = articles(bench.size), None
    for name, (write, settings) in FILES.items():
        async with on_an_empty_shop(bench, name) as own:
            task = _set_up(own.hub, "list", settings, name, write(rows))
            what = f"Create from {name}, {task.file.stat().st_size / 1e6:.0f} MB"
            timed = await own.time(what, task, "created", plain_seconds=plain_seconds)
            assert timed.counts["created"] == len(rows), timed.counts
            plain_seconds = plain_seconds or timed.seconds


def _offers(rows, prefix):
    """A price list of all the products, under a supplier's own codes, in random order."""
    offers = [
        (f"{prefix}{one.sku}", one.ean, one.name, f"{one.price * random.uniform(0.9, 1.1):.2f}", random.randint(0, 80))
        for one in random.sample(rows, len(rows))
    ]
    return as_csv(("code", "ean", "name", "price", "stock"), offers)


async def measure_suppliers(bench):
    """A plain import creates the products and then changes them all. Three suppliers do the same in another shop."""
    rows = articles(bench.size)
    async with on_an_empty_shop(bench, "plain") as own:
        created = await own.time(
            "Create from a plain CSV", _set_up(own.hub, "a", _OFFER, "a.csv", _offers(rows, "a")), "created"
        )
        task = _set_up(own.hub, "a", _OFFER, "next-a.csv", _offers(rows, "a"))
        updated = await own.time("Its new price and stock for all", task, "updated")
    async with on_an_empty_shop(bench, "suppliers") as own:
        supplier = _OFFER | {"supplier": True}
        tasks = [_set_up(own.hub, name, supplier, f"{name}.csv", _offers(rows, name)) for name in "abc"]
        await own.time("Create from the first supplier", tasks[0], "created", plain_seconds=created.seconds)
        await own.time("The second one's offers", tasks[1], "updated", plain_seconds=updated.seconds)
        await own.time("The third one's offers", tasks[2], "updated", plain_seconds=updated.seconds)
        task = _set_up(own.hub, "a", supplier, "next-a.csv", _offers(rows, "a"))
        await own.time("The first one's new offers", task, "updated", plain_seconds=updated.seconds)
        assert own.shop.count("product") == len(rows)
