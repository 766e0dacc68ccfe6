"""A product that is given another type. Product 112 is VAR-1, with the variations 113 to 118."""

import json

from tests.support.batch_shop import PRODUCTS, BatchShop
from tests.support.grocery import Grocer, counts
from tests.support.shop import recording
from tests.support.web import json_reply

IMPORT = {"match": {"sku": "SKU"}, "fields": {"type": "Type", "regular_price": "Price"}, "creates": False}


def statuses(site, product_id):
    return [
        row[0] for row in site.sql(f"SELECT post_status FROM wp_posts WHERE post_parent = {product_id} ORDER BY ID")
    ]


def lookups(site):
    tables = ("wp_wc_product_meta_lookup", "wp_wc_product_attributes_lookup")
    return [sorted(site.sql(f"SELECT * FROM {table} WHERE product_id BETWEEN 112 AND 118")) for table in tables]


async def test_variations_go_with_the_type_on_shop_and_mirror_and_undo_brings_them_back(grocer, site):
    hub, shop = grocer.hub, grocer.shop
    hub.settings["imports"] = {"types": IMPORT}
    shop.set_post(118, post_status="private")
    await (await hub.mirror_to(site, include={"products": {"ids": [112]}})).sync()
    copy, prices = site.copies()[112], site.meta(site.copies()[112], "_price")
    before = statuses(shop, 112), lookups(shop)[1]

    run = await grocer.run("types", "SKU,Type,Price\nVAR-1,simple,50\n")
    assert (statuses(shop, 112), shop.meta(112, "_price")) == (["trash"] * 6, "50")
    assert {row[0] for row in lookups(shop)[1]} == {"112"}
    await hub.sync()
    assert (statuses(site, copy), site.meta(copy, "_price")) == (["trash"] * 5, "50")

    assert not (await grocer.undo(run)).progress.skips
    assert (statuses(shop, 112), lookups(shop)[1], shop.meta(112, "_price")) == (*before, prices)
    await hub.sync()
    assert (statuses(site, copy), site.meta(copy, "_price")) == (["publish"] * 5, prices)

    # As an import that left the variations published has it.
    await grocer.run("types", "SKU,Type,Price\nVAR-1,simple,50\n")
    shop.set_post(113, post_status="publish")
    assert counts(await grocer.run("types", "SKU,Type,Price\nVAR-1,simple,50.0\n")) == {"updated": 1}
    assert shop.column(113, "post_status") == "trash"


class ShopWithVariations(BatchShop):
    """As WooCommerce does, it deletes the variations of a product that is made simple."""

    def __init__(self):
        super().__init__()
        size = {"id": 0, "name": "Size"}
        self.products[112]["attributes"] = [size | {"options": ["S", "M"], "visible": 1, "variation": 1, "position": 0}]
        self.products[112]["variations"] = [113, 114]
        self.variations[113] |= {"attributes": [size | {"option": "S"}], "image": {"id": 13}, "status": "private"}
        self.variations[114] |= {"attributes": [size | {"option": "M"}], "meta_data": [{"key": "bin", "value": "7"}]}
        self.created = []

    def _write(self, request, route):
        if route == f"{PRODUCTS}/112/variations/batch":
            body = json.loads(request.body)
            assert (self.products[112]["type"], body["update"]) == ("variable", [])
            self.created += body["create"]
            return json_reply({"create": [{"id": 2000 + place} for place in range(len(body["create"]))]})
        reply = super()._write(request, route)
        while self.products[112]["type"] == "simple" and self.products[112]["variations"]:
            del self.variations[self.products[112]["variations"].pop()]
        return reply


async def test_through_rest_undo_makes_the_deleted_variations_anew(make_hub):
    with ShopWithVariations() as shop:
        grocer = Grocer(make_hub(shop))
        grocer.hub.settings["imports"] = {"types": IMPORT}
        run = await grocer.run("types", "SKU,Type,Price\nVAR-1,simple,50\n")
        assert (counts(run), shop.products[112]["variations"]) == ({"updated": 1}, [])
        assert not (await grocer.undo(run)).progress.skips
    first, second = shop.created
    assert (first["sku"], first["status"], first["image"], first["stock_quantity"]) == (
        "VAR-1-1",
        "private",
        {"id": 13},
        6,
    )
    assert (second["regular_price"], second["attributes"][0]["option"]) == ("51", "M")
    assert {"key": "bin", "value": "7"} in second["meta_data"]


async def test_a_file_that_makes_it_variable_again_gets_its_variations(grocer):
    shop, export = grocer.shop, recording("imports/woocommerce-export.csv")
    grocer.hub.settings["imports"] = {"types": IMPORT}
    await grocer.run("types", "SKU,Type,Price\nVAR-1,simple,50\n")
    grocer.hub.settings["imports"] = {"export": {"trusted_html": True}}
    assert counts(await grocer.run("export", export))["created"] == 6
    assert (statuses(shop, 112)[6:], shop.meta(112, "_price")) == (["publish"] * 6, "46 51 56 61 66 71")


async def test_a_file_that_makes_most_products_simple_waits_whole(grocer):
    shop = grocer.shop
    products = list(range(14, 26))
    for product_id in products:
        variation = shop.add_post("product_variation", f"part-of-{product_id}")
        shop.set_post(variation, post_parent=product_id)
    links = "UPDATE wp_term_relationships SET term_taxonomy_id = (SELECT term_id FROM wp_terms WHERE slug = '{}')"
    shop.sql(links.format("variable") + " WHERE object_id BETWEEN 14 AND 25 AND term_taxonomy_id = 2")
    rows = [f"{shop.meta(id_, '_sku')},simple,{float(shop.meta(id_, '_price')) + 1}\n" for id_ in products]
    grocer.hub.settings["imports"] = {"types": IMPORT}
    run = await grocer.run("types", "SKU,Type,Price\n" + "".join(rows), state="held")
    assert (statuses(shop, 14), shop.meta(14, "_price")) == (["publish"], "230.49")
    await grocer.approve(run)
    assert (statuses(shop, 14), shop.meta(14, "_price")) == (["trash"], "231.49")
