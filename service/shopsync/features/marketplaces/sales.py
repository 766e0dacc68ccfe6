"""Hands the sales that a marketplace shows to the job that books them, which takes them off the shop's stock.

A marketplace shows a sale only as a fall in a listing's count. `ListingState.see_remaining` notes that fall.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from secrets import token_hex

from msgspec.structs import replace
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.logs import log
from shopsync.features.marketplaces.listing import ListingState
from shopsync.features.marketplaces.saved_products import SavedProducts
from shopsync.pricing.inputs import PricingInput
from shopsync.runs.gate.limits import HANDFUL
from shopsync.stock.ledger import included_units
from shopsync.stock.sales import Sale, Sales
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.changes import SALES_LEDGER

# The marketplace never says that an order is complete, so imports count each sale as an open order.
_STATUS = "processing"
_LONGEST_ORDER_ID = 64
# More than this share of the listings do not lose half their units between two looks.
_BELIEVED_PERCENT = 20


class SaleRecorder:
    """Records one marketplace's sales, in the transaction that stores the counts which showed them."""

    def __init__(self, sales: Sales, name: str, saved: SavedProducts) -> None:
        self._sales = sales
        self._name = name
        self._saved = saved
        # This is set when sales are recorded. Their listings must be worked out again before they are sent.
        self.has_recorded = False

    async def record(self, connection: AsyncConnection, states: Iterable[ListingState]) -> None:
        """Takes the `sold` units out of these listings, and queues them to be booked."""
        sold = [state for state in states if state.sold]
        if not sold:
            return
        product_ids = await self._sales.record(connection, list(map(self._sale_of, sold)))
        await self._saved.add_note(connection, product_ids)
        for state in sold:
            state.sold = 0
        self.has_recorded = True

    def _sale_of(self, state: ListingState) -> Sale:
        line, order_id = f"listing:{token_hex(16)}", state.ref[:_LONGEST_ORDER_ID]
        return Sale(self._name, line, order_id, state.product_id, state.post_id, state.sold, time.time(), _STATUS)


def disbelieve_mass_sales(channel: str, looked_at: Collection[ListingState]) -> None:
    """Keeps a marketplace's accident, such as counts that were all reset, from selling the shop out.

    If too many of these listings have lost half their units or more, those are not booked. They stay off the
    marketplace, and are reported for a person to book.
    """
    emptied = [state for state in looked_at if state.sold and state.sold >= (state.remaining or 0)]
    counted = sum(state.books_sales for state in looked_at)
    if len(emptied) <= HANDFUL or len(emptied) * 100 <= counted * _BELIEVED_PERCENT:
        return
    for state in emptied:
        state.accepted = replace(state.accepted, quantity=(state.accepted.quantity or 0) + state.sold)
        state.unbooked, state.sold = state.unbooked + state.sold, 0
    log.warning("sale.doubted", destination=channel, ids=[state.post_id for state in emptied])


class WaitingSales:
    """A marketplace's sales that were not known to be booked just before the shop was read."""

    def __init__(self, sales: Iterable[Sale]) -> None:
        self._by_product = defaultdict(list)
        for sale in sales:
            self._by_product[sale.product_id].append(sale)
        # `deduct_from` needs these, besides the stock.
        self.meta_keys = [SALES_LEDGER] if self._by_product else []

    def deduct_from(self, product: PricingInput) -> None:
        """Lowers the stocks of a product and its variations, in memory, to what they will be after the bookings."""
        for sale in self._by_product.get(product.id, ()):
            own = (one for one in product.variations if one.id == sale.post_id and one.meta.get("_manage_stock") in YES)
            post = next(own, product)
            stock = read_quantity(post.meta.get("_stock")) or 0
            post.meta["_stock"] = str(stock - sale.units + included_units(post, sale))
