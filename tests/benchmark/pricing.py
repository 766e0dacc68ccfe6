"""Repricing, and a marketplace's passes."""

import random
from decimal import Decimal
from itertools import cycle
from math import ceil

from tests.benchmark.interfaces import Task
from tests.benchmark.shops import priced_skus
from tests.support.marketplaces import Receiver, Seller
from tests.support.repricing import Buyer
from tests.support.shop import listed

_REPRICE, _PUSH = Task("reprice", ("reprice",)), Task("push:market", ("push",))
_CHANGED_COSTS = 500
_rates = cycle((4.25, 4.6))


async def measure_repricing(bench):
    bench.catch_up()
    with bench.settings() as settings:
        Buyer(bench.hub)
        settings["rates"]["fixed"]["PLN"] = next(_rates)
        # The benchmark's own imports have moved the prices far from what the costs come to.
        settings["repricing"]["guard"] = {"factor": 10**6}
        await bench.time("Reprice all at a new rate", _REPRICE, "changed", bench.baselines.importer, 11)
        with bench.writing_nothing(bench.shop):
            await bench.time("Reprice with nothing to change", _REPRICE, "checked")


def _price(cost):
    return f"{ceil(Decimal(cost) * Decimal('1.3') - Decimal('0.99'))}.99"


async def measure_marketplace(bench):
    rules = {"base": "cost", "markup": {"percent": 30}, "rounding": {"ending": 0.99, "direction": "up"}}
    bench.catch_up()
    with bench.settings(), Receiver() as receiver:
        Seller(bench.hub, receiver, price=rules)
        await bench.time("First push to a marketplace", _PUSH, "changed")
        first = receiver.take()
        skus = {id_: sku for id_, sku in priced_skus(bench.shop).items() if first.get(sku, {}).get("on_sale")}
        prices, listed_whole = _raise_some_costs(bench.shop, skus), first.keys() - skus.values()
        expected = {sku: {"price": price} for sku, price in prices.items() if price != first[sku]["price"]}
        await bench.time(f"A pass after {len(prices)} new costs", _PUSH, "checked")
        # A variable product's own listing follows its dearest variation.
        assert {sku: sent for sku, sent in receiver.take().items() if sku not in listed_whole} == expected
        calls = len(receiver.requests)
        await bench.time("A pass with no change", _PUSH, "checked")
        assert len(receiver.requests) == calls


def _raise_some_costs(shop, skus):
    """Gives the prices that they come to, by SKU."""
    these = f"meta_key = '_supplier_cost' AND post_id IN {listed(random.sample(list(skus), _CHANGED_COSTS))}"
    costs = shop.sql(
        f"UPDATE wp_postmeta SET meta_value = CAST(meta_value AS DECIMAL(12, 2)) + 0.5 WHERE {these};"
        f" SELECT post_id, meta_value FROM wp_postmeta WHERE {these}"
    )
    return {skus[id_]: _price(cost) for id_, cost in costs}
