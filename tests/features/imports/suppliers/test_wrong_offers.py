"""An offer that is implausible, incomplete or left over from an earlier mapping gives no wrong price or stock."""

from decimal import Decimal

from tests.support.grocery import remarks
from tests.support.suppliers import PLAIN, offer

WITH_SALE = PLAIN["fields"] | {"sale_price": "Sale"}


async def test_an_offer_at_a_hundredth_of_the_others_does_not_give_the_price(dealer):
    await dealer.send("a", offer(1, 100, 5), offer(2, 100, 5), offer(3, 100, 5))
    rows = offer(1, 1, 3), offer(2, 1, 0), offer(3, 30, 3)
    for _ in range(2):
        run = await dealer.send("b", *rows)
        assert remarks(run, "warning") == {
            2: "the offer of b is under a tenth of every other, and does not give the price"
        }
        assert dealer.states(1, 2, 3) == [(100, 8), (100, 5), (30, 8)]
    await dealer.send("a", offer(1, 90, 5), offer(2, 100, 5), offer(3, 100, 5))
    assert dealer.state(1) == (90, 8)

    dealer.imports["b"]["priority"] = {"price": 1}
    await dealer.sweep()
    assert dealer.state(1) == (1, 8)


async def test_an_offer_that_gives_no_price_is_not_sold_at_a_sold_out_suppliers(dealer):
    dealer.imports["b"]["fields"] = {"name": "Name", "meta:_cost": "Price", "stock_quantity": "Qty"}
    dealer.imports["c"] = PLAIN | {"supplier": True}
    dealer.imports["own"] = dealer.imports["c"] | {"fields": {"name": "Name", "stock_quantity": "Qty"}}
    await dealer.send("a", *(offer(number, 10, 1) for number in (1, 2, 3)))
    await dealer.send("b", offer(1, 50, 3))
    await dealer.send("c", offer(2, 0, 3))
    await dealer.send("own", offer(3, "", 3))
    await dealer.send("a", *(offer(number, 11, 0) for number in (1, 2, 3)))
    assert dealer.states(1, 2, 3) == [(11, 0), (11, 0), (11, 3)]


async def test_a_sale_ends_with_the_last_offer_that_has_a_price(dealer):
    dealer.imports["a"]["fields"] = WITH_SALE
    dealer.imports["b"]["fields"] = {"name": "Name", "stock_quantity": "Qty"}
    await dealer.send("a", offer(1, 10, 1, Sale=6), offer(2, 10, 1))
    await dealer.send("b", offer(1, "", 3))
    await dealer.send("a", offer(2, 10, 1))
    assert dealer.state(1) == (10, 3)


async def test_an_offer_keeps_nothing_that_its_supplier_no_longer_maps(dealer):
    dealer.imports["a"]["fields"] = WITH_SALE
    dealer.imports["b"]["price"] = {"markup": {"percent": 10}}
    await dealer.send("a", offer(1, 10, 5, Sale=6))
    await dealer.send("b", offer(1, 12, 3))
    dealer.imports["a"] |= {"fields": {"name": "Name", "regular_price": "Price"}, "price": {"markup": {"percent": 10}}}
    await dealer.send("a", offer(1, 10, 5))
    assert dealer.state(1) == (Decimal("13.2"), 3)

    dealer.imports["a"] = PLAIN | {"supplier": True}
    await dealer.send("a", offer(1, 14, 5))
    assert dealer.state(1) == (Decimal("13.2"), 8)


async def test_an_import_that_becomes_a_supplier_has_an_offer_before_its_next_file(dealer):
    fields = PLAIN["fields"] | {"sale_price": {"column": "Sale", "clears": True}}
    dealer.imports["a"] = PLAIN | {"fields": fields, "archive": ["missing"]}
    rows = offer(1, 10, 5), offer(2, 20, 5, Sale=15), offer(3, 30, 5, Sale=25)
    await dealer.send("a", offer(4, 40, 5), *rows)
    await dealer.send("a", *rows)
    dealer.checkout.sell(dealer.id_of(1), 2, status="completed")
    dealer.imports["a"]["supplier"] = True
    await dealer.send("b", offer(1, 11, 3), offer(2, 17, 0), offer(4, 44, 1))
    assert dealer.states(1, 2, 4) == [(10, 6), (15, 5), (44, 1)]
    await dealer.send("a", offer(1, 10, 5), offer(2, 20, 5), offer(3, 30, 5))
    assert dealer.states(1, 2, 3) == [(10, 6), (20, 5), (30, 5)]
