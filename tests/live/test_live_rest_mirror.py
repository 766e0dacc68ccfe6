"""One running shop, mirrored into two empty running sites, by SQL and through REST: a visitor must see the same."""

import asyncio
import os
from difflib import unified_diff

import asyncmy
import httpx
import pytest
from sqlalchemy import make_url

from tests.live.conftest import LiveApi
from tests.live.storefront import Storefront, crawl

pytestmark = pytest.mark.timeout(1800)

HAS_PLUGIN = not os.environ.get("LIVE_REST_LACKS_PLUGIN")
LANGUAGES = os.environ.get("LIVE_LANGUAGE_PATHS", "").split(",")
_PRODUCTS = "SELECT ID FROM wp_posts WHERE post_type = 'product' AND post_status = 'publish'"
_WITH_SKU = f"SELECT post_id, meta_value FROM wp_postmeta WHERE meta_key = '_sku' AND post_id IN ({_PRODUCTS})"


@pytest.fixture
async def source():
    """Runs a statement in the shop's database."""
    url = make_url(os.environ["LIVE_SHOP_DATABASE_URL"])
    account = {"host": url.host, "port": url.port, "user": url.username, "password": url.password or ""}
    async with asyncmy.connect(**account, db=url.database, autocommit=True) as connection:

        async def sql(statement, *values):
            await (cursor := connection.cursor()).execute(statement, values or None)
            return list(await cursor.fetchall())

        yield sql


@pytest.fixture
def hub(by_database):
    url, (key, secret) = httpx.URL(os.environ["LIVE_REST_URL"]), os.environ["LIVE_KEY"].split(":")
    by_rest = {"url": str(url.copy_with(userinfo=b"")), "consumer_key": key, "consumer_secret": secret}
    by_rest |= {"username": url.username, "application_password": url.password}
    by_sql = {"database_url": os.environ["LIVE_MIRROR_DATABASE_URL"]}
    by_sql["plugin_secret"] = os.environ["LIVE_PLUGIN_SECRET"]
    by_sql["uploads_dir"] = os.environ["LIVE_MIRROR_UPLOADS"]
    by_sql["image_hosts"] = by_rest["image_hosts"] = [httpx.URL(os.environ["LIVE_MIRROR_URL"]).netloc.decode()]
    by_database.settings["collections"] = {"pages": {"post_type": "page"}} if HAS_PLUGIN else {}
    by_database.settings["mirrors"] = {"by-sql": by_sql, "by-rest": by_rest}
    by_database.settings["sync"]["lease_seconds"] = 5
    return by_database


async def push(hub):
    await hub.current()
    await hub.run("reconcile")
    runs = {}
    for name in hub.settings["mirrors"]:
        run = runs[name] = await hub.run(f"push:{name}")
        while run.state == "held":
            assert hub.command("approve", str(run.id)).returncode == 0
            run = await hub.run(f"push:{name}")
        assert (run.state, run.progress.skips) == ("done", []), run
    return runs


def assert_the_same(page_paths):
    with Storefront(os.environ["LIVE_MIRROR_URL"]) as by_sql, Storefront(os.environ["LIVE_REST_URL"]) as by_rest:
        filters, starts = by_sql.filters(), list(page_paths)
        for language in LANGUAGES:
            starts += [f"{language}/shop/", f"{language}/shop/?orderby=date", f"{language}/shop/?orderby=price"]
        expected = crawl(by_sql, starts)
        assert any(one[0] == "variations" for page in expected.values() for one in page)
        assert by_rest.filters() == filters
        differences = [
            line
            for path, page in expected.items()
            for line in unified_diff([*map(str, page)], [*map(str, by_rest.page(path))], path, n=1, lineterm="")
        ]
        assert not differences, "\n".join(differences[:100])
        print(f"{len(expected)} pages and {len(filters)} filters are the same")


async def kill_while_creating(hub, times):
    """Kills the push through REST as soon as a product has appeared, while PHP goes on with its batch."""
    await hub.current()
    await hub.run("reconcile")
    async with LiveApi(base_url=os.environ["LIVE_REST_URL"], timeout=120) as site:

        async def count():
            return (await site.call("GET", "wc/v3/products", {"_fields": "id"})).headers["X-WP-Total"]

        for _ in range(times):
            before, process = await count(), hub.spawn("push", "by-rest")
            while process.poll() is None and await count() == before:
                await asyncio.sleep(0.2)
            process.kill()


async def edit(sql):
    """A day's work in the shop: each kind of change that a mirror passes on in its own way."""
    (first, first_sku), (second, second_sku), (hidden, _) = await sql(
        f"{_WITH_SKU} AND meta_value <> '' GROUP BY meta_value HAVING COUNT(*) = 1 ORDER BY 1 LIMIT 3"
    )
    for post_id, sku in ((first, second_sku), (second, first_sku)):
        await sql("UPDATE wp_postmeta SET meta_value = %s WHERE post_id = %s AND meta_key = '_sku'", sku, post_id)
    await sql("UPDATE wp_posts SET post_status = 'draft' WHERE ID = %s", hidden)
    await sql("UPDATE wp_posts SET post_title = CONCAT(post_title, ' & co') WHERE ID IN (%s, %s)", first, second)
    await sql("UPDATE wp_postmeta SET meta_value = meta_value + 2 WHERE meta_key = '_stock' AND meta_value > 0")
    await sql(
        "UPDATE wp_postmeta SET meta_value = meta_value + 1"
        " WHERE meta_key IN ('_regular_price', '_sale_price', '_price') AND meta_value > 0"
    )
    await sql(
        "UPDATE wp_posts SET post_status = 'private'"
        " WHERE post_type = 'product_variation' AND post_status = 'publish' ORDER BY ID LIMIT 1"
    )
    await sql(
        "UPDATE wp_terms JOIN wp_term_taxonomy USING (term_id) SET name = CONCAT(name, ' II')"
        " WHERE taxonomy IN ('product_cat', 'product_tag', 'pa_color')"
    )


async def test_both_mirrors_show_the_same_after_crashes_and_after_edits(hub, source):
    rows = await source(
        "SELECT ID, post_name FROM wp_posts WHERE post_type = 'page' AND post_status = 'publish' AND post_parent = 0"
        " AND post_name NOT REGEXP '^(shop|cart|checkout|my-account|sample-page)'"
    )
    paths = [f"/{slug}/" for _, slug in rows] if HAS_PLUGIN else []
    await kill_while_creating(hub, 3)
    await push(hub)
    assert_the_same(paths)

    await edit(source)
    await push(hub)
    assert_the_same(paths)

    repair = await hub.run("reconcile:by-rest")
    assert repair.state == "done", repair.message
    assert not any(one.created or one.changed or one.removed for one in repair.progress.counts.values())


@pytest.mark.skipif(HAS_PLUGIN, reason="the plugin sees all of an image's uses")
async def test_a_replaced_image_stays_while_its_product_is_public_or_it_is_the_logo(embedded, shop, image_host):
    url, (key, secret) = httpx.URL(os.environ["LIVE_REST_URL"]), os.environ["LIVE_KEY"].split(":")
    mirror = {"url": str(url.copy_with(userinfo=b"")), "consumer_key": key, "consumer_secret": secret}
    mirror |= {"username": url.username, "application_password": url.password, "source": "photos"}
    embedded.settings |= {"collections": {}, "mirrors": {"blog": mirror}}
    shop.keep_only(15)
    async with LiveApi(base_url=os.environ["LIVE_REST_URL"], timeout=120) as site:

        async def library():
            return {one["id"] for one in (await site.call("GET", "wp/v2/media", {"_fields": "id"})).json()}

        before = await library()
        for image_id in (10, 11, 12):
            shop.set_meta(15, _thumbnail_id=image_id, _product_image_gallery="", _sku="PHOTOS")
            await push(embedded)
        ours = await library() - before
        assert len(ours) == 3

        await site.call("POST", "wp/v2/settings", {"site_logo": min(ours)})
        shop.set_post(15, post_status="draft")
        await push(embedded)
        assert await library() - before == {min(ours)}
