import pytest

from shopsync.logs import configure_logs
from tests.support.hub import Hub
from tests.support.servers import MariaDB, Redis
from tests.support.shop import Shop

configure_logs("info")


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    server = MariaDB(tmp_path_factory.mktemp("mariadb"), "--innodb-flush-log-at-trx-commit=2")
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
