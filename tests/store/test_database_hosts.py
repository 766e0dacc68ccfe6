"""Database servers as hosts set them up: their sign-in, their certificate, their binary log and their limits."""

import asyncio
import os
import re
import subprocess
from contextlib import aclosing, contextmanager
from io import BytesIO
from pathlib import Path

import pytest
from sqlalchemy import make_url, select, text

from shopsync.core.errors import UnavailableError
from shopsync.features.imports.feature import ImportFeature
from shopsync.store.migrate import VERSION_TABLE
from shopsync.store.store import Store
from shopsync.store.tables import holds
from shopsync.writer.changes import Fate, PostChange
from tests.support.doctor import account, examine
from tests.support.grocery import Grocer
from tests.support.repository import ROOT
from tests.support.servers import MySQL
from tests.support.shop import Shop
from tests.support.site import WritableSite, write
from tests.support.web import certificate


def make_certificate_as_mysql_does(folder):
    """It names no host, and is signed by an authority that was made for this one server."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=MySQL_Server_8.4.0_Auto"
    for rest in (
        "_Generated_CA_Certificate -keyout ca-key.pem -out ca.pem",
        "_Generated_Server_Certificate -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem",
    ):
        subprocess.run((request + rest).split(), cwd=folder, check=True, capture_output=True)
    return [f"--ssl-ca={folder}/ca.pem", f"--ssl-cert={folder}/cert.pem", f"--ssl-key={folder}/key.pem"]


@pytest.fixture(scope="module")
def host(tmp_path_factory, new_database_server):
    """A server that logs statements, and has a certificate of its own making."""
    folder = tmp_path_factory.mktemp("host")
    server = new_database_server(
        folder, "--log-bin=binlog", "--binlog-format=STATEMENT", "--innodb-flush-log-at-trx-commit=2"
    )
    if isinstance(server, MySQL):
        server.authority = folder / "data/ca.pem"
    else:
        server.authority = folder / "ca.pem"
        server.options += make_certificate_as_mysql_does(folder)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def far_away(monkeypatch):
    """Takes the server for one on another machine."""
    monkeypatch.setattr("shopsync.store.sign_in.is_loopback", lambda host: False)


@contextmanager
def set_globally(server, **values):
    server.sql("SET " + ", ".join(f"GLOBAL {name} = {value}" for name, value in values.items()))
    try:
        yield
    finally:
        server.sql("SET " + ", ".join(f"GLOBAL {name} = DEFAULT" for name in values))


async def uses_tls(url):
    async with aclosing(Store(make_url(url))) as store:
        return bool((await store.rows(text("SHOW STATUS LIKE 'Ssl_cipher'")))[0][1])


async def test_tls_is_used_when_the_server_insists_or_is_elsewhere_and_its_own_certificate_is_checked(
    host, make_hub, tmp_path, request
):
    hub = make_hub(shop := Shop(host, dump=None))

    async def fix(options):
        hub.settings["shop"]["database_url"] = shop.url + options
        return (await examine(hub))["shop: connection"].fix

    assert not await uses_tls(shop.url)
    host.sql(f"ALTER USER {account(shop)} REQUIRE SSL")
    assert await uses_tls(shop.url)
    host.sql(f"ALTER USER {account(shop)} REQUIRE NONE")
    with set_globally(host, require_secure_transport="ON"):
        assert await uses_tls(shop.url)
        request.getfixturevalue("far_away")
        assert await uses_tls(f"{shop.url}?ssl_ca={host.authority}")
        assert "?ssl_ca=FILE" in await fix("?ssl=true")
    assert await uses_tls(shop.url), "a server elsewhere need only offer it"
    assert not await uses_tls(f"{shop.url}?ssl=false")

    # Another server's authority has the same name, and another key.
    make_certificate_as_mysql_does(tmp_path)
    with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
        await uses_tls(f"{shop.url}?ssl_ca={tmp_path}/ca.pem")
    # Any other authority may have signed for many servers, so the name counts.
    (tmp_path / "both.pem").write_text(Path(certificate(tmp_path)[0]).read_text() + host.authority.read_text())
    assert "ssl_check_hostname=false" in await fix(f"?ssl_ca={tmp_path}/both.pem")
    assert await fix(f"?ssl_ca={tmp_path}/both.pem&ssl_check_hostname=false") is None


async def test_a_server_elsewhere_is_read_whether_or_not_it_has_tls(shop, request):
    assert not await uses_tls(shop.url)  # From now on, MySQL needs no password.
    request.getfixturevalue("far_away")
    assert await uses_tls(shop.url) == bool(shop.sql("SHOW STATUS LIKE 'Ssl_server_not_after'")[0][1])


async def test_mysqls_default_sign_in_outlasts_a_restart_and_no_stranger_gets_the_password(host, make_hub, request):
    if not isinstance(host, MySQL):
        pytest.skip("MariaDB has no caching_sha2_password")
    hub = make_hub(shop := Shop(host, dump=None))
    host.stop()
    host.start()
    assert (await examine(hub))["shop: connection"].verdict == "ok"

    request.getfixturevalue("far_away")
    assert "?ssl_ca=FILE" in (await examine(hub))["shop: connection after a restart"].fix
    for options in (f"?ssl_ca={host.authority}", "?allow_public_key_retrieval=true"):
        host.sql("FLUSH PRIVILEGES")  # it forgets the passwords, as in a restart
        hub.settings["shop"]["database_url"] = shop.url
        assert "?ssl_ca=FILE" in (await examine(hub))["shop: connection"].fix
        hub.settings["shop"]["database_url"] = shop.url + options
        assert not [name for name in (await examine(hub)).troubles if "connection" in name]


async def test_a_host_with_statement_logs_and_small_limits_is_store_shop_and_mirror(host, make_hub, redis):
    shop, site = WritableSite(host, "shop.sql"), WritableSite(host)
    # Each of the three fits a packet, but not together. Product 20 does not fit the store's.
    for post_id, length in ((15, 200_000), (16, 200_000), (17, 200_000), (20, 700_000)):
        shop.set_post(post_id, post_content=os.urandom(length // 2).hex())
    hub, public_ids = make_hub(shop, redis), shop.public_ids()
    limits = {"max_allowed_packet": 2**20, "sql_select_limit": 3, "max_join_size": 10, "sql_safe_updates": 1}
    with set_globally(host, **limits, default_storage_engine="MyISAM", init_connect="'SET NAMES latin2'"):
        found = await examine(hub)
        hub.settings["mirrors"] = {"blog": {"database_url": site.url}}
        await hub.current()
        run = await hub.run()
        await hub.sync()
        results = await write(hub, *(PostChange(post_type="post", values={"description": "x" * n}) for n in (2**21, 9)))
        grocer = Grocer(hub)
        hub.settings["imports"] = {"stock": {"match": {"sku": "Code"}, "fields": {"name": "Name"}}}
        rows = [f"NEW-{n},Żółw {n},{os.urandom(20_000).hex()}\n" for n in range(80)]
        await grocer.run("stock", "Code,Name,Note\n" + "".join(rows))
        kept, copy = hub.service.features.named(ImportFeature, "stock").files, BytesIO()
        await kept.copy((await kept.all())[0], copy)
    assert found.troubles == {"store: limits": "warning"}
    assert [(skip.id, "max_allowed_packet" in skip.reason) for skip in run.progress.skips] == [(20, True)]
    assert site.copies().keys() == public_ids - {20}
    assert site.column(site.copies()[17], "post_content") == shop.column(17, "post_content")
    assert [result.fate for result in results] == [Fate.REFUSED, Fate.CREATED]
    assert "max_allowed_packet" in results[0].reason
    assert shop.value("SELECT COUNT(*) FROM wp_posts WHERE post_title LIKE 'Żółw %'") == 80
    assert copy.getvalue().decode().endswith("".join(rows))


async def test_where_statements_are_logged_the_stores_writers_still_see_each_others_commits(host):
    host.sql("CREATE DATABASE turns; CREATE TABLE turns.counter (id INT PRIMARY KEY) SELECT 1 id, 0 n")

    async def add_one():
        async with store.write() as connection:
            await connection.scalar(text("SELECT n FROM counter"))  # a snapshot would date from here
            await connection.execute(text("SELECT id FROM counter FOR UPDATE"))
            await connection.execute(
                text(f"UPDATE counter SET n = {await connection.scalar(text('SELECT n FROM counter')) + 1}")
            )

    async with aclosing(Store(make_url(host.url("turns")))) as store:
        await asyncio.gather(*(add_one() for _ in range(20)))
        assert await store.rows(select(text("n FROM counter"))) == [(20,)]


async def test_a_store_from_before_its_version_table_had_a_key_is_given_one(host, make_hub, redis):
    hub = make_hub(Shop(host, dump=None), redis)
    await hub.open()
    needs_key = "SESSION sql_require_primary_key" if isinstance(host, MySQL) else "GLOBAL innodb_force_primary_key"
    hub.store_sql(
        f"SET {needs_key} = 0; ALTER TABLE {VERSION_TABLE} DROP PRIMARY KEY; SET {needs_key} = 1;"
        f" UPDATE {VERSION_TABLE} SET version_num = '0007'"
    )
    await hub.open()
    hub.restore(hub.back_up())  # which takes a key in every table


async def test_rows_with_long_json_values_can_be_sorted(deployed):
    store, ids = (await deployed.open()).store, list(range(100_000))
    async with store.write() as connection:
        rows = [{"gate": name, "run_id": 1, "found_by": [], "items": ids, "reason": name} for name in "ba"]
        await connection.execute(holds.insert(), rows)
    assert [row.gate for row in await store.rows(select(holds).order_by(holds.c.run_id, "reason"))] == [
        "a",
        "b",
    ]


async def test_doctor_names_what_would_stop_a_first_start(deployed, mariadb):
    user, database = f"{deployed.database}_hub@'127.0.0.1'", deployed.database
    is_mysql = isinstance(mariadb, MySQL)
    read_only = "transaction_read_only" if is_mysql else "tx_read_only"
    cases = [
        (f"ALTER USER {user} PASSWORD EXPIRE", f"ALTER USER {user} IDENTIFIED BY ''", "password has expired"),
        (f"ALTER USER {user} ACCOUNT LOCK", f"ALTER USER {user} ACCOUNT UNLOCK", "ACCOUNT UNLOCK"),
        (f"ALTER USER {user} WITH MAX_USER_CONNECTIONS 2", f"ALTER USER {user} WITH MAX_USER_CONNECTIONS 0", "raise"),
        (f"SET GLOBAL {read_only} = 1", f"SET GLOBAL {read_only} = 0", f"{read_only} = 0"),
        ("SET GLOBAL max_allowed_packet = 65536", "SET GLOBAL max_allowed_packet = 16777216", "max_allowed_packet"),
        (f"CREATE TABLE {database}.jobs (id INT PRIMARY KEY)", f"DROP TABLE {database}.jobs", "of its own"),
    ]
    if is_mysql:
        cases += [
            ("SET GLOBAL super_read_only = 1", "SET GLOBAL read_only = 0", "at the primary"),
            ("SET GLOBAL offline_mode = 1", "SET GLOBAL offline_mode = 0", "offline_mode"),
            (f"ALTER DATABASE {database} READ ONLY = 1", f"ALTER DATABASE {database} READ ONLY = 0", "READ ONLY = 0"),
        ]
    for damage, repair, advice in cases:
        mariadb.sql(damage)
        try:
            found = await examine(deployed)
        finally:
            mariadb.sql(repair)
        fixes = [result.fix for name, result in found.items() if "store" in name and result.verdict == "failed"]
        assert [advice in fix for fix in fixes] == [True], (damage, found)


async def test_doctor_does_not_take_our_address_for_the_accounts_host(host, make_hub):
    hub = make_hub(shop := Shop(host, dump=None))
    host.sql(f"ALTER USER {account(shop)} ACCOUNT LOCK")
    assert "@'HOST' ACCOUNT UNLOCK" in (await examine(hub))["shop: connection"].fix


def test_the_plugin_asks_the_server_for_no_digest_that_mysql_lacks():
    """The query would fail in silence, and with it the lock that keeps a repeated request from making two products."""
    plugin = (ROOT / "deploy/wordpress/shopsync.php").read_text()
    assert not re.findall(r"(?:SELECT|WHERE|SET) .*\b(?:MD5|SHA1?)\(", plugin)
