"""The sale price among a row's fields."""

from collections.abc import Mapping

from shopsync.imports.mapping.layout import PROMOTION


def sale_price_in(fields: Mapping[str, object]) -> str:
    offer = fields.get(PROMOTION)
    return str(offer[0] if isinstance(offer, tuple | list) else fields.get("sale_price", ""))
