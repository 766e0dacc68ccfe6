"""Fetches a site's tax rates through the REST API."""

from itertools import count

from shopsync.wordpress.rest.api import Json, ShopApi
from shopsync.wordpress.rest.options import options_in
from shopsync.wordpress.rest.paging import PAGE_SIZE, page_query
from shopsync.wordpress.tax_rates import StoreAddress, TaxFactors, TaxRate, factors_at


async def fetch_tax_factors(api: ShopApi) -> TaxFactors:
    """Returns the tax factors at the site's own address."""
    return factors_at(*await fetch_tax_rates(api))


async def fetch_tax_rates(api: ShopApi) -> tuple[StoreAddress, list[TaxRate]]:
    """Returns the site's own address and all its tax rates, since the API can't filter them by place."""
    address, rates = StoreAddress.from_options(await options_in(api, "general")), list[TaxRate]()
    for offset in count(step=PAGE_SIZE):
        page = await api.unpaged("wc/v3/taxes", **page_query(offset))
        rates += map(_rate, page)
        if len(page) < PAGE_SIZE or rates[-1] in rates[:offset]:  # A cache may ignore the offset.
            break
    return address, rates


def _rate(reply: Json) -> TaxRate:
    return TaxRate(
        reply["id"],
        "" if reply["class"] == "standard" else reply["class"],
        reply["rate"],
        reply["priority"],
        reply["compound"],
        reply["country"],
        reply["state"],
        reply.get("postcodes", ()),
        reply.get("cities", ()),
    )
