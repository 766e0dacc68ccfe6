"""An import's own price rules, and repricing, make the price from the offer that wins."""

from decimal import Decimal

import pytest

from shopsync.app.cli import pricing
from tests.support.client import eventually
from tests.support.grocery import counts, remarks
from tests.support.hub import RARELY
from tests.support.modes import thorough
from tests.support.suppliers import PLAIN, offer

BY_COST = {"name": "Name", "meta:_cost": {"column": "Price", "number": True}, "stock_quantity": "Qty"}


def status(dealer, number):
    return dealer.shop.column(dealer.id_of(number), "post_status")


async def test_a_new_product_is_published_with_its_price_or_not_at_all(dealer):
    rules = {"markup": {"percent": 20}, "markups": [{"categories": ["Tools"], "percent": 50}]}
    dealer.imports["a"] = PLAIN | {"price": rules | {"rounding": {"ending": 0.99, "direction": "up"}}}
    dealer.imports["a"]["fields"] = PLAIN["fields"] | {"categories": "Category", "sale_price": "Sale"}
    dealer.hub.settings |= {
        "pricing": {"source_currency": "EUR"},
        "rates": {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4}},
    }
    rows = offer(1, 10, 1), offer(2, 10, 1, Category="Tools > Saws"), offer(3, "", 1), offer(4, 10, 1, Sale=5)
    run = await dealer.send("a", *rows)
    assert [dealer.meta(number, "_price") for number in (1, 2, 4)] == ["48.99", "60.99", "24.99"]
    assert [status(dealer, number) for number in (1, 2, 3)] == ["publish", "publish", "draft"]
    assert list(remarks(run, "warning")) == [4]
    assert counts(await dealer.send("a", *rows)) == {"unchanged": 4}

    dealer.hub.settings["rates"]["fixed"]["PLN"] = 5
    await dealer.send("a", offer(1, 10, 1), offer(3, 1, 1))
    assert (dealer.states(1, 3), status(dealer, 3)) == ([(Decimal("60.99"), 1), (Decimal("6.99"), 1)], "publish")
    (breakdown,) = await pricing.price(await dealer.service(), "a1")
    assert "60.99" in str(breakdown)


async def test_a_markup_outlasts_a_rename_of_its_category(dealer):
    rules = {"markup": {"percent": 20}, "markups": [{"categories": ["Tools"], "percent": 50}]}
    dealer.imports["a"] = PLAIN | {"price": rules}
    dealer.shop.sql("INSERT INTO wp_terms (term_id, name, slug) VALUES (901, 'Tools', 'tools')")
    dealer.shop.sql("INSERT INTO wp_term_taxonomy VALUES (901, 901, 'product_cat', '', 0, 0)")
    await dealer.send("a", offer(1, 80, 1))
    dealer.shop.sql(f"INSERT INTO wp_term_relationships VALUES ({dealer.id_of(1)}, 901, 0)")
    dealer.shop.sql("UPDATE wp_terms SET name = 'Hardware', slug = 'hardware' WHERE term_id = 901")
    await dealer.send("a", offer(1, 100, 1))
    assert dealer.state(1) == (150, 1)
    (breakdown,) = await pricing.price(await dealer.service(), "a1")
    assert breakdown.stages["price"] == 150


async def test_the_winners_rules_make_the_price_whichever_file_comes(dealer):
    dealer.imports["a"] |= {"fields": BY_COST, "price": {"markup": {"percent": 50}}}
    dealer.imports["b"] |= {"fields": BY_COST, "price": {"markup": {"percent": 20}}}
    dealer.imports["c"] = PLAIN | {"supplier": True}
    await dealer.send("a", offer(1, 10, 1))
    await dealer.send("b", offer(1, 11, 2))
    assert (dealer.state(1), dealer.meta(1, "_cost")) == ((15, 3), "10")
    await dealer.send("a", offer(1, 10, 0))
    assert (dealer.state(1), dealer.meta(1, "_cost")) == ((Decimal("13.2"), 2), "11")
    await dealer.send("c", offer(1, 13, 4))
    assert (dealer.state(1), dealer.meta(1, "_cost")) == ((13, 6), None)


async def test_repricing_prices_the_winning_cost_and_leaves_an_imports_own_rules_alone(dealer):
    dealer.hub.settings["repricing"] = {"base": "cost", "markup": {"percent": 30}, "schedule": RARELY}
    dealer.imports["a"]["fields"] = BY_COST
    dealer.imports["b"] |= {"fields": BY_COST, "price": {"markup": {"percent": 20}}}

    async def reprice():
        await pricing.reprice(await dealer.service(), dry_run=False, only=())

    await dealer.send("a", offer(1, 10, 1), offer(2, 20, 1))
    assert status(dealer, 1) == "draft"
    await dealer.send("b", offer(1, 11, 1), offer(2, 15, 1))
    await reprice()
    assert (dealer.states(1, 2), status(dealer, 1)) == ([(13, 2), (18, 2)], "publish")
    await dealer.send("b", offer(1, 11, 1), offer(2, 15, 0))
    await reprice()
    assert dealer.state(2) == (26, 1)


def buy_in_euros(dealer, rate):
    dealer.hub.settings["pricing"] = {"source_currency": "EUR"}
    dealer.hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": rate}}


async def test_amounts_in_the_shops_currency_are_not_converted_nor_compared_with_euros(dealer):
    rules = {"markup": {"percent": 25}, "floor": {"over_cost_percent": 10}}
    dealer.imports["a"] |= {"fields": BY_COST, "price": rules | {"in_shop_currency": True}}
    dealer.imports["b"] |= {"fields": BY_COST, "price": rules}
    buy_in_euros(dealer, 4)
    await dealer.send("a", offer(1, 20, 1), offer(2, 20, 1))
    await dealer.send("b", offer(1, 10, 1), offer(2, 4, 1))
    assert dealer.states(1, 2) == [(25, 2), (20, 2)]


IN_ZLOTY = {"markup": {"percent": 25}, "in_shop_currency": True}


async def repriced(dealer, *numbers):
    """The prices that repricing makes from the costs, with 50% on top, once no import is left."""
    settings = dealer.hub.settings
    settings |= {"imports": {}, "repricing": {"base": "cost", "markup": {"percent": 50}, "schedule": RARELY}}
    await pricing.reprice(await dealer.service(), dry_run=False, only=())
    return [price for price, _ in dealer.states(*numbers)]


@pytest.mark.parametrize("dealer", ["sql", pytest.param("rest", marks=thorough)], indirect=True)
async def test_a_cost_keeps_the_currency_of_the_winning_offer_once_the_imports_are_removed(dealer):
    dealer.imports["a"] |= {"fields": BY_COST, "price": IN_ZLOTY}
    dealer.imports["b"] |= {"fields": BY_COST, "price": {}}
    buy_in_euros(dealer, 4)
    await dealer.send("a", offer(1, 20, 1), offer(2, 20, 1), offer(3, 20, 1))
    await dealer.send("b", offer(1, 10, 1), offer(2, 4, 1))
    await dealer.undo(await dealer.send("b", offer(1, 10, 1), offer(2, 4, 1), offer(3, 4, 1)))
    assert await repriced(dealer, 1, 2, 3) == [30, 24, 30]


async def test_a_cost_has_the_currency_of_the_import_that_wrote_it_last(dealer):
    dealer.imports.clear()
    dealer.imports["a"] = PLAIN | {"fields": BY_COST, "price": IN_ZLOTY}
    await dealer.send("a", offer(1, 20, 1), offer(2, 20, 1))
    assert not dealer.meta(1, "_shopsync_in_shop_currency:_cost")
    await dealer.sweep()
    buy_in_euros(dealer, 4)
    await dealer.sweep()

    dealer.imports["plain"] = PLAIN | {"fields": BY_COST}
    del dealer.imports["a"]
    await dealer.send("plain", offer(2, 6, 1))
    assert await repriced(dealer, 1, 2) == [30, 36]


async def test_a_cost_that_staff_typed_keeps_its_currency_through_an_undo(dealer):
    dealer.imports["a"] |= {"fields": BY_COST, "price": IN_ZLOTY}
    dealer.imports["b"] |= {"fields": BY_COST, "price": {}}
    buy_in_euros(dealer, 4)
    await dealer.send("b", offer(1, 7, 1))
    run = await dealer.send("a", offer(1, 20, 1))
    dealer.shop.set_meta(dealer.id_of(1), _cost="22")
    await dealer.undo(run)
    assert await repriced(dealer, 1) == [33]


async def test_a_worker_makes_a_plain_imports_prices_follow_a_new_rate(dealer, monkeypatch):
    monkeypatch.setattr("shopsync.features.imports.share.feature._WATCH_SECONDS", 0)
    dealer.imports["a"] = PLAIN | {"price": {"markup": {"percent": 50}}, "archive": ["missing"]}
    buy_in_euros(dealer, 4)
    await dealer.send("a", offer(2, 10, 5), offer(1, 10, 5))
    await dealer.send("a", offer(1, 10, 5))
    dealer.checkout.sell(dealer.id_of(1), 2, status="completed")
    buy_in_euros(dealer, 5)
    await dealer.hub.start()
    await eventually(lambda: dealer.states(1, 2) == [(75, 3), "archived"])


@pytest.mark.parametrize("dealer", ["sql", pytest.param("rest", marks=thorough)], indirect=True)
async def test_new_rules_and_priorities_need_no_file_and_bring_no_undone_one_back(dealer):
    dealer.imports["a"]["price"] = {"markup": {"percent": 10}}
    await dealer.send("a", offer(1, 10, 5), offer(2, 10, 5))
    await dealer.send("b", offer(1, 12, 3))
    await dealer.undo(await dealer.send("a", offer(1, 10, 5), offer(2, 15, 9)))
    assert (await dealer.sweep(), dealer.states(1, 2)) == ([], [(11, 8), (11, 5)])

    dealer.imports["a"]["price"] = {"markup": {"percent": 30}}
    assert [(run.job, counts(run)) for run in await dealer.sweep()] == [("prices:a", {"updated": 2})]
    assert (await dealer.sweep(), dealer.states(1, 2)) == ([], [(12, 8), (13, 5)])
    dealer.imports["a"]["priority"] = 1
    await dealer.sweep()
    assert dealer.state(1) == (13, 5)


async def test_a_slip_in_the_rules_is_held_beside_a_held_file(dealer):
    numbers = range(1, 13)
    dealer.imports["a"]["price"] = {"markup": {"percent": 10}}
    await dealer.send("a", *(offer(number, 10, 5) for number in numbers))
    held_file = await dealer.send("a", *(offer(number, 1, 5) for number in numbers), state="held")
    dealer.imports["a"]["price"] = {"markup": {"percent": 1000}}
    (held,) = await dealer.sweep()
    assert (held.state, dealer.state(1), await dealer.sweep()) == ("held", (11, 5), [])
    assert (await (await dealer.service()).runs.get(held_file.id)).state == "held"
    await dealer.approve(held)
    assert dealer.state(1) == (110, 5)
