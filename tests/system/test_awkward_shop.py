"""The awkward shop, recorded from a real WooCommerce: on the feed, through its own export, and on a mirror."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.support.erp import add_languages
from tests.support.grocery import FILES, Grocer
from tests.support.rest import comparable, expected_products
from tests.support.shop import recording
from tests.support.site import WritableSite

PAGES = {"pages": {"post_type": "page"}}
# What each site numbers or words in its own way. Content and images are compared on the running storefronts.
SITES_OWN = {"id", "permalink", "description", "content", "references", "image", "images", "weight_unit"}
SITES_OWN |= {"locale", "dimension_unit", "weight", "dimensions"}


@pytest.fixture
def awkward(mariadb):
    mariadb.start()
    shop = WritableSite(mariadb, "awkward.sql")
    yield shop
    shop.drop()


async def records(hub):
    hub.settings["collections"] = PAGES
    await hub.current()
    await hub.run()
    items = (json.loads(row[0]) for row in hub.store_sql("SELECT CAST(item AS TEXT) FROM entries"))
    return {item["id"]: item["data"] for item in items}


def without_ids(found):
    """Each record under its slugs, which also stand for its ID wherever another record has that."""

    def name(post_id):
        return post_id and "/".join(found[id_]["slug"] for id_ in (*found[post_id].get("ancestor_ids", ()), post_id))

    def plain(value, key=""):
        if key == "parent_id":
            return name(value)
        if key.endswith("_ids"):
            return [*map(name, value)]
        if key == "translations":
            return sorted(value)
        if key == "default_attributes":  # their order means nothing
            return {one["name"]: one["option"] for one in value}
        if isinstance(value, dict):
            return {key: plain(member, key) for key, member in value.items() if key not in SITES_OWN}
        return [*map(plain, value)] if isinstance(value, list) else value

    return {name(post_id): plain(record) for post_id, record in found.items()}


async def test_its_feed_agrees_with_rest(awkward, make_hub):
    products = {id_: one for id_, one in (await records(make_hub(awkward))).items() if "sku" in one}
    only_on_the_feed = ("language", "locale", "translations", "references")
    for product_id, expected in expected_products(recording("awkward.rest.json"), datetime.now(UTC)).items():
        record = comparable(products.pop(product_id))
        assert {key: value for key, value in record.items() if key not in only_on_the_feed} == expected
    assert not products


async def test_its_own_export_imports_with_no_change(awkward, make_hub):
    grocer = Grocer(make_hub(awkward))
    grocer.hub.settings["imports"] = {"own": {}}
    tables = ("posts", "terms", "term_taxonomy", "term_relationships", "termmeta", "woocommerce_attribute_taxonomies")
    tables += ("wc_product_meta_lookup", "wc_product_attributes_lookup")

    def contents():
        meta = awkward.sql("SELECT * FROM wp_postmeta WHERE LEFT(meta_key, 9) <> '_shopsync' ORDER BY meta_id")
        return {"postmeta": meta} | {table: sorted(awkward.sql(f"SELECT * FROM wp_{table}")) for table in tables}

    before = contents()
    run = await grocer.run("own", FILES / "awkward-export.csv")

    assert run.progress.imported.remarks == []
    assert run.progress.imported.rows.unchanged == 30
    assert contents() == before


async def test_its_mirror_reads_as_the_same_shop_in_its_own_units(awkward, site, make_hub):
    add_languages(site, "en", "el")
    site.set_option("polylang", awkward.value("SELECT option_value FROM wp_options WHERE option_name = 'polylang'"))
    for name, value in {"currency": "EUR", "weight_unit": "kg", "dimension_unit": "cm"}.items():
        site.set_option(f"woocommerce_{name}", value)
    awkward.sql("DELETE FROM wp_posts WHERE post_name = 'shop'")  # the mirror has a page of its own for that
    hub = make_hub(awkward)
    original = await records(hub)
    await (await hub.mirror_to(site)).sync()

    copy = await records(make_hub(site))

    expected, mirrored = without_ids(original), without_ids(copy)
    assert len(expected) == 16
    for name, record in expected.items():
        assert mirrored[name] == record
    paint = next(one for one in copy.values() if one["slug"] == "wall-paint")
    assert [Decimal(paint["weight"]), *map(Decimal, paint["dimensions"].values())] == [1.25, 12, 12, 14.5]
    before = site.checksums()
    assert (await hub.run("reconcile:blog")).state == "done"
    assert site.checksums() == before
