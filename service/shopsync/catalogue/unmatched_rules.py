"""Finds the IDs and terms in scopes and mappings that match no record, which usually means a typing mistake."""

from contextlib import aclosing

from shopsync.catalogue.named_terms import labels_in_settings, stored_items
from shopsync.catalogue.scope import labels_of, option_labels
from shopsync.catalogue.term_memory import recall
from shopsync.settings import Settings
from shopsync.store.findings import Finding, Kind
from shopsync.store.store import Store


async def unmatched_rules(store: Store, settings: Settings, collection: str) -> list[Finding]:
    """Return a warning for each ID or term that the settings name for a collection, but that no public record has."""
    if not (unmatched := labels_in_settings(settings, collection)):
        return []
    matches = await recall(store)
    async with aclosing(stored_items(store, collection)) as pages:
        while unmatched and (items := await anext(pages, None)):
            carried = set().union(*map(labels_of, items), *map(option_labels, items))
            carried |= {(one.group, one.name) for one in matches if (one.group, one.term_id) in carried}
            unmatched = {(key, label) for key, label in unmatched if label not in carried}
    return [
        Finding(Kind.SOURCE, f"{key}: {group} = {value!r} matches no public record")
        for key, (group, value) in sorted(unmatched, key=str)
    ]
