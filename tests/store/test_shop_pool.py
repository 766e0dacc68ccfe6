"""One process keeps within `shop.connections`, whatever it does at once."""

import asyncio
import threading
import time
from contextlib import aclosing, asynccontextmanager

import asyncmy
import pytest

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import all_of, in_background
from shopsync.settings import Shop
from shopsync.store.shop_pool import ShopPool
from tests.support.batch_shop import BatchShop
from tests.support.client import eventually
from tests.support.grocery import Grocer, counts, many_articles
from tests.support.modes import thorough
from tests.support.repricing import Buyer


@asynccontextmanager
async def watching(shop):
    """Gives a list that fills with the number of connections to the shop's database, as its server sees them."""
    query = "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = %s AND USER <> 'root'"
    seen = []

    async def watch(cursor):
        before = set()
        while True:
            await cursor.execute(query, (shop.database,))
            # The server lists a connection for a moment after it has been closed, so each must be seen twice.
            seen.append(len(before & (before := set(await cursor.fetchall()))))
            await asyncio.sleep(0.02)

    root = asyncmy.connect(host="127.0.0.1", port=shop.mariadb.port, user="root", autocommit=True)
    async with root as connection, in_background(watch(connection.cursor())):
        yield seen


async def scan_import_and_reprice(hub, articles):
    buyer, grocer = Buyer(hub), Grocer(hub)
    await hub.current()
    scan, imported, repriced = await all_of(hub.run(), grocer.catalogue(many_articles(articles)), buyer.reprice())
    assert (scan.state, counts(imported)) == ("done", {"created": articles})
    return repriced.progress.counts["products"].changed


def add_reader(shop):
    """Gives the address of a user who may only read. It is not the shop's usual user."""
    user = f"{shop.database}_reader"
    shop.mariadb.sql(f"CREATE USER {user}@'127.0.0.1'; GRANT SELECT ON {shop.database}.* TO {user}@'127.0.0.1'")
    return shop.mariadb.url(shop.database, user)


@pytest.mark.parametrize(
    ("connections", "has_two_users"), [(2, False), (2, True), pytest.param(4, False, marks=thorough)]
)
async def test_a_scan_an_import_and_a_repricing_share_the_connections(
    writable_shop, make_hub, connections, has_two_users
):
    shop, hub = writable_shop, make_hub(writable_shop)
    shop.grow(5)
    hub.settings["sync"]["page_size"] = 50
    hub.settings["shop"]["connections"] = connections
    if has_two_users:
        hub.settings["shop"] |= {"database_url": add_reader(shop), "write_database_url": shop.url}
    async with watching(shop) as seen:
        assert await scan_import_and_reprice(hub, 200) >= 70
        await hub.service.clock.compare()
        await asyncio.sleep(0.1)
        await hub.stop()
        await eventually(lambda: seen[-1] == 0)
    assert 2 <= max(seen) <= connections


async def test_a_scan_an_import_and_a_repricing_share_the_requests(make_hub):
    under_way, seen = set(), []

    def be_slow(request):
        under_way.add(threading.current_thread())
        seen.append(len(under_way))
        time.sleep(0.01)
        under_way.remove(threading.current_thread())

    with BatchShop() as shop:
        shop.products[14]["meta_data"] = [{"key": "_supplier_cost", "value": "72"}]
        shop.interfere, hub = be_slow, make_hub(shop)
        hub.settings["shop"]["connections"] = 2
        assert await scan_import_and_reprice(hub, 3)
    assert max(seen) == 2


@pytest.fixture
async def pool(writable_shop):
    async with aclosing(ShopPool.of(Shop(database_url=writable_shop.url, connections=2))) as pool:
        yield pool


async def test_each_use_has_its_own_session_when_it_takes_the_place_of_the_other(pool):
    async def session(lend):
        async with lend() as connection:
            query = "SHOW SESSION VARIABLES WHERE Variable_name REGEXP 'isolation|_read_only|innodb_lock_wait'"
            values = dict((await connection.exec_driver_sql(query)).all())
            await asyncio.sleep(0.05)
        isolation, read_only = (
            values.get(f"transaction_{one}") or values[f"tx_{one}"] for one in ("isolation", "read_only")
        )
        return isolation, read_only, int(values["innodb_lock_wait_timeout"]) <= 1

    for _ in range(2):
        assert set(await all_of(session(pool.reading), session(pool.reading))) == {("REPEATABLE-READ", "ON", False)}
        assert set(await all_of(session(pool.writing), session(pool.writing))) == {("READ-COMMITTED", "OFF", True)}


@pytest.mark.parametrize("use", ["reading", "writing"])
async def test_a_task_that_holds_a_connection_gets_no_second_one(pool, use):
    async with pool.writing():
        with pytest.raises(AssertionError, match="already holds"):
            async with getattr(pool, use)():
                pass


async def keep_a_connection(lend, holders):
    async with lend() as connection:
        holders.append(connection)
        await asyncio.Event().wait()


async def test_long_writes_leave_a_connection_for_reading(pool):
    holders = []
    async with in_background(*(keep_a_connection(pool.writing, holders) for _ in range(3))):
        await eventually(lambda: holders)
        async with asyncio.timeout(10), pool.reading() as connection:
            assert (await connection.exec_driver_sql("SELECT 1")).scalar() == 1
        assert len(holders) == 1


@pytest.mark.parametrize("is_wrong", [False, True])
async def test_a_busy_pool_neither_raises_nor_clears_a_fault_of_the_clock(
    writable_shop, make_hub, monkeypatch, is_wrong
):
    hub, holders, right = make_hub(writable_shop), [], time.time
    hub.settings["shop"]["connections"] = 2
    service = await hub.current()
    clock, pool = service.clock, ShopPool.of(service.settings.shop)
    monkeypatch.setattr("shopsync.app.runtime.clock._COMPARE_SECONDS", 0)
    monkeypatch.setattr(time, "time", lambda: right() + 3600 * is_wrong)
    await clock.compare()
    assert bool(clock.fault) is is_wrong
    monkeypatch.setattr("shopsync.app.runtime.clock._ANSWER_SECONDS", 0.05)
    async with in_background(*(keep_a_connection(pool.reading, holders) for _ in range(2))):
        await eventually(lambda: len(holders) == 2)
        await clock.compare()
        assert bool(clock.fault) is is_wrong
        monkeypatch.setattr(time, "time", right)
        await clock.compare()
        assert clock.fault is None


async def test_a_wait_for_a_connection_ends_and_a_cancelled_holder_frees_its_own(pool, monkeypatch):
    holders = []

    async def read():
        async with pool.reading() as connection:
            return (await connection.exec_driver_sql("SELECT 1")).scalar()

    monkeypatch.setattr("shopsync.store.shop_pool.STATEMENT_SECONDS", 0.1)
    async with in_background(*(keep_a_connection(pool.reading, holders) for _ in range(2))):
        await eventually(lambda: len(holders) == 2)
        with pytest.raises(UnavailableError, match="every connection is busy"):
            await read()
    monkeypatch.undo()
    assert await all_of(read(), read(), read()) == [1, 1, 1]


async def test_writers_to_a_sqlite_shop_take_turns(tmp_path):
    async def count_up():
        async with pool.writing() as connection:
            number = (await connection.exec_driver_sql("PRAGMA user_version")).scalar()
            await asyncio.sleep(0.01)
            await connection.exec_driver_sql(f"PRAGMA user_version = {number + 1}")
            await connection.commit()

    (file := tmp_path / "shop.db").touch()
    async with aclosing(ShopPool.of(Shop(database_url=f"sqlite:///{file}"))) as pool:
        await all_of(count_up(), count_up(), count_up())
        async with pool.reading() as connection:
            assert (await connection.exec_driver_sql("PRAGMA user_version")).scalar() == 3
