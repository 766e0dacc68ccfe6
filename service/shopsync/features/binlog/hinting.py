"""Turns the posts and terms that the binary log names into hints for the records that are made from them."""

import msgspec
from sqlalchemy import LargeBinary, func, literal, or_, select

from shopsync.features.binlog.changes import SHOWN_TYPES, Changes
from shopsync.framework.parts import Parts
from shopsync.sources.dependencies import Dependencies
from shopsync.store.tables import records

# A scan is quicker if more posts and terms than this have changed, or more records than this depend on them.
_MOST_SHARED = 50
_MOST_DEPENDENTS = 5000
# The search for those records gives up after this many pages, since later changes in the log wait for it.
_MOST_PAGES = 50
_PAGE_SIZE = 2000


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
    is_complete = True
    for name in parts.settings.collections:
        dependents = await _dependents(parts, name, shared, changes.terms)
        if dependents is None:
            is_complete = False
        elif dependents:
            await parts.hints.add(name, dependents, is_own=True)
    return changes.scan_reason or ("" if is_complete else "many records may depend on the images or posts that changed")


async def _dependents(parts: Parts, collection: str, post_ids: set[int], term_ids: set[int]) -> set[int] | None:
    """Returns the IDs of the records that depend on any of these posts or terms, or None if there are too many.

    No index has the dependencies, so the store searches their packed form for the bytes of each ID. A low ID has so few
    bytes that most records match by chance, so the matches are read in pages and unpacked.
    """
    if not (wanted := post_ids | term_ids):
        return set()
    if len(wanted) > _MOST_SHARED:
        return None
    packed = [literal(msgspec.msgpack.encode(id_), LargeBinary) for id_ in wanted]
    may_depend = or_(*(func.instr(records.c.depends_on, one) > 0 for one in packed))
    query = select(records.c.id, records.c.depends_on).where(records.c.collection == collection, may_depend)
    found, last_id = set[int](), 0
    for _ in range(_MOST_PAGES):
        rows = await parts.store.rows(query.where(records.c.id > last_id).order_by(records.c.id).limit(_PAGE_SIZE))
        for last_id, depends_on in rows:
            needs = Dependencies.unpack(depends_on)
            if post_ids & needs.posts or term_ids & needs.terms:
                found.add(last_id)
        if len(found) > _MOST_DEPENDENTS:
            break
        if len(rows) < _PAGE_SIZE:
            return found
    return None
