"""The command line, and what it logs."""

import json
import os
import pty
import subprocess
import sys
import time
from contextlib import suppress

from tests.support.client import ADMIN_TOKEN, FEED_TOKEN, WEBHOOK_SECRET, bearer, eventually
from tests.support.servers import free_port
from tests.support.shop import PASSWORD


def outcome(done):
    return done.returncode, json.loads(done.stdout)["state"]


def test_exit_codes_follow_a_run_from_done_through_held_to_failed(hub):
    assert outcome(hub.command("incremental", "--json")) == (0, "done")
    hub.shop.delete(range(30, 60))
    held = hub.command("--json", "reconcile")
    assert outcome(held) == (3, "held")
    run_id = json.loads(held.stdout)["id"]

    status = hub.command("status")
    assert (status.returncode, f"run {run_id} would remove 30, 31," in status.stdout) == (1, True)
    assert outcome(hub.command("approve", run_id, "--json")) == (0, "done")

    hub.shop.set_reachable(False)
    assert outcome(hub.command("incremental", "--json")) == (1, "failed")


def test_usage_errors_exit_with_2_and_say_why(embedded):
    embedded.command("incremental")
    for arguments, cause in {
        ("approve", 1): "run 1 holds nothing",
        ("cancel", 1): "run 1 has already ended",
        ("cancel", 9): "there is no run 9",
        ("record", "people", 1): "no collection named 'people'",
        ("record", "products", 999): "no ID, SKU or GTIN 999",
        ("worker",): "needs redis_url",
    }.items():
        done = embedded.command(*arguments)
        assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
    done = embedded.command("status", SHOPSYNC_SHOP__PREFIX="x")
    assert (done.returncode, "shop.prefix: unknown key" in done.stderr) == (2, True)


def test_a_server_that_cannot_be_used_is_named_without_its_password(embedded):
    nowhere = f"mysql://user:{PASSWORD}@127.0.0.1:{free_port()}/db"
    for variable, value, cause in [
        ("SHOPSYNC_STORE_URL", nowhere, "the store: "),
        ("SHOPSYNC_SHOP__DATABASE_URL", nowhere, "the shop's database"),
        ("SHOPSYNC_SHOP__DATABASE_URL", embedded.shop.url.replace(PASSWORD, f"{PASSWORD}2"), "Access denied"),
        ("SHOPSYNC_SHOP__DATABASE_URL", f"{embedded.shop.url}?ssl=true", "the shop's database"),
        ("SHOPSYNC_SHOP__TABLE_PREFIX", "other_", "other_posts"),
    ]:
        done = embedded.command("incremental", **{variable: value})
        said = done.stdout + done.stderr
        assert (done.returncode, cause in said, PASSWORD in said, "Traceback" in said) == (1, True, False, False), said


def test_record_says_whether_and_why(embedded):
    embedded.command("incremental")
    assert "not on the feed" in (draft := embedded.command("record", "products", 100).stdout)
    assert "its status is draft" in draft
    assert "NOT-PUBLIC" not in draft

    embedded.shop.set_price(113, "1")
    stored, fresh = (
        json.loads(embedded.command("record", "products", 113, "--json", *flags).stdout)
        for flags in ([], ["--refresh"])
    )
    assert [(found["id"], found["data"]["price"]) for found in (stored, fresh)] == [(112, "46"), (112, "1")]


def test_a_terminal_gets_a_progress_bar(embedded):
    embedded.shop.grow(10)
    embedded.settings["sync"]["page_size"] = 20
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "shopsync", "--config", embedded.config(), "incremental"]
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            screen += chunk
    os.close(ours)
    assert process.wait() == 0
    assert b"/806" in screen
    assert b"record.published" not in screen


async def test_status_shows_each_collection_and_turns_503_when_data_goes_stale(hub):
    hub.settings["sync"]["incremental_schedule"] = "0 0 1 1 *"
    client = await hub.start()
    response = await client.get("/status", headers=bearer(ADMIN_TOKEN))
    status = response.json()
    assert (response.status_code, status["store"], status["workers"]) == (200, "ok", 1)
    assert status["redis"] == ("ok" if hub.redis else "unused")
    practitioners = status["collections"]["practitioners"]
    assert (practitioners["size"], practitioners["last_runs"]["incremental"]["counts"]["changed"]) == (34, 34)
    assert 0 <= practitioners["lag_seconds"] < 100

    hub.store_sql(f"UPDATE collections SET verified_at = {time.time() - 4 * 366 * 86400} WHERE name = 'products'")
    response = await client.get("/status", headers=bearer(ADMIN_TOKEN))
    assert response.status_code == 503
    assert response.json()["problems"][0].startswith("products: not compared with its source for 1464 days")


async def test_status_notices_that_no_worker_runs(deployed):
    client = await deployed.spawn_server()
    await deployed.idle()
    deployed.worker.terminate()
    assert deployed.worker.wait() == 0
    await client.deliver({"id": 15})
    deployed.store_sql("UPDATE due_work SET added_at = added_at - 600 WHERE queue = 'hints'")
    problems = (await client.status())["problems"]
    assert [problem[:31] for problem in problems] == ["no worker is running", "products: a webhook has waited "]


async def test_logs_follow_an_id_give_reasons_and_keep_secrets(hub):
    client = await hub.spawn_server()
    await hub.idle()
    hub.shop.set_price(113, "1")
    hub.shop.set_meta(168, city='s:99:"ADMIN-ONLY";')
    await client.deliver({"id": 113, "purchase_note": "ADMIN-ONLY"})
    await client.notify("practitioners", [168])
    await client.deliver({"id": 15}, secret="wrong")
    await client.get(f"/feed/products?token={FEED_TOKEN}", headers=bearer(ADMIN_TOKEN))
    await client.hints_done()
    hub.shop.set_reachable(False)
    await client.start_job("reconcile")
    await eventually(lambda: any(line["event"] == "run.failed" for line in hub.logs()))

    def way(record_id):
        return [(line["event"], line.get("reason")) for line in hub.logs() if record_id in line.get("ids", [])]

    assert set(way(113)) == {("hint.stored", None), ("hint.redirected", "a variation")}
    assert way(112) == [("record.published", None), ("hint.redirected", "a variation"), ("record.published", None)]
    assert way(104) == [("record.skipped", "it has a password")]
    assert ("record.unreadable", "the field city is not valid PHP-serialised data") in way(168)
    text = hub.log_file.read_text()
    marks = (PASSWORD, ADMIN_TOKEN, FEED_TOKEN, WEBHOOK_SECRET, "ADMIN-ONLY", "NOT-PUBLIC", "letmein")
    assert [mark for mark in marks if mark in text] == []
