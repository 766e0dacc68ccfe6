import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsync.catalogue.cursor import BadCursorError, Cursor
from shopsync.catalogue.feed import Feed
from tests.support.client import Follower, eventually
from tests.support.pause import Pause


async def test_pages_hold_fifty_by_default_and_end_with_a_cursor(client):
    first = (await client.get("/feed/products")).json()
    second = (await client.get("/feed/products", params={"cursor": first["next_cursor"], "limit": 48})).json()
    last = (await client.get("/feed/products", params={"cursor": second["next_cursor"]})).json()
    assert [(len(page["items"]), page["has_more"]) for page in (first, second)] == [(50, True), (48, False)]
    assert last == {"items": [], "next_cursor": second["next_cursor"], "has_more": False}


async def test_a_single_record_is_its_feed_item_or_404(client):
    item = (await client.get("/feed/products", params={"limit": 1})).json()["items"][0]
    assert (await client.get("/feed/products/14")).json() == item
    for path in (
        "products/100",
        "products/104",
        "products/113",
        "products/168",
        "products/999",
        "nothing",
        "nothing/1",
    ):
        response = await client.get(f"/feed/{path}")
        assert (response.status_code, response.headers["content-type"]) == (404, "application/problem+json")


async def test_a_removal_is_one_entry_for_a_once_public_id_and_none_for_others(hub, client):
    for status in ("draft", "publish", "private", "trash"):
        hub.shop.set_post(15, post_status=status)
        await hub.run()
    hub.shop.set_post(16, post_password=" ")
    hub.shop.delete([15, 100])
    await hub.run()
    items = await Follower(client).poll()
    assert [item for item in items if item["id"] in (15, 16, 100)] == [{"id": id_, "deleted": True} for id_ in (15, 16)]
    assert await client.data(15) is None


async def test_bad_parameters_are_told_their_cause(embedded):
    client = await embedded.start()
    good, other = (await client.follower()).cursor, (await client.follower("practitioners")).cursor
    for name, values in {
        "cursor": ["x", "42", good[:-2], good[:14] + "00" + good[16:], other, "ż" * 40],
        "limit": ["0", "201", "-1", "ten"],
        "wait": ["-1", "61", "nan", "soon"],
    }.items():
        for value in values:
            response = await client.get("/feed/products", params={name: value})
            assert response.status_code == (400 if name == "cursor" else 422), value
            assert response.json()["detail"].startswith(name)
    assert (await client.get(f"/feed/products/{2**63}")).status_code == 422


async def test_gzip_is_used_when_asked_for(embedded):
    client = await embedded.start()
    zipped, plain = [await client.get("/feed/products", headers={"Accept-Encoding": way}) for way in ("gzip", "")]
    assert (zipped.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
    assert zipped.content == plain.content
    assert zipped.num_bytes_downloaded * 5 < plain.num_bytes_downloaded


async def test_a_long_poll_is_answered_by_a_change_that_another_process_commits(hub, client):
    follower = await client.follower()
    assert (await follower.page(wait=0.1))["items"] == []
    waiting = asyncio.create_task(follower.page(wait=60))
    hub.shop.set_post(168, post_title="In another collection")
    await hub.run()
    await asyncio.sleep(0.2)
    assert not waiting.done()

    hub.shop.set_price(15, "1")
    await asyncio.to_thread(hub.command, "record", "products", 15, "--refresh")
    assert [item["id"] for item in (await asyncio.wait_for(waiting, 20))["items"]] == [15]


async def test_a_change_just_before_the_wait_begins_is_not_slept_through(embedded, monkeypatch):
    follower = await (await embedded.start()).follower()
    after_finding_nothing = Pause(monkeypatch, Feed, "_read")
    waiting = asyncio.create_task(follower.page(wait=60))
    await after_finding_nothing.reached()
    embedded.shop.set_price(15, "1")
    await embedded.run()
    after_finding_nothing.release()
    assert len((await asyncio.wait_for(waiting, 20))["items"]) == 1


async def test_stopping_the_server_answers_long_polls(embedded):
    client = await embedded.spawn_server()
    await embedded.idle()
    waiting = asyncio.create_task((await client.follower()).request(wait=60))
    await asyncio.sleep(0.5)
    embedded.server.terminate()
    assert (await waiting).json()["items"] == []
    await eventually(lambda: embedded.server.poll() == 0)


async def test_after_a_restore_only_cursors_from_the_lost_history_get_410(hub, client):
    before_backup = await client.follower()
    backup = hub.back_up()
    hub.shop.set_price(15, "1")
    await hub.run()
    after_backup = await client.follower()

    hub.restore(backup)
    assert (await after_backup.request()).status_code == 410
    for product_id in (14, 16, 17):
        hub.shop.set_price(product_id, "2")
    await hub.run()  # issues the lost change number again
    response = await after_backup.request()
    assert (response.status_code, response.json()["code"]) == (410, "cursor_gone")

    await before_backup.poll()
    assert before_backup.records == (await client.follower()).records


async def test_cursors_outlive_a_restart_but_not_a_new_store(embedded):
    follower = await (await embedded.start()).follower()
    await embedded.stop()
    follower.client = await embedded.start()
    embedded.shop.set_price(15, "1")
    await embedded.run()
    assert await follower.news() == [15]

    await embedded.stop()
    embedded.settings["data_dir"] = "elsewhere"
    follower.client = await embedded.spawn_server()
    await eventually(lambda: follower.client.shows(154))
    assert (await follower.request()).status_code == 410


@given(st.integers(0, 2**63 - 1), st.integers(0, 2**63 - 1), st.integers(0, 47), st.sampled_from("0123456789abcdef"))
def test_a_cursor_survives_its_text_and_no_typo_does(change_number, history, index, digit):
    cursor = Cursor(change_number, history)
    text = cursor.encode("products")
    assert Cursor.decode(text, "products") == cursor
    if text[index] != digit:
        with pytest.raises(BadCursorError):
            Cursor.decode(text[:index] + digit + text[index + 1 :], "products")
