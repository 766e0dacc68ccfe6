"""A person at a running site, in Chromium."""

import os
from pathlib import Path

import httpx

PHONE = {"width": 360, "height": 740}


async def open_site(browser, url, **options):
    """A page with cookies of its own, on which addresses are relative to the site's. It loads nothing from outside."""
    address = httpx.URL(url).copy_with(userinfo=b"")
    context = await browser.new_context(base_url=str(address), **options)
    await context.route(lambda wanted: httpx.URL(wanted).host != address.host, lambda route: route.abort())
    context.set_default_timeout(60_000)
    return await context.new_page()


async def open_admin(browser, url):
    """Signed in as the address's user, with the password in LIVE_LOGIN_PASSWORD."""
    page = await open_site(browser, url)
    await page.request.post(
        "/wp-login.php", form={"log": httpx.URL(url).username, "pwd": os.environ["LIVE_LOGIN_PASSWORD"]}
    )
    return page


async def screenshot(page, name):
    """Saves the page into the folder LIVE_SCREENSHOTS, if that is set."""
    if folder := os.environ.get("LIVE_SCREENSHOTS"):
        await page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
