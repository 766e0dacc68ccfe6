"""Finds the orders that a file's stock figures do not yet include."""

from collections.abc import Container
from itertools import chain

from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.own_export import recognise_own_export
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.settings.imports import Import
from shopsync.stock.book import COMPLETED, OrderSelection
from shopsync.stock.channel_book import OpenSales
from shopsync.stock.orders import CompletedOrders, open_order_book
from shopsync.stock.sales import FOLLOWED_SECONDS, Sales
from shopsync.store.findings import Finding, Kind
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.shop import WritableShop

_DAY = 86400
_NAMED_ORDERS = 10


async def find_web_sales(
    shop: WritableShop,
    completed_orders: CompletedOrders,
    sales: Sales,
    mirrors: Container[str],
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
    return await open_web_sales(shop, completed_orders, sales, mirrors, unbooked)


def unbooked_orders(settings: Import, now: float) -> OrderSelection:
    """Selects the orders that an import's source does not know of yet."""
    statuses = {status.removeprefix("wc-") for status in settings.unbooked_statuses}
    # A source that has not booked completed orders either goes by their age alone.
    late_since = None if COMPLETED in statuses else now - FOLLOWED_SECONDS
    return OrderSelection(now - settings.unbooked_days * _DAY, statuses, late_since)


async def open_web_sales(
    shop: WritableShop,
    completed_orders: CompletedOrders,
    sales: Sales,
    mirrors: Container[str],
    unbooked: OrderSelection,
) -> WebSales:
    """Reads the selected orders of the shop and of its channels, and the completed orders of the same age."""
    if not (statuses := unbooked.statuses):
        return WebSales()
    book = open_order_book(shop, unbooked)
    completed = None if COMPLETED in statuses else completed_orders.book(unbooked)
    async with shop.target.reading() as sql:
        await book.refresh(sql)
        if completed:
            await completed.refresh(sql)
    open_sales = OpenSales(sales, unbooked, mirrors)
    await open_sales.refresh()
    return WebSales(book, open_sales, completed)


def late_order_alerts(sales: WebSales, name: str, days: float, now: float) -> list[Finding]:
    """Returns an alert if any order has been open for over `days`. It may have been shipped and booked long ago."""
    if not (orders := sales.open_orders_before(now - days * _DAY)):
        return []
    named, more = ", ".join(orders[:_NAMED_ORDERS]), len(orders) - _NAMED_ORDERS
    if more > 0:
        named += f" and {more:,} more"
    message = f"{name}: orders that have been open for over {days:g} days still keep their units off sale: {named}"
    return [Finding(Kind.IMPORT, message, "alert", "late orders", "complete or cancel those that are finished")]
