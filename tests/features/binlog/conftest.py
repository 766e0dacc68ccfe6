import pytest

from tests.support.binlog import FollowedHub, logged_shop, start_logging_server


@pytest.fixture(scope="package")
def mariadb(tmp_path_factory, new_database_server):
    """In place of the shared server, one that keeps a binary log of rows."""
    server = start_logging_server(new_database_server, tmp_path_factory.mktemp("logging"))
    yield server
    server.stop()


@pytest.fixture
def shop(mariadb):
    mariadb.start()
    shop = logged_shop(mariadb)
    yield shop
    shop.drop()


@pytest.fixture
async def followed(shop, make_hub, monkeypatch):
    """An embedded shopsync with `binlog = true`, not yet started."""
    return FollowedHub(make_hub(shop), monkeypatch)
