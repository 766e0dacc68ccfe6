"""Decides the basis of a marketplace's prices: their currency, and whether tax comes on top of them.

The basis must not change unnoticed, since most marketplaces are sent bare numbers.
"""

from shopsync.features.marketplaces.facts import MarketplaceFacts
from shopsync.pricing.inputs import ShopOptions
from shopsync.settings.marketplaces import Marketplace
from shopsync.wordpress.units import PriceBasis


def price_basis(
    settings: Marketplace, shop: ShopOptions, facts: MarketplaceFacts, *, needs_vat: bool
) -> tuple[PriceBasis, str]:
    """Returns the marketplace's price basis, and why no price can be given on that basis, or "" if prices can be.

    The basis comes from the settings, or else is the one that the marketplace has used so far, or else is the shop's.
    """
    fault = ""
    is_net = False if needs_vat else settings.net_prices
    if is_net is None and settings.price.base != "cost":
        is_net = shop.has_net_prices if facts.net_prices is None else facts.net_prices
        if is_net != shop.has_net_prices:
            fault = (
                f"the shop {'no longer adds' if is_net else 'now adds'} tax on top of its prices:"
                " set this marketplace's net_prices to say whether tax comes on top of the prices there"
            )
    currency = settings.currency or facts.currency or shop.currency
    if not settings.currency and currency != shop.currency:
        fault = (
            f"the shop's currency has changed from {currency} to {shop.currency}:"
            " set this marketplace's currency to the one that it sells in"
        )
    return PriceBasis(currency, is_net), fault
