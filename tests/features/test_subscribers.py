import asyncio
import json

import pytest
from standardwebhooks import Webhook

from tests.support.client import eventually
from tests.support.modes import embedded_only
from tests.support.web import Site

SECRET = "subscriber-secret"
pytestmark = pytest.mark.usefixtures("quick_retries")


class Subscriber(Site):
    def __init__(self):
        super().__init__()
        self.notices = []

    def answer(self, request):
        self.notices.append(Webhook(SECRET.encode()).verify(request.body, request.headers))
        return 204, {}, b""

    def take(self, collection="products"):
        notices, self.notices = self.notices, []
        return sorted(id_ for notice in notices if notice["collection"] == collection for id_ in notice["ids"])


@pytest.fixture
def site():
    with Subscriber() as site:
        yield site


def subscribe(hub, site, name="blog", **scope):
    hub.settings.setdefault("subscribers", {})[name] = {
        "url": f"{site.address}/?key=hunter2",
        "secret": SECRET,
        **scope,
    }


async def caught_up(client, name="blog"):
    async def nothing_waits():
        return not (await client.status())["destinations"][name]["waiting"]

    await eventually(nothing_waits)


async def test_changes_and_removals_go_out_in_signed_batches(hub, site):
    subscribe(hub, site, collections=["products"])
    client = await hub.start()
    await caught_up(client)
    assert len(site.notices) == 1
    assert site.take() == sorted(hub.shop.public_ids())

    hub.shop.set_price(20, "1")
    hub.shop.set_post(21, post_status="draft")
    hub.shop.set_post(168, post_status="draft")
    await hub.run()
    await caught_up(client)
    assert site.notices == [{"collection": "products", "ids": [20, 21]}]


async def test_a_site_that_is_down_is_retried_until_it_is_back_and_holds_up_no_other(hub, site):
    hub.settings["sync"]["retry_seconds"] = 0.2
    with Subscriber() as down:
        down.interfere = lambda _: (503, {}, b"") if len(down.requests) % 2 else (410, {}, b"")
        subscribe(hub, down, "down", collections=["products"])
        subscribe(hub, site)
        client = await hub.start()
        await caught_up(client)
        await eventually(lambda: len(down.requests) >= 6)
        status = await client.status()
        assert (status["destinations"]["down"]["waiting"], status["destinations"]["down"]["lag_seconds"] > 0) == (
            98,
            True,
        )
        assert "the subscriber down answered 410" in status["problems"][0]
        assert "hunter2" not in str(status)

        down.interfere = lambda _: None
        await caught_up(client, "down")
    assert down.take() == sorted(hub.shop.public_ids())
    assert len({request.headers["webhook-id"] for request in down.requests}) == 1


async def test_a_long_retry_after_sets_the_time_of_the_next_run(embedded, site):
    embedded.settings["sync"]["retry_seconds"] = 0.1
    site.interfere = lambda _: (429, {"Retry-After": 3000}, b"")
    subscribe(embedded, site)
    await embedded.start()
    await eventually(lambda: embedded.store_sql("SELECT id FROM runs WHERE state = 'failed'"))
    await asyncio.sleep(1.5)
    assert len(embedded.store_sql("SELECT id FROM runs WHERE state = 'failed'")) == len(site.requests) == 1


async def test_a_site_hears_of_its_scope_only_and_of_what_leaves_and_returns(hub, site):
    subscribe(hub, site, collections=["products"], include={"products": {"tags": ["featured-here"], "ids": [20]}})
    hub.shop.sql(
        "INSERT INTO wp_terms VALUES (90, 'Here', 'featured-here', 0);"
        " INSERT INTO wp_term_taxonomy VALUES (90, 90, 'product_tag', '', 0, 0)"
    )
    client = await hub.start()
    tag, untag = (
        "INSERT INTO wp_term_relationships VALUES (21, 90, 0)",
        "DELETE FROM wp_term_relationships WHERE term_taxonomy_id = 90",
    )
    reprice = "UPDATE wp_postmeta SET meta_value = '1' WHERE meta_key = '_price' AND post_id IN (21, 22)"
    for edit, told in (("DO 0", [20]), (tag, [21]), (untag, [21]), (reprice, []), (tag, [21])):
        hub.shop.sql(edit)
        await hub.run()
        await caught_up(client)
        assert site.take() == told, edit

    await hub.stop()
    subscribe(hub, site, collections=["products"], include={"products": {"ids": [20, 23]}})
    await caught_up(await hub.start())
    assert site.take() == [21, 23]


async def test_a_notice_of_unknown_outcome_is_followed_by_the_removal(embedded, site):
    subscribe(embedded, site, collections=["products"], exclude={"products": {"tags": ["vegan"]}})
    embedded.service = await embedded.open()
    await embedded.run()
    site.interfere = lambda _: (500, {}, b"")
    assert (await embedded.run("push:blog")).state == "failed"
    embedded.shop.sql("INSERT INTO wp_term_relationships VALUES (14, 25, 0)")
    await embedded.run()
    site.interfere = lambda _: None
    assert (await embedded.run("push:blog")).progress.counts["products"].removed == 1
    assert 14 in site.take()


@embedded_only
def test_push_from_the_command_line(hub, site):
    subscribe(hub, site)
    hub.command("incremental")

    def push(*arguments):
        done = hub.command("push", "--json", *arguments)
        counts = json.loads(done.stdout)["progress"]["counts"]
        return done.returncode, sum(found["changed"] for found in counts.values()), len(site.take())

    assert push("--dry-run") == (0, 132, 0)
    assert push() == (0, 132, 98)
    assert push("blog") == (0, 0, 0)
    assert push("--force", "--dry-run") == (0, 132, 0)
    assert push("--force") == (0, 132, 98)
    assert len({request.headers["webhook-id"] for request in site.requests}) == 4
    site.interfere = lambda _: (401, {}, b"")
    assert push("--force")[0] == 1
    assert hub.command("push", "nobody").returncode == 2
