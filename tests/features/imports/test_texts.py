"""A file's text stays text: on the shop, and wherever an operator reads it."""

import asyncio
import html
import json
import os
import pty
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.sanitising import sanitised
from tests.support.batch_shop import BatchShop
from tests.support.grocery import Grocer, counts, remarks, table

ACCOUNT, PATTERN, VIDEO = "[woocommerce_my_account]", '<!-- wp:block {"ref":1} /-->', "https://video.example/1"
INERT_ACCOUNT = "&#091;woocommerce_my_account]"


def only(grocer, **settings):
    grocer.hub.settings["imports"] = {"feed": settings}


async def test_shortcodes_blocks_and_embeds_stay_text_unless_they_are_trusted(grocer):
    fields = dict.fromkeys(("name", "button_text", "categories", "attribute:Kind"), "Line")
    fields |= {"description": "Text", "short_description": "Text", "purchase_note": "{Line} [our_notice]"}
    fields["attribute:Pack"] = {"column": "Line", "local": True}
    only(grocer, match={"sku": "SKU", "parent": "Of"}, fields=fields)
    line = f"Tea [2 pack] {ACCOUNT}"
    text = f'{line}\n{VIDEO}\n{PATTERN}<p>[<!-- -->gallery] <a href="{VIDEO}">{VIDEO}</a></p>'
    text += '<a href="/[embed]" title="&#91;embed]"></a>'
    rows = [("SKU", "Of", "Line", "Text"), ("T[M8]", "", line, text), ("V", "T[M8]", line, text)]
    run = await grocer.run("feed", file := table(*rows, (ACCOUNT, "", "A", ""), ("D", "", "Deep", "<div>" * 600)))
    assert remarks(run) == {
        8: "its SKU holds a shortcode, which WordPress would run",
        9: "its description has HTML that is nested more than 500 deep",
    }
    shop, product, variation = grocer.shop, grocer.id_of("T[M8]", "_sku"), grocer.id_of("V", "_sku")
    inert_line = f"Tea [2 pack] {INERT_ACCOUNT}"
    inert_text = f'{inert_line}\nhttps&#058;//video.example/1\n<p>&#091;gallery] <a href="{VIDEO}">{VIDEO}</a></p>'
    inert_text += '<a href="/%5Bembed]" title="[\u2060embed]"></a>'
    assert html.unescape(inert_line) == line
    assert [shop.column(product, "post_title"), shop.meta(product, "_button_text")] == [inert_line] * 2
    assert shop.terms(product, "product_cat") == shop.terms(product, "pa_kind") == {inert_line}
    assert shop.meta(product, "_purchase_note") == f"{inert_line} [our_notice]"
    assert shop.meta(variation, "attribute_pack") == line.replace("[w", "[\u2060w")
    descriptions = [shop.column(product, "post_content"), shop.column(product, "post_excerpt")]
    descriptions.append(shop.meta(variation, "_variation_description"))
    assert [one.replace("\\n", "\n") for one in descriptions] == [inert_text] * 3
    assert counts(await grocer.run("feed", file)) == {"unchanged": 2, "rejected": 2}

    grocer.hub.settings["imports"]["feed"]["trusted_html"] = True
    await grocer.run("feed", table(*rows))
    assert [shop.column(product, "post_title"), shop.column(product, "post_content").replace("\\n", "\n")] == [
        line,
        text,
    ]


async def test_the_shops_own_export_leaves_its_shortcodes_and_blocks(grocer):
    shop, own = grocer.shop, f'<!-- wp:group -->[gallery ids="1,2"]\r\n{VIDEO}\r\n{PATTERN}<!-- /wp:group -->'
    whole = f"{own}<iframe src=x></iframe> <br />"
    shop.sql(f"UPDATE wp_posts SET post_title = 'Tea [Green]', post_content = x'{whole.encode().hex()}' WHERE ID = 14")
    shop.set_meta(14, _product_attributes='a:1:{s:4:"pack";a:2:{s:4:"name";s:4:"Pack";s:5:"value";s:5:"[Big]";}}')
    shop.sql("UPDATE wp_terms SET name = 'Teas [Loose]' WHERE name = 'Outdoor'")
    only(grocer)
    header = ["Type", "SKU", "Name", "Description", "Categories"]
    header += [f"Attribute 1 {part}" for part in ("name", "value(s)", "global")]

    async def import_with(description):
        row = (
            "simple",
            "SKU-0001",
            "Tea [Green]",
            description.replace("\n", "\\n"),
            "Teas [Loose]",
            "Pack",
            "[Big]",
            0,
        )
        await grocer.run("feed", table(header, row))
        return bytes.fromhex(shop.value("SELECT HEX(post_content) FROM wp_posts WHERE ID = 14")).decode()

    assert await import_with(whole) == whole
    assert shop.column(14, "post_title") == "Tea [Green]"
    assert '"[Big]"' in shop.meta(14, "_product_attributes")
    assert shop.value("SELECT COUNT(*) FROM wp_terms WHERE name LIKE 'Teas%'") == 1

    # Edited, it keeps what the product had, and gains nothing that runs.
    added = '<!-- wp:group {"x":1} -->New ' + ACCOUNT + "<!-- /wp:group -->"
    expected = own.replace("\r", "") + f"New {INERT_ACCOUNT}"
    assert await import_with(own + added) == expected


async def test_through_rest_a_variations_own_shortcode_is_known_though_it_is_listed_rendered(make_hub):
    with BatchShop() as shop:
        variation = next(one for one in shop.variations.values() if one["sku"] and one["parent_id"] in shop.products)
        shop.products[variation["parent_id"]]["variations"] = [variation["id"]]
        variation |= {"description": "<table>Sizes</table>", "attributes": []}
        shop.objects[f"wc/v3/products/{variation['id']}"] = {"description": "[size_chart]"}
        only(grocer := Grocer(make_hub(shop)), match={"sku": "SKU"}, fields={"description": "Text"}, creates=False)
        run = await grocer.run("feed", table(("SKU", "Text"), (variation["sku"], "New [size_chart]")), dry_run=True)
        changes = {one.field: (one.before, one.after) for one in run.progress.differences}
        assert changes["_variation_description"] == ("[size_chart]", "New [size_chart]")


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ("<div>" * 50_000, "more than 20,000 HTML tags"),
        ("<div></span>" * 5000, "nested more than 500"),
        ("<p " + " ".join(f"a{number}" for number in range(50_000)) + ">", "more than 5,000 words"),
        (f'<div><b title="{"x" * 50_000}"></div>' + "<p>x" * 5000, "never closed"),
    ],
    ids=["tags", "depth", "attributes", "copies"],
)
def test_html_that_is_slow_to_parse_is_refused(markup, message):
    with pytest.raises(UnreadableError, match=message):
        sanitised(markup)


def test_a_style_with_nothing_left_goes_as_it_does_in_wordpress():
    markup = '<p style="float:left" class="a">Type style="" <b style="color:red;top:0">here</b></p>'
    assert sanitised(markup) == '<p class="a">Type style="" <b style="color:red">here</b></p>'


def test_a_long_and_sloppy_table_is_no_such_html():
    assert sanitised("<table>" + "<tr><td><font size=2><span>1</td><td>2<br>" * 2000 + "</table>").count("<tr>") == 2000


STEERING = "\u202e\x9b31m\x1b]0;x\x07\u2066\r"
WORDS = "שלום\u200f می\u200cخواهم 👩\u200d🍳"


def is_tame(text):
    return not any(one in text.replace("\r\n", "") for one in ("\u202e", "\x9b", "\x1b]", "\x07", "\u2066", "\r"))


def on_a_terminal(hub, *arguments):
    reading, terminal = pty.openpty()
    process, shown = hub.fork(arguments, [os.ttyname(terminal)] * 2), b""
    os.set_blocking(reading, False)
    while True:
        is_last_look = process.poll() is not None
        with suppress(BlockingIOError):
            while True:
                shown += os.read(reading, 65536)
        if is_last_look:
            break
        time.sleep(0.02)
    os.close(reading), os.close(terminal)
    return shown.decode().replace("\r\n", "\n")


async def test_control_and_direction_characters_reach_no_operator_raw(grocer):
    hub = grocer.hub
    only(grocer, match={"sku": "SKU"}, fields={"name": "Name", "regular_price": "Price"})
    hub.shop.set_post(14, post_title=f"Old{STEERING}")
    file = grocer.save(table(("SKU", "Name", "Price"), ("SKU-0001", WORDS, "230"), ("A\u202eB", "B", STEERING + "x")))
    run = await grocer.run("feed", file)
    assert hub.shop.column(14, "post_title") == WORDS

    outputs = [hub.command(*words) for words in (("diff", run.id, "--json"), ("diff", run.id), ("report", run.id))]
    outputs.append(hub.command("import", "feed", hub.folder / f"no{STEERING}file"))
    assert f"Old{STEERING}" in [one["before"] for one in json.loads(outputs[0].stdout)]
    shown = [one.stdout + one.stderr for one in outputs]
    shown.append(await asyncio.to_thread(on_a_terminal, hub, "files", "feed", run.progress.imported.file_id))
    client = await hub.start()
    shown.append((await client.admin("GET", f"/runs/{run.id}")).text)
    shown += [(await client.admin("GET", f"/admin/runs/{run.id}{part}")).text for part in ("", "/report")]
    assert [(is_tame(text), "\\u202e" in text) for text in shown] == [(True, True)] * len(shown)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_logs_escape_them_too(is_terminal):
    script = (
        "import logging, sys; from shopsync.core.logs import configure_logs, log;"
        f"sys.stderr.isatty = lambda: {is_terminal}; configure_logs('info');"
        f"log.info('event', one={STEERING!a}, many=[{STEERING!a}]); logging.error({STEERING!a})"
    )
    logged = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr.decode()
    assert (is_tame(logged), logged.count("\\u202e")) == (True, 3)
