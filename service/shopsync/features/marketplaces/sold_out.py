"""Finds the listings that real sales have emptied. Ending those is no accident, so the gate lets them pass."""

import time
from collections import defaultdict
from collections.abc import Collection

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.marketplaces.listing import ListingState
from shopsync.stock.book import SoldLine
from shopsync.stock.changed_orders import ChangedOrders
from shopsync.stock.sales import RECENT_SECONDS, Sales

# A quantity may wait this long for the channel's rate limit, so it may not allow for the orders of that time.
_SENDING_SECONDS = 15 * 60


class SoldOut:
    """Explains one pass's empty listings by the bookings, and by the shop's own orders of the last day."""

    def __init__(self, sales: Sales, shop_orders: ChangedOrders, buffer: int) -> None:
        self._sales = sales
        self._shop_orders = shop_orders
        self._buffer = buffer
        # The shop's order lines, under their product and their variation. They are read when first needed.
        self._lines: defaultdict[int, list[SoldLine]] | None = None

    async def among(self, states: Collection[ListingState]) -> set[str]:
        """Returns the refs of those listings that have no units left to offer because of sales."""
        empty = [state for state in states if state.wanted.quantity == 0]
        refs = await self._by_bookings(empty)
        for state in empty:
            if state.ref not in refs and await self._is_by_the_shops_orders(state):
                refs.add(state.ref)
        return refs

    async def _by_bookings(self, empty: list[ListingState]) -> set[str]:
        left = await self._sales.sold_down({id_ for state in empty for id_ in (state.post_id, state.product_id)})
        return {
            state.ref
            for state in empty
            if (stock := left.get(state.post_id, left.get(state.product_id))) is not None and stock < self._buffer + 1
        }

    async def _is_by_the_shops_orders(self, state: ListingState) -> bool:
        """Whether the shop has sold at least the units that the listing was last given, from about that time on."""
        if not state.accepted.quantity:
            return False
        if self._lines is None:
            self._lines = await self._read_lines()
        since = max(state.sent_at - _SENDING_SECONDS, time.time() - RECENT_SECONDS)
        return sum(line.units for line in self._lines[state.post_id] if line.at >= since) >= state.accepted.quantity

    async def _read_lines(self) -> defaultdict[int, list[SoldLine]]:
        lines = defaultdict[int, list[SoldLine]](list)
        try:
            orders = [one.order async for page in self._shop_orders.since(time.time() - RECENT_SECONDS) for one in page]
        except UnavailableError as error:  # Then nothing explains the listings, and the gate counts them.
            log.info("orders.unread", reason=str(error))
            return lines
        for order in orders:
            for line in order.lines:
                for post_id in {line.product_id, line.variation_id} - {0}:
                    lines[post_id].append(SoldLine(order.created_at, order.sold(line)))
        return lines
