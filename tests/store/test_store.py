import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url, select
from sqlalchemy.dialects.mysql.base import MySQLDialect
from sqlalchemy.exc import DBAPIError

from shopsync.app.runtime.worker import count_workers, work
from shopsync.core.errors import UnavailableError, UsageError
from shopsync.core.tasks import in_background
from shopsync.store.dialect import copy_mark, one_of, shop_engine
from shopsync.store.migrate import VERSION_TABLE
from shopsync.store.store import Store
from shopsync.store.tables import listings, metadata
from tests.support.client import eventually


@pytest.fixture
def quick_stores():
    """In place of conftest's, so that the stores here are migrated and connected to exactly as a user's are."""


@pytest.mark.parametrize(
    ("ids", "sql"),
    [([5, 3, 4], "BETWEEN 3 AND 5"), ([3, 5], "IN (3,5)"), ([3, 3, 5], "IN (3,3,5)"), ([], "IN (NULL)")],
)
def test_only_ids_without_a_gap_become_a_range(ids, sql):
    assert one_of(ids) == sql


async def test_migrations_arrive_at_the_declared_schema(hub):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}), metadata)

    if hub.redis:  # as a user who may drop the tables that are no longer needed
        hub.settings["store_url"] = hub.mariadb.url(hub.database)
    async with (await hub.open()).store.write() as connection:
        assert await connection.run_sync(differences) == []


def test_processes_that_start_together_share_one_migration_and_one_fill(hub):
    processes = [hub.spawn("incremental") for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4, hub.log_file.read_text()
    assert hub.store_sql("SELECT SUM(last_change) FROM collections") == [["132"]]


async def test_a_migration_that_was_cut_short_is_finished(deployed):
    await deployed.open()
    deployed.store_sql(f"DELETE FROM {VERSION_TABLE}; DROP TABLE workers; DROP INDEX runs_by_job ON runs")
    assert await (await deployed.start()).shows(15)


async def test_a_store_from_a_newer_release_is_refused(hub):
    await hub.open()
    hub.store_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(UsageError, match="newer shopsync"):
        await hub.open()


async def test_the_connection_that_reads_a_shop_cannot_write_even_as_root(shop, mariadb):
    engine = shop_engine(make_url(mariadb.url(shop.database)))
    with pytest.raises(DBAPIError, match="READ ONLY"):
        async with engine.begin() as connection:
            await connection.exec_driver_sql("DELETE FROM wp_posts")
    await engine.dispose()


async def test_a_server_that_hangs_up_at_once_is_an_outage(monkeypatch):
    connect = asyncio.wait_for

    async def connect_and_be_slow(*arguments, **options):
        transport, protocol = await connect(*arguments, **options)
        await eventually(transport.is_closing)
        return transport, protocol

    monkeypatch.setattr(asyncio, "wait_for", connect_and_be_slow)
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        store = Store(make_url(f"mysql://root@127.0.0.1:{server.sockets[0].getsockname()[1]}/store"))
        with pytest.raises(UnavailableError, match="closed at once"):
            await store.rows(select(1))


@pytest.mark.parametrize("question", ["_get_default_schema_name", "_detect_sql_mode"])
async def test_a_server_that_goes_during_an_engines_first_connection_is_an_outage(shop, mariadb, monkeypatch, question):
    ask = getattr(MySQLDialect, question)

    def ask_too_late(dialect, connection):
        monkeypatch.setattr(MySQLDialect, question, ask)
        mariadb.sql(f"KILL {connection.exec_driver_sql('SELECT CONNECTION_ID()').scalar()}")
        return ask(dialect, connection)

    monkeypatch.setattr(MySQLDialect, question, ask_too_late)
    store = Store(make_url(mariadb.url(shop.database)))
    with pytest.raises(UnavailableError, match="the store"):
        await store.rows(select(1))
    assert await store.rows(select(1)) == [(1,)]
    await store.aclose()


async def test_a_heartbeat_waits_for_no_other_worker_and_clears_out_the_dead(deployed):
    service = await deployed.open()
    deployed.store_sql("INSERT INTO workers VALUES ('dead', 0), ('paused', UNIX_TIMESTAMP())")
    async with service.store.write() as paused, in_background(work(service)):
        await paused.exec_driver_sql("UPDATE workers SET seen_at = seen_at + 1 WHERE name = 'paused'")
        await eventually(lambda: not deployed.store_sql("SELECT 1 FROM workers WHERE name = 'dead'"), 15)
        assert await count_workers(service) == 2


async def test_a_restore_changes_the_copy_mark_and_a_restart_does_not(hub):
    async def mark():
        async with (await hub.open()).store.read() as connection:
            return await copy_mark(connection, listings)

    first, backup = await mark(), hub.back_up()
    if hub.redis:
        await asyncio.sleep(1)  # A server keeps the time of a table's creation in whole seconds.
    assert await mark() == first
    await hub.stop()
    hub.restore(backup)
    assert await mark() != first


async def test_a_running_worker_does_no_more_once_a_newer_release_has_migrated_the_store(embedded):
    embedded.shop.keep_only(14)
    client = await embedded.start()
    embedded.store_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    await client.admin("POST", "/jobs/reconcile")
    await eventually(lambda: embedded.store_sql("SELECT 1 FROM runs WHERE message LIKE '%a newer shopsync%'"))
