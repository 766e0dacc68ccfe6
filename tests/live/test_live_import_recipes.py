"""Follows the recipes for a supplier's file, a till, an ERP, exchange rates and a marketplace. See docs/live-tests.md.

Each ends with the reader's own file or vendor. Here, a stand-in plays the vendor.
"""

import os
import re
import socket
import time
from contextlib import ExitStack, suppress
from decimal import Decimal

import pytest
from playwright.async_api import expect

from tests.live.browsing import open_admin, open_site, screenshot
from tests.support.browser import chromium
from tests.support.client import eventually
from tests.support.marketplaces import GunBroker
from tests.support.recipes import Recipe, assert_prints
from tests.support.repricing import Bank
from tests.support.servers import free_port
from tests.support.site import picture
from tests.support.web import Site, json_reply

PRODUCTS = "wc/v3/products"
HELD = 3
RUN_MILLISECONDS = 180_000
# A product that the reader had before, which only a recipe's last step may change.
OWN = "OWN-VASE"


class Shop:
    """The reader's shop, as WooCommerce's own API shows it."""

    def __init__(self, rest):
        self.rest = rest
        self.address = str(rest.base_url.copy_with(userinfo=b"")).rstrip("/")
        self.before = {}

    async def products(self):
        found, page = {}, 1
        while listed := (await self.rest.call("GET", PRODUCTS, {"per_page": 100, "page": page})).json():
            found |= {product["id"]: product for product in listed}
            page += 1
        return found

    async def product(self, sku):
        (product,) = (await self.rest.call("GET", PRODUCTS, {"sku": sku})).json()
        return product

    async def offer(self, sku):
        """Returns a product's price and stock."""
        product = await self.product(sku)
        return f"{Decimal(product['price']):.2f}", product["stock_quantity"]

    async def currency(self):
        return (await self.rest.call("GET", "wc/v3/data/currencies/current")).json()["code"]

    async def trash_samples(self):
        """Trashes the products that the recipe has made, and asserts that it has changed no other."""
        for post_id, product in (await self.products()).items():
            if post_id in self.before:
                assert _without_related(product) == _without_related(self.before[post_id])
            else:
                assert product["sku"].startswith("TRY-")
                await self.rest.call("DELETE", f"{PRODUCTS}/{post_id}")

    async def delete_test_products(self):
        trashed = (await self.rest.call("GET", PRODUCTS, {"status": "trash", "per_page": 100})).json()
        every = [*trashed, *(await self.products()).values()]
        ours = [product["id"] for product in every if product["sku"].startswith(("TRY-", OWN))]
        await self.rest.call("POST", f"{PRODUCTS}/batch", delete=ours)


def _without_related(product):
    """WooCommerce shuffles the related products in each answer."""
    return product | {"related_ids": None}


@pytest.fixture
async def shop(rest):
    shop = Shop(rest)
    await shop.delete_test_products()
    await rest.call("POST", PRODUCTS, name="Vase", sku=OWN, regular_price="50", manage_stock=True, stock_quantity=8)
    shop.before = await shop.products()
    yield shop
    await shop.delete_test_products()


@pytest.fixture
def begin(shop, tmp_path):
    """Gives a function that follows a recipe's first two steps, which install shopsync and connect the shop."""
    with ExitStack() as stack:

        def begin(name, values=None):
            values = {"https://shop.example": shop.address} | (values or {})
            recipe = stack.enter_context(Recipe(name, tmp_path, values))
            # An address that is not replaced could be a real vendor's.
            assert all(example in recipe.page for example in values)
            recipe.step(1)
            recipe.step(2, typed=os.environ["LIVE_KEY"].split(":"))
            recipe.has_exact_figures = True
            return recipe

        yield begin


def wait_for_port(port):
    for _ in range(600):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise AssertionError("the recipe's stand-in has not started")


async def assert_is_sound(recipe):
    """Starts `shopsync serve`, as each recipe ends, and asserts that nothing is wrong once it has read the shop."""
    recipe.run("shopsync serve")
    await eventually(lambda: "not filled yet" not in recipe.run("shopsync status"), seconds=120)
    assert ", 0 warnings, 0 failed" in recipe.run("shopsync doctor")
    assert not re.search("problem|warning", recipe.run("shopsync status"))


class Reader:
    """Works a page in the browser, but only by labels that the recipe has in bold."""

    def __init__(self, page, recipe):
        self.page = page
        self._text = " ".join(recipe.page.split())
        page.set_default_timeout(RUN_MILLISECONDS)
        page.on("dialog", lambda dialog: dialog.accept())

    def _named(self, label):
        assert f"**{label}**" in self._text, f"the recipe does not name {label!r}"
        return label

    def field(self, label):
        return self.page.get_by_label(self._named(label), exact=True).locator("visible=true")

    async def press(self, label):
        button, link = (self.page.get_by_role(role, name=self._named(label), exact=True) for role in ("button", "link"))
        await self.click(button.or_(link).last)

    async def click(self, locator):
        await self.page.wait_for_load_state()  # wp-admin's controls do nothing until its scripts are there
        await locator.click()

    async def sees(self, text):
        await expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True, timeout=RUN_MILLISECONDS)

    async def sees_run_done(self, text):
        await self.sees(text)
        await expect(self.page.locator(".heading .badge")).to_have_text("done", timeout=RUN_MILLISECONDS)

    async def upload(self, file):
        await self.press("Imports")
        await self.press("Upload a file")
        await self.page.locator("[type=file]").set_input_files(file)
        await self.press("Show its dry run")


class Supplier(Site):
    """A supplier's server. Its price list has a product that the shop has already, and a new one with an image."""

    def answer(self, request):
        if request.path == "/bowl.png":
            return 200, {}, picture((300, 200), "PNG")
        rows = ["SKU,Name,Price,Stock,Image", f"{OWN},VASE,44.00,6,", f"TRY-BOWL,Bowl,8.00,2,{self.address}/bowl.png"]
        return 200, {}, "".join(f"{row}\n" for row in rows).encode()


async def test_a_suppliers_file(begin, shop, shop_url):
    recipe = begin("supplier-file")
    token, file = recipe.step(3).split('"')[1], recipe.folder / "acme.csv"
    async with chromium() as browser:
        page = await open_site(browser, recipe.address)
        reader = Reader(page, recipe)
        await page.goto("/admin")
        await page.get_by_label("Admin token").fill(token)
        await reader.press("Sign in")

        recipe.step(4)
        await reader.press("Imports")
        await reader.press("Set up an import")
        await page.locator("[type=file]").set_input_files(file)
        await reader.press("Upload")
        await reader.field("Add a percentage").fill("25")
        await reader.field("New products").select_option(label="Keep them as drafts")
        await reader.sees("12.50")
        await screenshot(page, "supplier-columns")
        await reader.press("Show the dry run")
        assert (await page.locator("#counts").text_content()).split() == ["New5"]
        await expect(reader.field("Import this file now")).to_be_checked()
        await reader.press("Save")
        await reader.sees("5 created")
        await screenshot(page, "supplier-saved")
        assert await shop.offer("TRY-MUG") == ("12.50", 12)
        assert (await shop.product("TRY-MUG"))["status"] == "draft"

        recipe.step(5)
        await reader.upload(file)
        await reader.sees("12.50 → 15.00")
        await reader.press("Apply to the shop")
        await reader.sees_run_done("What it wrote")
        assert [await shop.offer(sku) for sku in ("TRY-MUG", "TRY-POT")] == [("15.00", 12), ("50.00", 0)]
        await reader.press("Undo")
        await reader.sees_run_done("It undid")
        assert [await shop.offer(sku) for sku in ("TRY-MUG", "TRY-POT")] == [("12.50", 12), ("50.00", 3)]

        recipe.step(6)
        await reader.upload(file)
        await reader.press("Apply to the shop")
        await page.get_by_role("button", name="Approve").wait_for()
        await reader.sees("5 of 5 prices")
        await screenshot(page, "supplier-held")
        await reader.press("Reject")
        await reader.sees("rejected")
        assert await shop.offer("TRY-MUG") == ("12.50", 12)

        await reader.press("Imports")
        await reader.press("Delete")
        await shop.trash_samples()
        settings = recipe.folder / "shopsync.toml"
        sign_in = f'username = "{shop_url.username}"\napplication_password = "{shop_url.password}"\n'
        settings.write_text(settings.read_text().replace("[shop]\n", f"[shop]\n{sign_in}"))
        recipe.step(3)
        with Supplier() as supplier:
            await reader.press("Imports")
            await reader.press("Set up an import")
            await reader.field("Address").fill(f"{supplier.address}/prices.csv")
            await reader.press("Fetch the file")
            await reader.field("Add a percentage").fill("25")
            await page.get_by_label(supplier.address.removeprefix("http://")).check()
            await reader.press("Show the dry run")
            await reader.field("Fetch it").select_option(label="Every hour")
            await reader.press("Save")
            await reader.sees("1 created, 1 updated")
            assert len((await shop.product("TRY-BOWL"))["images"]) == 1
            assert (await shop.offer(OWN), (await shop.product(OWN))["name"]) == (("55.00", 6), "Vase")
            await page.goto("/admin")
            await screenshot(page, "supplier-overview")
            await assert_is_sound(recipe)


async def test_a_till(begin, shop, shop_url):
    recipe = begin("till")
    recipe.step(3)
    assert await shop.offer("TRY-TEA") == ("12.00", 5)
    assert (await shop.product("TRY-TEA"))["status"] == "private"

    async with chromium() as browser:
        page = await open_admin(browser, shop_url)
        reader = Reader(page, recipe)
        await page.goto("/wp-admin/")
        await page.goto(await page.locator("#toplevel_page_woocommerce a", has_text="Orders").evaluate("a => a.href"))
        await screenshot(page, "till-orders")
        await reader.press("Add order")
        await reader.press("Add item(s)")
        await reader.press("Add product(s)")
        await page.locator(".wc-backbone-modal .select2-selection").click()
        await page.locator(".select2-container--open .select2-search__field").press_sequentially("Sample tea")
        await page.locator(".select2-results__option", has_text="TRY-TEA").click()
        await page.locator("[name=item_qty]").first.fill("2")
        await reader.press("Add")
        await page.locator("#order_line_items", has_text="Sample tea").wait_for()
        await page.locator("#order_status").select_option(label="Processing")
        order_id = await page.locator("#post_ID").input_value()
        await reader.press("Create")
        await reader.sees("Order updated")
    assert await shop.offer("TRY-TEA") == ("12.00", 3)

    recipe.step(4)
    assert [await shop.offer(sku) for sku in ("TRY-TEA", "TRY-JAM")] == [("12.00", 3), ("8.50", 18)]
    recipe.step(5, exit_code=(HELD, 0))
    assert await shop.offer("TRY-TEA") == ("12.00", 3)

    await shop.rest.call("DELETE", f"wc/v3/orders/{order_id}")
    await shop.trash_samples()
    (recipe.folder / "till/stock.csv").unlink()
    (recipe.folder / "till/export.csv").write_text(f"Code,Name,Price,Stock\n{OWN},VASE BLUE,52.00,6\n")
    recipe.step(6)
    assert (await shop.offer(OWN), (await shop.product(OWN))["name"]) == (("52.00", 6), "Vase")
    await assert_is_sound(recipe)


class Erp(Site):
    """An ERP with one item, which wants the recipe's token and pages."""

    def answer(self, request):
        asked = (request.path, request.query, request.headers.get("authorization"))
        if asked != ("/products", {"page": "1", "per_page": "500"}, "Bearer your-token"):
            return json_reply({}, 400)
        return json_reply({"total": 1, "items": [{"code": OWN, "name": "VASE", "price": 52, "stock": 6}]})


async def test_an_erp(begin, shop):
    port = free_port()
    with Erp() as erp:
        recipe = begin("erp", {"8001": str(port), "https://erp.example/api": erp.address})
        recipe.start_step(3)
        wait_for_port(port)
        recipe.step(4)
        assert await shop.offer("TRY-SAW") == ("30.00", 4)
        recipe.step(5)
        assert await shop.offer("TRY-SAW") == ("33.00", 4)
        recipe.step(6)
        assert await shop.offer("TRY-SAW") == ("30.00", 4)
        recipe.step(7, exit_code=1)
        assert await shop.offer("TRY-SAW") == ("30.00", 4)

        await shop.trash_samples()
        recipe.step(8)
        assert await shop.offer(OWN) == ("52.00", 6)
        await assert_is_sound(recipe)


async def test_exchange_rates(begin, shop):
    currency = await shop.currency()
    with Bank() as bank:
        bank.rates = {currency: 0.8}
        recipe = begin("exchange-rates", {"USD": currency, "[rates]\n": f'[rates]\nurl = "{bank.address}"\n'})
        recipe.step(3)
        recipe.step(4)
        assert await shop.offer("TRY-TENT") == ("132.99", None)
        assert (await shop.product("TRY-TENT"))["status"] == "private"
        recipe.step(5)
        assert await shop.offer("TRY-TENT") == ("138.99", None)
        recipe.step(6, exit_code=(HELD, 0))
        assert await shop.offer("TRY-TENT") == ("138.99", None)
        assert not bank.requests

        await shop.trash_samples()
        (recipe.folder / "list.csv").write_text(f"Code,Name,Price\n{OWN},Vase,60\n")
        recipe.step(7)
        assert await shop.offer(OWN) == ("57.99", 8)
        await assert_is_sound(recipe)


async def test_a_marketplace(begin, shop, shop_url):
    port = free_port()
    with GunBroker() as market:
        listing, account = market.add(OWN, quantity=20), market.settings["account"]
        values = {"your-key": account["dev_key"], "your-name": account["username"], "Your Shop": account["seller"]}
        values |= {"your-password": account["password"], "https://api.gunbroker.com": market.address}
        recipe = begin("marketplace", values | {"8001": str(port)})
        received = recipe.start_step(3)
        wait_for_port(port)

        def push(step):
            earlier = received.read_text()
            recipe.step(step)
            (line,) = (line for line in received.read_text().removeprefix(earlier).splitlines() if "TRY-LAMP" in line)
            assert_prints(line, recipe.blocks(step)[-1].text, has_exact_figures=True)

        async with chromium() as browser:
            page = await open_admin(browser, shop_url)
            reader = Reader(page, recipe)
            await page.goto("/wp-admin/post-new.php?post_type=product")
            await page.get_by_label("Product name").fill("Sample lamp")
            await page.locator("#_regular_price").fill("100")
            await reader.click(page.locator(".inventory_tab"))
            await reader.field("SKU").fill("TRY-LAMP")
            await reader.field("Stock management").check()
            await reader.field("Quantity").fill("5")
            await reader.press("Publish")
            await reader.sees("Product published")
            push(4)
            for step, quantity in ((5, "3"), (6, "1")):
                await reader.click(page.locator(".inventory_tab"))
                await reader.field("Quantity").fill(quantity)
                async with page.expect_navigation():
                    await reader.press("Update")
                push(step)

        await shop.trash_samples()
        with (recipe.folder / "shopsync.toml").open("a") as settings:
            settings.write(f'currency = "{await shop.currency()}"\n')  # so that no rate is fetched from the bank
        recipe.step(7)
        assert (listing["fixedPrice"], listing["quantity"]) == (55, 7)
        assert ", 0 warnings, 0 failed" in recipe.run("shopsync doctor")
