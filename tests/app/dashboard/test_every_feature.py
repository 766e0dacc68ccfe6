"""In one installation with every feature, an owner reads each page, and does there what would take a command."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.client import eventually
from tests.support.dashboard import Page, assert_shows_as_text_and_fits, phone, session, sign_in
from tests.support.everything import FLASK, MUG, SHIRT, everything
from tests.support.exports import TOKEN
from tests.support.grocery import gtin

CARDS = {
    "Shop": "Last notice of a change",
    "Binary log": "log_bin is OFF",
    "acme": "10 days after its last file",
    "globex": "rejected 1 of its rows",
    "till": "12 of 12 prices would fall by",
    "stock": "Allowed a day",
    "Images": "named after its SKU",
    "Exchange rates": "= 4.25 PLN",
    "Repricing": "1 changed",
    "app": "the subscriber app answered 400",
    "blog": "what it sells comes off the shop's stock",
    "market": "SKU NOT-OURS listing 1002 it has no product",
    "google": "/exports/google?token=…",
    "Sales": "Trail flask 2 SKU-0002 3 sold earlier sales",
    "shopsync": "Refreshing the shop's caches and counts",
}
# These are commands, jobs' names, keys of fields, and stored structures.
JARGON = re.compile(
    r"`|shopsync (?:push|retry|resume|sales|doctor|confirm)|/status|\b(?:upkeep|hints?|patch|incremental)\b"
    r"|\b(?:push|import|export|sales|reconcile|prices):\w|\b_[a-z]+|\{\"|a:[0-9]+:\{"
)


@pytest.mark.timeout(300)
async def test_an_owner_needs_no_command(make_hub, writable_shop, site):
    hub = make_hub(writable_shop)
    async with everything(hub, site) as outlet, phone() as page:
        await hub.start()
        await sign_in(page, hub)
        await settles_sales(page, outlet)
        await reads_every_page(hub)
        await follows_a_price(page, hub)
        await takes_an_exports_address(page, hub)
        await confirms_a_move(page, hub)


async def open_card(page, hub, title):
    await page.goto(f"{hub.address}/admin")
    await page.locator("h2").get_by_role("link", name=title, exact=True).click()


async def refreshes_to(page, pattern):
    """Waits until the page has brought in this text by itself. Coming back to the tab makes it do so at once."""

    async def is_shown():
        await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        await asyncio.sleep(0.3)
        return re.search(pattern, await page.locator("main").inner_text())

    await eventually(is_shown)


async def settles_sales(page, outlet):
    await page.get_by_role("link", name="Decide").click()
    await assert_shows_as_text_and_fits(page, CARDS["Sales"])
    await page.get_by_role("button", name="Take it off").click()
    await eventually(lambda: outlet.stocks(FLASK)[0] == 19)
    await open_card(page, outlet.hub, "Sales")
    outlet.sell(MUG, 2)
    await eventually(lambda: outlet.stocks(MUG)[0] == -1)
    await refreshes_to(page, re.compile(r"SKU-0003\s*2 sold.*?taken off", re.DOTALL))
    await assert_shows_as_text_and_fits(page, "Śledź w oleju 3 (ID 16) is oversold by 1")
    await expect(page.get_by_role("button", name="Take it off")).to_have_count(0)


async def reads_every_page(hub):
    assert [job.name for job in hub.service.jobs.values() if not job.title] == []
    await eventually(lambda: hub.store_sql("SELECT 1 FROM runs WHERE job = 'push:app' AND state = 'failed'"))
    browser, _ = await session(hub)
    overview = await Page.at(browser, "/admin")
    cards = {link.text: await Page.at(browser, link.get("href")) for link in overview.html.xpath("//h2/a")}
    assert list(cards) == list(CARDS)
    assert [title for title in CARDS if title != "Sales" and CARDS[title] not in cards[title].text] == []
    paths = ["imports", "imports/till", "runs", "set-aside", "log", f"records?q={gtin(901)}", f"records?q={SHIRT}"]
    paths += [f"runs/{run_id}" for (run_id,) in hub.store_sql("SELECT MIN(id) FROM runs GROUP BY job, state")]
    others = {path: await Page.at(browser, f"/admin/{path}") for path in paths}
    for one in (overview, *cards.values(), *others.values()):
        assert (one.response.status_code, JARGON.findall(one.text)) == (200, []), one.path
        assert TOKEN not in one.response.text
    assert "price 18.00, stock 2: gives the price and stock" in others[f"records?q={gtin(901)}"].text
    assert "prices: VAR-1-1 50.60, VAR-1-2 56.10" in others[f"records?q={SHIRT}"].text
    assert "There are warnings on" in overview.text
    assert "Tea 0 T-0" in others["set-aside"].text


async def follows_a_price(page, hub):
    await page.goto(f"{hub.address}/admin/records?q=trail FLASK")
    hub.shop.set_meta(FLASK, _global_unique_id=gtin(77))
    await hub.client.notify("products", [FLASK])
    await refreshes_to(page, gtin(77))
    await page.get_by_role("link", name="How its prices are worked out").click()
    await assert_shows_as_text_and_fits(page, "Trail flask 2")
    await expect(page.locator("section", has_text="repricing").locator("dd")).to_have_text(
        ["10", "42.50", "51.00", "51.00"]
    )


async def takes_an_exports_address(page, hub):
    await open_card(page, hub, "google")
    await page.get_by_role("link", name="Show the token").click()
    await assert_shows_as_text_and_fits(page, TOKEN)
    address = await page.locator("dd", has_text=TOKEN).inner_text()
    assert "Trail flask 2" in (await hub.client.get(address.strip())).text


async def confirms_a_move(page, hub):
    hub.shop.set_option("home", "https://new.example")
    refused = await hub.run("push:market")
    assert "`shopsync confirm-move`" in refused.message
    await page.goto(f"{hub.address}/admin/runs/{refused.id}")
    await expect(page.get_by_role("button", name="Confirm the move")).to_be_visible()
    await page.goto(f"{hub.address}/admin")
    await assert_shows_as_text_and_fits(page, "its source is now new.example")
    assert JARGON.findall(await page.locator("main").inner_text()) == []
    await page.get_by_role("button", name="Confirm the move").click()
    await expect(page.get_by_role("status")).to_contain_text("is now this store's own")
    assert (await hub.run("push:market")).state == "done"
