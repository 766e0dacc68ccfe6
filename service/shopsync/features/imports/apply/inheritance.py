"""Lets an import take over the ledgers of imports that the settings no longer have, as after a rename.

A ledger is what an import remembers of one product, such as the last stock figure. What was remembered about a
field passes to the import that writes it now.
"""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from shopsync.features.imports.apply.ledger import STOCK_PARTS, Ledger
from shopsync.settings import Settings
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.wordpress.sql import slots
from shopsync.writer.conventions import as_meta, from_meta, ledger_key
from shopsync.writer.sql import SiteSql

# These are ledgers as meta values, by post ID.
Ledgers = dict[int, str]

_LEDGER_PARTS_BY_FIELD = {
    "stock_quantity": STOCK_PARTS,
    "sale_price": ("sale", "history"),
}
_PLACE_AMONG_SUPPLIERS = ("key", "sku", "turn", "first_turn", "terms", "group")


class Inheritance(NamedTuple):
    """What the imports that the settings no longer have left on the shop's products."""

    # These have what they remembered about the fields that the heir writes.
    ledgers: Ledgers
    # These of them were suppliers, and still have offers.
    suppliers: set[str]


async def find_inheritance(sql: SiteSql, settings: Settings, name: str, known: Collection[int]) -> Inheritance:
    """Returns what removed or renamed imports have left to this one.

    The products in `known` already have a ledger from this import, and are left out.
    """
    claims = settings.imports[name].claims
    parts = [part for field, parts in _LEDGER_PARTS_BY_FIELD.items() if {field, EVERY_FIELD} & claims for part in parts]
    if settings.imports[name].supplier:
        parts += _PLACE_AMONG_SUPPLIERS
    if not parts:
        return Inheritance({}, set())
    keys = [ledger_key(one) for one in settings.imports]
    rows = await sql.rows(
        "SELECT meta_id, post_id, meta_key, meta_value FROM {postmeta}"
        f" WHERE meta_key LIKE ? ESCAPE '!' AND meta_key NOT IN {slots(keys)}",
        ledger_key("%").replace("_", "!_"),
        *keys,
    )
    found = Inheritance({}, set())
    for _, post_id, key, stored in sorted(rows):
        ledger = msgspec.to_builtins(from_meta(stored, Ledger))
        if "offer" in ledger:
            found.suppliers.add(key.removeprefix(ledger_key("")))
        if post_id not in known and (ours := {part: ledger[part] for part in parts if part in ledger}):
            found.ledgers[post_id] = as_meta(ours)
    return found
