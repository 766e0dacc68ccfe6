"""Alerts, the heartbeat and metrics."""

import re
import time
from email import message_from_bytes, policy

import pytest
import yaml
from aiosmtpd.controller import Controller
from prometheus_client.parser import text_string_to_metric_families

from shopsync.app.ops.messengers import messengers, through_smtp
from shopsync.app.ops.status import report
from shopsync.app.ops.watch import Watch
from shopsync.core.errors import UnavailableError
from shopsync.settings.alerts import Alerts, Email
from tests.support.client import eventually
from tests.support.erp import Entersoft, Retailer, add_languages, erp_items
from tests.support.grocery import item
from tests.support.hub import Hub
from tests.support.repository import ROOT
from tests.support.servers import free_port

RULES = ROOT / "deploy/prometheus-rules.yml"


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="mail")
    mailbox.settings = {"url": f"smtp://127.0.0.1:{server.port}", "sender": "hub@shop.example", "to": "me@shop.example"}
    server.start()
    yield mailbox
    server.stop()


async def test_each_way_tells_once_of_a_problem_and_once_of_its_end(embedded, chat, mailbox):
    hub, embedded.settings["alerts"] = embedded, chat.settings(email=mailbox.settings)
    watches = [Watch(await hub.current()), Watch(await hub.open())]

    async def look():
        for watch in watches * 2:
            await watch.look()

    await hub.run()
    await look()
    assert (chat.texts(), mailbox, chat.beats()) == ([], [], 2)
    hub.shop.delete(range(30, 60))
    await hub.run()
    chat.interfere = lambda request: (500, {}, b"")
    await look()
    assert "the alerts' webhook answered 500" in (await report(hub.service)).warnings[0]
    chat.interfere, chat.requests[:] = lambda request: None, []
    await hub.run()  # which takes the hold over
    await look()
    assert chat.texts() == [
        "Acme: needs attention\n```\nrun 3 is held: products: 30 of 98 have vanished from the source,"
        " which is more than the 20% allowed in a day\n```"
    ]
    assert not chat.beats()
    await hub.service.runs.cancel(3)
    await look()
    assert "run 3 was rejected: products: 30 of 98" in (await report(hub.service)).warnings[0]
    assert len(chat.texts()) == 1, "rejecting a hold repairs nothing"
    chat.requests[:] = [request for request in chat.requests if request.path == "/chat"]

    hub.shop.restore(range(30, 60))
    await hub.run()
    hub.store_sql("DELETE FROM places WHERE name = 'watch'")
    watches = [Watch(await hub.open())]  # as after a restart
    await look()
    assert [text.partition("\n")[0] for text in chat.texts()] == ["Acme: needs attention", "Acme: resolved"]
    assert [mail["Subject"].partition(":")[0] for mail in mailbox] == ["[Acme] needs attention", "[Acme] resolved"]
    assert (chat.beats(), (await report(hub.service)).warnings) == (2, [])


def test_a_test_alert_goes_each_way(embedded, chat, mailbox):
    embedded.settings["alerts"] = chat.settings(email=mailbox.settings)
    assert embedded.command("test-alerts").stdout == "a test was sent by webhook and email\n"
    assert (len(chat.texts()), len(mailbox)) == (1, 1)


async def test_a_failure_that_passes_quickly_is_not_told_and_text_stays_text(embedded, chat):
    embedded.settings["alerts"] = chat.settings(settle_seconds=0.5)
    watch = Watch(await embedded.current())
    await embedded.run()
    for state in ("failed", "done", "failed"):
        embedded.store_sql(f"UPDATE runs SET state = '{state}', message = '```<!channel>\n@everyone'")
        await watch.look()
        assert not chat.texts()

    async def is_told():
        await watch.look()
        return chat.texts()

    assert (await eventually(is_told))[0].split("\n")[2].endswith("failed: '''‹!channel› @\u200beveryone")


async def test_a_problem_that_ends_while_the_chat_is_down_is_told_afterwards(grocer, chat):
    grocer.hub.settings["alerts"], chat.interfere = chat.settings(), lambda request: (500, {}, b"")
    watch = Watch(await grocer.service())
    for price in ("ask", "12,00"):
        await grocer.pos([item(0), *(item(number, Cena=price) for number in range(1, 11))])
        await watch.look()
    chat.interfere, chat.requests[:] = lambda request: None, []
    await watch.look()
    await watch.look()
    assert chat.texts() == ["Acme: came and went\n```\npos: run 1 rejected 10 of its rows\n```"]


async def test_the_api_tells_of_dead_workers_and_of_the_store(tmp_path, shop, redis, chat, new_database_server):
    (tmp_path / "store").mkdir()
    store = new_database_server(tmp_path / "store")
    store.start()
    hub = Hub(tmp_path / "hub", shop, redis, store)
    hub.settings["alerts"] = chat.settings(check_seconds=0.2)
    try:
        hub.spawn("serve", "--port", hub.port)
        await eventually(chat.texts)
        store.stop()
        await eventually(lambda: chat.texts()[1:])
        store.start()
        hub.spawn("worker")
        await eventually(chat.beats)
        told = [(text.split("\n")[0], line) for text in chat.texts() for line in text.split("\n")[2:-1]]
        for about in ("no worker", "the store"):
            assert [headline for headline, line in told if about in line] == ["Acme: needs attention", "Acme: resolved"]
    finally:
        await hub.stop()
        store.stop()


async def test_no_text_becomes_a_header_of_a_mail(mailbox):
    await messengers(Alerts(email=mailbox.settings))["email"](
        "x", ["=?utf-8?q?=0AReply-To:_a=40b.example=0A?=\nBcc: c"]
    )
    assert (mailbox[0]["Reply-To"], mailbox[0]["Bcc"], mailbox[0]["To"]) == (None, None, "me@shop.example")


async def test_mail_to_another_machine_needs_tls(mailbox, monkeypatch):
    monkeypatch.setattr("shopsync.app.ops.messengers.is_loopback", lambda host: False)
    with pytest.raises(UnavailableError, match="STARTTLS"):
        await through_smtp(Email(**mailbox.settings), None)


async def concerns(hub):
    return {one.kind.partition(":")[0]: one for one in (await report(await hub.current())).concerns}


async def test_a_file_that_stops_coming_and_a_field_that_is_fought_over(grocer):
    hub = grocer.hub
    watch = Watch(await hub.current())
    for times in range(4):  # the first creates them
        await grocer.pos([item(1), item(2, Cena=f"1{times},00")])
        assert "overwritten" not in await concerns(hub)
        await watch.look()
        hub.shop.set_price(grocer.id_of(1), "11")
        hub.shop.set_meta(grocer.id_of(2), _stock=times)
    fought = [one for one in (await report(hub.service)).concerns if one.kind.startswith("overwritten")]
    assert [(one.level, f"_regular_price of post {grocer.id_of(1)}," in one.message) for one in fought] == [
        ("alert", True)
    ]

    hub.store_sql("UPDATE import_files SET kept_at = kept_at - 27 * 3600")
    assert (await concerns(hub))["silence"].message.startswith("pos: no new file has come for 1 day, 3:00")
    hub.store_sql(f"UPDATE import_files SET kept_at = {time.time() - 8 * 86400} WHERE id = 1")
    assert "silence" not in await concerns(hub), "its files have been a week apart before"
    grocer.imports["pos"]["max_silence_hours"] = 1
    assert "silence" in await concerns(hub)


async def test_a_disabled_webhook_lag_and_a_spent_quota_are_in_the_metrics(writable_shop, make_hub):
    shop = writable_shop
    add_languages(shop, "el", "en")
    shop.sql(
        "CREATE TABLE wp_wc_webhooks (webhook_id SERIAL PRIMARY KEY, topic TEXT, status TEXT, delivery_url TEXT);"
        " INSERT INTO wp_wc_webhooks (topic, status, delivery_url) VALUES"
        " ('product.updated', 'disabled', 'https://hub.example/status-change'), ('order.created', 'disabled', 'theirs')"
    )
    with Entersoft(erp_items(1)) as erp:
        hub = Retailer(make_hub(shop), erp).hub
        (settings,) = hub.settings["erps"].values()
        settings["daily_calls"], hub.settings["alerts"] = 1, {"max_lag_minutes": 1e-6}
        client = await hub.start()
        await client.outcome(await client.start_job("import:items"), "failed")
        text = (await client.admin("GET", "/metrics")).raise_for_status().text
    found = await concerns(hub)
    assert (found["quota"].level, "product.updated webhook is disabled" in found["webhook"].message) == ("alert", True)
    families = {family.name: family.samples for family in text_string_to_metric_families(text)}
    kinds = {(one.labels["subject"], one.labels["kind"]) for one in families["shopsync_concerns"]}
    assert {("source", "webhook"), ("source", "lag"), ("service", "quota"), ("import:items", "failed")} <= kinds
    assert [families[f"shopsync_{name}"][0].value for name in ("healthy", "erp_calls", "records")] == [0, 1, 98]
    expressions = " ".join(rule["expr"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"])
    assert all(families[name] for name in re.findall(r"shopsync_\w+", expressions))
