"""One shopsync following another."""

import asyncio
import random
import shutil
from contextlib import suppress

import httpx
import pytest

from shopsync.sources.database.walk import DatabaseWalk
from shopsync.sources.upstream.source import UpstreamSource
from tests.support.client import WEBHOOK_SECRET, eventually
from tests.support.pause import Pause
from tests.support.web import Site

pytestmark = pytest.mark.usefixtures("quick_retries")
COLLECTIONS = ("products", "practitioners")
embedded_follower = pytest.mark.parametrize("follower", ["embedded"], indirect=True)


@pytest.fixture
def hub(make_hub, shop):
    return make_hub(shop)


@pytest.fixture(params=["embedded", "deployed"])
def follower(request, make_hub, hub, shop, redis):
    follower = make_hub(shop, redis if request.param == "deployed" else None).follow(hub.address)
    follower.settings["sync"] |= {"retry_seconds": 0.5, "lease_seconds": 2}
    return follower


async def feeds(hub):
    return [(await hub.client.follower(name)).records for name in COLLECTIONS]


async def ends_equal(hub, follower, seconds=60):
    async def is_equal():
        return await feeds(follower) == await feeds(hub)

    await eventually(is_equal, seconds)


async def has_run(follower, state):
    last = (await follower.client.status())["jobs"]["incremental"]["last_run"]
    return last if last["state"] == state else None


async def test_a_follower_fills_itself_and_follows_by_long_poll(hub, follower):
    await hub.start()
    await follower.start()
    assert await feeds(follower) == await feeds(hub)
    assert len((await feeds(follower))[0]) == 98

    hub.shop.set_price(113, "1")
    hub.shop.sql("UPDATE wp_posts SET post_status = 'membership_expired' WHERE post_type = 'practitioner'")
    await hub.run()
    await ends_equal(hub, follower)
    assert (await feeds(follower))[1] == {}, "what the hub says is removed leaves at once, past the cap"
    assert follower.store_sql("SELECT job FROM runs ORDER BY id") == [["incremental"], ["hiding"]]


async def test_without_long_polls_a_notice_brings_a_change_and_the_pull_a_dropped_one(hub, follower):
    follower.settings["upstream"]["wait_seconds"] = 0
    await hub.start()
    await follower.start()
    hub.shop.set_price(20, "1")
    await hub.run()
    await asyncio.sleep(1)
    assert not await follower.client.shows(20, price="1")
    await follower.run()
    assert await follower.client.shows(20, price="1")

    await hub.stop()
    hub.settings["subscribers"] = {"next": {"url": f"{follower.address}/status-change", "secret": WEBHOOK_SECRET}}
    await hub.start()
    hub.shop.set_price(20, "2")
    await hub.run()
    await eventually(lambda: follower.client.shows(20, price="2"))


@embedded_follower
async def test_a_follower_takes_only_its_collections_and_can_allow_less(hub, follower):
    hub.settings["feed"]["scopes"] = {"blog": {"collections": ["practitioners"]}}
    follower.settings["upstream"]["collections"] = ["practitioners"]
    follower.settings["collections"]["practitioners"] = {"fields": ["city"]}
    await hub.start()
    client = await follower.start()
    record = await client.data(168, "practitioners")
    assert (record["fields"], list(record["terms"])) == ({"city": "Αθήνα"}, ["specialty", "region"])
    assert (await client.status())["healthy"]


async def test_status_shows_a_hub_that_is_down_until_it_is_back(hub, follower):
    await hub.start()
    client = await follower.start()

    async def problems():
        return (await client.status())["problems"]

    async def has_none():
        return not await problems()

    await hub.stop()
    assert "the upstream" in (await eventually(problems))[0]
    await hub.start()
    await eventually(has_none)


@embedded_follower
async def test_a_hub_that_comes_back_empty_wipes_nothing(hub, follower):
    await hub.start()
    await follower.start()
    whole = await feeds(follower)
    await hub.stop()
    shutil.rmtree(hub.folder / ".shopsync")
    hub.shop.sql("DELETE FROM wp_posts")
    await hub.start()
    await eventually(lambda: has_run(follower, "held"))
    assert (await follower.run("reconcile")).state == "held"
    assert await feeds(follower) == whole

    hub.shop.load("shop.sql")
    hub.shop.set_price(20, "1")
    await hub.run()
    await ends_equal(hub, follower)
    assert (await follower.run()).state == "done"
    assert (await follower.client.status())["collections"]["products"]["held_runs"] == []


@embedded_follower
async def test_what_a_hub_has_not_refilled_yet_is_kept_even_within_the_cap(hub, follower, monkeypatch):
    await hub.start()
    reader = await (await follower.start()).follower()
    await hub.stop()
    shutil.rmtree(hub.folder / ".shopsync")
    hub.shop.delete([20])
    hub.settings["sync"] |= {"page_size": 90, "pages_per_step": 1}
    nearly_full = Pause(monkeypatch, DatabaseWalk, "advance")
    starting = asyncio.create_task(hub.start())
    await nearly_full.reached()
    assert "still filling" in (await eventually(lambda: has_run(follower, "failed")))["message"]
    assert await reader.news() == []

    nearly_full.release()
    await starting
    await ends_equal(hub, follower)
    assert await reader.news() == [-20]


async def test_the_cap_covers_what_a_fresh_listing_lacks(hub, follower):
    await hub.start()
    await follower.start()
    await hub.stop()
    shutil.rmtree(hub.folder / ".shopsync")
    hub.shop.delete(range(30, 60))
    await hub.start()
    held = await eventually(lambda: has_run(follower, "held"))
    assert await follower.client.shows(30)
    await follower.service.approve(held["id"])
    await ends_equal(hub, follower)


async def test_a_slow_reconciliation_does_not_undo_what_the_long_poll_brought(hub, follower, monkeypatch):
    await hub.start()
    await follower.start()
    has_listed = Pause(monkeypatch, UpstreamSource, "page", when=lambda _, __, cursor, *wait: not cursor)
    reconciling = asyncio.create_task(follower.run("reconcile"))
    await has_listed.reached()
    hub.shop.set_price(20, "1")
    hub.shop.set_post(21, post_status="draft")
    await hub.run()
    await ends_equal(hub, follower)
    has_listed.release()
    assert (await reconciling).state == "done"
    assert await feeds(follower) == await feeds(hub)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {}, b"<h1>Welcome</h1>"), "not a shopsync feed"),
        ((404, {}, b"Not Found"), "not a shopsync feed"),
        ((401, {}, b'{"code": "unauthorized"}'), "check upstream.token"),
        ((200, {}, b'{"items": [], "next_cursor": "", "has_more": true}'), "does not move"),
    ],
)
async def test_something_else_at_the_hubs_address_fails_the_run_and_removes_nothing(make_hub, hub, reply, cause):
    await hub.start()
    follower = make_hub(hub.shop).follow(hub.address)
    whole = (await (await follower.start()).follower()).records
    await follower.stop()
    with Site() as site:
        site.interfere = lambda _: reply
        follower.settings["upstream"]["url"] = site.address
        client = await follower.start()
        assert cause in (await follower.run("reconcile")).message
        assert (await client.follower()).records == whole


async def test_a_hub_that_loses_every_cursor_fails_the_run_instead_of_spinning_it(make_hub, shop):
    with Site() as site:
        first_page = (200, {}, b'{"items": [], "next_cursor": "a", "has_more": true}')
        site.interfere = lambda request: (
            (410, {}, b'{"code": "cursor_gone"}') if "cursor" in request.query else first_page
        )
        follower = make_hub(shop).follow(site.address)
        follower.service = await follower.open()
        assert ((await follower.run()).state, len(site.requests)) == ("failed", 2)


async def test_a_follower_is_not_filled_until_its_hub_is(hub, make_hub, monkeypatch):
    still_filling = Pause(monkeypatch, DatabaseWalk, "advance")
    starting = asyncio.create_task(hub.start())
    await still_filling.reached()
    follower = make_hub(hub.shop).follow(hub.address)
    client = await follower.start()
    assert (await client.get("/feed/products")).headers["Shopsync-Filled"] == "false"
    still_filling.release()
    await starting
    await follower.run()
    assert (await client.get("/feed/products")).headers["Shopsync-Filled"] == "true"


@pytest.mark.timeout(400)
async def test_two_processes_end_equal_after_edits_dropped_notices_kills_and_a_restore(hub, follower):
    if follower.redis:  # with no long poll, only the pull makes up for a dropped notice
        follower.settings["upstream"]["wait_seconds"] = 0
        follower.settings["sync"]["incremental_schedule"] = "*/3 * * * * *"
    chance = random.Random(3)
    hub.settings["sync"] |= {"retry_seconds": 0.5, "lease_seconds": 2}
    with Site() as black_hole:
        hub.settings["subscribers"] = {"next": {"url": black_hole.address, "secret": WEBHOOK_SECRET}}

        def pass_on_half(request):
            if random.random() < 0.5:
                with suppress(httpx.TransportError):
                    httpx.post(
                        f"{follower.address}/status-change",
                        content=request.body,
                        headers=request.headers,
                        trust_env=False,
                    )

        black_hole.interfere = pass_on_half
        for process in (hub, follower):
            await process.spawn_server()
            await process.idle()

        async def edits(count):
            for _ in range(count):
                post_id, kind = chance.choice([*range(14, 60), *range(113, 119), *range(168, 190)]), chance.random()
                if kind < 0.6:
                    hub.shop.set_price(post_id, chance.randrange(1, 999))
                elif kind < 0.95:
                    hub.shop.set_post(post_id, post_status=chance.choice(["draft", "publish"]))
                else:
                    hub.shop.sql(f"DELETE FROM wp_posts WHERE ID = {post_id}")
                if chance.random() < 0.7:
                    await hub.client.deliver({"id": post_id})

        async def restart(process, meanwhile=lambda: None):
            for part in {process.server, process.worker}:
                part.kill()
                part.wait()
            meanwhile()
            await process.spawn_server()

        await edits(30)
        await restart(follower)
        backup = hub.back_up()
        await edits(30)
        await restart(hub)
        hub.shop.sql("INSERT INTO wp_posts (ID, post_type) VALUES (500, 'product')")
        await hub.client.deliver({"id": 500})
        await eventually(lambda: follower.client.shows(500), 60)
        hub.shop.sql("DELETE FROM wp_posts WHERE ID = 500")
        await restart(hub, lambda: hub.restore(backup))
        await edits(30)
        await restart(follower)
        await edits(30)

        assert (await asyncio.to_thread(hub.command, "incremental")).returncode == 0
        await ends_equal(hub, follower, 120)
    assert (await feeds(follower))[0].keys() == hub.shop.public_ids()
    assert any(line["event"] == "upstream.restarted" for line in follower.logs())
