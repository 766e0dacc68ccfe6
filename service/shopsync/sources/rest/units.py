"""Reads a shop's currency, tax basis and units from its settings routes."""

from shopsync.core.tasks import all_of
from shopsync.wordpress.rest.api import RefusedError, ShopApi
from shopsync.wordpress.units import CURRENCY, TAXES, UNKNOWN_UNITS, Units


async def read_units(api: ShopApi) -> Units:
    """Fetches the shop's units, or gives `UNKNOWN_UNITS` if the shop does not show them.

    That happens for a user who may edit products but not settings. A guess could misprice every product.
    """
    try:
        general, products = await all_of(_options(api, "general"), _options(api, "products"))
        tax = await _options(api, "tax") if general.get(TAXES) == "yes" else {}
    except RefusedError as error:
        if error.status not in (401, 403, 404):
            raise
        return UNKNOWN_UNITS
    return Units.from_options(general | products | tax) if general.get(CURRENCY) else UNKNOWN_UNITS


async def _options(api: ShopApi, group: str) -> dict[str, str]:
    listed = await api.unpaged(f"wc/v3/settings/{group}", _fields="id,value")
    return {one["id"]: one["value"] for one in listed if isinstance(one.get("value"), str)}
