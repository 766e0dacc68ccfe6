"""shopsync's own writes of price and stock, which reach the feed as patches of the stored records."""

import asyncio
import json
import random
import time
from contextlib import suppress
from datetime import UTC

import msgspec
import pytest

from shopsync.app.ops.lookup import look_up
from shopsync.app.ops.status import report
from shopsync.runs.job import Job
from shopsync.sources.bulk_hints import BulkHint
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.dependencies import Dependencies
from shopsync.writer.changes import PostChange
from shopsync.writer.planner import Planner
from tests.support.accidents import Poison, Supervised
from tests.support.pause import Pause
from tests.support.shop import listed, literal

SIMPLE, OTHER = 14, 15
_PRICES = ["", "0", "5", "5.00", "7,5", "12.34", "99", None]
_DATES = ["", None, "1000000000", "4000000000", "2001-02-03"]
ODD_VALUES = {
    **dict.fromkeys(("_price", "_regular_price", "_sale_price"), _PRICES),
    **dict.fromkeys(("_sale_price_dates_from", "_sale_price_dates_to"), _DATES),
    "_manage_stock": ["yes", "no", None],
    "_stock": ["0", "-2", "7", "2.5", "NAN", None],
    "_stock_status": ["instock", "outofstock", "onbackorder", ""],
    "_backorders": ["no", "yes", "notify", None],
}


class ShopWentAwayError(Exception):
    pass


async def filled(hub):
    service = await hub.current()
    assert (await hub.run()).state == "done"
    return service


async def tell(service, *ids, other_keys=()):
    await service.hints.add_bulk("products", [BulkHint(list(ids), frozenset(other_keys))])


async def act(service):
    while await service.hints.process_batch(service.on_hints):
        pass


async def patch(service, *ids, **options):
    await tell(service, *ids, **options)
    await act(service)


async def write(hub, *changes):
    """To the shop, and on to the feed."""
    service, shop = hub.service, hub.service.parts.shop

    async def step(lease):
        with suppress(ShopWentAwayError):
            await shop.writer.write(changes, lease)
        await shop.upkeep.finish(lease)

    job = service.jobs["test"] = Job("test", step, None, UTC, 1)
    await service.runs.register(job)
    assert (await hub.run("test")).state == "done"
    await act(service)


async def found(service, record_id):
    return await look_up(service, "products", str(record_id), refresh=False)


async def scan_reads(hub):
    return (await hub.run()).progress.counts["products"].read


def variable_product(shop):
    """Its ID, and that of one of its variations."""
    is_enabled = "post_type = 'product_variation' AND post_status = 'publish'"
    return map(int, shop.sql(f"SELECT post_parent, ID FROM wp_posts WHERE {is_enabled} ORDER BY ID LIMIT 1")[0])


def scramble(shop, prefix, chance):
    """Gives each product and variation none, one or two rows of each key, with odd values."""
    ids = [row[0] for row in shop.sql(f"SELECT ID FROM {prefix}posts WHERE post_type LIKE 'product%'")]
    rows = [
        f"({post_id}, '{key}', {literal(chance.choice(values))})"
        for post_id in ids
        for key, values in ODD_VALUES.items()
        for _ in range(chance.choice((0, 1, 1, 1, 2)) or key == "_stock_status")
    ]
    shop.sql(
        f"DELETE FROM {prefix}postmeta WHERE post_id IN {listed(ids)} AND meta_key IN {tuple(ODD_VALUES)};"
        f" INSERT INTO {prefix}postmeta (post_id, meta_key, meta_value) VALUES {','.join(rows)}"
    )


@pytest.mark.parametrize(
    ("dump", "prefix", "hides_sold_out"),
    [("shop.sql", "wp_", "yes"), ("corners.sql", "x7_", "no"), ("awkward.sql", "wp_", "no")],
)
async def test_a_patched_record_equals_a_freshly_read_one(embedded, dump, prefix, hides_sold_out):
    hub, shop, chance = embedded, embedded.shop, random.Random(dump)
    shop.load(dump)
    shop.sql(
        f"REPLACE INTO {prefix}options (option_name, option_value)"
        f" VALUES ('woocommerce_hide_out_of_stock_items', '{hides_sold_out}')"
    )
    hub.settings["shop"]["table_prefix"] = prefix
    hub.settings["collections"] = {"products": {"fields": ["_supplier_cost"], "taxonomies": ["product_visibility"]}}
    service = await filled(hub)
    ids = [int(row[0]) for row in hub.store_sql("SELECT id FROM records")]
    for _ in range(4):
        scramble(shop, prefix, chance)
        public_before = {record.id for record in await service.catalogue.public_records("products", ids)}
        await patch(service, *ids)

        stored = await service.catalogue.known_after("products", 0, len(ids))
        data = {record.id: record.data for record in await service.catalogue.public_records("products", ids)}
        for fresh in await service.origin.source.read("products", ids):
            ours = stored[fresh.id]
            assert data.get(fresh.id, b"") == fresh.data
            assert (ours.checksum, ours.expires_at) == (fresh.checksum, fresh.expires_at)
            assert Dependencies.unpack(ours.depends_on) == Dependencies.unpack(fresh.depends_on)
        records = [json.loads(data[record_id]) for record_id in public_before & data.keys()]
        expected = {one["id"] for one in records if one["type"] != "grouped" and "translations" not in one}
        assert {int(row[0]) for row in hub.store_sql("SELECT id FROM records WHERE read_by = 'patch'")} == expected
        assert expected


async def test_the_writer_says_which_products_can_be_patched(writable_shop, make_hub):
    hub = make_hub(writable_shop)
    hub.settings["collections"] = {"products": {"fields": ["origin"]}}
    service, (variable, variation) = await filled(hub), variable_product(writable_shop)
    price = {"regular_price": "31", "sale_price": ""}
    changes = {
        14: PostChange(id=14, values=price),
        15: PostChange(id=15, values=price, meta={"_supplier_cost": "3"}),
        variable: PostChange(id=variation, values=price),
        16: PostChange(id=16, values=price, meta={"origin": "Crete"}),
        17: PostChange(id=17, values=price | {"sku": "NEW-SKU"}),
        18: PostChange(id=18, values=price | {"name": "New name"}),
    }

    await write(hub, PostChange(id=variation, values={"regular_price": "30"}))  # a first write may also retitle it
    await write(hub, *changes.values())

    reports = [await found(service, record_id) for record_id in changes]
    assert [one.read_by == "patch" for one in reports] == [True, True, True, False, False, False]
    assert all('"regular_price": "31"' in json.dumps(one.data) for one in reports)
    await hub.run()
    assert [(await found(service, record_id)).read_at for record_id in changes] == [one.read_at for one in reports]


async def test_a_write_that_was_announced_but_never_committed_leaves_the_feed_as_it_was(
    writable_shop, make_hub, monkeypatch
):
    hub, record = make_hub(writable_shop), Planner.record
    before = await found(await filled(hub), SIMPLE)

    async def commit_only_in_the_store(*arguments):
        await record(*arguments)
        raise ShopWentAwayError

    monkeypatch.setattr(Planner, "record", commit_only_in_the_store)
    await write(hub, PostChange(id=SIMPLE, values={"regular_price": "200"}))
    after = await found(hub.service, SIMPLE)
    assert (after.read_by, after.data, after.changed_at) == ("patch", before.data, before.changed_at)


async def test_waiting_bulk_hints_show_in_the_status_and_in_look_ups(hub):
    service, began = await filled(hub), time.time()
    hub.shop.set_price(SIMPLE, "31")
    await tell(service, SIMPLE, OTHER)
    await service.hints.add("products", [SIMPLE])
    status = (await report(service)).collections["products"]
    assert status.waiting_hints == await service.hints.waiting() == 3
    assert [(await found(service, record_id)).waiting_hints for record_id in (SIMPLE, OTHER, 16)] == [2, 1, 0]
    assert (await found(service, OTHER)).last_hint_at.timestamp() >= int(began)

    await act(service)
    other = await found(service, OTHER)
    assert (other.waiting_hints, other.read_by, other.last_hint_at.timestamp() >= int(began)) == (0, "patch", True)
    assert (await found(service, SIMPLE)).data["price"] == "31"


async def test_a_webhook_waits_for_one_batch_of_bulk_hints_at_most(embedded, monkeypatch):
    monkeypatch.setattr("shopsync.sources.hints._BATCH_SIZE", 1)
    hints, order = (await embedded.current()).hints, []

    async def note(named, *_):
        order.extend(record_id for _, record_id in named)

    await hints.add_bulk("products", [BulkHint([record_id], None) for record_id in (1, 2, 3)])
    await hints.process_batch(note)
    for record_id in (14, 15):
        await hints.add("products", [record_id])
    while await hints.process_batch(note):
        pass
    assert order == [1, 14, 2, 15, 3]


async def test_a_patch_never_overwrites_a_newer_read(hub, monkeypatch):
    service = await filled(hub)
    pause = Pause(monkeypatch, DatabaseSource, "patch")
    hub.shop.set_price(SIMPLE, "31")
    patching = asyncio.create_task(patch(service, SIMPLE, OTHER))
    await pause.reached()
    hub.shop.set_price(SIMPLE, "32")
    hub.shop.set_post(SIMPLE, post_title="Newer")
    await service.on_hints({("products", SIMPLE)})
    pause.release()
    await patching
    data = (await found(service, SIMPLE)).data
    assert (data["price"], data["name"], await scan_reads(hub)) == ("32", "Newer", 0)


async def test_an_older_read_never_overwrites_a_patch_and_is_not_lost(embedded, monkeypatch):
    service = await filled(embedded)
    pause = Pause(monkeypatch, DatabaseSource, "read")
    embedded.shop.set_meta(SIMPLE, _sku="NEW-SKU")
    reading = asyncio.create_task(service.on_hints({("products", SIMPLE)}))
    await pause.reached()
    embedded.shop.set_price(SIMPLE, "31")
    await patch(service, SIMPLE)
    pause.release()
    await reading
    data = (await found(service, SIMPLE)).data
    assert (data["price"], data["sku"]) == ("31", "NEW-SKU")


async def test_a_patch_hides_no_silent_edit_from_the_scan(embedded):
    hub, shop = embedded, embedded.shop
    service = await filled(hub)
    old_price = (await found(service, OTHER)).data["regular_price"]
    set_price = "UPDATE wp_postmeta SET meta_value = '{}' WHERE post_id = {} AND meta_key = '_regular_price'".format
    shop.set_meta(SIMPLE, _sku="NEW-SKU")
    shop.sql(f"{set_price(31, SIMPLE)}; {set_price(32, OTHER)}")
    await patch(service, SIMPLE, OTHER)
    assert (await found(service, OTHER)).data["regular_price"] == "32"
    shop.sql(set_price(old_price, OTHER))

    await hub.run()
    assert (await found(service, SIMPLE)).data["sku"] == "NEW-SKU"
    assert (await found(service, OTHER)).data["regular_price"] == old_price


async def test_a_product_whose_frame_has_changed_is_read_whole(embedded):
    hub, shop = embedded, embedded.shop
    service, (variable, variation) = await filled(hub), variable_product(shop)
    shop.set_post(SIMPLE, post_status="draft")
    shop.set_post(variation, post_status="private")
    shop.sql(f"DELETE FROM wp_term_relationships WHERE object_id = {OTHER}")
    shop.delete([16])
    await patch(service, SIMPLE, OTHER, variable, 16, 17)
    simple, other, parent, deleted, kept = [await found(service, id_) for id_ in (SIMPLE, OTHER, variable, 16, 17)]
    assert (simple.on_feed, other.data["categories"], deleted.on_feed, kept.read_by) == (False, [], False, "patch")
    assert variation not in [one["id"] for one in parent.data["variations"]]

    shop.set_option("woocommerce_currency", "CHF")
    shop.set_price(17, "31")
    await patch(service, 17)
    data = (await found(service, 17)).data
    assert (data["price"], data["currency"]) == ("31", "CHF")


async def test_a_price_that_is_also_a_custom_field_changes_in_both_places(embedded):
    embedded.settings["collections"] = {"products": {"fields": ["_regular_price"]}}
    service = await filled(embedded)
    embedded.shop.set_price(SIMPLE, "31")
    await patch(service, SIMPLE)
    data = (await found(service, SIMPLE)).data
    assert (data["regular_price"], data["fields"]) == ("31", {"_regular_price": "31"})


async def test_an_unreadable_price_is_reported_and_an_emptied_table_changes_nothing(embedded):
    service = await filled(embedded)
    before = (await found(service, OTHER)).data
    embedded.shop.set_meta(SIMPLE, _sale_price="1", _sale_price_dates_to="soon")
    await patch(service, SIMPLE)
    assert (await found(service, SIMPLE)).state == "unreadable"

    embedded.shop.sql("DELETE FROM wp_postmeta")
    await patch(service, OTHER)
    other = await found(service, OTHER)
    assert (other.data, other.waiting_hints) == (before, 1)


async def test_a_record_of_an_earlier_release_is_read_whole_once_and_no_scan_minds(embedded):
    service = await filled(embedded)
    made_from = Dependencies.unpack((await service.catalogue.dependencies("products"))[SIMPLE])
    as_released = msgspec.msgpack.encode([made_from.posts, made_from.terms, made_from.loose_links])
    embedded.store_sql(f"UPDATE records SET depends_on = x'{as_released.hex()}' WHERE id = {SIMPLE}")
    assert await scan_reads(embedded) == 0
    for price, is_patched in (("31", False), ("32", True)):
        embedded.shop.set_price(SIMPLE, price)
        await patch(service, SIMPLE)
        record = await found(service, SIMPLE)
        assert (record.data["price"], record.read_by == "patch") == (price, is_patched)


async def test_a_record_that_kills_is_set_aside_and_the_rest_of_its_bulk_hint_is_read(embedded):
    hub = embedded
    hub.settings["sync"]["lease_seconds"] = 1
    await hub.start()
    await hub.stop()
    for record_id in (14, 15, 16):
        hub.shop.set_price(record_id, "1")
    await (await hub.open()).hints.add_bulk("products", [BulkHint([14, 15, 16], None)])
    async with Supervised(hub, Poison("shopsync.sources.database.source:DatabaseSource", "read", 15)) as server:
        await server.until(
            lambda status: server.deaths == 4 and status["collections"]["products"]["waiting_hints"] == 1
        )
        await server.until_problem("the webhook for 15 is set aside")
        assert [await server.client.shows(record_id, price="1") for record_id in (14, 15, 16)] == [True, False, True]
