"""Several suppliers' offers for one product come to one price and one stock."""

import asyncio
import itertools
from decimal import Decimal

import pytest

from shopsync.app.cli.output import _record_lines
from shopsync.app.ops.lookup import search
from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.apply.plan import RowPlan
from shopsync.features.imports.share.offers import OfferRules
from shopsync.settings import Settings
from tests.support.dashboard import Page, session
from tests.support.grocery import counts, remarks
from tests.support.site import ImageHost
from tests.support.suppliers import PLAIN, SUPPLIER, offer

both_ways = pytest.mark.parametrize("dealer", ["sql", "rest"], indirect=True)


def priced(price, stock=1, **more):
    return Ledger(stock=stock, offer={"regular_price": price, **more})


def costing(cost, **more):
    return Ledger(stock=1, offer={"meta:_cost": cost, **more})


@pytest.mark.parametrize(
    ("offers", "priority_of_b", "winner", "counted"),
    [
        ((priced("10", 5), priced("9", 3)), 0, "b", "ab"),
        ((priced("10", 5), priced("9", 0)), 0, "a", "a"),
        ((priced("10", 0), priced("9", -2)), 0, "b", ""),
        ((priced("9"), priced("10")), 1, "b", "b"),
        ((priced("9"), priced("10", 0)), 1, "a", "a"),
        ((priced("9"), priced("10")), {"price": 1}, "b", "ab"),
        ((priced("9"), priced("10")), {"stock": 1}, "a", "b"),
        ((priced("10"), priced("10.00")), 0, "a", "ab"),
        ((priced("100"), priced("99.5"), priced("101")), 0, "b", "abc"),
        ((priced("10"), priced("12", sale_price="8")), 0, "b", "ab"),
        ((priced("10"), priced("12", sale_price="8", sale_to=1)), 0, "a", "ab"),
        ((priced("10"), priced("9", None, stock_status="onbackorder")), 0, "a", "a"),
        ((priced("9", 0), priced("10", None, stock_status="onbackorder")), 0, "b", ""),
        ((priced("10"), priced("9", None, stock_status="instock")), 0, "b", "a"),
        ((priced("10"), priced("9", None)), 0, "a", "a"),
        ((Ledger(stock=4, offer={}), priced("9", 0)), 0, "b", "a"),
        ((costing("6", regular_price="9"), costing("5", regular_price="10")), 0, "b", "ab"),
        # The rules of `a` double a cost, and `c` has none.
        ((costing("6"), priced("11")), 0, "b", "ab"),
        ((costing("5"), priced("11")), 0, "a", "ab"),
        ((priced("11", 0), priced("11"), costing("5")), 0, "b", "bc"),
    ],
)
def test_the_best_offer_is_the_same_in_any_order(offers, priority_of_b, winner, counted):
    doubling = {"fields": {"name": "Name", "meta:_cost": "Cost"}, "price": {"markup": {"percent": 100}}}
    imports = {"a": SUPPLIER | doubling, "b": SUPPLIER | {"priority": priority_of_b}, "c": SUPPLIER}
    rules = OfferRules(Settings(shop={"database_url": "mysql://user@127.0.0.1/shop"}, imports=imports))

    def selling_price(name, fields):
        return 2 * Decimal(fields.get("meta:_cost", 0) if name == "a" else 0)

    for ordered in map(dict, itertools.permutations(zip("abc", offers, strict=False))):
        assert rules.winner(ordered, selling_price) == (winner, False)
        assert "".join(sorted(rules.counted(ordered))) == counted


@both_ways
async def test_offers_combine_and_fall_out_and_the_last_to_go_archives(dealer):
    await dealer.send("a", offer(1, 10, 5), offer(2, 20, 0), offer(3, 30, 1))
    run = await dealer.send("b", offer(1, 9, 3), offer(2, 25, 2), offer(4, 40, 4))
    assert counts(run) == {"created": 1, "updated": 2}
    assert not run.progress.imported.remarks
    assert dealer.states(1, 2, 3, 4) == [(9, 8), (25, 2), (30, 1), (40, 4)]
    assert [dealer.title(number) for number in (1, 4)] == ["A 1", "B 4"]

    await dealer.send("a", offer(3, 30, 1, Name="New name"), offer(4, 39, 1))
    assert dealer.states(1, 2, 4) == [(9, 3), (25, 2), (39, 5)]
    run = await dealer.send("b", offer(1, 9, 3), offer(4, 40, 4))
    assert counts(run) == {"archived": 1, "unchanged": 2}
    assert dealer.state(2) == "archived"
    assert [dealer.title(number) for number in (1, 3, 4)] == ["A 1", "New name", "B 4"]

    run = await dealer.send("a", offer(2, 21, 7), offer(3, 30, 1, Name="New name"), offer(4, 39, 1))
    assert counts(run) == {"restored": 1, "unchanged": 2}
    assert dealer.state(2) == (21, 7)


@both_ways
async def test_a_unit_that_is_sold_stays_sold_once_whichever_file_comes(dealer):
    await dealer.send("a", offer(1, 10, 5), offer(2, 10, 5))
    await dealer.send("b", offer(1, 12, 3), offer(2, 12, 3))
    dealer.checkout.sell(dealer.id_of(1), 2, ago=3600)
    dealer.checkout.sell(dealer.id_of(2), 2, ago=3600, status="completed")
    await dealer.send("a", offer(1, 10, 5), offer(2, 10, 5))
    assert dealer.states(1, 2) == [(10, 6), (10, 6)]
    await dealer.send("b", offer(1, 12, 4), offer(2, 12, 4))
    assert dealer.states(1, 2) == [(10, 7), (10, 7)]
    await dealer.send("a", offer(1, 10, 6), offer(2, 10, 3))
    assert dealer.states(1, 2) == [(10, 8), (10, 7)]


async def test_an_import_that_becomes_a_supplier_keeps_its_sales_and_its_names(dealer):
    dealer.imports["a"] = PLAIN
    await dealer.send("a", offer(1, 10, 5))
    dealer.checkout.sell(dealer.id_of(1), 2, status="completed")
    dealer.imports["a"] = SUPPLIER
    await dealer.send("a", offer(1, 10, 5))
    await dealer.send("b", offer(1, 9, 3))
    assert (dealer.state(1), dealer.title(1)) == ((9, 6), "A 1")


async def test_the_winners_sale_goes_with_it_and_a_status_stands_in_for_a_figure(dealer):
    dealer.imports["a"]["fields"]["sale_price"] = "Sale"
    dealer.imports["b"]["fields"] = {"name": "Name", "regular_price": "Price", "stock_status": "Qty"}
    await dealer.send("a", offer(1, 12, 2, Sale=8))
    await dealer.send("b", offer(1, 10, "instock"))
    assert dealer.state(1) == (8, 2)
    await dealer.send("a", offer(1, 12, 0, Sale=8))
    assert (dealer.state(1), dealer.meta(1, "_stock_status")) == ((10, None), "instock")
    await dealer.send("b", offer(1, 10, "outofstock"))
    assert (dealer.state(1), dealer.meta(1, "_stock_status")) == ((8, 0), "outofstock")


async def test_a_row_with_neither_price_nor_stock_is_no_offer_and_takes_no_name(dealer):
    for one in dealer.imports.values():
        one["archive"] = ["empty"]
    await dealer.send("b", offer(1, 10, 5))
    await dealer.send("a", offer(1, 0, 0))
    assert (dealer.state(1), dealer.title(1)) == ((10, 5), "B 1")
    await dealer.send("b", offer(1, 0, 0))
    assert dealer.state(1) == "archived"
    await dealer.send("a", offer(1, 11, 1))
    assert (dealer.state(1), dealer.title(1)) == ((11, 1), "B 1")


async def test_images_stay_with_the_first_supplier_and_a_later_ones_are_not_fetched(dealer):
    for one in dealer.imports.values():
        one["fields"]["images"] = "Image"
    with ImageHost() as host:
        dealer.hub.settings["shop"] |= {"uploads_dir": "incoming", "image_hosts": [host.address.partition("//")[2]]}
        await dealer.send("a", offer(1, 10, 5, Image=f"{host.address}/a1.png"))
        image_id = dealer.meta(1, "_thumbnail_id")
        await dealer.send("b", *(offer(number, 9, 3, Image=f"{host.address}/b{number}.png") for number in (1, 2)))
        assert [request.path for request in host.requests] == ["/a1.png", "/b2.png"]
    assert image_id == dealer.meta(1, "_thumbnail_id") != dealer.meta(2, "_thumbnail_id")


async def test_imports_that_run_at_once_create_each_product_once(dealer):
    await dealer.service()
    await asyncio.gather(
        dealer.send("a", *(offer(number, 10, 5) for number in range(1, 21)), offer(21, 10, 1, Code="X")),
        dealer.send("b", *(offer(number, 9, 3) for number in range(1, 21)), offer(22, 20, 2, Code="X")),
    )
    assert dealer.shop.count("product") == 22
    assert dealer.states(1, 20, 21, 22) == [(9, 8), (9, 8), (10, 1), (20, 2)]


async def test_a_dry_run_writes_nothing_and_undo_takes_the_offer_back(dealer):
    await dealer.send("a", offer(1, 10, 5))
    before = dealer.shop.checksums()
    assert counts(await dealer.send("b", offer(1, 9, 3), offer(2, 5, 1), dry_run=True)) == {"created": 1, "updated": 1}
    assert dealer.shop.checksums() == before

    await dealer.undo(await dealer.send("b", offer(1, 9, 3), offer(2, 5, 1)))
    assert dealer.state(1) == (10, 5)
    assert dealer.shop.column(dealer.id_of(2), "post_status") == "draft"
    await dealer.send("a", offer(1, 11, 6), offer(2, 7, 2))
    assert dealer.states(1, 2) == [(11, 6), (7, 2)]
    assert (dealer.title(2), dealer.shop.column(dealer.id_of(2), "post_status")) == ("A 2", "publish")


async def test_an_undo_after_another_suppliers_file_leaves_what_the_remaining_offers_come_to(dealer):
    await dealer.send("a", offer(1, 10, 5), offer(2, 10, 5), offer(3, 10, 5))
    run = await dealer.send("b", offer(1, 9, 3), offer(2, 9, 3))
    await dealer.send("a", offer(1, "9.5", 5), offer(2, 8, 6), offer(3, 10, 5))
    dealer.checkout.sell(dealer.id_of(2), 2, ago=3600)
    dealer.shop.set_price(dealer.id_of(3), "11")  # by staff, on a product that the undo has nothing to do with
    await dealer.undo(run)
    assert dealer.states(1, 2, 3) == [(Decimal("9.5"), 5), (8, 4), (11, 5)]
    assert await dealer.sweep() == []


async def test_rows_are_skipped_until_another_supplier_changes_their_product(dealer, monkeypatch):
    rows = {"a": [offer(1, 10, 5), offer(2, 10, 5)], "b": [offer(1, 9, 3), offer(2, 9, 3)]}
    for name in "abab":
        await dealer.send(name, *rows[name])
    planned, plan = [], RowPlan.__call__

    def noting(self, batch, rows):
        planned.extend(row.sku for row in rows)
        return plan(self, batch, rows)

    monkeypatch.setattr(RowPlan, "__call__", noting)
    await dealer.send("b", offer(1, 9, 3), offer(2, 9, 0))
    assert counts(await dealer.send("a", *rows["a"])) == {"unchanged": 2}
    assert planned == ["b2", "a2"]
    assert dealer.states(1, 2) == [(9, 8), (10, 5)]


async def test_a_record_shows_its_offers_and_the_winner(dealer):
    await dealer.send("a", offer(1, 10, 5), offer(2, 10, 5))
    await dealer.send("b", offer(1, 9, 3), offer(2, 9, 3))
    await dealer.send("a", offer(1, 10, 5))
    service = await dealer.service()
    await dealer.hub.run()
    shown = [line for sku in ("a1", "a2") for line in _record_lines((await search(service, sku))[0]) if "offer" in line]
    assert shown == [
        "offer of a: price 10, stock 5: gives stock",
        "offer of b: price 9, stock 3: gives the price and stock",
        "offer of a: no longer offered",
        "offer of b: price 9, stock 3: gives the price and stock",
    ]


async def test_plain_imports_own_the_products_that_they_had_first(dealer):
    dealer.imports |= {"a": PLAIN | {"archive": ["missing"]}, "b": PLAIN | {"archive": ["missing"]}}
    await dealer.send("a", offer(1, 10, 5), offer(2, 20, 5))
    run = await dealer.send("b", offer(2, 21, 3), offer(3, 30, 3))
    assert remarks(run, "warning") == {
        2: "name, regular_price, stock_quantity: not taken, since the import a had this product first"
    }
    assert dealer.states(1, 2, 3) == [(10, 5), (20, 5), (30, 3)]

    await dealer.send("a", offer(0, 5, 1), offer(1, 10, 5))
    assert dealer.state(2) == (20, 5)
    assert not remarks(await dealer.send("b", offer(2, 21, 3), offer(3, 30, 3)), "warning")
    assert remarks(await dealer.send("a", offer(0, 5, 1), offer(1, 10, 5), offer(2, 20, 5)), "warning")
    assert (dealer.state(2), dealer.title(2)) == ((21, 3), "B 2")


async def test_no_offer_is_said_to_give_what_a_plain_import_owns(dealer):
    dealer.imports["a"] = PLAIN
    await dealer.send("a", offer(1, 10, 5))
    await dealer.send("b", offer(1, 9, 3))
    await dealer.hub.run()
    (record,) = await search(await dealer.service(), "a1")
    assert dealer.state(1) == (10, 5)
    assert [(one.supplier, one.gives_price, one.gives_stock) for one in record.offers] == [("b", False, False)]


@pytest.mark.parametrize("dealer", ["rest"], indirect=True)
async def test_a_runs_page_names_the_sku_in_a_shop_that_is_reached_through_rest(dealer):
    await dealer.send("a", offer(1, 10, 5))
    run = await dealer.send("a", offer(1, 11, 5))
    await dealer.hub.start()
    browser, _ = await session(dealer.hub)
    assert "SKU a1 Price 10" in (await Page.at(browser, f"/admin/runs/{run.id}")).text
