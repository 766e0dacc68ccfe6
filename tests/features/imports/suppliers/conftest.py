import pytest

from tests.support.batch_shop import BatchShop
from tests.support.orders import DatabaseCheckout, RestCheckout
from tests.support.suppliers import Dealer, RestDealer


@pytest.fixture
async def dealer(request, make_hub):
    if getattr(request, "param", "sql") == "rest":
        with BatchShop() as shop:
            for post_id in shop.products.keys() - {15}:
                del shop.products[post_id]
            yield RestDealer(make_hub(shop), RestCheckout(shop))
    else:
        shop = request.getfixturevalue("site")
        yield Dealer(make_hub(shop), DatabaseCheckout(shop))
