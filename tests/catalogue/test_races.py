"""The feed never skips, and an older read never overwrites a newer one."""

import asyncio
import random

import pytest

from shopsync.catalogue.edit import CollectionEdit
from shopsync.sources.database.source import DatabaseSource
from tests.support.client import Follower
from tests.support.pause import Pause


@pytest.fixture
def shop(shop):
    """With thirty products, a draft and a profile."""
    shop.keep_only(*range(14, 44), 100, 168)
    return shop


async def test_a_change_held_open_is_not_skipped_when_a_later_one_commits(hub, client, monkeypatch):
    follower = await client.follower()
    hub.shop.set_price(15, "1")
    hub.shop.set_price(16, "2")
    one, another = await hub.open(), await hub.open()
    before_commit = Pause(monkeypatch, CollectionEdit, "apply")
    earlier = asyncio.create_task(one.origin.hinted.refresh("products", [15], "test"))
    await before_commit.reached()
    later = asyncio.create_task(another.origin.hinted.refresh("products", [16], "test"))

    await asyncio.wait([later], timeout=1)
    seen = await follower.news()
    before_commit.release()
    await asyncio.gather(earlier, later)
    assert sorted(seen + await follower.news()) == [15, 16]


@pytest.mark.parametrize(
    ("hub", "job"),
    [("embedded", "incremental"), ("embedded", "reconcile"), ("deployed", "incremental")],
    indirect=["hub"],
)
@pytest.mark.parametrize(
    ("newer_edit", "price"),
    [
        pytest.param(lambda shop: shop.set_price(14, "2"), "2", id="a newer price"),
        pytest.param(lambda shop: shop.set_price(14, "230.49"), "230.49", id="back to what is stored"),
        pytest.param(lambda shop: shop.set_post(14, post_status="draft"), None, id="hidden"),
        pytest.param(lambda shop: shop.delete([14]), None, id="absent"),
    ],
)
async def test_a_slow_scan_does_not_undo_a_webhook(hub, client, monkeypatch, job, newer_edit, price):
    hub.shop.set_price(14, "1")
    await race(hub, monkeypatch, job, 14, newer_edit)
    assert (await client.data(14) or {}).get("price") == price


async def test_a_slow_scan_does_not_publish_a_new_product_that_is_gone_again(hub, client, monkeypatch):
    hub.shop.sql("INSERT INTO wp_posts (ID, post_type) VALUES (500, 'product')")
    await race(hub, monkeypatch, "incremental", 500, lambda shop: shop.delete([500]))
    assert 500 not in [item["id"] for item in await Follower(client).poll()]


async def race(hub, monkeypatch, job, product_id, newer_edit):
    scan_has_read = Pause(monkeypatch, DatabaseSource, "read", when=lambda _, __, ids: product_id in ids)
    scan = asyncio.create_task(hub.run(job))
    await scan_has_read.reached()
    newer_edit(hub.shop)
    await hub.client.deliver({"id": product_id})
    await hub.client.hints_done()
    scan_has_read.release()
    assert (await scan).state == "done"


async def test_a_webhook_that_an_older_read_overtakes_reads_again(hub, client, monkeypatch):
    hub.shop.set_price(14, "1")
    scan_has_read = Pause(monkeypatch, DatabaseSource, "read")
    scan = asyncio.create_task(hub.run())
    await scan_has_read.reached()
    hub.shop.set_price(14, "2")
    hint_has_read = Pause(monkeypatch, DatabaseSource, "read")
    await client.deliver({"id": 14})
    await hint_has_read.reached()

    scan_has_read.release()
    await scan
    hint_has_read.release()
    await client.hints_done()
    assert await client.shows(14, price="2")


async def test_a_follower_ends_equal_to_the_shop_after_edits_amid_scans_and_webhooks(hub):
    hub.settings["sync"]["page_size"] = 10
    client, chance = await hub.start(), random.Random(7)
    follower = await client.follower(limit=3)

    async def edit():
        for step in range(80):
            product_id = chance.randrange(14, 30)
            if chance.random() < 0.3:
                await asyncio.to_thread(hub.shop.set_post, product_id, post_status=chance.choice(["draft", "publish"]))
            else:
                await asyncio.to_thread(hub.shop.set_price, product_id, step)
            await client.deliver({"id": product_id})

    async def meanwhile(action):
        while not editing.done():
            await action()

    editing = asyncio.create_task(edit())
    await asyncio.gather(editing, meanwhile(follower.page), meanwhile(hub.run), meanwhile(lambda: hub.run("reconcile")))
    await client.hints_done()
    await follower.poll()

    assert follower.records.keys() == hub.shop.public_ids()
    stored = hub.shop.sql("SELECT post_id, meta_value FROM wp_postmeta WHERE meta_key = '_price' AND post_id < 30")
    prices = {int(post_id): price for post_id, price in stored if int(post_id) in follower.records}
    assert {post_id: follower.records[post_id]["price"] for post_id in prices} == prices


@pytest.mark.parametrize("older_commits_first", [False, True])
async def test_a_matching_checksum_counts_as_a_newer_read(hub, client, monkeypatch, older_commits_first):
    hub.shop.set_post(100, post_status="publish")
    has_read = Pause(monkeypatch, DatabaseSource, "read")
    older = asyncio.create_task(hub.run("reconcile"))
    await has_read.reached()
    hub.shop.set_post(100, post_status="draft")
    has_compared = Pause(monkeypatch, DatabaseSource, "unchanged")
    newer = asyncio.create_task(hub.run())
    await has_compared.reached()

    order = [(has_read, older), (has_compared, newer)]
    for pause, run in order if older_commits_first else reversed(order):
        pause.release()
        await run
    assert await client.data(100) is None
