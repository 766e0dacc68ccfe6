"""Works out which stock cells a person has edited in a WooCommerce export of this same shop.

A cell that still has the stock from the time of the export was not edited, and the shop's stock is left as it is. Any
other cell was edited, and orders placed since the export are subtracted from it. For example, the export says 10, and
an order for 3 then leaves 7. A cell that still says 10 leaves the stock at 7. A cell that was edited to 20 makes it 17.

Only the file's name says when it was exported, and the file may have been renamed. So each product's stock is traced
back through its movements, which are the changes that orders made to it, on the shop, a mirror or a marketplace.
A moment is the interval between two movements. The export is assumed to be from the moment at which the most cells
equal the stock.
"""

import re
import time
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from pyroaring import BitMap64

from shopsync.features.imports.map.index import ProductIndex
from shopsync.stock.book import OrderBook, OrderSelection, seconds_or
from shopsync.stock.channel_book import BookingHistory
from shopsync.stock.ledger import SalesLedger
from shopsync.stock.movements import Movement, movements_of
from shopsync.stock.orders import open_order_book
from shopsync.stock.sales import Sales
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.wordpress.sql import Row
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.shop import WritableShop
from shopsync.writer.sql import SiteSql

# A name such as wc-product-export-2-1-2027-1798893287123.csv ends in the browser's time in milliseconds.
_TIME_IN_THE_NAME = re.compile(r"wc-product-export-\d+-\d+-\d{4}-(\d{13})(?!\d)")
# The name outweighs one cell that happens to fit another moment, but not two.
_WEIGHT_OF_THE_NAME = 1.5
_DAY = 86400
# An order may have been placed this long before the export, and yet be paid or cancelled after it.
_DAYS_BEFORE_THE_EXPORT = 14
_DAYS_SEARCHED_WITH_NO_NAME = 90
# The exporter reads the products a page at a time, while the shop goes on selling.
_ROWS_EXPORTED_A_SECOND = 25
_LISTED_PRODUCTS = 20
# WooCommerce saves a product when an order moves its stock, within this many seconds.
_SECONDS_TO_SAVE = 60


class OwnExport(NamedTuple):
    """What is known about a file that turned out to be this shop's own WooCommerce export."""

    # The file was not exported before this time. It is 0 if that is unknown.
    earliest: float
    # For each product whose cell was edited, this has the units that the orders and bookings had sold by the export.
    edited: dict[int, Quantity]
    # The stock of these products has or may have moved since, and their cells are not known to be edited.
    outdated: list[int]
    book: OrderBook
    bookings: BookingHistory

    @property
    def note(self) -> str:
        """The run's note, which tells the user which stock figures were left alone."""
        listed = ", ".join(map(str, self.outdated[:_LISTED_PRODUCTS]))
        return (
            f"this is the shop's own export, and {len(self.outdated)} of its stock figures may be from before later"
            f" orders or edits in the shop. Export again to change them; these keep the stock that they have: {listed}"
        )


async def recognise_own_export(
    shop: WritableShop,
    sales: Sales,
    index: ProductIndex,
    cells: Mapping[int, Quantity],
    unbooked: OrderSelection,
    file_name: str,
    saved_at: float,
) -> OwnExport | None:
    """Works out when the shop exported this file, and which of its stock cells were edited since.

    Returns None if the file is another shop's. `cells` has the file's stock figures by post ID, `unbooked` selects the
    open orders, and `saved_at` is the file's own date.
    """
    if index.has_own_ids is False or index.has_foreign_ids:
        return None
    named_at = _time_in(file_name)
    if not (index.has_own_ids or named_at):
        return None
    since = named_at - _DAYS_BEFORE_THE_EXPORT * _DAY if named_at else saved_at - _DAYS_SEARCHED_WITH_NO_NAME * _DAY
    book, bookings = open_order_book(shop, OrderSelection(since)), BookingHistory(sales, since)
    async with shop.target.reading() as sql:
        stocks = await _managed_stocks(sql)
        differing = {post_id for post_id, cell in cells.items() if cell != stocks.get(post_id)}
        if differing:
            await book.refresh(sql)
            await bookings.refresh()
        movements = await _movements(sql, book, cells, stocks, differing, unbooked)
        ledgers = await _sales_ledgers(sql, cells.keys() & bookings.post_ids)
    movements += await bookings.movements(ledgers, unbooked)
    timeline = _Timeline(movements)

    if not _shows_fractions(cells.values(), (movement for movement, _ in movements)):
        # With no plugin for fractions, WooCommerce exports a stored 2.75 as 2. Such a cell was not edited.
        stocks = {post_id: int(stock) for post_id, stock in stocks.items()}
        differing = {post_id for post_id in differing if cells[post_id] != stocks.get(post_id)}

    fits = {post_id: timeline.moments_with(post_id, cells[post_id], stocks.get(post_id)) for post_id in timeline.posts}
    likeliest = timeline.likeliest_moments(fits.values(), named_at)
    # Of moments that fit equally well, take the nearest to the time in the name, or else to the file's last edit.
    guess = timeline.moment_at(named_at or saved_at)
    moment = min(likeliest, key=lambda one: abs(one - guess))
    possible = likeliest | timeline.around(moment, named_at or saved_at, len(cells) / _ROWS_EXPORTED_A_SECOND)

    outdated = {
        post_id
        for post_id in differing & fits.keys()
        if any(possible.range_cardinality(moments.start, moments.stop) for moments in fits[post_id])
    }
    if not index.has_own_ids and not _seems_own(index, cells, differing - outdated):
        return None

    raised = [post_id for post_id in differing - outdated if post_id in stocks and cells[post_id] > stocks[post_id]]
    async with shop.target.reading() as sql:
        outdated |= await _saved_since(sql, raised, named_at or saved_at, timeline, index)

    # The export may as well have been at any moment from this one on.
    first = moment
    while not named_at and first and first - 1 in likeliest:
        first -= 1

    def was_before_the_export(at: int, movement: Movement) -> bool:
        """Tells whether the movement came before the export.

        If that is unclear and the order is still open, the movement counts as later, so that it is subtracted from an
        edited cell, as open orders are from any other file's figures.
        """
        return at < first or (at < moment and not movement.is_open)

    edited = {
        post_id: -sum(one.change for at, one in timeline.posts.get(post_id, ()) if was_before_the_export(at, one))
        for post_id in differing - outdated
    }
    earliest = named_at if named_at and moment == guess else timeline.start_of(likeliest.min())
    return OwnExport(earliest, edited, sorted(outdated), book, bookings)


def _time_in(file_name: str) -> float | None:
    """Returns the export time that WooCommerce put in the file's name, if it is still there."""
    found = _TIME_IN_THE_NAME.search(file_name)
    # A time that is yet to come is from a wrong clock.
    return int(found[1]) / 1000 if found and int(found[1]) / 1000 <= time.time() else None


def _shows_fractions(cells: Iterable[Quantity], movements: Iterable[Movement]) -> bool:
    """Tells whether the file or the shop's orders show that the shop counts stock in fractions."""
    in_orders = (figure for movement in movements for figure in (movement.change, movement.before or 0))
    return any(figure != int(figure) for figure in chain(cells, in_orders))


def _seems_own(index: ProductIndex, cells: Mapping[int, Quantity], unexplained: Collection[int]) -> bool:
    """Tells whether an export with no IDs is this shop's, by whether most of its cells equal a stock that the shop had.

    A cell that equals the figure which this import last wrote proves nothing. It counts only if that figure also came
    from this shop's export.
    """
    own = 0
    for post_id, cell in cells.items():
        last = index.entries.get(post_id)
        own += bool(last.own_export_at) if last and last.stock == cell else post_id not in unexplained
    return 2 * own > len(cells)


async def _managed_stocks(sql: SiteSql) -> dict[int, Quantity]:
    """Returns the stock of each product and variation whose stock WooCommerce manages."""
    stocks: dict[int, Quantity] = {}

    def note(rows: Sequence[Row]) -> None:
        stocks.update((post_id, read_quantity(stock) or 0) for post_id, stock, is_managed in rows if is_managed in YES)

    await sql.stream(
        note,
        "SELECT s.post_id, s.meta_value, m.meta_value FROM {postmeta} s JOIN {postmeta} m ON m.post_id = s.post_id"
        " WHERE s.meta_key = '_stock' AND m.meta_key = '_manage_stock'",
    )
    return stocks


async def _sales_ledgers(sql: SiteSql, post_ids: Collection[int]) -> list[SalesLedger]:
    query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND post_id IN"
    stored = dict(await sql.rows_among(query, post_ids, SALES_LEDGER))
    return [SalesLedger.read(post_id, value) for post_id, value in stored.items()]


async def _saved_since(
    sql: SiteSql, post_ids: Collection[int], exported_by: float, timeline: "_Timeline", index: ProductIndex
) -> set[int]:
    """Returns those of the posts that were saved after the export, other than by an order: by staff or a plugin, say.

    Such a save may have lowered the stock without a trace, so a cell above the stock may not be an edit. A product is
    left out if this export was imported for it before, since its earlier cell is then known.
    """
    saved = set()
    query = "SELECT ID, CAST(post_modified_gmt AS CHAR) FROM {posts} WHERE ID IN"
    for post_id, modified in await sql.rows_among(query, post_ids):
        last = index.entries.get(post_id)
        if last and last.own_export_at >= int(exported_by):
            continue
        ordered_at = max((movement.at for _, movement in timeline.posts.get(post_id, ())), default=0)
        if seconds_or(0, modified) > max(exported_by, ordered_at + _SECONDS_TO_SAVE):
            saved.add(post_id)
    return saved


async def _movements(
    sql: SiteSql,
    book: OrderBook,
    posts: Collection[int],
    stocks: Collection[int],
    differing: Collection[int],
    open_orders: OrderSelection,
) -> list[tuple[Movement, int]]:
    """Returns the stock movements that web orders have caused for these posts, each with its post's ID.

    Order notes are read only for the `differing` products, whose cell differs from their current stock.
    """
    orders = {order.id for post_id in differing for order, _ in book.lines_of(post_id, stocks)}
    notes = await book.reader.notes(sql, orders)
    return [
        (movement._replace(is_open=open_orders.includes(order)), post_id)
        for post_id in posts
        for order, line in book.lines_of(post_id, stocks)
        for movement in movements_of(order, line, notes.get(order.id))
    ]


class _Timeline:
    """The movements of all products' stock, in order of time.

    A *moment* is a gap between movements, and moment N comes after the first N. With sales at 9:00 and 11:00, moment 0
    is before 9:00, moment 1 is between them, and moment 2 is after 11:00.
    """

    def __init__(self, movements: list[tuple[Movement, int]]) -> None:
        movements.sort(key=lambda one: (one[0].at, one[0].order_id))
        self._times = [movement.at for movement, _ in movements]
        # This has each post's movements, each with the moment just before it.
        self.posts: dict[int, list[tuple[int, Movement]]] = {}
        for moment, (movement, post_id) in enumerate(movements):
            self.posts.setdefault(post_id, []).append((moment, movement))

    def moment_at(self, seconds: float) -> int:
        return bisect_right(self._times, seconds)

    def start_of(self, moment: int) -> float:
        return self._times[moment - 1] if moment else 0

    def around(self, moment: int, near: float, seconds: float) -> BitMap64:
        """Returns the moments within `seconds` of the time `near`, which is first clamped to the span of `moment`."""
        middle = max(near, self.start_of(moment))
        if moment < len(self._times):
            middle = min(middle, self._times[moment])
        # Orders are dated to the second, so one in the same second may be on either side.
        first = bisect_left(self._times, int(middle - seconds))
        return BitMap64(range(first, self.moment_at(middle + seconds) + 1))

    def moments_with(self, post_id: int, cell: Quantity, stock: Quantity | None) -> list[range]:
        """Returns the moments at which the product's stock, which is now `stock`, equalled the cell."""
        if stock is None:
            return []
        return [moments for moments, level in self._levels(post_id, stock) if level == cell]

    def _levels(self, post_id: int, stock: Quantity) -> Iterator[tuple[range, Quantity]]:
        """Yields each level that the product's stock has had, from now backwards, with the moments at that level.

        A stock of 7 after a sale of 3 gives 7 for the moments since the sale, and then 10 for those before it.
        """
        end = len(self._times) + 1
        for moment, movement in reversed(self.posts[post_id]):
            yield range(moment + 1, end), stock
            if movement.before is None:
                stock -= movement.change
            else:
                # Staff may have set the stock at some time after this movement. If they lowered it, a cell with the
                # higher figure must not undo that. If they raised it, a cell with the lower one counts as an edit.
                if (after := movement.before + movement.change) > stock:
                    yield range(moment + 1, end), after
                stock = movement.before
            end = moment + 1
        yield range(end), stock

    def likeliest_moments(self, fits: Collection[list[range]], named_at: float | None) -> BitMap64:
        """Returns the moments at which most cells equal the stock. The time in the file's name weighs as 1.5 cells."""
        steps = [0.0] * (len(self._times) + 2)
        for moments in chain.from_iterable(fits):
            steps[moments.start] += 1
            steps[moments.stop] -= 1
        scores = list(accumulate(steps[:-1]))
        if named_at:
            for moment in self.around(self.moment_at(named_at), named_at, 0):
                scores[moment] += _WEIGHT_OF_THE_NAME
        best = max(scores)
        return BitMap64(moment for moment, score in enumerate(scores) if score == best)
