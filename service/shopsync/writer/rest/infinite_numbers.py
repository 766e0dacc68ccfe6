"""Lists products even when one has an infinite number, such as a stock of 1e999.

WordPress can't put that into JSON, and answers 500 for every page that has the product.
"""

from collections.abc import Sequence
from typing import Any

from shopsync.network.outbound import InternalServerError
from shopsync.wordpress.rest.api import Answer, Json, ShopApi

_ENCODING_FAILED = b"rest_encode_error"
# WooCommerce may give these fields as floats. Each is listed with the value to use when the shop can't send it.
_STAND_INS = {"stock_quantity": "INF", "low_stock_amount": None, "cost_of_goods_sold": None}


class TolerantApi(ShopApi):
    """A client of the shop's API.

    If the shop can't encode a page as JSON, the numeric fields are fetched separately.
    """

    async def list(self, route: str, **query: Any) -> Answer:
        numbers = [name for name in _STAND_INS if name in query.get("_fields", ())]
        try:
            return await super().list(route, **query)
        except InternalServerError as error:
            if not numbers or _ENCODING_FAILED not in error.body:
                raise
        others = [name for name in query["_fields"] if name not in numbers]
        answer = await super().list(route, **query | {"_fields": others})
        for name in numbers:
            await self._fill_in(name, answer.body, route, query)
        return answer

    async def _fill_in(self, name: str, products: Sequence[Json], route: str, query: Json) -> None:
        """Fetches one field for these products. On failure, the list is halved to isolate the bad product."""
        by_id = {product["id"]: product for product in products}
        try:
            only_these = {"include": tuple(by_id), "offset": 0, "_fields": ("id", name)}
            for reply in (await super().list(route, **query | only_these)).body:
                by_id[reply["id"]].update(reply)
        except InternalServerError as error:
            if _ENCODING_FAILED not in error.body:
                raise
            if len(products) == 1:
                products[0][name] = _STAND_INS[name]
                return
            half = len(products) // 2
            await self._fill_in(name, products[:half], route, query)
            await self._fill_in(name, products[half:], route, query)
