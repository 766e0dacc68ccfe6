"""Defines the ledger, which is what an import remembers of one product, and the state of an archived product.

A ledger is a meta row on the product, so it is committed together with the values that it describes.
"""

from decimal import Decimal
from typing import Any

from msgspec import Struct

from shopsync.wordpress.price_tag import PriceTag
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.writer.changes import OWN_PREFIX

ARCHIVED = f"{OWN_PREFIX}archived"
# This meta key holds a product's further barcodes, with spaces between.
OTHER_GTINS = f"{OWN_PREFIX}other_gtins"
# This meta key holds a product's `CombinedOffers`.
OFFERS = f"{OWN_PREFIX}offers"
# These parts of a ledger are about the stock.
STOCK_PARTS = ("stock", "is_exact", "own_export_at", "unbooked", "maybe_booked", "short")


class ChargedPrices(Struct, array_like=True, gc=False):
    """A product's price history, from which the lowest price of the 30 days before a sale is worked out.

    The history starts at `since`. `tag` has the regular price and the sale that were last written, at `tagged_at`.
    """

    since: int
    tag: PriceTag
    tagged_at: int
    # Each pair says until when an earlier price was charged. A price is dropped once a later one is as low: after 12,
    # 10 and 11, only 10 and 11 can still be the lowest of a period that ends now.
    lows: list[tuple[int, str]]


def _check_quantities(*quantities: Quantity | None) -> None:
    """Raises ValueError for a quantity that is not a number. A decimal is stored as text, which could say NaN."""
    for quantity in quantities:
        if isinstance(quantity, Decimal) and read_quantity(quantity) is None:
            raise ValueError("a quantity is not a number")


class LedgerEntry(Struct, omit_defaults=True, gc=False):
    """The part of a ledger that is loaded for every product before an import's file is read."""

    # The row was matched by this code. A copy of the product has the ledger, but not this GTIN or SKU.
    key: str = ""
    file_id: int = 0
    # These are the sale and the stock figure as the file last gave them.
    sale: str = ""
    stock: Quantity | None = None
    # This is false in a ledger from an older release, which cut the fraction off the stock figure.
    is_exact: bool = False
    # If the figure came from the shop's own export, this is when that was made.
    own_export_at: int = 0
    # This is the row's SKU, if the product is matched by GTIN and does not have that SKU itself.
    sku: str = ""
    # This says why the import no longer lists the product. Only a supplier, or an import with rivals, notes that.
    left: str = ""
    # If an import with `variants` made the product, this is the ID of the group that it stands for, or a blank.
    group: str | None = None
    # These fields of `on_create` are yet to be completed: images, links and default options, which are set after the
    # product's creation. Each has its `value_so_far`. Any other value is the staff's choice.
    awaited: dict[str, str] | None = None

    def __post_init__(self) -> None:
        _check_quantities(self.stock)


class Ledger(LedgerEntry, omit_defaults=True, gc=False):
    """All that one import remembers of one product."""

    # These are the terms that the import gave, as term_taxonomy_ids. Any others are the staff's.
    terms: dict[str, list[int]] = {}
    history: ChargedPrices | None = None
    # This many units remain subtracted for web orders that the source had not booked when the figure came. If
    # the file says 10 and such an order has 2, the stock is 8 and this is 2.
    unbooked: Quantity = 0
    # The figure may already have had this many of those units taken off.
    maybe_booked: Quantity = 0
    # A product with translations has a stock this far below the figure, apart from its own sales and returns.
    short: Quantity = 0
    # Such a product was last given this stock, when it had this many units in recent orders.
    shared_stock: Quantity | None = None
    ordered: Quantity = 0
    # Among imports that want the same fields, these count up in the order in which they began to list the product. An
    # import that lists it again after a gap gets a new `turn`.
    turn: int = 0
    first_turn: int = 0
    # These are a supplier's prices and any stock status, by field. Its quantity is in `stock`.
    offer: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        _check_quantities(self.stock, self.unbooked, self.maybe_booked, self.short, self.shared_stock, self.ordered)


class CombinedOffers(Ledger, omit_defaults=True, gc=False):
    """What the suppliers' offers for one product last came to. Its `stock` is the sum of their figures."""

    winner: str = ""
    # The winner gave these fields besides the regular price. They are emptied if the next one lacks them.
    given: list[str] = []
    # This is set if the offers gave a stock status, and no figure.
    has_status: bool = False


class ArchiveState(Struct, omit_defaults=True, gc=False):
    """Why a product or variation is archived, and what to restore when no reason is left."""

    # Each import that wants the product archived has its reason here, under its name.
    reasons: dict[str, str] = {}
    # These are restored afterwards: a product's visibility terms, and a variation's status.
    hidden_from: list[str] = []
    status: str = ""
    # The ID of the archive category that a product was put in.
    category: int = 0
