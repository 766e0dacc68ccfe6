import pytest


@pytest.fixture
def small_shop(writable_shop):
    writable_shop.keep_only(30)
    return writable_shop
