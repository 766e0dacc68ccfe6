"""Keeping, losing and regaining the position in the log, and what the log needs of the server."""

import asyncio
import signal
import time
from contextlib import aclosing, asynccontextmanager, suppress

import pytest
import tomli_w

from shopsync.core.errors import SettingsError
from shopsync.features.binlog.server import LogServer
from shopsync.features.binlog.stream import receive_events
from shopsync.settings import load_settings
from tests.support.binlog import LOGS_ROWS, FollowedHub, purge_log
from tests.support.client import eventually
from tests.support.doctor import account, examine
from tests.support.servers import MySQL
from tests.support.shop import PASSWORD


def sessions(shop, command="%"):
    query = f"SELECT id FROM information_schema.PROCESSLIST WHERE user = '{shop.database}' AND command LIKE '{command}'"
    return shop.mariadb.sql(query)


async def test_a_restart_reads_on_from_the_saved_position_across_files(followed, shop, mariadb):
    await followed.start()
    await followed.hub.stop()
    shop.set_price(14, "199.00")
    mariadb.sql("SET GLOBAL binlog_checksum = NONE")  # each of these begins a new file
    shop.set_price(17, "198.00")
    mariadb.sql("SET GLOBAL binlog_checksum = CRC32")
    followed.client = await followed.hub.start()
    assert await followed.catch_up() == ({14, 17}, False)


async def test_one_worker_follows_and_another_goes_on_when_it_is_killed_or_paused(shop, make_hub, redis, monkeypatch):
    hub = make_hub(shop, redis)
    followed, hub.settings["sync"]["lease_seconds"] = FollowedHub(hub, monkeypatch), 2
    followed.client = await hub.spawn_server()
    await eventually(lambda: followed.state().get("position") and not followed.state()["wants_scan"])
    await hub.idle()
    scans, second = followed.runs("incremental"), hub.spawn("worker")
    await eventually(lambda: len(hub.store_sql("SELECT 1 FROM workers")) == 2)
    assert len(sessions(shop, "Binlog Dump")) == 1

    holder = followed.state()["holder"]
    hub.worker.send_signal(signal.SIGSTOP)
    shop.set_price(14, "199.00")
    await followed.shows(14, price="199.00")
    assert followed.state()["holder"] != holder
    hub.worker.send_signal(signal.SIGCONT)
    await eventually(lambda: len(sessions(shop, "Binlog Dump")) == 1)

    second.kill()
    shop.set_price(14, "198.00")
    await followed.shows(14, price="198.00")
    assert followed.runs("incremental") == scans


def reset_log(server):
    time.sleep(1)  # a file is known by the second in which it was begun
    server.sql("RESET BINARY LOGS AND GTIDS" if isinstance(server, MySQL) else "RESET MASTER")


async def test_a_purged_shortened_or_replaced_log_is_a_gap_that_a_scan_fills_at_once(followed, shop, mariadb):
    async def after(accident, price, words):
        await followed.hub.stop()
        mariadb.disconnect(shop.database)  # the server would notice only at its next heartbeat
        await eventually(lambda: not sessions(shop))
        shop.set_price(14, price)
        accident()
        followed.client = await followed.hub.start()
        await followed.says("gap", words)
        await followed.shows(14, price=price)
        await followed.catch_up()

    def replace_log():
        offset = followed.state()["position"]["offset"]
        reset_log(mariadb)
        shop.set_meta(15, _padding="x" * offset)

    reset_log(mariadb)
    await followed.start()
    await after(replace_log, "197.00", "is another file than it was")
    await after(lambda: reset_log(mariadb), "198.00", "is shorter than it was")
    await after(lambda: purge_log(mariadb), "199.00", "the server no longer has binlog.")
    shop.set_price(14, "196.00")
    assert await followed.catch_up() == ({14}, False)


async def test_a_long_backlog_is_left_to_a_scan(followed, shop, monkeypatch):
    await followed.start()
    await followed.hub.stop()
    monkeypatch.setattr("shopsync.features.binlog.server.MOST_BYTES_BEHIND", 100_000)
    shop.set_meta(14, _price="199.00", _padding="x" * 100_000)
    followed.client = await followed.hub.start()
    await followed.says("gap", "were unread")
    assert await followed.catch_up() == (set(), True)
    assert await followed.client.shows(14, price="199.00")


async def test_a_log_that_is_off_is_told_and_a_restarted_server_is_scanned(followed, shop, mariadb):
    async def restart(options):
        await asyncio.to_thread(mariadb.stop)
        mariadb.options = options
        await asyncio.to_thread(mariadb.start)

    await followed.start()
    usual = mariadb.options
    without_log = [*(one for one in usual if one not in LOGS_ROWS), "--skip-log-bin"]
    try:
        await followed.hub.stop()
        await restart(without_log)
        shop.set_price(14, "199.00")
        results = await examine(followed.hub)
        assert "`log_bin`" in results["shop.binlog: settings"].fix
        assert "GRANT REPLICATION SLAVE" in results["shop.binlog: privileges"].fix
        await restart(usual)
        followed.client = await followed.hub.start()
        await followed.shows(14, price="199.00")
        await followed.catch_up()

        await restart(without_log)
        await followed.says("unfollowed", "log_bin is OFF")
    finally:
        await followed.hub.stop()
        await restart(usual)


@pytest.mark.parametrize("setting", ["binlog_format = MIXED", "binlog_row_image = MINIMAL"])
async def test_wrong_settings_are_told_and_the_doctors_fix_ends_them_with_a_scan(followed, shop, mariadb, setting):
    await followed.start()
    mariadb.sql(f"SET GLOBAL {setting}")
    try:
        await followed.says("unfollowed", setting.replace("=", "is"))
        shop.set_price(14, "199.00")
        results = await examine(followed.hub)
        assert results["shop.binlog: settings"].verdict == "failed"
        mariadb.sql(results["shop.binlog: settings"].fix.partition("run: ")[2])
        await followed.says("gap", setting.replace("=", "is"))
        await followed.shows(14, price="199.00")
    finally:
        mariadb.sql("SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = FULL")


@pytest.mark.parametrize("privilege", ["REPLICATION SLAVE", "REPLICATION CLIENT"])
async def test_a_missing_privilege_is_told_and_the_doctors_grant_ends_that(
    followed, shop, mariadb, monkeypatch, privilege
):
    # A session keeps the global privileges that it began with. With this, none is replaced for its age.
    monkeypatch.setattr("shopsync.store.sessions._IDLE_SECONDS", 600)
    mariadb.sql(f"REVOKE {privilege} ON *.* FROM {account(shop)}")
    followed.client = await followed.hub.start()
    name = privilege if isinstance(mariadb, MySQL) else privilege.replace("REPLICATION CLIENT", "BINLOG MONITOR")
    await followed.says("unfollowed", f"lacks the privilege {name}")
    assert followed.runs("incremental") == ["done"], "failing again and again asks for no scans"
    shop.set_price(14, "199.00")

    mariadb.sql((await examine(followed.hub))["shop.binlog: privileges"].fix)
    assert not [name for name in (await examine(followed.hub)).troubles if name.startswith("shop.binlog")]
    await followed.shows(14, price="199.00")


@asynccontextmanager
async def relay_to(port):
    """Gives a port that leads to this one, and a function after which its open connections pass nothing on."""
    tasks_by_port, writers = {}, []

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writers.extend([writer, far_writer])
        both_ways = copy(reader, far_writer), copy(far_reader, writer)
        tasks_by_port[far_writer.get_extra_info("sockname")[1]] = list(map(asyncio.create_task, both_ways))

    def silence(own_port):
        for task in tasks_by_port[own_port]:
            task.cancel()

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1], silence
        for writer in writers:
            writer.close()


async def test_a_connection_that_falls_silent_is_replaced(followed, shop, mariadb, monkeypatch):
    monkeypatch.setattr("shopsync.features.binlog.reader.SILENT_SECONDS", 2)
    async with relay_to(mariadb.port) as (port, silence):
        followed.settings["shop"]["database_url"] = shop.url.replace(f":{mariadb.port}/", f":{port}/")
        await followed.start()
        dumps = f"FROM information_schema.PROCESSLIST WHERE user = '{shop.database}' AND command = 'Binlog Dump'"
        silence(int(mariadb.sql(f"SELECT host {dumps} ORDER BY id DESC")[0][0].partition(":")[2]))
        shop.set_price(14, "199.00")
        assert await followed.catch_up() == ({14}, False)
        await followed.hub.stop()


def url_by_socket(shop):
    user = f"local_{shop.database}"
    shop.mariadb.sql(
        f"CREATE USER {user}@localhost IDENTIFIED BY '{PASSWORD}';"
        f" GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}@localhost"
    )
    return f"mysql://{user}:{PASSWORD}@/{shop.database}?unix_socket={shop.mariadb.folder}/data/server.sock"


async def test_the_log_comes_by_tls_or_a_socket_and_to_two_installations_at_once(shop, make_hub, mariadb, monkeypatch):
    mariadb.sql(f"ALTER USER {account(shop)} REQUIRE SSL")
    by_tls, by_socket = (FollowedHub(make_hub(shop), monkeypatch) for _ in range(2))
    by_socket.settings["shop"]["database_url"] = url_by_socket(shop)
    await by_tls.start()
    await by_socket.start()
    dumps = sessions(shop, "Binlog Dump")
    shop.set_price(14, "199.00")
    await by_tls.shows(14, price="199.00")
    await by_socket.shows(14, price="199.00")
    assert sessions(shop, "Binlog Dump") == dumps, "neither has thrown the other out"


async def test_the_logs_connection_counts_towards_the_limit(followed, shop):
    followed.settings["shop"]["connections"] = 3
    await followed.start()
    pool, most = followed.hub.service.parts.tables, 0

    async def read():
        nonlocal most
        async with pool.reading() as sql:
            await sql.rows("SELECT SLEEP(0.05)")
            most = max(most, len(sessions(shop)))

    await asyncio.gather(*(read() for _ in range(6)))
    assert most == 3


async def test_a_slow_reader_leaves_the_backlog_on_the_server(followed, shop):
    async with aclosing(LogServer(load_settings(followed.hub.config()).shop)) as server:
        start = (await server.files(await server.settings())).end
        shop.sql(
            "INSERT INTO wp_postmeta (post_id, meta_value) SELECT 1, REPEAT('x', 7000) FROM wp_postmeta LIMIT 3000"
        )
        received = most_buffered = 0
        async with aclosing(receive_events(server.pool, start)) as packets:
            while received < 21_000_000:
                received += len(await anext(packets))
                most_buffered = max(most_buffered, len(packets.ag_frame.f_locals["driver"]._proto.get_buffer(0).obj))
                time.sleep(0.0002)  # as decoding would
    assert most_buffered < 5_000_000
    purge_log(shop.mariadb)


async def test_with_no_worker_the_status_says_that_nothing_follows(followed):
    followed.hub.service = await followed.hub.open()
    card = await followed.card()
    assert (card.state, [one.level for one in card.concerns]) == ("not followed", ["warning"])


@pytest.mark.parametrize(
    ("shop_settings", "words"),
    [
        ({"url": "https://shop.example", "consumer_key": "ck", "consumer_secret": "cs"}, "needs the database_url"),
        ({"database_url": "sqlite:///shop.db"}, "needs the database_url"),
        ({"database_url": "mysql://user@127.0.0.1/shop", "connections": 2}, "at least 3"),
    ],
)
def test_settings_with_which_the_log_cannot_be_followed_are_refused(tmp_path, shop_settings, words):
    (file := tmp_path / "shopsync.toml").write_text(tomli_w.dumps({"shop": shop_settings | {"binlog": True}}))
    with pytest.raises(SettingsError, match=words):
        load_settings(file)
