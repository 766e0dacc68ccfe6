"""An owner presses each kind of button in Chromium, on MariaDB, with a server and two workers as processes.

The cases share one installation and one browser, and each leaves things in step for the next.
"""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.client import eventually
from tests.support.dashboard import phone, sign_in
from tests.support.grocery import Grocer, article, catalogue_text

TEA, RICE, SALT = article(1, Nazwa="Tea"), article(2, Nazwa="Rice"), article(3, Nazwa="Salt")
# The recorded shop's products with these IDs are kept.
ON_SALE, DOOMED = (14, 15), range(30, 60)


class Owner:
    """Someone with a tab of the dashboard open."""

    def __init__(self, page, grocer):
        self.page, self.grocer, self.hub = page, grocer, grocer.hub

    async def open(self, path=""):
        await self.page.goto(f"{self.hub.address}/admin{path}")

    async def other_tab(self, *, is_cut_off=False):
        """Opens the same page again. If that `is_cut_off`, it can't refresh itself, as on a sleeping phone."""
        page = await self.page.context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        if is_cut_off:
            await page.route(
                "**", lambda route: route.abort() if "x-refresh" in route.request.headers else route.continue_()
            )
        await page.goto(self.page.url)
        return Owner(page, self.grocer)

    def button(self, name, card=None):
        within = self.page.locator(f"[id='{card}']") if card else self.page
        return within.get_by_role("button", name=name, exact=True).first

    async def press(self, name, card=None, clicks=1):
        async with self.page.expect_navigation():
            await self.button(name, card).click(click_count=clicks)

    async def sees(self, text):
        await expect(self.page.locator("main")).to_contain_text(text)

    async def sees_run(self, state, counts=""):
        await expect(self.page.locator(".heading .badge")).to_have_text(state)
        await expect(self.page.locator("#counts")).to_contain_text(counts)

    async def upload(self, *articles, name="new.csv"):
        await self.open("/imports/catalogue")
        content = catalogue_text(articles).encode("cp1250")
        await self.page.locator("[type=file]").set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content}
        )
        await self.press("Show its dry run")
        await self.sees_run("done")

    async def until_idle(self):
        """Waits until the workers have read the shop, and sent all that they found."""
        client = self.hub.client
        for job in ("incremental", "push:blog"):
            await client.outcome(await client.start_job(job))

    def logged(self, action):
        return len(self.hub.store_sql(f"SELECT 1 FROM actions WHERE action = '{action}' AND via = 'dashboard'"))


@pytest.mark.timeout(300)
async def test_each_button_does_what_it_says_once_and_opens_its_run(writable_shop, site, make_hub, redis):
    writable_shop.keep_only(*ON_SALE, *DOOMED)
    grocer = Grocer(hub := make_hub(writable_shop, redis))
    hub.settings["mirrors"] = {"blog": {"database_url": site.url}}
    await hub.spawn_server()
    hub.spawn("worker")
    async with phone() as page:
        await sign_in(page, hub)
        owner = Owner(page, grocer)
        await owner.until_idle()
        await the_overview_follows_and_an_approval_acts_once(owner, site)
        await an_undo_on_a_mirror_is_an_alert_until_a_resync(owner, site)
        await cancel_stops_a_resync_midway(owner, site)
        await apply_tells_first_what_differs_and_acts_once(owner)
        await a_file_is_taken_again_only_if_asked_and_listed(owner)


async def the_overview_follows_and_an_approval_acts_once(owner, site):
    page, client = owner.page, owner.hub.client
    await owner.open()
    await expect(page).to_have_title("In step · shopsync")
    await page.keyboard.press("Tab")
    await (pause := owner.button("Pause", "source")).focus()
    await page.locator("#source h2").evaluate("title => getSelection().selectAllChildren(title)")
    await client.admin("POST", "/jobs/retention/pause")
    await expect(page).to_have_title("Have a look · shopsync")
    await client.admin("POST", "/jobs/retention/resume")
    owner.hub.shop.delete(DOOMED)
    await client.outcome(await client.start_job("incremental"), "held")
    await expect(page.get_by_role("heading", level=1)).to_have_text("1 thing needs attention")
    await expect(pause).to_be_focused()
    assert await page.evaluate("getSelection().toString()")

    await page.get_by_role("link", name="Review").click()
    late = await owner.other_tab(is_cut_off=True)
    await owner.press("Approve", clicks=2)
    await late.press("Approve")
    for tab in (owner, late):
        await tab.sees_run("done", "30 removed")
    assert owner.logged("approve") == 1
    await late.page.close()
    await eventually(lambda: site.count("product") == len(ON_SALE))


async def an_undo_on_a_mirror_is_an_alert_until_a_resync(owner, site):
    await owner.until_idle()
    ((removal,),) = owner.hub.store_sql("SELECT MAX(run_id) FROM journal WHERE site = 'blog'")
    await owner.open(f"/runs/{removal}")
    late = await owner.other_tab(is_cut_off=True)
    await owner.press("Undo")
    await owner.sees_run("done", "30 changed")
    await late.press("Undo")
    assert (late.page.url, owner.logged("undo")) == (owner.page.url, 1)
    await late.page.close()
    await owner.open()
    await expect(owner.page).to_have_title("Have a look · shopsync")

    await owner.press("Force resync")  # this one stands beside the alert
    await owner.sees_run("done", "30 removed")
    assert site.count("product") == len(ON_SALE)
    await owner.open()
    await expect(owner.page.locator("[id='destination:blog'] .badge")).to_have_text("in step")


async def cancel_stops_a_resync_midway(owner, site):
    damaged, other = (site.copies()[one] for one in ON_SALE)
    site.set_price(damaged, "1")
    await owner.open()
    await owner.page.locator("[id='destination:blog'] summary").click()
    with site.locked():
        await owner.press("Force resync", "destination:blog")
        await owner.sees_run("running")
        await owner.press("Cancel")
    owner.hub.shop.set_post(ON_SALE[1], post_title="Renamed")
    await owner.until_idle()
    await owner.sees_run("cancelled")
    assert (site.meta(damaged, "_price"), site.column(other, "post_title")) == ("1", "Renamed")


async def apply_tells_first_what_differs_and_acts_once(owner):
    grocer = owner.grocer
    await owner.upload(TEA, RICE)
    late, watching = await owner.other_tab(is_cut_off=True), await owner.other_tab()
    await asyncio.gather(owner.press("Apply to the shop", clicks=2), late.press("Apply to the shop"))
    await asyncio.gather(late.page.reload(), late.page.unroute_all(), watching.page.reload())
    await watching.page.get_by_role("link", name="Open the run that applied it").click()
    for tab in (owner, late, watching):
        await tab.sees_run("done", "2 created")
        await expect(tab.button("Undo")).to_be_visible()
    assert owner.logged("apply") == 1
    await asyncio.gather(late.page.close(), watching.page.close())

    await owner.upload(TEA | {"Nazwa": "Green tea"}, RICE, SALT | {"Cena": "x"}, name="second.csv")
    grocer.shop.set_post(grocer.id_of(2), post_title="Basmati")
    await owner.press("Apply to the shop")
    await owner.sees(re.compile('Nothing was written.*did not show, to "Rice"'))
    assert (grocer.title(1), grocer.title(2)) == ("Tea", "Basmati")
    await owner.page.locator(".banner").get_by_role("link").last.click()
    await expect(owner.page.locator("#surprises tbody")).to_contain_text(re.compile(r"Basmati\s*→\s*Rice"))
    await expect(owner.page.locator("#surprises")).not_to_contain_text("Green tea")
    await owner.press("Apply to the shop")
    await owner.sees_run("done", "2 updated, 1 rejected")
    assert (grocer.title(1), grocer.title(2)) == ("Green tea", "Rice")


async def a_file_is_taken_again_only_if_asked_and_listed(owner):
    await owner.press("Undo")
    await owner.sees_run("done")
    cookies = await owner.page.context.storage_state()
    no_scripts = await owner.page.context.browser.new_context(java_script_enabled=False, storage_state=cookies)
    plain = Owner(await no_scripts.new_page(), owner.grocer)
    await plain.open("/set-aside")
    await plain.press("Take the file again")
    await plain.sees("Import second.csv again? All its rows are written, even if that import was undone.")
    assert (owner.logged("retry"), owner.grocer.title(1)) == (0, "Tea")

    await plain.press("Yes", clicks=2)
    await owner.page.goto(plain.page.url)
    await owner.sees_run("done", "second.csv")
    assert (owner.logged("retry"), owner.grocer.title(1)) == (1, "Green tea")
