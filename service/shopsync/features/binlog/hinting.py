"""Turns the posts that the binary log names into hints for the records that are made from them."""

import msgspec
from sqlalchemy import LargeBinary, func, literal, or_, select

from shopsync.features.binlog.changes import SHOWN_TYPES, Changes
from shopsync.framework.parts import Parts
from shopsync.sources.dependencies import Dependencies
from shopsync.store.tables import records

# With more shared posts than the first, or more records that depend on them than the second, a scan is quicker.
MOST_SHARED, _MOST_DEPENDENTS = 50, 5000


async def add_hints(parts: Parts, changes: Changes) -> str:
    """Stores a hint for each affected record, and notifies the features. Returns why a scan is needed too, or ""."""
    located = await parts.origin.source.locate(changes.posts) if changes.posts else {}
    named = changes.records | set(located.values())
    for name, collection in parts.settings.collections.items():
        if ids := {id_ for post_type, id_ in named if post_type == collection.post_type}:
            await parts.hints.add(name, ids, is_own=True)
    if products := {id_ for post_type, id_ in named if post_type == "product"}:
        for feature in parts.features:
            await feature.on_saved(products)

    shared = (changes.shared | {id_ for post_type, id_ in named if post_type in SHOWN_TYPES}) - changes.created
    dependents = await _dependents(parts, shared) if shared else set()
    if dependents is None:
        return "many records may depend on the images or posts that changed"
    for name in parts.settings.collections:
        if ids := {id_ for collection, id_ in dependents if collection == name}:
            await parts.hints.add(name, ids, is_own=True)
    return changes.scan_reason


async def _dependents(parts: Parts, post_ids: set[int]) -> set[tuple[str, int]] | None:
    """Returns the collection and ID of each record that depends on any of these posts, or None if there are too many.

    No index has the dependencies, so the store searches their packed form for the bytes of each ID.
    """
    if len(post_ids) > MOST_SHARED:
        return None
    packed = [literal(msgspec.msgpack.encode(id_), LargeBinary) for id_ in post_ids]
    may_depend = or_(*(func.instr(records.c.depends_on, one) > 0 for one in packed))
    query = select(records.c.collection, records.c.id, records.c.depends_on).where(may_depend)
    rows = await parts.store.rows(query.limit(_MOST_DEPENDENTS + 1))
    if len(rows) > _MOST_DEPENDENTS:
        return None
    return {(name, id_) for name, id_, depends_on in rows if post_ids & Dependencies.unpack(depends_on).posts}
