import gc
import os
import shutil
import sys
from functools import partial

import pytest
import uvloop

from shopsync.core.backoff import Backoff
from shopsync.core.logs import configure_logs
from tests.support import inline_sqlite, new_stores
from tests.support.chat import Chat
from tests.support.compiled_statements import share_compiled_statements
from tests.support.grocery import Grocer
from tests.support.hub import Hub
from tests.support.modes import is_repeat
from tests.support.rest_shop import RestShop
from tests.support.servers import QUICK_TABLES, MariaDB, MySQL, Redis
from tests.support.shop import Shop
from tests.support.site import ImageHost, WritableSite
from tests.support.strict_posts import make_posts_strict

configure_logs("info")
share_compiled_statements()
make_posts_strict()

_MEMORY = "/dev/shm"


def _can_hold_temporary_files(folder):
    """A container's /dev/shm tends to be small, and to forbid the programs that test_demo.py installs."""
    return (
        os.access(folder, os.W_OK)
        and shutil.disk_usage(folder).free > 4 << 30
        and not os.statvfs(folder).f_flag & os.ST_NOEXEC
    )


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that repeat others under other conditions")
    parser.addoption("--mysqld", metavar="PATH", help="run the tests on this MySQL server in place of MariaDB")
    parser.addoption("--fuzzing-examples", type=int, default=10, help="requests that schemathesis makes up per route")


def pytest_configure():
    gc.disable()  # until the test files are imported
    # Or each spawned shopsync, and each migration, is compiled anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    if _can_hold_temporary_files(_MEMORY):  # creating tables is mostly file work
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _MEMORY)


def pytest_asyncio_loop_factories():
    """The loop that the command runs on, which is also the faster one."""
    return {"uvloop": _new_loop}


def _new_loop():
    loop = uvloop.new_event_loop()
    loop.set_exception_handler(_stop_at_time_limit)
    return loop


def _stop_at_time_limit(loop, context):
    """uvloop only logs what pytest-timeout's signal handler raises, so a test that hangs would never end."""
    loop.default_exception_handler(context)
    if isinstance(context.get("exception"), pytest.fail.Exception):
        loop.stop()


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        ids = {item.nodeid for item in items}
        config.hook.pytest_deselected(items=[item for item in items if is_repeat(item, ids)])
        items[:] = [item for item in items if not is_repeat(item, ids)]
    # Tests with a time limit of their own are the long ones. They go first, so that no core idles at the end.
    items.sort(key=lambda item: not item.get_closest_marker("timeout"))


def pytest_collection_finish():
    # As the command does: at its defaults the collector keeps walking every imported module.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


@pytest.fixture(autouse=True)
def quick_stores(monkeypatch):
    monkeypatch.setattr("shopsync.store.migrate._upgrade", new_stores.upgrade)
    monkeypatch.setattr("shopsync.store.dialect.create_async_engine", inline_sqlite.create_async_engine)


@pytest.fixture(scope="session")
def new_database_server(pytestconfig):
    """Makes a server in a folder, with any further options: MariaDB, or the MySQL that --mysqld names."""
    mysqld = pytestconfig.getoption("--mysqld")
    return partial(MySQL, mysqld) if mysqld else MariaDB


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory, new_database_server):
    """The database server that the tests share, which is MySQL with --mysqld."""
    server = new_database_server(tmp_path_factory.mktemp("mariadb"), *QUICK_TABLES)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def shop(mariadb):
    mariadb.start()
    shop = Shop(mariadb)
    yield shop
    shop.drop()


@pytest.fixture
def site(mariadb):
    mariadb.start()
    site = WritableSite(mariadb)
    yield site
    site.drop()


@pytest.fixture
def writable_shop(mariadb):
    mariadb.start()
    shop = WritableSite(mariadb, "shop.sql")
    yield shop
    shop.drop()


@pytest.fixture
async def grocer(writable_shop, make_hub):
    return Grocer(make_hub(writable_shop))


@pytest.fixture
def image_host(shop):
    with ImageHost() as host:
        yield host.serve_for(shop)


@pytest.fixture
async def make_hub(tmp_path):
    hubs = []

    def make(shop, redis=None, mariadb=None):
        hubs.append(Hub(tmp_path / f"hub{len(hubs)}", shop, redis, mariadb))
        return hubs[-1]

    yield make
    for hub in reversed(hubs):
        await hub.stop()


@pytest.fixture
def rest_shop():
    with RestShop() as shop:
        yield shop


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setattr("shopsync.app.ops.watch._SECONDS_BETWEEN_BEATS", 0)
    with Chat() as chat:
        yield chat


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("shopsync.network.outbound.BACKOFF", Backoff(0.01, 5))


@pytest.fixture
async def embedded(tmp_path, shop):
    hub = Hub(tmp_path, shop)
    yield hub
    await hub.stop()


@pytest.fixture
async def deployed(tmp_path, shop, redis):
    hub = Hub(tmp_path, shop, redis)
    yield hub
    await hub.stop()


@pytest.fixture(params=["embedded", "deployed"])
def hub(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
async def client(hub):
    """Of a hub that has filled its catalogue."""
    return await hub.start()
