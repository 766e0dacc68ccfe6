"""Works out the stock to write, from the file's figure and what the shop, its mirrors and marketplaces have sold.

An order is booked once the file's source, such as a point-of-sale system (a till), has subtracted it from its own
figure. Unbooked orders are subtracted here: if the file says 10 and such orders have 2 units, the stock is 8. A ledger
is what the import remembers of one product, such as the last figure.
"""

from collections.abc import Collection, Mapping
from copy import copy

from shopsync.features.imports.apply.ledger import ARCHIVED, Ledger
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.own_export import OwnExport
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity, read_quantity, tidy_quantity
from shopsync.writer.batch import Batch
from shopsync.writer.changes import STOCK_UNDONE
from shopsync.writer.conventions import from_meta
from shopsync.writer.mirrored_stock import stock_of
from shopsync.writer.posts import SitePost


class StockCalculator:
    """Works out the stock of each post in one batch.

    A product's translations share one stock: the figure, less unbooked orders, adjusted by each translation's own sales
    and returns. If the figure is 10, and the English product has sold 2 and the Polish one 1, both get 7.

    A ledger's `short` is how far its product is below the figure for any reason but its own sales: here 1 for the
    English product, and 2 for the Polish. So no sale counts twice, even if the two products are in different batches.
    """

    def __init__(self, batch: Batch, sales: WebSales, ledger_key: str) -> None:
        self._batch = batch
        self._now = int(batch.now.timestamp())
        self._sales = sales
        self._ledger_key = ledger_key
        # What each translation that this batch has handled has gained or lost by itself.
        self._moved: dict[SitePost, Quantity] = {}

    def to_write(
        self,
        post: SitePost,
        given: float | Quantity,
        ledger: Ledger,
        translations: Collection[SitePost],
        shipped: Quantity = 0,
    ) -> Quantity | None:
        """Returns the stock to write for the file's figure, or None to leave it as it is. Updates the ledger.

        The caller may know that a new figure still includes `shipped` units of completed orders.
        """
        figure, last_figure = read_quantity(given) or 0, ledger.stock
        stock: Quantity | None
        if self._sales.own_export:
            stock = self._from_own_export(self._sales.own_export, post, figure, ledger)
        elif not ledger.is_exact and last_figure == int(figure) and figure != int(figure):
            # It may be the last figure again, with its fraction. Treating it as new would undo the sales since.
            stock = self._from_source(post, int(figure), ledger, translations) + figure - int(figure)
            ledger.stock = figure
        else:
            shipped = max(shipped, self._shipped_and_unbooked(post, figure, ledger, translations))
            stock = self._from_source(post, figure, ledger, translations, shipped)
        ledger.is_exact |= figure != last_figure
        post.put(STOCK_UNDONE, None)
        return stock

    def gone_since_figure(self, post: SitePost, ledger: Ledger, translations: Collection[SitePost]) -> Quantity:
        """Returns how far the stock is below the last figure, apart from open orders. It changes nothing.

        If the figure was 10, the stock is 7 and an open order has 1, then 2 are gone.
        """
        figure, calculator = ledger.stock or 0, StockCalculator(self._batch, self._sales, self._ledger_key)
        stock = calculator._from_source(post, figure, copy(ledger), translations)
        return figure - stock - sum(map(self._sales.unbooked, (post, *translations)))

    def shared_between_runs(self, ledgers: Mapping[SitePost, Ledger]) -> Quantity | None:
        """Returns the stock to give to all these translations, and updates their ledgers. None means no change.

        Each takes on what orders have done to the others: if two had 10, and have sold 2 and 1, both get 7. Where staff
        have edited a stock, the lowest result counts.
        """
        last_given = {(ledger.stock, ledger.shared_stock) for ledger in ledgers.values()}
        if len(ledgers) < 2 or len(last_given) > 1:  # An import has written only some of them so far.
            return None
        (figure, before), stocks = last_given.pop(), {post: stock_of(post) or 0 for post in ledgers}
        if figure is None or before is None or set(stocks.values()) == {before}:
            return None
        if len(set(stocks.values())) == 1:
            shared = self._shared_by_equal_stocks(stocks, ledgers)
        else:
            # An order counts only as far as the stock has moved with it: the rest may be yet to come, or long past.
            sold = {
                post: sorted((0, self._sales.ordered(post) - ledgers[post].ordered, before - stock))[1]
                for post, stock in stocks.items()
            }
            shared = min(stock + sold[post] for post, stock in stocks.items()) - sum(sold.values())
        for position, (post, ledger) in enumerate(ledgers.items()):
            # The first translation stands for all that has moved since the figure, so that the next run counts it once.
            ledger.short = tidy_quantity(figure - shared) if position else ledger.unbooked
            ledger.shared_stock, ledger.ordered = tidy_quantity(shared), tidy_quantity(self._sales.ordered(post))
        return shared

    def _shipped_and_unbooked(
        self, post: SitePost, figure: Quantity, ledger: Ledger, translations: Collection[SitePost]
    ) -> Quantity:
        """Returns the units of completed orders that the source has not booked, going by its new figure.

        A source books an order line in one step. So after an order of 2, a fall from 10 to 9 is not its booking, and a
        fall to 8 is. A figure that has risen shows nothing, and the completed orders are then taken to be booked.
        """
        if ledger.stock is None or ledger.own_export_at or figure >= ledger.stock:
            return 0
        completed = [line for one in (post, *translations) for line in self._sales.completed(one)]
        if not completed:
            return 0
        # Older orders, which the last figure allowed for, do not keep the stock below that figure.
        latest_first = [line.units for line in sorted(completed, reverse=True)]
        waiting, _ = _split(latest_first, self.gone_since_figure(post, ledger, translations))
        for fall in (ledger.stock - figure, ledger.maybe_booked):
            _, waiting = _split(sorted(waiting, reverse=True), fall)
        # A figure can't include more shipped units than it has.
        return sum(waiting) if sum(waiting) <= figure else 0

    def _from_own_export(self, export: OwnExport, post: SitePost, cell: Quantity, ledger: Ledger) -> Quantity | None:
        """Works out the stock from a cell of the shop's own export. A cell that was not edited changes nothing.

        An edited cell is treated as the stock at the time of the export. If it was changed to 20, and 3 have been sold
        since the export, the stock is 17. Importing that file again never raises the stock.
        """
        is_taken = _has_taken(post, ledger, cell) and ledger.own_export_at >= int(export.earliest)
        if not (is_taken and ledger.own_export_at):
            ledger.stock, ledger.own_export_at = cell, self._now
            ledger.unbooked = ledger.maybe_booked = ledger.short = 0
        if post.is_new:
            return cell
        if post.id not in export.edited:
            return None
        stock = cell - max(self._sales.sold(post) - export.edited[post.id], 0)
        current = stock_of(post)
        return min(stock, current) if is_taken and current is not None else stock

    def _from_source(
        self,
        post: SitePost,
        figure: Quantity,
        ledger: Ledger,
        translations: Collection[SitePost],
        shipped: Quantity = 0,
    ) -> Quantity:
        """Works out the stock from the figure of a till, an ERP or any other source outside the shop.

        An unchanged figure never raises the stock. If the file says 5 and the shop sells 2, another 5 leaves 3.

        The exception is an order that the source booked while it was still open, so that it was subtracted twice. A
        till books an open order of 2 and goes from 10 to 8, which gives a stock of 6. Once the order is closed, another
        file that says 8 gives a stock of 8.
        """
        unbooked = sum(map(self._sales.unbooked, (post, *translations)))
        ledgers = {twin: from_meta(twin.stored_meta.get(self._ledger_key), Ledger) for twin in translations}
        ledgers[post] = ledger
        stocks = {
            one: stock
            for one, own_ledger in ledgers.items()
            if _has_taken(one, own_ledger, figure) and (stock := stock_of(one)) is not None
        }
        moved = {one: self._moved.get(one, stock - figure + ledgers[one].short) for one, stock in stocks.items()}
        taken = min((ledgers[one].unbooked for one in stocks), default=unbooked + shipped)
        if len(set(stocks.values())) == 1:
            shared = self._shared_by_equal_stocks(stocks, ledgers)
        else:
            shared = figure - taken + sum(moved.values())
        if stocks:
            maybe_booked = min(ledgers[one].maybe_booked for one in stocks)
        else:
            maybe_booked = 0 if shipped else _maybe_booked(post, figure, ledger, unbooked)
        if post.head.stored_meta.get(ARCHIVED):  # WooCommerce gives nothing back to it when an order is cancelled
            taken = maybe_booked = max(taken, unbooked)
        closed = max(taken - unbooked, 0)
        released = closed if closed <= maybe_booked else 0
        stock = min(shared + released, figure - unbooked)
        if stock < shared:  # An order that is being placed must not be taken off by both WooCommerce and us.
            stock = min(shared, stock + sum(map(self._sales.just_ordered, (post, *translations))))

        ledger.stock, ledger.own_export_at = figure, 0
        ledger.unbooked, ledger.maybe_booked = tidy_quantity(taken - released), tidy_quantity(maybe_booked - released)
        ledger.short = tidy_quantity(ledger.unbooked - sum(moved.values()) + moved.get(post, 0)) if translations else 0
        self._moved[post] = stock - figure + ledger.short
        if translations:
            ledger.shared_stock, ledger.ordered = tidy_quantity(stock), tidy_quantity(self._sales.ordered(post))
        return stock

    def _shared_by_equal_stocks(
        self, stocks: Mapping[SitePost, Quantity], ledgers: Mapping[SitePost, Ledger]
    ) -> Quantity:
        """Returns the shared stock of translations whose own stocks are equal.

        Two that both went from 10 to 9 share 8 if each has had an order of 1. Otherwise they share 9: a plugin has
        lowered both for one sale.
        """
        stock = min(stocks.values())
        if len(stocks) == 1:
            return stock
        units, *others = (self._sales.ordered(one) - ledgers[one].ordered for one in stocks)
        has_each_sold = set(others) == {units} and all(ledgers[one].shared_stock == stock + units for one in stocks)
        return stock - sum(others) if has_each_sold else stock


def has_broken_stock(post: SitePost) -> bool:
    """Whether a post manages its stock, but has a stored quantity that is not a number."""
    return post.meta.get("_manage_stock") in YES and bool(post.meta.get("_stock")) and stock_of(post) is None


def _split(amounts: list[Quantity], room: Quantity) -> tuple[list[Quantity], list[Quantity]]:
    """Takes in turn each amount that still fits into `room`, and returns those and the others.

    With room for 4, the amounts 3, 2 and 1 give [3, 1] and [2].
    """
    fitting, others = [], []
    for amount in amounts:
        if amount <= room:
            fitting.append(amount)
            room -= amount
        else:
            others.append(amount)
    return fitting, others


def _has_taken(post: SitePost, ledger: Ledger, figure: Quantity) -> bool:
    """Whether an earlier file gave the product this same stock figure, and that import has not been undone."""
    return ledger.stock == figure and not post.stored_meta.get(STOCK_UNDONE)


def _maybe_booked(post: SitePost, figure: Quantity, ledger: Ledger, unbooked: Quantity) -> Quantity:
    """How many units of the open orders the source may already have subtracted: at most the fall in its figure.

    With an open order of 4, a till that goes from 5 to 4 has booked at most 1 unit. One that goes to 1 may have booked
    all 4.
    """
    if ledger.stock is not None and not ledger.own_export_at:
        closed_since = max(ledger.unbooked - unbooked, 0)
        fall = max(ledger.stock - figure, ledger.maybe_booked) - closed_since
    elif (stock := stock_of(post)) is not None:
        fall = stock + unbooked - figure
    else:
        fall = unbooked
    return max(min(fall, unbooked), 0)
