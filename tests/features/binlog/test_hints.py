"""Which writes become hints, which a scan, and which nothing. Product 14 is simple, and 112 has variation 113."""

import asyncio
import gc
import json

import pytest
from pymysqlreplication.row_event import RowsEvent

from shopsync.core.logs import configure_logs
from shopsync.features.binlog import transaction
from shopsync.features.binlog.changes import RowFilter
from tests.support.binlog import FollowedHub
from tests.support.client import eventually
from tests.support.hub import RARELY
from tests.support.marketplaces import Receiver, Seller
from tests.support.repricing import Buyer
from tests.support.servers import MySQL
from tests.support.shop import Shop, listed

NOTHING = set(), False
SCAN = set(), True


def add_post(shop, post_id, post_type, parent=0):
    shop.sql(
        "INSERT INTO wp_posts (ID, post_type, post_status, post_parent, post_title, post_date)"
        f" VALUES ({post_id}, '{post_type}', 'publish', {parent}, 'New', NOW())"
    )


async def test_silent_writes_reach_the_feed_by_hints_that_are_no_webhooks(followed, shop):
    await followed.start()
    practitioner = min(shop.public_ids("practitioner"))
    shop.set_price(14, "199.00")
    shop.set_post(17, post_title="Renamed")
    shop.set_post(18, post_status="draft")
    shop.set_meta(practitioner, city="Gdańsk")
    shop.sql("DELETE FROM wp_term_relationships WHERE object_id = 19 AND term_taxonomy_id = 20")
    add_post(shop, 9000, "product")
    assert await followed.catch_up() == ({14, 17, 18, 19, practitioner, 9000}, False)
    client = followed.client
    assert await client.shows(14, price="199.00")
    assert await client.shows(17, name="Renamed")
    assert not await client.data(18)
    assert await client.shows(19, categories=[])
    assert await client.shows(9000, name="New")
    assert (await client.data(practitioner, "practitioners"))["fields"]["city"] == "Gdańsk"
    status = await client.status()
    assert [one["last_webhook_at"] for one in status["collections"].values()] == [None, None]
    assert not [one for one in status["concerns"] if one["subject"] == "binlog"]
    assert (await followed.card()).facts[0].startswith("read to binlog.")


async def test_variations_images_and_grouped_products_reach_the_records_that_show_them(followed, shop):
    await followed.start()
    follower = await followed.client.follower()
    shop.set_price(113, "7.00")
    shop.set_post(120, post_parent=126)
    shop.sql("DELETE FROM wp_posts WHERE ID = 134")
    shop.set_post(15, post_status="private")
    assert await followed.catch_up() == ({112, 119, 126, 133, 15, 111}, False)
    assert set(await follower.news()) >= {-15, 112, 119, 126, 133}

    shop.set_meta(13, _wp_attachment_image_alt="A new text")
    records = follower.records | (await followed.client.follower("practitioners")).records
    with_image = {id_ for id_, data in records.items() if '"id": 13, "src"' in json.dumps(data)}
    assert 20 in with_image
    assert await followed.catch_up() == (with_image, False)
    assert (await followed.client.data(20))["images"][0]["alt"] == "A new text"


async def test_a_renamed_term_hints_its_records_and_a_changed_option_is_left_to_a_scan(followed, shop, monkeypatch):
    monkeypatch.setattr("shopsync.features.binlog.hinting._PAGE_SIZE", 7)
    await followed.start()
    follower = await followed.client.follower()
    shop.sql("UPDATE wp_terms SET name = 'Renamed' WHERE term_id = 19")
    hinted, is_scanned = await followed.catch_up()
    assert is_scanned
    # `catch_up` edits 21, and 111 is a group whose children have the term.
    assert hinted - {111} == set(await follower.news()) - {21}
    assert (await followed.client.data(14))["categories"][0]["name"] == "Renamed"
    shop.set_option("woocommerce_manage_stock", "no")
    assert await followed.catch_up() == SCAN
    await eventually(lambda: followed.state()["scan_reason"] == "a row of options changed")
    assert "a row of options changed" in (await followed.card()).facts[1]


async def test_what_no_record_uses_causes_nothing(followed, shop):
    await followed.start()
    add_post(shop, 9000, "shop_order")
    shop.set_meta(9000, _order_total="10", _price="10")
    add_post(shop, 9001, "revision", parent=14)
    add_post(shop, 9002, "attachment")
    shop.set_meta(9002, _wp_attached_file="new.jpg")
    shop.set_meta(14, _edit_lock="1:1", _supplier_cost="1")
    shop.sql(
        "UPDATE wp_posts SET post_modified = NOW(), comment_count = 3 WHERE ID = 14;"
        " UPDATE wp_term_taxonomy SET count = count + 1; INSERT INTO wp_terms (name, slug) VALUES ('New', 'new');"
        " INSERT INTO wp_termmeta (term_id, meta_key, meta_value) VALUES (19, 'product_count_product_cat', 3);"
        " INSERT INTO wp_options (option_name, option_value) VALUES ('_transient_home', 'home');"
        " CREATE TABLE wp_woocommerce_sessions (id INT PRIMARY KEY); INSERT INTO wp_woocommerce_sessions VALUES (1)"
    )
    assert await followed.catch_up() == NOTHING


async def test_other_databases_and_prefixes_are_not_decoded_and_saving_the_position_feeds_no_loop(
    shop, make_hub, redis, mariadb, monkeypatch
):
    followed = await FollowedHub(make_hub(shop, redis), monkeypatch).start()
    tables, rows = [], transaction._rows
    monkeypatch.setattr(transaction, "_rows", lambda table, event: tables.append(event.table) or rows(table, event))
    other = Shop(mariadb)
    other.set_price(14, "1.00")
    other.sql("TRUNCATE wp_postmeta")
    other.drop()
    shop.sql("CREATE TABLE wp_2_postmeta (id INT PRIMARY KEY)")
    shop.sql("INSERT INTO wp_2_postmeta VALUES (14); TRUNCATE wp_2_postmeta")
    assert await followed.catch_up() == NOTHING
    assert tables == ["wp_posts"] * 2, "only the two edits with which the test catches up"

    saves = set()
    for _ in range(20):
        saves.add(followed.state()["seen_at"])
        await asyncio.sleep(0.05)
    assert len(saves) <= 3, "it saves every five seconds"


async def test_a_change_is_not_read_before_it_is_visible(followed, shop, mariadb):
    """A server that waits for a semi-synchronous replica has sent the transaction, and not yet committed it."""
    await followed.start()
    if isinstance(mariadb, MySQL):
        mariadb.sql("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
    switch = f"SET GLOBAL rpl_semi_sync_{'source' if isinstance(mariadb, MySQL) else 'master'}"
    mariadb.sql(f"{switch}_wait_point = AFTER_SYNC; {switch}_timeout = 1500; {switch}_enabled = ON")
    try:
        await asyncio.to_thread(shop.set_price, 14, "199.00")
    finally:
        mariadb.sql(f"{switch}_enabled = OFF")
    assert await followed.catch_up() == ({14}, False)
    assert await followed.client.shows(14, price="199.00")


async def test_where_the_server_cannot_tell_what_is_visible_a_change_is_read_twice(followed, shop, monkeypatch):
    async def cannot_tell(*_):
        return None

    await followed.start()
    monkeypatch.setattr("shopsync.features.binlog.server.LogServer.is_visible", cannot_tell)
    shop.set_price(14, "198.00")
    await followed.shows(14, price="198.00")
    # The first read has missed this, as it would a late commit.
    shop.sql("SET sql_log_bin = 0; UPDATE wp_postmeta SET meta_value = 199 WHERE post_id = 14 AND meta_key = '_price'")
    await eventually(lambda: followed.hub.store_sql("SELECT 1 FROM due_work WHERE queue = 'second-reads'"))
    followed.hub.store_sql("UPDATE due_work SET due_at = 0")
    await followed.shows(14, price="199")


async def test_a_mass_deletion_is_held_and_a_few_deletions_pass(followed, shop):
    await followed.start()
    shop.sql("DELETE FROM wp_posts WHERE ID = 14")
    await followed.catch_up()
    assert not await followed.client.data(14)
    follower = await followed.client.follower()
    shop.sql(f"DELETE FROM wp_posts WHERE ID IN {listed(range(22, 62))}")
    await followed.catch_up()
    assert min(await follower.news()) > 0, "none is removed"
    assert any("is held" in problem for problem in (await followed.client.status())["problems"])


async def test_a_huge_transaction_is_left_to_a_scan_and_not_decoded_whole(followed, shop, monkeypatch):
    await followed.start()
    noted, note = [], RowFilter.note
    monkeypatch.setattr(RowFilter, "note", lambda *arguments: noted.append(1) or note(*arguments))
    monkeypatch.setattr(transaction, "MOST_ROWS", 100)
    edit = "UPDATE wp_postmeta SET meta_id = meta_id + 100000"
    shop.sql(f"BEGIN; {edit}; UPDATE wp_posts SET post_title = 'Renamed' WHERE ID = 14; COMMIT")
    assert await followed.catch_up() == SCAN
    assert await followed.client.shows(14, name="Renamed")
    assert len(noted) < 500 < shop.value("SELECT COUNT(*) FROM wp_postmeta")
    assert not [one for one in gc.get_objects() if type(one) in RowsEvent.__subclasses__()], "no event stays in memory"

    noted.clear()
    monkeypatch.setattr(transaction, "MOST_BYTES", 50_000)
    shop.set_post(14, post_content="long " * 20_000)
    assert await followed.catch_up() == SCAN
    assert len(noted) == 2, "only the two edits with which the test catches up"


async def test_truncating_altering_and_restoring_bring_a_scan_and_the_log_is_followed_on(followed, shop):
    await followed.start()
    shop.sql("TRUNCATE wp_termmeta")
    assert await followed.catch_up() == SCAN
    shop.sql("ALTER TABLE wp_postmeta ADD added INT FIRST")
    assert await followed.catch_up() == SCAN
    shop.set_price(14, "199.00")
    assert await followed.catch_up() == ({14}, False)

    shop.load("shop.sql")
    await followed.shows(14, price="230.49")
    await followed.catch_up()
    shop.set_price(14, "198.00")
    assert await followed.catch_up() == ({14}, False)


@pytest.mark.parametrize("setting", ["binlog_format = STATEMENT", "binlog_row_image = MINIMAL"])
async def test_a_session_that_logs_less_than_whole_rows_brings_a_scan(followed, shop, setting):
    await followed.start()
    shop.sql(f"SET {setting}; UPDATE wp_postmeta SET meta_value = 199 WHERE post_id = 14 AND meta_key = '_price'")
    assert await followed.catch_up() == SCAN
    assert await followed.client.shows(14, price="199")


async def test_any_bytes_are_followed_and_no_value_reaches_the_logs_or_the_store(followed, shop, capfd, monkeypatch):
    configure_logs("debug")
    followed.settings["collections"]["products"] = {"fields": ["größe"]}
    shop.sql("ALTER TABLE wp_postmeta MODIFY meta_key VARCHAR(255) CHARSET latin1, MODIFY meta_value LONGBLOB")
    await followed.start()
    shop.sql(
        "INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES (15, x'81ff', CONCAT('SECRET', x'ff00c3'))"
    )
    shop.set_post(17, post_password="SECRET", post_title="SECRET 🙂")
    shop.sql("INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES (14, 'größe', '')")
    assert await followed.catch_up() == ({14, 17}, False)

    def fail(row_filter, changes, table, before, after):
        if table == "options":
            raise ValueError(after["option_value"])
        note(row_filter, changes, table, before, after)

    note = RowFilter.note
    monkeypatch.setattr(RowFilter, "note", fail)
    shop.set_option("blogname", "SECRET")
    assert (await followed.catch_up())[1]
    shop.sql("ALTER TABLE wp_terms COMMENT 'SECRET'")
    assert (await followed.catch_up())[1]
    await followed.hub.stop()
    logs = "".join(capfd.readouterr())
    with capfd.disabled():
        configure_logs("info")
    assert "can't be decoded (ValueError)" in logs
    assert "SECRET" not in logs
    assert not [file for file in followed.hub.folder.glob(".shopsync/*.db*") if b"SECRET" in file.read_bytes()]


async def test_a_silent_cost_is_repriced_and_the_new_price_starts_nothing(followed, shop):
    Buyer(followed.hub)
    await followed.start()
    await eventually(lambda: "done" in followed.runs("reprice"))
    await followed.catch_up()
    price = shop.meta(14, "_price")
    await followed.shows(14, price=price)

    shop.set_meta(14, _supplier_cost="80")
    await eventually(lambda: shop.meta(14, "_price") != price)
    await followed.shows(14, price=shop.meta(14, "_price"))
    assert await followed.catch_up() == ({14}, False)

    # New rules rewrite every price, and the writer announces those itself.
    await followed.hub.stop()
    followed.settings["repricing"]["markup"] = {"percent": 25}
    price, followed.client = shop.meta(14, "_price"), await followed.hub.start()
    await eventually(lambda: shop.meta(14, "_price") != price)
    await followed.shows(14, price=shop.meta(14, "_price"))
    assert await followed.catch_up() == NOTHING


async def test_another_installations_writes_are_hints(followed, shop, make_hub):
    await followed.start()
    await Buyer(make_hub(shop)).reprice()
    hinted, _ = await followed.catch_up()
    assert 14 in hinted
    assert await followed.client.shows(14, price=shop.meta(14, "_price"))


async def test_silent_costs_reach_a_marketplace_through_its_gate(followed, shop, monkeypatch):
    def price():
        return receiver.listings.get("SKU-0001", {}).get("price")

    with Receiver() as receiver:
        Seller(followed.hub, receiver, price={"base": "cost", "markup": {"percent": 50}})
        await followed.start()
        await eventually(lambda: price() == "108.00")
        shop.set_meta(14, _supplier_cost="80")
        await eventually(lambda: price() == "120.00")

        costs = "UPDATE wp_postmeta SET meta_value = meta_value * {} WHERE meta_key = '_supplier_cost'"
        with monkeypatch.context() as patch:
            patch.setattr(transaction, "MOST_ROWS", 10)
            shop.sql(costs.format(1.1))
            await eventually(lambda: price() == "132.00")

        shop.sql(costs.format(0.01))
        await eventually(lambda: "held" in followed.runs("push:market"))
        assert price() == "132.00"
        await followed.hub.stop()


async def test_an_import_that_creates_and_changes_products_causes_no_hint_and_no_scan(followed, shop, tmp_path):
    fields = {name: name for name in ("name", "regular_price", "stock_quantity")}
    source = {"folder": str(tmp_path), "pattern": "*.csv", "settle_seconds": 0}
    pos = {"source": source, "schedule": RARELY, "match": {"sku": "sku"}, "fields": fields, "decimal_mark": "."}
    followed.settings["imports"] = {"pos": pos}
    await followed.start()
    (tmp_path / "list.csv").write_text("sku,name,regular_price,stock_quantity\nSKU-0001,Old,229.00,5\nNEW,New,1.00,5\n")
    await followed.client.outcome(await followed.client.start_job("import:pos"))
    await followed.shows(14, price="229.00")
    await followed.shows(max(shop.public_ids()), sku="NEW")
    assert await followed.catch_up() == NOTHING


async def test_compressed_events_bring_a_scan(followed, shop, mariadb):
    await followed.start()
    switch = "binlog_transaction_compression" if isinstance(mariadb, MySQL) else "GLOBAL log_bin_compress"
    edit = "UPDATE wp_posts SET post_title = 'Renamed', post_content = REPEAT('long ', 1000) WHERE ID = 14"
    shop.sql(f"SET {switch} = ON; {edit}; SET {switch} = OFF")
    await followed.shows(14, name="Renamed")
    assert await followed.catch_up() == SCAN
