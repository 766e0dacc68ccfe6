"""Names the concerns about sales in `/status` and a person's decision on them, and puts sales into words."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import Literal

import msgspec

from shopsync.core.errors import one_line
from shopsync.stock.sales import Sale

_MOST_NAMED = 5
_LONGEST_ORDER_ID = 64


class SalesKind(StrEnum):
    """The concerns about sales. The first four are also the reasons why a product stays in the booking's queue."""

    # The details of such a task say what stands in the way.
    UNBOOKED = auto()
    UNDECIDED = auto()
    OVERSOLD = auto()
    # Few units are left, so the product may yet be oversold. This is never in the status.
    WATCHED = auto()
    DROPPED = auto()
    BY_HAND = auto()


class Decision(msgspec.Struct):
    """A person's word on a channel's waiting sales: book them now, or take them as booked. A run starts from it."""

    channel: str
    verdict: Literal["book", "booked"]
    # These are products or variations. With none, it covers all.
    product_ids: list[int] = []

    def covers(self, sale: Sale) -> bool:
        return sale.channel == self.channel and is_among(sale, self.product_ids)


def is_among(sale: Sale, ids: Sequence[int]) -> bool:
    """Whether a sale is of one of these products or variations. An empty list stands for all."""
    return not ids or sale.product_id in ids or sale.post_id in ids


def name_order(site: str, order_id: str) -> str:
    return f"order {one_line(order_id, _LONGEST_ORDER_ID)} on {site}"


def describe_sale(sale: Sale) -> str:
    """Returns, for example, "3 of ID 15 (order 9001 on outlet)"."""
    origin = name_order(sale.channel, sale.order_id) if sale.order_id else f"earlier sales on {sale.channel}"
    return f"{abs(sale.waiting)} of ID {sale.post_id}{' given back' * (sale.waiting < 0)} ({origin})"


def describe_sales(sales: Sequence[Sale]) -> str:
    named, more = ", ".join(map(describe_sale, sales[:_MOST_NAMED])), len(sales) - _MOST_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
