"""Opens an `OrderBook`, which reads the shop's orders the same way that the shop is written: by SQL or through REST."""

from shopsync.stock.book import OrderBook, OrderSelection
from shopsync.stock.database import DatabaseOrders
from shopsync.writer.shop import WritableShop


def open_order_book(shop: WritableShop, selection: OrderSelection) -> OrderBook:
    """Returns a book for the selected orders. It is empty until it is refreshed."""
    if not shop.api:
        return OrderBook(DatabaseOrders(selection))
    from shopsync.stock.rest import RestOrders  # slow to import

    return OrderBook(RestOrders(shop.api, selection))
