"""An installation goes on working from where release beb4f5a left it.

That release read 13 products, mirrored them, imported a file that took the price of one from 230.49 to 199.00, and
served a reader its feed. Then ten products were deleted from the shop, and it held their removal.
"""

import json
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.client import Follower
from tests.support.shop import recording

HERRING, STILL_IN_THE_SHOP, IMPORT_RUN, KEPT_FILE = 14, {14, 15, 112}, "3", "1"
TEN_YEARS = 3650


@pytest.fixture
def quick_stores():
    """In place of conftest's, so that the store is migrated exactly as a user's is."""


@pytest.fixture
def restore_site(mariadb, monkeypatch):
    """A store remembers its sites' addresses. With a socket's relative path, they are the same on every machine."""
    mariadb.start()
    monkeypatch.chdir(mariadb.folder / "data")
    tables = "\n".join(re.findall(r"^CREATE TABLE .*?;$", recording("empty-site.sql"), re.DOTALL | re.MULTILINE))

    def restore(name):
        database = f"released_{name}"
        mariadb.sql(f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database}")
        mariadb.sql(f"{tables}\n{recording(f'released/{name}.sql')}", database)
        settings = {"database_url": f"mysql://root@localhost/{database}?unix_socket=server.sock"}
        return SimpleNamespace(settings=settings, mariadb=mariadb, sql=lambda query: mariadb.sql(query, database))

    return restore


def restore_store(hub, dump):
    if hub.redis:
        # The servers of the tests refuse a table with no key. test_database_hosts.py has the upgrade of such a one.
        hub.store_sql(dump.replace("`version_num` varchar(32) NOT NULL", "`version_num` varchar(32) PRIMARY KEY"))
        return
    (hub.folder / ".shopsync").mkdir()
    with closing(sqlite3.connect(hub.folder / ".shopsync/store.db")) as store:
        store.executescript(dump)


def mirrored(mirror):
    """The post, status and prices of each record."""
    rows = mirror.sql(
        "SELECT mark.meta_value, ID, post_status, min_price FROM wp_posts"
        " JOIN wp_postmeta mark ON mark.post_id = ID AND mark.meta_key = '_shopsync_products_id'"
        " JOIN wp_wc_product_meta_lookup ON product_id = ID"
    )
    assert len(rows) == 13
    return {
        int(record_id): SimpleNamespace(id=id_, status=status, price=float(price))
        for record_id, id_, status, price in rows
    }


@pytest.mark.parametrize("mode", ["embedded", "deployed"])
async def test_its_cursor_hold_undo_data_kept_file_and_mirror_all_go_on(mode, restore_site, make_hub, request):
    shop, mirror = restore_site("shop"), restore_site("mirror")
    hub = make_hub(shop, request.getfixturevalue("redis") if mode == "deployed" else None)
    prices = {"match": {"sku": "sku"}, "creates": False, "fields": {"regular_price": "price"}, "keep_days": TEN_YEARS}
    hub.settings |= {"collections": {}, "mirrors": {"blog": mirror.settings}, "imports": {"prices": prices}}
    hub.settings["sync"] |= {"undo_days": TEN_YEARS, "history_days": TEN_YEARS}
    restore_store(hub, recording(f"released/{mode}-store.sql"))
    posts = {record_id: post.id for record_id, post in mirrored(mirror).items()}
    [[held_run]] = hub.store_sql("SELECT id FROM runs WHERE state = 'held'")

    def run(*arguments):
        for command in (arguments, ["incremental"], ["push"]):
            done = hub.command(*command, "--json")
            assert json.loads(done.stdout)["state"] == "done", done.stdout + done.stderr
        return mirrored(mirror)

    after_approval = run("approve", held_run)
    assert {record_id for record_id, post in after_approval.items() if post.status == "publish"} == STILL_IN_THE_SHOP
    assert {record_id: post.id for record_id, post in after_approval.items()} == posts
    assert after_approval[HERRING].price == 199
    assert run("undo", IMPORT_RUN)[HERRING].price == 230.49
    assert run("import", "prices", "--replay", KEPT_FILE)[HERRING].price == 199

    reader = Follower(await hub.start())
    reader.cursor, reader.records = recording(f"released/{mode}-cursor.txt").strip(), dict.fromkeys(posts)
    await reader.poll()
    assert reader.records.keys() == STILL_IN_THE_SHOP
    assert reader.records[HERRING]["price"] == "199.00"
