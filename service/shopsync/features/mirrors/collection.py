"""Says how a mirror keeps a collection (the shop's posts of one type): its post type, and the meta keys for IDs."""

from typing import NamedTuple

from shopsync.catalogue.scope import mapping_label
from shopsync.catalogue.term_memory import recall
from shopsync.settings import Settings
from shopsync.settings.sites import MirrorSettings
from shopsync.store.store import Store
from shopsync.writer.changes import OWN_PREFIX, SourceKey
from shopsync.writer.posts import PRODUCT


class SourceMetaKeys(NamedTuple):
    """Names the meta keys that hold the source's IDs on the mirror's posts and terms."""

    prefix: str

    @classmethod
    def of(cls, source: str | None) -> "SourceMetaKeys":
        return cls(f"{OWN_PREFIX}{source}." if source else OWN_PREFIX)

    def record(self, collection: str) -> str:
        """Returns the meta key in which a collection's posts on the mirror hold their records' IDs."""
        return f"{self.prefix}{collection}_id"

    def other(self, kind: str) -> str:
        """Returns the meta key that holds the shop's ID of a "variation", an "image", a "term" or another `kind`."""
        return f"{self.prefix}{kind}"


class MirroredCollection:
    """One collection's mapping, post type and meta keys on one mirror."""

    def __init__(self, settings: Settings, mirror: MirrorSettings, name: str) -> None:
        self.name = name
        self.mapping = mirror.mapping_of(name)
        self.post_type = settings.post_type_on(mirror, name)
        self.holds_products = self.post_type == PRODUCT
        self.keys = SourceMetaKeys.of(mirror.source)
        # The meta key that holds, on each of the collection's posts, the ID of its record.
        self.source_meta_key = self.keys.record(name)
        # The mapping's new name for each term that has ever had one of its old names, by taxonomy and the shop's ID.
        self.renames_by_id: dict[tuple[str, int], str] = {}

    async def follow_renames(self, store: Store) -> None:
        """Brings `renames_by_id` up to date. Call it after loading the records to copy."""
        if not self.mapping.terms:
            return
        renames = {
            mapping_label(taxonomy, old): (taxonomy, new)
            for taxonomy, names in self.mapping.terms.items()
            for old, new in names.items()
        }
        found = [(renames[group, old], id_) for group, old, id_ in await recall(store) if (group, old) in renames]
        # If a term has had several of the names, leaving it out wins: the empty name comes last.
        self.renames_by_id = {(taxonomy, term_id): new for (taxonomy, new), term_id in sorted(found, reverse=True)}

    def source_key(self, record_id: int) -> SourceKey:
        return SourceKey(self.source_meta_key, str(record_id))
