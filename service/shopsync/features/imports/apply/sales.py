"""Finds the orders that a file's stock figures do not yet include."""

from itertools import chain

from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.own_export import recognise_own_export
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.settings.imports import Import
from shopsync.stock.book import COMPLETED, OrderSelection
from shopsync.stock.channel_book import OpenSales
from shopsync.stock.orders import CompletedOrders, open_order_book
from shopsync.stock.sales import Sales
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.shop import WritableShop

_DAY = 86400


async def find_web_sales(
    shop: WritableShop,
    completed_orders: CompletedOrders,
    sales: Sales,
    settings: Import,
    survey: FileSurvey,
    file_name: str,
    saved_at: float,
    now: float,
) -> WebSales:
    """Returns the sales, on the shop and its channels, that must be subtracted from the file's stock figures.

    It reads the orders now, so that a run without permission to read them fails before it writes anything.
    """
    if not settings.reads_orders:
        return WebSales()
    unbooked = unbooked_orders(settings, now)
    if not (settings.match or settings.supplier):
        rows = chain.from_iterable(chain(survey.products.pages(), survey.variations.pages()))
        with_stock = (row for row in rows if row.post_id and "stock_quantity" in row.owned)
        cells = {row.post_id: read_quantity(row.owned["stock_quantity"]) or 0 for row in with_stock}
        if not cells:
            return WebSales()
        if own_export := await recognise_own_export(shop, sales, survey.index, cells, unbooked, file_name, saved_at):
            return WebSales(own_export=own_export)
    return await open_web_sales(shop, completed_orders, sales, unbooked)


def unbooked_orders(settings: Import, now: float) -> OrderSelection:
    """Selects the orders that an import's source does not know of yet."""
    statuses = {status.removeprefix("wc-") for status in settings.unbooked_statuses}
    return OrderSelection(now - settings.unbooked_days * _DAY, statuses)


async def open_web_sales(
    shop: WritableShop, completed_orders: CompletedOrders, sales: Sales, unbooked: OrderSelection
) -> WebSales:
    """Reads the selected orders of the shop and of its channels, and the completed orders of the same age."""
    if not (statuses := unbooked.statuses):
        return WebSales()
    book = open_order_book(shop, unbooked)
    completed = None if COMPLETED in statuses else completed_orders.book(unbooked.created_since)
    async with shop.target.reading() as sql:
        await book.refresh(sql)
        if completed:
            await completed.refresh(sql)
    open_sales = OpenSales(sales, unbooked)
    await open_sales.refresh()
    return WebSales(book, open_sales, completed)
