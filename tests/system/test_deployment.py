"""What deploy/ ships and docs/deployment.md says, as far as it runs without Docker or a running systemd."""

import asyncio
import hashlib
import json
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import asyncmy
import httpx
import pytest

from shopsync.store.tables import metadata
from tests.support.client import Client, bearer, eventually
from tests.support.grocery import Grocer, article
from tests.support.hub import RARELY
from tests.support.servers import program
from tests.support.stack import DEPLOY, NETWORK, Stack, checked

# Those that an early migration makes and a later one drops.
FORMER_TABLES = 8
MANUAL = (DEPLOY.parent / "docs/deployment.md").read_text()


@pytest.fixture
def stack(tmp_path, mariadb):
    stack = Stack(tmp_path, mariadb.port)
    yield stack
    stack.stop()


@pytest.fixture
def granted(mariadb, shop, site):
    """Makes the manual's users, and gives the address for one of them."""
    script = re.search(r"## Least-privilege grants\n+```sql\n(.*?)```", MANUAL, re.DOTALL)[1]
    mariadb.sql(script.replace("wordpress.*", f"{shop.database}.*").replace("blog.*", f"{site.database}.*"))
    yield lambda user, database: mariadb.url(database, f"{user}:password")
    for user in re.findall(r"CREATE USER (\w+)", script):
        mariadb.disconnect(user)
        mariadb.sql(f"DROP USER {user}@localhost")
    mariadb.sql("DROP DATABASE shopsync")


@asynccontextmanager
async def holding(mariadb, database, lock):
    connection = await asyncmy.connect(host="127.0.0.1", port=mariadb.port, user="root", database=database)
    async with connection, connection.cursor() as cursor:
        await cursor.execute(lock)
        yield


async def has_stopped(process):
    await eventually(lambda: process.poll() is not None, seconds=10)
    assert process.returncode == 0, process.log()


@pytest.fixture
def configured(stack, mariadb, shop, granted):
    """The stack has its secrets, its settings and Redis."""
    store = stack.services["mariadb"]["environment"]
    password = stack.secret(Path(store["MARIADB_PASSWORD_FILE"]).name)
    mariadb.sql(f"ALTER USER {store['MARIADB_USER']}@localhost IDENTIFIED BY '{password}'")
    (stack.deploy / "secrets/shop__database_url").write_text(granted("shopsync", shop.database) + "\n")
    with (stack.deploy / "shopsync.toml").open("a") as file:
        # With such a lease, another worker gets a run only if it is handed back.
        file.write("lease_seconds = 3600\n")
        file.writelines(f'{job}_schedule = "{RARELY}"\n' for job in ("incremental", "reconcile"))
    stack.start_redis()


async def check_stop_quietly(stack, *processes):
    """Each ends well when it is asked to, and none has logged a warning or a secret."""
    for process in processes:
        process.terminate()
    for process in processes:
        await has_stopped(process)
    logs = "".join(process.log() for process in processes)
    assert {json.loads(line)["level"] for line in logs.splitlines()} == {"info"}, logs
    assert not [file.name for file in (stack.deploy / "secrets").iterdir() if stack.secret(file.name) in logs]


@pytest.mark.usefixtures("configured")
async def test_services_that_start_together_migrate_once_and_a_stopped_worker_hands_its_run_on(stack, mariadb, shop):
    def tables_created():
        return int(mariadb.sql("SHOW GLOBAL STATUS LIKE 'Com_create_table'")[0][1])

    def waiting_for(state):
        return len(mariadb.sql(f"SELECT 1 FROM information_schema.PROCESSLIST WHERE state LIKE '%{state}%'"))

    store = stack.services["mariadb"]["environment"]
    async with holding(mariadb, shop.database, "LOCK TABLES wp_posts WRITE"):
        # All three find the store empty, and are let go at the same moment.
        before = tables_created()
        lock = hashlib.md5(b"shopsync.shopsync", usedforsecurity=False).hexdigest()
        async with holding(mariadb, store["MARIADB_DATABASE"], f"DO GET_LOCK('{lock}', 0)"):
            api = stack.start("api")
            workers = [stack.start("worker") for _ in range(stack.services["worker"]["deploy"]["replicas"])]
            stack.proxy.start()
            await eventually(lambda: waiting_for("User lock") == 3)
        await eventually(lambda: "server.started" in api.log() and all("worker.started" in w.log() for w in workers))
        assert tables_created() - before == len(metadata.tables) + 1 + FORMER_TABLES, "each once, and the version's"

        # The first run is stuck on the shop's lock when its worker is stopped.
        first = await eventually(lambda: next((one for one in workers if "run.started" in one.log()), None))
        await eventually(lambda: waiting_for("metadata lock"))
        first.terminate()
        await has_stopped(first)
    (second,) = set(workers) - {first}
    await eventually(lambda: "run.finished" in second.log())
    assert mariadb.sql("SELECT id, state FROM runs", "shopsync") == [["1", "done"]]

    async with stack.proxy.client() as client:
        assert (await client.get("/feed/products")).status_code == 401
        client.headers.update(bearer(stack.secret("feed__tokens__site")))
        status = await client.get("/status", headers=bearer(stack.secret("admin_token")))
        assert (status.status_code, status.json()["workers"]) == (200, 1), status.text
        follower = await client.follower()
        assert follower.records.keys() == shop.public_ids()

        plain = await client.get(f"http://localhost:{stack.proxy.plain_port}/feed/products")
        assert (plain.status_code, httpx.URL(plain.headers["location"]).scheme) == (308, "https")
        # Caddy calls from 127.0.0.1 here, which is always trusted. So these stand in for it and for a neighbour.
        proxy = stack.services["proxy"]["networks"]["default"]["ipv4_address"]
        for caller, expected in ((proxy, 200), (f"{NETWORK}.128", 403)):
            transport = httpx.AsyncHTTPTransport(local_address=caller, verify=False)
            async with Client(f"http://127.0.0.1:{stack.api_port}", transport=transport) as direct:
                headers = {**bearer(stack.secret("feed__tokens__site")), "X-Forwarded-Proto": "https"}
                assert (await direct.get("/feed/products/15", headers=headers)).status_code == expected
    await check_stop_quietly(stack, api, *workers)


@pytest.mark.usefixtures("configured")
async def test_long_polls_and_webhooks_pass_the_proxy_also_while_the_api_restarts(stack, shop):
    api, worker = stack.start("api"), stack.start("worker")
    stack.proxy.start()
    await eventually(lambda: "server.started" in api.log() and "run.finished" in worker.log())
    async with stack.proxy.client() as client:
        client.headers.update(bearer(stack.secret("feed__tokens__site")))
        follower = await client.follower()

        async def long_poll():
            waiting = asyncio.create_task(follower.page(wait=60))
            await asyncio.sleep(0.5)
            assert not waiting.done()
            return waiting

        async def edit(price):
            shop.set_price(15, price)
            assert (await client.deliver({"id": 15}, stack.secret("shop__webhook_secret"))).status_code == 202

        waiting = await long_poll()
        await edit("7")
        assert [(item["id"], item["data"]["price"]) for item in (await waiting)["items"]] == [(15, "7")]

        waiting = await long_poll()
        api.terminate()
        assert (await asyncio.wait_for(waiting, 10))["items"] == []
        await has_stopped(api)

        restarted = stack.start("api")
        await edit("8")  # the proxy holds it until the API is back
        assert (await follower.page(wait=60))["items"][0]["data"]["price"] == "8"
    await check_stop_quietly(stack, api, restarted, worker)


async def test_the_proxy_passes_any_path_the_host_and_a_large_upload(stack):
    upload = bytes(range(256)) * 2**17  # twice the largest webhook

    async def echo(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        digest = hashlib.sha256(await reader.readexactly(len(upload))).hexdigest()
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + head + digest.encode())
        writer.close()

    checked(*stack.proxy.command("validate"))
    stack.proxy.start()
    async with await asyncio.start_server(echo, "127.0.0.1", stack.api_port), stack.proxy.client() as client:
        response = await client.post("/admin/a?b=c", content=upload, headers={"X-Forwarded-For": "127.0.0.9"})
    assert {
        "POST /admin/a?b=c HTTP/1.1",
        f"Host: localhost:{stack.proxy.port}",
        "X-Forwarded-Proto: https",
        "X-Forwarded-For: 127.0.0.1",
        hashlib.sha256(upload).hexdigest(),
    } <= set(response.text.splitlines())


async def test_the_proxy_logs_no_token_when_the_api_fails(stack):
    async def answer_nonsense(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"nonsense\r\n\r\n")
        writer.close()

    stack.proxy.start()
    async with await asyncio.start_server(answer_nonsense, "127.0.0.1", stack.api_port), stack.proxy.client() as client:
        assert (await client.post("/exports/google?token=hunter2")).status_code == 502
    assert "hunter2" not in (stack.proxy.folder / "server.log").read_text()


def test_a_shop_can_be_configured_again_extended_and_put_behind_a_shared_proxy(stack):
    secrets = {file: file.read_text() for file in (stack.deploy / "secrets").iterdir()}
    checked(stack.deploy / "configure", "other.example")
    assert {file: file.read_text() for file in secrets} == secrets
    assert {file.stat().st_mode & 0o777 for file in secrets} == {0o644}, "for the containers' users"
    assert (stack.deploy / "secrets").stat().st_mode & 0o777 == 0o700

    (stack.deploy / "more.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1])
    api = stack.resolve("compose.yaml", "compose.shared-proxy.yaml", "more.yaml")["services"]["api"]
    assert api["environment"]["SHOPSYNC_HTTP__TRUSTED_PROXIES"] == f'["{NETWORK}.1"]'
    assert {"store_url", "mirrors__blog__database_url"} <= {secret["source"] for secret in api["secrets"]}


def test_the_units_are_valid_and_confined(tmp_path):
    units = []
    for template in (DEPLOY / "systemd").glob("*.service"):
        units.append(tmp_path / template.name.replace("@", "@acme"))
        # verify wants the program to exist.
        units[-1].write_text(template.read_text().replace("/opt/shopsync/.venv/bin/shopsync", sys.executable))
    assert len(units) == 2
    analyze = program("systemd-analyze")
    # An unknown key is only a warning.
    assert "shopsync" not in checked(analyze, "verify", *units).stderr
    checked(analyze, "security", "--offline=true", "--threshold=20", *units)


async def test_the_documented_grants_are_enough_to_write_undo_and_back_up(
    make_hub, mariadb, shop, site, granted, tmp_path
):
    grocer = Grocer(hub := make_hub(shop))
    hub.settings["store_url"] = granted("shopsync_store", "shopsync")
    hub.settings["shop"]["database_url"] = granted("shopsync", shop.database)
    hub.settings["shop"]["write_database_url"] = granted("shopsync_writer", shop.database)
    await hub.mirror_to(site, database_url=granted("shopsync_mirror", site.database))
    before = shop.public_ids()
    imported = await grocer.catalogue([article(1)])
    await hub.sync()
    assert site.count("product") == len(shop.public_ids()) == len(before) + 1

    options = re.search(r"^mariadb-dump --user (\w+) --password (.*) > ", MANUAL, re.MULTILINE)
    dump = checked(*mariadb.client("mariadb-dump"), f"-u{options[1]}", "-ppassword", *options[2].split()).stdout
    await hub.stop()
    mariadb.sql(re.search(r"mariadb -e '(.*?)'", MANUAL)[1])
    checked(*mariadb.client(), "shopsync", input=dump)

    assert (await grocer.undo(imported)).state == "done"
    assert shop.public_ids() == before
    await hub.stop()
