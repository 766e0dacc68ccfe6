"""Lets an import take over the ledgers of imports that the settings no longer have, as after a rename.

A field has one owner, so what was remembered of it passes to whichever import owns it now.
"""

from collections.abc import Collection
from typing import Any

import msgspec

from shopsync.features.imports.apply.ledger import Ledger, as_meta, from_meta
from shopsync.settings import Settings
from shopsync.settings.imports import EVERY_FIELD
from shopsync.wordpress.sql import slots
from shopsync.writer.conventions import ledger_key
from shopsync.writer.sql import SiteSql

_LEDGER_PARTS_BY_FIELD = {
    "stock_quantity": ("stock", "is_exact", "own_export_at", "unbooked", "maybe_booked", "short"),
    "sale_price": ("sale", "history"),
}


async def inherited_ledgers(sql: SiteSql, settings: Settings, name: str, known: Collection[int]) -> dict[int, str]:
    """Returns, by post ID, what former imports remembered of the fields that this import owns, as a meta value.

    The products in `known` have a ledger of this import's own, and are left out.
    """
    claims = settings.imports[name].claims
    parts = [part for field, parts in _LEDGER_PARTS_BY_FIELD.items() if {field, EVERY_FIELD} & claims for part in parts]
    if not parts:
        return {}
    keys = [ledger_key(one) for one in settings.imports]
    rows = await sql.rows(
        "SELECT meta_id, post_id, meta_value FROM {postmeta}"
        f" WHERE meta_key LIKE ? ESCAPE '!' AND meta_key NOT IN {slots(keys)}",
        ledger_key("%").replace("_", "!_"),
        *keys,
    )
    found: dict[int, dict[str, Any]] = {}
    for _, post_id, stored in sorted(row for row in rows if row[1] not in known):
        ledger = msgspec.to_builtins(from_meta(stored, Ledger))
        if ours := {part: ledger[part] for part in parts if part in ledger}:
            found[post_id] = ours
    return {post_id: as_meta(ours) for post_id, ours in found.items()}
