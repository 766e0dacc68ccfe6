"""The incremental run finds every kind of change, and reads only that."""

import asyncio
import time

import asyncmy
import pytest

from shopsync.sources.database import source as database
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.database.walk import DatabaseWalk
from tests.support.client import eventually
from tests.support.modes import embedded_only
from tests.support.pause import Pause


async def test_products_that_share_a_timestamp_arrive_once_though_one_is_deleted_in_mid_walk(hub, monkeypatch):
    hub.shop.grow(3)
    hub.shop.sql("UPDATE wp_posts SET post_modified = '2026-12-01', post_modified_gmt = '2026-12-01'")
    expected = hub.shop.public_ids()
    hub.settings["sync"]["page_size"] = 7
    # Deployed, the first step only splits the walk into ranges.
    stored = "SELECT 1 FROM entries WHERE record_id = 15"
    has_read_it = Pause(monkeypatch, DatabaseWalk, "advance", when=lambda *_: hub.store_sql(stored))
    starting = asyncio.create_task(hub.start())
    await has_read_it.reached()
    hub.shop.delete([15])
    has_read_it.release()
    client = await starting

    follower = await client.follower(limit=7)
    follower.cursor = ""
    assert len(expected) > 250
    assert await follower.news() == sorted(expected)
    await hub.run()
    assert await follower.news() == [-15]


@pytest.mark.parametrize(
    ("zone", "local", "passes"),
    [
        ("America/New_York", "2026-11-01 01:30:00", ["2026-11-01 05:30:00", "2026-11-01 06:30:00"]),
        ("Europe/Warsaw", "2026-10-25 02:30:00", ["2026-10-25 00:30:00", "2026-10-25 01:30:00"]),
    ],
)
@embedded_only
async def test_edits_in_both_passes_of_the_repeated_hour_arrive(hub, zone, local, passes):
    hub.shop.set_option("timezone_string", zone)
    client = await hub.start()
    for price, gmt in zip(("7", "8"), passes, strict=True):
        hub.shop.set_price(15, price)
        hub.shop.set_post(15, post_modified=local, post_modified_gmt=gmt, post_date=local, post_date_gmt=gmt)
        await hub.run()
        times = {"date_created": local.replace(" ", "T"), "date_created_gmt": gmt.replace(" ", "T")}
        assert await client.shows(15, price=price, **times)


async def test_a_shop_with_a_bare_utc_offset_shows_its_own_time(embedded):
    embedded.shop.set_option("timezone_string", "")
    embedded.shop.set_option("gmt_offset", "5.75")
    client = await embedded.start()
    assert await client.shows(15, date_created="2027-01-01T15:10:44", date_created_gmt="2027-01-01T09:25:44")


@embedded_only
async def test_a_variation_changes_its_product_though_the_parent_is_untouched(hub, client):
    for price in ("10", "12"):
        hub.shop.set_price(113, price)
        await hub.run()
        product = await client.data(112)
        assert (product["price"], product["variations"][0]["price"]) == (price, price)


async def test_stock_set_by_sql_makes_one_entry_and_none_on_the_next_run(hub, client):
    hub.shop.set_meta(20, _stock="5")
    await hub.run()
    follower = await client.follower()
    hub.shop.sql("UPDATE wp_postmeta SET meta_value = '4' WHERE post_id = 20 AND meta_key = '_stock'")

    counts = (await hub.run()).progress.counts["products"]
    assert (counts.checked, counts.read, counts.changed) == (106, 1, 1)
    assert await follower.news() == [20]
    assert follower.records[20]["stock_quantity"] == 4
    await hub.run()
    assert await follower.news() == []


def is_in_food(record):
    return any(ancestor["id"] == 16 for term in record["categories"] for ancestor in term["ancestors"])


def shows_the_back_image(record):
    return any(image["id"] == 11 for image in record["images"])


# Each has its statement, and either the IDs of the records that it changes or a test for them.
SILENT_CHANGES = {
    "an ancestor's name": ("UPDATE wp_terms SET name = 'Food' WHERE term_id = 16", is_in_food),
    "an ancestor's parent": ("UPDATE wp_term_taxonomy SET parent = 20 WHERE term_id = 16", is_in_food),
    "an image's meta": ("UPDATE wp_postmeta SET meta_value = 'Back' WHERE meta_id = 10", shows_the_back_image),
    "a deleted image": ("DELETE FROM wp_posts WHERE ID = 11", shows_the_back_image),
    "a new link to a term": ("INSERT INTO wp_term_relationships VALUES (30, 8, 0)", [30]),
    "the case of a title": ("UPDATE wp_posts SET post_title = UPPER(post_title) WHERE ID = 31", [31]),
    "a hidden variation": ("UPDATE wp_posts SET post_status = 'private' WHERE ID = 120", [119]),
    "a published draft": ("UPDATE wp_posts SET post_status = 'publish' WHERE ID = 100", [100]),
    "a moved variation": ("UPDATE wp_posts SET post_parent = 126 WHERE ID = 113", [112, 126]),
    "two swapped values": (
        "UPDATE wp_postmeta SET meta_value = IF(meta_key = '_price', '20', '15.5')"
        " WHERE post_id = 84 AND meta_key IN ('_price', '_regular_price')",
        [84],
    ),
    "a new product with an old date": (
        "INSERT INTO wp_posts (ID, post_type, post_modified_gmt) VALUES (5, 'product', '2001-01-01')",
        [5],
    ),
}


@pytest.mark.parametrize("name", SILENT_CHANGES)
async def test_a_silent_change_is_read_and_nothing_else_is(embedded, name):
    change, ids = SILENT_CHANGES[name]
    follower = await (await embedded.start()).follower()
    if callable(ids):
        ids = sorted(record["id"] for record in filter(ids, follower.records.values()))
    embedded.shop.sql(change)
    run = await embedded.run()
    assert ids
    assert (await follower.news(), run.progress.counts["products"].read) == (ids, len(ids))
    assert (await embedded.run()).progress.counts["products"].read == 0


async def test_a_grouped_product_follows_the_sale_of_a_member(embedded):
    client = await embedded.start()
    embedded.shop.set_meta(16, _sale_price="1", _price="1")
    await embedded.run()
    assert await client.shows(111, on_sale=True)


@embedded_only
async def test_a_private_change_makes_no_entry(hub, client):
    follower = await client.follower()
    hub.shop.set_meta(15, _supplier_cost="1", internal_note="new", total_sales="9")
    hub.shop.set_post(15, post_modified="2030-01-01", post_modified_gmt="2030-01-01")
    hub.shop.set_meta(85, _sale_price="3")  # a sale that has not begun
    await client.deliver({"id": 15})
    await client.hints_done()
    await hub.run()
    await hub.run("reconcile")
    assert await follower.news() == []


@embedded_only
async def test_an_edit_that_commits_after_a_later_one_is_found(hub, client, mariadb):
    slow = await asyncmy.connect(host="127.0.0.1", port=mariadb.port, user="root", db=hub.shop.database)
    await slow.cursor().execute("UPDATE wp_postmeta SET meta_value = '1' WHERE post_id = 15 AND meta_key = '_price'")
    hub.shop.sql("UPDATE wp_postmeta SET meta_value = '2' WHERE post_id = 16 AND meta_key = '_price'")
    await hub.run()
    assert await client.shows(16, price="2")
    assert not await client.shows(15, price="1")

    await slow.commit()
    await slow.ensure_closed()
    await hub.run()
    assert await client.shows(15, price="1")


async def test_an_edit_undone_around_a_read_is_not_mistaken_for_no_edit(embedded, monkeypatch):
    client = await embedded.start()
    edit = "UPDATE wp_postmeta SET meta_value = '{}' WHERE post_id = 15 AND meta_key = '_stock'".format
    embedded.shop.sql(edit(1))
    between_checksum_and_read = Pause(monkeypatch, DatabaseSource, "unchanged")
    run = asyncio.create_task(embedded.run())
    await between_checksum_and_read.reached()
    embedded.shop.sql(edit(2))
    between_checksum_and_read.release()
    await run
    embedded.shop.sql(edit(1))
    await embedded.run()
    assert await client.shows(15, stock_quantity=1)


async def test_a_sale_starts_and_ends_on_the_feed_with_no_edit(hub, client):
    starts = int(time.time()) + 3
    hub.shop.set_meta(113, _sale_price="5", _sale_price_dates_from=starts, _sale_price_dates_to=starts + 2)
    await hub.run()

    async def states():
        product = await client.data(112)
        return product["price"], product["on_sale"], product["variations"][0]["sale_price"], time.time()

    async def changes_from(price):
        return found if (found := await states())[0] != price else None

    *before, asked_at = await states()
    assert before == ["46", False, ""] or asked_at >= starts
    *during, seen_at = await eventually(lambda: changes_from("46"))
    assert (during, seen_at >= starts) == (["5", True, "5"], True)
    *after, seen_at = await eventually(lambda: changes_from("5"))
    assert (after, seen_at >= starts + 3) == (["46", False, "5"], True)


async def test_a_run_with_no_worker_beside_it_notices_a_sale_boundary(embedded):
    embedded.service = await embedded.open()
    starts = int(time.time()) + 2
    embedded.shop.set_meta(113, _sale_price="5", _sale_price_dates_from=starts)
    await embedded.run()
    await asyncio.sleep(starts - time.time() + 0.05)
    await embedded.run()
    assert b'"price":"5"' in await embedded.service.feed.item("products", 112)


async def test_shop_options_and_attribute_labels_reach_records(embedded):
    client = await embedded.start()
    embedded.shop.set_option("permalink_structure", "")
    await embedded.run()
    assert await client.shows(15, permalink="https://shop.example/?product=trail-flask-2")

    embedded.shop.sql("UPDATE wp_woocommerce_attribute_taxonomies SET attribute_label = 'Hue' WHERE attribute_id = 1")
    await embedded.run()
    assert (await client.data(14))["attributes"][0]["name"] == "Hue"


async def test_a_narrower_allow_list_takes_effect_at_the_next_start(hub, client):
    await hub.stop()
    hub.settings["collections"]["practitioners"]["fields"] = ["city"]
    client = await hub.start()
    assert (await client.data(168, "practitioners"))["fields"] == {"city": "Αθήνα"}


async def test_a_new_record_format_reads_everything_again(embedded, monkeypatch):
    await embedded.start()
    monkeypatch.setattr(database, "FORMAT_VERSION", database.FORMAT_VERSION + 1)
    assert (await embedded.run()).progress.counts["products"].read == 106


@embedded_only
async def test_the_reconciliation_repairs_what_checksums_miss(hub, client, monkeypatch):
    async def blind(_source, _collection, records):
        return {record.id for record in records}

    monkeypatch.setattr(DatabaseSource, "unchanged", blind)
    hub.shop.set_price(15, "1")
    await hub.run()
    assert not await client.shows(15, price="1")
    assert (await hub.run("reconcile")).progress.counts["products"].read == 106
    assert await client.shows(15, price="1")


async def test_a_step_takes_twenty_pages_and_saves_its_place(embedded):
    embedded.settings["sync"]["page_size"] = 2
    service = await embedded.open()
    job = service.jobs["incremental"]
    run = await service.request_run("incremental", "test")
    assert await job.step(await service.runs.claim(job))
    progress = (await service.runs.get(run.id)).progress
    assert (progress.done, progress.total) == (40, 106)


async def test_an_unreadable_record_is_reported_keeps_its_last_form_and_blocks_nothing(hub, client):
    hub.shop.set_meta(14, _product_attributes='a:1:{s:99:"ADMIN-ONLY";i:1;}', _price="1")
    hub.shop.set_price(15, "2")

    run = await hub.run()
    reason = "_product_attributes is not valid PHP-serialised data"
    assert (run.state, [(skip.id, skip.reason) for skip in run.progress.skips]) == ("done", [(14, reason)])
    assert await client.shows(14, price="230.49")
    assert await client.shows(15, price="2")
    assert (await client.status())["warnings"] == [f"products: skipping 14: {reason}"]

    hub.shop.set_post(14, post_status="draft")
    await hub.run()
    assert await client.data(14) is None
    assert (await client.status())["warnings"] == []


async def test_large_records_are_served_and_one_past_the_limit_is_skipped(hub, client):
    for post_id, megabytes in {20: 6, 21: 6, 22: 6, 23: 8}.items():
        hub.shop.sql(f"UPDATE wp_posts SET post_content = REPEAT('''', {megabytes} << 20) WHERE ID = {post_id}")
    run = await hub.run()
    assert [(skip.id, skip.reason) for skip in run.progress.skips] == [(23, "it is larger than 7 MiB")]
    assert len((await client.data(22))["description"]) == 6 << 20


@pytest.mark.parametrize("missing", ["term_id = 4", "term_id = 16"])
async def test_terms_that_were_missing_at_the_last_read_are_found_when_they_return(embedded, missing):
    follower = await (await embedded.start()).follower()
    whole = dict(follower.records)
    embedded.shop.sql(f"CREATE TABLE kept (PRIMARY KEY (term_id)) SELECT * FROM wp_terms WHERE {missing}")
    embedded.shop.sql(f"DELETE FROM wp_terms WHERE {missing}")
    await embedded.run()
    assert await follower.news()
    assert (await embedded.run()).progress.counts["products"].read == 0
    embedded.shop.sql("INSERT INTO wp_terms SELECT * FROM kept")
    await embedded.run()
    await follower.poll()
    assert follower.records == whole


async def test_a_value_that_the_database_cannot_send_holds_up_no_other_record(embedded, mariadb):
    client, shop = await embedded.start(), embedded.shop
    shop.sql("ALTER TABLE wp_terms CONVERT TO CHARACTER SET utf8mb3")
    shop.set_meta(113, attribute_pa_color="🐟")
    shop.set_meta(21, _upsell_ids='a:1:{i:0;s:9:"1";}', _price="1")
    mariadb.sql("SET GLOBAL max_allowed_packet = 64 << 20")
    shop.sql("UPDATE wp_posts SET post_content = REPEAT('x', 20 << 20) WHERE ID = 20")
    mariadb.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    run = await embedded.run()
    assert (run.state, [skip.id for skip in run.progress.skips]) == ("done", [20])
    assert await client.shows(21, price="1", upsell_ids=[])

    shop.set_post(20, post_status="draft")
    await client.notify("products", [20, 21])
    await client.hints_done()
    assert await client.data(20) is None


@pytest.mark.parametrize("table", ["postmeta", "terms", "term_relationships"])
async def test_a_table_emptied_by_a_restore_fails_the_run_and_changes_nothing(embedded, table):
    follower = await (await embedded.start()).follower()
    embedded.shop.sql(f"TRUNCATE wp_{table}")
    run = await embedded.run()
    assert (run.state, f"{table} table is empty" in run.message) == ("failed", True)
    assert await follower.news() == []


@embedded_only
async def test_a_process_with_an_older_allow_list_cannot_publish_with_it(hub, client):
    hub.settings["collections"]["practitioners"]["fields"] = ["city"]
    assert (await asyncio.to_thread(hub.command, "record", "practitioners", 168, "--refresh")).returncode == 0
    await client.start_job("reconcile")

    async def has_failed():
        return any("failed" in problem for problem in (await client.status())["problems"])

    await eventually(has_failed)
    assert (await client.data(168, "practitioners"))["fields"] == {"city": "Αθήνα"}
    assert "restart" in (await client.status())["problems"][-1]


async def test_names_that_match_nothing_in_the_shop_are_warned_of(embedded):
    people = {"post_type": "practitioners", "taxonomies": ["Specialty", "region"], "fields": ["citty", "city"]}
    embedded.settings["collections"] = {"people": people}
    client = await embedded.start()
    await client.deliver({"id": 15}, secret="wrong")
    assert [warning.partition(":")[0] for warning in (await client.status())["warnings"]] == [
        "the shop has no post of type practitioners",
        "the shop has no term of Specialty",
        "the shop has no field citty",
        "a webhook was refused",
    ]
