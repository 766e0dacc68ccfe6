"""`healthy` is true: with a store that takes no writes, after a wrong clock, and with work that kills its process."""

import asyncio
import json
import tempfile
import time
from datetime import UTC, datetime

from shopsync.app.cli.foreground import actions_of
from shopsync.app.ops.status import report
from shopsync.app.ops.watch import Watch
from shopsync.app.runtime.features import FEATURES
from shopsync.app.runtime.worker import work
from shopsync.core.backoff import Backoff
from shopsync.core.tasks import in_background
from shopsync.features.imports.apply import omnibus
from shopsync.features.imports.feature import ImportFeature
from shopsync.framework.feature import Feature
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.wordpress.price_tag import PriceTag
from tests.support.accidents import DAY, YEAR, Poison, Supervised, WrongClock, give_room, no_room, take_room
from tests.support.client import ADMIN_TOKEN, bearer, eventually
from tests.support.grocery import item, pos_text
from tests.support.hub import RARELY
from tests.support.marketplaces import Receiver, Seller
from tests.support.site import picture


def told(chat, words):
    """The headlines of the messages that had these words."""
    return [text.partition("\n")[0].removeprefix("Acme: ") for text in chat.texts() if words in text]


async def test_a_full_disk_is_told_of_though_nothing_can_be_written(embedded, chat):
    hub, embedded.settings["alerts"] = embedded, chat.settings(check_seconds=0.2)
    assert hub.command("incremental").returncode == 0
    async with Supervised(hub, no_room) as server:
        await server.until_problem("the store can't be written")
        await eventually(lambda: told(chat, "the store"))
        assert not chat.beats()
        give_room(server.process.pid)
        await eventually(chat.beats)
        await server.until_healthy()

        take_room(server.process.pid)
        assert (await server.client.admin("GET", "/status")).status_code == 503
        hub.shop.set_price(15, "1")
        delivery = asyncio.create_task(server.client.deliver({"id": 15}))
        await eventually(lambda: told(chat, "the store")[2:])
        assert not delivery.done(), "it is not acknowledged until it is stored"
        give_room(server.process.pid)
        assert (await delivery).status_code == 202
        await eventually(lambda: server.client.shows(15, price="1"))
        await eventually(lambda: told(chat, "the store")[3:])
        assert (told(chat, "the store"), server.deaths) == (["needs attention", "resolved"] * 2, 0)


async def test_one_process_tells_of_a_read_only_server_when_none_has_the_turn(deployed, mariadb, chat):
    hub, user = deployed, deployed.database
    mariadb.sql(f"CREATE USER {user}@localhost; GRANT ALL ON {user}.* TO {user}@localhost")
    hub.settings |= {"store_url": mariadb.url(user, user), "alerts": chat.settings()}
    watches = [Watch(await hub.open()), Watch(await hub.open())]
    mariadb.sql("SET GLOBAL read_only = 1")
    try:
        status = hub.command("status")
        for watch in watches * 2:
            await watch.look()
    finally:
        mariadb.sql("SET GLOBAL read_only = 0")
    assert (status.returncode, "the store can't be written" in status.stdout) == (1, True)
    assert told(chat, "the store") == ["needs attention"]
    for watch in watches * 2:
        await watch.look()
    assert told(chat, "the store") == ["needs attention", "resolved"]


async def test_a_workers_failing_loop_and_a_useless_temporary_folder_are_problems(embedded, monkeypatch):
    monkeypatch.setattr("shopsync.app.runtime.duties._BACKOFF", Backoff(0.01, 0.1))
    monkeypatch.setattr("shopsync.app.runtime.worker.HEARTBEAT_SECONDS", 0.1)
    onlooker, worker = await embedded.open(), await embedded.open()

    async def problems():
        return (await report(onlooker)).problems

    async def is_healthy():
        return not await problems()

    embedded.store_sql("CREATE TRIGGER broken BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'damaged'); END")
    async with in_background(work(worker)):
        assert await eventually(problems) == ["the worker's loop for incremental keeps failing: the store: damaged"]
        await asyncio.to_thread(embedded.store_sql, "DROP TRIGGER broken")
        await eventually(is_healthy)
    monkeypatch.setattr(tempfile, "tempdir", "/dev/full")
    assert await problems() == ["the temporary folder (/dev/full) can't be written: Not a directory"]


def local(moment):
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"


def kept(hub):
    tables = ("journal", "import_files", "import_reports", "runs", "actions")
    return {(table, row[0]) for table in tables for row in hub.store_sql(f"SELECT rowid FROM {table}")}


async def test_all_recovers_from_a_clock_that_was_a_year_ahead(grocer, site):
    hub, shop, now = grocer.hub, grocer.shop, time.time()
    hub.settings["sync"] |= {"incremental_schedule": "7 4 * * *", "reconcile_schedule": "7 5 * * *"}
    hub.settings["mirrors"] = {"blog": {"database_url": site.url}}
    # One sale is running, one begins within the year that is skipped, and one lies wholly within it.
    periods = {1: (-9, 30), 2: (30, 900), 3: (30, 60)}
    offers = {
        number: {"@od": local(now + starts * DAY), "@do": local(now + ends * DAY), "Cena": "8,00"}
        for number, (starts, ends) in periods.items()
    }
    await grocer.pos([item(number) for number in offers])
    imported = await grocer.pos([*(item(n, Promocja=offer) for n, offer in offers.items()), item(4, Cena="x")])
    ids = [grocer.id_of(number) for number in offers]
    with Receiver() as receiver:
        seller = Seller(hub, receiver)
        await hub.current()
        await hub.sync()
        await seller.push()
        await hub.stop()
        copies, before = site.copies(), kept(hub)

        def all_charge(*prices):
            items = [hub.store_sql(f"SELECT item FROM entries WHERE record_id = {id_}")[0][0] for id_ in ids]
            return (
                [shop.meta(id_, "_price") for id_ in ids] == [site.meta(copies[id_], "_price") for id_ in ids]
                and [receiver.listings[f"POS-{number}"]["price"] for number in offers] == list(prices)
                and all(f'"price":"{price}"' in item for price, item in zip(prices, items, strict=True))
                and tuple(shop.meta(id_, "_price") for id_ in ids) == prices
            )

        async with Supervised(hub, WrongClock(YEAR)) as server:
            await server.until_problem("the clock is 365 days")
            await server.until(
                lambda status: status["jobs"]["retention"]["last_run"] and all_charge("12.00", "8.00", "12.00")
            )
        assert before <= kept(hub)

        async with Supervised(hub) as server:
            await server.until(lambda _: all_charge("8.00", "12.00", "12.00"))
            await server.client.outcome(await server.client.start_job("retention"))
            status = await server.until_healthy()
        assert before <= kept(hub)
        assert all(0 <= one["lag_seconds"] < 300 for one in status["collections"].values())
        for job in ("incremental", "reconcile", "retention", "push:blog", "upkeep"):
            assert datetime.fromisoformat(status["jobs"][job]["next_due_at"]).timestamp() < time.time() + DAY
        assert float(hub.store_sql("SELECT MAX(noted_at) FROM journal")[0][0]) < time.time()

        async with Supervised(hub, WrongClock(45 * DAY)) as server:
            await server.until(lambda _: all_charge("12.00", "8.00", "8.00"))
        assert hub.command("undo", imported.id).returncode == 0


async def test_old_data_is_pruned_once_a_leap_has_stood_for_a_week_and_a_jump_back_ages_nothing(grocer, monkeypatch):
    hub, right = grocer.hub, time.time

    async def runs_with_undo_data(days_ahead, price=None):
        """After a command on that day."""
        monkeypatch.setattr(time, "time", lambda: right() + days_ahead * DAY)
        await (await hub.current()).clock.look()
        if price:
            await grocer.pos([item(1, Cena=price)])
        await hub.run("retention")
        return len(hub.store_sql("SELECT DISTINCT run_id FROM journal"))

    assert await runs_with_undo_data(0, "12,00") == 1
    assert await runs_with_undo_data(-365, "13,00") == 2
    # The shop's clock says that no time has passed.
    assert [await runs_with_undo_data(days) for days in (0, 100, 200)] == [2, 2, 2]
    # From here on the shop is on the same machine, and its clock is no witness.
    monkeypatch.setattr("shopsync.app.runtime.clock.source_time", lambda _: asyncio.sleep(0, time.time()))
    monkeypatch.setattr("shopsync.app.runtime.clock._SECONDS_BETWEEN_REPAIRS", 0)
    assert [await runs_with_undo_data(days) for days in (0, 20, 28, 400, 401, 408)] == [2, 2, 2, 2, 2, 0]


async def test_what_waits_by_a_wrong_clock_is_due_again(hub, monkeypatch):
    right = time.time
    hub.service = service = await hub.open()
    monkeypatch.setattr(time, "time", lambda: right() + YEAR)
    await service.clock.look()
    await service.hints.add("products", [15])
    await service.request_run("reconcile", "test")
    hub.settings["sync"]["lease_seconds"] = 1
    await (await hub.open()).runs.claim(service.jobs["reconcile"])
    await Watch(service).look()
    monkeypatch.setattr(time, "time", right)

    await service.clock.look()
    assert await service.hints.process_batch(service.on_hints)
    await eventually(lambda: execute_next(service.runs, service.jobs["reconcile"]))
    assert json.loads(hub.store_sql("SELECT place FROM places WHERE name = 'watch'")[0][0])["until"] < right() + 300
    assert 0 <= (await report(service)).collections["products"].lag_seconds < 300


async def test_a_file_that_keeps_killing_serve_is_set_aside_and_all_else_goes_on(grocer, chat):
    hub = grocer.hub
    hub.settings["alerts"] = chat.settings(check_seconds=0.2)
    hub.settings["sync"] |= {"lease_seconds": 1, "retry_seconds": 0.1, "page_size": 5}
    source = grocer.imports["pos"]["source"]

    def send(name, *items):
        (grocer.incoming / source["pattern"].replace("*", name, 1).replace("*", "")).write_bytes(
            pos_text(items).encode("iso-8859-2")
        )

    send("1", item(1, Nazwa="poison"))
    await (await hub.open()).request_run("import:pos", "test")
    async with Supervised(
        hub, Poison("shopsync.features.imports.file_import:ProductFileImport", "read", b"poison")
    ) as server:
        await server.until_problem("`shopsync retry import:pos`")
        await server.until(lambda status: status["collections"]["products"]["lag_seconds"] is not None)
        await server.until(lambda status: status["jobs"]["import:pos"]["last_run"]["started_by"] == "retry")
        await eventually(lambda: told(chat, "is set aside"))
        assert (server.deaths, grocer.id_of(1)) == (4, None)
        assert hub.store_sql("SELECT DISTINCT job FROM runs WHERE state = 'failed'") == [["import:pos"]]

    assert "is set aside" in (await grocer.pos([item(1, Nazwa="poison")], state="failed")).message
    assert hub.command("retry", "import:pos").returncode == 0
    assert grocer.id_of(1)
    assert (await report(hub.service)).healthy
    await (files := hub.service.features.named(ImportFeature, "pos").files).set_aside((await files.all())[0].id)
    send("2", item(1), item(2))
    await grocer.run("pos")
    assert grocer.id_of(2)
    assert (await report(hub.service)).healthy


async def test_an_image_that_kills_is_set_aside_and_the_mirror_is_filled(embedded, site, image_host, tmp_path):
    hub, deadly = embedded, picture((30, 20))
    hub.settings["sync"]["lease_seconds"] = 1
    for record_id, image_id in ((15, 10), (16, 11)):
        hub.shop.set_meta(record_id, _thumbnail_id=image_id, _product_image_gallery="")
    hub.shop.set_meta(10, _wp_attached_file="deadly.png")
    image_host.interfere = lambda request: (200, {}, deadly) if "deadly" in request.path else None
    scope = {"collections": ["products"], "include": {"products": {"ids": [15, 16]}}}
    await hub.mirror_to(site, uploads_dir=str(tmp_path), **scope)
    async with Supervised(hub, Poison("shopsync.writer.media.pictures", "make_picture", deadly)) as server:
        await server.until(lambda status: server.deaths == 3 and status["jobs"]["push:blog"]["last_run"])
        status = await server.until(lambda _: site.meta(site.copies()[16], "_thumbnail_id"))
    assert (status["jobs"]["push:blog"]["last_run"]["state"], server.deaths) == ("done", 3)
    assert [problem.partition(",")[0] for problem in status["problems"]] == ["the image deadly is set aside"]
    assert hub.command("retry", "push:blog").returncode == 0
    assert site.meta(site.copies()[15], "_thumbnail_id")


async def test_a_hint_that_kills_is_set_aside_and_the_rest_of_its_batch_is_read(embedded):
    hub = embedded
    hub.settings["sync"]["lease_seconds"] = 1
    await hub.start()
    await hub.stop()
    for record_id in (14, 15, 16):
        hub.shop.set_price(record_id, "1")
    await (service := await hub.open()).hints.add("products", [14, 15, 16])
    async with Supervised(hub, Poison("shopsync.sources.database.source:DatabaseSource", "read", 15)) as server:
        await server.until(
            lambda status: server.deaths == 4 and status["collections"]["products"]["waiting_hints"] == 1
        )
        await server.until_problem("the webhook for 15 is set aside")
        assert [await server.client.shows(record_id, price="1") for record_id in (14, 15, 16)] == [True, False, True]
    assert not await service.hints.process_batch(service.on_hints)
    await actions_of(service).retry("incremental")
    assert await service.hints.process_batch(service.on_hints)
    assert (await report(service)).healthy


async def test_a_record_that_kills_when_its_sale_turns_leaves_serve_up(embedded):
    await embedded.start()
    await embedded.stop()
    embedded.store_sql("UPDATE records SET expires_at = 1 WHERE id = 15")
    async with Supervised(embedded, Poison("shopsync.sources.database.source:DatabaseSource", "read", 15)) as server:
        await server.until(lambda status: server.deaths == 2 and "sale has started" in str(status["problems"]))
        await server.client.outcome(await server.client.start_job("retention"))


async def test_only_deaths_that_get_no_further_set_a_job_aside_and_only_for_a_while(embedded, monkeypatch):
    job = Job("test", lambda lease: asyncio.sleep(0, False), RARELY, UTC, 0.01)

    class Idle(Feature):
        jobs = (job,)

    monkeypatch.setattr("shopsync.app.runtime.service.FEATURES", [*FEATURES, Idle])
    embedded.settings["sync"]["retry_seconds"] = 0.01
    service, other = await embedded.open(), await embedded.open()

    async def ends_as(interruption):
        run = await service.request_run("test", "test")
        for number in range(4):
            lease = await other.runs.claim(job)
            embedded.store_sql("UPDATE runs SET lease_until = 1")
            await interruption(lease, number)
        await execute_next(service.runs, job)
        return await service.runs.get(run.id)

    async def get_further(lease, number):
        await lease.save(number)
        embedded.store_sql("UPDATE runs SET lease_until = 1")

    async def wake_up_too_late(lease, _):
        await (await service.runs.claim(job)).release()
        await other.runs.note_survival(job, lease)

    assert [(await ends_as(one)).state for one in (get_further, wake_up_too_late)] == ["done", "done"]
    run = await ends_as(lambda *_: asyncio.sleep(0))
    assert (run.state, run.message.partition(" (")[0]) == ("failed", "it is set aside: 4 processes in a row died at it")
    assert any(run.message in problem for problem in (await report(service)).problems)

    async def is_tried_again():
        await service.runs.queue_if_due(job)
        return await execute_next(service.runs, job)

    await eventually(is_tried_again)
    assert (await report(service)).jobs["test"].last_run.state == "done"


def test_a_clock_that_was_ahead_costs_no_prior_price():
    day, tags = 1000 * DAY, [PriceTag("9"), PriceTag("12"), PriceTag("13"), PriceTag("13", "7")]
    history = omnibus.updated_history(None, tags[0], tags[0], day - 40 * DAY)
    for before, after, now in zip(tags, tags[1:], (day, day + YEAR, day + DAY), strict=False):
        history = omnibus.updated_history(history, before, after, now)
    assert omnibus.prior_price(history, []) == "9"
    assert max(until for until, _ in history.lows) <= day + DAY


async def test_a_server_warns_of_settings_that_were_edited_after_it_started(embedded):
    client = await embedded.spawn_server()

    async def is_warned():
        warnings = (await client.get("/status", headers=bearer(ADMIN_TOKEN))).json()["warnings"]
        return any("shopsync.toml has been edited" in warning for warning in warnings)

    file = embedded.config()
    file.write_text(f"# only a comment\n{file.read_text()}")
    assert not await is_warned()
    embedded.settings["alerts"] = {"name": "Acme"}
    embedded.config()
    assert await is_warned()
