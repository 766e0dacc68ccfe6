"""Migration 0011 moves five tables of due work into one."""

import secrets

import pytest
from alembic import command
from sqlalchemy import event, inspect, make_url

from shopsync.features.marketplaces.late_calls import late_call_queue
from shopsync.runs.deaths import RiskyWork
from shopsync.runs.due_work import WorkQueue
from shopsync.settings.values import short_digest
from shopsync.sources.hints import HintQueue
from shopsync.store.migrate import migrate
from shopsync.store.store import Store
from shopsync.writer.follow_ups import FollowUpKind, FollowUpQueue
from tests.support.hub import DOCUMENTED_GRANTS

LATER = 4e9
URL = 'https://shop.example/żółw "1"\\.png'
OLD_ROWS = {
    "hints": [
        (7, "products", 15, 100.5, 101.5, None, None),
        (8, "products", 16, 102.5, 102.5, False, 1),
        (9, "products", 17, 103.5, LATER, True, 4),
    ],
    "chores": [
        (1, "site", "purge", 0, '{"posts": [1]}'),
        (2, "site", "sale", LATER, "[14, 15]"),
        (3, "site", "purge", 0, '{"posts": [2]}'),
        (4, short_digest("wolt:1"), "late call", 0, '{"sku-1": 3}'),
    ],
    "downloads": [("blog", 10, URL, 50.5, 2, "answered 404"), ("other", 10, "123", 60.5, 0, None)],
    "saved_products": [(1, 16), (2, 14)],
    "deaths": [("image:abc", 'the image "żółw"', 2, LATER)],
}


class Killed(BaseException):
    pass


@pytest.fixture
def quick_stores():
    """In place of conftest's, so that the store is migrated exactly as a user's is."""


@pytest.fixture(params=["SQLite", "a server", "a server without DROP"])
async def old_store(request, tmp_path, mariadb, monkeypatch):
    """A store of format 0009 with rows in each of the five tables."""
    url, may_drop = f"sqlite:///{tmp_path}/store.db", "without" not in request.param
    if is_on_server := request.param != "SQLite":
        name = f"old_{secrets.token_hex(4)}"
        mariadb.sql(
            f"CREATE DATABASE {name}; CREATE USER {name}@'127.0.0.1';"
            f" GRANT {'ALL' if may_drop else DOCUMENTED_GRANTS} ON {name}.* TO {name}@'127.0.0.1'"
        )
        url = mariadb.url(name, name)
    store, upgrade = Store(make_url(url)), command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0009"))
        await migrate(store)
    async with store.write() as connection:
        for table, rows in OLD_ROWS.items():
            slots = ",".join(["%s" if is_on_server else "?"] * len(rows[0]))
            await connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({slots})", rows)
    store.may_drop = may_drop
    yield store
    await store.aclose()


async def migrate_until_killed(store, last_statement):
    def kill(_connection, _cursor, statement, *_):
        if statement.strip().startswith(last_statement):
            raise Killed

    event.listen(store._writer.sync_engine, "after_cursor_execute", kill)
    with pytest.raises(Killed):
        await migrate(store)
    event.remove(store._writer.sync_engine, "after_cursor_execute", kill)


async def test_every_row_arrives_once_however_often_the_migration_is_killed(old_store):
    store = old_store
    kills = ["CREATE INDEX work_by_due", "INSERT INTO due_work", "DELETE FROM chores"]
    for statement in [*kills, "DROP TABLE downloads" if store.may_drop else "DELETE FROM deaths", "UPDATE shopsync_v"]:
        await migrate_until_killed(store, statement)
    await migrate(store)

    async def rows_of(name):
        found = await WorkQueue(store, name).find(order="id")
        return [(one.kind, one.item, one.details, one.due_at, one.attempts, one.reason) for one in found]

    assert await rows_of("hints") == [
        ("products", 15, None, 101.5, 0, None),
        ("products", 16, None, 102.5, 1, None),
        ("products", 17, True, LATER, 4, None),
    ]
    assert await rows_of("downloads:blog") == [("", 10, URL, 50.5, 2, "answered 404")]
    assert await rows_of("downloads:other") == [("", 10, "123", 60.5, 0, None)]
    assert await rows_of("saved-products") == [("", 16, None, 0, 0, None), ("", 14, None, 0, 0, None)]
    assert await rows_of("risky-pieces") == [("image:abc", 0, 'the image "żółw"', LATER, 2, None)]

    risky_work, follow_ups = RiskyWork(store, 30), FollowUpQueue(store, "site")
    hints = HintQueue(store, 60, risky_work, lambda: None)
    assert (await hints.backlog_of("products"), await hints.set_aside()) == ((3, 100.5, 103.5, 102.5), [17])
    assert await risky_work.pieces_set_aside() == ['the image "żółw"']
    assert [one.details for one in await follow_ups.newest_due(FollowUpKind.PURGE)] == [{"posts": [2]}, {"posts": [1]}]
    assert (await rows_of("follow-ups:site"))[1] == ("sale", 0, [14, 15], LATER, 0, None)
    assert [one.details for one in await late_call_queue(store, "wolt:1").due(limit=5)] == [{"sku-1": 3}]
    async with store.read() as connection:
        assert (await connection.exec_driver_sql("SELECT COUNT(*) FROM due_work")).scalar() == 12
        left = OLD_ROWS.keys() & await connection.run_sync(lambda sync: inspect(sync).get_table_names())
        assert left == (set() if store.may_drop else OLD_ROWS.keys())
        assert [row for table in left for row in await connection.exec_driver_sql(f"SELECT * FROM {table}")] == []
