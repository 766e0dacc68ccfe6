"""A member directory in Chromium: a running shop with WooCommerce Subscriptions, shopsync, and a running showcase."""

import os
import secrets
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.async_api import expect

from tests.live.browsing import PHONE, open_admin, open_site, screenshot
from tests.live.conftest import LiveApi
from tests.support.browser import chromium
from tests.support.client import eventually
from tests.support.site import picture

THEMES = {"classic": "twentytwentyone", "block": "twentytwentyfive"}
ABOUT = "I help children who stammer, at the clinic and online.\n\n<b>This is text</b>, and so is [gallery]."
SECONDS_TO_HIDE = 1
NEIGHBOURS = {"Ben Lee": "Cork", "Cara Smith": "Leeds", "Δήμητρα Παπά": "Αθήνα"}
BUYER = {"First name": "Anna", "Last name": "Nowak", "Address": "1 Quay", "City": "Gdańsk", "Postal code": "80-001"}


async def made(api, route, **values):
    return (await api.call("POST", route, **values)).json()


@pytest.fixture(params=["database", "rest"])
def route(request):
    return request.param


@pytest.fixture(params=["with-acf", "without-acf"])
async def sites(request, route, rest, by_database, by_rest):
    """The two sites, with shopsync serving between them, by database or through REST."""
    showcase_url = httpx.URL(os.environ["LIVE_MIRROR_URL"])
    if route == "database":
        hub = by_database
        mirror = {"database_url": os.environ["LIVE_MIRROR_DATABASE_URL"], "uploads_dir": str(uploads())}
    else:
        hub = by_rest
        mirror = {"url": str(showcase_url.copy_with(userinfo=b"")), "username": showcase_url.username}
        mirror["application_password"] = showcase_url.password
    mirror |= {"plugin_secret": os.environ["LIVE_PLUGIN_SECRET"], "collections": ["practitioners"]}
    hub.listen_on(int(os.environ["LIVE_WEBHOOK_PORT"]))
    hub.settings["shop"]["webhook_secret"] = os.environ["LIVE_PLUGIN_SECRET"]
    hub.settings |= {"collections": {"practitioners": {"directory": True}}, "mirrors": {"showcase": mirror}}
    async with chromium() as browser, LiveApi(base_url=showcase_url, timeout=120) as showcase_api:
        for api in (rest, showcase_api):
            status = "active" if request.param == "with-acf" else "inactive"
            await made(api, "wp/v2/plugins/advanced-custom-fields/acf", status=status)
        # A showcase that an earlier test filled the other way takes this shop for another source.
        for command in (("run", "incremental"), ("push", "showcase", "--force")):
            result = hub.command(*command)
            assert result.returncode == 0, result.stderr
        await hub.spawn_server()
        admin = await open_admin(browser, showcase_url)
        label = f"{route}-{request.param}"
        yield SimpleNamespace(label=label, browser=browser, showcase_url=showcase_url, showcase_admin=admin)


def uploads():
    return Path(os.environ["LIVE_MIRROR_UPLOADS"])


async def stock_the_shop(rest):
    """Makes a monthly membership, and once a tree of specialties and other members' profiles."""
    if not (await rest.call("GET", "wp/v2/specialty")).json():
        therapy = await made(rest, "wp/v2/specialty", name="Therapy")
        await made(rest, "wp/v2/specialty", name="Speech & language", parent=therapy["id"])
        diet, region = await made(rest, "wp/v2/specialty", name="Diet"), await made(rest, "wp/v2/region", name="North")
        for name, city in NEIGHBOURS.items():
            values = {
                "specialty": [diet["id"]],
                "region": [region["id"]],
                "content": "I plan meals that are easy to keep to.",
            }
            meta = {"city": city, "contact_email": "hello@clinic.example"}
            await made(rest, "wp/v2/practitioner", title=name, status="publish", meta=meta, **values)
    meta = {"_subscription_price": "20", "_subscription_period": "month", "_subscription_period_interval": "1"}
    meta_data = [{"key": key, "value": value} for key, value in (meta | {"_directory_membership": "yes"}).items()]
    values = {"type": "subscription", "regular_price": "20", "virtual": True, "meta_data": meta_data}
    return await made(rest, "wc/v3/products", name="Membership", **values)


async def pay(customer, rest):
    """Places the order on the checkout page, which staff then mark as paid."""
    # Subscriptions words the button differently for each kind of order.
    await customer.locator(".wc-block-components-checkout-place-order-button").click()
    await customer.wait_for_url("**/order-received/**")
    order = (await rest.call("GET", "wc/v3/orders", {"orderby": "id"})).json()[0]
    await rest.call("PUT", f"wc/v3/orders/{order['id']}", status="completed")
    return order


async def buy(customer, rest, product):
    await customer.goto(product["permalink"])
    await customer.locator(".single_add_to_cart_button").click()
    await customer.get_by_text("has been added to your cart").wait_for()
    await customer.goto("/checkout/")
    await customer.get_by_label("Email address").fill(f"anna-{secrets.token_hex(4)}@buyer.example")
    for label, value in BUYER.items():
        await customer.get_by_label(label, exact=True).fill(value)
    return await pay(customer, rest)


async def fill_in_and_publish(customer, name, label):
    await customer.goto("/my-account/")
    await customer.get_by_role("link", name="Practitioner Profile").click()
    form = customer.locator(".directory-form")
    await form.locator("#directory-name").fill(name)
    await form.get_by_label("About").fill(ABOUT)
    await form.get_by_label("City").fill("Gdańsk")
    await form.get_by_label("Website").fill("https://clinic.example/anna")
    for choice in ("Speech & language", "North", "Online"):
        await form.get_by_label(choice).check()
    await form.get_by_role("button", name="Publish").click()
    await expect(customer.get_by_role("alert")).to_contain_text("Contact email")

    await form.get_by_label("Contact email").fill("anna@clinic.example")
    photo = {"name": "anna.jpg", "mimeType": "image/jpeg", "buffer": picture((900, 1200), "JPEG")}
    await form.locator("[type=file]").set_input_files(photo)
    await form.get_by_role("button", name="Preview").click()
    await expect(customer.get_by_role("region", name="Preview")).to_contain_text("<b>This is text</b>")
    await screenshot(customer, f"{label}-preview")
    await form.get_by_role("button", name="Publish").click()
    await expect(customer.get_by_text("Your profile is published.")).to_be_visible()


async def use_theme(admin, slug):
    await admin.goto("/wp-admin/themes.php")
    for link in await admin.locator(f"a.activate[href*='stylesheet={slug}']").all():
        await admin.request.get(await link.get_attribute("href"))


async def tab_to(visitor, target):
    for _ in range(40):
        await visitor.keyboard.press("Tab")
        if await target.and_(visitor.locator(":focus")).count():
            return
    pytest.fail(f"the keyboard does not reach {target}")


async def find_by_filter(visitor, name, label):
    """Uses only the keyboard. Gives the addresses of the profile and of its photo."""
    await visitor.goto("/practitioners/")
    await expect(visitor.locator(".shopsync-card")).to_have_count(len(NEIGHBOURS) + 1)
    await screenshot(visitor, f"{label}-directory")
    await assert_fits(visitor)
    await tab_to(visitor, visitor.get_by_label("Specialty"))
    await visitor.keyboard.type("Therapy")
    await tab_to(visitor, visitor.get_by_role("button", name="Show results"))
    async with visitor.expect_navigation():
        await visitor.keyboard.press("Enter")
    await expect(visitor.locator(".shopsync-card__name")).to_have_text([name])
    await tab_to(visitor, visitor.get_by_role("link", name=name))
    await screenshot(visitor, f"{label}-filtered")
    async with visitor.expect_navigation():
        await visitor.keyboard.press("Enter")

    profile = visitor.locator(".shopsync-profile")
    await expect(profile.get_by_role("heading", level=1)).to_have_text(name)
    for text in (*ABOUT.split("\n\n"), "anna@clinic.example", "Gdańsk", "Online", "Speech & language"):
        await expect(profile).to_contain_text(text)
    await expect(profile.locator("img")).not_to_have_js_property("naturalWidth", 0)
    await screenshot(visitor, f"{label}-profile")
    await assert_fits(visitor)
    return visitor.url, await profile.locator("img").get_attribute("src")


async def place_the_blocks(admin, name, label):
    """The editor shows both blocks as visitors will see them, and follows their settings."""
    await admin.goto("/wp-admin/post-new.php")
    canvas, sidebar = admin.frame_locator("[name=editor-canvas]"), admin.get_by_role("region", name="Editor settings")
    await canvas.locator("h1").wait_for()
    await admin.evaluate("wp.data.dispatch('core/preferences').set('core/edit-post', 'welcomeGuide', false)")
    insert = "name => wp.data.dispatch('core/block-editor').insertBlock(wp.blocks.createBlock(name))"

    await admin.evaluate(insert, "shopsync/directory")
    await sidebar.get_by_role("button", name="List only").click()
    await sidebar.get_by_role("combobox", name="Specialty").select_option(label="Therapy")
    await expect(canvas.locator(".shopsync-card__name")).to_have_text([name], timeout=30_000)
    await screenshot(admin, f"{label}-editor")

    await admin.evaluate(insert, "shopsync/profile")
    await sidebar.get_by_role("combobox", name="Profile").fill(name)
    await admin.get_by_role("option", name=name).click()
    await expect(canvas.locator(".shopsync-profile__name")).to_have_text(name, timeout=30_000)
    # Or the editor would ask whether to leave.
    admin.once("dialog", lambda dialog: dialog.accept())


async def assert_fits(page):
    assert await page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.timeout(900)
async def test_a_members_profile_from_purchase_to_erasure(sites, rest, shop_url):
    name = f"Anna Nowak {secrets.token_hex(2)}"
    customer = await open_site(sites.browser, shop_url)
    order = await buy(customer, rest, await stock_the_shop(rest))
    await fill_in_and_publish(customer, name, sites.label)
    (profile,) = (await rest.call("GET", "wp/v2/practitioner", {"search": name})).json()

    async with httpx.AsyncClient(base_url=sites.showcase_url.copy_with(userinfo=b""), timeout=60) as public:

        async def listing():
            return (await public.get("/practitioners/", params={"by_specialty": "therapy"})).text

        async def is_unlisted():
            return name not in await listing()

        async def is_listed_with_its_photo():
            return name in (text := await listing()) and 'class="shopsync-photo" alt' in text

        await eventually(is_listed_with_its_photo)
        for kind, theme in THEMES.items():
            await use_theme(sites.showcase_admin, theme)
            for device, options in (("desktop", {}), ("phone", {"viewport": PHONE, "java_script_enabled": False})):
                visitor = await open_site(sites.browser, sites.showcase_url, **options)
                address, photo = await find_by_filter(visitor, name, f"{sites.label}-{kind}-{device}")
                await visitor.context.close()
        await place_the_blocks(sites.showcase_admin, name, sites.label)

        (subscription,) = (await rest.call("GET", "wc/v3/subscriptions", {"parent": order["id"]})).json()
        await rest.call("PUT", f"wc/v3/subscriptions/{subscription['id']}", transition_status="expired")
        expired_at = time.monotonic()
        while not await is_unlisted():
            assert time.monotonic() - expired_at < SECONDS_TO_HIDE
        print(f"gone from the directory {time.monotonic() - expired_at:.2f} s after it expired")
        assert (await public.get(address)).status_code == 404

        await customer.goto("/my-account/practitioner-profile/")
        await screenshot(customer, f"{sites.label}-expired")
        await customer.goto(f"/my-account/view-subscription/{subscription['id']}/")
        await customer.get_by_role("button", name="Resubscribe").click()
        await customer.wait_for_url("**/checkout/**")
        await pay(customer, rest)
        await eventually(is_listed_with_its_photo)
        assert (await public.get(address)).status_code == 200

        row = sites.showcase_admin.get_by_role("row", name=name)
        await sites.showcase_admin.goto("/wp-admin/edit.php?post_type=practitioner")
        await row.hover()
        await screenshot(sites.showcase_admin, f"{sites.label}-admin")
        original = f"{shop_url.copy_with(userinfo=b'')}/wp-admin/post.php?post={profile['id']}&action=edit"
        await expect(row.get_by_role("link", name="Edit the original")).to_have_attribute("href", original)

        async def is_erased():
            await sites.showcase_admin.reload()
            return not await row.count()

        assert (await public.get(photo)).headers["Content-Type"] == "image/jpeg"
        await rest.call("DELETE", f"wp/v2/practitioner/{profile['id']}")
        await eventually(is_unlisted)
        assert not await is_erased()
        await rest.call("DELETE", f"wp/v2/practitioner/{profile['id']}", {"force": "true"})
        await eventually(is_erased)
        await eventually(lambda: not list(uploads().rglob("*.jpg")))
        await sites.showcase_admin.goto("/wp-admin/upload.php?mode=list")
        await expect(sites.showcase_admin.get_by_text("No media files found.")).to_be_visible()
