"""The feed against what a real WooCommerce said of the same rows."""

import json
from datetime import UTC, datetime

from tests.support.rest import comparable, expected_products
from tests.support.shop import recording

PRIVATE_MARKS = ("ADMIN-ONLY", "admin-only", "NOT-PUBLIC", "letmein", "_supplier_cost")


def assert_agrees(follower, rest):
    expected = expected_products(rest, datetime.now(UTC))
    assert follower.records.keys() == expected.keys()
    for product_id, record in follower.records.items():
        assert comparable(record) == expected[product_id]


async def test_the_feed_agrees_with_rest_and_holds_nothing_private(client):
    products, practitioners = await client.follower(), await client.follower("practitioners")

    assert_agrees(products, recording("shop.rest.json"))
    assert (len(products.records), len(practitioners.records)) == (98, 34)
    served = json.dumps([products.records, practitioners.records])
    assert [mark for mark in PRIVATE_MARKS if mark in served] == []


async def test_recorded_webhooks_and_one_incremental_run_arrive_at_the_edited_shop(hub, client):
    products, practitioners = await client.follower(), await client.follower("practitioners")
    hub.shop.load("shop-edited.sql")
    rest = recording("shop-edited.rest.json")
    expected = expected_products(rest, datetime.now(UTC))

    for edit in recording("edits.json")["edits"]:
        for webhook in edit["webhooks"]:
            response = await client.post("/status-change", content=webhook["body"], headers=webhook["headers"])
            assert response.status_code == 202
    await client.hints_done()
    announced = [15, 16, 17, 18, 20, 21, 22, 27, 84, 86, 91, 105, 112, 126, 140, 208]
    assert await products.news() == [-25, -23, *announced]
    assert all(comparable(products.records[product_id]) == expected[product_id] for product_id in announced)

    assert (await hub.run()).state == "done"
    found = await products.news()
    assert {-26, 28} < set(found), "deleted for good, and stock set by SQL"
    assert await practitioners.news() == [-168]
    assert_agrees(products, rest)

    second = await hub.run()
    assert await products.news() == await practitioners.news() == []
    assert [counts.read for counts in second.progress.counts.values()] == [0, 0]


async def test_terms_carry_their_ancestors_from_the_root_down(embedded):
    client = await embedded.start()
    cheeses = [term for record in (await client.follower()).records.values() for term in record["categories"]]
    assert next(term for term in cheeses if term["id"] == 18) == {
        "id": 18,
        "name": "Sery żółte",
        "slug": "sery-zolte",
        "ancestors": [
            {"id": 16, "name": "Żywność", "slug": "zywnosc"},
            {"id": 17, "name": "Nabiał &amp; jaja", "slug": "nabial-jaja"},
        ],
    }


async def test_another_post_type_carries_its_terms_image_and_allowed_fields(embedded):
    embedded.shop.sql(
        "DELETE FROM wp_term_relationships WHERE object_id = 168;"
        " INSERT INTO wp_term_relationships VALUES (168, 38, 0), (168, 39, 0)"
    )
    client = await embedded.start()
    assert await client.data(168, "practitioners") == {
        "id": 168,
        "title": "Practice 1",
        "slug": "practice-1",
        "content": "<p>Profile text 1.</p>",
        "excerpt": "",
        "date_created": "2027-01-01T10:25:50",
        "date_created_gmt": "2027-01-01T09:25:50",
        "menu_order": 0,
        "parent_id": 0,
        "terms": {
            "specialty": [
                {
                    "id": 38,
                    "name": "Specialty 3",
                    "slug": "specialty-3",
                    "ancestors": [{"id": 36, "name": "Specialty 1", "slug": "specialty-1"}],
                }
            ],
            "region": [],
        },
        "image": {
            "id": 13,
            "src": "https://shop.example/wp-content/uploads/2027/01/zolty-ser.png",
            "name": "zolty-ser",
            "alt": "Photo of zolty-ser",
        },
        "fields": {"city": "Αθήνα", "website": "https://practice1.example", "session_formats": ["online", "in person"]},
    }


async def test_corner_cases_under_another_prefix_and_time_zone_agree_with_rest(embedded):
    embedded.shop.load("corners.sql")
    embedded.settings["shop"]["table_prefix"] = "x7_"
    rest = recording("corners.rest.json")
    # That site lacked the extension that registers the type, so WooCommerce fell back to a simple product.
    next(product for product in rest["products"] if product["id"] == 66)["type"] = "subscription"
    # With no plugin for fractions, WooCommerce shows only the whole units of a stock.
    next(product for product in rest["products"] if product["id"] == 67)["stock_quantity"] = 2.5
    # WooCommerce formats this one text even in the edit context.
    described = next(variation for variation in rest["variations"] if variation["id"] == 37)
    stored = "SELECT meta_value FROM x7_postmeta WHERE post_id = 37 AND meta_key = '_variation_description'"
    described["description"] = embedded.shop.sql(stored)[0][0].replace("\\n", "\n")

    products = await (await embedded.start()).follower()

    assert_agrees(products, rest)
    assert "ADMIN-ONLY" not in json.dumps(products.records)
    assert (await embedded.run()).progress.counts["products"].read == 0
