"""Says what a collection becomes on a mirror: posts of which type, tied to their records by which meta keys."""

from typing import NamedTuple

from shopsync.settings import Settings
from shopsync.settings.sites import MirrorSettings
from shopsync.writer.changes import OWN_PREFIX, SourceKey
from shopsync.writer.posts import PRODUCT


class SourceMetaKeys(NamedTuple):
    """Names the meta keys that hold the source's IDs on the mirror's posts and terms."""

    prefix: str

    @classmethod
    def of(cls, source: str | None) -> "SourceMetaKeys":
        return cls(f"{OWN_PREFIX}{source}." if source else OWN_PREFIX)

    def record(self, collection: str) -> str:
        """Returns the meta key for the posts of a collection."""
        return f"{self.prefix}{collection}_id"

    def other(self, kind: str) -> str:
        """Returns the meta key for something that is not a record, such as a "variation", an "image" or a "term"."""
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

    def source_key(self, record_id: int) -> SourceKey:
        return SourceKey(self.source_meta_key, str(record_id))
