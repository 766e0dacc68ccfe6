"""Imports that are saved in the store take effect in every process, with no restart."""

import asyncio
import json
import weakref
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import event

from shopsync.app.runtime.duties import duties_of
from shopsync.app.runtime.worker import work
from shopsync.core.errors import SettingsError
from shopsync.core.tasks import in_background
from shopsync.runs.run import Trigger
from shopsync.settings.loading import validate_settings
from shopsync.settings.saved import with_import
from tests.support.client import eventually
from tests.support.hub import RARELY
from tests.support.web import Site

PRICES = {"match": {"sku": "Code"}, "fields": {"regular_price": "Price"}, "on_create": {"name": "Name"}}
SHOP = {"database_url": "sqlite:///shop.db"}


@pytest.fixture
def supplier():
    with Site() as site:
        site.answer = lambda request: (200, {}, b"Code,Name,Price,Dearer\nNEW-1,Kettle,10.00,11.00\n")
        yield site


@pytest.fixture
def small_shop(writable_shop):
    writable_shop.keep_only(30)
    return writable_shop


def fetching_from(supplier, **changes):
    return PRICES | {"source": {"url": f"{supplier.address}/prices.csv"}, "schedule": RARELY} | changes


def price_of_the_kettle(shop):
    kettle = "SELECT post_id FROM wp_postmeta WHERE meta_key = '_sku' AND meta_value = 'NEW-1'"
    return shop.sql(f"SELECT meta_value FROM wp_postmeta WHERE meta_key = '_price' AND post_id IN ({kettle})")


async def test_a_running_server_and_worker_take_up_a_saved_import_and_drop_a_deleted_one(
    make_hub, small_shop, redis, supplier
):
    hub = make_hub(small_shop, redis)
    client, saved = await hub.spawn_server(), (await hub.open()).saved_imports
    assert await saved.save("acme", fetching_from(supplier), "first", replaces=None)
    await client.outcome(await client.admin("POST", "/jobs/import:acme"))
    assert price_of_the_kettle(small_shop) == [["10.00"]]
    assert {"upkeep", "undo"} <= (await client.status())["jobs"].keys()

    assert await saved.save("acme", fetching_from(supplier, schedule="0 0 1 1 *"), "second", replaces="first")

    async def is_due_at_new_year():
        return "-01-01T00:00" in (await client.status())["jobs"]["import:acme"]["next_due_at"]

    await eventually(is_due_at_new_year)
    listed = await asyncio.to_thread(hub.command, "files", "acme", "--json")
    assert [file["name"] for file in json.loads(listed.stdout)] == ["prices.csv"]

    assert not await saved.save("acme", PRICES, "third", replaces="first")
    assert not await saved.save("acme", PRICES, "third", replaces=None)
    assert not await saved.delete("acme", "first")
    assert await saved.delete("acme", "second")
    assert (await client.admin("POST", "/jobs/import:acme")).status_code == 404
    assert (hub.server.poll(), hub.worker.poll()) == (None, None)
    assert [line for line in hub.logs() if line["level"] == "error"] == []


async def test_a_run_asked_for_just_after_an_edit_has_the_new_settings(make_hub, small_shop, supplier, monkeypatch):
    monkeypatch.setattr("shopsync.app.runtime.duties._SAVED_IMPORTS_SECONDS", 3600)
    hub = make_hub(small_shop)
    editor = await hub.open()
    await editor.saved_imports.save("acme", fetching_from(supplier), "first", replaces=None)
    async with in_background(work(await hub.open())):
        await hub.idle()
        edited = fetching_from(supplier, fields={"regular_price": "Dearer"})
        await editor.saved_imports.save("acme", edited, "second", replaces="first")
        await editor.adopt_saved_imports()
        run = await editor.request_run("import:acme", Trigger.DASHBOARD)

        async def has_ended():
            return not (await editor.runs.get(run.id)).state.is_active

        await eventually(has_ended)
    assert price_of_the_kettle(small_shop) == [["11.00"]]


async def test_a_worker_frees_the_features_that_a_save_has_replaced(make_hub, small_shop):
    hub = make_hub(small_shop)
    service = await hub.open()
    async with in_background(work(service)):
        await hub.idle()
        await service.saved_imports.save("acme", PRICES, "first", replaces=None)
        await service.adopt_saved_imports()
        await hub.idle()
        replaced = weakref.ref(service.parts)
        await service.saved_imports.save("acme", PRICES, "second", replaces="first")
        await eventually(lambda: replaced() is None)


async def test_checking_many_imports_for_work_opens_no_connection_that_the_store_would_not_keep(
    make_hub, small_shop, redis
):
    hub = make_hub(small_shop, redis)
    hub.settings["imports"] = {f"supplier-{number}": PRICES for number in range(12)}
    service, closed = await hub.open(), []
    event.listen(service.store._reader.sync_engine, "close", lambda *connection: closed.append(connection))
    async with AsyncExitStack() as stack:
        await asyncio.gather(*(duty.is_due() for duty in duties_of(service, stack).values()))
    assert not closed


async def test_a_saved_import_that_cannot_be_used_is_a_problem_and_stops_nothing_else(make_hub, small_shop, supplier):
    hub = make_hub(small_shop)
    hub.settings["imports"] = {"taken": {"match": {"sku": "Code"}, "creates": False}}
    saved = (await hub.open()).saved_imports
    tables = {
        "taken": PRICES,
        "outdated": PRICES | {"former_key": 1},
        "formula": PRICES | {"fields": {"regular_price": {"formula": "{Price} *"}}},
        "sound": fetching_from(supplier),
    }
    for name, table in tables.items():
        await saved.save(name, table, name, replaces=None)
    status = await (await hub.start()).status()
    assert status["imports"].keys() == {"taken", "sound"}
    problems = "\n".join(status["problems"])
    assert "taken, saved on the dashboard, does not run: the settings file has an import of the same name" in problems
    assert "outdated.former_key: unknown key" in problems
    assert "imports.formula.fields.regular_price" in problems
    assert hub.service.settings.imports["taken"].fields == {}

    report = json.loads((await asyncio.to_thread(hub.command, "doctor", "--json")).stdout)["results"]
    assert {one["check"] for one in report if one["subject"] == "saved imports"} == {"taken", "outdated", "formula"}
    assert "imports.sound" in {one["subject"] for one in report}


@pytest.mark.parametrize(
    ("name", "changes", "reason"),
    [
        ("acme", {"source": {"folder": "/etc"}}, "only the settings file may name a folder"),
        ("acme", {"upload_to": {"folder": "copies"}}, "only the settings file may name a folder"),
        ("acme", {"source": {"url": "sftp://me@acme.test/", "key_file": __file__}}, "or a key file"),
        ("acme", {"source": {"url": "file:///etc/passwd"}}, "must be https://"),
        ("acme", {"source": {"url": "http://acme.test/prices.csv"}}, "unless it is on loopback"),
        ("acme", {"schedule": "often"}, "must be a cron expression"),
        ("Acme Ltd", {}, "should match pattern"),
    ],
)
def test_a_saved_import_is_checked_as_one_in_the_file_is_and_names_nothing_on_the_server(name, changes, reason):
    with pytest.raises(SettingsError, match=reason):
        with_import(validate_settings({"shop": SHOP}, ""), name, PRICES | changes)
