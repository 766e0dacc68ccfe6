"""Opens an `OrderBook`, which reads the shop's orders the same way that the shop is written: by SQL or through REST."""

from shopsync.stock.book import COMPLETED, OrderBook, OrderSelection
from shopsync.stock.database import DatabaseOrders
from shopsync.writer.shop import WritableShop

_BOOK_KEPT_SECONDS = 6 * 3600


def open_order_book(shop: WritableShop, selection: OrderSelection) -> OrderBook:
    """Returns a book for the selected orders. It is empty until it is refreshed."""
    if not shop.api:
        return OrderBook(DatabaseOrders(selection))
    from shopsync.stock.rest import RestOrders  # slow to import

    return OrderBook(RestOrders(shop.api, selection))


class CompletedOrders:
    """Keeps the book of the shop's completed orders from one import to the next.

    A busy shop has thousands, and through REST a hundred take about a second. A kept book asks only for what changes.
    """

    def __init__(self, shop: WritableShop) -> None:
        self._shop = shop
        self._book: OrderBook | None = None
        self._created_since = 0.0

    def book(self, created_since: float) -> OrderBook:
        """Returns a book, which must be refreshed, of the orders since that time or since a few hours before it."""
        if not (self._book and 0 <= created_since - self._created_since < _BOOK_KEPT_SECONDS):
            self._book = open_order_book(self._shop, OrderSelection(created_since, {COMPLETED}))
            self._created_since = created_since
        return self._book
