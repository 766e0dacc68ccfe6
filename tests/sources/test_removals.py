"""Hide at once, remove under a cap. The recorded shop has 98 public products, so 19 may go in a day."""

import asyncio
import time

import pytest

from shopsync.core.errors import UsageError
from shopsync.sources.database.walk import DatabaseWalk
from shopsync.sources.scan import Scan
from tests.support.client import eventually
from tests.support.modes import embedded_only
from tests.support.pause import Pause
from tests.support.shop import PASSWORD, listed

THIRTY = list(range(30, 60))


def removed(ids):
    return sorted(-record_id for record_id in ids)


async def test_one_product_and_a_variation_go_and_thirty_more_are_held_until_approved(hub, client):
    follower = await client.follower()
    hub.shop.delete([20, 113])
    assert (await hub.run()).state == "done"
    assert await follower.news() == [-20, 112]

    hub.shop.delete(THIRTY)
    hub.shop.set_price(70, "1")
    hub.shop.set_post(71, post_status="draft")
    run = await hub.run()
    assert run.state == "held"
    assert await follower.news() == [-71, 70], "a hold stops only the suspect changes"
    status = await client.status()
    assert not status["healthy"]
    assert status["collections"]["products"]["held_runs"] == [
        {"id": run.id, "reason": run.message, "count": 30, "first_ids": THIRTY}
    ]

    assert (await hub.service.approve(run.id)).state == "done"
    assert await follower.news() == removed(THIRTY)
    assert (await client.status())["healthy"]
    hub.shop.delete([72])
    assert (await hub.run()).state == "done", "an approval spends none of the cap"


@embedded_only
async def test_any_number_of_records_that_the_shop_hides_leave_at_once(hub, client):
    hub.shop.sql("UPDATE wp_posts SET post_status = 'membership_expired' WHERE post_type = 'practitioner'")
    assert (await hub.run()).state == "done"
    assert (await client.follower("practitioners")).records == {}


async def test_the_cap_is_summed_over_webhooks_scans_and_reconciliations_for_a_day(hub, client):
    follower = await client.follower()
    hub.shop.delete(range(20, 27))
    await client.notify("products", list(range(20, 27)))
    await client.hints_done()
    for job, ids in (("incremental", range(27, 33)), ("reconcile", range(33, 39))):
        hub.shop.delete(ids)
        assert (await hub.run(job)).state == "done"
    assert await follower.news() == removed(range(20, 39))

    hub.shop.delete([39])
    await client.deliver({"id": 39})
    await client.hints_done()
    assert (await client.status())["collections"]["products"]["held_runs"][0]["first_ids"] == [39]
    hub.store_sql("UPDATE gate_suspects SET noted_at = noted_at - 23 * 3600")
    assert (await hub.run()).state == "held"
    assert await follower.news() == []

    hub.store_sql("UPDATE gate_suspects SET noted_at = noted_at - 3601")
    assert (await hub.run()).state == "done"
    assert await follower.news() == [-39]
    assert (await client.status())["healthy"]


@pytest.mark.parametrize(
    ("days_ahead", "state"), [((0, 365), "held"), ((365, 0), "held"), ((0, 31), "done")], ids=["leap", "back", "pause"]
)
async def test_a_wrong_clock_begins_no_new_day_but_a_pause_does(embedded, monkeypatch, days_ahead, state):
    hub, right = embedded, time.time
    hub.service = await hub.open()
    await hub.run()
    for days, ids, expected in zip(days_ahead, (range(20, 32), range(32, 44)), ("done", state), strict=True):
        monkeypatch.setattr(time, "time", lambda days=days: right() + days * 86400)
        hub.shop.delete(ids)
        assert (await hub.run()).state == expected


@embedded_only
async def test_a_hold_made_by_webhooks_can_be_approved(hub, client):
    hub.shop.delete(THIRTY)
    await client.notify("products", THIRTY)
    await client.hints_done()
    assert await client.shows(30)
    await hub.service.approve((await client.status())["collections"]["products"]["held_runs"][0]["id"])
    assert (await client.follower()).records.keys() == hub.shop.public_ids()


async def test_approval_covers_the_listed_ids_and_checks_them_again(hub, client):
    follower = await client.follower()
    hub.shop.delete(THIRTY)
    run = await hub.run("reconcile")
    hub.shop.restore(THIRTY[:5])
    hub.shop.delete([70])
    await hub.service.approve(run.id)
    assert await follower.news() == removed(THIRTY[5:])
    with pytest.raises(UsageError, match="holds nothing"):
        await hub.service.approve(run.id)


async def test_a_hold_is_superseded_by_another_list_but_not_by_the_same_one(hub, client):
    hub.shop.delete(THIRTY)
    first = await hub.run()
    hub.shop.delete([70])
    second, third = await hub.run(), await hub.run()
    with pytest.raises(UsageError, match=f"superseded: run {third.id}"):
        await hub.service.approve(first.id)
    assert await client.shows(30)

    await hub.service.approve(second.id)
    assert (await client.follower()).records.keys() == hub.shop.public_ids()
    assert [(await hub.service.runs.get(run.id)).state for run in (first, second, third)] == [
        "cancelled",
        "done",
        "done",
    ]


async def test_a_hold_ends_when_the_records_come_back(hub, client):
    follower = await client.follower()
    hub.shop.delete(THIRTY)
    run = await hub.run()
    hub.shop.restore(THIRTY)
    assert (await hub.run()).state == "done"
    assert await follower.news() == []
    assert (await hub.service.runs.get(run.id)).state == "cancelled"
    assert (await client.status())["healthy"]


async def test_a_cancelled_hold_removes_nothing_and_cannot_be_approved(hub, client):
    hub.shop.delete(THIRTY)
    run = await hub.run()
    await hub.service.runs.cancel(run.id)
    with pytest.raises(UsageError, match="cancelled"):
        await hub.service.approve(run.id)
    assert (await hub.run()).state == "held"
    assert await client.shows(30)


async def test_a_flood_of_new_products_makes_no_room_for_removing_the_old(embedded):
    client = await embedded.start()
    embedded.shop.grow(3)
    embedded.shop.delete(THIRTY)
    first, second = await embedded.run(), await embedded.run()
    await embedded.service.runs.cancel(second.id)
    assert [first.state, second.state, (await embedded.run()).state] == ["held"] * 3
    assert await client.shows(30)


@embedded_only
async def test_an_empty_listing_removes_nothing_whatever_the_cap(hub):
    hub.settings["sync"]["removal_cap_percent"] = 100
    client = await hub.start()
    follower = await client.follower()
    hub.shop.sql("DELETE FROM wp_posts")
    await client.deliver({"id": 15})
    await client.hints_done()
    run = await hub.run()
    assert (run.state, "lists none" in run.message) == ("held", True)
    assert await follower.news() == []


@embedded_only
async def test_a_listing_that_is_cut_short_removes_nothing(hub, monkeypatch):
    hub.settings["sync"] |= {"page_size": 10, "pages_per_step": 1, "retry_seconds": 3600}
    client = await hub.start()
    hub.shop.delete([15])
    after_first_step = Pause(monkeypatch, DatabaseWalk, "advance")
    run = asyncio.create_task(hub.run())
    await after_first_step.reached()
    hub.shop.set_reachable(False)
    after_first_step.release()
    assert (await run).state == "failed"
    assert await client.shows(15)


async def test_a_restore_that_ends_during_a_scan_loses_nothing(embedded, monkeypatch):
    follower = await (await embedded.start()).follower()
    embedded.shop.delete([15])
    after_products = Pause(monkeypatch, DatabaseWalk, "advance")
    run = asyncio.create_task(embedded.run())
    await after_products.reached()
    embedded.shop.restore([15])
    after_products.release()
    assert (await run).state == "done"
    assert await follower.news() == []


async def test_an_unreachable_shop_fails_the_run_removes_nothing_and_is_tried_again(hub):
    hub.settings["sync"]["retry_seconds"] = 1
    client = await hub.start()
    follower = await client.follower()
    hub.shop.set_reachable(False)
    run = await hub.run()
    assert (run.state, run.message.startswith("the shop's database")) == ("failed", True)
    status = await client.status()
    assert not status["healthy"]
    assert PASSWORD not in str(status)
    assert await follower.news() == []

    hub.shop.set_price(15, "1")
    hub.shop.set_reachable(True)
    await eventually(lambda: client.shows(15, price="1"))
    await hub.idle()
    assert (await client.status())["healthy"]


async def test_holds_on_two_collections_are_approved_together(embedded):
    client = await embedded.start()
    embedded.shop.sql(f"DELETE FROM wp_posts WHERE ID IN {listed([*THIRTY, *range(168, 190)])}")
    run = await embedded.service.approve((await embedded.run()).id)
    assert (run.state, [counts.removed for counts in run.progress.counts.values()]) == ("done", [30, 22])
    assert (await client.status())["healthy"]


async def test_the_cap_grows_with_the_shop(embedded):
    await embedded.start()
    embedded.shop.delete([20])
    await embedded.run()
    embedded.shop.grow(3)
    for product_id in (21, 22, 23):
        embedded.shop.delete([product_id])
        await embedded.run()
        embedded.store_sql("UPDATE gate_suspects SET noted_at = noted_at - 20 * 3600")
    embedded.shop.delete(THIRTY)
    assert (await embedded.run()).state == "done"


async def test_a_run_whose_hold_is_taken_over_before_it_ends_is_not_done(embedded, monkeypatch):
    await embedded.start()
    embedded.shop.delete(THIRTY)
    has_held = Pause(monkeypatch, Scan, "_conclude")
    first = asyncio.create_task(embedded.run())
    await has_held.reached()
    assert (await embedded.run("reconcile")).state == "held"
    has_held.release()
    assert (await first).state == "cancelled"


async def test_a_run_can_approve_the_hold_it_still_has(embedded):
    client = await embedded.start()
    embedded.shop.delete([*THIRTY, *range(168, 190)])
    run = await embedded.run()
    embedded.shop.delete([70])
    await client.deliver({"id": 70})
    await client.hints_done()
    await embedded.service.approve(run.id)
    assert await client.data(168, "practitioners") is None
    assert await client.shows(30)
