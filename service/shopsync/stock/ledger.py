"""The ledger of the channels' sales that a post's stock includes. It is meta of that post in the shop.

It is written in the same transaction as the stock, so it tells what is booked after any crash, and when the store is
lost. A *channel* is a mirror or a marketplace, and to *book* a sale is to take its units off the shop's stock.
"""

import time
from collections.abc import Collection, Container, Mapping
from typing import Protocol

from msgspec import Struct

from shopsync.stock.sales import Sale
from shopsync.wordpress.quantities import Quantity, tidy_quantity
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.conventions import from_meta

# WordPress loads all of a product's meta for each visit to its page, so only the latest lines are kept.
KEPT_LINES = 100


class _Post(Protocol):
    @property
    def id(self) -> int: ...

    @property
    def meta(self) -> Mapping[str, str | None]: ...


class Entry(Struct, array_like=True):
    """What a ledger keeps of one order line. The fields are those of its `Sale`."""

    channel: str
    booked: Quantity
    base: Quantity
    placed_at: int


class SalesLedger(Struct, omit_defaults=True):
    """The bookings that one post's stock includes."""

    # A duplicate of the post gets its meta, but none of its sales.
    post_id: int = 0
    # This counts the bookings.
    number: int = 0
    # This counts the times that a sale of the shop's own, which a booking had overwritten, was taken off again.
    corrections: int = 0
    # These are all the units that have ever been booked, by channel.
    totals: dict[str, Quantity] = {}
    # The line that was booked last comes last.
    lines: dict[str, Entry] = {}
    # By channel, this is when the newest order was placed whose line has been dropped from `lines`.
    dropped_up_to: dict[str, int] = {}

    @classmethod
    def of(cls, post: _Post) -> "SalesLedger":
        return cls.read(post.id, post.meta.get(SALES_LEDGER))

    @classmethod
    def read(cls, post_id: int, stored: str | None) -> "SalesLedger":
        ledger = from_meta(stored, cls)
        return ledger if ledger.post_id == post_id else cls(post_id)

    def enter(self, sale: Sale) -> None:
        """Notes that a sale's waiting units are booked."""
        self.number += 1
        self.totals[sale.channel] = tidy_quantity(self.totals.get(sale.channel, 0) + sale.waiting)
        sale.booked = tidy_quantity(sale.units - sale.base)
        self.lines.pop(sale.line, None)
        self.lines[sale.line] = Entry(sale.channel, sale.booked, sale.base, int(min(sale.placed_at, time.time())))

    def may_include(self, sale: Sale) -> bool:
        """Whether the ledger has a sale's line, or may have dropped it for its age."""
        return sale.line in self.lines or sale.placed_at < self.dropped_up_to.get(sale.channel, 0) + 1

    def shorten(self, spared: Container[str]) -> None:
        """Drops the oldest lines. The `spared` ones stay, as the store has yet to learn that they are booked."""
        for line in list(self.lines)[:-KEPT_LINES]:
            if line not in spared:
                entry = self.lines.pop(line)
                self.dropped_up_to[entry.channel] = max(self.dropped_up_to.get(entry.channel, 0), entry.placed_at)


def take_from_ledgers(sale: Sale, ledgers: Collection[SalesLedger], channels: Container[str]) -> None:
    """Corrects what the store says is booked of a sale, by the ledgers of the posts that may have held its stock.

    `channels` has the names in the settings. What was booked under any other name may be a renamed mirror's.
    """
    entry = next((ledger.lines[sale.line] for ledger in ledgers if sale.line in ledger.lines), None)
    if entry and entry.channel != sale.channel and entry.channel in channels:
        sale.base, sale.booked = sale.units, 0  # The site is a copy of another mirror, and so has its orders.
    elif entry:
        sale.base, sale.booked = entry.base if sale.booked is None else sale.base, entry.booked
    elif sale.booked is None:
        dropped = (pair for ledger in ledgers for pair in ledger.dropped_up_to.items())
        if any(sale.placed_at <= moment and (name == sale.channel or name not in channels) for name, moment in dropped):
            sale.base = sale.units
        sale.booked = 0


def included_units(post: _Post, sale: Sale) -> Quantity:
    """Returns how many of a sale's units the post's stock includes, as the post was loaded."""
    entry = SalesLedger.of(post).lines.get(sale.line)
    if not entry:
        return tidy_quantity(sale.base + (sale.booked or 0))
    return tidy_quantity(entry.booked + (entry.base if sale.booked is None else sale.base))
