"""Gives the changes of a portion (batch) of records what their stock depends on, on a mirror that shares the shop's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shopsync.runs.due_work import Work
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.writer.changes import PostChange, StockTerms


@dataclass
class PortionStock:
    """What is known of a portion's stock beyond its records. All IDs are the shop's."""

    buffer: int
    # These are the products' stock checks, taken from the queue before anything else was read.
    checks: list[Work]
    # A post that counts its stock gets its terms by `add_to`, unless it has them by its sales on the mirror.
    terms: dict[int, StockTerms] = field(default_factory=dict)
    # For those posts, this is the shop's stock as it was read together with its ledger.
    figures: dict[int, Quantity] = field(default_factory=dict)
    # These products have sales on the mirror, and could not be read from the shop.
    unread: set[int] = field(default_factory=set)
    # These products have a figure that their records do not show yet.
    ahead: set[int] = field(default_factory=set)
    # These products have sales that a person may have booked.
    to_settle: set[int] = field(default_factory=set)
    # This is the stock that each post's last booking left.
    sold_down: dict[int, Quantity] = field(default_factory=dict)
    to_forget: dict[int, Quantity] = field(default_factory=dict)
    product_of: dict[int, int] = field(default_factory=dict)

    def add_to_whole(self, changes: Iterable[PostChange]) -> None:
        for change in changes:
            if change.is_whole and change.source_key:
                family = {one.source_key.value: one for one in (change, *change.variations) if one.source_key}
                self.add_to(int(change.source_key.value), family)

    def add_to(self, product_id: int, family: Mapping[str, PostChange]) -> None:
        """Completes the changes of a product and its variations, which are given by their IDs as text."""
        for text, change in family.items():
            if (figure := change.values.get("stock_quantity")) is None:
                continue
            post_id = int(text)
            self.product_of[post_id] = product_id
            change.stock_terms = terms = self.terms.setdefault(post_id, StockTerms())
            terms.buffer, terms.to_forget = self.buffer, self.to_forget.get(post_id, 0)
            terms.is_figure_doubtful = product_id in self.unread
            if post_id in self.figures and self.figures[post_id] != read_quantity(figure):
                change.values["stock_quantity"] = figure = self.figures[post_id]
                self.ahead.add(product_id)
            terms.is_sold_down = post_id in self.sold_down and self.sold_down[post_id] == read_quantity(figure)
