"""A meta key with several rows."""

import json

from tests.support.shop import literal

KEY = "manual_language"
SERIALISED = 'a:2:{i:0;s:2:"de";i:1;s:2:"fr";}'


def put_rows(shop, post_id, key, values):
    shop.sql(f"DELETE FROM wp_postmeta WHERE post_id = {post_id} AND meta_key = '{key}'")
    for value in values:
        shop.sql(
            f"INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES ({post_id}, '{key}', {literal(value)})"
        )


def rows(site, key=KEY):
    of_the_key = f"post_id = {site.copies()[14]} AND meta_key = '{key}'"
    return [row[0] for row in site.sql(f"SELECT meta_value FROM wp_postmeta WHERE {of_the_key} ORDER BY meta_id")]


async def on_the_feed(hub, collection="products", record_id=14, key=KEY):
    record = json.loads(await hub.service.feed.item(collection, record_id))["data"]
    return record["fields"][key], key in record.get("repeated_fields", ())


async def test_rows_reach_the_feed_and_a_mirror_in_order_and_can_be_undone(embedded, shop, site):
    embedded.settings["collections"] = {"products": {"fields": [KEY, "fits"], "field_types": {"fits": "related"}}}
    put_rows(shop, 14, KEY, ["de", "fr", "pl"])
    shop.sql("DELETE FROM wp_posts WHERE ID > 16")
    put_rows(shop, 14, "fits", [16, 99999, 15])
    await (await embedded.mirror_to(site)).sync()
    assert (await on_the_feed(embedded), rows(site)) == ((["de", "fr", "pl"], True), ["de", "fr", "pl"])
    assert rows(site, "fits") == [str(site.copies()[id_]) for id_ in (16, 15)]

    for stored, served in (
        (["de", "pl", "fr", "de"], (["de", "pl", "fr", "de"], True)),
        ([SERIALISED], (["de", "fr"], False)),
        (["de"], ("de", False)),
        (["de", SERIALISED], (["de", ["de", "fr"]], True)),
        ([], (None, False)),
    ):
        put_rows(shop, 14, KEY, stored)
        await embedded.sync()
        assert (await on_the_feed(embedded), rows(site)) == (served, stored)

    put_rows(shop, 14, KEY, ["de", "fr", "pl"])
    await embedded.sync()
    put_rows(shop, 14, KEY, ["de", "it"])
    await embedded.run()
    assert '["de","it"]' in embedded.command("push", "--dry-run").stdout.replace("\\", "")
    assert rows(site) == ["de", "fr", "pl"]
    run = await embedded.sync()
    assert rows(site) == ["de", "it"]
    assert embedded.command("undo", run.id).returncode == 0
    assert rows(site) == ["de", "fr", "pl"]


async def test_rest_tells_rows_from_a_list_and_gives_a_posts_place(make_hub, rest_shop):
    rest_shop.products[14]["meta_data"] += [{"id": 9000, "key": KEY, "value": value} for value in ("de", "fr", "pl")]
    for product_id in rest_shop.products.keys() - {14}:
        del rest_shop.products[product_id]
    profiles = rest_shop.lists["wp/v2/practitioners"]
    profiles[168] |= {"acf": [], "meta": {KEY: ["de", "fr"], "one_row": ["de"], "a_list": ["de", "fr"]}, "parent": 169}
    profiles[169] |= {"parent": 170, "status": "draft"}
    # As WordPress describes keys that are registered with `single` false and true.
    many = {"type": "array", "items": {"type": "string", "default": ""}}
    keys = {KEY: many, "one_row": many, "a_list": {"type": "array", "default": [], "items": {"type": "string"}}}
    schema = {"properties": {"meta": {"properties": keys}}}
    rest_shop.objects["wp/v2"] = {"routes": {"/wp/v2/practitioners": {"schema": schema}}}

    hub = make_hub(rest_shop)
    hub.settings["collections"] = {
        "products": {"fields": [KEY]},
        "practitioners": {"post_type": "practitioner", "fields": list(keys)},
    }
    await hub.current()
    await hub.run()
    assert await on_the_feed(hub) == (["de", "fr", "pl"], True)
    assert [await on_the_feed(hub, "practitioners", 168, key) for key in keys] == [
        (["de", "fr"], True),
        ("de", False),
        (["de", "fr"], False),
    ]
    assert json.loads(await hub.service.feed.item("practitioners", 168))["data"]["ancestor_ids"] == [170, 169]
