"""What can't work on a mirror. Product 107 is a download, 110 is external, and 111 a group of 15 and 16."""

import pytest

from shopsync.app.ops.status import report
from shopsync.wordpress.php import to_stored
from tests.support.client import eventually

FILES = to_stored({"a1": {"id": "a1", "name": "Manual", "file": "https://blog.example/manual.pdf", "enabled": True}})


def stock_of(site, post_id):
    return site.meta(post_id, "_stock_status"), site.meta(post_id, "_stock")


async def warnings_of(hub):
    return "\n".join((await report(hub.service)).warnings)


async def test_downloads_and_groups_are_not_sold_until_they_can_work(embedded, shop, site, monkeypatch):
    monkeypatch.setattr("shopsync.features.mirrors.inspection._PAUSE_SECONDS", 0)
    monkeypatch.setattr("shopsync.features.mirrors.inspection._PAUSE_FACTOR", 0)
    shop.set_meta(113, _downloadable="yes")
    shop.set_meta(110, _product_url="")
    shop.set_post(15, post_status="draft")
    scope = {"collections": ["products"], "include": {"products": {"ids": [15, 107, 110, 111, 112]}}}
    await (await embedded.mirror_to(site, **scope)).sync()
    copies, variation = site.copies(), site.value("SELECT post_id FROM wp_postmeta WHERE meta_value = 'VAR-1-1'")
    assert [stock_of(site, one) for one in (copies[107], copies[111], variation)] == [("outofstock", "0")] * 3
    assert stock_of(site, copies[112]) == ("instock", None)
    warnings = await warnings_of(embedded)
    assert all(f"(ID {record_id} in the shop" in warnings for record_id in (107, 110, 111, 112))
    assert (await embedded.run("reconcile:blog")).progress.counts["products"].changed == 0

    client = await embedded.start()
    for post_id in (copies[107], variation):
        site.set_meta(post_id, _downloadable_files=FILES)
    for status, expected in (("publish", "instock"), ("draft", "outofstock"), ("publish", "instock")):
        shop.set_post(15, post_status=status)
        await client.deliver({"id": 15})
        await eventually(lambda expected=expected: site.meta(copies[111], "_stock_status") == expected)
    await eventually(lambda: stock_of(site, variation) == ("instock", "6"))
    assert site.meta(copies[107], "_stock_status") == "instock"

    async def names_only_the_external_product():
        return [id_ for id_ in copies if f"(ID {id_} in the shop" in await warnings_of(embedded)] == [110]

    await eventually(names_only_the_external_product)


async def test_without_the_plugin_the_database_tells_what_the_site_registers(embedded, shop, site):
    def set_option(name, value):
        site.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('{name}', '{to_stored(value)}')")

    shop.sql("UPDATE wp_terms SET slug = 'subscription', name = 'subscription' WHERE slug = 'simple'")
    rules = {"region/([^/]+)/?": "index.php?region=$matches[1]"}
    set_option("rewrite_rules", rules)
    await (await embedded.mirror_to(site, include={"products": {"ids": [14]}})).sync()
    assert stock_of(site, site.copies()[14]) == ("outofstock", "0")
    no_rule, no_extension = (await report(embedded.service)).problems
    assert "no rule for the post type practitioner, so its posts answer 404" in no_rule
    assert "products of the type subscription are not sold" in no_extension
    assert "may not register the taxonomy specialty, since" in await warnings_of(embedded)

    set_option("active_plugins", ["woocommerce-subscriptions/woocommerce-subscriptions.php"])
    rules |= {"a": "index.php?practitioner=$matches[1]", "b": "index.php?taxonomy=specialty&term=$matches[1]"}
    set_option("rewrite_rules", rules)
    await embedded.push()
    assert stock_of(site, site.copies()[14]) == ("instock", "60")
    warnings = await warnings_of(embedded)
    assert "register" not in warnings
    assert "not sold" not in warnings
    assert (await report(embedded.service)).problems == []


@pytest.mark.parametrize("reason", ["plain permalinks", "a draft of the site's own"])
async def test_a_post_type_that_the_site_may_well_have_is_only_a_warning(embedded, site, reason):
    if reason != "plain permalinks":
        rules = to_stored({"region/([^/]+)/?": "index.php?region=$matches[1]"})
        site.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('rewrite_rules', '{rules}')")
        site.sql(
            "INSERT INTO wp_posts (post_type, post_status, post_title, post_content, post_excerpt, to_ping, pinged,"
            " post_content_filtered) VALUES ('practitioner', 'draft', 'Ours', '', '', '', '', '')"
        )
    await (await embedded.mirror_to(site, collections=["practitioners"])).sync()
    assert "may not register the post type practitioner, " in await warnings_of(embedded)
    assert (await report(embedded.service)).problems == []
