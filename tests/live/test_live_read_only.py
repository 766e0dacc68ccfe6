"""Mirrored products in the wp-admin of a running WooCommerce that has the directory plugin as a showcase."""

import os
from types import SimpleNamespace

import httpx
import pytest
from playwright.async_api import expect

from tests.live.browsing import open_admin, screenshot
from tests.live.conftest import LiveApi
from tests.live.shopping import buy
from tests.support.browser import chromium

FLASK, DOWNLOAD, CHEESE = 15, 107, 112
SHOPS_FIELDS = (
    "name",
    "slug",
    "status",
    "type",
    "sku",
    "description",
    "categories",
    "images",
    "attributes",
    "featured",
)
PRODUCTS = "/wp-admin/edit.php?post_type=product"


@pytest.fixture
async def outlet(embedded, shop):
    """`mirror(...)` pushes with those settings, and gives the three products."""
    shop.keep_only(FLASK, DOWNLOAD, CHEESE)
    url = httpx.URL(os.environ["LIVE_MIRROR_URL"])
    site = SimpleNamespace(url=os.environ["LIVE_MIRROR_DATABASE_URL"])
    async with chromium() as browser, LiveApi(base_url=url, timeout=120) as api:

        async def read(route):
            return (await api.call("GET", f"wc/v3/{route}")).json()

        async def mirror(**settings):
            secret = os.environ["LIVE_PLUGIN_SECRET"]
            await embedded.mirror_to(site, collections=["products"], plugin_secret=secret, **settings)
            assert embedded.command("push", "--force").returncode == 0
            by_slug = {product["slug"]: product for product in await read("products")}
            slugs = dict(shop.sql("SELECT ID, post_name FROM wp_posts WHERE post_type = 'product'"))
            return [by_slug[slugs[str(id_)]] for id_ in (FLASK, DOWNLOAD, CHEESE)]

        visitor = SimpleNamespace(base_url=url.copy_with(userinfo=b""))
        yield SimpleNamespace(mirror=mirror, read=read, api=api, visitor=visitor, page=await open_admin(browser, url))


async def edit(page, product):
    response = await page.goto(f"/wp-admin/post.php?post={product['id']}&action=edit")
    if response.ok:  # WooCommerce's buttons do nothing until jQuery is ready, which may be after the page has loaded.
        await page.evaluate("new Promise(resolve => jQuery(() => resolve()))")
    return response


async def force(page, **values):
    """Sets inputs by name, past their being greyed out, as a browser with no JavaScript would let staff do."""
    for name, value in values.items():
        await page.locator(f'[name="{name}"]').first.evaluate("(input, value) => input.value = value", value)


async def update(page):
    await page.locator("#publish").click()
    await expect(page.locator("#message.notice-success")).to_be_visible()
    await expect(page.get_by_text("Only these can be edited here")).to_be_visible(timeout=60_000)
    await expect(page.locator("#product-type")).to_be_visible()


async def bulk_edit(page, product, **values):
    await page.goto(PRODUCTS)
    await page.locator(f"#cb-select-{product['id']}").check()
    await page.locator("#bulk-action-selector-top").select_option("edit")
    await page.locator("#doaction").click()
    await force(page, **values)
    await page.locator("#bulk_edit").click()
    await expect(page.get_by_text("1 product updated.")).to_be_visible()


async def test_a_product_is_marked_and_closed_yet_sells_and_is_restocked(outlet):
    flask, _, _ = await outlet.mirror()
    page = outlet.page
    await page.goto(PRODUCTS)
    row = page.locator(f"#post-{flask['id']}")
    await row.hover()
    await screenshot(page, "admin-products")
    await expect(row.locator(".post-state")).to_have_text("Mirrored")
    assert (await row.locator(".shopsync_original a").get_attribute("href")).endswith(f"post={FLASK}&action=edit")
    assert await row.locator(".edit, .trash, .editinline, [type=checkbox]").count() == 0
    async with page.expect_navigation():
        await row.locator(".featured a").click()
    await expect(page.get_by_text("can't be edited or deleted here")).to_be_visible()
    assert (await edit(page, flask)).status == 403
    await screenshot(page, "admin-closed-product")
    assert (await outlet.read(f"products/{flask['id']}"))["featured"] == flask["featured"]

    await buy(outlet, flask, quantity=2)
    assert (await outlet.read(f"products/{flask['id']}"))["stock_quantity"] == flask["stock_quantity"] - 2
    await edit(page, (await outlet.read("orders"))[0])
    await page.locator("#order_status").select_option("wc-cancelled", force=True)
    await page.locator("button.save_order").click()
    await expect(page.get_by_text("Order updated.")).to_be_visible()
    assert (await outlet.read(f"products/{flask['id']}"))["stock_quantity"] == flask["stock_quantity"]

    # As a mirror through REST writes.
    renamed = await outlet.api.call("PUT", f"wc/v3/products/{flask['id']}", name="Flask")
    assert renamed.json()["name"] == "Flask"


async def test_staff_supply_download_files(outlet):
    _, download, _ = await outlet.mirror()
    page, file = outlet.page, f"{outlet.visitor.base_url}/wp-content/uploads/woocommerce_uploads/guide.pdf"
    await edit(page, download)
    await page.get_by_role("link", name="Add File").click()
    await page.locator('[name="_wc_file_urls[]"]').fill(file)
    await force(page, _regular_price="1")
    await screenshot(page, "admin-download")
    await update(page)
    saved = await outlet.read(f"products/{download['id']}")
    assert ([one["file"] for one in saved["downloads"]], saved["price"]) == ([file], download["price"])


async def test_staff_change_their_prices_and_nothing_else(outlet):
    flask, _, cheese = await outlet.mirror(mapping={"products": {"staff_fields": ["prices"]}})
    page = outlet.page
    await edit(page, flask)
    await expect(page.get_by_text("Only these can be edited here: Prices.")).to_be_visible()
    await expect(page.locator("#titlewrap")).to_have_js_property("inert", True)
    await page.locator("#_regular_price").fill("70")
    await force(page, post_title="Mine", content="Mine", _sku="MINE", _stock="999", post_status="draft")
    await force(page, **{"product-type": "external"})
    await page.locator("#product_catchecklist input").evaluate_all("boxes => boxes.forEach(box => box.checked = true)")
    await update(page)
    await screenshot(page, "admin-prices")
    await bulk_edit(page, flask, change_sale_price="1", _sale_price="60", change_stock="1", _stock="0", _status="draft")
    saved = await outlet.read(f"products/{flask['id']}")
    assert (saved["regular_price"], saved["price"]) == ("70", "60")
    for name in (*SHOPS_FIELDS, "stock_quantity", "stock_status"):
        assert saved[name] == flask[name], name

    variations = f"products/{cheese['id']}/variations"
    before = {one["id"]: one for one in await outlet.read(variations)}
    await edit(page, cheese)
    await page.locator(".variations_tab a").click()
    first = page.locator(".woocommerce_variation").first
    first_id = int(await first.locator(".variable_post_id").input_value())
    await first.locator(".edit_variation").click()
    await first.locator("#variable_regular_price_0").fill("1.50")
    await force(page, **{"variable_sku[0]": "MINE"})
    await screenshot(page, "admin-variations")
    await update(page)
    after = {one["id"]: one for one in await outlet.read(variations)}
    assert after.keys() == before.keys()
    assert (after[first_id]["regular_price"], after[first_id]["sku"]) == ("1.50", before[first_id]["sku"])
    saved = await outlet.read(f"products/{cheese['id']}")
    assert (saved["price"], saved["attributes"]) == ("1.50", cheese["attributes"])
