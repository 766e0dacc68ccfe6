"""The clicks in wp-admin that the recipes ask for, by the labels that they name."""

from playwright.async_api import expect


async def open_menu(admin, menu, item):
    """Follows the link to an item of the menu, as in "Settings > Directory"."""
    if not await admin.locator("#adminmenu").count():
        await admin.goto("/wp-admin/tools.php")
    heading = admin.locator(".wp-menu-name").filter(has_text=menu)
    links = admin.locator("#adminmenu > li").filter(has=heading).locator(".wp-submenu a")
    await admin.goto(await links.filter(has_text=item).first.evaluate("link => link.href"))


async def follow(element):
    """Clicks on something that leads to another page, and waits until that page's scripts have loaded."""
    async with element.page.expect_navigation():
        await element.first.click()


async def press(admin, label):
    await follow(admin.get_by_role("button", name=label, exact=True))


async def make_key(admin):
    """Returns a new consumer key and its secret."""
    await open_menu(admin, "WooCommerce", "Settings")
    await follow(admin.get_by_role("link", name="Advanced", exact=True))
    await follow(admin.get_by_role("link", name="REST API keys"))
    await follow(admin.locator("a[href*='create-key=1']"))
    await admin.get_by_label("Description").fill("shopsync")
    await admin.locator("#key_permissions").select_option(label="Read/Write", force=True)
    await admin.get_by_role("button", name="Generate API key").click()
    return [await admin.locator(f"#key_consumer_{part}").input_value() for part in ("key", "secret")]


async def make_application_password(admin):
    await open_menu(admin, "Users", "Profile")
    await admin.get_by_label("New Application Password Name").fill("shopsync")
    await admin.get_by_role("button", name="Add Application Password").click()
    return await admin.locator("#new-application-password-value").input_value()


async def install_plugin(admin, zip_file):
    """Uploads and activates a plugin, unless an earlier test has."""
    await admin.goto("/wp-admin/plugins.php")
    if await admin.locator(f"tr.active[data-plugin^='{zip_file.stem}/']").count():
        return
    await open_menu(admin, "Plugins", "Add Plugin")
    await admin.get_by_role("button", name="Upload Plugin").click()
    await admin.locator("#pluginzip").set_input_files(zip_file)
    await press(admin, "Install Now")
    await follow(admin.get_by_role("link", name="Activate Plugin"))
    await expect(admin.get_by_text("Plugin activated.")).to_be_visible()


async def change_price(admin, name, price):
    await open_menu(admin, "Products", "All Products")
    await follow(admin.locator("a.row-title").get_by_text(name, exact=True))
    await admin.locator("#_regular_price").fill(price)
    await press(admin, "Update")


async def set_latest_order(admin, status):
    await open_menu(admin, "WooCommerce", "Orders")
    await follow(admin.locator("a.order-view"))
    await admin.locator("#order_status").select_option(label=status, force=True)
    await press(admin, "Update")
