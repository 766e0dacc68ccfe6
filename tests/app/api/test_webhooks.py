import asyncio
import base64
import time

import pytest

from shopsync.app.runtime.duties import Duty
from shopsync.app.runtime.wakeups import READ_HINTS, Wakeups
from shopsync.sources.database.source import DatabaseSource
from shopsync.sources.hints import HintQueue
from tests.support.client import eventually
from tests.support.modes import embedded_only
from tests.support.pause import Pause
from tests.support.shop import recording

EDITS = recording("edits.json")


@embedded_only
async def test_a_body_with_php_escapes_verifies_and_one_changed_byte_does_not(client):
    webhook = EDITS["edits"][0]["webhooks"][0]
    assert "\\/" in webhook["body"]
    assert "\\u017c" in webhook["body"]
    for body, status in ((webhook["body"], 202), (webhook["body"].replace("11.90", "11.91", 1), 401)):
        assert (await client.post("/status-change", content=body, headers=webhook["headers"])).status_code == status


@embedded_only
async def test_the_ping_gets_200_and_starts_nothing_while_other_unsigned_bodies_get_401(hub, client):
    ping = EDITS["ping"]
    assert (await client.post("/status-change", content=ping["body"], headers=ping["headers"])).status_code == 200
    for body in (b"", b'{"id": 15}', b"webhook_id=7&id=15", b"webhook_id=", b"webhook_id=7\n"):
        assert (await client.post("/status-change", content=body)).status_code == 401
    status = await client.status()
    assert status["collections"]["products"]["last_webhook_at"] is None
    assert len(hub.store_sql("SELECT id FROM runs")) == 1


async def test_deliveries_while_redis_is_down_are_all_accepted_and_applied(deployed):
    client = await deployed.spawn_server()
    await deployed.idle()
    deployed.redis.stop()
    for product_id in range(20, 30):
        deployed.shop.set_price(product_id, "1")
        assert (await client.deliver({"id": product_id})).status_code == 202
    await client.hints_done()
    assert all([await client.shows(product_id, price="1") for product_id in range(20, 30)])
    status = await client.status()
    assert (status["healthy"], status["redis"]) == (False, "down")

    deployed.redis.start()
    await eventually(lambda: "zrangebyscore" in deployed.redis.send("INFO", "commandstats"))
    assert (await client.status())["healthy"]


async def test_repeats_make_one_entry_and_a_shared_delivery_id_hides_nothing(hub, client):
    follower = await client.follower()
    hub.shop.set_price(20, "1")
    hub.shop.set_price(21, "2")
    for product_id in (*[20] * 9, 21):
        await client.deliver({"id": product_id}, **{"X-WC-Webhook-Delivery-ID": "same"})
    await client.hints_done()
    assert await follower.news() == [20, 21]
    assert hub.store_sql("SELECT last_change FROM collections WHERE name = 'products'") == [["100"]]


@pytest.mark.parametrize(
    "body",
    [b'{"code":"woocommerce_rest_cannot_view","message":"Sorry","data":{"status":401}}', b"[]", b"<html>", b'{"id":0}'],
)
@embedded_only
async def test_a_signed_body_with_no_id_is_accepted_changes_nothing_and_warns(client, body):
    follower = await client.follower()
    assert (await client.deliver(body)).status_code == 202
    assert await follower.news() == []
    assert "named no ID" in (await client.status())["warnings"][0]


async def test_an_edit_during_its_own_refresh_and_one_just_after_both_arrive(hub, client, monkeypatch):
    after_the_read = Pause(monkeypatch, DatabaseSource, "read")
    hub.shop.set_price(15, "1")
    await client.deliver({"id": 15})
    await after_the_read.reached()
    hub.shop.set_price(15, "2")
    await client.deliver({"id": 15})
    after_the_read.release()
    await eventually(lambda: client.shows(15, price="2"))
    hub.shop.set_price(15, "3")
    await client.deliver({"id": 15})
    await eventually(lambda: client.shows(15, price="3"))


async def test_a_webhook_wakes_the_worker_without_waiting_for_its_sweep(hub, monkeypatch):
    real_wait, real_is_due = Wakeups.wait, Duty.is_due

    async def no_poll_for_hints(wakeups, call, seconds):
        await real_wait(wakeups, call, 600 if call == READ_HINTS else seconds)

    async def no_tick_for_hints(duty):
        return duty._name != "hints" and await real_is_due(duty)

    monkeypatch.setattr(Wakeups, "wait", no_poll_for_hints)
    monkeypatch.setattr(Duty, "is_due", no_tick_for_hints)
    client = await hub.start()
    for price in map(str, range(5)):
        hub.shop.set_price(15, price)
        await client.deliver({"id": 15})
        await eventually(lambda price=price: client.shows(15, price=price))


@embedded_only
async def test_neither_the_payload_nor_the_topic_is_believed(client):
    follower = await client.follower()
    await client.deliver({"id": 15, "price": "0.01", "status": "trash"}, **{"X-WC-Webhook-Topic": "product.deleted"})
    await client.deliver({"id": 100, "status": "publish"})
    await client.deliver({"id": 987654})
    await client.hints_done()
    assert await follower.news() == []
    assert (await client.status())["collections"]["products"]["last_webhook_at"]


async def test_a_variations_id_refreshes_its_product_even_once_it_is_deleted(hub, client):
    hub.shop.set_price(113, "1")
    await client.notify("products", [113])
    await eventually(lambda: client.shows(112, price="1"))
    hub.shop.delete([113])
    await client.notify("products", [113])
    await eventually(lambda: client.shows(112, price="51"))
    assert await client.data(113) is None


@embedded_only
async def test_a_profile_announced_as_a_deleted_product_leaves_its_own_collection(hub, client):
    hub.shop.set_post(168, post_status="trash")
    await client.deliver({"id": 168})
    await client.hints_done()
    assert await client.data(168, "practitioners") is None


async def test_the_answer_waits_for_the_commit_and_concurrent_hints_share_one(embedded, monkeypatch):
    client = await embedded.start()
    batches = []
    first_commit = Pause(monkeypatch, HintQueue, "_save", when=lambda _, batch: True)
    monkeypatch.setattr(embedded.service.hints, "_on_stored", lambda: batches.append(time.time()))
    deliveries = [asyncio.create_task(client.deliver({"id": 20}))]
    await first_commit.reached()
    deliveries += [asyncio.create_task(client.deliver({"id": product_id})) for product_id in range(21, 41)]
    await eventually(lambda: len(embedded.service.hints._unsaved) == 20)
    assert not any(delivery.done() for delivery in deliveries)
    first_commit.release()
    assert {response.status_code for response in await asyncio.gather(*deliveries)} == {202}
    assert len(batches) == 2


async def test_an_accepted_hint_outlives_an_unreachable_shop_and_a_killed_server(hub):
    hub.settings["sync"]["lease_seconds"] = 2
    client = await hub.spawn_server()
    await hub.idle()
    hub.shop.set_price(15, "1")
    hub.shop.set_reachable(False)
    assert (await client.deliver({"id": 15})).status_code == 202
    hub.server.kill()
    hub.worker.kill()
    hub.server.wait()
    if hub.redis:
        hub.redis.send("FLUSHALL")

    hub.shop.set_reachable(True)
    client = await hub.spawn_server()
    await eventually(lambda: client.shows(15, price="1"))
    assert len(hub.store_sql("SELECT id FROM runs")) == 1, "the hint did it, not a run"


async def test_old_and_new_secrets_overlap_in_both_schemes(embedded):
    key = bytes(range(32))
    new = "whsec_" + base64.b64encode(key).decode()
    embedded.settings["shop"] |= {"webhook_secret": new, "old_webhook_secrets": ["a&amp;b&copy"]}
    client = await embedded.start()
    accepted = [
        await client.deliver({"id": 15}, new),
        await client.deliver({"id": 15}, "a&b&copy"),
        await client.notify("products", [15], key),
        await client.notify("products", [15], b"a&amp;b&copy"),
    ]
    assert [response.status_code for response in accepted] == [202] * 4
    refused = [
        await client.deliver({"id": 15}, "other"),
        await client.notify("products", [15], b"other"),
        await client.notify("products", [15], key, age=600),
        await client.post("/status-change", content=b"{}", headers={"webhook-signature": "v1"}),
        await client.post("/status-change", content=b"{}", headers={"X-WC-Webhook-Signature": b"\xff\xfe"}),
    ]
    assert [response.status_code for response in refused] == [401] * 5
    assert "too old" in refused[2].json()["detail"]


async def test_without_a_secret_nothing_signed_gets_in(embedded):
    embedded.settings["shop"]["webhook_secret"] = ""
    client = await embedded.start()
    assert (await client.deliver({"id": 15}, "")).status_code == 401


async def test_a_bad_notice_is_told_its_fault(embedded):
    client = await embedded.start()
    for collection, ids, status, cause in [
        ("nothing", [1], 404, "no collection named 'nothing'"),
        ("products", ["15"], 400, "$.ids[0]"),
        ("products", [2**63], 400, "$.ids[0]"),
        ("products", list(range(1, 10_002)), 400, "10000"),
    ]:
        response = await client.notify(collection, ids)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True)


async def test_a_body_over_the_limit_gets_413_with_or_without_a_length(embedded):
    client = await embedded.start()
    assert (await client.deliver({"id": 15, "description": "x" * 15_000_000})).status_code == 202

    async def chunks():
        for _ in range(17):
            yield b"x" * 2**20

    for body in (b"x" * (16 * 2**20 + 1), chunks()):
        response = await client.post("/status-change", content=body)
        assert (response.status_code, response.json()["code"]) == (413, "too_large")
