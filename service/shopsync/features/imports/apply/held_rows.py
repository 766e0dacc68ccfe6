"""Splits an import's row into the part that is written at once and the part that waits for approval.

The gate holds bulk changes that look harmful until a person approves them. A harm is a kind of damage that the gate
looks for, such as a price collapse or selling out.
"""

from collections.abc import Collection, Mapping

from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.features.imports.map.layout import PROMOTION
from shopsync.features.imports.map.rows import Row
from shopsync.features.imports.share.offers import OfferRules
from shopsync.runs.gate.holds import stand_in_id
from shopsync.runs.gate.limits import Harm
from shopsync.settings.imports import Import

_PRICES = ("regular_price", "sale_price", "sale_from", "sale_to", "type", PROMOTION)
_STOCK = ("stock_quantity", "stock_status", "manage_stock", "backorders")
_VISIBILITY = ("status", "catalog_visibility")
# A hold from store format 0007 does not tell its rows apart, and has this item for all of them.
_WHOLE_FILE = 0


def item_of(row: Row) -> int:
    """Returns the number that identifies a row to the gate: its post's ID, or a placeholder if it has no post yet."""
    return row.post_id or stand_in_id(row.number)


class HeldRows:
    """Knows which fields wait for each harm. If only a row's price is held, for example, its stock is still written."""

    def __init__(self, settings: Import, archived: BitMap64, parents: BitMap64, offered: OfferRules) -> None:
        """`archived` has the products that this import has archived, and `parents` those that have variations."""
        # A unit price or a cost goes wrong together with the price.
        prices = (*_PRICES, *(name for name, spec in settings.fields.items() if spec.is_number))
        prices += offered.price_fields if settings.supplier or settings.price else ()
        # A supplier's stock may change the winner, and so the price. Then it has waited as well.
        self._approved_too = offered.fields if settings.supplier else ()
        self._fields = {Harm.PRICE: prices, Harm.OTHER_PRICE: prices, Harm.SELL_OUT: _STOCK, Harm.HIDING: _VISIBILITY}
        self._archived = archived
        self._parents = parents

    def _held_fields(self, row: Row, harms: Collection[Harm]) -> set[str] | None:
        """Returns the fields that wait because of these harms, or None if the whole row waits.

        An archived product's whole row waits, since writing part of it would restore the product at its old price.
        """
        if row.post_id in self._archived or not self._fields.keys() >= set(harms):
            return None
        # A row that takes a product's variations away needs its price and stock together with its type.
        if row.post_id in self._parents and "variable" not in row.owned.get("type", "variable"):
            return None
        return {name for harm in harms for name in self._fields[harm]}

    def allowed_part(self, row: Row, held: Collection[Harm]) -> Row | None:
        """Returns the row without the fields that are held, or None if the whole row waits."""
        if not held:
            return row
        if (fields := self._held_fields(row, held)) is None:
            return None
        return replace(row, owned={name: value for name, value in row.owned.items() if name not in fields})

    def approved_part(self, row: Row, approved: Mapping[Harm, BitMap64]) -> Row | None:
        """Returns the part of the row that an approval covers, or None if there is no such part.

        The rest of the row was written by the original run, and staff may have changed those fields since.
        """
        item, doubted = item_of(row), approved[Harm.DOUBTED]
        is_new_variation = row.parent and not row.post_id
        if _WHOLE_FILE in doubted or (is_new_variation and doubted):  # it waited for its parent, unknown to the gate
            return row
        if not (harms := [harm for harm, items in approved.items() if item in items]):
            return None
        if (fields := self._held_fields(row, harms)) is None:
            return row
        fields.update(self._approved_too)
        return replace(row, owned={name: value for name, value in row.owned.items() if name in fields})
