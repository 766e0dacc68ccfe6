"""`shopsync doctor`. Where a fix is a statement or a setting, the test applies it and looks again."""

import asyncio
import json
import re
import socket
import ssl
import time
import tomllib
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from shopsync.app.ops.doctor.examination import examine_all
from shopsync.framework.doctor.check import Check
from tests.support.batch_shop import BatchShop
from tests.support.doctor import account, examine
from tests.support.erp import Entersoft
from tests.support.marketplaces import GunBroker, Receiver, Seller, Wolt
from tests.support.remote_folders import serve
from tests.support.rest_shop import error
from tests.support.servers import MySQL, free_port
from tests.support.shop import PASSWORD
from tests.support.site import PLUGIN_SECRET
from tests.support.web import Site, certificate, json_reply
from tests.support.wordpress import WordPress

pytestmark = pytest.mark.usefixtures("quick_retries")

STOCK = {"match": {"sku": "Code"}, "creates": False, "fields": {"stock_quantity": "Stock"}}


def grants(result):
    return " ".join(re.findall(r"GRANT .*?;", result.fix))


async def test_a_sound_setup_passes_and_nothing_is_changed(writable_shop, site, make_hub):
    hub = make_hub(writable_shop)
    for folder in ("uploads", "incoming", "pictures/SKU-0001"):
        (hub.folder / folder).mkdir(parents=True)
    for file in ("incoming/stock.csv", "pictures/SKU-0001/1.jpg"):
        (hub.folder / file).write_text("content")
    hub.settings["shop"] |= {"uploads_dir": "uploads", "has_object_cache": False}
    hub.settings["mirrors"] = {"blog": {"database_url": site.url, "has_object_cache": False}}
    hub.settings["imports"] = {"stock": STOCK | {"source": {"folder": "incoming"}, "upload_to": {"folder": "uploads"}}}
    hub.settings["images"] = {"folder": "pictures"}
    hub.config()
    before = writable_shop.checksums(), site.checksums(), set(hub.folder.rglob("*"))

    found = await examine(hub)

    assert found.troubles == {}
    assert {"shop: write privileges", "shop: uploads", "mirrors.blog: tables", "images: folder"} <= found.keys()
    assert "stock.csv" in found["imports.stock: files"].message
    assert (writable_shop.checksums(), site.checksums(), set(hub.folder.rglob("*"))) == before

    (hub.folder / "advanced-cache.php").write_text("<?php")
    assert (await examine(hub)).troubles == {"shop: object cache": "warning"}


def test_the_command_reports_the_rest_while_servers_are_down_and_prints_no_secret(embedded):
    del embedded.settings["admin_token"]
    embedded.settings["store_url"] = f"mysql://store:store-password@127.0.0.1:{free_port()}/store"
    embedded.settings["redis_url"] = f"redis://:redis-password@127.0.0.1:{free_port()}"
    embedded.settings["subscribers"] = {"blog": {"url": f"http://127.0.0.1:{free_port()}/hook-key", "secret": "s"}}

    done = embedded.command("doctor")

    assert (done.returncode, done.stderr) == (1, "")
    assert "fix: check the host and port in store_url" in done.stdout
    assert "ok       table_prefix" in done.stdout
    assert done.stdout.endswith("1 warning, 3 failed\n")
    assert not re.search(f"store-password|redis-password|hook-key|{PASSWORD}", done.stdout)


def test_warnings_exit_with_0_and_bad_settings_with_2(embedded):
    del embedded.settings["shop"]["webhook_secret"]
    done = embedded.command("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    assert [one["check"] for one in report["results"] if one["verdict"] == "warning"] == ["webhook_secret"]

    done = embedded.command("doctor", "--json", SHOPSYNC_SHOP__CONNECTIONS="many")
    assert done.returncode == 2
    assert "shop.connections" in json.loads(done.stdout)["results"][0]["message"]


async def test_a_formula_that_only_a_start_would_refuse_is_a_bad_setting(embedded):
    embedded.settings["imports"] = {"stock": STOCK | {"where": "1 +"}}
    report = await examine_all(embedded.config())
    assert report.has_bad_settings
    assert "imports.stock" in report.results[0].message


async def test_a_wrong_prefix_names_those_that_are_there(embedded, shop):
    shop.sql(";".join(f"CREATE TABLE old_{name} LIKE wp_{name}" for name in ("options", "posts", "postmeta")))
    embedded.settings["shop"]["table_prefix"] = "shop_"
    result = (await examine(embedded))["shop: table_prefix"]
    assert result.message.endswith("found 'old_', 'wp_' (with WooCommerce)")

    embedded.settings["shop"] |= tomllib.loads(re.search(r'shop\.table_prefix = "\w+"', result.fix)[0])["shop"]
    assert (await examine(embedded)).troubles == {}


async def test_a_site_without_woocommerce_fails_only_if_products_are_all_that_is_served(embedded, shop):
    shop.sql("DROP TABLE wp_woocommerce_attribute_taxonomies")
    assert (await examine(embedded)).troubles == {"shop: WooCommerce": "warning"}
    embedded.settings["collections"] = {}
    assert (await examine(embedded)).troubles == {"shop: WooCommerce": "failed"}


async def test_a_refused_sign_in_is_told_from_a_missing_grant(embedded, shop):
    embedded.settings["shop"]["database_url"] = shop.url.replace(PASSWORD, "another")
    assert "password in shop.database_url" in (await examine(embedded))["shop: connection"].fix

    embedded.settings["shop"]["database_url"] = shop.url
    shop.sql(f"REVOKE SELECT ON {shop.database}.* FROM {account(shop)}")
    shop.sql(grants((await examine(embedded))["shop: connection"]))
    assert (await examine(embedded)).troubles == {}


async def test_grants_on_single_tables_are_completed_table_by_table(embedded, shop):
    given = ("options", "posts", "terms", "termmeta", "term_taxonomy", "term_relationships")
    shop.sql(f"REVOKE SELECT ON {shop.database}.* FROM {account(shop)}")
    shop.sql(";".join(f"GRANT SELECT ON wp_{name} TO {account(shop)}" for name in given))
    embedded.settings["collections"] = {}

    result = (await examine(embedded))["shop: read privileges"]

    assert result.message.endswith("lacks SELECT on wp_postmeta, wp_woocommerce_attribute_taxonomies")
    assert ".*" not in result.fix
    shop.sql(grants(result))
    assert (await examine(embedded)).troubles == {}


async def test_write_grants_are_asked_for_once_something_writes_and_may_come_from_a_role(embedded, shop):
    embedded.settings["shop"]["has_object_cache"] = False
    embedded.settings["repricing"] = {"markup": {"percent": 20}}
    role, preposition = f"role_{shop.database}", "TO" if isinstance(shop.mariadb, MySQL) else "FOR"
    shop.sql(
        f"CREATE ROLE {role}; GRANT UPDATE ON {shop.database}.* TO {role};"
        f" GRANT {role} TO {account(shop)}; SET DEFAULT ROLE {role} {preposition} {account(shop)}"
    )

    found = await examine(embedded)

    assert found.troubles == {"shop: write privileges": "failed"}
    statement = grants(found["shop: write privileges"])
    assert statement == f"GRANT INSERT, DELETE ON `{shop.database}`.* TO '{shop.database}'@'127.0.0.1';"
    shop.sql(f"{statement} ALTER TABLE wp_wc_category_lookup ENGINE = MyISAM")
    assert (await examine(embedded)).troubles == {"shop: tables": "failed"}


async def test_the_writing_user_is_checked_apart_and_a_replica_is_refused(embedded, shop, mariadb):
    writer = f"w_{shop.database}"
    shop.sql(f"CREATE USER {writer}@'127.0.0.1'; GRANT SELECT, INSERT, UPDATE, DELETE ON * TO {writer}@'127.0.0.1'")
    embedded.settings["shop"] |= {"write_database_url": mariadb.url(shop.database, writer), "has_object_cache": False}
    embedded.settings["repricing"] = {}
    assert (await examine(embedded)).troubles == {}
    shop.sql("SET GLOBAL read_only = 1")
    try:
        found = await examine(embedded)
    finally:
        shop.sql("SET GLOBAL read_only = 0")
    assert found.troubles == {"shop: write privileges": "failed"}
    assert found["shop: write privileges"].fix.startswith("point shop.write_database_url at the primary")


async def test_a_damaged_store_file_is_reported(embedded):
    (embedded.folder / ".shopsync").mkdir()
    (embedded.folder / ".shopsync/store.db").write_bytes(b"no database " * 100)
    assert (await examine(embedded)).troubles == {"store: connection": "failed"}


async def test_a_database_with_a_wrong_clock_is_reported(embedded, shop):
    shop.sql("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() - 60'")
    try:
        found = await examine(embedded)
    finally:
        shop.sql("SET GLOBAL init_connect = ''")
    assert found.troubles == {"shop: clock": "warning"}
    assert re.fullmatch(r"it is (59|60) s behind ours", found["shop: clock"].message)


async def test_the_stores_rights_and_format_are_judged_without_migrating_it(deployed, mariadb, redis):
    name = deployed.database
    user = f"{name}@'127.0.0.1'"
    mariadb.sql(f"CREATE USER {user}; GRANT SELECT, INSERT, UPDATE, DELETE ON {name}.* TO {user}")
    deployed.settings["store_url"] = mariadb.url(name, name)

    found = await examine(deployed)
    assert found.troubles == {"store: privileges": "failed"}
    assert "lacks CREATE, ALTER, INDEX," in found["store: privileges"].message
    mariadb.sql(grants(found["store: privileges"]))
    assert (await examine(deployed)).troubles == {}
    assert deployed.store_sql("SHOW TABLES") == []

    await deployed.open()
    deployed.store_sql(f"UPDATE shopsync_version SET version_num = '9999'; REVOKE ALTER ON {name}.* FROM {user}")
    redis.send("CONFIG", "SET", "requirepass", "a-password")
    found = await examine(deployed)
    assert found.troubles == {"store: format": "failed", "store: privileges": "warning", "redis: connection": "failed"}
    assert "password in redis_url" in found["redis: connection"].fix


async def test_folders_that_are_wrong_are_each_reported(embedded):
    root = embedded.folder
    (root / "wp-content/plugins").mkdir(parents=True)
    (root / "a-file").touch()
    embedded.settings["data_dir"] = "a-file/data"
    embedded.settings["shop"] |= {"uploads_dir": "wp-content", "has_object_cache": False}
    embedded.settings["images"] = {"folder": "wp-content"}
    embedded.settings["imports"] = {"stock": STOCK | {"source": {"folder": "lost"}, "upload_to": {"folder": "a-file"}}}

    found = await examine(embedded)

    assert found.troubles == {
        **dict.fromkeys(("store: data_dir", "shop: write privileges"), "failed"),
        **dict.fromkeys(("imports.stock: source", "imports.stock: upload_to"), "failed"),
        **dict.fromkeys(("shop: uploads", "images: folder"), "warning"),
    }
    assert found["store: data_dir"].fix.endswith(f" {root}/a-file/data")
    assert found["imports.stock: source"].fix.endswith(f"mkdir -p {root}/lost")


async def test_a_mirror_with_an_object_cache_needs_the_plugin_and_its_secret(embedded, mariadb, tmp_path):
    wordpress = WordPress(tmp_path / "wordpress", mariadb)
    wordpress.constants["SHOPSYNC_SECRET"] = PLUGIN_SECRET
    wordpress.start()
    mirror = {"database_url": wordpress.site.url, "url": wordpress.address, "has_object_cache": True}
    embedded.settings["mirrors"] = {"blog": mirror}
    try:
        assert (await examine(embedded)).troubles == {
            "mirrors.blog: tables": "warning",  # it has no WooCommerce
            "mirrors.blog: object cache": "failed",
        }
        mirror |= {"collections": ["practitioners"], "plugin_secret": "another-secret"}
        found = await examine(embedded)
        assert found.troubles == {"mirrors.blog: plugin": "failed"}
        assert found["mirrors.blog: plugin"].fix.startswith("set mirrors.blog.plugin_secret to SHOPSYNC_SECRET")

        mirror |= {"plugin_secret": PLUGIN_SECRET, "table_prefix": "blog_"}
        found = await examine(embedded)
        assert found.troubles == {"mirrors.blog: table_prefix": "failed"}
        assert found["mirrors.blog: plugin"].verdict == "ok"
    finally:
        wordpress.stop()
        wordpress.site.drop()


async def test_a_rest_shops_key_webhooks_clock_and_plugin(make_hub):
    with BatchShop() as shop:
        hub = make_hub(shop)
        hub.settings["collections"] = {}
        hub.settings["shop"]["webhook_url"] = f"{shop.address}/status-change"
        hub.settings["imports"] = {"stock": STOCK | {"languages": {"el": {}}}}
        shop.key_can_write = False

        def late(request):
            status, headers, body = (
                error(404, "rest_no_route") if "wc-shopsync" in request.path else shop.answer(request)
            )
            return status, headers | {"Date": formatdate(time.time() + 400, usegmt=True)}, body

        shop.interfere = late
        found = await examine(hub)
        assert found.troubles == {
            f"shop: {one}": "failed" for one in ("clock", "webhooks", "write permission", "plugin")
        }
        assert "shopsync connect" in found["shop: webhooks"].fix
        assert "Read/Write" in found["shop: write permission"].fix
        assert [one.body for one in shop.requests if one.method != "GET"] == [b'{"update":[{"id":0}]}']

        del hub.settings["shop"]["webhook_url"]
        assert (await examine(hub))["shop: webhooks"].verdict == "ok", "a set-up that only imports needs none"
        shop.webhooks[1] = {"id": 1, "topic": "product.updated", "status": "active", "delivery_url": "/status-change"}
        assert (await examine(hub))["shop: webhooks"].verdict == "warning"

        hub.settings["shop"]["consumer_secret"] = "cs_another"
        hub.settings["shop"]["webhook_url"] = "http://127.0.0.1:8000/status-change"
        found = await examine(hub)
        assert "shop.consumer_secret" in found["shop: credentials"].fix
        assert "and not to 8000" in found["shop: webhook_url"].message


async def test_an_upstream_is_asked_for_each_collection(embedded, shop, make_hub):
    await embedded.start()
    follower = make_hub(shop).follow(embedded.address, collections=["products", "events"])
    found = await examine(follower)
    assert found.troubles == {"upstream: collection events": "failed"}
    assert found["upstream: clock"].verdict == "ok"

    follower.settings["upstream"]["token"] = "another"
    assert "set upstream.token" in (await examine(follower))["upstream: collection products"].fix


async def test_subscribers_and_erps_are_reached_without_a_request(embedded, monkeypatch):
    files = certificate(embedded.folder)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*files)
    with Site(tls) as subscriber, Entersoft() as erp:
        embedded.settings["subscribers"] = {"blog": {"url": f"{subscriber.address}/hook", "secret": "a secret"}}
        embedded.settings["erps"] = {"office": {"kind": "entersoft", "url": erp.address, "daily_calls": 0}}
        found = await examine(embedded)
        assert found.troubles == {"subscribers.blog: connection": "failed", "erps.office: account": "failed"}
        assert "SSL_CERT_FILE" in found["subscribers.blog: connection"].fix

        monkeypatch.setenv("SSL_CERT_FILE", files[0])
        embedded.settings["erps"]["office"] |= {"user_id": "web", "password": "erp-password"}
        await embedded.open()
        assert (await examine(embedded)).troubles == {"erps.office: budget": "warning"}
        assert subscriber.requests == erp.requests == []


async def test_behind_a_proxy_only_a_subscribers_root_is_asked_for(embedded, monkeypatch):
    with Site() as proxy:
        for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.address)
        embedded.settings["allow_plain_http"] = True
        embedded.settings["subscribers"] = {"blog": {"url": "http://blog.invalid/hook", "secret": "a secret"}}
        handler = proxy._server.RequestHandlerClass
        handler.do_HEAD = handler.do_GET
        assert (await examine(embedded)).troubles == {}
        assert [(one.method, one.target) for one in proxy.requests] == [("HEAD", "http://blog.invalid/")]
        proxy.interfere = lambda request: (502, {}, b"")
        assert (await examine(embedded)).troubles == {"subscribers.blog: connection": "failed"}


@pytest.mark.parametrize("scheme", ["ftps", "sftp"])
async def test_remote_folders_are_listed_and_left_alone(rest_shop, make_hub, scheme, monkeypatch):
    hub = make_hub(rest_shop)
    (hub.folder / "incoming").mkdir()
    (hub.folder / "incoming/stock.csv").write_text("Code,Stock")
    async with AsyncExitStack() as stack:
        place = await serve(scheme, hub.folder, stack, monkeypatch)
        there, lost = (place | {"url": f"{place['url']}/{name}"} for name in ("incoming", "lost"))
        bare = {"match": {"sku": "Code"}, "creates": False}
        hub.settings["imports"] = {
            "good": bare | {"source": there, "upload_to": there},
            "slips": bare | {"source": there | {"pattern": "*.xml"}, "upload_to": lost},
        }
        if scheme == "sftp":
            unreachable = f"mysql://user@127.0.0.1:{free_port()}/"
            hub.settings["imports"]["locked"] = bare | {"source": there | {"password": "another"}}
            hub.settings["mirrors"] = {
                name: {"database_url": unreachable + name, "uploads_sftp": one}
                for name, one in (("good", there), ("slips", lost))
            }
        found = await examine(hub)

    assert [found[f"imports.good: {check}"].verdict for check in ("source", "files", "upload_to")] == ["ok"] * 3
    assert re.fullmatch(r"no finished file matches \*\.xml; it has .stock\.csv.", found["imports.slips: files"].message)
    assert "correct the folder in imports.slips.upload_to.url" in found["imports.slips: upload_to"].fix
    assert [file.name for file in (hub.folder / "incoming").iterdir()] == ["stock.csv"]
    if scheme == "sftp":
        assert "imports.locked.source.password" in found["imports.locked: source"].fix
        assert [found[f"mirrors.{name}: uploads"].verdict for name in ("good", "slips")] == ["ok", "failed"]


async def test_a_file_on_the_web_is_only_sampled(embedded):
    replies = {"/endless": (200, {}, iter(lambda: b"a,b\n" * 10_000, None)), "/login": (200, {}, b"<!DOCTYPE html>")}
    with Site() as host:
        host.interfere = lambda request: replies.get(request.path, (403, {}, b""))
        embedded.settings["imports"] = {
            name: {"match": {"sku": "a"}, "creates": False, "source": {"url": f"{host.address}/{name}"}}
            for name in ("endless", "login", "private")
        }
        found = await examine(embedded)
    assert found["imports.endless: source"].verdict == "ok"
    assert "a web page" in found["imports.login: source"].message
    assert "imports.private.source.password" in found["imports.private: source"].fix


async def test_rates_must_be_fresh_and_have_the_shops_currency(embedded):
    table = {"base": "EUR", "date": str(datetime.now(UTC).date()), "rates": {"USD": 1.1}}
    with Site() as provider:
        provider.interfere = lambda request: json_reply(table)
        embedded.settings |= {"repricing": {}, "pricing": {"source_currency": "EUR"}}
        embedded.settings["rates"] = {"provider": "frankfurter", "url": provider.address}
        assert (await examine(embedded))["rates: table"].message == "the provider's table lacks PLN"
        table["rates"]["PLN"] = 4.25
        assert (await examine(embedded))["rates: table"].verdict == "ok"
        table["date"] = "2020-01-01"
        assert "max_age_days" in (await examine(embedded))["rates: table"].fix


async def test_marketplaces_are_left_unchanged_even_with_no_store(embedded):
    with GunBroker() as gunbroker, Receiver() as receiver:
        locked = gunbroker.settings | {"account": gunbroker.settings["account"] | {"password": "another"}}
        embedded.settings["marketplaces"] = {"good": gunbroker.settings, "locked": locked, "own": receiver.settings}
        found = await examine(embedded)
    assert found.troubles == {"marketplaces.locked: account": "failed"}
    assert {one.path for one in gunbroker.requests} == {"/v1/Users/AccessToken", "/v1/ItemsSelling", "/v1/Items/0"}
    assert receiver.requests == []


async def test_wolts_single_use_token_is_spent_only_where_the_store_keeps_its_successor(embedded):
    with Wolt(["SKU-0001"]) as wolt:
        seller = Seller(embedded, wolt)
        assert (await examine(embedded)).troubles == {"marketplaces.market: account": "warning"}
        assert wolt.requests == []

        await embedded.open()
        assert (await examine(embedded)).troubles == {"marketplaces.market: account": "warning"}
        assert wolt.requests == [], "a store that has never signed in may not be the service's"

        await seller.push()
        wolt.access_token = "lapsed"
        assert (await examine(embedded)).troubles == {}
        assert wolt.refreshes == 2


def write_certificate(file, days_left):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=hub")
    end = datetime.now(UTC) + timedelta(days=days_left)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, end - timedelta(days=90), end)
    pem = serialization.Encoding.PEM
    file.with_suffix(".key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    file.write_bytes(made.sign(key, hashes.SHA256()).public_bytes(pem))
    return {"tls_certificate": str(file), "tls_key": str(file.with_suffix(".key"))}


async def test_a_certificate_must_match_its_key_and_not_run_out(embedded):
    for days_left, verdict in ((60, "ok"), (3, "warning"), (-1, "failed")):
        embedded.settings["http"] = write_certificate(embedded.folder / "hub.pem", days_left)
        assert (await examine(embedded))["http: expiry"].verdict == verdict
    embedded.settings["http"]["tls_key"] = write_certificate(embedded.folder / "other.pem", 60)["tls_key"]
    assert (await examine(embedded)).troubles == {"http: certificate": "failed"}


async def test_silent_servers_share_one_time_limit(embedded, monkeypatch):
    monkeypatch.setattr("shopsync.framework.doctor.check.SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        embedded.settings["store_url"] = f"mysql://user@127.0.0.1:{port}/store"
        embedded.settings["subscribers"] = {
            name: {"url": f"https://127.0.0.1:{port}", "secret": "a secret"} for name in "abcdefgh"
        }
        found = await asyncio.wait_for(examine(embedded), 12)
    for name in ("store", "subscribers.a", "subscribers.h"):
        assert found[f"{name}: connection"].message == "no answer within 2 s"


async def test_a_check_that_crashes_keeps_its_results_and_its_secrets():
    async def work(sheet):
        sheet.ok("so far")
        raise ValueError(PASSWORD)

    results = await Check("new", work).run()
    assert [(one.verdict, PASSWORD in one.message) for one in results] == [("ok", False), ("failed", False)]


async def test_a_secret_that_a_server_repeats_is_masked(embedded):
    async def refuse(reader, writer):
        writer.write(b"220 Hello\r\n")
        while line := await reader.readline():
            writer.write(b"331 Go on\r\n" if line.startswith(b"USER") else b"530 Wrong: " + line)
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        source = {"url": f"ftp://till@127.0.0.1:{server.sockets[0].getsockname()[1]}", "password": "till-password"}
        embedded.settings["imports"] = {"stock": STOCK | {"source": source}}
        result = (await examine(embedded))["imports.stock: source"]
    assert "PASS ***" in result.message
    assert "imports.stock.source.password" in result.fix
