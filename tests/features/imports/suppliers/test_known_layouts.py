"""A supplier's file may have a known layout, with parents that are made from group IDs."""

from tests.support.grocery import counts, gtin
from tests.support.layouts import families, sheet, shopify_row
from tests.support.suppliers import offer


def shopify(*variants):
    """Each variant is a handle, a size and its product's number. It costs 10, and 2 are in stock."""
    cells = {"Variant Inventory Tracker": "shopify", "Variant Inventory Qty": 2}
    return sheet(
        *(
            shopify_row(handle, size, sku=f"S{number}", **cells, **{"Variant Barcode": gtin(number)})
            for handle, size, number in variants
        )
    )


def google(*items):
    """Each item is a group, a size and its product's number. It costs 9, and is in stock with no figure."""
    usual = {"title": "Other name", "price": "9.00 PLN", "availability": "in stock"}
    rows = ({"id": f"G{n}", "item_group_id": group, "size": size, "gtin": gtin(n)} | usual for group, size, n in items)
    return sheet(*rows, delimiter="\t")


async def test_two_layouts_offer_the_same_variants_at_their_own_margins(dealer):
    dealer.imports["a"] = {"supplier": True, "price": {"markup": {"percent": 50}}}
    dealer.imports["b"] = {"supplier": True, "price": {"markup": {"percent": 100}}}
    of_a = shopify(("tee", "S", 1), ("tee", "M", 2), ("cap", "", 3), ("sock", "S", 7), ("sock", "M", 8))
    of_b = google(("77", "M", 2), ("77", "L", 4), ("", "", 3), ("sock", "S", 5), ("sock", "M", 6))
    await dealer.run("a", of_a)
    await dealer.run("b", of_b)
    assert families(dealer) == {
        "tee": {"S1": "15.00", "S2": "18.00", "G4": "18.00"},
        "S3": "18.00",
        "sock": {"S7": "15.00", "S8": "15.00"},
        "sock-b": {"G5": "18.00", "G6": "18.00"},
    }
    assert (dealer.states(2, 4), dealer.title(3)) == ([(18, 2), (18, None)], "Cap")
    assert counts(await dealer.run("a", of_a)).keys() == counts(await dealer.run("b", of_b)).keys() == {"unchanged"}

    dealer.let_age("b", 11)
    await dealer.sweep()
    assert dealer.states(2, 3, 4, 5) == [(15, 2), (15, 2), "archived", "archived"]


async def test_offers_for_a_product_that_becomes_variable_pass_to_its_variation(dealer):
    dealer.imports["a"] = {"supplier": True}
    await dealer.run("a", shopify(("tee", "S", 1)))
    await dealer.send("b", offer(1, 9, 3))
    product_id = dealer.id_of(1)
    await dealer.run("a", shopify(("tee", "S", 1), ("tee", "M", 2)))
    await dealer.send("b", offer(1, 9, 3))
    assert families(dealer) == {"tee": {"S1": "9", "S2": "10.00"}}
    assert dealer.states(1, 2) == [(9, 5), (10, 2)]
    assert [dealer.shop.meta(product_id, key) for key in ("_manage_stock", "_stock_status")] == ["no", "instock"]
