"""Polls the shop's own orders, so that mirrors, marketplaces and translations soon stop offering what has sold.

A shop with no webhooks tells shopsync of nothing, and the next scan may be a quarter of an hour away.
"""

import asyncio
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts

if TYPE_CHECKING:
    from shopsync.stock.book import WebOrder

_POLL_SECONDS, _REST_POLL_SECONDS = 5, 15
# A slow shop is asked less often: each poll is followed by a pause of this many times its own length.
_PAUSE_FACTOR = 20
_LONGEST_PAUSE_SECONDS = 300
# WooCommerce dates an order before it moves the stock and notes that on the lines, so recent orders are read again.
_OVERLAP_SECONDS = 60


class ShopOrdersFeature(Feature):
    """Leaves a hint for each product in an order that has changed in the shop. Every worker does this."""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.loops = {"poll the shop's orders": self._poll}
        self._usual_pause = _POLL_SECONDS if parts.settings.required_shop.database_url else _REST_POLL_SECONDS
        self._pause: float = self._usual_pause
        # These are the orders of the last poll, and the time of the latest change that has been seen.
        self._seen: dict[int, WebOrder] = {}
        self._last_change = time.time()

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        settings = parts.settings
        sells_elsewhere = settings.sharing_mirrors or settings.marketplaces
        is_needed = settings.shop and (settings.imports_translations or (sells_elsewhere and not settings.shop.binlog))
        return [cls(parts)] if is_needed else []

    async def _poll(self) -> bool:
        await asyncio.sleep(self._pause)
        began, since = time.monotonic(), min(self._last_change, time.time()) - _OVERLAP_SECONDS
        try:
            orders = {one.order.id: one.order async for page in self.parts.shop_orders.since(since) for one in page}
        except UnavailableError as error:
            log.info("orders.unread", reason=str(error))
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
            return False
        self._pause = min(max(self._usual_pause, (time.monotonic() - began) * _PAUSE_FACTOR), _LONGEST_PAUSE_SECONDS)
        changed = [order for order in orders.values() if order != self._seen.get(order.id)]
        product_ids = {line.product_id for order in changed for line in order.lines} - {0}
        await self._add_hints(product_ids)
        await self.parts.note_sold(product_ids)
        self._seen = orders
        self._last_change = max((order.modified_at for order in orders.values()), default=self._last_change)
        return False

    async def _add_hints(self, product_ids: set[int]) -> None:
        for name, collection in self.parts.settings.collections.items():
            if collection.holds_products and product_ids:
                await self.parts.hints.add(name, product_ids, is_own=True)
