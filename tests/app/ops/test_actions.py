"""What whoever is on call can do and look up, by the API and by commands."""

import asyncio
import json
import time
from io import BytesIO

import pytest

from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.app.ops.history import run_detail
from shopsync.app.ops.status import report
from shopsync.core.errors import NotFoundError
from shopsync.features.imports.feature import ImportFeature
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from tests.support.client import eventually
from tests.support.grocery import Grocer, article, catalogue_text, gtin, item, pos_text
from tests.support.marketplaces import Receiver, Seller
from tests.support.modes import embedded_only
from tests.support.web import Site


async def test_a_pause_outlasts_a_restart_and_a_missed_tick_runs_once_after_it(hub):
    client = await hub.start()
    assert (await client.admin("POST", "/jobs/incremental/pause")).is_success
    await hub.stop()
    hub.shop.set_price(14, "1.00")
    hub.store_sql("UPDATE jobs SET due_at = 0 WHERE name IN ('incremental', 'retention')")
    client = await hub.spawn_server()
    await eventually(lambda: hub.store_sql("SELECT 1 FROM runs WHERE job = 'retention' AND state = 'done'"))
    refused, status = hub.command("incremental"), await client.status()
    assert (refused.returncode, (await client.start_job("incremental")).status_code) == (2, 409)
    assert "shopsync resume incremental" in refused.stderr
    assert (status["warnings"], (await client.data(14))["price"]) == (["incremental is paused"], "230.49")

    assert hub.command("resume", "incremental").returncode == 0
    await eventually(lambda: client.shows(14, price="1.00"))
    logged = [
        (one["via"], one["action"], bool(one["refusal"])) for one in json.loads(hub.command("log", "--json").stdout)
    ]
    assert logged == [
        ("command", "resume", False),
        ("api", "run", True),
        ("command", "run", True),
        ("api", "pause", False),
    ]


@pytest.mark.parametrize("way", ["release", "pause"])
async def test_a_run_that_hangs_is_taken_from_its_worker_and_goes_on_from_its_place(embedded, way):
    embedded.settings["sync"]["lease_seconds"] = 1
    service, places = await embedded.open(), []

    async def step(lease):
        places.append(lease.checkpoint)
        if not lease.checkpoint:
            await lease.save("halfway")
            await asyncio.Event().wait()

    job = service.jobs["stuck"] = Job("stuck", step, None, service.settings.sync.time_zone, 1)
    await service.runs.register(job)
    run = await (actions := actions_of(service)).run("stuck")
    worker = asyncio.create_task(execute_next(service.runs, job))
    await eventually(lambda: embedded.store_sql("SELECT place FROM runs") == [['"halfway"']])
    await getattr(actions, way)("stuck")
    await worker
    if way == "pause":
        assert not await execute_next(service.runs, job)
        await actions.resume("stuck")
    await execute_next(service.runs, job)
    assert (places, (await service.runs.get(run.id)).state) == ([None, "halfway"], "done")


async def test_clearing_the_queue_loses_no_change(embedded):
    service = embedded.service = await embedded.open()
    await embedded.run()
    waiting = await actions_of(service).run("reconcile")
    embedded.shop.set_price(14, "1.00")
    await service.hints.add("products", [14])
    outcome = json.loads(embedded.command("clear", "--json").stdout)
    await actions_of(service).clear(None)
    assert ((await service.runs.get(waiting.id)).state, await service.hints.waiting()) == ("cancelled", 0)
    await execute_next(service.runs, service.jobs[outcome["run"]["job"]])
    assert b'"price":"1.00"' in await service.feed.item("products", 14)


async def find(client, query):
    return (await client.admin("GET", "/records", params={"q": query})).json()


@pytest.fixture
async def pushed(hub, site):
    """The client of a hub that has pushed to a destination of each kind. A post on the mirror has product 15's SKU."""
    with Site() as subscriber, Receiver() as receiver:
        Seller(hub, receiver)
        blog = {"database_url": site.url, "mapping": {"products": {"adopt_by": []}}}
        news = {"url": subscriber.address, "secret": "a-secret", "exclude": {"products": {"ids": [112]}}}
        hub.settings |= {"mirrors": {"blog": blog}, "subscribers": {"news": news}}
        rival = site.add_post("product", "theirs", _sku="SKU-0002")
        site.sql(f"INSERT INTO wp_wc_product_meta_lookup (product_id, sku) VALUES ({rival}, 'SKU-0002')")
        hub.shop.keep_only(14, 15, 100, 112, 168)
        hub.shop.set_meta(14, _global_unique_id="0" + gtin(1))
        client = await hub.start()
        await client.deliver({"id": 14})
        for name in ("blog", "news", "market"):
            await client.outcome(await client.start_job(f"push:{name}"))
        yield client
        await hub.stop()


async def test_a_record_is_found_with_its_way_to_each_destination(hub, pushed, site):
    (record,) = await find(pushed, gtin(1))
    assert (record["id"], bool(record["last_hint_at"]), bool(record["changed_at"])) == (14, True, True)
    assert record["destinations"] == {
        "news": "has been told of the last change",
        "blog": f'"{record["data"]["name"]}" is published (post {site.copies()[14]}), price 230.49, stock 60',
        "market": "listing SKU-0001 on sale at 230.49, quantity 60",
    }
    excluded = (await find(pushed, "var-1-2"))[0]["destinations"]
    assert "not in its scope; it is kept off by the rule to exclude ids: 112" in excluded["news"]
    assert (", prices: VAR-1-1 " in excluded["blog"], "kept off" in excluded["blog"]) == (True, False)
    (draft,) = await find(pushed, "DRAFT")
    assert (draft["on_feed"], "draft" in draft["reason"]) == (False, True)
    assert await find(pushed, "%") == []
    assert "destination blog: has no post for it; set aside" in hub.command("record", "SKU-0002").stdout


async def test_what_a_mirror_set_aside_is_listed_until_a_retry_writes_it(pushed, site):
    (aside,) = (await pushed.admin("GET", "/set-aside")).json()
    assert (aside["job"], aside["id"], "SKU" in aside["reason"]) == ("push:blog", 15, True)
    site.sql("DELETE FROM wp_posts WHERE post_name = 'theirs'")
    await pushed.outcome(await pushed.admin("POST", "/jobs/push:blog/retry"))
    assert (15 in site.copies(), (await pushed.admin("GET", "/set-aside")).json()) == (True, [])


@embedded_only
async def test_a_resync_repairs_a_mirror_and_its_old_entries_do_not_count_as_late(hub, pushed, site):
    site.set_price(site.copies()[14], "1")
    hub.store_sql("UPDATE entries SET changed_at = 1")
    await hub.service.feature_of("push:blog").mirror.push.forget()
    assert (await pushed.status())["healthy"], "an old entry has waited only since the resync"
    await pushed.outcome(await pushed.admin("POST", "/jobs/push:blog/resync"))
    assert site.meta(site.copies()[14], "_price") == "230.49"


async def test_an_upload_by_the_api_is_a_dry_run_until_applied(grocer):
    grocer.imports["catalogue"]["max_bytes"] = 2000
    client = await grocer.hub.start()

    async def upload(content):
        return await client.admin("POST", "/imports/catalogue/files?filename=new.csv", content=content)

    assert (await upload(b"x" * 2001)).status_code == 413
    assert (await client.admin("POST", "/admin/imports/catalogue", files={"file": b"x" * 20_000})).status_code == 413
    assert '"new.csv"' in (await client.outcome(await upload(b"no;such;columns\n"), "failed"))["run"]["message"]
    assert (await client.status())["healthy"]
    preview = await client.outcome(await upload(catalogue_text([article(1)]).encode()))
    assert (preview["applies_to"], preview["are_written"], grocer.id_of(1)) == ("catalogue", False, None)
    file_id = preview["run"]["progress"]["imported"]["file_id"]
    applied = await client.outcome(await client.admin("POST", f"/imports/catalogue/files/{file_id}"))
    assert (applied["can_undo"], grocer.meta(1, "_price")) == (True, "10.00")

    dry = json.loads(grocer.hub.command("import", "catalogue", "--replay", file_id, "--dry-run", "--json").stdout)
    latest, *_, by_form, by_call = (await client.admin("GET", "/actions")).json()
    assert (latest["action"], latest["subject"], latest["run_id"]) == ("dry run", "import catalogue", dry["id"])
    assert [(one["action"], "over the limit" in one["refusal"]) for one in (by_form, by_call)] == [("upload", True)] * 2


async def test_a_run_is_undone_only_once_its_undo_is_done(grocer):
    run = await grocer.pos([item(1)])
    actions = actions_of(service := grocer.hub.service)
    undo = await actions.undo(run.id)
    assert (await run_detail(service, run.id)).undone_by is None
    await actions.cancel(undo.id)
    assert (await run_detail(service, run.id)).undone_by is None
    undo = await run_to_end(service, await actions.undo(run.id))
    assert (await run_detail(service, run.id)).undone_by == undo.id


async def test_an_upload_neither_passes_for_an_arrival_nor_shuts_out_the_sources_file(grocer):
    service, first = await grocer.service(), pos_text([item(1)]).encode("iso-8859-2")
    actions, files = actions_of(service), service.features.named(ImportFeature, "pos").files
    await grocer.run("pos", first)
    before = await files.all()
    await actions.upload("pos", BytesIO(first), "again.xml")
    assert await files.all() == before
    (grocer.incoming / "pos.xml").write_text(pos_text([item(1, Cena="14,00")]), "iso-8859-2")
    await actions.upload("pos", BytesIO(first.replace(b"12,00", b"13,00")), "by hand.xml")
    await run_to_end(service, await actions.apply("pos", (await files.all())[0].id))
    assert grocer.meta(1, "_price") == "13.00"
    await grocer.run("pos")
    assert grocer.meta(1, "_price") == "14.00"


async def test_neither_clearing_nor_a_long_pause_passes_for_being_well(embedded):
    service = embedded.service = await embedded.open()
    embedded.shop.set_reachable(False)
    await embedded.run()
    await (actions := actions_of(service)).run("incremental")
    await actions.clear(None)
    await actions.pause("reconcile")
    embedded.store_sql("UPDATE pauses SET paused_at = paused_at - 13 * 3600")
    concerns = {one.kind: one.level for one in (await report(service)).concerns}
    unread = {"lag:products": "warning", "lag:practitioners": "warning"}
    assert concerns == {"failed:incremental": "problem", "paused:reconcile": "alert"} | unread


async def test_a_held_import_shows_each_change_that_it_holds(grocer, monkeypatch):
    monkeypatch.setattr("shopsync.app.ops.history.PAGE_SIZE", 8)
    await grocer.pos([item(number) for number in range(1, 7)])
    held = await grocer.pos([item(number, Cena="0,12") for number in range(1, 7)], state="held")
    first, second = [await run_detail(grocer.hub.service, held.id, page) for page in (1, 2)]
    assert (first.are_written, first.has_more, second.has_more) == (False, True, False)
    prices = [one for one in first.differences + second.differences if one.field == "_regular_price"]
    assert [(one.id, one.after) for one in prices] == [(grocer.id_of(number), "0.12") for number in range(1, 7)]
    await actions_of(grocer.hub.service).cancel(held.id)
    await grocer.run("pos")
    await grocer.hub.run()  # the shop's first scan, without which the status has a warning
    assert [one.level for one in (await report(grocer.hub.service)).concerns] == ["alert"]
    await grocer.pos([item(number) for number in range(1, 7)])
    assert not (await report(grocer.hub.service)).concerns


@pytest.mark.parametrize("mode", ["embedded", "deployed"])
async def test_retention_bounds_runs_undo_data_and_marks(mode, request, writable_shop, make_hub, monkeypatch):
    monkeypatch.setattr("shopsync.features.retention.feature._KEPT_HISTORIES", 1)
    hub = make_hub(writable_shop, request.getfixturevalue("redis") if mode == "deployed" else None)
    grocer, hub.settings["sync"]["undo_megabytes"] = Grocer(hub), 1e-6
    old, middle, new = [
        await grocer.pos([item(1, Cena=price), item(2, Cena="x")]) for price in ("12,00", "13,00", "14,00")
    ]
    assert [one["what"][:6] for one in json.loads(hub.command("set-aside", "--json").stdout)] == ["line 4"]
    await grocer.pos([item(1, Cena="15,00")], dry_run=True)
    scan = await hub.run()
    for price in ("1", "2", "3"):
        hub.shop.set_price(14, price)
        hub.command("record", "14", "--refresh")
    marks = len(hub.store_sql("SELECT 1 FROM histories"))
    hub.store_sql(f"UPDATE runs SET created_at = {time.time() - 91 * 86400} WHERE id IN ({old.id}, {scan.id})")
    hub.store_sql("UPDATE jobs SET due_at = 0 WHERE name = 'retention'")
    await hub.run("reconcile")
    assert hub.store_sql("SELECT state FROM runs WHERE job = 'retention'") == [["done"]]

    with pytest.raises(NotFoundError):
        await hub.service.runs.get(old.id)
    assert [(await run_detail(hub.service, run.id)).can_undo for run in (middle, new, scan)] == [False, True, False]
    assert len(hub.store_sql("SELECT 1 FROM histories")) <= marks - 2
    client = await hub.start()
    page = (await client.get("/feed/products?limit=1")).json()
    rest = await client.get("/feed/products", params={"limit": 200, "cursor": page["next_cursor"]})
    assert len(rest.json()["items"]) == 98
