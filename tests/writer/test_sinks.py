"""What differs between the two sinks, and that the REST sink serves any site and any job."""

import json
import time
from contextlib import aclosing
from datetime import UTC

import pytest

from shopsync.runs.job import Job
from shopsync.settings.sections import RestSite
from shopsync.wordpress.saved_values import is_same_value
from shopsync.writer.applying import apply_changes
from shopsync.writer.changes import BADGE, Fate, PostChange, SourceKey
from shopsync.writer.follow_ups import FollowUpKind
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.sink import RestSink
from shopsync.writer.undo import Undo
from shopsync.writer.upkeep import Upkeep
from shopsync.writer.writer import Writer
from tests.support.batch_shop import BatchShop
from tests.support.site import with_writer, write
from tests.support.web import json_reply


@pytest.mark.parametrize("edited", ["Salt & Pepper ", "Salt &amp; Pepper"])
async def test_by_sql_undo_keeps_an_edit_of_only_spaces_or_escapes(embedded, site, edited):
    site.load("shop.sql")
    hub, title = await embedded.mirror_to(site), site.column(16, "post_title")
    await write(hub, *(PostChange(id=id_, values={"name": "Salt & Pepper"}) for id_ in (15, 16)))
    site.set_post(15, post_title=edited)
    assert "15: post_title changed since" in hub.command("undo", hub.last_run.id).stdout
    assert (site.column(15, "post_title"), site.column(16, "post_title")) == (edited, title)


async def test_an_item_is_refused_for_another_post_that_it_touches(embedded, site):
    site.load("shop.sql")
    hub, title = await embedded.mirror_to(site), site.column(16, "post_title")

    async def plan(batch, changes):
        posts = await apply_changes(batch, changes)
        if 16 in batch.posts.by_id:
            await batch.posts.load([17])
            batch.refuse(batch.posts.by_id[17], "its translation is damaged")
        return posts

    changes = [PostChange(id=id_, values={"name": "Renamed"}) for id_ in (15, 16)]
    _, results = await with_writer(hub, lambda writer, lease: writer.carry_out(plan, changes, lease))
    assert [(one.fate, one.reason) for one in results] == [
        (Fate.CHANGED, ""),
        (Fate.REFUSED, "its translation is damaged"),
    ]
    assert (site.column(15, "post_title"), site.column(16, "post_title")) == ("Renamed", title)


@pytest.mark.parametrize(
    ("written", "stored", "is_same"),
    [
        (" Salt & Pepper ", "Salt &amp; Pepper", True),
        ("/?a=1&copy=2", "/?a=1&amp;copy=2", True),
        ("&#91;1]", "&#091;1]", True),
        ("/?a=1&copy=2", "/?a=1©=2", False),
        ("Ros&eacute;", "Rosé", False),
        ("&lt;b&gt;", "<b>", False),
    ],
)
def test_through_rest_only_what_saving_does_to_a_text_is_overlooked(written, stored, is_same):
    assert is_same_value("post_title", stored, written) is is_same


class OtherSite:
    """A writer for a site that is not the shop, and a job that is not an import."""

    def __init__(self, hub, api):
        self.hub, self.api, self.store = hub, api, hub.service.store
        settings = RestSite(**{name: value for name, value in api.settings.items() if name in RestSite.model_fields})
        self.writer = Writer(self.store, "outlet", RestSink(self.store, Shadow("the outlet", settings)))

    async def run(self, step):
        job = self.hub.service.jobs["test"] = Job("test", step, None, UTC, 1)
        await self.hub.service.runs.register(job)
        self.last_run = await self.hub.run("test")
        assert self.last_run.state == "done", self.last_run.message

    async def write(self, *changes, is_dry=False):
        results = []

        async def step(lease):
            lease.is_dry = is_dry
            await self.writer.sink.prepare(lease, with_products=True)
            results.extend(await self.writer.write(changes, lease))

        await self.run(step)
        return results

    async def undo(self, run):
        async def allow(_):
            pass

        undo = Undo(self.store, {"outlet": (self.writer, Upkeep(self.store, self.writer))}, allow)

        async def step(lease):
            await lease.save([run.id, 0])
            return await undo.step(lease)

        await self.run(step)


@pytest.fixture
async def outlet(embedded, monkeypatch):
    monkeypatch.setattr("shopsync.writer.rest.sink.SETTLING_SECONDS", 0)
    await embedded.current()
    with BatchShop() as api:
        outlet = OtherSite(embedded, api)
        async with aclosing(outlet.writer.target):
            yield outlet


def copy_of(source_id, **values):
    return PostChange(source_key=SourceKey("_shopsync_products_id", source_id), post_type="product", values=values)


async def test_the_rest_sink_writes_another_site_by_source_keys_with_dry_runs_and_undo(outlet):
    soup = copy_of("7", name="Soup", regular_price="10", status="publish")
    assert [one.fate for one in await outlet.write(soup, is_dry=True)] == [Fate.CREATED]
    assert outlet.api.batches == []
    created, refused = await outlet.write(soup, copy_of("8", name="Refused"))
    assert (created.fate, refused.reason) == (Fate.CREATED, "the outlet refuses it: Invalid or duplicated GTIN.")

    (changed,) = await outlet.write(copy_of("7", regular_price="11"))
    assert (changed.post_id, outlet.api.products[created.post_id]["regular_price"]) == (created.post_id, "11")
    assert await outlet.writer.follow_ups.due_kinds() == set(), "only the source's products are announced"
    change = outlet.last_run
    assert [one.fate for one in await outlet.write(copy_of("7", regular_price="11"))] == [Fate.UNCHANGED]
    await outlet.undo(change)
    assert outlet.api.products[created.post_id]["regular_price"] == "10"


@pytest.mark.parametrize("patience", [100, 1], ids=["answered", "unanswered"])
async def test_a_badge_is_taken_off_when_its_sale_ends_even_if_the_answer_was_lost(outlet, patience, monkeypatch):
    outlet.api.patience, ends = patience, int(time.time()) + 1000
    sale = {"regular_price": "70", "sale_price": "65", "sale_to": ends}
    await outlet.write(*(PostChange(id=id_, values=sale, meta={BADGE: "1"}) for id_ in (15, 16)))
    monkeypatch.setattr(time, "time", lambda: ends + 2)
    due = await outlet.writer.follow_ups.newest_due(FollowUpKind.SALE)
    assert {post_id for follow_up in due for post_id in follow_up.details} == {15, 16}


async def test_undo_compares_a_variations_own_description_and_not_the_rendered_one(outlet):
    variation = outlet.api.variations[113]
    variation["description"], outlet.api.products[112]["variations"] = "Old", [113]

    def answer(request):
        if request.path.endswith("products/112/variations/batch"):
            variation.update(*json.loads(request.body)["update"])
            return json_reply({"update": [variation]})
        if request.path.endswith("wc/v3/variations") and request.query.get("include") == "113":
            return json_reply([variation | {"description": f"<p>{variation['description']}</p>"}], **{"X-WP-Total": 1})
        return None

    outlet.api.interfere = answer
    await outlet.write(PostChange(id=113, values={"description": "New"}))
    assert variation["description"] == "New"
    await outlet.undo(outlet.last_run)
    assert (variation["description"], outlet.last_run.progress.skips) == ("Old", [])
