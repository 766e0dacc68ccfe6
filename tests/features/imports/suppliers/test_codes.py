"""Suppliers number their articles, and group their variations, each in its own way."""

from tests.support.grocery import counts
from tests.support.suppliers import offer


def skus(dealer):
    return {sku for (sku,) in dealer.shop.sql("SELECT meta_value FROM wp_postmeta WHERE meta_key = '_sku'")}


async def test_one_sku_of_two_suppliers_is_one_product_only_if_the_gtin_agrees(dealer):
    of_a = [offer(1, 10, 1, Code="1"), offer(2, 20, 2, Code="2"), offer(3, 30, 3, Code="3"), offer(4, 40, 4, Code="4")]
    of_b = [offer(2, 19, 2, Code="1"), offer(5, 50, 5, Code="2"), offer(3, 29, 3, Code="3")]
    of_b.append(offer(6, 60, 6, Code="4", EAN=""))
    await dealer.send("a", *of_a)
    assert counts(await dealer.send("b", *of_b)) == {"created": 2, "updated": 2}
    assert dealer.states(1, 2, 3, 4, 5) == [(10, 1), (19, 4), (29, 6), (40, 4), (50, 5)]
    assert skus(dealer) == {"1", "2", "3", "4", "2-b", "4-b"}
    assert counts(await dealer.send("a", *of_a)) == {"unchanged": 4}

    dealer.shop.delete([dealer.id_of(4)])
    assert counts(await dealer.send("b", *(row | {"EAN": ""} for row in of_b))) == {"unchanged": 4}


async def test_a_removed_suppliers_skus_get_in_nobodys_way(dealer):
    await dealer.send("a", offer(1, 10, 1, Code="1"), offer(2, 20, 2, Code="2"))
    await dealer.send("b", offer(2, 19, 2, Code="1"))
    del dealer.imports["a"]
    await dealer.sweep()
    run = await dealer.send("b", offer(2, 19, 2, Code="1"), offer(3, 30, 3, Code="2"))
    assert counts(run) == {"created": 1, "updated": 1}
    assert dealer.title(2) == "B 2"
    assert dealer.states(1, 2, 3) == ["archived", (19, 2), (30, 3)]


async def test_suppliers_with_no_gtins_share_a_product_by_its_sku(dealer):
    dealer.imports["b"]["match"] = {"sku": "Code"}
    await dealer.send("a", offer(1, 10, 1, Code="X"))
    await dealer.send("b", offer(1, 9, 2, Code="x"))
    assert (dealer.state(1), skus(dealer)) == ((9, 3), {"X"})

    dealer.imports["c"] = dealer.imports["b"] | {"own_skus": True}
    await dealer.send("c", offer(2, 50, 1, Code="X"))
    assert (dealer.state(1), skus(dealer)) == ((9, 3), {"X", "X-c"})


async def test_variations_meet_by_gtin_under_the_first_suppliers_parent(dealer):
    for one in dealer.imports.values():
        one["match"]["parent"], one["fields"]["attribute:Size"] = "Parent", "Size"

    def shirt(parent, price, **sizes):
        variations = (offer(number, price, 2, Parent=parent, Size=size) for size, number in sizes.items())
        return offer(0, "", "", EAN="", Code=parent), *variations

    await dealer.send("a", *shirt("P", 10, S=1, M=2))
    of_b = *shirt("Q", 9, M=2, L=3), *shirt("P", 50, S=7)
    await dealer.send("b", *of_b)
    assert dealer.states(1, 2, 3, 7) == [(10, 2), (9, 4), (9, 2), (50, 2)]
    parents = [int(dealer.shop.column(dealer.id_of(number), "post_parent")) for number in (1, 2, 3, 7)]
    assert parents == [dealer.id_of("P", "_sku")] * 3 + [dealer.id_of("P-b", "_sku")]
    assert dealer.shop.count("product") == 2
    assert counts(await dealer.send("b", *of_b)) == {"unchanged": 5}

    await dealer.send("a", offer(9, 1, 1))
    assert dealer.states(1, 2) == ["archived", (9, 2)]
    assert not dealer.shop.meta(parents[0], "_shopsync_archived")
    await dealer.send("b", *shirt("P", 50, S=7))
    assert dealer.shop.meta(parents[0], "_shopsync_archived")
    await dealer.send("a", offer(9, 1, 1), *shirt("P", 11, M=2))
    assert not dealer.shop.meta(parents[0], "_shopsync_archived")
    assert dealer.states(1, 2, 3) == ["archived", (11, 2), "archived"]
