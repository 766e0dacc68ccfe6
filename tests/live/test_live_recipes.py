"""The recipes for a feed, a Google feed, a second shop and a directory, followed from their pages on fresh sites.

LIVE_SHOP_URL is the shop, LIVE_REST_URL the outlet, and LIVE_MIRROR_URL the showcase. None has our plugins yet.
"""

import os
import subprocess
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.async_api import expect

from tests.live import wp_admin
from tests.live.browsing import open_admin, open_site, screenshot
from tests.live.conftest import LiveApi
from tests.live.shopping import ADDRESS, STORE
from tests.support.browser import chromium
from tests.support.client import eventually
from tests.support.recipes import Recipe
from tests.support.site import picture

pytestmark = pytest.mark.timeout(900)

PRODUCTS = "wc/v3/products"
BUYER = {"First name": "Anna", "Last name": "Nowak", "Address": "1 Quay", "City": "Gdańsk", "Postal code": "80-001"}


@pytest.fixture
async def open_site_of():
    """Gives a function that returns a site's address, its REST API and its wp-admin, by the site's variable."""
    async with chromium() as browser, AsyncExitStack() as stack:

        async def opened(variable):
            url = httpx.URL(os.environ[variable])
            admin = await open_admin(browser, url)
            # WooCommerce's header and inbox take most of each page's time, and no recipe uses them.
            await admin.route("**/woocommerce/assets/client/admin/**", lambda route: route.abort())
            return SimpleNamespace(
                address=str(url.copy_with(userinfo=b"")),
                username=url.username,
                api=await stack.enter_async_context(LiveApi(base_url=url, timeout=120)),
                admin=admin,
                visitor=await open_site(browser, url),
            )

        yield opened


@pytest.fixture
async def shop(open_site_of):
    """It has a flask and a mug with images, a map with none, and no webhooks from an earlier recipe."""
    site = await open_site_of("LIVE_SHOP_URL")
    for webhook in (await site.api.call("GET", "wc/v3/webhooks")).json():
        await site.api.call("DELETE", f"wc/v3/webhooks/{webhook['id']}", {"force": "true"})
    if not await product(site, "FLASK"):
        headers = {"Content-Disposition": "attachment; filename=flask.png", "Content-Type": "image/png"}
        media = await site.api.post("/?rest_route=/wp/v2/media", content=picture((600, 600)), headers=headers)
        images = [{"id": media.raise_for_status().json()["id"]}]
        for name, its_images in (("Flask", images), ("Mug", images), ("Map", [])):
            values = {"regular_price": "24", "manage_stock": True, "stock_quantity": 10, "virtual": True}
            await site.api.call("POST", PRODUCTS, name=name, sku=name.upper(), images=its_images, **values)
    return site


@pytest.fixture
def open_recipe(tmp_path, shop):
    def opened(name, values=None):
        port = int(os.environ["LIVE_WEBHOOK_PORT"])
        return Recipe(name, tmp_path, {"https://shop.example": shop.address} | (values or {}), port)

    return opened


async def product(site, sku):
    found = (await site.api.call("GET", PRODUCTS, {"sku": sku})).json()
    return found[0] if found else {}


async def change_price(shop, price):
    """Changes the flask's price in wp-admin, and stands in for WP-Cron on a shop that has that off."""
    await wp_admin.change_price(shop.admin, "Flask", price)
    if command := os.environ.get("LIVE_DELIVER_COMMAND"):
        subprocess.run(command, shell=True, check=True)


def assert_all_is_well(recipe):
    """The doctor and the status find nothing, but for a port that only the test's sites may call."""
    for command in ("shopsync doctor", "shopsync status"):
        warnings = [line for line in recipe.run(f"{command}\n").splitlines() if line.lstrip().startswith("warning")]
        assert [line for line in warnings if "only to ports" not in line] == []


async def test_a_feed(open_recipe, shop):
    with open_recipe("feed") as recipe:
        recipe.step(1)
        recipe.step(3, typed=await wp_admin.make_key(shop.admin))
        recipe.step(4)
        recipe.values["YOUR-TOKEN"] = token = recipe.settings["feed"]["tokens"]["site"]
        assert f'site = "{token}"' in recipe.step(5)

        printed = recipe.start_step(6)
        await eventually(lambda: "Map 24" in printed.read_text())
        await change_price(shop, "29.50")
        await eventually(lambda: printed.read_text().endswith("Flask 29.50\n"), 150)
        assert_all_is_well(recipe)


async def test_a_google_feed(open_recipe, shop):
    with open_recipe("google-feed") as recipe:
        recipe.step(1)
        recipe.step(3, typed=await wp_admin.make_key(shop.admin))
        recipe.values["YOUR-TOKEN"] = recipe.step(4).split('"')[1]
        recipe.step(5)
        map_id = (await product(shop, "MAP"))["id"]
        assert f"{map_id},left out,it has no image" in (recipe.folder / "report.csv").read_text()
        recipe.step(6)
        assert "<g:title>Flask</g:title>" in recipe.step(7)

        await change_price(shop, "31.50")
        await eventually(lambda: "<g:price>31.50 " in recipe.step(7), 150)
        await shop.api.call("PUT", f"{PRODUCTS}/{map_id}", images=(await product(shop, "FLASK"))["images"])
        recipe.run("shopsync incremental\n")
        await eventually(lambda: "<g:title>Map</g:title>" in recipe.step(7))
        assert_all_is_well(recipe)


async def test_a_second_shop(open_recipe, open_site_of, shop):
    outlet = await open_site_of("LIVE_REST_URL")

    async def has(site, **values):
        return values.items() <= (await product(site, "FLASK")).items()

    with open_recipe("second-shop", {"https://outlet.example": outlet.address}) as recipe:
        recipe.step(1)
        recipe.step(3)
        for site in (shop, outlet):
            await wp_admin.install_plugin(site.admin, recipe.folder / "plugins/shopsync.zip")
        recipe.step(4, typed=await wp_admin.make_key(shop.admin))
        connected = recipe.step(5, typed=[outlet.username, await wp_admin.make_application_password(outlet.admin)])
        assert " 0 warnings, 0 failed" in connected
        recipe.step(6)
        assert not await product(outlet, "FLASK")
        recipe.step(7)

        async def has_its_image():
            return (await product(outlet, "FLASK")).get("images")

        await eventually(has_its_image, 150)
        await change_price(shop, "33.50")
        await eventually(lambda: has(outlet, price="33.50"), 150)

        await buy_two(outlet, await product(outlet, "FLASK"))
        for site in (shop, outlet):
            await eventually(lambda site=site: has(site, stock_quantity=8), 60)
        await wp_admin.set_latest_order(outlet.admin, "Cancelled")
        for site in (shop, outlet):
            await eventually(lambda site=site: has(site, stock_quantity=10), 60)
        assert_all_is_well(recipe)


async def buy_two(site, item):
    async with LiveApi(base_url=site.address, timeout=120) as buyer:
        buyer.headers["Cart-Token"] = (await buyer.call("GET", f"{STORE}/cart")).headers["Cart-Token"]
        await buyer.call("POST", f"{STORE}/cart/add-item", id=item["id"], quantity=2)
        await buyer.call("POST", f"{STORE}/checkout", billing_address=ADDRESS, payment_method="cod")


async def test_a_directory(open_recipe, open_site_of, shop):
    showcase = await open_site_of("LIVE_MIRROR_URL")
    values = {"https://showcase.example": showcase.address, "YOUR-USERNAME": shop.username}

    async def listed():
        await showcase.visitor.goto("/practitioners/")
        return await showcase.visitor.locator(".shopsync-card__name").all_inner_texts()

    async def is_empty():
        return not await listed()

    with open_recipe("directory", values) as recipe:
        recipe.step(1)
        recipe.step(3)
        for site, role in ((shop, "Shop:"), (showcase, "Showcase:")):
            for name in ("shopsync", "shopsync-directory"):
                await wp_admin.install_plugin(site.admin, recipe.folder / f"plugins/{name}.zip")
            await wp_admin.open_menu(site.admin, "Settings", "Directory")
            await site.admin.get_by_label(role).check()
            await wp_admin.press(site.admin, "Save Changes")
        await sell_a_membership(shop.admin)

        connected = recipe.step(5, typed=[await wp_admin.make_application_password(shop.admin)])
        recipe.values["YOUR-SECRET"] = connected.split('"')[-2]
        add_to_wp_config(next(block.text for block in recipe.blocks(5) if block.language == "php"))
        connected = recipe.step(6, typed=[showcase.username, await wp_admin.make_application_password(showcase.admin)])
        assert " 0 warnings, 0 failed" in connected
        recipe.step(7)
        assert (await showcase.visitor.goto("/practitioners/")).ok

        await buy_the_membership(shop.visitor)
        await wp_admin.set_latest_order(shop.admin, "Completed")
        assert await is_empty()
        await publish_a_profile(shop.visitor)
        assert await eventually(listed) == ["Anna Nowak"]
        await expect(showcase.visitor.get_by_label("Specialty")).to_contain_text("Diet")
        await screenshot(showcase.visitor, "recipe-directory")
        await wp_admin.set_latest_order(shop.admin, "Refunded")
        await eventually(is_empty)
        assert_all_is_well(recipe)


def add_to_wp_config(lines):
    file = Path(os.environ["LIVE_SHOP_UPLOADS"]).parents[1] / "wp-config.php"
    file.write_text(file.read_text().replace("<?php\n", f"<?php\n{lines}", 1))


async def sell_a_membership(admin):
    await wp_admin.open_menu(admin, "Practitioners", "Specialties")
    await admin.locator("#tag-name").fill("Diet")
    await admin.locator("#submit").click()
    await expect(admin.locator("#the-list")).to_contain_text("Diet")

    await admin.goto("/wp-admin/post-new.php?post_type=product")
    await admin.locator("#title").fill("Membership")
    await admin.locator("#_regular_price").fill("20")
    await admin.get_by_label("Virtual").check()
    await admin.locator(".product_data_tabs").get_by_role("link", name="Directory").click()
    await admin.get_by_label("Membership", exact=True).check()
    await wp_admin.press(admin, "Publish")


async def buy_the_membership(customer):
    await customer.goto("/product/membership/")
    await customer.locator(".single_add_to_cart_button").click()
    await customer.wait_for_load_state("networkidle")
    await customer.goto("/checkout/")
    await customer.get_by_label("Email address").fill("anna@buyer.example")
    for label, value in BUYER.items():
        await customer.get_by_label(label, exact=True).fill(value)
    await customer.get_by_role("button", name="Place Order").click()
    await customer.wait_for_url("**/order-received/**")


async def publish_a_profile(customer):
    await customer.goto("/my-account/")
    await customer.get_by_role("link", name="Practitioner Profile").click()
    form = customer.locator(".directory-form")
    await form.locator("#directory-name").fill("Anna Nowak")
    await form.get_by_label("Contact email").fill("anna@clinic.example")
    await form.get_by_label("Diet").check()
    await form.get_by_role("button", name="Publish").click()
    await expect(customer.get_by_text("Your profile is published.")).to_be_visible()
