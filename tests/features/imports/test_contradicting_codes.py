"""A row whose codes are about different products matches none of them."""

from tests.support.grocery import counts, gtin, remarks

FEED = {"match": {"gtin": "EAN", "sku": "Code"}, "creates": False, "fields": {"name": "Name"}}


def sku(post_id):
    return f"SKU-{post_id - 13:04d}"


async def feed(grocer, rows, **settings):
    grocer.hub.settings["imports"] = {"feed": FEED | settings}
    return await grocer.run("feed", "EAN,Code,Name\n" + "".join(f"{ean},{code},New\n" for ean, code in rows))


def renamed(shop):
    return {int(row[0]) for row in shop.sql("SELECT ID FROM wp_posts WHERE post_title = 'New'")}


async def test_a_row_with_the_codes_of_two_products_changes_neither_and_archives_neither(grocer):
    shop = grocer.shop
    ean = {post_id: shop.meta(post_id, "_global_unique_id") for post_id in range(14, 26)}
    shop.set_meta(21, _global_unique_id=None)
    shop.set_meta(113, _global_unique_id=gtin(113))
    good = [(f"{ean[20]}|{gtin(20)}", "TILL-20"), (gtin(21), sku(21)), ("2000000000001", sku(22))]
    good.append((gtin(113), shop.meta(112, "_sku")))
    first = [(ean[post_id], sku(post_id)) for post_id in range(14, 20)]
    assert not remarks(await feed(grocer, first + good, archive=["missing"]))
    shop.sql("UPDATE wp_posts SET post_title = 'Old' WHERE post_title = 'New'")

    bad = [(ean[14], sku(15)), (gtin(16), sku(16)), (f"{ean[17]}|{ean[18]}", ""), (gtin(20), sku(19))]
    run = await feed(grocer, bad + good, archive=["missing"])
    assert remarks(run) == {
        2: f'its SKU "SKU-0002" belongs to product 15, but its GTIN {ean[14]} belongs to product 14',
        3: f'its SKU "SKU-0003" belongs to product 16, whose GTIN is {ean[16]}, not {gtin(16)}',
        4: f"its GTIN {ean[17]} belongs to product 17, but its GTIN {ean[18]} belongs to product 18",
        5: f'its SKU "SKU-0006" belongs to product 19, but its GTIN {gtin(20)} belongs to product 20',
    }
    assert (renamed(shop), "archived" in counts(run)) == ({20, 21, 22}, False)

    run = await feed(grocer, bad[:2], fields={"name": "Name", "gtin": "EAN"})
    assert (list(remarks(run)), shop.meta(16, "_global_unique_id")) == ([2], gtin(16))


async def test_an_exports_id_must_agree_with_its_other_codes(grocer):
    async def export(rows, **settings):
        grocer.hub.settings["imports"] = {"products": settings}
        text = "".join(f"{post_id},simple,{code},{name}\n" for post_id, code, name in rows)
        return await grocer.run("products", f"ID,Type,SKU,Name\n{text}")

    own = [(post_id, sku(post_id), "New") for post_id in (14, 15)]
    assert remarks(await export([*own, (16, sku(17), "New")])) == {
        4: 'its ID belongs to product 16, but its SKU "SKU-0004" belongs to product 17'
    }
    # A restored shop has given 18 to another product. The next ID is given out while the file is written.
    next_id = grocer.shop.value("SELECT MAX(ID) + 1 FROM wp_posts")
    rows = [(18, "KNIFE", "New"), (9000, "FORK", "Fork"), (next_id, "SPOON", "Spoon")]
    for fate in ("created", "unchanged"):
        run = await export(rows, same_shop=True)
        assert remarks(run) == {2: "its ID belongs to product 18, which has another name and other codes"}
        assert counts(run)[fate] == 2
    assert renamed(grocer.shop) == {14, 15}
    # Another shop's IDs mean nothing here.
    assert counts(await export([(post_id + 1, sku(post_id), "New") for post_id in (20, 21)])) == {"updated": 2}
