"""Finds include and exclude rules that match no record, which usually means a typing mistake."""

from sqlalchemy import select

from shopsync.catalogue.scope import labels_of, wanted_labels
from shopsync.settings import Settings
from shopsync.store.findings import Finding, Kind
from shopsync.store.store import Store
from shopsync.store.tables import entries

_PAGE_SIZE = 500


async def unmatched_rules(store: Store, settings: Settings, collection: str) -> list[Finding]:
    """Return a warning for each ID or term that the collection's rules name but that matches no public record."""
    unmatched = {
        (f"{key}.{kind}.{collection}", label)
        for key, scope in settings.scopes.items()
        for kind, rules in (("include", scope.include), ("exclude", scope.exclude))
        if collection in rules
        for label in wanted_labels(rules[collection])
    }
    query = select(entries.c.change_number, entries.c.item).where(entries.c.collection == collection)
    query, after = query.order_by(entries.c.change_number).limit(_PAGE_SIZE), 0
    while unmatched and (page := await store.rows(query.where(entries.c.change_number > after))):
        carried = set().union(*(labels_of(row.item) for row in page))
        unmatched = {(key, label) for key, label in unmatched if label not in carried}
        after = page[-1].change_number
    return [
        Finding(Kind.SOURCE, f"{key}: {group} = {value!r} matches no public record")
        for key, (group, value) in sorted(unmatched, key=str)
    ]
