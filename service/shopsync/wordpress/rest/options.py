"""Fetches WooCommerce's settings through the REST API."""

from shopsync.wordpress.rest.api import ShopApi


async def options_in(api: ShopApi, group: str) -> dict[str, str]:
    """Returns the plain values in one group of settings, such as "general", by the name of their option."""
    listed = await api.unpaged(f"wc/v3/settings/{group}", _fields="id,value")
    return {one["id"]: str(one["value"]) for one in listed if isinstance(one.get("value"), str | int | float)}
