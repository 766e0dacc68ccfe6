"""Imports that are killed, that race each other, or that meet a sale."""

import asyncio
import json

import pytest

from shopsync.features.imports.file_import import ProductFileImport
from shopsync.writer import sql_sink
from tests.support.accidents import SmallBatches
from tests.support.client import eventually
from tests.support.grocery import Grocer, catalogue_text, counts, item, many_articles
from tests.support.modes import thorough

TWINS = (
    "SELECT COUNT(*) - COUNT(DISTINCT meta_value) FROM wp_postmeta"
    " WHERE meta_key IN ('_sku', '_global_unique_id') AND meta_value <> ''"
)


@pytest.mark.parametrize("is_deployed", [pytest.param(False, marks=thorough), True])
async def test_two_imports_create_the_same_products_while_one_is_killed_and_rerun(site, make_hub, request, is_deployed):
    grocer = Grocer(make_hub(site, request.getfixturevalue("redis") if is_deployed else None))
    hub, rows = grocer.hub, 800
    hub.settings["sync"]["lease_seconds"] = 1
    catalogue = grocer.save(catalogue_text(many_articles(rows)), "catalogue.csv")
    await grocer.service()

    killed = hub.spawn("import", "catalogue", catalogue, prepare=SmallBatches(100))
    await eventually(lambda: site.count("product"))
    killed.kill()
    killed.wait()
    assert 0 < site.count("product") < rows
    rerun = hub.spawn("import", "catalogue", catalogue, "--json", prepare=SmallBatches(100))
    await grocer.pos([item(number) for number in range(rows, 0, -2)])
    output = await asyncio.to_thread(rerun.output)

    assert (rerun.wait(), site.count("product"), site.value(TWINS)) == (0, rows, 0)
    assert json.loads(output)["progress"]["imported"]["rows"]["rejected"] == 0
    assert (await hub.service.runs.get(1)).state == "done"
    assert site.value("SELECT COUNT(*) FROM wp_posts WHERE post_title LIKE BINARY 'ŻUREK %'") == 0
    assert site.value("SELECT COUNT(*) FROM wp_wc_product_meta_lookup WHERE stock_quantity = 10") == rows // 2
    assert site.value("SELECT SUM(count) FROM wp_term_taxonomy WHERE taxonomy = 'product_brand'") == rows
    assert hub.store_sql("SELECT size FROM collections") == [[str(rows)]]


async def test_two_hubs_that_create_one_sku_together_make_one_product(site, make_hub, monkeypatch):
    write, both_have_read = ProductFileImport.write, asyncio.Barrier(2)

    async def write_together(*arguments, **options):
        await both_have_read.wait()
        return await write(*arguments, **options)

    monkeypatch.setattr(ProductFileImport, "write", write_together)
    grocers = [Grocer(make_hub(site)) for _ in range(2)]
    for grocer in grocers:
        await grocer.service()
    runs = await asyncio.gather(*(one.pos([item(1, EAN=None), item(2, Kod=None)]) for one in grocers))
    assert sorted(map(list, map(counts, runs))) == [["created"], ["unchanged"]]
    assert site.count("product") == 2


async def test_a_sale_in_the_middle_of_a_batch_is_not_undone(grocer, monkeypatch):
    await grocer.pos([item(1)])
    save, sales = sql_sink.save_posts, [1]

    async def sell_first(*arguments):
        if sales and sales.pop():
            grocer.shop.sql(
                f"UPDATE wp_postmeta SET meta_value = 0 WHERE post_id = {grocer.id_of(1)} AND meta_key = '_stock'"
            )
        await save(*arguments)

    monkeypatch.setattr(sql_sink, "save_posts", sell_first)
    await grocer.pos([item(1, Cena="13,00")])
    assert [grocer.meta(1, key) for key in ("_price", "_stock", "_stock_status")] == ["13.00", "0", "outofstock"]
