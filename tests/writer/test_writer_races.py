"""The writer beside a shop that sells, and beside a former self that was paused or killed."""

import asyncio
import random
from collections import Counter
from contextlib import aclosing
from functools import cache

import asyncmy
import pytest

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import in_background
from shopsync.runs.lease import LeaseLostError
from shopsync.settings.sites import WritableSite
from shopsync.writer import sql_sink
from shopsync.writer.changes import Fate, PostChange, StockMode
from shopsync.writer.target import Target
from tests.support.accidents import SmallBatches
from tests.support.client import eventually
from tests.support.modes import thorough
from tests.support.servers import MySQL
from tests.support.site import with_writer, write

# As WooCommerce reduces stock.
SALE = "UPDATE wp_postmeta SET meta_value = meta_value - 1 WHERE post_id = %s AND meta_key = '_stock'"


def connect(site, **options):
    return asyncmy.connect(host="127.0.0.1", port=site.mariadb.port, user="root", db=site.database, **options)


@pytest.fixture
async def hub(embedded, site):
    embedded.shop.keep_only(15)
    site.load("shop.sql")
    return await embedded.mirror_to(site)


async def test_a_stream_that_loses_its_connection_is_an_outage_and_no_traceback(site, caplog):
    site.load("shop.sql")
    target = Target("the site", WritableSite(database_url=site.url))

    async def break_off():
        async with target.reading() as sql:
            ((own,),) = await sql.rows("SELECT CONNECTION_ID()")
            kill_once = cache(lambda: site.sql(f"KILL {own}"))
            await sql.stream(lambda rows: kill_once(), "SELECT REPEAT('x', 1000) FROM {postmeta}, {posts}")

    async with aclosing(target):
        with pytest.raises(UnavailableError, match="Lost connection"):
            await break_off()
        async with target.reading() as sql:
            assert list(await sql.ids("SELECT 1 UNION SELECT 2 UNION SELECT 3")) == [1, 2, 3]
    assert "Error closing cursor" not in caplog.text


@pytest.mark.parametrize("lock_wait", [0, pytest.param(1, marks=thorough)], ids=["MariaDB", "waiting as MySQL must"])
async def test_no_sale_is_lost_or_deadlocked_while_prices_and_stock_are_written(embedded, site, monkeypatch, lock_wait):
    if isinstance(site.mariadb, MySQL) and not lock_wait:
        pytest.skip("MySQL allows no lock timeout of 0")
    monkeypatch.setattr("shopsync.store.dialect._LOCK_WAIT_SECONDS", lock_wait)
    site.load("shop.sql")
    hub = await embedded.mirror_to(site)
    ids, sold = list(range(14, 54)), Counter()

    def changes(turn):
        # A sale price comes and goes, so that meta rows are inserted and deleted.
        values = {"regular_price": "90", "sale_price": str(turn) if turn % 2 else "", "stock_quantity": 100_000 + turn}
        return [PostChange(id=id_, values=values | {"manage_stock": True}, stock_mode=StockMode.FOLLOW) for id_ in ids]

    async def sell():
        async with connect(site, autocommit=True) as connection:
            while not is_over:
                await connection.cursor().execute(SALE, (id_ := random.choice(ids),))
                sold[id_] += 1
                await asyncio.sleep(0.002)

    await write(hub, *changes(0))
    is_over = False
    async with in_background(sell(), sell(), sell()) as sellers:
        for turn in range(1, 11):
            assert {result.fate for result in await write(hub, *changes(turn))} == {Fate.CHANGED}
        is_over = True
        await asyncio.gather(*sellers)
    assert sold.total() > 100
    stock = site.sql(
        "SELECT post_id, meta_value FROM wp_postmeta WHERE meta_key = '_stock' AND post_id BETWEEN 14 AND 53"
    )
    assert {int(id_): 100_010 - int(quantity) for id_, quantity in stock} == {id_: sold[id_] for id_ in ids}


async def test_a_sale_between_reading_and_writing_is_seen(hub, site, monkeypatch):
    site.set_meta(15, _stock="1")
    create_posts = sql_sink.create_posts

    async def sell_the_last_one(*arguments):
        monkeypatch.undo()
        site.sql(SALE % 15)
        await create_posts(*arguments)

    monkeypatch.setattr(sql_sink, "create_posts", sell_the_last_one)
    await write(hub, PostChange(id=15, values={"regular_price": "5", "manage_stock": True}))
    assert (site.meta(15, "_stock"), site.meta(15, "_stock_status")) == ("0", "outofstock")


async def test_mending_a_lookup_row_does_not_undo_a_sale(hub, site, monkeypatch):
    await write(hub, PostChange(id=15, values={"manage_stock": True, "stock_quantity": 7}))
    look_up = "UPDATE wp_wc_product_meta_lookup SET stock_quantity = %d WHERE product_id = 15"
    site.sql(look_up % 99)
    save_posts = sql_sink.save_posts

    async def sell_first(*arguments):
        monkeypatch.undo()
        site.sql(f"{SALE % 15}; {look_up % 6}")
        await save_posts(*arguments)

    monkeypatch.setattr(sql_sink, "save_posts", sell_first)
    await write(hub, PostChange(id=15, values={"manage_stock": True}))
    assert site.value("SELECT stock_quantity FROM wp_wc_product_meta_lookup WHERE product_id = 15") == 6


@pytest.mark.parametrize(
    ("values", "gone"),
    [
        ({"backorders": "no"}, ("wc_product_meta_lookup WHERE product_id",)),
        (
            {"regular_price": "5"},
            ("wc_product_meta_lookup WHERE product_id", "postmeta WHERE post_id", "posts WHERE ID"),
        ),
    ],
    ids=["the row alone", "the product"],
)
async def test_a_lookup_row_that_is_deleted_during_a_write_never_comes_back_half_empty(
    hub, site, monkeypatch, values, gone
):
    await write(hub, PostChange(id=15, values=values))
    site.sql("UPDATE wp_wc_product_meta_lookup SET min_price = 99, stock_quantity = 99 WHERE product_id = 15")
    row = "SELECT sku FROM wp_wc_product_meta_lookup WHERE product_id = 15"
    before, save_posts = site.sql(row), sql_sink.save_posts

    async def delete_first(*arguments):
        monkeypatch.undo()
        site.sql("; ".join(f"DELETE FROM wp_{rows} = 15" for rows in gone))
        await save_posts(*arguments)

    monkeypatch.setattr(sql_sink, "save_posts", delete_first)
    await write(hub, PostChange(id=15, values=values))
    assert site.sql(row) == (before if site.sql("SELECT 1 FROM wp_posts WHERE ID = 15") else [])


async def test_a_locked_product_is_set_aside_and_holds_up_no_other(hub, site, monkeypatch):
    monkeypatch.setattr(sql_sink, "_PATIENCE_SECONDS", 0.3)
    async with connect(site) as checkout:
        await checkout.cursor().execute("SELECT 1 FROM wp_postmeta WHERE meta_id = 80 FOR UPDATE")
        values = {"regular_price": "5", "backorders": "no"}
        results = await write(hub, *(PostChange(id=id_, values=values) for id_ in (15, 16, 17)))
    assert [result.fate for result in results] == [Fate.CHANGED, Fate.BUSY, Fate.CHANGED]
    assert [site.meta(id_, "_price") for id_ in (15, 16, 17)] == ["5", "266.00", "5"]


async def test_a_price_alone_is_written_while_a_checkout_has_the_stock(hub, site):
    async with connect(site) as checkout:
        await checkout.cursor().execute("SELECT 1 FROM wp_postmeta WHERE meta_id = 80 FOR UPDATE")
        await write(hub, PostChange(id=16, values={"regular_price": "5"}))
    assert site.meta(16, "_price") == "5"


async def test_the_lookup_rows_of_other_products_may_be_locked(hub, site):
    async with connect(site) as checkout:
        await checkout.cursor().execute("UPDATE wp_wc_product_meta_lookup SET stock_quantity = 1 WHERE product_id = 99")
        changes = (PostChange(id=id_, values={"regular_price": "300"}) for id_ in range(14, 99))
        assert {result.fate for result in await write(hub, *changes)} == {Fate.CHANGED}


async def test_a_writer_that_lost_its_lease_commits_nothing(hub, site):
    before = site.checksums()

    async def write_too_late(writer, lease):
        hub.store_sql(f"UPDATE runs SET fence = fence + 1, state = 'done' WHERE id = {lease.run_id}")
        with pytest.raises(LeaseLostError):
            await writer.write([PostChange(id=15, values={"regular_price": "5"}), PostChange(post_type="post")], lease)
        return "refused"

    assert (await with_writer(hub, write_too_late))[1] == "refused"
    assert site.checksums() == before


@pytest.mark.parametrize("kind", ["embedded", "deployed"])
async def test_a_mirror_killed_again_and_again_creates_nothing_twice(kind, make_hub, shop, site, redis):
    hub = make_hub(shop, redis if kind == "deployed" else None)
    shop.grow(7)
    hub.settings["sync"]["lease_seconds"] = 1
    await hub.mirror_to(site)
    for _ in range(3):
        written, process = site.count("product"), hub.spawn("push", prepare=SmallBatches(50))

        async def has_written_more(written=written, process=process):
            return site.count("product") > written or process.poll() is not None

        await eventually(has_written_more)
        process.kill()
        process.wait()
    assert (await hub.push()).state == "done"
    assert site.copies().keys() == shop.public_ids()
    assert site.count("product") == len(shop.public_ids())
    assert site.value("SELECT SUM(count) FROM wp_term_taxonomy WHERE taxonomy = 'product_type'") == site.count(
        "product"
    )
