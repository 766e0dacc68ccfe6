"""A marketplace's prices keep their meaning when the shop changes how it charges tax."""

from tests.support.marketplaces import Receiver, Seller
from tests.support.shop import set_options

HERRING = 14


async def test_a_marketplace_keeps_its_prices_when_the_shops_tax_basis_changes_until_its_own_is_stated(shop, make_hub):
    async def sent(**settings):
        seller.settings |= settings
        await seller.push()
        return receiver.take().get("SKU-0001"), receiver.basis

    with Receiver() as receiver:
        seller = Seller(make_hub(shop), receiver, include={"ids": [HERRING]})
        set_options(shop, calc_taxes="yes", prices_include_tax="yes")
        assert (await sent())[1] == ("PLN", False)
        set_options(shop, prices_include_tax="no")
        shop.set_meta(HERRING, _price="200", _regular_price="200", _stock="7", _tax_class="")
        assert await sent() == ({"quantity": 7}, ("PLN", False))
        assert "now adds tax" in (await seller.troubles())["SKU-0001"]
        assert (await sent(net_prices=False))[0] is None
        assert "vat_percent lacks" in (await seller.troubles())["SKU-0001"]
        assert await sent(vat_percent={"standard": 23}) == ({"price": "246.00", "vat_percent": "23"}, ("PLN", False))
        assert await sent(net_prices=True) == ({"price": "200.00"}, ("PLN", True))
        set_options(shop, prices_include_tax="yes")
        assert await sent() == ({"price": "162.60"}, ("PLN", True))
