"""Uses the dashboard, in a browser or by plain requests."""

import re
from contextlib import asynccontextmanager

import httpx
import lxml.html
from playwright.async_api import expect

from tests.support.browser import chromium
from tests.support.client import ADMIN_TOKEN

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


@asynccontextmanager
async def phone():
    """A page as wide as a phone. It must raise no error, and load nothing from elsewhere."""
    async with chromium() as browser:
        context = await browser.new_context(viewport={"width": 360, "height": 700})
        page, errors = await context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1") or errors.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not errors


async def sign_in(page, hub, token=ADMIN_TOKEN):
    await page.goto(f"{hub.address}/admin")
    await page.get_by_label("Admin token").fill(token)
    await page.get_by_role("button", name="Sign in").click()


async def assert_shows_as_text_and_fits(page, text):
    await expect(page.locator("main")).to_contain_text(text)
    assert await page.locator("main img, main script").count() == 0
    assert await page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]


async def visitor(hub, **headers):
    return await hub.enter(httpx.AsyncClient(base_url=hub.address, headers=headers, trust_env=False))


async def session(hub):
    """Gives a visitor who has signed in, and the token of that session's forms."""
    await (browser := await visitor(hub)).post("/admin/sign-in", data={"token": ADMIN_TOKEN})
    return browser, re.search(r'"csrf" value="(\w+)"', (await browser.get("/admin")).text)[1]


class Page:
    """A page that a visitor has loaded, whose forms can be sent as a browser with no scripts would."""

    def __init__(self, browser, response):
        self.browser, self.response, self.path = browser, response, response.url.path
        self.html = lxml.html.fromstring(response.text, base_url=str(response.url))
        self.text = " ".join(self.html.find(".//main").text_content().split())

    @classmethod
    async def at(cls, browser, path):
        return cls(browser, await browser.get(path, follow_redirects=True))

    async def press(self, label, files=None, **typed):
        """Sends the form that has this button. A typed value of None takes the tick out of a box.

        The form's question counts as answered, unless it is typed as `ask`.
        """
        (button,) = self.html.xpath("//button[normalize-space() = $label]", label=label)
        form = next(button.iterancestors("form"))
        values = dict(form.form_values()) | {"ask": None, button.get("name"): button.get("value")} | typed
        data = {name: value for name, value in values.items() if name and value is not None}
        sent = await self.browser.post(form.action or self.path, data=data, files=files, follow_redirects=True)
        return Page(self.browser, sent)
