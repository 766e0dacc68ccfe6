"""Works out when, and by how much, an order has moved the stock of each of its products."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shopsync.stock.book import OrderLine, OrderNote, WebOrder
from shopsync.wordpress.quantities import Quantity, read_quantity

# WooCommerce notes `Stock levels reduced: Mug (21&rarr;18), Tea (5&rarr;4)`. Only the first words are translated.
_FROM_AND_TO = re.compile(r"(?<![\d.-])(-?\d{1,15}(?:\.\d+)?)→(-?\d{1,15}(?:\.\d+)?)")


class Movement(NamedTuple):
    """One change that an order made to one product's stock."""

    # The time is in Unix seconds.
    at: float
    # This is 0 for a sale on a mirror or a marketplace.
    order_id: int
    # The change is negative for a sale.
    change: Quantity
    # This is the stock just before the change, if a note of the order tells it.
    before: Quantity | None = None
    # Whether the order is still open, so that a source outside the shop may not know of it.
    is_open: bool = False


def movements_of(order: WebOrder, line: OrderLine, notes: Sequence[OrderNote] | None) -> list[Movement]:
    """Returns the stock movements of one order line. They add up to -N if N of its units are sold now.

    They are read from the order's notes. Whatever the notes do not explain gets the time of the order's creation or
    last change. If a note says 21→18 and only 2 units are sold now, the movements are -3 at the note's time and +1 at
    the order's last change.
    """
    movements = [
        Movement(note.written_at, order.id, after - before, before)
        for note in notes or ()
        for named, before, after in _changes_in(note.text, order.lines)
        if named is line
    ]
    sold = order.sold(line)
    if not movements:
        # Only its notes tell whether a cancelled order had got as far as taking stock.
        was_given_back = notes is None and order.status == "cancelled"
        if taken := line.quantity if was_given_back else sold + line.restocked:
            movements.append(Movement(order.created_at, order.id, -taken))
    if rest := -sold - sum(movement.change for movement in movements):
        movements.append(Movement(max(order.modified_at, movements[-1].at), order.id, rest))
    return movements


def _changes_in(note: str, lines: Sequence[OrderLine]) -> Iterator[tuple[OrderLine, Quantity, Quantity]]:
    """Yields each order line that the note names, with its stock before and after.

    Lines that share a name are taken in the sequence in which the order lists them.
    """
    text, start = html.unescape(note), 0
    waiting = sorted((line for line in lines if line.name), key=lambda line: -len(line.name))
    for found in _FROM_AND_TO.finditer(text):
        words, start = text[start : found.start()], found.end()
        if line := next((line for line in waiting if html.unescape(line.name) in words), None):
            waiting.remove(line)
            yield line, read_quantity(found[1]) or 0, read_quantity(found[2]) or 0
