"""The dashboard answers an owner's questions, in the shop's words."""

import ast
import csv
import io
import re
from pathlib import Path
from types import SimpleNamespace

from playwright.async_api import expect

import shopsync
from shopsync.app.cli import output
from shopsync.app.dashboard.differences import changed_posts
from shopsync.app.dashboard.words import Words
from shopsync.app.ops.site_names import PostName
from shopsync.runs.run import Difference
from shopsync.wordpress import php
from tests.support.client import ADMIN_TOKEN
from tests.support.dashboard import Page, assert_shows_as_text_and_fits, phone, session
from tests.support.grocery import article, catalogue_text, counts, gtin


def test_no_message_names_a_command_but_by_its_advice():
    package = Path(shopsync.__file__).parent
    for path in package.rglob("*.py"):
        if re.search(r"doctor|^app/(cli|demo)/|^worker|^core/advice", path.relative_to(package).as_posix()):
            continue
        nodes = list(ast.walk(ast.parse(text))) if "`shopsync " in (text := path.read_text()) else []
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        assert [one for one in texts if "`shopsync " in one] == [], path


def test_jobs_have_titles_and_runs_are_links():
    words = Words([SimpleNamespace(run_titles={"push:blog": "Sending to blog", "images": "Taking images"})])
    assert words.title("push:blog:dry-run") == "Sending to blog (dry run)"
    assert words.title("push:old") == "old (no longer set up)"
    assert words.plain("<b> as run 12") == '&lt;b&gt; as <a href="/admin/runs/12">run 12</a>'
    assert words.plain("images: push:blog lacks images") == "“Taking images”: “Sending to blog” lacks images"
    assert words.plain('post_title is "post_title run 1"') == "Name is &#34;post_title run 1&#34;"


def test_changes_have_no_keys_or_stored_structures():
    fields = [("_price", "9", "8"), ("_tax_class", "", "zero"), ("_a", None, '["x","y"]'), ("_b", "a:1:{i:0;i:1;}", "")]
    size = {"name": "Size", "value": "S | M", "is_visible": 1, "is_variation": 1, "is_taxonomy": 0}
    colour = {"name": "pa_colour", "value": "", "is_visible": 0, "is_variation": 0, "is_taxonomy": 1}
    fields += [("_product_attributes", None, php.to_stored({"size": size, "pa_colour": colour}))]
    fields += [("_default_attributes", None, php.to_stored({"pa_colour": "red"}))]
    fields += [("_sale_price_dates_to", "", "1800000000"), ("product_visibility", None, "outofstock")]
    fields += [("_product_image_gallery", "7", "7,8")]
    names = {5: PostName("Mug", "M-1"), 7: PostName("Front", file="front.png")}
    (post,) = changed_posts([Difference("product", 5, "Mug", *one) for one in fields], names, "_cost")
    assert post.sku == "M-1"
    assert post.changes == [
        ("Price charged", "9", "8"),
        ("Tax class", "", "zero"),
        ("A", "", "x, y"),
        ("B", "1", ""),
        ("Attributes", "", "Size: S, M (for variations); Colour (not shown)"),
        ("Default attributes", "", "Colour: red"),
        ("Sale ends", "", "2027-01-15 08:00 UTC"),
        ("Gallery", "front.png", "front.png, image 8"),
    ]


def test_a_command_prints_names_as_they_were_typed():
    def line(*change):
        return output._difference(Difference("product", 5, "A &amp; B", *change))

    assert line("product_cat", None, "Mugs &amp; cups") == 'product 5 "A & B": product_cat: null -> "Mugs & cups"'
    for field, before, after in [("post_content", "", "&lt;"), ("post_title", "&", "&amp;"), ("url", "", "?a&copy=2")]:
        assert line(field, before, after).endswith(f'"{before}" -> "{after}"')


async def test_a_preview_speaks_of_prices_and_its_rejected_rows_can_be_mended(grocer):
    grocer.imports["catalogue"]["archive"] = []
    first = await grocer.catalogue([article(1, Cena="24,00")])
    grocer.shop.set_meta(grocer.id_of(1), _sku="Z-1")
    grocer.imports["catalogue"]["fields"]["regular_price"] = "Cena"
    grocer.imports["catalogue"]["on_create"].pop("regular_price", None)
    await grocer.hub.start()
    content = catalogue_text([article(1, Cena="29,50"), article(2, Cena="dużo", Opis="=1+1")]).encode("cp1250")
    async with phone() as page:
        await page.goto(f"{grocer.hub.address}/admin/imports/catalogue?from=mail")
        for token in ("a guess", ADMIN_TOKEN):
            await page.get_by_label("Admin token").fill(token)
            await page.get_by_role("button", name="Sign in").click()
        await expect(page).to_have_url(f"{grocer.hub.address}/admin/imports/catalogue?from=mail")
        await expect(page.get_by_role("link", name=f"run {first.id}")).to_be_visible()
        await page.locator("[type=file]").set_input_files({"name": "b.csv", "mimeType": "text/csv", "buffer": content})
        await page.get_by_role("button", name="Show its dry run").click()
        changes = page.locator("#differences tbody tr")
        await expect(changes).to_have_text([f"Żurek śląski 1 product {grocer.id_of(1)}, SKU Z-1 Price 24.00 → 29.50"])
        await assert_shows_as_text_and_fits(page, "Nothing is written yet")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Rejected rows").click()
        text = (await (await download.value).path()).read_text("utf-8")
        preview = page.url
        await page.get_by_role("button", name="Apply to the shop").click()
        await expect(page.get_by_role("button", name="Undo")).to_be_visible()
        await page.goto(preview)
        await assert_shows_as_text_and_fits(page, "Its file has since gone to run")
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (row["EAN"], row["Cena"], row["Opis"]) == (f"'{gtin(2)}", "dużo", "'=1+1")
    assert "dużo" in row["Why it was rejected"]
    mended = await grocer.run("catalogue", text.replace('"dużo",', '"5,00",', 1))
    assert (counts(mended), grocer.title(2)) == ({"created": 1}, "Żurek śląski 2")
    assert grocer.shop.sql(f"SELECT post_content FROM wp_posts WHERE ID = {grocer.id_of(2)}") == [["=1+1"]]


async def test_a_file_that_must_be_whole_downloads_whole_and_a_partial_undo_says_so(grocer):
    grocer.imports["catalogue"]["archive"] = ["missing"]
    await grocer.catalogue([article(1), article(2)])
    run = await grocer.catalogue([article(1, Nazwa="A"), article(2, Nazwa="B"), article(3, Cena="?")])
    grocer.shop.set_post(grocer.id_of(1), post_title="Changed by staff")
    undo = await grocer.undo(run)
    await grocer.hub.start()
    browser, _ = await session(grocer.hub)
    rows = list(csv.reader(io.StringIO((await browser.get(f"/admin/runs/{run.id}/rejected")).text)))
    assert [bool(row[-1]) for row in rows[1:]] == [False, False, True]
    assert f"partly undone by run {undo.id}" in (await Page.at(browser, f"/admin/runs/{run.id}")).text
    text = (await Page.at(browser, f"/admin/runs/{undo.id}")).text
    assert (f"undid run {run.id} only in part" in text, "Changed by staff Name changed since" in text) == (True, True)


async def test_a_held_run_links_to_the_one_that_replaced_it_and_a_rejected_one_says_what_to_do(grocer):
    await grocer.catalogue(map(article, range(1, 41)))
    first, second = [await grocer.catalogue([article(number)], state="held") for number in (1, 2)]
    await grocer.hub.start()
    browser, _ = await session(grocer.hub)
    replaced = await Page.at(browser, f"/admin/runs/{first.id}")
    assert replaced.html.xpath(f"//a[@href='/admin/runs/{second.id}']")
    assert replaced.html.find_class("badge")[0].text == "replaced"
    rejected = await (await Page.at(browser, f"/admin/runs/{second.id}")).press("Reject")
    assert "Mend the cause in the file, and upload it again" in rejected.text
    assert (rejected.html.find_class("badge")[0].text, "waits" in rejected.text) == ("rejected", False)
    assert "Żurek śląski 1 " in rejected.html.get_element_by_id("rejected").text_content()
    assert "These are the first 100 changes. The rest of the list is gone." in rejected.text


async def test_look_up_names_the_rule_that_keeps_a_product_off_a_mirror(embedded, site):
    embedded.shop.keep_only(14, 15)
    embedded.settings["mirrors"] = {"blog": {"database_url": site.url, "include": {"products": {"ids": [15]}}}}
    await embedded.start()
    browser, _ = await session(embedded)
    assert "kept off by the rule to include only ids: 15" in (await Page.at(browser, "/admin/records?q=14")).text
    assert "kept off" not in (await Page.at(browser, "/admin/records?q=15")).text
    assert "Sending to blog" in (await Page.at(browser, "/admin")).text


async def test_look_up_finds_names_in_any_case_and_hidden_records_and_a_variations_own_price(deployed):
    hub = deployed
    hub.shop.set_post(30, post_title="Żółty ser &amp; szynka")
    hub.shop.set_post(31, post_title="Secret teapot", post_status="draft")
    ((variation,),) = hub.shop.sql("SELECT post_id FROM wp_postmeta WHERE meta_key = '_sku' AND meta_value = 'var-1-2'")
    hub.shop.set_meta(int(variation), _price="987.65", _regular_price="987.65", _sale_price="")
    await hub.start()
    browser, _ = await session(hub)

    async def found(query):
        return (await Page.at(browser, f"/admin/records?q={query}")).text

    assert "Żółty ser & szynka" in await found("SZYNKA żółty")
    assert "Secret teapot" in await found("31")
    assert "Secret teapot" in await found("TEAPOT")
    text = await found("VAR-1-2")
    assert ("price 987.65" in text, text.count("Variation "), "hint" in text) == (True, 1, False)
    assert "No record" in await found("%25")


async def test_look_up_names_a_hidden_product_of_a_shop_that_is_read_by_rest(make_hub, rest_shop):
    hub = make_hub(rest_shop)
    hub.settings["collections"] = {}
    await hub.start()
    browser, _ = await session(hub)
    for query in ("100", "DRAFT not-public"):
        assert "NOT-PUBLIC draft product 100" in (await Page.at(browser, f"/admin/records?q={query}")).text
