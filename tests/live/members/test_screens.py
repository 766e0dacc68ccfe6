"""What members and staff see and do, in Chromium."""

from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from tests.live.browsing import PHONE, open_admin, open_site, screenshot
from tests.live.members.people import ACF, EXPIRED, PROFILE_PAGE
from tests.support.browser import chromium
from tests.support.site import picture

TEXT = """<script>alert(1)</script> [gallery] "it's" -- &amp; :) <3 C:\\new"""
PHOTO = {"name": "ann.jpg", "mimeType": "image/jpeg", "buffer": picture((900, 1200), "JPEG")}


@pytest.fixture
async def browser():
    async with chromium() as running:
        yield running


@pytest.fixture(params=[True, False], ids=["with-acf", "without-acf"])
async def staff(request, live, browser):
    live.use_plugin(ACF, request.param)
    page = await open_admin(browser, live.url)

    async def edit(profile):
        await page.goto(f"/wp-admin/post.php?post={profile}&action=edit")

    async def save():
        async with page.expect_navigation(url="**/post.php?*"):
            await page.locator("#publish").click()

    return SimpleNamespace(page=page, edit=edit, save=save, label="with-acf" if request.param else "without-acf")


def stored(live, profile):
    rows = live.sql(f"SELECT meta_key, meta_value FROM wp_postmeta WHERE post_id = {profile}")
    return {key: value for key, value in rows if value and not key.startswith("_")}


async def press(page, name):
    async with page.expect_navigation():
        await page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("theme", ["twentytwentyone", "twentytwentyfive"])
@pytest.mark.parametrize("device", ["desktop", "phone"])
async def test_a_member_previews_and_publishes_in_my_account(live, recorded, ann, browser, theme, device):
    live.post("live/options", template=theme, stylesheet=theme)
    order = ann.buy(live.membership())
    page = await open_site(browser, live.url, **({"viewport": PHONE} if device == "phone" else {}))
    cookies = [{"name": one.name, "value": one.value, "url": live.address} for one in ann.cookies.jar]
    await page.context.add_cookies(cookies)

    async def look(name):
        await screenshot(page, f"account-{theme}-{device}-{name}")
        assert await page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    await page.goto("/my-account/")
    await page.get_by_role("link", name="Practitioner Profile").click()
    form = page.locator(".directory-form")
    await form.get_by_label("About").fill(TEXT)
    await form.get_by_label("City").fill(TEXT)
    await form.get_by_role("group", name="Specialties").get_by_role("checkbox").first.check()
    await form.locator("[type=file]").set_input_files(PHOTO)
    await expect(form.get_by_text("Admin notes").or_(form.get_by_text("Billing email"))).to_have_count(0)
    await press(page, "Publish")
    await expect(page.get_by_role("alert")).to_contain_text("Contact email")
    await look("refused")

    await form.get_by_label("Contact email").fill("ann@clinic.example")
    await press(page, "Publish")
    await form.get_by_label("Phone", exact=True).fill("555 0100")
    await press(page, "Preview")
    preview = page.get_by_role("region", name="Preview")
    # WordPress curls quotes and draws smilies in all that a page shows.
    await expect(preview.get_by_text("<script>alert(1)</script> [gallery]")).to_have_count(2)
    await expect(preview).to_contain_text("555 0100")
    await expect(preview.locator(".shopsync-photo")).not_to_have_js_property("naturalWidth", 0)
    await expect(form.get_by_label("About")).to_have_value(TEXT)
    await look("preview")
    assert (ann.status, stored(live, ann.profile_id).keys()) == ("publish", {"city", "contact_email"})

    live.set_order(order, status="refunded")
    await page.goto(PROFILE_PAGE)
    await expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    await look("expired")


async def test_staff_edit_a_profile_from_before_the_plugin(live, recorded, staff):
    profile, page = recorded[30 + (staff.label == "with-acf")], staff.page
    before = stored(live, profile)
    await staff.edit(profile)
    await expect(page.get_by_label("City")).to_have_value(before["city"])
    await expect(page.get_by_label("Admin notes")).to_have_value(before["admin_notes"])
    await expect(page.get_by_label("In person")).to_be_checked()
    await screenshot(page, f"staff-{staff.label}-editor")

    await page.get_by_label("City").fill("Oslo")
    await staff.save()

    after = stored(live, profile)
    assert ('"online"' in after["session_formats"], '"in person"' in after["session_formats"]) == (True, True)
    assert after | {"session_formats": ""} == before | {"session_formats": "", "city": "Oslo"}


async def test_staff_who_save_keep_a_members_text_and_what_they_published_meanwhile(live, ann, staff):
    ann.buy(live.membership())
    ann.publish(name=TEXT, about=TEXT, field_city=TEXT, field_phone="555 0100")
    await staff.edit(ann.profile_id)
    ann.publish(field_phone="555 0199", field_accepting_clients="1", about=f"{TEXT} More.")

    await staff.page.get_by_label("Admin notes").fill("checked")
    await staff.save()

    values = ann.form(PROFILE_PAGE, "directory[name]").values
    expected = {"name": TEXT, "field_city": TEXT, "field_phone": "555 0199", "field_accepting_clients": "1"}
    expected["about"] = f"{TEXT} More."
    assert {name: values[f"directory[{name}]"][0] for name in expected} == expected
    assert stored(live, ann.profile_id)["admin_notes"] == "checked"


async def test_an_expired_profile_stays_hidden_until_staff_grant_time(live, ann, staff):
    order, page = ann.buy(live.membership()), staff.page
    ann.publish()
    live.set_order(order, status="refunded")
    await page.goto("/wp-admin/edit.php?post_type=practitioner")
    await expect(page.locator(f"#post-{ann.profile_id}")).to_contain_text("Membership expired")
    await screenshot(page, "staff-list")

    await staff.edit(ann.profile_id)
    await page.get_by_label("City").fill("Oslo")
    await staff.save()
    await screenshot(page, f"staff-{staff.label}-expired")
    assert (ann.status, stored(live, ann.profile_id)["city"]) == (EXPIRED, "Oslo")
    await expect(page.locator("#message")).not_to_contain_text("published")

    await page.get_by_label("Granted until").fill("2099-12-31")
    await staff.save()
    assert ann.status == "publish"


async def test_staff_mark_a_product_as_a_membership(live, ann, browser):
    product, page = live.product(), await open_admin(browser, live.url)
    await page.goto(f"/wp-admin/post.php?post={product}&action=edit")
    await page.locator(".product_data_tabs").get_by_role("link", name="Directory").click()
    await page.get_by_label("Membership", exact=True).check()
    await page.get_by_label("Membership length").fill("3")
    await page.get_by_label("Unit of the length").select_option("Weeks")
    await screenshot(page, "staff-product")
    await press(page, "Update")

    ann.buy(product)
    assert ann.days_left == 21
