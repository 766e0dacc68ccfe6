"""The dashboard in headless Chromium, and its sessions over plain HTTP."""

import re

import pytest
from playwright.async_api import expect

from shopsync.app.api.access import MAX_GUESSES
from tests.support.client import ADMIN_TOKEN, FEED_TOKEN
from tests.support.dashboard import MARKUP, assert_shows_as_text_and_fits, phone, session, sign_in, visitor
from tests.support.grocery import article, catalogue_text
from tests.support.modes import thorough


@pytest.fixture
async def page():
    async with phone() as page:
        yield page


@thorough
async def test_sign_in_watch_a_run_finish_and_approve_a_held_one(deployed, page):
    hub = deployed
    hub.shop.set_post(30, post_title=MARKUP)
    client = await hub.start()
    await sign_in(page, hub, "a guess")
    await expect(page.get_by_role("alert")).to_have_text("That is not the admin token.")
    await sign_in(page, hub)
    await expect(page.get_by_role("heading", level=1)).to_have_text("Everything is in step")

    hub.shop.delete(range(30, 60))
    with hub.shop.locked():
        await page.locator("#source").get_by_role("button", name="Run now").first.click()
        await expect(page.locator(".badge")).to_have_text("running")
        await page.evaluate("window.isTheSamePage = true")
    await expect(page.locator(".badge")).to_have_text("held")
    assert await page.evaluate("window.isTheSamePage")

    await page.get_by_role("link", name="Overview").click()
    await assert_shows_as_text_and_fits(page, "30 of 98 have vanished from the source")
    await page.get_by_role("link", name="Review").click()
    await assert_shows_as_text_and_fits(page, MARKUP)
    assert await page.locator("tbody tr").count() == 30
    await page.get_by_role("link", name="30", exact=True).click()
    await assert_shows_as_text_and_fits(page, MARKUP)
    await page.go_back()
    await page.get_by_role("button", name="Approve").click()
    await expect(page.locator(".badge")).to_have_text("done")
    assert (await client.get("/feed/products/30")).status_code == 404

    await page.get_by_role("link", name="Overview").click()
    await page.locator("#source").get_by_role("button", name="Pause").first.click()
    await expect(page.locator("#source .badge")).to_have_text("paused")
    await page.get_by_role("link", name="Log").click()
    await expect(page.locator("tbody tr").nth(1)).to_contain_text(re.compile(r"dashboard 127.0.0.1\s+approve run"))
    await page.get_by_role("link", name="Runs").click()
    await assert_shows_as_text_and_fits(page, "30 removed")
    await hub.stop()
    await expect(page.get_by_role("alert")).to_contain_text("out of date")


@thorough
async def test_upload_see_the_dry_run_apply_it_and_undo(grocer, page):
    await grocer.hub.start()
    await sign_in(page, grocer.hub)
    await page.locator("[id='import:catalogue']").get_by_role("link", name="Upload a file").click()
    content = catalogue_text([article(1, Nazwa=MARKUP), article(2, Cena=MARKUP)]).encode("cp1250")
    file = {"name": "<img src=x>.csv", "mimeType": "text/csv", "buffer": content}
    await page.locator("[type=file]").set_input_files(file)
    await page.get_by_role("button", name="Show its dry run").click()
    await expect(page.locator("#counts")).to_have_text("<img src=x>.csv, read as windows-1250: 1 created, 1 rejected")
    await expect(page.get_by_role("button", name="Apply to the shop")).to_be_visible()
    await assert_shows_as_text_and_fits(page, MARKUP)
    assert not grocer.id_of(1)

    await page.get_by_role("button", name="Apply to the shop").click()
    await expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert (grocer.shop.column(grocer.id_of(1), "post_status"), grocer.meta(1, "_price")) == ("publish", "10.00")
    await page.get_by_role("link", name="Set aside").click()
    await assert_shows_as_text_and_fits(page, "line 3")
    await page.go_back()
    await page.get_by_role("button", name="Undo").click()
    await expect(page.locator(".heading")).to_contain_text(re.compile(r"undo.*done", re.DOTALL))
    assert grocer.shop.column(grocer.id_of(1), "post_status") != "publish"


async def test_signing_in_gives_a_cookie_for_the_dashboard_alone_and_leads_to_no_other_site(embedded):
    await embedded.start()
    browser = await visitor(embedded)
    signed_in = await browser.post("/admin/sign-in", data={"token": ADMIN_TOKEN, "back": "//elsewhere.example"})
    assert signed_in.headers["location"] == "/admin"
    assert {"HttpOnly", "SameSite=lax", "Path=/admin"} < set(signed_in.headers["set-cookie"].split("; "))
    assert [(await browser.get(path)).status_code for path in ("/admin", "/status")] == [200, 401]
    assert (await browser.post("/admin/sign-in", data={"token": "x" * 20_000})).status_code == 413


async def test_a_form_needs_its_own_sessions_token_and_the_same_origin(embedded):
    await embedded.start()
    (browser, own), (_, others) = await session(embedded), await session(embedded)
    form = {"action": "pause", "subject": "incremental"}
    for csrf, site, status in (("", "same-origin", 403), (others, "same-origin", 403), (own, "same-site", 403)):
        response = await browser.post("/admin/do", data=form | {"csrf": csrf}, headers={"Sec-Fetch-Site": site})
        assert response.status_code == status
    assert not embedded.store_sql("SELECT * FROM pauses")
    assert (await browser.post("/admin/do", data=form | {"csrf": own})).status_code == 303
    assert embedded.store_sql("SELECT job FROM pauses") == [["incremental"]]


async def test_signing_out_ends_that_session_alone_and_a_new_admin_token_ends_all(embedded):
    await embedded.start()
    (browser, own), (other, _) = await session(embedded), await session(embedded)
    stolen = dict(browser.cookies)
    await browser.post("/admin/sign-out", data={"csrf": own})
    browser.cookies = stolen
    assert (await browser.get("/admin")).status_code == 401
    assert (await other.get("/admin")).status_code == 200
    cookies = dict(other.cookies)
    await embedded.stop()
    embedded.settings["admin_token"] = "another-admin-token"
    await embedded.spawn_server()
    (other := await visitor(embedded)).cookies = cookies
    assert (await other.get("/admin")).status_code == 401


async def test_guesses_are_limited_by_address_and_https_gets_a_secure_cookie(hub):
    await hub.start()

    async def attempt(token, address):
        headers = {"X-Forwarded-For": address, "X-Forwarded-Proto": "https"}
        return await browser.post("/admin/sign-in", data={"token": token}, headers=headers)

    browser = await visitor(hub)
    statuses = [(await attempt(FEED_TOKEN, f"2001:db8::{number}")).status_code for number in range(MAX_GUESSES)]
    refused = await attempt(ADMIN_TOKEN, "2001:db8::99")
    assert (statuses, refused.status_code) == ([401] * MAX_GUESSES, 429)
    assert 0 < int(refused.headers["retry-after"]) <= 900
    assert "; Secure" in (await attempt(ADMIN_TOKEN, "192.0.2.1")).headers["set-cookie"]
